//! Words to fields: braces, tildes, substitutions and word splitting.

use std::mem;
use std::rc::Rc;

use super::Shell;
use super::simple::is_assignment;
use crate::syntax::{Part, Word};
use crate::text::{NAME, SEPARATOR, UNKNOWN, position};

/// The fields of one word, as they are built.
#[derive(Default)]
struct Fields {
    done: Vec<String>,
    current: String,
    /// Whether `current` counts even if it is empty, as `""` does.
    started: bool,
}

impl Fields {
    fn push(&mut self, text: &str) {
        self.current.push_str(text);
        self.started = true;
    }

    fn end(&mut self) {
        if mem::take(&mut self.started) {
            self.done.push(mem::take(&mut self.current));
        }
    }

    /// Adds `text`, starting a new field at each list separator and each of `separators`.
    fn split(&mut self, text: &str, separators: &str) {
        for (index, piece) in text
            .split(|char| char == '\0' || separators.contains(char))
            .enumerate()
        {
            if index > 0 && !self.current.is_empty() {
                self.end();
            }
            if !piece.is_empty() {
                self.push(piece);
            }
        }
    }
}

impl Shell<'_> {
    /// Adds the arguments that `word` becomes to `argv`.
    pub(super) fn fields(&mut self, word: &Word, argv: &mut Vec<String>) {
        if !word.iter().any(|part| matches!(part, Part::Brace('{'))) {
            return self.split(word.iter(), is_assignment(word), argv);
        }
        let sequence = Part::Quoted(NAME.to_owned());
        let mut pending = vec![word.iter().collect::<Vec<_>>()];
        while let Some(parts) = pending.pop() {
            let Some(group) = brace_group(&parts) else {
                self.split(parts.into_iter(), false, argv);
                continue;
            };
            if !self.spend(parts.len().saturating_mul(group.len())) {
                return;
            }
            let (before, after) = (&parts[..group[0]], &parts[group[group.len() - 1] + 1..]);
            if group.len() == 2 {
                pending.push([before, &[&sequence], after].concat());
            } else {
                let items = group
                    .windows(2)
                    .rev()
                    .map(|ends| &parts[ends[0] + 1..ends[1]]);
                pending.extend(items.map(|item| [before, item, after].concat()));
            }
        }
    }

    /// The value of `IFS`, unless it is so long that splitting would be slow.
    pub(super) fn field_separators(&mut self) -> Rc<str> {
        const LONGEST: usize = 16;
        self.get("IFS")
            .filter(|ifs| ifs.len() <= LONGEST)
            .unwrap_or_else(|| " \t\n".into())
    }

    /// `word` as one string, the way an assignment expands it.
    pub(super) fn joined(&mut self, word: &Word) -> String {
        let mut text = String::new();
        for (index, part) in word.iter().enumerate() {
            let value = self.part(part, index == 0, index == 0 && is_assignment(word));
            if text.is_empty() {
                text = value;
            } else {
                text.push_str(&value);
            }
        }
        text
    }

    fn split<'w>(
        &mut self,
        parts: impl Iterator<Item = &'w Part>,
        assigns: bool,
        argv: &mut Vec<String>,
    ) {
        let count = argv.len();
        let mut fields = Fields {
            done: mem::take(argv),
            ..Fields::default()
        };
        for (index, part) in parts.enumerate() {
            let value = self.part(part, index == 0, index == 0 && assigns);
            match part {
                Part::Parameter { quoted: false, .. }
                | Part::Substitution { quoted: false, .. }
                | Part::Backticks { quoted: false, .. } => {
                    fields.split(&value, &self.field_separators());
                }
                Part::Parameter { .. } => fields.split(&value, ""),
                // The shell ends a string at its first zero byte.
                _ => {
                    fields.push(&value[..position(&value, |byte| byte == 0).unwrap_or(value.len())])
                }
            }
        }
        fields.end();
        *argv = fields.done;
        self.spend(4 * (argv.len() - count));
    }

    fn part(&mut self, part: &Part, first: bool, assigns: bool) -> String {
        if !self.spend(2) {
            return String::new();
        }
        let value = match part {
            Part::Bare(text) if assigns => match text.split_once('=') {
                Some((name, value)) => [name, "=", &self.tilde(value)].concat(),
                None => text.clone(),
            },
            Part::Bare(text) if first => self.tilde(text),
            Part::Bare(text) | Part::Quoted(text) => text.clone(),
            Part::Brace(brace) => brace.to_string(),
            Part::Parameter { parameter, .. } => self.parameter(parameter),
            Part::Substitution { script, .. } => self.substitute(|shell| shell.script(script)),
            Part::Backticks { source, .. } => self.substitute(|shell| shell.eval(source)),
            Part::ProcessOutput(script) => {
                let content = self.capture(|shell| shell.subshell(|shell| shell.script(script)));
                self.pipe_file(content)
            }
            Part::ProcessInput(script) => {
                let path = self.pipe_file(String::new());
                self.readers.push((path.clone(), script.clone()));
                path
            }
            Part::Arithmetic(expression) => {
                self.nested(|shell| drop(shell.joined(expression)));
                NAME.to_owned()
            }
            Part::Array(words) => {
                // The leading separator keeps items apart when `+=` appends them.
                let mut items = vec![String::new()];
                self.nested(|shell| words.iter().for_each(|word| shell.fields(word, &mut items)));
                items.join(SEPARATOR)
            }
        };
        if self.spend_on(&value) {
            value
        } else {
            String::new()
        }
    }

    fn substitute(&mut self, walk: impl FnOnce(&mut Self)) -> String {
        let mut output = self.capture(|shell| shell.subshell(walk));
        output.truncate(output.trim_end_matches('\n').len());
        if output.contains('\0') {
            output.replace('\0', "")
        } else {
            output
        }
    }

    fn tilde(&mut self, text: &str) -> String {
        let Some(rest) = text.strip_prefix('~') else {
            return text.to_owned();
        };
        let (user, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let folder = match user {
            "" => self.variable("HOME"),
            "+" => self.variable("PWD"),
            "-" => self.variable("OLDPWD"),
            _ if self.places.home.ends_with(&["/", user].concat()) => Some(self.places.home.into()),
            _ => Some(["/home/", user].concat().into()),
        };
        [folder.as_deref().unwrap_or(UNKNOWN), path].concat()
    }
}

/// The positions of the braces and commas of the first `{a,b}` or `{1..9}` to close.
fn brace_group(parts: &[&Part]) -> Option<Vec<usize>> {
    let mut open: Vec<Vec<usize>> = Vec::new();
    for (at, part) in parts.iter().enumerate() {
        match part {
            Part::Brace('{') => open.push(vec![at]),
            Part::Brace(',') => open.last_mut().into_iter().for_each(|group| group.push(at)),
            Part::Brace(_) => {
                let Some(mut group) = open.pop() else {
                    continue;
                };
                if group.len() > 1
                    || matches!(parts[group[0] + 1..at], [Part::Bare(text)] if is_sequence(text))
                {
                    group.push(at);
                    return Some(group);
                }
            }
            _ => {}
        }
    }
    None
}

fn is_sequence(text: &str) -> bool {
    let is_end =
        |end: &str| !end.is_empty() && end.bytes().all(|byte| byte.is_ascii_alphanumeric());
    text.contains("..") && text.split("..").all(is_end)
}
