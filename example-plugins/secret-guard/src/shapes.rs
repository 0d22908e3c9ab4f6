//! Credentials that are known by their structure or by the words before them.

use std::ops::Range;

use crate::formats::{Alphabet, rule};
use crate::randomness::Sample;
use crate::scanner::{Probe, Rule, run_end, starts_word};

pub const PRIVATE_KEY: Rule = rule("private-key", "a private key");
const PASSWORD: Rule = rule("password", "a password");
const NAMED: Rule = rule("named-secret", "a random value that is named as a secret");

/// A function that examines the text around any of some anchors, in any letter case.
pub struct Shape {
    pub rule: Rule,
    pub anchors: &'static [&'static str],
    pub probe: fn(&[u8], Range<usize>) -> Option<Probe>,
}

/// The shapes of one rule stay together.
#[rustfmt::skip]
pub static SHAPES: &[Shape] = &[
    Shape { rule: PRIVATE_KEY, anchors: &["BEGIN "], probe: private_key },
    Shape { rule: rule("jwt", "a signed web token"), anchors: &["eyJ"], probe: web_token },
    Shape { rule: rule("url-password", "a URL with a password"), anchors: &["://"], probe: url_password },
    Shape { rule: rule("authorization", "an HTTP credential"), anchors: &["Bearer ", "Basic "], probe: authorization },
    Shape { rule: PASSWORD, anchors: &["password", "passwd", "passphrase"], probe: password },
    Shape { rule: NAMED, anchors: &["secret", "key_base"], probe: named_secret },
    Shape { rule: NAMED, anchors: &["key"], probe: named_key },
    Shape { rule: NAMED, anchors: &["token"], probe: named_token },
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
/// The words that make a key a secret one.
const SECRET_KEYS: &[&str] = &[
    "access",
    "account",
    "api",
    "app",
    "auth",
    "encryption",
    "master",
    "private",
    "secret",
    "signing",
    "subscription",
];
/// The words that make a token a bookmark or a nonce, which the model must pass on.
const PLAIN_TOKENS: &[&str] = &[
    "client",
    "continuation",
    "csrf",
    "cursor",
    "idempotency",
    "next",
    "page",
    "pagination",
    "paging",
    "request",
    "resume",
    "starting",
    "sync",
    "verification",
    "xsrf",
    "forward",
    "backward",
    "change",
];
/// How hashes, addresses, keys meant for browsers and references start.
const PUBLIC_VALUES: &[&str] = &[
    "sha1-", "sha256", "sha384", "sha512", "0x", "pk_", "pk.", "phc_", "$", "http",
];
/// How the examples in the RFCs on HTTP authentication and OAuth start.
const EXAMPLE_VALUES: &[&str] = &[
    "2YotnFZFEjr1",
    "QWxhZGRpbjpv",
    "czZCaGRSa3F0",
    "dXNlcm5hbWU6cGFz",
    "tGzv3JOkF0XG",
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
    let authority = &text[anchor.end..end];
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

fn authorization(text: &[u8], scheme: Range<usize>) -> Option<Probe> {
    random_value(text, scheme.end, 20, |byte| Alphabet::Base64.has(byte))
}

fn password(text: &[u8], name: Range<usize>) -> Option<Probe> {
    let is_part = |byte: u8| byte.is_ascii_graphic() && !b"\"'`\\;,<>()[]{}|".contains(&byte);
    random_value(text, value_start(text, name.end)?, 12, is_part)
}

fn named_secret(text: &[u8], name: Range<usize>) -> Option<Probe> {
    random_value(text, value_start(text, name.end)?, 20, |byte| {
        Alphabet::Base64.has(byte)
    })
}

fn named_key(text: &[u8], name: Range<usize>) -> Option<Probe> {
    value_start(text, name.end).filter(|_| follows(text, name.start, SECRET_KEYS))?;
    named_secret(text, name)
}

fn named_token(text: &[u8], name: Range<usize>) -> Option<Probe> {
    value_start(text, name.end).filter(|_| !follows(text, name.start, PLAIN_TOKENS))?;
    named_secret(text, name)
}

/// Whether one of `words` comes just before `start`, in any style of naming.
fn follows(text: &[u8], start: usize, words: &[&str]) -> bool {
    let before = match &text[..start] {
        [before @ .., b'_' | b'-' | b' ' | b'.'] | before => before,
    };
    words.iter().any(|word| {
        before[before.len().saturating_sub(word.len())..].eq_ignore_ascii_case(word.as_bytes())
    })
}

/// Where the value starts in `name = "value"`, `"name": "value"`, `--name value` and their like.
fn value_start(text: &[u8], name_end: usize) -> Option<usize> {
    let end = run_end(text, name_end, |byte| {
        matches!(
            byte,
            b' ' | b'\t' | b'=' | b':' | b'>' | b'"' | b'\'' | b'`' | b'\\' | b']'
        )
    });
    let end = match text[end..] {
        [b'i', b's', b' ' | b':', ..] if end > name_end => {
            run_end(text, end + 2, |byte| b" :\"'`".contains(&byte))
        }
        _ => end,
    };
    (end > name_end).then_some(end)
}

fn random_value(
    text: &[u8],
    start: usize,
    shortest: usize,
    is_part: impl Fn(u8) -> bool,
) -> Option<Probe> {
    // What is no secret is scanned again, since it may hold one with a prefix.
    // Stopping where another value could start keeps that linear.
    let end = run_end(text, start, |byte| {
        is_part(byte) && !matches!(byte, b'=' | b':')
    });
    let value = &text[start..end];
    let is_secret = value.len() >= shortest
        && !matches!(text.get(end), Some(b'(' | b'[' | b'{' | b'<'))
        && !(PUBLIC_VALUES.iter().chain(EXAMPLE_VALUES))
            .any(|public| value.starts_with(public.as_bytes()))
        && !is_web_token(value)
        && Sample::of(value).is_random();
    is_secret.then(|| Probe::Secret(start..run_end(text, end, is_part)))
}

/// These have a rule of their own, which knows the examples.
fn is_web_token(value: &[u8]) -> bool {
    value.starts_with(b"eyJ") && value.windows(3).any(|bytes| bytes == b".ey")
}
