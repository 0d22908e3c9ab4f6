//! The 37 behaviours that the tests of Prism's `hooks.json` adapter assert, by number.
//!
//! Where hookbox differs on purpose, the test says `differs` and asserts hookbox's behaviour.
//! `docs/hooks-files.md` gives the reasons.

mod context;
mod reading;
mod replies;
mod trust;

use std::fs;
use std::path::PathBuf;

use hookbox::{Grant, Host, Outcome, Run, ToolCall};
use serde_json::{Value, json};

use crate::fixtures::{approved, file, session, with};
use crate::support::World;

fn start(world: &World, event: &str, handlers: impl IntoIterator<Item = Value>) -> Run {
    session(
        world,
        approved(world, &file(event, handlers)).grant([Grant::Rewrite]),
    )
    .run()
}

async fn before_tool(handler: Value) -> Outcome {
    let call = ToolCall::new("Bash", json!({"command": "ls", "description": "List"}));
    start(&World::new(), "PreToolUse", [handler])
        .tool_call(&call)
        .await
}

fn specific(event: &str, fields: Value) -> Value {
    json!({"hookSpecificOutput": with(fields, json!({"hookEventName": event}))})
}

fn limited(tokens: usize, handler: Value) -> Value {
    with(handler, json!({"additionalContextLimit": tokens}))
}

async fn next_request(run: &Run) -> Vec<String> {
    run.turn()
        .await
        .context
        .into_iter()
        .map(|context| context.text)
        .collect()
}

/// The context of the request after a prompt, and the files that context spilled into with their text.
async fn context(
    file_limit: usize,
    handlers: impl IntoIterator<Item = Value>,
) -> (Vec<String>, Vec<(PathBuf, String)>) {
    let world = World::new();
    let hooks = limited(file_limit, file("UserPromptSubmit", handlers));
    let folder = world.home.join("sessions");
    let host = Host::builder()
        .sessions_folder(&folder)
        .hooks(approved(&world, &hooks).load().unwrap().hooks)
        .build();
    let run = host.session("s").run();
    assert_eq!(run.input("hello").await.failures, []);
    let texts = next_request(&run).await;
    assert_eq!(next_request(&run).await, [""; 0]);
    let files = walkdir::WalkDir::new(folder)
        .into_iter()
        .flatten()
        .map(walkdir::DirEntry::into_path);
    let spilled = files.filter(|path| {
        path.is_file()
            && texts
                .iter()
                .any(|text| text.contains(path.to_str().unwrap()))
    });
    let spilled = spilled
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect();
    (texts, spilled)
}
