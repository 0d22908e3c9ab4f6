//! Sorts an agent's handlers into those that move and those that stay.

use std::fs;
use std::path::{Path, PathBuf};

use super::clues::Clues;
use super::proposal::Proposal;
use super::{Layers, obstacles};
use crate::agent::install::InstallError;
use crate::agent::install::client::{Client, Owner, Source, existing_sources};
use crate::agent::install::drafts::Drafts;
use crate::agent::install::journal::{Adoption, Journal};
use crate::agent::install::registration::is_ours;
use crate::agent::install::table::{self, Entry, Hook};
use crate::command::{Gap, HandlerSpec, Site};
use crate::model::Matcher;

/// What to adopt, and where to.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Request<'a> {
    pub layers: Layers<'a>,
    pub home: &'a Path,
    pub journal: &'a Journal,
    /// The approved project above the current folder, whose place a new one here would take.
    pub outer_project: Option<&'a Path>,
    /// The only files and plugins to adopt from. If empty, all that are the user's alone.
    pub named: &'a [PathBuf],
    pub proposes_grants: bool,
}

/// A handler that moves.
#[derive(Debug)]
pub(crate) struct Move {
    pub source: Source,
    pub entry: Entry,
    pub adoption: Adoption,
    pub spec: HandlerSpec,
    pub proposal: Proposal,
    /// What it runs that no pin covers.
    pub gaps: Vec<Gap>,
    /// Whether the agent ran it and another as one, so that hookbox keeps only the other.
    pub is_copy: bool,
}

/// A handler that stays.
#[derive(Debug)]
pub(crate) struct Stay {
    pub path: PathBuf,
    pub hook: Hook,
    pub reason: String,
}

/// Every handler that one agent has in one project, hookbox's own apart.
#[derive(Debug, Default)]
pub(crate) struct Survey {
    pub moves: Vec<Move>,
    pub stays: Vec<Stay>,
    /// The files that could not be read.
    pub errors: Vec<InstallError>,
    /// The names in the request that this agent knows.
    pub matched: Vec<PathBuf>,
}

fn is_named(source: &Source, name: &Path) -> bool {
    let by_id =
        |id: &str| name == id || id.rsplit_once('@').is_some_and(|(short, _)| name == short);
    matches!(&source.owner, Owner::Plugin(id, _) if by_id(id))
        || fs::canonicalize(name)
            .is_ok_and(|real| fs::canonicalize(&source.path).is_ok_and(|path| path == real))
}

impl Survey {
    pub fn of(client: &dyn Client, request: Request) -> Self {
        let (mut survey, mut drafts) = (Self::default(), Drafts::default());
        let mut adopted = Vec::new();
        for source in existing_sources(client, &mut drafts, request.layers.project) {
            let adoption = Adoption::of(client, &source, request.layers);
            let held = adoption.hooks(&mut drafts).map(|hooks| {
                adopted.extend(hooks.into_iter().map(|hook| (adoption.file.clone(), hook)))
            });
            let sorted =
                held.and_then(|()| survey.sort(client, &mut drafts, request, source, adoption));
            survey.errors.extend(sorted.err());
        }
        survey.settle_twins(client, &adopted);
        if client.pins_plugins() {
            survey.hold_back("the agent would stop the plugin's other hooks if its files changed", |survey, it| {
                matches!(&it.source.owner, Owner::Plugin(_, root) if survey.stays.iter().any(|stay| stay.path.starts_with(root)))
            });
        }
        survey
    }

    fn sort(
        &mut self,
        client: &dyn Client,
        drafts: &mut Drafts,
        request: Request,
        source: Source,
        adoption: Adoption,
    ) -> Result<(), InstallError> {
        let names: Vec<_> = request
            .named
            .iter()
            .filter(|name| is_named(&source, name))
            .cloned()
            .collect();
        let is_named = !names.is_empty();
        self.matched.extend(names);

        let mut entries = table::read(client, drafts, &source.path)?;
        entries.retain(|entry| !is_ours(&entry.hook));
        if entries.is_empty() {
            return Ok(());
        }
        let for_all = match client.flaw(drafts, &source.path)? {
            Some(flaw) => Some(format!(
                "{} ignores this whole file: {flaw}",
                client.title()
            )),
            None if !is_named && !request.named.is_empty() => Some("its file was not named".into()),
            None => obstacles::of_source(&source, &adoption, is_named, request),
        };
        let site = Site {
            project: request.layers.project.to_owned(),
            plugin_root: if let Owner::Plugin(_, root) = &source.owner {
                Some(root.clone())
            } else {
                None
            },
            home: Some(request.home.to_owned()),
        };
        for entry in entries {
            let skipped = match client.sends(&entry.hook.event) {
                true => client.skips(drafts, &source, &entry),
                false => Some("there is no such event".into()),
            };
            let skipped = skipped.map(|why| format!("{} does not run it: {why}", client.title()));
            let reason = for_all.clone().or(skipped);
            match reason.map_or_else(
                || obstacles::examine(&entry.hook, &source.owner, &site),
                Err,
            ) {
                Ok((pin, clues)) => self.moves.push(Move {
                    proposal: propose(client, request, pin.spec(), &clues, &site),
                    gaps: pin.gaps().to_vec(),
                    source: source.clone(),
                    adoption: adoption.clone(),
                    is_copy: false,
                    entry,
                    spec: pin.spec().clone(),
                }),
                Err(reason) => self.stays.push(Stay {
                    path: source.path.clone(),
                    hook: entry.hook,
                    reason,
                }),
            }
        }
        Ok(())
    }

    /// Where the agent runs two handlers as one, hookbox must not come to run either beside the other.
    fn settle_twins(&mut self, client: &dyn Client, adopted: &[(PathBuf, Hook)]) {
        let are_twins =
            |one: &Hook, other: &Hook| client.merges(one, other) && may_overlap(one, other);
        let is_settings = |it: &Move| !matches!(it.source.owner, Owner::Plugin(..));
        self.hold_back(
            "the agent runs it and a copy with another matcher as one, and hookbox would run both",
            |survey, it| {
                let mut others = survey
                    .moves
                    .iter()
                    .map(|other| &other.entry.hook)
                    .chain(adopted.iter().map(|(_, hook)| hook));
                is_settings(it)
                    && others.any(|other| {
                        are_twins(&it.entry.hook, other)
                            && matcher(other) != matcher(&it.entry.hook)
                    })
            },
        );
        self.hold_back(
            "the agent runs it and a copy that stays as one, so it would run twice",
            |survey, it| {
                is_settings(it)
                    && survey
                        .stays
                        .iter()
                        .any(|stay| are_twins(&it.entry.hook, &stay.hook))
            },
        );
        for index in 0..self.moves.len() {
            let it = &self.moves[index];
            // The user's copy runs in every project, and within a file the last one's options apply.
            let prevails = |(at, other): (usize, &Move)| {
                is_settings(other)
                    && are_twins(&it.entry.hook, &other.entry.hook)
                    && at != index
                    && (at > index) == (other.source == it.source)
            };
            let is_adopted = |(file, hook): &(PathBuf, Hook)| {
                let is_itself = *file == it.adoption.file && *hook == it.entry.hook;
                let covers = it.source.owner != Owner::User
                    || file.starts_with(it.adoption.file.parent().unwrap_or(file));
                !is_itself && covers && are_twins(&it.entry.hook, hook)
            };
            self.moves[index].is_copy = is_settings(it)
                && (self.moves.iter().enumerate().any(prevails) || adopted.iter().any(is_adopted));
        }
    }

    fn hold_back(&mut self, reason: &str, must_stay: impl Fn(&Self, &Move) -> bool) {
        let mut verdicts = self
            .moves
            .iter()
            .map(|it| must_stay(self, it))
            .collect::<Vec<_>>()
            .into_iter();
        let held = self.moves.extract_if(.., |_| verdicts.next() == Some(true));
        self.stays.extend(held.map(|it| Stay {
            path: it.source.path,
            hook: it.entry.hook,
            reason: reason.into(),
        }));
    }
}

fn propose(
    client: &dyn Client,
    request: Request,
    spec: &HandlerSpec,
    clues: &Clues,
    site: &Site,
) -> Proposal {
    match request.proposes_grants {
        true => Proposal::of(client.profile().agent, spec, clues, site),
        false => Proposal::default(),
    }
}

fn matcher(hook: &Hook) -> Option<&str> {
    hook.matcher()
        .filter(|matcher| !matches!(*matcher, "" | "*"))
}

/// False only if no name can match both.
fn may_overlap(one: &Hook, other: &Hook) -> bool {
    let [Ok(one), Ok(other)] =
        [one, other].map(|hook| Matcher::new(hook.matcher().unwrap_or_default()))
    else {
        return true;
    };
    let reaches =
        |list: &Matcher, other: &Matcher| Some(list.names()?.any(|name| other.matches(name)));
    reaches(&one, &other)
        .or_else(|| reaches(&other, &one))
        .unwrap_or(true)
}
