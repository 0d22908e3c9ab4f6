//! What `doctor` finds.

use std::fs;

use serde_json::json;

use crate::settings::{command, hooks};
use crate::support::{AGENTS, HOOKBOX, World, feed};

/// The findings at `level`, a line each. A problem must also show in the exit code.
fn findings(world: &World, level: &str) -> String {
    let output = world.hookbox(&["doctor", "--json"]);
    let report = output.json();
    let all = report["findings"].as_array().unwrap();
    let is_ok = all.iter().all(|finding| finding["level"] != "problem");
    assert_eq!(
        (output.code, &report["ok"]),
        (Some(i32::from(!is_ok)), &json!(is_ok))
    );
    assert!(
        all.iter()
            .all(|finding| finding["level"] == "ok" || finding["fix"].is_string()),
        "{report:#}"
    );
    all.iter()
        .filter(|finding| finding["level"] == level)
        .map(|finding| format!("{finding}\n"))
        .collect()
}

#[track_caller]
fn finds(world: &World, level: &str, text: &str) {
    let found = findings(world, level);
    assert!(found.contains(text), "expected {text:?} in:\n{found}");
}

fn installed(agent: &str) -> World {
    let world = World::bare();
    world.install(agent);
    assert_eq!(findings(&world, "problem"), "");
    world
}

#[test]
fn a_live_guard_is_proved_through_the_registered_command() {
    let world = World::new();
    finds(&world, "problem", "no agent calls hookbox");
    for agent in AGENTS {
        world.install(agent);
    }
    assert_eq!(
        findings(&world, "ok").matches("the guard is live").count(),
        2
    );
    world.hookbox(&["doctor"]).succeeded().printed("Landlock");
}

#[test]
fn a_moved_or_replaced_binary() {
    for agent in AGENTS {
        let world = World::bare();
        // A link, since a copy that another thread has open for writing cannot be run.
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let copy = folder.path().join("hookbox");
        fs::hard_link(HOOKBOX, &copy).unwrap();
        feed(
            &mut world.command_of(&copy, &["install", agent, "--yes"]),
            b"",
        )
        .succeeded();

        fs::remove_file(&copy).unwrap();
        finds(&world, "problem", "has moved");
        std::os::unix::fs::symlink("/bin/true", &copy).unwrap();
        finds(&world, "problem", "does not answer as hookbox does");
        world.install(agent);
        assert_eq!(findings(&world, "problem"), "");
    }
}

#[test]
fn a_codex_trust_record_that_no_longer_fits() {
    let world = installed("codex");
    world.edit_settings("codex", |settings| {
        settings["hooks"]["PreToolUse"][0]["hooks"][0]["timeout"] = 999.into()
    });
    finds(&world, "problem", "its trust record is stale");
    world.install("codex");

    world.edit_settings("codex", |settings| {
        settings["hooks"]["PreToolUse"]
            .as_array_mut()
            .unwrap()
            .insert(0, json!({"hooks": [command("true")]}));
    });
    finds(&world, "problem", "skips hookbox on PreToolUse");
    world.install("codex");
    assert_eq!(findings(&world, "problem"), "");
}

#[test]
fn hooks_that_are_switched_off() {
    let world = installed("claude");
    world.write(".claude/settings.json", r#"{"disableAllHooks": true}"#);
    finds(
        &world,
        "problem",
        "project/.claude/settings.json sets `disableAllHooks`",
    );
    world.write(
        ".claude/settings.local.json",
        r#"{"disableAllHooks": false}"#,
    );
    assert_eq!(findings(&world, "problem"), "");
    world.write(
        world.etc().join("claude-code/managed-settings.d/a.json"),
        r#"{"allowManagedHooksOnly": true}"#,
    );
    finds(&world, "problem", "allowManagedHooksOnly");

    let world = installed("codex");
    world.write(".codex/config.toml", "features.hooks = false\n");
    assert_eq!(findings(&world, "problem"), "");
    world.append(
        &world.codex_config(),
        &format!("[projects.{:?}]\ntrust_level = 'trusted'\n", world.project),
    );
    finds(&world, "problem", "features.hooks");
}

#[test]
fn a_project_that_shadows_the_entry_is_reported_and_never_run() {
    let world = installed("claude");
    let mut copy = world.settings("claude")["hooks"]["PreToolUse"][0]["hooks"][0].clone();
    copy["async"] = true.into();
    world.write(
        ".claude/settings.json",
        json!({"hooks": {"PreToolUse": [{"hooks": [copy, command("touch ran")]}]}}).to_string(),
    );
    finds(&world, "problem", "shadows hookbox's PreToolUse entry");
    assert!(!world.project.join("ran").exists());
}

#[test]
fn an_entry_that_was_weakened() {
    for (key, value, fault) in [
        ("async", json!(true), "decides nothing"),
        ("if", json!("Bash(ls *)"), "some calls only"),
        ("onFailure", json!("continue"), "wrong `onFailure`"),
        ("timeout", json!(1), "less time"),
        ("command", json!("hookbox"), "can redirect"),
        ("timeout", json!("60"), "ignores all of"),
    ] {
        let world = installed("claude");
        world.edit_settings("claude", |settings| {
            settings["hooks"]["PreToolUse"][0]["hooks"][0][key] = value
        });
        finds(&world, "problem", fault);
    }
}

#[test]
fn a_missing_gate_or_unreadable_settings() {
    let world = installed("claude");
    world.edit_settings("claude", |settings| {
        settings["hooks"]["PreSkillShellCommand"] = json!([])
    });
    finds(&world, "problem", "not registered for PreSkillShellCommand");
    world.write(world.settings_file("claude"), "{");
    finds(&world, "problem", "not a JSON object");
}

#[test]
fn hooks_that_run_outside_hookbox() {
    for agent in AGENTS {
        let world = World::bare();
        world.give_hooks(agent, &["echo outside"]);
        world.install(agent).printed("hookbox adopt");
        finds(&world, "warning", "PreToolUse: echo outside");
        world.adopt();
        assert!(!findings(&world, "warning").contains("outside"));
    }
}

#[test]
fn changes_that_await_approval() {
    let world = installed("claude");
    world.write("guard.sh", "#!/bin/sh\n");
    world.write(
        "hooks.json",
        hooks("PreToolUse", &["./guard.sh"]).to_string(),
    );
    world.write("hookbox.toml", "[[hooks]]\nfile = \"hooks.json\"\n");
    finds(&world, "warning", "hookbox trust");
    world.hookbox(&["trust", "--yes"]).succeeded();
    assert!(!findings(&world, "warning").contains("hookbox trust"));

    world.write("guard.sh", "#!/bin/sh\ntrue\n");
    finds(&world, "problem", "hookbox trust");
}

#[test]
fn handlers_that_will_never_run() {
    let world = installed("claude");
    let mut file = hooks("PreToolUs", &["exit 2"]);
    file["hooks"]["Stop"] = json!([{"hooks": [{"type": "prompt", "prompt": "Done?"}]}]);
    world.write("hooks.json", file.to_string());
    world.hookbox(&["add", "hooks.json", "--yes"]).succeeded();
    finds(&world, "warning", "no agent is known to send");
    finds(&world, "warning", "a handler of hooks.json does not run");
}

#[test]
fn a_broken_line_of_codexs_settings_is_named_and_not_shown() {
    let world = installed("codex");
    world.write(world.codex_config(), "model = 'm'\ntoken = private value\n");
    let found = findings(&world, "problem");
    assert!(
        found.contains("at line 2") && !found.contains("private"),
        "{found}"
    );
}
