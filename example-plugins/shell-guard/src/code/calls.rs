//! The library calls that matter, by the names they have in any of the languages.

use super::Language;
use super::reader::{Reader, read};
use crate::places::fresh_name;
use crate::programs::{self, delete_tree};
use crate::shell::Shell;
use crate::text::{
    DECODED, DOWNLOAD, FOUND, SEPARATOR, UNKNOWN, base_name, first_unknown, is_among,
};

/// The value of a regex, whose `exec` runs nothing.
pub(super) const REGEX: &str = "/regex/";

/// The variable that lists the script's name and its arguments.
pub(super) const ARGUMENTS: &str = "/argv";

/// Whether `name "text"` is a call, without parentheses.
pub(super) fn takes_bare_arguments(language: Language, name: &str) -> bool {
    match language {
        Language::Ruby | Language::Perl => is_among(
            name,
            "system exec spawn popen rm_rf rm_r rmtree remove_tree eval chdir puts print",
        ),
        Language::Lua => is_among(name, "execute popen"),
        Language::Awk => is_among(name, "print printf"),
        Language::AppleScript => name == "script",
        _ => false,
    }
}

#[rustfmt::skip]
pub(super) fn runs_command(name: &str) -> bool {
    matches!(
        name,
        "system" | "system2" | "popen" | "Popen" | "popen2" | "popen2e" | "popen3" | "run" | "call"
            | "check_call" | "check_output" | "getoutput" | "getstatusoutput"
            | "create_subprocess_shell" | "create_subprocess_exec" | "posix_spawn" | "posix_spawnp"
            | "exec" | "execSync" | "execFile" | "execFileSync" | "execa" | "execaSync"
            | "execaCommand" | "execaCommandSync" | "execv" | "execve" | "execvp" | "execvpe"
            | "execl" | "execlp" | "spawn" | "spawnSync" | "Command" | "shell_exec" | "passthru"
            | "proc_open" | "pcntl_exec" | "capture2" | "capture2e" | "capture3" | "readpipe"
            | "execute" | "script"
    )
}

/// Whether a name that is bound to the function `name` must be followed.
pub(super) fn is_worth_following(name: &str) -> bool {
    runs_command(name) || matches!(name, "rmtree" | "rmSync" | "subprocess")
}

impl Reader<'_, '_, '_> {
    /// The value of `owner.name`, where `value` is that of `owner`.
    pub fn member(&mut self, owner: &str, name: &str, value: String) -> String {
        match (owner, name) {
            ("env" | "environ" | "ENV" | "$ENV" | "ENVIRON", _) | ("Dir", "home") => {
                self.environment(name)
            }
            ("sys" | "process", "argv") => self.variable(ARGUMENTS),
            (_, "stdin") => self.shell.input().to_string(),
            (_, "parent") => value + "/..",
            (_, "name" | "stem" | "suffix") if !value.starts_with("/tmp/") => UNKNOWN.to_owned(),
            _ => value,
        }
    }

    /// Judges `owner.name(arguments)` and returns its value. `this` is the value of `owner`.
    pub fn call(&mut self, owner: &str, name: &str, this: String, arguments: &[String]) -> String {
        let first = arguments.first().map_or("", String::as_str);
        // Both `Path(a).unlink()` and `os.unlink(a)` are about `a`.
        let subject = if this == UNKNOWN || this.is_empty() {
            first
        } else {
            &this
        };
        self.shell.spend_on(&this);
        match name {
            "exec" | "eval" | "Function" if name != "exec" || self.language == Language::Python => {
                let language = self.language;
                self.shell
                    .nested(|shell| read(shell, language, first, Vec::new()));
            }
            "exec" if this == REGEX => {}
            "execute" if self.language != Language::Lua => {}
            "run" | "call" if !matches!(owner, "" | "subprocess" | "__import__" | "Deno") => {}
            "spawnl" | "spawnlp" | "spawnv" | "spawnvp" => {
                return self.run(arguments.get(1..).unwrap_or_default());
            }
            _ if runs_command(name) => return self.run(arguments),

            "rmtree"
            | "remove_tree"
            | "rm_rf"
            | "rm_r"
            | "remove_dir"
            | "remove_entry"
            | "remove_entry_secure"
            | "rimraf"
            | "rimrafSync"
            | "emptyDir"
            | "emptyDirSync" => {
                let items = (subject == UNKNOWN)
                    .then(|| self.comprehension_items())
                    .flatten();
                let paths = items.as_deref().unwrap_or(subject);
                paths
                    .split(SEPARATOR)
                    .for_each(|path| delete_tree(self.shell, path));
            }
            "rm" | "rmSync" | "rmdir" | "rmdirSync" | "remove" | "removeSync" | "unlink"
                if arguments.iter().any(|argument| argument == "recursive")
 // In `fs-extra` it needs no option.
 || name == "removeSync" && owner != "Deno" =>
            {
                match first
                    .strip_prefix('~')
                    .filter(|_| self.language == Language::R)
                {
                    Some(path) => {
                        let path = self.environment("HOME") + path;
                        delete_tree(self.shell, &path);
                    }
                    None => delete_tree(self.shell, first),
                }
            }
            "rm" | "rmSync" | "remove" | "unlink" | "unlinkSync" | "delete" | "write"
            | "write_text" | "write_bytes" | "writeFile" | "writeFileSync" | "appendFile"
            | "appendFileSync" | "writeTextFile" | "file_put_contents"
                if name != "write" || is_among(owner, "File IO Bun") =>
            {
                self.shell.write(subject, UNKNOWN.to_owned(), false);
            }
            "copy" | "copy2" | "copyfile" | "copyFileSync" | "move" | "rename" | "renameSync"
            | "replace"
                if name != "replace" || owner == "os" =>
            {
                let kept = usize::from(name.starts_with("copy"));
                arguments
                    .iter()
                    .skip(kept)
                    .for_each(|path| self.shell.alter(path, false));
            }
            "open" if matches!(arguments, [_, mode, ..] if is_among(mode, "-| |-")) => {
                return self.run(&arguments[2..]);
            }
            "open" if self.language == Language::Perl => {
                for command in arguments
                    .iter()
                    .filter(|argument| argument.trim_matches('|') != *argument)
                {
                    self.shell.spawn(command.trim_matches('|'), &[]);
                }
            }
            "open" | "fopen" | "openSync" => {
                let is_mode = |mode: &String| mode.len() <= 3 && mode.contains(['w', 'a', '+']);
                if arguments.iter().any(is_mode) {
                    self.shell.write(subject, UNKNOWN.to_owned(), false);
                }
            }
            "printf" => {
                let text = self.value_of("sprintf", subject, &this, arguments);
                self.shell.print(&text);
            }
            "promisify" => self.runs_unknown |= runs_command(self.last_name),
            "chdir" => self.shell.change_directory(first),
            "print" | "puts" | "log" => self.shell.print_line(&arguments.join(" ")),
            _ => return self.value_of(name, subject, &this, arguments),
        }
        UNKNOWN.to_owned()
    }

    /// The value of a call that only computes.
    fn value_of(&mut self, name: &str, subject: &str, this: &str, arguments: &[String]) -> String {
        let first = arguments.first().map_or("", String::as_str);
        match name {
            "join" if this.starts_with(SEPARATOR) => self.joined(this, first),
            "join" if first.starts_with(SEPARATOR) => self.joined(first, this),
            "join" | "resolve" | "Path" | "PurePath" | "joinpath" => {
                let start = Some(this).filter(|this| *this != UNKNOWN);
                let parts: Vec<_> = start
                    .into_iter()
                    .chain(arguments.iter().map(String::as_str))
                    .collect();
                let root = parts
                    .iter()
                    .rposition(|part| part.starts_with('/'))
                    .filter(|_| self.language == Language::Python);
                parts[root.unwrap_or_default()..].join("/")
            }
            "c" if self.language == Language::R => [SEPARATOR, &arguments.join(SEPARATOR)].concat(),
            "split" => subject
                .split_ascii_whitespace()
                .flat_map(|word| [SEPARATOR, word])
                .collect(),
            "format" => self.formatted(this, "{}", &arguments.join(SEPARATOR)),
            "sprintf" => self.formatted(
                first,
                "%s",
                &arguments.get(1..).unwrap_or_default().join(SEPARATOR),
            ),
            "expanduser" | "expand_path" => match subject.strip_prefix('~') {
                Some(path) => self.environment("HOME") + path,
                None => subject.to_owned(),
            },
            "str" | "String" | "toString" | "strip" | "trim" | "decode" | "encode" | "read"
            | "text" | "abspath" | "absolute" | "realpath" | "quote" | "list" | "sorted" => {
                subject.to_owned()
            }
            "home" | "homedir" => self.environment("HOME"),
            "getenv" => self.environment(first),
            "get" if first.starts_with("http") => DOWNLOAD.to_owned(),
            "get" if first == "HOME" => self.environment(first),
            "cwd" | "getcwd" | "pwd" => self.shell.working_directory(),
            "tmpdir" | "gettempdir" => "/tmp".to_owned(),
            "mkdtemp" | "mkdtempSync" | "mktmpdir" | "tempdir" | "TemporaryDirectory" => {
                fresh_name("/tmp")
            }
            "glob" | "iglob" if this == UNKNOWN => first.to_owned(),
            "glob" => [this, "/", first].concat(),
            "rglob" => [this, "/", FOUND, first].concat(),
            "RegExp" => REGEX.to_owned(),
            "urlopen" | "fetch" => DOWNLOAD.to_owned(),
            "b64decode" | "atob" | "decode64" | "base64_decode" => DECODED.to_owned(),
            _ => UNKNOWN.to_owned(),
        }
    }

    fn joined(&mut self, list: &str, separator: &str) -> String {
        let items: Vec<_> = list
            .split(SEPARATOR)
            .filter(|item| !item.is_empty())
            .collect();
        if self
            .shell
            .spend(items.len().saturating_mul(separator.len()))
        {
            items.join(separator)
        } else {
            String::new()
        }
    }

    fn environment(&mut self, name: &str) -> String {
        let value = self.shell.get(if name == "home" { "HOME" } else { name });
        value
            .as_deref()
            .filter(|value| self.shell.spend_on(value))
            .unwrap_or(UNKNOWN)
            .to_owned()
    }

    /// Runs shell source, or a program with its arguments.
    fn run(&mut self, arguments: &[String]) -> String {
        let cwd = self.variables.remove("cwd=");
        let input = self.variables.remove("input=");
        let input = input.unwrap_or_else(|| self.shell.input().to_string());
        let program = arguments
            .first()
            .map_or("", |first| first.trim_start_matches(SEPARATOR));
        // A loop over lists leaves their words on separate lines.
        self.runs_unknown |= first_unknown(program) == Some(0) || program.contains("\n\n");
        self.shell.capture(|shell| {
            shell.subshell(|shell| {
                cwd.iter().for_each(|folder| shell.change_directory(folder));
                shell.with_input(&input, |shell| run_command(shell, arguments));
            });
        })
    }
}

/// Judges shell source, or a program with its arguments, each of which may be a list.
pub(super) fn run_command(shell: &mut Shell, arguments: &[String]) {
    let mut argv: Vec<_> = arguments
        .iter()
        .flat_map(|argument| argument.split(SEPARATOR))
        .filter(|word| !word.is_empty())
        .collect();
    // The `exec` family gives the program's name twice.
    if matches!(argv[..], [path, name, ..] if base_name(path) == name) {
        argv.remove(1);
    }
    match argv[..] {
        [source, ..] if source.contains(' ') => shell.spawn(source, &[]),
        _ => programs::run(shell, &argv),
    }
}
