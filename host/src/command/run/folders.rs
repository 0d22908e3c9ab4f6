//! The folders that a handler may write with no grant.

use std::fs::DirBuilder;
use std::io::Write;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::CommandHandler;
use crate::engine::Call;
use crate::model::Digest;
use crate::sandbox::{SandboxError, resolve};

/// One call's folders, which exist and are free of links.
pub(super) struct Folders {
    /// Shared by the handlers of one hooks file in one session.
    pub temp: PathBuf,
    /// Shared by the handlers of one hooks file, for good.
    pub data: PathBuf,
    /// Holds code, such as bytecode and downloaded packages. Only handlers with
    /// equal grants share it, so none can plant code for one that may do more.
    pub cache: PathBuf,
    session: PathBuf,
}

impl Folders {
    pub(super) fn make(handler: &CommandHandler, call: &Call) -> Result<Self, SandboxError> {
        let session = call.session_folder();
        let session = resolve(&session.map_err(SandboxError::setup("make a temp folder"))?);
        let file = Digest::of(handler.file.as_os_str().as_encoded_bytes());
        let grants = Digest::of_parts(handler.grants.iter().map(ToString::to_string));
        let lasting = handler.runner.data.as_deref();
        let lasting = lasting.map_or_else(|| session.join("data"), resolve);
        let folders = Self {
            temp: session.join(format!("{file:.20}")),
            data: lasting.join(format!("{file:.32}/data")),
            cache: lasting.join(format!("{file:.32}/cache-{grants:.32}")),
            session,
        };
        let all = [&folders.temp, &folders.data, &folders.cache];
        for folder in all.into_iter().filter(|folder| !folder.is_dir()) {
            let made = DirBuilder::new().recursive(true).mode(0o700).create(folder);
            made.map_err(cannot_prepare(folder))?;
        }
        Ok(folders)
    }

    /// A file that holds `text` for the rest of the session, outside all that handlers write.
    pub(super) fn publish(&self, text: &str) -> Result<PathBuf, SandboxError> {
        let path = self.session.join(format!("{:.32}.txt", Digest::of(text)));
        let write = || {
            let mut draft = NamedTempFile::new_in(&self.session)?;
            draft.write_all(text.as_bytes())?;
            // Replacing it would void the rule that a running handler has for it.
            match draft.persist_noclobber(&path) {
                Err(failure) if !path.exists() => Err(failure.error),
                _ => Ok(()),
            }
        };
        if !path.exists() {
            write().map_err(cannot_prepare(&path))?;
        }
        Ok(path)
    }
}

fn cannot_prepare(path: &Path) -> impl FnOnce(std::io::Error) -> SandboxError {
    |source| SandboxError::Path {
        path: path.into(),
        source,
    }
}
