//! Random values that are credentials because of the name before them.

use std::ops::Range;

use crate::formats::Alphabet;
use crate::randomness::Sample;
use crate::scanner::{Probe, run_end};

const SHORTEST_PASSWORD: usize = 12;
const SHORTEST_SECRET: usize = 20;
/// How far a name's value, or a program's name, is looked for.
const REACH: usize = 120;

/// The words that make a key a secret one.
const SECRET_KEYS: &[&str] = &[
    "access",
    "account",
    "api",
    "app",
    "auth",
    "encryption",
    "license",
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
    "csrfmiddleware",
    "authenticity",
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
    "publickey",
];
/// How hashes, addresses, keys meant for browsers and references start.
const PUBLIC_VALUES: &[&str] = &[
    "sha1-", "sha256", "sha384", "sha512", "pbkdf2", "0x", "pk_", "pk.", "phc_", "$", "http",
];
/// How the examples in the RFCs on HTTP authentication, OAuth and UUIDs start.
const EXAMPLE_VALUES: &[&str] = &[
    "2YotnFZFEjr1",
    "QWxhZGRpbjpv",
    "czZCaGRSa3F0",
    "dXNlcm5hbWU6cGFz",
    "550e8400-e29b",
    "123e4567-e89b",
    "tGzv3JOkF0XG",
];
/// Any other `SOME_KEY` is a secret one, unless it is one of these.
#[rustfmt::skip]
const PLAIN_KEYS: &[&str] = &[
    "anon", "cache", "client", "gpg", "host", "idempotency", "instrumentation", "object", "partition", "pgp",
    "primary", "project", "pub", "public", "publishable", "row", "search", "site", "sort", "ssh", "storage",
];
/// What may end a name, as in `API_KEY_PROD`, without changing what it holds.
const NAME_ENDINGS: &[&str] = &[
    "base",
    "dev",
    "live",
    "new",
    "old",
    "prod",
    "production",
    "staging",
    "value",
];
/// Programs whose `-p` takes a password.
const PASSWORD_PROGRAMS: &[&str] = &["login", "mariadb", "mongo", "mysql", "sshpass"];

/// After `Bearer` or `Basic`.
pub fn scheme(text: &[u8], scheme: Range<usize>) -> Option<Probe> {
    random_secret(text, scheme.end)
}

/// The signature that makes a storage URL a credential.
pub fn signature(text: &[u8], name: Range<usize>) -> Option<Probe> {
    random_value(text, name.end, 40, |byte| {
        Alphabet::Base64.has(byte) || byte == b'%'
    })
}

pub fn password(text: &[u8], name: Range<usize>) -> Option<Probe> {
    random_password(text, value_start(text, name.end)?)
}

/// `DB_PASS` or `;Pwd=`, but not `bypass`, a test's `PASS:` or the shell's `PWD`.
pub fn abbreviated_password(text: &[u8], name: Range<usize>) -> Option<Probe> {
    let is_last_part = matches!(text[..name.start], [.., b'_' | b';']);
    is_last_part.then(|| password(text, name))?
}

/// `mysql -pSECRET` or `docker login -p SECRET`.
pub fn password_option(text: &[u8], option: Range<usize>) -> Option<Probe> {
    let start = option.end
        + text[option.end..]
            .iter()
            .take(2)
            .take_while(|byte| b" '\"".contains(byte))
            .count();
    let secret = random_password(text, start)?;
    let before = &text[option.start.saturating_sub(REACH)..option.start];
    let command = before.rsplit(|byte| b"\n;&|".contains(byte)).next()?;
    let is_named = |program: &&str| {
        command
            .windows(program.len())
            .any(|word| word == program.as_bytes())
    };
    PASSWORD_PROGRAMS.iter().any(is_named).then_some(secret)
}

/// `curl -u user:SECRET`.
pub fn user_option(text: &[u8], option: Range<usize>) -> Option<Probe> {
    let colon = run_end(text, option.end, |byte| {
        Alphabet::Dotted.has(byte) || b"'\"@".contains(&byte)
    });
    (text.get(colon) == Some(&b':')).then(|| random_password(text, colon + 1))?
}

pub fn secret(text: &[u8], name: Range<usize>) -> Option<Probe> {
    let start = value_start(text, name.end)?;
    let is_prose = text[name.end..start] == *b" " && !is_option_or_header(text, name.start);
    let value = &text[start..];
    // A commit's hash in a sentence, or the fingerprint of an OpenPGP key.
    let digits = value
        .iter()
        .take(41)
        .take_while(|byte| byte.is_ascii_hexdigit())
        .count();
    if digits == 40 && (is_prose || !value[..digits].iter().any(u8::is_ascii_lowercase)) {
        return None;
    }
    let label = value
        .strip_prefix(b"base64:")
        .map_or(0, |rest| value.len() - rest.len());
    random_secret(text, start + label).or_else(|| quoted_secret(text, start))
}

/// A whole string with punctuation in it, as Django's keys have.
fn quoted_secret(text: &[u8], start: usize) -> Option<Probe> {
    let is_part = |byte: u8| byte.is_ascii_alphanumeric() || b"!@#$%^&*()-_=+".contains(&byte);
    let near = &text[..text.len().min(start + REACH)];
    let end = run_end(near, start, is_part);
    let value = &text[start..end];
    let is_secret = matches!(text[start - 1], b'"' | b'\'')
        && text.get(end) == Some(&text[start - 1])
        && value.len() >= 2 * SHORTEST_SECRET
        && !is_public(value)
        && Sample::of(value).is_random();
    is_secret.then_some(Probe::Secret(start..end))
}

pub fn key(text: &[u8], name: Range<usize>) -> Option<Probe> {
    let start = value_start(text, name.end)?;
    // A wallet's key, unlike an address, is a secret for all its `0x`.
    if text[start..].starts_with(b"0x") && follows(text, name.start, &["private"]) {
        return random_secret(text, start + 2);
    }
    let is_variable = text[..name.end].ends_with(b"_KEY");
    let is_secret = follows(text, name.start, SECRET_KEYS)
        || is_variable && !follows(text, name.start, PLAIN_KEYS);
    is_secret.then(|| secret(text, name))?
}

pub fn token(text: &[u8], name: Range<usize>) -> Option<Probe> {
    value_start(text, name.end).filter(|_| !follows(text, name.start, PLAIN_TOKENS))?;
    secret(text, name)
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

/// Whether the word that reaches `start` is an option, or a header's scheme.
fn is_option_or_header(text: &[u8], start: usize) -> bool {
    let before = &text[start.saturating_sub(REACH)..start];
    let mut words = before.rsplit(|byte| *byte == b' ');
    words.next().is_some_and(|word| word.starts_with(b"--"))
        || words.next().is_some_and(|word| word.ends_with(b":"))
}

/// Where the value starts in `name = "value"`, `"name": "value"`, `--name value` and their like.
fn value_start(text: &[u8], name_end: usize) -> Option<usize> {
    let name_end = past_ending(text, name_end);
    if text[name_end..].starts_with(b"</key>") {
        let element = run_end(text, name_end + "</key>".len(), |byte| {
            byte.is_ascii_whitespace()
        });
        return text[element..]
            .starts_with(b"<string>")
            .then_some(element + "<string>".len());
    }
    let past_gap = |start| run_end(text, start, is_gap);
    let gap_end = past_gap(name_end);
    // `("NAME", "value")`, or a field `value` on the next line.
    let continues = match [text[gap_end - 1], *text.get(gap_end)?] {
        [b'"' | b'\'', b','] | [_, b'\n'] => past_gap(gap_end + 1),
        _ => gap_end,
    };
    if continues == name_end {
        return None;
    }
    let word_end = run_end(text, continues, |byte| {
        byte.is_ascii_alphabetic() || byte == b'&'
    });
    let after_word = past_gap(word_end);
    let is_quoted = matches!(text[continues - 1], b'"' | b'\'');
    match &text[continues..word_end] {
        b"value" | b"Value" if after_word > word_end => Some(after_word),
        _ if continues > gap_end => (is_quoted && text[gap_end] == b',').then_some(continues),
        b"is" | b"str" | b"&str" | b"string" | b"String" if after_word > word_end => {
            Some(after_word)
        }
        b"for" | b"of" | b"to" => {
            let sentence = text[word_end..]
                .iter()
                .take(REACH / 2)
                .take_while(|byte| **byte != b'\n')
                .count();
            let verb = text[word_end..][..sentence]
                .windows(4)
                .position(|word| word == b" is ")?;
            Some(past_gap(word_end + verb + " is".len()))
        }
        _ => Some(gap_end),
    }
}

fn is_gap(byte: u8) -> bool {
    matches!(
        byte,
        b' ' | b'\t'
            | b'\r'
            | b'='
            | b':'
            | b'>'
            | b'"'
            | b'\''
            | b'`'
            | b'\\'
            | b']'
            | b'*'
            | b'|'
    )
}

/// Where a name ends, with a number or one of [`NAME_ENDINGS`] after it.
fn past_ending(text: &[u8], name_end: usize) -> usize {
    if text.get(name_end) != Some(&b'_') {
        return name_end;
    }
    let end = run_end(text, name_end + 1, |byte| byte.is_ascii_alphanumeric());
    let ending = &text[name_end + 1..end];
    let is_neutral = matches!(ending, [b'0'..=b'9'] | [b'V' | b'v', b'0'..=b'9'])
        || NAME_ENDINGS
            .iter()
            .any(|known| ending.eq_ignore_ascii_case(known.as_bytes()));
    if is_neutral { end } else { name_end }
}

fn random_secret(text: &[u8], start: usize) -> Option<Probe> {
    random_value(text, start, SHORTEST_SECRET, |byte| {
        Alphabet::Base64.has(byte)
    })
}

fn random_password(text: &[u8], start: usize) -> Option<Probe> {
    // In the query of a URL, `&` starts the next parameter.
    let mut before = text[..start].iter().rev().take(24);
    let before_name = before.find(|&&byte| !Alphabet::Url.has(byte) && byte != b'=');
    let in_query = matches!(before_name, Some(b'?' | b'&'));
    let is_part = |byte: u8| match byte {
        b'"' | b'\'' | b'`' | b'\\' | b';' | b',' | b'|' => false,
        b'<' | b'>' | b'(' | b')' | b'[' | b']' | b'{' | b'}' => false,
        b'&' => !in_query,
        _ => byte.is_ascii_graphic(),
    };
    random_value(text, start, SHORTEST_PASSWORD, is_part)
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
    let is_code = matches!(
        text[end..],
        [b'(' | b'[' | b'{', ..] | [b'<', b'A'..=b'z', ..]
    );
    let is_secret = value.len() >= shortest
        && !is_code
        && !is_public(value)
        && !is_web_token(value)
        && Sample::of(value).is_random();
    is_secret.then(|| Probe::Secret(start..run_end(text, end, is_part)))
}

fn is_public(value: &[u8]) -> bool {
    let mut starts = PUBLIC_VALUES.iter().chain(EXAMPLE_VALUES);
    starts.any(|start| value.starts_with(start.as_bytes()))
}

/// These have a rule of their own, which knows the examples.
fn is_web_token(value: &[u8]) -> bool {
    let is_cut_short = value.ends_with(b"...") || value.len() <= 40;
    value.starts_with(b"eyJ") && (is_cut_short || value.windows(3).any(|bytes| bytes == b".ey"))
}
