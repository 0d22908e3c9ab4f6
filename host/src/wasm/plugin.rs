//! The library's way from a plugin's bytes to a hook.

use std::sync::Arc;

use super::artifact::Code;
use super::{Artifact, Limits, PluginError, Runtime, Setup, inspect, prepare};
use crate::engine::Hook;
use crate::model::{Digest, Grant, Json, Subscriptions, Workspace};
use crate::sandbox::Protected;

/// A plugin and the terms on which it is to run. It gets only the grants and
/// limits that are named here, whatever its manifest asks for.
///
/// ```no_run
/// # async fn example() -> Result<(), Box<dyn std::error::Error>> {
/// use hookbox::{Grant, Host, Plugin, Runtime};
///
/// let sha256 = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08".parse()?;
/// let hook = Plugin::new(std::fs::read("plugin.wasm")?, sha256)
///     .config(serde_json::json!({ "registries": ["npm"] }))
///     .grant([Grant::Rewrite])
///     .load(&Runtime::pooled())
///     .await?;
/// let host = Host::builder().hook(hook).build();
/// # Ok(()) }
/// ```
#[must_use]
pub struct Plugin {
    wasm: Vec<u8>,
    expected: Option<Digest>,
    setup: Setup,
    workspace: Workspace,
}

/// A compiled plugin, from which any number of hooks can be made.
#[derive(Clone)]
pub struct PreparedPlugin {
    name: String,
    digest: Digest,
    subscriptions: Subscriptions,
    setup: Arc<Setup>,
    artifact: Artifact,
}

impl Plugin {
    /// A plugin that loads only if its bytes have this SHA-256.
    pub fn new(wasm: impl Into<Vec<u8>>, sha256: Digest) -> Self {
        Self {
            expected: Some(sha256),
            ..Self::unpinned(wasm)
        }
    }

    /// A plugin that loads whatever its bytes are. Loading it logs a warning.
    pub fn unpinned(wasm: impl Into<Vec<u8>>) -> Self {
        Self {
            wasm: wasm.into(),
            expected: None,
            setup: Setup::default(),
            workspace: Workspace::default(),
        }
    }

    /// Sets its configuration, a JSON object.
    pub fn config(mut self, config: impl Into<Json>) -> Self {
        self.setup.config = config.into();
        self
    }

    /// Adds grants. [`Inspection::grants`](super::Inspection::grants) has those that it asks for.
    pub fn grant(mut self, grants: impl IntoIterator<Item = Grant>) -> Self {
        self.setup.grants.extend(grants);
        self
    }

    /// Sets its budgets. [`Inspection::limits`](super::Inspection::limits) has those that it asks for.
    pub fn limits(mut self, limits: Limits) -> Self {
        self.setup.limits = limits;
        self
    }

    /// Keeps the host's own files out of reach of its `read=` and `write=` grants.
    pub fn protect(mut self, protected: Protected) -> Self {
        self.setup.protected = protected;
        self
    }

    /// Sets the folders in which `init` is tried out. A call has those of its session.
    pub fn workspace(mut self, workspace: Workspace) -> Self {
        self.workspace = workspace;
        self
    }

    /// Checks, compiles and initialises it on another thread, and makes a hook of it.
    pub async fn load(self, runtime: &Runtime) -> Result<Hook, PluginError> {
        let prepared = tokio::task::spawn_blocking(|| self.prepare()).await;
        Ok(prepared.map_err(PluginError::runtime)??.hook(runtime))
    }

    /// Checks, compiles and initialises it. This blocks, for seconds if it is large.
    pub fn prepare(self) -> Result<PreparedPlugin, PluginError> {
        let digest = Digest::of(&self.wasm);
        match self.expected {
            Some(expected) if expected != digest => {
                return Err(PluginError::HashMismatch {
                    expected,
                    actual: digest,
                });
            }
            Some(_) => {}
            None => {
                tracing::warn!(sha256 = %digest, "loading a plugin that is not pinned to a hash")
            }
        }
        let inspection = inspect(&self.wasm)?;
        Ok(PreparedPlugin {
            name: inspection
                .manifest
                .map_or_else(|| format!("plugin-{digest:.12}"), |manifest| manifest.name),
            digest,
            subscriptions: inspection.subscriptions,
            artifact: prepare(&self.wasm, &self.setup, &self.workspace)?,
            setup: Arc::new(self.setup),
        })
    }
}

impl PreparedPlugin {
    /// A hook that is named by the manifest, or else by the hash. Each hook has
    /// its own share of a pool, so make one for each tenant.
    pub fn hook(&self, runtime: &Runtime) -> Hook {
        let code = Code::InMemory(self.artifact.clone());
        // State belongs to a name and a source, so no plugin gets another's by taking its name.
        (runtime.hook(
            &self.name,
            self.subscriptions.clone(),
            self.setup.clone(),
            code,
        ))
        .described(|info| info.source = format!("sha256:{}", self.digest))
    }
}
