//! What the way in which a handler ended means.

use std::os::unix::process::ExitStatusExt;

use super::process::Output;
use crate::command::reply::Reply;
use crate::model::{Answer, Event, HookError, Injection, Verdict, text};

/// The exit code that blocks.
const BLOCK: i32 = 2;
/// How much of standard error a failure quotes.
const MAX_QUOTE: usize = 2000;

/// How Python, dash and bash say that they could not read the script.
/// They then exit with 2, as if the script had blocked.
const NEVER_STARTED: &[&str] = &[
    ": can't open file '",
    ": 0: cannot open ",
    ": 0: Can't open ",
    "bash: -c: line ",
];

/// Reads a finished handler's output in the light of its exit status.
pub(super) fn interpret(event: &Event, output: &Output) -> Reply {
    let code = output.status.code();
    let stderr = output.stderr.trim();
    let mut reply = Reply::read(event, &output.stdout, code == Some(0));
    let quoting = |what: String| match stderr {
        "" => what,
        _ => format!("{what}: {}", last_part(stderr)),
    };
    let failure = match code {
        Some(0) => None,
        Some(code @ (126 | 127)) => Some(HookError::Unavailable(quoting(format!("exit {code}")))),
        Some(code) if never_started(output) => {
            Some(HookError::Unavailable(quoting(format!("exit {code}"))))
        }
        Some(BLOCK) => {
            reply.raise(Verdict::Block(stderr.into()));
            None
        }
        Some(code) => Some(HookError::Exit(quoting(format!("exit {code}")))),
        None => {
            let signal = output.status.signal().unwrap_or_default();
            Some(HookError::Exit(quoting(format!(
                "killed by signal {signal}"
            ))))
        }
    };
    if let Some(limit) = output.overflow {
        overflowed(event, limit, &mut reply);
    }
    if let Some(failure) = failure {
        reply.answer.failure = None;
        reply.failed(failure);
    }
    reply
}

/// What it means that a handler did not get to exit.
pub(crate) fn cut_short(event: &Event, error: HookError) -> Answer {
    let mut reply = Reply::default();
    match error {
        HookError::Reply(limit) => overflowed(event, limit, &mut reply),
        error => reply.failed(error),
    }
    reply.answer
}

/// The limit is hookbox's own, so passing it must not open a gate.
fn overflowed(event: &Event, limit: usize, reply: &mut Reply) {
    reply.answer.context = Injection::default();
    reply.answer.failure = Some(HookError::Reply(limit));
    if event.seam().is_tool_gate() && !reply.answer.verdict.refuses() {
        let why = format!("it printed over {limit} bytes, which may have held an objection");
        reply.raise(Verdict::Block(why));
    }
}

/// Whether an interpreter's complaint about its script is all that was printed.
fn never_started(output: &Output) -> bool {
    let stderr = output.stderr.trim();
    let first = stderr.lines().next().unwrap_or_default();
    let is_short = stderr.lines().nth(2).is_none();
    // Node lists the modules that were loading, and for the main script there are none.
    let is_node = stderr.contains("Cannot find module '") && stderr.contains("requireStack: []");
    let complains = is_short && NEVER_STARTED.iter().any(|words| first.contains(words));
    output.stdout.is_empty() && (complains || is_node)
}

/// A traceback names its error last.
fn last_part(text: &str) -> String {
    let start = text.ceil_char_boundary(text.len().saturating_sub(MAX_QUOTE));
    let mark = if start > 0 { "[...] " } else { "" };
    format!("{mark}{}", text::printable_lines(&text[start..]))
}
