//! Tool results in the shape of the tool that made them.
//!
//! Claude Code ignores a replacement of any other shape, and the model then
//! sees the original.

use serde_json::json;

use crate::model::{Event, Json, Strings};

/// Where the built-in tools keep their main text.
const TEXT_FIELDS: [&str; 5] = ["stdout", "content", "result", "output", "message"];

/// A result that holds nothing of the event's own, and says `message` if it has a place for text.
pub(super) fn saying(event: &Event, message: &str) -> Json {
    let original = event.value();
    let blocks = || json!([{"type": "text", "text": message}]).into();
    match event.tool().map_or("", |tool| tool.name()) {
        _ if original.as_text().is_some() => Json::string(message),
        _ if event.action().mcp.is_some() || !original.is_object() => blocks(),
        "Bash" | "PowerShell" => {
            json!({"stdout": message, "stderr": "", "interrupted": false}).into()
        }
        // Whatever was read, an image included, can be answered as text.
        "Read" => {
            let (path, lines) = (
                event.action().reads.first().map_or("", |path| path),
                message.lines().count(),
            );
            let file = json!({"filePath": path, "content": message, "numLines": lines, "startLine": 1, "totalLines": lines});
            json!({"type": "text", "file": file}).into()
        }
        _ => {
            let blank = original.edit_texts(Strings::Untagged, |_, _| Some(String::new()));
            match TEXT_FIELDS
                .into_iter()
                .find_map(|key| Some((key, blank.get(key)?)))
            {
                Some((key, old)) if old.as_text().is_some() => {
                    blank.with_field(key, &Json::string(message))
                }
                Some(("content", old)) if !old.items().is_empty() => {
                    blank.with_field("content", &blocks())
                }
                _ => blank,
            }
        }
    }
}

/// A hook's replacement, completed or wrapped so that it takes effect.
pub(super) fn fitted(event: &Event, result: &Json) -> Json {
    let original = event.value();
    if event.action().mcp.is_some() || !original.is_object() {
        return result.clone();
    }
    let (own, given) = (original.fields(), result.fields());
    let is_given = |key| given.iter().any(|(name, _)| name == key);
    if own.iter().all(|(key, _)| is_given(key)) {
        return result.clone();
    }
    if !own.iter().any(|(key, _)| is_given(key)) {
        return saying(event, &result.as_text().unwrap_or(result.as_str().into()));
    }
    let blank = saying(event, "");
    let missing = blank.fields();
    let fields = missing
        .iter()
        .filter(|(key, _)| !is_given(key))
        .chain(&given);
    Json::object(fields.map(|(key, value)| (key.as_ref(), value.clone())))
}
