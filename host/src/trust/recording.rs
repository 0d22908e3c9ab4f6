//! Events kept for `hookbox replay`, for a user who has asked for that.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Places, Plan, log};
use crate::model::{Event, Json, Notice};

/// The size at which the newer of the two files replaces the older.
const ROTATE_AT_BYTES: u64 = 32 << 20;

/// One line of a recording.
#[derive(Serialize, Deserialize)]
pub(crate) struct Recorded {
    pub version: u32,
    pub agent: String,
    pub project: Option<PathBuf>,
    pub event: Json,
}

impl Recorded {
    pub const VERSION: u32 = 1;
}

/// The folder in the store that holds the recording.
pub(crate) struct Recording(PathBuf);

impl Recording {
    pub fn new(places: &Places) -> Self {
        Self(places.store.join("events"))
    }

    /// The older file and the newer one. Neither need exist.
    pub fn files(&self) -> [PathBuf; 2] {
        ["older.jsonl", "recent.jsonl"].map(|name| self.0.join(name))
    }

    /// Adds `event` if the plan says to. A failure is for the user to hear of, and closes no gate.
    pub fn keep(places: &Places, plan: &Plan, event: &Event) -> Result<(), Notice> {
        if !plan.records_events() {
            return Ok(());
        }
        let recorded = Recorded {
            version: Recorded::VERSION,
            agent: event.agent().into(),
            project: plan.workspace().project,
            event: event.json().clone(),
        };
        let recording = Self::new(places);
        log::append(&recorded, recording.files(), ROTATE_AT_BYTES).map_err(|error| {
            let folder = recording.0.display();
            Notice::once(format!("an event could not be recorded in {folder}: {error}. Mend that, or remove `record_events`."))
        })
    }
}
