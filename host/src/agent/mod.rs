//! The coding agents: their payloads in, and replies that they obey out.

mod claude;
mod claude_result;
mod codex;
mod draft;
#[cfg(feature = "cli")]
pub(crate) mod install;
mod transcript;

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::engine::Session;
use crate::model::catalog;
use crate::model::{Event, EventError, Json, Notice, Outcome, Seam, Verdict, text};
use draft::Draft;
use transcript::Transcript;

/// A coding agent that speaks the `hooks.json` protocol.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Agent {
    /// Claude Code.
    Claude,
    /// Codex.
    Codex,
}

/// What a hook process gives back to its agent.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Reply {
    /// For stdout. There is none if there is nothing to say.
    pub json: Option<Json>,
    /// For stderr.
    pub stderr: String,
    /// 0, or 2 for a block that the event has no JSON for.
    pub exit_code: u8,
}

impl Agent {
    /// Every agent.
    pub const ALL: &[Self] = &[Self::Claude, Self::Codex];

    /// The name that hooks, files and the command line use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
        }
    }

    /// Reads one of this agent's events. `name` stands in for a missing `hook_event_name`
    /// and, if it is a gate's, for an unknown one, which no guard would be asked about.
    pub fn parse(self, bytes: impl Into<Vec<u8>>, name: Option<&str>) -> Result<Event, EventError> {
        let event = Event::parse(self.name(), bytes, name)?;
        match name.and_then(catalog::find) {
            Some(kind) if kind.seam.is_gate() && catalog::find(event.name()).is_none() => {
                let renamed = event
                    .json()
                    .with_field("hook_event_name", &Json::string(kind.name));
                Event::from_json(self.name(), renamed, None)
            }
            _ => Ok(event),
        }
    }

    /// Runs the session's hooks on `event`, with the agent's transcript as their history.
    pub async fn dispatch(self, session: &Session, event: &Event) -> (Reply, Outcome) {
        let session = Self::with_transcript(session, event);
        let mut outcome = session.dispatch(event.clone()).await;
        let length = match self {
            Self::Claude => claude::context_length,
            Self::Codex => codex::context_length,
        };
        draft::fit_context(&session, &mut outcome, length);
        (
            self.reply(Draft::new(
                event.name(),
                event.kind(),
                Some(event),
                &outcome,
            )),
            outcome,
        )
    }

    /// The reply when no hook could be asked about the event called `name`: a
    /// gate stays closed, a turn is never continued, and anything else goes on
    /// with a warning. An event that has no name might be a gate.
    pub fn failure(
        self,
        name: Option<&str>,
        event: Option<&Event>,
        cause: &str,
    ) -> (Reply, Outcome) {
        let mut outcome = Outcome {
            verdict: Verdict::Block(cause.into()),
            ..Outcome::default()
        };
        let Some(name) = name else {
            return (
                Reply::exit_2(format!("hookbox: {}", text::printable_lines(cause))),
                outcome,
            );
        };
        let kind = catalog::find(name).unwrap_or(&catalog::UNKNOWN);
        if !kind.seam.is_gate() {
            outcome.verdict = Verdict::Allow;
            outcome.notices.push(Notice::new(cause));
        } else if kind.seam == Seam::ToolResult && event.is_none() {
            // A result of unknown shape cannot be replaced, so the turn has to end.
            outcome.verdict = Verdict::Tripwire(cause.into());
        }
        (self.reply(Draft::new(name, kind, event, &outcome)), outcome)
    }

    pub(crate) fn with_transcript(session: &Session, event: &Event) -> Session {
        session.clone().with_history(Transcript::of(event))
    }

    fn reply(self, draft: Draft) -> Reply {
        match self {
            Self::Claude => claude::reply(draft),
            Self::Codex => codex::reply(draft),
        }
    }
}

impl fmt::Display for Agent {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl Reply {
    fn exit_2(reason: String) -> Self {
        Self {
            json: None,
            stderr: reason,
            exit_code: 2,
        }
    }
}

/// The `hook_event_name` in bytes that are no event, if they name exactly one.
#[cfg(feature = "cli")]
pub(crate) fn recover_event_name(bytes: &[u8]) -> Option<String> {
    const KEY: &[u8] = b"\"hook_event_name\"";
    let mut names = memchr::memmem::find_iter(bytes, KEY).filter_map(|start| {
        let value = bytes[start + KEY.len()..]
            .trim_ascii_start()
            .strip_prefix(b":")?;
        let name = value.trim_ascii_start().strip_prefix(b"\"")?;
        let name = &name[..name.iter().position(|byte| !byte.is_ascii_alphanumeric())?];
        // Half a name, or one that nobody knows, says nothing about the event's kind.
        Some(catalog::find(str::from_utf8(name).ok()?)?.name)
    });
    let first = names.next()?;
    names.all(|name| name == first).then(|| first.into())
}
