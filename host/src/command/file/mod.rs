//! Reads hooks files: Claude Code's settings, a plugin's `hooks.json`, Codex's
//! `hooks.json` and `config.toml`, and a flat map of events.
//!
//! One bad entry never costs the rest, and every handler in the file ends up in
//! either [`HooksFile::handlers`] or [`HooksFile::skipped`].

mod document;
mod handler;
mod layout;
mod lint;
mod lint_command;
mod names;

use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use serde::{Deserialize, Serialize};

use self::document::Document;
use super::{HandlerSpec, Pin, Site};

const MAX_BYTES: usize = 4 << 20;
const MAX_DEPTH: usize = 64;
const MAX_ENTRIES: usize = 10_000;

/// What a hooks file holds.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct HooksFile {
    /// The handlers that load, in the file's order.
    pub handlers: Vec<HandlerEntry>,
    /// One finding for each handler that does not.
    pub skipped: Vec<Finding>,
    /// Likely mistakes that stop nothing from loading.
    pub warnings: Vec<Finding>,
}

/// A handler and its place in its file.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct HandlerEntry {
    /// A short name from its script or program, unique within the file.
    pub name: String,
    /// The handler.
    pub spec: HandlerSpec,
    /// Where it starts.
    pub position: Position,
    /// Its JSON pointer, such as `/hooks/Stop/0/hooks/1`.
    pub pointer: String,
}

/// Something wrong at one place in a hooks file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// Where it is.
    pub position: Position,
    /// The JSON pointer of the entry that it is about.
    pub pointer: String,
    /// What is wrong. It may quote the file.
    pub message: String,
    /// What to do about it.
    pub suggestion: String,
}

/// A line and a column in characters, both counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    /// The line.
    pub line: usize,
    /// The column.
    pub column: usize,
}

/// The syntax of a hooks file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// `hooks.json` or `settings.json`.
    Json,
    /// Codex's `config.toml`.
    Toml,
}

/// Why nothing at all could be read from a hooks file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FileError {
    /// The file could not be opened or read.
    #[error("cannot be read: {0}")]
    Unreadable(io::Error),
    /// The file is in another encoding.
    #[error("is not UTF-8 text; save it as UTF-8")]
    NotUtf8,
    /// The file is too large.
    #[error("is larger than the limit of {} MiB", MAX_BYTES >> 20)]
    TooLarge,
    /// The file has too many handlers or findings.
    #[error("has more entries than the limit of {MAX_ENTRIES}")]
    TooManyEntries,
    /// The file nests too deeply.
    #[error("nests deeper than the limit of {MAX_DEPTH} levels at {0}")]
    TooDeep(Position),
    /// The file is not JSON, or not TOML.
    #[error("has a syntax error at {position}: {message}")]
    Syntax {
        /// Where the parser stopped.
        position: Position,
        /// What it found.
        message: String,
    },
}

impl HooksFile {
    /// Reads the file at `path`, as TOML if its name ends in `.toml` and otherwise as JSON.
    pub fn read(path: &Path) -> Result<Self, FileError> {
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
            .map_err(FileError::Unreadable)?;
        Self::parse(&bytes, Format::of(path))
    }

    /// Reads a hooks file's text. The disk is not consulted.
    pub fn parse(text: impl AsRef<[u8]>, format: Format) -> Result<Self, FileError> {
        if text.as_ref().len() > MAX_BYTES {
            return Err(FileError::TooLarge);
        }
        let text = str::from_utf8(text.as_ref()).map_err(|_| FileError::NotUtf8)?;
        let document = Document::new(text.trim_start_matches('\u{feff}'));
        layout::read(&document, &document.parse(format)?)
    }

    /// Adds a warning for each handler that could not start at `site`, or not be pinned there.
    pub fn check_launches(&mut self, site: &Site) {
        let search_path = std::env::var_os("PATH");
        for entry in &self.handlers {
            let problems = lint::launch(Pin::take(&entry.spec, site), search_path.as_deref());
            let place = |problem: Problem| problem.at(entry.position, &entry.pointer);
            self.warnings.extend(problems.into_iter().map(place));
        }
        self.warnings.sort_by_key(|warning| warning.position);
    }
}

impl Format {
    /// The format that a file's name implies.
    pub fn of(path: &Path) -> Self {
        match path.extension() {
            Some(extension) if extension.eq_ignore_ascii_case("toml") => Self::Toml,
            _ => Self::Json,
        }
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}, column {}", self.line, self.column)
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}: {}; {}",
            self.position, self.message, self.suggestion
        )
    }
}

/// A finding that has no place yet.
#[derive(Clone)]
struct Problem {
    message: String,
    suggestion: String,
}

impl Problem {
    fn new(message: impl Into<String>, suggestion: impl Into<String>) -> Self {
        let clip = |text: String| crate::model::text::clip(text, 600);
        Self {
            message: clip(message.into()),
            suggestion: clip(suggestion.into()),
        }
    }

    fn at(self, position: Position, pointer: &str) -> Finding {
        let Self {
            message,
            suggestion,
        } = self;
        Finding {
            position,
            pointer: pointer.to_owned(),
            message,
            suggestion,
        }
    }
}
