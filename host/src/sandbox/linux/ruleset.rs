//! A policy as a Landlock ruleset.

use std::os::fd::OwnedFd;
use std::sync::LazyLock;
use std::{fmt, io, ptr};

use landlock::{
    ABI, Access as _, AccessFs, BitFlags, PathBeneath, Ruleset, RulesetAttr, RulesetCreatedAttr,
    RulesetError, Scope, make_bitflags,
};
use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, openat2};
use rustix::io::Errno;

use crate::sandbox::policy::{Access, Rule};
use crate::sandbox::{Policy, SandboxError};

/// The Landlock version in use, which decides what is left to seccomp.
#[derive(Clone, Copy, Debug)]
pub(super) struct Abi(pub u32);

impl Abi {
    /// The newest version whose features are used.
    pub(super) const NEWEST: u32 = 9;

    pub(super) fn current(ceiling: Option<u32>) -> Result<Self, SandboxError> {
        static KERNEL: LazyLock<u32> = LazyLock::new(kernel_version);
        match KERNEL.min(ceiling.unwrap_or(u32::MAX)) {
            0 => Err(SandboxError::Unavailable(
                "it needs Linux 5.13 or later with Landlock enabled",
            )),
            version => Ok(Self(version)),
        }
    }

    pub(super) fn moves_files(self) -> bool {
        self.0 >= 2
    }

    pub(super) fn covers_truncation(self) -> bool {
        self.0 >= 3
    }

    pub(super) fn covers_device_control(self) -> bool {
        self.0 >= 5
    }

    pub(super) fn scopes_signals(self) -> bool {
        self.0 >= 6
    }

    pub(super) fn covers_unix_sockets(self) -> bool {
        self.0 >= 9
    }
}

impl fmt::Display for Abi {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[allow(unsafe_code)]
fn kernel_version() -> u32 {
    const VERSION: libc::c_uint = 1;
    let none = ptr::null::<u8>();
    // SAFETY: with this flag the call reads no memory and only returns a number.
    let version = unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, none, 0usize, VERSION) };
    version.try_into().unwrap_or(0)
}

/// Builds the ruleset, for the new process to apply to itself.
pub(super) fn build(policy: &Policy, abi: Abi) -> Result<OwnedFd, SandboxError> {
    let failed = |error: RulesetError| SandboxError::setup("set up Landlock")(io::Error::other(error));
    let handled = AccessFs::from_all(ABI::from(abi.0.min(Abi::NEWEST).cast_signed()));
    let mut ruleset = Ruleset::default().handle_access(handled).map_err(failed)?;
    if abi.scopes_signals() {
        ruleset = ruleset.scope(Scope::Signal).map_err(failed)?;
        // X11 and some session buses listen on abstract sockets.
        if !policy.desktop {
            ruleset = ruleset.scope(Scope::AbstractUnixSocket).map_err(failed)?;
        }
    }
    let mut ruleset = ruleset.create().map_err(failed)?;
    for rule in &policy.rules {
        let rights = rights(rule.access) & handled;
        if !rights.is_empty()
            && let Some(file) = open(rule)?
        {
            let rule = PathBeneath::new(file, rights);
            ruleset = ruleset.add_rule(rule).map_err(failed)?;
        }
    }
    Option::from(ruleset).ok_or(SandboxError::Unavailable("Landlock refused the rules"))
}

fn rights(access: Access) -> BitFlags<AccessFs> {
    let read = make_bitflags!(AccessFs::{Execute | ReadFile | ReadDir});
    match access {
        Access::List => AccessFs::ReadDir.into(),
        Access::Read => read,
        Access::Write => {
            read | make_bitflags!(AccessFs::{
                WriteFile | Truncate | Refer | RemoveDir | RemoveFile
                    | MakeDir | MakeReg | MakeSym | MakeFifo | MakeSock
            })
        }
        Access::Device => make_bitflags!(AccessFs::{ReadFile | WriteFile | Truncate | IoctlDev}),
        Access::Connect => AccessFs::ResolveUnix.into(),
    }
}

/// Opens a rule's path, unless the process could not reach it either.
fn open(rule: &Rule) -> Result<Option<OwnedFd>, SandboxError> {
    let links = match rule.resolved {
        true => ResolveFlags::NO_SYMLINKS,
        false => ResolveFlags::empty(),
    };
    let flags = OFlags::PATH | OFlags::CLOEXEC;
    match openat2(CWD, &rule.path, flags, Mode::empty(), links) {
        Ok(file) => Ok(Some(file)),
        Err(Errno::NOENT | Errno::NOTDIR | Errno::ACCESS | Errno::LOOP | Errno::NAMETOOLONG) => {
            Ok(None)
        }
        Err(errno) => Err(SandboxError::Path {
            path: rule.path.clone(),
            source: errno.into(),
        }),
    }
}
