//! Selecting events by a name, as `hooks.json` does.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{InvalidPattern, Pattern};

/// Everything (empty or `*`), a list of exact names (`Edit|Write`), or else an
/// unanchored JavaScript regular expression.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Matcher(Form);

#[derive(Debug, Clone, Default, PartialEq)]
enum Form {
    #[default]
    Any,
    Names(String),
    Pattern(Box<Pattern>),
}

impl Matcher {
    /// Reads and checks a matcher.
    pub fn new(text: &str) -> Result<Self, InvalidPattern> {
        let matcher = Self::stored(text.trim());
        if let Form::Pattern(pattern) = &matcher.0 {
            Pattern::for_names(pattern.as_str())?;
        }
        Ok(matcher)
    }

    /// A matcher that was checked before it was stored. Nothing is compiled yet.
    pub(crate) fn stored(text: &str) -> Self {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "_- ,|".contains(c);
        Self(match text {
            "" | "*" | ".*" => Form::Any,
            _ if text.chars().all(is_plain) => Form::Names(text.into()),
            _ => Form::Pattern(Box::new(Pattern::stored(text.into()))),
        })
    }

    /// Whether it selects everything.
    pub fn is_any(&self) -> bool {
        self.0 == Form::Any
    }

    /// The exact names that it lists, if it is a list.
    pub fn names(&self) -> Option<impl Iterator<Item = &str>> {
        let Form::Names(list) = &self.0 else {
            return None;
        };
        Some(
            list.split(['|', ','])
                .map(str::trim)
                .filter(|name| !name.is_empty()),
        )
    }

    /// Whether it selects `name`.
    pub fn matches(&self, name: &str) -> bool {
        match &self.0 {
            Form::Any => true,
            Form::Names(_) => self
                .names()
                .into_iter()
                .flatten()
                .any(|listed| listed == name),
            Form::Pattern(pattern) => pattern.is_match(name),
        }
    }

    /// The matcher as text.
    pub fn as_str(&self) -> &str {
        match &self.0 {
            Form::Any => "*",
            Form::Names(list) => list,
            Form::Pattern(pattern) => pattern.as_str(),
        }
    }
}

impl fmt::Display for Matcher {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.as_str())
    }
}

impl Serialize for Matcher {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.as_str().serialize(serializer)
    }
}

/// What people wrote is checked. A binary format holds what already was.
impl<'de> Deserialize<'de> for Matcher {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let was_checked = !deserializer.is_human_readable();
        let text = String::deserialize(deserializer)?;
        if was_checked {
            Ok(Self::stored(&text))
        } else {
            Self::new(&text).map_err(serde::de::Error::custom)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_names_are_exact_and_the_rest_is_a_regex() {
        let matches = |matcher, name| Matcher::new(matcher).unwrap().matches(name);
        assert!(matches("Edit | Write,Bash", "Write") && matches(" * ", "Anything"));
        assert!(!matches("Edit", "NotebookEdit") && !matches("bash", "Bash"));
        assert!(!matches("mcp__demo", "mcp__demo__echo"));
        assert!(matches("Edit$", "NotebookEdit") && matches("mcp__demo__.*", "mcp__demo__echo"));
        for invalid in ["(", "**", "(?i)bash"] {
            assert!(Matcher::new(invalid).is_err(), "{invalid}");
        }
    }
}
