//! A plan as a file that `run` can read just the needed parts of.
//!
//! ```text
//! magic | length of the directory | directory | frames
//! ```
//!
//! The directory holds the head and says where the other frames are: an index
//! for each event, one frame for each hook, and the sealed paths.

use std::borrow::Cow;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Contents, Head, Planned};
use crate::model::{Event, Subscriptions, catalog};
use crate::trust::Places;
use crate::trust::store::{PLANS, Store, StoreError, frame};
use crate::trust::watch::Watch;

/// The last byte is the format's version.
const MAGIC: &[u8; 8] = b"hbxplan\x01";
/// Enough for the whole of most plans.
const FIRST_READ_BYTES: u64 = 16 << 10;

/// Where a frame is, counted from the end of the directory.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Span {
    start: usize,
    length: usize,
}

#[derive(Serialize, Deserialize)]
struct Directory<H> {
    /// The file's name is only a short hash of this.
    start: PathBuf,
    head: H,
    /// The index of each event that has hooks, by its place in the catalog.
    indexes: Vec<(usize, Span)>,
    /// The index of every hook.
    everything: Span,
    sealed: Span,
}

/// The file for one folder's plan.
pub(super) struct Cache<'a> {
    store: &'a Store,
    start: &'a Path,
    name: String,
}

impl<'a> Cache<'a> {
    pub fn new(store: &'a Store, places: &Places, start: &'a Path) -> Self {
        let name = frame::cache_name(
            PLANS,
            (start, &places.home, &places.config_dir, &places.managed_dir),
        );
        Self { store, start, name }
    }

    /// The plan with the hooks that may match `event`, if it is whole and nothing that it rests on has changed.
    pub fn load(&self, event: Option<&Event>) -> Option<Contents> {
        let (file, metadata) = self.store.open_file(&self.name).ok()??;
        let (reader, directory) = Reader::open(file, metadata.len())?;
        if directory.start != self.start || !directory.head.watches.iter().all(Watch::holds) {
            return None;
        }
        let kind = event.and_then(|event| {
            catalog::ALL
                .iter()
                .position(|kind| kind.name == event.name())
        });
        let index = match kind {
            Some(kind) => directory
                .indexes
                .iter()
                .find(|(place, _)| *place == kind)
                .map(|(_, span)| *span),
            None => Some(directory.everything),
        };
        let hooks = index.map_or(Some(Vec::new()), |index| reader.matching(index, event))?;
        if !hooks
            .iter()
            .filter_map(|hook| hook.watch.as_ref())
            .all(Watch::holds)
        {
            return None;
        }
        let sealed = if hooks.iter().any(Planned::writes) {
            reader.decode(directory.sealed)?
        } else {
            Vec::new()
        };
        Some(Contents {
            head: directory.head,
            hooks,
            sealed,
        })
    }

    pub fn save(&self, contents: &Contents) -> Result<(), StoreError> {
        // Under a path that is not UTF-8 the plan is worked out on every run, which is only slower.
        let Some(bytes) = self.encode(contents) else {
            return Ok(());
        };
        if !self.store.has(&self.name) {
            self.store.sweep_caches();
        }
        self.store.write_cache(&self.name, &bytes)
    }

    fn encode(
        &self,
        Contents {
            head,
            hooks,
            sealed,
        }: &Contents,
    ) -> Option<Vec<u8>> {
        let mut frames = Frames::default();
        let rows = hooks
            .iter()
            .map(|hook| Some((&hook.subscriptions, frames.push(hook)?)));
        let rows: Vec<_> = rows.collect::<Option<_>>()?;
        let mut indexes = Vec::new();
        for (place, kind) in catalog::ALL.iter().enumerate() {
            let index: Vec<_> = rows
                .iter()
                .filter(|(subscriptions, _)| subscriptions.concerns(kind))
                .collect();
            if !index.is_empty() {
                indexes.push((place, frames.push(&index)?));
            }
        }
        let (everything, sealed) = (frames.push(&rows)?, frames.push(sealed)?);
        let directory = frame::encode(&Directory {
            start: self.start.into(),
            head,
            indexes,
            everything,
            sealed,
        })?;
        let length = u32::try_from(directory.len()).ok()?.to_le_bytes();
        Some([&MAGIC[..], &length, &directory, &frames.0].concat())
    }
}

#[derive(Default)]
struct Frames(Vec<u8>);

impl Frames {
    fn push(&mut self, value: &impl Serialize) -> Option<Span> {
        let bytes = frame::encode(value)?;
        let span = Span {
            start: self.0.len(),
            length: bytes.len(),
        };
        self.0.extend(bytes);
        Some(span)
    }
}

struct Reader {
    file: File,
    size: u64,
    beginning: Vec<u8>,
    /// Where spans are counted from.
    base: usize,
}

impl Reader {
    fn open(file: File, size: u64) -> Option<(Self, Directory<Head>)> {
        let mut beginning = vec![0; size.min(FIRST_READ_BYTES) as usize];
        file.read_exact_at(&mut beginning, 0).ok()?;
        let length = beginning.strip_prefix(MAGIC)?.first_chunk()?;
        let (base, length) = (
            MAGIC.len() + length.len(),
            u32::from_le_bytes(*length) as usize,
        );
        let mut reader = Self {
            file,
            size,
            beginning,
            base,
        };
        let directory = reader.decode(Span { start: 0, length })?;
        reader.base += length;
        Some((reader, directory))
    }

    fn bytes(&self, span: Span) -> Option<Cow<'_, [u8]>> {
        let start = self.base + span.start;
        let end = Some(start + span.length).filter(|end| *end as u64 <= self.size)?;
        if let Some(bytes) = self.beginning.get(start..end) {
            return Some(bytes.into());
        }
        let mut bytes = vec![0; span.length];
        self.file.read_exact_at(&mut bytes, start as u64).ok()?;
        Some(bytes.into())
    }

    fn decode<T: DeserializeOwned>(&self, span: Span) -> Option<T> {
        frame::decode(&self.bytes(span)?)
    }

    /// Goes through an index row by row, since most rows are dropped at once.
    fn matching(&self, index: Span, event: Option<&Event>) -> Option<Vec<Planned>> {
        let bytes = self.bytes(index)?;
        let (count, mut rest): (usize, _) =
            postcard::take_from_bytes(frame::verify(&bytes)?).ok()?;
        let mut hooks = Vec::new();
        for _ in 0..count {
            let (subscriptions, span): (Subscriptions, Span);
            ((subscriptions, span), rest) = postcard::take_from_bytes(rest).ok()?;
            if event.is_none_or(|event| subscriptions.may_match(event)) {
                hooks.push(self.decode(span)?);
            }
        }
        Some(hooks)
    }
}
