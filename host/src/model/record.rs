//! The account of one call to one hook.

use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::str::FromStr;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock};

use serde::{Deserialize, Serialize};

use super::seam::named_enum;
use super::{Family, HookInfo};

/// One call to one hook. It is reported twice: started, then completed.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Record {
    /// The same in both reports.
    pub id: RecordId,
    /// The hook, with its kind and source.
    pub hook: Arc<HookInfo>,
    /// The role in which it was called.
    pub family: Family,
    /// The event's name.
    pub event: String,
    /// The event's session.
    pub session: String,
    /// Whether the event waited for it.
    pub mode: Mode,
    /// What the event is about.
    pub scope: Scope,
    /// How far it got.
    pub status: Status,
    /// Its answer in a word: a verdict's name, `change`, `context`, `continue`, `halt` or `failed`.
    pub result: &'static str,
    /// When it started, in milliseconds since the Unix epoch.
    pub started_at_ms: u64,
    /// How long it took, in microseconds.
    pub duration_us: u64,
    /// The fuel that a plugin used.
    pub fuel: Option<u64>,
    /// What it said and logged.
    pub entries: Vec<Entry>,
}

named_enum! {
    /// How far a call got.
    Status {
        /// It has started.
        Running = "running",
        /// It had no objection.
        Completed = "completed",
        /// It objected, or continued a turn.
        Blocked = "blocked",
        /// It ended the run.
        Stopped = "stopped",
        /// It gave no answer.
        Failed = "failed",
        /// The host dropped the call before it finished.
        Cancelled = "cancelled",
    }
}

named_enum! {
    /// Whether an event waits for a call.
    Mode {
        /// It waits.
        Sync = "sync",
        /// The call runs in the background.
        Async = "async",
    }
}

named_enum! {
    /// What an event is about.
    Scope {
        /// A session or subagent as a whole.
        Session = "session",
        /// One turn.
        Turn = "turn",
    }
}

named_enum! {
    /// What an entry holds.
    EntryKind {
        /// A line that the hook logged.
        Log = "log",
        /// A message for the user.
        Warning = "warning",
        /// The reason for an objection or a continuation.
        Feedback = "feedback",
        /// The reason for ending the run.
        Stop = "stop",
        /// Text for the model.
        Context = "context",
        /// Why the call failed.
        Error = "error",
    }
}

/// One thing that a hook said.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// What it holds.
    pub kind: EntryKind,
    /// The text, redacted and bounded.
    pub text: String,
}

/// A record's name: twelve hex digits, short enough to type.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct RecordId(u64);

impl RecordId {
    /// A new id, unrelated to those of other processes.
    pub(crate) fn next() -> Self {
        static KEY: LazyLock<RandomState> = LazyLock::new(RandomState::new);
        static COUNT: AtomicU64 = AtomicU64::new(0);
        Self(KEY.hash_one(COUNT.fetch_add(1, Ordering::Relaxed)) >> 16)
    }
}

impl fmt::Display for RecordId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:012x}", self.0)
    }
}

impl FromStr for RecordId {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match u64::from_str_radix(text.trim(), 16) {
            Ok(id) if text.trim().len() == 12 => Ok(Self(id)),
            _ => Err("a record id has twelve hex digits"),
        }
    }
}

impl TryFrom<String> for RecordId {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<RecordId> for String {
    fn from(id: RecordId) -> String {
        id.to_string()
    }
}
