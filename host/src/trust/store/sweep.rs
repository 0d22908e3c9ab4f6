//! Removes what is no longer used, long after any `run` can still want it.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::time::{Duration, SystemTime};

use super::{ARTIFACTS, BLOBS, PINS, PLANS, Store};

const HOUR: Duration = Duration::from_secs(3600);
const MONTH: Duration = Duration::from_secs(30 * 24 * 3600);

impl Store {
    /// Removes the blobs and artifacts that no call of this has named for an hour.
    ///
    /// Name those that were in use before a change as well as those after it:
    /// a `run` that began with the old approvals then has the hour to finish.
    pub fn collect_garbage(&self, in_use: impl IntoIterator<Item = String>) {
        for name in in_use {
            // This moves the file's ctime and nothing else.
            let _ = fs::set_permissions(self.path(name), Permissions::from_mode(0o600));
        }
        for folder in [BLOBS, ARTIFACTS] {
            self.sweep(folder, SystemTime::now() - HOUR);
        }
    }

    /// Removes the caches of folders and binaries that are probably gone.
    pub fn sweep_caches(&self) {
        for folder in [PLANS, PINS] {
            self.sweep(folder, SystemTime::now() - MONTH);
        }
    }

    /// What cannot be removed only takes up room, so failures are ignored.
    fn sweep(&self, folder: &str, changed_before: SystemTime) {
        for entry in fs::read_dir(self.path(folder))
            .into_iter()
            .flatten()
            .flatten()
        {
            let Ok(metadata) = entry.metadata() else {
                continue;
            };
            if SystemTime::UNIX_EPOCH + Duration::from_secs(metadata.ctime().max(0) as u64)
                < changed_before
            {
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unused_blob_outlives_its_last_use_and_then_goes() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store {
            root: folder.path().into(),
            inside: None,
        };
        let digest = store.put_blob(b"retired").unwrap();
        store.collect_garbage([]);
        assert!(store.blob(digest).is_some());
        store.sweep(BLOBS, SystemTime::now() + HOUR);
        assert!(store.blob(digest).is_none());
    }
}
