//! Any output of a handler leads to a valid reply, and none hides a deny on a later line.

#![no_main]

use std::error::Error;
use std::sync::{Arc, LazyLock, Mutex};

use hookbox::command::{Format, HooksFile, Loader, McpClient, Site};
use hookbox::{Agent, Grant, Host, Json, async_trait};
use serde_json::json;

const EVENTS: [&str; 6] = [
    "PreToolUse",
    "PermissionRequest",
    "PostToolUse",
    "UserPromptSubmit",
    "SessionStart",
    "Stop",
];
const DENY: &str = r#"{"decision":"block","reason":"no"}"#;

static OUTPUT: Mutex<String> = Mutex::new(String::new());

/// An MCP tool's text is read like a command's output, and needs no process.
struct Echo;

#[async_trait]
impl McpClient for Echo {
    async fn call_tool(
        &self,
        _: &str,
        _: &str,
        _: Json,
    ) -> Result<Json, Box<dyn Error + Send + Sync>> {
        Ok(json!({"content": [{"type": "text", "text": *OUTPUT.lock().unwrap()}]}).into())
    }
}

static HOST: LazyLock<Host> = LazyLock::new(|| {
    let handler = json!([{"type": "mcp_tool", "server": "s", "tool": "t"}]);
    let file = serde_json::Value::from_iter(EVENTS.map(|name| (name, handler.clone())));
    let file = HooksFile::parse(file.to_string(), Format::Json).unwrap();
    let loader = Loader::new(file, Site::new(std::env::temp_dir()))
        .grant([Grant::Rewrite, Grant::Approve])
        .mcp_client(Arc::new(Echo));
    Host::builder()
        .hooks(loader.trust_everything().load().unwrap().hooks)
        .build()
});

static RUNTIME: LazyLock<tokio::runtime::Runtime> = LazyLock::new(|| {
    tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build()
        .unwrap()
});

fn refuses(agent: Agent, name: &str, output: String) -> bool {
    let event =
        r#"{"tool_name":"Bash","tool_input":{"command":"ls"},"tool_response":"x","prompt":"p"}"#;
    let event = agent.parse(event, Some(name)).unwrap();
    *OUTPUT.lock().unwrap() = output;
    let (reply, outcome) = RUNTIME.block_on(agent.dispatch(&HOST.session("s"), &event));
    assert!(
        reply
            .json
            .is_none_or(|json| Json::parse(json.as_str()).is_ok())
    );
    let panicked =
        |failure: &hookbox::Failure| matches!(failure.error, hookbox::HookError::Panic(_));
    assert!(!outcome.failures.iter().any(panicked));
    outcome.verdict.refuses()
}

libfuzzer_sys::fuzz_target!(|output: &str| {
    let agent = Agent::ALL[output.len() % 2];
    refuses(
        agent,
        EVENTS[output.len() / 2 % EVENTS.len()],
        output.into(),
    );
    assert!(refuses(agent, "PreToolUse", format!("{output}\n{DENY}\n")));
});
