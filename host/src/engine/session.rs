//! One conversation.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use tokio::sync::OnceCell;
use tokio::task::JoinHandle;

use super::host::Policy;
use super::storage::{Files, Storage};
use super::{History, Host, Run, pipeline};
use crate::model::catalog::{self, EventKind};
use crate::model::{Event, Json, Outcome, Seam, Workspace};

/// One conversation: its hooks' state, its queued context and its notices.
/// None of them is seen by another session. Clones share all of them.
#[derive(Clone)]
pub struct Session {
    pub(super) shared: Arc<Shared>,
    workspace: Arc<Workspace>,
    history: Option<Arc<dyn History>>,
}

pub(super) struct Shared {
    host: Host,
    id: String,
    storage: Storage,
    started: OnceCell<()>,
    closed: AtomicBool,
    /// The latest observers' task. The next waits for it, so that they see events in order.
    pub observing: Mutex<Option<JoinHandle<()>>>,
}

impl Session {
    pub(super) fn new(host: &Host, id: &str) -> Self {
        let policy = &host.0.policy;
        let storage = match &policy.sessions_folder {
            Some(root) => Storage::Files(Files::new(root, id)),
            None => Storage::Memory(Arc::default()),
        };
        let shared = Shared {
            host: host.clone(),
            id: id.into(),
            storage,
            started: OnceCell::new(),
            closed: AtomicBool::new(false),
            observing: Mutex::default(),
        };
        Self {
            shared: Arc::new(shared),
            workspace: policy.workspace.clone(),
            history: None,
        }
    }

    /// The same session, with its own project and home folder.
    pub fn in_workspace(mut self, workspace: Workspace) -> Self {
        self.workspace = Arc::new(workspace);
        self
    }

    /// The same session, with a conversation that hooks can read.
    pub fn with_history(mut self, history: impl History) -> Self {
        self.history = Some(Arc::new(history));
        self
    }

    /// The session's id.
    pub fn id(&self) -> &str {
        &self.shared.id
    }

    /// The session's project and home folder.
    pub fn workspace(&self) -> &Workspace {
        &self.workspace
    }

    /// Fires `SessionStart`, once; later calls return an empty outcome. `source`
    /// is `startup` or `resume`. A session that is not started starts with its first event.
    pub async fn start(&self, source: &str) -> Outcome {
        let mut outcome = Outcome::default();
        let start = async {
            let event = self.compose("SessionStart", None, vec![("source", Json::string(source))]);
            outcome = pipeline::run(self, None, event).await;
        };
        self.shared.started.get_or_init(|| start).await;
        outcome
    }

    /// Begins the work on one prompt.
    pub fn run(&self) -> Run {
        Run::new(self.clone())
    }

    /// Answers an event that an agent sent, whose own `session_id` is not
    /// consulted. Context comes back in the outcome if the event can carry it,
    /// and otherwise with the next event that can.
    pub async fn dispatch(&self, event: Event) -> Outcome {
        pipeline::run(self, None, self.place(event)).await
    }

    /// Fires `SessionEnd` and forgets the session, once; later calls return an empty outcome.
    pub async fn close(&self) -> Outcome {
        if self.shared.closed.swap(true, Ordering::AcqRel) {
            return Outcome::default();
        }
        let event = self.compose("SessionEnd", None, vec![("reason", Json::string("other"))]);
        pipeline::run(self, None, event).await
    }

    pub(super) fn is_started(&self) -> bool {
        self.shared.started.initialized()
    }

    /// An event of the protocol, as this host would send it. `value` names the
    /// field that holds what is judged, if that is not the protocol's own.
    pub(super) fn compose(
        &self,
        name: &str,
        value: Option<&'static str>,
        fields: Vec<(&str, Json)>,
    ) -> Event {
        let mut kind = *catalog::find(name).expect("the name is in the catalogue");
        kind.value = value.or(kind.value);
        // An embedder asks for context, and has injectors run, with `Run::turn`.
        (kind.carries_context, kind.starts_turn) = (false, false);
        self.compose_kind(kind, fields)
    }

    pub(super) fn compose_kind(&self, mut kind: EventKind, mut fields: Vec<(&str, Json)>) -> Event {
        // Unlike an agent, an embedder can use any changed value and show any notice.
        kind.rewritable = kind.seam.boundary().is_some() || kind.seam == Seam::PermissionRequest;
        kind.shows_notices = true;
        fields.push(("session_id", Json::string(self.id())));
        if let Some(project) = &self.workspace.project
            && !fields.iter().any(|(key, _)| *key == "cwd")
        {
            fields.push(("cwd", Json::string(&project.to_string_lossy())));
        }
        self.place(Event::compose(kind, self.policy().agent.clone(), fields))
    }

    /// `event` in this session's workspace, unless it has its own.
    pub(super) fn place(&self, event: Event) -> Event {
        if **event.workspace() == Workspace::default() {
            event.in_workspace(self.workspace.clone())
        } else {
            event
        }
    }

    pub(super) fn host(&self) -> &Host {
        &self.shared.host
    }

    pub(super) fn policy(&self) -> &Policy {
        &self.shared.host.0.policy
    }

    pub(super) fn storage(&self) -> &Storage {
        &self.shared.storage
    }

    pub(super) fn history(&self) -> Option<&dyn History> {
        self.history.as_deref()
    }
}
