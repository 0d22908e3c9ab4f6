//! The handlers through which an agent calls hookbox.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::Value;

use super::InstallError;
use super::client::{Client, Scope};
use super::drafts::Drafts;
use super::table::{self, Entry, Hook};
use crate::agent::Agent;
use crate::command::runs_hookbox;
use crate::model::Seam;
use crate::model::catalog::{self, EventKind};

/// Seconds on top of the hooks' own, in which `run` can rebuild an artifact after an upgrade.
const MARGIN: u64 = 120;
/// On one event a plugin can be middleware, guardrail, injector and observer.
const CALLS_PER_PLUGIN: u64 = 4;

/// The program that agents call, and the flags that fix its folders.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Launcher {
    pub program: String,
    pub flags: Vec<String>,
}

impl Launcher {
    fn argv(&self, agent: Agent, event: &str) -> Vec<String> {
        let fixed = [
            &self.program,
            "run",
            "--agent",
            agent.name(),
            "--event",
            event,
        ];
        fixed
            .into_iter()
            .map(String::from)
            .chain(self.flags.clone())
            .collect()
    }

    /// The launcher of a handler that `install` wrote.
    pub(super) fn of(hook: &Hook) -> Option<Self> {
        let argv = argv(hook)?;
        let ([program, run, agent, _, event, name], flags) = argv.split_first_chunk()?;
        ([run, agent, event, name] == ["run", "--agent", "--event", &hook.event]).then(|| Self {
            program: program.clone(),
            flags: flags.to_vec(),
        })
    }
}

fn argv(hook: &Hook) -> Option<Vec<String>> {
    let command = hook.handler["command"].as_str()?;
    match hook.handler["args"].as_array() {
        Some(args) => [Some(command)]
            .into_iter()
            .chain(args.iter().map(Value::as_str))
            .map(|word| word.map(String::from))
            .collect(),
        None => shlex::split(command),
    }
}

/// Whether `hook` is `hookbox run`, as `install` or a person wrote it.
pub(super) fn is_ours(hook: &Hook) -> bool {
    argv(hook).is_some_and(|argv| runs_hookbox(&argv))
}

/// What one approved hook asks of a registration.
#[derive(Debug)]
pub(crate) struct Demand {
    pub events: Vec<&'static str>,
    /// The longest that one call takes.
    pub seconds: u64,
    pub is_command: bool,
    pub rewrites: bool,
}

/// The events that hookbox has to be called for, and the seconds that each may take.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Needs(BTreeMap<&'static str, u64>);

impl Needs {
    /// The gates, and the events that open and close a session.
    pub fn basic() -> Self {
        Self::of(
            |kind| {
                kind.seam.is_gate() || matches!(kind.seam, Seam::SessionStart | Seam::SessionEnd)
            },
            0,
        )
    }

    /// What a machine's users are likely to need, whatever they approve.
    pub fn managed(usual_timeout: Duration) -> Self {
        Self::of(|kind| kind.seam != Seam::Other, usual_timeout.as_secs())
    }

    fn of(is_needed: impl Fn(&EventKind) -> bool, seconds: u64) -> Self {
        Self(
            catalog::ALL
                .iter()
                .filter(|kind| is_needed(kind))
                .map(|kind| (kind.name, seconds))
                .collect(),
        )
    }

    /// Makes room for hooks that are in force together.
    pub fn cover(&mut self, hooks: &[Demand]) {
        for kind in catalog::ALL {
            let called = || hooks.iter().filter(|hook| hook.events.contains(&kind.name));
            let commands = || called().filter(|hook| hook.is_command);
            // Any handler of these two takes worktrees out of the agent's hands.
            let is_needed = match kind.name {
                "WorktreeCreate" => false,
                "WorktreeRemove" => commands().next().is_some(),
                _ => called().next().is_some(),
            };
            // Commands run together, and again after each rewrite. Plugins run in turn.
            let rounds = 1 + commands()
                .filter(|hook| hook.rewrites && kind.seam.is_tool_gate())
                .count();
            let slowest = commands().map(|hook| hook.seconds).max().unwrap_or(0);
            let plugins = called()
                .filter(|hook| !hook.is_command)
                .map(|hook| hook.seconds * CALLS_PER_PLUGIN);
            if is_needed {
                let seconds = self.0.entry(kind.name).or_default();
                *seconds = (*seconds).max(slowest * rounds as u64 + plugins.sum::<u64>());
            }
        }
    }

    /// The events that `client` has, in the catalogue's order, each with its timeout.
    pub(super) fn timeouts(&self, client: &dyn Client) -> Vec<(&'static EventKind, u64)> {
        let timeout = |kind: &'static EventKind| {
            // Whole minutes, so that a small change to the plan leaves the settings alone.
            let seconds = (self.0.get(kind.name)? + MARGIN).next_multiple_of(60);
            client
                .sends(kind.name)
                .then(|| (kind, seconds.min(client.longest_timeout(kind.name))))
        };
        catalog::ALL.iter().filter_map(timeout).collect()
    }
}

/// The handler that calls hookbox for events of this kind.
pub(super) fn hook(
    client: &dyn Client,
    launcher: &Launcher,
    kind: &EventKind,
    timeout: u64,
) -> Hook {
    let mut handler = client.command(&launcher.argv(client.profile().agent, kind.name));
    handler["timeout"] = timeout.into();
    // Elsewhere Codex drops such a handler, or turns each failure into another turn.
    if kind.seam.is_gate() {
        handler["onFailure"] = "block".into();
    }
    Hook {
        event: kind.name.into(),
        group: Default::default(),
        handler,
    }
}

/// Hookbox's entries in the settings of `scope`.
pub(super) fn registered(
    client: &dyn Client,
    drafts: &mut Drafts,
    scope: Scope,
) -> Result<Vec<Entry>, InstallError> {
    let mut entries = table::read(client, drafts, &client.settings_file(scope))?;
    entries.retain(|entry| is_ours(&entry.hook));
    Ok(entries)
}

/// Whether the agent calls hookbox at all. It cannot from a file that cannot be read.
pub(crate) fn is_registered(client: &dyn Client, scope: Scope) -> bool {
    registered(client, &mut Drafts::default(), scope).is_ok_and(|entries| !entries.is_empty())
}

/// The events that `scope` has to register. A user leaves those that are managed, or they would run twice.
fn share(
    client: &dyn Client,
    drafts: &mut Drafts,
    scope: Scope,
    needs: &Needs,
) -> Vec<(&'static EventKind, u64)> {
    let mut timeouts = needs.timeouts(client);
    if scope == Scope::User {
        // The agent cannot load a managed file that hookbox cannot read.
        let managed = registered(client, drafts, Scope::Managed).unwrap_or_default();
        timeouts.retain(|(kind, _)| !managed.iter().any(|entry| entry.hook.event == kind.name));
    }
    timeouts
}

/// Makes hookbox's entries in `scope` exactly those that `needs` asks for.
pub(crate) fn register(
    client: &dyn Client,
    drafts: &mut Drafts,
    scope: Scope,
    launcher: &Launcher,
    needs: &Needs,
) -> Result<(), InstallError> {
    let path = client.settings_file(scope);
    client.prepare(drafts, scope)?;
    if let Some(flaw) = client.flaw(drafts, &path)? {
        return Err(InstallError::Ignored {
            agent: client.title(),
            path,
            flaw,
        });
    }
    if let (Scope::Managed, Some(keys)) = (scope, client.managed_switch()) {
        drafts.set(&path, keys, Some(true.into()))?;
    }
    let wanted = share(client, drafts, scope, needs).into_iter();
    let wanted: Vec<_> = wanted
        .map(|(kind, timeout)| hook(client, launcher, kind, timeout))
        .collect();
    table::edit(client, drafts, &path, |table| {
        // An entry keeps its place if it can, since others are trusted by theirs.
        let mut vacant: Vec<_> = wanted.iter().map(|hook| &hook.event).collect();
        table.take(|Entry { hook, .. }| {
            let fills = |event: &mut &String| **event == hook.event && hook.matcher().is_none();
            is_ours(hook) && vacant.extract_if(.., fills).count() == 0
        })?;
        let present = table.entries();
        for hook in wanted {
            let record = client.vouch(&hook);
            match present
                .iter()
                .find(|entry| entry.hook.event == hook.event && is_ours(&entry.hook))
            {
                Some(old) => table.replace(old, hook.handler, record)?,
                None => table.push(hook, record)?,
            }
        }
        Ok(())
    })
}

/// Adds the events and lengthens the timeouts that an installation lacks, and changes nothing else.
///
/// `fallback` launches the new entries of a user who has only managed or hand-written ones.
pub(crate) fn extend(
    client: &dyn Client,
    drafts: &mut Drafts,
    fallback: &Launcher,
    needs: &Needs,
) -> Result<(), InstallError> {
    let own = registered(client, drafts, Scope::User)?;
    if own.is_empty() && !is_registered(client, Scope::Managed) {
        return Ok(());
    }
    let launcher = own.iter().find_map(|entry| Launcher::of(&entry.hook));
    let launcher = launcher.as_ref().unwrap_or(fallback);
    let wanted = share(client, drafts, Scope::User, needs);
    table::edit(
        client,
        drafts,
        &client.settings_file(Scope::User),
        |table| {
            for (kind, timeout) in wanted {
                let Some(old) = own.iter().find(|entry| entry.hook.event == kind.name) else {
                    let hook = hook(client, launcher, kind, timeout);
                    table.push(hook.clone(), client.vouch(&hook))?;
                    continue;
                };
                if old.hook.handler["timeout"]
                    .as_u64()
                    .is_some_and(|old| old < timeout)
                {
                    let mut hook = old.hook.clone();
                    hook.handler["timeout"] = timeout.into();
                    // One that the agent did not run stays so.
                    let record = client
                        .vouch(&hook)
                        .filter(|_| old.record == client.vouch(&old.hook));
                    table.replace(old, hook.handler, record)?;
                }
            }
            Ok(())
        },
    )
}
