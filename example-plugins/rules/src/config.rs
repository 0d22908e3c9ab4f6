//! Rules as people write them.

use std::collections::BTreeSet;

use hookbox_sdk::Result;
use serde::Deserialize;

#[derive(Deserialize, Default)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    rules: Vec<Rule>,
    packs: Vec<Pack>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Pack {
    id: String,
    rules: Vec<Rule>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub id: String,
    /// Matchers on the tool's name. None means every tool.
    #[serde(default)]
    pub tools: Strings,
    /// Paths into the tool's arguments. None means every string in them.
    #[serde(default)]
    pub args: Strings,
    /// None means every call to the tools.
    pub pattern: Option<String>,
    /// Text that also matches this is an exception.
    pub unless: Option<String>,
    #[serde(default)]
    pub action: Action,
    pub reason: Option<String>,
}

/// What a match leads to, the mildest first.
#[derive(Deserialize, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Ask,
    #[default]
    Deny,
    Tripwire,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a string or a list of strings")]
pub enum Strings {
    One(String),
    Many(Vec<String>),
}

impl Default for Strings {
    fn default() -> Self {
        Self::Many(Vec::new())
    }
}

impl Strings {
    pub fn as_slice(&self) -> &[String] {
        match self {
            Self::One(string) => std::slice::from_ref(string),
            Self::Many(strings) => strings,
        }
    }
}

impl Config {
    /// Every rule in order, with its pack's id before its own.
    pub fn into_rules(self) -> Result<Vec<Rule>> {
        let mut rules = self.rules;
        for pack in self.packs {
            rules.extend(pack.rules.into_iter().map(|rule| Rule {
                id: format!("{}/{}", pack.id, rule.id),
                ..rule
            }));
        }
        let mut ids = BTreeSet::new();
        for Rule {
            id,
            tools,
            args,
            pattern,
            unless,
            ..
        } in &rules
        {
            let problem = if id.trim().is_empty() || id.ends_with('/') {
                "it needs an `id`, which names it in reasons"
            } else if !ids.insert(id) {
                "another rule has the same id"
            } else if pattern.as_deref() == Some("") || unless.as_deref() == Some("") {
                "an empty pattern matches everything; leave it out"
            } else if pattern.is_none()
                && (tools.as_slice().is_empty() || !args.as_slice().is_empty() || unless.is_some())
            {
                "it needs a `pattern`, or else only `tools`"
            } else {
                continue;
            };
            return Err(format!("rule `{id}`: {problem}").into());
        }
        Ok(rules)
    }
}
