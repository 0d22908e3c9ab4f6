//! A policy as a Landlock ruleset.

use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::sync::LazyLock;
use std::{fmt, io, ptr};

use landlock::{
    ABI, Access as _, AccessFs, BitFlags, Ruleset, RulesetAttr, RulesetError, Scope, make_bitflags,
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
    let version =
        unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, none, 0usize, VERSION) };
    version.try_into().unwrap_or(0)
}

/// Builds the ruleset, for the new process to apply to itself.
pub(super) fn build(policy: &Policy, abi: Abi) -> Result<OwnedFd, SandboxError> {
    let failed =
        |error: RulesetError| SandboxError::setup("set up Landlock")(io::Error::other(error));
    let version = ABI::from(abi.0.min(Abi::NEWEST).cast_signed());
    let handled = AccessFs::from_all(version);
    let mut ruleset = Ruleset::default().handle_access(handled).map_err(failed)?;
    if abi.scopes_signals() {
        ruleset = ruleset.scope(Scope::Signal).map_err(failed)?;
        // X11 and some session buses listen on abstract sockets.
        if !policy.desktop {
            ruleset = ruleset.scope(Scope::AbstractUnixSocket).map_err(failed)?;
        }
    }
    let ruleset = Option::<OwnedFd>::from(ruleset.create().map_err(failed)?);
    let ruleset = ruleset.ok_or(SandboxError::Unavailable("Landlock refused the rules"))?;
    for rule in &policy.rules {
        let rights = rights(rule.access) & handled;
        if !rights.is_empty()
            && let Some(file) = open(rule)?
        {
            let added = match add_rule(&ruleset, &file, rights) {
                // It is no folder, and so cannot have a folder's rights.
                Err(error) if error.kind() == io::ErrorKind::InvalidInput => {
                    add_rule(&ruleset, &file, rights & AccessFs::from_file(version))
                }
                added => added,
            };
            added.map_err(SandboxError::setup("set up Landlock"))?;
        }
    }
    Ok(ruleset)
}

/// The crate's way to do this costs an `fstat` for each rule of each spawn.
#[allow(unsafe_code)]
fn add_rule(ruleset: &OwnedFd, file: &OwnedFd, rights: BitFlags<AccessFs>) -> io::Result<()> {
    const PATH_BENEATH: libc::c_uint = 1;
    #[repr(C, packed)]
    struct PathBeneath(u64, RawFd);

    if rights.is_empty() {
        return Ok(());
    }
    let (ruleset, rule) = (
        ruleset.as_raw_fd(),
        PathBeneath(rights.bits(), file.as_raw_fd()),
    );
    let call = libc::SYS_landlock_add_rule;
    // SAFETY: the kernel only reads the rule, which has its layout and outlives the call.
    match unsafe { libc::syscall(call, ruleset, PATH_BENEATH, &raw const rule, 0) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

fn rights(access: Access) -> BitFlags<AccessFs> {
    let read = make_bitflags!(AccessFs::{Execute | ReadFile | ReadDir});
    match access {
        Access::List => AccessFs::ReadDir.into(),
        Access::ReadFiles => make_bitflags!(AccessFs::{Execute | ReadFile}),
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
