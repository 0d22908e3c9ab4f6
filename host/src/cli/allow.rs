//! `hookbox allow`: the way past one false positive.

use std::process::ExitCode;

use anyhow::{Context, Result};

use super::log::describe;
use super::terminal::{self, Consent};
use crate::model::RecordId;
use crate::model::text::printable;
use crate::trust::Places;
use crate::trust::log::{Reader, RunLog};
use crate::trust::pardon::{LIFETIME, PardonBox, pardonable};

/// Let one blocked call through, the next time that it is tried
#[derive(clap::Args)]
pub(super) struct Args {
    /// The id in the block's message, or in `hookbox log`
    #[arg(value_name = "RECORD-ID")]
    id: RecordId,
    #[command(flatten)]
    consent: Consent,
}

impl Args {
    pub fn execute(self, places: &Places) -> Result<ExitCode> {
        let mut reader = Reader::new(&RunLog::new(places));
        let bytes = reader.read().context("the log cannot be read")?;
        let lines = reader.lines(&bytes);
        let (line, fingerprint) = pardonable(&lines, self.id)?;

        let objectors = line.calls.iter().filter(|call| line.is_block(call));
        let account: String = objectors.map(|call| describe(line, call)).collect();
        terminal::print(&format!("In {}:\n{account}", printable(&line.project)))?;
        self.consent.require("Let this exact call through once?")?;
        PardonBox::new(places)
            .grant(fingerprint)
            .context("the decision could not be stored")?;
        let minutes = LIFETIME.as_secs() / 60;
        terminal::print(&format!(
            "Allowed once. Have the agent try the same call again within {minutes} minutes.\n"
        ))?;
        Ok(ExitCode::SUCCESS)
    }
}
