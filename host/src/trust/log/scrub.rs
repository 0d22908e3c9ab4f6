//! Keeps the point of a hook's reason, and not what it quotes.
//!
//! Hooks echo the command that they refuse, and crash with their environment on
//! stderr. No list of secret formats is complete, so the main rule is about
//! origin: what came from the event or the environment is left out.

use std::env;
use std::ops::Range;

use crate::model::{Event, Json};

const MASK: &str = "[…]";
/// A long reason keeps its start, and its end, where a traceback names the error.
const HEAD_BYTES: usize = 400;
const TAIL_BYTES: usize = 200;
/// This many words in a row from the event are a quotation, however ordinary each is.
const QUOTATION_WORDS: usize = 3;
/// Words up to this long, of letters alone, are too ordinary to come from the event alone.
const ORDINARY_LETTERS: usize = 7;
const PUBLIC_VARIABLES: [&str; 8] = [
    "AI_AGENT",
    "COLORTERM",
    "HOSTNAME",
    "LANG",
    "LOGNAME",
    "TERM",
    "TERM_PROGRAM",
    "USER",
];
const SECRET_LABELS: [&str; 6] = ["key", "passwd", "password", "pwd", "secret", "token"];

pub(super) struct Scrubber {
    payload: String,
    /// The values of the variables that a hook may have been granted, longest first.
    variables: Vec<String>,
}

impl Scrubber {
    pub fn new(event: &Event, rewritten: Option<&Json>) -> Self {
        let input = event
            .tool()
            .map(|tool| tool.input())
            .filter(|input| *input != event.value());
        let mut payload = String::new();
        for text in [Some(event.value()), input, rewritten]
            .into_iter()
            .flatten()
            .flat_map(Json::texts)
        {
            payload.extend([&*text, "\n"]);
        }
        let private = env::vars_os()
            .filter(|(name, _)| !PUBLIC_VARIABLES.iter().any(|public| name == public));
        let values = private.filter_map(|(_, value)| value.into_string().ok());
        let mut variables: Vec<_> = values
            .filter(|value| value.len() >= 6 && !value.starts_with('/'))
            .collect();
        variables.sort_by_key(|value| std::cmp::Reverse(value.len()));
        Self { payload, variables }
    }

    pub fn scrub(&self, reason: &str) -> String {
        let reason = self
            .variables
            .iter()
            .fold(reason.to_owned(), |text, value| text.replace(value, MASK));
        let reason = shorten(&reason);
        let words = words(&reason);
        let mut hidden: Vec<_> = words
            .iter()
            .map(|word| self.is_private(&reason[..word.start], &reason[word.clone()]))
            .collect();
        for (start, run) in words.windows(QUOTATION_WORDS).enumerate() {
            if self.is_in_payload(&reason[run[0].start..run[QUOTATION_WORDS - 1].end]) {
                hidden[start..start + QUOTATION_WORDS].fill(true);
            }
        }

        let (mut scrubbed, mut copied) = (String::new(), 0);
        for (index, word) in words.iter().enumerate().filter(|(index, _)| hidden[*index]) {
            if index == 0 || !hidden[index - 1] {
                scrubbed.extend([&reason[copied..word.start], MASK]);
            }
            copied = word.end;
        }
        scrubbed + &reason[copied..]
    }

    fn is_in_payload(&self, text: &str) -> bool {
        memchr::memmem::find(self.payload.as_bytes(), text.as_bytes()).is_some()
    }

    fn is_private(&self, before: &str, word: &str) -> bool {
        let core = word.trim_matches(|c: char| !c.is_alphanumeric());
        let is_ordinary = core.len() < 4
            || core.len() <= ORDINARY_LETTERS
                && core.bytes().skip(1).all(|byte| byte.is_ascii_lowercase());
        is_labelled_secret(before, is_ordinary)
            || !is_ordinary && (looks_random(core) || self.is_in_payload(core))
    }
}

/// Whether what follows `before` is a value, as after `TOKEN=`, `"password": "`, `Bearer ` or `://user:`.
fn is_labelled_secret(before: &str, is_ordinary: bool) -> bool {
    let before = before.to_ascii_lowercase();
    let label = before.trim_end_matches([' ', '"', '\'', '=', ':']);
    let separator = &before[label.len()..];
    let is_assigned = separator.contains('=')
        || separator.contains(':') && (!is_ordinary || separator.ends_with(['"', '\'']));
    let is_url_user = separator == ":"
        && label
            .rsplit_once("://")
            .is_some_and(|(_, user)| !user.contains([' ', '/']));
    is_url_user
        || label.ends_with("bearer")
        || is_assigned && SECRET_LABELS.iter().any(|name| label.ends_with(name))
}

/// Whether `word` has a stretch that no person would type as a name.
fn looks_random(word: &str) -> bool {
    word.split(['/', '-', '_', '.']).any(|stretch| {
        let has = |class: fn(&u8) -> bool| stretch.as_bytes().iter().any(class);
        stretch.len() >= 32
            || stretch.len() >= 12
                && (has(u8::is_ascii_digit) || stretch.len() >= 16 && !has(u8::is_ascii_lowercase))
    })
}

fn words(text: &str) -> Vec<Range<usize>> {
    let pieces = text.split(|c: char| c.is_whitespace() || "\"'`()[]{}<>=:,;\\…".contains(c));
    let range = |word: &str| {
        let start = word.as_ptr().addr() - text.as_ptr().addr();
        start..start + word.len()
    };
    pieces.filter(|word| !word.is_empty()).map(range).collect()
}

/// Cuts between words, since half a secret would not be recognised.
fn shorten(text: &str) -> String {
    if text.len() <= HEAD_BYTES + TAIL_BYTES {
        return text.to_owned();
    }
    let head = &text[..text.floor_char_boundary(HEAD_BYTES)];
    let tail = &text[text.ceil_char_boundary(text.len() - TAIL_BYTES)..];
    let head = head.rsplit_once(char::is_whitespace).unwrap_or_default().0;
    let tail = tail.split_once(char::is_whitespace).unwrap_or_default().1;
    format!("{head} {MASK} {tail}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotations_and_secrets_go_and_the_point_stays() {
        let scrubber = Scrubber {
            payload: "mysql -phunter2 -e 'drop table users' && echo swordfish > .env".into(),
            variables: vec!["open sesame".into()],
        };
        let random = ["a1B2c3D4", "e5F6g7H8"].concat();
        let cases = [
            (
                "Use a migration, not mysql.".to_owned(),
                "Use a migration, not mysql.",
            ),
            (format!("refused: {}", scrubber.payload), "refused: […]"),
            (
                "found hunter2 and swordfish, near .env".into(),
                "found […] and […], near .env",
            ),
            ("`drop table users` loses data".into(), "`[…]` loses data"),
            (
                "login failed for open sesame".into(),
                "login failed for […]",
            ),
            (
                format!("bad credential sk-{random} here"),
                "bad credential […] here",
            ),
            (
                "API_KEY=abc {\"password\": \"pw\"}".into(),
                "API_KEY=[…] {\"password\": \"[…]\"}",
            ),
            (
                "no route to postgres://app:pw@db now".into(),
                "no route to postgres://app:[…] now",
            ),
            (
                "a private key: ask first".into(),
                "a private key: ask first",
            ),
        ];
        for (reason, expected) in cases {
            assert_eq!(scrubber.scrub(&reason), expected);
        }
    }

    #[test]
    fn a_long_reason_keeps_both_ends() {
        let scrubber = Scrubber {
            payload: String::new(),
            variables: Vec::new(),
        };
        let kept = scrubber.scrub(&format!("Traceback {} KeyError", "é frame ".repeat(500)));
        assert!(kept.len() < 620 && kept.starts_with("Traceback") && kept.ends_with("KeyError"));
    }
}
