//! Redirections and heredocs.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::rc::Rc;

use super::{Error, Parser, Part, Redirect, Result, Target, is_name_byte, is_separator};

/// A heredoc whose body starts on the next line.
pub(super) struct OpenHeredoc {
    delimiter: String,
    strip_tabs: bool,
    expands: bool,
    body: Rc<OnceCell<Rc<str>>>,
}

impl<'a> Parser<'a> {
    /// Skips blanks, then takes the redirection that starts there, if one does.
    pub(super) fn redirect(&mut self) -> Result<Option<Redirect>> {
        const OPERATORS: [&str; 12] = [
            "<<<", "<<-", "<<", "<&", "<>", "<", "&>>", "&>", ">>", ">&", ">|", ">",
        ];
        self.skip_blanks();
        let start = self.at;
        let number = if self.eat("{") {
            // In `{name}>file` the shell picks the descriptor, from 10 up.
            if self.take_while(is_name_byte).is_empty() || !self.eat("}") {
                self.at = start;
                return Ok(None);
            }
            "10"
        } else {
            self.take_while(|byte| byte.is_ascii_digit())
        };
        let possible = matches!(self.peek(), Some(b'<' | b'>' | b'&')) && !self.sees_word();
        let operator = possible.then(|| OPERATORS.into_iter().find(|text| self.sees(text)));
        let Some(operator) = operator.flatten() else {
            self.at = start;
            return Ok(None);
        };
        self.at += operator.len();
        self.grow()?;
        let target = match operator {
            "<<" | "<<-" => self.heredoc(operator == "<<-")?,
            "<<<" => Target::HereString(self.required_word()?),
            "<" => Target::Read(self.required_word()?),
            "<&" | ">&" => Target::Duplicate(self.required_word()?),
            _ => Target::Write {
                path: self.required_word()?,
                append: operator.ends_with(">>"),
            },
        };
        let descriptor = number
            .parse()
            .unwrap_or(u32::from(!operator.starts_with('<')));
        Ok(Some(Redirect { descriptor, target }))
    }

    fn heredoc(&mut self, strip_tabs: bool) -> Result<Target> {
        let mut delimiter = String::new();
        let mut expands = true;
        for part in self.required_word()? {
            expands &= !matches!(part, Part::Quoted(_));
            match part {
                Part::Bare(text) | Part::Quoted(text) => delimiter.push_str(&text),
                Part::Brace(brace) => delimiter.push(brace),
                _ => return Err(Error::Syntax),
            }
        }
        let body = Rc::new(OnceCell::new());
        self.heredocs.push(OpenHeredoc {
            delimiter,
            strip_tabs,
            expands,
            body: body.clone(),
        });
        Ok(Target::Heredoc { body, expands })
    }

    pub(super) fn heredoc_bodies(&mut self) -> Result<()> {
        for heredoc in std::mem::take(&mut self.heredocs) {
            let body = self.heredoc_body(&heredoc)?;
            heredoc.body.get_or_init(|| {
                if heredoc.strip_tabs {
                    let lines = body
                        .split_inclusive('\n')
                        .map(|line| line.trim_start_matches('\t'));
                    lines.collect::<String>().into()
                } else {
                    body.into()
                }
            });
        }
        Ok(())
    }

    fn heredoc_body(&mut self, heredoc: &OpenHeredoc) -> Result<&'a str> {
        let start = self.at;
        while self.peek().is_some() {
            let end = self.at;
            if heredoc.strip_tabs {
                self.take_while(|byte| byte == b'\t');
            }
            // Inside `$(…)`, the closing parenthesis may share the delimiter's line.
            let after = self.rest().strip_prefix(heredoc.delimiter.as_str());
            if self.depth > 0 && after.is_some_and(|after| after.starts_with(')')) {
                self.at += heredoc.delimiter.len();
                return Ok(&self.source[start..end]);
            }
            if self.heredoc_line(heredoc.expands) == heredoc.delimiter {
                return Ok(&self.source[start..end]);
            }
        }
        Err(Error::Syntax)
    }

    /// Takes one line, joined with the next where a backslash continues it.
    fn heredoc_line(&mut self, continues: bool) -> Cow<'a, str> {
        let mut joined = Cow::Borrowed("");
        loop {
            let line = self.take_until(|byte| byte == b'\n');
            self.eat("\n");
            let backslashes = line.bytes().rev().take_while(|&byte| byte == b'\\').count();
            if !continues || backslashes % 2 == 0 {
                return joined + line.trim_end_matches('\r');
            }
            joined += &line[..line.len() - 1];
        }
    }

    /// Whether a word starts here.
    pub(super) fn sees_word(&self) -> bool {
        match self.peek() {
            Some(b'<' | b'>') => self.peek_at(1) == Some(b'('),
            byte => byte.is_some_and(|byte| !is_separator(byte)),
        }
    }
}
