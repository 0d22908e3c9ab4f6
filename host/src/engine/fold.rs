//! Many answers into one. Declared order breaks every tie; timing never does.

use std::cmp::Reverse;

use super::Hook;
use super::host::Policy;
use super::vet::Vetted;
use crate::model::{
    Decider, Failure, HookError, Layer, Notice, Outcome, Record, RecordId, Verdict,
};

/// A hook, with its place in declared order.
#[derive(Clone, Copy)]
pub(super) struct Member<'a> {
    pub place: usize,
    pub hook: &'a Hook,
}

/// A verdict other than "no objection".
struct Vote<'a> {
    by: Member<'a>,
    verdict: Verdict,
    record: RecordId,
    /// The verdict stands in for a failure.
    failed: bool,
}

/// The answers so far.
pub(super) struct Tally<'a> {
    policy: &'a Policy,
    votes: Vec<Vote<'a>>,
    pub outcome: Outcome,
}

impl<'a> Tally<'a> {
    pub fn new(policy: &'a Policy) -> Self {
        Self {
            policy,
            votes: Vec::new(),
            outcome: Outcome::default(),
        }
    }

    /// Counts the parts of a reply that no later rewrite can take back: its
    /// objection, its failure and its record.
    pub fn count(&mut self, by: Member<'a>, reply: &Vetted, record: Record) {
        let name = &by.hook.info.name;
        if !reply.verdict.passes() {
            self.votes.push(Vote {
                by,
                verdict: reply.verdict.clone(),
                record: record.id,
                failed: false,
            });
        }
        if let Some(error) = &reply.failure {
            let account = self.account(by.hook, error);
            if reply.failure_blocks {
                self.votes.push(Vote {
                    by,
                    verdict: Verdict::Block(account),
                    record: record.id,
                    failed: true,
                });
            } else {
                self.notify(Notice {
                    text: format!("{name}: {account}"),
                    once: error.never_ran(),
                });
            }
            let failure = Failure {
                hook: name.clone(),
                error: error.clone(),
            };
            if !self.outcome.failures.contains(&failure) {
                self.outcome.failures.push(failure);
            }
        }
        for warning in &reply.warnings {
            self.notify(Notice::once(format!("{name}: {warning}")));
        }
        self.outcome.records.push(record);
    }

    /// Counts the parts that hold only for the value that the hook saw: its approval and its message.
    pub fn count_final(&mut self, by: Member<'a>, reply: &Vetted, record: RecordId) {
        if reply.verdict == Verdict::Approve {
            self.votes.push(Vote {
                by,
                verdict: Verdict::Approve,
                record,
                failed: false,
            });
        }
        if let Some(message) = &reply.message {
            self.notify(Notice::new(format!("{}: {message}", by.hook.info.name)));
        }
    }

    pub fn notify(&mut self, notice: Notice) {
        if !self.outcome.notices.contains(&notice) {
            self.outcome.notices.push(notice);
        }
    }

    /// Lifts the objections of all but managed hooks, if there are any and `redeem` agrees.
    pub fn pardon(&mut self, redeem: impl FnOnce() -> bool) {
        let is_pardonable =
            |vote: &Vote| !vote.verdict.passes() && vote.by.hook.info.layer != Layer::Managed;
        if self.votes.iter().any(is_pardonable) && redeem() {
            self.votes.retain(|vote| !is_pardonable(vote));
            self.notify(Notice::new(
                "this call was allowed once, over its hooks' objections",
            ));
        }
    }

    /// Settles the verdict on the votes so far, and forgets them.
    pub fn decide(&mut self) -> (Verdict, Option<Decider>) {
        let mut votes = std::mem::take(&mut self.votes);
        votes.sort_by_key(|vote| (Reverse(vote.verdict.severity()), vote.by.place));
        let mut votes = votes.into_iter();
        let Some(winner) = votes.next() else {
            return (Verdict::Allow, None);
        };
        // The winner's reason would hide that other guards are broken.
        for vote in votes.filter(|vote| vote.failed && vote.verdict != winner.verdict) {
            let reason = vote.verdict.reason().unwrap_or_default();
            self.notify(Notice::new(format!("{}: {reason}", vote.by.hook.info.name)));
        }
        let info = &winner.by.hook.info;
        let advice = self.policy.advice.filter(|_| !winner.verdict.passes());
        let decider = Decider {
            hook: info.name.clone(),
            layer: info.layer,
            record: winner.record,
            way_out: advice.map(|advice| (advice.way_out)(info, winner.record)),
        };
        (winner.verdict, Some(decider))
    }

    fn account(&self, hook: &Hook, error: &HookError) -> String {
        let cause = error.to_string();
        let mut account = format!("the hook {}.", cause.trim_end().trim_end_matches('.'));
        if let Some(advice) = self.policy.advice {
            account.extend([" ", &(advice.remedy)(&hook.info, error)]);
        }
        account
    }
}
