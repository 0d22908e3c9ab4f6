//! Pins: a handler's identity by content.
//!
//! Taking a [`Pin`] finds the code that a handler would run and hashes it. The
//! pin also remembers each fact about the disk that the search relied on, so
//! showing that nothing has changed costs one `stat` per fact and no hashing.

mod arguments;
mod beside;
mod disk;
mod expand;
mod findings;
mod imports;
mod invocation;
mod kinds;
mod needs;
mod scripts;
mod survey;

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

#[cfg(feature = "cli")]
pub(crate) use self::disk::Stamp;
pub(crate) use self::disk::is_executable;
use self::disk::{Disk, Witness};
pub use self::findings::{Gap, LaunchProblem};
pub(crate) use self::kinds::{is_interpreter, is_launcher, is_plumbing, is_source};
use self::needs::Needs;
use self::survey::Survey;
use super::{HandlerSpec, Site};
use crate::model::Digest;

/// The code of one handler, as it was at one moment in one place.
///
/// Review its [`files`](Self::files) and [`gaps`](Self::gaps), and approve its
/// [`digest`](Self::digest). Any number of digests may be approved for a handler.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pin {
    spec: HandlerSpec,
    site: Site,
    digest: Digest,
    files: Vec<PinnedFile>,
    folders: Vec<PathBuf>,
    witnesses: Vec<Witness>,
    gaps: Vec<Gap>,
    problems: Vec<LaunchProblem>,
    /// Programs that must be found on `PATH`.
    programs: Vec<String>,
    needs: Needs,
}

/// One file that a [`Pin`] covers.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PinnedFile {
    /// The same in every worktree: `./in/project`, `${PLUGIN_ROOT}/in/plugin` or an absolute path.
    pub name: String,
    /// Where the file is at this pin's site.
    pub path: PathBuf,
    /// The name of the file that a symbolic link leads to.
    pub target: Option<String>,
    /// The digest of its content. A link to a system program has none, so that
    /// an update of the system changes no pin.
    pub digest: Option<Digest>,
    stamp: disk::Stamp,
}

/// Why a handler's code could not be pinned. Such a handler must not run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PinError {
    /// A file or folder could not be read.
    #[error("cannot read {path:?}: {cause}")]
    Unreadable {
        /// The file or folder.
        path: PathBuf,
        /// What went wrong.
        cause: io::Error,
    },
    /// There is more code than a pin holds.
    #[error(
        "too much code to pin at {0:?} (the limits are {files} paths and {mib} MiB a file); \
         move the script to a folder of its own",
        files = disk::MAX_PATHS,
        mib = disk::MAX_FILE_BYTES >> 20
    )]
    TooLarge(PathBuf),
}

impl Pin {
    /// Finds and hashes the code that `spec` would run at `site`. Nothing is executed.
    #[doc(hidden)]
    pub fn take(spec: &HandlerSpec, site: &Site) -> Result<Self, PinError> {
        Survey::new(site, Disk::new(&[]))?.pin(spec)
    }

    /// Pins another handler at the same site, without hashing the files that the two share.
    #[cfg(feature = "cli")]
    pub(crate) fn take_another(&self, spec: &HandlerSpec) -> Result<Self, PinError> {
        Survey::new(&self.site, Disk::new(&self.files))?.pin(spec)
    }

    /// Checks the pin against the disk at `site`, which may be another worktree.
    ///
    /// `None` means that it still holds. Otherwise this returns the pin of what
    /// is there now, having hashed only the files that changed. Its digest may
    /// well be the same, as after a `touch`: keep it, and the next check is quick again.
    #[doc(hidden)]
    pub fn refresh(&self, site: &Site) -> Result<Option<Self>, PinError> {
        let holds = self.site == *site
            && self
                .files
                .iter()
                .all(|file| file.stamp.holds_for(&file.path))
            && self.witnesses.iter().all(Witness::holds);
        if holds {
            return Ok(None);
        }
        Survey::new(site, Disk::new(&self.files))?
            .pin(&self.spec)
            .map(Some)
    }

    /// Covers the handler's definition and the names and contents of its files.
    /// It is the same in every copy of the project.
    pub fn digest(&self) -> Digest {
        self.digest
    }

    /// The handler that was pinned.
    pub fn spec(&self) -> &HandlerSpec {
        &self.spec
    }

    /// Where it was pinned.
    #[doc(hidden)]
    pub fn site(&self) -> &Site {
        &self.site
    }

    /// The pinned files, sorted by name.
    pub fn files(&self) -> &[PinnedFile] {
        &self.files
    }

    /// The folders in which every source file is pinned, new ones included.
    pub fn folders(&self) -> impl Iterator<Item = &Path> {
        self.folders.iter().map(PathBuf::as_path)
    }

    pub(super) fn needs(&self) -> &Needs {
        &self.needs
    }

    /// What the handler runs that no pin can cover.
    pub fn gaps(&self) -> &[Gap] {
        &self.gaps
    }

    /// Why the handler cannot start, given the `PATH` that it will get.
    /// With no `search_path`, programs that are named without a folder are not looked for.
    pub fn launch_problems(&self, search_path: Option<&OsStr>) -> Vec<LaunchProblem> {
        let is_missing = |program: &&String| {
            search_path.is_some_and(|folders| {
                !std::env::split_paths(folders).any(|folder| {
                    disk::is_executable(&self.site.project.join(folder).join(program))
                })
            })
        };
        let missing = self.programs.iter().filter(is_missing).cloned();
        self.problems
            .iter()
            .cloned()
            .chain(missing.map(LaunchProblem::MissingProgram))
            .collect()
    }
}

impl PinnedFile {
    /// The pinned bytes, to keep or to show in a diff. Fails if the file has changed since.
    pub fn read(&self) -> Result<Vec<u8>, PinError> {
        let Some(digest) = self.digest else {
            return Ok(Vec::new());
        };
        let bytes = disk::read(&self.path)?;
        if Digest::of(&bytes) != digest {
            let cause = io::Error::other("it changed while it was being read");
            return Err(PinError::Unreadable {
                path: self.path.clone(),
                cause,
            });
        }
        Ok(bytes)
    }
}
