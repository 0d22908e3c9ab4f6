//! Values that are checked as they are read, so that an error has a position.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Number, Value};

use crate::wasm::Limits;

const MAX_NAME_BYTES: usize = 64;

/// A name that is safe in a path, a command line and a terminal.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Name(String);

impl Name {
    /// The nearest name to `text`, or `fallback` if nothing of it is left.
    pub(in crate::trust) fn like(text: &str, fallback: &str) -> Self {
        let words = text.split(|c| !is_plain(c)).filter(|word| !word.is_empty());
        let joined = words.collect::<Vec<_>>().join("-");
        let name = joined.trim_start_matches(|c: char| !c.is_ascii_alphanumeric());
        let name = if name.is_empty() { fallback } else { name };
        Self(name[..name.len().min(MAX_NAME_BYTES)].into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

fn is_plain(c: char) -> bool {
    c.is_ascii_alphanumeric() || "-_.".contains(c)
}

impl FromStr for Name {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Some(Self::like(text, "name")).filter(|name| name.0 == text).ok_or_else(|| {
            format!(
                "{text:?} is not a name: use up to {MAX_NAME_BYTES} letters, digits, `-`, `_` and `.`, \
                 and start with a letter or digit"
            )
        })
    }
}

impl TryFrom<String> for Name {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl fmt::Display for Name {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

/// The one agent that a hooks file runs under.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum AgentName {
    Claude,
    Codex,
}

impl AgentName {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
        }
    }
}

/// A plugin's `config` table, as the JSON text that the plugin gets.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "toml::Table")]
pub(in crate::trust) struct PluginConfig(pub String);

impl Default for PluginConfig {
    fn default() -> Self {
        Self("{}".into())
    }
}

impl TryFrom<toml::Table> for PluginConfig {
    type Error = String;

    fn try_from(table: toml::Table) -> Result<Self, String> {
        Ok(Self(json(table.into())?.to_string()))
    }
}

fn json(value: toml::Value) -> Result<Value, String> {
    Ok(match value {
        toml::Value::String(text) => text.into(),
        toml::Value::Integer(number) => number.into(),
        toml::Value::Float(number) => Number::from_f64(number)
            .ok_or_else(|| format!("a plugin cannot be given {number}: JSON has no such number"))?
            .into(),
        toml::Value::Boolean(truth) => truth.into(),
        toml::Value::Datetime(time) => time.to_string().into(),
        toml::Value::Array(items) => items.into_iter().map(json).collect::<Result<_, _>>()?,
        toml::Value::Table(table) => {
            let field = |(key, value)| Ok((key, json(value)?));
            Value::Object(
                table
                    .into_iter()
                    .map(field)
                    .collect::<Result<_, String>>()?,
            )
        }
    })
}

/// The keys of a `limits` table, which replace those of the plugin's manifest.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(try_from = "Map<String, Value>")]
pub(in crate::trust) struct LimitOverrides(Map<String, Value>);

impl LimitOverrides {
    pub fn over(&self, limits: Limits) -> Limits {
        self.try_over(limits)
            .expect("the keys were checked when they were read")
    }

    fn try_over(&self, limits: Limits) -> serde_json::Result<Limits> {
        let mut all = serde_json::to_value(limits)?;
        for (key, value) in &self.0 {
            all[key] = value.clone();
        }
        serde_json::from_value(all)
    }
}

impl TryFrom<Map<String, Value>> for LimitOverrides {
    type Error = String;

    fn try_from(keys: Map<String, Value>) -> Result<Self, String> {
        let overrides = Self(keys);
        let limits = overrides
            .try_over(Limits::default())
            .map_err(|error| error.to_string())?;
        match limits.above(&Limits::MAX).next() {
            Some((key, asked, most)) => Err(format!(
                "`{key}` is {asked}, and the most allowed is {most}"
            )),
            None => Ok(overrides),
        }
    }
}
