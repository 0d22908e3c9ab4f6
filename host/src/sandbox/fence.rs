//! Which files a `read=` or `write=` grant really opens.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::SandboxError;
use super::carve::Closed;
use super::git::Checkout;
use super::links::{Route, follow, resolve};
use super::protected::{Protected, SECRETS, Unwritable};

/// A missing path with one of these endings is created as a file, any other as a folder.
const FILE_EXTENSIONS: &[&str] = &["csv", "json", "jsonl", "log", "md", "ndjson", "txt"];

/// Folders that many programs and people keep their files in.
const COMMON: &[&str] = &[
    "/", "/Users", "/dev", "/dev/shm", "/etc", "/home", "/media", "/mnt", "/root", "/run", "/srv",
    "/tmp", "/var", "/var/lib", "/var/tmp",
];

/// Turns granted paths, which are absolute, into the files and folders that may be opened, leaving
/// out all that is protected. It looks at the disk, so make one for each call.
pub(crate) struct Fence<'a> {
    protected: &'a Protected,
    named_project: &'a Path,
    project: PathBuf,
    home: Option<PathBuf>,
    hidden: Vec<PathBuf>,
    secrets: Vec<PathBuf>,
    written: Vec<PathBuf>,
}

/// What one grant opens. Every path is free of links.
#[derive(Debug)]
pub(crate) struct Opening {
    /// The granted file or folder. If it is not among the parts, only its names may be listed.
    pub root: PathBuf,
    /// The parts that may be read.
    pub readable: Vec<PathBuf>,
    /// The parts that may also be written.
    pub writable: Vec<PathBuf>,
}

impl<'a> Fence<'a> {
    pub(crate) fn new(protected: &'a Protected, project: &'a Path, home: Option<&Path>) -> Self {
        let home = home.map(resolve);
        let secrets = home
            .iter()
            .flat_map(|home| SECRETS.iter().map(|name| home.join(name)));
        Self {
            protected,
            named_project: project,
            project: resolve(project),
            hidden: protected.hidden.iter().map(|path| resolve(path)).collect(),
            secrets: secrets.collect(),
            written: Vec::new(),
            home,
        }
    }

    /// Notes the paths of all the hook's write grants, where it could plant a link.
    pub(crate) fn with_written(mut self, paths: impl Iterator<Item = PathBuf>) -> Self {
        self.written = paths.map(|path| resolve(&path)).collect();
        self
    }

    /// What `read=PATH` opens.
    pub(crate) fn read(&self, path: &Path) -> Result<Opening, SandboxError> {
        let root = self.locate(path)?;
        if self.hidden.iter().any(|hidden| root.starts_with(hidden)) {
            return Err(SandboxError::Protected(path.into()));
        }
        // Whoever grants the project does not mean their keys, even if it holds them.
        let secrets = self.secrets.iter().filter(|_| root == self.project);
        Ok(Opening {
            readable: carve(&root, self.hidden.iter().chain(secrets)),
            writable: Vec::new(),
            root,
        })
    }

    /// What `write=PATH` opens. A path that is missing is created.
    pub(crate) fn write(&self, path: &Path) -> Result<Opening, SandboxError> {
        self.open_to_write(path, Self::creates_as_file(path))
    }

    /// Whether [`Self::write`] takes a missing `path` for a file.
    pub(crate) fn creates_as_file(path: &Path) -> bool {
        let extension = path.extension().unwrap_or_default();
        FILE_EXTENSIONS.iter().any(|it| extension == *it)
    }

    /// Whether `path` is, holds or lies among keys or the store.
    #[cfg(feature = "cli")]
    pub(crate) fn is_private(&self, path: &Path) -> bool {
        let path = resolve(path);
        let mut private = self.hidden.iter().chain(&self.secrets);
        private.any(|it| is_within(it, &path) || is_within(&path, it))
    }

    /// Like [`Self::write`], for a path that is known to be meant as a file.
    pub(crate) fn write_file(&self, path: &Path) -> Result<Opening, SandboxError> {
        self.open_to_write(path, true)
    }

    fn open_to_write(&self, path: &Path, is_file: bool) -> Result<Opening, SandboxError> {
        let (root, closed) = self.unwritable(path)?;
        create(&root, is_file).map_err(|source| SandboxError::Path {
            path: path.into(),
            source,
        })?;
        let secrets = self.secrets.iter().filter(|it| !is_within(&root, it));
        Ok(Opening {
            readable: carve(&root, self.hidden.iter().chain(secrets)),
            writable: closed.carve(&root),
            root,
        })
    }

    /// Whether `write=PATH` would let a hook write `file`, which is free of links.
    pub(crate) fn would_write(&self, path: &Path, file: &Path) -> bool {
        self.unwritable(path).is_ok_and(|(root, closed)| {
            let parts = closed.carve(&root);
            parts.iter().any(|part| is_within(file, part))
        })
    }

    /// Where a write grant leads, and what stays closed to it.
    fn unwritable(&self, path: &Path) -> Result<(PathBuf, Closed), SandboxError> {
        let root = self.locate(path)?;
        let found = Unwritable::survey(self.protected, &root, &self.project, self.home.as_deref());
        // A link that a repository brings along does not count as naming its target.
        let named = self.within_project(path).is_none_or(|at| at == root);
        let guarded = found.guarded.iter().chain(&self.secrets);
        let unnamed = guarded.filter(|path| !(named && is_within(&root, path)));
        let closed = Closed::around(&root, found.sealed.iter().chain(unnamed));
        match closed.covers(&root) {
            true => Err(SandboxError::Protected(path.into())),
            false => Ok((root, closed)),
        }
    }

    /// The parts of `root`, which is free of links, that may be read with no grant.
    pub(super) fn by_default(&self, root: &Path) -> Vec<PathBuf> {
        let home = self.home.iter().filter(|home| home.starts_with(root));
        let closed = self.hidden.iter().chain(&self.secrets).chain(home);
        carve(root, closed)
    }

    /// Whether `folder` belongs to no one program: it is everyone's, or holds home, keys or the store.
    pub(crate) fn is_shared(&self, folder: &Path) -> bool {
        let mut personal = self.hidden.iter().chain(&self.secrets);
        is_common(folder) || personal.any(|path| is_within(path, folder))
    }

    pub(crate) fn project(&self) -> &Path {
        &self.project
    }

    /// The top of the git checkout that the project is part of.
    pub(crate) fn repository(&self) -> Option<PathBuf> {
        self.checkout().map(|checkout| checkout.root)
    }

    /// A repository at home holds the user's dotfiles, not this project.
    pub(super) fn checkout(&self) -> Option<Checkout> {
        Checkout::around(&self.project).filter(|checkout| !self.is_shared(&checkout.root))
    }

    pub(crate) fn home(&self) -> Option<&Path> {
        self.home.as_deref()
    }

    /// Resolves a granted path. Links can change without a new approval, so one
    /// in a folder that hooks or strangers write must not lead out of that folder.
    fn locate(&self, path: &Path) -> Result<PathBuf, SandboxError> {
        let Route { target, links } = follow(&self.project, path);
        let is_home = self.home.as_ref() == Some(&self.project);
        let project = (!is_home).then_some(&self.project);
        let leads_out = |link: &PathBuf| {
            let mut folders = self.written.iter().chain(project);
            folders.any(|folder| is_within(link, folder) && !is_within(&target, folder))
        };
        let is_public = |link: &PathBuf| {
            let folder = link.parent().and_then(|folder| folder.metadata().ok());
            folder.is_some_and(|folder| folder.mode() & 0o002 != 0)
        };
        let planted = |link| leads_out(link) || is_public(link);
        let way_in = |link: &&PathBuf| !self.named_project.starts_with(link);
        if links.iter().filter(way_in).any(planted) {
            return Err(SandboxError::Redirected {
                path: path.into(),
                target,
            });
        }
        Ok(target)
    }

    /// `path` under the project's real location, if as written it lies in the project.
    fn within_project(&self, path: &Path) -> Option<PathBuf> {
        let inside = |project| path.strip_prefix(project).ok();
        let rest = inside(self.named_project).or_else(|| inside(&self.project))?;
        Some(self.project.join(rest))
    }
}

/// [`Path::starts_with`] for paths in normal form, at a fraction of its cost.
pub(crate) fn is_within(path: &Path, folder: &Path) -> bool {
    let folder = folder.as_os_str().as_encoded_bytes();
    let rest = path.as_os_str().as_encoded_bytes().strip_prefix(folder);
    rest.is_some_and(|rest| matches!(rest, [] | [b'/', ..]) || folder == b"/")
}

pub(super) fn is_common(folder: &Path) -> bool {
    COMMON.iter().any(|common| folder.as_os_str() == *common)
}

fn carve<'p>(root: &Path, closed: impl Iterator<Item = &'p PathBuf>) -> Vec<PathBuf> {
    Closed::around(root, closed).carve(root)
}

fn create(path: &Path, is_file: bool) -> io::Result<()> {
    if path.exists() {
        return Ok(());
    }
    match path.parent() {
        Some(parent) if is_file => {
            fs::create_dir_all(parent)?;
            File::options().append(true).create(true).open(path)?;
            Ok(())
        }
        _ => fs::create_dir_all(path),
    }
}
