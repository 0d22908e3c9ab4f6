//! Replies that Codex obeys.

use super::{Draft, Reply};
use crate::model::{Json, Seam, Verdict};

/// Codex estimates tokens from bytes.
pub(super) fn context_length(text: &str) -> usize {
    text.len()
}

pub(super) fn reply(mut draft: Draft) -> Reply {
    let outcome = draft.outcome;
    let refusal = draft.refusal();
    match (draft.kind.seam, refusal.clone(), &outcome.rewritten) {
        // `continue: false` would void the deny, so a tripwire can only refuse the call.
        (Seam::ToolCall, Some(reason), _) => draft.permission_decision("deny", Some(&reason)),
        (Seam::ToolCall, None, Some(input)) => {
            // This `allow` is how Codex spells a rewrite. It approves nothing.
            draft.permission_decision("allow", None);
            draft.specific("updatedInput", input.clone());
        }
        (Seam::PermissionRequest, ..) => permission_request(&mut draft),
        // A block's reason takes the result's place, and nothing else does.
        (Seam::ToolResult, Some(reason), _) => draft.block(&reason),
        (Seam::ToolResult, None, Some(result)) => draft.block(&result_text(result)),
        (Seam::Stop, ..) => draft.ending(),
        (_, None, _) => {}
        (Seam::Input, Some(reason), _) => draft.block(&reason),
        (Seam::SessionStart | Seam::PreCompact | Seam::PostCompact, Some(reason), _) => {
            draft.halt(&reason)
        }
        (_, Some(reason), _) => draft.tell(reason),
    }
    if refusal.is_none() {
        draft.context();
    }
    match draft.name {
        "SessionEnd" | "PreModelRequest" | "PostModelRequest" => draft.finish_on_stderr(),
        _ => draft.finish(),
    }
}

fn permission_request(draft: &mut Draft) {
    let deny = |draft: &mut Draft, reason: &str| {
        draft.behavior("deny", [("message", Json::string(reason))])
    };
    let reason = draft.reason().unwrap_or_default();
    match (&draft.outcome.verdict, &draft.outcome.rewritten) {
        (_, Some(_)) => deny(
            draft,
            "hookbox: a hook rewrote this call, and Codex has no way to apply that here.",
        ),
        (Verdict::Allow, None) => {}
        (Verdict::Approve, None) => draft.behavior("allow", None),
        // With no decision, the agent's own prompt asks.
        (Verdict::Interrupt(_), None) => draft.tell(reason),
        (_, None) => deny(draft, &reason),
    }
}

/// A result as the model would read it. Codex ignores a block whose reason is empty.
fn result_text(result: &Json) -> String {
    let blocks = || {
        let blocks = result
            .get("content")
            .filter(|_| result.get("structuredContent").is_none())?
            .items();
        let texts: Option<Vec<_>> = blocks.iter().map(|block| block.get_text("text")).collect();
        Some(texts?.join("\n")).filter(|_| !blocks.is_empty())
    };
    let text = result
        .as_text()
        .map(Into::into)
        .or_else(blocks)
        .unwrap_or_else(|| result.to_string());
    if text.trim().is_empty() {
        "(no output)".into()
    } else {
        text
    }
}
