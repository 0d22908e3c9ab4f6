//! Text that is only partly known.
//!
//! What the guard cannot know stays in a string as one control character, so
//! that the string can be joined, split and parsed again like any other. A
//! command gains nothing by containing these characters itself: each stands for
//! a set of texts that includes the character.

/// Any text at all.
pub(crate) const UNKNOWN: &str = "\u{1}";
/// Any text, from the network.
pub(crate) const DOWNLOAD: &str = "\u{2}";
/// Any text, out of a decoder such as `base64 -d`.
pub(crate) const DECODED: &str = "\u{3}";
/// Some ordinary part of a file name, such as a date or a process id.
pub(crate) const NAME: &str = "\u{4}";
/// Starts a path component that a search such as `find` matched at any depth.
pub(crate) const FOUND: &str = "\u{5}";
/// Separates the items of a list. No shell string can contain it.
pub(crate) const SEPARATOR: &str = "\0";

/// Where the first `wanted` byte is. The compiler tests each block of 16 with SIMD.
pub(crate) fn position(text: &str, wanted: impl Fn(u8) -> bool) -> Option<usize> {
    let is_clear = |block: &&[u8; 16]| {
        !block
            .iter()
            .fold(false, |found, &byte| found | wanted(byte))
    };
    let start = 16
        * text
            .as_bytes()
            .as_chunks()
            .0
            .iter()
            .take_while(is_clear)
            .count();
    Some(
        start
            + text.as_bytes()[start..]
                .iter()
                .position(|&byte| wanted(byte))?,
    )
}

/// Where the first part of `text` is that could be anything.
pub(crate) fn first_unknown(text: &str) -> Option<usize> {
    position(text, is_unknown_mark)
}

/// Whether `byte` stands for any text at all.
pub(crate) fn is_unknown_mark(byte: u8) -> bool {
    (1..=3).contains(&byte)
}

/// Whether a part of `text` could be anything.
pub(crate) fn is_unknown(text: &str) -> bool {
    first_unknown(text).is_some()
}

/// The last component of a path.
pub(crate) fn base_name(path: &str) -> &str {
    path.trim_end_matches('/')
        .rsplit('/')
        .next()
        .unwrap_or_default()
}

/// Whether `word` is one of the space-separated `words`.
pub(crate) fn is_among(word: &str, words: &str) -> bool {
    let mut candidates = words.as_bytes().split(|&byte| byte == b' ');
    !word.is_empty() && candidates.any(|candidate| candidate == word.as_bytes())
}

/// Borrows each of `words`.
pub(crate) fn borrowed(words: &[String]) -> Vec<&str> {
    words.iter().map(String::as_str).collect()
}

/// `text` as one word of shell source.
pub(crate) fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// A short, printable form of `text` for a reason.
pub(crate) fn shown(text: &str) -> String {
    const LONGEST: usize = 120;
    let mut chars = text.chars().filter(|&char| !FOUND.starts_with(char));
    let printable = |char: char| if char.is_control() { '…' } else { char };
    let mut shown: String = chars.by_ref().take(LONGEST).map(printable).collect();
    shown.extend(chars.next().map(|_| '…'));
    shown
}
