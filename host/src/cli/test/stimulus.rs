//! A step's event, as each agent would send it.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::world::PROJECT;
use crate::agent::Agent;
use crate::model::{Json, catalog};

/// What happens in a step.
pub(super) struct Stimulus {
    happening: Happening,
    cwd: String,
}

enum Happening {
    Prompt(String),
    Stop {
        message: String,
        active: Option<bool>,
    },
    Tool(Tool, Moment),
    Event(Json),
}

enum Tool {
    Command(String),
    Read(String),
    Write { path: String, text: String },
    Fetch(String),
    Named { name: String, input: Value },
}

enum Moment {
    Before,
    Permission,
    Result(Value),
    Failure(String),
}

/// The keys of a step that describe its event.
#[derive(Deserialize)]
struct Keys {
    command: Option<String>,
    read: Option<String>,
    write: Option<String>,
    text: Option<String>,
    fetch: Option<String>,
    tool: Option<String>,
    input: Option<Value>,
    result: Option<Value>,
    failure: Option<String>,
    permission: Option<bool>,
    prompt: Option<String>,
    stop: Option<String>,
    active: Option<bool>,
    event: Option<Value>,
    cwd: Option<String>,
}

/// How far a session has got.
#[derive(Clone, Copy, Default)]
pub(super) struct Turn {
    pub number: u32,
    /// Whether a stop hook has continued it.
    pub is_continued: bool,
}

impl Stimulus {
    #[rustfmt::skip]
    pub const KEYS: &[&str] = &[
        "command", "read", "write", "text", "fetch", "tool", "input", "result", "failure", "permission",
        "prompt", "stop", "active", "event", "cwd",
    ];

    /// Reads those keys. An event's file is relative to `folder`.
    pub fn new(table: toml::Table, folder: &Path) -> Result<Self> {
        const KINDS: [&str; 8] = [
            "command", "read", "write", "fetch", "tool", "prompt", "stop", "event",
        ];
        const MOMENTS: [&str; 3] = ["result", "failure", "permission"];
        let count = |keys: &[&str]| keys.iter().filter(|key| table.contains_key(**key)).count();
        ensure!(
            count(&KINDS) == 1,
            "give exactly one of {}",
            KINDS.join(", ")
        );
        ensure!(
            count(&MOMENTS) <= count(&KINDS[..5]),
            "give at most one of {}, and only for a tool call",
            MOMENTS.join(", ")
        );
        for (key, kind) in [("text", "write"), ("input", "tool"), ("active", "stop")] {
            ensure!(
                count(&[key]) <= count(&[kind]),
                "`{key}` goes with `{kind}`"
            );
        }

        let keys: Keys = table.try_into()?;
        let moment = (keys.result.map(Moment::Result))
            .or(keys.failure.map(Moment::Failure))
            .unwrap_or(if keys.permission == Some(true) {
                Moment::Permission
            } else {
                Moment::Before
            });
        let tool = (keys.command.map(Tool::Command))
            .or(keys.read.map(Tool::Read))
            .or(keys.write.map(|path| Tool::Write {
                path,
                text: keys.text.unwrap_or_default(),
            }))
            .or(keys.fetch.map(Tool::Fetch))
            .or(keys.tool.map(|name| Tool::Named {
                name,
                input: keys.input.unwrap_or(json!({})),
            }));
        let happening = match (tool, keys.prompt, keys.stop) {
            (Some(tool), ..) => Happening::Tool(tool, moment),
            (_, Some(prompt), _) => Happening::Prompt(prompt),
            (.., Some(message)) => Happening::Stop {
                message,
                active: keys.active,
            },
            _ => Happening::Event(whole_event(keys.event.unwrap_or_default(), folder)?),
        };
        Ok(Self {
            happening,
            cwd: keys
                .cwd
                .map_or(PROJECT.into(), |cwd| absolute(PROJECT, &cwd)),
        })
    }

    /// The payload that `agent` would send, if it has such an event.
    pub fn payload(&self, agent: Agent, turn: Turn) -> Option<Json> {
        let own = match &self.happening {
            Happening::Prompt(prompt) => {
                json!({"hook_event_name": "UserPromptSubmit", "prompt": prompt}).into()
            }
            Happening::Stop { message, active } => Json::from(json!({
                "hook_event_name": "Stop",
                "stop_hook_active": active.unwrap_or(turn.is_continued),
                "last_assistant_message": message,
            })),
            Happening::Tool(tool, moment) => self.tool_event(tool, moment, agent)?.into(),
            Happening::Event(event) => event.clone(),
        };
        let turn_key = if agent == Agent::Codex {
            "turn_id"
        } else {
            "prompt_id"
        };
        let turn = format!("turn-{}", turn.number);
        let usual = [
            ("session_id", "test"),
            (turn_key, &turn),
            ("cwd", &self.cwd),
            ("permission_mode", "default"),
        ];
        let missing = usual.into_iter().filter(|(key, _)| own.get(key).is_none());
        Some(missing.fold(own.clone(), |event, (key, text)| {
            event.with_field(key, &Json::string(text))
        }))
    }

    fn tool_event(&self, tool: &Tool, moment: &Moment, agent: Agent) -> Option<Value> {
        let (name, input) = self.call(tool, agent)?;
        let mut event = match (moment, agent) {
            (Moment::Before, _) => json!({"hook_event_name": "PreToolUse"}),
            (Moment::Permission, _) => json!({"hook_event_name": "PermissionRequest"}),
            (Moment::Result(Value::String(text)), _) => {
                json!({"hook_event_name": "PostToolUse", "tool_response": response(name, &input, text, agent)})
            }
            (Moment::Result(value), _) => {
                json!({"hook_event_name": "PostToolUse", "tool_response": value})
            }
            (Moment::Failure(error), Agent::Claude) => {
                json!({"hook_event_name": "PostToolUseFailure", "error": error})
            }
            // Codex reports a failed command like any other, and other failures not at all.
            (Moment::Failure(error), Agent::Codex) if name == "Bash" => {
                json!({"hook_event_name": "PostToolUse", "tool_response": error})
            }
            (Moment::Failure(_), Agent::Codex) => return None,
        };
        event["tool_name"] = name.into();
        event["tool_input"] = input;
        Some(event)
    }

    /// The tool that `agent` would use, and its input.
    fn call<'a>(&self, tool: &'a Tool, agent: Agent) -> Option<(&'a str, Value)> {
        let full = |path| absolute(&self.cwd, path);
        Some(match (tool, agent) {
            (Tool::Command(command), _) => ("Bash", json!({"command": command})),
            (Tool::Read(path), Agent::Claude) => ("Read", json!({"file_path": full(path)})),
            (Tool::Read(path), Agent::Codex) => (
                "Bash",
                json!({"command": format!("cat {}", shlex::try_quote(&full(path)).ok()?)}),
            ),
            (Tool::Write { path, text }, Agent::Claude) => {
                ("Write", json!({"file_path": full(path), "content": text}))
            }
            (Tool::Write { path, text }, Agent::Codex) => {
                let lines: String = text.lines().flat_map(|line| ["+", line, "\n"]).collect();
                let patch = format!(
                    "*** Begin Patch\n*** Add File: {}\n{lines}*** End Patch\n",
                    full(path)
                );
                ("apply_patch", json!({"command": patch}))
            }
            (Tool::Fetch(url), Agent::Claude) => (
                "WebFetch",
                json!({"url": url, "prompt": "Summarise the page"}),
            ),
            (Tool::Fetch(_), Agent::Codex) => return None,
            (Tool::Named { name, input }, _) => (name, input.clone()),
        })
    }
}

/// `text` in the shape in which `agent` reports this tool's results.
fn response(tool: &str, input: &Value, text: &str, agent: Agent) -> Value {
    let blocks = json!([{"type": "text", "text": text}]);
    match (agent, tool) {
        (Agent::Claude, _) if tool.starts_with("mcp__") => blocks,
        (Agent::Codex, _) if tool.starts_with("mcp__") => json!({"content": blocks}),
        (Agent::Claude, "Bash") => {
            json!({"stdout": text, "stderr": "", "interrupted": false, "isImage": false})
        }
        (Agent::Claude, "Read") => {
            json!({"type": "text", "file": {"filePath": input["file_path"], "content": text}})
        }
        (Agent::Claude, "Write") => {
            json!({"type": "create", "filePath": input["file_path"], "content": input["content"]})
        }
        (Agent::Claude, "WebFetch") => json!({"code": 200, "result": text, "url": input["url"]}),
        _ => text.into(),
    }
}

/// An event from its name, its file or its fields.
fn whole_event(event: Value, folder: &Path) -> Result<Json> {
    match event {
        Value::String(name) if catalog::find(&name).is_some() => {
            let mut fields = Map::from_iter([("hook_event_name".into(), name.as_str().into())]);
            fields.extend((name == "SessionStart").then(|| ("source".into(), "startup".into())));
            Ok(Value::Object(fields).into())
        }
        Value::String(file) => {
            let bytes = fs::read(folder.join(&file))
                .with_context(|| format!("{file:?} is no event's name, and no file"))?;
            // The agents differ in no way that matters for reading.
            Ok(Agent::Claude
                .parse(bytes, None)
                .context(file)?
                .json()
                .clone())
        }
        Value::Object(_) => Ok(event.into()),
        _ => bail!("`event` must be a name, a file or a table"),
    }
}

fn absolute(folder: &str, path: &str) -> String {
    match path.strip_prefix("~/") {
        Some(rest) => format!("{}/{rest}", super::world::HOME),
        None => Path::new(folder).join(path).to_string_lossy().into(),
    }
}
