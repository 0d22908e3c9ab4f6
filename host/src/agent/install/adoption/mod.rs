//! Moves handlers from an agent's files into hookbox's, and back.
//!
//! They are first copied, then approved, and only then taken from the agent. A
//! command that is killed on the way leaves a hook in both places, never in neither.

mod clues;
mod obstacles;
mod proposal;
mod survey;

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

pub(crate) use self::survey::{Move, Request, Survey};
use super::InstallError;
use super::client::{Client, Owner, Source, existing_sources};
use super::drafts::Drafts;
use super::journal::{Adoption, Journal};
use super::table::{self, Hook, Table};

pub(super) const CONFIG: &str = "hookbox.toml";

/// The folders of the two layers that hooks can move into.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Layers<'a> {
    pub user: &'a Path,
    pub project: &'a Path,
}

impl Adoption {
    /// Where the handlers of `source` go.
    fn of(client: &dyn Client, source: &Source, layers: Layers) -> Self {
        let agent = client.profile().agent;
        let stem = source.path.file_stem().unwrap_or_default().display();
        let (layer, file) = match &source.owner {
            Owner::Project(folder) => (&**folder, format!(".hookbox/adopted/{agent}-{stem}.json")),
            Owner::Plugin(id, _) => (
                layers.user,
                format!("adopted/{agent}-{}-{stem}.json", id.replace('/', "-")),
            ),
            Owner::User | Owner::Managed => (layers.user, format!("adopted/{agent}-{stem}.json")),
        };
        Self {
            origin: source.path.clone(),
            file: layer.join(file),
            config: layer.join(CONFIG),
            taken: Vec::new(),
            written: Vec::new(),
        }
    }

    /// The adoptions whose files are on disk, whatever the journal knows.
    pub(crate) fn on_disk(client: &dyn Client, layers: Layers) -> Vec<Self> {
        let sources = existing_sources(client, &mut Drafts::default(), layers.project).into_iter();
        let adoptions = sources
            .filter(|source| source.owner != Owner::Managed)
            .map(|source| Self::of(client, &source, layers));
        adoptions
            .filter(|adoption| adoption.file.exists())
            .collect()
    }

    /// Whether its file or its entry is there already, and so may hold more than a survey shows.
    pub(crate) fn is_begun(&self) -> bool {
        let listing = self.listing(&mut Drafts::default()).unwrap_or_default();
        self.file.exists() || listing.iter().any(|entry| self.is_listed_in(entry))
    }

    /// The folder of the layer that it is in.
    pub(crate) fn layer(&self) -> &Path {
        self.config.parent().unwrap_or(&self.config)
    }

    /// A project or plugin that is gone is not brought back. A deleted settings folder is.
    fn can_return(&self, client: &dyn Client) -> bool {
        self.origin.parent().is_some_and(|folder| {
            let holds_settings =
                folder == client.profile().user || folder.parent() == Some(self.layer());
            folder.exists() || holds_settings && self.file.exists()
        })
    }

    /// Its file, as the configuration names it.
    fn listed_as(&self) -> PathBuf {
        self.file
            .strip_prefix(self.layer())
            .unwrap_or(&self.file)
            .to_owned()
    }

    fn is_listed_in(&self, entry: &Value) -> bool {
        entry["file"]
            .as_str()
            .is_some_and(|file| self.listed_as() == Path::new(file))
    }

    fn hooks(&self, drafts: &mut Drafts) -> Result<Vec<Hook>, InstallError> {
        Ok(table::entries(drafts.settings(&self.file)?)
            .into_iter()
            .map(|entry| entry.hook)
            .collect())
    }

    /// The configuration's `[[hooks]]` tables.
    fn listing(&self, drafts: &mut Drafts) -> Result<Vec<Value>, InstallError> {
        match drafts.get(&self.config, &["hooks"])? {
            None => Ok(Vec::new()),
            Some(Value::Array(entries)) => Ok(entries),
            Some(_) => Err(InstallError::Unreadable {
                path: self.config.clone(),
                cause: "`hooks` must be written as [[hooks]]".into(),
            }),
        }
    }
}

fn record<'l>(
    journal: &'l mut Journal,
    client: &dyn Client,
    adoption: &Adoption,
) -> &'l mut Adoption {
    let all = &mut journal.installation(client.profile()).adoptions;
    match all
        .iter()
        .position(|known| known.file == adoption.file && known.origin == adoption.origin)
    {
        Some(index) => &mut all[index],
        None => all.push_mut(adoption.clone()),
    }
}

/// Writes the handlers to hookbox's files, and lists those with the grants proposed.
pub(crate) fn copy(
    client: &dyn Client,
    drafts: &mut Drafts,
    journal: &mut Journal,
    moves: &[Move],
) -> Result<(), InstallError> {
    for Move {
        source,
        entry,
        adoption,
        spec,
        proposal,
        ..
    } in moves.iter().filter(|it| !it.is_copy)
    {
        let hook = &entry.hook;
        if adoption.hooks(drafts)?.contains(hook) {
            continue;
        }
        if let Some(limit) = drafts.get(&source.path, &["additionalContextLimit"])? {
            drafts.set(&adoption.file, &["additionalContextLimit"], Some(limit))?;
        }
        Table::new(drafts, &adoption.file)?.push(hook.clone(), None)?;
        record(journal, client, adoption).written.push(hook.clone());

        let mut listing = adoption.listing(drafts)?;
        let index = listing.iter().position(|entry| adoption.is_listed_in(entry)).unwrap_or_else(|| {
            listing.push(json!({"file": adoption.listed_as().to_string_lossy(), "agent": client.profile().agent}));
            listing.len() - 1
        });
        if let Owner::Plugin(_, root) = &source.owner {
            listing[index]["plugin_root"] = root.to_string_lossy().into();
        }
        let grants = json!({"event": hook.event, "command": spec.action.to_string(), "grants": proposal.grants.keys().collect::<Vec<_>>()});
        match listing[index].get_mut("handler") {
            _ if proposal.grants.is_empty() => {}
            Some(Value::Array(handlers)) if handlers.contains(&grants) => {}
            Some(Value::Array(handlers)) => handlers.push(grants),
            _ => listing[index]["handler"] = json!([grants]),
        }
        drafts.set(&adoption.config, &["hooks"], Some(listing.into()))?;
    }
    Ok(())
}

/// Takes the handlers, which have one source, out of the agent's file.
pub(crate) fn take(
    client: &dyn Client,
    drafts: &mut Drafts,
    journal: &mut Journal,
    moves: &[Move],
) -> Result<(), InstallError> {
    let adoption = &moves[0].adoption;
    let taken = table::edit(client, drafts, &adoption.origin, |table| {
        table.take(|entry| {
            moves
                .iter()
                .any(|it| it.entry.hook == entry.hook && it.entry.record == entry.record)
        })
    })?;
    let earlier = &mut record(journal, client, adoption).taken;
    earlier.retain(|old| !taken.iter().any(|new| new.hook == old.hook));
    earlier.extend(taken);
    Ok(())
}

/// Returns an adoption's handlers, as the user has left them, to where they came from.
///
/// The result is those that the agent has no record of and so will not run.
pub(super) fn give_back(
    client: &dyn Client,
    drafts: &mut Drafts,
    adoption: &Adoption,
) -> Result<Vec<Hook>, InstallError> {
    let held = adoption.hooks(drafts)?;
    let was_deleted =
        |hook| adoption.file.exists() && adoption.written.contains(hook) && !held.contains(hook);
    let mut unknown = Vec::new();
    if adoption.can_return(client) {
        table::edit(client, drafts, &adoption.origin, |table| {
            let present: Vec<_> = table
                .entries()
                .into_iter()
                .map(|entry| entry.hook)
                .collect();
            for entry in adoption
                .taken
                .iter()
                .rev()
                .filter(|it| !present.contains(&it.hook) && !was_deleted(&it.hook))
            {
                table.insert(entry.clone())?;
            }
            let is_new = |hook: &&Hook| {
                !present.contains(hook) && !adoption.taken.iter().any(|it| it.hook == **hook)
            };
            for hook in held.iter().filter(is_new) {
                table.push(hook.clone(), None)?;
                unknown.extend(client.vouch(hook).map(|_| hook.clone()));
            }
            Ok(())
        })?;
    }

    let mut listing = adoption.listing(drafts)?;
    if listing
        .extract_if(.., |entry| adoption.is_listed_in(entry))
        .count()
        > 0
    {
        drafts.set(
            &adoption.config,
            &["hooks"],
            (!listing.is_empty()).then(|| listing.into()),
        )?;
    }
    let file = drafts.open(&adoption.file)?;
    (file.layout, file.settings) = Default::default();
    Ok(unknown)
}
