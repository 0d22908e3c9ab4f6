//! A hook's key-value state.

use std::collections::BTreeMap;

/// What each entry costs beside its text, so that a quota bounds their number too.
const ENTRY_OVERHEAD: usize = 16;

/// One hook's state in one session. It is saved only if the call succeeds.
#[derive(Debug)]
pub struct State {
    entries: BTreeMap<String, String>,
    size: usize,
    changed: bool,
}

impl State {
    pub(super) fn new(entries: BTreeMap<String, String>) -> Self {
        let size = entries.iter().map(|(key, value)| cost(key, value)).sum();
        Self {
            entries,
            size,
            changed: false,
        }
    }

    /// The value stored under `key`.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.entries.get(key).map(String::as_str)
    }

    /// Stores `value` under `key`.
    pub fn set(&mut self, key: impl Into<String>, value: impl Into<String>) {
        let (key, value) = (key.into(), value.into());
        if self.entries.get(&key) != Some(&value) {
            self.delete(&key);
            self.size += cost(&key, &value);
            self.entries.insert(key, value);
            self.changed = true;
        }
    }

    /// Removes `key`, if it is there.
    pub fn delete(&mut self, key: &str) {
        if let Some(value) = self.entries.remove(key) {
            self.size -= cost(key, &value);
            self.changed = true;
        }
    }

    /// Every key, in sorted order.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.entries.keys().map(String::as_str)
    }

    /// The bytes that count against a quota.
    pub fn size(&self) -> usize {
        self.size
    }

    /// The entries, if they need saving.
    pub(super) fn changes(&self) -> Option<&BTreeMap<String, String>> {
        self.changed.then_some(&self.entries)
    }
}

fn cost(key: &str, value: &str) -> usize {
    key.len() + value.len() + ENTRY_OVERHEAD
}
