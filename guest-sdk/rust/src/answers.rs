//! Short ways to build each family's answer.

use serde::Serialize;

use crate::{Change, ContextBlock, Continuation, Decision, Injection, Result, Verdict};

impl Verdict {
    /// Refuses this value; the run goes on.
    pub fn block(reason: impl Into<String>) -> Self {
        Self::Block(reason.into())
    }

    /// Refuses this value and ends the run.
    pub fn tripwire(reason: impl Into<String>) -> Self {
        Self::Tripwire(reason.into())
    }

    /// Asks a person. Where nobody can be asked, this blocks.
    pub fn interrupt(reason: impl Into<String>) -> Self {
        Self::Interrupt(reason.into())
    }

    /// The reason, if this verdict is an objection.
    pub fn reason(&self) -> Option<&str> {
        match self {
            Self::Block(reason) | Self::Tripwire(reason) | Self::Interrupt(reason) => Some(reason),
            Self::Allow | Self::Approve => None,
        }
    }
}

impl Change {
    /// Replaces the shell command. Needs the `rewrite` grant.
    pub fn command(command: impl Into<String>) -> Self {
        Self::Command(command.into())
    }

    /// Replaces the whole value. For a tool's input this needs the `rewrite` grant.
    pub fn value(value: &impl Serialize) -> Result<Self> {
        Ok(Self::Value(serde_json::to_string(value)?))
    }
}

impl Default for Injection {
    fn default() -> Self {
        Self::new()
    }
}

impl Injection {
    /// An injection that adds nothing.
    pub fn new() -> Self {
        Self {
            instructions: Vec::new(),
            blocks: Vec::new(),
        }
    }

    /// Adds a direction for the model.
    #[must_use]
    pub fn instruction(mut self, text: impl Into<String>) -> Self {
        self.instructions.push(text.into());
        self
    }

    /// Adds reference material.
    #[must_use]
    pub fn block(mut self, title: impl Into<String>, text: impl Into<String>) -> Self {
        self.blocks.push(ContextBlock {
            title: title.into(),
            text: text.into(),
        });
        self
    }
}

impl Decision {
    /// Sends the model back to work, saying what is left to do.
    pub fn continue_with(reason: impl Into<String>) -> Self {
        Self::Continue(Continuation {
            reason: reason.into(),
            steer: None,
        })
    }

    /// Ends the turn whatever other hooks say, with a reason for the user.
    pub fn halt(reason: impl Into<String>) -> Self {
        Self::Halt(reason.into())
    }
}
