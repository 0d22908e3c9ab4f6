//! `hooks.json` handlers as hooks: read a [`HooksFile`], and give it to a [`Loader`].

mod condition;
mod file;
mod hook;
mod load;
mod mcp;
mod pin;
#[cfg(feature = "cli")]
mod recursion;
mod reply;
mod run;
mod spec;
pub(crate) mod syntax;

#[doc(hidden)]
pub use condition::{Condition, InvalidCondition};
pub use file::{FileError, Finding, Format, HandlerEntry, HooksFile, Position};
pub use load::{LoadError, Loaded, Loader};
pub use mcp::McpClient;
#[cfg(feature = "cli")]
pub(crate) use pin::Stamp;
pub use pin::{Gap, LaunchProblem, Pin, PinError, PinnedFile};
#[cfg(feature = "cli")]
pub(crate) use recursion::runs_hookbox;
#[doc(hidden)]
pub use run::CommandHandler;
pub use run::Runner;
#[cfg(feature = "cli")]
pub(crate) use run::environment::ALWAYS as ALWAYS_PASSED;
pub use spec::{Action, HandlerSpec, OnFailure, Site};
