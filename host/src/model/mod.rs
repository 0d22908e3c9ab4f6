//! Events, verdicts, outcomes and records: plain data.

mod answer;
pub mod catalog;
mod digest;
mod error;
mod event;
mod grant;
mod hook_info;
mod json;
mod matcher;
mod outcome;
mod patch;
mod pattern;
mod record;
mod seam;
mod subscriptions;
pub(crate) mod text;
mod tool;

pub use answer::{Answer, Change, ContextBlock, Injection, StopDecision, Verdict};
pub use digest::{Digest, InvalidDigest};
pub use error::HookError;
pub use event::{Event, EventError, MAX_EVENT_BYTES, Workspace};
pub use grant::{Grant, Grants, InvalidGrant, Location};
pub use hook_info::{HookInfo, HookKind, Layer, OnFailure, TrustState};
pub use json::Json;
pub(crate) use json::Strings;
pub use matcher::Matcher;
pub use outcome::{Context, Decider, Ending, Failure, Message, Notice, Outcome, Steer};
pub use pattern::{InvalidPattern, Pattern};
pub use record::{Entry, EntryKind, Mode, Record, RecordId, Scope, Status};
pub use seam::{Boundary, Family, Seam, Stage, Trigger};
pub use subscriptions::{Filter, HandlerFilter, InjectorFilter, Subscriptions};
pub use tool::{Action, FileWrite, McpTool, ToolCall};
