//! Follows shell commands to the scripts that they run.

use std::path::Path;

use super::PinError;
use super::disk::Kind;
use super::expand::{Scope, UNKNOWN, is_known};
use super::findings::{Gap, LaunchProblem};
use super::kinds::{self, Language, Role, among};
use super::scripts::Launch;
use super::survey::Survey;
use crate::command::syntax::{Command, Input, Script, Word};

const MAX_DEPTH: usize = 16;
/// What one command costs, in bytes of the survey's budget.
const STEP_COST: usize = 64;

/// What an interpreter with no script would read.
pub(super) enum Stdin {
    Files(Vec<String>),
    Text(String),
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
        for (index, command) in script.commands.iter().enumerate() {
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
            let had_gap = self.gaps.remove(&Gap::Computed);
            self.invoke(&argv, stdin.as_ref(), scope)?;
            if self.gaps.contains(&Gap::Computed) && argv.iter().any(|word| runs_text(word)) {
                self.pin_text_sources(&script.commands[..=index], scope)?;
            }
            self.gaps.extend(had_gap.then_some(Gap::Computed));
            piped = match argv.split_first() {
                Some((cat, [])) if cat == "cat" => stdin,
                Some((cat, files)) if cat == "cat" => Some(Stdin::Files(files.to_vec())),
                _ => None,
            };
        }
        Ok(())
    }

    /// The last of `commands` runs text that is not known. That may come from a source file
    /// in its pipeline or its substitutions, as in `eval "$(cat a.sh)"` or `tr -d '\r' < a.sh | sh`.
    fn pin_text_sources(&mut self, commands: &[Command], scope: &Scope) -> Result<(), PinError> {
        let Some((last, earlier)) = commands.split_last().filter(|_| self.spend(STEP_COST)) else {
            return Ok(());
        };
        let start = commands
            .iter()
            .rposition(|command| !matches!(command.input, Some(Input::Pipe)));
        let substituted = last.substitutions().flat_map(Script::all_commands);
        for command in earlier[start.unwrap_or(0)..].iter().chain(substituted) {
            if !self.spend(STEP_COST) {
                break;
            }
            let mut words = self.fields(&command.words, scope)?;
            if let Some(Input::File(word)) = &command.input {
                words.push(self.value(word, scope)?);
            }
            for file in words.iter().filter(|word| kinds::is_source(word)) {
                self.run_path(file, Launch::Perhaps, scope)?;
            }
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
        if scope.script.is_none() && kinds::is_source(&value) || name == "BASH_ENV" {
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
            Role::Filter => self.filter(args, scope)?,
            Role::Tool if name == "find" => {
                let actions = args.split(|arg| among("-exec -execdir -ok", arg));
                for action in actions.skip(1) {
                    scope.is_certain = false;
                    self.invoke(action, None, scope)?;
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
        if program.contains('/') && (scope.script.is_none() || kinds::is_well_known(path)) {
            self.note_toolchain(scope.absolute(program).as_ref())?;
        }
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
            if kinds::is_well_known(&path) {
                self.note_toolchain(&path)?;
            }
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
            ("trap", Some(code)) if args.len() > 1 && !args[0].starts_with('-') => {
                scope.is_certain = false;
                self.shell(&Script::parse(code), &mut scope.clone())?;
            }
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
            if path.ends_with("bin/activate") {
                self.note_toolchain(&path.with_file_name("python"))?;
            }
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
}

/// Whether the program `word` can be given code as text.
fn runs_text(word: &str) -> bool {
    kinds::is_interpreter(word) || among("eval source .", word)
}
