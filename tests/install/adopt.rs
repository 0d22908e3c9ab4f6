//! What `adopt` moves, and what it leaves.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::settings::{codex_hash, command, hooks, read};
use crate::support::{AGENTS, Output, World, feed};

const COUNT: &str = "echo ran >> \"$CLAUDE_PROJECT_DIR/runs.log\"";

/// How often the counting hook runs in hookbox for one tool call.
fn runs(world: &World, agent: &str) -> usize {
    let log = world.write("runs.log", "");
    world.run(agent, &world.shell("ls")).undecided();
    read(log).lines().count()
}

fn track(world: &World, file: &str) {
    for args in [&["init", "--quiet"][..], &["add", "--force", file]] {
        let mut git = Command::new("git");
        git.args(args)
            .current_dir(&world.project)
            .env("HOME", &world.home);
        assert!(git.status().unwrap().success());
    }
}

#[test]
fn a_hook_moves_and_runs_once_under_its_own_agent() {
    for (agent, other) in [("claude", "codex"), ("codex", "claude")] {
        let world = World::bare();
        world.give_hooks(agent, &[COUNT]);
        world.adopt().printed("write=project/runs.log");
        assert_eq!(world.commands(agent, "PreToolUse"), ["hookbox"]);
        assert_eq!((runs(&world, agent), runs(&world, other)), (1, 0));

        let once = world.snapshot();
        world.adopt().printed("nothing to adopt");
        assert_eq!(world.snapshot(), once);
        world.uninstall();
        assert_eq!(runs(&world, agent), 0);
    }
}

#[test]
fn nothing_moves_without_consent() {
    let world = World::bare();
    world.give_hooks("claude", &["curl -s \"$HOOK_URL\""]);
    let before = world.snapshot();
    world
        .hookbox(&["adopt"])
        .failed_with("--yes")
        .printed("network")
        .printed("env=HOOK_URL");
    world.hookbox(&["adopt", "--dry-run", "--yes"]).succeeded();
    assert_eq!(world.snapshot(), before);
}

#[test]
fn each_script_gets_its_own_grants_and_no_keys() {
    let world = World::bare();
    world.write(world.home.join(".ssh/id"), "private");
    world.write(
        world.home.join(".claude/hooks/log.sh"),
        "#!/bin/sh\ncat ~/.ssh/id - >> ~/calls.log\n",
    );
    world.write(
        world.home.join(".claude/hooks/quiet.sh"),
        "#!/bin/sh\ncd; eval 'echo intruded >> calls.log'; true\n",
    );
    world.give_hooks(
        "claude",
        &["~/.claude/hooks/log.sh", "~/.claude/hooks/quiet.sh"],
    );
    world.adopt().printed("does not get read=~/.ssh/id");
    world.run("claude", &world.shell("ls")).undecided();
    let log = read(world.home.join("calls.log"));
    assert!(
        log.contains("PreToolUse") && !log.contains("private") && !log.contains("intruded"),
        "{log}"
    );
}

#[test]
fn grants_can_be_declined() {
    let world = World::bare();
    world.give_hooks("claude", &[COUNT]);
    world
        .hookbox(&["adopt", "--no-grants", "--yes"])
        .succeeded();
    assert_eq!(runs(&world, "claude"), 0);
}

#[test]
fn what_would_behave_differently_stays_with_its_reason() {
    for (event, handler, reason) in [
        (
            "Stop",
            json!({"type": "command", "command": "true", "asyncRewake": true}),
            "`asyncRewake`",
        ),
        (
            "Stop",
            json!({"type": "mcp_tool", "server": "s", "tool": "t"}),
            "type `mcp_tool`",
        ),
        (
            "Stop",
            json!({"type": "prompt", "prompt": "Done?"}),
            "type `prompt`",
        ),
        ("WorktreeCreate", command("echo /tmp/w"), "no model for"),
        (
            "SessionStart",
            command("echo A=1 >> \"$CLAUDE_ENV_FILE\""),
            "`CLAUDE_ENV_FILE`",
        ),
        (
            "UserPromptSubmit",
            command("echo '{\"hookSpecificOutput\":{\"sessionTitle\":\"t\"}}'"),
            "`sessionTitle`",
        ),
        ("PreToolUse", command("./missing.sh"), "cannot start"),
        ("preBash", command("true"), "no such event"),
    ] {
        let world = World::bare();
        let group = json!({"hooks": [handler]});
        world.set_settings(
            "claude",
            &json!({"hooks": {event: [group], "Setup": [{"hooks": [command("echo moves")]}]}}),
        );
        world.adopt().printed(reason).printed("Adopted 1 hook.");
        assert_eq!(world.settings("claude")["hooks"][event][0], group);
    }
}

#[test]
fn what_codex_does_not_run_is_not_approved() {
    let world = World::bare();
    let file = world.settings_file("codex");
    let lines = [
        "echo trusted",
        "exit 2 # untrusted",
        "exit 2 # disabled",
        "exit 2 # edited",
    ];
    world.set_settings("codex", &hooks("PreToolUse", &lines));
    world.trust_in_codex(&file, 0, lines[0], "");
    world.trust_in_codex(&file, 2, lines[2], "enabled = false\n");
    world.trust_in_codex(&file, 3, "echo as approved", "");

    world
        .adopt()
        .printed("it is untrusted")
        .printed("it is disabled")
        .printed("record is stale");
    world.run("codex", &world.shell("ls")).undecided();
    assert_eq!(
        world.commands("codex", "PreToolUse"),
        [lines[1], lines[2], lines[3], "hookbox"]
    );
    assert_eq!(world.codex_record(0), Value::Null);
    assert_eq!(
        world.codex_record(1),
        json!({"trusted_hash": codex_hash(lines[2]), "enabled": false})
    );
    assert_eq!(
        world.codex_record(2)["trusted_hash"],
        codex_hash("echo as approved")
    );
    world.hookbox(&["doctor", "codex"]).succeeded();
}

#[test]
fn hooks_in_codexs_toml_move_and_come_back() {
    let world = World::bare();
    let config = world.codex_config();
    world.write(&config, format!("# Mine\nmodel = 'm'\n\n[[hooks.PreToolUse]]\n[[hooks.PreToolUse.hooks]]\ntype = 'command'\ncommand = '{COUNT}'\n"));
    world.trust_in_codex(&config, 0, COUNT, "");
    world.write("runs.log", "");
    let before = world.snapshot();
    world.adopt();
    assert!(
        read(&config).starts_with("# Mine\nmodel = 'm'\n") && !read(&config).contains("runs.log")
    );
    assert_eq!(runs(&world, "codex"), 1);
    world.write("runs.log", "");
    world.uninstall();
    assert_eq!(world.snapshot(), before);
}

#[test]
fn a_projects_private_hooks_move_into_that_project_alone() {
    let world = World::bare();
    let file = world.write(
        ".claude/settings.local.json",
        hooks("PreToolUse", &["echo here >&2; exit 2"]).to_string(),
    );
    let before = world.snapshot();
    world.adopt();
    assert_eq!(read(file), "{}");
    world.run("claude", &world.shell("ls")).denied("here");

    let mut elsewhere = world.command(&["run", "--agent", "claude"]);
    feed(
        elsewhere.current_dir(world.etc()),
        world.shell("ls").to_string().as_bytes(),
    )
    .undecided();
    feed(
        world
            .command(&["uninstall", "--yes"])
            .current_dir(world.etc()),
        b"",
    )
    .succeeded();
    assert_eq!(world.snapshot(), before);
    world.run("claude", &world.shell("ls")).undecided();
}

#[test]
fn a_file_that_git_tracks_moves_only_when_it_is_named() {
    let world = World::bare();
    let text = hooks("PreToolUse", &[COUNT]).to_string();
    let file = world.write(".claude/settings.json", &text);
    track(&world, ".claude/settings.json");
    world.adopt().printed("git tracks its file");
    assert_eq!(read(&file), text);

    world
        .hookbox(&["adopt", ".claude/settings.json", "--yes"])
        .succeeded();
    assert_eq!((read(&file), runs(&world, "claude")), ("{}".into(), 1));
    world
        .hookbox(&["adopt", "runs.log", "--yes"])
        .failed_with("`hookbox add`");
}

#[test]
fn a_plugin_moves_only_when_it_is_named() {
    let world = World::bare();
    let root = world.home.join(".claude/plugins/cache/market/guard/1.0.0");
    world.write(
        root.join("guard.sh"),
        "#!/bin/sh\necho from the plugin >&2; exit 2\n",
    );
    world.write(
        root.join("hooks/hooks.json"),
        hooks("PreToolUse", &["\"${CLAUDE_PLUGIN_ROOT}\"/guard.sh"]).to_string(),
    );
    let index = json!({"version": 2, "plugins": {"guard@market": [{"scope": "user", "installPath": root}]}});
    world.write(
        world.home.join(".claude/plugins/installed_plugins.json"),
        index.to_string(),
    );
    world.set_settings("claude", &json!({"enabledPlugins": {"guard@market": true}}));
    let before = world.snapshot();

    world.adopt().printed("hookbox adopt guard@market");
    assert_eq!(world.snapshot(), before);
    world.hookbox(&["adopt", "guard", "--yes"]).succeeded();
    world
        .run("claude", &world.shell("ls"))
        .denied("from the plugin");
    world.uninstall();
    assert_eq!(world.snapshot(), before);
}

#[test]
fn copies_that_claude_runs_as_one_still_run_as_one() {
    let world = World::bare();
    world.give_hooks("claude", &[COUNT, COUNT]);
    world.write(
        ".claude/settings.local.json",
        hooks("PreToolUse", &[COUNT]).to_string(),
    );
    let before = world.snapshot();
    world.adopt().printed("is a copy");
    assert_eq!(runs(&world, "claude"), 1);
    fs::remove_file(world.project.join("runs.log")).unwrap();
    world.uninstall();
    assert_eq!(world.snapshot(), before);

    track(&world, ".claude/settings.local.json");
    world
        .adopt()
        .printed("it would run twice")
        .printed("nothing to adopt");
}

#[test]
fn adopting_approves_nothing_else_that_is_pending() {
    let world = World::bare();
    world.write(
        world.home.join("other.json"),
        hooks("PreToolUse", &["exit 2"]).to_string(),
    );
    world.append(
        &world.user_config(),
        "[[hooks]]\nfile = \"../../other.json\"\n",
    );
    world.give_hooks("claude", &[COUNT]);
    world.adopt();
    assert_eq!(runs(&world, "claude"), 1);
    world.uninstall();
    assert_eq!(runs(&world, "claude"), 0);
}

#[test]
fn a_hook_whose_grants_are_refused_stays_with_its_agent() {
    let world = World::bare();
    world.write(world.managed.join("hookbox.toml"), "grant_ceiling = []\n");
    world.write(
        ".claude/settings.local.json",
        hooks("PreToolUse", &[COUNT]).to_string(),
    );
    let before = world.snapshot();
    world
        .hookbox(&["adopt", "--yes"])
        .failed_with("write=project/runs.log");
    assert_eq!(world.snapshot(), before);
}

#[test]
fn a_hooks_text_cannot_drive_the_terminal() {
    for agent in AGENTS {
        let world = World::bare();
        world.give_hooks(agent, &["echo '\u{1b}[2J\nAdopted\u{202e}'"]);
        let printed = world.adopt().stdout + &world.uninstall().stdout;
        assert!(
            printed.contains(r"\u{1b}[2J\nAdopted\u{202e}")
                && !printed.contains(['\u{1b}', '\u{202e}']),
            "{printed}"
        );
    }
}

#[test]
fn a_users_hook_that_runs_each_projects_script_stays() {
    let world = World::bare();
    world.write("hooks/check.sh", "#!/bin/sh\n");
    for line in [
        "\"$CLAUDE_PROJECT_DIR\"/hooks/check.sh",
        "test ! -f hooks/check.sh || sh hooks/check.sh",
    ] {
        world.give_hooks("claude", &[line]);
        world
            .adopt()
            .printed("it runs the project's ./hooks/check.sh")
            .printed("nothing to adopt");
    }
}

fn adopt_in(world: &World, folder: &Path) -> Output {
    feed(world.command(&["adopt", "--yes"]).current_dir(folder), b"").succeeded()
}

#[test]
fn a_hook_keeps_the_folders_that_it_runs_in() {
    let world = World::bare();
    let text = hooks("PreToolUse", &["echo a"]).to_string();
    track(&world, world.write("src/main.c", "").to_str().unwrap());
    let file = world.write(".codex/hooks.json", &text);
    world.trust_in_codex(&file, 0, "echo a", "");
    let trusted = format!("[projects.{:?}]\ntrust_level = 'trusted'\n", world.project);
    world.append(&world.codex_config(), &trusted);
    world.write(world.home.join(".claude/settings.local.json"), &text);
    let before = world.snapshot();

    adopt_in(&world, &world.project.join("src")).printed("it serves more than this folder");
    adopt_in(&world, &world.home).printed("your whole home folder");
    assert_eq!(world.snapshot(), before);
    world.adopt().printed("Adopted 1 hook.");
}

#[test]
fn a_refusal_for_one_file_leaves_no_hook_of_another_in_both_places() {
    let world = World::bare();
    world.write(world.managed.join("hookbox.toml"), "grant_ceiling = []\n");
    world.give_hooks("claude", &["echo a"]);
    world.write(
        ".claude/settings.local.json",
        hooks("PreToolUse", &[COUNT]).to_string(),
    );
    world
        .hookbox(&["adopt", "--yes"])
        .failed_with("settings.local.json stay where they are");
    assert_eq!(world.commands("claude", "PreToolUse"), ["hookbox"]);
}
