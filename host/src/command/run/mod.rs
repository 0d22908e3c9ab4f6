//! Running a command handler: pin, sandbox, process, reply.

mod confine;
mod ending;
pub(super) mod environment;
mod folders;
mod hints;
mod invocation;
mod process;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;

pub(super) use self::ending::cut_short;
use self::environment::Environment;
use self::folders::Folders;
use self::hints::Confines;
use self::invocation::Invocation;
use self::process::Process;
use super::{Action, Pin, Site};
use crate::engine::{Call, Handler, Hook};
use crate::model::{Answer, Digest, Grant, Grants, HookError, text};
use crate::sandbox::{Fence, Launch, Policy, Protected, Sandbox, SandboxError};

/// How many changed files a failure names.
const MAX_NAMED: usize = 3;
/// Longer context is a document, and the errors that it mentions are not the handler's.
const MAX_REMARK: usize = 512;

/// What all of a host's command handlers share.
#[derive(Clone, Debug, Default)]
pub struct Runner {
    /// The means of confining them.
    pub sandbox: Sandbox,
    /// What their grants do not reach. List every hooks file and pinned script here.
    pub protected: Protected,
    /// Where each hooks file gets a data folder that outlasts the session.
    /// Without one, data folders end with the session.
    pub data: Option<PathBuf>,
}

/// A `command` handler that is ready to run.
pub struct CommandHandler {
    runner: Arc<Runner>,
    site: Site,
    file: PathBuf,
    grants: Grants,
    /// The approved digests, or `None` if every version is trusted.
    approved: Option<Vec<Digest>>,
    /// The newest pin that was approved.
    pin: Mutex<Arc<Pin>>,
}

impl CommandHandler {
    /// The handler that `pin` describes, at `site`, from the hooks file at the
    /// absolute path `file`. Handlers of one file share a temp and a data folder.
    /// It has no grants, and runs only while its code is exactly as pinned.
    pub fn new(runner: Arc<Runner>, pin: Pin, site: Site, file: impl Into<PathBuf>) -> Self {
        Self {
            runner,
            site,
            file: file.into(),
            grants: Grants::new(),
            approved: Some(vec![pin.digest()]),
            pin: Mutex::new(Arc::new(pin)),
        }
    }

    /// Adds grants.
    #[must_use]
    pub fn grant(mut self, grants: impl IntoIterator<Item = Grant>) -> Self {
        self.grants.extend(grants);
        self
    }

    /// Runs exactly these versions of its code, by [`Pin::digest`].
    #[must_use]
    pub(crate) fn approve(mut self, digests: impl IntoIterator<Item = Digest>) -> Self {
        self.approved = Some(digests.into_iter().collect());
        self
    }

    /// Runs its code however that changes.
    #[must_use]
    pub(crate) fn approve_any(mut self) -> Self {
        self.approved = None;
        self
    }

    /// The hook that runs it, with its grants, options and hooks file as the source.
    pub fn into_hook(self, name: impl Into<String>) -> Hook {
        let pin = self.known_pin().clone();
        let (grants, source) = (self.grants.clone(), self.file.display().to_string());
        let hook = pin.spec().hook(name, self).grant(grants);
        hook.described(|info| info.source = source)
    }

    fn known_pin(&self) -> MutexGuard<'_, Arc<Pin>> {
        self.pin.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The newest pin that a call found approved, for a host to keep as a cache.
    #[cfg(feature = "cli")]
    pub(crate) fn pin(&self) -> Arc<Pin> {
        self.known_pin().clone()
    }

    /// The pin of the code that is on disk now, if that is approved.
    fn verified_pin(&self) -> Result<Arc<Pin>, HookError> {
        let known = self.known_pin().clone();
        let fresh = known.refresh(&self.site);
        let fresh = fresh.map_err(|error| HookError::Modified(error.to_string()))?;
        let current = fresh.map_or_else(|| known.clone(), Arc::new);
        match &self.approved {
            Some(digests) if !digests.contains(&current.digest()) => {
                Err(HookError::Modified(differences(&known, &current)))
            }
            _ => {
                *self.known_pin() = current.clone();
                Ok(current)
            }
        }
    }

    async fn run(&self, call: &Call) -> Result<Answer, HookError> {
        let unavailable = |error: SandboxError| HookError::Unavailable(error.to_string());
        let pin = self.verified_pin()?;
        let mut env = Environment::inherit(&self.grants);
        if let Some(problem) = pin.launch_problems(env.get("PATH")).first() {
            return Err(HookError::Unavailable(problem.to_string()));
        }
        let folders = Folders::make(self, call).map_err(unavailable)?;
        self.describe_site(&mut env, &folders);

        let protected = self.protected(&pin);
        let fence = self.fence(&protected);
        let policy = match self.grants.contains(&Grant::Unsandboxed) {
            true => None,
            false => Some(self.confine(&fence, &pin, &folders, call.event(), &mut env)),
        };
        let policy = policy.transpose().map_err(unavailable)?;

        let process = self.start(&pin.spec().action, &env, policy.as_ref())?;
        let (line, timeout) = (call.event().json().as_str(), pin.spec().timeout);
        let output = process.finish(line, policy.as_ref(), timeout).await?;

        let reply = ending::interpret(call.event(), &output);
        let complaints = [
            reply.aside.as_deref().unwrap_or_default(),
            output.stderr.trim(),
        ];
        for complaint in complaints.into_iter().filter(|text| !text.is_empty()) {
            call.log(complaint);
        }
        if let Some(policy) = &policy {
            let confines = Confines {
                grants: &self.grants,
                policy,
                fence: &fence,
                env: &env,
                not_executable: output.status.code() == Some(126),
            };
            // A caught error is often printed where context is expected.
            let context = reply.answer.context.instructions.iter();
            let remarks = context.chain(&reply.answer.message).map(String::as_str);
            let remarks = remarks.filter(|text| text.len() <= MAX_REMARK);
            let said: Vec<_> = complaints.into_iter().chain(remarks).collect();
            for hint in confines.hints(&pin.spec().action.to_string(), &said) {
                match hint.grant {
                    Some(grant) => call.warn_of_missing(grant, &hint.text),
                    None => call.warn(hint.text),
                }
            }
        }
        if pin.needs().misses_patched_paths() && call.event().subject() == Some("apply_patch") {
            call.warn(
                "it reads `file_path`, which Codex's `apply_patch` does not send, so it sees no \
                 path; have it read the patch in `tool_input.command`, or use \
                 `builtin:protect-paths`",
            );
        }
        reply.warnings.into_iter().for_each(|it| call.warn(it));
        Ok(reply.answer)
    }

    fn fence<'a>(&'a self, protected: &'a Protected) -> Fence<'a> {
        Fence::new(protected, &self.site.project, self.site.home.as_deref())
            .with_written(self.written())
    }

    fn start(
        &self,
        action: &Action,
        env: &Environment,
        policy: Option<&Policy>,
    ) -> Result<Process, HookError> {
        let cwd = &self.site.project;
        let start = |Invocation { program, argv }| {
            Process::start(|stdio| {
                let launch = Launch {
                    program: &program,
                    argv: &argv,
                    env: env.variables(),
                    cwd,
                    stdio,
                };
                self.runner.sandbox.spawn(&launch, policy)
            })
        };
        let invocation = match action {
            Action::Shell(line) => match Invocation::plain(line, env, cwd).map(start) {
                // A shell runs a script that has no `#!` line, and words other failures well.
                None | Some(Err(SandboxError::Exec { .. })) => Invocation::shell(line, env, cwd),
                Some(started) => {
                    return started.map_err(|it| HookError::Unavailable(it.to_string()));
                }
            },
            Action::Exec { program, args } => Invocation::exec(program, args, env, cwd),
            Action::McpTool { .. } => Err("an `mcp_tool` handler is no command".into()),
        };
        let started = invocation.and_then(|it| start(it).map_err(|error| error.to_string()));
        started.map_err(HookError::Unavailable)
    }
}

#[async_trait]
impl Handler for CommandHandler {
    async fn handle(&self, call: &Call) -> Answer {
        let answer = self.run(call).await;
        answer.unwrap_or_else(|error| ending::cut_short(call.event(), error))
    }
}

/// Names the files in which two pins differ.
fn differences(before: &Pin, now: &Pin) -> String {
    let lacking = |these: &'_ Pin, those: &'_ Pin| -> Vec<String> {
        let is_kept = |file: &super::PinnedFile| {
            let place = those
                .files()
                .binary_search_by_key(&&file.name, |it| &it.name);
            place.is_ok_and(|at| those.files()[at].digest == file.digest)
        };
        let changed = these.files().iter().filter(|file| !is_kept(file));
        changed
            .map(|file| text::printable(&file.name).into())
            .collect()
    };
    let mut names = [lacking(before, now), lacking(now, before)].concat();
    names.sort();
    names.dedup();
    match names.len() {
        0 => "its code is not a version that was approved".into(),
        1..=MAX_NAMED => names.join(", "),
        all => format!(
            "{} and {} more",
            names[..MAX_NAMED].join(", "),
            all - MAX_NAMED
        ),
    }
}
