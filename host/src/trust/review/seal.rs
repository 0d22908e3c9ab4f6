//! Stores what was reviewed.

use std::collections::HashMap;

use super::Review;
use super::handlers::MAX_DIFFED_BYTES;
use crate::trust::builtin;
use crate::trust::config::EntryId;
use crate::trust::error::{EntryError, TrustError};
use crate::trust::layers::{Change, LayerState};
use crate::trust::ledger::Transaction;
use crate::trust::plan::pins;
use crate::trust::record::{Body, Record};
use crate::trust::roster::own_name;
use crate::trust::store::{Build, StoreError};
use crate::trust::survey::{Candidate, Found};
use crate::wasm::StoredArtifact;

impl Review {
    /// Approves the changes, and puts back whatever the store has lost of unchanged hooks.
    ///
    /// `compiling` is told the name of each plugin that has to be compiled, and what it
    /// returns is dropped when that is done. A plugin that fails to start is not
    /// approved, and its error is returned.
    pub fn approve<T>(self, compiling: impl Fn(&str) -> T) -> Result<Vec<EntryError>, TrustError> {
        let layers = &self.layers.all;
        let found = || {
            let reviewed = layers.iter().filter(|layer| {
                self.insertion
                    .as_ref()
                    .is_none_or(|it| it.layer() == layer.scope.layer)
            });
            reviewed.flat_map(|layer| {
                layer
                    .candidates
                    .iter()
                    .filter_map(Candidate::ok)
                    .map(move |found| (layer, found))
            })
        };
        if !self.needs_consent() && found().next().is_none() {
            return Ok(Vec::new());
        }
        let mut transaction = Transaction::begin(&self.layers.store, self.layers.damage.is_some())?;
        let mut failed = Vec::new();
        for (layer, found) in found() {
            match self.prepare(layer, found, &compiling) {
                Err(TrustError::Entry(error)) if self.insertion.is_none() => {
                    failed.push((layer.scope.layer, &found.item.id, error))
                }
                prepared => prepared?,
            }
            self.keep(found)?;
        }

        for layer in layers {
            let Some(owner) = &layer.owner else { continue };
            let mut record = match transaction.ledger.record(&self.layers.store, owner) {
                Err(StoreError::Damaged { .. }) if self.layers.damage.is_some() => {
                    Record::default()
                }
                Ok(_) if !self.affects(layer) => continue,
                record => record?,
            };
            let places = layer.declared().into_iter().zip(0..).collect();
            for change in self.changes(layer) {
                let has_failed = |entry: &Candidate| {
                    failed
                        .iter()
                        .any(|(at, id, _)| *at == layer.scope.layer && **id == entry.id)
                };
                if !matches!(change, Change::Entry(entry) if has_failed(entry)) {
                    apply(change, layer, &places, &mut record);
                }
            }
            let is_gone =
                record.is_empty() && self.insertion.is_none() && !layer.scope.file().exists();
            transaction.set(owner, (!is_gone).then_some(&record))?;
        }

        // Killed between these two steps, the entry is one more change that awaits approval.
        if let Some((insertion, (layer, found))) = self.insertion.as_ref().zip(found().next()) {
            let digest = match &found.item.body {
                Body::Plugin(plugin) => Some(plugin.code.digest),
                _ => None,
            };
            layer.scope.save(&insertion.text(&layer.scope, digest)?)?;
        }
        self.layers.commit(transaction)?;
        Ok(failed.into_iter().map(|(.., error)| error).collect())
    }

    /// Makes a plugin's artifact, unless the store has it.
    fn prepare<T>(
        &self,
        layer: &LayerState,
        found: &Found,
        compiling: impl Fn(&str) -> T,
    ) -> Result<(), TrustError> {
        let Found { item, evidence } = found;
        let Body::Plugin(plugin) = &item.body else {
            return Ok(());
        };
        let (mut setup, recipe) = layer.recipe(&item.id, plugin);
        let store = self.layers.store.clone();
        setup.protected = store.protected();
        let build = Build {
            store,
            recipe,
            setup,
            workspace: layer.scope.workspace(),
        };
        if build.path().is_some() {
            return Ok(());
        }
        let _progress = compiling(&own_name(&item.id, Some(&item.body), None));
        let bundled = || Some(builtin::find(item.id.builtin()?)?.bytes);
        let wasm = evidence
            .wasm
            .as_deref()
            .or_else(bundled)
            .expect("a review holds each plugin's bytes");
        let artifact = build
            .compile(wasm)
            .map_err(|error| EntryError::new(item.id.source(), error))?;
        Ok(build.save(&artifact)?)
    }

    fn keep(&self, Found { evidence, .. }: &Found) -> Result<(), StoreError> {
        let store = &self.layers.store;
        if let Some(wasm) = &evidence.wasm {
            store.put_blob(wasm)?;
        }
        // A script that has changed since it was shown cannot be read. Its pin stands; only a later diff is lost.
        let scripts = evidence.files.values().filter_map(|file| file.read().ok());
        for script in scripts.filter(|script| script.len() <= MAX_DIFFED_BYTES) {
            store.put_script(&script)?;
        }
        evidence.pins.iter().for_each(|pin| pins::keep(store, pin));
        Ok(())
    }
}

fn apply(
    change: Change,
    layer: &LayerState,
    places: &HashMap<EntryId, usize>,
    record: &mut Record,
) {
    let Ok(config) = &layer.config else { return };
    match change {
        Change::Settings => record.settings = config.settings(),
        Change::Entry(candidate) => candidate
            .ok()
            .into_iter()
            .for_each(|found| record.approve(found.item.clone(), places)),
        Change::Removed(item) => record.remove(&item.id),
        Change::Order => record.items.sort_by_key(|item| places.get(&item.id)),
    }
}
