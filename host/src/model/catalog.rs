//! Every event of the `hooks.json` protocol.

use super::Seam;

/// What the protocol says about one event.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct EventKind {
    /// The value of `hook_event_name`.
    pub name: &'static str,
    /// Which families run.
    pub seam: Seam,
    /// The payload field that matchers are tested against. Without one, matchers are ignored.
    pub subject: Option<&'static str>,
    /// The payload field that is judged or rewritten. Without one, it is the whole payload.
    pub value: Option<&'static str>,
    /// Whether a hook can refuse the event.
    pub blockable: bool,
    /// Whether a changed value takes effect.
    pub rewritable: bool,
    /// Whether the reply can put context in front of the model.
    pub carries_context: bool,
    /// Whether a person sees the reply's messages.
    pub shows_notices: bool,
    /// Whether the injectors of a turn run.
    pub starts_turn: bool,
}

impl EventKind {
    pub(crate) const fn new(name: &'static str, seam: Seam) -> Self {
        Self {
            name,
            seam,
            subject: None,
            value: None,
            blockable: false,
            rewritable: false,
            carries_context: false,
            shows_notices: true,
            starts_turn: false,
        }
    }

    /// Whether the event is about one tool call.
    pub fn has_tool(&self) -> bool {
        self.subject == Some("tool_name")
    }

    const fn subject(mut self, field: &'static str) -> Self {
        self.subject = Some(field);
        self
    }

    pub(crate) const fn value(mut self, field: &'static str) -> Self {
        self.value = Some(field);
        self
    }

    pub(crate) const fn blockable(mut self) -> Self {
        self.blockable = true;
        self
    }

    const fn rewritable(mut self) -> Self {
        self.rewritable = true;
        self
    }

    pub(crate) const fn context(mut self) -> Self {
        self.carries_context = true;
        self
    }

    const fn unseen(mut self) -> Self {
        self.shows_notices = false;
        self
    }

    pub(crate) const fn turn(mut self) -> Self {
        self.starts_turn = true;
        self
    }
}

const fn at(seam: Seam, name: &'static str) -> EventKind {
    EventKind::new(name, seam)
}

const fn other(name: &'static str) -> EventKind {
    EventKind::new(name, Seam::Other)
}

const fn tool(seam: Seam, name: &'static str, value: &'static str) -> EventKind {
    at(seam, name).subject("tool_name").value(value).blockable()
}

/// How an event that is in no catalogue is treated: a handler's refusal is passed on.
pub(crate) const UNKNOWN: EventKind = other("").blockable().unseen();

/// The events of Claude Code and Codex, commonest first.
#[rustfmt::skip]
pub const ALL: &[EventKind] = &[
    tool(Seam::ToolCall, "PreToolUse", "tool_input").rewritable().context(),
    tool(Seam::ToolResult, "PostToolUse", "tool_response").rewritable().context(),
    tool(Seam::ToolResult, "PostToolUseFailure", "error").context(),
    tool(Seam::PermissionRequest, "PermissionRequest", "tool_input").rewritable(),
    tool(Seam::ToolCall, "PreSkillShellCommand", "tool_input"),
    at(Seam::Input, "UserPromptSubmit").value("prompt").blockable().context().turn(),
    at(Seam::Input, "UserPromptExpansion").subject("command_name").value("prompt").blockable().context(),
    at(Seam::Stop, "Stop").value("last_assistant_message"),
    at(Seam::Stop, "SubagentStop").subject("agent_type").value("last_assistant_message"),
    at(Seam::SessionStart, "SessionStart").subject("source").context(),
    at(Seam::SubagentStart, "SubagentStart").subject("agent_type").context(),
    at(Seam::SessionEnd, "SessionEnd").subject("reason").unseen(),
    at(Seam::PreCompact, "PreCompact").subject("trigger").blockable(),
    at(Seam::PostCompact, "PostCompact").subject("trigger").blockable(),
    other("PermissionDenied").subject("tool_name").value("tool_input"),
    other("PostToolBatch").blockable().context(),
    other("Notification").subject("notification_type").unseen(),
    other("Setup").subject("trigger").unseen(),
    other("InstructionsLoaded").subject("load_reason").unseen(),
    other("MessageDisplay").unseen(),
    other("TaskCreated").blockable(),
    other("TaskCompleted").blockable(),
    other("TeammateIdle").blockable(),
    other("StopFailure").subject("error").unseen(),
    other("Interrupt").subject("source"),
    other("ConfigChange").subject("source").blockable().unseen(),
    other("CwdChanged").unseen(),
    other("DirectoryAdded").subject("source").unseen(),
    other("FileChanged").subject("file_path").unseen(),
    other("WorktreeCreate").blockable().unseen(),
    other("WorktreeRemove").blockable().unseen(),
    other("PreModelSwitch").subject("to_model").blockable(),
    other("PostModelSwitch").subject("to_model").context(),
    other("Elicitation").subject("mcp_server_name").blockable().unseen(),
    other("ElicitationResult").subject("mcp_server_name").blockable().unseen(),
    other("PreModelRequest").unseen(),
    other("PostModelRequest").unseen(),
];

/// The event with exactly this name.
pub fn find(name: &str) -> Option<&'static EventKind> {
    ALL.iter().find(|kind| kind.name == name)
}
