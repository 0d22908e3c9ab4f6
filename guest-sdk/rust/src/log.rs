//! Messages for whoever debugs the plugin.
//!
//! They go into the call's record and never to the model. Under `cargo test`
//! they go to standard error.

use crate::bindings::host::log::Level;

/// Logs detail for the plugin's author.
pub fn debug(message: impl AsRef<str>) {
    write(Level::Debug, message.as_ref());
}

/// Logs ordinary progress.
pub fn info(message: impl AsRef<str>) {
    write(Level::Info, message.as_ref());
}

/// Logs that something looks wrong.
pub fn warn(message: impl AsRef<str>) {
    write(Level::Warn, message.as_ref());
}

/// Logs that something is wrong. This does not fail the call.
pub fn error(message: impl AsRef<str>) {
    write(Level::Error, message.as_ref());
}

fn write(level: Level, message: &str) {
    cfg_select! {
        target_family = "wasm" => crate::bindings::host::log::write(level, message),
        _ => eprintln!("{level:?}: {message}"),
    }
}
