//! The fields of one reply object.

use super::Reply;
use super::scan::Placement;
use crate::model::{Change, Event, Json, Seam, Verdict};

pub(super) const SPECIFIC: &str = "hookSpecificOutput";

/// Keys that mark an object among other output as a reply.
pub(super) const MARKS: &[&str] = &[
    "additionalContext",
    "continue",
    "decision",
    "permissionDecision",
    "systemMessage",
];

/// Keys that carry an objection, and so count in any letter case and with underscores.
const FORGIVEN: &[&str] = &[
    SPECIFIC,
    "behavior",
    "continue",
    "decision",
    "permissionDecision",
    "permissionDecisionReason",
    "reason",
];

/// A reply has the top level, `hookSpecificOutput` and a permission `decision`.
const MAX_DEPTH: usize = 3;
/// How many ignored keys one warning names.
const MAX_IGNORED: usize = 8;

/// The verdict that a decision in lower case stands for, with no reason yet.
pub(super) fn verdict(decision: &str) -> Option<Verdict> {
    match decision {
        "allow" | "approve" => Some(Verdict::Approve),
        "ask" | "defer" => Some(Verdict::Interrupt(String::new())),
        "block" | "deny" => Some(Verdict::Block(String::new())),
        _ => None,
    }
}

/// The keys that replace the value at `seam`.
pub(super) fn change_keys(seam: Seam) -> &'static [&'static str] {
    match seam {
        Seam::ToolResult => &["updatedToolOutput", "updatedMCPToolOutput"],
        _ if seam.is_tool_gate() => &["updatedInput"],
        _ => &[],
    }
}

/// `key` as the agents spell it.
fn respell(key: &str) -> &str {
    let letters = || key.bytes().filter(|byte| !b"_-".contains(byte));
    let is_meant = |known: &&&str| {
        let known = known.bytes().map(|byte| byte.to_ascii_lowercase());
        letters().map(|byte| byte.to_ascii_lowercase()).eq(known)
    };
    FORGIVEN.iter().find(is_meant).map_or(key, |known| known)
}

/// Reads an object into a [`Reply`]. A key means the same on every level, and
/// each of repeated keys counts.
pub(super) struct Fields<'a> {
    event: &'a Event,
    placement: Placement,
    reply: &'a mut Reply,
    verdict: Verdict,
    halts: bool,
    is_misspelt: bool,
    reason: Option<String>,
    stop_reason: Option<String>,
    change: Option<Json>,
    problem: Option<String>,
    ignored: Vec<String>,
}

impl<'a> Fields<'a> {
    pub(super) fn new(event: &'a Event, placement: Placement, reply: &'a mut Reply) -> Self {
        Self {
            event,
            placement,
            reply,
            verdict: Verdict::Allow,
            halts: false,
            is_misspelt: false,
            reason: None,
            stop_reason: None,
            change: None,
            problem: None,
            ignored: Vec::new(),
        }
    }

    /// Whether `object` is addressed to the agent. If `strict`, only one key says so.
    pub(super) fn is_reply(object: &Json, strict: bool) -> bool {
        object
            .fields()
            .iter()
            .any(|(key, value)| match respell(key) {
                SPECIFIC => true,
                _ if strict => false,
                // This may be all that parses of a broken reply to a permission request.
                "behavior" => text(value).eq_ignore_ascii_case("deny"),
                key => MARKS.contains(&key),
            })
    }

    pub(super) fn read(mut self, object: &Json) {
        self.level(object, 1);
        // Some hooks pass their input on, as if in a pipeline.
        let is_echo = object.get("hook_event_name").is_some() && object.get("session_id").is_some();
        if !self.ignored.is_empty() && !is_echo {
            let keys = self.ignored.join(", ");
            self.warn(format!("hookbox does not act on {keys} in its reply"));
        }
        self.settle_change();
        self.settle_verdict();
        if let Some(problem) = self.problem {
            self.reply.fail(problem);
        }
    }

    fn level(&mut self, object: &Json, depth: usize) {
        let seam = self.event.seam();
        for (written, value) in object.fields() {
            let key = respell(&written);
            self.is_misspelt |= key != written;
            let is_true = || text(&value).eq_ignore_ascii_case("true");
            match key {
                _ if value.as_str() == "null" => {}
                SPECIFIC | "decision" if value.is_object() && depth < MAX_DEPTH => {
                    self.level(&value, depth + 1);
                }
                "decision" | "permissionDecision" | "behavior" => self.decision(key, &value, depth),
                "permissionDecisionReason" => self.reason = Some(text(&value)),
                "reason" => drop(self.reason.get_or_insert_with(|| text(&value))),
                "message" if depth > 1 || object.get("behavior").is_some() => {
                    self.reason = Some(text(&value))
                }
                "continue" if text(&value).eq_ignore_ascii_case("false") => self.halts = true,
                "continue" if is_true() => {}
                "interrupt" => self.halts |= is_true(),
                "stopReason" => self.stop_reason = Some(text(&value)),
                "additionalContext" => self.reply.answer.context.instructions.push(text(&value)),
                "systemMessage" => self.message(text(&value)),
                _ if change_keys(seam).contains(&key) => self.change = Some(value),
                "hookEventName" | "suppressOutput" => {}
                SPECIFIC | "continue" => self.problem = Some(format!("`{key}` has the wrong type")),
                _ if self.ignored.len() < MAX_IGNORED => self.ignored.push(format!("{key:?}")),
                _ => {}
            }
        }
    }

    fn decision(&mut self, key: &str, value: &Json, depth: usize) {
        let word = text(value).trim().to_ascii_lowercase();
        // The agents take a yes only from its proper place.
        let is_proper = matches!((key, depth), ("permissionDecision", 2) | ("behavior", 3))
            || (key, &*word, depth) == ("decision", "approve", 1);
        match verdict(&word) {
            Some(Verdict::Approve) if !is_proper => {}
            Some(verdict) if verdict.severity() > self.verdict.severity() => self.verdict = verdict,
            None if !word.is_empty() => {
                let expected = "allow, deny, ask or block";
                self.problem = Some(format!("`{key}` is {word:?}, not {expected}"));
            }
            _ => {}
        }
    }

    fn message(&mut self, text: String) {
        match &mut self.reply.answer.message {
            Some(message) => message.extend(["\n", &text]),
            message => *message = Some(text),
        }
    }

    fn settle_change(&mut self) {
        let Some(value) = self.change.take() else {
            return;
        };
        // Codex spells a rewrite with an `allow` beside it.
        let is_spelling = self.event.agent() == "codex" && self.event.seam() == Seam::ToolCall;
        if self.verdict == Verdict::Approve && is_spelling {
            self.verdict = Verdict::Allow;
        }
        if self.placement >= Placement::OwnLines {
            self.reply.answer.change = Some(Change::Value(value));
        } else {
            // The old value is the one that the handler did not want used.
            let why =
                "its rewrite is mixed with other output; print one JSON object and nothing else";
            self.reply.raise(Verdict::Block(why.into()));
        }
    }

    fn settle_verdict(&mut self) {
        let mut verdict = std::mem::take(&mut self.verdict);
        if self.halts {
            let reason = self.stop_reason.take().or(self.reason.take());
            verdict = Verdict::Tripwire(reason.unwrap_or_default());
        } else if let Some(reason) = verdict.reason_mut() {
            *reason = self.reason.take().unwrap_or_default();
        }
        let is_clean = self.placement == Placement::Alone && !self.is_misspelt;
        if verdict != Verdict::Approve || is_clean {
            self.reply.raise(verdict);
        } else if self.event.seam().is_tool_gate() {
            let flaw = match self.is_misspelt {
                true => "a key of its reply is misspelt",
                false => "its output is more than one JSON object",
            };
            self.warn(format!("its approval was ignored, since {flaw}"));
        }
    }

    fn warn(&mut self, warning: String) {
        if self.reply.warnings.len() < MAX_IGNORED && !self.reply.warnings.contains(&warning) {
            self.reply.warnings.push(warning);
        }
    }
}

/// A string's text, or any other value as JSON.
fn text(value: &Json) -> String {
    value
        .as_text()
        .map_or_else(|| value.as_str().into(), Into::into)
}
