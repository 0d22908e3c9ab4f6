//! What the commands that touch an agent's settings share.

use std::env;
use std::path::{Path, PathBuf};

use anstream::println;
use anyhow::{Context, Result, anyhow};
use similar::{ChangeTag, TextDiff};

use super::terminal::{self, BAD, BOLD, Consent, DIM, GOOD};
use crate::agent::Agent;
use crate::agent::install::{
    self, Adoption, Demand, Drafts, Edit, Journal, Launcher, Needs, Profile, Scope,
};
use crate::model::text::printable;
use crate::model::{Grant, HookKind};
use crate::trust::{Approvals, Inventory, Listed, Places, TrustError};

/// The agent's folders. Its managed one is beside hookbox's.
pub(super) fn profile(places: &Places, agent: Agent) -> Profile {
    let etc = places.managed_dir.parent().unwrap_or(Path::new("/"));
    Profile::locate(agent, &places.home, etc)
}

fn journal_folder(places: &Places, scope: Scope) -> PathBuf {
    match scope {
        Scope::User => places.store.join("agents"),
        Scope::Managed => places.managed_dir.join("agents"),
    }
}

/// The flags of every command that changes an agent's settings.
#[derive(clap::Args)]
pub(super) struct Mode {
    /// Show the change, and make none
    #[arg(long)]
    pub dry_run: bool,
    #[command(flatten)]
    pub consent: Consent,
}

impl Mode {
    /// Waits for this command's turn. Whatever its change depends on must be read after this.
    pub fn journal(&self, places: &Places, scope: Scope) -> Result<Journal> {
        let open = if self.dry_run {
            Journal::peek
        } else {
            Journal::open
        };
        let opened = open(&journal_folder(places, scope), scope);
        match scope {
            Scope::User => Ok(opened?),
            Scope::Managed => opened.context("--managed needs an administrator's rights"),
        }
    }
}

/// The agents' usual profiles, and any others that the journal knows.
pub(super) fn profiles(places: &Places, journal: &Journal) -> Vec<Profile> {
    let mut profiles: Vec<_> = journal.profiles().cloned().collect();
    for usual in Agent::ALL.iter().map(|agent| profile(places, *agent)) {
        if !profiles.contains(&usual) {
            profiles.push(usual);
        }
    }
    profiles
}

/// This binary, with `flags`.
pub(super) fn launcher(flags: Vec<std::ffi::OsString>) -> Result<Launcher> {
    let text = |word: std::ffi::OsString| {
        word.into_string()
            .map_err(|word| anyhow!("an agent's settings cannot hold {word:?}, which is not UTF-8"))
    };
    let program = env::current_exe().context("cannot find this binary's own path")?;
    Ok(Launcher {
        program: text(program.into())?,
        flags: flags.into_iter().map(text).collect::<Result<_>>()?,
    })
}

/// What the approved hooks of all projects need, since one registration serves them all.
pub(super) fn needs(places: &Places, agent: Agent) -> Result<Needs> {
    let demand = |hook: Listed| Demand {
        seconds: hook.timeout_ms.unwrap_or(0).div_ceil(1000),
        is_command: hook.info.kind == HookKind::Command,
        rewrites: hook.grants.contains(&Grant::Rewrite),
        events: hook.events,
    };
    let mut needs = Needs::basic();
    for mut hooks in Inventory::in_each_project(places)? {
        hooks.retain(|hook| hook.agent.is_none_or(|only| only == agent.name()));
        needs.cover(&hooks.into_iter().map(demand).collect::<Vec<_>>());
    }
    Ok(needs)
}

/// Registers the events and timeouts that newly approved hooks need, wherever hookbox is installed.
pub(super) fn keep_up(places: &Places) -> Result<()> {
    let is_installed = |profile: &Profile| {
        [Scope::User, Scope::Managed]
            .into_iter()
            .any(|scope| install::is_registered(&*profile.client(), scope))
    };
    let folder = journal_folder(places, Scope::User);
    let mut installed = profiles(places, &Journal::peek(&folder, Scope::User)?);
    installed.retain(is_installed);
    if installed.is_empty() {
        terminal::note(
            "no agent calls hookbox yet; run `hookbox install claude` or `hookbox install codex`",
        );
        return Ok(());
    }
    let mut journal = Journal::open(&folder, Scope::User)?;
    let launcher = launcher(places.as_arguments())?;
    for profile in installed {
        let (client, mut drafts) = (profile.client(), Drafts::default());
        let stale = || {
            format!(
                "the approval stands, but {}'s settings were not brought up to date",
                client.title()
            )
        };
        install::extend(
            &*client,
            &mut drafts,
            &launcher,
            &needs(places, profile.agent)?,
        )
        .with_context(stale)?;
        let edits = drafts.edits().with_context(stale)?;
        if !edits.is_empty() {
            let files: Vec<_> = edits.iter().map(|edit| shown(&edit.path)).collect();
            journal.commit(&profile, edits).with_context(stale)?;
            println!(
                "Registered the events and timeouts that these hooks need in {}.",
                files.join(" and ")
            );
            println!("{} uses them from its next session.", client.title());
        }
    }
    Ok(())
}

pub(super) fn shown(path: &Path) -> String {
    printable(&path.to_string_lossy()).into()
}

/// Prints each edit as a diff.
pub(super) fn show(edits: &[Edit]) {
    for Edit {
        path,
        before,
        after,
    } in edits
    {
        let what = match (before, after) {
            (None, _) => "Create",
            (_, None) => "Delete",
            _ => "Change",
        };
        println!("{BOLD}{what} {}{BOLD:#}", shown(path));
        let diff = TextDiff::from_lines(
            before.as_deref().unwrap_or_default(),
            after.as_deref().unwrap_or_default(),
        );
        for hunk in diff.unified_diff().context_radius(1).iter_hunks() {
            println!("{DIM}{}{DIM:#}", hunk.header());
            for change in hunk.iter_changes() {
                let style = match change.tag() {
                    ChangeTag::Insert => GOOD,
                    ChangeTag::Delete => BAD,
                    ChangeTag::Equal => DIM,
                };
                let line = change
                    .value()
                    .trim_end_matches(['\r', '\n'])
                    .replace('\t', "    ");
                println!("{style}{}{}{style:#}", change.tag(), printable(&line));
            }
        }
        println!();
    }
}

/// Makes the edits, and says where the backups are.
pub(super) fn commit(journal: &mut Journal, profile: &Profile, edits: Vec<Edit>) -> Result<()> {
    for backup in journal.commit(profile, edits)? {
        println!("Backup: {}", shown(&backup));
    }
    Ok(())
}

/// Takes an adopted file out of force, if it is approved.
pub(super) fn withdraw(places: &Places, adoption: &Adoption) -> Result<()> {
    let for_user = adoption.layer() == places.config_dir;
    match Approvals::at(places, adoption.layer())?
        .remove(&adoption.file.to_string_lossy(), for_user)
    {
        Ok(_) | Err(TrustError::NoSuchHook { .. }) => Ok(()),
        Err(error) => Err(error.into()),
    }
}
