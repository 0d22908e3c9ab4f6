//! The ways in which a hook can fail to answer.

use std::time::Duration;

use serde::Serialize;

use super::Grant;

/// Why a hook gave no answer. Each message continues "the hook ...".
#[derive(Debug, Clone, PartialEq, thiserror::Error, Serialize)]
#[serde(tag = "kind", content = "detail", rename_all = "snake_case")]
#[non_exhaustive]
pub enum HookError {
    /// The plugin used up this much fuel.
    #[error("ran out of fuel (budget {0})")]
    Fuel(u64),
    /// The plugin was still running or waiting after this long.
    #[error("passed its deadline of {0:?}")]
    Deadline(Duration),
    /// The plugin wanted more than this many bytes of memory.
    #[error("exceeded its memory budget of {0} bytes")]
    Memory(usize),
    /// The plugin wanted more than this many table elements.
    #[error("exceeded its table budget of {0} elements")]
    Table(usize),
    /// The plugin's calls nested too deeply.
    #[error("overflowed its stack")]
    Stack,
    /// The hook's reply was larger than this many bytes.
    #[error("exceeded its reply budget of {0} bytes")]
    Reply(usize),
    /// The plugin logged more than this many bytes.
    #[error("exceeded its log budget of {0} bytes")]
    Log(usize),
    /// The plugin stored more than this many bytes.
    #[error("exceeded its state budget of {0} bytes")]
    State(usize),
    /// The plugin trapped, panicked or threw.
    #[error("trapped: {0}")]
    Trap(String),
    /// A native hook panicked.
    #[error("panicked: {0}")]
    Panic(String),
    /// The hook itself returned an error.
    #[error("reported an error: {0}")]
    Reported(String),
    /// The hook's reply makes no sense here.
    #[error("gave an unusable reply: {0}")]
    Invalid(String),
    /// The hook tried something that needs this grant.
    #[error("needs the `{0}` grant")]
    MissingGrant(Grant),
    /// The session's stored state could not be read or written.
    #[error("could not use its session's state: {0}")]
    Storage(String),
    /// The hook could not be loaded or launched.
    #[error("could not be started: {0}")]
    Unavailable(String),
    /// The hook's pinned files are no longer the approved ones.
    #[error("changed since it was approved: {0}")]
    Modified(String),
    /// A command ended with a failing status or a signal, as described.
    #[error("failed: {0}")]
    Exit(String),
    /// A command was still running after its own timeout.
    #[error("timed out after {0:?}")]
    Timeout(Duration),
}

impl HookError {
    /// Whether the hook never ran.
    pub fn never_ran(&self) -> bool {
        matches!(self, Self::Unavailable(_) | Self::Modified(_))
    }

    /// The part of the message that a hook may have written.
    pub(crate) fn text_mut(&mut self) -> Option<&mut String> {
        match self {
            Self::Trap(text)
            | Self::Panic(text)
            | Self::Reported(text)
            | Self::Invalid(text)
            | Self::Unavailable(text)
            | Self::Modified(text)
            | Self::Exit(text) => Some(text),
            _ => None,
        }
    }
}
