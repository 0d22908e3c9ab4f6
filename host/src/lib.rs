//! Runs agent hooks that nobody has to trust.

#![warn(missing_docs)]

mod agent;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod engine;
mod model;
#[cfg(feature = "cli")]
mod trust;
mod wasm;

pub use agent::{Agent, Reply};
pub use async_trait::async_trait;
pub use engine::*;
pub use model::*;
pub use wasm::*;

pub mod command;
pub mod sandbox;
