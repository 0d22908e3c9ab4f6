//! What runs after each thing that can happen to an approved hook.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::json;

use crate::fixtures::{blocker, files, hooks_file, script};
use crate::support::{World, feed};

#[test]
fn a_hook_that_was_never_approved_does_not_run() {
    let world = World::bare();
    world.write("guard.wasm", blocker("guard", "Deploy", "v1"));
    world.write("hookbox.toml", "[[plugin]]\nsource = 'guard.wasm'\n");
    let before = files(&world.project);

    let event = world.tool_call("Deploy");
    world
        .run("claude", &event)
        .undecided()
        .tells("not approved")
        .tells("`hookbox trust`");
    assert_eq!(
        world.run("claude", &event).stdout,
        "",
        "a notice appears once per session"
    );
    assert_eq!(world.listed("guard")["state"], "untrusted");
    assert_eq!(files(&world.project), before);

    world.hookbox(&["trust"]).failed_with("--yes");
    world.call("Deploy").undecided();
    world.trust();
    world.call("Deploy").denied("v1").tells_nothing();
    assert_eq!(world.listed("guard")["state"], "trusted");
}

#[test]
fn the_approved_plan_outlives_edits_to_its_config() {
    let world = World::with_plugin();
    let approved = world.read("hookbox.toml");
    for edit in [
        "",
        "[[plugin",
        &format!("{approved}enabled = false"),
        &format!("{approved}config = {{ a = 1 }}"),
    ] {
        world.write("hookbox.toml", edit);
        world
            .call("Deploy")
            .denied("v1")
            .tells("awaits approval")
            .tells("`hookbox trust`");
        assert_eq!(world.listed("guard")["state"], "modified", "{edit}");
    }
    world.write(
        "hookbox.toml",
        format!("# Only a comment is new.\n{approved}"),
    );
    world.call("Deploy").denied("v1").tells_nothing();

    fs::remove_file(world.project.join("hookbox.toml")).unwrap();
    world
        .call("Deploy")
        .denied("v1")
        .tells("guard.wasm was removed");
    world.trust().shows("removed: guard.wasm");
    world.call("Deploy").undecided().tells_nothing();
    assert!(!world.project.join("hookbox.toml").exists());
}

#[test]
fn the_approved_bytes_outlive_edits_to_the_wasm() {
    let world = World::with_plugin();
    fs::remove_file(world.project.join("guard.wasm")).unwrap();
    world
        .call("Deploy")
        .denied("v1")
        .tells("guard.wasm changed");
    world.write("guard.wasm", blocker("guard", "Deploy", "v2"));
    world
        .call("Deploy")
        .denied("v1")
        .tells("guard.wasm changed");

    let (old, new) = (
        world.listed("guard")["sha256"].clone(),
        hookbox::Digest::of(blocker("guard", "Deploy", "v2")).to_string(),
    );
    world
        .hookbox(&["trust", "--yes"])
        .failed_with(old.as_str().unwrap())
        .failed_with(&new);
    world.call("Deploy").denied("v1");

    world.add("guard.wasm");
    assert_eq!(
        world.read("hookbox.toml"),
        format!("[[plugin]]\nsource = \"guard.wasm\"\nsha256 = \"{new}\"\n")
    );
    world.call("Deploy").denied("v2").tells_nothing();
}

#[test]
fn an_edited_script_blocks_what_it_matches_and_does_not_run() {
    let world = World::with_script();
    world.write(
        "hooks.json",
        hooks_file(&[
            ("PreToolUse", "Deploy", "scripts/check.sh"),
            ("UserPromptSubmit", "", "scripts/check.sh"),
        ]),
    );
    world.trust();
    world.call("Deploy").denied("v1");

    world.write("scripts/check.sh", script("v2"));
    let refused = world
        .call("Deploy")
        .denied("scripts/check.sh")
        .denied("`hookbox trust`");
    assert!(!refused.stdout.contains("v2"));
    world.call("Other").undecided();
    let prompt = world.event("UserPromptSubmit", json!({"prompt": "hi"}));
    world
        .run("claude", &prompt)
        .undecided()
        .tells("changed since it was approved");
    assert_eq!(world.listed("check")["state"], "modified");

    world.trust().shows("-echo \"v1\"").shows("+echo \"v2\"");
    world.call("Deploy").denied("v2");
    world.write("scripts/helper.sh", "true");
    world.call("Deploy").denied("scripts/helper.sh");
}

#[test]
fn earlier_versions_stay_approved_until_they_are_revoked() {
    let world = World::with_script();
    world.write("scripts/check.sh", script("v2"));
    world.trust();
    world.write("scripts/check.sh", script("v1"));
    world.call("Deploy").denied("v1").tells_nothing();
    world.trust().shows("Nothing awaits approval");

    world.hookbox(&["trust", "--revoke-earlier"]).succeeded();
    world.call("Deploy").denied("changed since it was approved");
    world.write("scripts/check.sh", script("v2"));
    world.call("Deploy").denied("v2");

    world.hookbox(&["trust", "--revoke"]).succeeded();
    world.call("Deploy").undecided().tells("not approved");
}

#[test]
fn an_earlier_version_does_not_get_grants_that_came_later() {
    let world = World::with_script();
    world.write("scripts/check.sh", script("v2"));
    world
        .hookbox(&["add", "hooks.json", "--grant", "network", "--yes"])
        .succeeded();
    world.write("scripts/check.sh", script("v1"));
    world.call("Deploy").denied("changed since it was approved");
}

#[test]
fn a_branch_with_another_hooks_file_runs_as_it_was_approved() {
    let world = World::with_script();
    let first = world.read("hooks.json");
    world.write("other/next.sh", script("v2"));
    world.write(
        "hooks.json",
        hooks_file(&[("PreToolUse", "Deploy", "other/next.sh")]),
    );
    world.trust();

    world.write("hooks.json", &first);
    world.call("Deploy").denied("v2").tells("awaits approval");

    fs::remove_dir_all(world.project.join("other")).unwrap();
    world.write("hooks.json", &first);
    world.call("Deploy").denied("v1");
}

#[test]
fn the_project_is_the_nearest_approved_ancestor_of_where_the_agent_started() {
    let world = World::with_plugin();
    let inner = world
        .write("vendor/lib/hookbox.toml", "")
        .parent()
        .unwrap()
        .to_owned();
    world
        .call_in(&inner, "Deploy")
        .denied("v1")
        .tells("vendor/lib/hookbox.toml");

    let mut event = world.tool_call("Deploy");
    event["cwd"] = json!(world.home);
    world.run("claude", &event).denied("v1");
    world.call_in(&world.home, "Deploy").undecided();
    let mut elsewhere = world.command(&["run", "--agent", "claude"]);
    elsewhere
        .current_dir(&world.home)
        .env("CLAUDE_PROJECT_DIR", world.project.join("vendor"));
    feed(&mut elsewhere, event.to_string().as_bytes()).denied("v1");

    world
        .hookbox_in(&inner, &["trust", "--yes"])
        .succeeded()
        .shows("will no longer run");
    world.call_in(&inner, "Deploy").undecided();
}

fn git(world: &World, args: &[&str]) {
    let mut git = Command::new("git");
    git.args(["-c", "user.name=test", "-c", "user.email=test@example.test"])
        .args(args);
    git.env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap())
        .env("HOME", &world.home);
    feed(git.current_dir(&world.project), b"").succeeded();
}

fn copy(from: &Path, to: &Path) {
    assert!(
        Command::new("cp")
            .arg("-a")
            .args([from, to])
            .status()
            .unwrap()
            .success()
    );
}

#[test]
fn only_the_worktrees_that_the_repository_lists_share_its_approvals() {
    let world = World::with_script();
    world.write("guard.wasm", blocker("guard", "Publish", "plugin"));
    world.add("guard.wasm");
    for args in [
        &["init"][..],
        &["add", "."],
        &["commit", "-m", "Start"],
        &["worktree", "add", "../linked"],
    ] {
        git(&world, args);
    }
    let linked = world.home.join("linked");
    world
        .call_in(&linked.join("scripts"), "Publish")
        .denied("plugin")
        .tells_nothing();
    world.call_in(&linked, "Deploy").denied("v1");

    world.write(linked.join("scripts/check.sh"), script("v2"));
    world
        .call_in(&linked, "Deploy")
        .denied("changed since it was approved");
    world.hookbox_in(&linked, &["trust", "--yes"]).succeeded();
    world.call_in(&linked, "Deploy").denied("v2");
    world.call("Deploy").denied("v1");

    // The second copy has a `.git` file that names the approved repository.
    for (original, name) in [(&world.project, "copy"), (&linked, "impostor")] {
        let other = world.home.join(name);
        copy(original, &other);
        world
            .call_in(&other, "Deploy")
            .undecided()
            .tells("not approved");
        world.call_in(&other, "Publish").undecided();
    }
}

#[test]
fn a_source_past_those_that_are_always_watched_is_noticed_when_its_hook_matches() {
    let world = World::bare();
    let mut config = String::new();
    for number in 0..12 {
        world.write(
            format!("{number}.json"),
            hooks_file(&[("PreToolUse", &format!("Tool{number}"), "exit 2")]),
        );
        config += &format!("[[hooks]]\nfile = '{number}.json'\n");
    }
    world.write("hookbox.toml", config);
    world.trust();
    world.call("Tool11").denied("").tells_nothing();
    world.write("11.json", "{}");
    world.call("Tool11").denied("").tells("11.json changed");
}

#[test]
fn one_of_a_thousand_handlers_is_found() {
    let world = World::bare();
    let parts: Vec<_> = (0..1000)
        .map(|n| (format!("^Tool{n}$"), format!("echo number {n} >&2; exit 2")))
        .collect();
    let handlers: Vec<_> = parts
        .iter()
        .map(|(matcher, command)| ("PreToolUse", &**matcher, &**command))
        .collect();
    world.write("hooks.json", hooks_file(&handlers));
    world.add("hooks.json");
    for number in [0, 999, 637] {
        world
            .call(&format!("Tool{number}"))
            .denied(&format!("number {number}"));
    }
    world.call("Tool1000").undecided();
}
