//! Write [hookbox] plugins in Rust.
//!
//! A plugin is a `cdylib` crate with a `plugin.toml` beside its `Cargo.toml`.
//! It defines a function for each family that it implements and names them in
//! [`plugin!`]. `cargo build --target wasm32-wasip2` makes the whole plugin.
//!
//! ```
//! use hookbox_sdk::{Event, Stage, Verdict};
//!
//! fn check(event: &Event, _: Stage) -> Verdict {
//!     match event.command() {
//!         Some(command) if command.contains("npm publish") => Verdict::block("Release from CI."),
//!         _ => Verdict::Allow,
//!     }
//! }
//!
//! hookbox_sdk::plugin!(guardrail: check);
//! ```
//!
//! Handlers are ordinary functions, so `cargo test` can call them with an event
//! from [`testing`].
//!
//! [hookbox]: https://crates.io/crates/hookbox

#![warn(missing_docs)]

mod answers;
mod bindings;
mod config;
mod event;
mod export;
pub mod log;
mod state;
#[cfg(not(target_family = "wasm"))]
pub mod testing;

pub use bindings::guardrail::exports::hookbox::plugin::guardrail::{Stage, Verdict};
pub use bindings::host::event::McpTool;
pub use bindings::host::history::Message;
pub use bindings::injector::exports::hookbox::plugin::injector::{
    ContextBlock, Injection, Trigger,
};
pub use bindings::middleware::exports::hookbox::plugin::middleware::{Boundary, Change, TextEdit};
pub use bindings::stop_hook::exports::hookbox::plugin::stop_hook::{Continuation, Decision};
pub use event::Event;
pub use export::Reply;
pub use serde_json::{Value, json};
pub use state::State;

/// Any error. `?` and `"text".into()` both make one.
pub type Error = Box<dyn std::error::Error>;

/// What a handler that can fail returns. A failed guardrail blocks.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What [`plugin!`] expands to. Not part of the API.
#[doc(hidden)]
pub mod __private {
    pub use crate::bindings::{guardrail, injector, lifecycle, middleware, observer, stop_hook};
    pub use crate::export::{current_event, prepare, prepared};
}
