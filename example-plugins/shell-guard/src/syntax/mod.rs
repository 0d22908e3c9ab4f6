//! A recursive-descent parser for bash.
//!
//! It never backtracks, so its time is linear, and it counts its own depth, so
//! its stack is bounded. The tree keeps only what decides which commands run.

mod command;
mod compound;
mod escape;
mod redirect;
mod word;

use std::cell::OnceCell;
use std::rc::Rc;

pub(crate) use escape::unescape;

use crate::limits::{MAX_DEPTH, MAX_PARTS};
use crate::text::position;

/// Commands that run one after another.
pub(crate) type Script = Vec<Chain>;

/// Pipelines joined by `&&` and `||`.
pub(crate) struct Chain {
    pub pipelines: Vec<Pipeline>,
    pub background: bool,
}

pub(crate) struct Pipeline {
    /// Whether `||` comes before it.
    pub on_failure: bool,
    pub commands: Vec<Command>,
}

pub(crate) struct Command {
    pub kind: Kind,
    pub redirects: Vec<Redirect>,
}

pub(crate) enum Kind {
    /// Assignments, then a name and its arguments.
    Simple(Vec<Word>),
    /// `[[ … ]]` or `(( … ))`: the words are expanded, and nothing is run.
    Test(Vec<Word>),
    Group(Script),
    Subshell(Script),
    /// `if` or `case`: at most one of the arms runs.
    Choice {
        conditions: Script,
        arms: Vec<Script>,
        exhaustive: bool,
    },
    While {
        condition: Script,
        body: Script,
    },
    For {
        name: String,
        /// `None` stands for the positional parameters.
        words: Option<Vec<Word>>,
        body: Script,
    },
    Function {
        name: String,
        body: Rc<Command>,
    },
}

pub(crate) struct Redirect {
    pub descriptor: u32,
    pub target: Target,
}

pub(crate) enum Target {
    Read(Word),
    Write {
        path: Word,
        append: bool,
    },
    /// `>&` or `<&`, before a descriptor or a file.
    Duplicate(Word),
    HereString(Word),
    /// The body is filled in when the parser reaches the end of the line.
    Heredoc {
        body: Rc<OnceCell<Rc<str>>>,
        expands: bool,
    },
}

pub(crate) type Word = Vec<Part>;

pub(crate) enum Part {
    Bare(String),
    Quoted(String),
    /// An unquoted `{`, `,` or `}`.
    Brace(char),
    Parameter {
        parameter: Box<Parameter>,
        quoted: bool,
    },
    Substitution {
        script: Script,
        quoted: bool,
    },
    /// Bash parses the text between backticks only when it runs it.
    Backticks {
        source: String,
        quoted: bool,
    },
    /// `<(…)`
    ProcessOutput(Script),
    /// `>(…)`
    ProcessInput(Rc<Script>),
    Arithmetic(Word),
    /// The `(…)` of an array assignment.
    Array(Vec<Word>),
}

/// `$name`, or `${prefix name [index] operator operand}`.
#[derive(Default)]
pub(crate) struct Parameter {
    pub prefix: Option<u8>,
    pub name: String,
    pub index: Option<Word>,
    pub operator: &'static str,
    pub operand: Word,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Error {
    Syntax,
    TooDeep,
    TooLarge,
}

type Result<T> = std::result::Result<T, Error>;

pub(crate) struct Parser<'a> {
    source: &'a str,
    at: usize,
    depth: usize,
    parts: usize,
    /// How many more bytes may be scanned to tell `((` from `( (`.
    lookahead: usize,
    heredocs: Vec<redirect::OpenHeredoc>,
}

impl<'a> Parser<'a> {
    /// A parser for text that is already `depth` levels deep.
    pub fn new(source: &'a str, depth: usize) -> Self {
        Self {
            source,
            at: 0,
            depth,
            parts: 0,
            lookahead: source.len().saturating_mul(4).saturating_add(1 << 16),
            heredocs: Vec::new(),
        }
    }

    /// The text that is not parsed yet.
    pub fn rest(&self) -> &'a str {
        &self.source[self.at..]
    }

    fn peek(&self) -> Option<u8> {
        self.peek_at(0)
    }

    fn peek_at(&self, offset: usize) -> Option<u8> {
        self.source.as_bytes().get(self.at + offset).copied()
    }

    fn sees(&self, text: &str) -> bool {
        text.bytes()
            .enumerate()
            .all(|(offset, byte)| self.peek_at(offset) == Some(byte))
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.sees(text);
        if found {
            self.at += text.len();
        }
        found
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        self.eat(text).then_some(()).ok_or(Error::Syntax)
    }

    /// Takes bytes while `keep` holds, which must treat all non-ASCII bytes alike.
    fn take_while(&mut self, keep: impl Fn(u8) -> bool) -> &'a str {
        let rest = self.rest();
        let length = rest
            .bytes()
            .position(|byte| !keep(byte))
            .unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    /// Takes what may be a long text, up to the first ASCII byte that `ends` it.
    fn take_until(&mut self, ends: impl Fn(u8) -> bool) -> &'a str {
        let rest = self.rest();
        let length = position(rest, ends).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    fn take_char(&mut self) -> &'a str {
        let rest = self.rest();
        let length = rest.chars().next().map_or(0, char::len_utf8);
        self.at += length;
        &rest[..length]
    }

    /// Skips spaces, line continuations and a comment.
    fn skip_blanks(&mut self) {
        loop {
            match self.peek() {
                Some(b' ' | b'\t' | b'\r') => self.at += 1,
                Some(b'\\') if self.eat("\\\n") || self.eat("\\\r\n") => {}
                Some(b'#') => self.at += self.rest().find('\n').unwrap_or(self.rest().len()),
                _ => return,
            }
        }
    }

    /// Skips blanks and line ends, reading the heredocs that each line opened.
    fn skip_lines(&mut self) -> Result<()> {
        self.skip_blanks();
        while self.eat("\n") {
            self.heredoc_bodies()?;
            self.skip_blanks();
        }
        Ok(())
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= MAX_DEPTH {
            return Err(Error::TooDeep);
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// Counts one more node of the tree, which bounds its memory.
    fn grow(&mut self) -> Result<()> {
        self.parts += 1;
        if self.parts > MAX_PARTS {
            Err(Error::TooLarge)
        } else {
            Ok(())
        }
    }
}

/// Whether an unquoted `byte` ends a word.
fn is_separator(byte: u8) -> bool {
    matches!(
        byte,
        b' ' | b'\t' | b'\r' | b'\n' | b';' | b'&' | b'|' | b'(' | b')' | b'<' | b'>'
    )
}

/// Whether `byte` can be part of a variable's name.
pub(crate) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}
