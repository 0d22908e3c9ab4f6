//! What the two clients have in common: how one is started, and what it leaves behind.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

/// The key that each client is given, and that no hook may see.
pub const API_KEY: &str = "key-for-the-scripted-model";

/// The record of one prompt, from start to exit.
#[derive(Debug)]
pub struct Session {
    /// The conversation, as each model request carried it.
    pub requests: Vec<Value>,
    /// The tool results in the last request.
    pub results: Vec<String>,
    /// The permission prompts that reached the user, who refused each.
    pub questions: Vec<String>,
    /// All that the client printed.
    pub printed: String,
}

impl Session {
    /// How often `text` appears in the last request.
    pub fn times_model_saw(&self, text: &str) -> usize {
        let last = self.requests.last();
        last.map_or(0, |request| request.to_string().matches(text).count())
    }
}

/// `program`, in `project`, with nothing of this process's environment.
pub fn command(program: &Path, home: &Path, project: &Path) -> Command {
    let temp = home.join("tmp");
    fs::create_dir_all(&temp).unwrap();
    let mut command = Command::new(program);
    command
        .current_dir(project)
        .env_clear()
        .env("PATH", "/usr/bin:/bin")
        .env("HOME", home)
        .env("TMPDIR", temp);
    command
}

/// The items of a JSON array, or none.
pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// A tool result is a string, or a list of parts that hold text.
pub fn text_of(content: &Value) -> String {
    match content.as_str() {
        Some(text) => text.to_owned(),
        None => items(content).filter_map(|p| p["text"].as_str()).collect(),
    }
}
