//! `hookbox install`: register hookbox with an agent.

use std::ffi::OsString;
use std::path;
use std::process::ExitCode;

use anstream::println;
use anyhow::Result;

use super::terminal::GOOD;
use super::{PlaceArgs, agents, doctor, hosting};
use crate::agent::Agent;
use crate::agent::install::{self, Checkup, Drafts, Level, Needs, Scope};
use crate::command::HandlerSpec;
use crate::trust::ACCOUNT_HOME;

/// Register hookbox in an agent's settings
#[derive(clap::Args)]
pub(super) struct Args {
    /// The agent
    agent: Agent,
    /// Write the machine's managed settings, which no project can switch off
    #[arg(long)]
    managed: bool,
    #[command(flatten)]
    mode: agents::Mode,
}

impl Args {
    pub fn execute(self, given: PlaceArgs) -> Result<ExitCode> {
        let for_everyone = managed_flags(&given)?;
        let places = given.resolve()?;
        let scope = Scope::of(self.managed);
        let mut journal = self.mode.journal(&places, scope)?;
        let (flags, needs) = match scope {
            Scope::Managed => (for_everyone, Needs::managed(HandlerSpec::DEFAULT_TIMEOUT)),
            Scope::User => (places.as_arguments(), agents::needs(&places, self.agent)?),
        };
        let (profile, launcher) = (
            agents::profile(&places, self.agent),
            agents::launcher(flags)?,
        );
        let client = profile.client();
        let (title, file) = (client.title(), agents::shown(&client.settings_file(scope)));

        let mut drafts = Drafts::default();
        install::register(&*client, &mut drafts, scope, &launcher, &needs)?;
        let edits = drafts.edits()?;
        if edits.is_empty() {
            println!("hookbox is already installed for {title}; nothing to change.");
        } else {
            agents::show(&edits);
            if edits
                .iter()
                .any(|edit| edit.path != client.settings_file(scope))
            {
                println!(
                    "This includes the trust records without which {title} would skip hookbox."
                );
            }
            if self.mode.dry_run {
                return Ok(ExitCode::SUCCESS);
            }
            self.mode
                .consent
                .require(&format!("Register hookbox with {title}?"))?;
            agents::commit(&mut journal, &profile, edits)?;
            println!("{GOOD}Installed{GOOD:#} in {file}. {title} uses it from its next session.");
            if let (Scope::User, Ok(plan)) = (scope, hosting::plan(&places, None)) {
                hosting::warm_up(&plan);
            }
        }

        let mut findings =
            Checkup::of(&*client, &hosting::start_dir()?, &launcher, &needs).findings;
        if findings.iter().any(|finding| finding.check == "outside") {
            println!(
                "Other hooks still run outside hookbox. `hookbox adopt` moves them into its sandbox."
            );
        }
        findings.retain(|finding| finding.level == Level::Problem);
        findings.iter().for_each(doctor::show);
        Ok(ExitCode::SUCCESS)
    }
}

/// One registration serves every user, so it names only the places that were asked for.
fn managed_flags(given: &PlaceArgs) -> Result<Vec<OsString>> {
    let mut flags = Vec::new();
    if given.home.is_none() {
        flags.extend(["--home".into(), ACCOUNT_HOME.into()]);
    }
    for (flag, folder) in [
        ("--home", &given.home),
        ("--config-dir", &given.config_dir),
        ("--store", &given.store),
        ("--managed-dir", &given.managed_dir),
    ] {
        if let Some(folder) = folder {
            flags.extend([flag.into(), path::absolute(folder)?.into()]);
        }
    }
    Ok(flags)
}
