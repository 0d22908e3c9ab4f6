//! One handler process, from its start to its exit.

use std::collections::VecDeque;
use std::future::pending;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::pin::pin;
use std::process::ExitStatus;
use std::time::Duration;

use futures_util::future::{FusedFuture, FutureExt};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::unix::pipe::{Receiver, Sender};
use tokio::time::timeout;

use crate::model::{HookError, text};
use crate::sandbox::{Child, Policy, SandboxError};

/// What is kept of standard output, beyond room for a rewritten event.
const STDOUT_LIMIT: usize = 4 << 20;
const STDERR_LIMIT: usize = 256 << 10;
/// Past a limit, this much of the end is kept too: that is where a verdict comes.
const TAIL: usize = 64 << 10;
/// A handler that prints this much past a limit is killed.
const FLOOD: usize = 256 << 20;
/// How long after the exit a child, such as a `tee`, may still deliver output.
const DRAIN: Duration = Duration::from_millis(250);

/// What a handler printed, and how it ended.
pub(super) struct Output {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
    /// The limit that standard output went over, if it did. Its middle is then missing.
    pub overflow: Option<usize>,
    /// Whether a process that it left running could still have added to standard output.
    pub is_stdout_held: bool,
}

/// A process that has started and has not been given its input yet.
pub(super) struct Process {
    child: Child,
    stdin: Sender,
    stdout: Receiver,
    stderr: Receiver,
    /// While this is open, writing to a handler that does not read raises no SIGPIPE.
    _stdin_reader: OwnedFd,
}

impl Process {
    /// Makes the three pipes, and has `spawn` start the process on them.
    pub(super) fn start(
        spawn: impl FnOnce(&[OwnedFd; 3]) -> Result<Child, SandboxError>,
    ) -> Result<Self, SandboxError> {
        let connect = || {
            let (stdin, stdout, stderr) = (io::pipe()?, io::pipe()?, io::pipe()?);
            // Tokio's checked constructors would make three calls each to the same end.
            for ours in [stdin.1.as_fd(), stdout.0.as_fd(), stderr.0.as_fd()] {
                rustix::io::ioctl_fionbio(ours, true)?;
            }
            io::Result::Ok((
                [stdin.0.into(), stdout.1.into(), stderr.1.into()],
                Sender::from_owned_fd_unchecked(stdin.1.into())?,
                Receiver::from_owned_fd_unchecked(stdout.0.into())?,
                Receiver::from_owned_fd_unchecked(stderr.0.into())?,
            ))
        };
        let (theirs, stdin, stdout, stderr) =
            connect().map_err(SandboxError::setup("make pipes"))?;
        let child = spawn(&theirs)?;
        let [stdin_reader, ..] = theirs;
        Ok(Self {
            child,
            stdin,
            stdout,
            stderr,
            _stdin_reader: stdin_reader,
        })
    }

    /// Sends `line` and collects the output until the process exits. If that takes
    /// longer than `deadline`, or the future is dropped, its whole tree is killed.
    pub(super) async fn finish(
        mut self,
        line: &str,
        policy: Option<&Policy>,
        deadline: Duration,
    ) -> Result<Output, HookError> {
        let mut stdout = Capture::new(STDOUT_LIMIT + 2 * line.len());
        let mut stderr = Capture::new(STDERR_LIMIT);
        let lost = |error| HookError::Unavailable(format!("lost track of its process: {error}"));
        let status = {
            let feed = async {
                // A handler need not read its input, and is judged by its exit and output alone.
                let mut stdin = self.stdin;
                let _ = stdin
                    .write_all_buf(&mut bytes::Buf::chain(line.as_bytes(), &b"\n"[..]))
                    .await;
                drop(stdin);
                pending().await
            };
            let outputs =
                async { tokio::try_join!(stdout.fill(self.stdout), stderr.fill(self.stderr)) };
            let mut outputs = pin!(outputs.fuse());
            let exit = async {
                tokio::select! {
                    biased;
                    status = self.child.wait(policy) => status.map_err(lost),
                    Err(error) = &mut outputs => Err(error),
                    never = feed => never,
                }
            };
            let status = timeout(deadline, exit).await;
            let status = status.or(Err(HookError::Timeout(deadline)))??;
            if !outputs.is_terminated() {
                // What a lingering child does to the pipes is no failure of the handler.
                let _ = timeout(DRAIN, outputs).await;
            }
            status
        };
        Ok(Output {
            status,
            overflow: (stdout.dropped > 0).then_some(stdout.limit),
            is_stdout_held: !stdout.has_ended,
            stdout: stdout.into_text(),
            stderr: stderr.into_text(),
        })
    }
}

/// The start and the end of a stream.
struct Capture {
    limit: usize,
    head: Vec<u8>,
    tail: VecDeque<u8>,
    dropped: usize,
    has_ended: bool,
}

impl Capture {
    fn new(limit: usize) -> Self {
        Self {
            limit,
            head: Vec::new(),
            tail: VecDeque::new(),
            dropped: 0,
            has_ended: false,
        }
    }

    async fn fill(&mut self, mut pipe: Receiver) -> Result<(), HookError> {
        let unreadable = |error| HookError::Unavailable(format!("cannot read its output: {error}"));
        let mut start = (&mut pipe).take(self.limit as u64);
        while start.read_buf(&mut self.head).await.map_err(unreadable)? > 0 {}
        self.has_ended = self.head.len() < self.limit;
        if self.has_ended {
            return Ok(());
        }
        let mut chunk = Vec::with_capacity(TAIL);
        while pipe.read_buf(&mut chunk).await.map_err(unreadable)? > 0 {
            self.tail.extend(&chunk);
            chunk.clear();
            let excess = self.tail.len().saturating_sub(TAIL);
            self.tail.drain(..excess);
            self.dropped += excess;
            if self.dropped > FLOOD {
                return Err(HookError::Reply(self.limit));
            }
        }
        self.has_ended = true;
        Ok(())
    }

    fn into_text(mut self) -> String {
        if self.dropped > 0 {
            self.head
                .extend(format!("\n[{} bytes left out]\n", self.dropped).bytes());
        }
        self.head.extend(self.tail);
        text::decode(self.head)
    }
}
