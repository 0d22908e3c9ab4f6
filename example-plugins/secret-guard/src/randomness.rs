//! Tells generated values from the ones that people type.

/// How much of a value is judged.
const SAMPLE_BYTES: usize = 256;

/// Words that are too long to turn up in a random value by chance.
const LONG_WORDS: &[&str] = &[
    "changeme",
    "deadbeef",
    "dummy",
    "example",
    "notreal",
    "passw",
    "placeholder",
    "redacted",
    "sample",
    "ssw0rd",
    "xxxxx",
];
/// Words that count only at the start, or after a separator.
const SHORT_WORDS: &[&str] = &["demo", "fake", "here", "mock", "test", "your"];

/// The start of a value, measured.
pub struct Sample<'a> {
    bytes: &'a [u8],
    /// How often the kind of character changes, other than at a separator or
    /// after a capital. That is rare in names, and nearly half of a random value.
    pub changes: usize,
    /// How many characters repeat the one before, or count on from it.
    predictable: usize,
}

#[derive(PartialEq)]
enum Kind {
    Lower,
    Upper,
    Digit,
    Separator,
    Symbol,
}

fn kind(byte: u8) -> Kind {
    match byte {
        b'a'..=b'z' => Kind::Lower,
        b'A'..=b'Z' => Kind::Upper,
        b'0'..=b'9' => Kind::Digit,
        b'-' | b'_' | b'.' | b'/' | b':' => Kind::Separator,
        _ => Kind::Symbol,
    }
}

impl<'a> Sample<'a> {
    pub fn of(value: &'a [u8]) -> Self {
        let bytes = &value[..value.len().min(SAMPLE_BYTES)];
        let mut sample = Self {
            bytes,
            changes: 0,
            predictable: 0,
        };
        for &[before, byte] in bytes.array_windows() {
            sample.predictable += usize::from(byte.wrapping_sub(before) <= 1);
            sample.changes += match (kind(before), kind(byte)) {
                (Kind::Upper, Kind::Lower) | (Kind::Separator, _) | (_, Kind::Separator) => 0,
                (before, kind) => usize::from(before != kind),
            };
        }
        sample
    }

    /// Whether someone made the value up for an example.
    pub fn is_placeholder(&self) -> bool {
        let distinct = self
            .bytes
            .iter()
            .fold(0_u128, |seen, byte| seen | 1 << (byte & 0x7f));
        distinct.count_ones() < 5
            || self.predictable * 2 > self.bytes.len()
            || self.has_telling_word()
    }

    /// Whether the value is random enough to be a secret with no prefix to say so.
    pub fn is_random(&self) -> bool {
        // A name in camel case changes often too, but seldom has digits.
        let one_in = if self.bytes.iter().any(u8::is_ascii_digit) {
            4
        } else {
            3
        };
        self.changes * one_in >= self.bytes.len() && !self.is_placeholder()
    }

    fn has_telling_word(&self) -> bool {
        let has_at = |start: usize, word: &str| {
            self.bytes[start] | 0x20 == word.as_bytes()[0]
                && self.bytes[start..]
                    .get(..word.len())
                    .is_some_and(|here| here.eq_ignore_ascii_case(word.as_bytes()))
        };
        (0..self.bytes.len()).any(|start| {
            let starts_part = start == 0 || kind(self.bytes[start - 1]) == Kind::Separator;
            LONG_WORDS.iter().any(|word| has_at(start, word))
                || starts_part && SHORT_WORDS.iter().any(|word| has_at(start, word))
        })
    }
}
