//! No text before it hides a file that a patch adds.

#![no_main]

use hookbox::Agent;
use serde_json::json;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let patch = format!("*** Begin Patch\n{text}\n*** Add File: /key\n+new\n*** End Patch\n");
    let event = json!({"tool_name": "apply_patch", "tool_input": {"command": patch}, "cwd": "/p"});
    let event = Agent::Codex
        .parse(event.to_string(), Some("PreToolUse"))
        .unwrap();
    let writes = &event.action().writes;
    assert!(writes.iter().any(|write| write.path == "/key"));
    writes.iter().for_each(|write| drop(write.text()));
});
