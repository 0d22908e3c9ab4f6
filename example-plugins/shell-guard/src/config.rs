//! A user's exceptions to the policy.

use serde::Deserialize;

use crate::{Finding, Rule, glob, text};

/// The plugin's `config` table.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// Rules that are switched off.
    pub off: Vec<Rule>,
    /// Rules that ask instead of blocking.
    pub ask: Vec<Rule>,
    /// More folders that may be deleted: absolute, under `~`, or relative to the project.
    pub deletable: Vec<String>,
    /// Commands that always pass. Each word is a shell pattern for one argument.
    pub allow: Vec<String>,
}

impl Config {
    pub(crate) fn validate(&self) -> Result<(), String> {
        for root in &self.deletable {
            if matches!(root.trim_end_matches('/'), "" | "~") || glob::is_pattern(root) {
                return Err(format!(
                    "invalid config: deletable: {root:?} is too wide; name one folder, such as \"~/scratch\""
                ));
            }
        }
        if self.allow.iter().any(|command| command.trim().is_empty()) {
            return Err("invalid config: allow: an entry is empty; remove it".to_owned());
        }
        Ok(())
    }

    /// What is left of `finding` after the exceptions.
    pub(crate) fn apply(&self, finding: Finding) -> Option<Finding> {
        if self.off.contains(&finding.rule) {
            None
        } else if self.ask.contains(&finding.rule) {
            Some(finding.only_ask())
        } else {
            Some(finding)
        }
    }

    /// Whether the user allowed this command, given with its expanded arguments.
    pub(crate) fn allows(&self, argv: &[&str]) -> bool {
        self.allow.iter().any(|allowed| {
            allowed.split_whitespace().count() == argv.len()
                && allowed
                    .split_whitespace()
                    .zip(argv)
                    .all(|(pattern, arg)| covers(pattern, arg))
        })
    }
}

/// A wildcard must not let through a path that climbs out, or text that could be one.
fn covers(pattern: &str, arg: &str) -> bool {
    let may_escape = || text::is_unknown(arg) || arg.split('/').any(|component| component == "..");
    pattern == arg || glob::matches(pattern, arg) && !may_escape()
}
