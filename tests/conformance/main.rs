//! The four SDKs, `hookbox new` and `hookbox build`, with the real toolchains.

#[path = "../support/mod.rs"]
mod support;

mod examples;
mod mistakes;
mod suite;
mod workshop;
