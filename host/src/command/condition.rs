//! `if` rules: one permission rule that narrows when a handler runs.
//!
//! A rule only saves work. Wherever it cannot be sure that a call is none of
//! the handler's business, the handler runs.

use std::path::Path;

use globset::GlobBuilder;

use super::syntax::{Command, Script, WRAPPERS, Word};
use crate::model::Event;

/// Longer command lines are not examined, which would take longer than running the handler.
const MAX_COMMAND_BYTES: usize = 64 << 10;
/// How many words may lie between a wrapper such as `sudo` and the command that it runs.
const MAX_WRAPPED_WORDS: usize = 32;

/// An `if` rule: `Tool` or `Tool(pattern)`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Condition {
    tool: String,
    pattern: Option<String>,
}

/// Text that is not an `if` rule.
#[derive(Debug, thiserror::Error)]
#[error("{0:?} is neither `Tool` nor `Tool(pattern)`, with one exact tool name")]
pub struct InvalidCondition(String);

impl Condition {
    /// Reads a rule. Nothing is compiled until an event needs it.
    pub fn new(rule: &str) -> Result<Self, InvalidCondition> {
        let invalid = || InvalidCondition(rule.to_owned());
        let (tool, pattern) = match rule.trim().split_once('(') {
            Some((tool, rest)) => (tool, rest.strip_suffix(')').ok_or_else(invalid)?.trim()),
            None => (rule.trim(), ""),
        };
        let is_name = !tool.is_empty()
            && tool
                .chars()
                .all(|c| c.is_alphanumeric() || "_-.".contains(c));
        // `A(x)|B(y)` and `A(x) && B(y)` would read as one pattern that matches nothing.
        let is_several = pattern.find(')').is_some_and(|close| {
            let (before, after) = pattern.split_at(close);
            !before.contains('(') && !before.ends_with('\\') && after.contains('(')
        });
        if !is_name || is_several {
            return Err(invalid());
        }
        Ok(Self {
            tool: tool.to_owned(),
            pattern: (!matches!(pattern, "" | "*")).then(|| pattern.to_owned()),
        })
    }

    /// The tool that it names.
    pub fn tool(&self) -> &str {
        &self.tool
    }

    /// Whether the handler runs for `event`. It never does for one without a tool.
    pub fn admits(&self, event: &Event) -> bool {
        let Some(call) = event.tool() else {
            return false;
        };
        if call.name() != self.tool && !call.aliases().contains(&self.tool.as_str()) {
            return false;
        }
        let Some(pattern) = &self.pattern else {
            return true;
        };
        let action = event.action();
        let written = action.writes.iter().map(|write| write.path.as_str());
        let paths: Vec<_> = action
            .reads
            .iter()
            .map(String::as_str)
            .chain(written)
            .collect();
        match (self.tool.as_str(), &action.command, &action.url) {
            ("Bash", Some(line), _) => admits_command(pattern, line),
            ("WebFetch", _, Some(url)) => admits_url(pattern, url),
            ("Read" | "Edit" | "MultiEdit" | "NotebookEdit" | "Write" | "apply_patch", ..)
                if !paths.is_empty() =>
            {
                admits_paths(pattern, &paths, event)
            }
            ("Agent" | "Task" | "Skill", ..) if !pattern.contains(':') => {
                let name = ["subagent_type", "skill"]
                    .iter()
                    .find_map(|key| call.input().get_text(key));
                name.is_none_or(|name| {
                    matches_command(pattern, name.rsplit(':').next().unwrap_or(&name))
                })
            }
            _ => true,
        }
    }
}

fn admits_command(pattern: &str, line: &str) -> bool {
    let pattern = pattern
        .strip_suffix(":*")
        .map_or_else(|| pattern.to_owned(), |prefix| format!("{prefix} *"));
    if line.len() > MAX_COMMAND_BYTES || matches_command(&pattern, line.trim()) {
        return true;
    }
    let script = Script::parse(line);
    // Quotes in the rule mean what they mean in the command.
    let pattern = shlex::split(&pattern).map_or(pattern, |words| words.join(" "));
    let names_program_alone = pattern
        .strip_suffix('*')
        .is_some_and(|name| !name.trim_end().contains([' ', '*']));
    !script.is_complete
        || script.all_commands().into_iter().any(|command| {
            !names_program_alone && command.substitutions().next().is_some()
                || may_match(&pattern, command)
        })
}

/// Whether `command`, or the one that it wraps, may turn out to match.
fn may_match(pattern: &str, command: &Command) -> bool {
    let words: Vec<_> = command.words.iter().map(certain_start).collect();
    let is_wrapper = words.first().is_some_and(|(program, _)| {
        WRAPPERS.contains(&program.rsplit('/').next().unwrap_or(program))
    });
    if is_wrapper && words.len() > MAX_WRAPPED_WORDS {
        return true;
    }
    let fixed = pattern.split('*').next().unwrap_or_default();
    (0..if is_wrapper {
        words.len()
    } else {
        words.len().min(1)
    })
        .any(|start| {
            let expanded = words[start..].iter().position(|(_, is_whole)| !is_whole);
            let known = &words[start..expanded.map_or(words.len(), |index| start + index + 1)];
            let text = known
                .iter()
                .map(|(text, _)| text.as_str())
                .collect::<Vec<_>>()
                .join(" ");
            // What follows an expansion could be anything, and `xargs` adds words of its own.
            let is_open = expanded.is_some() || start > 0 && words[0].0.ends_with("xargs");
            matches_command(pattern, text.trim_end())
                || is_open
                    && (fixed.starts_with(&text)
                        || fixed.len() < pattern.len() && text.starts_with(fixed))
        })
}

/// The start of a word that no expansion, braces or glob can change, and whether that is all of it.
fn certain_start(word: &Word) -> (String, bool) {
    let (mut text, is_whole) = word.literal_prefix();
    let pattern = text.find(['{', '*', '?']);
    text.truncate(pattern.unwrap_or(text.len()));
    (text, is_whole && pattern.is_none())
}

/// `*` matches any text, and a final ` *` matches none too.
fn matches_command(pattern: &str, text: &str) -> bool {
    matches_wildcards(pattern, text)
        || pattern
            .strip_suffix(" *")
            .is_some_and(|bare| matches_wildcards(bare, text))
}

fn matches_wildcards(pattern: &str, text: &str) -> bool {
    let mut pieces = pattern.split('*');
    let Some(rest) = text.strip_prefix(pieces.next().unwrap_or_default()) else {
        return false;
    };
    let Some(last) = pieces.next_back() else {
        return rest.is_empty();
    };
    let rest = pieces.try_fold(rest, |rest, piece| Some(rest.split_once(piece)?.1));
    rest.is_some_and(|rest| rest.ends_with(last))
}

fn admits_url(pattern: &str, url: &str) -> bool {
    let authority = url
        .split_once("://")
        .and_then(|(_, rest)| rest.split(['/', '?', '#']).next());
    let host = authority.and_then(|authority| {
        authority
            .split(':')
            .next()
            .filter(|_| !authority.contains('@'))
    });
    let is_plain = |host: &&str| {
        !host.is_empty()
            && host
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-.".contains(c))
    };
    let (Some(domain), Some(host)) = (pattern.strip_prefix("domain:"), host.filter(is_plain))
    else {
        return true;
    };
    matches_wildcards(
        &domain.to_lowercase(),
        host.to_lowercase().trim_end_matches('.'),
    )
}

/// Paths follow gitignore: a pattern with no slash matches at any depth, and one that matches a folder matches all below.
fn admits_paths(pattern: &str, paths: &[&str], event: &Event) -> bool {
    let workspace = event.workspace();
    let (project, cwd) = (workspace.project.as_deref(), event.cwd().map(Path::new));
    let pattern = pattern.trim_end_matches('/');
    let (bases, glob) = if let Some(rest) = pattern.strip_prefix("//") {
        ([Some(Path::new("/")), None], rest.to_owned())
    } else if let Some(rest) = pattern.strip_prefix("~/") {
        ([workspace.home.as_deref(), None], rest.to_owned())
    } else if pattern.starts_with("**/") || !pattern.contains('/') {
        (
            [Some(Path::new("/")), None],
            format!("**/{}", pattern.trim_start_matches("**/")),
        )
    } else {
        (
            [project, cwd],
            pattern
                .trim_start_matches("./")
                .trim_start_matches('/')
                .to_owned(),
        )
    };
    let glob = GlobBuilder::new(&glob)
        .case_insensitive(true)
        .literal_separator(true)
        .build();
    let (Ok(glob), [Some(_), _] | [_, Some(_)]) = (glob, bases) else {
        return true;
    };
    let glob = glob.compile_matcher();
    let matches = |path: &Path| {
        // Inside the project, the folders above it are no part of a path's name.
        let within_project = project.filter(|project| {
            bases[0] == Some(Path::new("/"))
                && !pattern.starts_with("//")
                && path.starts_with(project)
        });
        let bases = within_project.map_or(bases, |project| [Some(project), None]);
        let mut relative = bases
            .into_iter()
            .flatten()
            .filter_map(|base| path.strip_prefix(base).ok());
        path.is_relative()
            || relative.any(|relative| {
                relative
                    .ancestors()
                    .any(|part| !part.as_os_str().is_empty() && glob.is_match(part))
            })
    };
    paths.iter().map(Path::new).any(matches)
}
