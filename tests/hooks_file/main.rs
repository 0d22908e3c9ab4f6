//! Hooks files: reading, `if` rules, pins, the library's loader, the run log and `allow`.

#[path = "../support/mod.rs"]
mod support;

mod allow;
mod check;
mod conditions;
mod fixtures;
mod loading;
mod log;
mod mcp;
mod parsing;
mod pins;
mod prism;
