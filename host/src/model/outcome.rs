//! What comes back from an event.

use serde::{Deserialize, Serialize};

use super::{HookError, Json, Layer, Record, RecordId, Verdict};

/// The answers of all the hooks, folded into one.
#[derive(Debug, Clone, Default, Serialize)]
#[must_use = "a verdict that nobody reads stops nothing"]
#[non_exhaustive]
pub struct Outcome {
    /// The most severe verdict, with the reason of the first hook that gave it.
    pub verdict: Verdict,
    /// The hook behind `verdict`, unless that is [`Verdict::Allow`].
    pub decided_by: Option<Decider>,
    /// The value to use in place of the event's own. Every guard has seen it.
    pub rewritten: Option<Json>,
    /// Text to put in front of the model now.
    pub context: Vec<Context>,
    /// How the turn goes on, for an event that ends one.
    pub ending: Option<Ending>,
    /// Continuation text that an input guardrail or a cap kept from the model.
    /// Each entry's text is the reason for that.
    pub steer_rejected: Vec<Steer>,
    /// What the user should be told.
    pub notices: Vec<Notice>,
    /// The hooks that gave no answer, and why.
    pub failures: Vec<Failure>,
    /// One record for each call, in the pipeline's order.
    pub records: Vec<Record>,
}

/// The hook whose verdict won.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Decider {
    /// Its name.
    pub hook: String,
    /// Who declared it.
    pub layer: Layer,
    /// The record of its call.
    pub record: RecordId,
    /// How a user gets past a false positive, if the host offers a way.
    pub way_out: Option<String>,
}

/// Text that a hook puts in front of the model.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Context {
    /// The hook that wrote it.
    pub hook: String,
    /// The title of a context block. Instructions have none.
    pub title: Option<String>,
    /// The text, or a pointer to the file that it spilled into.
    pub text: String,
}

/// What happens when a turn is about to end.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "action", content = "detail", rename_all = "snake_case")]
pub enum Ending {
    /// The turn ends.
    Stop,
    /// The model goes back to work with these messages, the reason first.
    /// The list is empty if every message was rejected.
    Continue(Vec<Steer>),
    /// A hook ended the turn over the others' heads.
    Halt(Steer),
    /// A hook wanted to go on, but the turn has had all its continuations.
    HookLimit,
}

/// A stop hook's message.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Steer {
    /// The hook that wrote it.
    pub hook: String,
    /// The message.
    pub text: String,
}

/// Something that the user should be told.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Notice {
    /// The message, which names the hook that it is about.
    pub text: String,
    /// Whether it describes a lasting state, and so is shown once per session.
    pub once: bool,
}

impl Notice {
    /// A notice about this event.
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            once: false,
        }
    }

    /// A notice about a lasting state, shown once per session.
    pub fn once(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            once: true,
        }
    }
}

/// A hook that gave no answer.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Failure {
    /// Its name.
    pub hook: String,
    /// The cause.
    pub error: HookError,
}

/// One message of a conversation.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Message {
    /// `user`, `assistant`, `tool` or a role of the host's own.
    pub role: String,
    /// The message's text.
    pub text: String,
}

impl Message {
    /// A message from `role`.
    pub fn new(role: impl Into<String>, text: impl Into<String>) -> Self {
        Self {
            role: role.into(),
            text: text.into(),
        }
    }
}
