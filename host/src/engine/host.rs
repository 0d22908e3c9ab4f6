//! A set of hooks, and the policy that they run under.

use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, RwLock};
use std::time::{Duration, Instant};

use serde::Serialize;
use tokio::sync::broadcast;

use super::background::Backlog;
use super::{Hook, Pardons, Session};
use crate::model::{
    Event, Family, HookError, HookInfo, Mode, Notice, Outcome, Record, RecordId, Workspace,
};

/// How often stop hooks can continue one turn, unless the host says otherwise.
pub const DEFAULT_MAX_STOP_CONTINUATIONS: u32 = 3;

const RECORD_STREAM_CAPACITY: usize = 1024;
/// A sweep looks at every session, so one for each that starts would take quadratic time.
const SWEEP_INTERVAL: Duration = Duration::from_secs(3600);

/// Runs hooks for any number of sessions. Clones share everything.
///
/// Its methods need a Tokio runtime with time and I/O enabled.
#[derive(Clone)]
pub struct Host(pub(super) Arc<Shared>);

pub(super) struct Shared {
    hooks: RwLock<Arc<[Hook]>>,
    stream: OnceLock<broadcast::Sender<Record>>,
    last_sweep: Mutex<Option<Instant>>,
    pub policy: Policy,
    pub backlog: Backlog,
}

type Redactor = dyn Fn(&str) -> String + Send + Sync;
type Detach = dyn Fn(&Event) -> io::Result<()> + Send + Sync;
type Listener = dyn Fn(&Record) + Send + Sync;
type Witness = dyn Fn(&Session, &Event, &Outcome) + Send + Sync;

/// The words with which a front end tells its user what to do.
#[derive(Clone, Copy)]
pub(crate) struct Advice {
    /// How to get past an objection.
    pub way_out: fn(&HookInfo, RecordId) -> String,
    /// How to mend a failure.
    pub remedy: fn(&HookInfo, &HookError) -> String,
}

pub(super) struct Policy {
    pub agent: Arc<str>,
    pub workspace: Arc<Workspace>,
    pub max_stop_continuations: Option<u32>,
    pub sessions_folder: Option<PathBuf>,
    pub notices: Vec<Notice>,
    pub redactor: Option<Box<Redactor>>,
    pub pardons: Option<Box<dyn Pardons>>,
    pub advice: Option<Advice>,
    pub detach: Option<Box<Detach>>,
    pub witness: Option<Box<Witness>>,
    listener: Option<Box<Listener>>,
}

/// Builds a [`Host`].
#[must_use]
pub struct HostBuilder {
    hooks: Vec<Hook>,
    policy: Policy,
}

/// A call that an event would lead to.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Planned {
    /// The hook.
    pub hook: HookInfo,
    /// The role in which it would be called.
    pub family: Family,
    /// Whether the event would wait for it.
    pub mode: Mode,
}

impl HostBuilder {
    /// Adds a hook. Within a layer, hooks run in the order in which they are added.
    pub fn hook(self, hook: Hook) -> Self {
        self.hooks([hook])
    }

    /// Adds several hooks.
    pub fn hooks(mut self, hooks: impl IntoIterator<Item = Hook>) -> Self {
        self.hooks.extend(hooks);
        self
    }

    /// Sets the agent name that hooks see in the events of a [`Run`](super::Run).
    pub fn agent(mut self, name: &str) -> Self {
        self.policy.agent = name.into();
        self
    }

    /// Sets the project and home folder of sessions that name none of their own.
    pub fn workspace(mut self, workspace: Workspace) -> Self {
        self.policy.workspace = Arc::new(workspace);
        self
    }

    /// Sets how often stop hooks can continue one turn. With 0 they are asked
    /// but never obeyed, and `None` lifts the cap.
    pub fn max_stop_continuations(mut self, cap: Option<u32>) -> Self {
        self.policy.max_stop_continuations = cap;
        self
    }

    /// Keeps what sessions remember under `folder` instead of in memory, so
    /// that it outlives the process and is shared with others.
    pub fn sessions_folder(mut self, folder: impl Into<PathBuf>) -> Self {
        self.policy.sessions_folder = Some(folder.into());
        self
    }

    /// Passes all that hooks send to the model, to the user or into records through `redactor`.
    pub fn redactor(mut self, redactor: impl Fn(&str) -> String + Send + Sync + 'static) -> Self {
        self.policy.redactor = Some(Box::new(redactor));
        self
    }

    /// Calls `listener` with each record, started and then completed, on the task that made the call.
    pub fn on_record(mut self, listener: impl Fn(&Record) + Send + Sync + 'static) -> Self {
        self.policy.listener = Some(Box::new(listener));
        self
    }

    /// Adds notices that every session should get, such as "a change awaits approval".
    pub fn notices(mut self, notices: impl IntoIterator<Item = Notice>) -> Self {
        self.policy.notices.extend(notices);
        self
    }

    /// Lets a person pass single calls that hooks object to.
    pub fn pardons(mut self, pardons: impl Pardons) -> Self {
        self.policy.pardons = Some(Box::new(pardons));
        self
    }

    #[cfg(feature = "cli")]
    pub(crate) fn advice(
        mut self,
        way_out: fn(&HookInfo, RecordId) -> String,
        remedy: fn(&HookInfo, &HookError) -> String,
    ) -> Self {
        self.policy.advice = Some(Advice { way_out, remedy });
        self
    }

    /// For a process that is about to exit: an event that has background work
    /// goes to `detach`, which sees to [`Session::run_background`] elsewhere.
    #[cfg(feature = "cli")]
    pub(crate) fn detach(
        mut self,
        detach: impl Fn(&Event) -> io::Result<()> + Send + Sync + 'static,
    ) -> Self {
        self.policy.detach = Some(Box::new(detach));
        self
    }

    /// Calls `witness` with each event that is answered, as it came in.
    #[cfg(feature = "cli")]
    pub(crate) fn on_outcome(
        mut self,
        witness: impl Fn(&Session, &Event, &Outcome) + Send + Sync + 'static,
    ) -> Self {
        self.policy.witness = Some(Box::new(witness));
        self
    }

    /// The host.
    pub fn build(self) -> Host {
        Host(Arc::new(Shared {
            hooks: RwLock::new(in_declared_order(self.hooks)),
            stream: OnceLock::new(),
            last_sweep: Mutex::default(),
            policy: self.policy,
            backlog: Backlog::default(),
        }))
    }
}

impl Host {
    /// Starts with no hooks, and sessions in memory.
    pub fn builder() -> HostBuilder {
        let policy = Policy {
            agent: "host".into(),
            workspace: Arc::default(),
            max_stop_continuations: Some(DEFAULT_MAX_STOP_CONTINUATIONS),
            sessions_folder: None,
            notices: Vec::new(),
            redactor: None,
            pardons: None,
            advice: None,
            detach: None,
            witness: None,
            listener: None,
        };
        HostBuilder {
            hooks: Vec::new(),
            policy,
        }
    }

    /// Opens a session. What it remembers lives as long as the returned value
    /// and its clones, unless the host has a sessions folder.
    pub fn session(&self, id: &str) -> Session {
        Session::new(self, id)
    }

    /// Replaces all the hooks. A call in flight finishes with those that it began with.
    pub fn replace_hooks(&self, hooks: impl IntoIterator<Item = Hook>) {
        let hooks = in_declared_order(hooks.into_iter().collect());
        *self.0.hooks.write().unwrap_or_else(PoisonError::into_inner) = hooks;
    }

    /// Every hook with its trust state, in declared order, runnable or not.
    pub fn hooks(&self) -> Vec<HookInfo> {
        self.current_hooks()
            .iter()
            .map(|hook| hook.info().clone())
            .collect()
    }

    /// The calls that `event` would lead to if no hook objected or rewrote, in order. Nothing runs.
    pub fn preview(&self, event: &Event) -> Vec<Planned> {
        preview(self.current_hooks().iter(), event)
    }

    /// A stream of the records of all sessions, started and then completed.
    /// A receiver that falls 1,024 behind loses the oldest, and is told how many.
    pub fn records(&self) -> broadcast::Receiver<Record> {
        self.0
            .stream
            .get_or_init(|| broadcast::Sender::new(RECORD_STREAM_CAPACITY))
            .subscribe()
    }

    /// Waits until observers and async handlers have nothing left to do.
    pub async fn flush(&self) {
        self.0.backlog.drained().await;
    }

    /// How many events observers and async handlers have missed because their queue was full.
    pub fn dropped_events(&self) -> u64 {
        self.0.backlog.dropped()
    }

    pub(super) fn current_hooks(&self) -> Arc<[Hook]> {
        self.0
            .hooks
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }

    /// Whether it falls to the caller to remove abandoned sessions.
    pub(super) fn claim_sweep(&self) -> bool {
        let mut last = self
            .0
            .last_sweep
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let is_due = last.is_none_or(|last| last.elapsed() >= SWEEP_INTERVAL);
        if is_due {
            *last = Some(Instant::now());
        }
        is_due
    }

    pub(super) fn publish(&self, record: &Record) {
        if let Some(listener) = &self.0.policy.listener {
            listener(record);
        }
        if let Some(stream) = self.0.stream.get() {
            // This fails only when nobody is listening any more.
            let _ = stream.send(record.clone());
        }
    }
}

pub(super) fn preview<'a>(
    hooks: impl Iterator<Item = &'a Hook> + Clone,
    event: &Event,
) -> Vec<Planned> {
    let in_role = |&family: &Family| {
        let injects = |hook: &Hook| {
            let filter = hook.subscriptions.injector.as_ref();
            filter.is_some_and(|filter| filter.trigger(event, true).is_some())
        };
        let runs = move |hook: &&Hook| {
            hook.runs(family, event) && (family != Family::Injector || injects(hook))
        };
        hooks.clone().filter(runs).map(move |hook| Planned {
            hook: hook.info().clone(),
            family,
            mode: hook.mode(family),
        })
    };
    Family::ALL.iter().flat_map(in_role).collect()
}

fn in_declared_order(mut hooks: Vec<Hook>) -> Arc<[Hook]> {
    hooks.sort_by_key(|hook| hook.info.layer);
    hooks.into()
}
