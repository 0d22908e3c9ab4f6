//! Reads what a layer's entries name, as it is on the disk now.

mod hooks;
mod plugin;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub(super) use self::plugin::builtin_code;
use super::config::{Ceilings, Config, EntryId, FILE_NAME};
use super::error::{EntryError, Problem};
use super::record::{Allowance, Body, HooksTerms, Item, Record};
use super::store::Store;
use super::watch::Watch;
use crate::command::{Gap, LaunchProblem, Pin, PinnedFile, Site};
use crate::model::{Grants, Layer, Workspace};

/// How closely to look.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Depth {
    /// For `run`: only at approved entries, and at no script.
    Glance,
    /// For `list`: at everything on this machine.
    Inspect,
    /// For approval: also at the network, keeping each plugin's bytes.
    Fetch,
    /// For `add`: at what an address serves now, and not at what was approved of it.
    Renew,
}

/// Where a layer's file is, and the folders that its hooks work in.
#[derive(Clone, Debug)]
pub(super) struct Scope {
    pub layer: Layer,
    /// The folder of its `hookbox.toml`, and the base of the paths in there.
    pub folder: PathBuf,
    pub project: PathBuf,
    pub home: PathBuf,
}

impl Scope {
    pub fn file(&self) -> PathBuf {
        self.folder.join(FILE_NAME)
    }

    /// The scope of the project at `root`, for the same user.
    pub fn of_project(&self, root: &Path) -> Self {
        Self {
            layer: Layer::Project,
            folder: root.into(),
            project: root.into(),
            home: self.home.clone(),
        }
    }

    pub fn workspace(&self) -> Workspace {
        Workspace {
            project: Some(self.project.clone()),
            home: Some(self.home.clone()),
        }
    }

    /// The absolute form of a path in the layer's file.
    pub fn locate(&self, path: &Path) -> PathBuf {
        let joined = path
            .strip_prefix("~")
            .map_or_else(|_| self.folder.join(path), |rest| self.home.join(rest));
        joined.components().collect()
    }

    /// Where the handlers of the hooks file `file` live.
    pub fn site(&self, file: &Path, terms: &HooksTerms) -> Site {
        let given = terms.plugin_root.as_deref().map(|root| self.locate(root));
        Site {
            project: self.project.clone(),
            plugin_root: given.or_else(|| Site::plugin_root_of(&self.locate(file)).map(Into::into)),
            home: Some(self.home.clone()),
        }
    }
}

/// One entry, as it would be approved now.
#[derive(Debug)]
pub(super) struct Candidate {
    pub id: EntryId,
    /// The entry's file, if it has one.
    pub watch: Option<Watch>,
    /// `None` for an entry that was never approved, at a glance.
    pub found: Option<Result<Found, EntryError>>,
}

impl Candidate {
    pub fn ok(&self) -> Option<&Found> {
        self.found.as_ref()?.as_ref().ok()
    }

    pub fn error(&self) -> Option<&EntryError> {
        self.found.as_ref()?.as_ref().err()
    }
}

/// An item, with what approving it needs to show and to keep.
#[derive(Debug)]
pub(super) struct Found {
    pub item: Item,
    pub evidence: Evidence,
}

#[derive(Debug, Default)]
pub(super) struct Evidence {
    /// The very bytes that were inspected.
    pub wasm: Option<Vec<u8>>,
    /// The pinned files of all the handlers, by name.
    pub files: BTreeMap<String, PinnedFile>,
    /// One for each handler, if scripts were looked at.
    pub caveats: Vec<Caveats>,
    /// The first few handlers' pins, which spare their first `run` the hashing.
    pub pins: Vec<Pin>,
    pub warnings: Vec<String>,
}

/// What a person should know about one handler's code.
#[derive(Debug)]
pub(super) struct Caveats {
    pub gaps: Vec<Gap>,
    pub launch_problems: Vec<LaunchProblem>,
}

/// Reads the entries of one layer.
pub(super) struct Survey<'a> {
    pub store: &'a Store,
    pub scope: &'a Scope,
    pub approved: &'a Record,
    pub ceilings: &'a Ceilings,
    pub depth: Depth,
}

impl Survey<'_> {
    /// Reads those entries of `config` that are `wanted`, in declared order.
    pub fn read(&self, config: &Config, wanted: impl Fn(&EntryId) -> bool) -> Vec<Candidate> {
        let plugins = config.plugins.iter().filter(|entry| wanted(&entry.id()));
        let plugins = plugins.map(|entry| {
            self.candidate(entry.id(), entry.enabled, |watch| self.plugin(entry, watch))
        });
        let hooks = config.hooks.iter().filter(|entry| wanted(&entry.id()));
        let hooks =
            hooks.map(|entry| self.candidate(entry.id(), entry.enabled, |_| self.hooks(entry)));
        plugins.chain(hooks).collect()
    }

    fn candidate(
        &self,
        id: EntryId,
        enabled: bool,
        read: impl FnOnce(Option<&Watch>) -> Result<(Body, Evidence), Problem>,
    ) -> Candidate {
        let counts = self.scope.layer == Layer::Managed || self.approved.item(&id).is_some();
        if self.depth == Depth::Glance && !counts {
            return Candidate {
                id,
                watch: None,
                found: None,
            };
        }
        let watch = id
            .file()
            .filter(|_| enabled)
            .map(|file| Watch::new(self.scope.locate(file)));
        let read = if enabled {
            read(watch.as_ref())
        } else {
            Ok((Body::Off, Evidence::default()))
        };
        let found = match read {
            Ok((body, evidence)) => Ok(Found {
                item: Item {
                    id: id.clone(),
                    body,
                },
                evidence,
            }),
            Err(problem) => Err(EntryError::new(id.source(), problem)),
        };
        Candidate {
            id,
            watch,
            found: Some(found),
        }
    }

    fn allowance(&self, asked: &Grants) -> Allowance {
        let (granted, withheld) = self.ceilings.split(asked, &self.scope.workspace());
        Allowance { granted, withheld }
    }
}
