//! Answering the system calls that the seccomp filter passes to the host.
//!
//! Landlock lets a process change the mode and times of any file that it can
//! name, and a filter sees no paths. Refusing those calls would break `touch`,
//! `sed -i` and `git init` in a handler's own folders. So the host opens the
//! file, checks that the policy lets the handler write it, and makes the change
//! on that very descriptor. Nothing is read twice from the handler's memory.

use std::ffi::{CStr, OsStr, c_long};
use std::fs::{self, File};
use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD, FileType, Mode, OFlags, Timespec, Timestamps, UTIME_NOW};
use rustix::io::Errno;
use rustix::process::{Pid, geteuid};

use super::seccomp::{SCHEDULING, SIGNALS};
use super::tree::Tree;
use crate::sandbox::Policy;

/// Answers requests until no process is left that could make one.
pub(super) async fn serve(
    listener: BorrowedFd<'_>,
    policy: &Policy,
    tree: &Tree,
) -> io::Result<()> {
    let requests = super::watch(listener)?;
    loop {
        let mut ready = requests.readable().await?;
        if ready.ready().is_read_closed() {
            return Ok(());
        }
        if !kernel::has_request(listener) {
            ready.clear_ready();
        } else if let Some(request) = kernel::receive(listener) {
            let call = Call {
                thread: request.pid,
                number: request.data.nr.into(),
                args: request.data.args,
            };
            kernel::respond(listener, request.id, call.answer(policy, tree));
        }
        // A handler that keeps asking must not hold off its own deadline.
        tokio::task::yield_now().await;
    }
}

enum Answer {
    /// The kernel carries the call out. Safe only if no argument is a pointer that was judged.
    Proceed,
    /// The host has carried it out.
    Done,
}

enum Change {
    Mode(u64),
    Owner { user: u64, group: u64 },
    Times { address: u64 },
}

struct Call {
    thread: u32,
    number: c_long,
    args: [u64; 6],
}

impl Call {
    fn answer(&self, policy: &Policy, tree: &Tree) -> Result<Answer, Errno> {
        if SIGNALS.contains(&self.number) || SCHEDULING.contains(&self.number) {
            return self.reach_process(tree);
        }
        let [a, b, c, d, e, _] = self.args;
        let owner = |user, group| Change::Owner { user, group };
        #[cfg(target_arch = "x86_64")]
        let (cwd, no_follow) = (libc::AT_FDCWD as u64, libc::AT_SYMLINK_NOFOLLOW as u64);
        let (file, change) = match self.number {
            libc::SYS_fchmod => (self.descriptor(a)?, Change::Mode(b)),
            libc::SYS_fchmodat => (self.open(a, b, 0)?, Change::Mode(c)),
            libc::SYS_fchmodat2 => (self.open(a, b, d)?, Change::Mode(c)),
            libc::SYS_fchown => (self.descriptor(a)?, owner(b, c)),
            libc::SYS_fchownat => (self.open(a, b, e)?, owner(c, d)),
            libc::SYS_utimensat if b == 0 => (self.descriptor(a)?, Change::Times { address: c }),
            libc::SYS_utimensat => (self.open(a, b, d)?, Change::Times { address: c }),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_chmod => (self.open(cwd, a, 0)?, Change::Mode(b)),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_chown => (self.open(cwd, a, 0)?, owner(b, c)),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_lchown => (self.open(cwd, a, no_follow)?, owner(b, c)),
            _ => return Err(Errno::PERM),
        };
        self.change_file(&file, change, policy)?;
        Ok(Answer::Done)
    }

    fn reach_process(&self, tree: &Tree) -> Result<Answer, Errno> {
        let target = self.args[0] as i32;
        let pid = target.checked_abs().and_then(Pid::from_raw);
        let pid = pid.ok_or(Errno::INVAL)?;
        let (own, exists) = match target {
            -1 => return Err(Errno::PERM),
            ..0 => (
                tree.contains_group(pid),
                rustix::process::test_kill_process_group(pid),
            ),
            _ => (tree.contains(pid), rustix::process::test_kill_process(pid)),
        };
        match own {
            true => Ok(Answer::Proceed),
            false => exists.and(Err(Errno::PERM)),
        }
    }

    fn change_file(&self, file: &OwnedFd, change: Change, policy: &Policy) -> Result<(), Errno> {
        let handle = PathBuf::from(format!("/proc/self/fd/{}", file.as_raw_fd()));
        let status = rustix::fs::fstat(file)?;
        // Commands often make sure that their script is executable when it already is.
        if matches!(change, Change::Mode(mode) if mode as u32 == status.st_mode & 0o7777) {
            return Ok(());
        }
        if !fs::read_link(&handle).is_ok_and(|path| policy.can_write(&path)) {
            return Err(Errno::PERM);
        }
        // The host may have capabilities, and the handler must not borrow them.
        let is_owner = status.st_uid == geteuid().as_raw();
        match change {
            Change::Mode(_) if FileType::from_raw_mode(status.st_mode).is_symlink() => {
                Err(Errno::OPNOTSUPP)
            }
            Change::Mode(mode) if is_owner => {
                let mode = Mode::from_raw_mode(mode as u32) - (Mode::SUID | Mode::SGID);
                rustix::fs::chmod(&handle, mode)
            }
            // Programs that replace a file give the new one the old owner, which it has already.
            Change::Owner { user, group } => {
                let kept = |asked: u64, now: u32| [u32::MAX, now].contains(&(asked as u32));
                let same = kept(user, status.st_uid) && kept(group, status.st_gid);
                same.then_some(()).ok_or(Errno::PERM)
            }
            Change::Times { address } if is_owner || address == 0 => {
                rustix::fs::utimensat(CWD, &handle, &self.times(address)?, AtFlags::empty())
            }
            _ => Err(Errno::PERM),
        }
    }

    /// The file behind one of the handler's descriptors, or its working directory.
    fn descriptor(&self, fd: u64) -> Result<OwnedFd, Errno> {
        let path = match fd as i32 {
            libc::AT_FDCWD => format!("/proc/{}/cwd", self.thread),
            fd => format!("/proc/{}/fd/{fd}", self.thread),
        };
        let flags = OFlags::PATH | OFlags::CLOEXEC;
        rustix::fs::open(path, flags, Mode::empty()).map_err(|errno| match errno {
            Errno::NOENT => Errno::BADF,
            _ => Errno::PERM,
        })
    }

    /// The file that an `*at` call names.
    fn open(&self, folder: u64, address: u64, at_flags: u64) -> Result<OwnedFd, Errno> {
        let mut bytes = [0; libc::PATH_MAX as usize];
        let name = CStr::from_bytes_until_nul(self.read(address, &mut bytes)?);
        let name = Path::new(OsStr::from_bytes(
            name.or(Err(Errno::NAMETOOLONG))?.to_bytes(),
        ));
        let at_flags = AtFlags::from_bits_retain(at_flags as u32);
        let mut flags = OFlags::PATH | OFlags::CLOEXEC;
        flags.set(
            OFlags::NOFOLLOW,
            at_flags.contains(AtFlags::SYMLINK_NOFOLLOW),
        );
        if name.as_os_str().is_empty() && at_flags.contains(AtFlags::EMPTY_PATH) {
            self.descriptor(folder)
        } else if let Ok(rest) = name.strip_prefix("/proc/self") {
            let theirs = Path::new(&format!("/proc/{}", self.thread)).join(rest);
            rustix::fs::open(theirs, flags, Mode::empty())
        } else if name.is_absolute() {
            rustix::fs::open(name, flags, Mode::empty())
        } else {
            rustix::fs::openat(self.descriptor(folder)?, name, flags, Mode::empty())
        }
    }

    fn times(&self, address: u64) -> Result<Timestamps, Errno> {
        let mut words = [0, UTIME_NOW, 0, UTIME_NOW].map(i64::to_ne_bytes);
        let bytes = words.as_flattened_mut();
        if address != 0 && bytes.len() != self.read(address, bytes)?.len() {
            return Err(Errno::FAULT);
        }
        let time = |at: usize| Timespec {
            tv_sec: i64::from_ne_bytes(words[at]),
            tv_nsec: i64::from_ne_bytes(words[at + 1]),
        };
        Ok(Timestamps {
            last_access: time(0),
            last_modification: time(2),
        })
    }

    /// As much of the handler's memory at `address` as is mapped and fits.
    fn read<'b>(&self, address: u64, buffer: &'b mut [u8]) -> Result<&'b [u8], Errno> {
        let memory = File::open(format!("/proc/{}/mem", self.thread)).or(Err(Errno::PERM))?;
        let length = memory.read_at(buffer, address).or(Err(Errno::FAULT))?;
        Ok(&buffer[..length])
    }
}

/// The listener's three operations.
#[allow(unsafe_code)]
mod kernel {
    use super::{Answer, AsRawFd, BorrowedFd, Errno};

    /// Receiving blocks when there is no request, whatever the descriptor's flags.
    pub(super) fn has_request(listener: BorrowedFd<'_>) -> bool {
        let mut entry = libc::pollfd {
            fd: listener.as_raw_fd(),
            events: libc::POLLIN,
            revents: 0,
        };
        // SAFETY: the kernel writes to the one live entry that it is told of.
        unsafe { libc::poll(&raw mut entry, 1, 0) };
        entry.revents & libc::POLLIN != 0
    }

    /// The next request, unless its process has died meanwhile.
    pub(super) fn receive(listener: BorrowedFd<'_>) -> Option<libc::seccomp_notif> {
        // SAFETY: the struct holds only integers, and is the one that this request fills.
        unsafe {
            let mut request: libc::seccomp_notif = std::mem::zeroed();
            let receive = libc::SECCOMP_IOCTL_NOTIF_RECV;
            (libc::ioctl(listener.as_raw_fd(), receive, &raw mut request) == 0).then_some(request)
        }
    }

    /// Fails only if the process has died, and then nobody waits for the answer.
    pub(super) fn respond(listener: BorrowedFd<'_>, id: u64, answer: Result<Answer, Errno>) {
        let (error, flags) = match answer {
            Ok(Answer::Done) => (0, 0),
            Ok(Answer::Proceed) => (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
            Err(errno) => (-errno.raw_os_error(), 0),
        };
        let mut response = libc::seccomp_notif_resp {
            id,
            val: 0,
            error,
            flags,
        };
        let send = libc::SECCOMP_IOCTL_NOTIF_SEND;
        // SAFETY: the struct is the one that this request reads.
        unsafe { libc::ioctl(listener.as_raw_fd(), send, &raw mut response) };
    }
}
