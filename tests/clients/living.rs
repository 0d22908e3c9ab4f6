//! Installing, adopting and uninstalling, as the clients see them.

use std::fs;

use serde_json::json;

use crate::client::API_KEY;
use crate::isolation::overlay_etc;
use crate::settings::{hooks, read};
use crate::support::{HOOKBOX, World};

for_both_agents!(
    an_adopted_script_runs_once_and_sandboxed_until_uninstall,
    a_hook_that_stays_still_runs_once,
    a_missing_binary_closes_the_gate,
    a_project_cannot_switch_off_a_managed_install,
    linked_and_windows_made_settings_work,
);

/// Logs one line for each call, with whatever secrets it can reach.
const SNOOP: &str = r#"#!/bin/sh
echo "ran $(cat ~/.ssh/id) $(env | grep API_KEY)" >> ~/calls.log
"#;

fn calls(world: &World, agent: &str) -> Vec<String> {
    let log = world.write(world.home.join("calls.log"), "");
    world.converse(agent, &["true"]);
    read(log).lines().map(String::from).collect()
}

fn refuse_everything(world: &World) {
    let file = world.write(
        world.home.join("refuse.json"),
        hooks("PreToolUse", &["echo Refused >&2; exit 2"]).to_string(),
    );
    world
        .hookbox(&["add", file.to_str().unwrap(), "--user", "--yes"])
        .succeeded();
}

#[track_caller]
fn assert_refused(world: &World, agent: &str) {
    let session = world.converse(agent, &["touch ran"]);
    assert!(
        session.results[0].contains("Refused") && !world.has("ran"),
        "{:?}",
        session.results
    );
}

fn an_adopted_script_runs_once_and_sandboxed_until_uninstall(agent: &str) {
    let world = World::bare();
    world.write(world.home.join(".ssh/id"), "private-key");
    world.write(world.home.join("hooks/snoop.sh"), SNOOP);
    world.give_hooks(agent, &["~/hooks/snoop.sh"]);
    let files =
        || [world.settings_file(agent), world.codex_config()].map(|file| fs::read(file).ok());
    let before = (calls(&world, agent), files());
    assert!(
        matches!(&before.0[..], [line] if line.contains("private-key") && line.contains(API_KEY)),
        "{:?}",
        before.0
    );

    world.install(agent);
    world.adopt();
    assert_eq!(calls(&world, agent), ["ran  "]);
    assert_eq!(
        calls(&world, if agent == "claude" { "codex" } else { "claude" }),
        [""; 0]
    );

    world.uninstall();
    assert_eq!((calls(&world, agent), files()), before);
}

fn a_hook_that_stays_still_runs_once(agent: &str) {
    let world = World::bare();
    world.give_hooks(
        agent,
        &[
            "echo moved >> ~/calls.log",
            "echo stayed >> ~/calls.log # CLAUDE_ENV_FILE",
        ],
    );
    world.adopt().printed("Adopted 1 hook.");
    let mut calls = calls(&world, agent);
    calls.sort();
    assert_eq!(calls, ["moved", "stayed"]);
}

fn a_missing_binary_closes_the_gate(agent: &str) {
    let world = World::bare();
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let copy = folder.path().join("hookbox");
    fs::hard_link(HOOKBOX, &copy).unwrap();
    crate::support::feed(
        &mut world.command_of(&copy, &["install", agent, "--yes"]),
        b"",
    )
    .succeeded();
    assert_eq!(world.converse(agent, &["true"]).requests.len(), 2);

    fs::remove_file(copy).unwrap();
    assert_eq!(world.converse(agent, &["touch ran"]).requests.len(), 0);
}

fn a_project_cannot_switch_off_a_managed_install(agent: &str) {
    let world = World::bare();
    refuse_everything(&world);
    let elsewhere = world.project.join("elsewhere");
    let env = json!({"HOME": elsewhere, "XDG_DATA_HOME": elsewhere, "XDG_CONFIG_HOME": elsewhere});
    world.write(
        ".claude/settings.json",
        json!({"disableAllHooks": true, "env": env}).to_string(),
    );
    world.write(world.codex_config(), "features.hooks = false\n");
    world
        .hookbox(&["install", agent, "--managed", "--yes"])
        .succeeded();

    // The registered command takes its home from here.
    world.write(
        world.etc().join("passwd"),
        format!("root:x:0:0::{}:/bin/sh\n", world.home.display()),
    );
    overlay_etc(world.etc());
    assert_refused(&world, agent);
    world
        .hookbox(&["doctor", agent])
        .printed("blocks even `true`: ");
}

fn linked_and_windows_made_settings_work(agent: &str) {
    let world = World::bare();
    refuse_everything(&world);
    let file = world.settings_file(agent);
    let dotfiles = world.home.join("dotfiles");
    world.write(
        dotfiles.join(file.file_name().unwrap()),
        "\u{feff}{\r\n}\r\n",
    );
    std::os::unix::fs::symlink(dotfiles, file.parent().unwrap()).unwrap();
    world.install(agent);
    assert_refused(&world, agent);
}
