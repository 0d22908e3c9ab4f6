//! Observers and async handlers, which no event waits for.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, PoisonError};

use futures_util::future::join_all;
use tokio::sync::Notify;

use super::invoke::{Role, invoke};
use super::pipeline::Pass;
use super::{Hook, Session};
use crate::model::{Event, Mode, Notice, Outcome, Seam};

/// The queue's size. An event takes one place, and one more for each 64 KiB that it holds.
const CAPACITY: usize = 2048;
const BYTES_PER_PLACE: usize = 64 << 10;

/// The background work that a host has taken on.
#[derive(Default)]
pub(super) struct Backlog {
    taken: AtomicUsize,
    dropped: AtomicU64,
    emptied: Notify,
}

/// An event's places in the queue. It is dropped when the last of the event's work is done.
struct Ticket {
    session: Session,
    event: Arc<Event>,
    places: usize,
}

impl Backlog {
    pub fn dropped(&self) -> u64 {
        self.dropped.load(Ordering::Relaxed)
    }

    pub async fn drained(&self) {
        loop {
            let emptied = self.emptied.notified();
            if self.taken.load(Ordering::Acquire) == 0 {
                return;
            }
            emptied.await;
        }
    }
}

impl Ticket {
    fn take(session: &Session, event: &Arc<Event>) -> Option<Self> {
        let backlog = &session.host().0.backlog;
        let places = 1 + event.json().as_str().len() / BYTES_PER_PLACE;
        let fits = |taken: usize| Some(taken + places).filter(|taken| *taken <= CAPACITY);
        if backlog
            .taken
            .fetch_update(Ordering::AcqRel, Ordering::Acquire, fits)
            .is_err()
        {
            backlog.dropped.fetch_add(1, Ordering::Relaxed);
            return None;
        }
        Some(Self {
            session: session.clone(),
            event: event.clone(),
            places,
        })
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.session.clear_if_ended(&self.event);
        let backlog = &self.session.host().0.backlog;
        if backlog.taken.fetch_sub(self.places, Ordering::AcqRel) == self.places {
            backlog.emptied.notify_waiters();
        }
    }
}

const ROLES: [Role; 2] = [Role::Handler, Role::Observer];

fn runs_in_background(hook: &Hook, role: Role, event: &Event) -> bool {
    hook.mode(role.family()) == Mode::Async && hook.runs(role.family(), event)
}

impl Pass<'_> {
    /// Sets the background work going. An ended session is cleared once it has none left.
    pub fn start_background(&mut self) {
        let (session, event) = (self.session, self.event.clone());
        let jobs = ROLES.map(|role| {
            let hooks = self.members.iter().map(|member| member.hook);
            (
                role,
                hooks
                    .filter(|hook| runs_in_background(hook, role, &event))
                    .cloned()
                    .collect::<Vec<_>>(),
            )
        });
        let missed = |why: &str| {
            Notice::once(format!(
                "observers and async handlers missed an event: {why}"
            ))
        };
        if jobs.iter().all(|(_, hooks)| hooks.is_empty()) {
            session.clear_if_ended(&event);
        } else if let Some(detach) = &session.policy().detach {
            if let Err(error) = detach(&event) {
                self.tally.notify(missed(&format!(
                    "their process could not be started: {error}"
                )));
            }
        } else if let Some(ticket) = Ticket::take(session, &event) {
            let ticket = Arc::new(ticket);
            for (role, hooks) in jobs.into_iter().filter(|(_, hooks)| !hooks.is_empty()) {
                session.spawn(role, hooks, ticket.clone());
            }
        } else {
            self.tally.notify(missed("their queue is full"));
            session.clear_if_ended(&event);
        }
    }
}

impl Session {
    /// Does the background work that [`HostBuilder::detach`](super::HostBuilder::detach) was given.
    #[cfg(feature = "cli")]
    pub(crate) async fn run_background(&self, event: Event) -> Outcome {
        let (hooks, event) = (self.host().current_hooks(), Arc::new(self.place(event)));
        let outcome = self.work(&ROLES, &hooks, &event).await;
        self.clear_if_ended(&event);
        outcome
    }

    fn spawn(&self, role: Role, hooks: Vec<Hook>, ticket: Arc<Ticket>) {
        let mut observing = self
            .shared
            .observing
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let is_ordered = matches!(role, Role::Observer);
        let earlier = observing.take_if(|_| is_ordered);
        let task = tokio::spawn(async move {
            if let Some(earlier) = earlier {
                // However it ended, it is this event's turn.
                let _ = earlier.await;
            }
            // Records have gone to the host's listeners, and all else to the inbox.
            let _ = ticket.session.work(&[role], &hooks, &ticket.event).await;
        });
        if is_ordered {
            *observing = Some(task);
        }
    }

    async fn work(&self, roles: &[Role], hooks: &[Hook], event: &Arc<Event>) -> Outcome {
        let pass = Pass::new(self, None, hooks.iter(), event.clone());
        let calls = roles.iter().flat_map(|&role| {
            let members = pass
                .members
                .iter()
                .filter(move |member| runs_in_background(member.hook, role, event));
            // Each posts for itself, so that a quick hook's context does not wait for a slow hook.
            members.map(move |&member| async move {
                let mut pass = Pass::new(self, None, std::iter::empty(), event.clone());
                let (mut reply, record) = invoke(self, member.hook, role, event).await;
                pass.accept(member, &mut reply, record.id);
                pass.tally.count(member, &reply, record);
                let context = pass.bounded_context();
                let notices = std::mem::take(&mut pass.tally.outcome.notices);
                pass.post(context, notices).await;
                pass.tally.outcome
            })
        });
        let calls: Vec<_> = calls.collect();
        let mut all = Outcome::default();
        for outcome in join_all(calls).await {
            all.records.extend(outcome.records);
            all.failures.extend(outcome.failures);
        }
        all
    }

    fn clear_if_ended(&self, event: &Event) {
        if event.seam() == Seam::SessionEnd {
            self.storage().clear();
        }
    }
}
