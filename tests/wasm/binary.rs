//! The same guarantees through `hookbox add` and `hookbox run`.

use std::fs;

use crate::guests::{PROBE_WASM, Wat, with_manifest};
use crate::support::{AGENTS, World};

#[test]
fn add_refuses_what_is_no_usable_plugin() {
    let world = World::bare();
    let future = Wat::default().text().replace("@0.1.0", "@0.2.0");
    let endless = Wat {
        init: Some("(loop (br 0))"),
        ..Wat::default()
    }
    .wasm();
    for (wasm, cause) in [
        (b"not wasm".to_vec(), "not a WebAssembly component"),
        (
            wat::parse_str("(module)").unwrap(),
            "core WebAssembly module",
        ),
        (wat::parse_str("(component)").unwrap(), "exports no hook"),
        (wat::parse_str(future).unwrap(), "upgrade hookbox"),
        (PROBE_WASM.clone(), "--grant history"),
        (
            with_manifest(&endless, "name = 'a'\n[limits]\nfuel = 1000"),
            "ran out of fuel",
        ),
    ] {
        world.write("plugin.wasm", wasm);
        world
            .hookbox(&["add", "plugin.wasm", "--yes"])
            .failed_with(cause);
        assert!(!fs::exists(world.project.join("hookbox.toml")).unwrap());
    }
}

#[test]
fn a_hostile_guard_closes_the_gate_for_both_agents() {
    let world = World::bare();
    let manifest = "name = 'probe'\ngrants = ['history']\n[guardrail]";
    world.write("plugin.wasm", with_manifest(&PROBE_WASM, manifest));
    world.hookbox(&["add", "plugin.wasm", "--yes"]).succeeded();
    for agent in AGENTS {
        for (orders, cause) in [
            ("spin", "ran out of fuel"),
            ("allocate 200", "memory budget"),
            ("recurse", "overflowed its stack"),
            ("panic", "the probe gave up"),
            ("exit", "instead of answering"),
            ("reply 2000000", "reply budget"),
            ("forever log flood", "log budget"),
            ("forever hoard", "state budget"),
        ] {
            world.run(agent, &world.shell(orders)).denied(cause);
        }
        // What a plugin prints must not reach the agent, which would read it as the reply.
        let quiet = world
            .run(
                agent,
                &world.shell("print noise; complain noise; echo fine"),
            )
            .denied("fine");
        assert!(!(quiet.stdout + &quiet.stderr).contains("noise"));
        world.run(agent, &world.shell("allow")).undecided();
    }
}

#[test]
fn a_manifest_sets_the_limits_and_the_store_is_out_of_reach() {
    let world = World::bare();
    let manifest = "name = 'probe'\ngrants = ['history', 'write=~']\n[guardrail]\n[limits]\ndeadline_ms = 3000\nmemory_mib = 256";
    world.write("plugin.wasm", with_manifest(&PROBE_WASM, manifest));
    world.hookbox(&["add", "plugin.wasm", "--yes"]).succeeded();
    let answers = |orders: &str, answer| world.run("claude", &world.shell(orders)).denied(answer);
    answers("sleep 3600000", "deadline of 3s");
    answers("allocate 200", "done");
    answers(&format!("list {}", world.store().display()), "refused");
    for file in [
        world.user_config(),
        world.project.join("hookbox.toml"),
        world.project.join("plugin.wasm"),
    ] {
        let before = fs::read(&file).unwrap();
        answers(&format!("write {}", file.display()), "refused");
        assert_eq!(fs::read(&file).unwrap(), before);
    }
    answers(
        &format!("write {}", world.write("notes/today", "").display()),
        "done",
    );
}
