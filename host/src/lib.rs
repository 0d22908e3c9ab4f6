pub mod command;
#[allow(dead_code, unused_imports)] // Until command handlers use it.
pub mod sandbox;
