//! Tool calls, and what they do in terms that no agent owns.

use std::borrow::Cow;
use std::path::{Component, Path, PathBuf};

use super::{Json, patch};

/// A call to a tool.
#[derive(Debug, Clone)]
pub struct ToolCall {
    name: String,
    input: Json,
    id: Option<String>,
    describe: Option<fn(&Json) -> Action>,
}

/// What a tool call does.
#[derive(Debug, Clone, Default)]
pub struct Action {
    /// The shell command that it runs.
    pub command: Option<String>,
    /// The paths that it reads.
    pub reads: Vec<String>,
    /// The files that it creates, changes or deletes.
    pub writes: Vec<FileWrite>,
    /// The URL that it fetches.
    pub url: Option<String>,
    /// The MCP tool that it goes to.
    pub mcp: Option<McpTool>,
}

/// A file that a tool call creates, changes or deletes.
#[derive(Debug, Clone)]
pub struct FileWrite {
    /// The file.
    pub path: String,
    text: Option<NewText>,
}

#[derive(Debug, Clone)]
enum NewText {
    Plain(String),
    /// Decoded only for a hook that asks.
    Literal(Json),
}

/// A tool of an MCP server.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct McpTool {
    /// The server's configured name.
    pub server: String,
    /// The tool's name on that server.
    pub tool: String,
}

impl ToolCall {
    /// A call to `name`. The tools of the `hooks.json` protocol are understood:
    /// `Bash`, `Read`, `Write`, `Edit`, `apply_patch`, `mcp__SERVER__TOOL` and their like.
    pub fn new(name: impl Into<String>, input: impl Into<Json>) -> Self {
        Self {
            name: name.into(),
            input: input.into(),
            id: None,
            describe: None,
        }
    }

    /// A call to `Bash`.
    pub fn shell(command: &str) -> Self {
        Self::new("Bash", Json::object([("command", Json::string(command))]))
    }

    /// Says what a tool of the host's own does, so that plugins understand it.
    /// `describe` is asked again after each rewrite.
    pub fn described_by(mut self, describe: fn(&Json) -> Action) -> Self {
        self.describe = Some(describe);
        self
    }

    /// Gives the call the id that handlers see as `tool_use_id`.
    pub fn with_id(mut self, id: impl Into<String>) -> Self {
        self.id = Some(id.into());
        self
    }

    pub(crate) fn id(&self) -> Option<&str> {
        self.id.as_deref()
    }

    /// The tool's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The tool's arguments.
    pub fn input(&self) -> &Json {
        &self.input
    }

    /// The same call with other arguments.
    pub fn with_input(&self, input: Json) -> Self {
        Self {
            input,
            ..self.clone()
        }
    }

    /// The other names that select this tool in a matcher.
    pub fn aliases(&self) -> &'static [&'static str] {
        match self.name.as_str() {
            "apply_patch" => &["Edit", "Write"],
            "spawn_agent" => &["Agent", "Task"],
            "Agent" => &["Task"],
            "Task" => &["Agent"],
            _ => &[],
        }
    }

    /// What the call does, with its paths resolved against `cwd` and `home`.
    pub(super) fn action(&self, cwd: Option<&str>, home: Option<&Path>) -> Action {
        let mut action = match self.describe {
            Some(describe) => describe(&self.input),
            None => well_known(&self.name, &self.input),
        };
        let written = action.writes.iter_mut().map(|file| &mut file.path);
        for path in action.reads.iter_mut().chain(written) {
            *path = resolve(path, cwd, home);
        }
        action
    }
}

impl FileWrite {
    /// A write that adds `text` to `path`, or deletes it if there is none.
    pub fn new(path: impl Into<String>, text: Option<String>) -> Self {
        Self {
            path: path.into(),
            text: text.map(NewText::Plain),
        }
    }

    /// The text that the file gains.
    pub fn text(&self) -> Option<Cow<'_, str>> {
        match self.text.as_ref()? {
            NewText::Plain(text) => Some(text.into()),
            NewText::Literal(json) => json.as_text(),
        }
    }
}

fn well_known(name: &str, input: &Json) -> Action {
    let fields = input.fields();
    let field = |key: &str| {
        fields
            .iter()
            .rfind(|(name, _)| name == key)
            .map(|(_, value)| value)
    };
    let text = |key: &str| field(key)?.as_text().map(Cow::into_owned);
    let write = |path_key: &str, new_text: Option<NewText>| {
        Vec::from_iter(text(path_key).map(|path| FileWrite {
            path,
            text: new_text,
        }))
    };
    let literal = |key: &str| field(key).cloned().map(NewText::Literal);

    let mut action = Action::default();
    match name {
        "Bash" | "PowerShell" | "Monitor" | "shell" | "shell_command" | "exec_command" => {
            let mut given = command_keys(name).into_iter().filter_map(field);
            action.command = given.find_map(command_line).or_else(|| command_line(input));
        }
        "Read" => action.reads.extend(text("file_path")),
        "NotebookRead" => action.reads.extend(text("notebook_path")),
        "Grep" | "Glob" | "LS" | "view_image" => action.reads.extend(text("path")),
        "Write" => action.writes = write("file_path", literal("content")),
        "Edit" => action.writes = write("file_path", literal("new_string")),
        "NotebookEdit" => action.writes = write("notebook_path", literal("new_source")),
        "MultiEdit" => {
            let edits = field("edits").map(Json::items).unwrap_or_default();
            let texts: Vec<_> = edits
                .iter()
                .filter_map(|edit| edit.get_text("new_string"))
                .collect();
            action.writes = write("file_path", Some(NewText::Plain(texts.join("\n"))));
        }
        "apply_patch" => {
            // Hosts differ in the key, and some send an argv, so any string may be the patch.
            action.writes = Vec::from_iter(input.texts().flat_map(|text| patch::writes(&text)));
        }
        _ => action.url = text("url"),
    }
    let mcp = name
        .strip_prefix("mcp__")
        .and_then(|rest| rest.split_once("__"));
    action.mcp = mcp.map(|(server, tool)| McpTool {
        server: server.into(),
        tool: tool.into(),
    });
    action
}

/// Where a shell tool's input can hold its command. The key that the tool itself reads comes first.
pub(super) fn command_keys(tool: &str) -> [&'static str; 2] {
    match tool {
        "exec_command" => ["cmd", "command"],
        _ => ["command", "cmd"],
    }
}

/// A command given as one line, or as a list of arguments.
fn command_line(command: &Json) -> Option<String> {
    if let Some(line) = command.as_text() {
        return Some(line.into_owned());
    }
    let items = command.items();
    let words: Vec<_> = items
        .iter()
        .map(|item| item.as_text().unwrap_or(item.as_str().into()))
        .collect();
    let quoter = shlex::Quoter::new().allow_nul(true);
    quoter
        .join(words.iter().map(AsRef::as_ref))
        .ok()
        .filter(|line| !line.is_empty())
}

fn resolve(path: &str, cwd: Option<&str>, home: Option<&Path>) -> String {
    let full = match (Path::new(path).strip_prefix("~"), home) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => Path::new(cwd.unwrap_or_default()).join(path),
    };
    let mut resolved = PathBuf::new();
    for part in full.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if resolved.has_root() || resolved.file_name().is_some() => {
                resolved.pop();
            }
            _ => resolved.push(part),
        }
    }
    resolved.to_string_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn action(name: &str, input: serde_json::Value) -> Action {
        ToolCall::new(name, input).action(Some("/p/sub"), Some(Path::new("/home/u")))
    }

    #[test]
    fn edits_and_patches_look_alike() {
        let edit = action(
            "Edit",
            json!({"file_path": "../a/./b", "new_string": "x\n"}),
        );
        let patch = action(
            "apply_patch",
            json!({"command": "*** Update File: /p/a//b\n@@\n+x\n"}),
        );
        for action in [edit, patch] {
            assert_eq!(action.command, None);
            assert_eq!(action.writes[0].path, "/p/a/b");
            assert_eq!(action.writes[0].text().unwrap(), "x\n");
        }
    }

    #[test]
    fn no_other_argument_hides_a_command_or_a_patch() {
        for (tool, input) in [
            ("exec_command", json!({"command": "ls", "cmd": "kill 1"})),
            ("shell", json!({"command": "kill 1", "cmd": "ls"})),
            ("shell", json!({"command": null, "cmd": "kill 1"})),
            ("shell", json!({"command": ["kill", 1]})),
        ] {
            assert_eq!(action(tool, input).command.unwrap(), "kill 1");
        }
        let patch = "*** Begin Patch\n*** Delete File: /a\n*** End Patch";
        for input in [
            json!(patch),
            json!({"patch": patch}),
            json!({"command": "", "input": patch}),
            json!({"command": ["apply_patch", patch]}),
        ] {
            assert_eq!(action("apply_patch", input).writes[0].path, "/a");
        }
    }

    #[test]
    fn reads_commands_and_mcp_tools_are_named() {
        assert_eq!(
            action("Read", json!({"file_path": "~/.ssh/id"})).reads,
            ["/home/u/.ssh/id"]
        );
        assert_eq!(
            action("view_image", json!({"path": "../../../../x"})).reads,
            ["/x"]
        );
        let argv = action("shell", json!({"command": ["sh", "-c", "ls -l"]}));
        assert_eq!(argv.command.unwrap(), "sh -c 'ls -l'");
        let mcp = action("mcp__a__b__c", json!({})).mcp.unwrap();
        assert_eq!((mcp.server.as_str(), mcp.tool.as_str()), ("a", "b__c"));
    }
}
