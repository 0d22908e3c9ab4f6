//! Mistakes beside hookbox's entries, over which a client may ignore the whole file.

use serde_json::{Value, json};

use crate::settings::{command, hooks};
use crate::support::World;

for_both_agents!(doctor_objects_exactly_when_the_client_ignores_the_file);

fn group_with(key: &str, value: Value) -> Value {
    let mut handler = command("true");
    handler[key] = value;
    json!({"hooks": [handler]})
}

/// Each is a place in the settings, and what goes there.
fn mistakes() -> Vec<(&'static str, Value)> {
    let groups = [
        command("true"),
        json!("true"),
        json!({"hooks": command("true")}),
        json!({"matcher": ["Bash"], "hooks": []}),
        json!({"matcher": null, "hooks": []}),
        json!({"hooks": [{"type": "mcp_tool", "tool": "t"}]}),
        group_with("async", json!("true")),
        group_with("args", json!([1])),
        group_with("onFailure", json!("warn")),
        group_with("shell", json!("zsh")),
        group_with("timeout", Value::Null),
        group_with("additionalContextLimit", json!("5")),
    ];
    let others = [
        ("PreCompact", json!({"hooks": []})),
        ("description", json!(1)),
        ("cleanupPeriodDays", json!("30")),
        ("permissions", json!({"allow": "Bash"})),
        ("statusLine", json!({"command": "true"})),
    ];
    groups
        .map(|group| ("PreToolUse", group))
        .into_iter()
        .chain(others)
        .collect()
}

fn doctor_objects_exactly_when_the_client_ignores_the_file(agent: &str) {
    let world = World::bare();
    world.write(
        "refuse.json",
        hooks("UserPromptSubmit", &["echo no >&2; exit 2"]).to_string(),
    );
    world.hookbox(&["add", "refuse.json", "--yes"]).succeeded();
    world.install(agent);
    let sound = world.settings(agent);
    for (key, value) in mistakes() {
        let mut settings = sound.clone();
        match key {
            "PreToolUse" => settings["hooks"][key]
                .as_array_mut()
                .unwrap()
                .push(value.clone()),
            "PreCompact" => settings["hooks"][key] = value.clone(),
            _ => settings[key] = value.clone(),
        }
        world.set_settings(agent, &settings);
        let is_ignored = !world.converse(agent, &[]).requests.is_empty();
        let doctor = world.hookbox(&["doctor", agent]);
        assert_eq!(
            (doctor.stdout.contains("ignores all of"), doctor.code),
            (is_ignored, Some(is_ignored.into())),
            "{key}: {value}\n{}",
            doctor.stdout
        );
    }
}
