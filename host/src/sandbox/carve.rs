//! Subtracting paths from a folder.
//!
//! Landlock and WASI can only open whole trees. A folder with something to
//! keep closed inside is therefore opened as the siblings of what leads there.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

/// A set of absolute paths, each standing for all that is beneath it.
///
/// Names are compared without regard to case, as some file systems do.
#[derive(Debug, Default)]
pub(super) struct Closed {
    whole: bool,
    inside: BTreeMap<OsString, Closed>,
}

impl Closed {
    /// Those of `paths` that matter to `root`: the ones above it and beneath it.
    pub(super) fn around<'p>(root: &Path, paths: impl Iterator<Item = &'p PathBuf>) -> Self {
        let root = root.as_os_str().as_encoded_bytes();
        let mut closed = Self::default();
        for path in paths {
            let bytes = path.as_os_str().as_encoded_bytes();
            let shared = bytes.len().min(root.len());
            if bytes[..shared].eq_ignore_ascii_case(&root[..shared]) {
                let end = path.iter().fold(&mut closed, |node, name| {
                    node.inside.entry(name.to_ascii_lowercase()).or_default()
                });
                end.whole = true;
            }
        }
        closed
    }

    /// The largest files and folders under `root` that hold nothing closed.
    /// Links are left out: each is open exactly if its target is.
    pub(super) fn carve(&self, root: &Path) -> Vec<PathBuf> {
        let mut parts = Vec::new();
        match self.find(root) {
            Some(node) => node.collect(root, &mut parts),
            None => parts.push(root.into()),
        }
        parts
    }

    /// Whether `path` is a closed path or lies beneath one.
    pub(super) fn covers(&self, path: &Path) -> bool {
        self.find(path).is_some_and(|node| node.whole)
    }

    fn find(&self, path: &Path) -> Option<&Self> {
        path.iter().try_fold(self, |node, name| match node.whole {
            true => Some(node),
            false => node.inside.get(&name.to_ascii_lowercase()),
        })
    }

    fn collect(&self, folder: &Path, parts: &mut Vec<PathBuf>) {
        if self.whole {
            return;
        }
        // What cannot be listed stays closed.
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            if !entry.file_type().is_ok_and(|kind| !kind.is_symlink()) {
                continue;
            }
            match self.inside.get(&entry.file_name().to_ascii_lowercase()) {
                Some(node) => node.collect(&entry.path(), parts),
                None => parts.push(entry.path()),
            }
        }
    }
}
