//! Telling that a plugin was not built from its source as it is now.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

const EXTENSIONS: [&str; 9] = ["rs", "js", "mjs", "cjs", "ts", "mts", "py", "c", "h"];
const SETTINGS: [&str; 5] = [
    "plugin.toml",
    "Cargo.toml",
    "package.json",
    "pyproject.toml",
    "requirements.txt",
];
const OTHER_FOLDERS: [&str; 4] = ["node_modules", "target", "tests", "venv"];

/// If `wasm` is a project's `plugin.wasm`, a source file that has changed since it was built.
pub(in crate::cli) fn newer_source(wasm: &Path) -> Option<PathBuf> {
    if !wasm.ends_with("plugin.wasm") || !wasm.with_file_name("plugin.toml").exists() {
        return None;
    }
    let modified = |path: &Path| path.metadata().ok()?.modified().ok();
    let built = modified(wasm)?;
    let folder = wasm.parent().filter(|folder| *folder != Path::new(""));
    let entries = WalkDir::new(folder.unwrap_or(Path::new("."))).max_depth(4);
    (entries.into_iter().filter_entry(is_own).flatten())
        .map(DirEntry::into_path)
        .find(|path| is_source(path) && modified(path) > Some(built))
}

fn is_own(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    entry.depth() == 0 || !(name.starts_with('.') || OTHER_FOLDERS.contains(&&*name))
}

fn is_source(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    SETTINGS.iter().any(|name| path.ends_with(name))
        || EXTENSIONS.iter().any(|known| extension == *known)
}
