//! The binaries, plugins and peers that are timed. They are kept under `target/bench`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

pub struct Tools {
    pub cache: PathBuf,
    /// What the README's install command makes.
    pub hookbox: PathBuf,
    /// The system's, since those of version managers can take twice as long to start.
    pub python: PathBuf,
    /// The interpreter itself, not a shim.
    pub node: PathBuf,
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .ancestors()
        .nth(2)
        .expect("this crate is in tests/bench")
}

pub fn peer(name: &str) -> PathBuf {
    repository().join("tests/bench/peers").join(name)
}

/// Runs `command`, which must succeed, and returns its output.
pub fn output(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("{command:?}"))?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{command:?} failed:\n{errors}");
    Ok(String::from_utf8(output.stdout)?.trim().into())
}

impl Tools {
    pub fn prepare() -> Result<Self> {
        let target =
            env::var_os("CARGO_TARGET_DIR").map_or(repository().join("target"), PathBuf::from);
        let cache = target.join("bench");
        Ok(Self {
            hookbox: install(&cache.join("static"), &mut cargo())?,
            python: "/usr/bin/python3".into(),
            node: output(Command::new("node").args(["-p", "process.execPath"]))?.into(),
            cache,
        })
    }

    /// What `cargo install --git` makes: it does not read the checkout's linker flags.
    pub fn dynamic_hookbox(&self) -> Result<PathBuf> {
        let root = self.cache.join("dynamic");
        install(
            &root,
            cargo()
                .env("RUSTFLAGS", "")
                .env("CARGO_TARGET_DIR", root.join("target")),
        )
    }

    /// The folder of the built `hookbox new` project for `language`.
    pub fn template(&self, language: &str) -> Result<PathBuf> {
        let folder = self.cache.join(format!("guard-{language}"));
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        output(
            Command::new(&self.hookbox)
                .arg("new")
                .arg(&folder)
                .args(["--lang", language]),
        )?;
        output(&mut self.build(&folder))?;
        Ok(folder)
    }

    pub fn build(&self, project: &Path) -> Command {
        let mut build = Command::new(&self.hookbox);
        build
            .arg("build")
            .arg(project)
            .env("XDG_CACHE_HOME", &self.cache)
            .env_remove("CARGO_TARGET_DIR");
        build
    }

    pub fn cc_safety_net(&self) -> Result<PathBuf> {
        let prefix = self.cache.join("npm");
        let arguments = [
            "install",
            "--silent",
            "--ignore-scripts",
            "cc-safety-net@2.4.5",
            "--prefix",
        ];
        output(Command::new("npm").args(arguments).arg(&prefix))?;
        Ok(prefix.join("node_modules/.bin/cc-safety-net"))
    }

    /// The Extism host, with its guard as the argument.
    pub fn extism(&self) -> Result<Command> {
        const WASM: &str = "wasm32-unknown-unknown";
        let target = self.cache.join("extism");
        let build = |arguments: &[&str]| {
            let mut build = cargo();
            build
                .current_dir(repository().join("tests/bench/extism"))
                .env("CARGO_TARGET_DIR", &target);
            output(
                build
                    .args(["build", "--release", "--locked"])
                    .args(arguments),
            )
        };
        output(Command::new("rustup").args(["target", "add", WASM]))?;
        build(&["-p", "extism-guard", "--target", WASM])?;
        build(&[])?;
        let host = output(Command::new("rustc").args(["--print", "host-tuple"]))?;
        let mut command = Command::new(target.join(host).join("release/extism-peer"));
        command.arg(target.join(WASM).join("release/extism_guard.wasm"));
        Ok(command)
    }
}

fn cargo() -> Command {
    let mut cargo = Command::new("cargo");
    cargo.current_dir(repository());
    // What `cargo run` tells this program would make build scripts run again.
    for (name, _) in env::vars()
        .filter(|(name, _)| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_"))
    {
        cargo.env_remove(name);
    }
    cargo
}

fn install(root: &Path, cargo: &mut Command) -> Result<PathBuf> {
    output(
        cargo
            .args([
                "install", "--quiet", "--path", "host", "--locked", "--force", "--root",
            ])
            .arg(root),
    )?;
    Ok(root.join("bin/hookbox"))
}
