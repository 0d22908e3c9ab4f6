//! Any bytes are a hooks file or an error, and its commands can be surveyed. None is executed.

#![no_main]

use hookbox::command::{Format, HooksFile, Site};
use serde_json::json;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let as_command = json!({"PreToolUse": [{"type": "command", "command": text, "if": text}]});
    let as_command = as_command.to_string();
    let readings = [
        (text, Format::Json),
        (text, Format::Toml),
        (&as_command, Format::Json),
    ];
    for (text, format) in readings {
        if let Ok(file) = HooksFile::parse(text, format) {
            let with_mark = HooksFile::parse(format!("\u{feff}{text}"), format).unwrap();
            assert_eq!(file.handlers.len(), with_mark.handlers.len());
        }
    }
    // An absolute or climbing path would have the survey read this machine's folders.
    if !text.contains("..")
        && !text
            .split(|c: char| !c.is_alphanumeric() && c != '/')
            .any(|word| word.starts_with('/'))
    {
        let file = json!({"Stop": [{"type": "command", "command": text}]}).to_string();
        if let Ok(mut file) = HooksFile::parse(file, Format::Json) {
            file.check_launches(&Site::new("/nonexistent/project"));
        }
    }
});
