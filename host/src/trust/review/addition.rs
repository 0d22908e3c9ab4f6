//! Adds one source to a layer's file, leaving all else that awaits approval as it is.

use std::io::Read;
use std::path::{Path, PathBuf};

use super::Review;
use crate::model::{Digest, Grants, Layer};
use crate::sandbox::resolve;
use crate::trust::config::edit::{Editor, EntryEditor, Section};
use crate::trust::config::{AgentName, Config, EntryId, HandlerGrants, Name};
use crate::trust::error::TrustError;
use crate::trust::layers::Layers;
use crate::trust::source::Source;
use crate::trust::survey::{Candidate, Depth, Scope};
use crate::trust::{Places, builtin, file, worktree};

/// What a folder can stand for.
const USUAL_FILES: [&str; 3] = ["plugin.wasm", "hooks/hooks.json", "hooks.json"];

/// A plugin or hooks file to add. If the layer has it already, its entry is updated.
#[derive(Clone, Debug, Default)]
pub(crate) struct Addition {
    /// A path from the current folder, `builtin:NAME`, or an address.
    pub source: String,
    /// Whether it goes into the user's layer, and not the project's.
    pub for_user: bool,
    pub name: Option<Name>,
    /// Grants to add to those that the entry has.
    pub grants: Grants,
    /// The hash that a plugin must have.
    pub sha256: Option<Digest>,
    pub agent: Option<AgentName>,
    /// An absolute path.
    pub plugin_root: Option<PathBuf>,
    pub handlers: Vec<HandlerGrants>,
}

/// An addition whose entry is known.
pub(super) struct Insertion {
    addition: Addition,
    pub id: EntryId,
    /// The hash that the entry had before.
    pub old_sha256: Option<Digest>,
}

impl Review {
    /// The review of `addition` alone. No file changes until it is approved.
    pub fn of_addition(
        places: &Places,
        folder: &Path,
        addition: Addition,
    ) -> Result<Self, TrustError> {
        let folder = resolve(folder);
        let mut layers = Layers::load_intact(places, &folder)?;
        let displaced = if addition.for_user {
            None
        } else {
            choose_project(&mut layers, &folder, places)?
        };
        let store = layers.store.clone();
        layers.all[0].survey(&store, Depth::Glance, |_| true);
        let at = if addition.for_user { 1 } else { 2 };
        let layer = &mut layers.all[at];

        let (scope, config) = (&layer.scope, layer.config.as_ref().map_err(Clone::clone)?);
        let id = addition.identify(scope, config, &folder)?;
        let asked = addition
            .handlers
            .iter()
            .fold(addition.grants.clone(), |all, handler| {
                &all | &handler.grants
            });
        if let Some(grant) = layer
            .ceilings
            .split(&asked, &scope.workspace())
            .1
            .pop_first()
        {
            return Err(TrustError::AboveCeiling(grant));
        }
        let old_sha256 = config
            .plugins
            .iter()
            .find(|entry| entry.id() == id)
            .and_then(|entry| entry.sha256);
        let insertion = Insertion {
            addition,
            id,
            old_sha256,
        };

        let mut config = Config::parse(&insertion.text(scope, None)?, &scope.file(), scope.layer)?;
        for entry in config
            .plugins
            .iter_mut()
            .filter(|entry| entry.id() == insertion.id)
        {
            entry.sha256 = insertion.addition.sha256;
        }
        layer.config = Ok(config);
        layer.survey(&store, Depth::Renew, |id| *id == insertion.id);
        if let Some(error) = layer.candidates.iter().find_map(Candidate::error) {
            return Err(error.clone().into());
        }
        Ok(Self {
            layers,
            displaced,
            insertion: Some(insertion),
        })
    }
}

/// The project in `folder`: the one above it in the same repository, or else a new one right there.
fn choose_project(
    layers: &mut Layers,
    folder: &Path,
    places: &Places,
) -> Result<Option<PathBuf>, TrustError> {
    let approved = layers
        .get(Layer::Project)
        .map(|project| project.scope.folder.clone());
    let top = worktree::root_of(folder).unwrap_or(folder);
    let nearest = layers.unapproved.take().or(approved.clone());
    let root = nearest
        .filter(|root| root.starts_with(top))
        .unwrap_or_else(|| folder.into());
    if [&places.config_dir, &places.managed_dir]
        .iter()
        .any(|other| resolve(other) == root)
    {
        return Err(TrustError::Misused(
            "this folder holds another layer's file; pass --user, or go to a project",
        ));
    }
    Ok(if approved.as_ref() == Some(&root) {
        None
    } else {
        layers.turn_to(root)
    })
}

impl Addition {
    fn check_presence(&self, path: &Path) -> Result<(), TrustError> {
        let problem = if path.is_dir() {
            format!("this folder has none of {}", USUAL_FILES.join(", "))
        } else if path.try_exists().unwrap_or(true) {
            return Ok(());
        } else if builtin::find(&self.source).is_some() {
            format!(
                "there is no such file; did you mean `builtin:{}`?",
                self.source
            )
        } else {
            "there is no such file; give a path, builtin:NAME, https://... or oci://...".into()
        };
        Err(TrustError::NoSource {
            path: path.into(),
            problem,
        })
    }

    /// The entry that this updates, or else the one that it makes.
    fn identify(
        &self,
        scope: &Scope,
        config: &Config,
        folder: &Path,
    ) -> Result<EntryId, TrustError> {
        let (name, agent) = (self.name.clone(), self.agent);
        let new = match self.source.parse()? {
            Source::File(typed) => {
                // Messages name a source as its entry does, wherever the reader is.
                let is_listed = config.ids().any(|id| id.file() == Some(&typed))
                    && !folder.join(&typed).exists();
                let path = within(if is_listed {
                    scope.locate(&typed)
                } else {
                    folder.join(typed)
                });
                self.check_presence(&path)?;
                let file = portable(&path, scope)?;
                match is_hooks_file(&path) {
                    true => EntryId::Hooks { file, name, agent },
                    false => EntryId::Plugin {
                        source: Source::File(file),
                        name,
                    },
                }
            }
            source => EntryId::Plugin { source, name },
        };
        let for_hooks = agent.is_some() || self.plugin_root.is_some() || !self.handlers.is_empty();
        match new {
            EntryId::Plugin { .. } if for_hooks => Err(TrustError::Misused(
                "--agent and --plugin-root are for hooks files",
            )),
            EntryId::Hooks { .. } if self.sha256.is_some() => {
                Err(TrustError::Misused("--sha256 is for plugins"))
            }
            _ => {
                let place = |id: &EntryId| {
                    id.file()
                        .map_or_else(|| id.source().into(), |file| scope.locate(file))
                };
                let fits = |id: &EntryId| {
                    place(id) == place(&new)
                        && (self.name.is_none() || id.name() == new.name())
                        && (agent.is_none() || id.agent() == agent)
                };
                let listed = config
                    .ids()
                    .filter(fits)
                    .min_by_key(|id| (id.name().is_some(), id.agent().is_some()));
                Ok(listed.unwrap_or(new))
            }
        }
    }
}

/// The file that `path` stands for, with its folder free of links.
fn within(path: PathBuf) -> PathBuf {
    let mut usual = USUAL_FILES.iter().map(|name| path.join(name));
    let path = usual.find(|file| file.is_file()).unwrap_or(path);
    path.parent().zip(path.file_name()).map_or_else(
        || resolve(&path),
        |(folder, name)| resolve(folder).join(name),
    )
}

/// `path` as the layer's file should name it: from its own folder where possible, so that it works for a team.
fn portable(path: &Path, scope: &Scope) -> Result<PathBuf, TrustError> {
    let text = path
        .strip_prefix(resolve(&scope.folder))
        .unwrap_or(path)
        .to_str();
    let text = text.ok_or(TrustError::Misused(
        "the path is not UTF-8, so hookbox.toml cannot hold it; rename it",
    ))?;
    let reads_back = !text.starts_with('~')
        && text
            .parse()
            .is_ok_and(|source: Source| source == Source::File(text.into()));
    Ok(if reads_back {
        text.into()
    } else {
        Path::new(".").join(text)
    })
}

fn is_hooks_file(path: &Path) -> bool {
    let mut magic = [0; 4];
    let is_wasm = file::open(path)
        .and_then(|mut file| file.read_exact(&mut magic))
        .is_ok()
        && magic == *b"\0asm";
    let has_ending = |ending| {
        path.extension()
            .is_some_and(|its| its.eq_ignore_ascii_case(ending))
    };
    !is_wasm && (has_ending("json") || has_ending("toml") || magic[0] == b'{')
}

impl Insertion {
    pub fn layer(&self) -> Layer {
        if self.addition.for_user {
            Layer::User
        } else {
            Layer::Project
        }
    }

    /// The layer's file as it is now, with this entry added or updated.
    pub fn text(&self, scope: &Scope, sha256: Option<Digest>) -> Result<String, TrustError> {
        Ok(scope.edited(|config, editor| match &self.id {
            EntryId::Plugin { .. } => self.write_plugin(config, editor, sha256),
            EntryId::Hooks { .. } => self.write_hooks(config, editor, scope),
        })?)
    }

    fn write_plugin(&self, config: &Config, editor: &mut Editor, sha256: Option<Digest>) {
        let index = config
            .plugins
            .iter()
            .position(|entry| entry.id() == self.id);
        let old = index.map(|index| &config.plugins[index]);
        let mut entry = editor.entry(Section::Plugin, index);
        self.write_common(
            &mut entry,
            "source",
            old.map(|old| (&old.grants, old.enabled)),
        );
        if let Some(digest) = sha256.filter(|_| self.id.builtin().is_none()) {
            entry.set("sha256", digest.to_string());
        }
    }

    fn write_hooks(&self, config: &Config, editor: &mut Editor, scope: &Scope) {
        let index = config.hooks.iter().position(|entry| entry.id() == self.id);
        let old = index.map(|index| &config.hooks[index]);
        let mut entry = editor.entry(Section::Hooks, index);
        self.write_common(
            &mut entry,
            "file",
            old.map(|old| (&old.grants, old.enabled)),
        );
        if let Some(agent) = self.addition.agent {
            entry.set("agent", agent.as_str());
        }
        if let Some(root) = &self.addition.plugin_root {
            let root = root
                .strip_prefix(&scope.folder)
                .map_or_else(|_| root.clone(), |rest| Path::new(".").join(rest));
            entry.set("plugin_root", root.display().to_string());
        }
        let listed = old.map_or(&[][..], |old| &old.handlers);
        for handler in self
            .addition
            .handlers
            .iter()
            .filter(|handler| !listed.contains(handler))
        {
            let mut table = entry.new_handler();
            table.set("command", &handler.command);
            handler
                .event
                .iter()
                .for_each(|event| table.set("event", event));
            table.set(
                "grants",
                toml_edit::Array::from_iter(handler.grants.iter().map(ToString::to_string)),
            );
        }
    }

    /// `old` holds the grants of the entry, if there is one, and whether it is enabled.
    fn write_common(
        &self,
        entry: &mut EntryEditor,
        source_key: &str,
        old: Option<(&Grants, bool)>,
    ) {
        match old {
            None => {
                entry.set(source_key, self.id.source());
                self.id
                    .name()
                    .iter()
                    .for_each(|name| entry.set("name", name.as_str()));
            }
            Some((_, false)) => entry.set("enabled", true),
            Some((_, true)) => {}
        }
        let added = self
            .addition
            .grants
            .iter()
            .filter(|grant| old.is_none_or(|(had, _)| !had.contains(grant)));
        entry.extend("grants", added.map(ToString::to_string));
    }
}
