//! Text for the model: asking the injectors, and keeping it within bounds.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering;
use std::{fs, io};

use super::Session;
use super::fold::Member;
use super::invoke::Role;
use super::pipeline::Pass;
use crate::model::{Context, Digest, Family, Notice, Trigger, text};

/// How many tokens of context one hook can add to one event before it spills to a file.
pub const DEFAULT_CONTEXT_LIMIT: usize = 2500;

const CHARS_PER_TOKEN: usize = 4;
const FIRST_TURN_SLOT: &str = "first-turn";

impl Pass<'_> {
    pub async fn inject(&mut self) {
        let event = self.event.clone();
        let injectors = self.members_in(Family::Injector);
        let wants_first_turn = |member: &Member| {
            let filter = member.hook.subscriptions.injector.as_ref();
            filter.is_some_and(|filter| filter.triggers.contains(&Trigger::FirstTurn))
        };
        let first_turn = event.kind().starts_turn
            && match self.run {
                Some(run) => !run.had_turn.swap(true, Ordering::AcqRel),
                None => injectors.iter().any(wants_first_turn) && self.claim_first_turn().await,
            };
        for member in injectors {
            let filter = member.hook.subscriptions.injector.as_ref();
            if let Some(trigger) = filter.and_then(|filter| filter.trigger(&event, first_turn)) {
                self.call(member, Role::Injector(trigger), &event).await;
            }
        }
    }

    /// Whether this is the agent's or subagent's first prompt. If that cannot
    /// be told, repeating the first turn's context is better than losing it.
    async fn claim_first_turn(&mut self) -> bool {
        let agent = self.event.subagent().unwrap_or_default().to_owned();
        let storage = self.session.storage();
        if storage
            .peek::<BTreeSet<String>>(FIRST_TURN_SLOT)
            .is_ok_and(|seen| seen.contains(&agent))
        {
            return false;
        }
        let claimed = storage
            .update(FIRST_TURN_SLOT, |seen: &mut BTreeSet<String>| {
                seen.insert(agent)
            })
            .await;
        claimed.unwrap_or_else(|error| {
            self.tally.notify(Notice::once(format!(
                "every turn counts as the first: {error}"
            )));
            true
        })
    }

    /// This event's context in declared order, with each hook's within its limit.
    pub fn bounded_context(&mut self) -> Vec<Context> {
        self.context.sort_by_key(|(member, _)| member.place);
        let mut bounded = Vec::new();
        for (member, context) in std::mem::take(&mut self.context) {
            let limits = [member.hook.context_limit]
                .into_iter()
                .chain(self.run.and_then(|run| run.context_limit));
            let limit = limits
                .filter(|tokens| *tokens != 0)
                .min()
                .map(|tokens| tokens.saturating_mul(CHARS_PER_TOKEN));
            let texts = context
                .iter()
                .flat_map(|item| item.title.iter().chain([&item.text]));
            let length: usize = texts.map(|text| text.chars().count()).sum();
            match limit {
                Some(limit) if length > limit => {
                    let (pointer, notice) =
                        self.session.spill(&member.hook.info.name, &context, limit);
                    bounded.push(pointer);
                    self.tally.notify(notice);
                }
                _ => bounded.extend(context),
            }
        }
        bounded
    }
}

impl Session {
    /// Moves context into a private file, and returns the pointer that stands
    /// for it. If that fails, it is cut to `limit` instead.
    pub(crate) fn spill(&self, hook: &str, context: &[Context], limit: usize) -> (Context, Notice) {
        let section = |item: &Context| match &item.title {
            Some(title) => format!("{title}:\n{}", item.text),
            None => item.text.clone(),
        };
        let whole = context.iter().map(section).collect::<Vec<_>>().join("\n\n");
        let save = || -> io::Result<_> {
            let path = self
                .storage()
                .folder("context")?
                .join(format!("{:.16}.txt", Digest::of(&whole)));
            fs::write(&path, &whole).map(|()| path)
        };
        let length = whole.chars().count();
        let (text, fate) = match save() {
            Ok(path) => (
                format!(
                    "This context has {length} characters, too many to include. Read it from {}",
                    path.display()
                ),
                format!("the model was pointed to {}", path.display()),
            ),
            Err(error) => (
                text::clip(whole, limit),
                format!("it was cut, since it could not be saved: {error}"),
            ),
        };
        let notice = Notice::once(format!(
            "{hook}: its context of {length} characters is over the limit, so {fate}"
        ));
        (
            Context {
                hook: hook.into(),
                title: None,
                text,
            },
            notice,
        )
    }
}
