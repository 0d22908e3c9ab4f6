//! Gives every hook a name of its own, so that none can stand in for another.

use std::collections::HashMap;
use std::path::Path;

use super::config::{EntryId, Name};
use super::layers::LayerState;
use super::record::{Allowance, Body, Definitions, Handler, HookId, Item};
use crate::model::{Grants, HookInfo, HookKind, Layer, Subscriptions, TrustState};

/// One hook: a plugin, a handler, or an entry whose source was not read.
pub(super) struct Member<'a> {
    /// The name in messages and on the command line.
    pub name: String,
    pub id: HookId,
    pub layer: &'a LayerState,
    pub body: Option<&'a Body>,
    pub handler: Option<&'a Handler>,
    is_modified: bool,
}

/// The names that are taken. Enrol hooks in declared order, those that run first.
#[derive(Default)]
pub(super) struct Roster(HashMap<String, (Layer, usize)>);

impl Roster {
    /// The hooks of `item`.
    pub fn enrol<'a>(&mut self, layer: &'a LayerState, item: &'a Item) -> Vec<Member<'a>> {
        let candidate = layer.candidate(&item.id);
        let Body::Hooks(hooks) = &item.body else {
            // A default guard has neither an approval nor an entry.
            let is_modified = candidate.map_or_else(
                || layer.approved.item(&item.id).is_some(),
                |it| !layer.covers(it),
            );
            return vec![Member {
                is_modified,
                ..self.enrol_one(layer, &item.id, Some(&item.body), None)
            }];
        };
        let found = candidate.and_then(|candidate| candidate.ok()?.item.body.hooks());
        let on_disk = Definitions::of(found.map(|found| &found.current));
        let enrol = |handler| Member {
            is_modified: on_disk
                .like(handler)
                .is_none_or(|found| !handler.covers(found)),
            ..self.enrol_one(layer, &item.id, Some(&item.body), Some(handler))
        };
        hooks.current.handlers.iter().map(enrol).collect()
    }

    pub fn enrol_one<'a>(
        &mut self,
        layer: &'a LayerState,
        entry: &EntryId,
        body: Option<&'a Body>,
        handler: Option<&'a Handler>,
    ) -> Member<'a> {
        let own = own_name(entry, body, handler);
        let name = self.claim(own.clone(), layer.scope.layer);
        Member {
            name,
            id: HookId {
                entry: entry.clone(),
                name: own,
            },
            layer,
            body,
            handler,
            is_modified: false,
        }
    }

    /// No hook can choose a name with `:` or `+`, so the names made here are free.
    fn claim(&mut self, name: String, layer: Layer) -> String {
        let (first, count) = self.0.entry(name.clone()).or_insert((layer, 0));
        if *first != layer {
            return self.claim(format!("{layer}:{name}"), layer);
        }
        *count += 1;
        if *count == 1 {
            name
        } else {
            format!("{name}+{count}")
        }
    }
}

/// The name that a hook has unless an earlier one has it too.
pub(super) fn own_name(entry: &EntryId, body: Option<&Body>, handler: Option<&Handler>) -> String {
    match (entry.name(), body, handler) {
        (Some(file), _, Some(handler)) => format!("{file}/{}", handler.name),
        (None, _, Some(handler)) => handler.name.clone(),
        (Some(name), ..) => name.to_string(),
        (None, Some(Body::Plugin(plugin)), _) if plugin.code.name.is_some() => {
            plugin.code.name.clone().unwrap_or_default()
        }
        (None, ..) => {
            let source = entry.builtin().map_or_else(|| entry.source(), Into::into);
            let last = Path::new(&source)
                .file_name()
                .unwrap_or_default()
                .to_string_lossy();
            Name::like(
                last.split(['.', ':', '@', '?']).next().unwrap_or_default(),
                "hook",
            )
            .to_string()
        }
    }
}

impl Member<'_> {
    pub fn allowance(&self) -> Option<&Allowance> {
        match self.body {
            Some(Body::Plugin(plugin)) => Some(&plugin.terms.grants),
            _ => self.handler.map(|handler| &handler.grants),
        }
    }

    /// The grants that it runs with.
    pub fn grants(&self) -> Grants {
        self.allowance()
            .map(|allowance| self.layer.allowed(&allowance.granted))
            .unwrap_or_default()
    }

    pub fn subscriptions(&self) -> Subscriptions {
        let of_plugin = self
            .body
            .and_then(Body::plugin)
            .map(|plugin| plugin.code.subscriptions.clone());
        of_plugin
            .or(self.handler.map(Handler::subscriptions))
            .unwrap_or_default()
    }

    pub fn is_off_in_file(&self) -> bool {
        matches!(self.body, Some(Body::Off))
    }

    pub fn is_disabled(&self) -> bool {
        self.is_off_in_file() || self.layer.approved.disabled.contains(&self.id)
    }

    /// The state of a hook that is in force.
    pub fn state(&self) -> TrustState {
        if self.is_disabled() {
            TrustState::Disabled
        } else if self.layer.owner.is_none() {
            TrustState::Managed
        } else if self.is_modified {
            TrustState::Modified
        } else {
            TrustState::Trusted
        }
    }

    pub fn info(&self, state: TrustState) -> HookInfo {
        HookInfo {
            name: self.name.clone(),
            kind: match self.id.entry {
                EntryId::Plugin { .. } => HookKind::Plugin,
                EntryId::Hooks { .. } => HookKind::Command,
            },
            layer: self.layer.scope.layer,
            source: self.id.entry.source(),
            state,
            status_message: self
                .handler
                .and_then(|handler| handler.spec.status_message.clone()),
        }
    }
}
