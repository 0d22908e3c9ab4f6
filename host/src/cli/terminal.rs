//! Talking to a person. Print through `anstream`, which keeps colour for terminals.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use anyhow::{Context, Result, bail};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use crate::model::text::printable;

pub(super) const BOLD: Style = Style::new().bold();
pub(super) const DIM: Style = Style::new().dimmed();
pub(super) const GOOD: Style = AnsiColor::Green.on_default();
pub(super) const WARN: Style = AnsiColor::Yellow.on_default();
pub(super) const BAD: Style = AnsiColor::Red.on_default().bold();

/// The flag of every command that approves something.
#[derive(clap::Args, Clone, Copy)]
pub(super) struct Consent {
    /// Approve without asking
    #[arg(long, short)]
    pub yes: bool,
}

/// Lets scripts pass `--yes` to a command that never asks.
#[derive(clap::Args)]
pub(super) struct NoConsent {
    #[arg(long = "yes", short = 'y', hide = true)]
    _yes: bool,
}

/// The folder that the person is in.
pub(super) fn current_dir() -> Result<PathBuf> {
    std::env::current_dir().context("the working directory cannot be read")
}

/// Ends a command with one line, which may hold other people's text.
pub(super) fn say(message: impl AsRef<str>) -> Result<ExitCode> {
    print(&format!("{}\n", printable(message.as_ref())))?;
    Ok(ExitCode::SUCCESS)
}

impl Consent {
    /// Asks `question`, and fails unless the answer is yes.
    pub fn require(self, question: &str) -> Result<()> {
        if !self.ask(question)? {
            bail!("not approved; nothing was changed");
        }
        Ok(())
    }

    /// Asks `question`. With neither a terminal nor `--yes`, it fails.
    pub fn ask(self, question: &str) -> Result<bool> {
        if self.yes {
            return Ok(true);
        }
        if !io::stdin().is_terminal() {
            bail!("this needs your approval: run it on a terminal, or pass --yes");
        }
        anstream::eprint!("{BOLD}{question}{BOLD:#} [y/N] ");
        let mut answer = String::new();
        io::stdin().read_line(&mut answer)?;
        Ok(matches!(
            answer.trim().to_ascii_lowercase().as_str(),
            "y" | "yes"
        ))
    }
}

/// Does `work` under a spinner on a terminal, and after a plain line anywhere else.
pub(super) fn step<T>(label: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let _spinner = spinner(label);
    work()
}

/// Shows that something is going on, until the result is dropped.
pub(super) fn spinner(label: &str) -> ProgressBar {
    let style =
        ProgressStyle::with_template("{spinner} {msg} ({elapsed})").expect("a valid template");
    let spinner = ProgressBar::new_spinner()
        .with_style(style)
        .with_message(label.to_owned());
    if spinner.is_hidden() {
        anstream::eprintln!("{label}");
    }
    spinner.enable_steady_tick(Duration::from_millis(100));
    spinner
}

/// Tells the user something beside the command's output.
pub(super) fn note(text: &str) {
    anstream::eprintln!(
        "{WARN}note{WARN:#}: {}",
        crate::model::text::printable(text)
    );
}

/// Prints the `--json` form of a command's output.
pub(super) fn print_json(value: &impl Serialize) -> Result<()> {
    let text = serde_json::to_string_pretty(value)?;
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

/// Prints text that may be styled. A reader that has gone away is no error.
pub(super) fn print(text: &str) -> Result<()> {
    match anstream::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
