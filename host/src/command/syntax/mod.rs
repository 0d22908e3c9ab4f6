//! Just enough shell syntax to see which commands a line names.
//!
//! Nothing here runs or judges a command. The scanner never fails and takes
//! linear time, because `if` rules feed it the model's text on every tool call
//! and pins feed it scripts that no strict parser accepts. What it cannot follow
//! leaves [`Script::is_complete`] false, and callers then assume the worst.

mod scan;
mod word;

/// The simple commands of some shell text, in order, with control flow flattened.
#[derive(Clone, Debug, Default)]
pub(crate) struct Script {
    pub commands: Vec<Command>,
    /// The names of the functions that it defines.
    pub functions: Vec<String>,
    /// Whether it has `||`, a conditional or a loop, so that a command may be skipped or forgiven.
    pub branches: bool,
    /// False after an unclosed quote, or nesting too deep to follow.
    pub is_complete: bool,
}

/// One simple command.
#[derive(Clone, Debug, Default)]
pub(crate) struct Command {
    pub assignments: Vec<(String, Word)>,
    pub words: Vec<Word>,
    pub input: Option<Input>,
    /// Words that are expanded but are no arguments: output files, array items, patterns.
    pub others: Vec<Word>,
}

/// Where a command's standard input comes from.
#[derive(Clone, Debug)]
pub(crate) enum Input {
    /// The command before it.
    Pipe,
    File(Word),
    /// A here-document or here-string.
    Text(Word),
}

/// A word before expansion.
#[derive(Clone, Debug, Default)]
pub(crate) struct Word(pub Vec<Part>);

#[derive(Clone, Debug)]
pub(crate) enum Part {
    /// Text with its quotes removed.
    Text { text: String, quoted: bool },
    /// A leading `~`.
    Home,
    /// `$name`, or `${name}` with an `operator` such as `:-` and its `operand`.
    Variable {
        name: String,
        operator: String,
        operand: Word,
        quoted: bool,
    },
    /// `$(...)`, backticks or `<(...)`.
    Substitution { script: Script, quoted: bool },
    /// Arithmetic, or an escape whose value is not worked out.
    Opaque,
}

/// Programs that run the command in their arguments.
pub(crate) const WRAPPERS: &[&str] = &[
    "builtin", "command", "doas", "env", "exec", "flock", "ionice", "nice", "nohup", "setsid",
    "stdbuf", "sudo", "time", "timeout", "xargs",
];

impl Script {
    pub fn parse(text: &str) -> Self {
        scan::Scanner::new(text, 0).script(false)
    }

    /// Every command, those inside substitutions included.
    pub fn all_commands(&self) -> Vec<&Command> {
        let mut all = Vec::new();
        let mut scripts = vec![self];
        while let Some(script) = scripts.pop() {
            all.extend(&script.commands);
            scripts.extend(script.commands.iter().flat_map(Command::substitutions));
        }
        all
    }
}

impl Command {
    /// The first word, unless it is worked out at run time.
    pub fn program(&self) -> Option<String> {
        self.words.first()?.literal()
    }

    /// Every part of every word, those in `${name:-operand}` included.
    pub fn parts(&self) -> Vec<&Part> {
        let input = match &self.input {
            Some(Input::File(word) | Input::Text(word)) => Some(word),
            _ => None,
        };
        let assigned = self.assignments.iter().map(|(_, value)| value);
        let mut words: Vec<_> = assigned
            .chain(&self.words)
            .chain(input)
            .chain(&self.others)
            .collect();
        let mut parts = Vec::new();
        while let Some(word) = words.pop() {
            for part in &word.0 {
                if let Part::Variable { operand, .. } = part {
                    words.push(operand);
                }
                parts.push(part);
            }
        }
        parts
    }

    /// The scripts that run while this command's words are expanded.
    pub fn substitutions(&self) -> impl Iterator<Item = &Script> {
        self.parts().into_iter().filter_map(|part| match part {
            Part::Substitution { script, .. } => Some(script),
            _ => None,
        })
    }

    fn is_empty(&self) -> bool {
        self.words.is_empty()
            && self.assignments.is_empty()
            && self.others.is_empty()
            && matches!(self.input, None | Some(Input::Pipe))
    }
}

impl Word {
    /// The word's text, if no part of it is expanded.
    pub fn literal(&self) -> Option<String> {
        let (text, is_whole) = self.literal_prefix();
        is_whole.then_some(text)
    }

    /// The text before the first expansion, and whether that is the whole word.
    pub fn literal_prefix(&self) -> (String, bool) {
        let mut prefix = String::new();
        for part in &self.0 {
            match part {
                Part::Text { text, .. } => prefix.push_str(text),
                Part::Home => prefix.push('~'),
                _ => return (prefix, false),
            }
        }
        (prefix, true)
    }

    /// The word's text if it is neither quoted nor expanded, as a keyword must be.
    fn bare(&self) -> Option<&str> {
        match self.0.as_slice() {
            [
                Part::Text {
                    text,
                    quoted: false,
                },
            ] => Some(text),
            _ => None,
        }
    }

    fn push_text(&mut self, more: &str, is_quoted: bool) {
        match self.0.last_mut() {
            Some(Part::Text { text, quoted }) if *quoted == is_quoted => text.push_str(more),
            _ => self.0.push(Part::Text {
                text: more.to_owned(),
                quoted: is_quoted,
            }),
        }
    }

    /// Splits `NAME=value` into its name and value.
    pub fn assignment(&self) -> Option<(String, Word)> {
        let Some(Part::Text {
            text,
            quoted: false,
        }) = self.0.first()
        else {
            return None;
        };
        let (name, start) = text.split_once('=')?;
        let name = name.strip_suffix('+').unwrap_or(name);
        if !name.chars().all(is_name_char) || name.chars().next()?.is_ascii_digit() {
            return None;
        }
        let mut value = Word::default();
        match start
            .strip_prefix('~')
            .filter(|rest| rest.is_empty() || rest.starts_with('/'))
        {
            Some(rest) => {
                value.0.push(Part::Home);
                value.push_text(rest, false);
            }
            None => value.push_text(start, false),
        }
        value.0.extend_from_slice(&self.0[1..]);
        Some((name.to_owned(), value))
    }
}

fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

#[cfg(test)]
mod tests {
    use super::*;

    fn commands(text: &str) -> Vec<String> {
        let script = Script::parse(text);
        assert!(script.is_complete, "{text}");
        let show = |word: &Word| word.literal().unwrap_or_else(|| "?".into());
        let all = script
            .all_commands()
            .into_iter()
            .filter(|command| !command.words.is_empty());
        all.map(|command| command.words.iter().map(show).collect::<Vec<_>>().join(","))
            .collect()
    }

    #[test]
    fn finds_each_simple_command() {
        let cases: &[(&str, &[&str])] = &[
            (r#"a 'b c' "d e" f\ g"#, &["a,b c,d e,f g"]),
            (
                "A=1 a && b || c | d; e & f\ng # h",
                &["a", "b", "c", "d", "e", "f", "g"],
            ),
            ("a 2>&1 >out <in b &>/dev/null", &["a,b"]),
            (
                "if a; then b; elif ! c; else { d; }; fi",
                &["a", "b", "c", "d"],
            ),
            (
                "x=$(case $y in a|b) c;; (d) e;; esac); f",
                &["f", "case,?,in", "c", "e"],
            ),
            ("[[ $a =~ (b|c) && d < e ]] && f", &["[[,?,=~,b,c,d,e", "f"]),
            ("cat <<'E' | b\n$(no)\nE\nc", &["cat", "b", "c"]),
            ("cat <<-E\n\t$(yes)\n\tE\nc", &["cat", "c", "yes"]),
            ("a `b \\`c\\`` <(d)", &["a,?,?", "b,?", "c", "d"]),
            ("f() { a; }; function g { b; }", &["a", "b"]),
            ("x=(a b); ((y << 2)); c $((1 + 2)) \\\n d", &["c,?,d"]),
            ("a \"${x:-$(b)}\" $'c'", &["a,?,c", "b"]),
        ];
        for (text, expected) in cases {
            assert_eq!(commands(text), *expected, "{text}");
        }
    }

    #[test]
    fn says_when_it_lost_track() {
        for text in [
            "a 'b",
            "a \"b",
            "a $(b",
            "a `b",
            "a ${b",
            "a $(( $(b) ))",
            "a $(b 'c)",
        ] {
            assert!(!Script::parse(text).is_complete, "{text}");
        }
    }

    #[test]
    fn deep_nesting_does_not_overflow_the_stack() {
        for opener in ["$(", "${a:-", "\"$(", "<(", "((", "a <<E\n$("] {
            assert!(
                !Script::parse(&opener.repeat(50_000)).is_complete,
                "{opener}"
            );
        }
    }
}
