//! Follows shell commands to the scripts that they run.

use std::path::{Path, PathBuf};

use super::PinError;
use super::disk::{self, Kind};
use super::expand::{Scope, UNKNOWN, is_known};
use super::findings::{Gap, LaunchProblem};
use super::kinds::{self, Language, Role, among};
use super::survey::{Lead, Reach, Survey};
use crate::command::syntax::{Command, Input, Script, Word};

const MAX_DEPTH: usize = 16;
/// What one command costs, in bytes of the survey's budget.
const STEP_COST: usize = 64;

/// What an interpreter with no script would read.
pub(super) enum Stdin {
    Files(Vec<String>),
    Text(String),
}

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
    pub(super) fn shell(&mut self, script: &Script, scope: &mut Scope) -> Result<(), PinError> {
        if !script.is_complete {
            self.gaps.insert(Gap::Computed);
        }
        scope.functions.extend(script.functions.iter().cloned());
        let forgives = |command: &Command| {
            command
                .program()
                .is_some_and(|name| among("exit true :", &name))
        };
        scope.is_certain &= !script.branches && !script.commands.iter().any(forgives);
        let mut piped = None;
        let mut only_prepared = true;
        for command in &script.commands {
            // Any earlier command may be a test for this one, or may create its script.
            scope.is_certain &= only_prepared || matches!(command.input, Some(Input::Pipe));
            only_prepared &= command.words.is_empty()
                || command
                    .program()
                    .is_some_and(|name| among("cd export set", &name));
            for inner in command.substitutions() {
                let (directories, is_certain) = (scope.directories.clone(), scope.is_certain);
                scope.is_certain = false;
                self.shell(inner, scope)?;
                (scope.directories, scope.is_certain) = (directories, is_certain);
            }
            let argv = self.fields(&command.words, scope)?;
            let declares = argv
                .first()
                .is_some_and(|name| among("export local readonly declare typeset", name));
            let declared = command
                .words
                .iter()
                .filter(|_| declares)
                .filter_map(Word::assignment);
            for (name, value) in command.assignments.iter().cloned().chain(declared) {
                let value = self.value(&value, scope)?;
                self.assign(name, value, scope)?;
            }
            let stdin = match &command.input {
                Some(Input::File(word)) => Some(Stdin::Files(vec![self.value(word, scope)?])),
                Some(Input::Text(word)) => Some(Stdin::Text(self.value(word, scope)?)),
                Some(Input::Pipe) => piped.take(),
                None => None,
            };
            self.invoke(&argv, stdin.as_ref(), scope)?;
            piped = match argv.split_first() {
                Some((cat, [])) if cat == "cat" => stdin,
                Some((cat, files)) if cat == "cat" => Some(Stdin::Files(files.to_vec())),
                _ => None,
            };
        }
        Ok(())
    }

    pub(super) fn assign(
        &mut self,
        name: String,
        value: String,
        scope: &mut Scope,
    ) -> Result<(), PinError> {
        // Only the last value is kept, though a branch may have left an earlier one in place.
        if scope.script.is_none() && kinds::is_source(&value) {
            self.run_path(&value, Launch::Perhaps, scope)?;
        }
        self.reads_bytecode |= name == "PYTHONPYCACHEPREFIX";
        scope.variables.insert(name, value);
        Ok(())
    }

    pub(super) fn invoke(
        &mut self,
        argv: &[String],
        stdin: Option<&Stdin>,
        scope: &mut Scope,
    ) -> Result<(), PinError> {
        let Some((program, args)) = argv.split_first() else {
            return Ok(());
        };
        if scope.depth == MAX_DEPTH
            || !self.spend(argv.iter().map(String::len).sum::<usize>() + STEP_COST)
        {
            self.gaps.insert(Gap::Computed);
            return Ok(());
        }
        let role = self.program(program, scope)?;
        let name = kinds::file_name(program.as_ref());
        scope.depth += 1;
        match role {
            Role::Interpreter(language) => self.interpreter(name, language, args, stdin, scope)?,
            Role::Wrapper => self.wrapper(name, args, stdin, scope)?,
            Role::Builtin => self.builtin(program, args, scope)?,
            Role::Runner => {
                self.gaps.insert(Gap::Runner(name.to_owned()));
                self.arguments(args, stdin, scope)?;
            }
            Role::Downloader => drop(self.gaps.insert(Gap::Download(name.to_owned()))),
            Role::Filter => {
                let is_file_option = |option: &str| {
                    among("--from-file --file", option)
                        || option.len() < 5 && option.starts_with('-') && option.ends_with('f')
                };
                for pair in args.windows(2).filter(|pair| is_file_option(&pair[0])) {
                    self.run_path(&pair[1], Launch::By(Language::Other), scope)?;
                }
            }
            Role::Unknown if scope.script.is_none() => self.arguments(args, stdin, scope)?,
            Role::Unknown | Role::Tool => {}
        }
        scope.depth -= 1;
        Ok(())
    }

    /// Pins `program` if it is the handler's own, and says what it does with its arguments.
    fn program(&mut self, program: &str, scope: &mut Scope) -> Result<Role, PinError> {
        let role = Role::of(program);
        let path = Path::new(program);
        if !is_known(program) {
            self.gaps.insert(Gap::Computed);
        } else if scope.functions.contains(program) {
            return Ok(Role::Unknown);
        } else if !program.contains('/') {
            self.program_on_path(program, role, scope)?;
        } else if !self.is_installed(path) {
            self.run_path(program, Launch::Direct, scope)?;
            if !kinds::is_in_bin(path) {
                return Ok(Role::Unknown);
            }
        } else if scope.is_certain && self.disk.kind(path)? != Kind::File {
            self.problems
                .insert(LaunchProblem::MissingProgram(program.to_owned()));
        } else if role == Role::Unknown && scope.script.is_none() {
            self.gaps.insert(Gap::Program(program.to_owned()));
        }
        Ok(role)
    }

    fn program_on_path(
        &mut self,
        program: &str,
        role: Role,
        scope: &mut Scope,
    ) -> Result<(), PinError> {
        if role == Role::Builtin || among("builtin command exec time", program) {
            return Ok(());
        }
        for path in scope
            .search_path("PATH")
            .into_iter()
            .map(|folder| folder.join(program))
        {
            if self.in_project(&path).or(self.in_plugin(&path)).is_some() {
                self.run_path(&path.to_string_lossy(), Launch::Perhaps, scope)?;
            }
        }
        if scope.is_certain && !scope.variables.contains_key("PATH") {
            self.programs.insert(program.to_owned());
        }
        if role == Role::Unknown && scope.script.is_none() {
            self.gaps.insert(Gap::Program(program.to_owned()));
        }
        Ok(())
    }

    /// Whether `path` is part of the system, or a well-known program installed outside the project.
    pub(super) fn is_installed(&self, path: &Path) -> bool {
        let is_in_project = self.in_project(path).is_some() && !self.is_project_home();
        path.is_absolute()
            && (kinds::is_system(path) || kinds::is_well_known(path))
            && !is_in_project
            && self.in_plugin(path).is_none()
    }

    fn builtin(&mut self, name: &str, args: &[String], scope: &mut Scope) -> Result<(), PinError> {
        let operand = args
            .iter()
            .find(|arg| !arg.starts_with('-'))
            .map(String::as_str);
        match (name, operand) {
            ("cd" | "pushd", folder) => {
                if folder.is_some_and(|folder| !folder.starts_with('/')) {
                    self.note_project_use(scope);
                }
                scope.change_directory(folder.unwrap_or(UNKNOWN));
            }
            ("eval", _) => self.shell(&Script::parse(&args.join(" ")), scope)?,
            ("source" | ".", Some(file)) => self.source(file, scope)?,
            ("for" | "read", Some(variable)) => {
                scope
                    .variables
                    .insert(variable.to_owned(), UNKNOWN.to_owned());
                if scope.script.is_none() {
                    self.arguments(args, None, scope)?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Reads a file into the present shell, where it can set variables.
    fn source(&mut self, file: &str, scope: &mut Scope) -> Result<(), PinError> {
        for path in self.run_path(file, Launch::By(Language::Shell), scope)? {
            let real = self.pin_file(&path)?;
            if self.sourced.insert(real)
                && let Some(text) = self.text_of(&path)?
            {
                let own_path = path.to_string_lossy().into_owned();
                let outer_source = scope.variables.insert("BASH_SOURCE".to_owned(), own_path);
                let outer_script = scope.script.replace(path);
                scope.is_certain = false;
                self.shell(&Script::parse(&text), scope)?;
                scope.script = outer_script;
                scope
                    .variables
                    .insert("BASH_SOURCE".to_owned(), outer_source.unwrap_or_default());
            }
        }
        Ok(())
    }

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
            _ if name.contains(['*', '?', '[']) => folder.join(name),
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
