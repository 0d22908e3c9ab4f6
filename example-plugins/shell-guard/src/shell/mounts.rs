//! Paths that lead somewhere else: a container's mounts, and links that the command made.

use std::mem;

use super::Shell;
use crate::places::normalized;
use crate::text::is_unknown;

/// How many links of one command are followed.
const MOST_LINKS: usize = 32;

/// A folder that is also reached by the path `inside`.
pub(crate) struct Mount {
    pub outside: String,
    pub inside: String,
}

impl Mount {
    /// Where `path` leads, if it is at or under this mount.
    fn follow(&self, path: &str) -> Option<String> {
        let rest = path.strip_prefix(self.inside.trim_end_matches('/'))?;
        (rest.is_empty() || rest.starts_with('/')).then(|| [&self.outside, rest].concat())
    }
}

impl Shell<'_> {
    /// Does `walk` on another machine, or in a new container that shares only `mounts`.
    pub fn elsewhere(&mut self, mounts: Option<Vec<Mount>>, walk: impl FnOnce(&mut Self)) {
        let outer = mem::replace(&mut self.mounts, mounts);
        self.subshell(walk);
        self.mounts = outer;
    }

    /// Whether no file here is anyone's work.
    pub(super) fn is_disposable(&self) -> bool {
        self.mounts.as_ref().is_some_and(Vec::is_empty)
    }

    /// Notes that the absolute path `link` is now a symbolic link to `target`.
    pub fn link(&mut self, link: &str, target: String) {
        if self.links.len() < MOST_LINKS {
            self.links.push(Mount {
                outside: target,
                inside: normalized(link),
            });
        }
    }

    /// The trees on this machine that go when the absolute `path` is deleted.
    pub fn trees_at(&mut self, path: String) -> Vec<String> {
        if self.links.is_empty() && self.mounts.is_none() || is_unknown(&path) {
            return vec![path];
        }
        self.spend(self.links.len() + self.mounts.as_ref().map_or(0, Vec::len));
        let short = normalized(&path);
        let Some(mounts) = &self.mounts else {
            // Without a slash after it, only the link itself goes.
            let is_entered = |link: &&Mount| link.inside != short || path.ends_with('/');
            let linked = self
                .links
                .iter()
                .rev()
                .filter(is_entered)
                .find_map(|link| link.follow(&short));
            return vec![linked.unwrap_or(path)];
        };
        let above = [short.trim_end_matches(['*', '/']), "/"].concat();
        let reached = |mount: &Mount| {
            let is_below = mount.inside.starts_with(&above);
            mount
                .follow(&short)
                .or_else(|| is_below.then(|| mount.outside.clone()))
        };
        mounts.iter().filter_map(reached).collect()
    }
}
