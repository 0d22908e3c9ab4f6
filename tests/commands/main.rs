//! Command handlers as real processes in the real sandbox.

#[path = "../support/mod.rs"]
mod support;

mod accounts;
mod confinement;
mod lab;
mod lifetime;
