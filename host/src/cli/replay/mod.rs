//! `hookbox replay`: what a candidate plugin would have changed about past events.

mod events;
mod report;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use super::trial::{self, Bench, Candidate, Observation};
use super::{hosting, terminal};
use crate::agent::Agent;
use crate::engine::{Hook, Host, Session};
use crate::model::{Event, Grant, Json, Layer, Workspace};
use crate::trust::{Places, Recording};
use crate::wasm::Runtime;
use report::Report;

/// Run past events through a candidate plugin, and show what would change
#[derive(clap::Args)]
pub(super) struct Args {
    /// A .wasm file, a folder with plugin.wasm, or builtin:NAME
    candidate: PathBuf,
    /// Files or folders of events [default: those that `record_events = true` kept]
    events: Vec<PathBuf>,
    /// Compare with this plugin alone, instead of those that are approved here
    #[arg(long, value_name = "SOURCE")]
    against: Option<PathBuf>,
    /// The configuration, as TOML [default: that of the approved plugin of the same name]
    #[arg(long, value_name = "TOML")]
    config: Option<toml::Table>,
    /// Give a grant that reaches this machine, such as read=project
    #[arg(long = "grant", value_name = "GRANT")]
    grants: Vec<Grant>,
    /// The sender of events that hookbox did not record
    #[arg(long, default_value = "claude")]
    agent: Agent,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// One set of hooks, and the sessions that it has seen so far.
struct Side {
    bench: Bench,
    sessions: HashMap<String, Session>,
}

impl Args {
    pub fn execute(self, places: &Places) -> Result<ExitCode> {
        let candidate = Candidate::read(&self.candidate)?;
        let files = self.files(places)?;
        let plan = hosting::plan(places, None)?.without_side_effects();
        let (here, runtime, cap) = (
            plan.workspace(),
            Runtime::one_shot(),
            plan.max_stop_continuations(),
        );

        let name = candidate
            .inspection
            .manifest
            .as_ref()
            .map(|manifest| manifest.name.as_str());
        let config = match &self.config {
            Some(table) => Json::from_serialize(table)?,
            None => Json::parse(name.and_then(|name| plan.config_of(name)).unwrap_or("{}"))?,
        };
        let load = |candidate: &Candidate| -> Result<Hook> {
            let grants = trial::allowed_grants(
                candidate.inspection.grants(),
                &self.grants,
                trial::stays_in_the_host,
            );
            Ok(candidate
                .prepare(config.clone(), grants, here.clone())?
                .hook(&runtime))
        };
        let (before, after) = match &self.against {
            Some(source) => (
                vec![load(&Candidate::read(source)?)?],
                vec![load(&candidate)?],
            ),
            None => {
                let approved = plan.into_hooks(&runtime);
                (
                    approved.clone(),
                    with_candidate(approved, load(&candidate)?),
                )
            }
        };

        let sides = [before, after].map(|hooks| Side {
            bench: Bench::new(Host::builder().max_stop_continuations(cap).hooks(hooks)),
            sessions: HashMap::new(),
        });
        let report = super::block_on(self.replay(&files, &here, sides))??;
        ensure!(report.events > 0, "there is no readable event to replay");
        if self.json {
            terminal::print_json(&report)?;
        } else {
            terminal::print(&report.to_string())?;
        }
        Ok(ExitCode::SUCCESS)
    }

    fn files(&self, places: &Places) -> Result<Vec<PathBuf>> {
        if !self.events.is_empty() {
            return events::files(&self.events);
        }
        let recorded = Vec::from_iter(
            Recording::new(places)
                .files()
                .into_iter()
                .filter(|file| Path::exists(file)),
        );
        ensure!(
            !recorded.is_empty(),
            "no events have been recorded. Name a file or folder of events, or put `record_events = true` \
             at the top of {} and run `hookbox trust`",
            places.config_dir.join("hookbox.toml").display()
        );
        Ok(recorded)
    }

    async fn replay(
        &self,
        files: &[PathBuf],
        here: &Workspace,
        [mut before, mut after]: [Side; 2],
    ) -> Result<Report> {
        let mut report = Report::default();
        for file in files {
            for (source, entry) in events::entries(file)? {
                match entry
                    .context("it is not valid JSON")
                    .and_then(|entry| events::event(entry, self.agent, here))
                {
                    Ok(event) => report.add(
                        source,
                        &event,
                        before.observe(&event).await,
                        after.observe(&event).await,
                    ),
                    Err(error) => {
                        report.unreadable += 1;
                        terminal::note(&format!("{source} is left out: {error:#}"));
                    }
                }
            }
        }
        Ok(report)
    }
}

/// `hooks` with `candidate` in the place of the one of its name, or else at the end.
fn with_candidate(mut hooks: Vec<Hook>, candidate: Hook) -> Vec<Hook> {
    match hooks
        .iter_mut()
        .find(|hook| hook.info().name == candidate.info().name)
    {
        Some(old) => *old = candidate.described(|info| info.layer = old.info().layer),
        None => hooks.push(candidate.described(|info| info.layer = Layer::Project)),
    }
    hooks
}

impl Side {
    async fn observe(&mut self, event: &Event) -> Observation {
        let known = self.sessions.entry(event.session().into());
        let session = known.or_insert_with(|| self.bench.host.session(event.session()));
        self.bench.observe(session, event.clone()).await
    }
}
