//! What a plugin remembers between calls.

use serde::{Serialize, de::DeserializeOwned};

use crate::Result;
#[cfg(target_family = "wasm")]
use crate::bindings::host;

/// A small key-value store, private to this plugin in this session.
///
/// A call is a transaction: no other call sees the store until this one
/// returns, and a call that fails changes nothing.
#[derive(Clone, Debug)]
#[cfg_attr(not(target_family = "wasm"), derive(Default))]
#[non_exhaustive]
pub struct State {
    #[cfg(not(target_family = "wasm"))]
    fake: std::rc::Rc<std::cell::RefCell<std::collections::BTreeMap<String, String>>>,
}

impl State {
    /// The text stored under `key`.
    pub fn get(&self, key: &str) -> Option<String> {
        cfg_select! {
            target_family = "wasm" => host::state::get(key),
            _ => self.fake.borrow().get(key).cloned(),
        }
    }

    /// Stores `text` under `key`.
    pub fn set(&self, key: &str, text: &str) {
        cfg_select! {
            target_family = "wasm" => host::state::set(key, text),
            _ => drop(self.fake.borrow_mut().insert(key.into(), text.into())),
        }
    }

    /// Removes `key`, if it is there.
    pub fn delete(&self, key: &str) {
        cfg_select! {
            target_family = "wasm" => host::state::delete(key),
            _ => drop(self.fake.borrow_mut().remove(key)),
        }
    }

    /// Every key, in sorted order.
    pub fn keys(&self) -> Vec<String> {
        cfg_select! {
            target_family = "wasm" => host::state::keys(),
            _ => self.fake.borrow().keys().cloned().collect(),
        }
    }

    /// The value that [`save`](Self::save) stored under `key`.
    pub fn load<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        self.get(key)
            .map(|json| serde_json::from_str(&json))
            .transpose()
            .map_err(|error| format!("the state's `{key}`: {error}").into())
    }

    /// Stores `value` under `key`, as JSON.
    pub fn save(&self, key: &str, value: &impl Serialize) -> Result<()> {
        self.set(key, &serde_json::to_string(value)?);
        Ok(())
    }
}
