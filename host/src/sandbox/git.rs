//! Where git keeps a checkout's hooks and configuration.

use std::fs::{self, OpenOptions};
use std::io::Read;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use rustix::fs::OFlags;

use super::links::{follow, resolve};

/// No configuration file that people write comes near this.
const MAX_FILE: u64 = 1 << 20;
/// Git follows includes this deep.
const MAX_INCLUDE_DEPTH: usize = 10;

/// A working tree and its git folders.
pub(super) struct Checkout {
    /// The top of the working tree.
    pub root: PathBuf,
    /// `.git`, or where that file points in a worktree or submodule.
    pub git_dir: PathBuf,
    /// The folder with the hooks and configuration, which worktrees share.
    pub common_dir: PathBuf,
}

impl Checkout {
    /// The checkout whose top is `root`, if it is one.
    pub(super) fn at(root: &Path) -> Option<Self> {
        let dot_git = root.join(".git");
        let (git_dir, common_dir) = if fs::metadata(&dot_git).ok()?.is_dir() {
            (dot_git.clone(), dot_git)
        } else {
            let git_dir = root.join(read(&dot_git)?.strip_prefix("gitdir:")?.trim());
            let common = read(&git_dir.join("commondir")).unwrap_or_default();
            (git_dir.clone(), git_dir.join(common.trim()))
        };
        Some(Self {
            root: root.into(),
            git_dir,
            common_dir,
        })
    }

    /// The checkout that `folder` is part of.
    pub(super) fn around(folder: &Path) -> Option<Self> {
        folder.ancestors().find_map(Self::at)
    }

    /// The common folder, if it really is this checkout's. Anyone who can write
    /// the checkout can point `.git` at another repository, but not that one back.
    pub(super) fn own_common_dir(&self) -> Option<PathBuf> {
        let dot_git = self.root.join(".git");
        let git_dir = resolve(&self.git_dir);
        let common_dir = resolve(&self.common_dir);
        let leads_to = |back: &str, end: &Path| follow(&git_dir, back.as_ref()).target == end;
        let is_worktree =
            || read(&git_dir.join("gitdir")).is_some_and(|back| leads_to(back.trim(), &dot_git));
        let is_submodule = || {
            let config = Config::read(&git_dir.join("config"), None);
            let mut trees = config.values("core", "worktree");
            trees.any(|tree| leads_to(tree, &self.root))
        };
        let own = git_dir == dot_git || is_worktree() || is_submodule();
        (own && git_dir.starts_with(&common_dir)).then_some(common_dir)
    }

    /// The tops of its submodules and of the repository's other worktrees.
    pub(super) fn related(&self) -> Vec<PathBuf> {
        let modules = Config::read(&self.root.join(".gitmodules"), None);
        let submodules = modules.values("submodule", "path");
        let listed = fs::read_dir(self.common_dir.join("worktrees"));
        let worktrees = listed.into_iter().flatten().flatten().filter_map(|entry| {
            let back = read(&entry.path().join("gitdir"))?;
            Some(entry.path().join(back.trim()).parent()?.to_path_buf())
        });
        submodules
            .map(|path| self.root.join(path))
            .chain(worktrees)
            .collect()
    }
}

/// One `key = value` of a git configuration file.
pub(super) struct Setting {
    /// The section in lower case, without its subsection.
    pub section: String,
    /// The key in lower case.
    pub key: String,
    pub value: String,
    /// Whether it came through an `includeIf`, whose condition is not evaluated.
    pub conditional: bool,
}

/// The settings of a git configuration file and of all that it may include.
#[derive(Default)]
pub(super) struct Config {
    /// Every file that counts, whether or not it exists.
    pub files: Vec<PathBuf>,
    pub settings: Vec<Setting>,
}

impl Config {
    /// Reads `file`. One that is missing has no settings.
    pub(super) fn read(file: &Path, home: Option<&Path>) -> Self {
        let mut config = Self::default();
        config.include(file, home, 0, false);
        config
    }

    /// The user's own configuration.
    pub(super) fn global(home: &Path) -> Self {
        let mut config = Self::read(&home.join(".config/git/config"), Some(home));
        config.include(&home.join(".gitconfig"), Some(home), 0, false);
        config
    }

    pub(super) fn values(&self, section: &str, key: &str) -> impl Iterator<Item = &str> {
        let settings = self.settings.iter();
        settings
            .filter(move |setting| setting.section == section && setting.key == key)
            .map(|setting| setting.value.as_str())
    }

    fn include(&mut self, file: &Path, home: Option<&Path>, depth: usize, conditional: bool) {
        if depth > MAX_INCLUDE_DEPTH || self.files.iter().any(|seen| seen == file) {
            return;
        }
        self.files.push(file.into());
        let text = read(file).unwrap_or_default();
        let mut section = String::new();
        for line in text.trim_start_matches('\u{feff}').lines() {
            let mut line = line.trim();
            if let Some((header, rest)) = line.strip_prefix('[').and_then(split_header) {
                section = header.to_ascii_lowercase();
                line = rest;
            }
            let Some((key, value)) = line.split_once('=') else {
                continue;
            };
            let (key, value) = (key.trim().to_ascii_lowercase(), unquote(value));
            if matches!(&*section, "include" | "includeif") && key == "path" {
                let next = expand(&value, file.parent().unwrap_or(file), home);
                let conditional = conditional || section == "includeif";
                self.include(&next, home, depth + 1, conditional);
            }
            self.settings.push(Setting {
                section: section.clone(),
                key,
                value,
                conditional,
            });
        }
    }
}

/// A path setting, in which `~/` is the home folder and the rest is relative to `base`.
pub(super) fn expand(value: &str, base: &Path, home: Option<&Path>) -> PathBuf {
    match (value.strip_prefix("~/"), home) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => base.join(value),
    }
}

/// Splits `name "subsection"] rest` into the name and the rest.
fn split_header(text: &str) -> Option<(&str, &str)> {
    let name = text.split([' ', '\t', '.', ']']).next()?;
    let after = &text[name.len()..];
    let end = if after.starts_with(']') { "]" } else { "\"]" };
    Some((name, after.split_once(end).map_or("", |(_, rest)| rest)))
}

fn unquote(raw: &str) -> String {
    let mut value = String::new();
    let mut quoted = false;
    let mut chars = raw.trim().chars();
    while let Some(char) = chars.next() {
        match char {
            '"' => quoted = !quoted,
            '#' | ';' if !quoted => return value.trim_end().into(),
            '\\' => value.extend(chars.next()),
            _ => value.push(char),
        }
    }
    value
}

/// A repository can put a pipe or a device here, so the read neither waits nor runs on.
fn read(file: &Path) -> Option<String> {
    let mut options = OpenOptions::new();
    options.custom_flags(OFlags::NONBLOCK.bits().cast_signed());
    let mut bytes = Vec::new();
    let mut file = options.read(true).open(file).ok()?.take(MAX_FILE);
    file.read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_settings_as_git_spells_them() {
        let dir = tempfile::tempdir().unwrap();
        let main = "\u{feff}[Core] HooksPath = \"my hooks\" # why\r\n\
                    # hooksPath = old\n[includeIf \"gitdir:[x]/\"]\n\tpath = more\n";
        fs::write(dir.path().join("config"), main).unwrap();
        let more = "[core]\nhookspath=b ;x\n[include]\npath=config";
        fs::write(dir.path().join("more"), more).unwrap();

        let config = Config::read(&dir.path().join("config"), None);

        let values: Vec<_> = config.values("core", "hookspath").collect();
        assert_eq!(values, ["my hooks", "b"]);
        assert_eq!(config.files.len(), 2);
    }
}
