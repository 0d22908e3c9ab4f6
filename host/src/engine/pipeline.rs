//! The one path that every event takes.
//!
//! Middleware, chained; handlers, together; guardrails on the final value;
//! injectors or stop hooks; then, in the background, observers.

use std::sync::Arc;

use futures_util::future::{BoxFuture, join_all};
use tracing::Instrument;

use super::fold::{Member, Tally};
use super::invoke::{Role, invoke};
use super::vet::Vetted;
use super::{Hook, Run, Session};
use crate::model::{
    Context, Event, Family, Mode, Notice, Outcome, RecordId, Seam, Stage, StopDecision, Verdict,
};

/// One event on its way through the pipeline.
pub(super) struct Pass<'a> {
    pub session: &'a Session,
    /// The embedder's run. An agent's events have none, and their progress is in the session's storage.
    pub run: Option<&'a Run>,
    pub members: Vec<Member<'a>>,
    /// The event with the rewrites so far.
    pub event: Arc<Event>,
    pub tally: Tally<'a>,
    pub context: Vec<(Member<'a>, Vec<Context>)>,
    pub stops: Vec<(Member<'a>, StopDecision)>,
}

pub(super) fn run<'a>(
    session: &'a Session,
    run: Option<&'a Run>,
    event: Event,
) -> BoxFuture<'a, Outcome> {
    let span = tracing::debug_span!("event", name = event.name(), session = session.id());
    let event = Arc::new(event);
    let pass = async move {
        let hooks = session.host().current_hooks();
        let hooks = hooks.iter().chain(run.map_or(&[][..], |run| &run.hooks));
        let outcome = Pass::new(session, run, hooks, event.clone()).answer().await;
        if let Some(witness) = &session.policy().witness {
            witness(session, &event, &outcome);
        }
        outcome
    };
    Box::pin(pass.instrument(span))
}

impl<'a> Pass<'a> {
    pub fn new(
        session: &'a Session,
        run: Option<&'a Run>,
        hooks: impl Iterator<Item = &'a Hook>,
        event: Arc<Event>,
    ) -> Self {
        let members = (hooks.enumerate())
            .filter(|(_, hook)| hook.info.is_runnable() && hook.subscriptions.may_match(&event))
            .map(|(place, hook)| Member { place, hook })
            .collect();
        let tally = Tally::new(session.policy());
        Self {
            session,
            run,
            members,
            event,
            tally,
            context: Vec::new(),
            stops: Vec::new(),
        }
    }

    async fn answer(mut self) -> Outcome {
        let original = self.event.clone();
        self.transform().await;
        self.handle().await;
        let rewritten = !Arc::ptr_eq(&original, &self.event);

        let event = self.event.clone();
        if let Some(stage) = event.seam().stage() {
            self.judge(stage, &event).await;
        }
        if rewritten && event.seam() == Seam::PermissionRequest {
            // The tool's own guards passed a value that is no longer the one that will run.
            Box::pin(self.ask_tool_handlers_again()).await;
            self.judge(Stage::ToolInput, &event).await;
        }
        if let Some(pardons) = &self.session.policy().pardons {
            self.tally.pardon(|| pardons.redeem(&original));
        }
        (self.tally.outcome.verdict, self.tally.outcome.decided_by) = self.tally.decide();

        if self.tally.outcome.verdict.refuses() {
            self.context.clear();
        } else if rewritten {
            self.tally.outcome.rewritten = Some(event.value().clone());
        }
        if self.tally.outcome.verdict.passes() {
            self.inject().await;
        }
        match event.seam() {
            Seam::Stop => Box::pin(self.end_turn()).await,
            Seam::Input if event.kind().starts_turn => self.forget_continuations().await,
            Seam::SessionStart if self.session.host().claim_sweep() => {
                self.session.storage().sweep()
            }
            _ => {}
        }
        self.deliver_context().await;
        self.start_background();
        self.finish().await
    }

    /// The members that the event waits for in this role.
    pub fn members_in(&self, family: Family) -> Vec<Member<'a>> {
        self.members_for(family, &self.event)
    }

    fn members_for(&self, family: Family, event: &Event) -> Vec<Member<'a>> {
        let runs = |member: &Member| {
            member.hook.mode(family) == Mode::Sync && member.hook.runs(family, event)
        };
        self.members.iter().copied().filter(runs).collect()
    }

    /// Calls one hook and counts all of its reply but a new value.
    pub async fn call(&mut self, member: Member<'a>, role: Role, event: &Arc<Event>) -> Vetted {
        let (mut reply, record) = invoke(self.session, member.hook, role, event).await;
        let id = record.id;
        self.tally.count(member, &reply, record);
        self.accept(member, &mut reply, id);
        reply
    }

    /// Takes what a hook said about the value that stands.
    pub fn accept(&mut self, member: Member<'a>, reply: &mut Vetted, record: RecordId) {
        self.tally.count_final(member, reply, record);
        if !reply.context.is_empty() {
            self.context
                .push((member, std::mem::take(&mut reply.context)));
        }
        if reply.stop != StopDecision::Stop {
            self.stops.push((member, std::mem::take(&mut reply.stop)));
        }
    }

    async fn transform(&mut self) {
        let Some(boundary) = self.event.seam().boundary() else {
            return;
        };
        for member in self.members_in(Family::Middleware) {
            let event = self.event.clone();
            if let Some(value) = self
                .call(member, Role::Middleware(boundary), &event)
                .await
                .value
            {
                self.event = Arc::new(event.with_value(value));
            }
        }
    }

    /// Asks the handlers together. The first rewrite in declared order is
    /// applied and the others are asked about the new value, until none is
    /// left. Each handler's rewrite is applied at most once, so that ends.
    async fn handle(&mut self) {
        let mut rewriters: Vec<usize> = Vec::new();
        // The handler whose rewrite made the current value, and what else it said.
        let mut author: Option<(Member, Vetted, RecordId)> = None;
        let mut standing = loop {
            let mut asked = self.members_in(Family::Handler);
            asked.retain(|member| rewriters.last() != Some(&member.place));
            let calls = asked
                .iter()
                .map(|member| invoke(self.session, member.hook, Role::Handler, &self.event));
            let answers = join_all(calls).await;

            let mut replies = Vec::new();
            for (member, (reply, record)) in asked.into_iter().zip(answers) {
                let id = record.id;
                self.tally.count(member, &reply, record);
                replies.push((member, reply, id));
            }
            let may_rewrite = |(member, reply, _): &(Member, Vetted, _)| {
                reply.value.is_some() && !rewriters.contains(&member.place)
            };
            let Some(first) = replies.iter().position(may_rewrite) else {
                break replies;
            };
            let (member, mut reply, id) = replies.swap_remove(first);
            self.event = Arc::new(
                self.event
                    .with_value(reply.value.take().expect("it has a rewrite")),
            );
            rewriters.push(member.place);
            author = Some((member, reply, id));
        };
        standing.extend(author);
        standing.sort_by_key(|(member, ..)| member.place);
        for (member, mut reply, id) in standing {
            if reply.value.is_some() {
                self.tally.notify(Notice::once(format!(
                    "{}: its second rewrite was not applied. Declare it after the other handlers that rewrite to give it the last word.",
                    member.hook.info.name
                )));
                // What it approved is not what will run.
                if reply.verdict == Verdict::Approve {
                    reply.verdict = Verdict::Allow;
                }
            }
            self.accept(member, &mut reply, id);
        }
    }

    /// Only their objections count, since the rest of what they say was for the tool call itself.
    async fn ask_tool_handlers_again(&mut self) {
        let event = Arc::new(self.event.as_tool_call());
        let asked = self.members_for(Family::Handler, &event);
        let calls = asked
            .iter()
            .map(|member| invoke(self.session, member.hook, Role::Handler, &event));
        for (member, (reply, record)) in asked.iter().zip(join_all(calls).await) {
            self.tally.count(*member, &reply, record);
        }
    }

    /// Asks every guardrail of `stage`, since a later one may object more severely.
    pub async fn judge(&mut self, stage: Stage, event: &Arc<Event>) {
        for index in 0..self.members.len() {
            let member = self.members[index];
            let filter = member.hook.subscriptions.guardrail.as_ref();
            if filter.is_some_and(|filter| filter.selects(Some(stage), event)) {
                self.call(member, Role::Guardrail(stage), event).await;
            }
        }
    }
}
