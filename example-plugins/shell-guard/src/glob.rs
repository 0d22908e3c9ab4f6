//! Shell patterns.

/// Whether `pattern`, with its `*`, `?` and `[…]`, matches all of `text`.
pub(crate) fn matches(pattern: &str, text: &str) -> bool {
    let (mut pattern, mut text) = (pattern.as_bytes(), text.as_bytes());
    let mut last_star = None;
    while let Some((&byte, after)) = text.split_first() {
        if let [b'*', rest @ ..] = pattern {
            pattern = rest;
            last_star = Some((rest, after));
        } else if let Some(rest) = match_one(pattern, byte) {
            (pattern, text) = (rest, after);
        } else if let Some((rest, resume)) = last_star {
            (pattern, text) = (rest, resume);
            last_star = resume.get(1..).map(|next| (rest, next));
        } else {
            return false;
        }
    }
    pattern.iter().all(|&byte| byte == b'*')
}

/// Whether `pattern` matches the file `name`. Wildcards skip a leading dot.
pub(crate) fn matches_file(pattern: &str, name: &str) -> bool {
    pattern == name
        || (pattern.starts_with('.') || !name.starts_with('.')) && matches(pattern, name)
}

/// Whether `pattern` picks out nothing in particular, like `*` or `?*`.
pub(crate) fn matches_everything(pattern: &str) -> bool {
    ["src", "README.md"]
        .iter()
        .all(|name| matches(pattern, name))
}

/// Whether `text` has a wildcard.
pub(crate) fn is_pattern(text: &str) -> bool {
    text.bytes().any(|byte| matches!(byte, b'*' | b'?' | b'['))
}

/// What is left of `pattern` after its first element, if that matches `byte`.
fn match_one(pattern: &[u8], byte: u8) -> Option<&[u8]> {
    const LONGEST_SET: usize = 64;
    let (&first, rest) = pattern.split_first()?;
    if first == b'['
        && let Some(end) = rest
            .iter()
            .take(LONGEST_SET)
            .skip(1)
            .position(|&byte| byte == b']')
    {
        let found = match &rest[..=end] {
            [b'!' | b'^', set @ ..] => !in_set(set, byte),
            set => in_set(set, byte),
        };
        return found.then(|| &rest[end + 2..]);
    }
    (first == b'?' || first == byte).then_some(rest)
}

fn in_set(set: &[u8], byte: u8) -> bool {
    set.contains(&byte)
        || set
            .windows(3)
            .any(|range| range[1] == b'-' && (range[0]..=range[2]).contains(&byte))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wildcards_and_sets() {
        for (pattern, text) in [
            ("*", ""),
            ("a*c", "abbc"),
            (".[!.]*", ".git"),
            ("[a-c]?", "bx"),
        ] {
            assert!(matches(pattern, text), "{pattern} {text}");
        }
        for (pattern, text) in [
            ("a*c", "abcd"),
            ("?", ""),
            ("[!a]", "a"),
            ("[", "a"),
            ("*a", "b"),
        ] {
            assert!(!matches(pattern, text), "{pattern} {text}");
        }
    }

    #[test]
    fn hidden_files_need_their_dot() {
        assert!(!matches_file("*", ".git"));
        assert!(matches_file(".*", ".git"));
    }
}
