//! `hookbox disable`: the lasting way out of a false positive.

use std::process::ExitCode;

use anyhow::Result;

use super::advice::quoted;
use super::terminal::{NoConsent, current_dir, say};
use crate::model::Layer;
use crate::trust::{Approvals, Places};

/// Switch a hook off for you, without changing any hookbox.toml
#[derive(clap::Args)]
pub(super) struct Args {
    /// Its name, or a source to switch all of its hooks
    name: String,
    #[command(flatten)]
    _consent: NoConsent,
}

impl Args {
    pub fn execute(self, places: &Places) -> Result<ExitCode> {
        let (names, layer) = Approvals::at(places, &current_dir()?)?.switch(&self.name, false)?;
        let reach = if layer == Layer::Project {
            "in this project"
        } else {
            "in all your projects"
        };
        say(format!(
            "Switched off {reach}: {}. `hookbox enable {}` undoes this.",
            names.join(", "),
            quoted(&self.name)
        ))
    }
}
