//! Rust: cargo makes the component by itself.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;
use toml_edit::{DocumentMut, value};

use super::tools::{Tool, step};
use super::{Project, sdk};

const TARGET: &str = "wasm32-wasip2";

const INSTALL: &str = "curl --proto '=https' --tlsv1.2 -sSf https://sh.rustup.rs | sh";
const CARGO: Tool = Tool {
    program: "cargo",
    install: INSTALL,
};
const RUSTC: Tool = Tool {
    program: "rustc",
    install: INSTALL,
};
const RUSTUP: Tool = Tool {
    program: "rustup",
    install: INSTALL,
};

/// Writes the SDK as a crate that stands alone, if the project depends on such a copy.
pub(super) fn write_sdk(project: &Path) -> Result<()> {
    if !fs::read_to_string(project.join("Cargo.toml"))?.contains(sdk::FOLDER) {
        return Ok(());
    }
    let mut manifest: DocumentMut = sdk::RUST_MANIFEST.parse()?;
    for (key, inherited) in [
        ("version", env!("CARGO_PKG_VERSION")),
        ("edition", "2024"),
        ("rust-version", env!("CARGO_PKG_RUST_VERSION")),
        ("license", env!("CARGO_PKG_LICENSE")),
    ] {
        manifest["package"][key] = value(inherited);
    }
    manifest.remove("lints");
    let folder = project.join(sdk::FOLDER);
    let manifest = manifest.to_string();
    sdk::write(
        &folder,
        &[
            ("Cargo.toml", manifest.as_str()),
            ("wit/plugin.wit", sdk::WIT),
        ],
    )?;
    sdk::write(&folder, sdk::RUST)
}

pub(super) fn build(project: &Project) -> Result<Vec<u8>> {
    /// One line of cargo's `--message-format=json`.
    #[derive(Deserialize)]
    struct Artifact {
        manifest_path: PathBuf,
        filenames: Vec<PathBuf>,
    }

    add_target(&project.folder)?;
    let mut cargo = CARGO.command(&project.folder);
    cargo.args(["build", "--quiet", "--release", "--lib", "--target", TARGET]);
    cargo.arg("--message-format=json-render-diagnostics");
    let printed = step("Compiling with cargo", || CARGO.run(&mut cargo))?;
    printed.show_warnings();

    let manifest = project.folder.join("Cargo.toml");
    let wasm = (printed.stdout.lines())
        .filter_map(|line| serde_json::from_str::<Artifact>(line).ok())
        .filter(|artifact| artifact.manifest_path == manifest)
        .flat_map(|artifact| artifact.filenames)
        .find(|file| {
            file.extension()
                .is_some_and(|extension| extension == "wasm")
        })
        .context(
            "cargo made no .wasm; put `crate-type = [\"cdylib\"]` under [lib] in Cargo.toml",
        )?;
    Ok(fs::read(wasm)?)
}

fn add_target(folder: &Path) -> Result<()> {
    let query = ["--print", "target-libdir", "--target", TARGET];
    if Path::new(
        RUSTC
            .run(RUSTC.command(folder).args(query))?
            .stdout
            .trim_end(),
    )
    .exists()
    {
        return Ok(());
    }
    step(&format!("Fetching Rust's {TARGET} target"), || {
        RUSTUP.run(RUSTUP.command(folder).args(["target", "add", TARGET])).with_context(|| {
            format!("Rust's {TARGET} target is missing; install it with `rustup target add {TARGET}`")
        })
    })
    .map(drop)
}
