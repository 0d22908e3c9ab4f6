//! The Wasm host, against real components.

#[path = "../support/mod.rs"]
mod support;

mod authority;
mod binary;
mod budgets;
mod contract;
mod guests;
mod refusals;
mod snapshots;
mod tenants;
