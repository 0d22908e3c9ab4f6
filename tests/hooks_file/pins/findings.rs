//! What a pin admits to missing, and why a handler cannot start.

use hookbox::command::{Gap, LaunchProblem, Pin};

use super::{notices_write, spec, take, world};
use crate::fixtures::site;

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
