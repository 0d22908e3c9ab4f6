//! A refusal that a handler reveals comes with the grant that mends it.

use std::net::TcpListener;

use crate::lab::Lab;
use crate::setup::{assert_has, command, session_start, world_with};
use crate::support::feed;

fn notices(lab: &Lab, grants: &[&str], line: &str) -> String {
    let notices = lab.run(grants, line).notices;
    notices
        .into_iter()
        .map(|notice| notice.text + "\n")
        .collect()
}

#[test]
fn the_grant_that_is_named_is_the_one_that_works() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = server.local_addr().unwrap().port();
    let python =
        format!("python3 -c 'import socket; socket.create_connection((\"127.0.0.1\", {port}))'");
    let node = format!("node -e 'require(\"net\").connect({port}, \"127.0.0.1\", process.exit)'");
    for (line, grant) in [
        ("cat ~/notes/a", "read=~/notes/a"),
        ("echo x > src/a; exit 0", "write=project"),
        ("echo x >> audit.log", "write=project/audit.log"),
        ("mkdir -p logs", "write=project/logs"),
        ("mkdir -p .claude/logs", "write=project/.claude/logs"),
        ("echo x > ~/state/b", "write=~/state"),
        ("python3 -c 'open(\"src/b\", \"w\")'", "write=project"),
        (
            "node -e 'require(\"fs\").writeFileSync(\"src/b\", \"\")'",
            "write=project",
        ),
        (&format!("echo > /dev/tcp/127.0.0.1/{port}"), "network"),
        (&python, "network"),
        (&node, "network"),
    ] {
        let lab = Lab::new();
        lab.outside("mkdir src .claude ~/notes ~/state; touch src/a ~/notes/a");
        let said = notices(&lab, &[], line);
        assert_has(&said, &format!("probably needs the grant `{grant}`"));
        assert_eq!(said.matches("probably needs").count(), 1, "{said}");
        lab.can(&[grant], line);
    }
}

#[test]
fn what_no_grant_opens_is_said_to_be_protected() {
    let lab = Lab::new();
    lab.outside("git init -q; touch a");
    for line in ["echo x > .git/hooks/pre-commit", "git add a"] {
        assert_has(
            &notices(&lab, &["write=project"], line),
            "protected from every grant",
        );
    }
}

#[test]
fn a_new_file_is_not_offered_a_grant_that_would_make_it_a_folder() {
    let lab = Lab::new();
    let said = notices(&lab, &["write=project"], "echo x > state");
    assert_has(
        &said,
        "create that file yourself and grant `write=project/state`",
    );
    assert!(!said.contains("probably needs"), "{said}");
}

#[test]
fn a_failure_of_its_own_is_not_blamed_on_the_sandbox() {
    let lab = Lab::new();
    lab.world.write("plain.txt", "");
    for line in [
        "cat nothing-here",
        "echo > $'/dev/null\\r'",
        "cd $TMPDIR; touch a; chmod 0 a; cat $PWD/a",
        "$(echo ./plain.txt)",
    ] {
        let said = notices(&lab, &[], line);
        assert!(!said.is_empty() && !said.contains("grant"), "{said}");
    }
}

#[test]
fn git_in_a_part_of_a_repository_is_offered_the_rest() {
    let mut lab = Lab::new();
    lab.outside("mkdir app docs; touch app/a docs/b; git init -q; git add .");
    let grant = format!(
        "read=~/{}",
        lab.world
            .project
            .strip_prefix(&lab.world.home)
            .unwrap()
            .display()
    );
    lab.world.project.push("app");
    let said = notices(&lab, &[], "git status --short");
    assert_has(&said, &format!("`{grant}`"));
    assert_eq!(said.lines().count(), 1, "{said}");
    lab.can(&[&grant], "git status --short");
}

#[test]
fn a_withheld_variable_is_named_once_a_session() {
    let world = world_with(
        "SessionStart",
        &[command("(set -u; echo $FAKE_TOKEN); true")],
        &[],
    );
    let notice = || {
        let mut run = world.command(&["run", "--agent", "claude"]);
        feed(
            run.env("FAKE_TOKEN", "x"),
            session_start(&world).to_string().as_bytes(),
        )
        .notice()
    };
    let first = notice();
    assert_has(&first, "`env=FAKE_TOKEN`");
    assert_has(&first, "hookbox add ");
    assert_eq!(notice(), "");
}
