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
    "private",
    "redacted",
    "sample",
    "secret",
    "secur",
    "ssword",
    "strong",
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
    /// How many count on from the one before that, as in `a1b2c3`.
    interleaved: usize,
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
            interleaved: 0,
        };
        for &[before, byte] in bytes.array_windows() {
            sample.predictable += usize::from(step(before, byte) <= 1);
            sample.changes += match (kind(before), kind(byte)) {
                (Kind::Upper, Kind::Lower) | (Kind::Separator, _) | (_, Kind::Separator) => 0,
                (before, kind) => usize::from(before != kind),
            };
        }
        sample.interleaved = bytes
            .array_windows()
            .filter(|&&[first, _, third]| step(first, third) == 1)
            .count();
        sample
    }

    /// Whether someone made the value up for an example.
    pub fn is_placeholder(&self) -> bool {
        let distinct = self
            .bytes
            .iter()
            .fold(0_u128, |seen, byte| seen | 1 << (byte & 0x7f));
        distinct.count_ones() < 5
            || self.predictable.max(self.interleaved) * 2 > self.bytes.len()
            || self.has_telling_word()
    }

    /// Whether the value is random enough to be a secret with no prefix to say so.
    pub fn is_random(&self) -> bool {
        let length = self.bytes.len();
        let count = |wanted: Kind| {
            self.bytes
                .iter()
                .filter(|&&byte| kind(byte) == wanted)
                .count()
        };
        let is_mixed = count(Kind::Upper) * 5 >= length && count(Kind::Lower) * 5 >= length
            || count(Kind::Digit) >= 3 && length >= 24;
        // A name in camel case changes often too, but seldom has digits.
        let changes_often = self.changes * if count(Kind::Digit) > 0 { 4 } else { 3 } >= length;
        let changes_somewhat =
            is_mixed && count(Kind::Separator) * 12 <= length && self.changes * 7 >= length;
        let is_uuid = length == 36 && [8, 13, 18, 23].iter().all(|&at| self.bytes[at] == b'-');
        let changes_somewhat = changes_somewhat || is_uuid && self.changes >= 3;
        let in_words = || self.letters_in_words();
        (changes_often && in_words() * 5 < length * 3
            || changes_somewhat && in_words() * 3 < length)
            && !self.is_placeholder()
    }

    /// How many letters are in parts that could be English words.
    fn letters_in_words(&self) -> usize {
        let is_word = |part: &&[u8]| {
            let is_vowel = |byte: &u8| b"aeiouy".contains(&byte.to_ascii_lowercase());
            part.len() >= 3
                && part.iter().filter(|byte| is_vowel(byte)).count() * 4 >= part.len()
                && part.split(is_vowel).all(|consonants| consonants.len() <= 3)
                && !part.iter().any(|byte| b"jqz".contains(byte))
        };
        let continues =
            |before: &u8, byte: &u8| before.is_ascii_alphabetic() && byte.is_ascii_lowercase();
        self.bytes
            .chunk_by(continues)
            .filter(is_word)
            .map(<[u8]>::len)
            .sum()
    }

    fn has_telling_word(&self) -> bool {
        let letters: Vec<_> = self.bytes.iter().copied().map(letter).collect();
        let has_at = |start: usize, word: &str| {
            letters[start] == word.as_bytes()[0] && letters[start..].starts_with(word.as_bytes())
        };
        (0..self.bytes.len()).any(|start| {
            let starts_part = start == 0 || kind(self.bytes[start - 1]) == Kind::Separator;
            LONG_WORDS.iter().any(|word| has_at(start, word))
                || starts_part && SHORT_WORDS.iter().any(|word| has_at(start, word))
        })
    }
}

/// How far `to` comes after `from`, in either letter case.
fn step(from: u8, to: u8) -> u8 {
    to.to_ascii_lowercase()
        .wrapping_sub(from.to_ascii_lowercase())
}

/// The letter that `byte` stands for in a word such as `P@ssw0rd`.
fn letter(byte: u8) -> u8 {
    match byte {
        b'0' => b'o',
        b'3' => b'e',
        b'@' => b'a',
        b'$' => b's',
        _ => byte.to_ascii_lowercase(),
    }
}
