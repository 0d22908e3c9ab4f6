//! The lines of an approval screen. All text passes through here, and comes out inert.

use std::fmt::Display;
use std::time::Duration;

use similar::TextDiff;

use crate::model::text::{clip, printable};

const MAX_LINE_BYTES: usize = 4 << 10;
const MAX_DIFF_LINES: usize = 400;
/// After this, a diff is still right but may be longer than it has to be.
const DIFF_EFFORT: Duration = Duration::from_secs(1);

/// One line, which is safe to print on a terminal.
#[derive(Debug)]
pub(crate) struct Line {
    pub tone: Tone,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Tone {
    Heading,
    Plain,
    Added,
    Removed,
    Warning,
}

#[derive(Default)]
pub(super) struct Screen {
    pub lines: Vec<Line>,
}

impl Screen {
    pub fn line(&mut self, indent: usize, tone: Tone, text: impl Display) {
        let text = clip(text.to_string().replace('\t', "    "), MAX_LINE_BYTES);
        self.lines.push(Line {
            tone,
            text: format!("{:1$}{2}", "", 2 * indent, printable(&text)),
        });
    }

    pub fn say(&mut self, indent: usize, text: impl Display) {
        self.line(indent, Tone::Plain, text);
    }

    pub fn warn(&mut self, indent: usize, text: impl Display) {
        self.line(indent, Tone::Warning, format!("! {text}"));
    }

    pub fn heading(&mut self, indent: usize, text: impl Display) {
        if !self.lines.is_empty() {
            self.say(0, "");
        }
        self.line(indent, Tone::Heading, text);
    }

    pub fn diff(&mut self, indent: usize, old: &str, new: &str) {
        let diff = TextDiff::configure()
            .timeout(DIFF_EFFORT)
            .diff_lines(old, new);
        let text = diff.unified_diff().missing_newline_hint(false).to_string();
        let mut lines = text
            .split_terminator('\n')
            .skip(usize::from(old.is_empty()));
        for line in lines.by_ref().take(MAX_DIFF_LINES) {
            let tone = match line.as_bytes().first() {
                Some(b'+') => Tone::Added,
                Some(b'-') => Tone::Removed,
                _ => Tone::Plain,
            };
            self.line(indent, tone, line);
        }
        if let more @ 1.. = lines.count() {
            self.warn(
                indent,
                format!("{more} more lines are not shown; read the file itself before you approve"),
            );
        }
    }
}
