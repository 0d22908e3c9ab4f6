//! What installation has to know about an agent.

use std::path::{Path, PathBuf};
use std::{env, fs};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::InstallError;
use super::claude::Claude;
use super::codex::Codex;
use super::drafts::Drafts;
use super::finding::Finding;
use super::table::{Entry, Hook};
use crate::agent::Agent;

/// Whose settings hookbox is registered in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Scope {
    User,
    Managed,
}

impl Scope {
    pub fn of(is_managed: bool) -> Self {
        if is_managed {
            Self::Managed
        } else {
            Self::User
        }
    }
}

/// An agent, and the folders that hold its settings.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Profile {
    pub agent: Agent,
    pub user: PathBuf,
    pub managed: PathBuf,
}

impl Profile {
    /// Finds the folders as the agent itself would. `etc` holds the machine's settings.
    pub fn locate(agent: Agent, home: &Path, etc: &Path) -> Self {
        let (variable, user, managed) = match agent {
            Agent::Claude => Claude::FOLDERS,
            Agent::Codex => Codex::FOLDERS,
        };
        // Codex names files in its trust records by the real path of a folder
        // that was given to it, but takes its default folder as it is spelt.
        let given = env::var_os(variable).filter(|folder| !folder.is_empty());
        let given = given.and_then(|f| {
            fs::canonicalize(&f)
                .or_else(|_| std::path::absolute(&f))
                .ok()
        });
        Self {
            agent,
            user: given.unwrap_or_else(|| home.join(user)),
            managed: etc.join(managed),
        }
    }

    pub fn client(&self) -> Box<dyn Client + '_> {
        match self.agent {
            Agent::Claude => Box::new(Claude(self)),
            Agent::Codex => Box::new(Codex(self)),
        }
    }
}

/// A file from which an agent loads hooks.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Source {
    pub path: PathBuf,
    pub owner: Owner,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Owner {
    Managed,
    User,
    /// The project in this folder.
    Project(PathBuf),
    /// The plugin `name@marketplace`, and its folder.
    Plugin(String, PathBuf),
}

/// One agent's way of keeping hooks.
pub(crate) trait Client {
    fn profile(&self) -> &Profile;

    /// The name that its makers give it.
    fn title(&self) -> &'static str;

    /// Whether it has this event.
    fn sends(&self, event: &str) -> bool;

    /// The file in which hookbox is registered.
    fn settings_file(&self, scope: Scope) -> PathBuf;

    /// Every file that it would look in for hooks, when started in `project`.
    fn sources(&self, drafts: &mut Drafts, project: &Path) -> Vec<Source>;

    /// The `type` and command of a handler that runs `argv`.
    fn command(&self, argv: &[String]) -> Value;

    /// The most seconds that it waits for a handler of `event`.
    fn longest_timeout(&self, event: &str) -> u64;

    /// Why it ignores every hook in the file at `path`, if it does.
    fn flaw(&self, drafts: &mut Drafts, path: &Path) -> Result<Option<String>, InstallError>;

    /// Why it does not run this entry, if it does not.
    fn skips(&self, drafts: &mut Drafts, source: &Source, entry: &Entry) -> Option<String>;

    /// The settings that keep it from running the hooks of `scope` in `project`.
    fn switches(&self, drafts: &mut Drafts, project: &Path, scope: Scope) -> Vec<Finding>;

    /// Whether it takes these two for one hook, and runs only the later.
    fn merges(&self, _: &Hook, _: &Hook) -> bool {
        false
    }

    /// Whether editing one of a plugin's files stops its other hooks.
    fn pins_plugins(&self) -> bool {
        false
    }

    /// Makes the settings file one whose hooks it loads, as far as that is hookbox's to do.
    fn prepare(&self, _: &mut Drafts, _: Scope) -> Result<(), InstallError> {
        Ok(())
    }

    /// The keys of a setting that the managed file must hold true.
    fn managed_switch(&self) -> Option<&'static [&'static str]> {
        None
    }

    /// The record that makes it run `hook` from the user's settings, if it needs one.
    fn vouch(&self, _: &Hook) -> Option<Value> {
        None
    }

    /// What it keeps about the entry at this position of the file at `path`.
    fn record(
        &self,
        _: &mut Drafts,
        _path: &Path,
        _: &Entry,
    ) -> Result<Option<Value>, InstallError> {
        Ok(None)
    }

    /// Replaces or removes that record.
    fn set_record(
        &self,
        _: &mut Drafts,
        _path: &Path,
        _: &Entry,
        _: Option<Value>,
    ) -> Result<(), InstallError> {
        Ok(())
    }
}

/// The files of the plugin in `root` that can hold hooks.
pub(super) fn plugin_sources(drafts: &mut Drafts, id: &str, root: &Path) -> Vec<Source> {
    let mut paths = vec![root.join("hooks/hooks.json")];
    for manifest in
        [".claude-plugin/plugin.json", ".codex-plugin/plugin.json"].map(|name| root.join(name))
    {
        let named = match drafts.get(&manifest, &["hooks"]) {
            Ok(Some(Value::Array(list))) => list,
            Ok(Some(one)) => vec![one],
            Ok(None) | Err(_) => continue,
        };
        for value in named {
            let path = value.as_str().map_or(manifest.clone(), |name| {
                root.join(name).components().collect()
            });
            if !paths.contains(&path) {
                paths.push(path);
            }
        }
    }
    let owner = Owner::Plugin(id.to_owned(), root.to_owned());
    paths
        .into_iter()
        .map(|path| Source {
            path,
            owner: owner.clone(),
        })
        .collect()
}

/// What is in `folder`, by name. A folder that cannot be listed has nothing.
pub(super) fn children(folder: &Path) -> Vec<PathBuf> {
    let listed = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = listed.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// The files that `client` loads hooks from in `project`, each once.
pub(super) fn existing_sources(
    client: &dyn Client,
    drafts: &mut Drafts,
    project: &Path,
) -> Vec<Source> {
    let mut seen = std::collections::HashSet::new();
    let mut sources = client.sources(drafts, project);
    // In a project that is the home folder, the user's file is also the project's.
    sources.retain(|source| fs::canonicalize(&source.path).is_ok_and(|real| seen.insert(real)));
    sources
}
