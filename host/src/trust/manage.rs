//! Switches hooks off and on, removes them, and takes approvals back.

use std::path::{Path, PathBuf};

use super::Places;
use super::config::EntryId;
use super::config::edit::Section;
use super::error::TrustError;
use super::layers::{LayerState, Layers};
use super::ledger::Transaction;
use super::record::{Body, HookId, Item, Record};
use super::roster::Roster;
use super::store::LEDGER;
use super::survey::Depth;
use crate::model::Layer;
use crate::sandbox::resolve;

/// The approvals at one folder, open for changes that approve nothing new.
pub(crate) struct Approvals {
    layers: Layers,
    folder: PathBuf,
}

/// A hook that a name on the command line stands for.
struct Target {
    name: String,
    /// Its place in [`Layers::all`].
    layer: usize,
    id: HookId,
    is_off_in_file: bool,
    /// Whether the name stands for its whole entry.
    is_whole: bool,
}

impl Approvals {
    pub fn at(places: &Places, folder: &Path) -> Result<Self, TrustError> {
        let mut layers = Layers::load_intact(places, folder)?;
        layers.survey(Depth::Glance);
        Ok(Self {
            layers,
            folder: resolve(folder),
        })
    }

    /// Switches a hook, or all those of a source, for this user alone. Returns their names and their layer.
    pub fn switch(self, name: &str, on: bool) -> Result<(Vec<String>, Layer), TrustError> {
        let targets = self.find(name, false, |_| true)?;
        let layer = &self.layers.all[targets[0].layer];
        if on && targets[0].is_off_in_file {
            return Err(TrustError::OffInFile {
                name: name.into(),
                file: layer.scope.file(),
            });
        }
        self.change(layer, |record| {
            record
                .disabled
                .retain(|hook| targets.iter().all(|target| target.id != *hook));
            record.disabled.extend(
                targets
                    .iter()
                    .filter(|_| !on)
                    .map(|target| target.id.clone()),
            );
            Ok(())
        })?;
        Ok((
            targets.into_iter().map(|target| target.name).collect(),
            layer.scope.layer,
        ))
    }

    /// Removes an entry from its file and from the approvals. Returns its source and that file.
    pub fn remove(mut self, name: &str, for_user: bool) -> Result<(String, PathBuf), TrustError> {
        if let Some(root) = self.layers.unapproved.take() {
            self.layers.turn_to(root);
        }
        // A plugin that was never approved has its name only in its bytes.
        self.layers.survey(Depth::Inspect);
        let targets = self.find(name, true, |layer| !for_user || layer == Layer::User)?;
        let (layer, entry) = (&self.layers.all[targets[0].layer], &targets[0].id.entry);
        if !targets[0].is_whole {
            return Err(TrustError::OneOfSeveral {
                name: name.into(),
                file: entry.source(),
            });
        }
        let is_declared = layer.declared().contains(entry);
        if !is_declared && layer.approved.item(entry).is_none() {
            return Err(TrustError::DefaultGuard(targets[0].name.clone()));
        }
        let edit = || {
            let text = layer.scope.edited(|config, editor| {
                match config.ids().position(|id| id == *entry) {
                    Some(index) if index < config.plugins.len() => {
                        editor.remove(Section::Plugin, index)
                    }
                    Some(index) => editor.remove(Section::Hooks, index - config.plugins.len()),
                    None => {}
                }
            })?;
            if is_declared {
                layer.scope.save(&text)
            } else {
                Ok(())
            }
        };
        if layer.is_new {
            let _lock = self.layers.store.lock(LEDGER)?;
            edit()?;
        } else {
            self.change(layer, |record| edit().map(|()| record.remove(entry)))?;
        }
        Ok((entry.source(), layer.scope.file()))
    }

    /// Takes back every version of every script but the one that was approved last.
    pub fn revoke_earlier(self) -> Result<(), TrustError> {
        self.layers.all[1..].iter().try_for_each(|layer| {
            self.change(layer, |record| {
                record.forget_earlier_versions();
                Ok(())
            })
        })
    }

    /// Takes back all approvals of the project, and of its worktrees. Returns its root.
    pub fn revoke_project(self) -> Result<PathBuf, TrustError> {
        let project = self
            .layers
            .get(Layer::Project)
            .and_then(|project| project.owner.as_ref());
        let owner = project.ok_or_else(|| TrustError::NoProject(self.folder.clone()))?;
        let mut transaction = Transaction::begin(&self.layers.store, false)?;
        transaction.set(owner, None)?;
        self.layers.commit(transaction)?;
        Ok(self.layers.project().into())
    }

    fn change(
        &self,
        layer: &LayerState,
        change: impl FnOnce(&mut Record) -> Result<(), TrustError>,
    ) -> Result<(), TrustError> {
        let owner = layer
            .owner
            .as_ref()
            .expect("a managed hook is never a target");
        let mut transaction = Transaction::begin(&self.layers.store, false)?;
        let mut record = transaction.ledger.record(&self.layers.store, owner)?;
        change(&mut record)?;
        let is_gone = record.is_empty() && !layer.scope.file().exists();
        transaction.set(owner, (!is_gone).then_some(&record))?;
        self.layers.commit(transaction)
    }

    /// The hook called `name`, or else the hooks of the last entry with that source or name. Never empty.
    fn find(
        &self,
        name: &str,
        with_unapproved: bool,
        is_wanted: impl Fn(Layer) -> bool,
    ) -> Result<Vec<Target>, TrustError> {
        let mut all = self.targets(with_unapproved);
        all.retain(|target| is_wanted(self.layers.all[target.layer].scope.layer));
        let path = resolve(&self.folder.join(name));
        let names_entry = |target: &&Target| {
            let (entry, scope) = (&target.id.entry, &self.layers.all[target.layer].scope);
            entry.source() == name
                || entry.name().is_some_and(|own| own.as_str() == name)
                || entry
                    .file()
                    .is_some_and(|file| resolve(&scope.locate(file)) == path)
        };
        if let Some(named) = all.iter().position(|target| target.name == name) {
            all = vec![all.swap_remove(named)];
        } else if let Some(last) = all
            .iter()
            .filter(names_entry)
            .max_by_key(|target| target.layer)
        {
            let (layer, entry) = (last.layer, last.id.entry.clone());
            all.retain(|target| target.layer == layer && target.id.entry == entry);
            all.iter_mut().for_each(|target| target.is_whole = true);
        } else {
            let scored = all
                .into_iter()
                .map(|target| (strsim::jaro_winkler(name, &target.name), target.name));
            let closest = scored
                .filter(|(score, _)| *score > 0.8)
                .max_by(|a, b| a.0.total_cmp(&b.0));
            return Err(TrustError::NoSuchHook {
                name: name.into(),
                closest: closest.map(|(_, name)| name),
            });
        }
        match self.layers.all[all[0].layer].owner {
            Some(_) => Ok(all),
            None => Err(TrustError::ManagedHook(name.into())),
        }
    }

    fn targets(&self, with_unapproved: bool) -> Vec<Target> {
        let (mut roster, mut targets) = (Roster::default(), Vec::new());
        let mut enrol = |at: usize, entry: &EntryId, body: Option<Body>| {
            let layer = &self.layers.all[at];
            let item = body.map(|body| Item {
                id: entry.clone(),
                body,
            });
            let mut members = item
                .as_ref()
                .map(|item| roster.enrol(layer, item))
                .unwrap_or_default();
            if members.is_empty() {
                members.push(roster.enrol_one(layer, entry, None, None));
            }
            let is_whole = members.len() == 1;
            targets.extend(members.into_iter().map(|member| Target {
                is_off_in_file: member.is_off_in_file(),
                name: member.name,
                layer: at,
                id: member.id,
                is_whole,
            }));
        };
        for (at, layer) in self.layers.all.iter().enumerate() {
            self.layers
                .running(layer)
                .into_iter()
                .for_each(|item| enrol(at, &item.id, Some(item.body)));
        }
        for (at, layer) in self
            .layers
            .all
            .iter()
            .enumerate()
            .skip(1)
            .filter(|_| with_unapproved)
        {
            for new in layer
                .candidates
                .iter()
                .filter(|candidate| layer.approved.item(&candidate.id).is_none())
            {
                enrol(at, &new.id, new.ok().map(|found| found.item.body.clone()));
            }
        }
        targets
    }
}
