//! `hookbox uninstall`: put an agent's settings back.

use std::process::ExitCode;

use anstream::println;
use anyhow::Result;

use super::terminal::{GOOD, WARN};
use super::{agents, hosting};
use crate::agent::Agent;
use crate::agent::install::adoption::Layers;
use crate::agent::install::{Adoption, Journal, Profile, Removal, Scope};
use crate::model::text::printable;
use crate::trust::Places;

/// Take hookbox out of an agent's settings, and give back the hooks that it adopted
#[derive(clap::Args)]
pub(super) struct Args {
    /// The agent [default: all]
    agent: Option<Agent>,
    /// Undo `install --managed`
    #[arg(long)]
    managed: bool,
    #[command(flatten)]
    mode: agents::Mode,
}

impl Args {
    pub fn execute(self, places: &Places) -> Result<ExitCode> {
        let scope = Scope::of(self.managed);
        let mut journal = self.mode.journal(places, scope)?;
        let mut profiles = agents::profiles(places, &journal);
        profiles.retain(|profile| self.agent.is_none_or(|agent| agent == profile.agent));
        // One agent's broken settings do not keep hookbox in the other's.
        let results: Vec<_> = profiles
            .iter()
            .map(|profile| self.remove(places, &mut journal, profile, scope))
            .collect();
        results.into_iter().collect::<Result<()>>()?;
        Ok(ExitCode::SUCCESS)
    }

    fn remove(
        &self,
        places: &Places,
        journal: &mut Journal,
        profile: &Profile,
        scope: Scope,
    ) -> Result<()> {
        let client = profile.client();
        let (title, project) = (client.title(), hosting::start_dir()?);
        let strays = match scope {
            Scope::User => Adoption::on_disk(
                &*client,
                Layers {
                    user: &places.config_dir,
                    project: &project,
                },
            ),
            Scope::Managed => Vec::new(),
        };
        let Removal {
            edits,
            adoptions,
            untrusted,
        } = Removal::plan(&*client, journal, scope, strays)?;
        agents::show(&edits);
        if edits.is_empty() {
            println!(
                "hookbox is not in {}; nothing to change.",
                agents::shown(&client.settings_file(scope))
            );
        }
        if self.mode.dry_run {
            return Ok(());
        } else if !edits.is_empty() {
            self.mode
                .consent
                .require(&format!("Remove hookbox from {title}?"))?;
            agents::commit(journal, profile, edits)?;
            println!("{GOOD}Uninstalled{GOOD:#} from {title}.");
        }
        for (path, hook) in untrusted {
            let (path, hook) = (agents::shown(&path), printable(&hook));
            println!(
                "{WARN}{title} will skip this until you trust it there (/hooks){WARN:#}, in {path}: {hook}"
            );
        }
        for adoption in &adoptions {
            agents::withdraw(places, adoption)?;
        }
        Ok(journal.close(profile)?)
    }
}
