//! Compiled plugins. They are native code, so only this crate's own are ever loaded.

#[cfg(feature = "cli")]
use std::path::PathBuf;
use std::sync::Arc;

use wasmtime::Engine;
use wasmtime::component::Component;

use super::PluginError;

/// A plugin after `init`, compiled for this machine.
#[derive(Clone)]
pub(crate) struct Artifact(Arc<Vec<u8>>);

impl Artifact {
    pub(super) fn of(component: &Component) -> Result<Self, PluginError> {
        component
            .serialize()
            .map(|bytes| Self(bytes.into()))
            .map_err(PluginError::runtime)
    }

    /// What to store, in a file that is replaced and never changed in place.
    pub(crate) fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    #[allow(unsafe_code)]
    fn load(&self, engine: &Engine) -> Result<Component, PluginError> {
        // SAFETY: an `Artifact` only ever holds the output of `Component::serialize`.
        unsafe { Component::deserialize(engine, self.as_bytes()) }.map_err(PluginError::runtime)
    }
}

/// An artifact in the user's private store.
#[cfg(feature = "cli")]
pub(crate) trait StoredArtifact: Send + Sync + 'static {
    /// The file, if it is there and whole. Nothing but [`Artifact::as_bytes`] may
    /// have been written there, and nobody else may be able to write there.
    fn path(&self) -> Option<PathBuf>;

    /// Waits until no other process is rebuilding it, and keeps them out while the result lives.
    fn take_turn(&self) -> Option<std::fs::File>;

    /// Prepares the plugin again from its approved bytes, and stores the result
    /// if it can. This is called when the file is missing, damaged or outdated.
    fn rebuild(&self) -> Result<Artifact, String>;
}

/// Where a plugin's code comes from when it is first called.
#[derive(Clone)]
pub(super) enum Code {
    InMemory(Artifact),
    #[cfg(feature = "cli")]
    Stored(Arc<dyn StoredArtifact>),
}

impl Code {
    #[allow(unsafe_code)]
    pub(super) fn load(&self, engine: &Engine) -> Result<Component, PluginError> {
        match self {
            Self::InMemory(artifact) => artifact.load(engine),
            #[cfg(feature = "cli")]
            Self::Stored(stored) => {
                let mapped = || {
                    let path = stored.path()?;
                    // SAFETY: `StoredArtifact::path` promises a file from `Component::serialize`
                    // that is not changed while it is mapped. wasmtime refuses other versions' files.
                    unsafe { Component::deserialize_file(engine, path) }
                        .inspect_err(|error| tracing::debug!("an artifact is outdated: {error:#}"))
                        .ok()
                };
                if let Some(component) = mapped() {
                    return Ok(component);
                }
                let _turn = stored.take_turn();
                let rebuilt = || stored.rebuild().map_err(PluginError::Rebuild)?.load(engine);
                mapped().map_or_else(rebuilt, Ok)
            }
        }
    }
}
