//! The record of what hookbox did to other programs' files, and the one way to do more.
//!
//! A change to several files is written here before it is made. If the process
//! is killed, the next one that opens the journal finishes the change.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::client::{Profile, Scope};
use super::drafts::Edit;
use super::table::{Entry, Hook};
use super::{InstallError, disk};
use crate::model::Digest;

const VERSION: u32 = 1;
const FILE: &str = "journal.json";

/// The journal of one scope.
#[derive(Debug)]
pub(crate) struct Journal {
    folder: PathBuf,
    scope: Scope,
    book: Book,
    _lock: Option<File>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct Book {
    version: u32,
    installations: Vec<Installation>,
    files: BTreeMap<PathBuf, Kept>,
    unfinished: Vec<Edit>,
}

/// What was done for one agent.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Installation {
    pub profile: Profile,
    pub files: BTreeSet<PathBuf>,
    pub adoptions: Vec<Adoption>,
}

/// Handlers that went from one of the agent's files to one of hookbox's.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Adoption {
    pub origin: PathBuf,
    /// The hooks file that holds them now.
    pub file: PathBuf,
    /// The `hookbox.toml` that lists that file.
    pub config: PathBuf,
    /// In the order that they were taken.
    pub taken: Vec<Entry>,
    /// What was written to `file`, which tells the user's later edits from the rest.
    pub written: Vec<Hook>,
}

/// A file as it was before hookbox first changed it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Kept {
    pub original: Option<String>,
    /// The original and each version that hookbox alone has made of it.
    lineage: Vec<Option<Digest>>,
    /// The outermost folder that was made for it.
    made: Option<PathBuf>,
}

fn digest(text: &Option<String>) -> Option<Digest> {
    text.as_ref().map(Digest::of)
}

impl Kept {
    /// Whether nobody but hookbox has had a hand in `text`.
    pub fn accounts_for(&self, text: &Option<String>) -> bool {
        self.lineage.contains(&digest(text))
    }
}

impl Journal {
    /// Locks and reads the journal in `folder`, and finishes what a killed command began.
    pub fn open(folder: &Path, scope: Scope) -> Result<Self, InstallError> {
        let lock = disk::lock(folder, mode(scope))?;
        let mut journal = Self::peek(folder, scope)?;
        journal._lock = Some(lock);
        if !journal.book.unfinished.is_empty() {
            // An edit that no longer applies is made afresh by the command that wants it.
            let mut edits = std::mem::take(&mut journal.book.unfinished)
                .into_iter()
                .map_while(|edit| edit.refreshed().ok());
            edits.try_for_each(|edit| journal.put(&edit.path, &edit.after))?;
            journal.save()?;
        }
        Ok(journal)
    }

    /// Reads the journal and touches nothing, for a caller that will commit nothing.
    pub fn peek(folder: &Path, scope: Scope) -> Result<Self, InstallError> {
        let path = folder.join(FILE);
        let damaged = |cause: String| InstallError::Journal {
            path: path.clone(),
            cause,
        };
        let book = match disk::read(&path)? {
            Some(text) => {
                serde_json::from_str(&text).map_err(|error| damaged(error.to_string()))?
            }
            None => Book {
                version: VERSION,
                ..Book::default()
            },
        };
        if book.version != VERSION {
            return Err(damaged(format!(
                "it has version {}, and this hookbox reads {VERSION}",
                book.version
            )));
        }
        Ok(Self {
            folder: folder.to_owned(),
            scope,
            book,
            _lock: None,
        })
    }

    /// Every profile that something was done for.
    pub fn profiles(&self) -> impl Iterator<Item = &Profile> {
        self.book
            .installations
            .iter()
            .map(|installation| &installation.profile)
    }

    /// What was adopted, from every profile.
    pub fn adoptions(&self) -> impl Iterator<Item = &Adoption> {
        let all = self.book.installations.iter();
        all.flat_map(|installation| &installation.adoptions)
    }

    pub(super) fn installation(&mut self, profile: &Profile) -> &mut Installation {
        let all = &mut self.book.installations;
        match all
            .iter()
            .position(|installation| installation.profile == *profile)
        {
            Some(index) => &mut all[index],
            None => all.push_mut(Installation {
                profile: profile.clone(),
                files: BTreeSet::new(),
                adoptions: Vec::new(),
            }),
        }
    }

    pub(super) fn kept(&self, path: &Path) -> Option<&Kept> {
        self.book.files.get(path)
    }

    /// Makes all of `edits` or none, and returns the backups that it took.
    pub fn commit(
        &mut self,
        profile: &Profile,
        edits: Vec<Edit>,
    ) -> Result<Vec<PathBuf>, InstallError> {
        let edits = edits
            .into_iter()
            .map(Edit::refreshed)
            .collect::<Result<Vec<_>, _>>()?;
        let mut backups = Vec::new();
        for edit in &edits {
            backups.extend(self.keep(edit)?);
            self.installation(profile).files.insert(edit.path.clone());
        }
        self.book.unfinished = edits;
        self.save()?;

        let edits = std::mem::take(&mut self.book.unfinished);
        for (done, edit) in edits.iter().enumerate() {
            if let Err(error) = self.put(&edit.path, &edit.after) {
                // If this fails too, the change stays on record as unfinished.
                let undone = edits[..done]
                    .iter()
                    .rev()
                    .try_for_each(|edit| self.put(&edit.path, &edit.before));
                undone.and_then(|()| self.save()).ok();
                return Err(error);
            }
        }
        self.save()?;
        Ok(backups)
    }

    /// Undoes the edits of the last commit.
    pub fn revert(&mut self, profile: &Profile, edits: Vec<Edit>) -> Result<(), InstallError> {
        let reverse = |Edit {
                           path,
                           before,
                           after,
                       }| Edit {
            path,
            before: after,
            after: before,
        };
        self.commit(profile, edits.into_iter().rev().map(reverse).collect())?;
        let installation = self.installation(profile);
        installation
            .adoptions
            .retain(|adoption| adoption.file.exists() || !adoption.taken.is_empty());
        remove_made_folders(&self.book.files);
        self.save()
    }

    /// Forgets an agent whose files have all been put back.
    pub fn close(&mut self, profile: &Profile) -> Result<(), InstallError> {
        let Book {
            installations,
            files,
            ..
        } = &mut self.book;
        installations.retain(|installation| installation.profile != *profile);
        let is_forgotten = |path: &PathBuf, _: &mut Kept| {
            !installations.iter().any(|other| other.files.contains(path))
        };
        let forgotten = files.extract_if(.., is_forgotten).collect();
        remove_made_folders(&forgotten);
        self.save()
    }

    /// Notes the file's past, and backs it up unless hookbox wrote it.
    fn keep(
        &mut self,
        Edit {
            path,
            before,
            after,
        }: &Edit,
    ) -> Result<Option<PathBuf>, InstallError> {
        let is_ours = self
            .kept(path)
            .is_some_and(|kept| kept.accounts_for(before) && kept.original != *before);
        // A folder that was made for another file has to go with whichever file leaves last.
        let folders = path.ancestors().skip(1);
        let made =
            folders.take_while(|folder| !folder.exists() || is_made(folder, &self.book.files));
        let made = made.last().map(Path::to_owned);
        let kept = self.book.files.entry(path.clone()).or_insert_with(|| Kept {
            original: before.clone(),
            lineage: vec![digest(before)],
            made,
        });
        if kept.accounts_for(before) && !kept.accounts_for(after) {
            kept.lineage.push(digest(after));
        }
        let Some(text) = before.as_ref().filter(|_| !is_ours) else {
            return Ok(None);
        };
        let name = path.file_name().unwrap_or_default().display();
        let backup = self
            .folder
            .join(format!("backups/{:.12}-{name}", Digest::of(text)));
        disk::write(&backup, text, disk::PRIVATE)?;
        Ok(Some(backup))
    }

    fn put(&self, path: &Path, text: &Option<String>) -> Result<(), InstallError> {
        match text {
            Some(text) => disk::write(path, text, mode(self.scope)),
            None => disk::remove(path),
        }
    }

    fn save(&self) -> Result<(), InstallError> {
        let path = self.folder.join(FILE);
        let text = serde_json::to_string(&self.book)
            .map_err(|error| disk::failed("write", &path)(error.into()))?;
        disk::write(&path, &text, disk::PRIVATE)
    }
}

/// Every user's agent must be able to read managed settings, whatever the umask.
fn mode(scope: Scope) -> u32 {
    match scope {
        Scope::User => disk::PRIVATE,
        Scope::Managed => disk::PUBLIC,
    }
}

fn is_made(folder: &Path, files: &BTreeMap<PathBuf, Kept>) -> bool {
    let mut made = files.values().flat_map(|kept| &kept.made);
    made.any(|made| folder.starts_with(made))
}

/// Removes the folders that were made for `files`, if they are empty again.
fn remove_made_folders(files: &BTreeMap<PathBuf, Kept>) {
    for path in files.keys() {
        for folder in path
            .ancestors()
            .skip(1)
            .filter(|folder| is_made(folder, files))
        {
            // This fails for one that is not empty, which is meant to stay.
            fs::remove_dir(folder).ok();
        }
    }
}
