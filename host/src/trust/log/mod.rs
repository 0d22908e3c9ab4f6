//! The run log: one line of JSON for each event that a hook was called for.
//!
//! Writers share the file through `O_APPEND` and take no lock. The log is two
//! files, the current one and the one before it, so its size is bounded.

mod reader;
mod scrub;

use std::borrow::Cow;
use std::cell::LazyCell;
use std::fs::{self, DirBuilder, File, Metadata};
use std::io::{self, Seek, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags};
use serde::{Deserialize, Serialize};

pub(crate) use self::reader::Reader;
use self::scrub::Scrubber;
use super::{Places, pardon};
use crate::model::{Digest, EntryKind, Event, Layer, Outcome, Record, RecordId, Status};

const VERSION: u32 = 1;
/// The size at which the current file becomes the previous one.
const ROTATE_AT_BYTES: u64 = 4 << 20;
/// The most that is kept of a name that an event brings.
const MAX_NAME_BYTES: usize = 128;

/// One event, and the calls that it led to.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Line<'a> {
    v: u32,
    /// When the first call started, in milliseconds since the Unix epoch.
    pub at: u64,
    #[serde(borrow)]
    pub event: Cow<'a, str>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tool: Option<Cow<'a, str>>,
    #[serde(borrow)]
    pub session: Cow<'a, str>,
    #[serde(borrow)]
    pub project: Cow<'a, str>,
    /// Present if the folded verdict was an objection.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub objection: Option<Objection>,
    #[serde(borrow)]
    pub calls: Vec<Call<'a>>,
}

/// Who stopped an event, and what identifies it if it is tried again.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Objection {
    pub by: RecordId,
    pub fingerprint: Digest,
}

/// One call to one hook.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Call<'a> {
    pub id: RecordId,
    #[serde(borrow)]
    pub hook: Cow<'a, str>,
    pub layer: Layer,
    pub status: Status,
    /// Its answer in a word, as in [`Record::result`].
    #[serde(borrow)]
    pub result: Cow<'a, str>,
    /// How long it took, in microseconds.
    pub us: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fuel: Option<u64>,
    /// Why it objected or failed, less what it quoted and what looks like a secret.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl Line<'_> {
    /// Whether `call` objected, or failed where that closed the gate.
    pub fn is_block(&self, call: &Call) -> bool {
        matches!(call.status, Status::Blocked | Status::Stopped)
            || self
                .objection
                .as_ref()
                .is_some_and(|objection| objection.by == call.id)
    }
}

/// The log of one store.
#[derive(Clone, Debug)]
pub(crate) struct RunLog {
    folder: PathBuf,
}

impl RunLog {
    pub fn new(places: &Places) -> Self {
        Self {
            folder: places.store.join("log"),
        }
    }

    fn current(&self) -> PathBuf {
        self.folder.join("current.jsonl")
    }

    fn previous(&self) -> PathBuf {
        self.folder.join("previous.jsonl")
    }

    /// Notes the calls that `event` led to. If there were none, nothing is touched.
    pub fn append(
        &self,
        project: Option<&Path>,
        event: &Event,
        outcome: &Outcome,
    ) -> io::Result<()> {
        let Some(first) = outcome.records.first() else {
            return Ok(());
        };
        let scrubber = LazyCell::new(|| Scrubber::new(event, outcome.rewritten.as_ref()));
        let calls = outcome.records.iter().map(|record| Call {
            id: record.id,
            hook: name(&record.hook.name),
            layer: record.hook.layer,
            status: record.status,
            result: record.result.into(),
            us: record.duration_us,
            fuel: record.fuel,
            reason: reason(record).map(|reason| scrubber.scrub(&reason)),
        });
        let decider = outcome
            .decided_by
            .as_ref()
            .filter(|_| !outcome.verdict.passes());
        self.write(&Line {
            v: VERSION,
            at: first.started_at_ms,
            event: name(event.name()),
            tool: event.tool().map(|tool| name(tool.name())),
            session: name(event.session()),
            project: project.map(Path::to_string_lossy).unwrap_or_default(),
            objection: decider.map(|decider| Objection {
                by: decider.record,
                fingerprint: pardon::fingerprint(project, event),
            }),
            calls: calls.collect(),
        })
    }

    fn write(&self, line: &Line) -> io::Result<()> {
        append(line, [self.previous(), self.current()], ROTATE_AT_BYTES)
    }
}

/// Adds a line of JSON to the second file, which replaces the first once it has `rotate_at` bytes.
pub(super) fn append(
    line: &impl Serialize,
    [previous, path]: [PathBuf; 2],
    rotate_at: u64,
) -> io::Result<()> {
    // The leading newline ends a line that a full disk or a crash cut short.
    let mut bytes = Vec::with_capacity(1024);
    bytes.push(b'\n');
    serde_json::to_writer(&mut bytes, line)?;
    bytes.push(b'\n');

    let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    let flags = OFlags::WRONLY
        | OFlags::APPEND
        | OFlags::CREATE
        | OFlags::NOFOLLOW
        | OFlags::NONBLOCK
        | OFlags::CLOEXEC;
    let open = || {
        rustix::fs::open(&path, flags, Mode::RUSR | Mode::WUSR)
            .map(File::from)
            .map_err(io::Error::from)
    };
    let mut file = open().or_else(|_| create_private_folder(folder).and_then(|()| open()))?;
    // A second write for the rest could land inside another process's line.
    if file.write(&bytes)? < bytes.len() {
        return Err(io::ErrorKind::StorageFull.into());
    }
    // Of the writers that see a full file, the lock and the inode let exactly one rotate it.
    if file.stream_position()? >= rotate_at
        && file.try_lock().is_ok()
        && is_same(file.metadata(), path.metadata())
    {
        fs::rename(path, previous)?;
    }
    Ok(())
}

pub(super) fn create_private_folder(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

fn is_same(a: io::Result<Metadata>, b: io::Result<Metadata>) -> bool {
    matches!((a, b), (Ok(a), Ok(b)) if a.ino() == b.ino())
}

fn name(text: &str) -> Cow<'_, str> {
    text[..text.floor_char_boundary(MAX_NAME_BYTES)].into()
}

/// What a call that objected or failed said about it. Context and a hook's own log are never kept.
fn reason(record: &Record) -> Option<String> {
    if record.status == Status::Completed {
        return None;
    }
    let kinds = [
        EntryKind::Stop,
        EntryKind::Feedback,
        EntryKind::Error,
        EntryKind::Warning,
    ];
    let entries = kinds.iter().flat_map(|kind| {
        record
            .entries
            .iter()
            .filter(move |entry| entry.kind == *kind)
    });
    let texts: Vec<_> = entries
        .map(|entry| entry.text.trim())
        .filter(|text| !text.is_empty())
        .collect();
    (!texts.is_empty()).then(|| texts.join("; "))
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;
    use std::thread;

    use super::*;

    fn line(at: u64, padding: usize) -> Line<'static> {
        let (event, session, project) = ("Stop".into(), "s".into(), "p".repeat(padding).into());
        Line {
            v: VERSION,
            at,
            event,
            tool: None,
            session,
            project,
            objection: None,
            calls: Vec::new(),
        }
    }

    fn times(reader: &mut Reader) -> Vec<u64> {
        let bytes = reader.read().unwrap();
        reader.lines(&bytes).iter().map(|line| line.at).collect()
    }

    #[test]
    fn parallel_writers_lose_nothing_across_a_rotation() {
        let folder = tempfile::tempdir().unwrap();
        let log = &RunLog {
            folder: folder.path().join("log"),
        };
        thread::scope(|scope| {
            for writer in 0..8 {
                scope.spawn(move || {
                    (0..40).for_each(|n| log.write(&line(writer * 40 + n, 20_000)).unwrap())
                });
            }
        });
        assert!(log.previous().exists());
        let mut reader = Reader::new(log);
        let seen = times(&mut reader);
        assert_eq!(
            (
                seen.len(),
                HashSet::<u64>::from_iter(seen).len(),
                reader.unreadable
            ),
            (320, 320, 0)
        );
    }

    #[test]
    fn the_size_is_bounded_and_a_follower_sees_each_line_once() {
        let folder = tempfile::tempdir().unwrap();
        let log = RunLog {
            folder: folder.path().join("log"),
        };
        let mut follower = Reader::new(&log);
        let mut seen = times(&mut follower);
        for at in 0..140 {
            log.write(&line(at, 100_000)).unwrap();
            if at % 25 == 0 {
                seen.extend(times(&mut follower));
            }
        }
        seen.extend(times(&mut follower));
        assert_eq!(seen, Vec::from_iter(0..140));
        let sizes = fs::read_dir(&log.folder)
            .unwrap()
            .map(|entry| entry.unwrap().metadata().unwrap().len());
        assert!(sizes.sum::<u64>() < 2 * ROTATE_AT_BYTES + 200_000);
    }
}
