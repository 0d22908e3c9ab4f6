//! Lists, pipelines and simple commands.

use super::{Chain, Command, Error, Kind, Parser, Part, Pipeline, Result, Script, is_separator};

impl<'a> Parser<'a> {
    /// The next commands at the top level, or none at the end of the text.
    /// Taking a script piece by piece keeps the memory for a long one small.
    pub fn next_commands(&mut self) -> Result<Script> {
        self.parts = 0;
        let mut script = Script::new();
        self.skip_lines()?;
        while self.peek().is_some() {
            script.push(self.chain()?);
            self.skip_lines()?;
            if self.heredocs.is_empty() {
                break;
            }
        }
        if self.heredocs.is_empty() {
            Ok(script)
        } else {
            Err(Error::Syntax)
        }
    }

    /// Commands up to, but not including, whatever closes the enclosing construct.
    pub(super) fn script(&mut self) -> Result<Script> {
        self.nested(|parser| {
            let mut script = Script::new();
            loop {
                parser.skip_lines()?;
                if matches!(parser.peek(), None | Some(b')' | b';')) || closes(parser.keyword()) {
                    return Ok(script);
                }
                script.push(parser.chain()?);
            }
        })
    }

    /// The next word, if it is short and plain enough to be a reserved one.
    pub(super) fn keyword(&self) -> &'a str {
        const LONGEST: usize = "function".len();
        let rest = self.rest();
        match rest.bytes().take(LONGEST + 1).position(is_separator) {
            Some(length) => &rest[..length],
            None if rest.len() <= LONGEST => rest,
            None => "",
        }
    }

    pub(super) fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.skip_blanks();
        self.keyword() == keyword && self.eat(keyword)
    }

    fn chain(&mut self) -> Result<Chain> {
        let mut pipelines = vec![self.pipeline(false)?];
        loop {
            let on_failure = self.eat("||");
            if !on_failure && !self.eat("&&") {
                break;
            }
            self.skip_lines()?;
            pipelines.push(self.pipeline(on_failure)?);
        }
        let background = self.eat("&");
        if !background && !self.sees(";;") && !self.sees(";&") {
            self.eat(";");
        }
        Ok(Chain {
            pipelines,
            background,
        })
    }

    fn pipeline(&mut self, on_failure: bool) -> Result<Pipeline> {
        self.skip_prefixes();
        let mut commands = vec![self.command()?];
        while !self.sees("||") && (self.eat("|&") || self.eat("|")) {
            self.skip_lines()?;
            commands.push(self.command()?);
        }
        Ok(Pipeline {
            on_failure,
            commands,
        })
    }

    /// Skips the reserved words that do not change what a pipeline runs.
    fn skip_prefixes(&mut self) {
        loop {
            self.skip_blanks();
            let start = self.at;
            match self.keyword() {
                keyword @ ("!" | "coproc") => self.at += keyword.len(),
                "time" => {
                    self.at += "time".len();
                    self.eat_keyword("-p");
                    self.eat_keyword("--");
                    // Any other option belongs to the program of that name.
                    if self.sees("-") {
                        self.at = start;
                        return;
                    }
                }
                _ => return,
            }
        }
    }

    pub(super) fn command(&mut self) -> Result<Command> {
        self.grow()?;
        let Some(kind) = self.compound()? else {
            return self.simple();
        };
        let mut redirects = Vec::new();
        while let Some(redirect) = self.redirect()? {
            redirects.push(redirect);
        }
        Ok(Command { kind, redirects })
    }

    fn simple(&mut self) -> Result<Command> {
        let mut words = Vec::new();
        let mut redirects = Vec::new();
        loop {
            if let Some(redirect) = self.redirect()? {
                redirects.push(redirect);
            } else if self.sees_word() {
                words.push(self.word()?);
            } else {
                break;
            }
        }
        let kind = match words.as_slice() {
            [] if redirects.is_empty() => return Err(Error::Syntax),
            [name] if self.sees("(") => match name.as_slice() {
                [Part::Bare(name)] => self.function(name)?,
                _ => return Err(Error::Syntax),
            },
            _ if self.sees("(") => return Err(Error::Syntax),
            _ => Kind::Simple(words),
        };
        Ok(Command { kind, redirects })
    }
}

/// Whether `keyword` ends the list of commands before it.
pub(super) fn closes(keyword: &str) -> bool {
    matches!(
        keyword,
        "}" | "then" | "elif" | "else" | "fi" | "do" | "done" | "esac"
    )
}
