//! Where a plugin's bytes come from.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::model::text::printable;

/// A plugin's `source`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) enum Source {
    /// `builtin:NAME`, for a name that this binary has or once had.
    Builtin(String),
    /// A URL or an OCI reference.
    Remote(String),
    /// A path, as it was written.
    File(PathBuf),
}

/// Text that names no source.
#[derive(Debug, thiserror::Error)]
#[error("`{}` is not a source: expected a path, builtin:NAME, https://... or oci://...", printable(.0))]
pub(crate) struct InvalidSource(String);

impl FromStr for Source {
    type Err = InvalidSource;

    fn from_str(text: &str) -> Result<Self, InvalidSource> {
        let text = text.trim();
        let Some((scheme, rest)) = text.split_once(':') else {
            return file(text);
        };
        let scheme = scheme.to_ascii_lowercase();
        match scheme.as_str() {
            "builtin" => Ok(Self::Builtin(rest.trim().to_ascii_lowercase())),
            "https" | "http" | "oci" => Ok(Self::Remote(format!("{scheme}:{rest}"))),
            _ if rest.starts_with("//") => Err(InvalidSource(text.into())),
            _ => file(text),
        }
    }
}

fn file(text: &str) -> Result<Source, InvalidSource> {
    if text.is_empty() {
        return Err(InvalidSource(text.into()));
    }
    Ok(Source::File(text.into()))
}

impl TryFrom<String> for Source {
    type Error = InvalidSource;

    fn try_from(text: String) -> Result<Self, InvalidSource> {
        text.parse()
    }
}

impl From<Source> for String {
    fn from(source: Source) -> String {
        source.to_string()
    }
}

impl fmt::Display for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Builtin(name) => write!(formatter, "builtin:{name}"),
            Self::Remote(address) => formatter.write_str(address),
            Self::File(path) => Path::display(path).fmt(formatter),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_scheme_decides_the_kind() {
        let parse = |text: &str| text.parse::<Source>().ok();
        assert_eq!(
            parse("Builtin:Rules"),
            Some(Source::Builtin("rules".into()))
        );
        assert_eq!(parse("a:b.wasm"), Some(Source::File("a:b.wasm".into())));
        assert_eq!(parse("ftp://host/a.wasm"), None);
        assert_eq!(parse(" "), None);
    }
}
