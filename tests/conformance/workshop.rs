//! A scratch world in which plugins can be built.

use std::fs::{self, File};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, iter};

use hookbox::Digest;

use crate::support::{Output, World, feed, repository};

/// What every run of these tests shares: tools, cargo's work and finished plugins.
pub fn shared() -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("conformance");
    fs::create_dir_all(&folder).unwrap();
    folder
}

/// A [`World`] whose commands can reach this machine's toolchains and registries.
pub struct Workshop(World);

impl Deref for Workshop {
    type Target = World;

    fn deref(&self) -> &World {
        &self.0
    }
}

impl Workshop {
    pub fn new() -> Self {
        Self(World::new())
    }

    /// One in which plugins can be added and run without the default guards.
    pub fn bare() -> Self {
        Self(World::bare())
    }

    /// Lends `command` the settings of the package managers, and keeps the scratch home.
    pub fn equip<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        let home = env::home_dir().unwrap();
        command
            .env("CARGO_HOME", home.join(".cargo"))
            .env("RUSTUP_HOME", home.join(".rustup"));
        command.env("NPM_CONFIG_USERCONFIG", home.join(".npmrc"));
        let wanted = [
            "CARGO_HOME",
            "RUSTUP_",
            "NPM_",
            "NODE_",
            "PIP_",
            "PYENV_",
            "SSL_",
            "WASI_",
        ];
        command.envs(env::vars().filter(|(name, _)| {
            let name = name.to_uppercase();
            wanted.iter().any(|start| name.starts_with(start)) || name.ends_with("_PROXY")
        }));
        command.env("XDG_CACHE_HOME", shared().join("cache"));
        command.env("CARGO_TARGET_DIR", shared().join("cargo"))
    }

    /// Runs `hookbox build` on a folder of the project.
    pub fn build(&self, folder: &str) -> Output {
        feed(self.equip(&mut self.command(&["build", folder])), b"")
    }

    /// Starts a plugin from its template, then overwrites some of its files.
    pub fn start(&self, folder: &str, language: &str, files: &[(&str, &str)]) {
        self.hookbox(&["new", folder, "--lang", language])
            .succeeded();
        for (name, content) in files {
            self.write(Path::new(folder).join(name), content);
        }
    }

    /// Copies a folder of the repository into the project.
    pub fn copy(&self, source: &str, folder: &str) {
        let source = repository().join(source);
        for file in files(&source) {
            let name = file.strip_prefix(&source).unwrap();
            self.write(Path::new(folder).join(name), fs::read(&file).unwrap());
        }
    }

    /// Builds a folder of the project, unless the same sources have been built by the same code.
    pub fn build_once(&self, folder: &str) -> Vec<u8> {
        let project = self.project.join(folder);
        let builder = ["wit", "host/src/cli/build"].map(|path| repository().join(path));
        let sdk = repository().join("guest-sdk").join(sdk_of(&project));
        let inputs = iter::once(&project)
            .chain(&builder)
            .chain([&sdk])
            .flat_map(|path| files(path));
        let key = Digest::of_parts(inputs.map(|file| fs::read(file).unwrap()));
        let kept = shared().join(format!("{folder}-{key:.16}.wasm"));

        let lock = File::create(kept.with_extension("lock")).unwrap();
        lock.lock().unwrap();
        if !kept.exists() {
            let output = self.build(folder).succeeded();
            assert!(!output.stderr.contains("warning"), "{}", output.stderr);
            fs::copy(project.join("plugin.wasm"), kept.with_extension("part")).unwrap();
            fs::rename(kept.with_extension("part"), &kept).unwrap();
        }
        fs::copy(&kept, project.join("plugin.wasm")).unwrap();
        fs::read(kept).unwrap()
    }
}

fn sdk_of(project: &Path) -> &'static str {
    let marks = [
        ("Cargo.toml", "rust"),
        ("plugin.py", "python"),
        ("plugin.c", "c"),
    ];
    marks
        .into_iter()
        .find(|(file, _)| project.join(file).exists())
        .map_or("js", |(_, sdk)| sdk)
}

/// The source files under `folder`, in order.
fn files(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let made = [
        "__pycache__",
        "node_modules",
        "target",
        ".hookbox-sdk",
        "plugin.wasm",
    ];
    (walkdir::WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter())
    .filter_entry(move |entry| !made.iter().any(|name| entry.file_name() == *name))
    .map(|entry| entry.unwrap().into_path())
    .filter(|path| path.is_file())
}
