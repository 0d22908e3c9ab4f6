//! `hookbox remove`: takes an entry out of its file and out of force.

use std::process::ExitCode;

use anyhow::Result;

use super::terminal::{NoConsent, current_dir, say};
use crate::trust::{Approvals, Places};

/// Remove a plugin or a hooks file
#[derive(clap::Args)]
pub(super) struct Args {
    /// Its name or its source, as `hookbox list` shows them
    name: String,
    /// Look only among the hooks for all your projects
    #[arg(long)]
    user: bool,
    #[command(flatten)]
    _consent: NoConsent,
}

impl Args {
    pub fn execute(self, places: &Places) -> Result<ExitCode> {
        let (source, file) =
            Approvals::at(places, &current_dir()?)?.remove(&self.name, self.user)?;
        say(format!("Removed {source} from {}.", file.display()))
    }
}
