//! `hookbox test`: a plugin's cases, through the real host.

mod cases;
mod expect;
mod report;
mod stimulus;
mod world;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use super::terminal::{self, BAD, GOOD};
use super::trial::{self, Bench, Candidate, Observation};
use crate::agent::Agent;
use crate::engine::{Hook, Host};
use crate::model::{Grant, Grants, Json, Seam};
use crate::wasm::{PluginError, Runtime};
use cases::Case;
use report::{Report, StepReport};
use stimulus::Turn;
use world::World;

/// Run a plugin's cases, as each agent would send them
#[derive(clap::Args)]
pub(super) struct Args {
    /// The folder with cases.toml and plugin.wasm
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// Test this file or builtin:NAME instead of plugin.wasm
    #[arg(long, value_name = "SOURCE")]
    plugin: Option<PathBuf>,
    /// Run only the cases whose name contains this
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    /// Send only this agent's events
    #[arg(long)]
    agent: Option<Agent>,
    /// Give a grant that reaches this machine, such as env=NAME
    #[arg(long = "grant", value_name = "GRANT")]
    grants: Vec<Grant>,
    /// Also show the outcomes and logs of cases that pass
    #[arg(long, short)]
    verbose: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

struct Runner<'a> {
    args: &'a Args,
    candidate: Candidate,
    runtime: Runtime,
    /// For each config and set of grants that a case asks for.
    prepared: BTreeMap<(String, Grants), Prepared>,
}

#[derive(Clone)]
struct Prepared {
    /// Or why its `init` failed, which a case may expect.
    hook: Result<Hook, String>,
    grants: Grants,
}

impl Args {
    pub fn execute(self) -> Result<ExitCode> {
        let mut cases = cases::read(&self.dir)?;
        cases.retain(|case| {
            self.filter
                .as_ref()
                .is_none_or(|filter| case.name.contains(filter))
        });
        let candidate = Candidate::read(self.plugin.as_ref().unwrap_or(&self.dir))?;
        let runner = Runner {
            args: &self,
            candidate,
            runtime: Runtime::one_shot(),
            prepared: BTreeMap::new(),
        };
        let reports = super::block_on(runner.run_all(&cases))??;
        ensure!(
            !reports.is_empty(),
            "no case was run; check --filter and --agent"
        );

        let failed = reports.iter().filter(|report| !report.passed).count();
        let passed = reports.len() - failed;
        if self.json {
            terminal::print_json(
                &serde_json::json!({"passed": passed, "failed": failed, "cases": reports}),
            )?;
        } else {
            let style = if failed == 0 { GOOD } else { BAD };
            terminal::print(&format!(
                "\n{style}{passed} passed, {failed} failed{style:#}\n"
            ))?;
        }
        Ok(ExitCode::from(u8::from(failed > 0)))
    }
}

impl Runner<'_> {
    async fn run_all(mut self, cases: &[Case]) -> Result<Vec<Report<'_>>> {
        let mut reports = Vec::new();
        for case in cases {
            let can_send = |agent: &Agent| {
                case.steps
                    .iter()
                    .all(|step| step.stimulus.payload(*agent, Turn::default()).is_some())
            };
            let mut agents = case.setting.agents.clone().unwrap_or(Agent::ALL.into());
            agents.retain(can_send);
            ensure!(
                !agents.is_empty(),
                "in {:?}: none of its `agents` sends such events",
                case.name
            );
            agents.retain(|agent| self.args.agent.is_none_or(|only| only == *agent));
            for agent in agents {
                let report = self
                    .run(case, agent)
                    .await
                    .with_context(|| format!("in {:?}", case.name))?;
                if !self.args.json {
                    let mut text = String::new();
                    report.write(&mut text, self.args.verbose)?;
                    terminal::print(&text)?;
                }
                reports.push(report);
            }
        }
        Ok(reports)
    }

    async fn run<'a>(&mut self, case: &'a Case, agent: Agent) -> Result<Report<'a>> {
        let Prepared { hook, grants } = self.prepare(case)?.clone();
        let world = World::new(&grants, &case.setting.files)?;
        let bench = Bench::new(
            Host::builder()
                .workspace(world.workspace())
                .hooks(hook.clone()),
        );
        let session = bench
            .host
            .session("test")
            .with_history(case.setting.history.clone());

        let mut report = Report {
            name: &case.name,
            agent,
            passed: true,
            steps: Vec::new(),
            is_sequence: case.steps.len() > 1,
        };
        let mut turn = Turn::default();
        for step in &case.steps {
            let payload = step
                .stimulus
                .payload(agent, turn)
                .context("the agent has no such event")?;
            let event = agent.parse(world.enter(&payload).as_str(), None)?;
            let seam = event.seam();
            let seen = match &hook {
                Ok(_) => world.leave(bench.observe(&session, event).await),
                Err(cause) => Observation::error(cause),
            };
            turn = match seam {
                Seam::Stop if seen.result == "continue" => Turn {
                    is_continued: true,
                    ..turn
                },
                Seam::Stop => Turn {
                    number: turn.number + 1,
                    is_continued: false,
                },
                Seam::Input => Turn {
                    is_continued: false,
                    ..turn
                },
                _ => turn,
            };
            let differences = step.expectation.differences(&seen);
            report.passed = differences.is_empty();
            report.steps.push(StepReport { seen, differences });
            if !report.passed {
                break;
            }
        }
        Ok(report)
    }

    fn prepare(&mut self, case: &Case) -> Result<&Prepared> {
        let config = Json::from_serialize(&case.setting.config)?;
        let asked = &self.candidate.inspection.grants() | &case.setting.grants;
        let new = match self.prepared.entry((config.to_string(), asked.clone())) {
            Entry::Occupied(known) => return Ok(known.into_mut()),
            Entry::Vacant(new) => new,
        };
        let grants = trial::allowed_grants(asked, &self.args.grants, World::contains);
        let world = World::new(&grants, &case.setting.files)?;
        let hook = match self
            .candidate
            .prepare(config, grants.clone(), world.workspace())
        {
            Ok(plugin) => Ok(plugin.hook(&self.runtime)),
            Err(error) => match error.downcast_ref() {
                Some(PluginError::Init(cause)) => Err(format!("while starting, it {cause}")),
                _ => return Err(error),
            },
        };
        Ok(new.insert(Prepared { hook, grants }))
    }
}
