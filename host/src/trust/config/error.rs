//! Says where a configuration file is wrong, and what was probably meant.

use std::fmt::Display;
use std::path::Path;

use crate::model::text::{clip, printable};

const SETTINGS: [&str; 4] = [
    "version",
    "max_stop_continuations",
    "record_events",
    "grant_ceiling",
];
const MAX_MESSAGE_BYTES: usize = 600;

/// A configuration file that cannot be used.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}", printable(&format!("{place}: {problem}")))]
pub(crate) struct ConfigError {
    place: String,
    problem: String,
}

impl ConfigError {
    pub(in crate::trust) fn new(path: &Path, problem: impl Display) -> Self {
        Self {
            place: path.display().to_string(),
            problem: clip(problem.to_string(), MAX_MESSAGE_BYTES),
        }
    }

    pub(super) fn of_toml(path: &Path, text: &str, error: &toml::de::Error) -> Self {
        let message = error.message().trim_end();
        let mut located = Self::new(path, advice(message).unwrap_or_else(|| message.into()));
        if let Some(before) = error.span().and_then(|span| text.get(..span.start)) {
            let before = before.trim_start_matches('\u{feff}');
            let line = before.matches('\n').count() + 1;
            let column = before.chars().rev().take_while(|c| *c != '\n').count() + 1;
            located.place = format!("{}:{line}:{column}", located.place);
        }
        located
    }
}

/// Better words for the messages of serde that people meet most.
fn advice(message: &str) -> Option<String> {
    if message == "invalid type: map, expected a sequence" {
        return Some(
            "expected a list; `plugin`, `hooks` and `hooks.handler` take [[double brackets]]"
                .into(),
        );
    }
    if let Some(found) = message
        .strip_suffix("expected i64")
        .or(message.strip_suffix("expected u64"))
    {
        return Some(format!("{found}expected a whole number, without quotes"));
    }
    let (kind, rest) = match message.strip_prefix("unknown field `") {
        Some(rest) => ("key", rest),
        None => ("value", message.strip_prefix("unknown variant `")?),
    };
    let (found, expected) = rest.rsplit_once("`, expected ")?;
    let lower = found.to_lowercase();
    let closest = (expected.split('`').skip(1).step_by(2))
        .map(|known| (strsim::jaro_winkler(&lower, known), known))
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .filter(|(similarity, _)| *similarity > 0.8);
    let hint = match closest {
        _ if SETTINGS.contains(&found) => "a setting goes above the first table".into(),
        Some((_, known)) => format!("did you mean `{known}`?"),
        None => format!("expected {expected}"),
    };
    Some(format!("unknown {kind} `{found}`; {hint}"))
}
