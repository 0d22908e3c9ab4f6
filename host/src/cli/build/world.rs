//! The WIT world of one plugin: what its code has, and nothing else.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::{Project, sdk};
use crate::model::Grant;
use crate::wasm::WIT_VERSION;

/// The name of the world, from which the generated bindings take theirs.
pub(super) const NAME: &str = "guest";

/// The functions that a plugin can have, spelt as in a manifest.
pub(super) const HANDLERS: [&str; 6] = [
    "init",
    "guardrail",
    "middleware",
    "injector",
    "stop_hook",
    "observer",
];

/// What a plugin's code defines and uses.
#[derive(Debug, Default, Deserialize)]
pub(super) struct Survey {
    /// Some of [`HANDLERS`].
    pub exports: BTreeSet<String>,
    pub history: bool,
}

impl Survey {
    /// Reads what a language's own build step left in the stage.
    pub(super) fn read(project: &Project) -> Result<Self> {
        let json = fs::read(project.stage().join("survey.json"))?;
        serde_json::from_slice(&json).context("the build tool's report is unreadable")
    }

    /// Refuses code that can make no working plugin. `example` shows how to write a guardrail.
    pub(super) fn check(&self, project: &Project, example: &str) -> Result<()> {
        ensure!(
            self.exports.iter().any(|name| name != "init"),
            "the code has no guardrail, middleware, injector, stop hook or observer; \
             a guardrail starts with `{example}`"
        );
        ensure!(
            !self.history || project.asks_for(&Grant::History),
            super::UNASKED_HISTORY
        );
        Ok(())
    }

    /// Writes the world to the stage, and returns its WIT folder.
    pub(super) fn write_world(&self, project: &Project, wasi_imports: &[&str]) -> Result<PathBuf> {
        let history = project.asks_for(&Grant::History).then_some("history");
        let imports = ["event", "log", "config", "state"]
            .into_iter()
            .chain(history);
        let exports = self.exports.iter().map(|name| match name.as_str() {
            "init" => "lifecycle".to_owned(),
            family => family.replace('_', "-"),
        });
        let items: String = imports
            .map(|name| format!("import hookbox:plugin/{name}@{WIT_VERSION};\n"))
            .chain(wasi_imports.iter().map(|name| format!("import {name};\n")))
            .chain(exports.map(|name| format!("export hookbox:plugin/{name}@{WIT_VERSION};\n")))
            .collect();
        let world = format!("package hookbox:build;\nworld {NAME} {{\n{items}}}\n");
        let folder = project.stage().join("wit");
        sdk::write(
            &folder,
            &[("world.wit", world.as_str()), ("deps/plugin.wit", sdk::WIT)],
        )?;
        Ok(folder)
    }
}
