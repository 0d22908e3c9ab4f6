//! Command handlers as real processes in the real sandbox.

#[path = "../support/mod.rs"]
mod support;

mod accounts;
mod confinement;
mod doubts;
mod hints;
mod jobs;
mod lab;
mod launching;
mod lifetime;
mod replies;
mod reports;
mod setup;
mod toolchains;
