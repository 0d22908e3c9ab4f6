//! The Linux sandbox. It needs no privilege and no namespace.
//!
//! Landlock confines files. A seccomp filter closes what Landlock does not
//! cover, and passes the few calls that neither can judge to a supervisor in
//! the host: changing a file's mode or times, and on older kernels signals.

mod bpf;
mod ruleset;
mod seccomp;
mod start;
mod supervisor;
mod tree;

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use rustix::process::{WaitId, WaitIdOptions, waitid};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

use self::ruleset::Abi;
use self::start::Confinement;
use self::tree::Tree;
use super::{Launch, Policy, SandboxError, Support};

pub(super) fn probe(ceiling: Option<u32>) -> Result<Support, SandboxError> {
    let abi = Abi::current(ceiling)?;
    if !seccomp::is_available() {
        return Err(SandboxError::Unavailable("the kernel has no seccomp"));
    }
    let limits = [
        (
            abi.moves_files(),
            "Handlers cannot rename or link a file into another folder (Linux 5.19 mends this).",
        ),
        (
            abi.covers_truncation(),
            "Handlers can truncate a file only by opening it for writing (Linux 6.2 mends this).",
        ),
        (
            abi.scopes_signals(),
            "Processes that outlive their handler cannot signal each other (Linux 6.12 mends this).",
        ),
        (
            abi.covers_unix_sockets(),
            "Handlers cannot make Unix sockets of their own, and `desktop` opens all of the \
             user's Unix sockets (Linux 7.1 mends this).",
        ),
    ];
    let lacking = limits.into_iter().filter(|(has, _)| !has);
    Ok(Support {
        mechanism: format!("Landlock {abi} and seccomp"),
        limits: lacking.map(|(_, limit)| limit).collect(),
    })
}

pub(super) fn spawn(
    launch: &Launch<'_>,
    policy: Option<&Policy>,
    ceiling: Option<u32>,
) -> Result<Child, SandboxError> {
    let mark = tree::new_mark();
    let confine = |policy, supervised| {
        let abi = Abi::current(ceiling)?;
        Ok(Confinement {
            ruleset: ruleset::build(policy, abi)?,
            filter: seccomp::filter(policy, abi, supervised),
            flags: seccomp::flags(abi, supervised),
        })
    };
    let start = |supervised| {
        let confinement = policy.map(|policy| confine(policy, supervised));
        start::start(launch, mark, confinement.transpose()?.as_ref())
    };
    let started = match start(true) {
        // A process has one supervisor at most, and some containers take that place.
        Err(SandboxError::Setup { source, .. }) if source.kind() == io::ErrorKind::ResourceBusy => {
            start(false)
        }
        result => result,
    }?;
    Ok(Child {
        tree: Tree::new(started.pid, mark),
        running: Some(started.pidfd),
        requests: started.listener,
    })
}

/// A running process. Dropped before it has exited, it is killed with all its descendants.
pub(crate) struct Child {
    tree: Tree,
    running: Option<OwnedFd>,
    requests: Option<OwnedFd>,
}

impl Child {
    /// Waits for the process itself to exit, supervising it under the policy
    /// that it was started with. What it leaves running goes on, still confined.
    pub(crate) async fn wait(&mut self, policy: Option<&Policy>) -> io::Result<ExitStatus> {
        let pidfd = self.running.as_ref().ok_or(io::ErrorKind::NotFound)?;
        let exited = watch(pidfd.as_fd())?;
        let supervise = async {
            if let (Some(requests), Some(policy)) = (&self.requests, policy) {
                supervisor::serve(requests.as_fd(), policy, &self.tree).await?;
            }
            std::future::pending().await
        };
        let status = tokio::select! {
            biased;
            ready = exited.readable() => ready.and_then(|_| reap(pidfd)),
            failure = supervise => failure,
        }?;
        drop(exited);
        self.running = None;
        Ok(status)
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        if let Some(pidfd) = self.running.take() {
            self.tree.kill();
            // Dying can take long on a stalled disk, and the caller must not wait for it.
            let _ = std::thread::Builder::new().spawn(move || reap(&pidfd));
        }
    }
}

#[allow(unsafe_code)]
fn watch(fd: BorrowedFd<'_>) -> io::Result<AsyncFd<BorrowedFd<'_>>> {
    // SAFETY: the borrow keeps the descriptor open for as long as it is registered.
    Ok(unsafe { AsyncFd::register_with_interest(fd, Interest::READABLE) }?)
}

fn reap(pidfd: &OwnedFd) -> io::Result<ExitStatus> {
    let wait = || waitid(WaitId::PidFd(pidfd.as_fd()), WaitIdOptions::EXITED);
    let status = rustix::io::retry_on_intr(wait)?.ok_or(io::ErrorKind::NotFound)?;
    let raw = status.exit_status().map(|code| code << 8);
    let raw = raw.or(status.terminating_signal());
    Ok(ExitStatus::from_raw(raw.ok_or(io::ErrorKind::InvalidData)?))
}
