//! Compiled plugins: native code that only this store may supply.

use std::fs::File;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::{ARTIFACTS, Store, StoreError};
use crate::model::{Digest, Workspace};
use crate::trust::builtin;
use crate::trust::file::{Draft, read_bounded};
use crate::wasm::{Artifact, MAX_PLUGIN_BYTES, PluginError, Setup, StoredArtifact, prepare};

/// Which artifact is wanted, and where the bytes to make it are.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::trust) struct Recipe {
    /// Covers everything that can change the artifact.
    pub key: Digest,
    /// The hash of the approved bytes.
    pub digest: Digest,
    pub builtin: Option<String>,
    /// Where the bytes were read. They serve if the stored ones are lost and these still match.
    pub file: Option<PathBuf>,
}

impl Recipe {
    pub fn file_name(&self) -> String {
        format!("{ARTIFACTS}/{}", self.key)
    }
}

/// One plugin's artifact, and all that it takes to make it.
pub(in crate::trust) struct Build {
    pub store: Store,
    pub recipe: Recipe,
    pub setup: Setup,
    pub workspace: Workspace,
}

impl Build {
    pub fn compile(&self, wasm: &[u8]) -> Result<Artifact, PluginError> {
        prepare(wasm, &self.setup, &self.workspace)
    }

    pub fn save(&self, artifact: &Artifact) -> Result<(), StoreError> {
        let bytes = artifact.as_bytes();
        self.store.create(self.recipe.file_name(), |path| {
            let draft = Draft::new(path, bytes)?;
            draft.file().set_modified(seal(bytes.len() as u64))?;
            draft.commit()
        })
    }

    fn approved_bytes(&self) -> Option<Vec<u8>> {
        let Recipe {
            digest,
            builtin,
            file,
            ..
        } = &self.recipe;
        if let Some(name) = builtin {
            return Some(builtin::find(name)?.bytes.into());
        }
        self.store.blob(*digest).or_else(|| {
            let bytes = read_bounded(file.as_ref()?, MAX_PLUGIN_BYTES as u64).ok()?;
            (Digest::of(&bytes) == *digest).then_some(bytes)
        })
    }
}

impl StoredArtifact for Build {
    fn path(&self) -> Option<PathBuf> {
        let name = self.recipe.file_name();
        let (_, metadata) = self.store.open_file(&name).ok()??;
        (metadata.modified().ok()? == seal(metadata.len())).then(|| self.store.path(name))
    }

    fn take_turn(&self) -> Option<File> {
        self.store.lock(self.recipe.file_name()).ok()
    }

    fn rebuild(&self) -> Result<Artifact, String> {
        let lost = "hookbox's store is damaged, and the approved bytes are lost";
        let wasm = self.approved_bytes().ok_or(lost)?;
        let artifact = self.compile(&wasm).map_err(|error| error.to_string())?;
        if let Err(error) = self.save(&artifact) {
            tracing::warn!("{error}");
        }
        Ok(artifact)
    }
}

/// The modification time of a finished artifact of this size. Hashing an
/// artifact would take longer than a whole `run`, but any later write to it
/// moves this time, and one `stat` shows that.
fn seal(size: u64) -> SystemTime {
    const YEAR_2001: u64 = 978_307_200;
    // Even, because some file systems count in steps of two seconds.
    SystemTime::UNIX_EPOCH + Duration::from_secs(YEAR_2001 + 2 * (size % 100_000_007))
}
