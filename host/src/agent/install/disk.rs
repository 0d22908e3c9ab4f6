//! Reads and replaces files that belong to someone else.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use super::InstallError;

/// The largest file that is read, in bytes.
const MAX_BYTES: u64 = 16 << 20;
/// As many as the kernel follows.
const MAX_LINKS: usize = 40;

pub(super) const PRIVATE: u32 = 0o600;
pub(super) const PUBLIC: u32 = 0o644;

pub(super) fn failed(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> InstallError {
    let path = path.to_owned();
    move |cause| InstallError::Io {
        action,
        path,
        cause,
    }
}

/// The text at `path`, or `None` if nothing is there.
pub(super) fn read(path: &Path) -> Result<Option<String>, InstallError> {
    let attempt = || {
        let metadata = fs::metadata(path)?;
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        } else if metadata.len() > MAX_BYTES {
            return Err(io::Error::other("it is larger than the limit of 16 MiB"));
        }
        io::read_to_string(File::open(path)?.take(MAX_BYTES))
    };
    match attempt() {
        Err(e) if matches!(e.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        result => result.map(Some).map_err(failed("read", path)),
    }
}

/// The file that `path` links to, whether or not it exists yet.
pub(super) fn target(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let Ok(link) = fs::read_link(&path) else {
            break;
        };
        path.pop();
        path.push(link);
    }
    path
}

/// Creates `folder` and its parents, open to whoever may read a file of `mode`.
fn create_folder(folder: &Path, mode: u32) -> io::Result<()> {
    if let Some(parent) = folder.parent().filter(|_| !folder.is_dir()) {
        create_folder(parent, mode)?;
        fs::create_dir_all(folder)?;
        fs::set_permissions(folder, Permissions::from_mode(mode | (mode & 0o444) >> 2))?;
    }
    Ok(())
}

/// Replaces the file in one step. A link stays a link, and a file keeps its mode
/// and owner. A new file gets `mode`.
pub(super) fn write(path: &Path, text: &str, mode: u32) -> Result<(), InstallError> {
    let target = target(path);
    let attempt = || {
        let folder = target.parent().ok_or(ErrorKind::InvalidInput)?;
        create_folder(folder, mode)?;
        // A fixed name, so that the next run clears up after one that was killed.
        let draft = folder.join(".hookbox-draft");
        fs::remove_file(&draft).ok();
        let mut file = tempfile::Builder::new()
            .prefix(".hookbox-draft")
            .rand_bytes(0)
            .tempfile_in(folder)?;
        file.write_all(text.as_bytes())?;
        let mut permissions = Permissions::from_mode(mode);
        if let Ok(old) = fs::metadata(&target) {
            // Only root can give a file away, and only root needs to.
            fchown(&file, Some(old.uid()), Some(old.gid())).ok();
            permissions = old.permissions();
        }
        file.as_file().set_permissions(permissions)?;
        file.as_file().sync_all()?;
        file.persist(&target)?;
        File::open(folder)?.sync_all()
    };
    attempt().map_err(failed("write", path))
}

/// Removes the file, but not a link to it.
pub(super) fn remove(path: &Path) -> Result<(), InstallError> {
    match fs::remove_file(target(path)) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        result => result.map_err(failed("remove", path)),
    }
}

/// Waits for sole use of `folder`, which lasts while the result is held.
pub(super) fn lock(folder: &Path, mode: u32) -> Result<File, InstallError> {
    let attempt = || {
        create_folder(folder, mode)?;
        let handle = File::open(folder)?;
        handle.lock()?;
        Ok(handle)
    };
    attempt().map_err(failed("lock", folder))
}
