//! `hookbox trust`: review and approve what is new or changed.

use std::process::ExitCode;

use anstyle::Style;
use anyhow::Result;

use super::terminal::{BAD, BOLD, Consent, GOOD, WARN, current_dir, print, say, spinner};
use crate::model::text::printable;
use crate::trust::{Approvals, Places, Review, Tone};

/// Review and approve what is new or changed, for you and for this project
#[derive(clap::Args)]
pub(super) struct Args {
    /// Take back all approvals of this project
    #[arg(long, conflicts_with = "revoke_earlier")]
    revoke: bool,
    /// Take back all but the last approved version of each script
    #[arg(long)]
    revoke_earlier: bool,
    #[command(flatten)]
    consent: Consent,
}

impl Args {
    pub fn execute(self, places: &Places) -> Result<ExitCode> {
        let folder = current_dir()?;
        if self.revoke {
            let root = Approvals::at(places, &folder)?.revoke_project()?;
            say(format!(
                "The project {} is no longer approved, and its hooks do not run.",
                root.display()
            ))
        } else if self.revoke_earlier {
            Approvals::at(places, &folder)?.revoke_earlier()?;
            say("Only the last approved version of each script runs now.")
        } else {
            approve(Review::of_changes(places, &folder)?, places, self.consent)
        }
    }
}

/// Seals `review`, and has the installed agents call hookbox for what it adds.
pub(super) fn approve(review: Review, places: &Places, consent: Consent) -> Result<ExitCode> {
    let exit_code = seal(review, consent)?;
    super::agents::keep_up(places)?;
    Ok(exit_code)
}

/// Shows `review`, asks, and seals it.
pub(super) fn seal(review: Review, consent: Consent) -> Result<ExitCode> {
    for line in review.describe() {
        let style = match line.tone {
            Tone::Heading => BOLD,
            Tone::Plain => Style::new(),
            Tone::Added => GOOD,
            Tone::Removed => BAD,
            Tone::Warning => WARN,
        };
        print(&format!("{style}{}{style:#}\n", line.text))?;
    }
    let problems = review.problems();
    problems.iter().for_each(|problem| report(problem));
    let is_change = review.needs_consent();
    if is_change {
        print("\n")?;
        consent.require("Approve this?")?;
    }

    let failures = review.approve(|name| spinner(&format!("Compiling {name}")))?;
    failures
        .iter()
        .for_each(|failure| report(&failure.to_string()));

    match (is_change, problems.is_empty() && failures.is_empty()) {
        (true, true) => say("Approved."),
        (false, true) => say("Nothing awaits approval."),
        (true, false) => say("Approved, except for what has an error.").and(Ok(ExitCode::FAILURE)),
        (false, false) => Ok(ExitCode::FAILURE),
    }
}

fn report(problem: &str) {
    anstream::eprintln!("{BAD}error{BAD:#}: {}", printable(problem));
}
