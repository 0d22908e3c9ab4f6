//! What the way in which a handler ended means.

use std::os::unix::process::ExitStatusExt;

use super::process::Output;
use crate::command::pin::is_interpreter;
use crate::command::reply::Reply;
use crate::model::{Answer, Event, HookError, Injection, Seam, Verdict, text};

/// The exit code that blocks.
const BLOCK: i32 = 2;
/// How much of standard error a failure quotes.
const MAX_QUOTE: usize = 2000;

/// What Python, dash and bash say after their name when they cannot read the script.
/// They then exit with 2, as if the script had blocked.
const NEVER_STARTED: &[&str] = &[
    ": can't open file '",
    ": 0: cannot open ",
    ": 0: Can't open ",
    ": -c: line ",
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
        Some(code) if never_started(code, output) => {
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
    } else if reply.answer.verdict.passes() {
        reply.warnings.extend(doubts(event, output));
    }
    reply
}

/// The signs that a handler which exited with 0 and no objection did not mean it.
fn doubts(event: &Event, output: &Output) -> Vec<String> {
    let mut doubts = Vec::new();
    // A guard that lacks `jq` sees an empty command, and finds nothing wrong with it.
    let mut complaints = output.stderr.lines();
    if let Some(line) = complaints.find(|line| is_missing_program(line)) {
        let line = last_part(line);
        doubts.push(format!(
            "it went on without a program that it needs: {line}"
        ));
    }
    if !event.seam().is_tool_gate() && event.seam() != Seam::Input {
        return doubts;
    }
    if !Reply::read(event, &output.stderr, false)
        .answer
        .verdict
        .passes()
    {
        let doubt = "it printed an objection on stderr, where that has no effect; \
                     print it on stdout, or exit with 2";
        doubts.push(doubt.into());
    }
    if output.is_stdout_held {
        let doubt = "a process that it left running holds its output, and an objection from \
                     that one comes too late; `wait` for it, or send its output to /dev/null";
        doubts.push(doubt.into());
    }
    doubts
}

/// Whether `line` is bash's `a.sh: line 3: jq: command not found` or dash's `a.sh: 3: jq: not found`.
fn is_missing_program(line: &str) -> bool {
    let mut parts = line.rsplit(": ");
    let is_place = |part: &str| part.trim_start_matches("line ").parse::<u32>().is_ok();
    matches!(parts.next(), Some("command not found" | "not found"))
        && parts.nth(1).is_some_and(is_place)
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

/// Whether the exit is a shell's or an interpreter's that found nothing to run.
/// A guard that blocks may quote the same words, so they must be all that was printed.
fn never_started(code: i32, output: &Output) -> bool {
    let stderr = output.stderr.trim();
    let complains = |words: &&str| {
        let first = stderr.lines().next().unwrap_or_default();
        first.split_once(words).is_some_and(|(speaker, _)| {
            is_interpreter(speaker) && (speaker.starts_with('/') || !speaker.contains(' '))
        })
    };
    match code {
        126 | 127 => true,
        _ if !output.stdout.is_empty() => false,
        BLOCK => stderr.lines().nth(2).is_none() && NEVER_STARTED.iter().any(complains),
        // Node lists the modules that were loading, and for the main script there are none.
        _ => stderr.contains("Cannot find module '") && stderr.contains("requireStack: []"),
    }
}

/// A traceback names its error last.
fn last_part(text: &str) -> String {
    let start = text.ceil_char_boundary(text.len().saturating_sub(MAX_QUOTE));
    let mark = if start > 0 { "[...] " } else { "" };
    format!("{mark}{}", text::printable_lines(&text[start..]))
}
