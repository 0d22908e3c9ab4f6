//! What a handler's code appears to do, from reading it. Nothing is executed.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use regress::Regex;

use crate::command::syntax::{Command, Input, Part, Script, WRAPPERS, Word};
use crate::command::{Action, Pin, PinError};

/// Stands in a path for a part that is known only at run time.
pub(super) const UNKNOWN: char = '\0';
/// No more of one script is read.
const MAX_SCRIPT_BYTES: usize = 1 << 20;
/// Variables that are assigned to each other could otherwise double a word at each line.
const MAX_WORD_BYTES: usize = 4096;
/// A script can hand itself to a shell without end.
const MAX_INLINE_SCRIPTS: usize = 32;

/// Paths are spelt as in grants: from `project`, `~` or `/`, or relative.
#[derive(Debug, Default)]
pub(super) struct Clues {
    /// All the code, without the lines that are comments.
    pub text: String,
    /// The part of it that is not shell.
    pub other_code: String,
    /// The commands that it runs, each program without its folder.
    pub commands: Vec<Vec<String>>,
    pub reads: BTreeSet<String>,
    pub writes: BTreeSet<String>,
    /// The variables that it expects from its environment.
    pub variables: BTreeSet<String>,
    assigned: HashMap<String, String>,
    inline_scripts: usize,
}

impl Clues {
    /// Reads the handler's command, and each pinned script that it leads to by name.
    pub fn of(pin: &Pin) -> Result<Self, PinError> {
        let mut clues = Self::default();
        match &pin.spec().action {
            Action::Exec { program, args } => {
                let words: Vec<_> = [program].into_iter().chain(args).cloned().collect();
                clues.text = words.join(" ");
                clues.command(words);
            }
            action => clues.shell(&action.to_string()),
        }
        // A folder's other scripts are pinned too, but are other hooks.
        let mut unread: Vec<_> = pin.files().iter().collect();
        while let Some(index) = unread.iter().position(|file| clues.mentions(&file.path)) {
            let file = unread.swap_remove(index);
            let bytes = file.read()?;
            if let Some(code) = str::from_utf8(&bytes)
                .ok()
                .filter(|code| code.len() <= MAX_SCRIPT_BYTES)
            {
                clues.script(&file.path, code);
            }
        }
        Ok(clues)
    }

    fn mentions(&self, file: &Path) -> bool {
        let [name, stem] =
            [file.file_name(), file.file_stem()].map(|it| it.unwrap_or_default().to_string_lossy());
        let imports = |line: &str| {
            (line.contains("import ") || line.contains("require(")) && line.contains(&*stem)
        };
        self.text.contains(&*name) || self.other_code.lines().any(imports)
    }

    /// Whether the code has `word` as a whole quoted string.
    pub fn has_string(&self, word: &str) -> bool {
        ["\"", "'", "\\\""]
            .iter()
            .any(|quote| self.text.contains(&format!("{quote}{word}{quote}")))
    }

    pub(super) fn script(&mut self, path: &Path, code: &str) {
        let first_line = code.lines().next().unwrap_or_default();
        let is_shell = match first_line.strip_prefix("#!") {
            Some(interpreter) => interpreter
                .split_whitespace()
                .any(|word| word.ends_with("sh")),
            None => path
                .extension()
                .is_none_or(|kind| kind.to_string_lossy().ends_with("sh")),
        };
        if is_shell {
            self.shell(code)
        } else {
            self.other(code)
        }
    }

    pub(super) fn shell(&mut self, code: &str) {
        self.text += &without_comments(code);
        for command in Script::parse(code).all_commands() {
            let declared = command.words.iter().filter_map(Word::assignment);
            for (name, value) in command.assignments.iter().cloned().chain(declared) {
                let value = self.expand(&value);
                self.assigned.insert(name, value);
            }
            let words: Vec<_> = command.words.iter().map(|word| self.expand(word)).collect();
            if matches!(
                words.first().map(String::as_str),
                Some("read" | "for" | "local" | "mapfile")
            ) {
                self.assigned
                    .extend(words[1..].iter().map(|name| (name.clone(), UNKNOWN.into())));
            }
            self.redirections(command, &words);
            self.command(words);
        }
    }

    fn redirections(&mut self, command: &Command, words: &[String]) {
        // Without a program, these may be an array's items or a case's patterns.
        let has_program = words.first().is_some_and(|program| program != "case");
        for output in &command.others {
            let path = self.expand(output);
            let is_spelt_out = matches!(output.0.first(), Some(Part::Variable { .. }));
            if (has_program || is_spelt_out)
                && !path
                    .trim_start_matches('&')
                    .chars()
                    .all(|c| c.is_ascii_digit() || c == '-')
            {
                self.writes.insert(path);
            }
        }
        match &command.input {
            Some(Input::File(file)) => {
                let path = self.expand(file);
                self.reads.insert(path);
            }
            Some(Input::Text(text))
                if words.first().is_some_and(|program| is_interpreter(program)) =>
            {
                let code = self.expand(text);
                self.other(&code);
            }
            Some(Input::Text(text)) => drop(self.expand(text)),
            _ => {}
        }
    }

    fn expand(&mut self, word: &Word) -> String {
        let mut text = String::new();
        for part in &word.0 {
            match part {
                Part::Text { text: literal, .. } => text += literal,
                Part::Home => text.push('~'),
                Part::Variable {
                    name,
                    operator,
                    operand,
                    ..
                } => text += &self.variable(name, operator, operand),
                Part::Substitution { script, .. } if names_project(script) => text += "project",
                _ => text.push(UNKNOWN),
            }
        }
        if text.len() > MAX_WORD_BYTES && word.literal().is_none() {
            UNKNOWN.into()
        } else {
            text
        }
    }

    fn variable(&mut self, name: &str, operator: &str, operand: &Word) -> String {
        match (self.assigned.get(name), name) {
            (Some(value), _) if operator.is_empty() => value.clone(),
            (Some(_), _) => UNKNOWN.into(),
            (None, "HOME") => "~".into(),
            (None, "CLAUDE_PROJECT_DIR" | "PWD") => "project".into(),
            // The sandbox points these at folders of the handler's own.
            (None, "TMPDIR" | "XDG_CACHE_HOME") => UNKNOWN.into(),
            (None, _) => {
                self.variables.insert(name.into());
                if operator.ends_with(['-', '=']) {
                    self.expand(operand)
                } else {
                    UNKNOWN.into()
                }
            }
        }
    }

    fn command(&mut self, mut words: Vec<String>) {
        let is_preamble = |word: &String| {
            WRAPPERS.contains(&word.as_str())
                || word.contains('=')
                || word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
        };
        // `command -v curl` only asks whether there is one.
        if words.starts_with(&["command".into(), "-v".into()]) {
            return;
        }
        words.drain(..words.iter().take_while(|word| is_preamble(word)).count());
        let Some(program) = words.first_mut() else {
            return;
        };
        *program = program.rsplit('/').next().unwrap_or_default().to_owned();

        let mut operands = words[1..]
            .iter()
            .filter(|word| !word.starts_with('-'))
            .cloned();
        let inline = words
            .iter()
            .skip_while(|word| !matches!(word.as_str(), "-c" | "-lc" | "-e"))
            .nth(1);
        match (words[0].as_str(), inline) {
            ("tee" | "mkdir" | "touch", _) => self.writes.extend(operands),
            ("cp" | "mv", _) => {
                self.writes.extend(operands.next_back());
                self.reads.extend(operands);
            }
            ("cat" | "head" | "tail" | "source" | "." | "jq" | "ls" | "wc", _) => {
                self.reads.extend(operands)
            }
            ("grep" | "sed" | "awk", _) => self.reads.extend(operands.skip(1)),
            (program, Some(code)) if self.inline_scripts < MAX_INLINE_SCRIPTS => {
                self.inline_scripts += 1;
                match program {
                    "sh" | "bash" | "zsh" | "dash" => self.shell(code),
                    _ if is_interpreter(program) => self.other(code),
                    _ => self.inline_scripts -= 1,
                }
            }
            _ => {}
        }
        self.commands.push(words);
    }

    /// Python, JavaScript and their like, by the calls that they have in common.
    fn other(&mut self, code: &str) {
        const STRING: &str = r#"f?["'`]([^"'`\n]{1,300})["'`]"#;
        let code = without_comments(code);
        let found = |pattern: &str| -> Vec<String> {
            let regex = Regex::new(pattern).expect("the patterns here are valid");
            regex
                .find_iter(&code)
                .filter_map(|found| Some(code[found.group(1)?].to_owned()))
                .collect()
        };
        let strings = |list: &str| {
            list.split(['"', '\'', '`'])
                .skip(1)
                .step_by(2)
                .map(String::from)
                .collect::<Vec<_>>()
        };

        self.variables.extend(found(
            r#"(?:environ\[|environ\.get\(|getenv\(|process\.env[.\[]|ENV\[)["']?(\w{1,100})"#,
        ));
        for call in found(
            r#"\b(?:run|call|check_output|check_call|Popen|system|(?:exec|execFile|spawn)(?:Sync)?)\(\s{0,80}\[?\s{0,80}(f?["'`][^\n]{1,300})"#,
        ) {
            self.command(
                strings(&call)
                    .join(" ")
                    .split_whitespace()
                    .map(String::from)
                    .collect(),
            );
        }

        let mut paths = found(&format!(r"expanduser\({STRING}"));
        paths.extend(found(&format!(r"Path\({STRING}\)\.expanduser")));
        let joined = found(
            r#"(?:Path\.home\(\)|homedir\(\)|expanduser\(["']~["']\)|env\.HOME)((?:\s?[/,+]\s?["'][^"'\n]{1,100}["']){1,9})"#,
        );
        paths.extend(
            joined
                .iter()
                .map(|parts| format!("~/{}", strings(parts).join("/"))),
        );
        paths.retain(|path| path != "~");
        let mut outputs = found(&format!(r#"\bopen\({STRING},\s?["'][wax]"#));
        outputs.extend(found(&format!(
            r"\b(?:(?:writeFile|appendFile|mkdir)(?:Sync)?|makedirs)\({STRING}"
        )));
        let writes = found(
            r#"(write_text|write_bytes|makedirs|\.mkdir|writeFile|appendFile|\bopen\([^\n]{1,200}["'][wax]b?\+?["'])"#,
        );
        if writes.is_empty() {
            self.reads.extend(paths);
        } else if paths.is_empty()
            && outputs.is_empty()
            && !code.contains("tempfile")
            && !code.contains("tmpdir")
        {
            self.writes.insert("project".into());
        } else {
            self.writes.extend(
                paths
                    .into_iter()
                    .chain(outputs)
                    .map(|path| path.replace("${", "\0").replace('{', "\0")),
            );
        }
        self.text += &code;
        self.other_code += &code;
    }
}

fn is_interpreter(program: &str) -> bool {
    ["python", "node", "bun", "ruby", "perl"]
        .iter()
        .any(|name| program.starts_with(name))
}

fn names_project(script: &Script) -> bool {
    let words = script.commands.iter().flat_map(|command| &command.words);
    words
        .filter_map(Word::literal)
        .any(|word| word == "--show-toplevel")
}

fn without_comments(code: &str) -> String {
    let is_code = |line: &&str| {
        !["#", "//", "/*", "* "]
            .iter()
            .any(|mark| line.trim_start().starts_with(mark))
    };
    code.lines()
        .filter(is_code)
        .flat_map(|line| [line, "\n"])
        .collect()
}
