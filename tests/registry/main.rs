//! `push`, and `add` and `trust` with remote sources, against real servers on loopback.

#[path = "../support/mod.rs"]
mod support;

mod oci;
mod servers;
mod web;

use std::fs;

use hookbox::Digest;
use support::{AGENTS, World};

/// It blocks `npm publish`.
const GUARD: &[u8] = include_bytes!("../fixtures/wit-0.1.0.wasm");

/// The same guard with other bytes: an empty custom section is added.
fn other_guard() -> Vec<u8> {
    [GUARD, b"\0\x01\0"].concat()
}

fn sha256(bytes: &[u8]) -> String {
    Digest::of(bytes).to_string()
}

fn config(world: &World) -> String {
    fs::read_to_string(world.project.join("hookbox.toml")).unwrap_or_default()
}

/// Someone else who has checked out the project.
fn teammate_of(world: &World) -> World {
    let teammate = World::bare();
    teammate.write("hookbox.toml", config(world));
    teammate
}

#[track_caller]
fn assert_guarded(world: &World) {
    for agent in AGENTS {
        world
            .run(agent, &world.shell("npm publish"))
            .denied("release job");
        world.run(agent, &world.shell("npm test")).undecided();
    }
}
