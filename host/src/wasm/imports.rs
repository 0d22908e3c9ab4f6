//! The `hookbox:plugin` interfaces that the host implements. Each charges fuel for the bytes that it moves.

use std::path::Path;

use wasmtime::{Result, bail};

use super::contract::imports::{config, event, history, log, state};
use super::guest::Guest;
use crate::model::{Event, HookError, Json};

/// Finding something in JSON costs this many times as much as copying it.
const SCAN_FACTOR: usize = 4;
/// What an item of a list costs beside its text: it is allocated on both sides.
const ITEM_FUEL: usize = 100;

/// A value whose copy into the guest is charged for.
trait Cost {
    fn cost(&self) -> usize;
}

impl Cost for String {
    fn cost(&self) -> usize {
        self.len()
    }
}

impl<T: Cost> Cost for Option<T> {
    fn cost(&self) -> usize {
        self.as_ref().map_or(0, T::cost)
    }
}

impl<T: Cost> Cost for Vec<T> {
    fn cost(&self) -> usize {
        self.iter().map(|item| ITEM_FUEL + item.cost()).sum()
    }
}

impl Cost for event::McpTool {
    fn cost(&self) -> usize {
        self.server.len() + self.tool.len()
    }
}

impl Cost for history::Message {
    fn cost(&self) -> usize {
        self.role.len() + self.text.len()
    }
}

impl Guest {
    fn charged<T: Cost>(&mut self, value: T) -> Result<T> {
        self.meter.charge(value.cost());
        Ok(value)
    }

    /// Hands over a part of the event.
    fn part<T: Cost>(&mut self, get: impl FnOnce(&Event) -> T) -> Result<T> {
        self.charged(get(self.call()?.event()))
    }

    /// Charges for a search through a part of the event.
    fn scan(&mut self, part: fn(&Event) -> &Json) -> Result<()> {
        self.meter
            .charge(SCAN_FACTOR * part(self.call()?.event()).as_str().len());
        Ok(())
    }
}

fn path_text(path: &Path) -> String {
    path.to_string_lossy().into()
}

impl event::Host for Guest {
    fn name(&mut self) -> Result<String> {
        self.part(|event| event.name().into())
    }

    fn agent(&mut self) -> Result<String> {
        self.part(|event| event.agent().into())
    }

    fn session(&mut self) -> Result<String> {
        self.part(|event| event.session().into())
    }

    fn cwd(&mut self) -> Result<Option<String>> {
        self.part(|event| event.cwd().map(Into::into))
    }

    fn project(&mut self) -> Result<Option<String>> {
        self.part(|event| event.workspace().project.as_deref().map(path_text))
    }

    fn home(&mut self) -> Result<Option<String>> {
        self.part(|event| event.workspace().home.as_deref().map(path_text))
    }

    fn json(&mut self) -> Result<String> {
        self.part(|event| event.json().as_str().into())
    }

    fn field(&mut self, pointer: String) -> Result<Option<String>> {
        self.scan(Event::json)?;
        self.meter.charge(pointer.len());
        self.part(|event| {
            event
                .json()
                .pointer(&pointer)
                .map(|field| field.as_str().into())
        })
    }

    fn value(&mut self) -> Result<String> {
        self.part(|event| event.value().as_str().into())
    }

    fn texts(&mut self) -> Result<Vec<String>> {
        self.scan(Event::value)?;
        self.part(|event| event.texts().map(Into::into).collect())
    }

    fn message(&mut self) -> Result<Option<String>> {
        self.part(|event| event.message().map(Into::into))
    }

    fn tool(&mut self) -> Result<Option<String>> {
        self.part(|event| event.tool().map(|tool| tool.name().into()))
    }

    fn command(&mut self) -> Result<Option<String>> {
        self.part(|event| event.command().map(Into::into))
    }

    fn paths_read(&mut self) -> Result<Vec<String>> {
        self.part(|event| event.action().reads.clone())
    }

    fn paths_written(&mut self) -> Result<Vec<String>> {
        self.part(|event| {
            event
                .action()
                .writes
                .iter()
                .map(|write| write.path.clone())
                .collect()
        })
    }

    fn written_text(&mut self, index: u32) -> Result<Option<String>> {
        self.part(|event| {
            event
                .action()
                .writes
                .get(index as usize)?
                .text()
                .map(Into::into)
        })
    }

    fn url(&mut self) -> Result<Option<String>> {
        self.part(|event| event.action().url.clone())
    }

    fn mcp(&mut self) -> Result<Option<event::McpTool>> {
        self.part(|event| {
            event.action().mcp.clone().map(|mcp| event::McpTool {
                server: mcp.server,
                tool: mcp.tool,
            })
        })
    }

    fn tool_failed(&mut self) -> Result<bool> {
        self.scan(Event::value)?;
        Ok(self.call()?.event().tool_failed())
    }
}

impl log::Host for Guest {
    fn write(&mut self, level: log::Level, message: String) -> Result<()> {
        let label = match level {
            log::Level::Debug => "debug",
            log::Level::Info => "info",
            log::Level::Warn => "warn",
            log::Level::Error => "error",
        };
        Ok(self.log(label, &message)?)
    }
}

impl config::Host for Guest {
    fn get(&mut self) -> Result<String> {
        self.charged(self.setup.config.as_str().into())
    }
}

impl state::Host for Guest {
    async fn get(&mut self, key: String) -> Result<Option<String>> {
        self.meter.charge(key.len());
        let value = self.call()?.state().await?.get(&key).map(Into::into);
        self.charged(value)
    }

    async fn set(&mut self, key: String, value: String) -> Result<()> {
        self.meter.charge(key.len() + value.len());
        let budget = self.meter.budget.state;
        let mut state = self.call()?.state().await?;
        state.set(key, value);
        // The call fails, so this is never saved.
        if state.size() > budget {
            bail!(HookError::State(budget));
        }
        Ok(())
    }

    async fn delete(&mut self, key: String) -> Result<()> {
        self.meter.charge(key.len());
        self.call()?.state().await?.delete(&key);
        Ok(())
    }

    async fn keys(&mut self) -> Result<Vec<String>> {
        let keys = self.call()?.state().await?.keys().map(Into::into).collect();
        self.charged(keys)
    }
}

impl history::Host for Guest {
    async fn recent(&mut self, count: u32) -> Result<Vec<history::Message>> {
        let call = self.call()?.clone();
        // A transcript is read from the disk.
        let messages = tokio::task::spawn_blocking(move || call.history(count as usize)).await??;
        self.charged(
            messages
                .into_iter()
                .map(|it| history::Message {
                    role: it.role,
                    text: it.text,
                })
                .collect(),
        )
    }
}
