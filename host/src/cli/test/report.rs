//! What `hookbox test` prints.

use std::fmt::{self, Write};

use serde::Serialize;

use super::expect::Difference;
use crate::agent::Agent;
use crate::cli::terminal::{BAD, DIM, GOOD};
use crate::cli::trial::Observation;
use crate::model::text::{clip, printable, printable_lines};

const MAX_SHOWN_BYTES: usize = 4 << 10;
const NOT_SUBSCRIBED: &str = "the plugin is not subscribed to this event; see `hookbox inspect`";

/// One case under one agent.
#[derive(Serialize)]
pub(super) struct Report<'a> {
    pub name: &'a str,
    pub agent: Agent,
    pub passed: bool,
    /// The steps up to the first that differs.
    pub steps: Vec<StepReport>,
    #[serde(skip)]
    pub is_sequence: bool,
}

#[derive(Serialize)]
pub(super) struct StepReport {
    #[serde(flatten)]
    pub seen: Observation,
    pub differences: Vec<Difference>,
}

impl Report<'_> {
    pub fn write(&self, out: &mut impl Write, verbose: bool) -> fmt::Result {
        let (style, word) = if self.passed {
            (GOOD, "ok  ")
        } else {
            (BAD, "FAIL")
        };
        let seen = || self.steps.iter().map(|step| &step.seen);
        let cost = match seen()
            .filter_map(|seen| seen.fuel)
            .reduce(u64::saturating_add)
        {
            Some(fuel) => format!(
                "{fuel} fuel, {} µs",
                seen().map(|seen| seen.duration_us).sum::<u64>()
            ),
            None => "not called".into(),
        };
        writeln!(
            out,
            "{style}{word}{style:#} {:6} {} {DIM}({cost}){DIM:#}",
            self.agent,
            printable(self.name)
        )?;

        for (StepReport { seen, differences }, number) in self.steps.iter().zip(1..) {
            if differences.is_empty() && !verbose {
                continue;
            }
            if self.is_sequence {
                writeln!(out, "     step {number}")?;
            }
            for Difference {
                key,
                expected,
                actual,
            } in differences
            {
                let subject = if *key == "expect" {
                    String::new()
                } else {
                    format!("{key} ")
                };
                detail(out, "expected", &format!("{subject}{expected}"))?;
                detail(out, "got", actual)?;
            }
            if !differences.is_empty() && seen.fuel.is_none() && seen.result != "error" {
                detail(out, "cause", NOT_SUBSCRIBED)?;
            }
            if verbose {
                detail(out, "result", seen.result)?;
                let rewritten = seen.rewritten.as_ref().map(ToString::to_string);
                for (label, text) in [
                    ("reason", &seen.reason),
                    ("rewrite", &rewritten),
                    ("context", &seen.context),
                ] {
                    text.iter().try_for_each(|text| detail(out, label, text))?;
                }
            }
            seen.logs
                .iter()
                .try_for_each(|line| detail(out, "log", line))?;
        }
        Ok(())
    }
}

fn detail(out: &mut impl Write, label: &str, text: &str) -> fmt::Result {
    let text = clip(printable_lines(text.trim_end()).into(), MAX_SHOWN_BYTES);
    writeln!(
        out,
        "       {DIM}{label:8}{DIM:#} {}",
        text.replace('\n', &format!("\n{:16}", ""))
    )
}
