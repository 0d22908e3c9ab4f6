//! One thing that happens in an agent.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use super::catalog::{self, EventKind};
use super::json::Strings;
use super::tool::command_keys;
use super::{Action, Change, HookError, Json, Matcher, Seam, ToolCall, text};

/// The size of the largest event that is read.
pub const MAX_EVENT_BYTES: usize = 64 << 20;

/// The folders that an event's paths and a hook's grants refer to.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Workspace {
    /// The project's root. It never comes from an event, whose `cwd` follows the model's `cd`.
    pub project: Option<PathBuf>,
    /// What `~` stands for.
    pub home: Option<PathBuf>,
}

/// Why bytes are not an event.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum EventError {
    /// It is larger than [`MAX_EVENT_BYTES`].
    #[error("the event is larger than the limit of 64 MiB")]
    TooLarge,
    /// It is not JSON.
    #[error("the event is not valid JSON: {0}")]
    Syntax(serde_json::Error),
    /// It is JSON, but not an object.
    #[error("the event is not a JSON object")]
    NotAnObject,
    /// It lacks a field that its guards need.
    #[error("the event has no usable `{0}`")]
    Missing(&'static str),
}

/// An event in the shape of the `hooks.json` protocol, with the parts that
/// hooks ask for picked out. Unknown names, fields and values are kept.
#[derive(Debug, Clone)]
pub struct Event {
    kind: EventKind,
    name: String,
    agent: Arc<str>,
    workspace: Arc<Workspace>,
    payload: Json,
    value: Json,
    session: String,
    subagent: Option<String>,
    turn: Option<String>,
    cwd: Option<String>,
    subject: Option<String>,
    stop_hook_active: bool,
    tool: Option<ToolCall>,
    action: OnceLock<Action>,
}

impl Event {
    /// Reads what `agent` sent. `name` stands in for a missing `hook_event_name`.
    pub fn parse(
        agent: &str,
        bytes: impl Into<Vec<u8>>,
        name: Option<&str>,
    ) -> Result<Self, EventError> {
        let bytes = bytes.into();
        if bytes.len() > MAX_EVENT_BYTES {
            return Err(EventError::TooLarge);
        }
        Self::from_json(
            agent,
            Json::parse(text::without_bom(text::decode(bytes))).map_err(EventError::Syntax)?,
            name,
        )
    }

    /// Like [`Self::parse`], for JSON that was already read.
    pub fn from_json(agent: &str, payload: Json, name: Option<&str>) -> Result<Self, EventError> {
        if payload.as_str().len() > MAX_EVENT_BYTES {
            return Err(EventError::TooLarge);
        } else if !payload.is_object() {
            return Err(EventError::NotAnObject);
        }
        let fields = Fields(payload.fields());
        let name = (fields.text("hook_event_name").or(name.map(Into::into)))
            .ok_or(EventError::Missing("hook_event_name"))?;
        let mut kind = *catalog::find(&name).unwrap_or(&catalog::UNKNOWN);
        if name == "SubagentStop"
            && fields
                .text("agent_type")
                .is_some_and(|name| name.is_empty())
        {
            // This is how compaction ends. There is no turn to continue.
            kind.seam = Seam::Other;
        }
        let event = Self::new(kind, name, agent.into(), &payload, &fields);
        if kind.seam.is_tool_gate() && event.tool.is_none() {
            return Err(EventError::Missing("tool_name"));
        }
        let needs_value = kind.seam.is_tool_gate() || kind.seam == Seam::Input;
        match kind.value {
            Some(key) if needs_value && fields.get(key).is_none() => Err(EventError::Missing(key)),
            _ => Ok(event),
        }
    }

    /// An event that the host makes itself.
    pub(crate) fn compose(kind: EventKind, agent: Arc<str>, mut fields: Vec<(&str, Json)>) -> Self {
        fields.push(("hook_event_name", Json::string(kind.name)));
        let payload = Json::object(fields.iter().cloned());
        let fields = Fields(
            fields
                .into_iter()
                .map(|(key, value)| (key.into(), value))
                .collect(),
        );
        Self::new(kind, kind.name.into(), agent, &payload, &fields)
    }

    fn new(
        kind: EventKind,
        name: String,
        agent: Arc<str>,
        payload: &Json,
        fields: &Fields,
    ) -> Self {
        let or_null = |key| {
            fields
                .get(key)
                .cloned()
                .unwrap_or_else(|| serde_json::Value::Null.into())
        };
        let subject = kind.subject.and_then(|key| match (key, fields.text(key)?) {
            ("file_path", path) => path.rsplit('/').next().map(Into::into),
            (_, subject) => Some(subject),
        });
        Self {
            kind,
            name,
            agent,
            workspace: Arc::default(),
            payload: payload.clone(),
            value: kind.value.map_or_else(|| payload.clone(), or_null),
            session: fields.id("session_id").unwrap_or_default(),
            subagent: fields.id("agent_id"),
            turn: fields.id("turn_id").or_else(|| fields.id("prompt_id")),
            cwd: fields.text("cwd"),
            subject,
            stop_hook_active: fields
                .get("stop_hook_active")
                .is_some_and(|flag| flag.as_str() == "true"),
            tool: fields
                .text("tool_name")
                .map(|name| ToolCall::new(name, or_null("tool_input"))),
            action: OnceLock::new(),
        }
    }

    /// The same event, happening in `workspace`.
    pub fn in_workspace(mut self, workspace: impl Into<Arc<Workspace>>) -> Self {
        self.workspace = workspace.into();
        self.action = OnceLock::new();
        self
    }

    /// The same event, with the host's own account of its tool.
    pub(crate) fn with_tool(mut self, tool: ToolCall) -> Self {
        self.tool = Some(tool);
        self
    }

    /// The event's name, such as `PreToolUse`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What the protocol says about events of this name.
    pub fn kind(&self) -> &EventKind {
        &self.kind
    }

    /// Which families run.
    pub fn seam(&self) -> Seam {
        self.kind.seam
    }

    /// The agent that sent it.
    pub fn agent(&self) -> &str {
        &self.agent
    }

    /// The session's id.
    pub fn session(&self) -> &str {
        &self.session
    }

    /// The subagent's id, inside one.
    pub fn subagent(&self) -> Option<&str> {
        self.subagent.as_deref()
    }

    /// The id of the user's turn.
    pub fn turn(&self) -> Option<&str> {
        self.turn.as_deref()
    }

    /// The agent's working directory.
    pub fn cwd(&self) -> Option<&str> {
        self.cwd.as_deref()
    }

    /// The project and the home folder.
    pub fn workspace(&self) -> &Arc<Workspace> {
        &self.workspace
    }

    /// The whole event, with rewrites applied.
    pub fn json(&self) -> &Json {
        &self.payload
    }

    /// What is judged or transformed: a prompt, a tool's input or result, or a payload.
    pub fn value(&self) -> &Json {
        &self.value
    }

    /// The non-empty strings in [`Self::value`], in order. Outside a tool's
    /// input, tags such as `"type": "text"` are left out.
    pub fn texts(&self) -> impl Iterator<Item = Cow<'_, str>> {
        self.value.texts_of(self.strings())
    }

    /// The prompt, or the model's last message.
    pub fn message(&self) -> Option<Cow<'_, str>> {
        let has_message = matches!(
            self.seam(),
            Seam::Input | Seam::Turn | Seam::Output | Seam::Stop
        );
        has_message.then(|| self.value.as_text())?
    }

    /// The tool call that the event is about.
    pub fn tool(&self) -> Option<&ToolCall> {
        self.tool.as_ref()
    }

    /// What that tool call does. Without one, it is empty.
    pub fn action(&self) -> &Action {
        let describe = |tool: &ToolCall| tool.action(self.cwd(), self.workspace.home.as_deref());
        self.action
            .get_or_init(|| self.tool().map(describe).unwrap_or_default())
    }

    /// The shell command that the tool runs.
    pub fn command(&self) -> Option<&str> {
        self.action().command.as_deref()
    }

    /// Whether the tool has run and reported an error.
    pub fn tool_failed(&self) -> bool {
        let flagged = || {
            self.value
                .get("isError")
                .is_some_and(|flag| flag.as_str() == "true")
        };
        self.seam() == Seam::ToolResult && (self.kind.value == Some("error") || flagged())
    }

    /// Whether a stop hook has already continued this turn.
    pub fn stop_hook_active(&self) -> bool {
        self.stop_hook_active
    }

    /// The name that matchers are tested against, if there is one.
    pub fn subject(&self) -> Option<&str> {
        self.subject.as_deref()
    }

    /// The subject and its aliases.
    pub fn subjects(&self) -> impl Iterator<Item = &str> {
        let aliases = self.tool().map_or(&[][..], ToolCall::aliases);
        self.subject().into_iter().chain(aliases.iter().copied())
    }

    /// Whether `matcher` selects the event. Any matcher selects one that has no subject.
    pub fn is_selected_by(&self, matcher: &Matcher) -> bool {
        self.subject.is_none() || self.subjects().any(|name| matcher.matches(name))
    }

    /// The value after `change`.
    pub(crate) fn changed_value(&self, change: Change) -> Result<Json, HookError> {
        let invalid = |problem: &str| Err(HookError::Invalid(problem.into()));
        match change {
            Change::Value(value) => {
                let shape = |json: &Json| {
                    json.as_str()
                        .bytes()
                        .next()
                        .filter(|byte| b"{[".contains(byte))
                };
                let keeps_shape =
                    shape(&self.value).is_none() || shape(&value) == shape(&self.value);
                if !keeps_shape && self.seam() != Seam::ToolResult {
                    return invalid("an object must stay an object, and a list a list");
                }
                let has_entries = |json: &Json| {
                    json.get("entries")
                        .is_some_and(|list| !list.items().is_empty())
                };
                if self.seam() == Seam::PreCompact
                    && has_entries(&self.value)
                    && !has_entries(&value)
                {
                    return invalid(
                        "it removed all the `entries`, and compaction cannot be skipped",
                    );
                }
                Ok(value)
            }
            Change::Command(command) => {
                let is_given = |key: &&str| self.value.get(key).is_some_and(|it| !is_null(&it));
                // An argv has no line to replace.
                let key = (self.tool().filter(|_| self.seam().is_tool_gate()))
                    .and_then(|tool| command_keys(tool.name()).into_iter().find(is_given))
                    .filter(|key| self.value.get_text(key).is_some() && self.command().is_some());
                match key {
                    Some(key) => Ok(self.value.with_field(key, &Json::string(&command))),
                    None => invalid("this event has no command line to replace"),
                }
            }
            Change::Texts(edits) => {
                let mut edits = BTreeMap::from_iter(edits);
                let value = self
                    .value
                    .edit_texts(self.strings(), |index, _| edits.remove(&index));
                match edits.keys().next() {
                    None => Ok(value),
                    Some(index) => invalid(&format!("this event has no text number {index}")),
                }
            }
        }
    }

    /// The same event with another value.
    pub(crate) fn with_value(&self, value: Json) -> Self {
        let mut event = Self {
            action: OnceLock::new(),
            ..self.clone()
        };
        event.payload = match self.kind.value {
            Some(key) => self.payload.with_field(key, &value),
            None => value.clone(),
        };
        if self.value_is_tool_input() {
            event.tool = self.tool().map(|tool| tool.with_input(value.clone()));
        }
        event.value = value;
        event
    }

    /// This permission request as the `PreToolUse` event of the same call.
    pub(crate) fn as_tool_call(&self) -> Self {
        let kind = *catalog::find("PreToolUse").expect("the name is in the catalogue");
        let name = Json::string(kind.name);
        Self {
            kind,
            name: kind.name.into(),
            payload: self.payload.with_field("hook_event_name", &name),
            ..self.clone()
        }
    }

    /// The text with which a stop hook continues this turn, as input to judge.
    pub(crate) fn continuation(&self, text: &str) -> Self {
        const KIND: EventKind = EventKind::new("StopContinuation", Seam::Input)
            .value("prompt")
            .blockable();
        let mut fields = vec![
            ("session_id", Json::string(&self.session)),
            ("prompt", Json::string(text)),
        ];
        fields.extend(self.cwd().map(|cwd| ("cwd", Json::string(cwd))));
        Self::compose(KIND, self.agent.clone(), fields).in_workspace(self.workspace.clone())
    }

    fn value_is_tool_input(&self) -> bool {
        self.kind.value == Some("tool_input")
    }

    fn strings(&self) -> Strings {
        if self.value_is_tool_input() {
            Strings::All
        } else {
            Strings::Untagged
        }
    }
}

struct Fields<'a>(Vec<(Cow<'a, str>, Json)>);

impl Fields<'_> {
    fn get(&self, key: &str) -> Option<&Json> {
        self.0
            .iter()
            .rfind(|(name, _)| name == key)
            .map(|(_, value)| value)
    }

    fn text(&self, key: &str) -> Option<String> {
        self.get(key)?.as_text().map(Cow::into_owned)
    }

    /// An id of any type, or all of a host's numbered sessions would be one.
    fn id(&self, key: &str) -> Option<String> {
        let id = self.get(key).filter(|id| !is_null(id))?;
        Some(id.as_text().unwrap_or(id.as_str().into()).into_owned())
    }
}

fn is_null(json: &Json) -> bool {
    json.as_str() == "null"
}
