//! The four SDKs, `hookbox new` and `hookbox build`, with the real toolchains.

#[path = "../registry/servers.rs"]
#[allow(dead_code, reason = "only the registry is needed here")]
mod servers;
#[path = "../support/mod.rs"]
mod support;

mod examples;
mod mistakes;
mod newcomer;
mod suite;
mod workshop;
