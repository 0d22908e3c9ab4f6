//! Configuration, approval, the plan and the store, through the real binary.

#[path = "../wasm/guests.rs"]
#[allow(dead_code, reason = "only the guard in the text format is used")]
mod guests;
#[path = "../support/mod.rs"]
mod support;

mod commands;
mod faults;
mod fixtures;
mod layers;
mod screen;
mod table;
