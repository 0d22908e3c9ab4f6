//! Knowing a handler's descendants, wherever they have moved.
//!
//! A process can leave its group, its session and its parent, and without
//! privileges there is no cgroup or namespace to hold it. So each handler wears
//! a random mark in a resource limit that Linux no longer uses. Children inherit
//! it, one system call reads it, and the seccomp filter forbids changing it.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::{fs, ptr};

use rustix::process::{self, Pid, PidfdFlags, Resource, Rlimit, Signal};

/// The limit on file locks, ignored since Linux 2.4.25.
pub(super) const MARK: u32 = libc::RLIMIT_LOCKS as _;

/// Ends the hunt for a tree that forks faster than it is killed.
const MAX_SWEEPS: usize = 64;

/// A number that no one would set as a real limit, and never "unlimited".
pub(super) fn new_mark() -> u64 {
    RandomState::new().hash_one(()) >> 2 | 1 << 62
}

/// Marks the calling process. If it cannot be, its tree is just its process group.
pub(super) fn wear_mark(mark: u64) {
    let limit = Rlimit {
        current: Some(mark),
        ..process::getrlimit(Resource::Locks)
    };
    let _ = process::setrlimit(Resource::Locks, limit);
}

/// A handler's process and all that descend from it.
pub(super) struct Tree {
    /// Not reaped yet, so its number has not been given to another process.
    root: Pid,
    mark: u64,
}

impl Tree {
    pub(super) fn new(root: Pid, mark: u64) -> Self {
        Self { root, mark }
    }

    /// Whether the process or thread `pid` is part of the tree.
    #[allow(unsafe_code)]
    pub(super) fn contains(&self, pid: Pid) -> bool {
        let mut limit = libc::rlimit {
            rlim_cur: 0,
            rlim_max: 0,
        };
        // SAFETY: no new limit is given, and the old one is written to a live struct.
        let read =
            unsafe { libc::prlimit(pid.as_raw_pid(), MARK as _, ptr::null(), &raw mut limit) };
        pid == self.root || read == 0 && limit.rlim_cur == self.mark
    }

    /// Whether `group` is one of the tree's process groups. Groups do not span
    /// sessions, so then all of its members are part of the tree.
    pub(super) fn contains_group(&self, group: Pid) -> bool {
        let in_group = |pid| process::getpgid(Some(pid)) == Ok(group);
        self.contains(group) || self.members().any(in_group)
    }

    pub(super) fn kill(&self) {
        let _ = process::kill_process_group(self.root, Signal::KILL);
        let mut seen = HashSet::new();
        for _ in 0..MAX_SWEEPS {
            let new = self.members().filter(|&pid| seen.insert(pid));
            if new.map(|pid| self.kill_member(pid)).count() == 0 {
                break;
            }
        }
    }

    fn kill_member(&self, pid: Pid) {
        // Checking again with the process held rules out one that took over the number.
        if let Ok(pidfd) = process::pidfd_open(pid, PidfdFlags::empty())
            && self.contains(pid)
        {
            let _ = process::pidfd_send_signal(pidfd, Signal::KILL);
        }
    }

    fn members(&self) -> impl Iterator<Item = Pid> {
        let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
        entries
            .filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?))
            .filter(|&pid| self.contains(pid))
    }
}
