//! The `hooks` table that both agents share: events hold groups, and groups hold handlers.

use std::collections::HashMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::InstallError;
use super::client::Client;
use super::document::Settings;
use super::drafts::Drafts;

/// A handler with all that decides when it runs.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Hook {
    pub event: String,
    /// Its group's fields other than `hooks`, such as the matcher.
    pub group: Settings,
    pub handler: Value,
}

/// A hook in its place.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub hook: Hook,
    /// Its group's position in the event, and its own in the group.
    pub position: (usize, usize),
    /// Whether it is its group's only handler.
    pub alone: bool,
    /// What the agent keeps about it by position, which has to move when it does.
    pub record: Option<Value>,
}

impl Hook {
    pub fn matcher(&self) -> Option<&str> {
        self.group.get("matcher")?.as_str()
    }

    /// A file that holds this hook alone.
    pub fn to_settings(&self) -> Value {
        json!({"hooks": {&self.event: [self.to_group()]}})
    }

    fn to_group(&self) -> Value {
        let mut group = self.group.clone();
        group.insert("hooks".into(), json!([self.handler]));
        group.into()
    }

    /// The handler in a few words.
    pub fn summary(&self) -> String {
        let words = ["command", "url", "server", "tool", "prompt"].map(|key| &self.handler[key]);
        let args = self.handler["args"].as_array().into_iter().flatten();
        let words: Vec<_> = words
            .into_iter()
            .chain(args)
            .filter_map(Value::as_str)
            .collect();
        match self.matcher().filter(|matcher| !matcher.is_empty()) {
            Some(matcher) => format!("{} ({matcher}): {}", self.event, words.join(" ")),
            None => format!("{}: {}", self.event, words.join(" ")),
        }
    }
}

fn fields_of(group: &Value) -> Settings {
    let fields = group.as_object().into_iter().flatten();
    fields
        .filter(|(key, _)| *key != "hooks")
        .map(|(k, v)| (k.clone(), v.clone()))
        .collect()
}

/// The well-formed entries of `settings`, in order and without records.
pub(super) fn entries(settings: &Settings) -> Vec<Entry> {
    let mut entries = Vec::new();
    for (event, groups) in settings
        .get("hooks")
        .and_then(Value::as_object)
        .into_iter()
        .flatten()
    {
        for (g, group) in groups.as_array().into_iter().flatten().enumerate() {
            let handlers = group["hooks"].as_array().map_or(&[][..], Vec::as_slice);
            let fields = fields_of(group);
            entries.extend(handlers.iter().enumerate().map(|(h, handler)| Entry {
                hook: Hook {
                    event: event.clone(),
                    group: fields.clone(),
                    handler: handler.clone(),
                },
                position: (g, h),
                alone: handlers.len() == 1,
                record: None,
            }));
        }
    }
    entries
}

/// The entries of one of `client`'s files, with their records.
pub(super) fn read(
    client: &dyn Client,
    drafts: &mut Drafts,
    path: &Path,
) -> Result<Vec<Entry>, InstallError> {
    let mut entries = entries(drafts.settings(path)?);
    for entry in &mut entries {
        entry.record = client.record(drafts, path, entry)?;
    }
    Ok(entries)
}

/// Changes the hooks of one of `client`'s files, and moves its records to match.
pub(super) fn edit<T>(
    client: &dyn Client,
    drafts: &mut Drafts,
    path: &Path,
    change: impl FnOnce(&mut Table) -> Result<T, InstallError>,
) -> Result<T, InstallError> {
    let before = read(client, drafts, path)?;
    let mut table = Table::new(drafts, path)?;
    table.records = (before.iter().cloned())
        .filter_map(|entry| Some(((entry.hook.event, entry.position), entry.record?)))
        .collect();
    let result = change(&mut table)?;
    let after = table.entries();
    // Setting before clearing keeps a record's table, and so its place and comments.
    for entry in after.iter().filter(|entry| !before.contains(entry)) {
        client.set_record(drafts, path, entry, entry.record.clone())?;
    }
    let is_taken = |old: &Entry| {
        after
            .iter()
            .any(|e| e.position == old.position && e.hook.event == old.hook.event)
    };
    for entry in before
        .iter()
        .filter(|entry| entry.record.is_some() && !is_taken(entry))
    {
        client.set_record(drafts, path, entry, None)?;
    }
    Ok(result)
}

/// The hooks of one file, open for editing.
pub(super) struct Table<'a> {
    path: &'a Path,
    settings: &'a mut Settings,
    records: HashMap<(String, (usize, usize)), Value>,
}

impl<'a> Table<'a> {
    /// The table of a file about which no agent keeps records.
    pub fn new(drafts: &'a mut Drafts, path: &'a Path) -> Result<Self, InstallError> {
        Ok(Self {
            path,
            settings: drafts.settings(path)?,
            records: HashMap::new(),
        })
    }

    pub fn entries(&self) -> Vec<Entry> {
        let mut entries = entries(self.settings);
        for entry in &mut entries {
            entry.record = self
                .records
                .get(&(entry.hook.event.clone(), entry.position))
                .cloned();
        }
        entries
    }

    /// Adds `hook` in a group of its own, after all others.
    pub fn push(&mut self, hook: Hook, record: Option<Value>) -> Result<(), InstallError> {
        self.insert(Entry {
            hook,
            position: (usize::MAX, 0),
            alone: true,
            record,
        })
    }

    /// Puts `entry` as near to its position as the table now allows.
    pub fn insert(&mut self, entry: Entry) -> Result<(), InstallError> {
        let Entry {
            hook,
            position: (g, h),
            alone,
            record,
        } = entry;
        let groups = self.groups(&hook.event)?;
        let old_group = groups
            .get_mut(g)
            .filter(|group| !alone && fields_of(group) == hook.group);
        let position;
        if let Some(Value::Array(handlers)) = old_group.and_then(|group| group.get_mut("hooks")) {
            position = (g, h.min(handlers.len()));
            handlers.insert(position.1, hook.handler);
            self.shift(&hook.event, |(at, n)| {
                (at, n + usize::from(at == g && n >= position.1))
            });
        } else {
            position = (g.min(groups.len()), 0);
            groups.insert(position.0, hook.to_group());
            self.shift(&hook.event, |(at, n)| {
                (at + usize::from(at >= position.0), n)
            });
        }
        self.records
            .extend(record.map(|record| ((hook.event, position), record)));
        Ok(())
    }

    /// Gives the entry at `old`'s position another handler and record.
    pub fn replace(
        &mut self,
        old: &Entry,
        handler: Value,
        record: Option<Value>,
    ) -> Result<(), InstallError> {
        let (g, h) = old.position;
        self.groups(&old.hook.event)?[g]["hooks"][h] = handler;
        self.records
            .extend(record.map(|record| ((old.hook.event.clone(), old.position), record)));
        Ok(())
    }

    /// Takes out each entry that `is_wanted`, with the groups and lists that this empties.
    ///
    /// Inserting the result in reverse order undoes it.
    pub fn take(
        &mut self,
        mut is_wanted: impl FnMut(&Entry) -> bool,
    ) -> Result<Vec<Entry>, InstallError> {
        let mut taken = self.entries();
        taken.retain(|entry| is_wanted(entry));
        // From the end, so that no removal moves an entry that is still to go.
        taken.reverse();
        for entry in &mut taken {
            entry.alone = self.remove(&entry.hook.event, entry.position)?;
        }
        Ok(taken)
    }

    /// Returns whether the group went too.
    fn remove(&mut self, event: &str, (g, h): (usize, usize)) -> Result<bool, InstallError> {
        self.records.remove(&(event.to_owned(), (g, h)));
        let groups = self.groups(event)?;
        if let Some(handlers) = groups[g]["hooks"]
            .as_array_mut()
            .filter(|list| list.len() > 1)
        {
            handlers.remove(h);
            self.shift(event, |(at, n)| (at, n - usize::from(at == g && n > h)));
            return Ok(false);
        }
        groups.remove(g);
        if groups.is_empty()
            && let Some(Value::Object(events)) = self.settings.get_mut("hooks")
        {
            events.shift_remove(event);
            if events.is_empty() {
                self.settings.shift_remove("hooks");
            }
        }
        self.shift(event, |(at, n)| (at - usize::from(at > g), n));
        Ok(true)
    }

    fn shift(&mut self, event: &str, moved: impl Fn((usize, usize)) -> (usize, usize)) {
        let rekey = |((name, position), record): ((String, _), _)| {
            let position = if name == event {
                moved(position)
            } else {
                position
            };
            ((name, position), record)
        };
        self.records = self.records.drain().map(rekey).collect();
    }

    fn groups(&mut self, event: &str) -> Result<&mut Vec<Value>, InstallError> {
        let events = self
            .settings
            .entry("hooks")
            .or_insert(json!({}))
            .as_object_mut();
        let groups =
            events.and_then(|events| events.entry(event).or_insert(json!([])).as_array_mut());
        groups.ok_or_else(|| InstallError::Unreadable {
            path: self.path.to_owned(),
            cause: format!("`hooks` must be an object, and `hooks.{event}` a list"),
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn records_follow_their_handlers_out_and_back(
            leaves in prop::collection::vec(prop::collection::vec(any::<bool>(), 1..4), 1..5),
        ) {
            let group = |(g, leaves): (usize, &Vec<bool>)| {
                let handlers = leaves.iter().enumerate().map(|(h, leaves)| json!({"id": [g, h], "leaves": leaves}));
                json!({"hooks": handlers.collect::<Value>()})
            };
            let original = json!({"hooks": {"Stop": leaves.iter().enumerate().map(group).collect::<Value>()}});
            let mut settings = original.as_object().unwrap().clone();
            let records = entries(&settings).into_iter().map(|e| ((e.hook.event, e.position), e.hook.handler)).collect();
            let mut table = Table { path: Path::new(""), settings: &mut settings, records };
            let records_fit = |table: &Table| table.entries().into_iter().all(|e| e.record == Some(e.hook.handler));

            let taken = table.take(|entry| entry.hook.handler["leaves"] == true).unwrap();
            prop_assert!(records_fit(&table));
            for entry in taken.into_iter().rev() {
                table.insert(entry).unwrap();
            }
            prop_assert!(records_fit(&table));
            prop_assert_eq!(Value::Object(settings), original);
        }
    }
}
