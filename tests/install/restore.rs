//! What `uninstall` puts back.

use std::fs;

use serde_json::{Value, json};

use crate::settings::{codex_hash, command, hooks, read};
use crate::support::{AGENTS, World, feed};

fn push(list: &mut Value, item: Value) {
    list.as_array_mut().unwrap().push(item);
}

#[test]
fn files_and_folders_that_were_not_there_are_gone_again() {
    let world = World::bare();
    let before = world.snapshot();
    for agent in AGENTS {
        world.install(agent);
    }
    world.uninstall();
    assert_eq!(world.snapshot(), before);
    world.uninstall().printed("nothing to change");
}

#[test]
fn files_come_back_byte_for_byte_however_they_were_saved() {
    let compact = hooks("PreToolUse", &["echo a", "echo b"]).to_string();
    let spaced = compact.replace(',', " ,\r\n\t");
    for text in [
        "",
        "\n",
        "{ }",
        "{\"hooks\":{\"Stop\":[]}}",
        &compact,
        &spaced,
        &format!("\u{feff}{spaced}"),
    ] {
        let world = World::bare();
        for agent in AGENTS {
            world.write(world.settings_file(agent), text);
        }
        world.write(
            world.codex_config(),
            "\u{feff}# Mine\r\nhooks.state = { }\r\nmodel='m'",
        );
        let before = world.snapshot();
        for agent in AGENTS {
            world.install(agent);
        }
        world.adopt();
        world.uninstall();
        assert_eq!(world.snapshot(), before, "{text:?}");
    }
}

#[test]
fn later_edits_are_kept_and_trust_follows_each_hook() {
    let world = World::bare();
    world.give_hooks("codex", &["echo a", "echo b"]);
    world.adopt();
    world.edit_settings("codex", |settings| {
        settings["description"] = "Mine".into();
        push(
            &mut settings["hooks"]["PreToolUse"],
            json!({"hooks": [command("echo later")]}),
        );
    });
    world.trust_in_codex(
        &world.settings_file("codex"),
        1,
        "echo later",
        "# Added later\n",
    );
    world.append(&world.user_config(), "\n# Also later\n");

    world.uninstall();
    let lines = ["echo a", "echo b", "echo later"];
    let mut expected = hooks("PreToolUse", &lines);
    expected["description"] = "Mine".into();
    assert_eq!(world.settings("codex"), expected);
    for (group, line) in lines.iter().enumerate() {
        assert_eq!(
            world.codex_record(group),
            json!({"trusted_hash": codex_hash(line)})
        );
    }
    let config = read(world.codex_config());
    assert!(
        config.contains("# Added later") && config.matches("trusted_hash").count() == 3,
        "{config}"
    );
    let config = read(world.user_config());
    assert!(
        config.contains("# Also later") && !config.contains("adopted"),
        "{config}"
    );
}

#[test]
fn an_edit_between_two_commands_is_kept() {
    let world = World::bare();
    world.give_hooks("claude", &["echo a"]);
    world.install("claude");
    world.edit_settings("claude", |settings| settings["model"] = "m".into());
    world.adopt();
    world.uninstall();
    assert_eq!(world.settings("claude")["model"], "m");
    assert_eq!(world.commands("claude", "PreToolUse"), ["echo a"]);
}

#[test]
fn adopted_hooks_go_back_as_the_user_left_them() {
    let world = World::bare();
    world.give_hooks("codex", &["echo kept", "echo deleted"]);
    world.adopt();
    let adopted = world
        .user_config()
        .with_file_name("adopted/codex-hooks.json");
    world.write(
        adopted,
        hooks("PreToolUse", &["echo kept", "echo added"]).to_string(),
    );

    world
        .uninstall()
        .printed("until you trust it")
        .printed("echo added");
    assert_eq!(
        world.commands("codex", "PreToolUse"),
        ["echo kept", "echo added"]
    );
    assert_eq!(
        world.codex_record(0)["trusted_hash"],
        codex_hash("echo kept")
    );
    assert_eq!(world.codex_record(1), Value::Null);
}

#[test]
fn one_agent_can_be_uninstalled_alone() {
    let world = World::bare();
    for agent in AGENTS {
        world.give_hooks(agent, &["echo mine >&2; exit 2"]);
    }
    let before = world.snapshot();
    world.adopt();

    world.hookbox(&["uninstall", "claude", "--yes"]).succeeded();
    world.run("claude", &world.shell("ls")).undecided();
    world.run("codex", &world.shell("ls")).denied("mine");
    assert_eq!(world.commands("codex", "PreToolUse"), ["hookbox"]);
    world.uninstall();
    assert_eq!(world.snapshot(), before);
}

#[test]
fn hooks_come_back_even_if_their_file_or_the_journal_is_lost() {
    for lost in [".config/hookbox/adopted", ".local/share/hookbox/agents"] {
        let world = World::bare();
        world.give_hooks("claude", &["echo a"]);
        world.adopt();
        fs::remove_dir_all(world.home.join(lost)).unwrap();
        world.uninstall();
        assert_eq!(
            world.settings("claude"),
            hooks("PreToolUse", &["echo a"]),
            "{lost}"
        );
    }
}

#[test]
fn an_administrators_own_requirements_survive() {
    let world = World::bare();
    let original = "# Policy\n[features]\nhooks = false # for now\n";
    let file = world.write(world.etc().join("codex/requirements.toml"), original);
    world
        .hookbox(&["install", "codex", "--managed", "--yes"])
        .succeeded();
    world.write(&file, format!("later = 1\n{}", read(&file)));
    world
        .hookbox(&["uninstall", "codex", "--managed", "--yes"])
        .succeeded();
    assert_eq!(read(&file), format!("later = 1\n{original}"));
}

#[test]
fn hooks_come_back_even_if_the_folder_of_their_settings_was_deleted() {
    let world = World::bare();
    let settings = hooks("PreToolUse", &["echo a"]);
    let file = world.write(".claude/settings.local.json", settings.to_string());
    world.adopt();
    fs::remove_dir_all(file.parent().unwrap()).unwrap();
    world.uninstall();
    assert_eq!(read(file).parse::<Value>().unwrap(), settings);
}

#[test]
fn a_refused_adoption_does_not_cost_the_other_agent_its_entry() {
    let world = World::bare();
    world.write(world.managed.join("hookbox.toml"), "grant_ceiling = []\n");
    world.give_hooks("claude", &["curl \"$HOOK_URL\""]);
    world.give_hooks("codex", &["echo a"]);
    world
        .hookbox(&["adopt", "--agent", "claude", "--yes"])
        .failed_with("grant_ceiling");
    world
        .hookbox(&["adopt", "--agent", "codex", "--yes"])
        .succeeded();
    world.hookbox(&["uninstall", "claude", "--yes"]).succeeded();
    assert!(read(world.user_config()).contains("adopted/codex-hooks.json"));
}

#[test]
fn a_dry_run_touches_nothing() {
    let world = World::new();
    for scope in [&[][..], &["--managed"]] {
        let dry_run = |command| world.hookbox(&[&[command, "claude", "--dry-run"], scope].concat());
        dry_run("install").succeeded().printed("Create");
        dry_run("uninstall")
            .succeeded()
            .printed("nothing to change");
    }
    assert!(!world.managed.exists() && !world.store().exists());
}

#[test]
fn two_profiles_of_one_agent_keep_their_own_hooks() {
    let world = World::bare();
    let work = world.home.join(".claude-work");
    world.give_hooks("claude", &["echo private"]);
    world.write(
        work.join("settings.json"),
        hooks("PreToolUse", &["echo work"]).to_string(),
    );
    let before = world.snapshot();

    world.install("claude");
    let mut adopt = world.command(&["adopt", "--yes"]);
    feed(adopt.env("CLAUDE_CONFIG_DIR", &work), b"").printed("Adopted 1 hook.");
    world
        .adopt()
        .printed(".claude-work/settings.json in their place");
    world.uninstall();
    assert_eq!(world.snapshot(), before);
}
