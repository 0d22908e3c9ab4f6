//! What should come of a step, and how the outcome differs.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::cli::trial::Observation;
use crate::model::Json;

/// The keys of a step that describe its outcome.
#[derive(Deserialize)]
pub(super) struct Expectation {
    #[serde(default)]
    expect: Expected,
    reason: Option<String>,
    rewrite: Option<Value>,
    context: Option<Text>,
    log: Option<String>,
    max_fuel: Option<u64>,
}

#[derive(Deserialize, Serialize, Default, Clone, Copy)]
#[serde(rename_all = "snake_case")]
enum Expected {
    #[default]
    Allow,
    Approve,
    #[serde(alias = "ask")]
    Interrupt,
    #[serde(alias = "deny")]
    Block,
    Tripwire,
    Stop,
    Continue,
    Halt,
    HookLimit,
    Error,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected text, true or false")]
enum Text {
    Contains(String),
    Present(bool),
}

/// One way in which an outcome is not the expected one.
#[derive(Serialize)]
pub(super) struct Difference {
    pub key: &'static str,
    pub expected: String,
    pub actual: String,
}

impl Expectation {
    pub const KEYS: &[&str] = &["expect", "reason", "rewrite", "context", "log", "max_fuel"];

    pub fn differences(&self, seen: &Observation) -> Vec<Difference> {
        let mut differences = Vec::new();
        let mut check = |key, holds: bool, expected: String, actual: Option<&str>| {
            if !holds {
                differences.push(Difference {
                    key,
                    expected,
                    actual: actual.unwrap_or("none").into(),
                });
            }
        };
        let has = |text: Option<&str>, part: &str| text.is_some_and(|text| text.contains(part));
        let containing = |part: &str| format!("text that contains {part:?}");
        let presence = |wanted: bool| String::from(if wanted { "some" } else { "none" });

        let name = serde_json::to_value(self.expect).unwrap_or_default();
        let name = name.as_str().unwrap_or_default();
        let actual = seen.reason.as_ref().map_or(seen.result.into(), |reason| {
            format!("{}: {reason}", seen.result)
        });
        // A turn that ends met no objection.
        let is_expected = name == seen.result || (name, seen.result) == ("allow", "stop");
        check("expect", is_expected, name.into(), Some(&actual));
        if !is_expected {
            return differences;
        }

        if let Some(part) = &self.reason {
            check(
                "reason",
                has(seen.reason.as_deref(), part),
                containing(part),
                seen.reason.as_deref(),
            );
        }
        let rewritten = seen.rewritten.as_ref();
        match &self.rewrite {
            Some(Value::Bool(wanted)) => {
                check(
                    "rewrite",
                    rewritten.is_some() == *wanted,
                    presence(*wanted),
                    rewritten.map(Json::as_str),
                );
            }
            Some(wanted) => {
                let holds = rewritten.is_some_and(|value| is_rewritten_to(value, wanted));
                check(
                    "rewrite",
                    holds,
                    wanted.to_string(),
                    rewritten.map(Json::as_str),
                );
            }
            None => {}
        }
        let context = seen.context.as_deref();
        match &self.context {
            Some(Text::Contains(part)) => {
                check("context", has(context, part), containing(part), context)
            }
            Some(Text::Present(wanted)) => check(
                "context",
                context.is_some() == *wanted,
                presence(*wanted),
                context,
            ),
            None => {}
        }
        if let Some(part) = &self.log {
            let log = Some(seen.logs.join("\n")).filter(|log| !log.is_empty());
            check(
                "log",
                has(log.as_deref(), part),
                containing(part),
                log.as_deref(),
            );
        }
        if let Some((most, fuel)) = self.max_fuel.zip(seen.fuel) {
            check(
                "max_fuel",
                fuel <= most,
                format!("at most {most}"),
                Some(&fuel.to_string()),
            );
        }
        differences
    }
}

/// A text must be one of the value's, since the shape around it is the agent's.
fn is_rewritten_to(value: &Json, wanted: &Value) -> bool {
    match wanted {
        Value::String(wanted) => value.texts().any(|text| text == *wanted),
        _ => includes(value, wanted),
    }
}

/// Whether `value` is `wanted`, apart from fields that `wanted` leaves out.
fn includes(value: &Json, wanted: &Value) -> bool {
    match wanted {
        Value::Object(fields) => fields
            .iter()
            .all(|(key, wanted)| value.get(key).is_some_and(|field| includes(&field, wanted))),
        _ => *value == wanted.clone().into(),
    }
}
