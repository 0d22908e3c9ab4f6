//! Which [`Record`] is in force for the user, and for each project.
//!
//! Records are blobs, so one rename of this small file is all that an approval changes.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::record::Record;
use super::store::{BLOBS, LEDGER, Store, StoreError, blob_name};
use crate::model::Digest;

/// The version of the ledger and of its records.
const VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Ledger {
    version: u32,
    user: Option<Digest>,
    projects: BTreeMap<PathBuf, Digest>,
}

/// Whose approvals a record holds.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Owner {
    User,
    /// The project's root, free of links. Its worktrees have the same owner.
    Project(PathBuf),
}

impl Default for Ledger {
    fn default() -> Self {
        Self {
            version: VERSION,
            user: None,
            projects: BTreeMap::new(),
        }
    }
}

impl Ledger {
    pub fn load(store: &Store) -> Result<Self, StoreError> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }

        let path = || store.path(LEDGER);
        let damaged = |problem| StoreError::Damaged {
            path: path(),
            problem,
        };
        // The ledger is written before the first blob, so look for it second.
        let has_blobs = store.has(BLOBS);
        let Some(bytes) = store.read(LEDGER)? else {
            return if has_blobs {
                Err(damaged("is missing"))
            } else {
                Ok(Self::default())
            };
        };
        if serde_json::from_slice(&bytes).is_ok_and(|file: Versioned| file.version > VERSION) {
            return Err(StoreError::Newer(path()));
        }
        serde_json::from_slice(&bytes).map_err(|_| damaged("cannot be understood"))
    }

    pub fn projects(&self) -> impl Iterator<Item = &PathBuf> {
        self.projects.keys()
    }

    pub fn owners(&self) -> impl Iterator<Item = Owner> {
        let projects = self.projects().cloned().map(Owner::Project);
        std::iter::once(Owner::User).chain(projects)
    }

    pub fn digest(&self, owner: &Owner) -> Option<Digest> {
        match owner {
            Owner::User => self.user,
            Owner::Project(root) => self.projects.get(root).copied(),
        }
    }

    /// The record of `owner`, which is empty if nothing was ever approved.
    pub fn record(&self, store: &Store, owner: &Owner) -> Result<Record, StoreError> {
        let Some(digest) = self.digest(owner) else {
            return Ok(Record::default());
        };
        let record = store
            .blob(digest)
            .and_then(|bytes| serde_json::from_slice(&bytes).ok());
        record.ok_or_else(|| StoreError::Damaged {
            path: store.path(blob_name(digest)),
            problem: "is missing or has changed",
        })
    }
}

/// The ledger, locked against other changes. Readers need no lock.
pub(super) struct Transaction<'a> {
    store: &'a Store,
    /// The ledger as it was found.
    pub before: Ledger,
    pub ledger: Ledger,
    _lock: File,
}

impl<'a> Transaction<'a> {
    /// With `starts_over`, a damaged ledger counts as an empty one.
    pub fn begin(store: &'a Store, starts_over: bool) -> Result<Self, StoreError> {
        let lock = store.lock(LEDGER)?;
        let ledger = match Ledger::load(store) {
            Err(StoreError::Damaged { .. }) if starts_over => Ledger::default(),
            loaded => loaded?,
        };
        let transaction = Self {
            store,
            before: ledger.clone(),
            ledger,
            _lock: lock,
        };
        if !store.has(BLOBS) && !store.has(LEDGER) {
            transaction.commit()?;
        }
        Ok(transaction)
    }

    /// Sets the record of `owner`, or with none forgets the owner.
    pub fn set(&mut self, owner: &Owner, record: Option<&Record>) -> Result<(), StoreError> {
        let put = |record| self.store.put_blob(&self.encode(record)?);
        match (owner, record.map(put).transpose()?) {
            (Owner::User, digest) => self.ledger.user = digest,
            (Owner::Project(root), Some(digest)) => {
                self.ledger.projects.insert(root.clone(), digest);
            }
            (Owner::Project(root), None) => {
                self.ledger.projects.remove(root);
            }
        }
        Ok(())
    }

    pub fn commit(&self) -> Result<(), StoreError> {
        self.store.write(LEDGER, &self.encode(&self.ledger)?)
    }

    fn encode(&self, value: &impl Serialize) -> Result<Vec<u8>, StoreError> {
        serde_json::to_vec(value).map_err(|error| StoreError::Write {
            path: self.store.path(LEDGER),
            cause: error.into(),
        })
    }
}
