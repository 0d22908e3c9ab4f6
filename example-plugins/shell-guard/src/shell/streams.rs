//! Standard input and output, redirections, and the files that a command writes.

use std::mem;
use std::rc::Rc;

use super::Shell;
use crate::limits::COMMAND_WORK;
use crate::places::{self, normalized};
use crate::syntax::{Parser, Redirect, Target, Word};
use crate::text::{DOWNLOAD, UNKNOWN, shown};
use crate::{Finding, Rule};

impl Shell<'_> {
    /// The current command's standard input.
    pub fn input(&mut self) -> Rc<str> {
        let input = self.input.clone();
        if self.spend_on(&input) {
            input
        } else {
            UNKNOWN.into()
        }
    }

    pub fn with_input(&mut self, input: &str, walk: impl FnOnce(&mut Self)) {
        let outer = mem::replace(&mut self.input, input.into());
        walk(self);
        self.input = outer;
    }

    /// Whether anything reads what is printed now.
    pub fn is_heard(&self) -> bool {
        self.output.is_some()
    }

    pub fn print(&mut self, text: &str) {
        if let Some(output) = &mut self.output {
            output.push_str(text);
        }
    }

    pub fn print_line(&mut self, text: &str) {
        self.print(text);
        self.print("\n");
    }

    /// The output of a program that is not modelled: anything, its input included.
    pub fn print_unknown(&mut self) {
        if self.is_heard() {
            let input = self.input();
            if &*input != UNKNOWN {
                self.print_line(&input);
            }
            self.print_line(UNKNOWN);
        }
    }

    /// What `walk` prints.
    pub fn capture(&mut self, walk: impl FnOnce(&mut Self)) -> String {
        let outer = self.output.replace(String::new());
        walk(self);
        let output = mem::replace(&mut self.output, outer).unwrap_or_default();
        if self.spend(output.len() / 8) {
            output
        } else {
            String::new()
        }
    }

    /// What is in the file at `path`, which is unknown unless this command wrote it.
    pub fn read(&mut self, path: &str) -> Rc<str> {
        if matches!(path, "-" | "/dev/stdin" | "/dev/fd/0" | "/proc/self/fd/0") {
            return self.input();
        }
        if self.files.is_empty() {
            return UNKNOWN.into();
        }
        let path = normalized(&self.resolve(path));
        let content: Rc<str> = self.files.get(&path).map_or(UNKNOWN, String::as_str).into();
        if self.spend_on(&content) {
            content
        } else {
            UNKNOWN.into()
        }
    }

    /// Judges a write to `path`, and remembers what was written.
    pub fn write(&mut self, path: &str, content: String, append: bool) {
        if matches!(path, "/dev/stdout" | "/dev/fd/1") {
            return self.print(&content);
        }
        let path = self.resolve(path);
        if places::is_device(&path) {
            let what = format!("This overwrites the device `{}`", shown(&path));
            self.report(Finding::new(Rule::DeviceOverwrite, what));
        }
        self.alter(&path, false);
        let file = self
            .files
            .entry(normalized(&path))
            .or_insert_with(|| [UNKNOWN, "\n"].concat());
        if append {
            file.push_str(&content);
        } else {
            *file = content;
        }
    }

    /// Judges any change to the file at `path`, or with `whole_tree` to all under it.
    pub fn alter(&mut self, path: &str, whole_tree: bool) {
        let path = self.resolve(path);
        if self.spend(2 * COMMAND_WORK) && self.places.holds_settings(&path, whole_tree) {
            self.report(Finding::settings_change(&normalized(&path)));
        }
    }

    /// Stops treating the files that were downloaded as unseen.
    pub fn vouch_for_downloads(&mut self) {
        if self.spend(self.files.len()) {
            self.files
                .retain(|_, content| !content.starts_with(DOWNLOAD));
        }
    }

    /// A new file holding `content`, like those of process substitution.
    pub(super) fn pipe_file(&mut self, content: String) -> String {
        const FIRST: usize = 63;
        let path = descriptor_path(FIRST + self.files.len());
        self.files.insert(path.clone(), content);
        path
    }

    /// Does `walk` with `redirects` in force.
    pub(super) fn redirected(&mut self, redirects: &[Redirect], walk: impl FnOnce(&mut Self)) {
        let readers = self.readers.len();
        let outer = self.input.clone();
        let mut sink = None;
        for redirect in redirects {
            if let Some(input) = self.open(redirect, &mut sink) {
                if redirect.descriptor == 0 {
                    self.input = input;
                } else {
                    self.files
                        .insert(descriptor_path(redirect.descriptor), input.to_string());
                }
            }
        }
        match sink {
            None => walk(self),
            Some((path, append)) => {
                let content = self.capture(walk);
                self.write(&path, content, append);
            }
        }
        for (path, script) in self.readers.split_off(readers) {
            self.input = self.read(&path);
            self.subshell(|shell| shell.script(&script));
        }
        self.input = outer;
    }

    /// Returns the text that `redirect` reads, or notes in `sink` where output goes.
    fn open(&mut self, redirect: &Redirect, sink: &mut Option<(String, bool)>) -> Option<Rc<str>> {
        let (path, append) = match &redirect.target {
            Target::Heredoc { body, expands } => return Some(self.heredoc(body.get()?, *expands)),
            Target::HereString(word) => return Some((self.joined(word) + "\n").into()),
            Target::Read(word) => {
                let path = self.joined(word);
                return Some(self.read(&path));
            }
            Target::Write { path, append } => (self.joined(path), *append),
            Target::Duplicate(word) => (self.duplicated(word), true),
        };
        if redirect.descriptor == 0 && matches!(redirect.target, Target::Duplicate(_)) {
            return Some(self.read(&path));
        }
        let unused = if redirect.descriptor == 1 {
            sink.replace((path, append))
        } else {
            Some((path, append))
        };
        if let Some((path, append)) = unused.filter(|(path, _)| !path.starts_with("/dev/fd/")) {
            self.write(&path, String::new(), append);
        }
        None
    }

    fn duplicated(&mut self, word: &Word) -> String {
        let target = self.joined(word);
        let is_descriptor = target
            .bytes()
            .all(|byte| byte.is_ascii_digit() || byte == b'-');
        if is_descriptor {
            descriptor_path(target)
        } else {
            target
        }
    }

    fn heredoc(&mut self, body: &Rc<str>, expands: bool) -> Rc<str> {
        if !expands || !self.spend(body.len()) {
            return body.clone();
        }
        match Parser::new(body, self.depth).expanding_text() {
            Ok(word) => self.joined(&word).into(),
            Err(error) => {
                self.unparsed(error, body);
                body.clone()
            }
        }
    }
}

fn descriptor_path(descriptor: impl std::fmt::Display) -> String {
    format!("/dev/fd/{descriptor}")
}
