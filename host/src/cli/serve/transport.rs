//! Lines in and out, with back-pressure.
//!
//! A request holds room in a window from when it is read until its response is
//! written. So a client that sends too fast, or reads too slowly, is made to wait.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::mem;
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};

use tokio::runtime::Handle;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::model::MAX_EVENT_BYTES;

/// The largest event, and the request around it.
const MAX_LINE_BYTES: usize = MAX_EVENT_BYTES + (1 << 20);
/// A request takes one place, and one more for each 256 KiB.
const WINDOW_PLACES: u32 = 512;
const BYTES_PER_PLACE: usize = 256 << 10;
const BUFFER_BYTES: usize = 64 << 10;

/// A line that was skipped for its length.
pub struct TooLong;

/// Calls `each` with every line that is not blank, and whether input was read since the last call.
pub fn read_lines(
    input: impl Read,
    mut each: impl FnMut(Result<Vec<u8>, TooLong>, bool),
) -> io::Result<()> {
    let mut input = BufReader::with_capacity(BUFFER_BYTES, input);
    let mut is_new_input = false;
    loop {
        let (mut line, buffered) = (Vec::new(), input.buffer().len());
        let mut bounded = input.by_ref().take(MAX_LINE_BYTES as u64);
        let length = bounded.read_until(b'\n', &mut line)?;
        is_new_input |= length > buffered;
        match length {
            0 => return Ok(()),
            MAX_LINE_BYTES if !line.ends_with(b"\n") => {
                input.skip_until(b'\n')?;
                each(Err(TooLong), mem::take(&mut is_new_input));
            }
            _ if line.trim_ascii().is_empty() => {}
            _ => each(Ok(line), mem::take(&mut is_new_input)),
        }
    }
}

/// The requests that are not yet answered.
pub struct Window(Arc<Semaphore>);

impl Default for Window {
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(WINDOW_PLACES as usize)))
    }
}

impl Window {
    /// Blocks until there is room for a request of this size.
    pub fn reserve(&self, runtime: &Handle, bytes: usize) -> OwnedSemaphorePermit {
        let places = 1 + (bytes / BYTES_PER_PLACE) as u32;
        runtime
            .block_on(self.0.clone().acquire_many_owned(places))
            .expect("the window is never closed")
    }

    pub async fn emptied(&self) {
        drop(self.0.acquire_many(WINDOW_PLACES).await);
    }
}

enum Outgoing {
    Line(String, Option<OwnedSemaphorePermit>),
    End,
}

/// Sends lines to stdout. If that is gone they are dropped, and [`Writer::finish`] says so.
#[derive(Clone)]
pub struct Outbox(mpsc::Sender<Outgoing>);

impl Outbox {
    pub fn notify(&self, line: String) {
        let _ = self.0.send(Outgoing::Line(line, None));
    }

    pub fn respond(&self, line: Option<String>, room: OwnedSemaphorePermit) {
        let _ = line.map(|line| self.0.send(Outgoing::Line(line, Some(room))));
    }
}

pub struct Writer(JoinHandle<io::Result<()>>);

impl Writer {
    pub fn finish(self, outbox: &Outbox) -> io::Result<()> {
        let _ = outbox.0.send(Outgoing::End);
        self.0
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

pub fn start_writer() -> (Outbox, Writer) {
    let (sender, receiver) = mpsc::channel();
    let write = move || {
        let mut output = BufWriter::with_capacity(BUFFER_BYTES, io::stdout().lock());
        // One write takes all the lines that are ready.
        for first in &receiver {
            for outgoing in [first].into_iter().chain(receiver.try_iter()) {
                let Outgoing::Line(line, _room) = outgoing else {
                    return output.flush();
                };
                writeln!(output, "{line}")?;
            }
            output.flush()?;
        }
        Ok(())
    };
    (Outbox(sender), Writer(thread::spawn(write)))
}
