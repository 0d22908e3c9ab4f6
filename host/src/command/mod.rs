//! `hooks.json` handlers as hooks.

mod spec;

pub use spec::{Action, HandlerSpec, OnFailure, Site};
