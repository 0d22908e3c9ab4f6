//! Starting a process the way `posix_spawn` does, with the sandbox applied on the way.
//!
//! `fork` copies the host's page tables, which takes milliseconds in a host
//! with a pool of Wasm instances. Here the child borrows the host's memory
//! until it executes its program, while the calling thread sleeps. In return it
//! may do nothing but system calls: no allocation, no lock, no panic.
#![allow(unsafe_code)]

use std::convert::Infallible;
use std::ffi::{CString, c_char, c_int, c_long, c_ulong, c_void};
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::{io, ptr};

use rustix::io::Errno;
use rustix::process::{self, Pid, Resource, Rlimit, Signal};
use rustix::thread::{self, CapabilitySet, CapabilitySets};

use super::tree;
use crate::sandbox::{Launch, SandboxError};

const STACK_SIZE: usize = 64 << 10;
/// The most writable memory of one process.
const MAX_MEMORY: u64 = 8 << 30;
/// The largest file that it may write.
const MAX_FILE_SIZE: u64 = 4 << 30;
/// How many processes and threads it may add to those that are running.
const MAX_NEW_TASKS: u64 = 2048;
const EXECUTE: &str = "execute";

/// What the new process applies to itself.
pub(super) struct Confinement {
    pub ruleset: OwnedFd,
    pub filter: Vec<libc::sock_filter>,
    pub flags: c_ulong,
}

/// A process that has executed its program.
pub(super) struct Started {
    pub pid: Pid,
    pub pidfd: OwnedFd,
    /// Where its calls arrive that need a supervisor.
    pub listener: Option<OwnedFd>,
}

/// All that the child needs, and where it leaves its results.
struct Plan<'a> {
    program: CString,
    argv: Strings,
    env: Strings,
    cwd: CString,
    stdio: [c_int; 3],
    mark: u64,
    confinement: Option<&'a Confinement>,
    /// The host, if the calling thread lives as long as it does.
    lasting_parent: Option<Pid>,
    listener: Option<c_int>,
    failure: Option<Failure>,
}

type Failure = (&'static str, Errno);

pub(super) fn start(
    launch: &Launch<'_>,
    mark: u64,
    confinement: Option<&Confinement>,
) -> Result<Started, SandboxError> {
    let failed = SandboxError::setup("start a process");
    let mut plan = Plan::new(launch, mark, confinement).map_err(&failed)?;
    let (pid, pidfd) = clone(&mut plan).map_err(&failed)?;
    // SAFETY: the child made this descriptor while it shared our table, and no one else knows it.
    let listener = plan.listener.map(|fd| unsafe { OwnedFd::from_raw_fd(fd) });
    let Some((step, errno)) = plan.failure else {
        return Ok(Started {
            pid,
            pidfd,
            listener,
        });
    };
    let _ = super::reap(&pidfd);
    Err(match step {
        EXECUTE => SandboxError::Exec {
            program: launch.program.into(),
            source: errno.into(),
        },
        _ => SandboxError::setup(step)(errno),
    })
}

fn clone(plan: &mut Plan<'_>) -> io::Result<(Pid, OwnedFd)> {
    extern "C" fn child(plan: *mut c_void) -> c_int {
        // SAFETY: this is the plan given to `clone`, whose owner sleeps until we exec or exit.
        let plan = unsafe { &mut *plan.cast::<Plan<'_>>() };
        let Err(failure) = plan.carry_out();
        plan.failure = Some(failure);
        127
    }

    // Descriptors are shared at first, so that the seccomp listener lands in the host.
    let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::CLONE_FILES | libc::CLONE_PIDFD;
    let mut stack = Box::<[u128]>::new_uninit_slice(STACK_SIZE / size_of::<u128>());
    let top = stack.as_mut_ptr_range().end.cast();
    let mut pidfd: c_int = -1;
    let (mut all, mut before) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: the stack is aligned, and it and the plan outlive the child's use of them, as
    // CLONE_VFORK suspends this thread. Signals are blocked so that no handler of the host runs
    // on that stack. Each set is filled before it is read, and on success `pidfd` is new.
    unsafe {
        libc::sigfillset(all.as_mut_ptr());
        libc::pthread_sigmask(libc::SIG_SETMASK, all.as_ptr(), before.as_mut_ptr());
        let plan = ptr::from_mut(plan).cast();
        let pid = libc::clone(child, top, flags | libc::SIGCHLD, plan, &raw mut pidfd);
        let error = io::Error::last_os_error();
        libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), ptr::null_mut());
        let pid = Pid::from_raw(pid.max(0)).ok_or(error)?;
        Ok((pid, OwnedFd::from_raw_fd(pidfd)))
    }
}

impl<'a> Plan<'a> {
    fn new(launch: &Launch<'_>, mark: u64, confined: Option<&'a Confinement>) -> io::Result<Self> {
        let variables = launch.env.iter();
        let env = variables.map(|(name, value)| [name.as_bytes(), b"=", value.as_bytes()].concat());
        let host = process::getpid();
        Ok(Self {
            program: CString::new(launch.program.as_os_str().as_bytes())?,
            argv: Strings::new(launch.argv.iter().map(|arg| arg.as_bytes().to_vec()))?,
            env: Strings::new(env)?,
            cwd: CString::new(launch.cwd.as_os_str().as_bytes())?,
            stdio: launch.stdio.each_ref().map(AsRawFd::as_raw_fd),
            mark,
            confinement: confined,
            lasting_parent: (thread::gettid() == host).then_some(host),
            listener: None,
            failure: None,
        })
    }

    /// Runs in the child, and returns only if it fails.
    fn carry_out(&mut self) -> Result<Infallible, Failure> {
        let step = |name| move |errno| (name, errno);
        process::setsid().map_err(step("start a session"))?;
        process::chdir(&*self.cwd).map_err(step("enter the project folder"))?;
        tree::wear_mark(self.mark);
        if let Some(confinement) = self.confinement {
            limit_resources().map_err(step("limit resources"))?;
            drop_privileges().map_err(step("drop privileges"))?;
            restrict_files(confinement).map_err(step("apply Landlock"))?;
            self.listener = filter_calls(confinement).map_err(step("apply seccomp"))?;
        }
        if let Some(parent) = self.lasting_parent {
            die_with(parent).map_err(step("follow the host"))?;
        }
        keep_only(self.stdio).map_err(step("pass the pipes"))?;
        reset_signals();
        // SAFETY: all three are null-terminated and owned by the plan.
        unsafe { libc::execve(self.program.as_ptr(), self.argv.as_ptr(), self.env.as_ptr()) };
        Err((EXECUTE, last_errno()))
    }
}

fn limit_resources() -> Result<(), Errno> {
    let mut system = MaybeUninit::<libc::sysinfo>::zeroed();
    // SAFETY: the kernel fills the struct, for which all zeros are valid too.
    let running = unsafe {
        libc::sysinfo(system.as_mut_ptr());
        system.assume_init().procs
    };
    for (resource, most) in [
        (Resource::Core, 0),
        (Resource::Data, MAX_MEMORY),
        (Resource::Fsize, MAX_FILE_SIZE),
        (Resource::Nproc, u64::from(running) + MAX_NEW_TASKS),
    ] {
        let lower = |limit: Option<u64>| Some(limit.map_or(most, |limit| limit.min(most)));
        let Rlimit { current, maximum } = process::getrlimit(resource);
        let (current, maximum) = (lower(current), lower(maximum));
        process::setrlimit(resource, Rlimit { current, maximum })?;
    }
    Ok(())
}

/// With no new privileges, even root gets no capability back by executing a program.
fn drop_privileges() -> Result<(), Errno> {
    thread::set_no_new_privs(true)?;
    let none = CapabilitySets {
        effective: CapabilitySet::empty(),
        permitted: CapabilitySet::empty(),
        inheritable: CapabilitySet::empty(),
    };
    thread::set_capabilities(None, none)
}

fn restrict_files(confinement: &Confinement) -> Result<(), Errno> {
    let ruleset = confinement.ruleset.as_raw_fd();
    // SAFETY: the call takes a descriptor and flags, and touches no memory.
    check(unsafe { libc::syscall(libc::SYS_landlock_restrict_self, ruleset, 0) }).map(drop)
}

fn filter_calls(Confinement { filter, flags, .. }: &Confinement) -> Result<Option<c_int>, Errno> {
    let program = libc::sock_fprog {
        len: filter.len() as u16,
        filter: filter.as_ptr().cast_mut(),
    };
    let mode = libc::SECCOMP_SET_MODE_FILTER;
    // SAFETY: the kernel only reads the program, which outlives the call.
    let fd = check(unsafe { libc::syscall(libc::SYS_seccomp, mode, *flags, &raw const program) })?;
    Ok((flags & libc::SECCOMP_FILTER_FLAG_NEW_LISTENER != 0).then_some(fd))
}

/// A host that is killed cannot enforce the deadline any more.
fn die_with(parent: Pid) -> Result<(), Errno> {
    process::set_parent_process_death_signal(Some(Signal::KILL))?;
    match process::getppid() == Some(parent) {
        true => Ok(()),
        false => Err(Errno::SRCH),
    }
}

/// Leaves the host's descriptor table, and passes on nothing of it but `stdio`.
fn keep_only(mut stdio: [c_int; 3]) -> Result<(), Errno> {
    let flags = libc::CLOSE_RANGE_UNSHARE | libc::CLOSE_RANGE_CLOEXEC;
    // SAFETY: these calls touch no memory, and from the first on the table is the child's own.
    unsafe {
        check(libc::syscall(libc::SYS_close_range, 3, u32::MAX, flags))?;
        // A host with closed standard streams gets pipes with their numbers.
        for fd in stdio.iter_mut().filter(|fd| **fd < 3) {
            *fd = check(libc::fcntl(*fd, libc::F_DUPFD_CLOEXEC, 3).into())?;
        }
        for (target, fd) in (0..).zip(stdio) {
            check(libc::dup2(fd, target).into())?;
        }
    }
    Ok(())
}

fn reset_signals() {
    let mut none = MaybeUninit::uninit();
    // SAFETY: the child has its own handler table, and the set is filled before it is read.
    unsafe {
        for signal in 1..=libc::SIGRTMAX() {
            libc::signal(signal, libc::SIG_DFL);
        }
        libc::sigemptyset(none.as_mut_ptr());
        libc::sigprocmask(libc::SIG_SETMASK, none.as_ptr(), ptr::null_mut());
    }
}

fn check(result: c_long) -> Result<c_int, Errno> {
    match result {
        ..0 => Err(last_errno()),
        value => Ok(value as c_int),
    }
}

fn last_errno() -> Errno {
    Errno::from_io_error(&io::Error::last_os_error()).unwrap_or(Errno::IO)
}

/// A null-terminated array of C strings.
struct Strings {
    pointers: Vec<*const c_char>,
    _owned: Vec<CString>,
}

impl Strings {
    fn new(items: impl Iterator<Item = Vec<u8>>) -> io::Result<Self> {
        let owned = items.map(CString::new).collect::<Result<Vec<_>, _>>()?;
        let pointers = owned.iter().map(|item| item.as_ptr());
        Ok(Self {
            pointers: pointers.chain([ptr::null()]).collect(),
            _owned: owned,
        })
    }

    fn as_ptr(&self) -> *const *const c_char {
        self.pointers.as_ptr()
    }
}
