//! What was approved for one layer: its settings and its resolved hooks.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::config::{EntryId, HandlerGrants, Settings};
use crate::command::{HandlerSpec, Stamp};
use crate::model::{Digest, Grants, HandlerFilter, Matcher, OnFailure, Subscriptions};
use crate::wasm::Limits;

/// How many earlier editions of one hooks file are remembered.
const MAX_EARLIER_EDITIONS: usize = 16;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Record {
    pub settings: Settings,
    /// In declared order.
    pub items: Vec<Item>,
    /// What `hookbox disable` switched off.
    pub disabled: Vec<HookId>,
}

/// One hook: an entry, and the hook's own name within it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct HookId {
    pub entry: EntryId,
    pub name: String,
}

/// One entry of a configuration file, with what its source held.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Item {
    pub id: EntryId,
    pub body: Body,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Body {
    Plugin(Box<Plugin>),
    Hooks(Box<Hooks>),
    /// The entry says `enabled = false`, so its source is not even read.
    Off,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Plugin {
    pub code: Code,
    pub terms: Terms,
    /// The source file when it held this code, which saves hashing it again.
    pub stamp: Option<Stamp>,
}

/// What a plugin's bytes say.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Code {
    pub digest: Digest,
    pub name: Option<String>,
    pub version: Option<String>,
    pub description: Option<String>,
    pub asked_grants: Grants,
    pub asked_limits: Limits,
    pub has_init: bool,
    pub subscriptions: Subscriptions,
}

/// What a plugin runs with.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Terms {
    /// A JSON object.
    pub config: String,
    pub grants: Allowance,
    pub limits: Limits,
    pub on_failure: Option<OnFailure>,
}

/// The grants that a hook asked for, on either side of the ceiling.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Allowance {
    pub granted: Grants,
    pub withheld: Grants,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Hooks {
    pub terms: HooksTerms,
    pub current: Edition,
    /// Editions that were approved on the same terms, newest first.
    pub earlier: Vec<Edition>,
}

/// What a `[[hooks]]` table gives its file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct HooksTerms {
    pub grants: Grants,
    pub handler_grants: Vec<HandlerGrants>,
    pub plugin_root: Option<PathBuf>,
}

/// The handlers of a hooks file at one time.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Edition {
    pub handlers: Vec<Handler>,
    /// Why each of the other handlers does not load.
    pub skipped: Vec<String>,
    /// The pinned files when it was last approved, by their names in a pin.
    pub files: BTreeMap<String, Digest>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Handler {
    pub name: String,
    pub spec: HandlerSpec,
    pub grants: Allowance,
    /// The approved versions of its code, newest first. For a handler that was
    /// just read, the version on disk, or none if that was not looked at.
    pub pins: Vec<Digest>,
}

impl Body {
    pub fn plugin(&self) -> Option<&Plugin> {
        if let Self::Plugin(plugin) = self {
            Some(plugin)
        } else {
            None
        }
    }

    pub fn hooks(&self) -> Option<&Hooks> {
        if let Self::Hooks(hooks) = self {
            Some(hooks)
        } else {
            None
        }
    }
}

impl Record {
    pub fn is_empty(&self) -> bool {
        self.settings == Settings::default() && self.items.is_empty() && self.disabled.is_empty()
    }

    pub fn item(&self, id: &EntryId) -> Option<&Item> {
        self.items.iter().find(|item| item.id == *id)
    }

    /// Approves `item`. A new one goes before those with a later place in the layer's file.
    pub fn approve(&mut self, mut item: Item, places: &HashMap<EntryId, usize>) {
        if let Some(old) = self.items.iter_mut().find(|old| old.id == item.id) {
            if let (Body::Hooks(new), Body::Hooks(old)) = (&mut item.body, &old.body) {
                new.inherit(old);
            }
            *old = item;
            return;
        }
        let place = places.get(&item.id);
        let after = self
            .items
            .iter()
            .rposition(|old| places.get(&old.id) < place);
        self.items.insert(after.map_or(0, |after| after + 1), item);
    }

    pub fn remove(&mut self, id: &EntryId) {
        self.items.retain(|item| item.id != *id);
        self.disabled.retain(|hook| hook.entry != *id);
    }

    /// Forgets all but the newest approved version of every hook.
    pub fn forget_earlier_versions(&mut self) {
        for item in &mut self.items {
            if let Body::Hooks(hooks) = &mut item.body {
                hooks.earlier.clear();
                hooks
                    .current
                    .handlers
                    .iter_mut()
                    .for_each(|handler| handler.pins.truncate(1));
            }
        }
    }
}

impl Item {
    /// Whether approving this also approved `found`, which was just read.
    pub fn covers(&self, found: &Item) -> bool {
        match (&self.body, &found.body) {
            (Body::Plugin(old), Body::Plugin(new)) => {
                // A bundled plugin is part of the binary, and is upgraded with it.
                (old.code.digest == new.code.digest || self.id.builtin().is_some())
                    && old.terms == new.terms
            }
            (Body::Hooks(old), Body::Hooks(new)) => {
                old.terms == new.terms && old.current.covers(&new.current)
            }
            (Body::Off, Body::Off) => true,
            _ => false,
        }
    }
}

impl Hooks {
    pub fn editions(&self) -> impl Iterator<Item = &Edition> {
        std::iter::once(&self.current).chain(&self.earlier)
    }

    /// Keeps the versions that `old` approved, unless their grants are no longer given.
    fn inherit(&mut self, old: &Self) {
        let approved = Definitions::of(old.editions());
        for handler in &mut self.current.handlers {
            let known = approved.like(handler);
            let pins = known.into_iter().flat_map(|known| &known.pins);
            let others: Vec<_> = pins.filter(|pin| !handler.pins.contains(pin)).collect();
            handler.pins.extend(others);
        }
        if self.terms == old.terms {
            let others = old
                .editions()
                .filter(|edition| !edition.defines(&self.current));
            self.earlier = others.take(MAX_EARLIER_EDITIONS).cloned().collect();
        }
    }
}

/// Finds handlers by their definition and grants, whatever the state of their scripts.
pub(super) struct Definitions<'a>(HashMap<(&'a HandlerSpec, &'a Allowance), &'a Handler>);

impl<'a> Definitions<'a> {
    /// Of handlers that are alike, the first counts.
    pub fn of(editions: impl IntoIterator<Item = &'a Edition>) -> Self {
        let mut known = HashMap::new();
        for handler in editions.into_iter().flat_map(|edition| &edition.handlers) {
            known
                .entry((&handler.spec, &handler.grants))
                .or_insert(handler);
        }
        Self(known)
    }

    pub fn like(&self, other: &Handler) -> Option<&'a Handler> {
        self.0.get(&(&other.spec, &other.grants)).copied()
    }
}

impl Edition {
    /// Whether both have the same handlers, whatever the state of their scripts.
    pub fn defines(&self, other: &Self) -> bool {
        self.agrees(other, Handler::is_like)
    }

    pub fn covers(&self, found: &Self) -> bool {
        self.agrees(found, Handler::covers) && self.skipped.len() == found.skipped.len()
    }

    fn agrees(&self, other: &Self, test: impl Fn(&Handler, &Handler) -> bool) -> bool {
        let mut pairs = self.handlers.iter().zip(&other.handlers);
        self.handlers.len() == other.handlers.len()
            && pairs.all(|(ours, theirs)| test(ours, theirs))
    }
}

impl Handler {
    pub fn subscriptions(&self) -> Subscriptions {
        let HandlerSpec {
            event,
            matcher,
            is_async,
            ..
        } = &self.spec;
        let matcher = Matcher::stored(matcher.as_deref().unwrap_or_default().trim());
        let handler = Some(HandlerFilter {
            event: event.clone(),
            matcher,
            background: *is_async,
        });
        Subscriptions {
            handler,
            ..Subscriptions::default()
        }
    }

    fn is_like(&self, other: &Self) -> bool {
        self.spec == other.spec && self.grants == other.grants
    }

    pub fn covers(&self, found: &Self) -> bool {
        self.is_like(found) && found.pins.iter().all(|pin| self.pins.contains(pin))
    }
}
