//! Why a file is refused as a plugin.

use crate::model::{Digest, Family, Grant, HookError};

use super::contract::VERSION;
use super::limits::PREPARE_DEADLINE;

/// Why a plugin cannot be loaded. Each message says what to do about it.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum PluginError {
    /// The bytes are not the ones that were expected.
    #[error(
        "its SHA-256 is {actual}, but {expected} was expected; get the right file, or review this one and update the hash"
    )]
    HashMismatch {
        /// The hash that was asked for.
        expected: Digest,
        /// The hash of the bytes.
        actual: Digest,
    },
    /// The bytes are not WebAssembly.
    #[error(
        "it is not a WebAssembly component; give the `plugin.wasm` that `hookbox build` writes"
    )]
    NotWasm,
    /// The bytes are a core module.
    #[error(
        "it is a core WebAssembly module, not a component; build it with `hookbox build` or for the wasm32-wasip2 target"
    )]
    CoreModule,
    /// The component is malformed, or uses a feature that is off.
    #[error("it is not a valid component ({0}); download or build it again")]
    Invalid(String),
    /// The component is past a limit on what is compiled.
    #[error("it has more than {limit} {what}; make it smaller, for example with a release build")]
    TooLarge {
        /// What there is too much of.
        what: &'static str,
        /// How much is allowed.
        limit: usize,
    },
    /// The component was built for another version of the contract.
    #[error(
        "it was built for `{0}`, and this hookbox has version {VERSION} of that interface; rebuild the plugin, or upgrade hookbox"
    )]
    Version(String),
    /// The component imports something that no plugin gets.
    #[error(
        "it imports `{0}`, which hookbox does not offer; build it with only `hookbox:plugin` and WASI 0.2 (without HTTP)"
    )]
    UnknownImport(String),
    /// The component imports something that needs a grant.
    #[error(
        "it imports `{0}` without that grant; add it with `--grant {0}`, or list the grant in the plugin's manifest"
    )]
    Ungranted(Grant),
    /// A grant has no meaning for a plugin.
    #[error("`{0}` is a grant for commands, and a plugin cannot have it; remove the grant")]
    CommandGrant(Grant),
    /// The component exports none of the five families.
    #[error(
        "it exports no hook; export `guardrail`, `middleware`, `injector`, `stop-hook` or `observer` from `hookbox:plugin@{VERSION}` (`hookbox new` shows how)"
    )]
    NoHooks,
    /// The manifest subscribes to a family that the component lacks.
    #[error(
        "its manifest has a [{0}] table, but it exports no {0}; implement it or remove the table"
    )]
    NotExported(Family),
    /// The manifest cannot be read.
    #[error("its manifest is wrong; correct `plugin.toml` and build again: {0}")]
    Manifest(String),
    /// An import or export has the right name and the wrong type.
    #[error(
        "it does not fit `hookbox:plugin@{VERSION}` ({0}); rebuild it against the unchanged WIT"
    )]
    Mismatch(String),
    /// Instantiating the component, or its `init`, failed.
    #[error("while starting, it {0}; check its `config` and `limits`, or tell its author")]
    Init(HookError),
    /// Compiling took too long.
    #[error(
        "it took more than {PREPARE_DEADLINE:?} to compile; make it smaller, for example with a release build"
    )]
    TooSlow,
    /// A stored artifact was unusable, and could not be made again.
    #[error("its compiled form is missing or damaged, and rebuilding it failed: {0}")]
    Rebuild(String),
    /// The host could not set up or load native code.
    #[error("the WebAssembly runtime failed: {0}")]
    Runtime(String),
}

impl PluginError {
    pub(super) fn runtime(cause: impl std::fmt::Display) -> Self {
        Self::Runtime(format!("{cause:#}"))
    }
}
