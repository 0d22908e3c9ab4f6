//! `hookbox push`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};

use super::terminal::{self, GOOD};
use crate::model::Digest;
use crate::trust::remote;
use crate::wasm;

/// Publish a plugin to an OCI registry, with the credentials of `docker login`
#[derive(clap::Args)]
pub(super) struct Args {
    /// Where to publish it: oci://REGISTRY/NAME:TAG
    target: String,
    /// The plugin, or the folder that it was built in
    #[arg(default_value = "plugin.wasm")]
    plugin: PathBuf,
}

impl Args {
    pub(super) fn execute(self) -> Result<ExitCode> {
        let Self { target, mut plugin } = self;
        if plugin.is_dir() {
            plugin.push("plugin.wasm");
        }
        let shown = plugin.display();
        let bytes = std::fs::read(&plugin).with_context(|| {
            format!("cannot read {shown}; run `hookbox build`, or name the plugin's file")
        })?;
        let inspection =
            wasm::inspect(&bytes).with_context(|| format!("{shown} was not pushed"))?;
        terminal::step(&format!("Pushing {shown}"), || {
            remote::push(&target, &bytes, &inspection)
                .with_context(|| format!("cannot push to {target}"))
        })?;
        anstream::println!(
            "{GOOD}Pushed{GOOD:#} {shown} with sha256 {}",
            Digest::of(&bytes)
        );
        anstream::println!("To use it: hookbox add {target}");
        Ok(ExitCode::SUCCESS)
    }
}
