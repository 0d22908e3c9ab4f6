//! Any bytes are an event or an error, and an event reads as serde_json reads it.

#![no_main]

use hookbox::{Agent, Json};
use serde_json::Value;

fn strings<'a>(value: &'a Value, found: &mut Vec<&'a str>) {
    match value {
        Value::String(text) if !text.is_empty() => found.push(text),
        Value::Array(items) => items.iter().for_each(|item| strings(item, found)),
        Value::Object(fields) => fields.values().for_each(|item| strings(item, found)),
        _ => {}
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for agent in Agent::ALL {
        let Ok(event) = agent.parse(bytes, Some("PreToolUse")) else {
            continue;
        };
        for write in &event.action().writes {
            drop(write.text());
        }
        drop((event.message(), event.tool_failed(), event.texts().count()));
        let changed = event.json().with_field("cwd", &Json::string("/"));
        assert!(Json::parse(changed.as_str()).is_ok());

        // serde_json refuses some JSON that an agent can send, such as a lone surrogate.
        let Ok(tree) = event.json().deserialize::<Value>() else {
            continue;
        };
        if let Some(session) = tree["session_id"].as_str() {
            assert_eq!(event.session(), session);
        }
        let (texts, mut expected) = (Vec::from_iter(event.json().texts()), Vec::new());
        strings(&tree, &mut expected);
        for text in expected {
            assert!(texts.iter().any(|seen| seen == text), "{text:?} is hidden");
        }
    }
});
