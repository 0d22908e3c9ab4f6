//! `hookbox inspect`: what a plugin is and what it could do, without running it.

use std::fmt::{Display, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;

use super::terminal::{self, BOLD, DIM};
use super::trial::Candidate;
use crate::model::text::printable;
use crate::model::{Filter, Subscriptions};
use crate::trust;
use crate::wasm::Limits;

/// Show a plugin's hash, manifest, families, imports and powers, without running it
#[derive(clap::Args)]
pub(super) struct Args {
    /// A .wasm file, a folder with plugin.wasm, or builtin:NAME
    #[arg(default_value = ".")]
    source: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn execute(self) -> Result<ExitCode> {
        let Candidate {
            wasm,
            digest,
            inspection,
        } = Candidate::read(&self.source)?;
        let manifest = inspection.manifest.as_ref();
        let (grants, limits) = (inspection.grants(), inspection.limits());
        let mut powers = trust::powers(&inspection.subscriptions);
        powers.extend(
            grants
                .iter()
                .map(|grant| format!("{} [{grant}]", grant.describe())),
        );
        let problem = inspection
            .check_grants(&grants)
            .err()
            .map(|error| error.to_string());

        if self.json {
            terminal::print_json(&json!({
                "sha256": digest.to_string(),
                "bytes": wasm.len(),
                "manifest": manifest.map(|manifest| {
                    json!({"name": manifest.name, "version": manifest.version, "description": manifest.description})
                }),
                "families": inspection.families,
                "init": inspection.has_init(),
                "subscriptions": inspection.subscriptions,
                "imports": inspection.imports,
                "exports": inspection.exports,
                "grants": grants,
                "limits": limits,
                "powers": powers,
                "problem": problem,
            }))?;
            return Ok(ExitCode::SUCCESS);
        }

        let mut out = String::new();
        match manifest {
            Some(manifest) => {
                let version = printable(manifest.version.as_deref().unwrap_or_default());
                writeln!(out, "{BOLD}{}{BOLD:#} {version}", manifest.name)?;
                manifest
                    .description
                    .iter()
                    .try_for_each(|text| writeln!(out, "{}", printable(text)))?;
            }
            None => writeln!(
                out,
                "It has no manifest, so it is subscribed to all that it exports."
            )?,
        }
        writeln!(out)?;
        let raised = limits
            .above(&Limits::default())
            .map(|(key, asked, usual)| format!("{key} = {asked} (usually {usual})"));
        let (wasi, own): (Vec<_>, _) = inspection
            .imports
            .iter()
            .cloned()
            .partition(|name| name.starts_with("wasi:"));
        let families = inspection
            .families
            .iter()
            .map(|family| family.name())
            .chain(inspection.has_init().then_some("init"));
        for (label, lines) in [
            ("sha256", vec![digest.to_string()]),
            ("size", vec![format!("{} bytes", wasm.len())]),
            ("exports", vec![list(families)]),
            ("runs at", calls(&inspection.subscriptions)),
            ("imports", [own, wasi].concat()),
            ("limits", raised.collect()),
            ("it can", powers),
            ("problem", Vec::from_iter(problem)),
        ] {
            for (index, line) in lines.iter().enumerate() {
                let label = if index == 0 { label } else { "" };
                writeln!(out, "{DIM}{label:8}{DIM:#} {}", printable(line))?;
            }
        }
        writeln!(
            out,
            "\nIt has no network, and no files or environment beyond those above."
        )?;
        terminal::print(&out)?;
        Ok(ExitCode::SUCCESS)
    }
}

/// A line for each family that is subscribed.
fn calls(subscriptions: &Subscriptions) -> Vec<String> {
    fn filter(family: &str, Filter { at, tools }: &Filter<impl Display>) -> String {
        let tools = if tools.is_any() {
            String::new()
        } else {
            format!(", for the tools `{tools}`")
        };
        format!("{family}: {}{tools}", list(at))
    }
    let Subscriptions {
        guardrail,
        middleware,
        injector,
        stop_hook,
        observer,
        ..
    } = subscriptions;
    let lines = [
        guardrail.as_ref().map(|at| filter("guardrail", at)),
        middleware.as_ref().map(|at| filter("middleware", at)),
        injector.as_ref().map(|on| {
            let input = on
                .input
                .as_ref()
                .map(|pattern| format!(", where the input matches `{}`", pattern.as_str()));
            format!(
                "injector: {}{}",
                list(&on.triggers),
                input.unwrap_or_default()
            )
        }),
        stop_hook.then(|| "stop_hook: the end of a turn".into()),
        observer
            .as_ref()
            .map(|events| format!("observer: the events `{events}`")),
    ];
    lines.into_iter().flatten().collect()
}

fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    Vec::from_iter(items.into_iter().map(|item| item.to_string())).join(", ")
}
