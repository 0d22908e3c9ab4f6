//! A person's decision to let one exact call through, once.
//!
//! A pardon is an empty file named by the call's fingerprint. Redeeming it is
//! one `unlink`, which exactly one of any number of racing processes wins.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::Places;
use super::log::{self, Line};
use crate::engine::Pardons;
use crate::model::text::printable;
use crate::model::{Digest, Event, Json, Layer, RecordId};

/// How long an unused pardon lasts.
pub(crate) const LIFETIME: Duration = Duration::from_secs(60 * 60);

/// Fields of a shell call that a model words afresh when it tries again.
const SHELL_REMARKS: &[&str] = &["description", "justification", "timeout", "timeout_ms"];
/// Fields that differ between two sendings of an event that has no tool or prompt.
const EVENT_DETAILS: &[&str] = &[
    "session_id",
    "transcript_path",
    "prompt_id",
    "turn_id",
    "agent_id",
    "context_tokens",
];
/// Below this depth the order of keys counts, which keeps fingerprinting linear.
const MAX_SORTED_DEPTH: usize = 4;

/// Why a record's call cannot be let through.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Unpardonable {
    #[error("the log has no record {0}; `hookbox log --blocked` lists the recent blocks")]
    Unknown(RecordId),
    #[error("record {0} stopped no call or prompt, so there is nothing to allow")]
    NotBlocked(RecordId),
    #[error("{} is a managed hook, which only an administrator can override", printable(.0))]
    Managed(String),
}

/// The blocked event that the record `id` belongs to, and its fingerprint.
pub(crate) fn pardonable<'a>(
    lines: &'a [Line<'a>],
    id: RecordId,
) -> Result<(&'a Line<'a>, Digest), Unpardonable> {
    let has_record = |line: &&Line| line.calls.iter().any(|call| call.id == id);
    let line = lines
        .iter()
        .rfind(has_record)
        .ok_or(Unpardonable::Unknown(id))?;
    let objection = line
        .objection
        .as_ref()
        .ok_or(Unpardonable::NotBlocked(id))?;
    let mut objectors = line.calls.iter().filter(|call| line.is_block(call));
    match objectors.find(|call| call.layer == Layer::Managed) {
        Some(managed) => Err(Unpardonable::Managed(managed.hook.to_string())),
        None => Ok((line, objection.fingerprint)),
    }
}

/// The pardons of one store.
pub(crate) struct PardonBox {
    folder: PathBuf,
}

impl PardonBox {
    pub fn new(places: &Places) -> Self {
        Self {
            folder: places.store.join("pardons"),
        }
    }

    /// Lets the next call with this fingerprint through.
    pub fn grant(&self, fingerprint: Digest) -> io::Result<()> {
        log::create_private_folder(&self.folder)?;
        for entry in fs::read_dir(&self.folder)?
            .flatten()
            .filter(|entry| !is_fresh(&entry.path()))
        {
            // A lapsed pardon that stays is refused anyway.
            let _ = fs::remove_file(entry.path());
        }
        File::create(self.path(fingerprint))?.set_modified(SystemTime::now())
    }

    fn path(&self, fingerprint: Digest) -> PathBuf {
        self.folder.join(fingerprint.to_string())
    }
}

impl Pardons for PardonBox {
    fn redeem(&self, event: &Event) -> bool {
        self.folder.exists() && {
            let path = self.path(fingerprint(event.workspace().project.as_deref(), event));
            is_fresh(&path) && fs::remove_file(path).is_ok()
        }
    }
}

fn is_fresh(pardon: &Path) -> bool {
    let granted = pardon.metadata().and_then(|metadata| metadata.modified());
    granted.is_ok_and(|granted| granted.elapsed().is_ok_and(|age| age < LIFETIME))
}

/// What stays the same when an agent tries a call again: where it runs, the tool, and its input or the prompt.
pub(super) fn fingerprint(project: Option<&Path>, event: &Event) -> Digest {
    let (value, ignored) = match event.tool() {
        Some(tool) if tool.name() == "Bash" => (tool.input(), SHELL_REMARKS),
        Some(tool) if matches!(tool.name(), "Agent" | "Task") => {
            (tool.input(), &["description"][..])
        }
        Some(tool) => (tool.input(), &[][..]),
        None => (event.value(), EVENT_DETAILS),
    };
    Digest::of_parts([
        b"hookbox pardon 1",
        project
            .map(|project| project.as_os_str().as_encoded_bytes())
            .unwrap_or_default(),
        event.cwd().unwrap_or_default().as_bytes(),
        event.name().as_bytes(),
        event.subject().unwrap_or_default().as_bytes(),
        content(value, ignored, 0).as_bytes(),
    ])
}

/// A digest of `value` that ignores the order of keys and how strings are escaped.
fn content(value: &Json, ignored: &[&str], depth: usize) -> Digest {
    if let Some(text) = value.as_text() {
        return Digest::of_parts(["text", &text]);
    } else if !value.is_object() || depth == MAX_SORTED_DEPTH {
        return Digest::of_parts(["json", value.as_str()]);
    }
    let mut fields = value.fields();
    fields.retain(|(key, _)| !ignored.contains(&&**key));
    fields.sort_by(|a, b| a.0.cmp(&b.0));
    let digests = fields
        .iter()
        .flat_map(|(key, value)| [Digest::of(&**key), content(value, &[], depth + 1)]);
    Digest::of_parts(digests.map(|digest| *digest.as_bytes()))
}
