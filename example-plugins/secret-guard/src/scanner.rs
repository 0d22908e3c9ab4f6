//! Finds credentials in one pass.
//!
//! Every credential has an anchor: a prefix such as `ghp_`, or a word such as
//! `password` before it. The pass looks each three bytes up in one small table
//! and only stops where an anchor may start. What is examined there is either
//! short or not looked at again, so the time is linear on any text.

use std::ops::Range;

use crate::formats::{FORMATS, Format};
use crate::shapes::{SHAPES, Shape};

const TABLE_BITS: u32 = 10;
/// How many positions are tested between two branches.
const STRIDE: usize = 16;

/// A kind of credential.
#[derive(Clone, Copy, Debug)]
pub struct Rule {
    /// Its name in reasons, markers and the configuration.
    pub id: &'static str,
    /// What it is, for a sentence.
    pub what: &'static str,
}

/// A credential and its place in the text.
pub struct Finding {
    pub rule: Rule,
    pub range: Range<usize>,
}

/// What was found at an anchor.
pub enum Probe {
    /// A credential. Both ends are at ASCII characters.
    Secret(Range<usize>),
    /// No credential, and none starts before this position.
    SkipTo(usize),
}

/// Every rule, once each.
pub fn rules() -> impl Iterator<Item = Rule> {
    let mut rules: Vec<_> = anchors().map(|anchor| anchor.detector.rule()).collect();
    rules.dedup_by_key(|rule| rule.id);
    rules.into_iter()
}

#[derive(Clone, Copy)]
enum Detector {
    Format(&'static Format),
    Shape(&'static Shape),
}

impl Detector {
    fn rule(self) -> Rule {
        match self {
            Self::Format(format) => format.rule,
            Self::Shape(shape) => shape.rule,
        }
    }
}

struct Anchor {
    trigram: u32,
    text: &'static [u8],
    detector: Detector,
}

fn anchors() -> impl Iterator<Item = Anchor> {
    let formats = FORMATS
        .iter()
        .map(|format| (format.prefixes, Detector::Format(format)));
    let shapes = SHAPES
        .iter()
        .map(|shape| (shape.anchors, Detector::Shape(shape)));
    formats.chain(shapes).flat_map(|(texts, detector)| {
        texts.iter().map(move |text| {
            let text = text.as_bytes();
            Anchor {
                trigram: trigram([text[0], text[1], text[2], 0]),
                text,
                detector,
            }
        })
    })
}

/// The first three bytes, without their letter case.
fn trigram(bytes: [u8; 4]) -> u32 {
    u32::from_le_bytes(bytes) & 0x00df_dfdf
}

pub struct Scanner {
    /// Each anchor's trigram, at its [`slot`].
    table: [u32; 1 << TABLE_BITS],
    multiplier: u32,
    /// Sorted by trigram, and then the longest first.
    anchors: Vec<Anchor>,
}

fn slot(trigram: u32, multiplier: u32) -> usize {
    (trigram.wrapping_mul(multiplier) >> (32 - TABLE_BITS)) as usize
}

impl Scanner {
    pub fn new() -> Self {
        let mut anchors: Vec<_> = anchors().collect();
        anchors.sort_unstable_by_key(|anchor| (anchor.trigram, usize::MAX - anchor.text.len()));
        // Tries multipliers until each trigram has a slot to itself.
        let mut multiplier = 1_u32;
        loop {
            multiplier = multiplier.wrapping_mul(0x9e37_79b1);
            let mut table = [u32::MAX; _];
            for Anchor { trigram, .. } in &anchors {
                table[slot(*trigram, multiplier)] = *trigram;
            }
            if anchors
                .iter()
                .all(|anchor| table[slot(anchor.trigram, multiplier)] == anchor.trigram)
            {
                return Self {
                    table,
                    multiplier,
                    anchors,
                };
            }
        }
    }

    /// The credentials in `text`, in order and not overlapping.
    pub fn scan<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Finding> + 'a {
        let text = text.as_bytes();
        let mut position = 0;
        std::iter::from_fn(move || {
            loop {
                let start = position + self.next_trigram(&text[position..])?;
                position = start + 1;
                match self.probe(text, start) {
                    Some((rule, Probe::Secret(range))) => {
                        // In `TOKEN=ghp_...` the value's own rule says more.
                        let finding = match (range.start > start)
                            .then(|| self.probe(text, range.start))
                            .flatten()
                        {
                            Some((rule, Probe::Secret(own))) => Finding {
                                rule,
                                range: range.start..own.end.max(range.end),
                            },
                            _ => Finding { rule, range },
                        };
                        position = finding.range.end;
                        return Some(finding);
                    }
                    Some((_, Probe::SkipTo(end))) => position = position.max(end),
                    None => {}
                }
            }
        })
    }

    fn next_trigram(&self, text: &[u8]) -> Option<usize> {
        let is_anchor = |bytes: &[u8; 4]| {
            let trigram = trigram(*bytes);
            self.table[slot(trigram, self.multiplier)] == trigram
        };
        let mut rest = text;
        while let Some(block) = rest.first_chunk::<{ STRIDE + 3 }>()
            && !block
                .array_windows()
                .fold(false, |found, bytes| found | is_anchor(bytes))
        {
            rest = &rest[STRIDE..];
        }
        Some(text.len() - rest.len() + rest.array_windows().position(is_anchor)?)
    }

    /// Examines the longest anchor at `start`.
    fn probe(&self, text: &[u8], start: usize) -> Option<(Rule, Probe)> {
        let rest = &text[start..];
        let trigram = trigram(*rest.first_chunk()?);
        let first = self
            .anchors
            .partition_point(|anchor| anchor.trigram < trigram);
        let mut candidates = self.anchors[first..]
            .iter()
            .take_while(|anchor| anchor.trigram == trigram);
        candidates.find_map(|anchor| {
            let here = rest.get(..anchor.text.len())?;
            let place = start..start + here.len();
            let probe = match anchor.detector {
                Detector::Format(format) if here == anchor.text => format.probe(text, place),
                Detector::Shape(shape) if here.eq_ignore_ascii_case(anchor.text) => {
                    (shape.probe)(text, place)
                }
                _ => None,
            };
            Some((anchor.detector.rule(), probe?))
        })
    }
}

/// Where the run of `is_part` bytes from `start` ends.
pub fn run_end(text: &[u8], start: usize, is_part: impl Fn(u8) -> bool) -> usize {
    start
        + text[start..]
            .iter()
            .take_while(|byte| is_part(**byte))
            .count()
}

/// Whether a word starts at `start`. Escapes and colour codes end a word too.
pub fn starts_word(text: &[u8], start: usize) -> bool {
    match text[..start] {
        [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', _, _] => true,
        [.., b'm'] if text[start.saturating_sub(12)..start].contains(&0x1b) => true,
        [.., last] => !last.is_ascii_alphanumeric(),
        [] => true,
    }
}
