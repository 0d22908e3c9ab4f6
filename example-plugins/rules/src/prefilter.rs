//! Finds in one pass the few rules that can match a text.

use std::collections::BTreeMap;

use aho_corasick::automaton::Automaton;
use aho_corasick::{Input, dfa::DFA};
use hookbox_sdk::Result;
use plugin_common::Regex;

pub struct Prefilter {
    prefixes: DFA,
    /// For each prefix, the patterns that can start with it.
    patterns: Vec<Vec<usize>>,
    /// For each pattern, whether it has no prefix and so must always be tried.
    always: Vec<bool>,
}

impl Prefilter {
    pub fn new<'a>(patterns: impl Iterator<Item = &'a Regex>) -> Result<Self> {
        let mut by_prefix = BTreeMap::<_, Vec<_>>::new();
        let mut always = Vec::new();
        for (index, pattern) in patterns.enumerate() {
            always.push(pattern.prefixes().is_none());
            for prefix in pattern.prefixes().unwrap_or_default() {
                // Folding case turns the many prefixes of a `(?i)` pattern into one.
                let patterns = by_prefix.entry(prefix.to_ascii_lowercase()).or_default();
                if patterns.last() != Some(&index) {
                    patterns.push(index);
                }
            }
        }
        let prefixes = DFA::builder()
            .ascii_case_insensitive(true)
            .build(by_prefix.keys())?;
        Ok(Self {
            prefixes,
            patterns: by_prefix.into_values().collect(),
            always,
        })
    }

    /// For each pattern, whether it may match `text`.
    pub fn candidates(&self, text: &str) -> Result<Vec<bool>> {
        let mut candidates = self.always.clone();
        let mut seen = vec![false; self.patterns.len()];
        for found in self.prefixes.try_find_overlapping_iter(Input::new(text))? {
            let prefix = found.pattern().as_usize();
            if !std::mem::replace(&mut seen[prefix], true) {
                for &pattern in &self.patterns[prefix] {
                    candidates[pattern] = true;
                }
            }
        }
        Ok(candidates)
    }
}
