//! Drives the real Claude Code client through its streaming interface.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::client::{self, API_KEY, Session, items, text_of};
use crate::model::{Api, Model, Turn};
use crate::packages;

const MESSAGES: Api = Api {
    path: "/v1/messages",
    events,
};

fn events(turn: &Turn, number: usize) -> Vec<Value> {
    let (block, delta, stop_reason) = match turn {
        Turn::Shell(command) => (
            json!({"type": "tool_use", "id": format!("toolu_{number}"), "name": "Bash", "input": {}}),
            json!({"type": "input_json_delta", "partial_json": json!({"command": command}).to_string()}),
            "tool_use",
        ),
        Turn::Finish => (
            json!({"type": "text", "text": ""}),
            json!({"type": "text_delta", "text": "Finished."}),
            "end_turn",
        ),
    };
    let usage = json!({"input_tokens": 1, "output_tokens": 1});
    let message = json!({
        "id": format!("msg_{number}"), "type": "message", "role": "assistant",
        "model": "scripted", "content": [], "usage": usage,
    });
    vec![
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}),
        json!({"type": "message_stop"}),
    ]
}

/// Sends `prompt`, to which the model responds by running `commands`.
pub fn converse(home: &Path, project: &Path, prompt: &str, commands: &[&str]) -> Session {
    let model = Model::start(&MESSAGES, commands);
    let mut child = client::command(&packages::claude(), home, project)
        .env("ANTHROPIC_BASE_URL", &model.url)
        .env("ANTHROPIC_API_KEY", API_KEY)
        .env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
        .env("CLAUDE_CODE_TMPDIR", home.join("tmp"))
        .args(["--print", "--verbose", "--include-hook-events"])
        .args(["--input-format=stream-json", "--output-format=stream-json"])
        .args(["--permission-mode=default", "--allowedTools=Bash"])
        .arg("--permission-prompt-tool=stdio")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();

    let mut stdin = child.stdin.take();
    let message = json!({"type": "user", "message": {"role": "user", "content": prompt}});
    writeln!(stdin.as_ref().unwrap(), "{message}").unwrap();

    let (mut printed, mut questions) = (String::new(), Vec::new());
    for line in BufReader::new(child.stdout.take().unwrap()).lines() {
        let line = line.unwrap() + "\n";
        printed += &line;
        let event: Value = serde_json::from_str(&line).unwrap_or_default();
        if event["type"] == "control_request" {
            questions.push(event["request"].to_string());
            let refusal = json!({"type": "control_response", "response": {
                "subtype": "success", "request_id": event["request_id"],
                "response": {"behavior": "deny", "message": "The user refused."},
            }});
            writeln!(stdin.as_ref().unwrap(), "{refusal}").unwrap();
        } else if event["type"] == "result" {
            stdin = None;
        }
    }
    assert!(child.wait().unwrap().success(), "{printed}");

    let requests = model.requests();
    let results = (requests.last().into_iter())
        .flat_map(|request| items(&request["messages"]))
        .flat_map(|message| items(&message["content"]))
        .filter(|block| block["type"] == "tool_result")
        .map(|block| text_of(&block["content"]))
        .collect();
    Session {
        requests,
        results,
        questions,
        printed,
    }
}
