//! The files that a tool call would show or send.

use hookbox_sdk::Event;
use plugin_common::shell::{self, Argument};

/// The first file that the call would show or send and that `is_key_file` accepts.
pub fn find(event: &Event, is_key_file: impl Fn(&str) -> bool) -> Option<String> {
    let Some(command) = event.command() else {
        let lists_names = || matches!(event.tool().as_deref(), Some("Glob" | "LS"));
        return event
            .paths_read()
            .into_iter()
            .find(|path| is_key_file(path) && !lists_names());
    };
    let mut search = Search {
        event,
        is_key_file: &is_key_file,
        folders: None,
        in_variable: None,
        is_loaded: false,
        is_remote: false,
    };
    search.script(&command)
}

struct Search<'a> {
    event: &'a Event,
    is_key_file: &'a dyn Fn(&str) -> bool,
    /// The working directory and home. Most commands read no file, and never fetch them.
    folders: Option<(String, String)>,
    /// A key file that `for` or `find` named, which a later variable or `{}` may stand for.
    in_variable: Option<String>,
    /// Whether the next command's output goes into the environment, as in `export $(cat .env)`.
    is_loaded: bool,
    is_remote: bool,
}

type Arguments<'a> = &'a mut dyn Iterator<Item = Argument>;

impl Search<'_> {
    fn script(&mut self, script: &str) -> Option<String> {
        shell::find_command(script, &mut |program, arguments| {
            self.command(program, arguments)
        })
    }

    fn command(&mut self, program: &str, arguments: Arguments) -> Option<String> {
        if std::mem::take(&mut self.is_loaded) {
            return None;
        }
        if let Some(reader) = Reader::named(program) {
            return self.operands(program, reader, arguments);
        }
        // The wrapper `env` is looked through, which leaves the `$` of its `$(`.
        self.is_loaded = program == "$";
        let mut previous = String::new();
        while let Some(argument) = arguments.next() {
            let found = match argument {
                Argument::Input(file) => self.check(&file),
                Argument::Word(word) => {
                    let runs_others =
                        matches!(program, "docker" | "find" | "kubectl" | "podman" | "ssh");
                    if runs_others && let Some(reader) = Reader::named(&word) {
                        return self.operands(&word, reader, arguments);
                    }
                    let found = self.word(program, &previous, &word);
                    previous = word;
                    found
                }
            };
            if found.is_some() {
                return found;
            }
        }
        None
    }

    /// Judges one argument of a program that does not simply print its operands.
    fn word(&mut self, program: &str, previous: &str, word: &str) -> Option<String> {
        match (program, previous) {
            ("cd", _) => {
                let (cwd, home) = self.folders();
                *cwd = resolve(word, cwd, home)?;
            }
            ("export" | "eval", _) => self.is_loaded = matches!(word, "$" | ""),
            ("for", _) | ("find", "-name") => {
                self.in_variable = self.check(word).or(self.in_variable.take())
            }
            ("curl", "-T" | "--upload-file") => return self.check(word),
            ("curl" | "http", _) if !word.contains("://") => {
                return self.check(word.split_once('@')?.1);
            }
            ("dd", _) => return self.check(word.strip_prefix("if=")?),
            ("git", "show") => return self.check(word.split_once(':')?.1),
            ("ssh", _) if word.contains(' ') && !self.is_remote => {
                self.is_remote = true;
                let found = self.script(word);
                self.is_remote = false;
                return found;
            }
            ("python" | "python3" | "node" | "ruby", "-c" | "-e" | "-p") => {
                return opened_files(word).find_map(|file| self.check(file));
            }
            _ => {}
        }
        None
    }

    fn operands(&mut self, program: &str, reader: Reader, arguments: Arguments) -> Option<String> {
        let (mut found, mut last) = (None, None);
        let mut needs_script = reader == Reader::Searches;
        while let Some(argument) = arguments.next() {
            let file = match argument {
                Argument::Input(file) => Some(file),
                Argument::Word(word) if shows_no_values(program, &word) => return None,
                Argument::Word(option) if option.starts_with('-') => {
                    needs_script &= !matches!(
                        (program, &*option),
                        ("awk" | "grep" | "rg" | "sed", "-e" | "-f")
                    );
                    arguments
                        .take(values_after(program, &option))
                        .for_each(drop);
                    None
                }
                Argument::Word(_) if std::mem::take(&mut needs_script) => None,
                Argument::Word(word) if reader == Reader::Copies => last.replace(word),
                Argument::Word(word) => Some(word),
            };
            found = found.or_else(|| self.check(&file?));
        }
        found
    }

    fn check(&mut self, word: &str) -> Option<String> {
        let is_variable = word == "{}" || word.starts_with('$') && !word.contains('/');
        if is_variable {
            return self.in_variable.clone();
        }
        let (cwd, home) = self.folders();
        resolve(word, cwd, home).filter(|path| (self.is_key_file)(path))
    }

    fn folders(&mut self) -> &mut (String, String) {
        let event = self.event;
        self.folders.get_or_insert_with(|| {
            (
                event.cwd().unwrap_or_default(),
                event.home().unwrap_or_default(),
            )
        })
    }
}

/// Which of a program's operands it shows or sends.
#[derive(Clone, Copy, PartialEq)]
enum Reader {
    /// All.
    Prints,
    /// All but the first, which is a pattern or a script.
    Searches,
    /// All but the last.
    Copies,
}

impl Reader {
    fn named(program: &str) -> Option<Self> {
        match program {
            "base32" | "base64" | "bat" | "cat" | "cut" | "diff" | "head" | "hexdump" | "less"
            | "more" | "nl" | "od" | "paste" | "rev" | "sort" | "strings" | "tac" | "tail"
            | "uniq" | "xxd" | "Get-Content" => Some(Self::Prints),
            "ag" | "awk" | "egrep" | "fgrep" | "gawk" | "grep" | "jq" | "rg" | "sed" | "yq" => {
                Some(Self::Searches)
            }
            "scp" => Some(Self::Copies),
            _ => None,
        }
    }
}

/// How many of the words after `option` belong to it.
fn values_after(program: &str, option: &str) -> usize {
    match (program, option) {
        ("jq", "--arg" | "--argjson") => 2,
        (
            "grep" | "rg",
            "-A" | "-B" | "-C" | "-e" | "-f" | "-m" | "--exclude" | "--exclude-dir" | "--include",
        )
        | ("rg", "-g" | "--glob" | "-t" | "--type" | "-T")
        | ("awk", "-F" | "-v" | "-f" | "-e")
        | ("sed", "-e" | "-f")
        | ("yq", "-o" | "-p")
        | ("scp", "-i" | "-o" | "-P") => 1,
        _ => 0,
    }
}

/// Whether `word` makes the program count, test, edit or list names instead of printing values.
fn shows_no_values(program: &str, word: &str) -> bool {
    match (program, word.strip_prefix('-')) {
        ("sed", Some(option)) => option.starts_with('i') || option == "-in-place",
        ("sed", None) => word.starts_with("s/=.*/") && !word.contains('&'),
        ("cut", Some(option)) => option == "f1",
        ("grep" | "rg", Some(option)) => match option.strip_prefix('-') {
            Some(long) => matches!(long, "count" | "files" | "files-with-matches" | "quiet"),
            None => option.len() <= 4 && option.contains(['c', 'l', 'q']),
        },
        _ => false,
    }
}

/// The names in calls such as `open('.env')` and `readFileSync(".env")`.
fn opened_files(code: &str) -> impl Iterator<Item = &str> {
    let pieces = || code.split('(');
    pieces()
        .zip(pieces().skip(1))
        .filter_map(|(before, arguments)| {
            let reads = ["open", "read", "readFile", "readFileSync"]
                .iter()
                .any(|name| before.ends_with(name));
            let (file, rest) = arguments
                .strip_prefix(['\'', '"'])?
                .split_once(['\'', '"'])?;
            let writes = rest
                .trim_start_matches([',', ' ', '\'', '"'])
                .starts_with(['w', 'a']);
            (reads && !writes).then_some(file)
        })
}

/// The absolute path that a shell word names, if it is short enough to be one.
fn resolve(word: &str, cwd: &str, home: &str) -> Option<String> {
    const MAX_PATH_BYTES: usize = 4096;
    let in_home = ["~", "$HOME", "${HOME}"]
        .iter()
        .find_map(|home| word.strip_prefix(home));
    let (base, rest) = match in_home {
        Some(rest) => (home, rest),
        None if word.starts_with('/') => ("", word),
        None => (cwd, word),
    };
    if base.len() + rest.len() > MAX_PATH_BYTES {
        return None;
    }
    let mut path = base.trim_end_matches('/').to_owned();
    for part in rest.split('/') {
        match part {
            "" | "." => {}
            ".." => path.truncate(path.rfind('/').unwrap_or(0)),
            _ => path.extend(["/", part]),
        }
    }
    Some(path)
}
