//! A small assembler for seccomp filters.
//!
//! Libraries emit one comparison after another and one action per filter. The
//! kernel runs a new filter once for every system call number, on each spawn,
//! so a binary search and a single filter matter here.

use std::mem::offset_of;

use libc::{BPF_ABS, BPF_ALU, BPF_AND, BPF_JEQ, BPF_JGE, BPF_JMP, BPF_JSET, BPF_K, BPF_LD};
use libc::{BPF_RET, BPF_W, seccomp_data, sock_filter};

/// A place in the program.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Label(usize);

/// A 32-bit word of the system call under examination.
#[derive(Clone, Copy)]
pub(super) enum Word {
    Architecture,
    Number,
    /// The low half of an argument, which is all that the kernel reads of an `int`.
    Arg(usize),
    /// The high half of an argument.
    ArgHigh(usize),
}

/// A program written from its end to its start, since BPF only jumps forward:
/// each method takes the labels of what comes next and returns its own.
#[derive(Default)]
pub(super) struct Assembler {
    reversed: Vec<sock_filter>,
}

impl Assembler {
    /// Ends with `action`.
    pub(super) fn finish(&mut self, action: u32) -> Label {
        self.emit(BPF_RET | BPF_K, action, 0, 0)
    }

    /// Goes to the label of the case that `word & mask` equals.
    pub(super) fn switch(
        &mut self,
        word: Word,
        mask: u32,
        cases: &[(u32, Label)],
        otherwise: Label,
    ) -> Label {
        cases.iter().rev().fold(otherwise, |next, &(value, then)| {
            self.jump(BPF_JEQ, value, then, next)
        });
        if mask != u32::MAX {
            self.emit(BPF_ALU | BPF_AND | BPF_K, mask, 0, 0);
        }
        self.load(word)
    }

    /// Goes to `then` if `word` equals `value`.
    pub(super) fn if_equal(&mut self, word: Word, value: u32, then: Label, other: Label) -> Label {
        self.switch(word, u32::MAX, &[(value, then)], other)
    }

    /// Goes to `then` if `word` has any of `bits`.
    pub(super) fn if_any(&mut self, word: Word, bits: u32, then: Label, other: Label) -> Label {
        self.jump(BPF_JSET, bits, then, other);
        self.load(word)
    }

    /// Goes to the label of the last range that starts at or below `word`.
    /// There are at least two ranges, in order.
    pub(super) fn search(&mut self, word: Word, ranges: &[(u32, Label)]) -> Label {
        self.bisect(ranges);
        self.load(word)
    }

    /// The program, which starts at the last label returned.
    pub(super) fn assemble(mut self) -> Vec<sock_filter> {
        self.reversed.reverse();
        self.reversed
    }

    fn bisect(&mut self, ranges: &[(u32, Label)]) -> Label {
        if let [(_, only)] = ranges {
            return *only;
        }
        let (low, high) = ranges.split_at(ranges.len() / 2);
        let (above, below) = (self.bisect(high), self.bisect(low));
        self.jump(BPF_JGE, high[0].0, above, below)
    }

    fn load(&mut self, word: Word) -> Label {
        const { assert!(cfg!(target_endian = "little")) };
        let offset = match word {
            Word::Architecture => offset_of!(seccomp_data, arch),
            Word::Number => offset_of!(seccomp_data, nr),
            Word::Arg(index) => offset_of!(seccomp_data, args) + 8 * index,
            Word::ArgHigh(index) => offset_of!(seccomp_data, args) + 8 * index + 4,
        };
        self.emit(BPF_LD | BPF_W | BPF_ABS, offset as u32, 0, 0)
    }

    fn jump(&mut self, test: u32, value: u32, then: Label, otherwise: Label) -> Label {
        let distance = |Label(target)| {
            u8::try_from(self.reversed.len() - target - 1).expect("filters are short")
        };
        let (then, otherwise) = (distance(then), distance(otherwise));
        self.emit(BPF_JMP | test | BPF_K, value, then, otherwise)
    }

    fn emit(&mut self, code: u32, k: u32, jt: u8, jf: u8) -> Label {
        let code = code as u16;
        self.reversed.push(sock_filter { code, jt, jf, k });
        Label(self.reversed.len() - 1)
    }
}
