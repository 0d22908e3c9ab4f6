//! Puts an agent's files back as they were.

use std::path::PathBuf;

use super::adoption;
use super::client::{Client, Scope};
use super::drafts::{self, Drafts, Edit};
use super::journal::{Adoption, Installation, Journal};
use super::registration::is_ours;
use super::{InstallError, table};

/// What `uninstall` will do for one agent.
#[derive(Debug)]
pub(crate) struct Removal {
    pub edits: Vec<Edit>,
    /// The adoptions that this reverses.
    pub adoptions: Vec<Adoption>,
    /// Hooks that go back, but that the agent will not run until it is told to trust them.
    pub untrusted: Vec<(PathBuf, String)>,
}

impl Removal {
    /// Plans to take hookbox out of `scope`, and to return what it adopted.
    ///
    /// `strays` are adoptions that were found on disk, in case the journal has been lost.
    pub fn plan(
        client: &dyn Client,
        journal: &mut Journal,
        scope: Scope,
        strays: Vec<Adoption>,
    ) -> Result<Self, InstallError> {
        let Installation {
            files,
            mut adoptions,
            ..
        } = journal.installation(client.profile()).clone();
        // An agent's profiles share the names of these files, so one may be another profile's.
        let is_unknown =
            |stray: &Adoption| !journal.adoptions().any(|known| known.file == stray.file);
        adoptions.extend(strays.into_iter().filter(is_unknown));
        let settings_file = client.settings_file(scope);
        let mut drafts = Drafts::default();
        // The agent's files are written first, so that no hook is ever in neither place.
        for origin in adoptions
            .iter()
            .map(|adoption| &adoption.origin)
            .chain([&settings_file])
        {
            drafts.open(origin)?;
        }
        table::read(client, &mut drafts, &settings_file)?;

        let mut is_untouched = true;
        let mut originals = Vec::new();
        // The other agent's adoptions are listed in the same configuration files.
        for path in files
            .iter()
            .filter(|path| !path.ends_with(adoption::CONFIG))
        {
            let found = &drafts.open(path)?.found;
            match journal.kept(path).filter(|kept| kept.accounts_for(found)) {
                Some(kept) => originals.push((path, drafts::parse(path, &kept.original)?)),
                None => is_untouched = false,
            }
        }
        if is_untouched {
            for (path, original) in originals {
                *drafts.settings(path)? = original;
            }
        }

        let mut untrusted = Vec::new();
        for adoption in &adoptions {
            let returned = adoption::give_back(client, &mut drafts, adoption)?;
            untrusted.extend(
                returned
                    .into_iter()
                    .map(|hook| (adoption.origin.clone(), hook.summary())),
            );
        }
        table::edit(client, &mut drafts, &settings_file, |table| {
            table.take(|entry| is_ours(&entry.hook))
        })?;
        if let (Scope::Managed, Some(keys), Some(kept)) =
            (scope, client.managed_switch(), journal.kept(&settings_file))
        {
            let original = drafts::parse(&settings_file, &kept.original)?;
            drafts.set(
                &settings_file,
                keys,
                drafts::lookup(&original, keys).cloned(),
            )?;
        }

        for path in &files {
            let draft = drafts.open(path)?;
            match journal.kept(path) {
                Some(kept)
                    if kept.accounts_for(&draft.found)
                        && drafts::parse(path, &kept.original)? == draft.settings =>
                {
                    draft.layout = kept.original.clone();
                }
                _ => {}
            }
        }
        Ok(Self {
            edits: drafts.edits()?,
            adoptions,
            untrusted,
        })
    }
}
