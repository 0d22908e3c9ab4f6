//! The system calls that reach past Landlock.
//!
//! Calls that need a capability are not listed, since the process has none.
//! Refusals are errors rather than kills, so that programs can fall back or
//! say what they wanted.

use std::collections::BTreeMap;

use libc::*;

use super::bpf::{Assembler, Label, Word};
use super::ruleset::Abi;
use super::tree::MARK;
use crate::sandbox::Policy;

cfg_select! {
    target_arch = "x86_64" => {
        const AUDIT_ARCH: u32 = 0xc000_003e;
        /// Old spellings of calls that the supervisor answers.
        const OLD_SUPERVISED: &[c_long] = &[SYS_chmod, SYS_chown, SYS_lchown];
        /// Old spellings that no C library uses any more.
        const OLD_REFUSED: &[c_long] = &[SYS_utime, SYS_utimes, SYS_futimesat];
        /// The calls that open a file, and which argument holds the flags.
        const OPEN: &[(c_long, usize)] = &[(SYS_open, 1), (SYS_openat, 2)];
    }
    target_arch = "aarch64" => {
        const AUDIT_ARCH: u32 = 0xc000_00b7;
        const OLD_SUPERVISED: &[c_long] = &[];
        const OLD_REFUSED: &[c_long] = &[];
        const OPEN: &[(c_long, usize)] = &[(SYS_openat, 2)];
    }
}

/// Later calls do not exist for a handler, because nobody has checked what they
/// reach. That covers `setxattrat`, `file_setattr` and all x32 calls.
const NEWEST_KNOWN: c_long = SYS_mseal;

/// Ways into other processes, and to state that they share with this one.
const REFUSED: &[c_long] = &[
    SYS_add_key,
    SYS_bpf,
    SYS_fanotify_init,
    SYS_keyctl,
    SYS_mq_open,
    SYS_mq_unlink,
    SYS_msgctl,
    SYS_msgget,
    SYS_msgrcv,
    SYS_msgsnd,
    SYS_perf_event_open,
    SYS_process_vm_readv,
    SYS_process_vm_writev,
    SYS_ptrace,
    SYS_request_key,
    SYS_semctl,
    SYS_semget,
    SYS_semop,
    SYS_semtimedop,
    SYS_setns,
    SYS_shmat,
    SYS_shmctl,
    SYS_shmget,
    SYS_syslog,
    SYS_userfaultfd,
];

/// These take their arguments from memory, where a filter cannot see them.
/// Programs fall back to the plain calls.
const ABSENT: &[c_long] = &[
    SYS_clone3,
    SYS_io_uring_enter,
    SYS_io_uring_register,
    SYS_io_uring_setup,
];

/// To a handler, no file system has extended attributes to set.
const XATTR: &[c_long] = &[
    SYS_fremovexattr,
    SYS_fsetxattr,
    SYS_lremovexattr,
    SYS_lsetxattr,
    SYS_removexattr,
    SYS_setxattr,
];

/// Changes to a file that Landlock does not see.
const METADATA: &[c_long] = &[
    SYS_fchmod,
    SYS_fchmodat,
    SYS_fchmodat2,
    SYS_fchown,
    SYS_fchownat,
    SYS_utimensat,
];

/// Calls that act on the process in their first argument, where 0 is the caller.
pub(super) const SCHEDULING: &[c_long] = &[
    SYS_sched_setaffinity,
    SYS_sched_setattr,
    SYS_sched_setparam,
    SYS_sched_setscheduler,
];

/// Calls that signal the process in their first argument.
pub(super) const SIGNALS: &[c_long] = &[
    SYS_kill,
    SYS_rt_sigqueueinfo,
    SYS_rt_tgsigqueueinfo,
    SYS_tgkill,
    SYS_tkill,
];

const FIOSETOWN: u32 = 0x8901;
const SIOCSPGRP: u32 = 0x8902;
const F_SETOWN_EX: u32 = 15;
const IOPRIO_WHO_PROCESS: u32 = 1;
const ALL: u32 = u32::MAX;

#[allow(unsafe_code)]
pub(super) fn is_available() -> bool {
    let action = SECCOMP_RET_USER_NOTIF;
    // SAFETY: the kernel reads one `u32` through the pointer, which outlives the call.
    unsafe { syscall(SYS_seccomp, SECCOMP_GET_ACTION_AVAIL, 0, &raw const action) == 0 }
}

/// The flags to install the filter with.
pub(super) fn flags(abi: Abi, supervised: bool) -> c_ulong {
    // Linux 5.19 brought both Landlock 2 and the flag that keeps signals from
    // interrupting a call that is being answered.
    match (supervised, abi.moves_files()) {
        (true, true) => SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV,
        (true, false) => SECCOMP_FILTER_FLAG_NEW_LISTENER,
        (false, _) => 0,
    }
}

/// The filter for `policy`. Unless it is `supervised`, what needs judging is refused.
pub(super) fn filter(policy: &Policy, abi: Abi, supervised: bool) -> Vec<sock_filter> {
    let mut filter = Filter::new(supervised);
    filter.route(REFUSED, filter.refuse);
    filter.route(ABSENT, filter.absent);
    filter.files(abi);
    filter.processes(abi);
    filter.sockets(policy, abi);
    filter.device_control(policy);
    filter.assemble()
}

struct Filter {
    code: Assembler,
    routes: BTreeMap<c_long, Label>,
    allow: Label,
    refuse: Label,
    absent: Label,
    ask: Label,
}

impl Filter {
    fn new(supervised: bool) -> Self {
        let mut code = Assembler::default();
        let refuse = code.finish(error(EPERM));
        Self {
            allow: code.finish(SECCOMP_RET_ALLOW),
            absent: code.finish(error(ENOSYS)),
            ask: match supervised {
                true => code.finish(SECCOMP_RET_USER_NOTIF),
                false => refuse,
            },
            refuse,
            code,
            routes: BTreeMap::new(),
        }
    }

    fn route(&mut self, calls: &[c_long], to: Label) {
        self.routes.extend(calls.iter().map(|&call| (call, to)));
    }

    fn files(&mut self, abi: Abi) {
        let unsupported = self.code.finish(error(EOPNOTSUPP));
        self.route(XATTR, unsupported);
        self.route(METADATA, self.ask);
        self.route(OLD_SUPERVISED, self.ask);
        self.route(OLD_REFUSED, self.refuse);
        if abi.covers_device_control() {
            return;
        }
        // Landlock lets an open for neither reading nor writing pass, and such a
        // descriptor still controls a device.
        let neither = O_ACCMODE as u32;
        let truncate = O_TRUNC as u32;
        let mut modes = vec![(neither, self.refuse), (neither | truncate, self.refuse)];
        if !abi.covers_truncation() {
            modes.push((O_RDONLY as u32 | truncate, self.refuse));
            self.route(&[SYS_truncate], self.refuse);
        }
        for &(call, flags) in OPEN {
            let mask = neither | truncate;
            let check = self.code.switch(Word::Arg(flags), mask, &modes, self.allow);
            self.route(&[call], check);
        }
        self.route(&[SYS_openat2], self.absent);
    }

    fn processes(&mut self, abi: Abi) {
        let Self {
            allow, refuse, ask, ..
        } = *self;
        let code = &mut self.code;
        let no_namespace = code.if_any(Word::Arg(0), CLONE_NEWUSER as u32, refuse, allow);
        let self_or_ask = code.if_equal(Word::Arg(0), 0, allow, ask);

        let on_self = code.if_equal(Word::Arg(1), 0, allow, refuse);
        let own_priority = code.if_equal(Word::Arg(0), PRIO_PROCESS as _, on_self, refuse);
        let own_io_priority = code.if_equal(Word::Arg(0), IOPRIO_WHO_PROCESS, on_self, refuse);

        let set_limit = code.if_equal(Word::Arg(0), MARK as _, refuse, allow);
        let keeps_mark = code.if_equal(Word::Arg(1), MARK as _, refuse, allow);
        let own_limit = code.if_equal(Word::Arg(0), 0, keeps_mark, refuse);
        let only_reads = code.if_equal(Word::ArgHigh(2), 0, allow, own_limit);
        let limit = code.if_equal(Word::Arg(2), 0, only_reads, own_limit);

        self.route(&[SYS_clone, SYS_unshare], no_namespace);
        self.route(SCHEDULING, self_or_ask);
        self.route(&[SYS_setpriority], own_priority);
        self.route(&[SYS_ioprio_set], own_io_priority);
        self.route(&[SYS_setrlimit], set_limit);
        self.route(&[SYS_prlimit64], limit);
        if abi.scopes_signals() {
            return;
        }
        // A descriptor's owner is signalled when it becomes ready.
        let owner = [(F_SETOWN as u32, refuse), (F_SETOWN_EX, refuse)];
        let no_owner = self.code.switch(Word::Arg(1), ALL, &owner, allow);
        self.route(&[SYS_fcntl], no_owner);
        self.route(SIGNALS, self_or_ask);
        self.route(&[SYS_pidfd_send_signal], self.absent);
    }

    fn sockets(&mut self, policy: &Policy, abi: Abi) {
        let Self { allow, refuse, .. } = *self;
        let code = &mut self.code;
        let unix = policy.desktop || abi.covers_unix_sockets();
        let mut families = vec![(AF_UNIX as u32, if unix { allow } else { refuse })];
        if policy.network {
            // Resolvers ask the kernel which addresses this machine has.
            let routes = code.if_equal(Word::Arg(2), NETLINK_ROUTE as u32, allow, refuse);
            families.push((AF_NETLINK as u32, routes));
            families.extend([(AF_INET as u32, allow), (AF_INET6 as u32, allow)]);
        }
        let socket = code.switch(Word::Arg(0), ALL, &families, refuse);

        // Node talks to its children through socket pairs. One half of a
        // datagram pair could send to any address, though.
        let connected = [(SOCK_STREAM as u32, allow), (SOCK_SEQPACKET as u32, allow)];
        let kind = match unix {
            true => allow,
            false => code.switch(Word::Arg(1), 0xf, &connected, refuse),
        };
        let pair = code.if_equal(Word::Arg(0), AF_UNIX as u32, kind, refuse);
        self.route(&[SYS_socket], socket);
        self.route(&[SYS_socketpair], pair);
    }

    /// File systems take orders through a read-only descriptor, and a terminal
    /// takes typed input, so only known kinds of request pass.
    fn device_control(&mut self, policy: &Policy) {
        let Self { allow, refuse, .. } = *self;
        let unknown = self.code.finish(error(ENOTTY));
        let (terminal, socket, sound) = (b"T".as_slice(), b"\x89".as_slice(), b"AU".as_slice());
        let kinds = [terminal, socket, if policy.desktop { sound } else { b"" }].concat();
        let kinds: Vec<_> = kinds
            .iter()
            .map(|&it| (u32::from(it) << 8, allow))
            .collect();
        let by_kind = self.code.switch(Word::Arg(1), 0xff00, &kinds, unknown);
        let requests = [
            (TIOCSTI as u32, refuse),
            (TIOCLINUX as u32, refuse),
            (FIOSETOWN, refuse),
            (SIOCSPGRP, refuse),
            (FICLONE as u32, allow),
        ];
        let check = self.code.switch(Word::Arg(1), ALL, &requests, by_kind);
        self.route(&[SYS_ioctl], check);
    }

    fn assemble(mut self) -> Vec<sock_filter> {
        let mut starts = BTreeMap::from([(0, self.allow)]);
        for (&call, &label) in &self.routes {
            starts.extend([(call as u32, label), (call as u32 + 1, self.allow)]);
        }
        starts.insert(NEWEST_KNOWN as u32 + 1, self.absent);
        let mut ranges = Vec::from_iter(starts);
        ranges.dedup_by_key(|(_, label)| *label);
        let native = self.code.search(Word::Number, &ranges);
        // 32-bit calls have other numbers, so none of the above would hold for them.
        self.code
            .if_equal(Word::Architecture, AUDIT_ARCH, native, self.absent);
        self.code.assemble()
    }
}

const fn error(errno: c_int) -> u32 {
    SECCOMP_RET_ERRNO | errno as u32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_filter_is_within_reach_of_its_jumps() {
        for version in 1..=Abi::NEWEST {
            for bits in 0..8 {
                let policy = Policy {
                    network: bits & 1 != 0,
                    desktop: bits & 2 != 0,
                    ..Policy::default()
                };
                assert!(filter(&policy, Abi(version), bits & 4 != 0).len() < 256);
            }
        }
    }
}
