//! `hookbox adopt`: move an agent's hooks into hookbox.

use std::path::PathBuf;
use std::process::ExitCode;

use anstream::println;
use anyhow::{Result, bail};

use super::terminal::{BOLD, Consent, DIM, GOOD, WARN};
use super::{agents, hosting, trust};
use crate::agent::Agent;
use crate::agent::install::adoption::{self, Layers, Move, Request, Survey};
use crate::agent::install::{self, Drafts, Journal, Needs, Owner, Profile, Scope};
use crate::model::text::printable;
use crate::sandbox::resolve;
use crate::trust::{Addition, HandlerGrants, Inventory, Places, Review};

/// Move the hooks in your agents' settings into hookbox, so that they run pinned and sandboxed
#[derive(clap::Args)]
pub(super) struct Args {
    /// Adopt from these settings files or agent plugins only, even if git tracks them
    #[arg(value_name = "FILE|PLUGIN")]
    named: Vec<PathBuf>,
    /// Adopt from this agent only
    #[arg(long)]
    agent: Option<Agent>,
    /// Give no grants, whatever the scripts appear to need
    #[arg(long)]
    no_grants: bool,
    #[command(flatten)]
    mode: agents::Mode,
}

impl Args {
    pub fn execute(self, places: &Places) -> Result<ExitCode> {
        let mut journal = self.mode.journal(places, Scope::User)?;
        let project = hosting::start_dir()?;
        let approved = Inventory::take(places, &project)?.project;
        let request = Request {
            outer_project: approved
                .as_deref()
                .filter(|root| *root != resolve(&project)),
            layers: Layers {
                user: &places.config_dir,
                project: &project,
            },
            home: &places.home,
            journal: &journal,
            named: &self.named,
            proposes_grants: !self.no_grants,
        };
        let chosen = Agent::ALL
            .iter()
            .filter(|agent| self.agent.is_none_or(|only| only == **agent));
        let profiles = chosen.map(|agent| agents::profile(places, *agent));
        let surveys: Vec<_> = profiles
            .map(|profile| (Survey::of(&*profile.clone().client(), request), profile))
            .collect();
        if let Some(name) = self.named.iter().find(|name| {
            !surveys
                .iter()
                .any(|(survey, _)| survey.matched.contains(name))
        }) {
            bail!(
                "no agent loads hooks from {name:?} here; to run a hooks file in hookbox, use `hookbox add`"
            );
        }

        for (survey, profile) in &surveys {
            show(profile.client().title(), survey);
        }
        let count: usize = surveys.iter().map(|(survey, _)| survey.moves.len()).sum();
        if count == 0 {
            println!("There is nothing to adopt.");
        } else if !self.mode.dry_run {
            self.mode
                .consent
                .require("Move these hooks into hookbox, and approve them with these grants?")?;
            for (survey, profile) in surveys
                .iter()
                .filter(|(survey, _)| !survey.moves.is_empty())
            {
                carry_out(
                    places,
                    &mut journal,
                    profile,
                    &survey.moves,
                    self.mode.consent,
                )?;
            }
            let hooks = if count == 1 { "hook" } else { "hooks" };
            println!(
                "{GOOD}Adopted{GOOD:#} {count} {hooks}. Restart your agents; `hookbox uninstall` gives them back."
            );
        }
        let is_whole = surveys.iter().all(|(survey, _)| survey.errors.is_empty());
        Ok(if is_whole {
            ExitCode::SUCCESS
        } else {
            ExitCode::FAILURE
        })
    }
}

fn carry_out(
    places: &Places,
    journal: &mut Journal,
    profile: &Profile,
    moves: &[Move],
    consent: Consent,
) -> Result<()> {
    let (client, launcher) = (profile.client(), agents::launcher(places.as_arguments())?);
    // Nothing is copied if hookbox could not then be registered.
    install::register(
        &*client,
        &mut Drafts::default(),
        Scope::User,
        &launcher,
        &Needs::basic(),
    )?;

    // A file is finished before the next is begun, so that a refusal leaves no hook in both places.
    for moves in moves.chunk_by(|one, next| one.source == next.source) {
        if !moves.iter().all(|it| it.is_copy) {
            let is_begun = moves[0].adoption.is_begun();
            let mut drafts = Drafts::default();
            adoption::copy(&*client, &mut drafts, journal, moves)?;
            let copied = drafts.edits()?;
            agents::commit(journal, profile, copied.clone())?;
            if let Err(error) = approve(places, moves, is_begun.then_some(consent)) {
                journal.revert(profile, copied)?;
                let origin = moves[0].source.path.display();
                return Err(error.context(format!("the hooks of {origin} stay where they are")));
            }
        }

        let (mut drafts, needs) = (Drafts::default(), agents::needs(places, profile.agent)?);
        install::register(&*client, &mut drafts, Scope::User, &launcher, &needs)?;
        adoption::take(&*client, &mut drafts, journal, moves)?;
        agents::commit(journal, profile, drafts.edits()?)?;
    }
    Ok(())
}

/// Approves the file that `moves` were copied to. With `consent`, all of it is shown and asked about first.
fn approve(places: &Places, moves: &[Move], consent: Option<Consent>) -> Result<()> {
    let adoption = &moves[0].adoption;
    let granted = moves
        .iter()
        .filter(|it| !it.is_copy && !it.proposal.grants.is_empty());
    let handlers = granted.map(|it| HandlerGrants {
        command: it.spec.action.to_string(),
        event: Some(it.spec.event.clone()),
        grants: it.proposal.grants.keys().cloned().collect(),
    });
    let addition = Addition {
        source: adoption.file.to_string_lossy().into(),
        for_user: adoption.layer() == places.config_dir,
        handlers: handlers.collect(),
        ..Addition::default()
    };
    let review = Review::of_addition(places, &hosting::start_dir()?, addition)?;
    match consent {
        Some(consent) => trust::seal(review, consent).map(drop),
        None => Ok(review.approve(|_| {}).map(drop)?),
    }
}

fn show(title: &str, survey: &Survey) {
    for moves in survey.moves.chunk_by(|one, next| one.source == next.source) {
        let Move {
            source, adoption, ..
        } = &moves[0];
        let (from, to) = (agents::shown(&source.path), agents::shown(&adoption.file));
        println!("{BOLD}Move{BOLD:#} from {from} to {to}, to run under {title} only:");
        if matches!(source.owner, Owner::Plugin(..)) {
            println!(
                "  {WARN}Run `hookbox uninstall` before you update or remove this plugin.{WARN:#}"
            );
        }
        moves.iter().for_each(show_move);
        println!();
    }
    for stays in survey.stays.chunk_by(|one, next| one.path == next.path) {
        println!("{BOLD}Leave{BOLD:#} in {}:", agents::shown(&stays[0].path));
        for stay in stays {
            println!(
                "  {}\n    {WARN}stays{WARN:#}: {}",
                printable(&stay.hook.summary()),
                printable(&stay.reason)
            );
        }
        println!();
    }
    for error in &survey.errors {
        anstream::eprintln!("{WARN}Skipped{WARN:#}: {}", printable(&error.to_string()));
    }
}

fn show_move(
    Move {
        entry,
        proposal,
        gaps,
        is_copy,
        ..
    }: &Move,
) {
    println!("  {}", printable(&entry.hook.summary()));
    if *is_copy {
        return println!("    {DIM}is a copy of another, and runs once with it{DIM:#}");
    } else if proposal.grants.is_empty() {
        println!(
            "    {DIM}gets no grants: it can read the project, and write only its own temp folder{DIM:#}"
        );
    }
    for (grant, why) in &proposal.grants {
        let line = format!("{grant}: it can {} (it {why})", grant.describe());
        println!("    {GOOD}gets{GOOD:#} {}", printable(&line));
    }
    for gap in gaps {
        println!(
            "    {DIM}not pinned: {}{DIM:#}",
            printable(&gap.to_string())
        );
    }
    for withheld in &proposal.withheld {
        println!("    {WARN}does not get{WARN:#} {}", printable(withheld));
    }
}
