//! Slots in memory.

use std::collections::HashMap;
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tempfile::TempDir;

#[derive(Default)]
pub struct Memory(Mutex<Contents>);

#[derive(Default)]
struct Contents {
    slots: HashMap<String, Vec<u8>>,
    locks: HashMap<String, Arc<tokio::sync::Mutex<()>>>,
    folder: Option<TempDir>,
}

pub struct Locked {
    memory: Arc<Memory>,
    name: String,
    _guard: tokio::sync::OwnedMutexGuard<()>,
}

impl Memory {
    pub fn read(&self, name: &str) -> Option<Vec<u8>> {
        self.contents().slots.get(name).cloned()
    }

    pub async fn lock(self: &Arc<Self>, name: &str) -> Locked {
        let lock = self
            .contents()
            .locks
            .entry(name.into())
            .or_default()
            .clone();
        Locked {
            memory: self.clone(),
            name: name.into(),
            _guard: lock.lock_owned().await,
        }
    }

    pub fn folder(&self) -> io::Result<PathBuf> {
        let mut contents = self.contents();
        let folder = match contents.folder.take() {
            Some(folder) => folder,
            None => tempfile::Builder::new().prefix("hookbox-").tempdir()?,
        };
        Ok(contents.folder.insert(folder).path().into())
    }

    pub fn clear(&self) {
        *self.contents() = Contents::default();
    }

    fn contents(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Locked {
    pub fn read(&self) -> Option<Vec<u8>> {
        self.memory.read(&self.name)
    }

    pub fn write(&self, bytes: Vec<u8>) {
        self.memory
            .contents()
            .slots
            .insert(self.name.clone(), bytes);
    }
}
