//! Works out the values of expressions, in one pass.
//!
//! A value is text as in [`crate::text`], and a list is its items with separators.

use std::collections::BTreeMap;
use std::mem;

use super::Language;
use super::calls::{REGEX, is_worth_following, run_command, runs_command, takes_bare_arguments};
use super::lexer::{Lexer, Token};
use crate::limits::{COMMAND_WORK, MAX_DEPTH};
use crate::programs::{is_dangerous, refuse_hidden_code};
use crate::shell::Shell;
use crate::syntax::{is_name_byte, unescape};
use crate::text::{SEPARATOR, UNKNOWN, is_unknown_mark};

pub(super) struct Reader<'r, 's, 'c> {
    pub shell: &'r mut Shell<'s>,
    pub language: Language,
    pub variables: BTreeMap<&'c str, String>,
    /// The real name behind each `import … as name`, `name = os.system` and `{exec: name}`.
    aliases: BTreeMap<&'c str, &'c str>,
    /// The strings and lists that spell a dangerous command.
    commands: Vec<String>,
    /// Whether the code runs a command that could not be worked out, which may be one of those.
    pub runs_unknown: bool,
    /// The last name of the operand just read, unless that was called.
    pub last_name: &'c str,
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
        last_name: "",
        commands: Vec::new(),
        runs_unknown: false,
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
    if reader.runs_unknown {
        for command in mem::take(&mut reader.commands) {
            reader.shell.guess(|shell| run_command(shell, &[command]));
        }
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
                // Inside an expression, a download is a value such as a JSON reply.
                if self.depth == 1 {
                    refuse_hidden_code(self.shell, &[symbol]);
                }
                return if is_unknown_mark(symbol) {
                    char::from(symbol).to_string()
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
        if name.is_empty() {
            self.note_command(&value);
        }
        let mut owner = "";
        loop {
            if self.eat_member_access() {
                let Token::Name(member) = self.next else {
                    return value;
                };
                self.advance();
                owner = mem::replace(&mut name, member);
                value = self.member(owner, name, value);
            } else if let Some(arguments) = self.arguments(name, &value) {
                value = self.call(owner, name, value, &arguments);
                owner = mem::take(&mut name);
                if owner == "getattr" && arguments.last().is_some_and(|last| runs_command(last)) {
                    name = "system";
                }
            } else if self.eat(b'[') || name == "$ENV" && self.eat(b'{') {
                let key = match self.next {
                    Token::Text { raw: key, .. } | Token::Name(key) => key,
                    _ => "",
                };
                let is_slice = self.lexer.rest.starts_with(':');
                let key = if is_slice { "" } else { key };
                self.items(if name == "$ENV" { b'}' } else { b']' });
                owner = mem::replace(&mut name, key);
                let item = key.parse().ok().and_then(|index| list_item(&value, index));
                value = self.member(owner, name, item.unwrap_or(UNKNOWN).to_owned());
            } else {
                if self.next == Token::Name("as") {
                    self.advance();
                    if let Token::Name(alias) = self.advance() {
                        self.aliases
                            .insert(alias, if name.is_empty() { alias } else { name });
                        self.variables.insert(alias, value.clone());
                    }
                }
                self.last_name = name;
                return value;
            }
        }
    }

    fn note_command(&mut self, value: &str) {
        let start = value.trim_start_matches(['\0', ' ', '\n']);
        let is_command = start
            .split_once(['\0', ' '])
            .is_some_and(|(program, _)| is_dangerous(program));
        if is_command && self.shell.spend(COMMAND_WORK + value.len()) {
            self.commands.push(value.to_owned());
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
    fn arguments(&mut self, name: &str, this: &str) -> Option<Vec<String>> {
        if matches!(name, "forEach" | "map" | "each") && this.starts_with(SEPARATOR) {
            // The callback's parameter stands for each item.
            let rest = self.lexer.rest.trim_start_matches(['(', '|', ' ']);
            let length = rest.bytes().take_while(|&byte| is_name_byte(byte)).count();
            self.variables.insert(&rest[..length], one_per_line(this));
        }
        if self.eat(b'(') {
            if runs_command(name) {
                self.variables.remove("cwd=");
                self.variables.remove("input=");
            }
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
        let is_off = matches!(self.next, Token::Name("false" | "False" | "FALSE"));
        self.last_name = "";
        let value = self.expression();
        match (is_key, mem::take(&mut self.last_name)) {
            (true, alias) if !alias.is_empty() && is_worth_following(name) => {
                self.aliases.insert(alias, name)
            }
            (false, real) if is_worth_following(real) => self.aliases.insert(name, real),
            _ => None,
        };
        match (is_key, name) {
            (true, "args" | "cmd" | "command" | "path" | "file" | "mode") => return Some(value),
            (true, "cwd" | "chdir") => self.variables.insert("cwd=", value),
            (true, "input") => self.variables.insert("input=", value),
            (true, "recursive") if !is_off => return Some(name.to_owned()),
            (true, _) => None,
            (false, _) => self.variables.insert(name, value),
        };
        Some(String::new())
    }

    /// After `for`: the variable of `for x in list` stands for each item, one on each line.
    fn loop_variable(&mut self) -> Option<&String> {
        let in_parentheses = self.eat(b'(');
        if matches!(self.next, Token::Name("const" | "let" | "var")) {
            self.advance();
        }
        let mut variable = None;
        if let Token::Name(name) = self.next {
            self.advance();
            if matches!(self.next, Token::Name("in" | "of")) {
                self.advance();
                let items = one_per_line(&self.expression());
                self.variables.insert(name, items);
                variable = Some(name);
            }
        }
        if in_parentheses {
            self.items(b')');
        }
        self.variables.get(variable?)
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

    pub fn variable(&mut self, name: &str) -> String {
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

/// The item at `index`, if `value` is a list that has one.
fn list_item(value: &str, index: usize) -> Option<&str> {
    value.strip_prefix(SEPARATOR)?.split(SEPARATOR).nth(index)
}

fn one_per_line(list: &str) -> String {
    list.trim_start_matches(SEPARATOR).replace(SEPARATOR, "\n")
}
