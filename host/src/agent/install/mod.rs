//! Living in an agent's settings: registering hookbox, adopting hooks, and undoing both.
//!
//! A [`Client`] says how one agent keeps hooks. Changes are worked out on
//! [`Drafts`], shown as [`Edit`]s, and made through the [`Journal`].

pub(crate) mod adoption;
mod checkup;
mod claude;
mod client;
mod codex;
mod disk;
mod document;
mod drafts;
mod finding;
mod journal;
mod probe;
mod registration;
mod removal;
mod schema;
mod table;

use std::io;
use std::path::PathBuf;

pub(crate) use self::checkup::Checkup;
pub(crate) use self::client::{Owner, Profile, Scope};
pub(crate) use self::drafts::{Drafts, Edit};
pub(crate) use self::finding::{Finding, Level};
pub(crate) use self::journal::{Adoption, Journal};
pub(crate) use self::probe::probe;
pub(crate) use self::registration::{Demand, Launcher, Needs, extend, is_registered, register};
pub(crate) use self::removal::Removal;

/// Why an agent's files were left as they were.
#[derive(Debug, thiserror::Error)]
pub(crate) enum InstallError {
    #[error("cannot {action} {}: {cause}", path.display())]
    Io {
        action: &'static str,
        path: PathBuf,
        cause: io::Error,
    },
    #[error("cannot use {}: {cause}; mend it, then try again", path.display())]
    Unreadable { path: PathBuf, cause: String },
    #[error("{agent} ignores all of {}, since {flaw}; mend that, then try again", path.display())]
    Ignored {
        agent: &'static str,
        path: PathBuf,
        flaw: String,
    },
    #[error("{} was changed in the meantime; try again", .0.display())]
    Changed(PathBuf),
    #[error(
        "cannot use {}: {cause}; move it away and try again (`hookbox uninstall` works without it, \
         and the backups are beside it)",
        path.display()
    )]
    Journal { path: PathBuf, cause: String },
}
