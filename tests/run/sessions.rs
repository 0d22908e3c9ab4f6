//! What a session keeps from one `run` process to the next.

use std::time::{Duration, Instant};
use std::{fs, thread};

use serde_json::{Value, json};

use crate::support::{AGENTS, World};

fn with_handler(event: &str, handler: Value) -> World {
    let world = World::bare();
    world.write(
        "hooks.json",
        json!({"hooks": {event: [{"hooks": [handler]}]}}).to_string(),
    );
    world.hookbox(&["add", "hooks.json", "--yes"]).succeeded();
    world
}

#[test]
fn parallel_stops_get_exactly_three_continuations_and_the_session_is_cleaned_up() {
    let world = with_handler(
        "Stop",
        json!({"type": "command", "command": "echo again >&2; exit 2"}),
    );
    for agent in AGENTS {
        let stop = world.event("Stop", json!({"stop_hook_active": true}));
        let replies = thread::scope(|scope| {
            let runs = Vec::from_iter(
                (0..16).map(|_| scope.spawn(|| world.run(agent, &stop).succeeded())),
            );
            Vec::from_iter(runs.into_iter().map(|run| run.join().unwrap()))
        });
        assert_eq!(
            replies
                .iter()
                .filter(|reply| reply.json()["decision"] == "block")
                .count(),
            3
        );
        assert_eq!(
            replies
                .iter()
                .filter(|reply| reply.notice().contains("hook_limit"))
                .count(),
            13
        );

        world
            .run(
                agent,
                &world.event("UserPromptSubmit", json!({"prompt": "next"})),
            )
            .undecided();
        assert_eq!(world.run(agent, &stop).json()["decision"], "block");

        world
            .run(
                agent,
                &world.event("SessionEnd", json!({"reason": "other"})),
            )
            .undecided();
        assert_eq!(
            fs::read_dir(world.store().join("sessions"))
                .unwrap()
                .count(),
            0
        );
    }
}

#[test]
fn each_async_handlers_context_reaches_its_own_session_once() {
    let script = r#"jq -c '{hookSpecificOutput: {hookEventName: "PreToolUse", additionalContext: ("<" + .tool_input.command + ">")}}'"#;
    let world = with_handler(
        "PreToolUse",
        json!({"type": "command", "command": script, "async": true}),
    );
    let context_of = |event: &Value| {
        world
            .run("claude", event)
            .undecided()
            .specific("additionalContext")
    };
    let mut delivered: String = thread::scope(|scope| {
        let events = (0..8).map(|n| world.shell(&n.to_string()));
        let runs = Vec::from_iter(events.map(|event| scope.spawn(move || context_of(&event))));
        runs.into_iter().map(|run| run.join().unwrap()).collect()
    });
    let prompt = |session| {
        world.event(
            "UserPromptSubmit",
            json!({"prompt": "hi", "session_id": session}),
        )
    };
    let give_up = Instant::now() + Duration::from_secs(120);
    while delivered.matches('<').count() < 8 && Instant::now() < give_up {
        assert_eq!(context_of(&prompt("another")), "");
        delivered += &context_of(&prompt("s1"));
    }
    delivered += &context_of(&prompt("s1"));
    assert!(
        (0..8).all(|n| delivered.matches(&format!("<{n}>")).count() == 1),
        "{delivered}"
    );
}

#[test]
fn a_hostile_session_id_names_no_file() {
    let world = with_handler(
        "Stop",
        json!({"type": "command", "command": "echo again >&2; exit 2"}),
    );
    for id in [
        "../../../../escape",
        "/",
        "a\nb\u{1b}[2J\0",
        &"x".repeat(100_000),
    ] {
        assert_eq!(
            world
                .run("claude", &world.event("Stop", json!({"session_id": id})))
                .json()["decision"],
            "block"
        );
    }
    let sessions = fs::read_dir(world.store().join("sessions"))
        .unwrap()
        .map(|entry| entry.unwrap().file_name());
    assert_eq!(sessions.filter(|name| name.len() == 32).count(), 4);
    assert!(!world.home.join("escape").exists());
}
