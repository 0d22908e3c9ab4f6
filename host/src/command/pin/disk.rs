//! Reads the file system, and keeps a witness of everything that it was asked.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File, FileType, Metadata};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rustix::fs::{Access, Mode, OFlags};
use serde::{Deserialize, Serialize};

use super::{PinError, PinnedFile};
use crate::model::Digest;

pub(super) const MAX_PATHS: usize = 100_000;
pub(super) const MAX_FILE_BYTES: u64 = 256 << 20;

/// Identifies one state of a file without reading it.
///
/// Size and mtime can be forged, but the kernel alone sets ctime, and a
/// replaced file has another inode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Stamp {
    Settled {
        device: u64,
        inode: u64,
        size: u64,
        modified: (i64, i64),
        changed: (i64, i64),
    },
    /// Changed so recently that a further edit could get the same ctime.
    Racy,
}

impl Stamp {
    /// The state of the file at `path`, if it can be seen.
    #[cfg(feature = "cli")]
    pub fn of(path: &Path) -> Option<Self> {
        let now = SystemTime::now();
        Some(Self::new(&fs::metadata(path).ok()?, now))
    }

    fn new(metadata: &Metadata, now: SystemTime) -> Self {
        // Kernels stamp files from a clock that ticks at least every 10 ms, and
        // file systems without fractions round by up to two seconds.
        let tick = Duration::from_millis(if metadata.ctime_nsec() == 0 {
            2_100
        } else {
            25
        });
        let changed = Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32);
        match now.duration_since(UNIX_EPOCH) {
            Ok(now) if changed + tick < now => Self::settled(metadata),
            _ => Self::Racy,
        }
    }

    fn settled(metadata: &Metadata) -> Self {
        Self::Settled {
            device: metadata.dev(),
            inode: metadata.ino(),
            size: metadata.size(),
            modified: (metadata.mtime(), metadata.mtime_nsec()),
            changed: (metadata.ctime(), metadata.ctime_nsec()),
        }
    }

    pub fn holds_for(self, path: &Path) -> bool {
        fs::metadata(path).is_ok_and(|metadata| Self::settled(&metadata) == self)
    }
}

/// A fact about one path.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Witness {
    Is(PathBuf, Kind),
    Unchanged(PathBuf, Stamp),
    ResolvesTo(PathBuf, PathBuf),
}

impl Witness {
    pub fn holds(&self) -> bool {
        match self {
            Self::Is(path, kind) => Kind::at(path) == *kind,
            Self::Unchanged(path, stamp) => stamp.holds_for(path),
            Self::ResolvesTo(path, real) => path.canonicalize().is_ok_and(|now| now == *real),
        }
    }
}

/// What a path leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Kind {
    Absent,
    Folder,
    /// Anything else, so that a pipe put in a script's place is refused, not overlooked.
    File,
}

impl Kind {
    fn at(path: &Path) -> Self {
        match fs::metadata(path) {
            Ok(metadata) if metadata.is_dir() => Self::Folder,
            Ok(_) => Self::File,
            Err(_) => Self::Absent,
        }
    }
}

type Listing = Rc<[(PathBuf, FileType)]>;

pub(super) struct Disk<'a> {
    /// Taken before any file is looked at, so that no stamp seems older than it is.
    started: SystemTime,
    hashed_before: HashMap<&'a Path, &'a PinnedFile>,
    kinds: BTreeMap<PathBuf, Kind>,
    listings: HashMap<PathBuf, Listing>,
    witnesses: Vec<Witness>,
    paths_seen: usize,
}

impl<'a> Disk<'a> {
    pub fn new(hashed_before: &'a [PinnedFile]) -> Self {
        Self {
            started: SystemTime::now(),
            hashed_before: hashed_before
                .iter()
                .map(|file| (file.path.as_path(), file))
                .collect(),
            kinds: BTreeMap::new(),
            listings: HashMap::new(),
            witnesses: Vec::new(),
            paths_seen: 0,
        }
    }

    /// The witnesses, less those that the stamps of `is_pinned` files make needless.
    pub fn into_witnesses(mut self, is_pinned: impl Fn(&Path) -> bool) -> Vec<Witness> {
        self.kinds
            .retain(|path, _| !is_pinned(path) && !self.listings.contains_key(path));
        self.witnesses.extend(
            self.kinds
                .into_iter()
                .map(|(path, kind)| Witness::Is(path, kind)),
        );
        self.witnesses
    }

    fn admit(&mut self, path: &Path) -> Result<(), PinError> {
        self.paths_seen += 1;
        if self.paths_seen > MAX_PATHS {
            return Err(PinError::TooLarge(path.to_owned()));
        }
        match path.to_str() {
            Some(_) => Ok(()),
            None => Err(unreadable(path)(io::Error::other("its name is not UTF-8"))),
        }
    }

    pub fn kind(&mut self, path: &Path) -> Result<Kind, PinError> {
        if let Some(kind) = self.kinds.get(path) {
            return Ok(*kind);
        }
        self.admit(path)?;
        Ok(*self.kinds.entry(path.to_owned()).or_insert(Kind::at(path)))
    }

    /// `path` with every link followed.
    pub fn resolve(&mut self, path: &Path) -> Result<PathBuf, PinError> {
        let real = path.canonicalize().map_err(unreadable(path))?;
        if real != path {
            self.admit(&real)?;
            self.witnesses
                .push(Witness::ResolvesTo(path.to_owned(), real.clone()));
        }
        Ok(real)
    }

    pub fn stamp(&mut self, path: &Path) -> Result<Stamp, PinError> {
        self.admit(path)?;
        Ok(Stamp::new(
            &fs::metadata(path).map_err(unreadable(path))?,
            self.started,
        ))
    }

    fn watch(&mut self, path: &Path) -> Result<(), PinError> {
        let stamp = self.stamp(path)?;
        self.witnesses
            .push(Witness::Unchanged(path.to_owned(), stamp));
        Ok(())
    }

    /// The entries of `folder`, sorted.
    pub fn list(&mut self, folder: &Path) -> Result<Listing, PinError> {
        if let Some(listing) = self.listings.get(folder) {
            return Ok(listing.clone());
        }
        self.watch(folder)?;
        let describe = |entry: fs::DirEntry| Ok((entry.path(), entry.file_type()?));
        let mut entries = fs::read_dir(folder)
            .and_then(|entries| {
                entries
                    .map(|entry| describe(entry?))
                    .collect::<io::Result<Vec<_>>>()
            })
            .map_err(unreadable(folder))?;
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(self
            .listings
            .entry(folder.to_owned())
            .or_insert(entries.into())
            .clone())
    }

    /// The digest of the file that had `stamp` just now, hashed only if it is new or changed.
    pub fn digest(&self, path: &Path, stamp: Stamp) -> Result<Digest, PinError> {
        match self.hashed_before.get(path) {
            Some(&&PinnedFile {
                digest: Some(digest),
                stamp: before,
                ..
            }) if before == stamp && stamp != Stamp::Racy => Ok(digest),
            _ => Ok(Digest::of(&read(path)?)),
        }
    }

    /// Whether a file with no extension is a program, rather than a log or a lock.
    pub fn is_program(&mut self, path: &Path) -> Result<bool, PinError> {
        let stamp = self.stamp(path)?;
        let is_program = fs::metadata(path).is_ok_and(|metadata| {
            metadata.is_file()
                && (metadata.mode() & 0o111 != 0 || head(path, 2).is_ok_and(|head| head == b"#!"))
        });
        if !is_program {
            self.witnesses
                .push(Witness::Unchanged(path.to_owned(), stamp));
        }
        Ok(is_program)
    }
}

pub(crate) fn is_executable(path: &Path) -> bool {
    rustix::fs::access(path, Access::EXEC_OK).is_ok() && path.is_file()
}

pub(super) fn read(path: &Path) -> Result<Vec<u8>, PinError> {
    let bytes = head(path, MAX_FILE_BYTES + 1)?;
    match bytes.len() as u64 > MAX_FILE_BYTES {
        true => Err(PinError::TooLarge(path.to_owned())),
        false => Ok(bytes),
    }
}

/// At most `limit` bytes of a regular file. A pipe or a device is refused without waiting for it.
pub(super) fn head(path: &Path, limit: u64) -> Result<Vec<u8>, PinError> {
    let read = || {
        let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(path, flags, Mode::empty())?);
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        let mut bytes = Vec::with_capacity(metadata.len().min(limit) as usize);
        file.take(limit).read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    read().map_err(unreadable(path))
}

fn unreadable(path: &Path) -> impl FnOnce(io::Error) -> PinError {
    move |cause| PinError::Unreadable {
        path: path.to_owned(),
        cause,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stamp_counts_only_once_the_clock_has_moved_past_it() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let metadata = file.as_file().metadata().unwrap();
        let changed =
            UNIX_EPOCH + Duration::new(metadata.ctime() as u64, metadata.ctime_nsec() as u32);
        let holds = |now| Stamp::new(&metadata, now).holds_for(file.path());
        assert!(!holds(changed - Duration::from_secs(60)));
        assert!(!holds(changed + Duration::from_millis(10)));
        assert!(holds(changed + Duration::from_secs(3)));
    }

    #[test]
    fn only_a_changed_or_racy_file_is_hashed_again() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let settled = Stamp::settled(&file.as_file().metadata().unwrap());
        let (remembered, actual) = (Digest::of(b"remembered"), Digest::of(b""));
        let digest = |stamp, now| {
            let (name, path) = (String::new(), file.path().to_owned());
            let before = [PinnedFile {
                name,
                path,
                target: None,
                digest: Some(remembered),
                stamp,
            }];
            Disk::new(&before).digest(file.path(), now).unwrap()
        };
        assert_eq!(digest(settled, settled), remembered);
        assert_eq!(digest(Stamp::Racy, settled), actual);
        assert_eq!(digest(Stamp::Racy, Stamp::Racy), actual);
    }
}
