//! The user's private store.
//!
//! ```text
//! approvals.json   what was approved; the only file that is ever rewritten for good
//! blobs/           approved bytes, named by their hash
//! artifacts/       compiled plugins
//! plans/, pins/    caches, which `run` makes again when they are missing
//! ```

mod artifact;
pub(super) mod frame;
mod sweep;

use std::fs::{self, DirBuilder, File, Metadata, OpenOptions};
use std::io::{self, Read};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

pub(super) use self::artifact::{Build, Recipe};
use super::Places;
use super::config::FILE_NAME;
use super::file::{self, Draft, is_absent};
use crate::model::Digest;
use crate::sandbox::{Protected, resolve};

pub(super) const LEDGER: &str = "approvals.json";
pub(super) const BLOBS: &str = "blobs";
pub(super) const PLANS: &str = "plans";
pub(super) const PINS: &str = "pins";
const ARTIFACTS: &str = "artifacts";

/// Why the store cannot be used.
#[derive(Debug, thiserror::Error)]
pub(crate) enum StoreError {
    #[error(
        "others can write {0:?} in hookbox's store, so it cannot be trusted; run `chmod -R go-rwx` on the store"
    )]
    Exposed(PathBuf),
    #[error(
        "{0:?} in hookbox's store belongs to another user, so it cannot be trusted; delete it and run `hookbox trust`"
    )]
    Foreign(PathBuf),
    #[error(
        "hookbox's store {store:?} is inside the project {project:?}, which could then approve its own code; \
         move it with XDG_DATA_HOME or --store"
    )]
    InsideProject { store: PathBuf, project: PathBuf },
    #[error(
        "hookbox's store is damaged: {path:?} {problem}; run `hookbox trust` to approve your hooks again"
    )]
    Damaged {
        path: PathBuf,
        problem: &'static str,
    },
    #[error("hookbox's store was written by a newer hookbox ({0:?}); upgrade hookbox")]
    Newer(PathBuf),
    #[error(
        "cannot read {path:?} in hookbox's store: {cause}; mend that, or choose another store with --store"
    )]
    Read { path: PathBuf, cause: io::Error },
    #[error(
        "cannot write {path:?} in hookbox's store: {cause}; make room there, or make it writable"
    )]
    Write { path: PathBuf, cause: io::Error },
}

/// A folder that only this user can change. It need not exist yet.
#[derive(Clone, Debug)]
pub(super) struct Store {
    root: PathBuf,
    /// The project that it lies in. Such a store reads as empty, and is never written.
    inside: Option<PathBuf>,
}

impl Store {
    /// The store, as seen from the folder `start`, which is free of links.
    pub fn open(places: &Places, start: &Path) -> Result<Self, StoreError> {
        let root = resolve(&places.store);
        let inside = enclosing_project(&root, start, &places.home);
        let store = Self { root, inside };
        if store.inside.is_some() {
            // Ignoring approvals would open gates. With none there, nothing is lost.
            if store.path(LEDGER).exists() {
                store.check_place()?;
            }
            return Ok(store);
        }
        // In a folder that others can enter, each part has to keep them out by itself.
        if check(&store.root)?.is_some_and(|root| root.mode() & 0o077 != 0) {
            for part in [BLOBS, ARTIFACTS, PLANS, PINS] {
                check(&store.path(part))?;
            }
        }
        Ok(store)
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.root.join(name)
    }

    /// Keeps the store out of every hook's reach.
    pub fn protected(&self) -> Protected {
        Protected::default().hide(&self.root)
    }

    /// Whether there is anything called `name`.
    pub fn has(&self, name: &str) -> bool {
        self.inside.is_none() && self.path(name).exists()
    }

    /// Opens a file that nobody else can have written, if there is one.
    pub fn open_file(
        &self,
        name: impl AsRef<Path>,
    ) -> Result<Option<(File, Metadata)>, StoreError> {
        if self.inside.is_some() {
            return Ok(None);
        }
        let path = self.path(name);
        match file::open(&path).and_then(|file| Ok((file.metadata()?, file))) {
            Ok((metadata, file)) => Ok(Some((file, private(&path, metadata)?))),
            Err(error) if is_absent(&error) => Ok(None),
            Err(cause) => Err(StoreError::Read { path, cause }),
        }
    }

    pub fn read(&self, name: impl AsRef<Path>) -> Result<Option<Vec<u8>>, StoreError> {
        let Some((mut file, _)) = self.open_file(&name)? else {
            return Ok(None);
        };
        let mut bytes = Vec::new();
        match file.read_to_end(&mut bytes) {
            Ok(_) => Ok(Some(bytes)),
            Err(cause) => Err(StoreError::Read {
                path: self.path(name),
                cause,
            }),
        }
    }

    /// Replaces a file in one step, and waits until it is on the disk.
    pub fn write(&self, name: impl AsRef<Path>, bytes: &[u8]) -> Result<(), StoreError> {
        self.create(name, |path| Draft::new(path, bytes)?.commit())
    }

    /// Replaces a file that is checked when it is read, and that nothing depends on.
    pub fn write_cache(&self, name: impl AsRef<Path>, bytes: &[u8]) -> Result<(), StoreError> {
        self.create(name, |path| Draft::new(path, bytes)?.commit_unsynced())
    }

    /// The bytes with this hash, unless they are missing or damaged.
    pub fn blob(&self, digest: Digest) -> Option<Vec<u8>> {
        let bytes = self.read(blob_name(digest)).ok()??;
        (Digest::of(&bytes) == digest).then_some(bytes)
    }

    /// Keeps `bytes` under their hash.
    pub fn put_blob(&self, bytes: &[u8]) -> Result<Digest, StoreError> {
        let (digest, is_there) = self.look_up(bytes);
        if !is_there {
            self.write(blob_name(digest), bytes)?;
        }
        Ok(digest)
    }

    /// Keeps a script for a later diff. A pin can have thousands, so none is waited for.
    pub fn put_script(&self, bytes: &[u8]) -> Result<(), StoreError> {
        match self.look_up(bytes) {
            (digest, false) => self.write_cache(blob_name(digest), bytes),
            (_, true) => Ok(()),
        }
    }

    /// Waits for the lock called `name`. Closing the file, or dying, releases it.
    pub fn lock(&self, name: impl AsRef<Path>) -> Result<File, StoreError> {
        self.create(name.as_ref().with_extension("lock"), |path| {
            let file = OpenOptions::new()
                .append(true)
                .create(true)
                .mode(0o600)
                .open(path)?;
            file.lock()?;
            Ok(file)
        })
    }

    fn look_up(&self, bytes: &[u8]) -> (Digest, bool) {
        let digest = Digest::of(bytes);
        let stored = self.read(blob_name(digest));
        (
            digest,
            stored.is_ok_and(|stored| stored.as_deref() == Some(bytes)),
        )
    }

    fn create<T>(
        &self,
        name: impl AsRef<Path>,
        make: impl FnOnce(&Path) -> io::Result<T>,
    ) -> Result<T, StoreError> {
        self.check_place()?;
        let path = self.path(name);
        let folder = path.parent().unwrap_or(&self.root);
        let made = DirBuilder::new().recursive(true).mode(0o700).create(folder);
        made.and_then(|()| make(&path))
            .map_err(|cause| StoreError::Write { path, cause })
    }

    fn check_place(&self) -> Result<(), StoreError> {
        let store = self.root.clone();
        (self.inside.clone()).map_or(Ok(()), |project| {
            Err(StoreError::InsideProject { store, project })
        })
    }
}

pub(super) fn blob_name(digest: Digest) -> String {
    format!("{BLOBS}/{digest}")
}

/// The metadata of `path`, if it exists and nobody else can change it.
fn check(path: &Path) -> Result<Option<Metadata>, StoreError> {
    match fs::metadata(path) {
        Ok(metadata) => private(path, metadata).map(Some),
        Err(error) if is_absent(&error) => Ok(None),
        Err(cause) => Err(StoreError::Read {
            path: path.into(),
            cause,
        }),
    }
}

fn private(path: &Path, metadata: Metadata) -> Result<Metadata, StoreError> {
    if metadata.uid() != rustix::process::geteuid().as_raw() {
        Err(StoreError::Foreign(path.into()))
    } else if metadata.mode() & 0o022 != 0 {
        Err(StoreError::Exposed(path.into()))
    } else {
        Ok(metadata)
    }
}

/// The project around `start` that also holds `store`. The home folder holds
/// every store, and starting there does not make it someone else's project.
fn enclosing_project(store: &Path, start: &Path, home: &Path) -> Option<PathBuf> {
    let is_usual = |folder: &Path| {
        let holds_usual_store = |home: &Path| home.join(".local/share").starts_with(folder);
        holds_usual_store(home) || holds_usual_store(&resolve(home))
    };
    let is_project = |folder: &&Path| {
        *folder == start
            || [".git", FILE_NAME]
                .iter()
                .any(|mark| folder.join(mark).exists())
    };
    let shared = start.ancestors().filter(|folder| store.starts_with(folder));
    shared
        .take_while(|folder| !is_usual(folder))
        .find(is_project)
        .map(Into::into)
}
