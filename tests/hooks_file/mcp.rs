//! `mcp_tool` handlers, against a real server.

use std::error::Error;
use std::sync::{Arc, Mutex};

use hookbox::command::{LoadError, McpClient};
use hookbox::{Grant, HookError, Json, Outcome, ToolCall, Verdict, async_trait};
use rmcp::model::{CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock};
use rmcp::service::{RequestContext, RunningService};
use rmcp::{ErrorData, RoleClient, RoleServer, ServerHandler, ServiceExt};
use serde_json::{Value, json};

use crate::fixtures::{approved, file, session, with};
use crate::support::World;

/// Remembers the arguments of each call.
#[derive(Clone, Default)]
struct Policy(Arc<Mutex<Vec<Value>>>);

impl ServerHandler for Policy {
    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let arguments = Value::from(request.arguments.unwrap_or_default());
        self.0.lock().unwrap().push(arguments.clone());
        match &*request.name {
            "say" => Ok(CallToolResult::success(vec![ContentBlock::text(
                arguments["reply"].to_string(),
            )])
            .into()),
            "fail" => {
                Ok(CallToolResult::error(vec![ContentBlock::text("the database is down")]).into())
            }
            "hang" => std::future::pending().await,
            _ => Err(ErrorData::invalid_params("no such tool", None)),
        }
    }
}

struct Client(RunningService<RoleClient, ()>);

#[async_trait]
impl McpClient for Client {
    async fn call_tool(
        &self,
        server: &str,
        tool: &str,
        arguments: Json,
    ) -> Result<Json, Box<dyn Error + Send + Sync>> {
        if server != "policy" {
            return Err(format!("no server is named {server}").into());
        }
        let request =
            CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments.deserialize()?);
        Ok(Json::from_serialize(&self.0.call_tool(request).await?)?)
    }
}

pub fn handler(tool: &str, input: Value) -> Value {
    json!({"type": "mcp_tool", "server": "policy", "tool": tool, "input": input})
}

/// The outcome of a shell call under `handler`, and the arguments that the server got.
pub async fn ask(handler: Value, command: &str) -> (Outcome, Vec<Value>) {
    let (server, (near, far)) = (Policy::default(), tokio::io::duplex(4096));
    let (_running, client) = tokio::join!(server.clone().serve(far), ().serve(near));
    let world = World::new();
    let loader = approved(&world, &file("PreToolUse", [handler]))
        .mcp_client(Arc::new(Client(client.unwrap())));
    let call = ToolCall::new(
        "Bash",
        json!({"command": command, "timeout": 5, "tags": ["a", "b"]}),
    );
    let outcome = session(&world, loader.grant([Grant::Rewrite]))
        .run()
        .tool_call(&call)
        .await;
    (outcome, server.0.lock().unwrap().clone())
}

#[tokio::test]
async fn templates_keep_types_and_stay_text() {
    let input = json!({
        "line": "${tool_name} runs ${tool_input.command} for ${tool_input.timeout}s",
        "nested": [{"timeout": "${tool_input.timeout}"}, "${tool_input.tags.1}", "${open", 7],
        "reply": {"decision": "block", "reason": "no"},
    });
    let (outcome, calls) = ask(handler("say", input), r#"echo "${session_id}""#).await;
    assert_eq!(outcome.verdict, Verdict::Block("no".into()));
    assert_eq!(calls[0]["line"], r#"Bash runs echo "${session_id}" for 5s"#);
    assert_eq!(
        calls[0]["nested"],
        json!([{"timeout": 5}, "b", "${open", 7])
    );
}

#[tokio::test]
async fn each_failure_warns_or_blocks_as_the_handler_says() {
    let cases = [
        (handler("absent", json!({})), "no such tool"),
        (
            with(handler("say", json!({})), json!({"server": "other"})),
            "no server is named other",
        ),
        (
            handler("say", json!({"a": "${tool_input.url}"})),
            "which this event does not have",
        ),
        (
            with(handler("hang", json!({})), json!({"timeout": 0.05})),
            "timed out",
        ),
        (handler("fail", json!({})), "the database is down"),
    ];
    for (handler, words) in cases {
        let (warned, _) = ask(handler.clone(), "ls").await;
        assert!(
            warned.verdict == Verdict::Allow && warned.notices[0].text.contains(words),
            "{warned:#?}"
        );
        let (blocked, _) = ask(with(handler, json!({"onFailure": "block"})), "ls").await;
        assert!(
            blocked
                .verdict
                .reason()
                .is_some_and(|reason| reason.contains(words)),
            "{blocked:#?}"
        );
    }
}

#[tokio::test]
async fn an_approval_from_a_server_needs_the_grant_too() {
    let allow = json!({"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "allow"}});
    let (outcome, _) = ask(handler("say", json!({"reply": allow})), "ls").await;
    assert_eq!(outcome.verdict, Verdict::Allow);
    assert!(
        !outcome
            .failures
            .iter()
            .any(|failure| matches!(failure.error, HookError::Exit(_)))
    );
}

#[test]
fn without_a_client_the_file_does_not_load() {
    let loaded = approved(&World::new(), &file("Stop", [handler("say", json!({}))])).load();
    assert!(matches!(loaded, Err(LoadError::NoMcpClient(name)) if name == "say"));
}
