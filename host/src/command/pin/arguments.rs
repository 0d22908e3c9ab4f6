//! Reads the arguments of interpreters, wrappers and runners for the code that they name.

use std::path::PathBuf;

use super::PinError;
use super::expand::{Scope, is_known};
use super::findings::Gap;
use super::invocation::Stdin;
use super::kinds::{self, Language, Role, among};
use super::scripts::Launch;
use super::survey::{Reach, Survey};
use crate::command::syntax::Script;

impl Survey<'_> {
    pub(super) fn wrapper(
        &mut self,
        name: &str,
        args: &[String],
        stdin: Option<&Stdin>,
        scope: &mut Scope,
    ) -> Result<(), PinError> {
        let mut rest = args;
        let mut awaits_lock = name == "flock";
        while let Some((arg, after)) = rest.split_first() {
            let value = after.first().map_or("", String::as_str);
            let is_duration = arg.trim_end_matches(['s', 'm', 'h']).parse::<f64>().is_ok();
            let mut takes_value = true;
            match (name, arg.as_str()) {
                ("command", "-v" | "-V") => return Ok(()),
                ("env", "-S") | ("flock", "-c") => {
                    return self.shell(&Script::parse(&after.join(" ")), &mut scope.clone());
                }
                ("env", "-C" | "--chdir") => scope.change_directory(value),
                ("env" | "sudo" | "doas", "-u")
                | ("timeout", "-s")
                | ("xargs", "-I" | "-d")
                | ("exec", "-a") => {}
                (_, other) => {
                    takes_value = false;
                    if let Some((variable, value)) = other
                        .split_once('=')
                        .filter(|(name, _)| !name.contains(['-', '/']))
                    {
                        self.assign(variable.to_owned(), value.to_owned(), scope)?;
                    } else if !other.starts_with('-')
                        && !is_duration
                        && !std::mem::take(&mut awaits_lock)
                    {
                        break;
                    }
                }
            }
            self.reads_bytecode |= name == "env" && among("- -i -u --ignore-environment", arg);
            rest = after.get(usize::from(takes_value)..).unwrap_or_default();
        }
        self.invoke(rest, stdin, scope)
    }

    /// The program file of `jq`, `awk` or `sed`: `-f FILE`, `-rf FILE`, `-fFILE` or `--file=FILE`.
    pub(super) fn filter(&mut self, args: &[String], scope: &Scope) -> Result<(), PinError> {
        for (index, arg) in args.iter().enumerate() {
            let is_option = among("--from-file --file", arg)
                || arg.len() < 5 && arg.starts_with('-') && arg.ends_with('f');
            let file = match is_option {
                true => args[index + 1..]
                    .iter()
                    .map(String::as_str)
                    .find(|next| !next.starts_with('-')),
                false => arg
                    .strip_prefix("--file=")
                    .or(arg.strip_prefix("-f").filter(|it| kinds::is_source(it))),
            };
            if let Some(file) = file {
                self.run_path(file, Launch::By(Language::Other), scope)?;
            }
        }
        Ok(())
    }

    /// The arguments of a program whose options are not known: an interpreter
    /// among them starts a command, and a source file may be run.
    pub(super) fn arguments(
        &mut self,
        args: &[String],
        stdin: Option<&Stdin>,
        scope: &mut Scope,
    ) -> Result<(), PinError> {
        for (index, arg) in args.iter().enumerate() {
            let before = index
                .checked_sub(1)
                .map_or("", |before| args[before].as_str());
            if kinds::is_well_known(arg.as_ref()) {
                self.note_toolchain(scope.absolute(arg).as_ref())?;
            }
            match Role::of(arg) {
                _ if among("--directory --cwd --prefix -C", before) => scope.change_directory(arg),
                _ if among("--with --python --from --package -p", before) => {}
                Role::Interpreter(language) => {
                    return self.interpreter(
                        kinds::file_name(arg.as_ref()),
                        language,
                        &args[index + 1..],
                        stdin,
                        scope,
                    );
                }
                Role::Tool => break,
                Role::Runner => {
                    self.gaps.insert(Gap::Runner(arg.clone()));
                    break;
                }
                _ => {
                    let path = arg
                        .split_once('=')
                        .filter(|_| arg.starts_with('-'))
                        .map_or(arg.as_str(), |(_, value)| value);
                    let launch = match Language::of(path.as_ref()) {
                        Some(language) if among("run --script", before) => Launch::By(language),
                        Some(_) => Launch::Perhaps,
                        None => continue,
                    };
                    self.run_path(path, launch, scope)?;
                }
            }
        }
        Ok(())
    }

    pub(super) fn interpreter(
        &mut self,
        name: &str,
        language: Language,
        args: &[String],
        stdin: Option<&Stdin>,
        scope: &mut Scope,
    ) -> Result<(), PinError> {
        let mut args = args.iter();
        while let Some(arg) = args.next() {
            if let (Language::Python, Some((option @ ("-c" | "-m"), value))) =
                (language, arg.split_at_checked(2))
                && !value.is_empty()
            {
                return self.interpreter(
                    name,
                    language,
                    &[option.into(), value.into()],
                    stdin,
                    scope,
                );
            }
            let is_short =
                |flag: char| arg.starts_with('-') && !arg.starts_with("--") && arg.ends_with(flag);
            let (is_inline, takes_value) = match language {
                Language::Shell => (
                    arg.starts_with('-') && !arg.starts_with("--") && arg.contains('c'),
                    is_short('o') || among("-O +o +O --rcfile --init-file", arg),
                ),
                Language::Python => (is_short('c'), among("-W -X", arg)),
                _ => (
                    is_short('e') || among("-E -p --eval --print -c eval", arg),
                    among(
                        "-r -I -cp --require --import --loader --preload --config --env-file --tsconfig",
                        arg,
                    ),
                ),
            };
            if language == Language::Python {
                self.note_python_option(arg);
            }
            if is_inline {
                let mut operands = args.skip_while(|arg| arg.starts_with('-'));
                let code = operands.next().map_or("", String::as_str);
                return self.inline(code, language, operands, scope);
            } else if language == Language::Python && is_short('m') {
                return self.python_main(args.next().map_or("", String::as_str), scope);
            } else if among("-v -V --version version", arg) && args.len() == 0 {
                return Ok(());
            } else if among("- -s /dev/stdin", arg) && (arg != "-s" || language == Language::Shell)
            {
                break;
            } else if takes_value || arg.starts_with('-') {
                // An option that is not known may take a value, which would then pass for a missing script.
                scope.is_certain &= args.as_slice().first().is_none_or(kinds::is_source);
                let value = if takes_value {
                    args.next().map(String::as_str)
                } else {
                    arg.split_once('=').map(|(_, value)| value)
                };
                if let Some(preloaded) = value.filter(|value| kinds::is_source(value)) {
                    self.run_path(preloaded, Launch::Perhaps, scope)?;
                }
            } else if among("bun deno go tsx", name) && among("run watch", arg) {
                continue;
            } else if among("bun deno go swift", name)
                && !kinds::is_source(arg)
                && !arg.starts_with(['.', '/'])
                || arg.contains("://")
                || arg.ends_with("...")
            {
                self.gaps.insert(Gap::Runner(name.to_owned()));
                return self.arguments(args.as_slice(), stdin, scope);
            } else {
                if name == "go" {
                    self.gaps.insert(Gap::Runner(name.to_owned()));
                }
                self.run_path(arg, Launch::By(language), scope)?;
                // A launcher is often given the real hook as its argument.
                if let (None, Some(next)) = (&scope.script, args.next())
                    && kinds::is_source(next)
                {
                    self.run_path(next, Launch::Perhaps, scope)?;
                }
                return Ok(());
            }
        }
        match stdin {
            Some(Stdin::Text(code)) => self.inline(code, language, std::iter::empty(), scope)?,
            Some(Stdin::Files(files)) => {
                for file in files {
                    self.run_path(file, Launch::By(language), scope)?;
                }
            }
            None => drop(self.gaps.insert(Gap::Computed)),
        }
        Ok(())
    }

    /// Code that is given as an argument, followed by arguments of its own.
    fn inline<'t>(
        &mut self,
        code: &str,
        language: Language,
        args: impl Iterator<Item = &'t String>,
        scope: &Scope,
    ) -> Result<(), PinError> {
        if language == Language::Shell {
            self.spend(
                scope.variables.values().map(String::len).sum::<usize>() + scope.functions.len(),
            );
            let mut inner = scope.clone();
            inner.variables.extend(
                args.enumerate()
                    .map(|(index, arg)| (index.to_string(), arg.clone())),
            );
            return self.shell(&Script::parse(code), &mut inner);
        }
        let roots = import_roots(scope);
        let Some(folder) = roots.first().filter(|_| is_known(scope.directory())) else {
            self.gaps.insert(Gap::Computed);
            return Ok(());
        };
        self.note_project_use(scope);
        if scope.script.is_none() {
            self.mentions(code, folder)?;
            let finds_files = ["PLUGIN_ROOT", "PROJECT_DIR", "homedir"]
                .iter()
                .any(|hint| code.contains(hint));
            if finds_files || !is_known(code) {
                self.gaps.insert(Gap::Computed);
            }
            if let Some(plugin) = self
                .site
                .plugin_root
                .as_ref()
                .filter(|_| code.contains("PLUGIN_ROOT"))
            {
                self.mentions(code, plugin)?;
                for arg in args.filter(|arg| is_known(arg) && kinds::is_source(arg)) {
                    self.run_path(&plugin.join(arg).to_string_lossy(), Launch::Perhaps, scope)?;
                }
            }
        }
        match language {
            Language::Python => self.python(code, folder, &roots, scope.reach),
            Language::JavaScript => self.javascript(code, folder, scope.reach),
            _ => self.relative_loads(code, folder, scope.reach),
        }
    }

    /// `python -m module`.
    fn python_main(&mut self, module: &str, scope: &Scope) -> Result<(), PinError> {
        if !is_known(module) || !is_known(scope.directory()) {
            self.gaps.insert(Gap::Computed);
            return Ok(());
        }
        self.note_project_use(scope);
        let roots = import_roots(scope);
        self.python_shadows(&roots, scope.reach)?;
        let mut files = Vec::new();
        for root in &roots {
            files.extend(self.python_module(
                root,
                &format!("{module}.__main__"),
                &roots,
                Reach::Loads,
            )?);
        }
        if files.is_empty() {
            let is_runner = Role::of(module) == Role::Runner || module == "unittest";
            let gap = if is_runner { Gap::Runner } else { Gap::Package };
            self.gaps.insert(gap(module.to_owned()));
        }
        files
            .iter()
            .try_for_each(|file| self.run_file(file, Launch::By(Language::Python), scope))
    }
}

/// Where code with no file of its own imports from.
fn import_roots(scope: &Scope) -> Vec<PathBuf> {
    std::iter::once(scope.directory().into())
        .chain(scope.search_path("PYTHONPATH"))
        .collect()
}
