//! Which program a command is, with which arguments.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::environment::Environment;
use crate::command::pin::is_executable;
use crate::command::spec::PLACEHOLDERS;

/// Names that a shell does not look up, though a program may have them.
const SHELL_WORDS: &[&str] = &["cd", "command", "kill", "pwd", "time", "type"];

/// A program and its arguments.
#[derive(Debug, PartialEq)]
pub(super) struct Invocation {
    pub program: PathBuf,
    pub argv: Vec<OsString>,
}

impl Invocation {
    /// `line` with no shell, if it is only a program and its arguments.
    pub(super) fn plain(line: &str, env: &Environment, cwd: &Path) -> Option<Self> {
        let words = is_plain(line).then(|| shlex::split(line))??;
        let name = words.first()?;
        if name.contains('=') || SHELL_WORDS.contains(&name.as_str()) {
            return None;
        }
        Some(Self {
            program: find(name.as_ref(), env, cwd)?,
            argv: words.into_iter().map(Into::into).collect(),
        })
    }

    /// `line` in a bash that reads no profile. Many hooks are written for bash
    /// without saying so, and dash answers its syntax with exit 2, a block.
    pub(super) fn shell(line: &str, env: &Environment, cwd: &Path) -> Result<Self, String> {
        let bash = ["/bin/bash", "bash"].map(OsStr::new).into_iter();
        let program = bash.filter_map(|name| find(name, env, cwd)).next();
        let argv = ["bash", "--noprofile", "--norc", "-c", "--", line];
        Ok(Self {
            program: program.ok_or("it needs bash, which is not on PATH")?,
            argv: argv.map(Into::into).into(),
        })
    }

    /// A command that has `args`, with its placeholders replaced.
    pub(super) fn exec(
        program: &str,
        args: &[String],
        env: &Environment,
        cwd: &Path,
    ) -> Result<Self, String> {
        let words = [program].into_iter().chain(args.iter().map(String::as_str));
        let argv: Vec<_> = words
            .map(|word| fill(word, env))
            .collect::<Result<_, _>>()?;
        let missing = || format!("there is no executable {:?}", argv[0]);
        Ok(Self {
            program: find(&argv[0], env, cwd).ok_or_else(missing)?,
            argv,
        })
    }
}

/// Whether a shell would do no more with `line` than split it and remove its quotes.
fn is_plain(line: &str) -> bool {
    let mut quote = None;
    line.chars().all(|char| match (quote, char) {
        (None, '\'' | '"') => quote.replace(char).is_none(),
        (Some(open), _) if open == char => quote.take().is_some(),
        (Some('"'), '$' | '`' | '\\') => false,
        (Some(_), _) => true,
        (None, _) => char.is_alphanumeric() || " \t%+,-./:=@_".contains(char),
    })
}

fn find(name: &OsStr, env: &Environment, cwd: &Path) -> Option<PathBuf> {
    let runs = |file: &PathBuf| is_executable(file);
    match name.as_encoded_bytes().contains(&b'/') {
        true => Some(cwd.join(name)).filter(runs),
        false => env
            .search_path()
            .iter()
            .map(|folder| folder.join(name))
            .find(runs),
    }
}

/// Replaces each `${PLACEHOLDER}` once. What it is replaced by stays text.
fn fill(word: &str, env: &Environment) -> Result<OsString, String> {
    let mut pieces = word.split("${");
    let mut filled = OsString::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        match piece
            .split_once('}')
            .filter(|(name, _)| PLACEHOLDERS.contains(name))
        {
            Some((name, rest)) => {
                let unset = || format!("${{{name}}} is set only for the hooks of a plugin");
                filled.extend([env.get(name).ok_or_else(unset)?, rest.as_ref()]);
            }
            None => filled.extend([OsStr::new("${"), piece.as_ref()]),
        }
    }
    Ok(filled)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_words_and_quotes_are_plain() {
        for line in ["node -e 'a($b); c|d'", r#"python3 "my hooks/é.py" --x=1"#] {
            assert!(is_plain(line), "{line}");
        }
        for line in [
            "a $b",
            r#"a "$b""#,
            "a ~/b",
            "a *",
            "a|b",
            "a\nb",
            "a #b",
            r"a\ b",
            "a {b,c}",
        ] {
            assert!(!is_plain(line), "{line}");
        }
    }
}
