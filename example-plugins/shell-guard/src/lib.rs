//! A hookbox plugin that stops shell commands which destroy work.
//!
//! `syntax` parses a command. `shell` walks it the way bash would run it,
//! following variables, `cd`, pipes and files without running anything. Each
//! program that it reaches is judged in `programs`, inline Python and its kin in
//! `code`, statements in `sql`, and each path in `places`.
//!
//! ```
//! use shell_guard::{Context, Guard, Rule};
//!
//! let context = Context { cwd: Some("/app"), project: Some("/app"), home: Some("/home/me") };
//! let guard = Guard::default();
//! assert!(guard.check_command("rm -rf build", context).is_none());
//! let finding = guard.check_command("cd .. && rm -rf app", context).unwrap();
//! assert_eq!(finding.rule, Rule::RecursiveDelete);
//! ```

#![warn(missing_docs)]

mod code;
mod config;
mod finding;
mod glob;
mod limits;
mod options;
mod places;
mod programs;
mod shell;
mod sql;
mod syntax;
mod text;

use hookbox_sdk::{Event, Stage, Verdict};

pub use config::Config;
pub use finding::{Action, Finding, Rule};
pub use places::Context;

use places::Places;
use shell::Shell;

/// The policy, with a user's exceptions.
#[derive(Debug, Default)]
pub struct Guard {
    config: Config,
}

impl Guard {
    /// A guard with the exceptions in `config`.
    ///
    /// # Errors
    /// If an exception is empty, or so wide that it must be a mistake.
    pub fn new(config: Config) -> Result<Self, String> {
        config.validate()?;
        Ok(Self { config })
    }

    /// The most severe objection to a shell command, if there is one.
    pub fn check_command(&self, command: &str, context: Context) -> Option<Finding> {
        let places = Places::new(context, &self.config.deletable);
        Shell::judge(
            command.trim_start_matches('\u{feff}'),
            &places,
            &self.config,
        )
    }

    /// The objection to a file tool changing the absolute `path`, if there is one.
    pub fn check_write(&self, path: &str, context: Context) -> Option<Finding> {
        if !Places::new(context, &[]).holds_settings(path, false) {
            return None;
        }
        self.config.apply(Finding::settings_change(path).only_ask())
    }

    /// Judges a tool call.
    pub fn check(&self, event: &Event, _: Stage) -> Verdict {
        let (command, written) = (event.command(), event.paths_written());
        if command.is_none() && written.is_empty() {
            return Verdict::Allow;
        }
        let (cwd, project, home) = (event.cwd(), event.project(), event.home());
        let context = Context {
            cwd: cwd.as_deref(),
            project: project.as_deref(),
            home: home.as_deref(),
        };
        let finding = command
            .and_then(|command| self.check_command(&command, context))
            .or_else(|| {
                written
                    .iter()
                    .find_map(|path| self.check_write(path, context))
            });
        match finding {
            None => Verdict::Allow,
            Some(finding) if finding.action == Action::Ask => Verdict::interrupt(finding.reason()),
            Some(finding) => Verdict::block(finding.reason()),
        }
    }
}

hookbox_sdk::plugin!(init: Guard::new, guardrail: Guard::check);
