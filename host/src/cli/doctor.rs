//! `hookbox doctor`: prove that the guard is live, or say why it is not.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anstream::println;
use anyhow::Result;
use serde::Serialize;

use super::terminal::{self, BAD, BOLD, GOOD, WARN};
use super::{agents, block_on, hosting};
use crate::agent::Agent;
use crate::agent::install::{self, Checkup, Finding, Level, Needs};
use crate::model::TrustState;
use crate::model::text::printable;
use crate::sandbox::Sandbox;
use crate::trust::{Inventory, Listed, Places};

/// Check that your agents call hookbox here, and that it stops what it should
#[derive(clap::Args)]
pub(super) struct Args {
    /// The agent [default: all that are set up]
    agent: Option<Agent>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report {
    ok: bool,
    findings: Vec<Row>,
}

#[derive(Serialize)]
struct Row {
    agent: Option<Agent>,
    #[serde(flatten)]
    finding: Finding,
}

impl Args {
    pub fn execute(self, places: &Places) -> Result<ExitCode> {
        let project = hosting::start_dir()?;
        let (mut general, guards_shell) = approvals(places, &project);
        general.extend(sandbox());

        let mut findings = Vec::new();
        let mut is_installed = false;
        for &agent in Agent::ALL
            .iter()
            .filter(|agent| self.agent.is_none_or(|only| only == **agent))
        {
            let checkup = examine(places, agent, &project, guards_shell)?;
            is_installed |= checkup.is_installed;
            findings.extend(checkup.findings.into_iter().map(|finding| Row {
                agent: Some(agent),
                finding,
            }));
        }
        if !is_installed {
            let fix = format!(
                "run `hookbox install {}`",
                self.agent
                    .map_or("claude` or `hookbox install codex", Agent::name)
            );
            general.insert(
                0,
                Finding::problem("registration", "no agent calls hookbox", fix),
            );
        }
        findings.extend(general.into_iter().map(|finding| Row {
            agent: None,
            finding,
        }));

        let report = Report {
            ok: findings
                .iter()
                .all(|row| row.finding.level < Level::Problem),
            findings,
        };
        if self.json {
            terminal::print_json(&report)?;
        } else {
            for rows in report
                .findings
                .chunk_by(|one, next| one.agent == next.agent)
            {
                let title = rows[0].agent.map_or("hookbox", |agent| {
                    agents::profile(places, agent).client().title()
                });
                println!("{BOLD}{title}{BOLD:#}");
                rows.iter().for_each(|row| show(&row.finding));
            }
        }
        Ok(if report.ok {
            ExitCode::SUCCESS
        } else {
            ExitCode::FAILURE
        })
    }
}

fn examine(places: &Places, agent: Agent, project: &Path, guards_shell: bool) -> Result<Checkup> {
    let profile = agents::profile(places, agent);
    // A store that cannot be read is a finding of its own.
    let needs = agents::needs(places, agent).unwrap_or_else(|_| Needs::basic());
    let mut checkup = Checkup::of(
        &*profile.client(),
        project,
        &agents::launcher(places.as_arguments())?,
        &needs,
    );
    let install = format!("run `hookbox install {agent}`");
    if let Some(gate) = &checkup.gate {
        let mut live = block_on(install::probe(gate, project, guards_shell, &install))?;
        if live.level == Level::Ok
            && checkup
                .findings
                .iter()
                .any(|finding| finding.level == Level::Problem)
        {
            live.message = "the registered command works when it is called".into();
        }
        checkup.findings.push(live);
    } else if !checkup.is_installed && profile.user.exists() {
        checkup.findings.insert(
            0,
            Finding::warning("registration", "hookbox is not installed", install),
        );
    }
    Ok(checkup)
}

/// What awaits approval here, and whether `shell-guard` is on.
fn approvals(places: &Places, project: &Path) -> (Vec<Finding>, bool) {
    const TRUST: &str = "run `hookbox trust`";
    let inventory = match Inventory::take(places, project) {
        Ok(inventory) => inventory,
        Err(error) => {
            return (
                vec![Finding::problem(
                    "approvals",
                    error.to_string(),
                    "do as that says",
                )],
                false,
            );
        }
    };
    let mut findings = vec![store(&places.store)];
    findings.extend(
        inventory.problems.iter().map(|problem| {
            Finding::problem("approvals", problem, format!("mend that, then {TRUST}"))
        }),
    );
    let pending = |file: &PathBuf| {
        Finding::warning(
            "approvals",
            format!("{} has changes that await approval", file.display()),
            TRUST,
        )
    };
    findings.extend(inventory.pending.iter().map(pending));
    findings.extend(inventory.skipped.iter().map(|skipped| {
        Finding::warning(
            "approvals",
            format!(
                "a handler of {} does not run: {}",
                skipped.source, skipped.reason
            ),
            format!("mend that, then {TRUST}"),
        )
    }));
    for Listed {
        info,
        events,
        command,
        ..
    } in &inventory.hooks
    {
        let about = |what| format!("{} {what}", info.name);
        findings.extend(match info.state {
            TrustState::Modified => Some(Finding::problem(
                "approvals",
                about("has changed since it was approved"),
                TRUST,
            )),
            TrustState::Untrusted => Some(Finding::warning(
                "approvals",
                about("is not approved, and does not run"),
                TRUST,
            )),
            _ if command.is_some() && events.is_empty() => Some(Finding::warning(
                "approvals",
                about("is on an event that no agent is known to send"),
                format!("`hookbox check` on {} suggests a name", info.source),
            )),
            _ if command.is_some() && events == &["WorktreeCreate"] => Some(Finding::warning(
                "approvals",
                about("is never called"),
                "keep `WorktreeCreate` handlers in the agent's settings",
            )),
            _ => None,
        });
    }
    if findings.len() == 1 {
        findings.push(Finding::ok("approvals", "nothing awaits approval"));
    }
    let guards_shell =
        |hook: &Listed| hook.info.source == "builtin:shell-guard" && hook.info.is_runnable();
    (findings, inventory.hooks.iter().any(guards_shell))
}

fn store(path: &Path) -> Finding {
    let nearest = path
        .ancestors()
        .find(|folder| folder.exists())
        .unwrap_or(path);
    match tempfile::tempfile_in(nearest).and_then(|mut file| file.write_all(b"room")) {
        Ok(()) => Finding::ok("store", format!("the store is {}", path.display())),
        Err(error) => {
            let message = format!("the store {} cannot be written: {error}", path.display());
            Finding::problem("store", message, "make room there, or make it writable")
        }
    }
}

fn sandbox() -> Vec<Finding> {
    match Sandbox::default().probe() {
        Ok(support) => {
            let limit =
                |limit: &&str| Finding::warning("sandbox", *limit, "a newer kernel lifts this");
            let enforced = Finding::ok(
                "sandbox",
                format!(
                    "the sandbox for commands is enforced by {}",
                    support.mechanism
                ),
            );
            [enforced]
                .into_iter()
                .chain(support.limits.iter().map(limit))
                .collect()
        }
        Err(error) => vec![Finding::warning(
            "sandbox",
            error.to_string(),
            "use a kernel with Landlock enabled; plugins do not need it",
        )],
    }
}

pub(super) fn show(finding: &Finding) {
    let (style, label) = match finding.level {
        Level::Ok => (GOOD, "ok"),
        Level::Warning => (WARN, "warning"),
        Level::Problem => (BAD, "problem"),
    };
    println!(
        "  {style}{label:8}{style:#} {}",
        printable(&finding.message)
    );
    if let Some(fix) = &finding.fix {
        println!("  {:8} To mend it: {}", "", printable(fix));
    }
}
