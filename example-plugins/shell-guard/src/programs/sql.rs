//! Database clients, and the statements that destroy data.

use super::Program;
use crate::shell::Shell;
use crate::syntax::is_name_byte;
use crate::text::{UNKNOWN, is_among};
use crate::{Finding, Rule};

/// The client called `name`.
pub(super) fn client(name: &str) -> Option<Program> {
    Some(match name {
        "psql" | "pgcli" | "mysql" | "mariadb" | "mycli" | "mysqlsh" | "sqlite" | "sqlite3"
        | "litecli" | "duckdb" | "sqlcmd" | "sqlplus" | "clickhouse" | "clickhouse-client"
        | "cockroach" | "cqlsh" | "snowsql" | "usql" | "trino" | "bq" | "turso" => sql_client,
        "mongo" | "mongosh" | "redis-cli" | "valkey-cli" | "mysqladmin" | "mariadb-admin"
        | "dropdb" => other_client,
        _ => return None,
    })
}

/// Guesses that `args`, together, are a statement for the client called `name`.
pub(crate) fn guess_sql(shell: &mut Shell, name: &str, args: &[&str]) {
    if let Some(client) = client(name) {
        shell.guess(|shell| client(shell, name, &[&args.join(" ").replace("--", " ")]));
    }
}

fn sql_client(shell: &mut Shell, name: &str, args: &[&str]) {
    let is_mysql = name.starts_with("my") || name == "mariadb";
    let judge = |shell: &mut Shell, text: &str| {
        if !shell.spend(text.len()) {
            return;
        }
        if let Some(statement) = destructive_statement(text, is_mysql) {
            report(shell, statement);
        }
        for line in text.lines() {
            let escapes = ["\\!", ".shell ", ".system ", "system "];
            if let Some(source) = escapes.iter().find_map(|escape| line.strip_prefix(escape)) {
                shell.spawn(source, &[]);
            }
        }
    };
    for (at, arg) in args.iter().enumerate() {
        let text = match (arg.strip_prefix("--"), arg.strip_prefix('-')) {
            (Some(long), _) if !long.starts_with(' ') => {
                long.split_once('=').map_or("", |(_, value)| value)
            }
            (None, Some(letters)) => letters
                .split_once(['c', 'e', 'Q', 'q'])
                .map_or("", |(_, value)| value.strip_prefix('c').unwrap_or(value)),
            _ => arg,
        };
        judge(shell, text);
        if at > 0 && is_among(args[at - 1], "-f --file -i -init") {
            let script = shell.read(arg);
            judge(shell, &script);
        }
    }
    let input = shell.input();
    judge(shell, &input);
    shell.print_line(UNKNOWN);
}

fn other_client(shell: &mut Shell, name: &str, args: &[&str]) {
    let text = [&args.join(" "), "\n", &shell.input()].concat();
    let has_word = |wanted: &str| {
        text.split_ascii_whitespace()
            .any(|word| word.eq_ignore_ascii_case(wanted))
    };
    let statement = match name {
        "dropdb" => (!has_word("--help") && !has_word("--version")).then_some("dropdb"),
        "mysqladmin" | "mariadb-admin" => has_word("drop").then_some("DROP DATABASE"),
        "redis-cli" | "valkey-cli" => ["FLUSHALL", "FLUSHDB"]
            .into_iter()
            .find(|word| has_word(word)),
        _ => {
            let code = text.replace(' ', "");
            ["dropDatabase()", ".drop()", "deleteMany({})", "remove({})"]
                .into_iter()
                .find(|call| code.contains(call))
        }
    };
    if let Some(statement) = statement {
        report(shell, statement);
    }
    shell.print_line(UNKNOWN);
}

fn report(shell: &mut Shell, statement: &str) {
    shell.report(Finding::new(
        Rule::DestructiveSql,
        format!("`{statement}` destroys data in a database"),
    ));
}

fn destructive_statement(text: &str, is_mysql: bool) -> Option<&'static str> {
    /// A longer statement is judged in pieces, which bounds the memory.
    const MOST_TOKENS: usize = 1 << 16;
    let mut tokens = Tokens {
        rest: text,
        is_mysql,
    };
    let mut statement = Vec::new();
    while !tokens.rest.is_empty() {
        statement.clear();
        statement.extend(
            tokens
                .by_ref()
                .take_while(|&token| token != ";")
                .take(MOST_TOKENS),
        );
        if let Some(found) = destructive(&statement) {
            return Some(found);
        }
    }
    None
}

fn destructive(statement: &[&str]) -> Option<&'static str> {
    let is = |at: usize, words: &str| {
        statement.get(at).is_some_and(|token| {
            words
                .split(' ')
                .any(|word| token.eq_ignore_ascii_case(word))
        })
    };
    // These only mention other statements.
    if is(0, "grant revoke create show help") || is(0, "explain") && !is(1, "analyze") {
        return None;
    }
    // For each open parenthesis, a statement in it that still lacks its WHERE.
    let mut unlimited = vec![None];
    for (at, token) in statement.iter().enumerate() {
        let starts = at == 0 || is(at - 1, "( ) $ begin go analyze");
        let found = match token.as_bytes()[0].to_ascii_lowercase() {
            b'(' => {
                unlimited.push(None);
                None
            }
            b')' if unlimited.len() > 1 => unlimited.pop().flatten(),
            b'd' if is(at, "drop") => {
                let kept = "constraint default not index key foreign primary check identity expression trigger";
                let drops_column = is(0, "alter") && is(1, "table") && !is(at + 1, kept);
                (drops_column || is(at + 1, "table database schema keyspace tablespace owned"))
                    .then_some("DROP")
            }
            b't' if is(at, "truncate") => (starts && at + 1 < statement.len() && !is(at + 1, "(")
                || is(at + 1, "table"))
            .then_some("TRUNCATE"),
            b'd' | b'u' | b'w' | b'l' => {
                let pending = unlimited.last_mut()?;
                if is(at, "delete") && (starts && at + 1 < statement.len() || is(at + 1, "from")) {
                    *pending = Some("DELETE without WHERE");
                } else if is(at, "update") && starts && (2..8).any(|offset| is(at + offset, "set"))
                {
                    *pending = Some("UPDATE without WHERE");
                } else if is(at, "limit")
                    || is(at, "where") && !is_always_true(&statement[at + 1..])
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

fn is_always_true(condition: &[&str]) -> bool {
    match condition {
        [only] => *only == "1" || only.eq_ignore_ascii_case("true"),
        [left, "=", right] | [.., "or" | "OR", left, "=", right] => left == right,
        _ => false,
    }
}

/// Words, quoted strings and single other characters, without comments.
struct Tokens<'a> {
    rest: &'a str,
    is_mysql: bool,
}

impl<'a> Iterator for Tokens<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        loop {
            let text = self.rest.trim_ascii_start();
            let past = |end: &str| text.find(end).map_or(text.len(), |at| at + end.len());
            let (length, token) = match *text.as_bytes() {
                [] => (0, None),
                [b'-', b'-', ..] => (past("\n"), Some("")),
                [b'#', ..] if self.is_mysql => (past("\n"), Some("")),
                // MySQL runs what is inside `/*! … */`.
                [b'/', b'*', b'!', ..] => (3, Some("")),
                [b'/', b'*', ..] => (past("*/"), Some("")),
                // A client's own command, like `\c app`, ends with its line.
                [b'\\', ..] => (past("\n"), Some(";")),
                [quote @ (b'\'' | b'"' | b'`'), ref inside @ ..] => {
                    let mut escaped = false;
                    let end = inside.iter().position(|&byte| {
                        let closes = byte == quote && !escaped;
                        escaped = self.is_mysql && byte == b'\\' && !escaped;
                        closes
                    });
                    let length = end.map_or(text.len(), |end| end + 2);
                    (length, text.get(..length))
                }
                _ => {
                    let length = text
                        .bytes()
                        .take_while(|&byte| is_name_byte(byte) || !byte.is_ascii())
                        .count()
                        .max(1);
                    (length, text.get(..length))
                }
            };
            self.rest = &text[length..];
            if token != Some("") {
                return token;
            }
        }
    }
}
