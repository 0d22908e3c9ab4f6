//! Events for `cargo test`, shaped like Claude Code's, with no host behind them.
//!
//! They come from a project at `/project` and a home at `/home/user`.
//! `hookbox test` runs the built plugin through the real host.
//!
//! ```
//! use hookbox_sdk::testing;
//!
//! let edit = testing::write("src/main.rs", "fn main() {}");
//! assert_eq!(edit.paths_written(), ["/project/src/main.rs"]);
//!
//! edit.state().set("dirty", "yes");
//! let stop = testing::stop("Done.").after(&edit);
//! assert_eq!(stop.state().get("dirty").as_deref(), Some("yes"));
//! ```

use crate::{Event, McpTool, Message, State, Value, json};

const PROJECT: &str = "/project";

/// What an [`Event`]'s getters return outside a component.
#[derive(Debug, Default)]
pub(crate) struct Fake {
    pub name: String,
    pub agent: String,
    pub session: String,
    pub cwd: Option<String>,
    pub project: Option<String>,
    pub home: Option<String>,
    pub json: Value,
    pub value: Value,
    pub texts: Vec<String>,
    pub message: Option<String>,
    pub tool: Option<String>,
    pub command: Option<String>,
    pub paths_read: Vec<String>,
    pub paths_written: Vec<String>,
    pub written_texts: Vec<String>,
    pub url: Option<String>,
    pub mcp: Option<McpTool>,
    pub tool_failed: bool,
    pub config: Value,
    pub state: State,
    pub history: Vec<Message>,
}

/// An event with a name, such as `SessionStart`, and nothing else.
pub fn event(name: &str) -> Event {
    let fake = Fake {
        name: name.into(),
        agent: "claude".into(),
        session: "test".into(),
        cwd: Some(PROJECT.into()),
        project: Some(PROJECT.into()),
        home: Some("/home/user".into()),
        json: json!({ "hook_event_name": name, "session_id": "test", "cwd": PROJECT }),
        config: json!({}),
        ..Fake::default()
    };
    Event { fake }
}

/// The user submits a prompt.
pub fn prompt(text: &str) -> Event {
    let mut event = event("UserPromptSubmit").with_value("prompt", json!(text));
    event.fake.message = Some(text.into());
    event
}

/// The model ends its turn with `message`.
pub fn stop(message: &str) -> Event {
    let mut event = event("Stop").with_value("last_assistant_message", json!(message));
    event.fake.message = Some(message.into());
    event
}

/// The model calls any tool. A name like `mcp__SERVER__TOOL` makes it an MCP call.
pub fn tool_call(tool: &str, input: Value) -> Event {
    let mut event = event("PreToolUse").with_value("tool_input", input);
    event.fake.json["tool_name"] = json!(tool);
    event.fake.tool = Some(tool.into());
    event.fake.mcp = tool
        .strip_prefix("mcp__")
        .and_then(|rest| rest.split_once("__"))
        .map(|(server, tool)| McpTool {
            server: server.into(),
            tool: tool.into(),
        });
    event
}

/// The model runs a shell command.
pub fn command(command: &str) -> Event {
    let mut event = tool_call("Bash", json!({ "command": command }));
    event.fake.command = Some(command.into());
    event
}

/// The model reads a file. A relative `path` is inside the project.
pub fn read(path: &str) -> Event {
    let path = absolute(path);
    let mut event = tool_call("Read", json!({ "file_path": path }));
    event.fake.paths_read.push(path);
    event
}

/// The model writes a file. A relative `path` is inside the project.
pub fn write(path: &str, text: &str) -> Event {
    let path = absolute(path);
    let mut event = tool_call("Write", json!({ "file_path": path, "content": text }));
    event.fake.paths_written.push(path);
    event.fake.written_texts.push(text.into());
    event
}

/// The model fetches a URL.
pub fn fetch(url: &str) -> Event {
    let mut event = tool_call("WebFetch", json!({ "url": url }));
    event.fake.url = Some(url.into());
    event
}

/// Adjustments to an event from [`testing`](self).
impl Event {
    /// This tool call after it ran and returned `result`.
    #[must_use]
    pub fn with_result(self, result: impl Into<Value>) -> Self {
        self.with_name("PostToolUse")
            .with_value("tool_response", result.into())
    }

    /// This tool call after it failed with `error`.
    #[must_use]
    pub fn with_failure(mut self, error: &str) -> Self {
        self.fake.tool_failed = true;
        self.with_name("PostToolUseFailure")
            .with_value("error", json!(error))
    }

    /// This event in another project, which is also its working directory.
    #[must_use]
    pub fn with_project(mut self, project: &str) -> Self {
        self.fake.project = Some(project.into());
        self.with_cwd(project)
    }

    /// This event in another working directory.
    #[must_use]
    pub fn with_cwd(mut self, cwd: &str) -> Self {
        self.fake.cwd = Some(cwd.into());
        self.fake.json["cwd"] = json!(cwd);
        self
    }

    /// This event for a plugin whose [`config`](Self::config) is `config`.
    #[must_use]
    pub fn with_config(mut self, config: Value) -> Self {
        self.fake.config = config;
        self
    }

    /// This event with one more message at the end of its history.
    #[must_use]
    pub fn with_history(mut self, role: &str, text: &str) -> Self {
        self.fake.history.push(Message {
            role: role.into(),
            text: text.into(),
        });
        self
    }

    /// This event in the same session as `earlier`, sharing its state.
    #[must_use]
    pub fn after(mut self, earlier: &Self) -> Self {
        self.fake.state = earlier.state();
        self
    }

    fn with_name(mut self, name: &str) -> Self {
        self.fake.name = name.into();
        self.fake.json["hook_event_name"] = json!(name);
        self
    }

    fn with_value(mut self, key: &str, value: Value) -> Self {
        self.fake.texts = texts(&value);
        self.fake.json[key] = value.clone();
        self.fake.value = value;
        self
    }
}

fn absolute(path: &str) -> String {
    if path.starts_with('/') {
        path.into()
    } else {
        format!("{PROJECT}/{path}")
    }
}

fn texts(value: &Value) -> Vec<String> {
    match value {
        Value::String(text) if !text.is_empty() => vec![text.clone()],
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        Value::Object(fields) => fields
            .iter()
            .filter(|(key, _)| *key != "type")
            .flat_map(|(_, field)| texts(field))
            .collect(),
        _ => Vec::new(),
    }
}
