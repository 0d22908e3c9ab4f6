//! What hooks reply.

use serde::Serialize;

use super::{HookError, Json};

/// A guardrail's judgement, and the fold of several.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[serde(tag = "action", content = "reason", rename_all = "snake_case")]
pub enum Verdict {
    /// No objection. This approves nothing.
    #[default]
    Allow,
    /// Yes, in a person's place. It counts only with the `approve` grant.
    Approve,
    /// Ask a person. Where nobody can be asked, treat it as a block.
    Interrupt(String),
    /// Refuse the value; the run goes on.
    Block(String),
    /// Refuse the value and end the run.
    Tripwire(String),
}

impl Verdict {
    /// The reason, if this is an objection.
    pub fn reason(&self) -> Option<&str> {
        match self {
            Self::Allow | Self::Approve => None,
            Self::Interrupt(reason) | Self::Block(reason) | Self::Tripwire(reason) => Some(reason),
        }
    }

    /// Whether the value may be used without asking anyone.
    pub fn passes(&self) -> bool {
        self.reason().is_none()
    }

    /// Whether the value is refused, whatever a person might say.
    pub fn refuses(&self) -> bool {
        matches!(self, Self::Block(_) | Self::Tripwire(_))
    }

    /// The name that JSON and messages use.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Allow => "allow",
            Self::Approve => "approve",
            Self::Interrupt(_) => "interrupt",
            Self::Block(_) => "block",
            Self::Tripwire(_) => "tripwire",
        }
    }

    /// The higher one wins a fold.
    pub(crate) fn severity(&self) -> u8 {
        match self {
            Self::Allow => 0,
            Self::Approve => 1,
            Self::Interrupt(_) => 2,
            Self::Block(_) => 3,
            Self::Tripwire(_) => 4,
        }
    }

    pub(crate) fn reason_mut(&mut self) -> Option<&mut String> {
        match self {
            Self::Allow | Self::Approve => None,
            Self::Interrupt(reason) | Self::Block(reason) | Self::Tripwire(reason) => Some(reason),
        }
    }
}

/// A change to an event's value.
#[derive(Debug, Clone, PartialEq)]
pub enum Change {
    /// Replace the whole value.
    Value(Json),
    /// Replace a tool's shell command, keeping its other arguments.
    Command(String),
    /// Replace entries of [`Event::texts`](super::Event::texts), by position.
    Texts(Vec<(usize, String)>),
}

/// What an injector adds.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Injection {
    /// Directions for the model.
    pub instructions: Vec<String>,
    /// Reference material.
    pub blocks: Vec<ContextBlock>,
}

impl Injection {
    /// One direction for the model.
    pub fn instruction(text: impl Into<String>) -> Self {
        Self {
            instructions: vec![text.into()],
            blocks: Vec::new(),
        }
    }
}

/// Reference material for the model.
#[derive(Debug, Clone, PartialEq)]
pub struct ContextBlock {
    /// What the text is.
    pub title: String,
    /// The material itself.
    pub text: String,
}

/// A stop hook's answer.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum StopDecision {
    /// No objection to ending the turn.
    #[default]
    Stop,
    /// Send the model back to work.
    Continue {
        /// What is left to do. It must not be empty.
        reason: String,
        /// A further message, sent after the reason.
        steer: Option<String>,
    },
    /// End the turn whatever other hooks say, with a reason for the user.
    Halt(String),
}

/// All that one call can reply. A `hooks.json` handler may fill in any part.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Answer {
    /// Deny is `Block`, ask is `Interrupt`, allow is `Approve` and
    /// `continue: false` is `Tripwire`. When a turn ends, a block
    /// continues it and a tripwire halts it.
    pub verdict: Verdict,
    /// A rewritten tool input or a replaced result.
    pub change: Option<Change>,
    /// Text for the model.
    pub context: Injection,
    /// Text for the user.
    pub message: Option<String>,
    /// Read only when a turn ends.
    pub stop: StopDecision,
    /// What went wrong. The rest of the answer still counts, so that a failure loses no deny.
    pub failure: Option<HookError>,
}

impl From<HookError> for Answer {
    fn from(failure: HookError) -> Self {
        Self {
            failure: Some(failure),
            ..Self::default()
        }
    }
}
