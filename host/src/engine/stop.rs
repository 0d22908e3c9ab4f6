//! The end of a turn: who may continue it, with what, and how often.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use serde::{Deserialize, Serialize};

use super::invoke::Role;
use super::pipeline::Pass;
use crate::model::{Ending, Family, Notice, Stage, Steer, StopDecision};

const MAX_MESSAGES: usize = 8;
const MAX_BYTES: usize = 64 << 10;

const SLOT: &str = "continuations";

/// The current turn of the agent (under the empty key) and of each subagent.
type Turns = BTreeMap<String, Turn>;

#[derive(Default, Serialize, Deserialize)]
struct Turn {
    id: Option<String>,
    continuations: u32,
}

impl Pass<'_> {
    pub async fn end_turn(&mut self) {
        let event = self.event.clone();
        for member in self.members_in(Family::StopHook) {
            self.call(member, Role::StopHook, &event).await;
        }
        self.tally.outcome.ending = Some(self.fold_stops().await);
    }

    async fn fold_stops(&mut self) -> Ending {
        self.stops.sort_by_key(|(member, _)| member.place);
        let mut messages = Vec::new();
        for (member, decision) in std::mem::take(&mut self.stops) {
            let from_hook = |text| Steer {
                hook: member.hook.info.name.clone(),
                text,
            };
            match decision {
                StopDecision::Stop => {}
                StopDecision::Halt(reason) => return Ending::Halt(from_hook(reason)),
                StopDecision::Continue { reason, steer } => {
                    let steer = steer.filter(|steer| !steer.trim().is_empty());
                    messages.extend([reason].into_iter().chain(steer).map(from_hook));
                }
            }
        }
        let Some(Steer { hook, .. }) = messages.first() else {
            return Ending::Stop;
        };

        let cap = self
            .run
            .map_or(self.session.policy().max_stop_continuations, |run| {
                run.max_stop_continuations
            });
        let (ending, why) = match self.spend_continuation(cap).await {
            Ok(true) => return Ending::Continue(self.admit(messages).await),
            Ok(false) => {
                let cap = cap.unwrap_or_default();
                (
                    Ending::HookLimit,
                    format!(
                        "it has had the {cap} continuations of `max_stop_continuations` (hook_limit)"
                    ),
                )
            }
            Err(error) => (
                Ending::Stop,
                format!("its continuations cannot be counted: {error}"),
            ),
        };
        self.tally.notify(Notice::new(format!(
            "{hook}: the hook asked to continue the turn, but {why}."
        )));
        ending
    }

    /// Counts one more continuation of this turn, if the cap leaves room for it.
    async fn spend_continuation(&self, cap: Option<u32>) -> io::Result<bool> {
        let next = |count: u32| {
            cap.is_none_or(|cap| count < cap)
                .then(|| count.saturating_add(1))
        };
        if let Some(run) = self.run {
            return Ok(run
                .continuations
                .fetch_update(Ordering::AcqRel, Ordering::Acquire, next)
                .is_ok());
        }
        let event = &self.event;
        let spend = |turns: &mut Turns| {
            let turn = turns
                .entry(event.subagent().unwrap_or_default().into())
                .or_default();
            // A prompt resets the count. This catches the turn whose prompt was not seen.
            if !event.stop_hook_active()
                && (event.turn().is_none() || event.turn() != turn.id.as_deref())
            {
                *turn = Turn {
                    id: event.turn().map(Into::into),
                    continuations: 0,
                };
            }
            next(turn.continuations)
                .map(|count| turn.continuations = count)
                .is_some()
        };
        self.session.storage().update(SLOT, spend).await
    }

    /// A new prompt begins a new turn. It also mends a damaged count.
    pub async fn forget_continuations(&mut self) {
        let (storage, agent) = (
            self.session.storage(),
            self.event.subagent().unwrap_or_default(),
        );
        if storage
            .peek::<Turns>(SLOT)
            .is_ok_and(|turns| !turns.contains_key(agent))
        {
            return;
        }
        let forgotten = storage.lock(SLOT).await.and_then(|slot| {
            let mut turns: Turns = slot.read().unwrap_or_default();
            turns.remove(agent);
            slot.write(&turns)
        });
        if let Err(error) = forgotten {
            self.tally.notify(Notice::once(format!(
                "the count of continuations could not be reset: {error}"
            )));
        }
    }

    /// The messages that fit the caps and pass the input guardrails.
    async fn admit(&mut self, messages: Vec<Steer>) -> Vec<Steer> {
        let (mut admitted, mut bytes) = (Vec::new(), 0);
        for message in messages {
            let refusal =
                if admitted.len() == MAX_MESSAGES || bytes + message.text.len() > MAX_BYTES {
                    Some(format!(
                        "a continuation holds at most {MAX_MESSAGES} messages and {} KiB",
                        MAX_BYTES >> 10
                    ))
                } else {
                    self.judge(
                        Stage::Input,
                        &Arc::new(self.event.continuation(&message.text)),
                    )
                    .await;
                    let (verdict, decider) = self.tally.decide();
                    verdict
                        .reason()
                        .zip(decider)
                        .map(|(reason, decider)| format!("{}: {reason}", decider.hook))
                };
            if let Some(text) = refusal {
                let hook = message.hook;
                self.tally.notify(Notice::new(format!(
                    "{hook}: its message was kept from the model ({text})"
                )));
                self.tally.outcome.steer_rejected.push(Steer { hook, text });
            } else {
                bytes += message.text.len();
                admitted.push(message);
            }
        }
        admitted
    }
}
