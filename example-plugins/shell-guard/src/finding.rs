//! The rules, and what the guard says when one is broken.

use serde::Deserialize;

use crate::text::shown;

/// One rule of the policy.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rule {
    /// Git commands that discard uncommitted work.
    GitDiscard,
    /// Force-pushes without a lease.
    GitForcePush,
    /// Recursive deletes of the project, of `.git`, or outside the project and temp folders.
    RecursiveDelete,
    /// Recursive deletes whose target cannot be known.
    UnknownDelete,
    /// Writes to a device.
    DeviceOverwrite,
    /// Downloaded text run as code.
    DownloadToShell,
    /// Statements that destroy data, given to a database client.
    DestructiveSql,
    /// Changes to hookbox's approvals or its registration with an agent.
    HookboxSettings,
    /// Commands that hide what they run, or are past a limit.
    Unreadable,
}

impl Rule {
    /// The rule's name in reasons and in the configuration.
    pub fn name(self) -> &'static str {
        match self {
            Self::GitDiscard => "git-discard",
            Self::GitForcePush => "git-force-push",
            Self::RecursiveDelete => "recursive-delete",
            Self::UnknownDelete => "unknown-delete",
            Self::DeviceOverwrite => "device-overwrite",
            Self::DownloadToShell => "download-to-shell",
            Self::DestructiveSql => "destructive-sql",
            Self::HookboxSettings => "hookbox-settings",
            Self::Unreadable => "unreadable",
        }
    }

    pub(crate) fn protects_files(self) -> bool {
        matches!(
            self,
            Self::GitDiscard | Self::RecursiveDelete | Self::UnknownDelete | Self::HookboxSettings
        )
    }

    fn safer_way(self) -> &'static str {
        match self {
            Self::GitDiscard => {
                "Use `git stash -u`, which can be undone, or ask the user to run it."
            }
            Self::GitForcePush => "Use `git push --force-with-lease` on a named branch.",
            Self::RecursiveDelete => {
                "Delete only named folders inside the project or a temp folder, or ask the user to run it."
            }
            Self::UnknownDelete => {
                "List the targets first, then delete them by their literal paths."
            }
            Self::DeviceOverwrite => "Write to an image file, or ask the user to run it.",
            Self::DownloadToShell => "Save it to a file and read it before you run it.",
            Self::DestructiveSql => {
                "Limit it with a WHERE clause, put it in a migration, or ask the user to run it."
            }
            Self::HookboxSettings => "Tell the user what you need, and let them make the change.",
            Self::Unreadable => "Write it as plain, separate commands.",
        }
    }
}

/// How a command is stopped. Later variants are more severe.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Action {
    /// It may be harmless, so a person decides.
    Ask,
    /// It does what the rule forbids.
    Block,
}

/// An objection to a command.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    /// The rule that it breaks.
    pub rule: Rule,
    /// How it is stopped.
    pub action: Action,
    /// What it does. Never the whole command, which may hold a password.
    what: String,
}

impl Finding {
    pub(crate) fn new(rule: Rule, what: impl Into<String>) -> Self {
        let is_doubt = matches!(rule, Rule::UnknownDelete | Rule::Unreadable);
        let action = if is_doubt { Action::Ask } else { Action::Block };
        Self {
            rule,
            action,
            what: what.into(),
        }
    }

    pub(crate) fn settings_change(path: &str) -> Self {
        let what = format!(
            "This changes `{}`, which decides what hooks run",
            shown(path)
        );
        Self::new(Rule::HookboxSettings, what)
    }

    pub(crate) fn only_ask(self) -> Self {
        Self {
            action: Action::Ask,
            ..self
        }
    }

    /// What the command does, the rule's name and a safer way.
    pub fn reason(&self) -> String {
        format!(
            "{} (rule {}). {}",
            self.what,
            self.rule.name(),
            self.rule.safer_way()
        )
    }
}
