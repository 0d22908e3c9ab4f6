//! Keeping other people's text bounded and inert.

use std::any::Any;
use std::borrow::Cow;

/// Bytes as text, with what is not UTF-8 replaced. Valid text is not copied.
pub(crate) fn decode(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into())
}

/// `text` without the byte-order mark that some editors put first.
pub(crate) fn without_bom(mut text: String) -> String {
    if text.starts_with('\u{feff}') {
        text.remove(0);
    }
    text
}

/// `text` on one line, with all that a terminal would act on shown as an escape.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    escape(text, is_active)
}

/// Like [`printable`], but line feeds and tabs stay.
pub(crate) fn printable_lines(text: &str) -> Cow<'_, str> {
    escape(text, |c| is_active(c) && !matches!(c, '\n' | '\t'))
}

/// Controls, line separators, and the marks that hide or reorder text.
fn is_active(c: char) -> bool {
    c.is_control()
        || matches!(
            c,
            '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}'
        )
        || matches!(c, '\u{2060}'..='\u{2069}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}')
}

fn escape(text: &str, needs_escape: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(&needs_escape) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if needs_escape(c) {
            escaped.extend(c.escape_default());
        } else {
            escaped.push(c);
        }
    }
    Cow::Owned(escaped)
}

/// `text` in at most `limit` bytes, ending in a mark if it was cut.
pub(crate) fn clip(mut text: String, limit: usize) -> String {
    if text.len() > limit {
        let mark = format!(" [cut from {} bytes]", text.len());
        text.truncate(text.floor_char_boundary(limit.saturating_sub(mark.len())));
        text.push_str(&mark);
    }
    text
}

/// What a panic said.
pub(crate) fn panic_message(panic: &(dyn Any + Send)) -> &str {
    let owned = panic.downcast_ref::<String>().map(String::as_str);
    owned
        .or(panic.downcast_ref::<&str>().copied())
        .unwrap_or("no message")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_stay_text() {
        assert_eq!(printable("a\x1b[2J\n\u{202e}é"), r"a\u{1b}[2J\n\u{202e}é");
        assert_eq!(printable_lines("a\r\n\tb"), "a\\r\n\tb");
    }

    #[test]
    fn a_cut_is_marked_and_fits() {
        let clipped = clip("é".repeat(100), 50);
        assert!(clipped.len() <= 50 && clipped.ends_with("é [cut from 200 bytes]"));
        assert_eq!(clip("short".into(), 50), "short");
    }
}
