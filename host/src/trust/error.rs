//! Why something cannot be run, approved or changed.

use std::io;
use std::path::PathBuf;

use super::config::ConfigError;
use super::remote::RemoteError;
use super::source::InvalidSource;
use super::store::StoreError;
use crate::command::{FileError, PinError};
use crate::model::text::printable;
use crate::model::{Digest, Grant};
use crate::wasm::PluginError;

#[derive(Debug, thiserror::Error)]
pub(crate) enum TrustError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error(transparent)]
    Source(#[from] InvalidSource),
    #[error(transparent)]
    Entry(#[from] EntryError),
    #[error("the managed configuration is broken, and an administrator has to mend it: {0}")]
    Managed(String),
    #[error("cannot write {path:?}: {cause}; nothing was changed")]
    Unwritable { path: PathBuf, cause: io::Error },
    #[error(
        "`{0}` is above the `grant_ceiling` of an earlier layer; leave it out, or raise that ceiling"
    )]
    AboveCeiling(Grant),
    #[error("cannot read {path:?}: {problem}")]
    NoSource { path: PathBuf, problem: String },
    #[error("{0}")]
    Misused(&'static str),
    #[error("no hook here is called {name:?}; {}", hint(.closest))]
    NoSuchHook {
        name: String,
        closest: Option<String>,
    },
    #[error("{0:?} is a managed hook, which only an administrator can change")]
    ManagedHook(String),
    #[error("{0:?} is on by default and in no file; switch it off with `hookbox disable {0}`")]
    DefaultGuard(String),
    #[error("{name:?} has `enabled = false` in {file:?}; remove that line and run `hookbox trust`")]
    OffInFile { name: String, file: PathBuf },
    #[error(
        "{name:?} is one handler of {file:?}; remove that file by its path, or run `hookbox disable {name}`"
    )]
    OneOfSeveral { name: String, file: String },
    #[error("no approved project is at or above {0:?}")]
    NoProject(PathBuf),
}

fn hint(closest: &Option<String>) -> String {
    match closest {
        Some(name) => format!("did you mean `{name}`?"),
        None => "`hookbox list` shows their names".into(),
    }
}

/// An entry of a configuration file that cannot be approved.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}: {}", printable(.entry), printable(.problem))]
pub(crate) struct EntryError {
    entry: String,
    problem: String,
}

impl EntryError {
    pub(super) fn new(entry: String, problem: impl Into<Problem>) -> Self {
        Self {
            entry,
            problem: problem.into().to_string(),
        }
    }
}

/// What is wrong with an entry's source.
#[derive(Debug, thiserror::Error)]
pub(super) enum Problem {
    #[error(
        "cannot read {path:?}: {cause}; put the file there, or remove the entry with `hookbox remove`"
    )]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("hookbox has no such plugin; it has {0}")]
    NoSuchBuiltin(String),
    #[error(
        "a bundled plugin changes with hookbox itself, so it takes no `sha256`; remove that key"
    )]
    PinnedBuiltin,
    #[error(
        "its SHA-256 is {actual}, but the entry expects {expected}; get the right file, \
         or if the change is meant, run `hookbox add` on it again"
    )]
    Mismatch { expected: Digest, actual: Digest },
    #[error("it has not been downloaded; run `hookbox trust`")]
    NotFetched,
    #[error("a managed plugin from the network needs a `sha256`; add that key")]
    Unpinned,
    #[error(transparent)]
    Download(#[from] RemoteError),
    #[error(transparent)]
    Plugin(#[from] PluginError),
    #[error("the hooks file {0}")]
    Hooks(#[from] FileError),
    #[error(transparent)]
    Pin(#[from] PinError),
    #[error("{0:?} changed while it was being read; try again")]
    Unsettled(PathBuf),
    #[error("no handler's command contains {0:?}; correct or remove that [[hooks.handler]] table")]
    NoSuchHandler(String),
}
