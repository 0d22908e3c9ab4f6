//! `mcp_tool` handlers: a call through the host's own MCP client, answered like a command.

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use serde_json::Value;

use super::reply::Reply;
use super::run::cut_short;
use crate::engine::{Call, Handler};
use crate::model::{Answer, HookError, Json, text};

const MAX_RESULT_BYTES: usize = 64 << 20;
/// How much of a tool's error a failure quotes.
const MAX_QUOTE_BYTES: usize = 2000;

/// A host's connections to its MCP servers.
#[async_trait]
pub trait McpClient: Send + Sync + 'static {
    /// Calls `tool` on the server named `server`, and returns the protocol's
    /// `CallToolResult` as JSON. The future is dropped when the handler times out.
    async fn call_tool(
        &self,
        server: &str,
        tool: &str,
        arguments: Json,
    ) -> Result<Json, Box<dyn Error + Send + Sync>>;
}

pub(super) struct McpHandler {
    pub client: Arc<dyn McpClient>,
    pub server: String,
    pub tool: String,
    /// JSON text, with `${path}` templates in its strings.
    pub input: String,
    pub timeout: Duration,
}

impl McpHandler {
    async fn run(&self, call: &Call) -> Result<Answer, HookError> {
        let template = serde_json::from_str(&self.input)
            .map_err(|error| HookError::Unavailable(error.to_string()))?;
        let arguments = fill(&template, call.event().json())?;
        let result = tokio::time::timeout(
            self.timeout,
            self.client.call_tool(&self.server, &self.tool, arguments),
        )
        .await
        .map_err(|_| HookError::Timeout(self.timeout))?
        .map_err(|error| HookError::Exit(format!("the MCP call did not go through: {error}")))?;
        if result.as_str().len() > MAX_RESULT_BYTES {
            return Err(HookError::Reply(MAX_RESULT_BYTES));
        } else if !result.is_object() {
            return Err(HookError::Invalid("the MCP result is not an object".into()));
        }

        let blocks = result
            .get("content")
            .map(|content| content.items())
            .unwrap_or_default();
        let texts: Vec<_> = blocks
            .iter()
            .filter_map(|block| block.get_text("text"))
            .collect();
        let output = match result
            .get("structuredContent")
            .filter(|structured| texts.is_empty() && structured.is_object())
        {
            Some(structured) => structured.as_str().to_owned(),
            None => texts.join("\n"),
        };
        let is_error = result
            .get("isError")
            .is_some_and(|flag| flag.as_str() == "true");
        let mut reply = Reply::read(call.event(), &output, !is_error);
        if is_error {
            reply.answer.failure = None;
            reply.failed(HookError::Reported(text::clip(output, MAX_QUOTE_BYTES)));
        }
        reply.aside.into_iter().for_each(|aside| call.log(aside));
        reply
            .warnings
            .into_iter()
            .for_each(|warning| call.warn(warning));
        Ok(reply.answer)
    }
}

#[async_trait]
impl Handler for McpHandler {
    async fn handle(&self, call: &Call) -> Answer {
        self.run(call)
            .await
            .unwrap_or_else(|error| cut_short(call.event(), error))
    }
}

/// `template` with each `${a.b}` in its strings replaced from `event`.
fn fill(template: &Value, event: &Json) -> Result<Json, HookError> {
    Ok(match template {
        Value::String(text) => fill_text(text, event)?,
        Value::Array(items) => {
            let items = items
                .iter()
                .map(|item| fill(item, event))
                .collect::<Result<Vec<_>, _>>()?;
            Json::from_serialize(&items).expect("a list of JSON is JSON")
        }
        Value::Object(fields) => {
            let fields = fields
                .iter()
                .map(|(key, value)| Ok((key.as_str(), fill(value, event)?)));
            Json::object(fields.collect::<Result<Vec<_>, _>>()?)
        }
        other => other.clone().into(),
    })
}

/// A lone placeholder keeps its value's type. What is put in is never searched for more placeholders.
fn fill_text(template: &str, event: &Json) -> Result<Json, HookError> {
    let (mut filled, mut rest) = (String::new(), template);
    while let Some((before, after)) = rest.split_once("${")
        && let Some((path, after)) = after.split_once('}')
    {
        let pointer = format!(
            "/{}",
            path.trim()
                .replace('~', "~0")
                .replace('/', "~1")
                .replace('.', "/")
        );
        let missing = || {
            HookError::Exit(format!(
                "its `input` uses `${{{path}}}`, which this event does not have"
            ))
        };
        let value = event.pointer(&pointer).ok_or_else(missing)?;
        if path.len() + "${}".len() == template.len() {
            return Ok(value);
        }
        filled.extend([before, value.as_text().as_deref().unwrap_or(value.as_str())]);
        rest = after;
    }
    Ok(Json::string(&(filled + rest)))
}
