//! `hookbox allow`: the way past one false positive.

use std::process::ExitCode;

use anyhow::{Context, Result, bail};

use super::log::describe;
use super::terminal::{self, Consent};
use crate::model::text::printable;
use crate::model::{Layer, RecordId};
use crate::trust::Places;
use crate::trust::log::{Reader, RunLog};
use crate::trust::pardon::{LIFETIME, PardonBox};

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
        let id = self.id;
        let mut reader = Reader::new(&RunLog::new(places));
        let bytes = reader.read().context("the log cannot be read")?;
        let lines = reader.lines(&bytes);
        let Some(line) = lines
            .iter()
            .rfind(|line| line.calls.iter().any(|call| call.id == id))
        else {
            bail!("the log has no record {id}; `hookbox log --blocked` lists the recent blocks");
        };
        let Some(objection) = &line.objection else {
            bail!("record {id} stopped no call or prompt, so there is nothing to allow");
        };
        let objectors: Vec<_> = line
            .calls
            .iter()
            .filter(|call| line.is_block(call))
            .collect();
        if let Some(managed) = objectors.iter().find(|call| call.layer == Layer::Managed) {
            bail!(
                "{} is a managed hook, which only an administrator can override",
                printable(&managed.hook)
            );
        }

        let account: String = objectors.iter().map(|call| describe(line, call)).collect();
        terminal::print(&format!("In {}:\n{account}", printable(&line.project)))?;
        self.consent.require("Let this exact call through once?")?;
        PardonBox::new(places)
            .grant(objection.fingerprint)
            .context("the decision could not be stored")?;
        let minutes = LIFETIME.as_secs() / 60;
        terminal::print(&format!(
            "Allowed once. Have the agent try the same call again within {minutes} minutes.\n"
        ))?;
        Ok(ExitCode::SUCCESS)
    }
}
