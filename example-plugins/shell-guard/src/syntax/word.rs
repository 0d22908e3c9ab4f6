//! Words: quoting, parameters and substitutions.

use std::rc::Rc;

use super::{
    Error, Parameter, Parser, Part, Result, Script, Word, is_name_byte, is_separator, unescape,
};

/// The operators of `${name…}`, each before any that it starts with.
const OPERATORS: [&str; 14] = [
    ":-", ":=", ":+", ":?", "-", "=", "+", "?", "##", "#", "%%", "%", "//", "/",
];

impl Parser<'_> {
    /// The whole text as the body of a heredoc whose delimiter is not quoted.
    pub fn expanding_text(&mut self) -> Result<Word> {
        let mut word = Word::new();
        self.quoted_text(&mut word, None)?;
        Ok(word)
    }

    pub(super) fn required_word(&mut self) -> Result<Word> {
        self.skip_blanks();
        if self.sees_word() {
            self.word()
        } else {
            Err(Error::Syntax)
        }
    }

    /// The words up to the next operator or line end.
    pub(super) fn words(&mut self) -> Result<Vec<Word>> {
        let mut words = Vec::new();
        self.skip_blanks();
        while self.sees_word() {
            words.push(self.word()?);
            self.skip_blanks();
        }
        Ok(words)
    }

    pub(super) fn word(&mut self) -> Result<Word> {
        let mut word = Word::with_capacity(1);
        while let Some(byte) = self.peek() {
            self.grow()?;
            match byte {
                b'<' if self.eat("<(") => word.push(Part::ProcessOutput(self.substitution()?)),
                b'>' if self.eat(">(") => {
                    word.push(Part::ProcessInput(Rc::new(self.substitution()?)));
                }
                b'(' if self.parenthesised(&mut word)? => {}
                _ if is_separator(byte) => break,
                b'{' | b',' | b'}' => {
                    self.at += 1;
                    word.push(Part::Brace(byte.into()));
                }
                _ => self.unquoted_part(&mut word, |byte| {
                    is_separator(byte) || matches!(byte, b'{' | b',' | b'}')
                })?,
            }
        }
        Ok(word)
    }

    /// Takes a `(…)` that belongs to `word`: an array's items or an extended glob.
    fn parenthesised(&mut self, word: &mut Word) -> Result<bool> {
        let Some(Part::Bare(text)) = word.last_mut() else {
            return Ok(false);
        };
        let operator = text.bytes().last();
        if operator == Some(b'=') {
            self.at += 1;
            word.push(Part::Array(self.nested(Self::items)?));
            return Ok(true);
        }
        if !matches!(operator, Some(b'!' | b'@' | b'?' | b'*' | b'+')) || self.sees("()") {
            return Ok(false);
        }
        self.at += 1;
        text.pop();
        // For judging paths, `@(a|b)` is as good as `{a,b}`, and `!(a)` as `*`.
        word.push(Part::Brace('{'));
        for pattern in self.nested(Self::items)? {
            word.extend(pattern);
            word.push(Part::Brace(','));
        }
        if operator == Some(b'!') {
            word.push(Part::Bare("*".to_owned()));
        } else {
            word.pop();
        }
        word.push(Part::Brace('}'));
        Ok(true)
    }

    fn items(&mut self) -> Result<Vec<Word>> {
        let mut items = Vec::new();
        loop {
            self.skip_lines()?;
            if self.eat(")") {
                return Ok(items);
            }
            self.eat("|");
            items.push(self.required_word()?);
        }
    }

    /// Takes one quotation, expansion or run of plain text, at least one byte long.
    fn unquoted_part(&mut self, word: &mut Word, ends: impl Fn(u8) -> bool) -> Result<()> {
        match self.peek().ok_or(Error::Syntax)? {
            b'\\' if self.eat("\\\n") || self.eat("\\\r\n") => {}
            b'\\' => {
                self.at += 1;
                push_quoted(word, self.take_char());
            }
            b'\'' => {
                self.at += 1;
                push_quoted(word, self.take_until(|byte| byte == b'\''));
                self.expect("'")?;
            }
            b'"' => {
                self.at += 1;
                self.quoted_text(word, Some(b'"'))?;
            }
            b'$' if self.eat("$'") => push_quoted(word, &unescape(self.escaped_until(b'\'')?)),
            b'$' if self.sees("$\"") => self.at += 1,
            b'$' | b'`' => self.expansion(word, false)?,
            _ => {
                let start = self.at;
                self.take_char();
                self.take_while(|byte| {
                    !ends(byte) && !matches!(byte, b'\\' | b'\'' | b'"' | b'$' | b'`')
                });
                let text = &self.source[start..self.at];
                match word.last_mut() {
                    Some(Part::Bare(last)) => last.push_str(text),
                    _ => word.push(Part::Bare(text.to_owned())),
                }
            }
        }
        Ok(())
    }

    /// Text in which only `$`, backticks and backslashes are special.
    fn quoted_text(&mut self, word: &mut Word, close: Option<u8>) -> Result<()> {
        let quote = close.unwrap_or(b'$');
        let is_special = |byte| (byte == b'\\') | (byte == b'$') | (byte == b'`') | (byte == quote);
        loop {
            push_quoted(word, self.take_until(is_special));
            match self.peek() {
                byte if byte == close => {
                    self.take_char();
                    return Ok(());
                }
                None => return Err(Error::Syntax),
                Some(b'\\') if self.eat("\\\n") => {}
                Some(b'\\') => {
                    self.at += usize::from(self.peek_at(1).is_some_and(is_special));
                    push_quoted(word, self.take_char());
                }
                Some(_) => self.expansion(word, true)?,
            }
        }
    }

    /// Whatever starts with the `$` or backtick that comes next.
    fn expansion(&mut self, word: &mut Word, quoted: bool) -> Result<()> {
        self.grow()?;
        if self.eat("`") {
            let source = unescape_backticks(self.escaped_until(b'`')?, quoted);
            word.push(Part::Backticks { source, quoted });
            return Ok(());
        }
        self.at += 1;
        let part = if let Some(expression) = self.arithmetic()? {
            Part::Arithmetic(expression)
        } else if self.eat("(") {
            Part::Substitution {
                script: self.substitution()?,
                quoted,
            }
        } else if self.sees("{ ") || self.sees("{\n") {
            self.at += 1;
            let script = self.script()?;
            self.expect("}")?;
            Part::Substitution { script, quoted }
        } else if self.eat("{") {
            Part::Parameter {
                parameter: Box::new(self.nested(Self::parameter)?),
                quoted,
            }
        } else {
            let is_digit = self.peek().is_some_and(|byte| byte.is_ascii_digit());
            let name = if is_digit {
                self.take_char().to_owned()
            } else {
                self.parameter_name()
            };
            if name.is_empty() {
                push_quoted(word, "$");
                return Ok(());
            }
            Part::Parameter {
                parameter: Box::new(Parameter {
                    name,
                    ..Parameter::default()
                }),
                quoted,
            }
        };
        word.push(part);
        Ok(())
    }

    fn parameter_name(&mut self) -> String {
        match self.peek() {
            Some(b'@' | b'*' | b'#' | b'?' | b'-' | b'$' | b'!') => self.take_char().to_owned(),
            _ => self.take_while(is_name_byte).to_owned(),
        }
    }

    /// The inside of `${…}`.
    fn parameter(&mut self) -> Result<Parameter> {
        let prefix = self
            .peek()
            .filter(|byte| matches!(byte, b'#' | b'!') && self.peek_at(1) != Some(b'}'));
        self.at += usize::from(prefix.is_some());
        let name = self.parameter_name();
        let index = if self.eat("[") {
            Some(self.text_until(b']')?)
        } else {
            None
        };
        let operator = OPERATORS
            .into_iter()
            .find(|text| self.eat(text))
            .unwrap_or_default();
        Ok(Parameter {
            prefix,
            name,
            index,
            operator,
            operand: self.text_until(b'}')?,
        })
    }

    fn text_until(&mut self, close: u8) -> Result<Word> {
        let mut word = Word::new();
        while self.peek() != Some(close) {
            self.grow()?;
            self.unquoted_part(&mut word, |byte| byte == close)?;
        }
        self.at += 1;
        Ok(word)
    }

    /// The commands of `$(…)`, `<(…)` or `>(…)`, after the opening parenthesis.
    fn substitution(&mut self) -> Result<Script> {
        let outer = std::mem::take(&mut self.heredocs);
        let script = self.script()?;
        let inner = std::mem::replace(&mut self.heredocs, outer);
        self.heredocs.extend(inner);
        self.expect(")")?;
        Ok(script)
    }

    /// Takes `((…))`. As in bash, it is two subshells unless it ends in `))`.
    pub(super) fn arithmetic(&mut self) -> Result<Option<Word>> {
        if !self.sees("((") {
            return Ok(None);
        }
        let inside = &self.rest()[2..];
        let mut open = 1_usize;
        let end = inside.bytes().position(|byte| {
            open = open + usize::from(byte == b'(') - usize::from(byte == b')');
            open == 0
        });
        let scanned = end.unwrap_or(inside.len());
        self.lookahead = self.lookahead.checked_sub(scanned).ok_or(Error::TooLarge)?;
        if !inside[scanned..].starts_with("))") {
            return Ok(None);
        }
        self.at += scanned + 4;
        self.nested(|outer| {
            let mut inner = Parser::new(&inside[..scanned], outer.depth);
            inner.parts = outer.parts;
            let expression = inner.expanding_text()?;
            outer.parts = inner.parts;
            Ok(Some(vec![Part::Arithmetic(expression)]))
        })
    }

    /// The text up to a `close` that no backslash escapes.
    fn escaped_until(&mut self, close: u8) -> Result<&str> {
        let start = self.at;
        loop {
            self.take_while(|byte| byte != close && byte != b'\\');
            match self.take_char() {
                "" => return Err(Error::Syntax),
                "\\" => self.take_char(),
                _ => return Ok(&self.source[start..self.at - 1]),
            };
        }
    }
}

fn push_quoted(word: &mut Word, text: &str) {
    match word.last_mut() {
        Some(Part::Quoted(last)) => last.push_str(text),
        _ => word.push(Part::Quoted(text.to_owned())),
    }
}

fn unescape_backticks(text: &str, quoted: bool) -> String {
    let mut source = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(char) = chars.next() {
        let escaped = chars.next_if(|&next| {
            char == '\\' && (matches!(next, '\\' | '$' | '`') || quoted && next == '"')
        });
        source.push(escaped.unwrap_or(char));
    }
    source
}
