//! `hookbox list`: every hook here, and whether it runs.

use std::fmt::Write;
use std::process::ExitCode;

use anyhow::Result;

use super::terminal::{self, BAD, DIM, GOOD, WARN, current_dir};
use crate::model::TrustState;
use crate::model::text::printable;
use crate::trust::{Inventory, Places};

/// List the hooks here, with their layers and trust states
#[derive(clap::Args)]
pub(super) struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn execute(self, places: &Places) -> Result<ExitCode> {
        let inventory = Inventory::take(places, &current_dir()?)?;
        if self.json {
            terminal::print_json(&inventory)?;
        } else {
            terminal::print(&table(&inventory)?)?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn table(inventory: &Inventory) -> Result<String> {
    let mut out = String::new();
    let width = inventory
        .hooks
        .iter()
        .map(|hook| hook.info.name.len())
        .fold("NAME".len(), usize::max);
    writeln!(
        out,
        "{DIM}{:width$}  STATE      LAYER    SOURCE{DIM:#}",
        "NAME"
    )?;
    for hook in &inventory.hooks {
        let info = &hook.info;
        let style = match info.state {
            TrustState::Managed | TrustState::Trusted => GOOD,
            TrustState::Modified | TrustState::Untrusted => WARN,
            TrustState::Disabled => DIM,
        };
        let event = hook
            .command
            .as_ref()
            .and(hook.events.first())
            .map(|event| format!("on {event}"));
        let agent = hook.agent.map(|agent| format!("{agent} only"));
        let notes: Vec<_> = event
            .into_iter()
            .chain(agent)
            .chain(hook.grants.iter().map(ToString::to_string))
            .collect();
        let notes = if notes.is_empty() {
            String::new()
        } else {
            format!(" ({})", notes.join(", "))
        };
        let (name, source, notes) = (
            printable(&info.name),
            printable(&info.source),
            printable(&notes),
        );
        writeln!(
            out,
            "{name:width$}  {style}{:9}{style:#}  {:7}  {source}{DIM}{notes}{DIM:#}",
            info.state, info.layer
        )?;
    }
    for skipped in &inventory.skipped {
        writeln!(
            out,
            "{WARN}skipped{WARN:#}: {}, {}",
            printable(&skipped.source),
            printable(&skipped.reason)
        )?;
    }
    for problem in &inventory.problems {
        writeln!(out, "{BAD}error{BAD:#}: {}", printable(problem))?;
    }
    for file in &inventory.pending {
        writeln!(
            out,
            "A change in {} awaits approval; run `hookbox trust`.",
            printable(&file.to_string_lossy())
        )?;
    }
    Ok(out)
}
