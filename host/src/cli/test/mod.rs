//! `hookbox test`: a plugin's cases, through the real host.

mod cases;
mod expect;
mod report;
mod stimulus;
mod world;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use walkdir::WalkDir;

use super::terminal::{self, BAD, GOOD};
use super::trial::{self, Bench, Candidate};
use crate::agent::Agent;
use crate::engine::Host;
use crate::model::{Grant, Grants, Json, Seam};
use crate::wasm::{PreparedPlugin, Runtime};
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
    /// For each config and set of grants that a case asks for, the plugin and the grants that it got.
    prepared: BTreeMap<(String, Grants), (PreparedPlugin, Grants)>,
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
        if let (None, Some(source)) = (&self.plugin, newer_source(&self.dir)) {
            terminal::note(&format!(
                "{} is newer than plugin.wasm; run `hookbox build`",
                source.display()
            ));
        }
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
        let (plugin, grants) = self.prepare(case)?.clone();
        let world = World::new(&grants, &case.setting.files)?;
        let bench = Bench::new(
            Host::builder()
                .workspace(world.workspace())
                .hook(plugin.hook(&self.runtime)),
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
            let seen = world.leave(bench.observe(&session, event).await);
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

    fn prepare(&mut self, case: &Case) -> Result<&(PreparedPlugin, Grants)> {
        let config = Json::from_serialize(&case.setting.config)?;
        let asked = &self.candidate.inspection.grants() | &case.setting.grants;
        Ok(
            match self.prepared.entry((config.to_string(), asked.clone())) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => {
                    let grants = trial::allowed_grants(asked, &self.args.grants, World::contains);
                    let world = World::new(&grants, &case.setting.files)?;
                    new.insert((
                        self.candidate
                            .prepare(config, grants.clone(), world.workspace())?,
                        grants,
                    ))
                }
            },
        )
    }
}

/// A source file in `folder` that changed after the plugin was built.
fn newer_source(folder: &Path) -> Option<PathBuf> {
    let modified = |path: &Path| path.metadata().ok()?.modified().ok();
    let built = modified(&folder.join("plugin.wasm"))?;
    let is_own = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !(name.starts_with('.') || name == "target" || name == "node_modules")
    };
    let is_source = |path: &Path| {
        let extension = path.extension().unwrap_or_default();
        path.ends_with("plugin.toml")
            || ["rs", "js", "ts", "py", "c", "h"]
                .iter()
                .any(|known| extension == *known)
    };
    let entries = WalkDir::new(folder)
        .max_depth(4)
        .into_iter()
        .filter_entry(is_own);
    entries
        .flatten()
        .map(walkdir::DirEntry::into_path)
        .find(|path| is_source(path) && modified(path) > Some(built))
}
