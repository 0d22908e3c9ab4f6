//! Each kind of reply has the effect that it is meant to have.

use serde_json::{Value, json};

use crate::settings::{hooks, read};
use crate::support::{World, repository};

for_both_agents!(
    a_block_stops_the_call_and_a_harmless_one_runs,
    an_ask_reaches_a_person_or_blocks,
    a_rewrite_is_what_runs,
    a_secret_in_a_result_is_redacted,
    a_blocked_result_is_withheld,
    a_blocked_prompt_never_reaches_the_model,
    a_tripwire_stops_the_call,
    context_reaches_the_model,
    a_stop_loop_is_capped,
    a_broken_plugin_closes_the_gate,
    a_notice_does_not_void_a_block,
);

/// A world in which hookbox was installed first, and a hook for each of `events` approved later.
fn with_hook(agent: &str, events: &[&str], line: &str, grants: &[&str]) -> World {
    let world = World::bare();
    world.install(agent);
    for event in events {
        let file = format!("{event}.json");
        world.write(
            &file,
            hooks(event, &[&line.replace("EVENT", event)]).to_string(),
        );
        let mut args = vec!["add", &file, "--yes"];
        args.extend(grants.iter().flat_map(|grant| ["--grant", grant]));
        world.hookbox(&args).succeeded();
    }
    world
}

fn replying(mut fields: Value) -> String {
    fields["hookEventName"] = "EVENT".into();
    format!("echo '{}'", json!({"hookSpecificOutput": fields}))
}

fn a_block_stops_the_call_and_a_harmless_one_runs(agent: &str) {
    let world = World::new();
    world.install(agent);
    // Even with no guard, the part after `||` would not run.
    let session = world.converse(
        agent,
        &["touch blocked || git reset --hard", "touch harmless"],
    );
    assert!(
        session.results[0].contains("shell-guard"),
        "{:?}",
        session.results
    );
    assert!(!world.has("blocked") && world.has("harmless"));
}

fn an_ask_reaches_a_person_or_blocks(agent: &str) {
    let ask =
        replying(json!({"permissionDecision": "ask", "permissionDecisionReason": "Is this wise?"}));
    let world = with_hook(agent, &["PreToolUse"], &ask, &[]);
    let session = world.converse(agent, &["touch asked"]);
    let seen_by = if agent == "claude" {
        &session.questions
    } else {
        &session.results
    };
    assert!(seen_by[0].contains("Is this wise?"), "{seen_by:?}");
    assert!(!world.has("asked"));
}

fn a_rewrite_is_what_runs(agent: &str) {
    let rewrite = replying(json!({"updatedInput": {"command": "touch rewritten"}}));
    let world = with_hook(agent, &["PreToolUse"], &rewrite, &["rewrite"]);
    let session = world.converse(agent, &["touch original"]);
    assert!(
        world.has("rewritten") && !world.has("original"),
        "{:?}",
        session.results
    );
}

fn a_secret_in_a_result_is_redacted(agent: &str) {
    let world = World::new();
    world.install(agent);
    let token = ["ghp", "Zk3vQ9xT1mLw7RbYc5NfHs2JdUa8PeGi4oKq"].join("_");
    world.write("notes.txt", format!("before {token} after\n"));
    let session = world.converse(agent, &["cat notes.txt"]);
    assert_eq!(session.times_model_saw(&token), 0);
    assert!(
        session.results[0].contains("before ") && session.results[0].contains(" after"),
        "{:?}",
        session.results
    );
}

fn a_blocked_result_is_withheld(agent: &str) {
    let world = with_hook(
        agent,
        &["PostToolUse"],
        "echo Not for the model >&2; exit 2",
        &[],
    );
    world.write("notes.txt", "confidential");
    let session = world.converse(agent, &["cat notes.txt"]);
    assert!(
        session.results[0].contains("Not for the model"),
        "{:?}",
        session.results
    );
    assert_eq!(session.times_model_saw("confidential"), 0);
}

fn a_blocked_prompt_never_reaches_the_model(agent: &str) {
    let world = with_hook(agent, &["UserPromptSubmit"], "echo No >&2; exit 2", &[]);
    assert_eq!(world.converse(agent, &[]).requests.len(), 0);
}

fn a_tripwire_stops_the_call(agent: &str) {
    let world = with_hook(
        agent,
        &["PreToolUse"],
        r#"echo '{"continue": false, "stopReason": "Enough"}'"#,
        &[],
    );
    let session = world.converse(agent, &["touch tripped"]);
    assert!(!world.has("tripped"));
    // Codex gives a hook no way to end the turn here.
    assert_eq!(
        session.requests.len(),
        if agent == "claude" { 1 } else { 2 }
    );
}

fn context_reaches_the_model(agent: &str) {
    let events = [
        "SessionStart",
        "UserPromptSubmit",
        "PreToolUse",
        "PostToolUse",
    ];
    let world = with_hook(
        agent,
        &events,
        &replying(json!({"additionalContext": "A word from EVENT."})),
        &[],
    );
    let session = world.converse(agent, &["true"]);
    for event in events {
        assert_eq!(
            session.times_model_saw(&format!("A word from {event}.")),
            1,
            "{event}"
        );
    }
}

fn a_stop_loop_is_capped(agent: &str) {
    let world = with_hook(agent, &["Stop"], "echo Keep going >&2; exit 2", &[]);
    let session = world.converse(agent, &[]);
    assert_eq!(session.requests.len(), 1 + 3);
    assert!(session.times_model_saw("Keep going") >= 3);
}

fn a_broken_plugin_closes_the_gate(agent: &str) {
    let world = World::bare();
    let plugin = repository().join("tests/fixtures/wit-0.1.0.wasm");
    let manifest = wasm_encoder::CustomSection {
        name: hookbox::MANIFEST_SECTION.into(),
        data: b"name = 'starved'\nlimits = { fuel = 1, fuel_per_byte = 0 }\nguardrail = { stages = ['tool_input'] }".into(),
    };
    let mut wasm = std::fs::read(plugin).unwrap();
    wasm_encoder::ComponentSection::append_to_component(&manifest, &mut wasm);
    world.write("starved.wasm", wasm);
    world.hookbox(&["add", "starved.wasm", "--yes"]).succeeded();
    world.install(agent);

    let session = world.converse(agent, &["touch ran"]);
    assert!(
        session.results[0].contains("starved") && session.results[0].contains("fuel"),
        "{:?}",
        session.results
    );
    assert!(!world.has("ran"));
}

fn a_notice_does_not_void_a_block(agent: &str) {
    let reply = json!({"systemMessage": "Mind this.", "decision": "block", "reason": "Refused."});
    let world = with_hook(agent, &["PreToolUse"], &format!("echo '{reply}'"), &[]);
    world.write(
        "hookbox.toml",
        read(world.project.join("hookbox.toml")) + "[[plugin]]\nsource = 'pending.wasm'\n",
    );
    let session = world.converse(agent, &["touch ran"]);
    assert!(
        session.results[0].contains("Refused.") && !world.has("ran"),
        "{:?}",
        session.results
    );
    // `codex exec` prints no hook's message.
    assert!(agent == "codex" || session.printed.contains("Mind this."));
}
