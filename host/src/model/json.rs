//! JSON kept as text.
//!
//! Events reach 64 MiB, and most hooks read one field. A tree would cost many
//! times the event's size, limit its depth, round its numbers and refuse the
//! lone surrogates that a JavaScript agent can send. Slices of the text do not.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::value::RawValue;

/// Each step of a pointer reads its part of the text again.
const MAX_POINTER_DEPTH: usize = 64;

/// One valid JSON value on one line. Clones and parts share the text.
#[derive(Clone)]
pub struct Json {
    text: Arc<String>,
    range: Range<usize>,
}

impl Json {
    /// Checks that `text` is one JSON value.
    pub fn parse(text: impl Into<String>) -> serde_json::Result<Self> {
        let text = text.into();
        serde_json::from_str::<&RawValue>(&text)?;
        Ok(Self::from_valid(text))
    }

    /// The JSON form of `value`.
    pub fn from_serialize(value: &impl Serialize) -> serde_json::Result<Self> {
        serde_json::to_string(value).map(Self::from_valid)
    }

    /// A JSON string that holds `text`.
    pub fn string(text: &str) -> Self {
        Self::from_valid(quote(text))
    }

    /// A JSON object of `fields`, in order.
    pub fn object<'a>(fields: impl IntoIterator<Item = (&'a str, Json)>) -> Self {
        let mut text = String::from("{");
        for (key, value) in fields {
            if text.len() > 1 {
                text.push(',');
            }
            text.extend([&quote(key), ":", value.as_str()]);
        }
        text.push('}');
        Self::from_valid(text)
    }

    fn from_valid(mut text: String) -> Self {
        let start = text.len() - text.trim_start().len();
        let range = start..text.trim_end().len();
        // In valid JSON a raw line break can only be spacing.
        if memchr::memchr2(b'\n', b'\r', text[range.clone()].as_bytes()).is_some() {
            text = text.replace(['\n', '\r'], " ");
        }
        let text = Arc::new(text);
        Self { text, range }
    }

    /// The JSON text.
    pub fn as_str(&self) -> &str {
        &self.text[self.range.clone()]
    }

    /// Reads the value as a `T`.
    pub fn deserialize<'a, T: Deserialize<'a>>(&'a self) -> serde_json::Result<T> {
        serde_json::from_str(self.as_str())
    }

    /// Whether this is an object.
    pub fn is_object(&self) -> bool {
        self.as_str().starts_with('{')
    }

    /// The text of a string. Lone surrogates become replacement characters.
    pub fn as_text(&self) -> Option<Cow<'_, str>> {
        let literal = self.as_str();
        literal.starts_with('"').then(|| unquote(literal))
    }

    /// An object's fields in order, repeated keys included; none for other values.
    pub fn fields(&self) -> Vec<(Cow<'_, str>, Json)> {
        let fields = self.deserialize::<RawFields>().unwrap_or_default();
        let field = |(key, value)| (unquote(RawValue::get(key)), self.part(value));
        fields.0.into_iter().map(field).collect()
    }

    /// An array's items; none for other values.
    pub fn items(&self) -> Vec<Json> {
        let items = self.deserialize::<Vec<&RawValue>>().unwrap_or_default();
        items.into_iter().map(|item| self.part(item)).collect()
    }

    /// An object's field. Of repeated keys the last counts, as it does for the agents.
    pub fn get(&self, key: &str) -> Option<Json> {
        let (_, value) = self.fields().into_iter().rfind(|(name, _)| name == key)?;
        Some(value)
    }

    /// The text of an object's field, if that is a string.
    pub fn get_text(&self, key: &str) -> Option<String> {
        self.get(key)?.as_text().map(Cow::into_owned)
    }

    /// The value at an RFC 6901 pointer of up to 64 steps.
    pub fn pointer(&self, pointer: &str) -> Option<Json> {
        let mut steps = pointer.split('/');
        if steps.next() != Some("") || steps.clone().count() > MAX_POINTER_DEPTH {
            return None;
        }
        steps.try_fold(self.clone(), |value, step| {
            if value.is_object() {
                value.get(&step.replace("~1", "/").replace("~0", "~"))
            } else {
                value.items().into_iter().nth(step.parse().ok()?)
            }
        })
    }

    /// This object with `key` set to `value`.
    pub fn with_field(&self, key: &str, value: &Json) -> Json {
        let mut fields = self.fields();
        if !fields.iter().any(|(name, _)| name == key) {
            fields.push((key.into(), value.clone()));
        }
        Self::object(fields.iter().map(|(name, old)| {
            let value = if name == key { value } else { old };
            (name.as_ref(), value.clone())
        }))
    }

    /// Every non-empty string in the value, in order. Keys are left out.
    pub fn texts(&self) -> impl Iterator<Item = Cow<'_, str>> {
        self.texts_of(Strings::All)
    }

    pub(crate) fn texts_of(&self, which: Strings) -> impl Iterator<Item = Cow<'_, str>> {
        let text = self.as_str();
        literals(text, which).map(|literal| unquote(&text[literal]))
    }

    /// The same shape, with each string replaced for which `edit` has a new
    /// text. `edit` gets the string's position among [`Self::texts_of`].
    pub(crate) fn edit_texts(
        &self,
        which: Strings,
        mut edit: impl FnMut(usize, &str) -> Option<String>,
    ) -> Json {
        let text = self.as_str();
        let (mut edited, mut copied) = (String::new(), 0);
        for (index, literal) in literals(text, which).enumerate() {
            if let Some(new) = edit(index, &unquote(&text[literal.clone()])) {
                edited.extend([&text[copied..literal.start], &quote(&new)]);
                copied = literal.end;
            }
        }
        Self::from_valid(edited + &text[copied..])
    }

    fn part(&self, raw: &RawValue) -> Json {
        let start = raw.get().as_ptr().addr() - self.text.as_ptr().addr();
        Json {
            text: self.text.clone(),
            range: start..start + raw.get().len(),
        }
    }
}

/// Which of a value's strings count as its text.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Strings {
    All,
    /// Not the tags that give the value its shape, such as `"type": "text"`.
    /// An agent ignores a replaced result whose tags it does not know.
    Untagged,
}

/// The places of the non-empty string values in valid JSON.
fn literals(json: &str, which: Strings) -> impl Iterator<Item = Range<usize>> {
    let bytes = json.as_bytes();
    let mut position = 0;
    std::iter::from_fn(move || {
        let mut key = 0..0;
        loop {
            let start = position + memchr::memchr(b'"', &bytes[position..])?;
            position = start + 1;
            loop {
                position += memchr::memchr2(b'"', b'\\', &bytes[position..])? + 1;
                match bytes[position - 1] {
                    b'"' => break,
                    _ => position += 1,
                }
            }
            let literal = start..position;
            if json[position..].trim_ascii_start().starts_with(':') {
                key = literal;
                continue;
            }
            let key = std::mem::take(&mut key);
            let tag = which == Strings::Untagged
                && is_tag(&json[key.clone()], &json[start + 1..position - 1])
                && json[key.end..start].trim_ascii() == ":";
            if literal.len() > 2 && !tag {
                return Some(literal);
            }
        }
    })
}

fn is_tag(quoted_key: &str, value: &str) -> bool {
    let key = quoted_key.trim_matches('"');
    matches!(key, "type" | "mode" | "status" | "role" | "mimeType")
        && value.len() <= 24
        && value
            .bytes()
            .all(|byte| matches!(byte, b'a'..=b'z' | b'_' | b'/'))
}

fn quote(text: &str) -> String {
    serde_json::to_string(text).expect("a string always serialises")
}

fn unquote(literal: &str) -> Cow<'_, str> {
    /// Asking serde_json for bytes is what makes it accept lone surrogates.
    struct Lossy;

    impl Visitor<'_> for Lossy {
        type Value = String;

        fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
            formatter.write_str("a string")
        }

        fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
            Ok(super::text::decode(bytes.to_vec()))
        }
    }

    if memchr::memchr(b'\\', literal.as_bytes()).is_none() {
        return Cow::Borrowed(&literal[1..literal.len() - 1]);
    }
    let text = serde_json::Deserializer::from_str(literal).deserialize_bytes(Lossy);
    Cow::Owned(text.expect("the literal is part of valid JSON"))
}

#[derive(Default)]
struct RawFields<'a>(Vec<(&'a RawValue, &'a RawValue)>);

impl<'de> Deserialize<'de> for RawFields<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for RawFields<'de> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(field) = map.next_entry()? {
            self.0.push(field);
        }
        Ok(self)
    }
}

/// Spacing, key order and escapes make no difference.
impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        let tree = |json: &Json| json.deserialize::<serde_json::Value>().ok();
        self.as_str() == other.as_str() || tree(self).is_some_and(|own| Some(own) == tree(other))
    }
}

impl From<serde_json::Value> for Json {
    fn from(value: serde_json::Value) -> Self {
        Self::from_valid(value.to_string())
    }
}

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let raw: &RawValue = self.deserialize().map_err(serde::ser::Error::custom)?;
        raw.serialize(serializer)
    }
}

/// Works with serde_json alone.
impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let raw = Box::<RawValue>::deserialize(deserializer)?;
        Ok(Self::from_valid(Box::<str>::from(raw).into()))
    }
}

impl fmt::Display for Json {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.as_str())
    }
}

impl fmt::Debug for Json {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.as_str())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn json(text: &str) -> Json {
        Json::parse(text).unwrap()
    }

    #[test]
    fn lone_surrogates_are_readable_in_keys_and_values() {
        let value = json(r#"{"\ud800": 1, "a": "x\udc00y\ud83d\ude00\ud800"}"#);
        let text = value.get_text("a").unwrap();
        assert!(
            text.starts_with("x\u{fffd}") && text.contains("y😀"),
            "{text}"
        );
    }

    #[test]
    fn the_last_of_repeated_or_escaped_keys_counts() {
        let value = json(r#"{"command": "ls", "\u0063ommand": "rm"}"#);
        assert_eq!(value.get_text("command").unwrap(), "rm");
        let replaced = value.with_field("command", &Json::string("pwd"));
        assert_eq!(replaced.texts().collect::<Vec<_>>(), ["pwd", "pwd"]);
    }

    #[test]
    fn depth_and_numbers_survive() {
        let deep = format!("{}\"x\"{}", "[".repeat(100_000), "]".repeat(100_000));
        let value = json(&format!(r#"{{"deep":{deep},"n":1e999}}"#));
        assert_eq!(value.texts().collect::<Vec<_>>(), ["x"]);
        let changed = value.with_field("deep", &Json::string(""));
        assert_eq!(changed.as_str(), r#"{"deep":"","n":1e999}"#);
    }

    #[test]
    fn edits_keep_the_shape_and_its_tags() {
        let value =
            json("[{\"type\" : \"text\",\n\"text\": \"a\\\"b\\\\\"}, \"\", {\"type\": [\"c\"]}]");
        let upper = value.edit_texts(Strings::Untagged, |_, text| Some(text.to_uppercase()));
        let expected = r#"[{"type" : "text", "text": "A\"B\\"}, "", {"type": ["C"]}]"#;
        assert_eq!(upper.as_str(), expected);
    }

    #[test]
    fn pointers_follow_rfc_6901() {
        let value = json(r#"{"a/b": [1, {"~": true}]}"#);
        assert_eq!(value.pointer("/a~1b/1/~0").unwrap().as_str(), "true");
        assert_eq!(value.pointer("").unwrap(), value);
        assert_eq!(value.pointer("/a~1b/2"), None);
        assert_eq!(value.pointer("a"), None);
    }
}
