//! A settings file as a JSON value, and the smallest edit that gives it another.
//!
//! Callers change values and never text. Whatever they leave equal keeps its
//! place, spelling and comments.

mod json;
mod toml;

use std::ops::Range;
use std::path::Path;

use serde_json::{Map, Value};
use similar::{Algorithm, DiffTag};

use super::InstallError;

/// The top level of a settings file.
pub(super) type Settings = Map<String, Value>;

pub(super) const BOM: &str = "\u{feff}";

fn is_toml(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension == "toml")
}

fn unreadable(path: &Path, cause: String) -> InstallError {
    InstallError::Unreadable {
        path: path.to_owned(),
        cause,
    }
}

/// The settings in `text`, which came from `path`. A blank file has none.
pub(super) fn parse(path: &Path, text: &str) -> Result<Settings, InstallError> {
    let body = text.trim_start_matches(BOM);
    let parsed = if body.trim().is_empty() {
        Ok(Settings::new())
    } else if is_toml(path) {
        toml::parse(body)
    } else {
        json::parse(body)
    };
    parsed.map_err(|cause| unreadable(path, cause))
}

/// `text`, edited so that it holds `wanted`.
pub(super) fn rewrite(path: &Path, text: &str, wanted: &Settings) -> Result<String, InstallError> {
    let present = parse(path, text)?;
    if present == *wanted {
        return Ok(text.to_owned());
    }
    let body = text.trim_start_matches(BOM);
    let edited = if is_toml(path) {
        toml::rewrite(body, &present, wanted)
    } else {
        json::rewrite(body, &present, wanted)
    };
    let edited = edited.map_err(|cause| unreadable(path, cause))?;
    if parse(path, &edited)? != *wanted {
        let cause = "it cannot be edited without changing something else";
        return Err(unreadable(path, cause.into()));
    }
    Ok([&text[..text.len() - body.len()], &edited].concat())
}

/// One step from a list to another. Positions count the steps before it.
enum Step<'a> {
    Change(usize, &'a Value, &'a Value),
    Insert(usize, &'a Value),
    Remove(usize),
}

fn steps<'a>(old: &'a [Value], new: &'a [Value]) -> Vec<Step<'a>> {
    let mut steps = Vec::new();
    let mut replace = |from: Range<usize>, to: Range<usize>| {
        let paired = from.len().min(to.len());
        let pairs = from.clone().zip(to.clone());
        steps.extend(pairs.map(|(was, at)| Step::Change(at, &old[was], &new[at])));
        steps.extend(from.skip(paired).map(|_| Step::Remove(to.end)));
        steps.extend(to.skip(paired).map(|at| Step::Insert(at, &new[at])));
    };
    let mut position = 0;
    for operation in similar::capture_diff_slices(Algorithm::Myers, old, new) {
        let (tag, from, to) = operation.as_tag_tuple();
        if tag != DiffTag::Equal {
            replace(from, position..position + to.len());
        }
        position += to.len();
    }
    steps
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    fn edit(name: &str, text: &str, change: impl FnOnce(&mut Settings)) -> String {
        let mut settings = parse(name.as_ref(), text).unwrap();
        change(&mut settings);
        rewrite(name.as_ref(), text, &settings).unwrap()
    }

    #[test]
    fn json_keeps_its_spelling_indent_and_line_ends() {
        let text = "\u{feff}{\r\n\t\"z\": 1.50,\r\n\t\"a\": [\"\\u00e9\",   2]\r\n}\r\n";
        let edited = edit("a.json", text, |settings| {
            settings.insert("hooks".into(), json!({"Stop": []}));
        });
        assert_eq!(
            edited,
            "\u{feff}{\r\n\t\"z\": 1.50,\r\n\t\"a\": [\"\\u00e9\",   2],\r\n\
             \t\"hooks\": {\r\n\t\t\"Stop\": []\r\n\t}\r\n}\r\n"
        );
    }

    #[test]
    fn toml_keeps_its_comments_and_line_ends() {
        let text = "# mine\r\nwhen = 2020-01-01 # a date\r\n\r\n[a]\r\nb = 'x'  # why\r\n";
        let edited = edit("a.toml", text, |settings| {
            settings["a"]["b"] = json!("y");
            settings.insert("hooks".into(), json!({"state": {"/p:0": {"on": true}}}));
        });
        assert_eq!(
            edited,
            "# mine\r\nwhen = 2020-01-01 # a date\r\n\r\n[a]\r\nb = \"y\"  # why\r\n\r\n\
             [hooks.state.\"/p:0\"]\r\non = true\r\n"
        );
    }

    #[test]
    fn toml_tables_can_be_inline_or_dotted() {
        for text in ["h = { s = { a = 1 } }\n", "h.s.a = 1\n", "[h]\ns.a = 1\n"] {
            let edited = edit("a.toml", text, |settings| {
                settings["h"]["s"]["b"] = json!({"list": [{"c": 2}]});
            });
            assert!(edited.contains("a = 1"), "{edited}");
        }
    }

    #[test]
    fn of_two_equal_json_keys_the_last_is_edited() {
        let edited = edit("a.json", r#"{"a": [1], "a": [2]}"#, |settings| {
            settings["a"] = json!([2, 3]);
        });
        assert_eq!(edited, r#"{"a": [1], "a": [2, 3]}"#);
    }

    fn settings() -> impl Strategy<Value = Settings> {
        let leaf = prop_oneof![
            (0..3).prop_map(Value::from),
            "[a\"\n]?".prop_map(Value::from)
        ];
        let value = leaf.prop_recursive(4, 24, 4, |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
                prop::collection::btree_map("[ab.]", inner, 0..3).prop_map(Value::from_iter),
            ]
        });
        prop::collection::btree_map("[ab]", value, 0..3).prop_map(Settings::from_iter)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_settings_can_become_any_others(versions in [settings(), settings(), settings()]) {
            for path in ["a.json", "a.toml"].map(Path::new) {
                let mut text = String::new();
                for wanted in &versions {
                    text = rewrite(path, &text, wanted).unwrap();
                    prop_assert_eq!(&parse(path, &text).unwrap(), wanted);
                }
            }
        }
    }
}
