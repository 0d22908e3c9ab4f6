//! What a session remembers between events, in named slots.
//!
//! An embedder keeps it in memory. Under `hookbox run` each event is a new
//! process, so it is kept in files.

mod file;
mod memory;

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub(super) use file::Files;
pub(super) use memory::Memory;

const FORMAT_VERSION: u32 = 1;

/// One session's slots.
pub(super) enum Storage {
    Memory(Arc<Memory>),
    Files(Files),
}

/// A slot that nobody else can lock until this is dropped.
pub(super) enum Slot {
    Memory(memory::Locked),
    File(file::Locked),
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    data: T,
}

impl Storage {
    /// A slot's content as last written, without waiting. An empty slot gives the default.
    pub fn peek<T: DeserializeOwned + Default>(&self, name: &str) -> io::Result<T> {
        match self {
            Self::Memory(memory) => decode(memory.read(name)),
            Self::Files(files) => file::read(&files.slot_path(name), decode),
        }
    }

    /// Waits for a slot.
    pub async fn lock(&self, name: &str) -> io::Result<Slot> {
        match self {
            Self::Memory(memory) => Ok(Slot::Memory(memory.lock(name).await)),
            Self::Files(files) => files.lock(name).await.map(Slot::File),
        }
    }

    /// Changes a slot's content in one step.
    pub async fn update<T, R>(&self, name: &str, change: impl FnOnce(&mut T) -> R) -> io::Result<R>
    where
        T: Serialize + DeserializeOwned + Default,
    {
        let slot = self.lock(name).await?;
        let mut content = slot.read()?;
        let result = change(&mut content);
        slot.write(&content)?;
        Ok(result)
    }

    /// A private folder of the session's, created on first use.
    pub fn folder(&self, name: &str) -> io::Result<PathBuf> {
        let folder = match self {
            Self::Memory(memory) => memory.folder()?.join(name),
            Self::Files(files) => files.folder().join(name),
        };
        file::create_private_folder(&folder)?;
        Ok(folder)
    }

    /// Forgets everything.
    pub fn clear(&self) {
        match self {
            Self::Memory(memory) => memory.clear(),
            Self::Files(files) => files.clear(),
        }
    }

    /// Removes what sessions that never ended have left behind.
    pub fn sweep(&self) {
        if let Self::Files(files) = self {
            files.sweep();
        }
    }
}

impl Slot {
    pub fn read<T: DeserializeOwned + Default>(&self) -> io::Result<T> {
        match self {
            Self::Memory(slot) => decode(slot.read()),
            Self::File(slot) => file::read(slot.path(), decode),
        }
    }

    pub fn write<T: Serialize>(&self, data: &T) -> io::Result<()> {
        let bytes = serde_json::to_vec(&Versioned {
            version: FORMAT_VERSION,
            data,
        })?;
        match self {
            Self::Memory(slot) => slot.write(bytes),
            Self::File(slot) => slot.write(&bytes)?,
        }
        Ok(())
    }
}

fn decode<T: DeserializeOwned + Default>(bytes: Option<Vec<u8>>) -> io::Result<T> {
    let Some(bytes) = bytes else {
        return Ok(T::default());
    };
    match serde_json::from_slice(&bytes)? {
        Versioned {
            version: FORMAT_VERSION,
            data,
        } => Ok(data),
        Versioned { version, .. } => Err(io::Error::other(format!(
            "format {version} is from a newer hookbox"
        ))),
    }
}
