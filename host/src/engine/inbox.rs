//! Context and notices that wait for an event that can carry them.

use std::collections::BTreeSet;
use std::io;

use serde::{Deserialize, Serialize};

use super::pipeline::Pass;
use crate::model::{Context, Digest, Notice, Outcome, Seam};

const INBOX_SLOT: &str = "inbox";
const SHOWN_SLOT: &str = "shown";
/// A host that never collects its context must not fill its memory with it.
const MAX_WAITING: usize = 256;
const MAX_REMEMBERED_NOTICES: usize = 1024;

#[derive(Default, Serialize, Deserialize)]
struct Inbox {
    /// Each with the subagent that it is for.
    context: Vec<(Option<String>, Context)>,
    notices: Vec<Notice>,
}

impl Pass<'_> {
    /// Hands over the waiting context and this event's, or adds to what waits.
    pub async fn deliver_context(&mut self) {
        let own = self.bounded_context();
        let kind = *self.event.kind();
        if kind.shows_notices {
            self.collect(kind.carries_context && self.tally.outcome.verdict.passes())
                .await;
        }
        if kind.carries_context {
            self.tally.outcome.context.extend(own);
            return;
        }
        // Nobody reads this event's reply, so a later one reports its failures.
        let unheard = match &self.tally.outcome {
            outcome if kind.shows_notices || outcome.failures.is_empty() => Vec::new(),
            outcome => outcome.notices.clone(),
        };
        self.post(own, unheard).await;
    }

    async fn collect(&mut self, with_context: bool) {
        let (storage, event) = (self.session.storage(), self.event.clone());
        let is_due = |(subagent, _): &(Option<String>, Context)| {
            with_context && subagent.as_deref() == event.subagent()
        };
        let is_idle = |inbox: Inbox| inbox.notices.is_empty() && !inbox.context.iter().any(is_due);
        if storage.peek(INBOX_SLOT).is_ok_and(is_idle) {
            return;
        }
        let collected = storage.lock(INBOX_SLOT).await.and_then(|slot| {
            let read = slot.read::<Inbox>();
            let kept = read
                .iter()
                .flat_map(|inbox| &inbox.context)
                .filter(|item| !is_due(item));
            // This also empties a damaged inbox, so that it is reported once.
            slot.write(&Inbox {
                context: kept.cloned().collect(),
                notices: Vec::new(),
            })?;
            read
        });
        match collected {
            Ok(inbox) => {
                self.tally.outcome.context.extend(
                    inbox
                        .context
                        .into_iter()
                        .filter(is_due)
                        .map(|(_, item)| item),
                );
                inbox
                    .notices
                    .into_iter()
                    .for_each(|notice| self.tally.notify(notice));
            }
            Err(error) => self.tally.notify(Notice::once(format!(
                "queued context could not be read: {error}"
            ))),
        }
    }

    /// Leaves context and notices for a later event.
    pub async fn post(&mut self, context: Vec<Context>, notices: Vec<Notice>) {
        if (context.is_empty() && notices.is_empty()) || self.event.seam() == Seam::SessionEnd {
            return;
        }
        let subagent = self.event.subagent().map(str::to_owned);
        let add = |inbox: &mut Inbox| {
            inbox
                .context
                .extend(context.into_iter().map(|item| (subagent.clone(), item)));
            let excess = inbox.context.len().saturating_sub(MAX_WAITING);
            let dropped = inbox.context.drain(..excess).map(|(_, Context { hook, .. })| {
                Notice::once(format!("{hook}: its oldest context was dropped, since {MAX_WAITING} pieces are waiting"))
            });
            for notice in notices.into_iter().chain(dropped) {
                if inbox.notices.len() < MAX_WAITING && !inbox.notices.contains(&notice) {
                    inbox.notices.push(notice);
                }
            }
        };
        if let Err(error) = self.session.storage().update(INBOX_SLOT, add).await {
            self.tally.notify(Notice::new(format!(
                "context for a later event could not be queued: {error}"
            )));
        }
    }

    /// The outcome, with the host's notices, less those that the session has seen.
    pub async fn finish(mut self) -> Outcome {
        let kind = *self.event.kind();
        if kind.shows_notices && kind.seam != Seam::SessionEnd {
            self.session
                .policy()
                .notices
                .iter()
                .for_each(|notice| self.tally.notify(notice.clone()));
            // A notice that cannot be remembered is repeated rather than lost.
            if let Err(error) = self.drop_shown_notices().await {
                tracing::debug!(%error, "notices not remembered");
            }
        }
        self.tally.outcome
    }

    async fn drop_shown_notices(&mut self) -> io::Result<()> {
        let notices = &mut self.tally.outcome.notices;
        if !notices.iter().any(|notice| notice.once) {
            return Ok(());
        }
        let storage = self.session.storage();
        let shown: BTreeSet<Digest> = storage.peek(SHOWN_SLOT).unwrap_or_default();
        notices.retain(|notice| !notice.once || !shown.contains(&Digest::of(&notice.text)));
        if !notices.iter().any(|notice| notice.once) {
            return Ok(());
        }
        // Of parallel events, only the one that adds a notice shows it.
        let slot = storage.lock(SHOWN_SLOT).await?;
        let mut shown: BTreeSet<Digest> = slot.read().unwrap_or_default();
        if shown.len() >= MAX_REMEMBERED_NOTICES {
            shown.clear();
        }
        notices.retain(|notice| !notice.once || shown.insert(Digest::of(&notice.text)));
        slot.write(&shown)
    }
}
