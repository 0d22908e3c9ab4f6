//! Cuts inline code into names, strings and punctuation.

use super::Language;
use crate::syntax::is_name_byte;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Token<'a> {
    Name(&'a str),
    /// A string as written, and the text that starts a variable in it, if any does.
    Text {
        raw: &'a str,
        opener: &'static str,
    },
    /// A string that is run as a command, like Ruby's backticks.
    Command(&'a str),
    /// A list of words, like Ruby's `%w[…]`.
    Words(&'a str),
    Regex,
    Symbol(u8),
    End,
}

pub(super) struct Lexer<'a> {
    pub rest: &'a str,
    language: Language,
    /// Whether a `/` here would start a regex, and not divide.
    expects_value: bool,
}

impl<'a> Lexer<'a> {
    pub fn new(code: &'a str, language: Language) -> Self {
        Self {
            rest: code,
            language,
            expects_value: true,
        }
    }

    pub fn next(&mut self) -> Token<'a> {
        let token = self.token();
        self.expects_value = match token {
            Token::Symbol(symbol) => !b")]".contains(&symbol),
            Token::Name(name) => matches!(
                name,
                "if" | "unless" | "while" | "and" | "or" | "not" | "return" | "split" | "grep"
            ),
            _ => false,
        };
        token
    }

    fn token(&mut self) -> Token<'a> {
        use Language::{Awk, JavaScript, Julia, Lua, Perl, Php, Python, R, Ruby};
        loop {
            self.rest = self.rest.trim_start_matches([' ', '\t', '\r']);
            match (self.rest.as_bytes(), self.language) {
                ([], _) => return Token::End,
                ([b'#', ..], Python | Ruby | Perl | Php | Awk | R | Julia)
                | ([b'/', b'/', ..], JavaScript | Php)
                | ([b'-', b'-', ..], Lua) => {
                    self.take(self.rest.find('\n').unwrap_or(self.rest.len()));
                }
                ([b'/', b'*', ..], JavaScript | Php) => {
                    self.delimited(2, "*/", true);
                }
                ([b'/', ..], JavaScript | Ruby | Perl | Awk) if self.expects_value => {
                    self.delimited(1, "/", false);
                    return Token::Regex;
                }
                ([kind @ (b's' | b'm' | b'y'), open, ..], Perl) if b"/|#!{~@".contains(open) => {
                    let close = self.closing(1);
                    self.delimited(2, close, true);
                    if *kind != b'm' {
                        self.delimited(0, close, true);
                    }
                    return Token::Regex;
                }
                ([b'q', b'(' | b'{' | b'[' | b'/', ..], Perl) => {
                    return Token::Text {
                        raw: self.delimited(2, self.closing(1), true),
                        opener: "",
                    };
                }
                ([b'`', ..], JavaScript) => {
                    return Token::Text {
                        raw: self.delimited(1, "`", true),
                        opener: "${",
                    };
                }
                ([b'`', ..], Ruby | Perl | Php | Julia) => {
                    return Token::Command(self.delimited(1, "`", true));
                }
                ([b'"' | b'\'', ..], _) => return self.string(false),
                ([b'%', kind @ (b'x' | b'w' | b'q' | b'Q'), open, ..], Ruby)
                | ([b'q', kind @ (b'x' | b'w' | b'q'), open, ..], Perl)
                    if open.is_ascii_punctuation() && !b"_,;=)".contains(open) =>
                {
                    return self.quote_operator(*kind);
                }
                ([b'$' | b'@', next, ..], Perl | Php | Ruby | Awk) if is_name_byte(*next) => {
                    return self.name(1);
                }
                ([byte, ..], _) if is_name_byte(*byte) || !byte.is_ascii() => return self.name(0),
                ([byte, ..], _) => {
                    self.take(1);
                    return Token::Symbol(*byte);
                }
            }
        }
    }

    fn take(&mut self, length: usize) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(length);
        taken
    }

    fn name(&mut self, sigil: usize) -> Token<'a> {
        let length = self.rest[sigil..]
            .bytes()
            .take_while(|&byte| is_name_byte(byte) || !byte.is_ascii())
            .count();
        let name = self.take(sigil + length);
        let is_prefix = name.len() <= 2 && name.bytes().all(|letter| b"rbfuRBFU".contains(&letter));
        if self.language == Language::Python && is_prefix && self.rest.starts_with(['"', '\'']) {
            return self.string(name.contains(['f', 'F']));
        }
        Token::Name(name)
    }

    fn string(&mut self, formatted: bool) -> Token<'a> {
        let quote = &self.rest[..1];
        let opener = match (self.language, quote) {
            (Language::Python, _) if formatted => "{",
            (Language::Ruby | Language::Perl | Language::Php, "\"") => self.language.opener(),
            _ => "",
        };
        let triple = ["\"\"\"", "'''"]
            .into_iter()
            .find(|triple| self.rest.starts_with(triple));
        let raw = match triple.filter(|_| self.language == Language::Python) {
            Some(triple) => self.delimited(3, triple, true),
            None => self.delimited(1, quote, false),
        };
        Token::Text { raw, opener }
    }

    /// What closes the punctuation mark that is `offset` bytes ahead.
    fn closing(&self, offset: usize) -> &'a str {
        match &self.rest[offset..=offset] {
            "(" => ")",
            "[" => "]",
            "{" => "}",
            "<" => ">",
            same => same,
        }
    }

    fn quote_operator(&mut self, kind: u8) -> Token<'a> {
        let raw = self.delimited(3, self.closing(2), true);
        match kind {
            b'x' => Token::Command(raw),
            b'w' => Token::Words(raw),
            _ => Token::Text {
                raw,
                opener: self.language.opener(),
            },
        }
    }

    /// The text after `opening` bytes and up to an unescaped `close`. A string that
    /// is not `multiline` ends with its line, so that one stray quote hides little.
    fn delimited(&mut self, opening: usize, close: &str, multiline: bool) -> &'a str {
        self.take(opening);
        let bytes = self.rest.as_bytes();
        let mut end = 0;
        while let Some(&byte) = bytes.get(end) {
            if byte == close.as_bytes()[0] && bytes[end..].starts_with(close.as_bytes()) {
                return &self.take(end + close.len())[..end];
            } else if byte == b'\n' && !multiline {
                break;
            }
            end += 1 + usize::from(byte == b'\\');
        }
        self.take(end.min(bytes.len()))
    }
}

impl Language {
    /// What starts a variable in a string that can hold one.
    pub(super) fn opener(self) -> &'static str {
        if self == Self::Ruby { "#{" } else { "$" }
    }
}
