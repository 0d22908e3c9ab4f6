//! Drives the real Codex client through `codex exec`.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::client::{self, API_KEY, Session, items, text_of};
use crate::model::{Api, Model, Turn};
use crate::packages;

const RESPONSES: Api = Api {
    path: "/responses",
    events,
};

fn events(turn: &Turn, number: usize) -> Vec<Value> {
    let item = match turn {
        Turn::Shell(command) => json!({
            "type": "function_call", "call_id": format!("call_{number}"), "name": "exec_command",
            "arguments": json!({"cmd": command, "login": false, "yield_time_ms": 30_000}).to_string(),
        }),
        Turn::Finish => json!({
            "type": "message", "id": format!("msg_{number}"), "role": "assistant",
            "content": [{"type": "output_text", "text": "Finished."}],
        }),
    };
    let response = json!({"id": format!("resp_{number}")});
    vec![
        json!({"type": "response.created", "response": response}),
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": response}),
    ]
}

/// Sends `prompt`, to which the model responds by running `commands`.
pub fn converse(home: &Path, project: &Path, prompt: &str, commands: &[&str]) -> Session {
    let model = Model::start(&RESPONSES, commands);
    fs::create_dir_all(home.join(".codex")).unwrap();
    // Given as flags, so that config.toml holds only what the test put there.
    let provider = format!(
        "model_providers.scripted={{name='scripted', base_url='{}/v1', wire_api='responses', \
         env_key='SCRIPTED_API_KEY', request_max_retries=0, stream_max_retries=0}}",
        model.url
    );
    let settings = [
        &provider,
        "model_provider='scripted'",
        "model='gpt-5.5'",
        "sandbox_mode='workspace-write'",
        "analytics.enabled=false",
        "check_for_update_on_startup=false",
    ];
    let output = client::command(&packages::codex(), home, project)
        .env("SCRIPTED_API_KEY", API_KEY)
        .args(["exec", "--skip-git-repo-check"])
        .args(settings.iter().flat_map(|setting| ["--config", setting]))
        .arg(prompt)
        .output()
        .unwrap();
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{printed}");

    let requests = model.requests();
    let results = (requests.last().into_iter())
        .flat_map(|request| items(&request["input"]))
        .filter(|item| item["type"] == "function_call_output")
        .map(|item| text_of(&item["output"]))
        .collect();
    Session {
        requests,
        results,
        questions: Vec::new(),
        printed,
    }
}
