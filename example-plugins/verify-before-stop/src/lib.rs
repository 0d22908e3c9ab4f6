//! Asks for a test run when files changed after the last one.

mod commands;

use hookbox_sdk::{Decision, Event, Result, Stage, Verdict};
use plugin_common::{PathPattern, Places};
use serde::{Deserialize, Serialize};

hookbox_sdk::plugin! {
    init: Verifier::new,
    guardrail: Verifier::watch,
    stop_hook: Verifier::decide,
}

/// The key of [`Untested`] in the state, with the version of its format.
const UNTESTED: &str = "untested.v1";
/// How many of the changed files are remembered by name.
const NAMED_FILES: usize = 5;
const PROSE: &str = "*.{md,mdx,rst,adoc}";

#[derive(Deserialize, Default)]
#[serde(default, deny_unknown_fields)]
struct Config {
    /// The commands that count as a test run, in place of the well-known ones.
    commands: Option<Vec<String>>,
    /// Files whose changes need no test run, in place of prose.
    ignore: Option<Vec<PathPattern>>,
    /// Whether to ask again when the model stops without doing anything.
    insist: bool,
}

struct Verifier {
    commands: Vec<Vec<String>>,
    /// How the reason refers to the tests.
    tests: String,
    ignore: Vec<PathPattern>,
    insist: bool,
}

/// The changes since the last test run that passed.
#[derive(Serialize, Deserialize, Default)]
struct Untested {
    files: Vec<String>,
    has_more_files: bool,
    /// Whether tests ran after the last change, and failed.
    failed: bool,
    /// Whether the model was told all this, and has done nothing about it since.
    asked: bool,
}

impl Verifier {
    fn new(config: Config) -> Result<Self> {
        let words = |command: &str| {
            command
                .split_whitespace()
                .map(String::from)
                .collect::<Vec<_>>()
        };
        let (commands, tests): (Vec<_>, _) = match &config.commands {
            Some(commands) => (
                commands.iter().map(|command| words(command)).collect(),
                format!("`{}`", commands.join("` or `")),
            ),
            None => (
                commands::WELL_KNOWN.iter().copied().map(words).collect(),
                "the project's tests".into(),
            ),
        };
        if commands.is_empty() || commands.iter().any(Vec::is_empty) {
            return Err("`commands` needs at least one command, and no empty one; leave it out for the usual ones".into());
        }
        let is_plain = |word: &String| !word.contains(['&', '|', ';', '"', '\'', '<', '>', '$']);
        if let Some(command) = commands
            .iter()
            .find(|command| !command.iter().all(is_plain) || command[0].contains('='))
        {
            return Err(format!(
                "{:?} in `commands` must be one program and its arguments, with no shell syntax",
                command.join(" ")
            )
            .into());
        }
        let ignore = config.ignore.unwrap_or(vec![PROSE.to_owned().try_into()?]);
        Ok(Self {
            commands,
            tests,
            ignore,
            insist: config.insist,
        })
    }

    /// Never objects. It is no observer, since a stop could overtake one.
    fn watch(&self, event: &Event, _: Stage) -> Result<Verdict> {
        match event.command() {
            Some(command) if commands::runs_any(&command, &self.commands) => {
                self.note_test_run(event)
            }
            _ if event.tool_failed() => Ok(()),
            _ => self.note_changes(event),
        }?;
        Ok(Verdict::Allow)
    }

    fn note_test_run(&self, event: &Event) -> Result<()> {
        let state = event.state();
        match state.load::<Untested>(UNTESTED)? {
            Some(untested) if event.tool_failed() => {
                state.save(
                    UNTESTED,
                    &Untested {
                        failed: true,
                        asked: untested.asked && untested.failed,
                        ..untested
                    },
                )?;
            }
            Some(_) => state.delete(UNTESTED),
            None => {}
        }
        Ok(())
    }

    fn note_changes(&self, event: &Event) -> Result<()> {
        let (places, paths) = (Places::of(event), event.paths_written());
        let counted = paths
            .iter()
            .filter(|path| places.find(&self.ignore, path).is_none());
        let files: Vec<_> = counted.filter_map(|path| places.in_project(path)).collect();
        if files.is_empty() {
            return Ok(());
        }
        let state = event.state();
        let mut untested = Untested {
            failed: false,
            asked: false,
            ..state.load(UNTESTED)?.unwrap_or_default()
        };
        for file in files {
            if untested.files.iter().any(|known| known == file) {
                continue;
            } else if untested.files.len() < NAMED_FILES {
                untested.files.push(file.into());
            } else {
                untested.has_more_files = true;
            }
        }
        state.save(UNTESTED, &untested)
    }

    fn decide(&self, event: &Event, active: bool) -> Result<Decision> {
        // A subagent shares the session, but not the duty to test it.
        if event.name() == "SubagentStop" {
            return Ok(Decision::Stop);
        }
        let state = event.state();
        let Some(untested) = state.load::<Untested>(UNTESTED)? else {
            return Ok(Decision::Stop);
        };
        if active && untested.asked && !self.insist {
            return Ok(Decision::Stop);
        }
        let files = untested.files.join(", ")
            + if untested.has_more_files {
                " and more"
            } else {
                ""
            };
        let tests = &self.tests;
        let reason = if untested.failed {
            format!(
                "failed-tests: the last test run failed after {files} changed. Fix the cause and run {tests} again, or say what is left."
            )
        } else {
            format!(
                "untested-changes: {files} changed after the last test run. Run {tests}, or say why that is not possible."
            )
        };
        state.save(
            UNTESTED,
            &Untested {
                asked: true,
                ..untested
            },
        )?;
        Ok(Decision::continue_with(reason))
    }
}

#[cfg(test)]
mod tests;
