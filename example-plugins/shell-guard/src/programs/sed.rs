//! `sed`, which edits files in place, runs commands, and often builds them from a list.

use crate::options::Options;
use crate::shell::Shell;
use crate::text::UNKNOWN;

pub(super) fn sed(shell: &mut Shell, _: &str, args: &[&str]) {
    let options = Options::parse("i|I|inplace|in-place? e|expression= f|file=", args);
    let mut paths = &options.operands[..];
    if options.has("in-place") {
        paths.iter().for_each(|path| shell.alter(path, false));
    }
    let script = options
        .value("expression")
        .or_else(|| paths.split_off_first().copied())
        .unwrap_or_default()
        .trim_start_matches(|char: char| char.is_ascii_digit());
    // The `e` command and the `e` flag of GNU sed run a line.
    if let Some(source) = script.strip_prefix("e ") {
        shell.spawn(source, &[]);
    } else if let Some(edit) =
        Substitution::parse(script).filter(|edit| edit.runs || shell.is_heard())
    {
        let input = shell.read(paths.first().unwrap_or(&"-"));
        for line in input.lines() {
            let growth = if edit.everywhere || edit.takes_whole_line() {
                edit.new.len()
            } else {
                0
            };
            if !shell.spend(
                line.len()
                    .saturating_mul(1 + growth / 8)
                    .saturating_add(script.len()),
            ) {
                return;
            }
            match edit.apply(line) {
                edited if edit.runs => shell.spawn(&edited, &[]),
                edited => shell.print_line(&edited),
            }
        }
        if edit.is_exact() && options.values("expression").count() <= 1 {
            return;
        }
    }
    shell.print_unknown();
}

/// `s/old/new/flags`.
struct Substitution {
    old: String,
    new: String,
    everywhere: bool,
    runs: bool,
}

impl Substitution {
    fn parse(script: &str) -> Option<Self> {
        let mut chars = script.strip_prefix('s')?.chars();
        let delimiter = chars.next()?;
        let mut field = || {
            let mut text = String::new();
            loop {
                match chars.next()? {
                    char if char == delimiter => return Some(text),
                    '\\' => match chars.next()? {
                        '1'..='9' => text.push_str(UNKNOWN),
                        escaped if escaped == delimiter => text.push(escaped),
                        escaped => text.extend(['\\', escaped]),
                    },
                    char => text.push(char),
                }
            }
        };
        let (old, new) = (field()?, field()?);
        let flags = chars.as_str();
        flags
            .bytes()
            .all(|flag| b"gpe".contains(&flag))
            .then(|| Self {
                old,
                new,
                everywhere: flags.contains('g'),
                runs: flags.contains('e'),
            })
    }

    /// The pattern without its anchors, if the rest is plain text.
    fn literal(&self) -> Option<String> {
        let text = self.old.trim_start_matches('^').trim_end_matches('$');
        let is_plain = !text
            .replace(r"\.", "")
            .contains(|char| r".*[\^$+?(|{".contains(char));
        is_plain.then(|| text.replace(r"\.", "."))
    }

    fn takes_whole_line(&self) -> bool {
        matches!(&*self.old, ".*" | "^.*$")
    }

    /// Whether the pattern is simple enough for [`Self::apply`] to be the whole truth.
    fn is_exact(&self) -> bool {
        self.takes_whole_line() || self.literal().is_some()
    }

    fn apply(&self, line: &str) -> String {
        let Some(old) = self.literal() else {
            return self.new.replace(
                '&',
                if self.takes_whole_line() {
                    line
                } else {
                    UNKNOWN
                },
            );
        };
        let edited = if self.old.starts_with('^') {
            line.strip_prefix(&old)
                .map(|rest| [&self.new, rest].concat())
        } else if self.old.ends_with('$') {
            line.strip_suffix(&old)
                .map(|rest| [rest, &self.new].concat())
        } else {
            Some(line.replacen(
                &old,
                &self.new,
                if self.everywhere { usize::MAX } else { 1 },
            ))
        };
        edited.unwrap_or_else(|| line.to_owned())
    }
}
