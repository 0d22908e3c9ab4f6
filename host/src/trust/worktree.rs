//! Recognises checkouts of one git repository, without running git.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::file::read_bounded;

/// Git's link files hold one path.
const MAX_LINK_BYTES: u64 = 8192;

/// A checkout that its repository vouches for.
#[derive(Debug)]
pub(super) struct Checkout {
    /// The top of the working tree.
    pub root: PathBuf,
    /// The git folder that all worktrees of the repository share.
    pub repository: PathBuf,
    /// The two files that tie a linked worktree to its repository.
    pub links: Vec<PathBuf>,
}

impl Checkout {
    /// The checkouts that hold `folder`, innermost first.
    pub fn enclosing(folder: &Path) -> impl Iterator<Item = Self> {
        folder.ancestors().filter_map(Self::at)
    }

    /// The checkout whose top is `root`.
    ///
    /// Anyone can write a `.git` file that names someone else's repository, so a
    /// linked worktree counts only if the repository names it in return.
    fn at(root: &Path) -> Option<Self> {
        let root = root.to_owned();
        let dot_git = root.join(".git");
        let kind = dot_git.symlink_metadata().ok()?.file_type();
        if kind.is_dir() {
            return Some(Self {
                root,
                repository: dot_git,
                links: Vec::new(),
            });
        }
        let listing = follow(&dot_git, b"gitdir:")?;
        let worktrees = listing.parent().filter(|dir| dir.ends_with("worktrees"))?;
        let back_link = listing.join("gitdir");
        (follow(&back_link, b"")? == dot_git).then_some(Self {
            root,
            repository: worktrees.parent()?.to_owned(),
            links: vec![dot_git, back_link],
        })
    }

    /// Where `other`, a folder in any checkout of this repository, is in this one.
    pub fn counterpart(&self, other: &Path) -> Option<PathBuf> {
        let theirs =
            Self::at(root_of(other)?).filter(|theirs| theirs.repository == self.repository)?;
        let inside = other.strip_prefix(&theirs.root).ok()?;
        Some(self.root.components().chain(inside.components()).collect())
    }
}

/// The nearest folder at or above `folder` that has a `.git`.
pub(super) fn root_of(folder: &Path) -> Option<&Path> {
    folder
        .ancestors()
        .find(|dir| dir.join(".git").symlink_metadata().is_ok())
}

/// The real path that a link file names after `prefix`.
fn follow(link: &Path, prefix: &[u8]) -> Option<PathBuf> {
    let bytes = read_bounded(link, MAX_LINK_BYTES).ok()?;
    let target = OsStr::from_bytes(bytes.strip_prefix(prefix)?.trim_ascii());
    fs::canonicalize(link.parent()?.join(target)).ok()
}
