//! The run log, through the real binary. The commands in events are data, and never run.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;
use std::process::Stdio;
use std::thread;

use serde_json::{Value, json};

use crate::fixtures::{command, file, guarded, logged, with};
use crate::support::{World, feed};

const GUARD: &str = r#"case $(cat) in
    *publish*) echo "releases go through CI" >&2; exit 2;;
    *crash*) echo boom >&2; exit 1;;
esac"#;

fn current(world: &World) -> PathBuf {
    world.store().join("log/current.jsonl")
}

#[test]
fn the_log_says_what_ran_and_why_it_blocked() {
    let world = guarded(GUARD);
    world.run("claude", &world.event("Stop", json!({})));
    assert!(!current(&world).exists(), "no hook ran");
    for command in ["ls", "npm publish", "crash"] {
        world.run("claude", &world.shell(command));
    }
    world.run(
        "codex",
        &world.event(
            "UserPromptSubmit",
            json!({"prompt": "hi", "session_id": "other"}),
        ),
    );

    let results = |filters| {
        logged(&world, filters)
            .iter()
            .map(|run| run["result"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
            .join(" ")
    };
    for (filters, expected) in [
        (&[][..], "allow block failed allow"),
        (&["--blocked"], "block"),
        (&["--failed", "--blocked"], "block failed"),
        (&["--tool", "bash", "-n", "2"], "block failed"),
        (
            &[
                "--event",
                "UserPromptSubmit",
                "--session",
                "oth",
                "--since",
                "1d",
                "--project",
                ".",
            ],
            "allow",
        ),
        (&["--hook", "absent"], ""),
        (&["--project", "hooks"], ""),
    ] {
        assert_eq!(results(filters), expected, "{filters:?}");
    }
    let id = logged(&world, &["--blocked"])[0]["id"]
        .as_str()
        .unwrap()
        .to_owned();
    let text = world.hookbox(&["log", &id]).succeeded().stdout;
    assert!(
        text.lines().count() == 2
            && text.contains("guard")
            && text.contains("releases go through CI"),
        "{text}"
    );
    world
        .hookbox(&["log", "--since", "soon"])
        .failed_with("such as 10m");

    let mode = |path: PathBuf| path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!(
        (mode(current(&world)), mode(world.store().join("log"))),
        (0o600, 0o700)
    );
}

#[test]
fn neither_payloads_nor_secrets_are_kept() {
    let world = guarded(
        r#"echo "refused: $(jq -r '.tool_input.command // .prompt') using $DEPLOY_PIN" >&2; exit 2"#,
    );
    world
        .hookbox(&["add", "hooks.json", "--grant", "env=DEPLOY_PIN", "--yes"])
        .succeeded();
    let prompt = world.event(
        "UserPromptSubmit",
        json!({"prompt": "my login is hunter2 ok"}),
    );
    for event in [world.shell("mysql -u root -phunter2 payroll"), prompt] {
        let mut run = world.command(&["run", "--agent", "claude"]);
        let reply = feed(
            run.env("DEPLOY_PIN", "opensesame"),
            event.to_string().as_bytes(),
        )
        .stdout;
        assert!(
            reply.contains("hunter2") && reply.contains("opensesame"),
            "{reply}"
        );
    }
    let stored = fs::read_to_string(current(&world)).unwrap();
    assert!(
        ["hunter2", "payroll", "login", "opensesame"]
            .iter()
            .all(|word| !stored.contains(word)),
        "{stored}"
    );
    assert_eq!(logged(&world, &[])[0]["reason"], "refused: […] using […]");
}

#[test]
fn hostile_text_stays_text() {
    let world = guarded(r"printf 'no\033[2J\nforged line' >&2; exit 2");
    world.run(
        "claude",
        &with(
            world.shell("ls"),
            json!({"tool_name": "T\x1b]0;x\x07", "session_id": "../\n"}),
        ),
    );
    let text = feed(world.command(&["log"]).env("CLICOLOR_FORCE", "1"), b"").stdout;
    assert!(
        text.lines().count() == 2 && !text.contains("\x1b[2J") && !text.contains('\x07'),
        "{text:?}"
    );
    assert_eq!(logged(&world, &[])[0]["session"], "../\n");
}

#[test]
fn parallel_runs_are_all_logged() {
    let world = guarded(GUARD);
    thread::scope(|scope| {
        (0..16)
            .for_each(|_| drop(scope.spawn(|| world.run("claude", &world.shell("ls")).undecided())))
    });
    assert_eq!(logged(&world, &[]).len(), 16);
}

#[test]
fn a_cut_line_costs_only_itself() {
    let world = guarded(GUARD);
    world.run("claude", &world.shell("ls"));
    let newer = fs::read_to_string(current(&world))
        .unwrap()
        .replace(r#""v":1"#, r#""v":2"#);
    write!(
        File::options().append(true).open(current(&world)).unwrap(),
        "{newer}{{\"v\":1,\"at"
    )
    .unwrap();
    world.run("claude", &world.shell("npm publish"));
    let output = world.hookbox(&["log", "--json"]).succeeded();
    assert!(
        output.json().as_array().unwrap().len() == 2
            && output.stderr.contains("another version: 2"),
        "{output:#?}"
    );
}

#[test]
fn a_log_that_cannot_be_written_changes_no_verdict() {
    let world = guarded(GUARD);
    let elsewhere = world.write("elsewhere", "");
    fs::create_dir_all(world.store().join("log")).unwrap();
    symlink(&elsewhere, current(&world)).unwrap();
    let output = world
        .run("claude", &world.shell("npm publish"))
        .denied("releases go through CI");
    assert!(
        output.stderr.contains("missing from the log"),
        "{output:#?}"
    );
    world.run("claude", &world.shell("ls")).undecided();
    assert_eq!(fs::read(elsewhere).unwrap(), b"");
}

#[test]
fn stats_cover_both_files() {
    let world = World::new();
    let line = |us: u64| {
        let status = match us {
            1..=3 => "blocked",
            4 => "failed",
            _ => "completed",
        };
        let call = json!({"id": format!("{us:012x}"), "hook": "g", "layer": "user", "status": status, "result": "", "us": us});
        format!(
            "{}\n",
            json!({"v": 1, "at": 0, "event": "Stop", "session": "s", "project": "/p", "calls": [call]})
        )
    };
    world.write(
        world.store().join("log/previous.jsonl"),
        (101..=200).map(line).collect::<String>(),
    );
    world.write(current(&world), (1..=100).map(line).collect::<String>());
    let expected = json!({"hook": "g", "calls": 200, "blocks": 3, "failures": 1, "p50_us": 100, "p99_us": 198});
    assert_eq!(logged(&world, &["--stats"]), [expected]);
    assert!(logged(&world, &["--stats", "--since", "1h"]).is_empty());
    let table = world.hookbox(&["log", "--stats"]).stdout;
    assert_eq!(
        table
            .lines()
            .nth(1)
            .unwrap()
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" "),
        "g 200 3 1 0.10 ms 0.20 ms"
    );
}

#[test]
fn follow_shows_later_runs_and_async_handlers() {
    let world = World::bare();
    world.write(
        "hooks.json",
        file(
            "PreToolUse",
            [
                command("true"),
                with(command("exit 1"), json!({"async": true})),
            ],
        )
        .to_string(),
    );
    world.hookbox(&["add", "hooks.json", "--yes"]).succeeded();
    let mut follower = world
        .command(&["log", "--follow", "--json"])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(follower.stdout.take().unwrap()).lines();
    let mut results = Vec::new();
    for _ in 0..2 {
        world.run("claude", &world.shell("ls"));
        results.extend(lines.by_ref().take(2).map(|line| {
            serde_json::from_str::<Value>(&line.unwrap()).unwrap()["result"].to_string()
        }));
    }
    follower.kill().unwrap();
    follower.wait().unwrap();
    results.sort();
    assert_eq!(results.join(" "), r#""allow" "allow" "failed" "failed""#);
}
