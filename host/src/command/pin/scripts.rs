//! From a path that a command runs to the files that it stands for.

use std::path::{Path, PathBuf};

use super::PinError;
use super::disk::{self, Kind};
use super::expand::{Scope, is_known};
use super::findings::{Gap, LaunchProblem};
use super::kinds::{self, Language};
use super::survey::{Lead, Reach, Survey};

/// How a path comes to be run.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Launch {
    /// As a program.
    Direct,
    By(Language),
    /// It is an argument that looks like a script, and may be nothing of the kind.
    Perhaps,
}

impl Survey<'_> {
    /// Follows the script at `given`, and returns each file that it may be.
    pub(super) fn run_path(
        &mut self,
        given: &str,
        launch: Launch,
        scope: &Scope,
    ) -> Result<Vec<PathBuf>, PinError> {
        let mut found = Vec::new();
        if !is_known(&scope.absolute(given)) && launch != Launch::Perhaps {
            self.gaps.insert(Gap::Computed);
        }
        if !is_known(given) || given == "/dev/null" {
            return Ok(found);
        } else if ["/dev/std", "/dev/fd/", "/proc/"]
            .iter()
            .any(|start| given.starts_with(start))
        {
            // These lead elsewhere in the handler's process than in this one.
            self.gaps.insert(Gap::Computed);
            return Ok(found);
        }
        let mut candidates: Vec<_> = scope
            .directories
            .iter()
            .map(|folder| Path::new(folder).join(given))
            .collect();
        candidates.retain(|path| path.to_str().is_some_and(is_known));
        candidates.dedup();
        if let Some(project_code) = self.project_code(&candidates, scope) {
            self.gaps.insert(Gap::ProjectCode(project_code));
            return Ok(found);
        }
        for candidate in candidates {
            found.extend(self.files_at(&candidate, launch)?);
        }
        let expected = PathBuf::from(scope.absolute(given));
        if !given.starts_with('/') && (launch != Launch::Perhaps || !found.is_empty()) {
            self.note_project_use(scope);
        }
        if found.is_empty() && launch != Launch::Perhaps && expected.to_str().is_some_and(is_known)
        {
            let expected = expected.components().collect();
            match scope.is_certain {
                _ if given.contains('{') || given.starts_with('~') => {
                    self.gaps.insert(Gap::Computed)
                }
                true => self.problems.insert(LaunchProblem::MissingScript(expected)),
                false => self.gaps.insert(Gap::Absent(expected)),
            };
        }
        let (installed, found): (Vec<_>, Vec<_>) =
            found.into_iter().partition(|path| self.is_installed(path));
        let installed = installed.iter().filter(|path| !kinds::is_well_known(path));
        self.gaps
            .extend(installed.map(|path| Gap::Program(path.display().to_string())));
        for path in &found {
            self.run_file(path, launch, scope)?;
        }
        Ok(found)
    }

    /// The name of a project's file that a script runs without it being part of the
    /// hook: its tests, or anything at all if the hook comes from elsewhere.
    fn project_code(&self, candidates: &[PathBuf], scope: &Scope) -> Option<String> {
        let (script, path) = (scope.script.as_ref()?, candidates.last()?);
        let name = self.in_project(path)?;
        let is_beside =
            path.starts_with(script.parent()?) && !self.site.project.starts_with(script.parent()?);
        let is_foreign = self.in_project(script).is_none();
        let is_tests = kinds::is_test(name) && scope.reach == Reach::Loads;
        (!is_beside && (is_foreign || is_tests)).then(|| name.to_string_lossy().into_owned())
    }

    /// The files that `path` stands for: itself, or what a pattern or a module name matches.
    fn files_at(&mut self, path: &Path, launch: Launch) -> Result<Vec<PathBuf>, PinError> {
        let kind = self.disk.kind(path)?;
        let (folder, name) = (path.parent().unwrap_or(path), kinds::file_name(path));
        let pattern = match (kind, launch) {
            (Kind::File, _) => return Ok(vec![path.to_owned()]),
            (_, Launch::By(Language::JavaScript)) => return self.javascript_files(path),
            (Kind::Folder, Launch::By(Language::Python)) => path.join("__main__.py"),
            (Kind::Folder, Launch::By(Language::Other)) => path.join("*.go"),
            _ if name.contains(['*', '?', '[', '{']) => folder.join(name),
            _ => return Ok(Vec::new()),
        };
        let folder = pattern.parent().unwrap_or(folder);
        let (Kind::Folder, Ok(glob)) = (
            self.disk.kind(folder)?,
            globset::Glob::new(kinds::file_name(&pattern)),
        ) else {
            return Ok(Vec::new());
        };
        let (glob, mut files) = (glob.compile_matcher(), Vec::new());
        for (entry, _) in self.disk.list(folder)?.iter() {
            if glob.is_match(kinds::file_name(entry)) && self.disk.kind(entry)? == Kind::File {
                files.push(entry.clone());
            }
        }
        Ok(files)
    }

    pub(super) fn run_file(
        &mut self,
        path: &Path,
        launch: Launch,
        scope: &Scope,
    ) -> Result<(), PinError> {
        // An interpreter in the project, as in a virtual environment, does not bring its folder.
        let reach = match scope.script {
            None if !kinds::is_well_known(path) => self.pin_beside(path)?,
            _ => scope.reach,
        };
        let mut import_roots = scope.search_path("PYTHONPATH");
        if !import_roots.is_empty() {
            import_roots.extend(self.pin_file(path)?.parent().map(Path::to_owned));
        }
        let language = if let Launch::By(language) = launch {
            Some(language)
        } else {
            None
        };
        self.follow(Lead {
            path: path.to_owned(),
            language,
            reach,
            import_roots,
        })?;
        if launch == Launch::Direct && scope.is_certain {
            self.check_launch(path)?;
        }
        Ok(())
    }

    fn check_launch(&mut self, path: &Path) -> Result<(), PinError> {
        let tidy = || path.components().collect();
        if !disk::is_executable(path) {
            self.problems.insert(LaunchProblem::NotExecutable(tidy()));
        }
        let head = disk::head(path, 256)?;
        let head = String::from_utf8_lossy(&head);
        let Some((shebang, _)) = head
            .strip_prefix("#!")
            .and_then(|rest| rest.split_once('\n'))
        else {
            return Ok(());
        };
        if shebang.ends_with('\r') {
            self.problems.insert(LaunchProblem::CarriageReturn(tidy()));
        }
        let mut words = shebang
            .split_whitespace()
            .filter(|word| !word.starts_with('-') && !word.contains('='));
        let Some(interpreter) = words.next() else {
            return Ok(());
        };
        if self.disk.kind(&self.site.project.join(interpreter))? != Kind::File {
            self.problems
                .insert(LaunchProblem::MissingProgram(interpreter.to_owned()));
        } else if interpreter.ends_with("/env") {
            self.programs.extend(words.next().map(str::to_owned));
        }
        Ok(())
    }
}
