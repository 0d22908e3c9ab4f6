//! An agent's transcript file as a conversation.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};

use crate::engine::History;
use crate::model::{Event, Json, Message, text};

/// Transcripts grow without limit, so only their end is read.
const MAX_TAIL_BYTES: u64 = 16 << 20;
const FIRST_TAIL_BYTES: u64 = 256 << 10;

/// The transcript that an event names. Nothing is read until a hook asks.
pub(super) struct Transcript {
    payload: Json,
}

impl Transcript {
    pub fn of(event: &Event) -> Self {
        Self {
            payload: event.json().clone(),
        }
    }
}

impl History for Transcript {
    fn recent(&self, count: usize) -> io::Result<Vec<Message>> {
        let path = ["agent_transcript_path", "transcript_path"]
            .into_iter()
            .find_map(|key| self.payload.get_text(key));
        let mut file = match path.map(File::open) {
            Some(Err(error)) if error.kind() != ErrorKind::NotFound => return Err(error),
            Some(Ok(file)) => file,
            // An ephemeral session has none, and a new one has none yet.
            _ => return Ok(Vec::new()),
        };
        let size = file.metadata()?.len();
        let mut tail = FIRST_TAIL_BYTES;
        loop {
            let mut bytes = Vec::new();
            file.seek(SeekFrom::Start(size.saturating_sub(tail)))?;
            file.by_ref().take(tail).read_to_end(&mut bytes)?;
            // A line that is cut off at either end is no JSON, and so no message.
            let mut messages: Vec<_> = text::decode(bytes)
                .lines()
                .rev()
                .filter_map(message)
                .take(count)
                .collect();
            if messages.len() == count || tail >= size.min(MAX_TAIL_BYTES) {
                messages.reverse();
                return Ok(messages);
            }
            tail *= 4;
        }
    }
}

/// Claude Code keeps a message under `message`, and Codex under `payload`.
fn message(line: &str) -> Option<Message> {
    let line = Json::parse(line).ok()?;
    let item = match line.get_text("type")?.as_str() {
        "user" | "assistant" => line.get("message")?,
        "response_item" => line.get("payload")?,
        _ => return None,
    };
    if let Some(output) = item.get("output") {
        return Some(Message::new("tool", content_text(&output)));
    }
    let content = item.get("content")?;
    let results: Vec<_> = content
        .items()
        .iter()
        .filter(|block| block.get("tool_use_id").is_some())
        .cloned()
        .collect();
    let message = if results.is_empty() {
        Message::new(item.get_text("role")?, content_text(&content))
    } else {
        let texts = results
            .iter()
            .filter_map(|result| Some(content_text(&result.get("content")?)));
        Message::new("tool", Vec::from_iter(texts).join("\n"))
    };
    Some(message).filter(|message| !message.text.is_empty())
}

/// Content is a string, or a list of blocks of which some are text.
fn content_text(content: &Json) -> String {
    let blocks = || {
        Vec::from_iter(
            content
                .items()
                .iter()
                .filter_map(|block| block.get_text("text")),
        )
        .join("\n")
    };
    content.as_text().map_or_else(blocks, Into::into)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_agents_lines_become_messages() {
        let lines = [
            r#"{"type":"user","message":{"role":"user","content":"hi"}}"#,
            r#"{"type":"assistant","message":{"role":"assistant","content":[{"type":"tool_use","id":"1"}]}}"#,
            r#"{"type":"user","message":{"role":"user","content":[{"tool_use_id":"1","content":"out"}]}}"#,
            r#"{"type":"event_msg","payload":{"type":"agent_message","message":"twice"}}"#,
            r#"{"type":"response_item","payload":{"role":"assistant","content":[{"text":"done"}]}}"#,
            r#"{"type":"response_item","payload":{"type":"function_call_output","output":"ok"}}"#,
            r#"{"type":"user","message":{"ro"#,
        ];
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, lines.join("\n")).unwrap();
        let transcript = Transcript {
            payload: serde_json::json!({"transcript_path": file.path()}).into(),
        };
        let expected = [
            ("user", "hi"),
            ("tool", "out"),
            ("assistant", "done"),
            ("tool", "ok"),
        ];
        let expected = expected.map(|(role, text)| Message::new(role, text));
        assert_eq!(transcript.recent(10).unwrap(), expected);
        assert_eq!(transcript.recent(2).unwrap(), expected[2..]);
    }
}
