//! The events to replay: recordings, and files of events as agents send them.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use walkdir::WalkDir;

use crate::agent::Agent;
use crate::model::{Event, Json, Workspace, text};
use crate::trust::Recorded;

const MAX_FILE_BYTES: u64 = 256 << 20;

/// `paths`, with each folder replaced by the JSON files under it, by name.
pub(super) fn files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in paths
        .iter()
        .flat_map(|path| WalkDir::new(path).sort_by_file_name())
    {
        let entry = entry?;
        let extension = entry
            .path()
            .extension()
            .unwrap_or_default()
            .to_ascii_lowercase();
        if !entry.path().is_dir()
            && (entry.depth() == 0 || extension == "json" || extension == "jsonl")
        {
            files.push(entry.into_path());
        }
    }
    Ok(files)
}

/// The entries of a file that holds one, a list, or one on each line; and where each is.
pub(super) fn entries(path: &Path) -> Result<Vec<(String, serde_json::Result<Json>)>> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
        .with_context(|| format!("cannot read {}", path.display()))?;
    let name = path.display();
    ensure!(
        bytes.len() as u64 <= MAX_FILE_BYTES,
        "{name} is larger than {} MiB; split it",
        MAX_FILE_BYTES >> 20
    );
    let text = text::decode(bytes);
    let text = text.trim_start_matches('\u{feff}');

    let lines = text
        .lines()
        .zip(1..)
        .filter(|(line, _)| !line.trim().is_empty());
    let has_whole_lines = || {
        lines
            .clone()
            .any(|(line, _)| line.starts_with('{') && line.trim_end().ends_with('}'))
    };
    Ok(match Json::parse(text) {
        Ok(list) if list.as_str().starts_with('[') => (list.items().into_iter().enumerate())
            .map(|(index, item)| (format!("{name}[{index}]"), Ok(item)))
            .collect(),
        Err(_) if has_whole_lines() => lines
            .map(|(line, number): (_, u64)| (format!("{name}:{number}"), Json::parse(line)))
            .collect(),
        whole => vec![(name.to_string(), whole)],
    })
}

/// An entry as an event. One that was not recorded by hookbox happens in the project `here`.
pub(super) fn event(entry: Json, agent: Agent, here: &Workspace) -> Result<Event> {
    let mut workspace = here.clone();
    let (agent, payload) = match entry
        .get("version")
        .filter(|_| entry.get("hook_event_name").is_none())
    {
        Some(version) => {
            let is_known = version.deserialize().ok() == Some(Recorded::VERSION);
            ensure!(
                is_known,
                "it was recorded in format {version}, which this hookbox cannot read"
            );
            let recorded: Recorded = entry.deserialize()?;
            workspace.project = recorded.project;
            (recorded.agent, recorded.event)
        }
        None => (agent.name().into(), entry),
    };
    Ok(Event::from_json(&agent, payload, None)?.in_workspace(workspace))
}
