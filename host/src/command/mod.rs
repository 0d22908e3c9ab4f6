//! `hooks.json` handlers as hooks.

mod condition;
mod file;
mod hook;
mod pin;
mod reply;
mod run;
mod spec;
mod syntax;

pub use condition::{Condition, InvalidCondition};
pub use file::{FileError, Finding, Format, HandlerEntry, HooksFile, Position};
pub use pin::{Gap, LaunchProblem, Pin, PinError, PinnedFile};
pub use run::{CommandHandler, Runner};
pub use spec::{Action, HandlerSpec, OnFailure, Site};
