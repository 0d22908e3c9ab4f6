//! `cases.toml`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;

use super::expect::Expectation;
use super::stimulus::Stimulus;
use crate::agent::Agent;
use crate::model::{Grants, Message};

const VERSION: i64 = 1;
const MAX_BYTES: u64 = 64 << 20;

/// Events for one fresh session, and what should come of each.
pub(super) struct Case {
    pub name: String,
    pub setting: Setting,
    pub steps: Vec<Step>,
}

pub(super) struct Step {
    pub stimulus: Stimulus,
    pub expectation: Expectation,
}

/// The keys that a case can set for itself, or the file for all.
#[derive(Deserialize, Default)]
#[serde(default)]
pub(super) struct Setting {
    pub config: toml::Table,
    /// Beside those that the manifest asks for.
    pub grants: Grants,
    pub agents: Option<Vec<Agent>>,
    /// The project's files and their text.
    pub files: BTreeMap<PathBuf, String>,
    pub history: Vec<Message>,
}

impl Setting {
    const KEYS: &[&str] = &["config", "grants", "agents", "files", "history"];
}

/// Reads the cases in `folder`.
pub(super) fn read(folder: &Path) -> Result<Vec<Case>> {
    let path = folder.join("cases.toml");
    ensure!(
        path.exists(),
        "there is no {}; name a plugin's folder, or make one with `hookbox new`",
        path.display()
    );
    let read = || {
        ensure!(
            fs::metadata(&path)?.len() <= MAX_BYTES,
            "it is larger than {} MiB",
            MAX_BYTES >> 20
        );
        Ok(fs::read_to_string(&path)?)
    };
    let text = read().with_context(|| format!("cannot read {}", path.display()))?;
    parse(&text, folder).with_context(|| path.display().to_string())
}

fn parse(text: &str, folder: &Path) -> Result<Vec<Case>> {
    let mut file: toml::Table = text.parse()?;
    if let Some(version) = file
        .remove("version")
        .filter(|version| version.as_integer() != Some(VERSION))
    {
        bail!("this hookbox reads version {VERSION}, not {version}");
    }
    let tables = take_tables(&mut file, "case")?;
    let shared = take(&mut file, Setting::KEYS);
    refuse_others(&file, &[&["version", "case"], Setting::KEYS].concat())?;
    ensure!(!tables.is_empty(), "it has no `[[case]]`");

    let case = |(mut table, number): (toml::Table, u32)| {
        let name = match table.remove("name") {
            Some(toml::Value::String(name)) => name,
            Some(_) => bail!("the `name` of case {number} is not a string"),
            None => format!("case {number}"),
        };
        Case::new(name.clone(), table, shared.clone(), folder)
            .with_context(|| format!("in {name:?}"))
    };
    tables.into_iter().zip(1..).map(case).collect()
}

impl Case {
    fn new(
        name: String,
        mut table: toml::Table,
        mut setting: toml::Table,
        folder: &Path,
    ) -> Result<Self> {
        setting.extend(take(&mut table, Setting::KEYS));
        let setting: Setting = setting.try_into()?;
        for path in setting.files.keys() {
            let is_inside = path
                .components()
                .all(|part| matches!(part, Component::Normal(_)));
            ensure!(
                is_inside,
                "{path:?} in `files` must be a path inside the project"
            );
        }

        let steps = take_tables(&mut table, "step")?;
        if steps.is_empty() {
            return Ok(Self {
                name,
                setting,
                steps: vec![Step::new(table, folder)?],
            });
        }
        if let Some(key) = table.keys().next() {
            bail!("a case that has steps cannot have `{key}`; move it into a `[[case.step]]`");
        }
        let step = |(table, number): (_, u32)| {
            Step::new(table, folder).with_context(|| format!("step {number}"))
        };
        Ok(Self {
            name,
            setting,
            steps: steps
                .into_iter()
                .zip(1..)
                .map(step)
                .collect::<Result<_>>()?,
        })
    }
}

impl Step {
    fn new(mut table: toml::Table, folder: &Path) -> Result<Self> {
        let (stimulus, expectation) = (
            take(&mut table, Stimulus::KEYS),
            take(&mut table, Expectation::KEYS),
        );
        refuse_others(&table, &[Stimulus::KEYS, Expectation::KEYS].concat())?;
        Ok(Self {
            stimulus: Stimulus::new(stimulus, folder)?,
            expectation: expectation.try_into()?,
        })
    }
}

fn take(table: &mut toml::Table, keys: &[&str]) -> toml::Table {
    keys.iter()
        .filter_map(|key| table.remove_entry(*key))
        .collect()
}

fn take_tables(table: &mut toml::Table, key: &str) -> Result<Vec<toml::Table>> {
    let tables = table
        .remove(key)
        .map(toml::Value::try_into)
        .transpose()
        .ok();
    Ok(tables
        .with_context(|| format!("`{key}` must be a list of tables, in double brackets"))?
        .unwrap_or_default())
}

/// A misspelt key would otherwise be a check that silently passes.
fn refuse_others(rest: &toml::Table, known: &[&str]) -> Result<()> {
    let Some(key) = rest.keys().next() else {
        return Ok(());
    };
    match known
        .iter()
        .find(|known| strsim::jaro_winkler(known, &key.to_lowercase()) > 0.88)
    {
        Some(near) => bail!("unknown key `{key}`; did you mean `{near}`?"),
        None => bail!(
            "unknown key `{key}`; the keys here are {}",
            known.join(", ")
        ),
    }
}
