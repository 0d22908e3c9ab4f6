//! Credentials that are known by their structure, and the list of all that have no prefix.

use std::ops::Range;

use crate::formats::{Alphabet, SERVICE, rule};
use crate::named;
use crate::randomness::Sample;
use crate::scanner::{Probe, Rule, run_end, starts_word};

pub const PRIVATE_KEY: Rule = rule("private-key", "a private key");
const AUTHORIZATION: Rule = rule("authorization", "an HTTP credential");
const PASSWORD: Rule = rule("password", "a password");
const NAMED: Rule = rule("named-secret", "a random value that is named as a secret");

/// A function that examines the text around any of some anchors, in any letter case.
pub struct Shape {
    pub rule: Rule,
    pub anchors: &'static [&'static str],
    pub probe: fn(&[u8], Range<usize>) -> Option<Probe>,
}

#[rustfmt::skip]
pub static SHAPES: &[Shape] = &[
    Shape { rule: PRIVATE_KEY, anchors: &["BEGIN "], probe: private_key },
    Shape { rule: rule("jwt", "a signed web token"), anchors: &["eyJ"], probe: web_token },
    Shape { rule: rule("url-password", "a URL with a password"), anchors: &["://"], probe: url_password },
    Shape { rule: SERVICE, anchors: &["8Q~"], probe: entra_secret },
    Shape { rule: AUTHORIZATION, anchors: &["Bearer ", "Basic "], probe: named::scheme },
    Shape { rule: AUTHORIZATION, anchors: &["auth\""], probe: named::secret },
    Shape { rule: AUTHORIZATION, anchors: &["&sig="], probe: named::signature },
    Shape { rule: PASSWORD, anchors: &["password", "passwd", "passphrase", "identified by"], probe: named::password },
    Shape { rule: PASSWORD, anchors: &["pass", "pwd"], probe: named::abbreviated_password },
    Shape { rule: PASSWORD, anchors: &[" -p"], probe: named::password_option },
    Shape { rule: PASSWORD, anchors: &[" -u ", "--user "], probe: named::user_option },
    Shape { rule: NAMED, anchors: &["secret"], probe: named::secret },
    Shape { rule: NAMED, anchors: &["key"], probe: named::key },
    Shape { rule: NAMED, anchors: &["token"], probe: named::token },
];

/// The shortest line of a private key's body that counts.
const KEY_LINE_BYTES: usize = 40;
/// How much may lie between two such lines: headers, escapes, line numbers or file names.
const KEY_GAP_BYTES: usize = 256;
/// Encoded claims of the tokens that documentation shows.
const EXAMPLE_CLAIMS: &[&[u8]] = &[
    b"eyJzdWIiOiIxMjM0NTY3ODkwI",
    b"eyJpc3MiOiJzdXBhYmFzZS1kZW1v",
    b"eyJpc3MiOiJqb2Ui",
    b"eyJzb21lIjoicGF5bG9hZC",
];

/// A PEM or OpenPGP block with a body. Its end may have been cut off.
fn private_key(text: &[u8], begin: Range<usize>) -> Option<Probe> {
    if !text[..begin.start].ends_with(b"-----") {
        return None;
    }
    let label_end = run_end(text, begin.end, |byte| {
        byte.is_ascii_uppercase() || byte == b' '
    });
    let label = &text[begin.end..label_end];
    if !label
        .strip_suffix(b" BLOCK")
        .unwrap_or(label)
        .ends_with(b"PRIVATE KEY")
    {
        return Some(Probe::SkipTo(label_end));
    }

    let is_base64 = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=');
    let mut position = run_end(text, label_end, |byte| byte == b'-');
    let mut end = position;
    let mut has_body = false;
    while position < text.len().min(end + KEY_GAP_BYTES) {
        if text[position..].starts_with(b"-----") {
            if text[position..].starts_with(b"-----END ") {
                end = run_end(text, position, |byte| {
                    byte.is_ascii_uppercase() || matches!(byte, b' ' | b'-')
                });
            }
            break;
        }
        let line = position..run_end(text, position, is_base64);
        position = line.end.max(position + 1);
        if line.len() >= KEY_LINE_BYTES {
            has_body = has_body || Sample::of(&text[line]).changes >= 8;
            end = position;
        }
    }
    Some(if has_body {
        Probe::Secret(begin.start - 5..end)
    } else {
        Probe::SkipTo(end)
    })
}

/// A header, claims and a signature, with dots between them.
fn web_token(text: &[u8], anchor: Range<usize>) -> Option<Probe> {
    if &text[anchor.clone()] != b"eyJ" || !starts_word(text, anchor.start) {
        return None;
    }
    let part_end = |start| run_end(text, start, |byte| Alphabet::Url.has(byte));
    let part_after =
        |end: usize| (text.get(end) == Some(&b'.')).then(|| end + 1..part_end(end + 1));
    let header_end = part_end(anchor.start);
    let secret = part_after(header_end).and_then(|claims| {
        let signature = part_after(claims.end)?;
        let claims = &text[claims];
        let is_real = claims.starts_with(b"ey")
            && !EXAMPLE_CLAIMS
                .iter()
                .any(|example| claims.starts_with(example))
            && signature.len() >= 20
            && !Sample::of(&text[signature.clone()]).is_placeholder();
        is_real.then_some(Probe::Secret(anchor.start..signature.end))
    });
    secret.or(Some(Probe::SkipTo(header_end)))
}

/// The password in `scheme://user:password@host`.
fn url_password(text: &[u8], anchor: Range<usize>) -> Option<Probe> {
    let end = run_end(text, anchor.end, |byte| {
        byte.is_ascii_graphic() && !b"/?\"'`<>\\,".contains(&byte)
    });
    // A password in base64 can hold a slash, which many clients accept as it is.
    let base64_end = run_end(text, end, |byte| Alphabet::Base64.has(byte));
    let has_slash = text[..base64_end].ends_with(b"=") && text.get(base64_end) == Some(&b'@');
    let authority = &text[anchor.end..if has_slash { base64_end + 1 } else { end }];
    let at = authority.iter().rposition(|byte| *byte == b'@')?;
    let colon = authority[..at].iter().position(|byte| *byte == b':')?;
    let password = &authority[colon + 1..at];
    let is_template =
        || password.starts_with(b"$") || password.iter().any(|byte| b"{}[]()".contains(byte));
    let sample = Sample::of(password);
    let is_real =
        password.len() >= 8 && sample.changes >= 3 && !is_template() && !sample.is_placeholder();
    is_real.then_some(Probe::Secret(anchor.end + colon + 1..anchor.end + at))
}

/// A Microsoft Entra client secret, whose mark comes after three random characters.
fn entra_secret(text: &[u8], mark: Range<usize>) -> Option<Probe> {
    let start = mark.start.checked_sub(3)?;
    let is_part = |byte: u8| Alphabet::Dotted.has(byte) || byte == b'~';
    let end = run_end(text, start, is_part);
    let is_real =
        end - start == 40 && starts_word(text, start) && Sample::of(&text[start..end]).is_random();
    Some(if is_real {
        Probe::Secret(start..end)
    } else {
        Probe::SkipTo(end)
    })
}
