//! What one process may do, in terms that any operating system can be given.

use std::path::{Path, PathBuf};

use super::fence::{Opening, is_within};

/// A way of using a file, or all that is beneath a folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Access {
    /// See names only.
    List,
    /// Read and execute, but not list.
    ReadFiles,
    /// Read and execute.
    Read,
    /// Read, execute, change, create and remove.
    Write,
    /// Read, write and control a device.
    Device,
    /// Connect to a Unix socket.
    Connect,
}

/// One thing that a process may do.
#[derive(Debug)]
pub(super) struct Rule {
    pub path: PathBuf,
    pub access: Access,
    /// Whether the path was checked with its links resolved. If a link has
    /// appeared in it since, the rule is void.
    pub resolved: bool,
}

/// All that a sandboxed process may do. Rules for missing paths are ignored.
#[derive(Debug, Default)]
pub(crate) struct Policy {
    pub(super) rules: Vec<Rule>,
    pub(super) network: bool,
    pub(super) desktop: bool,
}

impl Policy {
    /// Opens what a `read=` or `write=` grant opens.
    pub(crate) fn open(&mut self, opening: Opening) {
        if opening.readable.first() != Some(&opening.root) {
            self.allow(Access::List, [opening.root]);
        }
        self.allow(Access::Read, opening.readable);
        self.allow(Access::Write, opening.writable);
    }

    /// Opens a folder or file that the host made for this process, protected or not.
    pub(crate) fn own(&mut self, path: &Path) {
        self.allow(Access::Write, [path.into()]);
    }

    /// Lets it read a file that the host made for this process.
    pub(crate) fn show(&mut self, path: &Path) {
        self.allow(Access::Read, [path.into()]);
    }

    /// Whether the file at `path`, which is free of links, may be read.
    pub(crate) fn can_read(&self, path: &Path) -> bool {
        self.permits(
            path,
            &[
                Access::ReadFiles,
                Access::Read,
                Access::Write,
                Access::Device,
            ],
        )
    }

    /// Whether the file at `path`, which is free of links, may be changed.
    pub(crate) fn can_write(&self, path: &Path) -> bool {
        self.permits(path, &[Access::Write])
    }

    /// Whether anything at or beneath `folder` may be changed.
    pub(crate) fn writes_within(&self, folder: &Path) -> bool {
        let inside = |rule: &Rule| rule.access == Access::Write && is_within(&rule.path, folder);
        self.can_write(folder) || self.rules.iter().any(inside)
    }

    fn permits(&self, path: &Path, any_of: &[Access]) -> bool {
        let mut rules = self.rules.iter();
        rules.any(|rule| any_of.contains(&rule.access) && is_within(path, &rule.path))
    }

    /// Adds rules for paths that are free of links.
    pub(super) fn allow(&mut self, access: Access, paths: impl IntoIterator<Item = PathBuf>) {
        self.rules.extend(paths.into_iter().map(|path| Rule {
            path,
            access,
            resolved: true,
        }));
    }

    /// Adds a rule for wherever `path` leads, which no hook or repository decides.
    pub(super) fn allow_linked(&mut self, access: Access, path: impl Into<PathBuf>) {
        self.rules.push(Rule {
            path: path.into(),
            access,
            resolved: false,
        });
    }
}
