//! Runs agent hooks that nobody has to trust.
//!
//! A [`Hook`] is made from Rust closures, from a WebAssembly [`Plugin`], or from a
//! [`hooks.json` file](command). A [`Host`] holds the hooks, a [`Session`] is one
//! conversation, and a [`Run`] has a method for each point at which an agent asks
//! its hooks. Each returns an [`Outcome`], in which all their answers are folded.
//!
//! ```
//! use hookbox::{Call, Hook, Host, Stage, ToolCall, Verdict};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() {
//! let no_publish = Hook::new("no-publish").guardrail(Stage::ToolInput, |call: &Call| {
//!     match call.event().command() {
//!         Some("npm publish") => Verdict::Block("Releases go through CI.".into()),
//!         _ => Verdict::Allow,
//!     }
//! });
//! let host = Host::builder().hook(no_publish).build();
//!
//! let run = host.session("session-1").run();
//! let outcome = run.tool_call(&ToolCall::shell("npm publish")).await;
//! assert!(outcome.verdict.refuses());
//! # }
//! ```
//!
//! The default `cli` feature builds the `hookbox` binary. A library needs none of it.

#![warn(missing_docs)]

mod agent;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
pub mod command;
mod engine;
mod model;
pub mod sandbox;
#[cfg(feature = "cli")]
mod trust;
mod wasm;

pub use agent::{Agent, Reply};
pub use async_trait::async_trait;
pub use engine::{
    Call, DEFAULT_CONTEXT_LIMIT, DEFAULT_MAX_STOP_CONTINUATIONS, Guardrail, Handler, History, Hook,
    Host, HostBuilder, Injector, Middleware, Observer, Pardons, Planned, Run, Session, State,
    StopHook,
};
pub use model::{
    Action, Answer, Boundary, Change, Context, ContextBlock, Decider, Digest, Ending, Entry,
    EntryKind, Event, EventError, Failure, Family, FileWrite, Filter, Grant, Grants, HandlerFilter,
    HookError, HookInfo, HookKind, Injection, InjectorFilter, InvalidDigest, InvalidGrant,
    InvalidPattern, Json, Layer, Location, MAX_EVENT_BYTES, Matcher, McpTool, Message, Mode,
    Notice, OnFailure, Outcome, Pattern, Record, RecordId, Scope, Seam, Stage, Status, Steer,
    StopDecision, Subscriptions, ToolCall, Trigger, TrustState, Verdict, Workspace, catalog,
};
pub use wasm::{
    Inspection, Limits, MANIFEST_SECTION, MAX_PLUGIN_BYTES, Manifest, Plugin, PluginError,
    PreparedPlugin, Runtime, inspect,
};
