//! From what a hook said to what it may say.
//!
//! Grants, failure policy, redaction and bounds are applied here, once, for
//! every kind of hook.

use super::Hook;
use super::call::Notes;
use super::host::Policy;
use crate::model::{
    Answer, Boundary, Change, Context, Event, Family, Grant, HookError, Json, Mode, OnFailure,
    Seam, StopDecision, Strings, Verdict, text,
};

/// The longest reason, message or error that is passed on.
const MAX_REASON_BYTES: usize = 16 << 10;
const NO_REASON: &str = "no reason given";

/// An answer that the pipeline can use as it is.
#[derive(Default)]
pub(super) struct Vetted {
    pub verdict: Verdict,
    /// The event's new value, if it differs from the old.
    pub value: Option<Json>,
    pub context: Vec<Context>,
    pub message: Option<String>,
    pub stop: StopDecision,
    pub failure: Option<HookError>,
    pub failure_blocks: bool,
    pub log: Vec<String>,
    pub warnings: Vec<String>,
}

pub(super) fn vet(
    policy: &Policy,
    hook: &Hook,
    family: Family,
    event: &Event,
    answer: Answer,
    notes: Notes,
) -> Vetted {
    let Answer {
        verdict,
        change,
        context,
        message,
        stop,
        failure,
    } = answer;
    let instructions = context.instructions.into_iter().map(|text| (None, text));
    let blocks = context
        .blocks
        .into_iter()
        .map(|block| (Some(block.title), block.text));
    let context = (instructions
        .chain(blocks)
        .filter(|(_, text)| !text.trim().is_empty()))
    .map(|(title, text)| Context {
        hook: hook.info.name.clone(),
        title,
        text,
    });
    let mut reply = Vetted {
        context: context.collect(),
        message,
        log: notes.log,
        warnings: notes.warnings,
        ..Vetted::default()
    };

    if hook.mode(family) == Mode::Async {
        // The event has gone on, but a person can still hear of an objection.
        reply.tell(verdict.reason());
    } else if event.seam() == Seam::Stop {
        reply.stop = stop_decision(verdict, stop, &mut reply.context);
    } else {
        reply.verdict = reply.permitted(hook, event, verdict);
        match change.map(|change| new_value(policy, hook, event, change)) {
            None => {}
            Some(Ok(value)) => reply.value = value,
            Some(Err(error)) => {
                // The old value is the one that this hook did not want used.
                let blocks = matches!(error, HookError::MissingGrant(_))
                    || (family == Family::Handler && event.tool().is_some());
                reply.fail(hook, family, event, error);
                reply.failure_blocks |= blocks;
            }
        }
    }
    if matches!(&reply.stop, StopDecision::Continue { reason, .. } if reason.trim().is_empty()) {
        reply.fail(
            hook,
            family,
            event,
            HookError::Invalid("it asked to continue without a reason".into()),
        );
    }
    if let Some(error) = failure {
        // A command's own failure loses nothing that it also said.
        reply.failure_blocks |= failure_blocks(hook, family, event, &error);
        reply.failure.get_or_insert(error);
    }
    reply.redact_and_bound(policy);
    reply
}

impl Vetted {
    /// Keeps only the objection of an answer that turned out to be a failure.
    pub fn fail(&mut self, hook: &Hook, family: Family, event: &Event, error: HookError) {
        if self.verdict.passes() {
            self.verdict = Verdict::Allow;
        }
        if !matches!(self.stop, StopDecision::Halt(_)) {
            self.stop = StopDecision::Stop;
        }
        self.value = None;
        self.context.clear();
        self.failure_blocks = failure_blocks(hook, family, event, &error);
        self.failure = Some(error);
    }

    fn permitted(&mut self, hook: &Hook, event: &Event, verdict: Verdict) -> Verdict {
        match verdict {
            Verdict::Approve if !event.seam().is_tool_gate() => {}
            Verdict::Approve if !hook.grants.contains(&Grant::Approve) => {
                self.warnings
                    .push("its approval was ignored, since it lacks the `approve` grant".into());
            }
            Verdict::Block(reason) | Verdict::Interrupt(reason) if !event.kind().blockable => {
                self.tell(Some(&reason))
            }
            mut verdict => {
                if let Some(reason) = verdict
                    .reason_mut()
                    .filter(|reason| reason.trim().is_empty())
                {
                    *reason = NO_REASON.into();
                }
                return verdict;
            }
        }
        Verdict::Allow
    }

    fn tell(&mut self, text: Option<&str>) {
        let parts: Vec<_> = self.message.as_deref().into_iter().chain(text).collect();
        self.message = Some(parts.join("\n")).filter(|message| !message.is_empty());
    }

    fn redact_and_bound(&mut self, policy: &Policy) {
        let redact = |text: &mut String| {
            if let Some(redactor) = &policy.redactor {
                *text = redactor(text);
            }
        };
        let (reason, steer) = match &mut self.stop {
            StopDecision::Stop => (None, None),
            StopDecision::Continue { reason, steer } => (Some(reason), steer.as_mut()),
            StopDecision::Halt(reason) => (Some(reason), None),
        };
        let error = self.failure.as_mut().and_then(HookError::text_mut);
        let short = [
            self.verdict.reason_mut(),
            self.message.as_mut(),
            reason,
            error,
        ];
        // Cutting comes last, or it could leave half a secret that no longer looks like one.
        for text in short.into_iter().flatten().chain(&mut self.warnings) {
            redact(text);
            *text = text::clip(std::mem::take(text), MAX_REASON_BYTES);
        }
        steer.into_iter().chain(&mut self.log).for_each(redact);
        for Context { title, text, .. } in &mut self.context {
            title.iter_mut().chain([text]).for_each(redact);
        }
    }
}

/// In the `hooks.json` protocol both a block and context send the model back to work.
fn stop_decision(verdict: Verdict, stop: StopDecision, context: &mut Vec<Context>) -> StopDecision {
    let has_context = !context.is_empty();
    let mut texts = || Vec::from_iter(context.drain(..).map(|context| context.text)).join("\n\n");
    match (verdict, stop) {
        (Verdict::Tripwire(reason), _) => StopDecision::Halt(reason),
        (Verdict::Block(reason), StopDecision::Stop) => StopDecision::Continue {
            reason: match reason.trim() {
                "" => NO_REASON.into(),
                _ => reason,
            },
            steer: has_context.then(texts),
        },
        (_, StopDecision::Stop) if has_context => StopDecision::Continue {
            reason: texts(),
            steer: None,
        },
        (_, stop) => stop,
    }
}

fn new_value(
    policy: &Policy,
    hook: &Hook,
    event: &Event,
    change: Change,
) -> Result<Option<Json>, HookError> {
    let value = event.changed_value(change)?;
    if value == *event.value() {
        return Ok(None);
    }
    let goes_to_tool = event.seam().is_tool_gate();
    if goes_to_tool && !hook.grants.contains(&Grant::Rewrite) {
        return Err(HookError::MissingGrant(Grant::Rewrite));
    }
    if !event.kind().rewritable {
        return Err(HookError::Invalid(format!(
            "the agent has no way to change the value of {}",
            event.name()
        )));
    }
    Ok(Some(match &policy.redactor {
        Some(redactor) if !goes_to_tool => {
            value.edit_texts(Strings::Untagged, |_, text| Some(redactor(text)))
        }
        _ => value,
    }))
}

fn failure_blocks(hook: &Hook, family: Family, event: &Event, error: &HookError) -> bool {
    let seam = event.seam();
    let asked_to_block = hook.on_failure == Some(OnFailure::Block);
    match family {
        _ if hook.mode(family) == Mode::Async => false,
        Family::Guardrail => seam.is_gate() || asked_to_block,
        Family::Middleware if hook.on_failure.is_some() => asked_to_block,
        Family::Middleware => matches!(
            seam.boundary(),
            Some(Boundary::ToolCall | Boundary::ToolResult)
        ),
        Family::Handler => {
            (asked_to_block && event.kind().blockable) || (error.never_ran() && seam.is_tool_gate())
        }
        Family::Injector | Family::StopHook | Family::Observer => false,
    }
}
