//! Replies that Claude Code obeys.

use serde_json::Value;

use super::{Draft, Reply, claude_result};
use crate::model::{Json, Seam, Verdict};

/// Claude Code measures text as JavaScript does.
pub(super) fn context_length(text: &str) -> usize {
    text.encode_utf16().count()
}

pub(super) fn reply(mut draft: Draft) -> Reply {
    match (draft.kind.seam, draft.refusal()) {
        (Seam::ToolCall, _) => tool_call(&mut draft),
        (Seam::PermissionRequest, _) => permission_request(&mut draft),
        (Seam::ToolResult, _) => tool_result(&mut draft),
        (Seam::Stop, _) => draft.ending(),
        (_, None) => {}
        (Seam::Input | Seam::PreCompact, Some(reason)) => draft.block(&reason),
        (Seam::Other, Some(reason)) if draft.kind.blockable && !draft.is_tripwire() => {
            match draft.name {
                "PostToolBatch" | "TaskCreated" | "ConfigChange" | "PreModelSwitch" => {
                    draft.block(&reason)
                }
                _ => return Reply::exit_2(reason),
            }
        }
        (_, Some(reason)) => draft.tell(reason),
    }
    if let Some(reason) = draft.reason().filter(|_| draft.is_tripwire()) {
        // By itself this would still let a tool run, so it comes beside the refusal.
        draft.halt(&reason);
    }
    draft.context();
    draft.finish()
}

fn tool_call(draft: &mut Draft) {
    let can_ask = draft.name == "PreToolUse";
    match &draft.outcome.verdict {
        Verdict::Allow => {}
        Verdict::Approve => draft.permission_decision("allow", None),
        Verdict::Interrupt(_) if can_ask => {
            draft.permission_decision("ask", draft.reason().as_deref())
        }
        _ => draft.permission_decision("deny", draft.refusal().as_deref()),
    }
    if let Some(input) = &draft.outcome.rewritten {
        draft.specific("updatedInput", input.clone());
    }
}

fn permission_request(draft: &mut Draft) {
    let reason = draft.reason();
    let deny = |draft: &mut Draft, reason: &str| {
        let interrupt = draft
            .is_tripwire()
            .then(|| ("interrupt", Value::Bool(true).into()));
        draft.behavior(
            "deny",
            [("message", Json::string(reason))]
                .into_iter()
                .chain(interrupt),
        );
    };
    match (&draft.outcome.verdict, &draft.outcome.rewritten) {
        (Verdict::Approve, input) => {
            draft.behavior("allow", input.clone().map(|input| ("updatedInput", input)))
        }
        // The prompt would show a call that the guards did not judge.
        (_, Some(_)) => deny(
            draft,
            "hookbox: a hook rewrote this call, which takes effect here only with its approval.",
        ),
        (Verdict::Allow, None) => {}
        // With no decision, the agent's own prompt asks.
        (Verdict::Interrupt(_), None) => draft.tell(reason.unwrap_or_default()),
        (_, None) => deny(draft, &reason.unwrap_or_default()),
    }
}

fn tool_result(draft: &mut Draft) {
    let replaceable = draft.event.filter(|_| draft.kind.rewritable);
    match (draft.refusal(), replaceable, &draft.outcome.rewritten) {
        (Some(reason), Some(event), _) => {
            // A block alone is only feedback beside the result.
            draft.specific("updatedToolOutput", claude_result::saying(event, &reason));
            draft.block(&reason);
        }
        (Some(reason), None, _) => {
            draft.block(&reason);
            draft.tell(format!(
                "{reason}\nClaude Code gives no way to withhold this output from the model."
            ));
        }
        (None, Some(event), Some(result)) => {
            draft.specific("updatedToolOutput", claude_result::fitted(event, result))
        }
        (None, ..) => {}
    }
}
