//! Slots in files, shared between processes.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::model::Digest;

/// A backstop for a holder that is stuck. One that dies releases its lock at once.
const MAX_LOCK_WAIT: Duration = Duration::from_secs(60);
const LOCK_POLL: Duration = Duration::from_millis(1);
/// How long a session that never ended is kept after its last write.
const MAX_IDLE: Duration = Duration::from_secs(7 * 24 * 3600);

pub struct Files {
    folder: PathBuf,
}

pub struct Locked {
    path: PathBuf,
    _lock: File,
}

impl Files {
    /// The id comes from outside, so only its hash goes into a path.
    pub fn new(root: &Path, session: &str) -> Self {
        Self {
            folder: root.join(format!("{:.32}", Digest::of(session))),
        }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn slot_path(&self, name: &str) -> PathBuf {
        self.folder.join(format!("{name}.json"))
    }

    pub async fn lock(&self, name: &str) -> io::Result<Locked> {
        let path = self.slot_path(name);
        create_private_folder(&self.folder)?;
        // A write replaces the slot's file, so the lock needs a file of its own.
        let lock = File::create(path.with_extension("lock")).map_err(|error| at(&path, error))?;
        let started = Instant::now();
        // Polling, unlike a blocked thread, ends when the call is cancelled.
        while let Err(error) = lock.try_lock() {
            match error {
                TryLockError::WouldBlock if started.elapsed() < MAX_LOCK_WAIT => {
                    tokio::time::sleep(LOCK_POLL).await
                }
                error => return Err(at(&path, error.into())),
            }
        }
        Ok(Locked { path, _lock: lock })
    }

    pub fn clear(&self) {
        remove(&self.folder);
    }

    pub fn sweep(&self) {
        let sessions = self
            .folder
            .parent()
            .and_then(|root| fs::read_dir(root).ok());
        for session in sessions.into_iter().flatten().flatten() {
            let name = session.file_name();
            let is_ours =
                name.len() == 32 && name.as_encoded_bytes().iter().all(u8::is_ascii_hexdigit);
            let idle = || session.metadata().ok()?.modified().ok()?.elapsed().ok();
            if is_ours
                && session.path() != self.folder
                && idle().is_some_and(|idle| idle > MAX_IDLE)
            {
                remove(&session.path());
            }
        }
    }
}

impl Locked {
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn write(&self, bytes: &[u8]) -> io::Result<()> {
        let draft = self.path.with_extension("new");
        let written = fs::write(&draft, bytes).and_then(|()| fs::rename(&draft, &self.path));
        written.map_err(|error| at(&self.path, error))
    }
}

pub fn read<T>(path: &Path, decode: fn(Option<Vec<u8>>) -> io::Result<T>) -> io::Result<T> {
    match fs::read(path) {
        Ok(bytes) => decode(Some(bytes)).map_err(|error| {
            let problem = format!("it is damaged ({error}); delete it to start afresh");
            at(path, io::Error::new(ErrorKind::InvalidData, problem))
        }),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            decode(None)
        }
        Err(error) => Err(at(path, error)),
    }
}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder
        .recursive(true)
        .create(path)
        .map_err(|error| at(path, error))
}

/// What cannot be removed now is tried again by a later sweep.
fn remove(folder: &Path) {
    if let Err(error) = fs::remove_dir_all(folder) {
        tracing::debug!(folder = %folder.display(), %error, "session folder not removed");
    }
}

fn at(path: &Path, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}
