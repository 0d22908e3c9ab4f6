//! What a pin covers, what it leaves alone, and what it admits to missing. Nothing here is executed.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::time::Duration;

use hookbox::command::{Action, Gap, HandlerSpec, LaunchProblem, Pin, Site};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::fixtures::site;
use crate::support::World;

fn spec(line: &str) -> HandlerSpec {
    HandlerSpec::new("PreToolUse", Action::Shell(line.into()))
}

fn world(files: &[(&str, &str)]) -> World {
    let world = World::new();
    files
        .iter()
        .for_each(|(path, content)| drop(world.write(path, content)));
    world
}

/// A pin old enough to be checked by its stamps alone, as it is in real use.
fn settle(mut pin: Pin) -> Pin {
    while let Some(fresh) = pin.refresh(&pin.site().clone()).unwrap() {
        std::thread::sleep(Duration::from_millis(10));
        pin = fresh;
    }
    postcard::from_bytes(&postcard::to_stdvec(&pin).unwrap()).unwrap()
}

fn take(world: &World, line: &str) -> Pin {
    Pin::take(&spec(line), &site(world)).unwrap()
}

fn names(pin: &Pin) -> Vec<&str> {
    pin.files()
        .iter()
        .map(|file| file.name.trim_start_matches("./"))
        .collect()
}

/// Whether `change` alters the digest of `line`, as seen through a stored pin.
fn notices(world: &World, line: &str, change: impl FnOnce()) -> bool {
    let before = settle(take(world, line));
    change();
    let after = before
        .refresh(&site(world))
        .unwrap()
        .map_or(before.digest(), |pin| pin.digest());
    assert_eq!(
        after,
        take(world, line).digest(),
        "a refreshed pin differs from a new one"
    );
    after != before.digest()
}

fn notices_write(world: &World, line: &str, path: &str) -> bool {
    notices(world, line, || {
        let old = fs::read_to_string(world.project.join(path)).unwrap_or_default();
        world.write(path, old + "\n#\n");
    })
}

#[test]
fn a_script_is_found_however_it_is_named() {
    let world = world(&[
        ("my hooks/guard.py", "#!/usr/bin/env python3\n"),
        (".git/HEAD", ""),
    ]);
    for line in [
        r#"python3 "my hooks/guard.py""#,
        r"./my\ hooks/guard.py --strict",
        r#""$CLAUDE_PROJECT_DIR"/'my hooks'/guard.py"#,
        r#"python3 -u -W ignore "${CLAUDE_PROJECT_DIR:-.}/my hooks/guard.py""#,
        r#"/usr/bin/env A=1 python3.12 "$(git rev-parse --show-toplevel 2>/dev/null || pwd)/my hooks/guard.py""#,
        r#"cd "$CLAUDE_PROJECT_DIR/my hooks" && timeout -s KILL 5 python3 guard.py"#,
        r#"(cd /; true); python3 "my hooks/guard.py""#,
        r#"D="$PWD/my hooks"; if [ -f "$D/guard.py" ]; then exec python3 "$D/guard.py"; fi"#,
        r#"bash -euo pipefail -c 'python3 "$1"' _ "my hooks/guard.py""#,
        r#"sh -lc "cd 'my hooks'; python3 -m guard $UNSET""#,
        r#"PYTHONPATH="my hooks" python3 -m guard"#,
        r#"uv run --with requests "my hooks/guard.py""#,
        r#"uv run --directory "my hooks" python guard.py"#,
        r#"python3 < "my hooks/guard.py""#,
        r#"cat "my hooks/guard.py" | python3 -"#,
        r#"echo "$(python3 'my hooks/guard.py')""#,
        r#"eval 'python3 "my hooks/guard.py"'"#,
        r#"for f in "my hooks"/*.py; do python3 "$f"; done"#,
        r#"PATH="$PWD/my hooks:$PATH" guard.py"#,
        r#"some-launcher --script="my hooks/guard.py""#,
    ] {
        let pin = take(&world, line);
        assert_eq!(
            (names(&pin), pin.launch_problems(None)),
            (vec!["my hooks/guard.py"], vec![]),
            "{line}"
        );
    }
    let exec = Action::Exec {
        program: "python3".into(),
        args: vec!["${CLAUDE_PROJECT_DIR}/my hooks/guard.py".into()],
    };
    assert_eq!(
        names(&Pin::take(&HandlerSpec::new("Stop", exec), &site(&world)).unwrap()),
        ["my hooks/guard.py"]
    );
}

#[test]
fn other_interpreters_and_filters_are_understood() {
    let world = world(&[
        ("a/hook.ts", ""),
        ("b/main.go", ""),
        ("c/rules.jq", ""),
        ("d/hook", "true\n"),
        ("e/__main__.py", ""),
    ]);
    for (line, name) in [
        ("npx -y tsx a/hook.ts", "a/hook.ts"),
        ("bun run a/hook.ts", "a/hook.ts"),
        ("node --import tsx a/hook", "a/hook.ts"),
        ("node -e \"require('./a/hook')\"", "a/hook.ts"),
        ("go run ./b", "b/main.go"),
        ("jq -rf c/rules.jq", "c/rules.jq"),
        ("bash d/hook", "d/hook"),
        (". d/hook", "d/hook"),
        ("python3 -m e", "e/__main__.py"),
    ] {
        assert_eq!(names(&take(&world, line)), [name], "{line}");
    }
}

#[test]
fn data_and_system_programs_are_not_pinned() {
    let world = world(&[
        ("src/app.ts", ""),
        ("notes.md", ""),
        ("../.pyenv/shims/python3", "#!/bin/sh\n"),
    ]);
    for line in [
        "/bin/sh -c 'cat notes.md src/app.ts'",
        "npx prettier --write src/app.ts",
        "jq . >> log.sh",
        "~/.pyenv/shims/python3 -c 1",
    ] {
        assert_eq!(names(&take(&world, line)), [""; 0], "{line}");
    }
}

#[test]
fn code_beside_a_script_is_covered_and_what_it_writes_is_not() {
    let world = world(&[
        ("hooks/guard.py", "import util\n"),
        ("hooks/util.py", ""),
        ("hooks/lib/deep.sh", ""),
        ("src/app.py", ""),
    ]);
    let line = "python3 hooks/guard.py";
    for code in [
        "guard.py",
        "util.py",
        "lib/deep.sh",
        "json.py",
        "json.pyc",
        "re/__init__.py",
        "package.json",
        "node_modules/a/index.js",
    ] {
        assert!(
            notices_write(&world, line, &format!("hooks/{code}")),
            "{code}"
        );
    }
    for data in [
        "run.log",
        "state.json",
        "logs/a.jsonl",
        ".last",
        ".last",
        "__pycache__/util.cpython-312.pyc",
        ".ruff_cache/a.py",
        "../src/app.py",
    ] {
        assert!(
            !notices_write(&world, line, &format!("hooks/{data}")),
            "{data}"
        );
    }
    assert!(notices(&world, line, || drop(
        world.write("hooks/.last", "#!/bin/sh\n")
    )));
    assert!(notices(&world, line, || fs::remove_file(
        world.project.join("hooks/lib/deep.sh")
    )
    .unwrap()));
    // Under -I, Python reads the bytecode beside the source.
    assert!(notices_write(
        &world,
        "python3 -I hooks/guard.py",
        "hooks/__pycache__/util.cpython-312.pyc"
    ));
}

#[test]
fn a_script_in_the_root_brings_only_what_it_names() {
    let world = world(&[
        (
            "guard.sh",
            "#!/bin/sh\nD=$(cd \"$(dirname \"$0\")\" && pwd)\n. \"$D/lib/common\"\npython3 \"$TOOLS/check.py\" >> guard.log\n",
        ),
        ("lib/common", "TOOLS=$D/tools\n"),
        (
            "tools/check.py",
            "import os, rules\nfrom pkg.sub import (\n  one,\n)\nrun(['node', 'x.js'])\n",
        ),
        ("tools/rules.py", ""),
        ("tools/pkg/__init__.py", ""),
        ("tools/pkg/sub/one.py", "from ..two import x\n"),
        ("tools/pkg/two.py", ""),
        ("tools/x.js", "require('./y')"),
        ("tools/y/index.js", ""),
        ("tools/unused.py", ""),
        ("app.py", ""),
        ("guard.log", ""),
    ]);
    let expected = "guard.sh lib/common tools/check.py tools/pkg/__init__.py tools/pkg/sub/one.py tools/pkg/two.py tools/rules.py tools/x.js tools/y/index.js";
    assert_eq!(names(&take(&world, "./guard.sh")).join(" "), expected);
    for (path, is_code) in [
        ("app.py", false),
        ("new.py", false),
        ("guard.log", false),
        ("tools/y.js", true),
        ("tools/enum.py", true),
    ] {
        assert_eq!(notices_write(&world, "./guard.sh", path), is_code, "{path}");
    }
}

#[test]
fn bytecode_in_the_root_counts_where_python_reads_it() {
    let world = world(&[("guard.py", "import rules"), ("rules.py", "")]);
    let planted = "__pycache__/rules.cpython-312.pyc";
    assert!(!notices_write(&world, "python3 guard.py", planted));
    assert!(notices_write(&world, "python3 -E guard.py", planted));
}

#[test]
fn a_planted_module_is_noticed_by_inline_python() {
    let world = world(&[(
        "hooks/guard.sh",
        "#!/bin/sh\npython3 - <<'E'\nimport json\nE\n",
    )]);
    assert!(notices_write(&world, "python3 -c 'import json'", "json.py"));
    assert!(notices_write(&world, "hooks/guard.sh", "re.py"));
    assert!(!notices_write(&world, "hooks/guard.sh", "app.py"));
}

#[test]
fn files_loaded_from_outside_the_folder_are_covered_but_not_the_test_suite() {
    let world = world(&[
        (
            "hooks/run.sh",
            "#!/bin/bash\nsource \"${BASH_SOURCE[0]%/*}/../lib/env.sh\"\nnode hooks/a.mjs\nbash tests/all.sh\n",
        ),
        (
            "hooks/a.mjs",
            "import { x } from '../lib/b.js'; import z from 'zod'; import fs from 'node:fs'",
        ),
        ("lib/env.sh", "source lib/../lib/env.sh\n"),
        ("lib/b.ts", "import '../hooks/a.mjs'"),
        ("tests/all.sh", ""),
    ]);
    for (path, is_code) in [
        ("lib/env.sh", true),
        ("lib/b.ts", true),
        ("lib/other.sh", false),
        ("tests/all.sh", false),
    ] {
        assert_eq!(
            notices_write(&world, "hooks/run.sh", path),
            is_code,
            "{path}"
        );
    }
    assert_eq!(
        take(&world, "hooks/run.sh").gaps(),
        [
            Gap::Package("zod".into()),
            Gap::ProjectCode("tests/all.sh".into())
        ]
    );
}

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

#[test]
fn what_cannot_be_covered_is_said() {
    let world = world(&[
        ("hooks/a.py", "import requests, json\n"),
        ("b/b.sh", ""),
        ("b/rules.yaml", ""),
    ]);
    for (line, gap) in [
        ("npx some-linter", Gap::Runner("npx".into())),
        ("sh b/b.sh", Gap::Data("rules.yaml".into())),
        ("/usr/bin/tac", Gap::Program("/usr/bin/tac".into())),
        ("sh /proc/self/cwd/b/b.sh", Gap::Computed),
        ("npm test", Gap::Runner("npm".into())),
        ("python3 -m pytest", Gap::Runner("pytest".into())),
        ("curl -s localhost", Gap::Download("curl".into())),
        ("notifier send", Gap::Program("notifier".into())),
        ("python3 hooks/a.py", Gap::Package("requests".into())),
        (r#"bash "$(ls -t | head -1)""#, Gap::Computed),
        ("jq -r .script | bash", Gap::Computed),
        (
            "[ -f late.sh ] && bash late.sh",
            Gap::Absent(world.project.join("late.sh")),
        ),
    ] {
        assert_eq!(take(&world, line).gaps(), [gap], "{line}");
    }
    assert_eq!(take(&world, "jq -r .tool_name | grep -q Bash").gaps(), []);
    assert!(notices_write(
        &world,
        "[ -f late.sh ] && bash late.sh",
        "late.sh"
    ));
}

#[test]
fn a_handler_that_cannot_start_says_why() {
    let world = world(&[
        ("a/plain.sh", "true\n"),
        ("b/dos.sh", "#!/bin/sh\r\n"),
        ("c/odd", "#!/usr/bin/env no-such-shell\n"),
    ]);
    let at = |path| world.project.join(path);
    let problems = |line| take(&world, line).launch_problems(std::env::var_os("PATH").as_deref());
    for (line, problem) in [
        (
            "python3 missing.py",
            LaunchProblem::MissingScript(at("missing.py")),
        ),
        (
            "cd a && ./gone.sh 2>&1 | head",
            LaunchProblem::MissingScript(at("a/gone.sh")),
        ),
        (
            "no-such-program x",
            LaunchProblem::MissingProgram("no-such-program".into()),
        ),
        ("a/plain.sh", LaunchProblem::NotExecutable(at("a/plain.sh"))),
        ("b/dos.sh", LaunchProblem::CarriageReturn(at("b/dos.sh"))),
        (
            "c/odd",
            LaunchProblem::MissingProgram("no-such-shell".into()),
        ),
        (
            "sh ${CLAUDE_PLUGIN_ROOT}/x.sh",
            LaunchProblem::NoPluginRoot("CLAUDE_PLUGIN_ROOT".into()),
        ),
    ] {
        assert_eq!(problems(line), [problem], "{line}");
    }
    // A false alarm would close a gate.
    for line in [
        "sh a/plain.sh",
        "python3 missing.py || true",
        "command -v no-such-program >/dev/null && no-such-program",
        "grep -q x && no-such-program",
        "no-such-program; exit 0",
        "f() { :; }; f",
        "x=$(no-such-program); echo ok",
        "echo true > made.sh; sh made.sh",
        "compgen -c",
        "sh a/plain.{sh,x}",
        "sh ~nobody/x.sh",
        "awk -F f '{print}'",
        "python3 -c'print(1)' x",
        "python3 -mjson.tool x",
        "perl -ne'print' x",
    ] {
        assert_eq!(problems(line), [], "{line}");
    }
}

#[test]
fn a_pipe_in_a_scripts_place_is_refused_without_waiting() {
    let world = world(&[("hooks/guard.sh", "")]);
    rustix::fs::mkfifoat(
        rustix::fs::CWD,
        world.project.join("hooks/lib.sh"),
        0o600.into(),
    )
    .unwrap();
    let error = Pin::take(&spec("sh hooks/guard.sh"), &site(&world)).unwrap_err();
    assert!(error.to_string().contains("not a regular file"), "{error}");
}

#[test]
fn scripts_that_multiply_their_own_text_are_pinned_all_the_same() {
    let doubling = "A=$A$A$A$A\n".repeat(100);
    let world = world(&[(
        "hooks/a.sh",
        &format!("A=x\n{doubling}B='eval $B;eval $B;eval $B;eval $B;eval $B'\neval $B\n"),
    )]);
    let pin = take(&world, "sh hooks/a.sh");
    assert_eq!(
        (names(&pin), pin.gaps()),
        (vec!["hooks/a.sh"], &[Gap::Computed][..])
    );
}

#[test]
fn a_root_script_brings_the_programs_that_it_names_and_owns_up_to_its_data() {
    let script = "run(['./helper']); open('./state'); open('rules.json')";
    let world = world(&[
        ("guard.py", script),
        ("helper", "#!/bin/sh\n"),
        ("state", "1"),
        ("rules.json", ""),
    ]);
    let pin = take(&world, "python3 guard.py");
    assert_eq!(
        (names(&pin), pin.gaps()),
        (
            vec!["guard.py", "helper"],
            &[Gap::Data("rules.json".into())][..]
        )
    );
}

proptest! {
    #![proptest_config(Config { cases: 400, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_line_can_be_pinned_and_has_one_digest(words in prop::collection::vec(prop::sample::select(vec![
        "bash", "python3", "node", "env", "uv", "cd", "source", "eval", "-c", "-m", "-e", "-C", "run", "h", "h/a.sh", "h/*", "h/..",
        "$X", "X=h", "$(", ")", "'", "\"", "''", ";", "|", "<", "<<E\n", "dirname", "é", "{", "PATH=$X",
    ]), 1..9)) {
        let world = world(&[("h/a.sh", &words.join(" "))]);
        let pin = take(&world, &words.join(" "));
        prop_assert_eq!(take(&world, &words.join(" ")).digest(), pin.digest());
    }
}
