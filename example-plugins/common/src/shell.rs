//! The programs that a shell command runs, and their arguments.
//!
//! This reads quotes, comments, redirections and here-documents in one pass and
//! keeps one word at a time. It expands nothing; `shell-guard` is the full parser.

use std::collections::VecDeque;

/// How many `sh -c` inside one another are followed.
const MAX_NESTED_SHELLS: usize = 3;

/// Words that come before the program that really runs.
const PREAMBLE: &[&str] = &[
    "!", "{", "builtin", "command", "do", "doas", "elif", "else", "env", "exec", "if", "nice",
    "nohup", "stdbuf", "sudo", "then", "time", "timeout", "until", "while", "xargs",
];

/// What follows a program's name.
#[derive(Debug, PartialEq)]
pub enum Argument {
    /// An ordinary word, without its quotes.
    Word(String),
    /// The file after `<`.
    Input(String),
}

/// Calls `visit` with the name and arguments of each simple command in
/// `script`, and returns the first `Some` that it gives.
pub fn find_command<T>(
    script: &str,
    visit: &mut impl FnMut(&str, &mut dyn Iterator<Item = Argument>) -> Option<T>,
) -> Option<T> {
    find_nested(script, 0, visit)
}

fn find_nested<T>(
    script: &str,
    depth: usize,
    visit: &mut impl FnMut(&str, &mut dyn Iterator<Item = Argument>) -> Option<T>,
) -> Option<T> {
    let mut lexer = Lexer {
        rest: script,
        ..Lexer::default()
    };
    while !lexer.rest.is_empty() {
        let mut arguments = std::iter::from_fn(|| lexer.argument()).fuse().peekable();
        while let Some(skipped) = arguments.next_if(is_preamble) {
            // The user of `sudo -u`, or the variable of `env -u`.
            if matches!(skipped, Argument::Word(option) if option == "-u") {
                arguments.next();
            }
        }
        // A lone `< file`, as in `$(<file)`, prints the file.
        let program = match arguments.next_if(|first| matches!(first, Argument::Word(_))) {
            Some(Argument::Word(program)) => program,
            _ if arguments.peek().is_some() => "cat".into(),
            _ => continue,
        };
        let name = program.rsplit('/').next().unwrap_or_default();
        let is_shell = matches!(name, "sh" | "bash" | "zsh" | "dash") && depth < MAX_NESTED_SHELLS;
        let found = if is_shell
            && std::iter::from_fn(|| arguments.next_if(is_option)).any(is_script_option)
        {
            match arguments.next() {
                Some(Argument::Word(script)) => find_nested(&script, depth + 1, visit),
                _ => None,
            }
        } else {
            visit(name, &mut arguments)
        };
        if found.is_some() {
            return found;
        }
        arguments.for_each(drop);
    }
    None
}

/// A keyword, a wrapper, an assignment, or a wrapper's option or number.
fn is_preamble(argument: &Argument) -> bool {
    matches!(argument, Argument::Word(word) if PREAMBLE.contains(&word.as_str())
        || word.contains('=')
        || word.starts_with(|first: char| first == '-' || first.is_ascii_digit()))
}

fn is_option(argument: &Argument) -> bool {
    matches!(argument, Argument::Word(word) if word.starts_with('-'))
}

fn is_script_option(argument: Argument) -> bool {
    matches!(argument, Argument::Word(word) if !word.starts_with("--") && word.contains('c'))
}

#[derive(Default)]
struct Lexer<'a> {
    rest: &'a str,
    in_double_quotes: bool,
    /// For each open parenthesis, whether it interrupted double quotes.
    parentheses: Vec<bool>,
    /// The end markers of the here-documents that start on the next line.
    here_documents: VecDeque<String>,
}

impl Lexer<'_> {
    /// The next argument, or `None` where a simple command ends.
    fn argument(&mut self) -> Option<Argument> {
        loop {
            if self.in_double_quotes && !self.eat("$(") {
                return Some(Argument::Word(self.word()));
            } else if self.in_double_quotes {
                self.parentheses
                    .push(std::mem::take(&mut self.in_double_quotes));
                return None;
            }
            let first = *self.rest.as_bytes().first()?;
            match first {
                b' ' | b'\t' | b'\r' => self.rest = &self.rest[1..],
                b'\\' if self.eat("\\\n") => {}
                b'#' => self.rest = &self.rest[self.rest.find('\n').unwrap_or(self.rest.len())..],
                b'<' | b'>' | b'&' if first != b'&' || self.rest.starts_with("&>") => {
                    if let Some(file) = self.redirection() {
                        return Some(Argument::Input(file));
                    }
                }
                b'\n' | b';' | b'|' | b'&' | b'(' | b')' | b'`' => {
                    self.rest = &self.rest[1..];
                    match first {
                        b'\n' => self.skip_here_documents(),
                        b'(' => self.parentheses.push(false),
                        b')' => self.in_double_quotes = self.parentheses.pop().unwrap_or_default(),
                        _ => {}
                    }
                    return None;
                }
                _ => {
                    let word = self.word();
                    let is_descriptor =
                        self.rest.starts_with(['<', '>']) && word.parse::<u8>().is_ok();
                    if !is_descriptor {
                        return Some(Argument::Word(word));
                    }
                }
            }
        }
    }

    /// Reads a redirection, and returns its file if the command reads it.
    fn redirection(&mut self) -> Option<String> {
        let target = self.rest.trim_start_matches(['<', '>', '&']);
        let operator = &self.rest[..self.rest.len() - target.len()];
        self.rest = target
            .trim_start_matches(['-', '|'])
            .trim_start_matches([' ', '\t']);
        let word = self.word();
        match operator {
            "<" => return Some(word),
            "<<" => self.here_documents.push_back(word),
            _ => {}
        }
        None
    }

    fn skip_here_documents(&mut self) {
        while let Some(marker) = self.here_documents.pop_front() {
            while !self.rest.is_empty() {
                let line;
                (line, self.rest) = self.rest.split_once('\n').unwrap_or((self.rest, ""));
                if line.trim() == marker {
                    break;
                }
            }
        }
    }

    /// Reads to the end of a word, or to a `$(` inside double quotes.
    fn word(&mut self) -> String {
        let mut word = String::new();
        loop {
            let quoted = self.in_double_quotes;
            let is_special = |byte| match byte {
                b'"' | b'\\' | b'$' => true,
                b' ' | b'\t' | b'\r' | b'\n' | b';' | b'|' | b'&' | b'(' | b')' | b'<' | b'>'
                | b'`' | b'\'' => !quoted,
                _ => false,
            };
            let plain;
            (plain, self.rest) = self.rest.split_at(
                self.rest
                    .bytes()
                    .position(is_special)
                    .unwrap_or(self.rest.len()),
            );
            word.push_str(plain);

            if self.eat("\"") {
                self.in_double_quotes = !quoted;
            } else if self.eat("'") {
                let literal;
                (literal, self.rest) = self.rest.split_once('\'').unwrap_or((self.rest, ""));
                word.push_str(literal);
            } else if self.eat("\\") {
                let mut characters = self.rest.chars();
                word.extend(characters.next().filter(|escaped| *escaped != '\n'));
                self.rest = characters.as_str();
            } else if !(quoted && self.rest.starts_with("$(")) && self.eat("$") {
                word.push('$');
            } else {
                self.in_double_quotes &= !self.rest.is_empty();
                return word;
            }
        }
    }

    fn eat(&mut self, text: &str) -> bool {
        let rest = self.rest.strip_prefix(text);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn commands(script: &str) -> Vec<String> {
        let mut lines = Vec::new();
        find_command(script, &mut |program, arguments| {
            lines.push(
                arguments.fold(program.to_owned(), |line, argument| match argument {
                    Argument::Word(word) => format!("{line}|{word}"),
                    Argument::Input(file) => format!("{line}|<{file}"),
                }),
            );
            None::<()>
        });
        lines
    }

    #[test]
    fn operators_split_commands_and_quotes_do_not() {
        assert_eq!(
            commands(r#"a 'b; c' "d|\"e" && f\ g|h # i"#),
            ["a|b; c|d|\"e", "f g", "h"]
        );
        assert_eq!(commands("a \\\n b\r\nc"), ["a|b", "c"]);
    }

    #[test]
    fn wrappers_and_shells_are_looked_through() {
        assert_eq!(
            commands("X=1 sudo -E -u app timeout 5s /bin/cat f"),
            ["cat|f"]
        );
        assert_eq!(
            commands("if true; then bash -lc 'cat f'; fi"),
            ["true", "cat|f", "fi"]
        );
        assert_eq!(commands("bash -e run.sh"), ["bash|run.sh"]);
    }

    #[test]
    fn only_input_redirections_are_arguments() {
        assert_eq!(commands("a 2>&1 >out <in &>>log b <<<text"), ["a|<in|b"]);
        assert_eq!(commands("x=$(<f)"), ["cat|<f"]);
    }

    #[test]
    fn here_documents_are_data_and_substitutions_are_code() {
        let script = "git commit -m \"$(cat <<-'END'\ndon't cat f\n\tEND\n) cat g\" && ls";
        assert_eq!(commands(script), ["git|commit|-m|", "cat", " cat g", "ls"]);
    }

    #[test]
    fn every_short_script_ends() {
        let pieces = [
            "\"", "'", "$(", ")", "<<", "<", "&", "\\", "\n", "é", " ", "#", "2>",
        ];
        for number in 0..pieces.len().pow(4) {
            let piece = |place| pieces[number / pieces.len().pow(place) % pieces.len()];
            assert!(commands(&(0..4).map(piece).collect::<String>()).len() <= 4);
        }
    }
}
