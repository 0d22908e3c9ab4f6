//! What a candidate would change.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use crate::cli::terminal::{BOLD, DIM};
use crate::cli::trial::Observation;
use crate::model::Event;
use crate::model::text::{clip, printable};

const MAX_SHOWN_BYTES: usize = 200;

#[derive(Default, Serialize)]
pub(super) struct Report {
    pub events: usize,
    pub unreadable: usize,
    pub changes: Vec<Change>,
    pub fuel_before: Fuel,
    pub fuel_after: Fuel,
}

/// An event with two different outcomes.
#[derive(Serialize)]
pub(super) struct Change {
    source: String,
    event: String,
    tool: Option<String>,
    /// The command, a path or the start of the prompt.
    summary: Option<String>,
    before: Observation,
    after: Observation,
}

#[derive(Default, Serialize)]
pub(super) struct Fuel {
    total: u64,
    /// The most for one event.
    max: u64,
}

impl Fuel {
    fn add(&mut self, seen: &Observation) {
        let fuel = seen.fuel.unwrap_or_default();
        *self = Self {
            total: self.total.saturating_add(fuel),
            max: self.max.max(fuel),
        };
    }
}

impl Report {
    pub fn add(&mut self, source: String, event: &Event, before: Observation, after: Observation) {
        self.events += 1;
        self.fuel_before.add(&before);
        self.fuel_after.add(&after);
        // A reworded reason is no other verdict.
        if (before.result, &before.rewritten, &before.context)
            == (after.result, &after.rewritten, &after.context)
        {
            return;
        }
        let action = event.action();
        let path = action
            .writes
            .first()
            .map(|file| &file.path)
            .or(action.reads.first());
        let summary = (action
            .command
            .as_ref()
            .or(path)
            .or(action.url.as_ref())
            .cloned())
        .or(event.message().map(Into::into));
        self.changes.push(Change {
            source,
            event: event.name().into(),
            tool: event.tool().map(|tool| tool.name().into()),
            summary: summary.map(|text| clip(text, MAX_SHOWN_BYTES)),
            before,
            after,
        });
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let shown = |text: &str| clip(printable(text).into(), MAX_SHOWN_BYTES);
        let mut counts = BTreeMap::<_, usize>::new();
        for Change {
            source,
            event,
            tool,
            summary,
            before,
            after,
        } in &self.changes
        {
            let kind = match (before.result, after.result) {
                (old, new) if old != new => format!("{old} -> {new}"),
                _ if before.rewritten != after.rewritten => "another rewrite".into(),
                _ => "other context".into(),
            };
            let what = Vec::from_iter(
                [event]
                    .into_iter()
                    .chain(tool)
                    .chain(summary)
                    .map(|text| shown(text)),
            );
            writeln!(
                out,
                "{BOLD}{kind}{BOLD:#}  {} {DIM}({}){DIM:#}",
                what.join(" "),
                printable(source)
            )?;
            for (label, seen) in [("before", before), ("after", after)] {
                let rewritten = seen.rewritten.as_ref().map(|json| json.as_str());
                if let Some(text) = seen
                    .reason
                    .as_deref()
                    .or(rewritten)
                    .or(seen.context.as_deref())
                {
                    writeln!(out, "    {DIM}{label:6}{DIM:#} {}", shown(text))?;
                }
            }
            *counts.entry(kind).or_default() += 1;
        }

        let gap = if self.changes.is_empty() { "" } else { "\n" };
        writeln!(
            out,
            "{gap}{} of {} events would change",
            self.changes.len(),
            self.events
        )?;
        for (kind, count) in counts {
            writeln!(out, "  {count} {kind}")?;
        }
        if self.unreadable > 0 {
            writeln!(out, "{} more could not be read", self.unreadable)?;
        }
        let (before, after) = (&self.fuel_before, &self.fuel_after);
        writeln!(
            out,
            "fuel: {} -> {} in all, {} -> {} for the dearest event",
            before.total, after.total, before.max, after.max
        )
    }
}
