//! Regular expressions that do their work in `init`.
//!
//! The `regex` crate fills a cache as it searches, which a fresh instance would
//! pay for on every call. A complete automaton lives in the snapshot instead.

use regex_automata::dfa::{Automaton, StartKind, dense};
use regex_automata::nfa::thompson::{self, WhichCaptures};
use regex_automata::{Input, hybrid};
use regex_syntax::hir::literal::Extractor;
use serde::Deserialize;

const MAX_PATTERN_BYTES: usize = 16 << 10;
const MAX_NFA_BYTES: usize = 2 << 20;
const MAX_DFA_BYTES: usize = 128 << 10;
const MAX_PREFIX_BYTES: usize = 8;

/// An unanchored regular expression that takes linear time.
///
/// The syntax is that of the `regex` crate, except that `\w`, `\d` and `\b`
/// are about ASCII, as in JavaScript.
#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Regex {
    engine: Engine,
    prefixes: Option<Vec<Vec<u8>>>,
}

#[derive(Debug)]
enum Engine {
    Complete(Box<dense::DFA<Vec<u32>>>),
    /// For a pattern such as `a.{0,40}b`, whose complete automaton is huge.
    Lazy(Box<hybrid::dfa::DFA>),
}

impl Regex {
    /// Compiles `pattern`.
    pub fn new(pattern: &str) -> Result<Self, String> {
        Self::compile(pattern, false)
    }

    /// Compiles `pattern` to match in any letter case.
    pub fn in_any_case(pattern: &str) -> Result<Self, String> {
        Self::compile(pattern, true)
    }

    fn compile(pattern: &str, ignores_case: bool) -> Result<Self, String> {
        if pattern.len() > MAX_PATTERN_BYTES {
            return Err(format!(
                "the pattern is longer than {} KiB",
                MAX_PATTERN_BYTES >> 10
            ));
        }
        let mut parser = regex_syntax::ParserBuilder::new()
            .case_insensitive(ignores_case)
            .build();
        let hir = parser
            .parse(&with_ascii_classes(pattern))
            .map_err(|error| {
                // The lines before the last draw the rewritten pattern.
                let message = error.to_string();
                let cause = message
                    .lines()
                    .last()
                    .unwrap_or_default()
                    .trim_start_matches("error: ");
                format!("the pattern `{pattern}` is faulty: {cause}")
            })?;
        let nfa = thompson::Compiler::new()
            .configure(
                thompson::Config::new()
                    .which_captures(WhichCaptures::None)
                    .nfa_size_limit(Some(MAX_NFA_BYTES)),
            )
            .build_from_hir(&hir)
            .map_err(|_| {
                format!("the pattern {pattern:?} is too large; use smaller counts in its `{{}}`")
            })?;

        let complete = dense::Config::new()
            .start_kind(StartKind::Unanchored)
            .accelerate(false)
            .dfa_size_limit(Some(MAX_DFA_BYTES))
            .determinize_size_limit(Some(MAX_DFA_BYTES));
        let engine = match dense::Builder::new()
            .configure(complete)
            .build_from_nfa(&nfa)
        {
            Ok(dfa) => Engine::Complete(Box::new(dfa)),
            Err(_) => hybrid::dfa::Builder::new()
                .configure(hybrid::dfa::Config::new().skip_cache_capacity_check(true))
                .build_from_nfa(nfa)
                .map(|dfa| Engine::Lazy(Box::new(dfa)))
                .map_err(|error| format!("the pattern {pattern:?}: {error}"))?,
        };

        let prefixes = Extractor::new()
            .limit_literal_len(MAX_PREFIX_BYTES)
            .extract(&hir);
        let prefixes = (prefixes
            .literals()
            .filter(|_| prefixes.min_literal_len() > Some(0)))
        .map(|literals| {
            literals
                .iter()
                .map(|literal| literal.as_bytes().to_vec())
                .collect()
        });
        Ok(Self { engine, prefixes })
    }

    /// Whether the pattern matches anywhere in `text`.
    pub fn is_match(&self, text: &str) -> bool {
        let input = Input::new(text).earliest(true);
        let found = match &self.engine {
            Engine::Complete(dfa) => dfa.try_search_fwd(&input),
            Engine::Lazy(dfa) => dfa.try_search_fwd(&mut dfa.create_cache(), &input),
        };
        found
            .expect("neither engine is set up to give up")
            .is_some()
    }

    /// Texts of which every match starts with one, if there is such a list.
    pub fn prefixes(&self) -> Option<&[Vec<u8>]> {
        self.prefixes.as_deref()
    }
}

impl TryFrom<String> for Regex {
    type Error = String;

    fn try_from(pattern: String) -> Result<Self, String> {
        Self::new(&pattern)
    }
}

/// An automaton cannot test a Unicode word boundary, and a Unicode `\w` makes
/// it hundreds of times larger. Classes nest, so this also works inside `[]`.
fn with_ascii_classes(pattern: &str) -> String {
    let mut ascii = String::new();
    let mut characters = pattern.chars();
    while let Some(character) = characters.next() {
        match (character == '\\').then(|| characters.next()).flatten() {
            Some('w') => ascii.push_str("[[:word:]]"),
            Some('W') => ascii.push_str("[[:^word:]]"),
            Some('d') => ascii.push_str("[0-9]"),
            Some('D') => ascii.push_str("[^0-9]"),
            Some(look @ ('b' | 'B' | '<' | '>')) => {
                ascii.extend("(?-u:\\".chars().chain([look, ')']))
            }
            escaped => ascii.extend([character].into_iter().chain(escaped)),
        }
    }
    ascii
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matches(pattern: &str, text: &str) -> bool {
        Regex::new(pattern).unwrap().is_match(text)
    }

    #[test]
    fn classes_and_boundaries_work_beside_other_scripts() {
        assert!(matches(r"\brm\b", "日本語 rm é") && !matches(r"\brm\b", "é farm"));
        assert!(matches(r"^[\w.-]+\D\d$", "a.b-é7") && !matches(r"^\w$", "é"));
        assert!(matches(r"(?i)^école\s.$", "ÉCOLE\u{a0}日") && matches(r"\\w", r"\w"));
        assert!(matches(r"a\Bb", "ab") && matches(r"\p{Greek}", "λ"));
    }

    #[test]
    fn a_pattern_with_a_huge_automaton_still_works() {
        let regex = Regex::new("a.{40}b").unwrap();
        assert!(matches!(regex.engine, Engine::Lazy(_)));
        assert!(regex.is_match(&format!("{}b", "a".repeat(500))));
        assert!(!regex.is_match("aab"));
    }

    #[test]
    fn errors_show_the_pattern_as_written() {
        assert!(Regex::new(r"\w(").unwrap_err().contains(r"\w("));
        assert!(Regex::new("(?!a)").unwrap_err().contains("look-around"));
        assert!(
            Regex::new("(a{1000}){1000}")
                .unwrap_err()
                .contains("too large")
        );
    }

    #[test]
    fn prefixes_are_known_only_if_every_match_has_one() {
        let prefixes = |pattern| Regex::new(pattern).unwrap().prefixes;
        assert_eq!(
            prefixes(r"\b(npm|yarn)\s+publish"),
            Some(vec![b"npm".into(), b"yarn".into()])
        );
        assert_eq!(prefixes(r"npm|\w+"), None);
        assert_eq!(prefixes("(npm)?"), None);
    }
}
