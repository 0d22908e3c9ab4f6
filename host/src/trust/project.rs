//! Finds the project that a folder belongs to.

use std::path::{Path, PathBuf};

use super::Places;
use super::config::FILE_NAME;
use super::ledger::Ledger;
use super::watch::Watch;
use super::worktree::Checkout;
use crate::sandbox::resolve;

/// What lies at and above the folder where a search starts.
#[derive(Debug, Default)]
pub(super) struct Discovery {
    /// The nearest approved project.
    pub approved: Option<Approved>,
    /// The nearest folder below that one whose `hookbox.toml` was never approved.
    pub unapproved: Option<PathBuf>,
    /// The files that the answer depends on, beside the ledger.
    pub watches: Vec<Watch>,
}

#[derive(Debug)]
pub(super) struct Approved {
    pub root: PathBuf,
    /// Where it was approved: here, or in another worktree of the same repository.
    pub approved_as: PathBuf,
}

impl Discovery {
    /// Searches upwards from `start`, which is free of links.
    pub fn from(start: &Path, ledger: &Ledger, places: &Places) -> Self {
        let mut found = Self::default();
        let other_layers = [resolve(&places.config_dir), resolve(&places.managed_dir)];
        let mut candidates: Vec<_> = ledger.projects().map(|root| (root.clone(), root)).collect();
        for checkout in Checkout::enclosing(start) {
            let shared = ledger
                .projects()
                .filter_map(|root| Some((checkout.counterpart(root)?, root)));
            candidates.extend(shared);
            found.watches.extend(checkout.links.iter().map(Watch::new));
        }
        for folder in start.ancestors() {
            if let Some((_, approved_as)) = candidates.iter().find(|(here, _)| here == folder) {
                found.approved = Some(Approved {
                    root: folder.into(),
                    approved_as: approved_as.into(),
                });
                break;
            }
            if found.unapproved.is_none() && !other_layers.iter().any(|layer| layer == folder) {
                let file = Watch::new(folder.join(FILE_NAME));
                found.unapproved = file.exists().then(|| folder.into());
                found.watches.push(file);
            }
        }
        found
    }
}
