//! Makes a change last: first in a layer's file, then in the ledger.

use std::collections::BTreeSet;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use super::config::edit::Editor;
use super::config::{Config, ConfigError};
use super::error::TrustError;
use super::file::Draft;
use super::layers::{LayerState, Layers};
use super::ledger::{Owner, Transaction};
use super::record::Body;
use super::store::blob_name;
use super::survey::Scope;
use crate::model::Layer;
use crate::sandbox::resolve;

impl Scope {
    /// The text that the layer's file would have after `change`.
    pub(super) fn edited(
        &self,
        change: impl FnOnce(&Config, &mut Editor),
    ) -> Result<String, ConfigError> {
        let file = self.file();
        let text = Config::read_text(&file)?;
        let config = Config::parse(&text, &file, self.layer)?;
        let unsupported = |error| {
            ConfigError::new(
                &file,
                format!("edit this file by hand, since hookbox cannot: {error}"),
            )
        };
        let mut editor = Editor::new(&text).map_err(unsupported)?;
        change(&config, &mut editor);
        Ok(editor.finish())
    }

    /// Replaces the layer's file. One that is a link, as into a dotfiles folder, stays a link.
    ///
    /// The caller holds the ledger's lock.
    pub(super) fn save(&self, text: &str) -> Result<(), TrustError> {
        let path = resolve(&self.file());
        if Config::read_text(&path).is_ok_and(|present| present == text) {
            return Ok(());
        }
        let permissions =
            fs::metadata(&path).map_or(Permissions::from_mode(0o644), |file| file.permissions());
        let write = || {
            fs::create_dir_all(&self.folder)?;
            Draft::under_lock(&path, text.as_bytes())?
                .with_permissions(permissions)?
                .commit()
        };
        write().map_err(|cause| TrustError::Unwritable {
            path: self.file(),
            cause,
        })
    }
}

impl Layers {
    /// Puts the transaction into effect, and clears away what has long been out of use.
    pub(super) fn commit(&self, transaction: Transaction) -> Result<(), TrustError> {
        transaction.commit()?;
        let mut in_use: BTreeSet<_> = self.files_of(&self.all[0]).collect();
        let mut seen = Vec::new();
        for ledger in [&transaction.before, &transaction.ledger] {
            for owner in ledger.owners() {
                let version = (owner.clone(), ledger.digest(&owner));
                if seen.contains(&version) {
                    continue;
                }
                in_use.extend(version.1.map(blob_name));
                seen.push(version);
                let scope = match &owner {
                    Owner::User => self.all[1].scope.clone(),
                    Owner::Project(root) => self.all[1].scope.of_project(root),
                };
                let record = ledger.record(&self.store, &owner).unwrap_or_default();
                in_use.extend(self.files_of(&LayerState::unread(scope, Some(owner), record)));
            }
        }
        // What a managed layer that cannot be read still needs is unknown.
        if self
            .get(Layer::Managed)
            .is_some_and(|managed| managed.config.is_ok())
        {
            self.store.collect_garbage(in_use);
        }
        Ok(())
    }

    /// The names in the store of all that `layer` runs or diffs against.
    fn files_of(&self, layer: &LayerState) -> impl Iterator<Item = String> + use<> {
        let pinned = layer
            .config
            .iter()
            .flat_map(|config| &config.plugins)
            .filter_map(|entry| entry.sha256);
        let mut names: Vec<_> = pinned.map(blob_name).collect();
        for item in self.running(layer) {
            match &item.body {
                Body::Plugin(plugin) => names.extend([
                    blob_name(plugin.code.digest),
                    layer.recipe(&item.id, plugin).1.file_name(),
                ]),
                Body::Hooks(hooks) => {
                    names.extend(hooks.current.files.values().copied().map(blob_name))
                }
                Body::Off => {}
            }
        }
        names.into_iter()
    }
}
