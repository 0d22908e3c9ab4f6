//! Finding JSON objects in output that may be anything.

use serde_json::Deserializer;
use serde_json::value::RawValue;

use crate::model::Json;

/// Each `{` that turns out not to start an object costs a scan. Together those
/// may cover the text this many times, which keeps the search linear.
const RESCANS: usize = 8;

/// How much an object looks like the handler's own reply, rather than
/// something that it quoted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Placement {
    /// It shares a line with other text.
    Inline,
    /// It has its lines to itself.
    OwnLines,
    /// It is all the output.
    Alone,
}

/// The wanted objects in some output, and the text that is no object.
pub(super) struct Scan<'a> {
    pub objects: Vec<(Json, Placement)>,
    pub between: Vec<&'a str>,
}

impl<'a> Scan<'a> {
    pub(super) fn of(text: &'a str, wanted: impl Fn(&Json, Placement) -> bool) -> Self {
        let mut scan = Self {
            objects: Vec::new(),
            between: Vec::new(),
        };
        let mut budget = RESCANS * text.len();
        let mut end = 0;
        for (start, _) in text.match_indices('{') {
            if start < end || budget == 0 {
                continue;
            }
            let mut values = Deserializer::from_str(&text[start..]).into_iter::<&RawValue>();
            let object = values.next().and_then(Result::ok);
            match object.and_then(|object| Json::parse(object.get()).ok()) {
                Some(object) => {
                    scan.between
                        .extend((end < start).then(|| &text[end..start]));
                    end = start + values.byte_offset();
                    let placement = placement(&text[..start], &text[end..]);
                    if wanted(&object, placement) {
                        scan.objects.push((object, placement));
                    }
                }
                None => budget = budget.saturating_sub(failed_after(&text[start..])),
            }
        }
        scan.between.push(&text[end..]);
        scan
    }
}

fn placement(before: &str, after: &str) -> Placement {
    let blank = [' ', '\t', '\r'];
    let (before, after) = (
        before.trim_end_matches(blank),
        after.trim_start_matches(blank),
    );
    if before.is_empty() && after.is_empty() {
        Placement::Alone
    } else if (before.is_empty() || before.ends_with('\n'))
        && (after.is_empty() || after.starts_with('\n'))
    {
        Placement::OwnLines
    } else {
        Placement::Inline
    }
}

/// How far a parser gets into `text` before it gives up.
fn failed_after(text: &str) -> usize {
    let mut rest = text.as_bytes();
    let _ = serde_json::from_reader::<_, serde::de::IgnoredAny>(&mut rest);
    text.len() - rest.len()
}

/// The values that `key` is given in JSON too broken to parse, as far as they
/// can be told, with quotes of either kind or none. Each runs to the end of `text`.
pub(super) fn loose_values<'a>(text: &'a str, key: &str) -> impl Iterator<Item = &'a str> {
    let quotes = ['"', '\''];
    text.match_indices(key).filter_map(move |(at, key)| {
        let before = text[..at].trim_end_matches(quotes);
        let lacks_comma = text.starts_with('{') && before.len() < at;
        let opens_field = lacks_comma || before.trim_end().ends_with(['{', ',']);
        let rest = text[at + key.len()..]
            .trim_start_matches(quotes)
            .trim_start();
        let value = rest.strip_prefix(':').filter(|_| opens_field)?.trim_start();
        Some(value.trim_start_matches(quotes))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_objects_among_stray_braces_and_quotes() {
        let scan = Scan::of(
            "it's \"{ odd\n{\"a\":\"}\"}\nsee {\"b\":1} {\"c\":",
            |_, _| true,
        );
        let found = scan.objects.iter().map(|(json, at)| (json.as_str(), *at));
        let expected = [
            ("{\"a\":\"}\"}", Placement::OwnLines),
            ("{\"b\":1}", Placement::Inline),
        ];
        assert_eq!(found.collect::<Vec<_>>(), expected);
    }

    #[test]
    fn unclosed_nesting_is_given_up_on() {
        assert!(
            Scan::of(&"{\"a\":".repeat(100_000), |_, _| true)
                .objects
                .is_empty()
        );
    }
}
