//! Works out the values of expressions, in one pass.
//!
//! A value is text as in [`crate::text`], and a list is its items with separators.

use std::collections::BTreeMap;
use std::mem;

use super::Language;
use super::calls::{REGEX, takes_bare_arguments};
use super::lexer::{Lexer, Token};
use crate::limits::MAX_DEPTH;
use crate::programs::refuse_hidden_code;
use crate::shell::Shell;
use crate::syntax::{is_name_byte, unescape};
use crate::text::{SEPARATOR, UNKNOWN};

pub(super) struct Reader<'r, 's, 'c> {
    pub shell: &'r mut Shell<'s>,
    pub language: Language,
    pub variables: BTreeMap<&'c str, String>,
    /// The real name behind each `import … as name`.
    aliases: BTreeMap<&'c str, &'c str>,
    lexer: Lexer<'c>,
    next: Token<'c>,
    depth: usize,
    /// Whether the reader is inside parentheses, where `a=b` names an argument.
    in_arguments: bool,
}

/// Judges `code`, which starts with `variables` set.
pub(super) fn read(
    shell: &mut Shell,
    language: Language,
    code: &str,
    variables: Vec<(&str, &str)>,
) {
    if !shell.spend(code.len()) {
        return;
    }
    let variables = variables
        .into_iter()
        .map(|(name, value)| (name, value.to_owned()))
        .collect();
    let lexer = Lexer::new(code, language);
    let mut reader = Reader {
        shell,
        language,
        variables,
        aliases: BTreeMap::new(),
        lexer,
        next: Token::End,
        depth: 0,
        in_arguments: false,
    };
    reader.advance();
    while reader.next != Token::End {
        reader.refuse_plain_command();
        reader.expression();
    }
}

impl<'c> Reader<'_, '_, 'c> {
    fn advance(&mut self) -> Token<'c> {
        let following = if self.shell.spend(1) {
            self.lexer.next()
        } else {
            Token::End
        };
        mem::replace(&mut self.next, following)
    }

    fn eat(&mut self, symbol: u8) -> bool {
        let found = self.next == Token::Symbol(symbol);
        if found {
            self.advance();
        }
        found
    }

    /// A shell command where code should be does not parse, so it is asked about.
    fn refuse_plain_command(&mut self) {
        if let Token::Name(name @ ("rm" | "git" | "find" | "dd")) = self.next
            && self.lexer.rest.starts_with(' ')
        {
            let line = [name, self.lexer.rest.lines().next().unwrap_or_default()].concat();
            self.shell.guess(|shell| shell.salvage(&line));
        }
    }

    /// Takes at least one token.
    fn expression(&mut self) -> String {
        if self.depth == MAX_DEPTH {
            self.shell.report_too_deep();
            self.advance();
            return UNKNOWN.to_owned();
        }
        self.depth += 1;
        let is_separator = matches!(
            self.next,
            Token::Symbol(b'\n' | b';' | b',' | b')' | b']' | b'}' | b':')
        );
        let mut value = self.operand();
        while !is_separator && self.continue_expression(&mut value) {}
        self.depth -= 1;
        value
    }

    /// Applies the operator that comes next to `value`, if there is one.
    fn continue_expression(&mut self, value: &mut String) -> bool {
        let is_awk = self.language == Language::Awk;
        match self.next {
            Token::Symbol(operator @ (b'+' | b'.' | b'&' | b'/')) => {
                while self.eat(operator) {}
                value.push_str(if operator == b'/' { "/" } else { "" });
                value.push_str(&self.operand());
            }
            Token::Symbol(b'%') => {
                self.advance();
                let arguments = self.operand();
                *value = self.formatted(value, "%s", &arguments);
            }
            Token::Symbol(b'|') if is_awk => {
                self.advance();
                self.awk_pipe(mem::take(value));
            }
            Token::Text { .. } => value.push_str(&self.operand()),
            Token::Name(_) if is_awk => value.push_str(&self.operand()),
            _ => return false,
        }
        true
    }

    /// `"command" | getline`, or `print text | "command"`.
    fn awk_pipe(&mut self, left: String) {
        if self.eat(b'|') {
            return;
        }
        self.eat(b'&');
        if self.next == Token::Name("getline") {
            return self.shell.spawn(&left, &[]);
        }
        let command = self.expression();
        self.shell
            .with_input(&left, |shell| shell.spawn(&command, &[]));
    }

    fn operand(&mut self) -> String {
        let mut name = "";
        let mut value = match self.advance() {
            Token::Text { raw, opener } => self.text(raw, opener),
            Token::Words(words) => words
                .split_ascii_whitespace()
                .flat_map(|word| [SEPARATOR, word])
                .collect(),
            Token::Command(raw) => {
                let source = self.text(raw, self.language.opener());
                self.shell.capture(|shell| shell.spawn(&source, &[]))
            }
            Token::Symbol(b'(') => self.items(b')').join(SEPARATOR),
            Token::Symbol(b'[') => [SEPARATOR, &self.items(b']').join(SEPARATOR)].concat(),
            Token::Symbol(b'{') => {
                // Of an object, only these options matter.
                let matters = |item: &String| item == "recursive" || item.starts_with(SEPARATOR);
                self.items(b'}')
                    .into_iter()
                    .find(matters)
                    .unwrap_or_default()
            }
            Token::Symbol(b'$') if matches!(self.next, Token::Text { .. }) => {
                return self.tagged_template();
            }
            Token::Symbol(symbol) => {
                refuse_hidden_code(self.shell, &[symbol]);
                return if UNKNOWN.as_bytes() == [symbol] {
                    UNKNOWN.to_owned()
                } else {
                    String::new()
                };
            }
            Token::Name("for") => {
                self.loop_variable();
                return String::new();
            }
            Token::Name("await" | "new" | "const" | "let" | "var" | "my" | "local" | "return") => {
                return String::new();
            }
            Token::Name(first) => {
                name = self.aliases.get(first).unwrap_or(&first);
                if let Some(value) = self.assignment(first) {
                    return value;
                }
                self.variable(first)
            }
            Token::Regex => REGEX.to_owned(),
            Token::End => return String::new(),
        };
        let mut owner = "";
        loop {
            if self.eat_member_access() {
                let Token::Name(member) = self.next else {
                    return value;
                };
                self.advance();
                owner = mem::replace(&mut name, member);
                value = self.member(owner, name, value);
            } else if let Some(arguments) = self.arguments(name) {
                value = self.call(owner, name, value, &arguments);
                owner = mem::take(&mut name);
            } else if self.eat(b'[') || name == "$ENV" && self.eat(b'{') {
                let key = match self.next {
                    Token::Text { raw: key, .. } | Token::Name(key) => key,
                    _ => "",
                };
                self.items(if name == "$ENV" { b'}' } else { b']' });
                owner = mem::replace(&mut name, key);
                value = self.member(owner, name, UNKNOWN.to_owned());
            } else {
                if self.next == Token::Name("as") {
                    self.advance();
                    if let Token::Name(alias) = self.advance() {
                        self.aliases
                            .insert(alias, if name.is_empty() { alias } else { name });
                        self.variables.insert(alias, value.clone());
                    }
                }
                return value;
            }
        }
    }

    fn eat_member_access(&mut self) -> bool {
        let joins_text = matches!(self.language, Language::Perl | Language::Php)
            || self.lexer.rest.starts_with('.');
        match (self.next, self.lexer.rest.as_bytes().first()) {
            (Token::Symbol(b'.'), _) if !joins_text => self.eat(b'.'),
            (Token::Symbol(b':'), Some(b':')) => self.eat(b':') && self.eat(b':'),
            _ => false,
        }
    }

    /// The arguments of a call to `name`, if one starts here.
    fn arguments(&mut self, name: &str) -> Option<Vec<String>> {
        self.variables.remove("cwd=");
        if self.eat(b'(') {
            return Some(self.items(b')'));
        }
        let starts_value = matches!(
            self.next,
            Token::Text { .. } | Token::Name(_) | Token::Words(_)
        );
        if !starts_value || !takes_bare_arguments(self.language, name) {
            return None;
        }
        let mut arguments = vec![self.expression()];
        while self.eat(b',') {
            arguments.push(self.expression());
        }
        Some(arguments)
    }

    /// The non-empty values up to `close`.
    fn items(&mut self, close: u8) -> Vec<String> {
        const MOST: usize = 256;
        let outer = mem::replace(&mut self.in_arguments, close == b')');
        let mut items = Vec::new();
        while self.next != Token::End && !self.eat(close) {
            let item = self.expression();
            if !item.is_empty() && items.len() <= MOST {
                items.push(if items.len() == MOST {
                    UNKNOWN.to_owned()
                } else {
                    item
                });
            }
        }
        self.in_arguments = outer;
        items
    }

    /// Takes `= value` after `name`, or `: value` in an object.
    fn assignment(&mut self, name: &'c str) -> Option<String> {
        let following = self.lexer.rest.as_bytes().first();
        let is_key = match self.next {
            Token::Symbol(b'=') if !matches!(following, Some(b'=' | b'>' | b'~')) => {
                self.in_arguments
            }
            Token::Symbol(b':')
                if following != Some(&b':') && self.language != Language::Python =>
            {
                true
            }
            _ => return None,
        };
        self.advance();
        while self.next == Token::Name("await") || self.next == Token::Name("new") {
            self.advance();
        }
        let value = self.expression();
        match (is_key, name) {
            (true, "args" | "cmd" | "path" | "file" | "mode") => return Some(value),
            (true, "cwd" | "chdir") => self.variables.insert("cwd=", value),
            (true, "recursive") => return Some(name.to_owned()),
            (true, _) => None,
            (false, _) => self.variables.insert(name, value),
        };
        Some(String::new())
    }

    /// After `for`: the variable of `for x in list` stands for each item, one on each line.
    fn loop_variable(&mut self) -> Option<&String> {
        let Token::Name(name) = self.next else {
            return None;
        };
        self.advance();
        if self.next != Token::Name("in") {
            return None;
        }
        self.advance();
        let items = self
            .expression()
            .trim_start_matches(SEPARATOR)
            .replace(SEPARATOR, "\n");
        self.variables.insert(name, items);
        self.variables.get(name)
    }

    /// In `[f(x) for x in list]`, the value of `x` comes only after the call.
    pub fn comprehension_items(&mut self) -> Option<String> {
        if self.next != Token::Name("for") {
            return None;
        }
        self.advance();
        self.loop_variable().cloned()
    }

    /// The `` $`command` `` of Bun and zx.
    fn tagged_template(&mut self) -> String {
        if let Token::Text { raw, opener } = self.advance() {
            let source = self.text(raw, opener);
            self.shell.spawn(&source, &[]);
        }
        UNKNOWN.to_owned()
    }

    fn variable(&mut self, name: &str) -> String {
        match self.variables.get(name) {
            Some(value) if self.shell.spend_on(value) => value.clone(),
            _ if name == "__dirname" => ".".to_owned(),
            _ if matches!(name, "stdin" | "STDIN") => self.shell.input().to_string(),
            _ => UNKNOWN.to_owned(),
        }
    }

    /// The value of a string, with its variables filled in.
    fn text(&mut self, raw: &str, opener: &str) -> String {
        let mut text = String::new();
        let mut rest = raw;
        while let Some((before, after)) = rest.split_once(opener).filter(|_| !opener.is_empty()) {
            text.push_str(&unescape(before));
            let name = if opener == "$" {
                let length = after.bytes().take_while(|&byte| is_name_byte(byte)).count();
                let name = &rest[before.len()..=before.len() + length];
                rest = &after[length..];
                name
            } else {
                let name;
                (name, rest) = after.split_once('}').unwrap_or((after, ""));
                name
            };
            text.push_str(&self.variable(name));
        }
        text + &unescape(rest)
    }

    /// `template` with the items of `arguments` in place of each `placeholder`.
    pub fn formatted(&mut self, template: &str, placeholder: &str, arguments: &str) -> String {
        self.shell.spend_on(template);
        let mut arguments = arguments
            .split(SEPARATOR)
            .filter(|argument| !argument.is_empty());
        let mut pieces = template.split(placeholder);
        let first = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(first, |text, piece| {
            text + arguments.next().unwrap_or(UNKNOWN) + piece
        })
    }
}
