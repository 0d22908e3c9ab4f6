//! The library's way from a hooks file to hooks.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use super::mcp::McpHandler;
use super::{
    Action, CommandHandler, HandlerEntry, HooksFile, McpClient, Pin, PinError, Runner, Site,
};
use crate::engine::Hook;
use crate::model::{Digest, Grant, Grants, Notice, text};

/// A hooks file and the terms on which its handlers are to run. They get only
/// the grants that are named here, and load only if their digests are approved.
///
/// ```
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// use hookbox::command::{Format, HooksFile, Loader, Site};
/// use hookbox::{Grant, Host};
///
/// let text = r#"{"PreToolUse": [{"type": "command", "command": "echo no >&2; exit 2"}]}"#;
/// let file = HooksFile::parse(text, Format::Json)?;
/// let loader = Loader::new(file, Site::new(std::env::current_dir()?)).grant([Grant::Rewrite]);
/// // Show each pin to whoever approves hooks, and keep its digest.
/// let approved: Vec<_> = loader.pins()?.iter().map(|pin| pin.digest()).collect();
///
/// let loaded = loader.approve(approved).load()?;
/// let host = Host::builder().hooks(loaded.hooks).notices(loaded.notices).build();
/// assert_eq!(host.hooks().len(), 1);
/// # Ok(()) }
/// ```
#[must_use]
pub struct Loader {
    file: HooksFile,
    site: Site,
    path: Option<PathBuf>,
    runner: Runner,
    grants: Grants,
    grants_by_name: BTreeMap<String, Grants>,
    approved: BTreeSet<Digest>,
    trusts_everything: bool,
    client: Option<Arc<dyn McpClient>>,
}

/// What came of a hooks file.
#[derive(Debug)]
#[non_exhaustive]
pub struct Loaded {
    /// One hook for each handler, in the file's order.
    pub hooks: Vec<Hook>,
    /// The entries that were skipped, the handlers that cannot start, and a
    /// warning if everything is trusted. Each has been logged too.
    pub notices: Vec<Notice>,
}

/// Why a hooks file's handlers were not loaded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    /// A handler is new, or its definition or code has changed.
    #[error(
        "the handler `{name}` is new or has changed: its digest {digest} is not among the approved ones"
    )]
    NotApproved {
        /// The handler.
        name: String,
        /// Its [`Pin::digest`] now.
        digest: Digest,
    },
    /// A handler's code could not be pinned.
    #[error("the handler `{name}` cannot be pinned: {cause}")]
    Unpinnable {
        /// The handler.
        name: String,
        /// What went wrong.
        cause: PinError,
    },
    /// An `mcp_tool` handler has no client to call through.
    #[error("the handler `{0}` calls an MCP tool; give the loader an `McpClient`")]
    NoMcpClient(String),
    /// A grant was given to a name that no handler has.
    #[error("there is no handler named {0:?} to give grants to")]
    NoSuchHandler(String),
}

impl Loader {
    /// The handlers of `file`, whose paths resolve against `site`. None is approved yet.
    pub fn new(file: HooksFile, site: Site) -> Self {
        Self {
            file,
            site,
            path: None,
            runner: Runner::default(),
            grants: Grants::new(),
            grants_by_name: BTreeMap::new(),
            approved: BTreeSet::new(),
            trusts_everything: false,
            client: None,
        }
    }

    /// Says where the file is, if it is on disk. That becomes the hooks' source,
    /// and no `write=` grant covers it.
    pub fn path(mut self, path: impl Into<PathBuf>) -> Self {
        self.path = Some(path.into());
        self
    }

    /// Adds grants for every handler.
    pub fn grant(mut self, grants: impl IntoIterator<Item = Grant>) -> Self {
        self.grants.extend(grants);
        self
    }

    /// Adds grants for the handler with this [`HandlerEntry::name`].
    pub fn grant_to(mut self, name: &str, grants: impl IntoIterator<Item = Grant>) -> Self {
        self.grants_by_name
            .entry(name.to_owned())
            .or_default()
            .extend(grants);
        self
    }

    /// Approves handlers by [`Pin::digest`], in any number of versions. A script
    /// that later changes to another version stops running, and closes its gates.
    pub fn approve(mut self, digests: impl IntoIterator<Item = Digest>) -> Self {
        self.approved.extend(digests);
        self
    }

    /// Runs every handler, however its code changes. They are still sandboxed. Loading logs a warning.
    pub fn trust_everything(mut self) -> Self {
        self.trusts_everything = true;
        self
    }

    /// Sets the client that `mcp_tool` handlers call through.
    pub fn mcp_client(mut self, client: Arc<dyn McpClient>) -> Self {
        self.client = Some(client);
        self
    }

    /// Sets the sandbox, the host's own protected files and the data folder.
    pub fn runner(mut self, runner: Runner) -> Self {
        self.runner = runner;
        self
    }

    /// The pin of each handler as it is now, in the file's order: what there is to approve.
    pub fn pins(&self) -> Result<Vec<Pin>, LoadError> {
        let take = |HandlerEntry { name, spec, .. }: &HandlerEntry| {
            Pin::take(spec, &self.site).map_err(|cause| LoadError::Unpinnable {
                name: name.clone(),
                cause,
            })
        };
        self.file.handlers.iter().map(take).collect()
    }

    /// Makes the hooks. This reads and hashes their scripts, and runs nothing.
    pub fn load(self) -> Result<Loaded, LoadError> {
        let is_handler =
            |name: &&String| self.file.handlers.iter().any(|entry| entry.name == **name);
        if let Some(name) = self.grants_by_name.keys().find(|name| !is_handler(name)) {
            return Err(LoadError::NoSuchHandler(name.clone()));
        }
        let pins = self.pins()?;
        let notices = self.notices(&pins);

        // Handlers that share a source share their temp and data folders.
        let source = match &self.path {
            Some(path) => self.site.project.join(path),
            None => {
                let all = Digest::of_parts(pins.iter().map(|pin| *pin.digest().as_bytes()));
                self.site
                    .project
                    .join(format!(".hookbox/inline-{all:.12}.json"))
            }
        };
        // No handler may change another's code.
        let scripts = pins.iter().flat_map(Pin::files).map(|file| &file.path);
        let protected = self
            .runner
            .protected
            .clone()
            .seal(scripts.collect::<BTreeSet<_>>());
        let runner = Arc::new(Runner {
            protected,
            ..self.runner.clone()
        });

        let mut hooks = Vec::new();
        for (HandlerEntry { name, spec, .. }, pin) in self.file.handlers.iter().zip(pins) {
            if !self.trusts_everything && !self.approved.contains(&pin.digest()) {
                return Err(LoadError::NotApproved {
                    name: name.clone(),
                    digest: pin.digest(),
                });
            }
            let grants = self
                .grants
                .iter()
                .chain(self.grants_by_name.get(name).into_iter().flatten())
                .cloned();
            hooks.push(
                if let Action::McpTool {
                    server,
                    tool,
                    input,
                } = spec.action.clone()
                {
                    let client = self
                        .client
                        .clone()
                        .ok_or_else(|| LoadError::NoMcpClient(name.clone()))?;
                    let hook = spec.hook(
                        name,
                        McpHandler {
                            client,
                            server,
                            tool,
                            input,
                            timeout: spec.timeout,
                        },
                    );
                    hook.grant(grants)
                        .described(|info| info.source = source.display().to_string())
                } else {
                    let command =
                        CommandHandler::new(runner.clone(), pin, self.site.clone(), &source)
                            .grant(grants);
                    match self.trusts_everything {
                        true => command.approve_any().into_hook(name),
                        false => command
                            .approve(self.approved.iter().copied())
                            .into_hook(name),
                    }
                },
            );
        }
        notices
            .iter()
            .for_each(|notice| tracing::warn!(source = ?source, "{}", notice.text));
        Ok(Loaded { hooks, notices })
    }

    fn notices(&self, pins: &[Pin]) -> Vec<Notice> {
        let unpinned = "every handler of a hooks file is trusted: none was approved, and edits to their scripts go unnoticed";
        let mut texts = Vec::from_iter(self.trusts_everything.then(|| unpinned.to_owned()));
        texts.extend(
            self.file
                .skipped
                .iter()
                .map(|finding| format!("a handler was skipped at {finding}")),
        );
        let search_path = std::env::var_os("PATH");
        for (entry, pin) in self.file.handlers.iter().zip(pins) {
            let problems = pin.launch_problems(search_path.as_deref());
            texts.extend(
                problems
                    .iter()
                    .map(|problem| format!("{} cannot start: {problem}", entry.name)),
            );
        }
        texts
            .iter()
            .map(|text| Notice::once(text::printable(text)))
            .collect()
    }
}
