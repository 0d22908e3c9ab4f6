//! Approving hooks files with the real binary.

use serde_json::{Value, json};

use crate::support::World;

pub const FILE: &str = ".hookbox/hooks.json";

/// A handler with default options.
pub fn command(line: &str) -> Value {
    json!({"type": "command", "command": line})
}

/// A handler that prints `reply`.
pub fn replying(reply: Value) -> Value {
    command(&format!("echo '{reply}'"))
}

/// A hooks file with `handlers` on one event.
pub fn hooks(event: &str, handlers: &[Value]) -> Value {
    json!({"hooks": {event: [{"hooks": handlers}]}})
}

/// Writes `content` to `file` in the project, and approves it with `grants`.
#[track_caller]
pub fn approve_file(world: &World, file: &str, content: &Value, grants: &[&str]) {
    world.write(file, content.to_string());
    let mut args = vec!["add", file, "--yes"];
    args.extend(grants.iter().flat_map(|grant| ["--grant", grant]));
    world.hookbox(&args).succeeded();
}

#[track_caller]
pub fn approve(world: &World, event: &str, handlers: &[Value], grants: &[&str]) {
    approve_file(world, FILE, &hooks(event, handlers), grants);
}

/// A world whose only hooks are `handlers`.
#[track_caller]
pub fn world_with(event: &str, handlers: &[Value], grants: &[&str]) -> World {
    let world = World::bare();
    approve(&world, event, handlers, grants);
    world
}

pub fn session_start(world: &World) -> Value {
    world.event("SessionStart", json!({"source": "startup"}))
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in {text:?}");
}
