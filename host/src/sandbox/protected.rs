//! The list of what grants do not reach.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use super::git::{self, Checkout, Config};
use super::links::{follow, resolve};

/// Files of a project that make code run outside the sandbox.
const PROJECT_SEALED: &[&str] = &[
    ".git",
    ".githooks",
    ".husky",
    ".lefthook.yml",
    ".mcp.json",
    ".pre-commit-config.yaml",
    "hookbox.toml",
    "lefthook.yml",
];

/// Their like in the home folder.
const HOME_SEALED: &[&str] = &[
    ".bash_aliases",
    ".bash_login",
    ".bash_logout",
    ".bash_profile",
    ".bashrc",
    ".claude.json",
    ".config/autostart",
    ".config/environment.d",
    ".config/fish",
    ".config/git",
    ".config/hookbox",
    ".config/systemd",
    ".gitconfig",
    ".profile",
    ".ssh",
    ".zlogin",
    ".zprofile",
    ".zshenv",
    ".zshrc",
];

/// Managed settings.
const SYSTEM_SEALED: &[&str] = &["/etc/claude-code", "/etc/codex", "/etc/hookbox"];

/// Folders in a project or in home that mix settings with logs and state.
const AGENT_FOLDERS: &[&str] = &[".claude", ".codex", ".cursor", ".gemini", ".hookbox"];

/// The settings in such a folder.
const AGENT_SEALED: &[&str] = &[
    "agents",
    "commands",
    "config.toml",
    "hooks.json",
    "mcp.json",
    "rules",
    "settings.json",
    "settings.local.json",
    "skills",
];

/// Its subfolders that mix code with logs and state.
const AGENT_GUARDED: &[&str] = &["hooks", "plugins"];

/// Keys and private records in the home folder.
pub(super) const SECRETS: &[&str] = &[
    ".aws",
    ".azure",
    ".cargo/credentials",
    ".cargo/credentials.toml",
    ".claude/.credentials.json",
    ".claude/projects",
    ".codex/auth.json",
    ".codex/sessions",
    ".config/gcloud",
    ".config/gh",
    ".config/git/credentials",
    ".docker",
    ".git-credentials",
    ".gnupg",
    ".kube",
    ".local/share/keyrings",
    ".netrc",
    ".npmrc",
    ".password-store",
    ".pypirc",
    ".ssh",
];

/// A repository can name any number of submodules.
const MAX_CHECKOUTS: usize = 1024;

/// The host's own files, which grants do not reach.
///
/// Agent settings, git's hooks and configuration, shell profiles and the running
/// program are protected without being listed here.
#[derive(Clone, Debug, Default)]
pub struct Protected {
    pub(super) hidden: Vec<PathBuf>,
    sealed: Vec<PathBuf>,
}

impl Protected {
    /// Adds a file or folder that hooks can neither read nor write, such as the store.
    #[must_use]
    pub fn hide(mut self, path: impl Into<PathBuf>) -> Self {
        self.hidden.push(path.into());
        self
    }

    /// Adds files or folders that hooks cannot change, create or swap, such as
    /// configuration, hooks files, plugins and pinned scripts.
    #[must_use]
    pub fn seal(mut self, paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        self.sealed.extend(paths.into_iter().map(Into::into));
        self
    }
}

/// What no write grant covers, as the disk is now. The paths need not exist.
#[derive(Default)]
pub(super) struct Unwritable {
    /// Closed to every grant.
    pub sealed: Vec<PathBuf>,
    /// Closed to a grant from above, and open to one that names it or a part of it.
    pub guarded: Vec<PathBuf>,
    checkouts: BTreeSet<PathBuf>,
    home: Option<PathBuf>,
    global_hook_paths: Vec<String>,
}

impl Unwritable {
    /// Surveys the disk for a grant of `root`. All three paths are free of links.
    pub(super) fn survey(
        own: &Protected,
        root: &Path,
        project: &Path,
        home: Option<&Path>,
    ) -> Self {
        let mut found = Self {
            home: home.map(Into::into),
            ..Self::default()
        };
        let top = Path::new("/");
        let program = env::current_exe().ok();
        let listed = own.hidden.iter().chain(&own.sealed).chain(&program);
        for path in listed.filter_map(|path| std::path::absolute(path).ok()) {
            match path.strip_prefix(project) {
                Ok(rest) => found.seal(project, rest),
                Err(_) => found.seal(top, &path),
            }
        }
        found.seal_all(top, SYSTEM_SEALED);
        for name in ["CLAUDE_CONFIG_DIR", "CODEX_HOME"] {
            if let Some(folder) = env::var_os(name).filter(|value| !value.is_empty()) {
                found.agent_folder(project, folder.as_ref());
            }
        }
        if let Some(home) = home {
            found.home_folder(home);
        }

        found.project(project);
        let enclosing = Checkout::around(project).map(|checkout| checkout.root);
        let children = fs::read_dir(root).into_iter().flatten().flatten();
        let folders = children.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        let nearby = folders.map(|entry| entry.path()).chain([root.into()]);
        for folder in nearby
            .filter(|at| at.join(".git").exists())
            .chain(enclosing)
        {
            found.project(&folder);
        }
        found
    }

    fn home_folder(&mut self, home: &Path) {
        self.seal_all(home, HOME_SEALED);
        for name in AGENT_FOLDERS {
            self.agent_folder(home, name.as_ref());
        }
        for programs in ["bin", ".local/bin", ".cargo/bin"] {
            self.guard(home, programs.as_ref());
        }
        let config = Config::global(home);
        self.seal_all(home, &config.files);
        self.global_hook_paths = config.values("core", "hookspath").map(Into::into).collect();
    }

    fn project(&mut self, root: &Path) {
        if self.checkouts.len() >= MAX_CHECKOUTS {
            return self.sealed.push(root.into());
        }
        if !self.checkouts.insert(root.into()) {
            return;
        }
        self.seal_all(root, PROJECT_SEALED);
        for name in AGENT_FOLDERS {
            self.agent_folder(root, name.as_ref());
        }
        if let Some(checkout) = Checkout::at(root) {
            self.git(&checkout);
            for other in checkout.related().iter().filter(|at| at.is_dir()) {
                self.project(&resolve(other));
            }
        }
    }

    fn git(&mut self, checkout: &Checkout) {
        let Checkout { root, .. } = checkout;
        let home = self.home.clone();
        self.seal_all(root, [&checkout.git_dir, &checkout.common_dir]);
        let mut hook_folders = vec![checkout.common_dir.join("hooks")];
        let mut hook_paths = self.global_hook_paths.clone();
        for file in [
            checkout.common_dir.join("config"),
            checkout.git_dir.join("config.worktree"),
        ] {
            let config = Config::read(&file, home.as_deref());
            self.seal_all(root, &config.files);
            hook_paths.extend(config.values("core", "hookspath").map(String::from));
        }
        let named = hook_paths.iter().filter(|path| !path.is_empty());
        hook_folders.extend(named.map(|path| git::expand(path, root, home.as_deref())));
        for folder in hook_folders {
            self.seal(root, &folder);
            self.seal_linked(&resolve(&folder));
        }
    }

    fn agent_folder(&mut self, base: &Path, name: &Path) {
        let folder = self.guard(base, name);
        if !folder.exists() {
            self.sealed
                .extend(AGENT_SEALED.iter().map(|name| folder.join(name)));
            self.guarded
                .extend(AGENT_GUARDED.iter().map(|name| folder.join(name)));
            return;
        }
        self.seal_all(&folder, AGENT_SEALED);
        for name in AGENT_GUARDED {
            let code = self.guard(&folder, name.as_ref());
            self.seal_linked(&code);
        }
    }

    /// Seals what the links in `folder` lead to: hooks are often linked in from elsewhere.
    fn seal_linked(&mut self, folder: &Path) {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            if entry.file_type().is_ok_and(|kind| kind.is_symlink()) {
                self.seal(folder, entry.file_name().as_ref());
            }
        }
    }

    fn seal_all(&mut self, base: &Path, paths: impl IntoIterator<Item = impl AsRef<Path>>) {
        for path in paths {
            self.seal(base, path.as_ref());
        }
    }

    fn seal(&mut self, base: &Path, path: &Path) {
        let route = follow(base, path);
        self.sealed.extend(route.links);
        self.sealed.push(route.target);
    }

    fn guard(&mut self, base: &Path, path: &Path) -> PathBuf {
        let route = follow(base, path);
        self.sealed.extend(route.links);
        self.guarded.push(route.target.clone());
        route.target
    }
}
