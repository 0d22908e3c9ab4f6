//! From a handler's place and grants to its policy and variables.

use std::borrow::Cow;
use std::io;
use std::path::{Path, PathBuf};

use super::CommandHandler;
use super::environment::{CERTIFICATES, Environment};
use super::folders::Folders;
use crate::command::pin::is_executable;
use crate::command::{Pin, PinnedFile};
use crate::model::{Event, Grant, Location, Workspace};
use crate::sandbox::{
    Fence, Policy, Protected, SandboxError, harmless_git_config, is_within, resolve,
};

/// Pinned files of these kinds are code. Others may be settings that a script
/// sources, and so may any dotfile, such as `~/.secrets.sh`.
const CODE: &[&str] = &[
    "awk", "bash", "cjs", "jq", "js", "mjs", "mts", "pl", "py", "rb", "sh", "ts", "zsh",
];

/// Caches that tools keep in home, and the variables that move them.
const CACHES: &[(&str, &str, &str)] = &[
    (".cache", "XDG_CACHE_HOME", "xdg"),
    (".npm", "npm_config_cache", "npm"),
];

impl CommandHandler {
    /// Sets the variables that say where the handler is.
    pub(super) fn describe_site(&self, env: &mut Environment, folders: &Folders) {
        for name in [
            "CLAUDE_PROJECT_DIR",
            "CLAUDE_PLUGIN_ROOT",
            "PLUGIN_ROOT",
            "HOME",
        ] {
            if let Some(folder) = self.site.variable(name) {
                env.set(name, folder);
            }
        }
        env.set("PWD", &self.site.project);
        env.set_default("HOME", &folders.temp);
        for name in ["TMPDIR", "TMP", "TEMP"] {
            env.set(name, &folders.temp);
        }
        for name in ["HOOKBOX_DATA", "CLAUDE_PLUGIN_DATA", "PLUGIN_DATA"] {
            env.set(name, &folders.data);
        }
        // Bytecode beside a script would run in its place, and is not pinned.
        env.set("PYTHONPYCACHEPREFIX", folders.cache.join("python"));
    }

    /// The host's protected files, with this handler's own if it could otherwise write them.
    pub(super) fn protected(&self, pin: &Pin) -> Cow<'_, Protected> {
        let protected = &self.runner.protected;
        if self.written().next().is_none() {
            return Cow::Borrowed(protected);
        }
        let own = pin.files().iter().map(|file| &file.path);
        Cow::Owned(protected.clone().seal(own.chain([&self.file])))
    }

    /// The paths of its write grants.
    pub(super) fn written(&self) -> impl Iterator<Item = PathBuf> {
        self.grants.iter().filter_map(|grant| match grant {
            Grant::Write(location) => self.locate(location).ok(),
            _ => None,
        })
    }

    /// All that the handler may do on this call.
    pub(super) fn confine(
        &self,
        fence: &Fence<'_>,
        pin: &Pin,
        folders: &Folders,
        event: &Event,
        env: &mut Environment,
    ) -> Result<Policy, SandboxError> {
        let search_path = [env.search_path(), &pin.needs().toolchains].concat();
        let mut policy = Policy::standard(fence, &search_path);
        for folder in &pin.needs().packages {
            policy.read_own_folder(fence, folder);
        }
        self.show_own_code(&mut policy, fence, pin);
        for folder in [&folders.temp, &folders.data, &folders.cache] {
            policy.own(folder);
        }
        let fields = event.json().fields();
        let transcripts = fields
            .iter()
            .filter(|(key, _)| key.ends_with("transcript_path"));
        for path in transcripts.filter_map(|(_, path)| path.as_text()) {
            policy.read_transcript(fence, Path::new(&*path));
        }
        for grant in &self.grants {
            self.open(grant, &mut policy, fence, env)?;
        }
        if let Some(home) = fence.home() {
            stand_in_for_home(home, &mut policy, fence, folders, env)?;
        }
        Ok(policy)
    }

    fn open(
        &self,
        grant: &Grant,
        policy: &mut Policy,
        fence: &Fence<'_>,
        env: &Environment,
    ) -> Result<(), SandboxError> {
        match grant {
            Grant::Read(location) => policy.open(fence.read(&self.locate(location)?)?),
            Grant::Write(location) => policy.open(fence.write(&self.locate(location)?)?),
            Grant::Desktop => policy.allow_desktop(fence),
            Grant::Network => {
                policy.allow_network();
                for path in CERTIFICATES.iter().filter_map(|name| env.get(name)) {
                    policy.read_own_folder(fence, path.as_ref());
                }
            }
            // The variable is good for nothing but writing the file that it names.
            Grant::Env(name) if name == "CLAUDE_ENV_FILE" => {
                if let Some(file) = env.get(name).filter(|file| !file.is_empty()) {
                    policy.open(fence.write_file(file.as_ref())?);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn locate(&self, location: &Location) -> Result<PathBuf, SandboxError> {
        let workspace = Workspace {
            project: Some(self.site.project.clone()),
            home: self.site.home.clone(),
        };
        location
            .resolve(&workspace)
            .ok_or_else(|| SandboxError::Path {
                path: location.to_string().into(),
                source: io::Error::other("there is no home folder"),
            })
    }

    /// Shows the plugin, the folders of the scripts that the command names, and
    /// the code that those load. A link in such a folder opens nothing more.
    fn show_own_code(&self, policy: &mut Policy, fence: &Fence<'_>, pin: &Pin) {
        if let Some(plugin) = &self.site.plugin_root {
            policy.read_own_folder(fence, plugin);
        }
        let command = pin.spec().action.to_string();
        let is_named = |file: &PinnedFile| {
            let name = file.name.rsplit('/').next();
            name.is_some_and(|name| command.contains(name))
        };
        for script in pin.files().iter().filter(|file| is_named(file)) {
            let real = resolve(&script.path);
            let beside = [
                script.path.parent().map(resolve),
                real.parent().map(Into::into),
            ];
            for folder in pin.folders().filter(|it| beside.contains(&Some(it.into()))) {
                policy.read_own_folder(fence, folder);
            }
        }
        let shown: Vec<_> = pin.folders().filter(|it| policy.can_read(it)).collect();
        for file in pin.files() {
            if file.target.is_none() && shown.iter().any(|it| is_within(&file.path, it)) {
                continue;
            }
            let real = resolve(&file.path);
            let is_code = real
                .extension()
                .is_some_and(|end| CODE.iter().any(|it| end == *it));
            let is_dotfile = real
                .file_name()
                .is_some_and(|it| it.as_encoded_bytes()[0] == b'.');
            let is_run = || is_code || is_executable(&real);
            let is_shown = match is_dotfile {
                true => is_named(file) && is_run(),
                false => is_named(file) || is_run(),
            };
            if is_shown {
                policy.read_by_default(fence, &real);
            }
        }
    }
}

/// Tools fail on a home folder that is there but closed, so they are pointed
/// elsewhere, unless a grant opens what they would use.
fn stand_in_for_home(
    home: &Path,
    policy: &mut Policy,
    fence: &Fence<'_>,
    folders: &Folders,
    env: &mut Environment,
) -> Result<(), SandboxError> {
    for (usual, variable, name) in CACHES {
        if !policy.writes_within(&home.join(usual)) {
            env.set_default(variable, folders.cache.join(name));
        }
    }
    if !policy.can_read(&home.join(".gitconfig")) {
        let (settings, ignore_file) = harmless_git_config(home);
        let mut config = PathBuf::from("/dev/null");
        if !settings.is_empty() {
            config = folders.publish(&settings)?;
            policy.show(&config);
        }
        env.set_default("GIT_CONFIG_GLOBAL", config);
        if let Some(file) = ignore_file.filter(|file| file.is_file()) {
            policy.read_by_default(fence, &file);
        }
    }
    Ok(())
}
