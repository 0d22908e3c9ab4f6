//! `run`, `try` and `serve`, through the real binary.

#[path = "../support/mod.rs"]
mod support;

mod bad_input;
mod defaults;
mod load;
mod serve;
mod sessions;
