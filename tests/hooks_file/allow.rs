//! `hookbox allow`. The commands in events are data, and never run.

use std::fs::{self, File};
use std::thread;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::fixtures::{command, file, guarded, logged, with};
use crate::support::{World, feed};

const REFUSE: &str = "echo refused >&2; exit 2";

/// Sends `event`, and returns the record id that its block names.
fn blocked(world: &World, event: &Value) -> String {
    let reply = world.run("claude", event).stdout;
    reply
        .split_once("hookbox allow ")
        .unwrap_or_else(|| panic!("{reply}"))
        .1[..12]
        .to_owned()
}

fn allow(world: &World, event: &Value) {
    world
        .hookbox(&["allow", &blocked(world, event), "--yes"])
        .succeeded();
}

#[test]
fn that_exact_call_passes_once() {
    let world = guarded(REFUSE);
    let call = |input| {
        world.event(
            "PreToolUse",
            json!({"tool_name": "Bash", "tool_input": input}),
        )
    };
    let event =
        call(json!({"command": "make clean", "run_in_background": false, "description": "Clean"}));
    allow(&world, &event);

    for other in [
        call(json!({"command": "make clean all", "run_in_background": false})),
        call(json!({"command": "make clean", "run_in_background": true})),
        with(event.clone(), json!({"cwd": world.home})),
        with(event.clone(), json!({"tool_name": "mcp__box__run"})),
    ] {
        world.run("claude", &other).denied("refused");
    }
    let retry = call(
        json!({"description": "Tidy up", "run_in_background": false, "command": "make clean"}),
    );
    let retry = with(retry, json!({"tool_use_id": "new", "session_id": "s2"}));
    assert!(
        world
            .run("claude", &retry)
            .undecided()
            .notice()
            .contains("allowed once")
    );
    assert!(
        world
            .hookbox(&["log", "-n", "1"])
            .stdout
            .contains("did not stop the call")
    );
    world.run("claude", &retry).denied("refused");
}

#[test]
fn a_description_counts_where_it_is_the_tools_input() {
    let world = guarded(REFUSE);
    let issue = |text| {
        world.event(
            "PreToolUse",
            json!({"tool_name": "mcp__tracker__file", "tool_input": {"description": text}}),
        )
    };
    allow(&world, &issue("one"));
    world.run("claude", &issue("two")).denied("refused");
    world.run("claude", &issue("one")).undecided();
}

#[test]
fn a_prompt_and_a_closed_gate_can_be_allowed_and_try_uses_nothing_up() {
    let world = guarded(REFUSE);
    let prompt = world.event("UserPromptSubmit", json!({"prompt": "go"}));
    allow(&world, &prompt);
    world.run("claude", &prompt).undecided();

    world.write("hooks/guard.sh", "edited");
    allow(&world, &world.shell("ls"));
    world.hookbox(&["try", "ls"]);
    world.run("claude", &world.shell("ls")).undecided();
}

#[test]
fn of_racing_calls_one_passes() {
    let world = guarded(REFUSE);
    allow(&world, &world.shell("ls"));
    let passed = thread::scope(|scope| {
        let runs: Vec<_> = (0..12)
            .map(|_| scope.spawn(|| world.run("claude", &world.shell("ls"))))
            .collect();
        runs.into_iter()
            .map(|run| run.join().unwrap())
            .filter(|run| run.specific("permissionDecision").is_empty())
            .count()
    });
    assert_eq!(passed, 1);
}

#[test]
fn a_pardon_holds_in_its_project_and_for_an_hour() {
    let world = World::bare();
    let hooks = world.write(
        "../hooks.json",
        file("PreToolUse", [command(REFUSE)]).to_string(),
    );
    world
        .hookbox(&["add", hooks.to_str().unwrap(), "--user", "--yes"])
        .succeeded();
    let event = world.shell("ls");
    allow(&world, &event);

    let other = world
        .write("../other/README", "")
        .parent()
        .unwrap()
        .to_owned();
    feed(
        world
            .command(&["run", "--agent", "claude"])
            .current_dir(other),
        event.to_string().as_bytes(),
    )
    .denied("refused");

    let pardon = fs::read_dir(world.store().join("pardons"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap();
    File::open(pardon.path())
        .unwrap()
        .set_modified(SystemTime::now() - Duration::from_secs(3700))
        .unwrap();
    world.run("claude", &event).denied("refused");
}

#[test]
fn it_needs_consent_and_a_real_block() {
    let world = guarded(r#"grep -q publish && exit 2; exit 0"#);
    let id = blocked(&world, &world.shell("npm publish"));
    world.hookbox(&["allow", &id]).failed_with("pass --yes");
    world.run("claude", &world.shell("npm publish")).denied("");

    world.run("claude", &world.shell("ls"));
    let passed = logged(&world, &["-n", "1"]);
    world
        .hookbox(&["allow", passed[0]["id"].as_str().unwrap(), "--yes"])
        .failed_with("nothing to allow");
    world
        .hookbox(&["allow", "0123456789ab", "--yes"])
        .failed_with("no record");
    world
        .hookbox(&["allow", "../x", "--yes"])
        .failed_with("twelve hex digits");
}

#[test]
fn a_managed_hook_is_never_overridden() {
    let world = guarded(REFUSE);
    let event = world.shell("ls");
    allow(&world, &event);
    let hooks = world.write(
        world.managed.join("hooks.json"),
        file("PreToolUse", [command("echo policy >&2; exit 2")]).to_string(),
    );
    world.write(
        world.managed.join("hookbox.toml"),
        format!("[[hooks]]\nfile = {hooks:?}\n"),
    );

    world.run("claude", &event).denied("policy");
    for run in logged(&world, &["-n", "2"]) {
        world
            .hookbox(&["allow", run["id"].as_str().unwrap(), "--yes"])
            .failed_with("managed hook");
    }
}
