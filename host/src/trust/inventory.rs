//! Every hook that one folder can see, whether or not it runs.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::Places;
use super::error::TrustError;
use super::layers::{LayerState, Layers};
use super::ledger::{Ledger, Owner};
use super::record::Body;
use super::roster::{Member, Roster};
use super::survey::Depth;
use crate::model::{Digest, Grants, HookInfo, Layer, TrustState, catalog};

/// The hooks at one folder, and what is amiss with them.
#[derive(Debug, Default, Serialize)]
pub(crate) struct Inventory {
    /// The approved project, if there is one.
    pub project: Option<PathBuf>,
    /// Those that are in force come first, in declared order.
    pub hooks: Vec<Listed>,
    /// The handlers that do not load.
    pub skipped: Vec<Skipped>,
    /// The configuration files that have changes for `hookbox trust`.
    pub pending: Vec<PathBuf>,
    /// Files and entries that cannot be used.
    pub problems: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Listed {
    #[serde(flatten)]
    pub info: HookInfo,
    /// The events that it can be called for.
    pub events: Vec<&'static str>,
    pub grants: Grants,
    /// How long one call may take.
    pub timeout_ms: Option<u64>,
    pub sha256: Option<Digest>,
    pub command: Option<String>,
    pub matcher: Option<String>,
    /// The one agent that it runs under.
    pub agent: Option<&'static str>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Skipped {
    pub layer: Layer,
    pub source: String,
    pub reason: String,
}

impl Inventory {
    /// Looks at every source and script, but not at the network.
    pub fn take(places: &Places, folder: &Path) -> Result<Self, TrustError> {
        let mut layers = Layers::load_intact(places, folder)?;
        layers.survey(Depth::Inspect);
        let project = layers
            .get(Layer::Project)
            .map(|project| project.scope.folder.clone());
        let (mut inventory, mut roster) = (
            Self {
                project,
                ..Self::default()
            },
            Roster::default(),
        );
        for layer in &layers.all {
            for item in layers.running(layer) {
                let members = roster.enrol(layer, &item);
                inventory.hooks.extend(
                    members
                        .iter()
                        .map(|member| Listed::of(member, member.state())),
                );
            }
        }
        layers
            .all
            .iter()
            .for_each(|layer| inventory.add_declared(layer, &mut roster));
        if let Some(root) = layers.unapproved.take() {
            layers.turn_to(root);
            layers.all[2].survey(&layers.store, Depth::Inspect, |_| true);
            inventory.add_declared(&layers.all[2], &mut roster);
        }
        Ok(inventory)
    }

    /// The hooks in force outside any project, and then those in each approved one. No script is read.
    pub fn in_each_project(places: &Places) -> Result<Vec<Vec<Listed>>, TrustError> {
        let mut layers = Layers::load_intact(places, &places.home)?;
        layers.all[0].survey(&layers.store, Depth::Glance, |_| true);
        let listed = |layer: &LayerState| {
            let (mut roster, mut hooks) = (Roster::default(), Vec::new());
            for item in layers.running(layer) {
                let members = roster.enrol(layer, &item);
                hooks.extend(
                    members
                        .iter()
                        .map(|member| Listed::of(member, member.state())),
                );
            }
            hooks
        };
        let everywhere: Vec<_> = layers.all[..2].iter().flat_map(listed).collect();
        let mut each = vec![everywhere.clone()];
        let ledger = Ledger::load(&layers.store)?;
        for root in ledger.projects() {
            let owner = Owner::Project(root.clone());
            // Damage to another project's approvals is reported there.
            let record = ledger.record(&layers.store, &owner).unwrap_or_default();
            let project =
                LayerState::unread(layers.all[1].scope.of_project(root), Some(owner), record);
            each.push([everywhere.clone(), listed(&project)].concat());
        }
        Ok(each)
    }

    /// Adds what the layer's file declares and is not in force.
    fn add_declared(&mut self, layer: &LayerState, roster: &mut Roster) {
        self.problems.extend(layer.problems());
        if layer.is_new || !layer.changes().is_empty() {
            self.pending.push(layer.scope.file());
        }
        for candidate in &layer.candidates {
            let approved = layer.approved.item(&candidate.id).map(|item| &item.body);
            let body = candidate.ok().map(|found| &found.item.body);
            let is_new = approved.is_none() && layer.owner.is_some();
            let mut untrusted = Vec::new();
            match body.and_then(Body::hooks) {
                Some(hooks) => {
                    let skipped = |reason: &String| Skipped {
                        layer: layer.scope.layer,
                        source: candidate.id.source(),
                        reason: reason.clone(),
                    };
                    self.skipped
                        .extend(hooks.current.skipped.iter().map(skipped));
                    let known = approved
                        .and_then(Body::hooks)
                        .into_iter()
                        .flat_map(|old| &old.current.handlers);
                    let known: HashSet<_> = known.map(|old| &old.name).collect();
                    let handlers = hooks
                        .current
                        .handlers
                        .iter()
                        .filter(|_| layer.owner.is_some());
                    untrusted.extend(handlers.filter(|new| !known.contains(&new.name)).map(Some));
                }
                None => untrusted.extend(is_new.then_some(None)),
            }
            let members = untrusted
                .into_iter()
                .map(|handler| roster.enrol_one(layer, &candidate.id, body, handler));
            self.hooks
                .extend(members.map(|member| Listed::of(&member, TrustState::Untrusted)));
        }
    }
}

impl Listed {
    fn of(member: &Member, state: TrustState) -> Self {
        let (plugin, spec) = (
            member.body.and_then(Body::plugin),
            member.handler.map(|handler| &handler.spec),
        );
        let subscriptions = member.subscriptions();
        Self {
            info: member.info(state),
            events: catalog::ALL
                .iter()
                .filter(|kind| subscriptions.concerns(kind))
                .map(|kind| kind.name)
                .collect(),
            grants: member.grants(),
            timeout_ms: spec
                .map(|spec| spec.timeout.as_millis() as u64)
                .or(plugin.map(|it| it.terms.limits.deadline_ms)),
            sha256: plugin.map(|plugin| plugin.code.digest),
            command: spec.map(|spec| spec.action.to_string()),
            matcher: spec.and_then(|spec| spec.matcher.clone()),
            agent: member.id.entry.agent().map(|agent| agent.as_str()),
        }
    }
}
