//! What a handler's output means.
//!
//! The agents drop a whole reply over a banner, a `null` or an unknown key, and
//! a deny with it. Here an objection counts wherever it is found. A rewrite or
//! an approval has to be clean, since output often quotes the model's own text.

mod fields;
mod scan;

use self::fields::{Fields, MARKS, SPECIFIC};
use self::scan::{Placement, Scan, loose_values};
use crate::model::{Answer, Event, HookError, Json, Verdict};

/// The events on which plain text is context for the model.
const TEXT_IS_CONTEXT: &[&str] = &[
    "PostModelSwitch",
    "SessionStart",
    "SubagentStart",
    "UserPromptExpansion",
    "UserPromptSubmit",
];

/// The keys that hold a decision, and those that hold its reason.
const DECISIONS: &[&str] = &["permissionDecision", "decision", "behavior"];
const REASONS: &[&str] = &["permissionDecisionReason", "reason", "message"];

/// A handler's standard output, read.
#[derive(Debug, Default)]
pub(super) struct Reply {
    pub answer: Answer,
    /// What was in it and has no effect, for the user.
    pub warnings: Vec<String>,
    /// Text that is meant for nobody on this event, for the record.
    pub aside: Option<String>,
}

impl Reply {
    /// Reads `output`. Plain text is context only if the handler `succeeded`.
    pub(super) fn read(event: &Event, output: &str, succeeded: bool) -> Self {
        let output = output.trim_matches(|char: char| char.is_whitespace() || char == '\u{feff}');
        let text_is_context = TEXT_IS_CONTEXT.contains(&event.name());
        // A document for the model may well show examples of replies.
        let is_document = text_is_context && !event.kind().blockable;
        let is_reply = |object: &Json, placement| match placement {
            Placement::Alone => true,
            Placement::Inline if is_document => false,
            _ => Fields::is_reply(object, is_document),
        };
        let Scan {
            objects: replies,
            between,
        } = Scan::of(output, is_reply);

        let mut reply = Self::default();
        let is_only = replies.len() == 1;
        for (object, placement) in &replies {
            let placement = if is_only {
                *placement
            } else {
                Placement::Inline
            };
            Fields::new(event, placement, &mut reply).read(object);
        }
        if !is_document {
            // Quotes get escaped once too often, by hand or by a second `json.dumps`.
            let is_escaped = output.trim_start_matches('"').starts_with("{\\\"");
            match is_escaped {
                true => reply.salvage(event, &output.replace("\\\"", "\"")),
                false => between.iter().for_each(|text| reply.salvage(event, text)),
            }
        }
        if !replies.is_empty() {
            reply.aside = Some(between.concat().trim().to_owned()).filter(|text| !text.is_empty());
        } else if is_broken_object(&between, text_is_context) {
            reply.fail("its output starts like JSON, but is not valid JSON");
            reply.aside = Some(output.into());
        } else if text_is_context && succeeded && !output.is_empty() {
            reply.answer.context.instructions.push(output.into());
        } else if !output.is_empty() {
            reply.aside = Some(output.into());
        }
        reply
    }

    /// Keeps the more severe of two verdicts, and of equals the first with a reason.
    pub(super) fn raise(&mut self, verdict: Verdict) {
        let weight = |it: &Verdict| {
            (
                it.severity(),
                it.reason().is_some_and(|why| !why.is_empty()),
            )
        };
        if weight(&verdict) > weight(&self.answer.verdict) {
            self.answer.verdict = verdict;
        }
    }

    /// Records the first failure. A handler that failed approves nothing.
    pub(super) fn failed(&mut self, error: HookError) {
        self.answer.failure.get_or_insert(error);
        if self.answer.verdict == Verdict::Approve {
            self.answer.verdict = Verdict::Allow;
        }
    }

    fn fail(&mut self, problem: impl Into<String>) {
        self.failed(HookError::Invalid(problem.into()));
    }

    /// Scripts build JSON with `echo`, and a quote in the command that they refuse breaks it.
    fn salvage(&mut self, event: &Event, text: &str) {
        let values = |keys: &'static [&str]| keys.iter().flat_map(|key| loose_values(text, key));
        let reason = || {
            let rest = values(REASONS).next().unwrap_or_default();
            rest.trim_end_matches(['"', '\'', '}', ',', ' ', '\n', '\r'])
                .to_owned()
        };
        let word = |value: &'_ str| {
            let letters = value.chars().take_while(char::is_ascii_alphabetic);
            letters.collect::<String>().to_ascii_lowercase()
        };
        let halts = values(&["continue"]).any(|value| word(value) == "false");
        let decisions = values(DECISIONS).filter_map(|value| fields::verdict(&word(value)));
        let worst = decisions
            .filter(|it| !it.passes())
            .max_by_key(Verdict::severity);
        let verdict = halts.then(|| Verdict::Tripwire(String::new())).or(worst);
        if let Some(mut verdict) = verdict {
            verdict
                .reason_mut()
                .into_iter()
                .for_each(|why| *why = reason());
            self.raise(verdict);
            self.fail("its objection counts, but is not valid JSON; build the reply with `jq -n`");
        } else if values(fields::change_keys(event.seam())).next().is_some() {
            // The old value is the one that the handler did not want used.
            let why = "its rewrite is not valid JSON; build the reply with `jq -n`";
            self.raise(Verdict::Block(why.into()));
        }
    }
}

/// Whether the output set out to be a JSON object. Where text is welcome, braces alone do not say so.
fn is_broken_object(between: &[&str], text_is_context: bool) -> bool {
    let Some(start) = between.first() else {
        return false;
    };
    let has_field = |key: &&str| loose_values(start, key).next().is_some();
    match start.strip_prefix('{') {
        Some(inside) => !text_is_context || inside.trim_start().starts_with('"'),
        None => !text_is_context && MARKS.iter().chain([&SPECIFIC]).any(has_field),
    }
}

#[cfg(test)]
mod tests;
