//! `hookbox try`: the pipeline, for a person.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anstream::println;
use anstyle::Style;
use anyhow::{Context, Result};
use indicatif::HumanCount;
use serde_json::json;

use super::terminal::{self, BAD, BOLD, DIM, GOOD, WARN};
use super::{block_on, hosting, run};
use crate::agent::Agent;
use crate::engine::Planned;
use crate::model::text::{printable, printable_lines};
use crate::model::{Ending, Event, Mode, Outcome, Record, Verdict};
use crate::trust::Places;

/// Show what your hooks say about a command or an event, without running it
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("subject").required(true))]
pub(super) struct Args {
    /// A shell command, as the model would send it
    #[arg(group = "subject")]
    command: Option<String>,
    /// A file with one event as JSON, or - for stdin
    #[arg(long, group = "subject", value_name = "FILE")]
    event: Option<PathBuf>,
    /// The agent to stand in for
    #[arg(long, default_value = "claude")]
    agent: Agent,
    /// Print the agent's reply and the whole outcome as JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn execute(self, places: &Places) -> Result<ExitCode> {
        let event = match &self.event {
            Some(path) => self
                .read(path)
                .with_context(|| path.display().to_string())?,
            None => self.shell_event()?,
        };
        let plan = hosting::plan(places, Some(&event))?;
        hosting::warm_up(&plan);
        // The session is in memory, so no real session's state is touched, and nothing outlives the command.
        let host = hosting::host(plan).detach(|_| Ok(())).build();
        let (reply, outcome) =
            block_on(self.agent.dispatch(&host.session(event.session()), &event))?;
        if self.json {
            terminal::print_json(&json!({"reply": reply.json, "outcome": outcome}))?;
        } else {
            print_verdict(&outcome);
            print_calls(&outcome.records, &host.preview(&event));
        }
        Ok(ExitCode::SUCCESS)
    }

    fn read(&self, path: &Path) -> Result<Event> {
        let mut bytes = Vec::new();
        if path == "-" {
            run::read_event(io::stdin(), &mut bytes)?;
        } else {
            run::read_event(File::open(path)?, &mut bytes)?;
        }
        Ok(self.agent.parse(bytes, None)?)
    }

    fn shell_event(&self) -> Result<Event> {
        let payload = json!({
            "session_id": "try",
            "cwd": std::env::current_dir()?.to_string_lossy(),
            "hook_event_name": "PreToolUse",
            "tool_name": "Bash",
            "tool_input": {"command": self.command},
            "tool_use_id": "try",
        });
        Ok(Event::from_json(self.agent.name(), payload.into(), None)?)
    }
}

fn print_verdict(outcome: &Outcome) {
    let line = |style: Style, label: &str, hook: &str, text: &str| {
        println!(
            "{style}{label}{style:#} {BOLD}{}{BOLD:#}: {}",
            printable(hook),
            printable_lines(text)
        );
    };
    let hook = outcome
        .decided_by
        .as_ref()
        .map_or("", |decider| &decider.hook);
    match (&outcome.verdict, &outcome.ending) {
        (Verdict::Block(reason), _) => line(BAD, "blocked by", hook, reason),
        (Verdict::Tripwire(reason), _) => line(BAD, "blocked, and the run ended, by", hook, reason),
        (Verdict::Interrupt(reason), _) => {
            line(WARN, "held for a person's approval by", hook, reason)
        }
        (Verdict::Approve, _) => line(GOOD, "approved by", hook, "nobody is asked"),
        (_, Some(Ending::Halt(steer))) => line(BAD, "halted by", &steer.hook, &steer.text),
        (_, Some(Ending::Continue(messages))) => {
            messages
                .iter()
                .for_each(|steer| line(WARN, "continued by", &steer.hook, &steer.text));
        }
        (Verdict::Allow, _) => println!("{GOOD}no objection{GOOD:#}"),
    }
    if let Some(value) = &outcome.rewritten {
        println!("{WARN}rewritten to{WARN:#} {}", printable(value.as_str()));
    }
    for context in &outcome.context {
        line(WARN, "context from", &context.hook, &context.text);
    }
    for notice in &outcome.notices {
        println!("{WARN}notice{WARN:#} {}", printable_lines(&notice.text));
    }
}

fn print_calls(records: &[Record], planned: &[Planned]) {
    println!();
    let background = Vec::from_iter(planned.iter().filter(|call| call.mode == Mode::Async));
    if records.is_empty() && background.is_empty() {
        return println!("No hook ran. `hookbox list` shows what each one is subscribed to.");
    }
    let names = records
        .iter()
        .map(|record| &*record.hook)
        .chain(background.iter().map(|call| &call.hook));
    let width = names
        .map(|hook| printable(&hook.name).chars().count())
        .fold("HOOK".len(), usize::max);
    println!(
        "{DIM}{:width$}  {:10}  {:9}  {:>11}  {:>9}{DIM:#}",
        "HOOK", "FAMILY", "ANSWER", "FUEL", "TIME"
    );
    for record in records {
        let Record {
            hook,
            family,
            result,
            ..
        } = record;
        let fuel = record
            .fuel
            .map_or("-".into(), |fuel| HumanCount(fuel).to_string());
        let milliseconds = record.duration_us as f64 / 1000.0;
        println!(
            "{:width$}  {family:10}  {result:9}  {fuel:>11}  {milliseconds:>6.2} ms",
            printable(&hook.name)
        );
        for entry in &record.entries {
            println!(
                "  {DIM}{}: {}{DIM:#}",
                entry.kind,
                printable(entry.text.trim_end())
            );
        }
    }
    for Planned { hook, family, .. } in background {
        println!(
            "{:width$}  {family:10}  {DIM}not tried: it runs in the background{DIM:#}",
            printable(&hook.name)
        );
    }
}
