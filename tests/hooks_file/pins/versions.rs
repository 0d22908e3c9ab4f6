//! When a digest changes, and when it stays.

use std::fs;
use std::fs::File;
use std::os::unix::fs::symlink;

use hookbox::command::{Pin, Site};

use super::{names, notices, notices_write, settle, spec, take, world};
use crate::fixtures::site;

#[test]
fn an_edit_that_keeps_size_and_mtime_is_noticed() {
    let world = world(&[("hooks/guard.sh", "exit 2")]);
    let path = world.project.join("hooks/guard.sh");
    let forge = |content: &str| {
        let modified = path.metadata().unwrap().modified().unwrap();
        fs::write(&path, content).unwrap();
        File::options()
            .write(true)
            .open(&path)
            .unwrap()
            .set_modified(modified)
            .unwrap();
    };
    assert!(notices(&world, "sh hooks/guard.sh", || forge("exit 0")));

    // Within one tick of the file system's clock, ctime stays the same too.
    for round in 0..200 {
        forge(&format!("exit {}", round % 2));
        let pin = take(&world, "sh hooks/guard.sh");
        forge("exit 9");
        assert!(
            pin.refresh(&site(&world))
                .unwrap()
                .is_some_and(|fresh| fresh.digest() != pin.digest())
        );
    }
}

#[test]
fn links_are_followed_and_cannot_be_turned() {
    let world = world(&[
        ("real/a.sh", ""),
        ("real/b.sh", ""),
        ("one/x.py", ""),
        ("two/x.py", ""),
        ("hooks/keep.sh", ""),
    ]);
    let link = |target: &str, name: &str| {
        let _ = fs::remove_file(world.project.join(name));
        symlink(target, world.project.join(name)).unwrap();
    };
    link("../real/a.sh", "hooks/guard.sh");
    link("../one", "hooks/lib");
    link(".", "hooks/loop");
    link("..", "hooks/project");
    link("../later.py", "hooks/dangling.py");
    let line = "sh hooks/guard.sh";
    assert_eq!(
        names(&take(&world, line)),
        [
            "hooks/guard.sh",
            "hooks/keep.sh",
            "one/x.py",
            "real/a.sh",
            "real/b.sh"
        ]
    );
    assert!(notices(&world, line, || link(
        "../real/b.sh",
        "hooks/guard.sh"
    )));
    assert!(notices(&world, line, || link("../two", "hooks/lib")));
    assert!(notices_write(&world, line, "later.py"));
}

#[test]
fn a_version_keeps_its_digest_across_checkouts_and_worktrees() {
    let world = world(&[
        ("hooks/guard.sh", "one"),
        ("../worktree/hooks/guard.sh", "one"),
    ]);
    let line = r#"sh "$CLAUDE_PROJECT_DIR/hooks/guard.sh""#;
    let first = settle(take(&world, line));
    assert_eq!(first.files()[0].read().unwrap(), b"one");

    world.write("hooks/guard.sh", "two");
    assert!(first.files()[0].read().is_err());
    world.write("hooks/guard.sh", "one");
    assert_eq!(
        settle(first.refresh(&site(&world)).unwrap().unwrap()).digest(),
        first.digest()
    );

    let worktree = Site {
        project: world.home.join("worktree"),
        ..site(&world)
    };
    assert_eq!(
        first.refresh(&worktree).unwrap().unwrap().digest(),
        first.digest()
    );
    world.write("../worktree/hooks/guard.sh", "two");
    assert_ne!(
        first.refresh(&worktree).unwrap().unwrap().digest(),
        first.digest()
    );
    assert_ne!(
        take(&world, &format!("{line} --lax")).digest(),
        first.digest()
    );
}

#[test]
fn a_users_hook_that_is_approved_from_home_keeps_its_digest_in_a_project() {
    let world = world(&[("../notify.sh", "#!/bin/sh\n")]);
    let line = r#"~/notify.sh "$CLAUDE_PROJECT_DIR""#;
    let from_home = Site {
        project: world.home.clone(),
        ..site(&world)
    };
    assert_eq!(
        Pin::take(&spec(line), &from_home).unwrap().digest(),
        take(&world, line).digest()
    );
}

#[test]
fn a_users_hook_has_one_digest_in_every_project() {
    let script = "#!/bin/sh\n[ -x ./gradlew ] && ./gradlew check\n";
    let world = world(&[
        ("../.claude/hooks/check.sh", script),
        ("../.claude/top.sh", script),
        ("gradlew", "#!/bin/sh\n"),
    ]);
    for line in ["~/.claude/hooks/check.sh", r#"bash "$HOME/.claude/top.sh""#] {
        let pin = take(&world, line);
        assert_eq!(pin.files().len(), 1, "{line}");
        for project in [world.home.clone(), world.home.join(".claude")] {
            assert_eq!(
                pin.refresh(&Site {
                    project,
                    ..site(&world)
                })
                .unwrap()
                .unwrap()
                .digest(),
                pin.digest()
            );
        }
        assert!(!notices_write(
            &world,
            line,
            "../.claude/shell-snapshots/snapshot.sh"
        ));
    }
}
