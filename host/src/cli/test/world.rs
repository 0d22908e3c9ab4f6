//! The made-up home and project in which a case runs.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::cli::trial::{self, Observation};
use crate::model::{Grant, Grants, Json, Location, Workspace};

pub(super) const HOME: &str = "/home/user";
pub(super) const PROJECT: &str = "/home/user/project";

/// For a plugin that can open files, a scratch folder stands in for [`HOME`].
/// Cases and reports still say [`HOME`], and so are the same on every machine.
pub(super) struct World {
    home: String,
    _scratch: Option<TempDir>,
}

impl World {
    /// Whether `grant` reaches nothing but a world.
    pub fn contains(grant: &Grant) -> bool {
        match grant {
            Grant::Read(location) | Grant::Write(location) => {
                !matches!(location, Location::Absolute(_))
            }
            _ => trial::stays_in_the_host(grant),
        }
    }

    pub fn new(grants: &Grants, files: &BTreeMap<PathBuf, String>) -> Result<Self> {
        if !grants
            .iter()
            .any(|grant| matches!(grant, Grant::Read(_) | Grant::Write(_)))
        {
            return Ok(Self {
                home: HOME.into(),
                _scratch: None,
            });
        }
        let scratch =
            TempDir::with_prefix("hookbox-case-").context("cannot make a scratch folder")?;
        let home = scratch.path().canonicalize()?;
        fs::create_dir(home.join("project"))?;
        for (name, text) in files {
            let path = home.join("project").join(name);
            (path.parent().map_or(Ok(()), fs::create_dir_all))
                .and_then(|()| fs::write(&path, text))
                .with_context(|| format!("cannot write {name:?} of `files`"))?;
        }
        Ok(Self {
            home: home.to_string_lossy().into(),
            _scratch: Some(scratch),
        })
    }

    pub fn workspace(&self) -> Workspace {
        let home = PathBuf::from(&self.home);
        Workspace {
            project: Some(home.join("project")),
            home: Some(home),
        }
    }

    /// `json` with this world's real paths.
    pub fn enter(&self, json: &Json) -> Json {
        replace(json, HOME, &self.home)
    }

    /// `seen` with the paths that cases use.
    pub fn leave(&self, mut seen: Observation) -> Observation {
        for text in seen
            .reason
            .iter_mut()
            .chain(&mut seen.context)
            .chain(&mut seen.logs)
        {
            *text = text.replace(&self.home, HOME);
        }
        seen.rewritten = seen.rewritten.map(|json| replace(&json, &self.home, HOME));
        seen
    }
}

fn replace(json: &Json, from: &str, to: &str) -> Json {
    let escaped = |text| {
        let literal = Json::string(text).to_string();
        literal[1..literal.len() - 1].to_owned()
    };
    Json::parse(json.as_str().replace(&escaped(from), &escaped(to)))
        .expect("only the inside of strings changed")
}
