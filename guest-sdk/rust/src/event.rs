//! The event that a handler is called with.

use serde::de::DeserializeOwned;

#[cfg(target_family = "wasm")]
use crate::bindings::host;
use crate::{Change, McpTool, Message, Result, State, TextEdit, config};

/// The event being handled.
///
/// Each method fetches its part from the host when it is called, so a plugin
/// pays only for what it reads. Keep a large part instead of asking twice.
#[derive(Debug)]
#[non_exhaustive]
pub struct Event {
    #[cfg(not(target_family = "wasm"))]
    pub(crate) fake: crate::testing::Fake,
}

/// Defines methods that ask the host in a component, and the fake in a test.
macro_rules! getters {
    ($($(#[$doc:meta])* fn $name:ident() -> $type:ty;)*) => {$(
        $(#[$doc])*
        pub fn $name(&self) -> $type {
            cfg_select! {
                target_family = "wasm" => host::event::$name(),
                _ => self.fake.$name.clone(),
            }
        }
    )*};
}

impl Event {
    getters! {
        /// The event's name, such as `PreToolUse`. New names can appear at any time.
        fn name() -> String;
        /// The agent that sent the event: `claude`, `codex` or an embedder's own name.
        fn agent() -> String;
        /// The session that the event belongs to.
        fn session() -> String;
        /// The agent's working directory, which follows the model's `cd`.
        fn cwd() -> Option<String>;
        /// The project's root directory, which the model cannot move.
        fn project() -> Option<String>;
        /// The directory that `~` stands for in the agent's shell.
        fn home() -> Option<String>;
        /// Every non-empty string inside [`value`](Self::value), in order.
        fn texts() -> Vec<String>;
        /// The prompt, or the model's last message, for events that have one.
        fn message() -> Option<String>;
        /// The tool's name as the agent gives it, for events about a tool call.
        fn tool() -> Option<String>;
        /// The shell command that the tool runs.
        fn command() -> Option<String>;
        /// The paths that the tool reads: absolute, with `.` and `..` resolved as text.
        fn paths_read() -> Vec<String>;
        /// The paths that the tool creates, changes or deletes, in the same form.
        fn paths_written() -> Vec<String>;
        /// The URL that the tool fetches.
        fn url() -> Option<String>;
        /// The MCP server and tool, if the call goes to one.
        fn mcp() -> Option<McpTool>;
        /// Whether the tool has run and reported an error. Codex does not say
        /// whether a shell command succeeded, so there it is always false.
        fn tool_failed() -> bool;
    }

    /// The text that the tool adds to the entry of
    /// [`paths_written`](Self::paths_written) at `index`. A deleted file has none.
    pub fn written_text(&self, index: usize) -> Option<String> {
        cfg_select! {
            target_family = "wasm" => host::event::written_text(index as u32),
            _ => self.fake.written_texts.get(index).cloned(),
        }
    }

    /// The whole event as JSON text in the agent's own shape, with rewrites applied.
    pub fn json(&self) -> String {
        cfg_select! {
            target_family = "wasm" => host::event::json(),
            _ => self.fake.json.to_string(),
        }
    }

    /// The part of the event at a JSON pointer, such as `/tool_input/url`.
    ///
    /// Fails if the part is there but is no `T`.
    pub fn field<T: DeserializeOwned>(&self, pointer: &str) -> Result<Option<T>> {
        let json = cfg_select! {
            target_family = "wasm" => host::event::field(pointer),
            _ => self.fake.json.pointer(pointer).map(ToString::to_string),
        };
        json.map(parse)
            .transpose()
            .map_err(|error| format!("the event's {pointer}: {error}").into())
    }

    /// The value that is being judged or transformed: the prompt, the model's
    /// output, a tool's input or result, or a boundary's payload.
    pub fn value<T: DeserializeOwned>(&self) -> Result<T> {
        let json = cfg_select! {
            target_family = "wasm" => host::event::value(),
            _ => self.fake.value.to_string(),
        };
        parse(json).map_err(|error| format!("the event's value: {error}").into())
    }

    /// The change that replaces each of [`texts`](Self::texts) for which `edit`
    /// returns a new text, and keeps the value's shape.
    pub fn edit_texts(&self, mut edit: impl FnMut(&str) -> Option<String>) -> Change {
        let edits: Vec<_> = (0..)
            .zip(self.texts())
            .filter_map(|(index, text)| edit(&text).map(|text| TextEdit { index, text }))
            .collect();
        if edits.is_empty() {
            Change::Keep
        } else {
            Change::Texts(edits)
        }
    }

    /// The plugin's `config` table. This parses it on every call, whereas an
    /// `init` function (see [`plugin!`](crate::plugin)) does so once.
    pub fn config<C: DeserializeOwned>(&self) -> Result<C> {
        let json = cfg_select! {
            target_family = "wasm" => host::config::get(),
            _ => self.fake.config.to_string(),
        };
        Ok(config::parse(&json)?)
    }

    /// This plugin's store for this session.
    pub fn state(&self) -> State {
        cfg_select! {
            target_family = "wasm" => State {},
            _ => self.fake.state.clone(),
        }
    }

    /// The conversation's last `count` messages, oldest first. A plugin that
    /// calls this must ask for the `history` grant.
    pub fn history(&self, count: u32) -> Vec<Message> {
        cfg_select! {
            target_family = "wasm" => host::history::recent(count),
            _ => {
                let history = &self.fake.history;
                history[history.len().saturating_sub(count as usize)..].to_vec()
            }
        }
    }
}

/// Reads an agent's JSON. JavaScript can send half of a surrogate pair, which
/// no `String` can hold, so that becomes a replacement character.
fn parse<T: DeserializeOwned>(mut json: String) -> serde_json::Result<T> {
    let mut position = 0;
    while let Some(found) = json[position..].find('\\') {
        let start = position + found;
        let unit = |start: usize| {
            let digits = json.get(start..start + 6)?.strip_prefix("\\u")?;
            u16::from_str_radix(digits, 16).ok()
        };
        position = match unit(start) {
            Some(0xd800..=0xdbff) if matches!(unit(start + 6), Some(0xdc00..=0xdfff)) => start + 12,
            Some(0xd800..=0xdfff) => {
                json.replace_range(start..start + 6, "\\ufffd");
                start + 6
            }
            _ => start + 2,
        };
    }
    serde_json::from_str(&json)
}

#[cfg(test)]
mod tests {
    #[test]
    fn lone_surrogates_are_replaced_and_pairs_are_kept() {
        let json = r#""\ud800a\ud83d\ude00\\ud800\udc00\ud800""#;
        let text: String = super::parse(json.into()).unwrap();
        assert_eq!(text, "\u{fffd}a😀\\ud800\u{fffd}\u{fffd}");
    }
}
