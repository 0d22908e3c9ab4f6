//! Systems with no sandbox yet, where only `unsandboxed` handlers run.

use std::io;
use std::process::ExitStatus;

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::process::Command;

use super::{Launch, Policy, SandboxError, Support};

const REASON: &str = "it needs Linux on x86-64 or AArch64";

pub(super) fn probe(_ceiling: Option<u32>) -> Result<Support, SandboxError> {
    Err(SandboxError::Unavailable(REASON))
}

pub(super) fn spawn(
    launch: &Launch<'_>,
    policy: Option<&Policy>,
    _ceiling: Option<u32>,
) -> Result<Child, SandboxError> {
    if policy.is_some() {
        return Err(SandboxError::Unavailable(REASON));
    }
    let start = || {
        let [stdin, stdout, stderr] = launch.stdio;
        Command::new(launch.program)
            .args(launch.argv.iter().skip(1))
            .env_clear()
            .envs(launch.env)
            .current_dir(launch.cwd)
            .stdin(stdin.try_clone()?)
            .stdout(stdout.try_clone()?)
            .stderr(stderr.try_clone()?)
            .process_group(0)
            .spawn()
    };
    start().map(Child).map_err(|source| SandboxError::Exec {
        program: launch.program.into(),
        source,
    })
}

/// A running process. Dropped before it has exited, it is killed with its group.
pub(crate) struct Child(tokio::process::Child);

impl Child {
    /// Waits for the process itself to exit.
    pub(crate) async fn wait(&mut self, _policy: Option<&Policy>) -> io::Result<ExitStatus> {
        self.0.wait().await
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        if let Some(group) = self.0.id().and_then(|id| Pid::from_raw(id.cast_signed())) {
            let _ = kill_process_group(group, Signal::KILL);
        }
    }
}
