//! What a hook implements, and what a host can supply.
//!
//! A plain closure that takes `&Call` implements each family. Implement the
//! trait itself to await, or to fail.

use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;

use super::Call;
use crate::model::{
    Answer, Boundary, Change, Event, HookError, Injection, Message, Stage, StopDecision, Trigger,
    Verdict,
};

/// Judges a value, after every rewrite. A failure blocks, except around compaction.
#[async_trait]
pub trait Guardrail: Send + Sync + 'static {
    /// Judges the call's event.
    async fn check(&self, call: &Call, stage: Stage) -> Result<Verdict, HookError>;
}

/// Changes a payload. A failure blocks at the two tool boundaries and warns elsewhere.
#[async_trait]
pub trait Middleware: Send + Sync + 'static {
    /// Returns the change to make to the event's value, if any.
    async fn transform(&self, call: &Call, boundary: Boundary)
    -> Result<Option<Change>, HookError>;
}

/// Puts text in front of the model. A failure warns.
#[async_trait]
pub trait Injector: Send + Sync + 'static {
    /// Returns the text to add.
    async fn inject(&self, call: &Call, trigger: Trigger) -> Result<Injection, HookError>;
}

/// Decides whether a turn may end. A failure never continues it.
#[async_trait]
pub trait StopHook: Send + Sync + 'static {
    /// Decides about the turn that the call's event ends.
    async fn decide(&self, call: &Call) -> Result<StopDecision, HookError>;
}

/// Watches events from a background task, so it can neither delay nor fail a run.
#[async_trait]
pub trait Observer: Send + Sync + 'static {
    /// Sees the call's event, after every rewrite.
    async fn observe(&self, call: &Call) -> Result<(), HookError>;
}

/// A `hooks.json` handler, whose one reply speaks for all five families.
#[async_trait]
pub trait Handler: Send + Sync + 'static {
    /// Whether to run for an event that the matcher selects. It is asked again after a rewrite.
    fn applies(&self, _event: &Event) -> bool {
        true
    }

    /// Answers the call's event.
    async fn handle(&self, call: &Call) -> Answer;
}

/// A conversation, for hooks to read.
pub trait History: Send + Sync + 'static {
    /// The last `count` messages, oldest first.
    fn recent(&self, count: usize) -> std::io::Result<Vec<Message>>;
}

/// A person's decisions to let single calls through.
pub trait Pardons: Send + Sync + 'static {
    /// Uses up a pardon for `event`, as the agent sent it, if there is one.
    /// It lifts the objections of all but managed hooks, and is asked only when there are some.
    fn redeem(&self, event: &Event) -> bool;
}

#[async_trait]
impl<F: Fn(&Call) -> Verdict + Send + Sync + 'static> Guardrail for F {
    async fn check(&self, call: &Call, _: Stage) -> Result<Verdict, HookError> {
        Ok(self(call))
    }
}

#[async_trait]
impl<F: Fn(&Call) -> Option<Change> + Send + Sync + 'static> Middleware for F {
    async fn transform(&self, call: &Call, _: Boundary) -> Result<Option<Change>, HookError> {
        Ok(self(call))
    }
}

#[async_trait]
impl<F: Fn(&Call) -> Injection + Send + Sync + 'static> Injector for F {
    async fn inject(&self, call: &Call, _: Trigger) -> Result<Injection, HookError> {
        Ok(self(call))
    }
}

#[async_trait]
impl<F: Fn(&Call) -> StopDecision + Send + Sync + 'static> StopHook for F {
    async fn decide(&self, call: &Call) -> Result<StopDecision, HookError> {
        Ok(self(call))
    }
}

#[async_trait]
impl<F: Fn(&Call) + Send + Sync + 'static> Observer for F {
    async fn observe(&self, call: &Call) -> Result<(), HookError> {
        self(call);
        Ok(())
    }
}

impl History for Vec<Message> {
    fn recent(&self, count: usize) -> std::io::Result<Vec<Message>> {
        Ok(self[self.len().saturating_sub(count)..].to_vec())
    }
}

/// A conversation that the host goes on adding to.
impl<H: History> History for Arc<Mutex<H>> {
    fn recent(&self, count: usize) -> std::io::Result<Vec<Message>> {
        self.lock()
            .unwrap_or_else(PoisonError::into_inner)
            .recent(count)
    }
}
