//! The sealed plan: all that `run` needs to know in one folder, worked out beforehand.
//!
//! A plan follows from the approvals, the managed layer and this binary, so it
//! is only a cache. One that is missing, damaged or out of date is made again.

mod cache;
mod derive;
mod hooks;
mod notices;
pub(super) mod pins;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use self::cache::Cache;
use super::Places;
use super::config::AgentName;
use super::error::TrustError;
use super::store::{Recipe, Store};
use super::watch::Watch;
use crate::command::{HandlerSpec, Site};
use crate::model::{
    Digest, Event, Grant, Grants, HookInfo, Notice, OnFailure, Seam, Subscriptions, Workspace,
};
use crate::sandbox::resolve;
use crate::wasm::Limits;

/// The hooks and settings that are in force in one folder.
pub(crate) struct Plan {
    store: Store,
    contents: Contents,
    starts_session: bool,
}

/// The files that a plan was worked out from.
pub(crate) struct Freshness(Vec<Watch>);

impl Freshness {
    /// Whether none of them has changed.
    pub fn holds(&self) -> bool {
        self.0.iter().all(Watch::holds)
    }
}

struct Contents {
    head: Head,
    hooks: Vec<Planned>,
    /// The files that no `write=` grant covers. They are only loaded for a hook that has one.
    sealed: Vec<PathBuf>,
}

/// What every event needs.
#[derive(Serialize, Deserialize)]
struct Head {
    project: PathBuf,
    home: PathBuf,
    max_stop_continuations: Option<u32>,
    record_events: bool,
    notices: Vec<String>,
    /// Notices of the user's own choices, which only the start of a session brings up.
    reminders: Vec<String>,
    watches: Vec<Watch>,
}

/// One hook, which is decoded only for the events that it may match.
#[derive(Serialize, Deserialize)]
struct Planned {
    info: HookInfo,
    subscriptions: Subscriptions,
    grants: Grants,
    /// Its source, unless the head watches that.
    watch: Option<Watch>,
    work: Work,
}

#[derive(Serialize, Deserialize)]
enum Work {
    Plugin(Plugin),
    Command(Command),
    /// It is listed, and does not run.
    None,
}

#[derive(Serialize, Deserialize)]
struct Plugin {
    recipe: Recipe,
    config: String,
    limits: Limits,
    on_failure: Option<OnFailure>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Command {
    spec: HandlerSpec,
    site: Site,
    file: PathBuf,
    agent: Option<AgentName>,
    /// The approved versions of its code. A managed handler needs no approval.
    pins: Option<Vec<Digest>>,
}

impl Planned {
    fn writes(&self) -> bool {
        self.grants
            .iter()
            .any(|grant| matches!(grant, Grant::Write(_)))
    }
}

impl Plan {
    /// The plan for `start`, the folder where the search for a project begins.
    /// Given an event, it has only the hooks that may match it.
    ///
    /// An error means that hooks which should run cannot be known, so gates must close.
    pub fn open(places: &Places, start: &Path, event: Option<&Event>) -> Result<Self, TrustError> {
        let start = resolve(start);
        let store = Store::open(places, &start)?;
        let cache = Cache::new(&store, places, &start);
        let contents = match cache.load(event) {
            Some(contents) => contents,
            None => {
                let mut contents = derive::derive(places, &start)?;
                if let Err(error) = cache.save(&contents) {
                    contents.head.notices.push(notices::unsaved(&error));
                }
                contents
                    .hooks
                    .retain(|hook| event.is_none_or(|event| hook.subscriptions.may_match(event)));
                contents
            }
        };
        let starts_session = event.is_some_and(|event| event.seam() == Seam::SessionStart);
        Ok(Self {
            store,
            contents,
            starts_session,
        })
    }

    /// Tells a long-lived process when to open the plan again.
    pub fn freshness(&self) -> Freshness {
        let Contents { head, hooks, .. } = &self.contents;
        let of_hooks = hooks.iter().filter_map(|hook| hook.watch.as_ref());
        let mut watches = Vec::from_iter(head.watches.iter().chain(of_hooks).cloned());
        watches.dedup_by(|a, b| a.path == b.path);
        Freshness(watches)
    }

    /// The project and the home folder. With no approved project, the start folder stands in.
    pub fn workspace(&self) -> Workspace {
        let Head { project, home, .. } = &self.contents.head;
        Workspace {
            project: Some(project.clone()),
            home: Some(home.clone()),
        }
    }

    /// What the user should be told once per session.
    pub fn notices(&self) -> impl Iterator<Item = Notice> {
        let Head {
            notices, reminders, ..
        } = &self.contents.head;
        notices
            .iter()
            .chain(reminders.iter().filter(|_| self.starts_session))
            .map(Notice::once)
    }

    /// How often stop hooks can continue one turn, where `None` is without end.
    pub fn max_stop_continuations(&self) -> Option<u32> {
        self.contents.head.max_stop_continuations
    }

    /// Whether the user asked for events to be recorded.
    pub fn records_events(&self) -> bool {
        self.contents.head.record_events
    }

    /// The same plan with only its plugins that cannot write files.
    pub fn without_side_effects(mut self) -> Self {
        let is_inert = |hook: &Planned| matches!(hook.work, Work::Plugin(_)) && !hook.writes();
        self.contents.hooks.retain(is_inert);
        self
    }

    /// The JSON configuration of the first plugin with this name.
    pub fn config_of(&self, name: &str) -> Option<&str> {
        self.contents
            .hooks
            .iter()
            .find_map(|hook| match &hook.work {
                Work::Plugin(plugin) if hook.info.name == name => Some(plugin.config.as_str()),
                _ => None,
            })
    }
}
