//! Grants as kernel rules.
//!
//! A `Fence` decides which files a grant opens, a `Policy` collects all that
//! one process may do, and [`Sandbox`] starts the process under it. Only that
//! last step knows the operating system.

mod carve;
mod fence;
mod git;
mod links;
mod policy;
mod profile;
mod protected;
mod toolchain;

cfg_select! {
    all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")) => {
        mod linux;
        use linux as platform;
    }
    _ => {
        mod unsupported;
        use unsupported as platform;
    }
}

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

pub(crate) use fence::{Fence, Opening, is_within};
pub(crate) use links::resolve;
pub(crate) use platform::Child;
pub(crate) use policy::Policy;
pub(crate) use profile::harmless_git_config;
pub use protected::Protected;

/// The operating system's means of confining a process.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sandbox {
    landlock_ceiling: Option<u32>,
}

impl Sandbox {
    /// Uses no Landlock feature newer than version `abi`, to see how handlers
    /// fare on an older kernel. Ubuntu 24.04 has 4; with 0 there is no sandbox.
    #[doc(hidden)]
    pub fn with_landlock_abi(abi: u32) -> Self {
        Self {
            landlock_ceiling: Some(abi),
        }
    }

    /// What this kernel can enforce.
    pub fn probe(self) -> Result<Support, SandboxError> {
        platform::probe(self.landlock_ceiling)
    }

    /// Starts a process in a session of its own. With no `policy` it is not confined.
    pub(crate) fn spawn(
        self,
        launch: &Launch<'_>,
        policy: Option<&Policy>,
    ) -> Result<Child, SandboxError> {
        platform::spawn(launch, policy, self.landlock_ceiling)
    }
}

/// A sandbox that works.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Support {
    /// What enforces it, such as `Landlock 4 and seccomp`.
    pub mechanism: String,
    /// Where it is wider or narrower than on the newest kernels, a sentence each.
    pub limits: Vec<&'static str>,
}

/// A process to start.
pub(crate) struct Launch<'a> {
    /// The file to execute.
    pub program: &'a Path,
    /// Its arguments, beginning with its name.
    pub argv: &'a [OsString],
    /// Its whole environment.
    pub env: &'a BTreeMap<OsString, OsString>,
    pub cwd: &'a Path,
    /// Its standard input, output and error.
    pub stdio: &'a [OwnedFd; 3],
}

/// Why a process was not started.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SandboxError {
    /// This system cannot confine a process.
    #[error("there is no sandbox here ({0}); a handler runs only with the grant `unsandboxed`")]
    Unavailable(&'static str),
    /// A grant names something that no grant opens.
    #[error("{} is protected, so it cannot be granted; remove that grant", .0.display())]
    Protected(PathBuf),
    /// A granted path leads somewhere else than was approved.
    #[error(
        "the granted path {} is a link to {}; grant that path instead if you mean it",
        path.display(),
        target.display()
    )]
    Redirected {
        /// The path as it was granted.
        path: PathBuf,
        /// Where it leads.
        target: PathBuf,
    },
    /// A file or folder that the process should get cannot be made or opened.
    #[error("cannot prepare {}: {source}", path.display())]
    Path {
        /// The file or folder.
        path: PathBuf,
        /// What went wrong.
        source: io::Error,
    },
    /// The kernel refused a step of the set-up.
    #[error("cannot {step}: {source}")]
    Setup {
        /// The step.
        step: &'static str,
        /// What went wrong.
        source: io::Error,
    },
    /// The program cannot be executed.
    #[error("cannot execute {}: {source}", program.display())]
    Exec {
        /// The program.
        program: PathBuf,
        /// What went wrong.
        source: io::Error,
    },
}

impl SandboxError {
    pub(crate) fn setup<E: Into<io::Error>>(step: &'static str) -> impl Fn(E) -> Self {
        move |source| Self::Setup {
            step,
            source: source.into(),
        }
    }
}
