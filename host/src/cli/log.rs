//! `hookbox log`: what the hooks did.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use jiff::tz::TimeZone;
use jiff::{Span, SpanRelativeTo, Timestamp};
use serde::Serialize;
use serde_json::{Value, json};

use super::terminal::{self, BAD, BOLD, DIM, GOOD, WARN};
use crate::engine::Session;
use crate::model::text::printable;
use crate::model::{Event, Outcome, RecordId, Status};
use crate::trust::Places;
use crate::trust::log::{Call, Line, Reader, RunLog};

const POLL_INTERVAL: Duration = Duration::from_millis(200);

/// Show recent hook runs, and why something was blocked
#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    filter: Filter,
    /// Show the last N runs; 0 shows all
    #[arg(long, short = 'n', value_name = "N", default_value_t = 50)]
    limit: usize,
    /// Go on printing runs as they happen
    #[arg(long, short)]
    follow: bool,
    /// Show calls, blocks, failures, p50 and p99 for each hook
    #[arg(long, conflicts_with_all = ["follow", "limit"])]
    stats: bool,
    /// Print a JSON array; with --follow, one object a line
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
struct Filter {
    /// Only this record
    #[arg(value_name = "RECORD-ID")]
    id: Option<RecordId>,
    /// Only this hook
    #[arg(long, value_name = "NAME")]
    hook: Option<String>,
    /// Only this event, such as PreToolUse
    #[arg(long, value_name = "NAME")]
    event: Option<String>,
    /// Only this tool, such as Bash
    #[arg(long, value_name = "NAME")]
    tool: Option<String>,
    /// Only sessions whose id starts with this
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Only projects at or under this folder
    #[arg(long, value_name = "DIR", value_parser = folder)]
    project: Option<PathBuf>,
    /// Only runs in the last 10m, 2h or 7d
    #[arg(long, value_name = "AGE", value_parser = time_before_now)]
    since: Option<u64>,
    /// Only objections
    #[arg(long)]
    blocked: bool,
    /// Only failures
    #[arg(long)]
    failed: bool,
}

/// One call, with the event that it was for.
type Run<'a> = (&'a Line<'a>, &'a Call<'a>);

#[derive(Default, Serialize)]
struct Stats<'a> {
    hook: &'a str,
    calls: usize,
    blocks: usize,
    failures: usize,
    p50_us: u64,
    p99_us: u64,
}

/// Adds an answered event to the log. A log that cannot be written changes no verdict.
pub(super) fn note(places: &Places, session: &Session, event: &Event, outcome: &Outcome) {
    let project = session.workspace().project.as_deref();
    if let Err(error) = RunLog::new(places).append(project, event, outcome) {
        let store = places.store.display();
        let _ = writeln!(
            io::stderr(),
            "hookbox: this run is missing from the log in {store}: {error}"
        );
    }
}

impl Args {
    pub fn execute(self, places: &Places) -> Result<ExitCode> {
        let mut reader = Reader::new(&RunLog::new(places));
        let mut limit = self.limit;
        loop {
            let bytes = reader.read().context("the log cannot be read")?;
            let lines = reader.lines(&bytes);
            let all = lines
                .iter()
                .flat_map(|line| line.calls.iter().map(move |call| (line, call)));
            let runs: Vec<_> = all.filter(|run| self.filter.keeps(*run)).collect();
            let recent = &runs[if limit == 0 {
                0
            } else {
                runs.len().saturating_sub(limit)
            }..];
            if let damaged @ 1.. = std::mem::take(&mut reader.unreadable) {
                anstream::eprintln!(
                    "{WARN}warning{WARN:#}: skipped log lines that are damaged or from another version: {damaged}"
                );
            }
            if !self.follow {
                self.print_once(&runs, recent)?;
                return Ok(ExitCode::SUCCESS);
            }
            let show = |&(line, call): &Run| match self.json {
                true => format!("{}\n", to_json(line, call)),
                false => describe(line, call),
            };
            match write!(
                anstream::stdout(),
                "{}",
                recent.iter().map(show).collect::<String>()
            ) {
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {
                    return Ok(ExitCode::SUCCESS);
                }
                written => written?,
            }
            limit = 0;
            thread::sleep(POLL_INTERVAL);
        }
    }

    fn print_once(&self, runs: &[Run], recent: &[Run]) -> Result<()> {
        match (self.stats, self.json) {
            (true, true) => terminal::print_json(&stats(runs)),
            (false, true) => terminal::print_json(
                &recent
                    .iter()
                    .map(|(line, call)| to_json(line, call))
                    .collect::<Value>(),
            ),
            _ if runs.is_empty() => terminal::print("No hook runs to show.\n"),
            (true, false) => terminal::print(&table(&stats(runs))),
            (false, false) => terminal::print(
                &recent
                    .iter()
                    .map(|(line, call)| describe(line, call))
                    .collect::<String>(),
            ),
        }
    }
}

impl Filter {
    fn keeps(&self, (line, call): Run) -> bool {
        let is = |wanted: &Option<String>, name: &str| {
            wanted
                .as_ref()
                .is_none_or(|wanted| wanted.eq_ignore_ascii_case(name))
        };
        let has_result =
            self.blocked && line.is_block(call) || self.failed && call.status == Status::Failed;
        self.id.is_none_or(|id| id == call.id)
            && is(&self.hook, &call.hook)
            && is(&self.event, &line.event)
            && is(&self.tool, line.tool.as_deref().unwrap_or_default())
            && self
                .session
                .as_ref()
                .is_none_or(|start| line.session.starts_with(start))
            && self
                .project
                .as_ref()
                .is_none_or(|folder| Path::new(&*line.project).starts_with(folder))
            && self.since.is_none_or(|since| line.at >= since)
            && (has_result || !self.blocked && !self.failed)
    }
}

fn folder(text: &str) -> io::Result<PathBuf> {
    Path::new(text)
        .canonicalize()
        .or_else(|_| std::path::absolute(text))
}

/// The time that lies `age` before now, in milliseconds since the Unix epoch.
fn time_before_now(age: &str) -> Result<u64, &'static str> {
    let age = age
        .parse()
        .and_then(|age: Span| age.to_duration(SpanRelativeTo::days_are_24_hours()));
    let age = age
        .map_err(|_| "write an age such as 10m, 2h or 7d")?
        .unsigned_abs();
    Ok((Timestamp::now().as_millisecond() as u64).saturating_sub(age.as_millis() as u64))
}

fn time(line: &Line) -> Timestamp {
    Timestamp::from_millisecond(line.at as i64).unwrap_or_default()
}

/// One run as a line of text, and its reason as another.
pub(super) fn describe(line: &Line, call: &Call) -> String {
    let style = match call.status {
        _ if line.is_block(call) => BAD,
        Status::Completed => GOOD,
        _ => WARN,
    };
    let effect = match (call.status, &*call.result) {
        (Status::Failed, _) if line.is_block(call) => ", which blocked the call",
        (_, "block" | "tripwire" | "interrupt") if line.objection.is_none() => {
            ", which did not stop the call"
        }
        _ => "",
    };
    let subject = line.tool.as_ref().map_or_else(
        || line.event.to_string(),
        |tool| format!("{} {tool}", line.event),
    );
    let reason = call
        .reason
        .as_ref()
        .map(|reason| format!("    {}\n", printable(reason)));
    format!(
        "{DIM}{}{DIM:#} {} {} {BOLD}{}{BOLD:#}: {style}{}{style:#}{effect} {DIM}({}){DIM:#}\n{}",
        time(line).to_zoned(TimeZone::system()).strftime("%F %T"),
        call.id,
        printable(&subject),
        printable(&call.hook),
        printable(&call.result),
        milliseconds(call.us),
        reason.unwrap_or_default(),
    )
}

fn to_json(line: &Line, call: &Call) -> Value {
    json!({
        "id": call.id,
        "time": time(line).to_string(),
        "event": line.event,
        "tool": line.tool,
        "session": line.session,
        "project": line.project,
        "hook": call.hook,
        "layer": call.layer,
        "status": call.status,
        "result": call.result,
        "blocked": line.is_block(call),
        "duration_us": call.us,
        "fuel": call.fuel,
        "reason": call.reason,
    })
}

fn stats<'a>(runs: &[Run<'a>]) -> Vec<Stats<'a>> {
    let mut hooks = BTreeMap::<&str, (Stats, Vec<u64>)>::new();
    for (line, call) in runs {
        let (stats, times) = hooks.entry(&call.hook).or_default();
        stats.blocks += usize::from(line.is_block(call));
        stats.failures += usize::from(call.status == Status::Failed);
        times.push(call.us);
    }
    let finish = |(hook, (stats, mut times)): (&'a str, (Stats<'a>, Vec<u64>))| {
        times.sort_unstable();
        let percentile = |rank: usize| times[(times.len() * rank).div_ceil(100) - 1];
        Stats {
            hook,
            calls: times.len(),
            p50_us: percentile(50),
            p99_us: percentile(99),
            ..stats
        }
    };
    hooks.into_iter().map(finish).collect()
}

fn table(stats: &[Stats]) -> String {
    let width = stats
        .iter()
        .map(|row| printable(row.hook).chars().count())
        .fold(4, usize::max);
    let header = format!(
        "{BOLD}{:width$}   calls  blocks  failures         p50         p99{BOLD:#}\n",
        "hook"
    );
    stats.iter().fold(
        header,
        |table,
         Stats {
             hook,
             calls,
             blocks,
             failures,
             p50_us,
             p99_us,
         }| {
            let (hook, p50, p99) = (
                printable(hook),
                milliseconds(*p50_us),
                milliseconds(*p99_us),
            );
            table
                + &format!(
                    "{hook:width$} {calls:>7} {blocks:>7} {failures:>9} {p50:>11} {p99:>11}\n"
                )
        },
    )
}

fn milliseconds(microseconds: u64) -> String {
    format!("{:.2} ms", microseconds as f64 / 1000.0)
}
