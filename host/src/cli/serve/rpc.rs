//! The JSON-RPC 2.0 envelope.

use std::panic::AssertUnwindSafe;

use futures_util::FutureExt;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::methods::Server;
use super::transport::TooLong;
use crate::model::{Json, text};

/// An error response.
#[derive(Serialize)]
pub struct Error {
    code: i32,
    message: String,
}

impl Error {
    fn parse(message: impl ToString) -> Self {
        Self {
            code: -32700,
            message: message.to_string(),
        }
    }

    fn invalid_request(message: &str) -> Self {
        Self {
            code: -32600,
            message: message.into(),
        }
    }

    pub fn unknown_method(method: &str) -> Self {
        Self {
            code: -32601,
            message: format!("there is no method {:?}", text::clip(method.into(), 100)),
        }
    }

    pub fn invalid_params(message: impl ToString) -> Self {
        Self {
            code: -32602,
            message: message.to_string(),
        }
    }

    pub fn internal(message: impl ToString) -> Self {
        Self {
            code: -32603,
            message: message.to_string(),
        }
    }
}

/// A method's parameters.
pub fn params<T: DeserializeOwned>(params: &Json) -> Result<T, Error> {
    params.deserialize().map_err(Error::invalid_params)
}

/// A method's result.
pub fn result(value: &impl Serialize) -> Result<Json, Error> {
    Json::from_serialize(value).map_err(Error::internal)
}

pub fn notification(method: &str, params: &impl Serialize) -> String {
    let params = serde_json::to_string(params).expect("records serialise");
    format!(r#"{{"jsonrpc":"2.0","method":"{method}","params":{params}}}"#)
}

/// The response to one line. Notifications have none.
pub async fn answer(server: &Server, line: Result<Vec<u8>, TooLong>) -> Option<String> {
    let Ok(line) = line else {
        return Some(refusal(Error::invalid_request(
            "the line is longer than the limit of 65 MiB",
        )));
    };
    let message = match Json::parse(text::without_bom(text::decode(line))) {
        Ok(message) => message,
        Err(error) => {
            return Some(refusal(Error::parse(format!(
                "the line is not valid JSON: {error}"
            ))));
        }
    };
    let batch = if message.is_object() {
        Vec::new()
    } else {
        message.items()
    };
    if batch.is_empty() {
        return answer_request(server, &message).await;
    }
    // In order, so that a batch is also the way to send steps that depend on each other.
    let mut responses = Vec::new();
    for request in &batch {
        responses.extend(answer_request(server, request).await);
    }
    (!responses.is_empty()).then(|| format!("[{}]", responses.join(",")))
}

async fn answer_request(server: &Server, request: &Json) -> Option<String> {
    let fields = request.fields();
    let field = |key| {
        fields
            .iter()
            .rfind(|(name, _)| name == key)
            .map(|(_, value)| value)
    };
    let id = field("id").map(Json::as_str);
    if id.is_some_and(|id| id.starts_with(['{', '[', 't', 'f'])) {
        return Some(refusal(Error::invalid_request(
            "`id` must be a string or a number",
        )));
    }
    let is_version_2 = field("jsonrpc")
        .and_then(Json::as_text)
        .is_some_and(|version| version == "2.0");
    let Some(method) = field("method")
        .and_then(Json::as_text)
        .filter(|_| is_version_2)
    else {
        let error = Error::invalid_request(
            r#"a request is an object with "jsonrpc": "2.0" and a "method""#,
        );
        return Some(response(id.unwrap_or("null"), Err(error)));
    };
    let params = field("params").cloned().unwrap_or_else(|| Json::object([]));
    let result = AssertUnwindSafe(server.call(&method, &params))
        .catch_unwind()
        .await;
    let result = result.unwrap_or_else(|panic| Err(Error::internal(text::panic_message(&*panic))));
    Some(response(id?, result))
}

fn refusal(error: Error) -> String {
    response("null", Err(error))
}

fn response(id: &str, result: Result<Json, Error>) -> String {
    match result {
        Ok(result) => [
            r#"{"jsonrpc":"2.0","id":"#,
            id,
            r#","result":"#,
            result.as_str(),
            "}",
        ]
        .concat(),
        Err(error) => format!(r#"{{"jsonrpc":"2.0","id":{id},"error":{}}}"#, json!(error)),
    }
}
