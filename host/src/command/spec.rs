//! A handler from a hooks file, as plain data.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// What the agents replace in a command that has `args`.
pub(super) const PLACEHOLDERS: &[&str] = &[
    "CLAUDE_PLUGIN_DATA",
    "CLAUDE_PLUGIN_ROOT",
    "CLAUDE_PROJECT_DIR",
    "PLUGIN_DATA",
    "PLUGIN_ROOT",
];

/// One handler of a hooks file, the same whichever shape the file had.
///
/// It holds no position and no resolved path, so a handler that moves within
/// its file, or to another worktree, stays equal to itself.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct HandlerSpec {
    /// The event, spelt as the agents spell it.
    pub event: String,
    /// The matcher, checked at load. `None` matches everything, and is what a
    /// handler gets on an event that has nothing to match.
    pub matcher: Option<String>,
    /// The `if` rule, checked at load.
    pub condition: Option<String>,
    /// What the handler does.
    pub action: Action,
    /// How long one call may take.
    pub timeout: Duration,
    /// Whether it runs in the background: `async` or `asyncRewake`.
    pub is_async: bool,
    /// What a failure of the handler means.
    pub on_failure: OnFailure,
    /// Text to show while it runs.
    pub status_message: Option<String>,
    /// `additionalContextLimit` in tokens, from the handler or else its file.
    /// Zero is unlimited, and `None` is the host's default.
    pub context_limit: Option<usize>,
}

impl HandlerSpec {
    /// The timeout of a handler that sets none.
    pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);
    /// Longer timeouts are cut to this.
    pub const MAX_TIMEOUT: Duration = Duration::from_secs(3600);

    /// A handler that runs `action` on every `event`, with default options.
    pub fn new(event: impl Into<String>, action: Action) -> Self {
        Self {
            event: event.into(),
            matcher: None,
            condition: None,
            action,
            timeout: Self::DEFAULT_TIMEOUT,
            is_async: false,
            on_failure: OnFailure::Continue,
            status_message: None,
            context_limit: None,
        }
    }
}

/// What a handler does when it is called.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Action {
    /// `command` without `args`: a line of shell, exactly as written.
    Shell(String),
    /// `command` with `args`: no shell, and only `${PLACEHOLDER}`s are replaced.
    Exec {
        /// The program, as written.
        program: String,
        /// Its arguments, as written.
        args: Vec<String>,
    },
    /// `mcp_tool`: a call through a client that the host supplies.
    McpTool {
        /// The server's name.
        server: String,
        /// The tool's name.
        tool: String,
        /// The JSON text of the `input` object, `${path}` templates included.
        input: String,
    },
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Shell(line) => f.write_str(line),
            Self::Exec { program, args } => {
                f.write_str(program)?;
                args.iter().try_for_each(|arg| write!(f, " {arg:?}"))
            }
            Self::McpTool {
                server,
                tool,
                input,
            } => write!(f, "mcp__{server}__{tool} {input}"),
        }
    }
}

/// What it means when a handler fails or times out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OnFailure {
    /// Warn, and let the action go ahead.
    #[default]
    Continue,
    /// Block the action.
    Block,
}

/// Where a handler lives: the folders that its paths and placeholders resolve against.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Site {
    /// The project: `CLAUDE_PROJECT_DIR`, and the base of relative paths.
    pub project: PathBuf,
    /// `CLAUDE_PLUGIN_ROOT` and `PLUGIN_ROOT`, for a plugin's hooks file.
    pub plugin_root: Option<PathBuf>,
    /// The user's home folder: `~` and `HOME`.
    pub home: Option<PathBuf>,
}

impl Site {
    /// A site with a project alone.
    pub fn new(project: impl Into<PathBuf>) -> Self {
        Self {
            project: project.into(),
            plugin_root: None,
            home: None,
        }
    }

    /// The plugin that `file` belongs to, if it sits where plugins keep their hooks:
    /// `ROOT/hooks/*.json`, or the manifest in `ROOT/.claude-plugin/` or `ROOT/.codex-plugin/`.
    pub fn plugin_root_of(file: &Path) -> Option<&Path> {
        let folder = file.parent()?;
        let name = folder.file_name()?.to_str()?;
        matches!(name, "hooks" | ".claude-plugin" | ".codex-plugin").then(|| folder.parent())?
    }

    /// The folder that the variable `name` stands for, if it names one of this site's.
    pub(crate) fn variable(&self, name: &str) -> Option<&Path> {
        match name {
            "CLAUDE_PROJECT_DIR" => Some(&self.project),
            "CLAUDE_PLUGIN_ROOT" | "PLUGIN_ROOT" => self.plugin_root.as_deref(),
            "HOME" => self.home.as_deref(),
            _ => None,
        }
    }
}
