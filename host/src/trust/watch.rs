//! Notices a changed file with one `stat`.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::command::Stamp;

/// The state of a file, or its absence. Take it before reading the file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Watch {
    pub path: PathBuf,
    pub stamp: Option<Stamp>,
}

impl Watch {
    pub fn new(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        Self {
            stamp: Stamp::of(&path),
            path,
        }
    }

    pub fn exists(&self) -> bool {
        self.stamp.is_some()
    }

    pub fn holds(&self) -> bool {
        match self.stamp {
            Some(stamp) => stamp.holds_for(&self.path),
            None => self
                .path
                .symlink_metadata()
                .is_err_and(|error| super::file::is_absent(&error)),
        }
    }
}
