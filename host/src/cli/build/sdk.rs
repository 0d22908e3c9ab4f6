//! The guest SDKs, carried inside the binary so that a project needs no published package.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

/// Where a project keeps its copy of the SDK.
pub(super) const FOLDER: &str = ".hookbox-sdk";

/// The path and the text of each file.
pub(super) type Files = &'static [(&'static str, &'static str)];

/// Embeds files through the links in `host/guest-sdk`, which `cargo package` follows.
macro_rules! embed {
    ($folder:literal: $($path:literal)+) => {
        &[$((
            $path,
            include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/guest-sdk/", $folder, "/", $path)),
        )),+]
    };
}

pub(super) const WIT: &str = include_str!("../../../wit/plugin.wit");

/// Under another name, since `cargo package` leaves out a folder that has a `Cargo.toml`.
pub(super) const RUST_MANIFEST: &str = include_str!("../../../guest-sdk/rust/Cargo.toml.in");
pub(super) const RUST: Files = embed!("rust":
    "src/answers.rs" "src/bindings.rs" "src/config.rs" "src/event.rs" "src/export.rs" "src/lib.rs"
    "src/log.rs" "src/state.rs" "src/testing.rs");

pub(super) const JS: Files = embed!("js/src":
    "answers.ts" "console.ts" "event.ts" "exports.ts" "files.ts" "globals.d.ts" "handlers.ts"
    "history.ts" "host.ts" "index.ts" "places.ts" "services.ts");
pub(super) const JS_TOOLS: Files = embed!("js/build": "bundle.js" "main.js" "package.json");
pub(super) const JS_WASI: Files = embed!("js/build": "wasi.wit");

pub(super) const PYTHON: Files = embed!("python":
    "hookbox/__init__.py" "hookbox/_answers.py" "hookbox/_event.py" "hookbox/_handlers.py"
    "hookbox/_host.py" "hookbox/_services.py" "hookbox/py.typed");
pub(super) const PYTHON_GLUE: Files =
    embed!("python/component": "hookbox_exports.py" "hookbox_loader.py");
pub(super) const PYTHON_TOOLS: Files = embed!("python": "build-requirements.txt");

pub(super) const C: Files = embed!("c": "hookbox.h");
pub(super) const C_GLUE: Files = embed!("c":
    "hookbox_exports.c" "hookbox_imports.c" "hookbox_internal.h" "hookbox_json.c" "hookbox_text.c");

/// Writes `files` under `folder`. One that is already right keeps its time, which cargo goes by.
pub(in crate::cli) fn write(folder: &Path, files: &[(&str, impl AsRef<[u8]>)]) -> Result<()> {
    for (name, content) in files {
        let path = folder.join(name);
        if fs::read(&path).is_ok_and(|old| old == content.as_ref()) {
            continue;
        }
        fs::create_dir_all(path.parent().unwrap_or(folder))
            .and_then(|()| fs::write(&path, content))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_source_file_of_each_sdk_is_embedded() {
        let embedded = [
            RUST,
            JS,
            JS_TOOLS,
            JS_WASI,
            PYTHON,
            PYTHON_GLUE,
            PYTHON_TOOLS,
            C,
            C_GLUE,
        ]
        .concat();
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("guest-sdk");
        let walk = walkdir::WalkDir::new(root).follow_links(true).into_iter();
        for entry in walk.filter_entry(|entry| entry.file_name() != "__pycache__") {
            let path = entry.unwrap().into_path();
            let known = embedded.iter().any(|(name, _)| path.ends_with(name));
            assert!(
                known || path.is_dir() || path.ends_with("Cargo.toml.in"),
                "{path:?}"
            );
        }
    }
}
