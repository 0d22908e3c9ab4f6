use hookbox_sdk::{Value, json, testing};

use super::*;

struct Session {
    verifier: Verifier,
    start: Event,
}

impl Session {
    fn new(config: Value) -> Self {
        let verifier = Verifier::new(serde_json::from_value(config).unwrap()).unwrap();
        Self {
            verifier,
            start: testing::event("SessionStart"),
        }
    }

    fn see(&self, event: Event) -> &Self {
        let verdict = self
            .verifier
            .watch(&event.after(&self.start), Stage::ToolOutput);
        assert_eq!(verdict.unwrap(), Verdict::Allow);
        self
    }

    fn edit(&self, path: &str) -> &Self {
        self.see(testing::write(path, "x").with_result("ok"))
    }

    fn run(&self, command: &str) -> &Self {
        self.see(testing::command(command).with_result("ok"))
    }

    /// The reason to go on, if there is one.
    fn stop(&self, active: bool) -> Option<String> {
        match self
            .verifier
            .decide(&testing::stop("Done.").after(&self.start), active)
            .unwrap()
        {
            Decision::Continue(continuation) => Some(continuation.reason),
            _ => None,
        }
    }
}

#[test]
fn only_changes_after_the_last_run_count() {
    let session = Session::new(json!({}));
    assert_eq!(
        session
            .edit("README.md")
            .edit("/tmp/scratch.py")
            .stop(false),
        None
    );
    assert_eq!(
        session
            .see(testing::write("a.rs", "x").with_failure("denied"))
            .stop(false),
        None
    );
    assert_eq!(session.edit("a.rs").run("cargo test").stop(false), None);
    let reason = session
        .edit("b.rs")
        .edit("b.rs")
        .run("ls")
        .stop(false)
        .unwrap();
    assert!(
        reason.starts_with("untested-changes: b.rs changed"),
        "{reason}"
    );
}

#[test]
fn it_asks_once_unless_told_to_insist() {
    for insist in [false, true] {
        let session = Session::new(json!({"insist": insist}));
        assert!(session.edit("a.rs").stop(false).is_some());
        assert_eq!(session.stop(true).is_some(), insist);
        assert!(session.edit("b.rs").stop(true).is_some());
    }
}

#[test]
fn a_failed_run_is_no_verification() {
    let session = Session::new(json!({}));
    let failure = || testing::command("pytest").with_failure("Exit code 1");
    session.edit("a.py").stop(false);
    assert!(
        session
            .see(failure())
            .stop(true)
            .unwrap()
            .starts_with("failed-tests: ")
    );
    assert_eq!(session.see(failure()).stop(true), None);
    assert_eq!(session.run("pytest").stop(false), None);
}

#[test]
fn test_runs_are_told_from_talk_about_them() {
    let is_run = |command| {
        Session::new(json!({}))
            .edit("a.rs")
            .run(command)
            .stop(false)
            .is_none()
    };
    for command in [
        "cd web && CI=1 npm run test:unit 2>&1 | tail",
        "timeout 60 cargo +nightly test -q",
        "uv run python -m pytest -x",
        "bash -lc './gradlew :app:clean test'",
        "npx --yes vitest run",
    ] {
        assert!(is_run(command), "{command}");
    }
    for command in [
        "echo cargo test",
        "git commit -m 'fix pytest'",
        "pip install pytest",
        "npm install jest",
        "cargo add test-case",
        "cargo test --no-run",
    ] {
        assert!(!is_run(command), "{command}");
    }
}

#[test]
fn configured_commands_replace_the_usual_ones() {
    let session = Session::new(json!({"commands": [".ci/run --quick"]}));
    assert!(
        session
            .edit("a.rs")
            .run("cargo test")
            .stop(false)
            .unwrap()
            .contains("Run `.ci/run --quick`")
    );
    assert_eq!(session.run("sh ./.ci/run --quick").stop(false), None);
    assert!(
        Verifier::new(Config {
            commands: Some(vec!["a && b".into()]),
            ..Config::default()
        })
        .is_err()
    );
}

#[test]
fn many_changes_keep_the_state_small() {
    let session = Session::new(json!({}));
    for number in 0..1_000 {
        session.edit(&format!("{number}.rs"));
    }
    assert!(
        session
            .stop(false)
            .unwrap()
            .contains("3.rs, 4.rs and more changed")
    );
}
