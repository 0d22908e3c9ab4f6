//! The parts of a reply that the agents have in common.
//!
//! Both discard a whole reply, deny included, over one `null` or one key that
//! they do not expect. So a draft holds only what was set.

use serde_json::Value;

use super::Reply;
use crate::engine::Session;
use crate::model::catalog::EventKind;
use crate::model::{Context, Ending, Event, Json, Outcome, Steer, Verdict, text};

/// Beyond this, both agents swap a reply's context or message for a short preview.
const AGENT_TEXT_LIMIT: usize = 10_000;

pub(super) struct Draft<'a> {
    pub name: &'a str,
    pub kind: &'a EventKind,
    /// The event, if it could be read.
    pub event: Option<&'a Event>,
    pub outcome: &'a Outcome,
    top: Vec<(&'static str, Json)>,
    specific: Vec<(&'static str, Json)>,
    messages: Vec<String>,
}

impl<'a> Draft<'a> {
    pub fn new(
        name: &'a str,
        kind: &'a EventKind,
        event: Option<&'a Event>,
        outcome: &'a Outcome,
    ) -> Self {
        let messages = outcome
            .notices
            .iter()
            .map(|notice| attributed(None, &notice.text))
            .collect();
        Self {
            name,
            kind,
            event,
            outcome,
            top: Vec::new(),
            specific: Vec::new(),
            messages,
        }
    }

    /// The objection, if there is one, saying who made it and how to get past it.
    pub fn reason(&self) -> Option<String> {
        self.worded_objection("")
    }

    /// Like [`Self::reason`], where the agent has no way to ask a person.
    pub fn refusal(&self) -> Option<String> {
        self.worded_objection(match self.outcome.verdict {
            Verdict::Interrupt(_) => "\nThis needs a person's approval, which cannot be asked for here, so it is blocked.",
            _ => "",
        })
    }

    fn worded_objection(&self, explanation: &str) -> Option<String> {
        let decider = self.outcome.decided_by.as_ref();
        let mut reason = attributed(
            decider.map(|decider| &*decider.hook),
            self.outcome.verdict.reason()?,
        );
        reason.push_str(explanation);
        if let Some(way_out) = decider.and_then(|decider| decider.way_out.as_deref()) {
            reason.extend(["\n", &text::printable(way_out)]);
        }
        Some(reason)
    }

    pub fn is_tripwire(&self) -> bool {
        matches!(self.outcome.verdict, Verdict::Tripwire(_))
    }

    /// Sets a key of `hookSpecificOutput`.
    pub fn specific(&mut self, key: &'static str, value: Json) {
        self.specific.push((key, value));
    }

    pub fn permission_decision(&mut self, decision: &str, reason: Option<&str>) {
        self.specific("permissionDecision", Json::string(decision));
        self.specific
            .extend(reason.map(|reason| ("permissionDecisionReason", Json::string(reason))));
    }

    /// Answers a permission request.
    pub fn behavior(
        &mut self,
        behavior: &str,
        details: impl IntoIterator<Item = (&'static str, Json)>,
    ) {
        let fields = [("behavior", Json::string(behavior))]
            .into_iter()
            .chain(details);
        self.specific("decision", Json::object(fields));
    }

    pub fn block(&mut self, reason: &str) {
        self.top.extend([
            ("decision", Json::string("block")),
            ("reason", Json::string(reason)),
        ]);
    }

    pub fn halt(&mut self, reason: &str) {
        self.top.extend([
            ("continue", Value::Bool(false).into()),
            ("stopReason", Json::string(reason)),
        ]);
    }

    /// Adds a message for the user.
    pub fn tell(&mut self, message: String) {
        self.messages.insert(0, message);
    }

    /// Says how the turn ends.
    pub fn ending(&mut self) {
        let worded = |steer: &Steer| attributed(Some(&steer.hook), &steer.text);
        match &self.outcome.ending {
            Some(Ending::Halt(steer)) => self.halt(&worded(steer)),
            Some(Ending::Continue(messages)) if messages.is_empty() => {
                self.block(
                    "hookbox: a stop hook asks you to go on, but a guardrail withheld its message.",
                );
            }
            Some(Ending::Continue(messages)) => {
                self.block(&Vec::from_iter(messages.iter().map(worded)).join("\n\n"))
            }
            _ => {}
        }
    }

    pub fn context(&mut self) {
        if !self.outcome.context.is_empty() {
            self.specific(
                "additionalContext",
                Json::string(&merged(&self.outcome.context)),
            );
        }
    }

    pub fn finish(mut self) -> Reply {
        if !self.messages.is_empty() {
            let message = text::clip(self.messages.join("\n"), AGENT_TEXT_LIMIT);
            self.top.push(("systemMessage", Json::string(&message)));
        }
        if !self.specific.is_empty() {
            self.specific
                .insert(0, ("hookEventName", Json::string(self.name)));
            self.top
                .push(("hookSpecificOutput", Json::object(self.specific)));
        }
        Reply {
            json: (!self.top.is_empty()).then(|| Json::object(self.top)),
            ..Reply::default()
        }
    }

    /// For an event whose stdout the agent does not read.
    pub fn finish_on_stderr(self) -> Reply {
        Reply {
            stderr: self.messages.join("\n"),
            ..Reply::default()
        }
    }
}

fn attributed(hook: Option<&str>, message: &str) -> String {
    let message = message.replace("\r\n", "\n");
    let message = text::printable_lines(message.trim());
    match hook {
        Some(hook) => format!("hookbox: {}: {message}", text::printable(hook)),
        None => format!("hookbox: {message}"),
    }
}

fn merged(context: &[Context]) -> String {
    let section = |Context { hook, title, text }: &Context| {
        let title = title
            .as_ref()
            .map(|title| format!(": {}", text::printable(title)))
            .unwrap_or_default();
        format!("[from the hook {}{title}]\n{text}", text::printable(hook))
    };
    Vec::from_iter(context.iter().map(section)).join("\n\n")
}

/// Spills context, the longest first, until all of it fits in one reply.
pub(super) fn fit_context(session: &Session, outcome: &mut Outcome, length: fn(&str) -> usize) {
    /// Spilling less than this frees nothing, since the pointer takes its place.
    const POINTER_BYTES: usize = 500;

    let Outcome {
        context, notices, ..
    } = outcome;
    while length(&merged(context)) > AGENT_TEXT_LIMIT {
        let longest = context.iter_mut().max_by_key(|item| item.text.len());
        let Some(longest) = longest.filter(|item| item.text.len() > POINTER_BYTES) else {
            let all = Context {
                hook: "hookbox".into(),
                title: None,
                text: merged(context),
            };
            let (pointer, notice) =
                session.spill("hookbox", &[all], AGENT_TEXT_LIMIT - POINTER_BYTES);
            *context = vec![pointer];
            return notices.push(notice);
        };
        let (mut pointer, notice) =
            session.spill(&longest.hook, std::slice::from_ref(longest), POINTER_BYTES);
        pointer.text = text::clip(pointer.text, POINTER_BYTES);
        *longest = pointer;
        notices.push(notice);
    }
}
