//! Shorthands for hooks files, and for hosts that run them.

use hookbox::command::{Format, HooksFile, Loader, Site};
use hookbox::{Host, Session, Workspace};
use serde_json::{Value, json};

use crate::support::World;

pub fn parse(file: &Value) -> HooksFile {
    HooksFile::parse(file.to_string(), Format::Json).unwrap()
}

pub fn command(line: &str) -> Value {
    json!({"type": "command", "command": line})
}

/// A handler that prints `reply`.
pub fn replying(reply: Value) -> Value {
    command(&format!("echo '{reply}'"))
}

/// `handler` with more fields.
pub fn with(mut handler: Value, fields: Value) -> Value {
    handler
        .as_object_mut()
        .unwrap()
        .extend(fields.as_object().unwrap().clone());
    handler
}

/// A file with one group of handlers.
pub fn file(event: &str, handlers: impl IntoIterator<Item = Value>) -> Value {
    json!({"hooks": {event: [{"hooks": Vec::from_iter(handlers)}]}})
}

pub fn site(world: &World) -> Site {
    Site {
        home: Some(world.home.clone()),
        ..Site::new(&world.project)
    }
}

/// A loader with every handler approved as it is now.
pub fn approved(world: &World, file: &Value) -> Loader {
    let loader = Loader::new(parse(file), site(world));
    let pins = loader.pins().unwrap();
    loader.approve(pins.iter().map(|pin| pin.digest()))
}

pub fn host(world: &World, loader: Loader) -> Host {
    let loaded = loader.load().unwrap();
    let workspace = Workspace {
        project: Some(world.project.clone()),
        home: None,
    };
    Host::builder()
        .workspace(workspace)
        .hooks(loaded.hooks)
        .notices(loaded.notices)
        .build()
}

pub fn session(world: &World, loader: Loader) -> Session {
    host(world, loader).session("s")
}

/// A world whose project has an approved `hooks/guard.sh` on every tool call and prompt.
pub fn guarded(script: &str) -> World {
    let world = World::bare();
    world.write("hooks/guard.sh", script);
    let guard = [command("sh hooks/guard.sh")];
    world.write(
        "hooks.json",
        json!({"PreToolUse": guard, "UserPromptSubmit": guard}).to_string(),
    );
    world.hookbox(&["add", "hooks.json", "--yes"]).succeeded();
    world
}

/// The runs that `hookbox log` lists under `filters`.
pub fn logged(world: &World, filters: &[&str]) -> Vec<Value> {
    let output = world
        .hookbox(&[&["log", "--json"], filters].concat())
        .succeeded();
    output.json().as_array().unwrap().clone()
}
