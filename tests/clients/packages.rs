//! The pinned clients, fetched from npm into the target folder on first use.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

const MANIFEST: &str = include_str!("package.json");

fn folder() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("clients")
}

/// Installs the clients unless these versions are already there.
pub fn ensure_installed() {
    let folder = folder();
    fs::create_dir_all(&folder).unwrap();
    let lock = File::create(folder.join("lock")).unwrap();
    lock.lock().unwrap();

    let stamp = folder.join("installed.json");
    if fs::read_to_string(&stamp).is_ok_and(|installed| installed == MANIFEST) {
        return;
    }
    fs::write(folder.join("package.json"), MANIFEST).unwrap();
    let status = Command::new("npm")
        .args(["install", "--ignore-scripts", "--no-package-lock"])
        .args(["--no-audit", "--no-fund"])
        .current_dir(&folder)
        .status()
        .expect("these tests need npm on PATH");
    assert!(status.success(), "npm could not install the clients");
    fs::write(stamp, MANIFEST).unwrap();
}

/// The native package that npm chose for `name` on this machine.
fn native(name: &str) -> PathBuf {
    let cpu = match std::env::consts::ARCH {
        "aarch64" => "arm64",
        _ => "x64",
    };
    folder().join(format!("node_modules/{name}-linux-{cpu}"))
}

pub fn claude() -> PathBuf {
    native("@anthropic-ai/claude-code").join("claude")
}

pub fn codex() -> PathBuf {
    let cpu = std::env::consts::ARCH;
    native("@openai/codex").join(format!("vendor/{cpu}-unknown-linux-musl/bin/codex"))
}
