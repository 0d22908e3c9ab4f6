//! Splits shell text into commands.

use std::mem::take;

use super::word::Quoting;
use super::{Command, Input, Script, Word};

const MAX_DEPTH: usize = 24;

pub(super) struct Scanner<'a> {
    pub rest: &'a str,
    depth: usize,
    pub is_complete: bool,
}

/// A here-document whose body starts on the next line.
struct Heredoc {
    command: usize,
    delimiter: Word,
    strips_tabs: bool,
}

/// A script under construction.
#[derive(Default)]
struct Draft {
    script: Script,
    command: Command,
    heredocs: Vec<Heredoc>,
    open_subshells: usize,
    /// Between `case ... in` or `;;` and the next `)`.
    in_pattern: bool,
}

impl Draft {
    fn end_command(&mut self) {
        if !self.command.is_empty() {
            self.script.commands.push(take(&mut self.command));
        }
    }
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str, depth: usize) -> Self {
        Self {
            rest: text,
            depth,
            is_complete: true,
        }
    }

    pub fn eat(&mut self, prefix: &str) -> bool {
        self.rest
            .strip_prefix(prefix)
            .map(|rest| self.rest = rest)
            .is_some()
    }

    fn eat_any(&mut self, prefixes: &[&str]) -> bool {
        prefixes.iter().any(|prefix| self.eat(prefix))
    }

    pub fn take_while(&mut self, keep: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) = self
            .rest
            .split_at(self.rest.find(|c| !keep(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    pub fn expect(&mut self, closer: &str) {
        self.is_complete &= self.eat(closer);
    }

    /// Runs `scan` one level deeper, or gives up on the rest of the text.
    pub fn nested<T: Default>(&mut self, scan: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth == MAX_DEPTH {
            (self.rest, self.is_complete) = ("", false);
            return T::default();
        }
        self.depth += 1;
        let scanned = scan(self);
        self.depth -= 1;
        scanned
    }

    /// Scans other `text` as a part of this one.
    pub fn within<T: Default>(&mut self, text: &str, scan: impl FnOnce(&mut Scanner) -> T) -> T {
        let mut inner = Scanner::new(text, self.depth);
        let scanned = inner.nested(scan);
        self.is_complete &= inner.is_complete;
        scanned
    }

    fn skip_blanks(&mut self) {
        while !self
            .take_while(|c| matches!(c, ' ' | '\t' | '\r'))
            .is_empty()
            || self.eat("\\\n")
        {}
    }

    /// Scans to the end of the text or, `in_substitution`, to its closing parenthesis.
    pub fn script(&mut self, in_substitution: bool) -> Script {
        let mut draft = Draft::default();
        loop {
            self.skip_blanks();
            if self.rest.is_empty() {
                self.is_complete &= !in_substitution;
                break;
            } else if self.eat(")") {
                draft.end_command();
                if take(&mut draft.in_pattern) {
                    continue;
                } else if draft.open_subshells == 0 && in_substitution {
                    break;
                }
                draft.open_subshells = draft.open_subshells.saturating_sub(1);
            } else if !self.redirection(&mut draft) && !self.operator(&mut draft) {
                let word = self.word();
                self.place(word, &mut draft);
            }
        }
        draft.end_command();
        Script {
            is_complete: self.is_complete,
            ..draft.script
        }
    }

    fn operator(&mut self, draft: &mut Draft) -> bool {
        if self.eat("#") {
            self.take_while(|c| c != '\n');
        } else if self.eat("\n") {
            draft.end_command();
            for heredoc in take(&mut draft.heredocs) {
                let body = self.heredoc_body(&heredoc);
                if let Some(command) = draft.script.commands.get_mut(heredoc.command)
                    && let Some(Input::Text(earlier)) = command.input.replace(Input::Text(body))
                {
                    command.others.push(earlier);
                }
            }
        } else if draft.in_pattern && self.eat_any(&["(", "|"]) {
        } else if self.eat_any(&[";;&", ";;", ";&"]) {
            draft.end_command();
            draft.in_pattern = true;
        } else if self.eat("||") {
            draft.end_command();
            draft.script.branches = true;
        } else if self.eat_any(&["|&", "|"]) {
            draft.end_command();
            draft.command.input = Some(Input::Pipe);
        } else if self.eat_any(&["&&", "&", ";"]) {
            draft.end_command();
        } else if self.eat("((") {
            self.arithmetic();
        } else if self.eat("(") {
            self.skip_blanks();
            if self.eat(")") {
                draft
                    .script
                    .functions
                    .extend(draft.command.words.pop().and_then(|name| name.literal()));
            } else {
                draft.end_command();
                draft.open_subshells += 1;
            }
        } else {
            return false;
        }
        true
    }

    fn redirection(&mut self, draft: &mut Draft) -> bool {
        let operator = self.rest.trim_start_matches(|c: char| c.is_ascii_digit());
        let is_redirection = operator.starts_with(['<', '>']) || self.rest.starts_with("&>");
        if !is_redirection || operator.starts_with("<(") || operator.starts_with(">(") {
            return false;
        }
        self.rest = operator;
        let operators = [
            "<<<", "<<-", "<<", "<&", "<>", "<", "&>>", "&>", ">>", ">&", ">|", ">",
        ];
        let operator = operators.into_iter().find(|operator| self.eat(operator));
        self.skip_blanks();
        let word = self.word();
        let input = match operator {
            Some("<<<") => Input::Text(word),
            Some("<") => Input::File(word),
            Some(operator @ ("<<" | "<<-")) => {
                let command = draft.script.commands.len();
                draft.heredocs.push(Heredoc {
                    command,
                    delimiter: word,
                    strips_tabs: operator == "<<-",
                });
                Input::Text(Word::default())
            }
            _ => {
                draft.command.others.push(word);
                return true;
            }
        };
        if let Some(Input::File(earlier) | Input::Text(earlier)) =
            draft.command.input.replace(input)
        {
            draft.command.others.push(earlier);
        }
        true
    }

    fn heredoc_body(&mut self, heredoc: &Heredoc) -> Word {
        let (delimiter, is_literal) = heredoc.delimiter.literal_prefix();
        self.is_complete &= is_literal;
        let start = self.rest;
        let mut body = start;
        while !self.rest.is_empty() {
            let offset = start.len() - self.rest.len();
            let line = self.take_while(|c| c != '\n').trim_end_matches('\r');
            self.eat("\n");
            if delimiter
                == if heredoc.strips_tabs {
                    line.trim_start_matches('\t')
                } else {
                    line
                }
            {
                body = &start[..offset];
                break;
            }
        }
        let mut word = Word::default();
        match heredoc.delimiter.bare() {
            Some(_) => self.within(body, |inner| inner.parts(&mut word, Quoting::Heredoc)),
            None => word.push_text(body, true),
        }
        word
    }

    /// Skips to the `))` of arithmetic whose `((` has been read.
    pub fn arithmetic(&mut self) {
        let start = self.rest;
        let mut open = 0_usize;
        loop {
            self.take_while(|c| c != '(' && c != ')');
            if self.eat("(") {
                open += 1;
            } else if open > 0 && self.eat(")") {
                open -= 1;
            } else {
                break;
            }
        }
        let expression = &start[..start.len() - self.rest.len()];
        self.is_complete &= !expression.contains("$(") && !expression.contains('`');
        self.expect("))");
    }

    /// Adds `word` to the draft as whatever its place makes it.
    fn place(&mut self, word: Word, draft: &mut Draft) {
        if draft.in_pattern {
            draft.in_pattern = word.bare() != Some("esac");
            return draft.command.others.push(word);
        }
        if let Some((name, value)) = word.assignment() {
            if self.eat("(") {
                return draft.command.others.extend(self.words_until(")"));
            } else if draft.command.words.is_empty() {
                return draft.command.assignments.push((name, value));
            }
        }
        match (draft.command.words.as_slice(), word.bare()) {
            ([], Some("if" | "while" | "until")) => draft.script.branches = true,
            (
                [],
                Some("then" | "elif" | "else" | "fi" | "do" | "done" | "esac" | "{" | "}" | "!"),
            ) => {}
            ([], Some("function")) => {
                self.skip_blanks();
                draft.script.functions.extend(self.word().literal());
            }
            ([], Some("[[")) => {
                draft.command.words.push(word);
                draft.command.words.extend(self.words_until("]]"));
            }
            ([keyword], Some("do" | "{")) if matches!(keyword.bare(), Some("for" | "time")) => {
                draft.end_command();
            }
            ([keyword, _], Some("in")) if keyword.bare() == Some("case") => {
                draft.command.words.push(word);
                draft.end_command();
                (draft.in_pattern, draft.script.branches) = (true, true);
            }
            _ => draft.command.words.push(word),
        }
    }

    /// The words of an array or a `[[` test, where operators mean nothing.
    fn words_until(&mut self, closer: &str) -> Vec<Word> {
        let mut words = Vec::new();
        loop {
            self.skip_blanks();
            if self.rest.is_empty() || self.rest.starts_with(closer) {
                self.expect(closer);
                return words;
            } else if self.eat("#") {
                self.take_while(|c| c != '\n');
            } else if self.rest.starts_with("<(")
                || !self.eat_any(&["\n", ";", "&", "|", "<", ">", "(", ")"])
            {
                words.push(self.word());
            }
        }
    }
}
