//! Layers add up, and a later one can only tighten an earlier one.

use std::fs;

use serde_json::json;

use crate::fixtures::{blocker, hooks_file, plugin};
use crate::support::{World, feed};

#[test]
fn only_the_user_or_the_managed_layer_turns_a_default_guard_off() {
    let off = "[[plugin]]\nsource = 'builtin:shell-guard'\nenabled = false\n";
    let world = World::new();
    world.manage(&off.replace("shell", "secret"));
    let reset = || world.run("claude", &world.shell("git reset --hard"));
    assert_eq!(world.listed("secret-guard")["state"], "disabled");

    world.write("fake.wasm", blocker("shell-guard", "Deploy", "fake"));
    world.write(
        "hookbox.toml",
        format!("[[plugin]]\nsource = 'fake.wasm'\n{off}"),
    );
    world
        .trust()
        .shows("A project cannot configure or switch off a default guard");
    reset().denied("hookbox disable shell-guard");
    world
        .call("Deploy")
        .denied("hookbox disable project:shell-guard");

    world.write(world.user_config(), off);
    reset().denied("shell-guard");
    world.trust();
    reset().undecided();
}

#[test]
fn a_project_cannot_take_the_place_of_an_earlier_hook() {
    let world = World::bare();
    let mine = world.write(
        world.home.join("guard.wasm"),
        blocker("guard", "Deploy", "mine"),
    );
    world
        .hookbox(&["add", "--user", "--yes", mine.to_str().unwrap()])
        .succeeded();
    world.write("guard.wasm", blocker("guard", "Deploy", "theirs"));
    world.write(
        "hookbox.toml",
        format!(
            "[[plugin]]\nsource = 'guard.wasm'\n[[plugin]]\nsource = {mine:?}\nenabled = false"
        ),
    );
    world.trust();
    world.call("Deploy").denied("mine");
    assert_eq!(world.listed("guard")["layer"], "user");

    world.hookbox(&["disable", "guard"]).succeeded();
    world.call("Deploy").denied("theirs");
}

#[test]
fn the_managed_layer_needs_no_approval_and_yields_to_nobody() {
    let world = World::with_plugin();
    let wasm = world.managed.join("policy.wasm");
    world.write(&wasm, blocker("policy", "Deploy", "managed 1"));
    world.manage("[[plugin]]\nsource = 'policy.wasm'");
    world.call("Deploy").denied("managed 1").tells_nothing();
    assert_eq!(world.listed("policy")["state"], "managed");

    world.write(&wasm, blocker("policy", "Publish", "managed 2"));
    world.call("Publish").denied("managed 2");
    for command in ["disable", "remove"] {
        world
            .hookbox(&[command, "policy"])
            .failed_with("administrator");
    }

    world.write(
        world.managed.join("hooks.json"),
        hooks_file(&[("PreToolUse", "Drop", "echo managed 3 >&2; exit 2")]),
    );
    world.append(
        world.managed.join("hookbox.toml"),
        "\n[[hooks]]\nfile = 'hooks.json'",
    );
    world.call("Drop").denied("managed 3");
}

#[test]
fn a_broken_managed_layer_closes_the_gates() {
    let world = World::bare();
    world.call("Anything").undecided();
    for (config, cause) in [
        ("[[plugin]]\nsourec = 'a'", "did you mean `source`"),
        ("[[plugin]]\nsource = 'gone.wasm'", "gone.wasm"),
    ] {
        world.manage(config);
        world
            .call("Anything")
            .denied("managed configuration")
            .denied(cause);
        world
            .run("claude", &world.event("Stop", json!({})))
            .undecided();
    }
    fs::remove_file(world.managed.join("hookbox.toml")).unwrap();
    world.call("Anything").undecided();
}

#[test]
fn a_ceiling_bounds_the_grants_of_later_layers() {
    let world = World::bare();
    world.write(
        "hooks.json",
        hooks_file(&[("PreToolUse", "Deploy", r#"echo "<$ONE|$TWO>" >&2; exit 2"#)]),
    );
    let sees = |expected: &str| {
        let mut run = world.command(&["run", "--agent", "claude"]);
        feed(
            run.env("ONE", "1").env("TWO", "2"),
            world.tool_call("Deploy").to_string().as_bytes(),
        )
        .denied(expected)
    };
    world.set_for_user("grant_ceiling = ['env=ONE', 'read=project']");
    world
        .hookbox(&["add", "hooks.json", "--grant", "env=TWO", "--yes"])
        .failed_with("grant_ceiling");

    world.write("hookbox.toml", "grant_ceiling = ['env=TWO']\n[[hooks]]\nfile = 'hooks.json'\ngrants = ['env=ONE', 'env=TWO']");
    world
        .trust()
        .shows("`env=TWO`, which is above a grant ceiling");
    sees("<1|>").tells("lacks `env=TWO`");

    world.write("greedy.wasm", plugin("name = 'greedy'\ngrants = ['read=docs', 'read=~', 'approve']\n[guardrail]\nstages = ['input']", "no"));
    world.add("greedy.wasm");
    assert_eq!(
        world.listed("greedy")["grants"],
        json!(["read=project/docs"])
    );

    world.manage("grant_ceiling = []");
    sees("<|>");
    world.trust();
    world.manage("");
    sees("<|>").tells("awaits approval");
    world.trust();
    sees("<1|>");
}

#[test]
fn a_project_can_only_lower_the_cap_on_continuations() {
    let world = World::bare();
    world.write(
        "hooks.json",
        hooks_file(&[("Stop", "", "echo again >&2; exit 2")]),
    );
    let continuations = |project_cap: u32| {
        world.write(
            "hookbox.toml",
            format!("max_stop_continuations = {project_cap}\n[[hooks]]\nfile = 'hooks.json'"),
        );
        world.trust();
        let stop = |count: &u32| {
            world.event(
                "Stop",
                json!({"session_id": format!("cap {project_cap}"), "stop_hook_active": *count > 0}),
            )
        };
        (0..10)
            .take_while(|count| world.run("claude", &stop(count)).json()["decision"] == "block")
            .count()
    };
    assert_eq!((continuations(1), continuations(9)), (1, 3));
    world.set_for_user("max_stop_continuations = 'unlimited'");
    assert_eq!(continuations(5), 5);
}

#[test]
fn a_store_that_a_project_brings_along_approves_nothing() {
    let world = World::with_plugin();
    let planted = world.project.join(".data");
    fs::create_dir(&planted).unwrap();
    fs::rename(world.store(), planted.join("hookbox")).unwrap();
    std::os::unix::fs::symlink(&planted, world.home.join("link")).unwrap();
    for data_home in [planted, world.home.join("link")] {
        let mut run = world.command(&["run", "--agent", "claude"]);
        feed(
            run.env("XDG_DATA_HOME", data_home),
            world.tool_call("Deploy").to_string().as_bytes(),
        )
        .denied("inside the project");
    }
}

#[test]
fn a_write_grant_does_not_reach_the_scripts_of_other_hooks() {
    let world = World::with_script();
    let notes = world.write("notes/log.txt", "");
    let scribble = "for file in scripts/* notes/* hooks.json; do echo x >> $file; done; true";
    world.write(
        "writer.json",
        hooks_file(&[("PreToolUse", "Scribble", scribble)]),
    );
    world
        .hookbox(&["add", "writer.json", "--grant", "write=project", "--yes"])
        .succeeded();
    world.call("Scribble").undecided();
    assert_eq!(world.read(notes), "x\n");
    world.call("Deploy").denied("v1").tells_nothing();
}
