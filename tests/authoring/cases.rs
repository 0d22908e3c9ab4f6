//! `hookbox test`.

use crate::support::{Output, World, feed};
use crate::{SAMPLER, assert_shows, checked_in};

/// A project with the sampler and these cases.
fn project(cases: &str) -> World {
    let world = World::new();
    world.write("cases.toml", cases);
    std::fs::copy(&*SAMPLER, world.project.join("plugin.wasm")).unwrap();
    world
}

fn test(cases: &str) -> Output {
    project(cases).hookbox(&["test"])
}

#[test]
fn every_family_and_import_of_the_rust_sdk_works_under_both_agents() {
    let folder = checked_in("tests/authoring/sampler");
    let report = World::new()
        .hookbox(&["test", &folder, "--plugin", &SAMPLER, "--json"])
        .succeeded()
        .json();
    // Codex has no tool that fetches, so one case is Claude's alone.
    assert_eq!(
        (&report["passed"], &report["failed"]),
        (&11.into(), &0.into())
    );
    assert!(report["cases"][0]["steps"][0]["fuel"].as_u64().unwrap() > 0);
}

#[test]
fn differences_logs_and_panics_are_shown_and_a_failure_is_no_block() {
    let output = project(
        r#"case = [
            { name = "fine", command = "ls" },
            { name = "verdict", command = "escape", expect = "block" },
            { name = "reason", command = "ask", expect = "ask", reason = "really?" },
            { name = "rewrite", step = [{ command = "ls" }, { command = "npm i", rewrite = "yarn" }] },
            { name = "context", prompt = "hi", context = false },
            { name = "fuel", command = "ls", max_fuel = 1 },
            { name = "panic", command = "panic", expect = "block" },
            { name = "spin", command = "spin", expect = "block" },
        ]"#,
    )
    .hookbox(&["test", "--agent", "codex"]);
    assert_eq!(output.code, Some(1));
    assert_shows(
        &output.stdout,
        &[
            "ok   codex  fine (",
            "FAIL codex  verdict",
            "expected block\n       got      tripwire: a\\u{1b}[2Jb",
            "contains \"really?\"\n       got      sure?",
            "step 2\n       expected rewrite \"yarn\"\n       got      {\"command\":\"npm ci\"}",
            "expected context none",
            "expected max_fuel at most 1",
            "event 1 is PreToolUse",
            "sampler/src/lib.rs:",
            "the sampler gave up",
            "ran out of fuel",
            "1 passed, 7 failed",
        ],
    );
}

#[test]
fn a_folder_cannot_give_its_plugin_this_machine() {
    let world = project(
        "grants = ['read=/etc']\n[[case]]\ncommand = 'env'\nexpect = 'block'\nreason = 'hidden'",
    );
    let test = |args: &[&str]| feed(world.command(args).env("SAMPLER_SECRET", "hidden"), b"");
    let output = test(&["test"]);
    assert_shows(&output.stdout, &["got      unset"]);
    assert_shows(
        &output.stderr,
        &[
            "`env=SAMPLER_SECRET` reaches this machine",
            "`read=/etc` reaches",
            "--grant",
        ],
    );
    test(&["test", "--grant", "env=SAMPLER_SECRET"]).succeeded();
}

#[test]
fn files_as_editors_and_agents_save_them_are_read() {
    let world = project(
        "\u{feff}[[case]]\r\nevent = 'e.json'\r\nexpect = 'block'\r\nreason = 'a\u{fffd}b'\r\n",
    );
    let input = r#"{"command": "field", "note": "a\ud800b"}"#;
    world.write("e.json", format!("\u{feff}{{\"hook_event_name\": \"PreToolUse\",\r\n\"tool_name\": \"Bash\", \"tool_input\": {input}}}"));
    world.hookbox(&["test"]).succeeded();
}

#[test]
fn a_plugin_that_is_older_than_its_source_is_pointed_out() {
    for (file, is_source) in [
        ("src/lib.rs", true),
        ("requirements.txt", true),
        ("venv/lib/a.py", false),
        ("notes.md", false),
    ] {
        let world = project("");
        world.write("plugin.toml", "");
        for old in ["plugin.toml", "plugin.wasm"] {
            let old = std::fs::File::open(world.project.join(old)).unwrap();
            old.set_modified(std::time::UNIX_EPOCH).unwrap();
        }
        world.write(file, "");
        for args in [&["inspect"][..], &["inspect", "plugin.wasm"]] {
            let notes = world.hookbox(args).succeeded().stderr;
            let note = format!("{file} is newer than plugin.wasm");
            assert_eq!(notes.contains(&note), is_source, "{file}: {notes}");
        }
    }
}

#[test]
fn a_refused_config_and_an_unsubscribed_event_are_outcomes_of_their_case() {
    let world = World::new();
    world.write(
        "cases.toml",
        r#"case = [
            { name = "wanted", config = { typo = 1 }, command = "ls", expect = "error", reason = "typo" },
            { name = "unwanted", config = { typo = 1 }, command = "ls" },
            { name = "unheard", event = "Notification", expect = "block" },
        ]"#,
    );
    let output = world.hookbox(&["test", "--plugin=builtin:secret-guard", "--agent=claude"]);
    assert_shows(
        &output.stdout,
        &[
            "ok   claude wanted",
            "got      error: while starting, it",
            "got      allow\n       cause    the plugin is not subscribed",
            "1 passed, 2 failed",
        ],
    );
}

#[test]
fn a_wrong_argument_is_explained() {
    let world = project("");
    for (args, cause) in [
        (&["test", "plugin.wasm"][..], "name a plugin's folder"),
        (&["inspect", "oci://localhost/p"], "an address, not a file"),
        (
            &["push", "plugin.wasm", "oci://localhost/p"],
            "write oci://REGISTRY/NAME:TAG",
        ),
    ] {
        world.hookbox(args).failed_with(cause);
    }
}

#[test]
fn a_case_that_would_check_nothing_is_refused() {
    for (cases, cause) in [
        ("", "it has no `[[case]]`"),
        ("[[case]\n", "line 1"),
        ("version = 2", "reads version 1"),
        ("[[cases]]\ncommand = 'ls'", "did you mean `case`?"),
        ("[case]\ncommand = 'ls'", "double brackets"),
        (
            "[[case]]\nname = 'a'\ncommand = 'ls'\nexpected = 'block'",
            "in \"a\": unknown key `expected`; did you mean `expect`?",
        ),
        (
            "[[case]]\ncommand = 'ls'\nexpect = 'blocked'",
            "unknown variant `blocked`",
        ),
        ("[[case]]\nexpect = 'block'", "exactly one of command"),
        (
            "[[case]]\nprompt = 'a'\nresult = 'b'",
            "only for a tool call",
        ),
        (
            "[[case]]\ncommand = 'a'\ntext = 'b'",
            "`text` goes with `write`",
        ),
        (
            "[[case]]\nexpect = 'block'\nstep = [{ command = 'ls' }]",
            "move it into a `[[case.step]]`",
        ),
        (
            "[[case]]\nevent = 'gone.json'",
            "no event's name, and no file",
        ),
        (
            "[[case]]\nagents = ['codex']\nfetch = 'https://a.test'",
            "none of its `agents`",
        ),
        (
            "[[case]]\ncommand = 'ls'\nfiles = { '../a' = '' }",
            "inside the project",
        ),
    ] {
        test(cases).failed_with(cause);
    }
    let world = project("[[case]]\ncommand = 'ls'");
    world
        .hookbox(&["test", "--filter", "nothing"])
        .failed_with("no case was run");
    std::fs::remove_file(world.project.join("plugin.wasm")).unwrap();
    world
        .hookbox(&["test"])
        .failed_with("make it with `hookbox build`");
}
