//! The SQL statements that destroy data.

use std::collections::BTreeSet;

use crate::syntax::is_name_byte;
use crate::text::UNKNOWN;

/// What may follow `DROP` in an `ALTER TABLE` that keeps every column.
const NOT_COLUMNS: &str =
    "constraint default not index key foreign primary check identity expression trigger";
/// What holds data of its own.
const CONTAINERS: &str = "table tables database schema keyspace tablespace owned materialized";
/// The words after which a statement starts, inside a block of code.
const BEFORE_STATEMENT: &str = "begin loop analyze";

/// The kind of the first statement in `text` that destroys data.
pub(crate) fn destructive_statement(text: &str, is_mysql: bool) -> Option<&'static str> {
    search(text, is_mysql, 0)
}

/// The strings in `text` that would start a destructive statement, each with its kind.
pub(crate) fn quoted_statements(
    text: &str,
    is_mysql: bool,
) -> impl Iterator<Item = (String, &'static str)> {
    Tokens::new(text, is_mysql).filter_map(move |token| {
        let built = [unquoted(token)?, UNKNOWN, ";"].concat();
        let kind = destructive_statement(&built, is_mysql)?;
        Some((built, kind))
    })
}

fn search(text: &str, is_mysql: bool, depth: usize) -> Option<&'static str> {
    /// A longer statement is judged in pieces, which bounds the memory.
    const MOST_TOKENS: usize = 1 << 16;
    const DEEPEST_CODE: usize = 4;
    let mut tokens = Tokens::new(text, is_mysql);
    let mut words = Vec::new();
    let mut temporary = BTreeSet::new();
    while !tokens.rest.is_empty() {
        words.clear();
        words.extend(
            tokens
                .by_ref()
                .take_while(|&token| token != ";")
                .take(MOST_TOKENS),
        );
        let statement = Statement(&words);
        if statement.is(0, "create") && statement.is(1, "temp temporary") {
            temporary.extend(words.get(3).copied());
        } else if statement
            .only_table()
            .is_some_and(|table| temporary.contains(table))
        {
            continue;
        }
        let mut code = statement.code().filter(|_| depth < DEEPEST_CODE);
        let found = statement
            .destruction()
            .or_else(|| code.find_map(|code| search(code, is_mysql, depth + 1)));
        if found.is_some() {
            return found;
        }
    }
    None
}

struct Statement<'s, 'a>(&'s [&'a str]);

impl<'a> Statement<'_, 'a> {
    /// Whether the token at `at` is one of the space-separated `words`.
    fn is(&self, at: usize, words: &str) -> bool {
        self.0.get(at).is_some_and(|token| {
            words
                .split(' ')
                .any(|word| token.eq_ignore_ascii_case(word))
        })
    }

    /// The table that a statement such as `DROP TABLE a` names, if it names nothing else.
    fn only_table(&self) -> Option<&'a str> {
        let (table, before) = self.0.split_last()?;
        (0..before.len())
            .all(|at| self.is(at, "drop truncate delete from table if exists"))
            .then_some(table)
    }

    /// The strings that the statement runs.
    fn code(&self) -> impl Iterator<Item = &'a str> {
        let is_code = |&at: &usize| {
            self.is(0, "do")
                || self.is(at - 1, "execute immediate")
                || at > 2 && self.is(at - 2, "format") && self.is(at - 3, "execute")
        };
        (1..self.0.len())
            .filter(|&at| self.0[at].starts_with(['\'', '$']))
            .filter(is_code)
            .filter_map(|at| unquoted(self.0[at]))
    }

    fn destruction(&self) -> Option<&'static str> {
        let only_explains = self.is(0, "explain") && !(1..8).any(|at| self.is(at, "analyze"));
        // These only mention other statements.
        if self.is(0, "grant revoke create show help pragma vacuum") || only_explains {
            return None;
        }
        // For each open parenthesis, a statement in it that still lacks its WHERE.
        let mut unlimited = vec![None];
        for (at, token) in self.0.iter().enumerate() {
            let starts = || at == 0 || self.is(at - 1, "( )") || self.is(at - 1, BEFORE_STATEMENT);
            let has_more = at + 1 < self.0.len();
            let found = match token.as_bytes()[0].to_ascii_lowercase() {
                b'(' => {
                    unlimited.push(None);
                    None
                }
                b')' if unlimited.len() > 1 => unlimited.pop().flatten(),
                b'd' if self.is(at, "drop") => self.drops_data(at, starts()).then_some("DROP"),
                b't' if self.is(at, "truncate") => {
                    (starts() && has_more && !self.is(at + 1, "( )") || self.is(at + 1, "table"))
                        .then_some("TRUNCATE")
                }
                b'd' | b'u' | b'w' | b'l' => {
                    let pending = unlimited.last_mut()?;
                    if self.is(at, "delete") && (starts() && has_more || self.is(at + 1, "from")) {
                        *pending = Some("DELETE without WHERE");
                    } else if self.is(at, "update")
                        && starts()
                        && (2..8).any(|offset| self.is(at + offset, "set"))
                    {
                        *pending = Some("UPDATE without WHERE");
                    } else if self.is(at, "limit")
                        || self.is(at, "where") && !is_always_true(&self.0[at + 1..])
                    {
                        *pending = None;
                    }
                    None
                }
                _ => None,
            };
            if found.is_some() {
                return found;
            }
        }
        unlimited.into_iter().flatten().next()
    }

    fn drops_data(&self, at: usize, starts: bool) -> bool {
        let drops_column =
            self.is(0, "alter") && self.is(1, "table") && !self.is(at + 1, NOT_COLUMNS);
        let cascades = starts && self.is(self.0.len() - 1, "cascade");
        drops_column || cascades || self.is(at + 1, CONTAINERS)
    }
}

fn is_always_true(condition: &[&str]) -> bool {
    match condition {
        [only] => *only == "1" || only.eq_ignore_ascii_case("true"),
        [left, "=", right] | [.., "or" | "OR", left, "=", right] => {
            left == right && !left.contains(UNKNOWN)
        }
        _ => false,
    }
}

/// What is inside `token`, if it is a string.
fn unquoted(token: &str) -> Option<&str> {
    let quote = dollar_quote(token).unwrap_or("'");
    token.strip_prefix(quote)?.strip_suffix(quote)
}

/// The `$$` or `$tag$` that `text` starts with.
fn dollar_quote(text: &str) -> Option<&str> {
    let tag = text.strip_prefix('$')?;
    let length = tag.bytes().take_while(|&byte| is_name_byte(byte)).count();
    tag[length..].starts_with('$').then(|| &text[..length + 2])
}

/// Words, quoted strings and single other characters, without comments.
struct Tokens<'a> {
    rest: &'a str,
    is_mysql: bool,
    previous: &'a str,
}

impl<'a> Tokens<'a> {
    fn new(text: &'a str, is_mysql: bool) -> Self {
        Self {
            rest: text,
            is_mysql,
            previous: ";",
        }
    }

    /// The length of the string that `text` starts with.
    fn string_length(&self, text: &str) -> usize {
        let has_escapes = self.is_mysql || matches!(self.previous, "E" | "e");
        let quote = text.as_bytes()[0];
        let mut escaped = false;
        let end = text.bytes().skip(1).position(|byte| {
            let closes = byte == quote && !escaped;
            escaped = has_escapes && byte == b'\\' && !escaped;
            closes
        });
        end.map_or(text.len(), |end| end + 2)
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        loop {
            let text = self.rest.trim_ascii_start();
            let starts_line = self.rest[..self.rest.len() - text.len()].contains('\n');
            let past = |start: usize, end: &str| {
                text[start..]
                    .find(end)
                    .map_or(text.len(), |at| start + at + end.len())
            };
            let whole = |length: usize| (length, text.get(..length));
            let (length, token) = match *text.as_bytes() {
                [] => (0, None),
                [b'-', b'-', ..] => (past(0, "\n"), Some("")),
                [b'#', ..] if self.is_mysql => (past(0, "\n"), Some("")),
                // MySQL runs what is inside `/*! … */`.
                [b'/', b'*', b'!', ..] => (3, Some("")),
                [b'/', b'*', ..] => (past(0, "*/"), Some("")),
                // A client's own command, like `\c app` or `.mode csv`, ends with its line.
                [b'\\', ..] => (past(0, "\n"), Some(";")),
                [b'.', ..] if self.previous == ";" => (past(0, "\n"), Some(";")),
                [b'G' | b'g', b'O' | b'o', b'\r' | b'\n', ..] if starts_line => (2, Some(";")),
                [b'\'' | b'"' | b'`', ..] => whole(self.string_length(text)),
                [b'$', ..]
                    if !self.is_mysql
                        && let Some(quote) = dollar_quote(text) =>
                {
                    whole(past(quote.len(), quote))
                }
                _ => {
                    let is_part = |&byte: &u8| is_name_byte(byte) || !byte.is_ascii();
                    whole(text.bytes().take_while(is_part).count().max(1))
                }
            };
            self.rest = &text[length..];
            if token != Some("") {
                self.previous = token?;
                return token;
            }
        }
    }
}
