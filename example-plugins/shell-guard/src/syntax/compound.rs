//! Groups, conditionals, loops and function definitions.

use std::rc::Rc;

use super::command::closes;
use super::{
    Chain, Command, Error, Kind, Parser, Pipeline, Result, Script, Word, is_name_byte, is_separator,
};

impl Parser<'_> {
    /// The compound command that starts here, if one does.
    pub(super) fn compound(&mut self) -> Result<Option<Kind>> {
        if let Some(expression) = self.arithmetic()? {
            return Ok(Some(Kind::Test(vec![expression])));
        }
        if self.eat("(") {
            let script = self.script()?;
            self.expect(")")?;
            return Ok(Some(Kind::Subshell(script)));
        }
        let keyword = self.keyword();
        let parse: fn(&mut Self) -> Result<Kind> = match keyword {
            "{" => |parser| parser.script_until("}").map(Kind::Group),
            "[[" => Self::test,
            "if" => Self::if_clause,
            "case" => Self::case_clause,
            "while" | "until" => Self::while_clause,
            "for" | "select" => Self::for_clause,
            "function" => |parser| {
                parser.skip_blanks();
                let name = parser.take_while(|byte| !is_separator(byte));
                parser.function(name)
            },
            _ if closes(keyword) => return Err(Error::Syntax),
            _ => return Ok(None),
        };
        self.at += keyword.len();
        parse(self).map(Some)
    }

    /// A function's definition, after its name.
    pub(super) fn function(&mut self, name: &str) -> Result<Kind> {
        self.skip_blanks();
        let start = self.at;
        if !(self.eat("(") && self.eat_after_blanks(")")) {
            self.at = start;
        }
        self.skip_lines()?;
        let body = self.nested(Self::command)?;
        if matches!(body.kind, Kind::Simple(_)) {
            return Err(Error::Syntax);
        }
        Ok(Kind::Function {
            name: name.to_owned(),
            body: Rc::new(body),
        })
    }

    fn eat_after_blanks(&mut self, text: &str) -> bool {
        self.skip_blanks();
        self.eat(text)
    }

    fn expect_keyword(&mut self, keyword: &str) -> Result<()> {
        self.skip_lines()?;
        self.eat_keyword(keyword).then_some(()).ok_or(Error::Syntax)
    }

    fn script_until(&mut self, keyword: &str) -> Result<Script> {
        let script = self.script()?;
        self.expect_keyword(keyword)?;
        Ok(script)
    }

    fn test(&mut self) -> Result<Kind> {
        let mut words = Vec::new();
        loop {
            self.skip_lines()?;
            if self.eat_keyword("]]") {
                return Ok(Kind::Test(words));
            } else if self.sees_word() {
                words.push(self.word()?);
            } else if self.take_char().is_empty() {
                return Err(Error::Syntax);
            }
        }
    }

    fn if_clause(&mut self) -> Result<Kind> {
        let mut conditions = Script::new();
        let mut arms = Vec::new();
        loop {
            conditions.extend(self.script_until("then")?);
            arms.push(self.script()?);
            if !self.eat_keyword("elif") {
                break;
            }
        }
        let exhaustive = self.eat_keyword("else");
        if exhaustive {
            arms.push(self.script()?);
        }
        self.expect_keyword("fi")?;
        Ok(Kind::Choice {
            conditions,
            arms,
            exhaustive,
        })
    }

    fn case_clause(&mut self) -> Result<Kind> {
        let mut words = vec![self.required_word()?];
        let mut arms = Vec::new();
        let mut exhaustive = false;
        self.expect_keyword("in")?;
        loop {
            self.skip_lines()?;
            if self.eat_keyword("esac") {
                return Ok(Kind::Choice {
                    conditions: test_of(words),
                    arms,
                    exhaustive,
                });
            }
            self.eat("(");
            exhaustive |= self.sees("*)");
            words.push(self.required_word()?);
            while self.eat_after_blanks("|") {
                words.push(self.required_word()?);
            }
            self.expect(")")?;
            arms.push(self.script()?);
            self.take_while(|byte| matches!(byte, b';' | b'&'));
        }
    }

    fn while_clause(&mut self) -> Result<Kind> {
        let condition = self.script()?;
        Ok(Kind::While {
            condition,
            body: self.loop_body()?,
        })
    }

    fn for_clause(&mut self) -> Result<Kind> {
        self.skip_blanks();
        if let Some(expression) = self.arithmetic()? {
            return Ok(Kind::While {
                condition: test_of(vec![expression]),
                body: self.loop_body()?,
            });
        }
        let name = self.take_while(is_name_byte).to_owned();
        self.skip_lines()?;
        let words = if self.eat_keyword("in") {
            Some(self.words()?)
        } else {
            None
        };
        Ok(Kind::For {
            name,
            words,
            body: self.loop_body()?,
        })
    }

    fn loop_body(&mut self) -> Result<Script> {
        self.eat_after_blanks(";");
        self.skip_lines()?;
        if self.eat_keyword("{") {
            return self.script_until("}");
        }
        self.expect_keyword("do")?;
        self.script_until("done")
    }
}

/// A script that only expands `words`.
fn test_of(words: Vec<Word>) -> Script {
    let commands = vec![Command {
        kind: Kind::Test(words),
        redirects: Vec::new(),
    }];
    let pipelines = vec![Pipeline {
        on_failure: false,
        commands,
    }];
    vec![Chain {
        pipelines,
        background: false,
    }]
}
