//! `hookbox push`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};

use super::terminal::{self, GOOD};
use super::trial::Candidate;
use crate::trust::remote;

/// Publish a plugin to an OCI registry, with the credentials of `docker login`
#[derive(clap::Args)]
pub(super) struct Args {
    /// Where to publish it: oci://REGISTRY/NAME:TAG
    target: String,
    /// The plugin, or the folder that it was built in
    #[arg(default_value = ".")]
    plugin: PathBuf,
}

impl Args {
    pub(super) fn execute(self) -> Result<ExitCode> {
        let Self { target, plugin } = self;
        let failure = || format!("cannot push to {target}");
        let reference = remote::reference(&target).with_context(failure)?;
        let plugin = Candidate::read(&plugin).context("nothing was pushed")?;
        terminal::step("Pushing the plugin", || {
            remote::push(&reference, &plugin.wasm, &plugin.inspection).with_context(failure)
        })?;
        anstream::println!(
            "{GOOD}Pushed{GOOD:#} the plugin with sha256 {}",
            plugin.digest
        );
        anstream::println!("To use it: hookbox add {target}");
        Ok(ExitCode::SUCCESS)
    }
}
