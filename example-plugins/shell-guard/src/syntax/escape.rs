//! C-style backslash escapes, as in `$'…'`, `printf` and most languages' strings.

use std::iter::Peekable;
use std::str::Chars;

/// Decodes the escapes in `text`. An unknown one is kept as it is.
pub(crate) fn unescape(text: &str) -> String {
    let mut decoded = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(char) = chars.next() {
        if char != '\\' {
            decoded.push(char);
        } else if let Some(octal) = number(&mut chars, 8, 3) {
            decoded.push(octal);
        } else {
            match chars.next() {
                Some('n') => decoded.push('\n'),
                Some('r') => decoded.push('\r'),
                Some('t') => decoded.push('\t'),
                Some('x') => decoded.extend(number(&mut chars, 16, 2)),
                Some('u') => decoded.extend(number(&mut chars, 16, 4)),
                Some('U') => decoded.extend(number(&mut chars, 16, 8)),
                Some(char @ ('\\' | '\'' | '"')) => decoded.push(char),
                other => decoded.extend(std::iter::once('\\').chain(other)),
            }
        }
    }
    decoded
}

/// The character whose code is the next one to `most` digits.
fn number(chars: &mut Peekable<Chars>, radix: u32, most: usize) -> Option<char> {
    let code = std::iter::from_fn(|| chars.next_if(|char| char.is_digit(radix))?.to_digit(radix))
        .take(most)
        .reduce(|code, digit| code * radix + digit)?;
    Some(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER))
}
