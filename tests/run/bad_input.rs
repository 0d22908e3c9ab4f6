//! Events that cannot be read.

use serde_json::json;

use crate::support::{AGENTS, Output, World, feed};

fn run(world: &World, agent: &str, event: Option<&str>, input: &[u8]) -> Output {
    let mut command = world.command(&["run", "--agent", agent]);
    command.args(event.map(|event| ["--event", event]).iter().flatten());
    feed(&mut command, input)
}

#[test]
fn a_gate_stays_closed_and_names_the_cause() {
    let world = World::new();
    for agent in AGENTS {
        for (input, cause) in [
            (&b""[..], "not valid JSON"),
            (b"{\"tool_name\": \"Ba", "not valid JSON"),
            (b"\xff\xfe{\0}\0", "not valid JSON"),
            (b"[]", "not a JSON object"),
            (b"{}", "tool_name"),
            (b"{\"tool_name\": \"Bash\"}", "tool_input"),
        ] {
            run(&world, agent, Some("PreToolUse"), input).denied(cause);
        }
        let behavior =
            &run(&world, agent, Some("PermissionRequest"), b"{").json()["hookSpecificOutput"];
        assert_eq!(behavior["decision"]["behavior"], "deny");
        for event in ["UserPromptSubmit", "PostToolUse"] {
            assert_eq!(
                run(&world, agent, Some(event), b"{").succeeded().json()["decision"],
                "block"
            );
        }
    }
    assert_eq!(
        run(&world, "claude", Some("PostToolUse"), b"{").json()["continue"],
        false
    );
}

#[test]
fn other_events_warn_and_no_turn_is_continued() {
    let world = World::new();
    for agent in AGENTS {
        for event in [
            "Stop",
            "SubagentStop",
            "SessionStart",
            "PreCompact",
            "Novel",
        ] {
            assert!(
                run(&world, agent, Some(event), b"{")
                    .undecided()
                    .notice()
                    .contains("not valid JSON")
            );
        }
    }
}

#[test]
fn the_kind_is_recovered_from_the_bytes_or_else_it_blocks() {
    let world = World::new();
    run(
        &world,
        "claude",
        None,
        br#"{"hook_event_name" : "PreToolUse", "#,
    )
    .denied("not valid JSON");
    run(
        &world,
        "codex",
        None,
        br#"{"hook_event_name":"Stop", "last"#,
    )
    .undecided();
    for input in [
        &b"garbage"[..],
        b"{}",
        br#"{"hook_event_name":"Sto"#,
        br#"{"hook_event_name":"PreToolUse","x":{"hook_event_name":"Stop""#,
    ] {
        let output = run(&world, "claude", None, input);
        assert!(
            output.code == Some(2) && output.stderr.starts_with("hookbox: the event"),
            "{output:?}"
        );
    }
}

#[test]
fn an_event_over_64_mib_is_refused_the_right_way() {
    let world = World::new();
    let huge = "x".repeat(64 << 20);
    world.run("claude", &world.shell(&huge)).denied("64 MiB");
    let stop = world.event("Stop", json!({"last_assistant_message": huge}));
    assert!(
        world
            .run("claude", &stop)
            .undecided()
            .notice()
            .contains("64 MiB")
    );
}
