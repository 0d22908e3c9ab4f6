//! What a handler's reply does, from the hooks file to the agent.

use serde_json::{Value, json};

use crate::lab::eventually;
use crate::setup::{FILE, approve_file, assert_has, command, replying, world_with};
use crate::support::{AGENTS, World};

fn specific(fields: Value) -> Value {
    replying(json!({"hookSpecificOutput": fields}))
}

fn prompt(world: &World) -> Value {
    world.event("UserPromptSubmit", json!({"prompt": "hello"}))
}

fn tool_event(world: &World, name: &str) -> Value {
    let response = json!({"stdout": "secret", "stderr": "", "interrupted": false});
    world.event(
        name,
        json!({"tool_name": "Bash", "tool_input": {"command": "ls"}, "tool_response": response}),
    )
}

#[test]
fn a_deny_holds_however_the_handler_ends() {
    let deny = r#"echo '{"decision":"block","reason":"from JSON"}'"#;
    let allow = r#"echo '{"hookSpecificOutput":{"permissionDecision":"allow"}}'"#;
    for (line, reason) in [
        ("echo from stderr >&2; exit 2".into(), "from stderr"),
        ("exit 2".into(), "no reason given"),
        (
            format!("{allow}; echo from stderr >&2; exit 2"),
            "from stderr",
        ),
        (format!("{deny}; echo from stderr >&2; exit 2"), "from JSON"),
        (format!("{deny}; exit 1"), "from JSON"),
        (
            format!("printf 'banner \\377\\n'; {deny}; echo bye"),
            "from JSON",
        ),
        (format!("{deny}; kill -9 $$"), "from JSON"),
    ] {
        let world = world_with("PreToolUse", &[command(&line)], &["approve"]);
        for agent in AGENTS {
            world.run(agent, &world.shell("ls")).denied(reason);
        }
    }
}

#[test]
fn a_handler_that_fails_approves_nothing() {
    let line = r#"echo '{"hookSpecificOutput":{"permissionDecision":"allow"}}'; exit 1"#;
    let world = world_with("PreToolUse", &[command(line)], &["approve"]);
    assert_has(
        &world.run("claude", &world.shell("ls")).undecided().notice(),
        "exit 1",
    );
}

#[test]
fn ask_asks_where_it_can_and_blocks_where_it_cannot() {
    let ask = specific(json!({"permissionDecision": "ask", "permissionDecisionReason": "sure?"}));
    let world = world_with("PreToolUse", &[ask], &[]);
    assert_eq!(
        world
            .run("claude", &world.shell("ls"))
            .specific("permissionDecision"),
        "ask"
    );
    world.run("codex", &world.shell("ls")).denied("sure?");
}

#[test]
fn a_rewrite_replaces_the_whole_input_and_needs_its_grant() {
    let rewrite = [specific(json!({"updatedInput": {"command": "new"}}))];
    let event = |world: &World| {
        world.event(
            "PreToolUse",
            json!({"tool_name": "Bash", "tool_input": {"command": "old", "timeout": 5}}),
        )
    };
    let granted = world_with("PreToolUse", &rewrite, &["rewrite"]);
    let reply = granted.run("claude", &event(&granted)).undecided().json();
    assert_eq!(
        reply["hookSpecificOutput"]["updatedInput"],
        json!({"command": "new"})
    );
    let ungranted = world_with("PreToolUse", &rewrite, &[]);
    ungranted
        .run("claude", &event(&ungranted))
        .denied("`rewrite`");
}

#[test]
fn a_result_can_be_replaced_or_refused() {
    let clean = json!({"stdout": "clean", "stderr": "", "interrupted": false});
    let world = world_with(
        "PostToolUse",
        &[specific(json!({"updatedToolOutput": clean}))],
        &[],
    );
    let reply = world
        .run("claude", &tool_event(&world, "PostToolUse"))
        .json();
    assert_eq!(reply["hookSpecificOutput"]["updatedToolOutput"], clean);

    let world = world_with(
        "PostToolUse",
        &[replying(json!({"decision": "block", "reason": "bad"}))],
        &[],
    );
    let reply = world
        .run("codex", &tool_event(&world, "PostToolUse"))
        .json();
    assert_eq!(reply["decision"], "block");
    assert_has(reply["reason"].as_str().unwrap(), "bad");
}

#[test]
fn on_a_permission_request_a_slow_deny_beats_a_fast_allow() {
    let allow = specific(json!({"decision": {"behavior": "allow"}}));
    let behavior = |handlers: &[Value]| {
        let world = world_with("PermissionRequest", handlers, &["approve"]);
        let reply = world
            .run("claude", &tool_event(&world, "PermissionRequest"))
            .json();
        reply["hookSpecificOutput"]["decision"]["behavior"].clone()
    };
    assert_eq!(behavior(std::slice::from_ref(&allow)), "allow");
    assert_eq!(behavior(&[allow, command("sleep 0.1; exit 2")]), "deny");
}

#[test]
fn context_is_for_the_model_and_a_message_for_the_user() {
    let reply = json!({"systemMessage": "for you", "hookSpecificOutput": {"additionalContext": "for it", "sessionTitle": "t"}});
    let world = world_with(
        "UserPromptSubmit",
        &[replying(reply), command("echo plain text")],
        &[],
    );
    let output = world.run("claude", &prompt(&world)).undecided();
    let (context, notice) = (output.specific("additionalContext"), output.notice());
    assert!(
        context.contains("for it")
            && context.contains("plain text")
            && !context.contains("for you")
    );
    assert!(
        notice.contains("for you") && notice.contains("sessionTitle"),
        "{notice}"
    );
}

#[test]
fn a_handlers_context_limit_outranks_its_files() {
    let inline = |own_limit: Option<u32>| {
        let world = World::bare();
        let mut handler = command("printf '%0400d' 7");
        if let Some(limit) = own_limit {
            handler["additionalContextLimit"] = limit.into();
        }
        let file = json!({"additionalContextLimit": 10, "hooks": {"UserPromptSubmit": [handler]}});
        approve_file(&world, FILE, &file, &[]);
        let context = world
            .run("claude", &prompt(&world))
            .specific("additionalContext");
        (
            context.contains(&format!("{:0400}", 7)),
            context.contains(world.store().to_str().unwrap()),
        )
    };
    assert_eq!(
        [inline(None), inline(Some(0))],
        [(false, true), (true, false)]
    );
}

#[test]
fn a_turn_continues_on_a_block_or_context_unless_it_is_halted() {
    let stop = |handlers: &[Value]| {
        let world = world_with("Stop", handlers, &[]);
        world.run("claude", &world.event("Stop", json!({}))).json()
    };
    let block = replying(json!({"decision": "block", "reason": "more"}));
    for handler in [
        block.clone(),
        specific(json!({"additionalContext": "more"})),
    ] {
        assert_has(stop(&[handler])["reason"].as_str().unwrap(), "more");
    }
    assert_eq!(stop(&[command("true")]), Value::Null);
    assert_eq!(stop(&[command("exit 2")])["decision"], "block");
    let halted = stop(&[
        block,
        replying(json!({"continue": false, "stopReason": "enough"})),
    ]);
    assert_eq!(
        (&halted["continue"], &halted["decision"]),
        (&json!(false), &Value::Null)
    );
}

#[test]
fn an_async_handler_delays_nothing_and_its_context_comes_later() {
    let world = World::bare();
    let wait = r#"until [[ -e go ]]; do sleep 0.01; done; echo '{"hookSpecificOutput":{"additionalContext":"late"}}'"#;
    let handler = json!({"type": "command", "command": wait, "async": true, "timeout": 120});
    approve_file(&world, FILE, &json!({"PreToolUse": [handler]}), &[]);
    assert_eq!(
        world.run("claude", &world.shell("ls")).succeeded().stdout,
        ""
    );
    world.write("go", "");
    eventually("the context arrived", || {
        world.run("claude", &prompt(&world)).stdout.contains("late")
    });
}
