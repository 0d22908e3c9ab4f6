//! Finds credentials in one pass.
//!
//! Every credential has an anchor: a prefix such as `ghp_`, or a word such as
//! `password` before it. The few positions that pass the prefilter are looked
//! up in one small table. What is examined at an anchor is either short or not
//! looked at again, so the time is linear on any text.

use std::ops::Range;

use crate::formats::{FORMATS, Format};
use crate::prefilter::Prefilter;
use crate::shapes::{SHAPES, Shape};

const TABLE_BITS: u32 = 11;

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
    let mut rules: Vec<Rule> = Vec::new();
    for rule in anchors().map(|anchor| anchor.detector.rule()) {
        if rules.iter().all(|known| known.id != rule.id) {
            rules.push(rule);
        }
    }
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
    prefilter: Prefilter,
    /// At the [`slot`] of each trigram, the index of its first anchor.
    table: [u8; 1 << TABLE_BITS],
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
        let shapes = SHAPES.iter().flat_map(|shape| shape.anchors).copied();
        let mut scanner = Self {
            prefilter: Prefilter::new(shapes),
            table: [0; _],
            multiplier: 1,
            anchors,
        };
        // Tries multipliers until each trigram has a slot to itself.
        while scanner
            .anchors
            .iter()
            .any(|anchor| scanner.anchors_with(anchor.trigram).is_none())
        {
            scanner.multiplier = scanner.multiplier.wrapping_mul(0x9e37_79b1);
            for (index, anchor) in scanner.anchors.iter().enumerate().rev() {
                let index = index.try_into().expect("there are fewer than 256 anchors");
                scanner.table[slot(anchor.trigram, scanner.multiplier)] = index;
            }
        }
        scanner
    }

    /// The credentials in `text`, in order and not overlapping.
    pub fn scan<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Finding> + 'a {
        let text = text.as_bytes();
        let mut candidates = self.prefilter.candidates(text);
        let mut last_end = 0;
        std::iter::from_fn(move || {
            loop {
                let start = candidates.find(|&start| self.anchors_at(text, start).is_some())?;
                match self.probe(text, start) {
                    Some((rule, Probe::Secret(range))) => {
                        let mut finding = self.most_specific(text, start, Finding { rule, range });
                        // A credential can start before its anchor.
                        finding.range.start = finding.range.start.max(last_end);
                        last_end = finding.range.end;
                        candidates.skip_to(last_end);
                        return Some(finding);
                    }
                    Some((_, Probe::SkipTo(end))) => candidates.skip_to(end),
                    None => {}
                }
            }
        })
    }

    /// In `TOKEN=ghp_...` the value's own rule says more than that of the name at `anchor`.
    fn most_specific(&self, text: &[u8], anchor: usize, finding: Finding) -> Finding {
        let Range { start, end } = finding.range;
        match (start > anchor).then(|| self.probe(text, start)).flatten() {
            Some((rule, Probe::Secret(own))) => Finding {
                rule,
                range: start..own.end.max(end),
            },
            _ => finding,
        }
    }

    /// The anchors from the first one with this trigram on.
    fn anchors_with(&self, trigram: u32) -> Option<&[Anchor]> {
        let first = self.table[slot(trigram, self.multiplier)];
        let anchors = self.anchors.get(first.into()..)?;
        (anchors.first()?.trigram == trigram).then_some(anchors)
    }

    fn anchors_at(&self, text: &[u8], start: usize) -> Option<&[Anchor]> {
        self.anchors_with(trigram(*text.get(start..)?.first_chunk()?))
    }

    /// Examines the longest anchor at `start`.
    #[inline(never)]
    fn probe(&self, text: &[u8], start: usize) -> Option<(Rule, Probe)> {
        let (rest, anchors) = (&text[start..], self.anchors_at(text, start)?);
        let mut candidates = anchors
            .iter()
            .take_while(|anchor| anchor.trigram == anchors[0].trigram);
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
