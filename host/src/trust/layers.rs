//! The managed, user and project layers as one folder sees them: what each
//! declares, what was approved, and so what runs.

use std::path::{Path, PathBuf};

use super::config::{Ceilings, Config, ConfigError, EntryId, PluginEntry, Settings};
use super::error::TrustError;
use super::ledger::{Ledger, Owner};
use super::project::Discovery;
use super::record::{Body, Hooks, Item, Plugin, Record};
use super::source::Source;
use super::store::{LEDGER, Recipe, Store, StoreError};
use super::survey::{Candidate, Depth, Scope, Survey, builtin_code};
use super::watch::Watch;
use super::{Places, builtin};
use crate::command::Pin;
use crate::model::{Digest, Grant, Grants, Json, Layer, Location};
use crate::sandbox::{Protected, resolve};
use crate::wasm::Setup;

pub(super) struct Layers {
    pub store: Store,
    /// Managed, user, and the project if there is one.
    pub all: Vec<LayerState>,
    /// The root of a nearer project that was never approved.
    pub unapproved: Option<PathBuf>,
    /// Why some approvals are lost. Nothing may run then, but all can be approved again.
    pub damage: Option<StoreError>,
    /// The files that say which layers there are and what they declare.
    pub watches: Vec<Watch>,
}

pub(super) struct LayerState {
    pub scope: Scope,
    /// `None` for the managed layer, which needs no approval.
    pub owner: Option<Owner>,
    /// Whether this is a project that was never approved.
    pub is_new: bool,
    pub approved: Record,
    pub config: Result<Config, ConfigError>,
    pub ceilings: Ceilings,
    /// The entries that have been read.
    pub candidates: Vec<Candidate>,
}

/// A difference between a layer's file and its approval.
#[derive(Clone, Copy)]
pub(super) enum Change<'a> {
    Settings,
    Order,
    /// A new, changed or unreadable entry.
    Entry(&'a Candidate),
    Removed(&'a Item),
}

impl Layers {
    /// Reads the approvals and the configuration files, but none of the sources that they name.
    pub fn load(places: &Places, start: &Path) -> Result<Self, TrustError> {
        let start = resolve(start);
        let store = Store::open(places, &start)?;
        let mut watches = vec![Watch::new(store.path(LEDGER))];
        let mut damage = None;
        let ledger = or_damage(Ledger::load(&store), &mut damage)?;
        let discovery = Discovery::from(&start, &ledger, places);
        watches.extend(discovery.watches);

        let project = discovery
            .approved
            .as_ref()
            .map_or(&start, |approved| &approved.root);
        let mut layers = vec![
            (Layer::Managed, &places.managed_dir, None),
            (Layer::User, &places.config_dir, Some(Owner::User)),
        ];
        if let Some(approved) = &discovery.approved {
            layers.push((
                Layer::Project,
                project,
                Some(Owner::Project(approved.approved_as.clone())),
            ));
        }
        let mut all = Vec::new();
        for (layer, folder, owner) in layers {
            let scope = Scope {
                layer,
                folder: folder.clone(),
                project: project.clone(),
                home: places.home.clone(),
            };
            let record = owner.as_ref().map_or_else(
                || Ok(Record::default()),
                |owner| ledger.record(&store, owner),
            );
            watches.push(Watch::new(scope.file()));
            all.push(LayerState::new(
                scope,
                owner,
                or_damage(record, &mut damage)?,
            ));
        }
        let mut layers = Self {
            store,
            all,
            unapproved: discovery.unapproved,
            damage,
            watches,
        };
        layers.stack_ceilings(|layer| layer.approved.settings.clone());
        Ok(layers)
    }

    /// Like [`Self::load`], for those who need the approvals to be whole.
    pub fn load_intact(places: &Places, start: &Path) -> Result<Self, TrustError> {
        let mut layers = Self::load(places, start)?;
        layers
            .damage
            .take()
            .map_or(Ok(layers), |damage| Err(damage.into()))
    }

    pub fn get(&self, layer: Layer) -> Option<&LayerState> {
        self.all.iter().find(|state| state.scope.layer == layer)
    }

    /// The folder that `project` stands for.
    pub fn project(&self) -> &Path {
        &self.all[0].scope.project
    }

    /// Makes `root`, which was never approved, the project. Returns the project that it displaces.
    pub fn turn_to(&mut self, root: PathBuf) -> Option<PathBuf> {
        let outer = self.all.pop_if(|layer| layer.scope.layer == Layer::Project);
        self.all
            .iter_mut()
            .for_each(|layer| layer.scope.project.clone_from(&root));
        let scope = self.all[0].scope.of_project(&root);
        let state = LayerState::new(scope, Some(Owner::Project(root)), Record::default());
        self.all.push(LayerState {
            is_new: true,
            ..state
        });
        self.stack_ceilings(|layer| layer.approved.settings.clone());
        outer.map(|outer| outer.scope.folder)
    }

    /// Puts each layer under the ceilings in the `settings` of those before it.
    pub fn stack_ceilings(&mut self, settings: impl Fn(&LayerState) -> Settings) {
        let mut ceilings = Ceilings::default();
        for layer in &mut self.all {
            layer.ceilings = ceilings.clone();
            ceilings = ceilings.under(&settings(layer));
        }
    }

    /// Reads the sources of every layer.
    pub fn survey(&mut self, depth: Depth) {
        self.all
            .iter_mut()
            .for_each(|layer| layer.survey(&self.store, depth, |_| true));
    }

    /// The items of `layer` that are in force, in order. The managed layer must have been surveyed.
    pub fn running(&self, layer: &LayerState) -> Vec<Item> {
        let approved = || {
            layer
                .approved
                .items
                .iter()
                .map(|item| layer.as_it_runs(item))
        };
        match layer.scope.layer {
            Layer::Managed => layer
                .candidates
                .iter()
                .filter_map(|it| Some(it.ok()?.item.clone()))
                .collect(),
            Layer::User => self.defaults(layer).chain(approved()).collect(),
            _ => approved().collect(),
        }
    }

    /// The default guards that neither the managed nor the user layer has an entry for.
    fn defaults(&self, user: &LayerState) -> impl Iterator<Item = Item> {
        let mut config = Config::default();
        let defaults = builtin::ALL.iter().filter(|builtin| builtin.is_default);
        config
            .plugins
            .extend(defaults.map(|builtin| PluginEntry::of(Source::Builtin(builtin.name.into()))));
        let managed = self.all[0].declared();
        let is_default = |id: &EntryId| !managed.contains(id) && user.approved.item(id).is_none();
        let found = user
            .surveyor(&self.store, Depth::Inspect)
            .read(&config, is_default);
        found.into_iter().map(|it| {
            it.found
                .and_then(Result::ok)
                .expect("the bundled plugins are valid")
                .item
        })
    }
}

/// The value, or an empty one if the store is damaged.
fn or_damage<T: Default>(
    loaded: Result<T, StoreError>,
    damage: &mut Option<StoreError>,
) -> Result<T, StoreError> {
    match loaded {
        Err(error @ StoreError::Damaged { .. }) => {
            *damage = Some(error);
            Ok(T::default())
        }
        other => other,
    }
}

impl LayerState {
    fn new(scope: Scope, owner: Option<Owner>, mut approved: Record) -> Self {
        let file = scope.file();
        let config =
            Config::read_text(&file).and_then(|text| Config::parse(&text, &file, scope.layer));
        if let (None, Ok(config)) = (&owner, &config) {
            approved.settings = config.settings();
        }
        Self {
            config,
            ..Self::unread(scope, owner, approved)
        }
    }

    /// A layer of which only the approvals are known.
    pub fn unread(scope: Scope, owner: Option<Owner>, approved: Record) -> Self {
        Self {
            scope,
            owner,
            is_new: false,
            approved,
            config: Ok(Config::default()),
            ceilings: Ceilings::default(),
            candidates: Vec::new(),
        }
    }

    /// Reads the sources of the entries that are `wanted`.
    pub fn survey(&mut self, store: &Store, depth: Depth, wanted: impl Fn(&EntryId) -> bool) {
        if let Ok(config) = &self.config {
            self.candidates = self.surveyor(store, depth).read(config, wanted);
        }
    }

    fn surveyor<'a>(&'a self, store: &'a Store, depth: Depth) -> Survey<'a> {
        Survey {
            store,
            scope: &self.scope,
            approved: &self.approved,
            ceilings: &self.ceilings,
            depth,
        }
    }

    /// The entries of its file, in order. An unreadable file has none.
    pub fn declared(&self) -> Vec<EntryId> {
        self.config.iter().flat_map(Config::ids).collect()
    }

    pub fn candidate(&self, id: &EntryId) -> Option<&Candidate> {
        self.candidates.iter().find(|candidate| candidate.id == *id)
    }

    /// Why its file, or entries in it, cannot be used.
    pub fn problems(&self) -> impl Iterator<Item = String> {
        let entries = self
            .candidates
            .iter()
            .filter_map(Candidate::error)
            .map(ToString::to_string);
        self.config
            .as_ref()
            .err()
            .map(ToString::to_string)
            .into_iter()
            .chain(entries)
    }

    /// Whether `candidate` is as it was approved.
    pub fn covers(&self, candidate: &Candidate) -> bool {
        let both = self.approved.item(&candidate.id).zip(candidate.ok());
        self.owner.is_none() || both.is_some_and(|(approved, found)| approved.covers(&found.item))
    }

    /// What awaits approval. An unreadable file changes nothing.
    pub fn changes(&self) -> Vec<Change<'_>> {
        let (Some(_), Ok(config)) = (&self.owner, &self.config) else {
            return Vec::new();
        };
        let declared = self.declared();
        let (kept, removed): (Vec<_>, Vec<_>) = self
            .approved
            .items
            .iter()
            .partition(|item| declared.contains(&item.id));
        let known = declared
            .iter()
            .filter(|id| self.approved.item(id).is_some());
        let is_reordered = !known.eq(kept.iter().map(|item| &item.id));

        let settings = (config.settings() != self.approved.settings).then_some(Change::Settings);
        let entries = self
            .candidates
            .iter()
            .filter(|candidate| !self.covers(candidate));
        (settings.into_iter().chain(entries.map(Change::Entry)))
            .chain(removed.into_iter().map(Change::Removed))
            .chain(is_reordered.then_some(Change::Order))
            .collect()
    }

    fn as_it_runs(&self, approved: &Item) -> Item {
        let mut item = approved.clone();
        match &mut item.body {
            Body::Plugin(plugin) => {
                if let Some(Ok(code)) = item.id.builtin().map(builtin_code) {
                    plugin.code = code;
                }
            }
            Body::Hooks(hooks) => self.follow_branch(&item.id, hooks),
            Body::Off => {}
        }
        item
    }

    /// On another branch, a hooks file and its scripts can both be as they were
    /// at an earlier approval. That edition runs, but only if the newest cannot:
    /// merely putting back an old hooks file must not shed a guard.
    fn follow_branch(&self, id: &EntryId, hooks: &mut Hooks) {
        let found = self
            .candidate(id)
            .and_then(Candidate::ok)
            .map(|found| &found.item.body);
        let (Some(Body::Hooks(on_disk)), Some(file)) = (found, id.file()) else {
            return;
        };
        let Some(earlier) = hooks
            .earlier
            .iter()
            .position(|edition| edition.defines(&on_disk.current))
        else {
            return;
        };
        let site = self.scope.site(file, &hooks.terms);
        let mut newest = hooks.current.handlers.iter();
        if !newest.all(|handler| {
            Pin::take(&handler.spec, &site).is_ok_and(|pin| handler.pins.contains(&pin.digest()))
        }) {
            hooks.current = hooks.earlier.swap_remove(earlier);
        }
    }

    /// Those of `approved` that today's ceilings allow.
    pub fn allowed(&self, approved: &Grants) -> Grants {
        self.ceilings.split(approved, &self.scope.workspace()).0
    }

    /// How `plugin` is set up in this layer, and how its artifact is made.
    pub fn recipe(&self, id: &EntryId, plugin: &Plugin) -> (Setup, Recipe) {
        let Plugin { code, terms, .. } = plugin;
        let setup = Setup {
            config: Json::parse(&*terms.config)
                .expect("a record holds the JSON that was written to it"),
            grants: self.allowed(&terms.grants.granted),
            limits: terms.limits,
            protected: Protected::default(),
        };
        let mut key = setup.artifact_key(&code.digest);
        let is_in_project = |grant: &Grant| {
            matches!(
                grant,
                Grant::Read(Location::Project(_)) | Grant::Write(Location::Project(_))
            )
        };
        if code.has_init && setup.grants.iter().any(is_in_project) {
            // What `init` read in one project must not appear in another.
            key = Digest::of_parts([
                key.as_bytes(),
                self.scope.project.as_os_str().as_encoded_bytes(),
            ]);
        }
        let file = id.file().map(|file| self.scope.locate(file));
        (
            setup,
            Recipe {
                key,
                digest: code.digest,
                builtin: id.builtin().map(Into::into),
                file,
            },
        )
    }
}
