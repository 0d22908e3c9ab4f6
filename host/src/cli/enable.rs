//! `hookbox enable`: undoes `disable`.

use std::process::ExitCode;

use anyhow::Result;

use super::terminal::{NoConsent, current_dir, say};
use crate::trust::{Approvals, Places};

/// Switch a hook on again, as it was approved
#[derive(clap::Args)]
pub(super) struct Args {
    /// Its name, or a source to switch all of its hooks
    name: String,
    #[command(flatten)]
    _consent: NoConsent,
}

impl Args {
    pub fn execute(self, places: &Places) -> Result<ExitCode> {
        let (names, _) = Approvals::at(places, &current_dir()?)?.switch(&self.name, true)?;
        say(format!("Switched on: {}.", names.join(", ")))
    }
}
