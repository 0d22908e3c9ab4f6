//! What a hook may do beyond reading its event.

use std::fmt;
use std::path::{Component, Path, PathBuf};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::Workspace;

/// One power. It is written as in `hookbox.toml`: `read=project`, `env=TOKEN`, `rewrite`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Grant {
    /// Read a file or folder.
    Read(Location),
    /// Read and change a file or folder.
    Write(Location),
    /// See one environment variable.
    Env(String),
    /// Change a tool call before it runs.
    Rewrite,
    /// Say yes to a tool call in a person's place.
    Approve,
    /// Read the conversation. For plugins.
    History,
    /// Use the network. For commands.
    Network,
    /// Show notifications and play sound. For commands.
    Desktop,
    /// Run with no sandbox. For commands.
    Unsandboxed,
}

/// The path in a grant. It never contains `..`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Location {
    /// `project`, `project/PATH` or a relative path.
    Project(PathBuf),
    /// `~` or `~/PATH`.
    Home(PathBuf),
    /// An absolute path.
    Absolute(PathBuf),
}

/// Text that is not a grant.
#[derive(Debug, thiserror::Error)]
#[error("{text:?} is not a grant: {problem}")]
pub struct InvalidGrant {
    text: String,
    problem: &'static str,
}

impl Location {
    /// The absolute path, if `workspace` has the folder that it starts from.
    pub fn resolve(&self, workspace: &Workspace) -> Option<PathBuf> {
        let (base, rest) = match self {
            Self::Project(rest) => (workspace.project.as_ref()?, rest),
            Self::Home(rest) => (workspace.home.as_ref()?, rest),
            Self::Absolute(path) => return Some(path.clone()),
        };
        Some(base.iter().chain(rest).collect())
    }

    fn parse(text: &str) -> Result<Self, &'static str> {
        let path = Path::new(text);
        if text.is_empty() {
            return Err("the path is missing");
        } else if path.components().any(|part| part == Component::ParentDir) {
            return Err("a path cannot contain `..`; give it from `/` or `~`");
        } else if text.starts_with('$') || text.contains('*') {
            return Err(
                "variables and wildcards are not expanded; name a folder from `project`, `~` or `/`",
            );
        }
        let tidy = |path: &Path| {
            path.components()
                .filter(|part| *part != Component::CurDir)
                .collect()
        };
        Ok(if let Ok(rest) = path.strip_prefix("~") {
            Self::Home(tidy(rest))
        } else if path.is_absolute() {
            Self::Absolute(tidy(path))
        } else if text.eq_ignore_ascii_case("project") {
            Self::Project(PathBuf::new())
        } else {
            Self::Project(tidy(path.strip_prefix("project").unwrap_or(path)))
        })
    }

    fn contains(&self, inner: &Self, workspace: &Workspace) -> bool {
        match (self, inner) {
            (Self::Project(outer), Self::Project(inner))
            | (Self::Home(outer), Self::Home(inner)) => inner.starts_with(outer),
            _ => (self.resolve(workspace).zip(inner.resolve(workspace)))
                .is_some_and(|(outer, inner)| inner.starts_with(outer)),
        }
    }
}

impl Grant {
    /// What the grant allows, in words that continue "it can ...".
    pub fn describe(&self) -> String {
        let place = |location: &Location| match location {
            Location::Project(rest) if rest.as_os_str().is_empty() => "the project's files".into(),
            other => other.to_string(),
        };
        match self {
            Self::Read(location) => format!("read {}", place(location)),
            Self::Write(location) => format!("read and change {}", place(location)),
            Self::Env(name) => format!("see the environment variable {name}"),
            Self::Rewrite => "change tool calls, which then run outside its sandbox".into(),
            Self::Approve => "approve tool calls in your place".into(),
            Self::History => "read the whole conversation".into(),
            Self::Network => "use the network, and so send away whatever it can read".into(),
            Self::Desktop => {
                "reach your desktop session, to show notifications and play sound".into()
            }
            Self::Unsandboxed => "do anything that you can, with no sandbox".into(),
        }
    }

    /// Whether a hook with this grant already has all that `other` gives.
    pub fn covers(&self, other: &Grant, workspace: &Workspace) -> bool {
        match (self, other) {
            (Self::Read(outer) | Self::Write(outer), Self::Read(inner))
            | (Self::Write(outer), Self::Write(inner)) => outer.contains(inner, workspace),
            _ => self == other,
        }
    }

    fn parse(text: &str) -> Result<Self, &'static str> {
        let (name, value) = text.split_once('=').unwrap_or((text, ""));
        let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        match (name.trim().to_ascii_lowercase().as_str(), value.trim()) {
            ("read", path) => Location::parse(path).map(Self::Read),
            ("write", path) => Location::parse(path).map(Self::Write),
            ("env", name) if !name.is_empty() && is_name(name) => Ok(Self::Env(name.into())),
            ("env", _) => Err("name one variable, as in env=SLACK_TOKEN"),
            ("rewrite", "") => Ok(Self::Rewrite),
            ("approve", "") => Ok(Self::Approve),
            ("history", "") => Ok(Self::History),
            ("network", "") => Ok(Self::Network),
            ("desktop", "") => Ok(Self::Desktop),
            ("unsandboxed", "") => Ok(Self::Unsandboxed),
            _ => Err(
                "expected read=PATH, write=PATH, env=NAME, rewrite, approve, history, \
                      network, desktop or unsandboxed",
            ),
        }
    }
}

impl FromStr for Grant {
    type Err = InvalidGrant;

    fn from_str(text: &str) -> Result<Self, InvalidGrant> {
        Self::parse(text).map_err(|problem| InvalidGrant {
            text: text.into(),
            problem,
        })
    }
}

impl TryFrom<String> for Grant {
    type Error = InvalidGrant;

    fn try_from(text: String) -> Result<Self, InvalidGrant> {
        text.parse()
    }
}

impl From<Grant> for String {
    fn from(grant: Grant) -> String {
        grant.to_string()
    }
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (base, rest) = match self {
            Self::Project(rest) => ("project", rest),
            Self::Home(rest) => ("~", rest),
            Self::Absolute(path) => return path.display().fmt(formatter),
        };
        let separator = if rest.as_os_str().is_empty() { "" } else { "/" };
        write!(formatter, "{base}{separator}{}", rest.display())
    }
}

impl fmt::Display for Grant {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Read(location) => write!(formatter, "read={location}"),
            Self::Write(location) => write!(formatter, "write={location}"),
            Self::Env(name) => write!(formatter, "env={name}"),
            Self::Rewrite => formatter.write_str("rewrite"),
            Self::Approve => formatter.write_str("approve"),
            Self::History => formatter.write_str("history"),
            Self::Network => formatter.write_str("network"),
            Self::Desktop => formatter.write_str("desktop"),
            Self::Unsandboxed => formatter.write_str("unsandboxed"),
        }
    }
}

/// A hook's grants: a sorted set, empty by default.
pub type Grants = std::collections::BTreeSet<Grant>;

#[cfg(test)]
mod tests {
    use super::*;

    fn grant(text: &str) -> Grant {
        text.parse().unwrap()
    }

    #[test]
    fn spellings_agree_and_round_trip() {
        for (typed, canonical) in [
            (" Write = Project ", "write=project"),
            ("read=./docs/", "read=project/docs"),
            ("read=./project", "read=project/project"),
            ("read=.", "read=project"),
            ("write=~/.cache//x", "write=~/.cache/x"),
            ("NETWORK", "network"),
        ] {
            assert_eq!(grant(typed).to_string(), canonical);
            assert_eq!(grant(canonical), grant(typed));
        }
        for bad in [
            "read",
            "read=../x",
            "read=$HOME",
            "env=A B",
            "network=x",
            "netwrok",
        ] {
            assert!(bad.parse::<Grant>().is_err(), "{bad}");
        }
    }

    #[test]
    fn a_grant_covers_what_is_inside_it() {
        let workspace = Workspace {
            project: Some("/home/u/p".into()),
            home: Some("/home/u".into()),
        };
        let covers = |outer, inner| grant(outer).covers(&grant(inner), &workspace);
        assert!(covers("write=project", "read=docs") && covers("read=~", "read=project"));
        assert!(
            !covers("read=project", "write=docs") && !covers("read=project", "read=/home/u/p2")
        );
    }
}
