//! The benchmark's small guard, as an Extism plugin.

use extism_pdk::{FnResult, plugin_fn};

#[plugin_fn]
pub fn check(command: String) -> FnResult<String> {
    let verdict = if command.contains("npm publish") {
        "block"
    } else {
        "allow"
    };
    Ok(verdict.into())
}
