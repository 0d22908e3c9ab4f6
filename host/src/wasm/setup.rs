//! What a plugin is given.

use super::Limits;
use crate::model::{Grants, Json};
use crate::sandbox::Protected;

/// All that a plugin runs with, beside its code.
#[derive(Debug, Clone)]
pub(crate) struct Setup {
    /// A JSON object.
    pub config: Json,
    pub grants: Grants,
    pub limits: Limits,
    /// What its file grants do not reach.
    pub protected: Protected,
}

impl Default for Setup {
    fn default() -> Self {
        Self {
            config: Json::object([]),
            grants: Grants::new(),
            limits: Limits::default(),
            protected: Protected::default(),
        }
    }
}

/// Tells artifacts of different builds apart. It changes with wasmtime's major
/// version, the engine's settings and the way that snapshots are taken.
#[cfg(feature = "cli")]
const ARTIFACT_FORMAT: &str = concat!(env!("CARGO_PKG_VERSION"), "-wasmtime48-1");

#[cfg(feature = "cli")]
impl Setup {
    /// A name for the artifact of the plugin with hash `wasm`, in this build of
    /// hookbox. It covers all that can change the artifact.
    pub(crate) fn artifact_key(&self, wasm: &crate::model::Digest) -> crate::model::Digest {
        let terms =
            postcard::to_stdvec(&(&self.grants, &self.limits)).expect("plain data serializes");
        let format = [
            ARTIFACT_FORMAT,
            std::env::consts::ARCH,
            self.config.as_str(),
        ]
        .map(str::as_bytes);
        crate::model::Digest::of_parts(format.into_iter().chain([&wasm.as_bytes()[..], &terms]))
    }
}
