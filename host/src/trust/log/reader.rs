//! Reading the log while others write and rotate it.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::{Line, RunLog, VERSION, is_same};

/// A place in the log, which starts at its oldest line.
pub(crate) struct Reader {
    log: RunLog,
    /// The newest file that has been read.
    file: Option<File>,
    /// The start of a line that was still being written.
    partial: Vec<u8>,
    /// How many lines were damaged, or of another version.
    pub unreadable: usize,
}

impl Reader {
    pub fn new(log: &RunLog) -> Self {
        Self {
            log: log.clone(),
            file: None,
            partial: Vec::new(),
            unreadable: 0,
        }
    }

    /// The whole lines that were added since the last call.
    pub fn read(&mut self) -> io::Result<Vec<u8>> {
        let mut bytes = std::mem::take(&mut self.partial);
        // Opened newest first, so that a rotation in between hides neither.
        let (current, previous) = (open(&self.log.current())?, open(&self.log.previous())?);
        let is_current = self.file.as_ref().is_some_and(|file| {
            current
                .as_ref()
                .is_some_and(|current| is_same(file.metadata(), current.metadata()))
        });
        if let Some(file) = &mut self.file {
            file.read_to_end(&mut bytes)?;
        }
        for mut file in [previous, current]
            .into_iter()
            .flatten()
            .filter(|_| !is_current)
        {
            if !self
                .file
                .as_ref()
                .is_some_and(|seen| is_same(seen.metadata(), file.metadata()))
            {
                file.read_to_end(&mut bytes)?;
                self.file = Some(file);
            }
        }
        self.partial = bytes.split_off(memchr::memrchr(b'\n', &bytes).map_or(0, |end| end + 1));
        Ok(bytes)
    }

    /// The readable lines in `bytes`. The others are counted.
    pub fn lines<'a>(&mut self, bytes: &'a [u8]) -> Vec<Line<'a>> {
        let texts = bytes
            .split(|byte| *byte == b'\n')
            .filter(|text| !text.is_empty());
        let parse = |text| {
            let line = serde_json::from_slice(text)
                .ok()
                .filter(|line: &Line| line.v == VERSION);
            self.unreadable += usize::from(line.is_none());
            line
        };
        texts.filter_map(parse).collect()
    }
}

fn open(path: &Path) -> io::Result<Option<File>> {
    path.is_file().then(|| File::open(path)).transpose()
}
