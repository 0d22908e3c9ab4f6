//! Database clients, and where they take statements from.

use super::Program;
use crate::options::Options;
use crate::shell::Shell;
use crate::sql::{destructive_statement, quoted_statements};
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
    let is_in_memory = args.contains(&":memory:");
    let judge = |shell: &mut Shell, text: &str| {
        if !shell.spend(text.len()) {
            return;
        }
        if let Some(statement) = destructive_statement(text, is_mysql).filter(|_| !is_in_memory) {
            report(shell, statement);
        }
        // A query can build statements, for `\gexec` or for the next client in a pipe.
        let runs_results = text.contains("\\gexec");
        if shell.is_heard() || runs_results {
            for (built, statement) in quoted_statements(text, is_mysql) {
                shell.print_line(&built);
                if runs_results {
                    report(shell, statement);
                }
            }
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
        "redis-cli" | "valkey-cli" => {
            const SPEC: &str = "h= p= s= a= u= n= r= i= user= pass= cacert= cert= key= cluster=";
            let operands = Options::leading(SPEC, args).operands;
            // A variable may hold more options, and `--cluster call` names a node first.
            let is_prefix = |word: &&&str| word.contains(UNKNOWN) || word.contains(':');
            let command = operands.iter().find(|word| !is_prefix(word)).copied();
            let mut commands = command.into_iter().chain(text.lines().skip(1));
            commands
                .any(|line| {
                    line.get(..5)
                        .is_some_and(|start| start.eq_ignore_ascii_case("flush"))
                })
                .then_some("FLUSHALL")
        }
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
