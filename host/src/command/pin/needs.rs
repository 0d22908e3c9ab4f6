//! What a handler's code relies on that is not pinned, but that has to be there for it.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::PinError;
use super::disk::Kind;
use super::expand::is_known;
use super::kinds;
use super::survey::Survey;

/// What the search through a handler's code found it to rely on.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Needs {
    /// The `bin` folders of programs that it names by their path, such as `~/venv/bin/python`.
    pub toolchains: Vec<PathBuf>,
    /// The `node_modules` folders that it imports from.
    pub packages: Vec<PathBuf>,
    reads_file_path: bool,
    reads_patches: bool,
}

impl Needs {
    /// Whether it looks for an edit's path only where Claude Code puts it.
    pub fn misses_patched_paths(&self) -> bool {
        self.reads_file_path && !self.reads_patches
    }

    pub(super) fn note_code(&mut self, text: &str) {
        let patch_words = ["apply_patch", "Begin Patch", "Add File", "Update File"];
        self.reads_file_path |= text.contains("file_path");
        self.reads_patches |= patch_words.iter().any(|words| text.contains(words));
    }
}

impl Survey<'_> {
    /// Notes the installation of `program`, and the one that it is linked to, as
    /// the interpreter of a virtual environment is.
    pub(super) fn note_toolchain(&mut self, program: &Path) -> Result<(), PinError> {
        let is_installation = |path: &Path| kinds::is_in_bin(path) && !kinds::is_system(path);
        let is_plain = program.is_absolute() && program.to_str().is_some_and(is_known);
        if !is_plain || !is_installation(program) || self.disk.kind(program)? != Kind::File {
            return Ok(());
        }
        let folder = self.disk.resolve(program.parent().unwrap_or(program))?;
        let named = folder.join(kinds::file_name(program));
        let real = Some(self.disk.resolve(program)?).filter(|real| kinds::is_well_known(real));
        for path in real.into_iter().chain([named]) {
            if let Some(folder) = path.parent().filter(|_| is_installation(&path)) {
                add(&mut self.needs.toolchains, folder);
            }
        }
        Ok(())
    }

    /// Notes where Node finds `package` for a script in `folder`.
    pub(super) fn note_package(&mut self, package: &str, folder: &Path) -> Result<(), PinError> {
        for modules in folder.ancestors().map(|above| above.join("node_modules")) {
            if self.disk.kind(&modules)? == Kind::Folder
                && self.disk.kind(&modules.join(package))? != Kind::Absent
            {
                // A link of that name could lead anywhere.
                let real = self.disk.resolve(&modules)?;
                if real.ends_with("node_modules") {
                    add(&mut self.needs.packages, &real);
                }
                break;
            }
        }
        Ok(())
    }
}

fn add(folders: &mut Vec<PathBuf>, folder: &Path) {
    if !folders.iter().any(|known| known == folder) {
        folders.push(folder.into());
    }
}
