//! What a rule looks at: which tools, and which of their arguments.

use hookbox_sdk::{Event, Result, Value};
use plugin_common::Regex;

/// Matchers on a tool's name, which work as those of `hooks.json` do.
pub struct Tools {
    all: bool,
    names: Vec<String>,
    patterns: Vec<Regex>,
}

impl Tools {
    pub fn new(matchers: &[String]) -> Result<Self, String> {
        let mut tools = Self {
            all: matchers.is_empty(),
            names: Vec::new(),
            patterns: Vec::new(),
        };
        let is_plain =
            |character: char| character.is_ascii_alphanumeric() || "_- ,|".contains(character);
        for matcher in matchers {
            match matcher.trim() {
                "" | "*" => tools.all = true,
                list if list.chars().all(is_plain) => {
                    tools
                        .names
                        .extend(list.split(['|', ',']).map(|name| name.trim().into()));
                }
                pattern => tools.patterns.push(Regex::new(pattern)?),
            }
        }
        Ok(tools)
    }

    pub fn include(&self, tool: &str) -> bool {
        let aliases: &[&str] = match tool {
            "apply_patch" => &["Edit", "Write"],
            "Agent" | "Task" | "spawn_agent" => &["Agent", "Task"],
            _ => &[],
        };
        let is_named = |name: &str| {
            self.names.iter().any(|listed| listed == name)
                || self.patterns.iter().any(|pattern| pattern.is_match(name))
        };
        self.all || is_named(tool) || aliases.iter().copied().any(is_named)
    }
}

/// A path into a tool's arguments, such as `command` or `edits.*.new_string`.
pub struct Argument {
    /// The JSON pointer to the first step, or `None` for every string.
    pointer: Option<String>,
    further_steps: Vec<String>,
}

impl Argument {
    pub fn new(path: &str) -> Result<Self, String> {
        if path == "*" {
            return Ok(Self {
                pointer: None,
                further_steps: Vec::new(),
            });
        }
        let mut steps: Vec<_> = path.trim().split('.').map(String::from).collect();
        if steps
            .iter()
            .any(|step| step.is_empty() || step.contains(['/', '[', '$']))
            || steps[0] == "tool_input"
        {
            return Err(format!(
                "write the argument {path:?} like `command` or `edits.*.new_string`"
            ));
        }
        let mut pointer = String::from("/tool_input");
        if steps[0] != "*" {
            pointer.extend(["/", &steps.remove(0).replace('~', "~0")]);
        }
        Ok(Self {
            pointer: Some(pointer),
            further_steps: steps,
        })
    }

    /// The texts at this path and below it.
    pub fn texts(&self, event: &Event, tool: &str) -> Result<Vec<String>> {
        let Some(pointer) = &self.pointer else {
            return Ok(event.texts());
        };
        // The host's view of these is the same for every agent, and its paths are resolved.
        let normalised = match (pointer.trim_start_matches("/tool_input/"), tool) {
            _ if !self.further_steps.is_empty() => Vec::new(),
            // Codex calls the text of a patch `command`.
            ("command", "apply_patch") => return Ok(Vec::new()),
            ("command", _) => Vec::from_iter(event.command()),
            ("file_path", _) => [event.paths_written(), event.paths_read()].concat(),
            ("content" | "new_string", _) => (0..event.paths_written().len())
                .filter_map(|index| event.written_text(index))
                .collect(),
            _ => Vec::new(),
        };
        let mut texts = normalised;
        if texts.is_empty()
            && let Some(value) = event.field(pointer)?
        {
            collect(value, &self.further_steps, &mut texts);
        }
        Ok(texts)
    }
}

fn collect(value: Value, steps: &[String], texts: &mut Vec<String>) {
    let rest = steps.get(1..).unwrap_or_default();
    let is_next = |key: &str| steps.first().is_none_or(|step| step == "*" || step == key);
    match value {
        Value::Array(items) => {
            for (_, item) in items
                .into_iter()
                .enumerate()
                .filter(|(index, _)| is_next(&index.to_string()))
            {
                collect(item, rest, texts);
            }
        }
        Value::Object(fields) => {
            for (_, field) in fields.into_iter().filter(|(key, _)| is_next(key)) {
                collect(field, rest, texts);
            }
        }
        _ if !steps.is_empty() => {}
        Value::String(text) => texts.push(text),
        scalar => texts.push(scalar.to_string()),
    }
}
