//! What can be said about a hook without running it.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::seam::named_enum;

named_enum! {
    /// Who declared a hook. Hooks run in this order.
    Layer {
        /// The machine's administrator.
        Managed = "managed",
        /// The user, or the embedding host.
        User = "user",
        /// The project.
        Project = "project",
        /// One run.
        Run = "run",
    }
}

named_enum! {
    /// What a hook is made of.
    HookKind {
        /// The host's own Rust code.
        Native = "native",
        /// A WASI component.
        Plugin = "plugin",
        /// A `hooks.json` command.
        Command = "command",
        /// A `hooks.json` call to an MCP tool.
        McpTool = "mcp_tool",
    }
}

named_enum! {
    /// Whether a hook may run.
    TrustState {
        /// Runs, and needs no approval.
        Managed = "managed",
        /// Runs as it was approved.
        Trusted = "trusted",
        /// Has a change that awaits approval. What was approved still runs, if it exists.
        Modified = "modified",
        /// Was never approved, and does not run.
        Untrusted = "untrusted",
        /// Was switched off.
        Disabled = "disabled",
    }
}

/// What a failure does, where the family leaves a choice.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OnFailure {
    /// Refuse the event.
    Block,
    /// Report the failure and go on.
    #[serde(alias = "continue")]
    Warn,
}

/// A hook's identity, as lists and records show it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct HookInfo {
    /// The name that messages use.
    pub name: String,
    /// What it is made of.
    pub kind: HookKind,
    /// Who declared it.
    pub layer: Layer,
    /// Where it came from, such as a path or URL.
    pub source: String,
    /// Whether it may run.
    pub state: TrustState,
    /// What to show while it runs.
    pub status_message: Option<String>,
}

impl HookInfo {
    /// Whether the hook is called at all.
    pub fn is_runnable(&self) -> bool {
        !matches!(self.state, TrustState::Untrusted | TrustState::Disabled)
    }
}
