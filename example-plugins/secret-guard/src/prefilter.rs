//! Rules out, with SIMD, nearly every position at which no anchor starts.
//!
//! A position is kept if its first four bytes resemble the anchor of a shape, or
//! if it starts a word that is long enough for a credential with a prefix.

use crate::lanes::Lanes;

/// How many positions one step judges.
const STEP: usize = 48;
/// How many bytes it reads for that.
const WINDOW: usize = 64;

pub struct Prefilter {
    /// For each of the first four bytes, and by its low four bits, which of
    /// eight groups of anchors can have it there. Letter case is in the high bits.
    groups: [[u8; 16]; 4],
}

impl Prefilter {
    pub fn new<'a>(anchors: impl Iterator<Item = &'a str>) -> Self {
        let mut groups = [[0; 16]; 4];
        for (index, anchor) in anchors.enumerate() {
            for (offset, table) in groups.iter_mut().enumerate() {
                let byte = anchor.as_bytes().get(offset);
                for (low_bits, entry) in (0..).zip(table) {
                    *entry |=
                        u8::from(byte.is_none_or(|byte| byte & 15 == low_bits)) << (index % 8);
                }
            }
        }
        Self { groups }
    }

    pub fn candidates<'a>(&'a self, text: &'a [u8]) -> Candidates<'a> {
        Candidates {
            prefilter: self,
            text,
            start: 0,
            kept: self.step(text),
        }
    }

    /// A bit for each of the first [`STEP`] positions of `text` that is kept.
    #[inline(always)]
    fn step(&self, text: &[u8]) -> u64 {
        let mut padded;
        let window = match text.first_chunk() {
            Some(window) => window,
            None => {
                padded = [0; WINDOW];
                padded[..text.len()].copy_from_slice(text);
                &padded
            }
        };
        (self.resemblances(window) | long_words(window)) & ((1 << STEP) - 1)
    }

    #[inline(always)]
    fn resemblances(&self, window: &[u8; WINDOW]) -> u64 {
        let groups_at = |start: usize, offset: usize| {
            lanes(window, start + offset).look_up(Lanes::new(&self.groups[offset]))
        };
        let bits = |start: usize| {
            let groups = groups_at(start, 0)
                .and(groups_at(start, 1))
                .and(groups_at(start, 2))
                .and(groups_at(start, 3));
            u64::from(!groups.between(0, 0)) << start
        };
        bits(0) | bits(16) | bits(32)
    }
}

/// Where 16 bytes with no space, quote or parenthesis start, after the possible end of a word.
#[inline(always)]
fn long_words(window: &[u8; WINDOW]) -> u64 {
    let bits =
        |start: usize, first, last| u64::from(lanes(window, start).between(first, last)) << start;
    let between =
        |first, last| bits(0, first, last) | bits(16, first, last) | bits(32, first, last);
    let mut long = between(b'+', b'~') | bits(48, b'+', b'~');
    for length in [1, 2, 4, 8] {
        long &= long >> length;
    }
    if long == 0 {
        return 0;
    }
    let inside = between(b'0', b'9') | between(b'A', b'Z') | between(b'a', b'z');
    // `\n`, `%20` and a colour code end a word too, and may start before the window.
    let escaped =
        between(b'\\', b'\\') << 2 | between(b'%', b'%') << 3 | between(b'm', b'm') << 1 | 0b111;
    long & (!(inside & inside << 1) | escaped)
}

#[inline(always)]
fn lanes(window: &[u8; WINDOW], start: usize) -> Lanes {
    Lanes::new(
        window[start..]
            .first_chunk()
            .expect("a step reads inside its window"),
    )
}

/// The positions of one text that are kept.
pub struct Candidates<'a> {
    prefilter: &'a Prefilter,
    text: &'a [u8],
    /// Where the current step starts.
    start: usize,
    kept: u64,
}

impl Candidates<'_> {
    /// Leaves out all before `position`.
    pub fn skip_to(&mut self, position: usize) {
        match position.saturating_sub(self.start) {
            offset @ ..STEP => self.kept &= u64::MAX << offset,
            _ => {
                *self = Self {
                    start: position,
                    text: self.text,
                    ..self.prefilter.candidates(&self.text[position..])
                }
            }
        }
    }
}

impl Iterator for Candidates<'_> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        while self.kept == 0 {
            let rest = self.text.get(self.start + STEP..)?;
            self.start += STEP;
            self.kept = self.prefilter.step(rest);
        }
        let position = self.start + self.kept.trailing_zeros() as usize;
        self.kept &= self.kept - 1;
        Some(position)
    }
}
