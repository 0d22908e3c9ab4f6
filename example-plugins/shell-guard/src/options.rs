//! Command lines, read the way `getopt_long` and git read them.
//!
//! A spec lists a program's options, separated by spaces: `f|force` is a flag
//! with two spellings, `o|output=` takes a value, and `i|replace?` takes one only
//! when it is attached. An option is known by its last spelling. Long ones can be
//! abbreviated, where the first match wins, or negated with `no-`. An option that
//! is not listed is taken for a flag and ignored.

/// A parsed command line.
#[derive(Default)]
pub(crate) struct Options<'a> {
    found: Vec<Found<'a>>,
    pub operands: Vec<&'a str>,
    /// How many operands come before `--`, if it is there.
    pub before_dashes: Option<usize>,
}

struct Found<'a> {
    name: &'static str,
    value: Option<&'a str>,
    negated: bool,
}

impl<'a> Options<'a> {
    /// Reads options wherever they stand among the operands.
    pub fn parse(spec: &'static str, args: &[&'a str]) -> Self {
        Self::read(spec, args, false)
    }

    /// Reads options up to the first operand, as a program that runs another does.
    pub fn leading(spec: &'static str, args: &[&'a str]) -> Self {
        Self::read(spec, args, true)
    }

    /// The last word on a flag: set, negated or never mentioned.
    pub fn state(&self, name: &str) -> Option<bool> {
        self.found
            .iter()
            .rfind(|found| found.name == name)
            .map(|found| !found.negated)
    }

    pub fn has(&self, name: &str) -> bool {
        self.state(name) == Some(true)
    }

    pub fn value(&self, name: &str) -> Option<&'a str> {
        self.values(name).last()
    }

    pub fn values(&self, name: &str) -> impl Iterator<Item = &'a str> {
        self.found
            .iter()
            .filter(move |found| found.name == name)
            .filter_map(|found| found.value)
    }

    fn read(spec: &'static str, args: &[&'a str], leading: bool) -> Self {
        let mut options = Self::default();
        let mut args = args.iter().copied();
        while let Some(arg) = args.next() {
            if arg == "--" {
                options.before_dashes = Some(options.operands.len());
                break;
            } else if let Some(long) = arg.strip_prefix("--") {
                options.long(spec, long, &mut args);
            } else if let Some(letters) = arg.strip_prefix('-').filter(|rest| !rest.is_empty()) {
                options.short(spec, letters, &mut args);
            } else {
                options.operands.push(arg);
                if leading {
                    break;
                }
            }
        }
        options.operands.extend(args);
        options
    }

    fn long(&mut self, spec: &'static str, arg: &'a str, args: &mut dyn Iterator<Item = &'a str>) {
        let (given, attached) = arg
            .split_once('=')
            .map_or((arg, None), |(a, b)| (a, Some(b)));
        let find = |given: &str| {
            lookup(spec, |name| name.len() > 1 && name == given)
                .or_else(|| lookup(spec, |name| name.len() > 1 && name.starts_with(given)))
        };
        if let Some((name, takes)) = find(given) {
            let value = attached.or_else(|| {
                if takes == Takes::Value {
                    args.next()
                } else {
                    None
                }
            });
            self.found.push(Found {
                name,
                value,
                negated: false,
            });
        } else if let Some((name, _)) = given.strip_prefix("no-").and_then(find) {
            self.found.push(Found {
                name,
                value: None,
                negated: true,
            });
        }
    }

    fn short(&mut self, spec: &'static str, arg: &'a str, args: &mut dyn Iterator<Item = &'a str>) {
        const LONGEST_BUNDLE: usize = 64;
        for (at, letter) in arg.char_indices().take(LONGEST_BUNDLE) {
            let (letter, rest) = arg[at..].split_at(letter.len_utf8());
            let Some((name, takes)) = lookup(spec, |name| name == letter) else {
                continue;
            };
            let value = match takes {
                Takes::Value if rest.is_empty() => args.next(),
                Takes::Nothing => None,
                _ => Some(rest).filter(|rest| !rest.is_empty()),
            };
            self.found.push(Found {
                name,
                value,
                negated: false,
            });
            if takes != Takes::Nothing {
                return;
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Takes {
    Nothing,
    Value,
    AttachedValue,
}

fn lookup(spec: &'static str, wanted: impl Fn(&str) -> bool) -> Option<(&'static str, Takes)> {
    let spec_bytes = spec.as_bytes();
    let mut start = 0;
    let mut found = false;
    for end in 0..=spec.len() {
        let byte = spec_bytes.get(end).copied().unwrap_or(b' ');
        let takes = match byte {
            b'=' => Takes::Value,
            b'?' => Takes::AttachedValue,
            b' ' | b'|' => Takes::Nothing,
            _ => continue,
        };
        let name = &spec[start..end];
        found |= wanted(name);
        if found && byte != b'|' {
            return Some((name, takes));
        }
        start = end + 1;
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    const SPEC: &str = "f|force force-with-lease? e|exclude= n|dry-run";

    #[test]
    fn bundles_end_at_an_option_with_a_value() {
        let options = Options::parse(SPEC, &["-fen", "path"]);
        assert!(options.has("force") && !options.has("dry-run"));
        assert_eq!(options.value("exclude"), Some("n"));
        assert_eq!(options.operands, ["path"]);
    }

    #[test]
    fn long_options_are_abbreviated_and_negated() {
        let options = Options::parse(SPEC, &["--dry", "--force", "--no-forc", "--force-w", "a"]);
        assert!(options.has("dry-run") && options.has("force-with-lease"));
        assert_eq!(options.state("force"), Some(false));
    }

    #[test]
    fn options_end_at_dashes_or_the_wrapped_command() {
        assert_eq!(
            Options::parse(SPEC, &["a", "--", "-f"]).operands,
            ["a", "-f"]
        );
        assert_eq!(
            Options::leading(SPEC, &["-n", "a", "-f"]).operands,
            ["a", "-f"]
        );
    }
}
