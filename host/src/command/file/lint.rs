//! The mistakes that people make in hooks files and that still load.

use std::ffi::OsStr;

use super::document::Node;
use super::{HandlerEntry, Problem};
use crate::command::{Condition, Gap, HandlerSpec, OnFailure, Pin, PinError};
use crate::model::catalog::{self, EventKind};
use crate::model::{Matcher, Seam};

const TOOLS: &[&str] = &[
    "Agent",
    "Bash",
    "Edit",
    "Glob",
    "Grep",
    "MultiEdit",
    "NotebookEdit",
    "Read",
    "Skill",
    "Task",
    "TodoWrite",
    "WebFetch",
    "WebSearch",
    "Write",
    "apply_patch",
];

/// The candidate that `name` is probably a misspelling of.
pub(super) fn closest<'a>(
    name: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let fold = |text: &str| -> String {
        text.chars()
            .filter(|c| c.is_alphanumeric())
            .take(64)
            .flat_map(char::to_lowercase)
            .collect()
    };
    let name = fold(name);
    let scored = candidates.into_iter().map(|candidate| {
        (
            strsim::normalized_damerau_levenshtein(&name, &fold(candidate)),
            candidate,
        )
    });
    scored
        .filter(|(score, _)| *score >= 0.7)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}

pub(super) fn did_you_mean<'a>(
    name: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<String> {
    closest(name, candidates).map(|meant| format!("did you mean `{meant}`?"))
}

pub(super) fn closest_event(name: &str) -> Option<&'static str> {
    closest(name, catalog::ALL.iter().map(|kind| kind.name))
}

pub(super) fn event(name: &str) -> Option<Problem> {
    catalog::find(name).is_none().then(|| {
        let lower = name.to_lowercase();
        let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| lower.starts_with(prefix));
        let meant = closest_event(name)
            .or(starts(&["pre", "before"]).then_some("PreToolUse"))
            .or(starts(&["post", "after"]).then_some("PostToolUse"));
        let advice = meant.map_or(
            "use an event such as `PreToolUse` or `Stop`".into(),
            |meant| format!("did you mean `{meant}`?"),
        );
        Problem::new(
            format!("no agent is known to send the event `{name}`, so its handlers will not run"),
            advice,
        )
    })
}

/// A top-level setting that changes hooks under the agent, but not under hookbox.
pub(super) fn setting(key: &str, node: &Node) -> Option<Problem> {
    Some(match key {
        "disableAllHooks" if node.scalar() == Some(&true.into()) => Problem::new(
            "`disableAllHooks` has no effect on hookbox",
            "use `hookbox disable NAME`",
        ),
        "env" if !node.fields().is_empty() => Problem::new(
            "the variables in `env` do not reach sandboxed handlers",
            "grant each that a handler needs with `env=NAME`",
        ),
        "modules" => Problem::new(
            "`modules` run inside the agent, and hookbox does not load them",
            "leave them with the agent",
        ),
        _ => return None,
    })
}

pub(super) fn key(key: &str, known: &[&str], owner: &str) -> Option<Problem> {
    (!known.contains(&key)).then(|| {
        let advice = match key {
            "matcher" => "move it to the group".to_owned(),
            "timeout" | "if" | "async" | "onFailure" | "statusMessage" => {
                "move it to each handler".to_owned()
            }
            _ => did_you_mean(key, known.iter().copied()).unwrap_or("remove it".to_owned()),
        };
        Problem::new(
            format!("`{key}` means nothing on a {owner}, and is ignored"),
            advice,
        )
    })
}

pub(super) fn matcher(kind: &EventKind, matcher: &Matcher) -> Option<Problem> {
    let text = matcher.as_str();
    let Some(mut names) = matcher.names() else {
        if !text.is_ascii()
            || text.split('|').any(|name| {
                name.strip_suffix('.')
                    .is_some_and(|name| TOOLS.contains(&name))
            })
        {
            let message = format!(
                "the matcher {text:?} has a stray character, so it is read as a regex that may match nothing"
            );
            return Some(Problem::new(message, "retype it with the exact names"));
        }
        let is_rule = |part: &str| {
            part.split_once('(').is_some_and(|(tool, rest)| {
                TOOLS.contains(&tool) && !rest.starts_with('?') && !rest.ends_with('?')
            })
        };
        let shape = if text.contains("==") || text.contains("&&") || text.contains(" matches ") {
            "an expression"
        } else if text.split('|').any(is_rule) {
            "a permission rule"
        } else {
            return None;
        };
        let effect = if text.contains("||") {
            "everything"
        } else {
            "nothing"
        };
        let message = format!(
            "the matcher is written as {shape}, but is read as a regex on the name alone, which matches {effect}"
        );
        return Some(Problem::new(
            message,
            r#"match the tool's name, and add a rule such as "if": "Bash(git *)""#,
        ));
    };
    let values: &[&str] = match kind.name {
        "SessionStart" => &["startup", "resume", "clear", "compact", "fork"],
        "PreCompact" | "PostCompact" => &["manual", "auto"],
        _ => &[],
    };
    names.find_map(|name| match values {
        [] => tool(name).filter(|_| kind.has_tool()),
        _ => (!values.contains(&name)).then(|| {
            Problem::new(
                format!("the matcher `{name}` matches no {}", kind.name),
                format!("use one of {}", values.join(", ")),
            )
        }),
    })
}

fn tool(name: &str) -> Option<Problem> {
    let advice = if name
        .strip_prefix("mcp__")
        .is_some_and(|rest| !rest.contains("__"))
    {
        format!("name one of its tools, or use the matcher `{name}__.*`")
    } else if name.contains(' ') {
        "separate names with `|`".to_owned()
    } else {
        let is_near = |tool: &&&str| {
            tool.eq_ignore_ascii_case(name) || strsim::damerau_levenshtein(tool, name) == 1
        };
        let meant = TOOLS
            .iter()
            .find(is_near)
            .filter(|_| !TOOLS.contains(&name))?;
        format!("names are exact and case-sensitive: write `{meant}`")
    };
    Some(Problem::new(format!("`{name}` matches no tool"), advice))
}

pub(super) fn condition(event: &str, condition: &Condition) -> Option<Problem> {
    if catalog::find(event).is_some_and(|kind| !kind.has_tool()) {
        return Some(Problem::new(
            format!("{event} has no tool, so a handler with `if` never runs"),
            "remove the `if`",
        ));
    }
    tool(condition.tool())
}

pub(super) fn timeout(seconds: f64) -> Option<Problem> {
    (seconds >= 1000.0).then(|| {
        let ceiling = HandlerSpec::MAX_TIMEOUT.as_secs_f64();
        let cut = if seconds > ceiling {
            format!(", cut to the ceiling of {}", ceiling / 60.0)
        } else {
            String::new()
        };
        let message = format!(
            "`timeout` is in seconds, so {seconds} is {:.0} minutes{cut}",
            seconds / 60.0
        );
        Problem::new(
            message,
            format!("if you meant milliseconds, write {}", seconds / 1000.0),
        )
    })
}

pub(super) fn failure_policy(spec: &HandlerSpec) -> Option<Problem> {
    let is_stop = catalog::find(&spec.event).is_some_and(|kind| kind.seam == Seam::Stop);
    (spec.on_failure == OnFailure::Block && (spec.is_async || is_stop)).then(|| {
        Problem::new(
            "`onFailure` has no effect on an async handler or on a stop event",
            "remove it",
        )
    })
}

/// A handler that an earlier one repeats, for some of the same events.
pub(super) fn repeat(first: &HandlerEntry, spec: &HandlerSpec) -> Option<Problem> {
    let [earlier, later] =
        [&first.spec, spec].map(|spec| Matcher::stored(spec.matcher.as_deref().unwrap_or("*")));
    let shares = |a: &Matcher, b: &Matcher| {
        a.is_any()
            || a.names()
                .is_some_and(|mut names| names.any(|name| b.matches(name)))
    };
    (earlier == later || shares(&earlier, &later) || shares(&later, &earlier)).then(|| {
        let message = format!(
            "this repeats the handler at {}; both run, as in Codex, where Claude Code runs one",
            first.position
        );
        Problem::new(message, "remove one")
    })
}

/// What stands in the way of starting a handler.
pub(super) fn launch(pin: Result<Pin, PinError>, search_path: Option<&OsStr>) -> Vec<Problem> {
    let advice = "until that is mended the handler gives no answer, which blocks the tool calls that it matches";
    let pin = match pin {
        Ok(pin) => pin,
        Err(error) => return vec![Problem::new(error.to_string(), advice)],
    };
    let mut problems: Vec<_> = pin
        .launch_problems(search_path)
        .iter()
        .map(|problem| Problem::new(problem.to_string(), advice))
        .collect();
    // With several candidates, as in `a.sh || b.sh`, one is enough.
    for gap in pin.gaps().iter().filter(|_| pin.files().is_empty()) {
        if let Gap::Absent(path) = gap {
            let message = format!(
                "the script {} is missing: it does not exist",
                path.display()
            );
            problems.push(Problem::new(message, "create it, or correct the path"));
        }
    }
    problems
}
