//! Finding the files of the programs on `PATH`, without the keys beside them.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::fence::{Fence, is_within};
use super::links::resolve;
use super::policy::{Access, Policy};
use super::profile::SYSTEM_PROGRAMS;

/// What an installation keeps beside its `bin` folder.
const BESIDE_BIN: &[&str] = &[
    "conda-meta",
    "include",
    "lib",
    "lib64",
    "libexec",
    "pyvenv.cfg",
    "share",
    "ssl",
];

/// Where installers put programs in the home folder. Shims, links in
/// `~/.local/bin` and virtual environments all lead here.
const IN_HOME: &[(&str, &[&str])] = &[
    (".asdf", &[""]),
    (".bun", &["bin", "install"]),
    (".cargo", &["bin", "config.toml", "git", "registry"]),
    (".config", &["git/attributes", "git/ignore"]),
    (".local", &["lib", "pipx"]),
    (".local/share", &["fnm", "mise", "pipx", "pnpm"]),
    (".local/share/uv", &["python", "tools"]),
    (".nvm", &["alias", "nvm.sh", "versions"]),
    (".pyenv", &[""]),
    (".rbenv", &[""]),
    (".rustup", &[""]),
    (".sdkman", &["candidates"]),
    (".tool-versions", &[""]),
    (".volta", &[""]),
    ("go", &["pkg/mod"]),
];

/// Variables that move an installation out of its usual place, and its parts.
const MOVED: &[(&str, &[&str])] = &[
    ("CARGO_HOME", &["bin", "config.toml", "git", "registry"]),
    ("RUSTUP_HOME", &["settings.toml", "toolchains"]),
    ("UV_PYTHON_INSTALL_DIR", &[""]),
];

impl Policy {
    pub(super) fn toolchains(&mut self, fence: &Fence<'_>, search_path: &[PathBuf]) {
        if let Some(home) = fence.home() {
            for (folder, parts) in IN_HOME {
                self.installation(fence, &home.join(folder), parts);
            }
        }
        for (variable, parts) in MOVED {
            if let Some(folder) = env::var_os(variable) {
                self.installation(fence, folder.as_ref(), parts);
            }
        }
        for entry in search_path {
            // The project is readable anyway, and could link its entry to anywhere.
            let known = SYSTEM_PROGRAMS.iter().map(Path::new);
            let mut known =
                known.chain((fence.home() != Some(fence.project())).then(|| fence.project()));
            if !known.any(|folder| is_within(entry, folder)) && !self.can_read(entry) {
                self.path_entry(fence, &resolve(entry));
            }
        }
    }

    fn path_entry(&mut self, fence: &Fence<'_>, entry: &Path) {
        let (Some(parent), Some(name)) = (entry.parent(), entry.file_name()) else {
            return;
        };
        if fence.is_shared(entry) {
            return;
        }
        self.allow(Access::Read, fence.by_default(entry));
        if fence.is_shared(parent) {
            return;
        }
        if name == "shims" || is_go(parent, name) {
            self.allow(Access::Read, fence.by_default(parent));
        } else if name == "bin" {
            for part in BESIDE_BIN {
                self.allow(Access::Read, fence.by_default(&parent.join(part)));
            }
        }
    }

    fn installation(&mut self, fence: &Fence<'_>, folder: &Path, parts: &[&str]) {
        if !folder.is_absolute() || !folder.exists() {
            return;
        }
        let folder = resolve(folder);
        for part in parts {
            let path: PathBuf = folder.join(part).components().collect();
            if !fence.is_shared(&path) {
                self.allow(Access::Read, fence.by_default(&path));
            }
        }
    }
}

/// Go compiles its standard library from the sources beside its `bin`.
fn is_go(root: &Path, name: &OsStr) -> bool {
    name == "bin" && root.join("pkg/tool").exists()
}
