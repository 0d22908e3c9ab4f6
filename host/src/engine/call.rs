//! What a hook can reach during one call.

use std::io;
use std::ops::DerefMut;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::storage::Slot;
use super::{Hook, Session, State};
use crate::model::{Digest, Event, Grant, HookError, HookInfo, HookKind, Message};

/// One call to one hook: its event, its state and its record. Clones share all three.
#[derive(Clone)]
pub struct Call(Arc<Inner>);

struct Inner {
    event: Arc<Event>,
    hook: Arc<HookInfo>,
    session: Session,
    reads_history: bool,
    notes: Mutex<Notes>,
    transaction: tokio::sync::Mutex<Option<(Slot, State)>>,
}

/// What a call reports beside its answer.
#[derive(Default)]
pub(super) struct Notes {
    pub log: Vec<String>,
    pub warnings: Vec<String>,
    pub fuel: Option<u64>,
}

impl Call {
    pub(super) fn new(session: &Session, hook: &Hook, event: &Arc<Event>) -> Self {
        Self(Arc::new(Inner {
            event: event.clone(),
            hook: hook.info.clone(),
            session: session.clone(),
            reads_history: hook.info.kind == HookKind::Native
                || hook.grants.contains(&Grant::History),
            notes: Mutex::default(),
            transaction: tokio::sync::Mutex::default(),
        }))
    }

    /// The event, with the rewrites so far applied.
    pub fn event(&self) -> &Event {
        &self.0.event
    }

    /// The hook that is being called.
    pub fn hook(&self) -> &HookInfo {
        &self.0.hook
    }

    /// Adds a line to the call's record. The model never sees it.
    pub fn log(&self, line: impl Into<String>) {
        self.notes().log.push(line.into());
    }

    /// Tells the user something about this hook, once per session.
    pub fn warn(&self, warning: impl Into<String>) {
        self.notes().warnings.push(warning.into());
    }

    /// Like [`Self::warn`], followed by the host's advice on how to give `grant`.
    pub(crate) fn warn_of_missing(&self, grant: Grant, warning: &str) {
        let error = HookError::MissingGrant(grant);
        self.warn(match self.0.session.policy().advice {
            Some(advice) => format!("{warning}. {}", (advice.remedy)(self.hook(), &error)),
            None => warning.into(),
        });
    }

    /// Adds to the fuel in the call's record.
    pub fn add_fuel(&self, fuel: u64) {
        let mut notes = self.notes();
        notes.fuel = Some(notes.fuel.unwrap_or(0).saturating_add(fuel));
    }

    /// The hook's state in this session. From the first use until the call
    /// ends, other calls wait for it, so no update is lost.
    pub async fn state(&self) -> Result<impl DerefMut<Target = State> + Send + '_, HookError> {
        let mut transaction = self.0.transaction.lock().await;
        if transaction.is_none() {
            let hook = self.hook();
            let owner = Digest::of_parts([hook.layer.name(), &hook.name, &hook.source]);
            let name = format!("state-{owner:.32}");
            let slot = self
                .0
                .session
                .storage()
                .lock(&name)
                .await
                .map_err(storage_error)?;
            let state = State::new(slot.read().map_err(storage_error)?);
            *transaction = Some((slot, state));
        }
        Ok(tokio::sync::MutexGuard::map(transaction, |open| {
            &mut open.as_mut().expect("opened above").1
        }))
    }

    /// The conversation's last `count` messages, oldest first.
    /// All but native hooks need the `history` grant.
    pub fn history(&self, count: usize) -> Result<Vec<Message>, HookError> {
        if !self.0.reads_history {
            return Err(HookError::MissingGrant(Grant::History));
        }
        let history = self.0.session.history();
        history.map_or(Ok(Vec::new()), |history| {
            history.recent(count).map_err(storage_error)
        })
    }

    /// A private folder that is removed with the session. All of the session's
    /// hooks are given the same one, so each should work in a subfolder.
    pub fn session_folder(&self) -> io::Result<PathBuf> {
        self.0.session.storage().folder("files")
    }

    /// Ends the transaction, saving the state if `save` is set.
    pub(super) async fn end_transaction(&self, save: bool) -> Result<(), HookError> {
        let Some((slot, state)) = self.0.transaction.lock().await.take() else {
            return Ok(());
        };
        let changes = state.changes().filter(|_| save);
        changes.map_or(Ok(()), |entries| slot.write(entries).map_err(storage_error))
    }

    pub(super) fn notes(&self) -> MutexGuard<'_, Notes> {
        self.0.notes.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn storage_error(error: io::Error) -> HookError {
    HookError::Storage(error.to_string())
}
