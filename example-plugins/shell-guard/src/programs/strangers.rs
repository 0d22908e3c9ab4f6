//! Programs with no entry of their own. All that is said about them is a guess, so it only asks.

use super::{Program, files, git, guess_sql, is_dangerous, run, shells};
use crate::glob;
use crate::shell::Shell;
use crate::text::{UNKNOWN, is_among, is_unknown};

/// What usually comes before a command or a statement that is given as one argument.
const BEFORE_CODE: &str =
    "-c -e -q -x --command --cmd --run --exec --execute --query --sql exec query";

/// A program that is not known, or whose very name is not.
pub(super) fn stranger(shell: &mut Shell, name: &str, args: &[&str]) {
    if is_unknown(name) || glob::is_pattern(name) {
        let likely: Option<Program> = match args {
            [] => Some(shells::shell),
            ["-rf" | "-fr" | "-Rf" | "-fR", ..] | ["-r", "-f", ..] | ["-f", "-r", ..] => {
                Some(files::rm)
            }
            ["reset" | "push" | "checkout" | "clean" | "stash", ..] => Some(git::git),
            _ => None,
        };
        if let Some(program) = likely {
            shell.guess(|shell| program(shell, name, args));
        }
    }
    let names_database = |word: &&str| {
        word.contains("sql") && !word.contains(' ')
            || is_among(word, "db d1 database dbshell runner")
    };
    let is_database = names_database(&name) || args.iter().take(8).any(names_database);
    if is_database
        && args
            .iter()
            .take(8)
            .any(|arg| is_among(arg, "execute dbshell psql pg:psql"))
    {
        guess_sql(shell, "psql", &[]);
    }
    for pair in args
        .windows(2)
        .filter(|pair| pair[1].contains(' ') && is_among(pair[0], BEFORE_CODE))
    {
        if is_database {
            guess_sql(shell, "psql", &pair[1..]);
        } else if !matches!(pair[0], "-e" | "-q" | "--query" | "query") {
            shells::guess_script(shell, pair[1]);
        }
    }
    run_embedded(shell, args);
    shell.print_unknown();
}

/// Guesses that a dangerous program among `args` is run with the rest.
/// This covers `uv run`, `direnv exec` and every other wrapper that has no entry.
pub(crate) fn run_embedded(shell: &mut Shell, args: &[&str]) {
    const MOST_GUESSES: usize = 2;
    let follows_option =
        |at: usize| at > 0 && args[at - 1].starts_with('-') && args[at - 1] != "--";
    let starts_command = |&at: &usize| {
        // At the end and after an option it is only a value, as in `highlight --syntax sh`.
        let is_value = at + 1 == args.len() && follows_option(at);
        !is_value && !args[at].contains(' ') && is_dangerous(args[at])
    };
    for at in (0..args.len()).filter(starts_command).take(MOST_GUESSES) {
        // What may be a value, as in `pygmentize -l python -g`, is judged by its arguments alone.
        let input = if follows_option(at) {
            UNKNOWN.into()
        } else {
            shell.input()
        };
        shell.with_input(&input, |shell| {
            shell.guess(|shell| drop(shell.capture(|shell| run(shell, &args[at..]))));
        });
    }
}
