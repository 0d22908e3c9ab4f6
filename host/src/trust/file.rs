//! Reading and replacing files that someone else may control.

use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::path::Path;

use rustix::fs::{Mode, OFlags};
use tempfile::NamedTempFile;

/// Opens `path` for reading without waiting, even if it is a pipe.
pub(super) fn open(path: &Path) -> io::Result<File> {
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
    Ok(rustix::fs::open(path, flags, Mode::empty())?.into())
}

/// Reads a regular file of at most `limit` bytes.
pub(super) fn read_bounded(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let file = open(path)?;
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let too_large = || io::Error::other(format!("it is larger than the limit of {limit} bytes"));
    if metadata.len() > limit {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    file.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        return Err(too_large());
    }
    Ok(bytes)
}

/// Whether `error` says that nothing is at the path.
pub(super) fn is_absent(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
    )
}

/// The next content of a file, which replaces the old in one step or not at all.
#[derive(Debug)]
pub(super) struct Draft<'a> {
    temporary: NamedTempFile,
    path: &'a Path,
    folder: &'a Path,
}

impl<'a> Draft<'a> {
    /// Writes `bytes` beside `path`, readable by the owner alone.
    pub fn new(path: &'a Path, bytes: &[u8]) -> io::Result<Self> {
        Self::make(path, bytes, |folder| {
            NamedTempFile::with_prefix_in(".hookbox-", folder)
        })
    }

    /// Like [`Self::new`], for a caller that holds the ledger's lock. The name is
    /// fixed, so that the next writer clears up after one that was killed.
    pub fn under_lock(path: &'a Path, bytes: &[u8]) -> io::Result<Self> {
        const NAME: &str = ".hookbox-config-draft";
        Self::make(path, bytes, |folder| {
            fs::remove_file(folder.join(NAME)).ok();
            tempfile::Builder::new()
                .prefix(NAME)
                .rand_bytes(0)
                .tempfile_in(folder)
        })
    }

    fn make(
        path: &'a Path,
        bytes: &[u8],
        create: impl FnOnce(&Path) -> io::Result<NamedTempFile>,
    ) -> io::Result<Self> {
        let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
        let mut temporary = create(folder)?;
        temporary.as_file_mut().write_all(bytes)?;
        Ok(Self {
            temporary,
            path,
            folder,
        })
    }

    pub fn file(&self) -> &File {
        self.temporary.as_file()
    }

    pub fn with_permissions(self, permissions: Permissions) -> io::Result<Self> {
        self.file().set_permissions(permissions)?;
        Ok(self)
    }

    /// Replaces the file, so that the change survives a power cut.
    pub fn commit(self) -> io::Result<()> {
        let folder = self.folder;
        self.file().sync_all()?;
        self.commit_unsynced()?;
        File::open(folder)?.sync_all()
    }

    /// Replaces a file that carries a checksum and can be made again.
    pub fn commit_unsynced(self) -> io::Result<()> {
        self.temporary.persist(self.path)?;
        Ok(())
    }
}
