//! Settings files with changes that are not yet on disk.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::document::{self, Settings};
use super::{InstallError, disk};

/// Files in the order that they were first opened, which is the order of writing.
#[derive(Debug, Default)]
pub(crate) struct Drafts(Vec<Draft>);

#[derive(Debug)]
pub(super) struct Draft {
    pub path: PathBuf,
    /// What is on disk.
    pub found: Option<String>,
    /// The text whose layout the result keeps.
    pub layout: Option<String>,
    pub settings: Settings,
}

/// One file before and after. `None` is no file.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Edit {
    pub path: PathBuf,
    pub before: Option<String>,
    pub after: Option<String>,
}

impl Drafts {
    pub(super) fn open(&mut self, path: &Path) -> Result<&mut Draft, InstallError> {
        if let Some(index) = self.0.iter().position(|draft| draft.path == path) {
            return Ok(&mut self.0[index]);
        }
        let found = disk::read(path)?;
        Ok(self.0.push_mut(Draft {
            path: path.to_owned(),
            settings: parse(path, &found)?,
            layout: found.clone(),
            found,
        }))
    }

    pub(super) fn settings(&mut self, path: &Path) -> Result<&mut Settings, InstallError> {
        Ok(&mut self.open(path)?.settings)
    }

    /// The value under a chain of keys in the file at `path`.
    pub(super) fn get(
        &mut self,
        path: &Path,
        keys: &[&str],
    ) -> Result<Option<Value>, InstallError> {
        Ok(lookup(self.settings(path)?, keys).cloned())
    }

    /// Sets the value under a chain of keys. `None` removes it, with the tables that this empties.
    pub(super) fn set(
        &mut self,
        path: &Path,
        keys: &[&str],
        value: Option<Value>,
    ) -> Result<(), InstallError> {
        set(self.settings(path)?, keys, value).map_err(|key| InstallError::Unreadable {
            path: path.to_owned(),
            cause: format!("`{key}` has the wrong type"),
        })
    }

    /// The files that would change.
    pub(crate) fn edits(&self) -> Result<Vec<Edit>, InstallError> {
        let mut edits = Vec::new();
        for draft in &self.0 {
            let after = render(&draft.path, &draft.layout, &draft.settings)?;
            if after != draft.found {
                let (path, before) = (draft.path.clone(), draft.found.clone());
                edits.push(Edit {
                    path,
                    before,
                    after,
                });
            }
        }
        Ok(edits)
    }
}

pub(super) fn lookup<'s>(table: &'s Settings, keys: &[&str]) -> Option<&'s Value> {
    let (first, rest) = keys.split_first()?;
    rest.iter()
        .try_fold(table.get(*first)?, |value, key| value.get(key))
}

fn set<'k>(table: &mut Settings, keys: &[&'k str], value: Option<Value>) -> Result<(), &'k str> {
    match (keys, value) {
        ([], _) => {}
        ([key], Some(value)) => drop(table.insert((*key).into(), value)),
        ([key], None) => drop(table.shift_remove(*key)),
        ([key, ..], None) if !table.contains_key(*key) => {}
        ([key, rest @ ..], value) => {
            let inner = table.entry(*key).or_insert(Settings::new().into());
            let inner = inner.as_object_mut().ok_or(*key)?;
            let was_empty = inner.is_empty();
            set(inner, rest, value)?;
            if inner.is_empty() && !was_empty {
                table.shift_remove(*key);
            }
        }
    }
    Ok(())
}

pub(super) fn parse(path: &Path, text: &Option<String>) -> Result<Settings, InstallError> {
    document::parse(path, text.as_deref().unwrap_or_default())
}

fn render(
    path: &Path,
    layout: &Option<String>,
    settings: &Settings,
) -> Result<Option<String>, InstallError> {
    if layout.is_none() && settings.is_empty() {
        return Ok(None);
    }
    document::rewrite(path, layout.as_deref().unwrap_or_default(), settings).map(Some)
}

impl Edit {
    /// This edit, carried over to what the file holds now.
    ///
    /// An agent can save its settings while a person reads the diff, or between
    /// a killed command and its repeat.
    pub(super) fn refreshed(self) -> Result<Self, InstallError> {
        let (now, path) = (disk::read(&self.path)?, self.path);
        let after = if now == self.before || now == self.after {
            self.after
        } else {
            let read = |text| parse(&path, text).map(Value::Object);
            let (base, ours, theirs) = (read(&self.before)?, read(&self.after)?, read(&now)?);
            match merge(Some(&base), Some(&ours), Some(&theirs)) {
                Ok(Some(Value::Object(merged))) => render(&path, &now, &merged)?,
                _ => return Err(InstallError::Changed(path)),
            }
        };
        Ok(Self {
            path,
            before: now,
            after,
        })
    }
}

struct Conflict;

fn merge(
    base: Option<&Value>,
    ours: Option<&Value>,
    theirs: Option<&Value>,
) -> Result<Option<Value>, Conflict> {
    if ours == base || ours == theirs {
        return Ok(theirs.cloned());
    } else if theirs == base {
        return Ok(ours.cloned());
    }
    let empty = Settings::new();
    let table = |value: Option<_>| value.map_or(Some(&empty), Value::as_object).ok_or(Conflict);
    let (base, ours, theirs) = (table(base)?, table(ours)?, table(theirs)?);
    let mut merged = Settings::new();
    for key in theirs
        .keys()
        .chain(ours.keys().filter(|key| !theirs.contains_key(*key)))
    {
        let value = merge(base.get(key), ours.get(key), theirs.get(key))?;
        merged.extend(value.map(|value| (key.clone(), value)));
    }
    Ok(Some(merged.into()))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn changes_to_different_keys_merge_and_to_one_list_conflict() {
        let base = json!({"hooks": {"Stop": [1]}, "gone": 1});
        let ours = json!({"hooks": {"Stop": [1, 2]}});
        let merged = |theirs| {
            merge(Some(&base), Some(&ours), Some(&theirs))
                .ok()
                .flatten()
        };
        assert_eq!(
            merged(json!({"hooks": {"Stop": [1], "Setup": []}, "gone": 1, "model": "m"})),
            Some(json!({"hooks": {"Stop": [1, 2], "Setup": []}, "model": "m"}))
        );
        assert_eq!(merged(json!({"hooks": {"Stop": [3]}})), None);
    }
}
