//! The mistakes that people make in a handler's command.

use std::collections::{BTreeSet, HashSet};

use super::Problem;
use crate::command::syntax::{Command, Part, Script, Word};
use crate::command::{Action, HandlerSpec, OnFailure};

const ROOT_VARIABLES: &[&str] = &["CLAUDE_PROJECT_DIR", "CLAUDE_PLUGIN_ROOT", "PLUGIN_ROOT"];

pub(super) fn problems(spec: &HandlerSpec) -> Vec<Problem> {
    let mut problems = Vec::new();
    let text = spec.action.to_string();
    let mut read = BTreeSet::new();
    match &spec.action {
        Action::McpTool { .. } => return problems,
        Action::Exec { .. } => {
            read.extend(
                text.split("${")
                    .skip(1)
                    .filter_map(|rest| Some(rest.split_once('}')?.0.to_owned())),
            );
            if let Some(name) = ROOT_VARIABLES.iter().find(|name| {
                text.contains(&format!("\"${name}")) || text.starts_with(&format!("${name}"))
            }) {
                problems.push(Problem::new(
                    format!("with `args` there is no shell, so `${name}` stays as it is"),
                    format!("write `${{{name}}}`"),
                ));
            }
        }
        Action::Shell(line) => {
            let script = Script::parse(line);
            let commands = script.all_commands();
            let assigned: HashSet<_> = commands
                .iter()
                .flat_map(|command| assigned_by(command))
                .collect();
            for part in commands.iter().flat_map(|command| command.parts()) {
                if let Part::Variable { name, .. } = part
                    && !assigned.contains(name)
                {
                    read.insert(name.clone());
                }
            }
            if let Some(name) = commands.iter().find_map(|command| unquoted_root(command)) {
                let message = format!(
                    "`${name}` is unquoted, so the command breaks when its path has a space"
                );
                problems.push(Problem::new(
                    message,
                    format!("put it in double quotes: \"${{{name}}}/...\""),
                ));
            }
            let is_pasted = |part: &Part| matches!(part, Part::Text { text, quoted: false } if text.contains(['\u{a0}', '“', '”', '‘', '’']));
            if commands
                .iter()
                .flat_map(|command| command.parts())
                .any(is_pasted)
            {
                let message = "the command has a non-breaking space or a curly quote, which a shell reads as a letter";
                problems.push(Problem::new(
                    message,
                    "retype it with plain spaces and quotes",
                ));
            }
            if !script.is_complete {
                problems.push(Problem::new(
                    "the command seems to have an unclosed quote or bracket",
                    "check it with `bash -n`",
                ));
            }
        }
    }
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    read.extend(
        words
            .filter(|word| word.starts_with("CLAUDE_") && !text.contains(&format!("{word}=")))
            .take(64)
            .map(str::to_owned),
    );
    let unset: Vec<_> = read
        .iter()
        .filter(|name| is_event_data(name))
        .map(|name| format!("`${name}`"))
        .collect();
    if !unset.is_empty() {
        let message = format!(
            "no agent sets {}: the event arrives as JSON on stdin",
            unset.join(", ")
        );
        problems.push(Problem::new(
            message,
            "read it from there, as in `jq -r .tool_input.file_path`",
        ));
    }
    let exits = |code: char| {
        text.contains(&format!("exit {code}")) || text.contains(&format!("exit({code})"))
    };
    if exits('1')
        && !exits('2')
        && spec.on_failure == OnFailure::Continue
        && text.to_lowercase().contains("block")
    {
        problems.push(Problem::new(
            "the command speaks of blocking but exits 1, which only warns",
            "exit 2 to block",
        ));
    }
    problems
}

fn assigned_by(command: &Command) -> Vec<String> {
    let mut names: Vec<_> = command
        .assignments
        .iter()
        .map(|(name, _)| name.clone())
        .collect();
    names.extend(
        command
            .words
            .iter()
            .filter_map(Word::assignment)
            .map(|(name, _)| name),
    );
    if matches!(
        command.program().as_deref(),
        Some("read" | "for" | "mapfile")
    ) {
        names.extend(command.words.iter().filter_map(Word::literal));
    }
    names
}

fn unquoted_root(command: &Command) -> Option<&str> {
    let is_split = !matches!(
        command.program().as_deref(),
        Some("[[" | "case" | "echo" | "export")
    );
    command
        .words
        .iter()
        .filter(|_| is_split)
        .flat_map(|word| &word.0)
        .find_map(|part| match part {
            Part::Variable {
                name,
                quoted: false,
                ..
            } if ROOT_VARIABLES.contains(&name.as_str()) => Some(name.as_str()),
            _ => None,
        })
}

/// Whether a variable is named as if it held a part of the event.
fn is_event_data(variable: &str) -> bool {
    let upper = variable.to_uppercase();
    let name = ["CLAUDE_", "CODEX_"]
        .iter()
        .find_map(|agent| upper.strip_prefix(agent))
        .unwrap_or(&upper);
    let prefixes = [
        "TOOL_INPUT",
        "TOOL_OUTPUT",
        "TOOL_NAME",
        "TOOL_FILE",
        "TOOL_RE",
        "TOOL_ARG",
        "TOOL_COMMAND",
        "STDIN",
        "FILE_PATH",
        "HOOK_INPUT",
        "HOOK_EVENT",
    ];
    let names = [
        "FILE",
        "FILES",
        "COMMAND",
        "PROMPT",
        "USER_PROMPT",
        "ARGUMENTS",
        "NOTIFICATION",
        "TRANSCRIPT_PATH",
        "EVENT_TYPE",
    ];
    prefixes.iter().any(|prefix| name.starts_with(prefix))
        || names.contains(&name)
        || upper.starts_with("CLAUDE_TOOL")
}
