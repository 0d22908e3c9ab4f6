//! One call to one hook, from its started record to its completed one.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::{Instant, SystemTime};

use futures_util::FutureExt;
use tracing::Instrument;

use super::vet::{Vetted, vet};
use super::{Call, Hook, Host, Session};
use crate::model::{
    Answer, Boundary, Entry, EntryKind, Event, Family, HookError, Record, RecordId, Scope, Seam,
    Stage, Status, StopDecision, Trigger, Verdict, text,
};

/// The longest text that a record keeps in one entry.
const MAX_ENTRY_BYTES: usize = 4 << 10;

/// A family, with what its method is told.
#[derive(Clone, Copy)]
pub(super) enum Role {
    Middleware(Boundary),
    Handler,
    Guardrail(Stage),
    Injector(Trigger),
    StopHook,
    Observer,
}

impl Role {
    pub fn family(self) -> Family {
        match self {
            Self::Middleware(_) => Family::Middleware,
            Self::Handler => Family::Handler,
            Self::Guardrail(_) => Family::Guardrail,
            Self::Injector(_) => Family::Injector,
            Self::StopHook => Family::StopHook,
            Self::Observer => Family::Observer,
        }
    }
}

/// Calls `hook`, and returns what it may say and the record of it.
pub(super) async fn invoke(
    session: &Session,
    hook: &Hook,
    role: Role,
    event: &Arc<Event>,
) -> (Vetted, Record) {
    let family = role.family();
    let span = tracing::debug_span!("hook", name = hook.info.name, family = family.name());
    let report = Report::start(session, hook, family, event);
    let call = Call::new(session, hook, event);

    let answer = AssertUnwindSafe(ask(hook, role, &call))
        .catch_unwind()
        .instrument(span)
        .await;
    let answer =
        answer.unwrap_or_else(|panic| Err(HookError::Panic(text::panic_message(&*panic).into())));
    let notes = std::mem::take(&mut *call.notes());
    let fuel = notes.fuel;
    let mut reply = vet(
        session.policy(),
        hook,
        family,
        event,
        answer.unwrap_or_else(Answer::from),
        notes,
    );
    if let Err(error) = call.end_transaction(reply.failure.is_none()).await {
        reply.fail(hook, family, event, error);
    }
    let record = report.complete(&reply, fuel);
    (reply, record)
}

async fn ask(hook: &Hook, role: Role, call: &Call) -> Result<Answer, HookError> {
    fn member<T: ?Sized>(member: &Option<Arc<T>>) -> &T {
        member
            .as_deref()
            .expect("a hook subscribes only to families that it has")
    }

    if let Some(error) = &hook.broken {
        return Err(error.clone());
    }
    let mut answer = Answer::default();
    match role {
        Role::Middleware(boundary) => {
            answer.change = member(&hook.middleware).transform(call, boundary).await?
        }
        Role::Handler => answer = member(&hook.handler).handle(call).await,
        Role::Guardrail(stage) => {
            answer.verdict = match member(&hook.guardrail).check(call, stage).await? {
                Verdict::Approve if stage != Stage::PermissionRequest => Verdict::Allow,
                verdict => verdict,
            }
        }
        Role::Injector(trigger) => {
            answer.context = member(&hook.injector).inject(call, trigger).await?
        }
        Role::StopHook => answer.stop = member(&hook.stop_hook).decide(call).await?,
        Role::Observer => member(&hook.observer).observe(call).await?,
    }
    Ok(answer)
}

/// A started record. If the call's future is dropped, it completes as cancelled.
struct Report<'a> {
    host: &'a Host,
    record: Option<Record>,
    started: Instant,
}

impl<'a> Report<'a> {
    fn start(session: &'a Session, hook: &Hook, family: Family, event: &Event) -> Self {
        let record = Record {
            id: RecordId::next(),
            hook: hook.info.clone(),
            family,
            event: event.name().into(),
            session: session.id().into(),
            mode: hook.mode(family),
            scope: match event.seam() {
                Seam::SessionStart | Seam::SubagentStart | Seam::SessionEnd => Scope::Session,
                _ => Scope::Turn,
            },
            status: Status::Running,
            result: "",
            started_at_ms: SystemTime::UNIX_EPOCH
                .elapsed()
                .unwrap_or_default()
                .as_millis() as u64,
            duration_us: 0,
            fuel: None,
            entries: Vec::new(),
        };
        session.host().publish(&record);
        Self {
            host: session.host(),
            record: Some(record),
            started: Instant::now(),
        }
    }

    fn complete(mut self, reply: &Vetted, fuel: Option<u64>) -> Record {
        let record = self.record.take().expect("a report completes once");
        let (status, result) = summary(reply);
        self.publish(Record {
            status,
            result,
            fuel,
            entries: entries(reply),
            ..record
        })
    }

    fn publish(&self, mut record: Record) -> Record {
        record.duration_us = self.started.elapsed().as_micros() as u64;
        self.host.publish(&record);
        record
    }
}

impl Drop for Report<'_> {
    fn drop(&mut self) {
        if let Some(record) = self.record.take() {
            self.publish(Record {
                status: Status::Cancelled,
                ..record
            });
        }
    }
}

fn summary(reply: &Vetted) -> (Status, &'static str) {
    match (&reply.verdict, &reply.stop) {
        (Verdict::Tripwire(_), _) => (Status::Stopped, "tripwire"),
        (verdict, _) if !verdict.passes() => (Status::Blocked, verdict.name()),
        (_, StopDecision::Halt(_)) => (Status::Stopped, "halt"),
        (_, StopDecision::Continue { .. }) => (Status::Blocked, "continue"),
        _ if reply.failure.is_some() => (Status::Failed, "failed"),
        _ if reply.value.is_some() => (Status::Completed, "change"),
        (Verdict::Allow, _) if !reply.context.is_empty() => (Status::Completed, "context"),
        (verdict, _) => (Status::Completed, verdict.name()),
    }
}

fn entries(reply: &Vetted) -> Vec<Entry> {
    let mut entries = Vec::new();
    let mut add = |kind, text: &str| {
        entries.push(Entry {
            kind,
            text: text::clip(text.into(), MAX_ENTRY_BYTES),
        })
    };
    reply.log.iter().for_each(|line| add(EntryKind::Log, line));
    reply
        .warnings
        .iter()
        .chain(&reply.message)
        .for_each(|warning| add(EntryKind::Warning, warning));
    reply
        .context
        .iter()
        .for_each(|context| add(EntryKind::Context, &context.text));
    match (&reply.verdict, &reply.stop) {
        (Verdict::Tripwire(reason), _) | (_, StopDecision::Halt(reason)) => {
            add(EntryKind::Stop, reason)
        }
        (Verdict::Block(reason) | Verdict::Interrupt(reason), _)
        | (_, StopDecision::Continue { reason, .. }) => {
            add(EntryKind::Feedback, reason);
        }
        _ => {}
    }
    reply
        .failure
        .iter()
        .for_each(|error| add(EntryKind::Error, &error.to_string()));
    entries
}
