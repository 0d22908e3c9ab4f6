//! The code beside a script: every source file under its folder.

use std::collections::HashSet;
use std::path::Path;

use super::PinError;
use super::disk::{self, Kind};
use super::findings::Gap;
use super::kinds;
use super::survey::{Reach, Survey};

impl Survey<'_> {
    /// Pins the code beside a script that the command line names, and says how far to follow the script.
    pub(super) fn pin_beside(&mut self, script: &Path) -> Result<Reach, PinError> {
        let real = self.pin_file(script)?;
        if self.files[script].digest.is_none() || disk::head(script, 512)?.contains(&0) {
            return Ok(Reach::Loads);
        }
        // Behind a link, `$0` leads to one folder and imports to the other.
        let mut reach = Reach::Loads;
        for folder in [script.parent(), real.parent()].into_iter().flatten() {
            if !self.pin_folder(folder)? {
                reach = Reach::Mentions;
            }
        }
        Ok(reach)
    }

    /// Pins all the source files under `folder`, unless it is shared with unrelated work.
    fn pin_folder(&mut self, folder: &Path) -> Result<bool, PinError> {
        let real = self.disk.resolve(folder)?;
        let is_own = !self.is_shared(&real);
        if is_own {
            self.folders.insert(real);
        }
        Ok(is_own)
    }

    fn is_shared(&self, folder: &Path) -> bool {
        let agents = self
            .real
            .home
            .iter()
            .flat_map(|home| [home.join(".claude"), home.join(".codex")]);
        let mut busy = agents.chain([self.real.project.clone(), "/tmp".into(), "/var/tmp".into()]);
        let is_foreign = self.in_project(folder).or(self.in_plugin(folder)).is_none();
        busy.any(|busy| busy.starts_with(folder))
            || (is_foreign || self.is_project_home()) && kinds::is_in_bin(&folder.join("program"))
            || is_foreign && kinds::is_system(folder)
    }

    pub(super) fn pin_folders(&mut self) -> Result<(), PinError> {
        let mut pending: Vec<_> = self.folders.iter().cloned().collect();
        let mut walked = HashSet::new();
        let mut data = None;
        while let Some(folder) = pending.pop() {
            // Handlers are given a bytecode folder of their own, so Python
            // neither reads nor writes the one beside the source.
            let is_unread = folder.ends_with("__pycache__") && !self.reads_bytecode;
            if is_unread || !walked.insert(folder.clone()) {
                continue;
            }
            for (path, file_type) in self.disk.list(&folder)?.iter() {
                let (kind, real) = match file_type.is_symlink() {
                    false if file_type.is_dir() => (Kind::Folder, path.clone()),
                    false => (Kind::File, path.clone()),
                    true => match self.disk.kind(path)? {
                        Kind::Absent => continue,
                        kind => (kind, self.disk.resolve(path)?),
                    },
                };
                if kind == Kind::File {
                    if self.is_code(path)? {
                        self.pin_resolved(path, real)?;
                    } else if data.is_none()
                        && kinds::is_settings(path)
                        && !self.files.contains_key(path)
                    {
                        data = Some(kinds::file_name(path).to_owned());
                    }
                } else if !kinds::is_generated(path) {
                    if !file_type.is_symlink() {
                        pending.push(real);
                        continue;
                    }
                    if !self.is_shared(&real) {
                        self.folders.insert(real.clone());
                        pending.push(real.clone());
                    }
                    self.links.insert(path.clone(), real);
                }
            }
        }
        self.gaps.extend(data.map(Gap::Data));
        Ok(())
    }

    /// Whether `path`, found in a pinned folder, is code that is not pinned yet.
    fn is_code(&mut self, path: &Path) -> Result<bool, PinError> {
        Ok(!self.files.contains_key(path)
            && (kinds::is_source(path)
                || kinds::is_loader_setting(path)
                || path.extension().is_none() && self.disk.is_program(path)?))
    }
}
