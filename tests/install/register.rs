//! What `install` writes.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use serde_json::{Value, json};

use crate::settings::{codex_hash, command, hooks, read};
use crate::support::{AGENTS, HOOKBOX, World, feed};

fn handler(world: &World, agent: &str, event: &str) -> Value {
    let settings = world.settings(agent);
    settings["hooks"][event]
        .as_array()
        .and_then(|groups| groups.last())
        .map_or(Value::Null, |group| group["hooks"][0].clone())
}

fn approve(world: &World, file: &Value) {
    world.write("hooks.json", file.to_string());
    world.hookbox(&["add", "hooks.json", "--yes"]).succeeded();
}

#[test]
fn claude_gets_exec_form_with_its_places_fixed() {
    let world = World::bare();
    world.install("claude");
    let args = json!([
        "run",
        "--agent",
        "claude",
        "--event",
        "PreToolUse",
        "--home",
        world.home,
        "--managed-dir",
        world.managed
    ]);
    assert_eq!(
        handler(&world, "claude", "PreToolUse"),
        json!({"type": "command", "command": HOOKBOX, "args": args, "timeout": 120, "onFailure": "block"})
    );
    assert_eq!(
        handler(&world, "claude", "PreSkillShellCommand")["onFailure"],
        "block"
    );
}

#[test]
fn failure_blocks_at_gates_and_nowhere_else() {
    for agent in AGENTS {
        let world = World::bare();
        approve(&world, &hooks("Stop", &["true"]));
        world.install(agent);
        for gate in [
            "PreToolUse",
            "PermissionRequest",
            "PostToolUse",
            "UserPromptSubmit",
        ] {
            assert_eq!(
                handler(&world, agent, gate)["onFailure"],
                "block",
                "{agent} {gate}"
            );
        }
        for event in ["Stop", "SessionStart", "SessionEnd"] {
            let handler = handler(&world, agent, event);
            assert!(
                handler.is_object() && handler.get("onFailure").is_none(),
                "{agent} {event}"
            );
        }
    }
}

#[test]
fn the_environment_cannot_redirect_the_registered_command() {
    let mut world = World::new();
    world.home = world.home.with_file_name("it's $HOME");
    world.write(world.user_config(), read(World::bare().user_config()));
    approve(&world, &hooks("PreToolUse", &["echo refused >&2; exit 2"]));
    world.install("codex");

    let elsewhere = world.etc().join("elsewhere");
    let mut shell = Command::new("/bin/sh");
    shell.args([
        "-c",
        handler(&world, "codex", "PreToolUse")["command"]
            .as_str()
            .unwrap(),
    ]);
    shell.current_dir(&world.project).env_clear();
    shell.envs(["HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"].map(|name| (name, &elsewhere)));
    feed(&mut shell, world.shell("ls").to_string().as_bytes()).denied("refused");
    assert!(!elsewhere.exists());
}

#[test]
fn the_change_is_shown_first_and_needs_consent() {
    let world = World::bare();
    let before = world.snapshot();
    world
        .hookbox(&["install", "codex"])
        .failed_with("--yes")
        .printed("trust records")
        .printed("+    \"PreToolUse\"");
    world
        .hookbox(&["install", "claude", "--dry-run"])
        .succeeded()
        .printed("settings.json");
    assert_eq!(world.snapshot(), before);
}

#[test]
fn a_second_install_changes_nothing() {
    for agent in AGENTS {
        let world = World::bare();
        world.install(agent);
        let once = world.snapshot();
        world
            .hookbox(&["install", agent])
            .succeeded()
            .printed("nothing to change");
        assert_eq!(world.snapshot(), once);
    }
}

#[test]
fn all_else_in_the_file_is_kept_and_backed_up() {
    let world = World::bare();
    let original =
        "{\r\n\t\"zebra\": 1.50,\r\n\t\"hooks\": {\"Setup\": []},\r\n\t\"apple\": \"\\u00e9\"\r\n}";
    let dotfile = world.write(world.home.join("dotfiles/claude.json"), original);
    fs::set_permissions(&dotfile, Permissions::from_mode(0o640)).unwrap();
    fs::create_dir(world.home.join(".claude")).unwrap();
    symlink("../dotfiles/claude.json", world.settings_file("claude")).unwrap();

    let output = world.install("claude");
    let text = read(&dotfile);
    assert!(
        text.starts_with("{\r\n\t\"zebra\": 1.50,\r\n")
            && text.ends_with("\t\"apple\": \"\\u00e9\"\r\n}"),
        "{text}"
    );
    assert!(
        text.contains("PreToolUse") && !text.replace("\r\n", "").contains('\n'),
        "{text:?}"
    );
    assert!(world.settings_file("claude").is_symlink());
    assert_eq!(
        dotfile.metadata().unwrap().permissions().mode() & 0o777,
        0o640
    );
    let backup = output
        .stdout
        .lines()
        .find_map(|line| line.strip_prefix("Backup: "))
        .unwrap();
    assert_eq!(read(backup), original);
}

#[test]
fn codex_keeps_its_comments_and_its_trust_in_other_hooks() {
    let world = World::bare();
    world.write(world.codex_config(), "# Mine\nmodel = 'm'  # fast\n\n");
    world.give_hooks("codex", &["echo a"]);
    let before = read(world.codex_config());
    world.install("codex");
    assert!(read(world.codex_config()).starts_with(&before));
    assert_eq!(world.commands("codex", "PreToolUse"), ["echo a", "hookbox"]);
    assert_eq!(world.codex_record(0)["trusted_hash"], codex_hash("echo a"));
}

#[test]
fn a_hand_written_entry_is_replaced_where_it_stands() {
    let world = World::bare();
    world.give_hooks(
        "codex",
        &[
            "hookbox run --agent codex",
            "hookbox run --agent codex",
            "echo a",
        ],
    );
    world.install("codex");
    assert_eq!(world.commands("codex", "PreToolUse"), ["hookbox", "echo a"]);
    assert_eq!(world.codex_record(1)["trusted_hash"], codex_hash("echo a"));
    assert_eq!(world.codex_record(2), Value::Null);
}

#[test]
fn a_file_that_the_agent_would_ignore_is_refused_with_the_cause() {
    let bad_timeout = json!({"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "a", "timeout": "5"}]}]}});
    for (agent, text, cause) in [
        ("claude", "{\"model\": }".into(), "line 1 column 11"),
        ("claude", "// Mine\n{}".into(), "not a JSON object"),
        ("claude", "[]".into(), "not a JSON object"),
        ("claude", "[".repeat(100_000), "not a JSON object"),
        (
            "claude",
            "{\"model\": 1}".into(),
            "`model` has the wrong type",
        ),
        (
            "claude",
            "{\"hooks\": {\"PreToolUse\": {}}}".into(),
            "`hooks.PreToolUse` a list",
        ),
        (
            "claude",
            bad_timeout.to_string(),
            "hooks.PreToolUse[0].hooks[0] has a `timeout`",
        ),
        ("codex", bad_timeout.to_string(), "not a whole number"),
        (
            "codex",
            "{\"$schema\": \"s\"}".into(),
            "top-level key `$schema`",
        ),
    ] {
        let world = World::bare();
        world.write(world.settings_file(agent), text);
        let before = world.snapshot();
        world
            .hookbox(&["install", agent, "--yes"])
            .failed_with(cause);
        assert_eq!(world.snapshot(), before);
    }
}

#[test]
fn the_agents_own_variables_move_their_folders() {
    let world = World::bare();
    for (agent, variable, file) in [
        ("claude", "CLAUDE_CONFIG_DIR", "settings.json"),
        ("codex", "CODEX_HOME", "hooks.json"),
    ] {
        let folder = world.home.join(agent);
        feed(
            world
                .command(&["install", agent, "--yes"])
                .env(variable, &folder),
            b"",
        )
        .succeeded();
        assert!(folder.join(file).exists() && !world.settings_file(agent).exists());
        world.uninstall();
        assert!(!folder.exists());
    }
}

#[test]
fn approval_registers_new_events_and_longer_timeouts() {
    let world = World::bare();
    for agent in AGENTS {
        world.install(agent);
        assert_eq!(handler(&world, agent, "PreCompact"), Value::Null);
    }
    let slow = json!({"type": "command", "command": "true", "timeout": 900});
    approve(
        &world,
        &json!({"hooks": {
            "PreCompact": [{"hooks": [command("true")]}],
            "PreToolUse": [{"hooks": [slow]}],
            "WorktreeCreate": [{"hooks": [command("true")]}],
        }}),
    );
    for agent in AGENTS {
        assert!(handler(&world, agent, "PreCompact").is_object());
        assert!(
            handler(&world, agent, "PreToolUse")["timeout"]
                .as_u64()
                .unwrap()
                > 900
        );
        assert_eq!(handler(&world, agent, "WorktreeCreate"), Value::Null);
        world.hookbox(&["doctor", agent]).succeeded();
    }

    world.write("hooks.json", hooks("PostCompact", &["true"]).to_string());
    world.hookbox(&["trust", "--yes"]).succeeded();
    assert!(handler(&world, "codex", "PostCompact").is_object());
}

#[test]
fn approval_installs_for_no_agent_that_was_not_installed() {
    let world = World::bare();
    world.install("claude");
    approve(&world, &hooks("PreCompact", &["true"]));
    assert!(!world.home.join(".codex").exists());
}

#[test]
fn installing_covers_the_hooks_of_other_projects() {
    let world = World::bare();
    approve(&world, &hooks("PreCompact", &["true"]));
    feed(
        world
            .command(&["install", "claude", "--yes"])
            .current_dir(world.etc()),
        b"",
    )
    .succeeded();
    assert!(handler(&world, "claude", "PreCompact").is_object());
}

#[test]
fn managed_settings_are_for_everyone_and_leave_the_user_nothing_to_register() {
    for (agent, file) in [
        ("claude", "claude-code/managed-settings.json"),
        ("codex", "codex/requirements.toml"),
    ] {
        let world = World::bare();
        world.install(agent);
        world
            .hookbox(&["install", agent, "--managed", "--yes"])
            .succeeded()
            .printed("run twice");
        let file = world.etc().join(file);
        assert!(
            read(&file).contains("PreToolUse")
                && !read(&file).contains(world.home.to_str().unwrap())
        );
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o644);
        assert_eq!(
            file.parent()
                .unwrap()
                .metadata()
                .unwrap()
                .permissions()
                .mode()
                & 0o777,
            0o755
        );

        world.install(agent);
        assert_eq!(world.settings(agent), json!({}));
        world
            .hookbox(&["uninstall", "--managed", "--yes"])
            .succeeded();
        assert!(!file.exists());
    }
}

#[test]
fn adding_an_agents_settings_never_has_hookbox_call_itself() {
    for agent in AGENTS {
        let world = World::bare();
        world.give_hooks(agent, &["echo a"]);
        let file = world.settings_file(agent);
        let add = || {
            world
                .hookbox(&["add", file.to_str().unwrap(), "--user", "--yes"])
                .succeeded()
        };
        assert!(add().stderr.contains("no agent calls hookbox yet"));
        world.install(agent);
        assert_eq!(
            world.run(agent, &world.shell("ls")).undecided().notice(),
            ""
        );
        assert_eq!(add().printed("hookbox would call itself").stderr, "");
        assert_eq!(
            world.run(agent, &world.shell("ls")).undecided().notice(),
            ""
        );
    }
}

#[test]
fn an_approval_registers_its_event_beside_a_hand_written_entry() {
    let world = World::bare();
    world.give_hooks("claude", &["hookbox run --agent claude"]);
    world.write("hooks.json", hooks("Notification", &["echo a"]).to_string());
    world.hookbox(&["add", "hooks.json", "--yes"]).succeeded();
    assert_eq!(world.commands("claude", "Notification"), ["hookbox"]);
    assert_eq!(
        world.commands("claude", "PreToolUse"),
        ["hookbox run --agent claude"]
    );
}
