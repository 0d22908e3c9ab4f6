//! `hookbox replay`, and the recording that it reads.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::World;
use crate::{SAMPLER, assert_shows, checked_in};

fn write(world: &World, path: &str) -> Value {
    let input = json!({"file_path": world.project.join(path), "content": "x"});
    world.event(
        "PreToolUse",
        json!({"tool_name": "Write", "tool_input": input}),
    )
}

#[test]
fn events_are_recorded_only_on_request_and_in_private() {
    let world = World::bare();
    let recording = world.store().join("events/recent.jsonl");
    world.run("claude", &world.shell("ls")).undecided();
    assert!(!recording.exists());
    world
        .hookbox(&["replay", &SAMPLER])
        .failed_with("record_events = true");

    let config = fs::read_to_string(world.user_config()).unwrap();
    world.write(
        world.user_config(),
        format!("record_events = true\n{config}"),
    );
    world.hookbox(&["trust", "--yes"]).succeeded();
    world.run("claude", &write(&world, "src/a.rs")).undecided();
    world
        .run("codex", &write(&world, ".git/config"))
        .undecided();
    assert_eq!(
        recording.metadata().unwrap().permissions().mode() & 0o777,
        0o600
    );

    // Each event keeps its own project, wherever it is replayed.
    let mut replay = world.command(&["replay", "builtin:protect-paths"]);
    let output = crate::support::feed(replay.current_dir("/"), b"").succeeded();
    assert_shows(
        &output.stdout,
        &[
            "allow -> block  PreToolUse Write",
            "recent.jsonl:",
            "after  protected-path",
            "1 of 2 events would change",
        ],
    );

    fs::remove_file(&recording).unwrap();
    fs::create_dir(&recording).unwrap();
    assert_shows(
        &world.run("claude", &world.shell("ls")).undecided().notice(),
        &["could not be recorded"],
    );
}

#[test]
fn a_candidate_takes_the_place_and_config_of_its_namesake_and_no_command_runs() {
    let world = World::bare();
    world.write(
        "hooks.json",
        json!({"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "exit 2"}]}]}})
            .to_string(),
    );
    world.write("hookbox.toml", "[[plugin]]\nsource = 'builtin:protect-paths'\nconfig.deny = ['a']\n[[hooks]]\nfile = 'hooks.json'");
    world.hookbox(&["trust", "--yes"]).succeeded();
    world.write(
        "events.json",
        json!([write(&world, "a"), write(&world, "b"), write(&world, "c")]).to_string(),
    );
    let replay = |more: &[&str]| {
        world
            .hookbox(
                &[
                    &["replay", "builtin:protect-paths", "events.json", "--json"],
                    more,
                ]
                .concat(),
            )
            .succeeded()
            .json()
    };

    let same = replay(&[]);
    assert_eq!((&same["events"], &same["changes"]), (&json!(3), &json!([])));
    assert!(same["fuel_before"]["total"].as_u64().unwrap() > 0);

    let other = replay(&["--config", "ask = ['b']"]);
    let changes = other["changes"].as_array().unwrap().iter();
    let changes: Vec<_> = changes
        .map(|change| {
            json!([
                change["source"],
                change["before"]["result"],
                change["after"]["result"]
            ])
        })
        .collect();
    assert_eq!(
        changes,
        [
            json!(["events.json[0]", "block", "allow"]),
            json!(["events.json[1]", "allow", "interrupt"])
        ]
    );
}

#[test]
fn a_folder_is_replayed_in_order_with_state_and_past_bad_entries() {
    let world = World::new();
    let mut edit = write(&world, "a.rs");
    edit["hook_event_name"] = "PostToolUse".into();
    let stop = |session| world.event("Stop", json!({"session_id": session}));
    world.write("events/1.json", format!("\u{feff}{edit:#}"));
    world.write(
        "events/2.JSONL",
        format!(
            "{}\r\n\r\n{{\"torn\r\n{}\r\n{{\"version\": 9}}\r\n",
            stop("other"),
            stop("s1")
        ),
    );
    world.write("events/notes.txt", "not an event");

    let output = world
        .hookbox(&[
            "replay",
            "builtin:verify-before-stop",
            "events",
            "--against",
            "builtin:protect-paths",
        ])
        .succeeded();
    assert_shows(
        &output.stdout,
        &[
            "stop -> continue  Stop (events/2.JSONL:4)",
            "1 of 3 events",
            "2 more could not be read",
        ],
    );
    assert_shows(
        &output.stderr,
        &["events/2.JSONL:3 is left out", "recorded in format 9"],
    );
}

#[test]
fn every_recorded_payload_replays_and_a_failure_is_named_as_one() {
    let world = World::bare();
    world.write("panic.json", world.shell("panic").to_string());
    let report = world
        .hookbox(&[
            "replay",
            &SAMPLER,
            "panic.json",
            &checked_in("tests/payloads"),
            "--json",
        ])
        .succeeded()
        .json();
    assert!(
        report["events"].as_u64().unwrap() > 100 && report["unreadable"] == 0,
        "{report}"
    );
    let changes = report["changes"].as_array().unwrap().iter();
    let failed = changes.filter(|change| change["after"]["result"] == "error");
    assert_eq!(
        Vec::from_iter(failed.map(|change| &change["source"])),
        ["panic.json"]
    );
    world
        .hookbox(&["replay", &SAMPLER, "gone"])
        .failed_with("gone");
}
