//! JavaScript regular expressions that cannot hang the host.
//!
//! Patterns come from hooks, and matching is not metered. So one runs on the
//! backtracking engine, which has all of JavaScript's syntax, only if it is
//! tame and the text is short. Otherwise it runs on a linear-time engine.

use std::sync::OnceLock;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

const MAX_PATTERN_BYTES: usize = 2048;
const MAX_BACKTRACKED_BYTES: usize = 128;
const MAX_LINEAR_PROGRAM_BYTES: usize = 256 << 10;

/// An unanchored JavaScript regular expression.
#[derive(Debug, Clone)]
pub struct Pattern {
    source: String,
    backtracking: OnceLock<Option<regress::Regex>>,
    linear: OnceLock<Option<regex_lite::Regex>>,
}

/// A regular expression that cannot be used.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{pattern:?} is not a usable JavaScript regular expression: {problem}")]
pub struct InvalidPattern {
    pattern: String,
    problem: String,
}

impl Pattern {
    /// A pattern for text of any length, so without lookaround or backreferences.
    pub fn new(source: &str) -> Result<Self, InvalidPattern> {
        let problem = "it is too large, or has lookaround or backreferences";
        Self::checked(source, problem, |pattern| pattern.linear().is_some())
    }

    /// A pattern for short names, which may look around.
    pub(super) fn for_names(source: &str) -> Result<Self, InvalidPattern> {
        let problem = "with this much repetition, lookaround could take exponential time";
        Self::checked(source, problem, |pattern| {
            is_tame(source) || pattern.linear().is_some()
        })
    }

    /// A pattern that was checked before it was stored. It is compiled on first use.
    pub(super) fn stored(source: String) -> Self {
        Self {
            source,
            backtracking: OnceLock::new(),
            linear: OnceLock::new(),
        }
    }

    fn checked(
        source: &str,
        problem: &str,
        safe: impl Fn(&Self) -> bool,
    ) -> Result<Self, InvalidPattern> {
        let invalid = |problem: String| InvalidPattern {
            pattern: super::text::clip(source.into(), 200),
            problem,
        };
        if source.len() > MAX_PATTERN_BYTES {
            return Err(invalid(format!(
                "it is longer than {MAX_PATTERN_BYTES} bytes"
            )));
        }
        regress::Regex::new(source).map_err(|error| invalid(error.to_string()))?;
        Some(Self::stored(source.into()))
            .filter(safe)
            .ok_or_else(|| invalid(problem.into()))
    }

    /// The pattern as it was written.
    pub fn as_str(&self) -> &str {
        &self.source
    }

    /// Whether the pattern occurs in `text`. Where no engine can safely tell,
    /// it does: a hook that runs needlessly is better than a guard that is skipped.
    pub fn is_match(&self, text: &str) -> bool {
        // Of a thousand stored matchers, this rules out most without compiling them.
        if !text.contains(literal_start(&self.source)) {
            return false;
        }
        if text.len() <= MAX_BACKTRACKED_BYTES
            && let Some(regex) = self.backtracking()
        {
            return regex.find(text).is_some();
        }
        self.linear().is_none_or(|regex| regex.is_match(text))
    }

    fn backtracking(&self) -> Option<&regress::Regex> {
        let compile = || is_tame(&self.source).then(|| regress::Regex::new(&self.source).ok())?;
        self.backtracking.get_or_init(compile).as_ref()
    }

    fn linear(&self) -> Option<&regex_lite::Regex> {
        let mut builder = regex_lite::RegexBuilder::new(&self.source);
        let compile = || builder.size_limit(MAX_LINEAR_PROGRAM_BYTES).build().ok();
        self.linear.get_or_init(compile).as_ref()
    }
}

/// Text that every match starts with. It is empty where that is hard to tell.
fn literal_start(source: &str) -> &str {
    let mut depth = 0;
    let has_outer_choice = source.chars().any(|c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        c == '|' && (depth == 0 || source.contains(['\\', '[']))
    });
    if has_outer_choice {
        return "";
    }
    let source = source.trim_start_matches('^');
    let rest = source.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "_- ".contains(c));
    let last_is_optional = rest.starts_with(['*', '?', '{']);
    &source[..(source.len() - rest.len()).saturating_sub(last_is_optional.into())]
}

/// Whether backtracking over a short text has few paths to try: little
/// repetition, few choices, and no repeated group with a choice inside it.
fn is_tame(source: &str) -> bool {
    struct Group {
        looks_around: bool,
        has_choice: bool,
    }

    let mut groups = vec![Group {
        looks_around: false,
        has_choice: false,
    }];
    let (mut repeats, mut paths, mut closed_choice) = (0, 1u32, false);
    let mut rest = source.chars();
    while let Some(c) = rest.next() {
        let follows_choice = std::mem::take(&mut closed_choice);
        match c {
            '\\' => drop(rest.next()),
            '[' => {
                while let Some(c) = rest.next().filter(|c| *c != ']') {
                    if c == '\\' {
                        rest.next();
                    }
                }
            }
            '(' => {
                let opens = |mark| rest.as_str().starts_with(mark);
                let looks_around = ["?=", "?!", "?<=", "?<!"].into_iter().any(opens);
                if opens("?") {
                    rest.next();
                }
                groups.push(Group {
                    looks_around,
                    has_choice: false,
                });
            }
            ')' if groups.len() > 1 => {
                // The engine never goes back into a lookaround.
                closed_choice = groups
                    .pop()
                    .is_some_and(|group| group.has_choice && !group.looks_around);
            }
            '*' | '+' | '{' if follows_choice => return false,
            '*' | '+' | '{' => repeats += 1,
            '?' => paths = paths.saturating_mul(2),
            _ => {}
        }
        let Some(group) = groups.last_mut() else {
            return false;
        };
        if c == '|' {
            paths = if group.has_choice {
                paths.saturating_add(1)
            } else {
                paths.saturating_mul(2)
            };
        }
        group.has_choice |= closed_choice || matches!(c, '*' | '+' | '{' | '?' | '|');
    }
    let large_count = source
        .split('{')
        .skip(1)
        .any(|rest| rest.bytes().take_while(u8::is_ascii_digit).count() > 2);
    repeats <= 3 && paths <= 64 && !large_count
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.source == other.source
    }
}

impl Serialize for Pattern {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.source.serialize(serializer)
    }
}

/// What people wrote is checked. A binary format holds what already was.
impl<'de> Deserialize<'de> for Pattern {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            Self::new(&String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
        } else {
            String::deserialize(deserializer).map(Self::stored)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn common_lookaround_works_on_names() {
        for source in ["^(?!mcp__).*", "^((?!mcp|Task).)*$", "(?<!mcp__x__)Bash"] {
            let pattern = Pattern::for_names(source).unwrap();
            assert!(
                pattern.is_match("Bash") && !pattern.is_match("mcp__x__Bash"),
                "{source}"
            );
        }
    }

    #[test]
    fn the_literal_start_rules_out_no_match() {
        for (source, start, text) in [
            ("^mcp__a__(b|c)$", "mcp__a__", "mcp__a__c"),
            ("Edits?", "Edit", "Edit"),
            ("ab{0}c", "a", "ac"),
            ("Edit.*|Write", "", "Write"),
            (r"a\(|b", "", "b"),
            ("a[(]|b", "", "b"),
        ] {
            assert_eq!(literal_start(source), start);
            assert!(Pattern::new(source).unwrap().is_match(text), "{source}");
        }
    }

    #[test]
    fn exponential_patterns_finish_or_are_refused() {
        let text = "a".repeat(100);
        for source in ["(a*)*b", "(a|a)+b", "((a|aa))*b", ".*.*.*.*.*.*.*.*b"] {
            assert!(
                !Pattern::for_names(source).unwrap().is_match(&text),
                "{source}"
            );
            assert!(
                Pattern::for_names(&format!("(?=a){source}")).is_err(),
                "{source}"
            );
        }
        assert!(Pattern::new("(?!a)b").is_err());
    }
}
