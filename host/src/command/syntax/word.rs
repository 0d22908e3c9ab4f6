//! Splits one shell word into its quoted and expanded parts.

use super::scan::Scanner;
use super::{Part, Word, is_name_char};

/// What surrounds the text being scanned, and so what ends it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Quoting {
    None,
    Double,
    Heredoc,
    /// The operand in `${name:-operand}`.
    Operand {
        quoted: bool,
    },
}

impl Quoting {
    fn is_quoted(self) -> bool {
        !matches!(self, Self::None | Self::Operand { quoted: false })
    }

    fn ends_at(self, c: char) -> bool {
        match self {
            Self::None => " \t\r\n;&|<>()".contains(c),
            Self::Double => c == '"',
            Self::Heredoc => false,
            Self::Operand { .. } => c == '}',
        }
    }
}

impl Scanner<'_> {
    pub(super) fn word(&mut self) -> Word {
        let mut word = Word::default();
        self.parts(&mut word, Quoting::None);
        word
    }

    pub(super) fn parts(&mut self, word: &mut Word, quoting: Quoting) {
        let quoted = quoting.is_quoted();
        if !quoted
            && let Some(rest) = self.rest.strip_prefix('~')
            && rest
                .chars()
                .next()
                .is_none_or(|c| c == '/' || quoting.ends_at(c))
        {
            self.rest = rest;
            word.0.push(Part::Home);
        }
        while let Some(next) = self.rest.chars().next() {
            if quoting == Quoting::None && (self.eat("<(") || self.eat(">(")) {
                let script = self.nested(|inner| inner.script(true));
                word.0.push(Part::Substitution {
                    script,
                    quoted: true,
                });
            } else if quoting.ends_at(next) {
                return;
            } else if self.eat("\\") {
                self.escape(word, quoted);
            } else if self.eat("$") {
                self.dollar(word, quoted);
            } else if self.eat("`") {
                self.backticks(word, quoted);
            } else if !quoted && self.eat("'") {
                word.push_text(self.take_while(|c| c != '\''), true);
                self.expect("'");
            } else if quoting != Quoting::Heredoc && self.eat("\"") {
                word.push_text("", true);
                self.parts(word, Quoting::Double);
                self.expect("\"");
            } else {
                word.push_text(self.take_char(), quoted);
                let plain = self.take_while(|c| !quoting.ends_at(c) && !"\\$`'\"".contains(c));
                word.push_text(plain, quoted);
            }
        }
    }

    fn escape(&mut self, word: &mut Word, quoted: bool) {
        match self.take_char() {
            "\n" => {}
            escaped if !quoted || "$`\"\\".contains(escaped) => word.push_text(escaped, true),
            other => word.push_text(&format!("\\{other}"), true),
        }
    }

    fn dollar(&mut self, word: &mut Word, quoted: bool) {
        if self.eat("((") {
            self.arithmetic();
            word.0.push(Part::Opaque);
        } else if self.eat("(") {
            let script = self.nested(|inner| inner.script(true));
            word.0.push(Part::Substitution { script, quoted });
        } else if self.eat("{") {
            self.braced_variable(word, quoted);
        } else if !quoted && self.eat("'") {
            match self.escaped_until('\'') {
                text if text.contains('\\') => word.0.push(Part::Opaque),
                text => word.push_text(text, true),
            }
        } else if quoted || !self.rest.starts_with('"') {
            let is_special = |c: char| c.is_ascii_digit() || "@*#?$!-".contains(c);
            let name = match self.rest.starts_with(is_special) {
                true => self.take_char(),
                false => self.take_while(is_name_char),
            };
            if name.is_empty() {
                return word.push_text("$", quoted);
            }
            let (operator, operand) = Default::default();
            word.0.push(Part::Variable {
                name: name.to_owned(),
                operator,
                operand,
                quoted,
            });
        }
    }

    fn braced_variable(&mut self, word: &mut Word, quoted: bool) {
        let name = self.take_while(is_name_char).to_owned();
        self.eat("[0]");
        let operators = [
            ":-", ":=", ":?", ":+", "-", "=", "?", "+", "%%", "%", "##", "#",
        ];
        let operator = operators
            .into_iter()
            .find(|operator| self.eat(operator))
            .unwrap_or_default();
        let mut operand = Word::default();
        self.nested(|inner| inner.parts(&mut operand, Quoting::Operand { quoted }));
        self.expect("}");
        word.0.push(Part::Variable {
            name,
            operator: operator.to_owned(),
            operand,
            quoted,
        });
    }

    fn backticks(&mut self, word: &mut Word, quoted: bool) {
        let text = self
            .escaped_until('`')
            .replace("\\`", "`")
            .replace("\\$", "$");
        let script = self.within(&text, |inner| inner.script(false));
        word.0.push(Part::Substitution { script, quoted });
    }
}

impl<'a> Scanner<'a> {
    fn take_char(&mut self) -> &'a str {
        let (taken, rest) = self
            .rest
            .split_at(self.rest.chars().next().map_or(0, char::len_utf8));
        self.rest = rest;
        taken
    }

    /// The text up to a `closer` that has no backslash before it.
    fn escaped_until(&mut self, closer: char) -> &'a str {
        let start = self.rest;
        self.take_while(|c| c != closer && c != '\\');
        while self.eat("\\") {
            self.take_char();
            self.take_while(|c| c != closer && c != '\\');
        }
        let text = &start[..start.len() - self.rest.len()];
        self.is_complete &= !self.take_char().is_empty();
        text
    }
}
