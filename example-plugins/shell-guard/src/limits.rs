//! The bounds on stack, memory and time. Past any of them the guard asks.

/// How deep groups, substitutions, wrappers and inline code may nest, together.
pub(crate) const MAX_DEPTH: usize = 64;

/// How many words, quotations and expansions one top-level command may have.
pub(crate) const MAX_PARTS: usize = 200_000;

/// How many possible values of one variable are followed before it is unknown.
pub(crate) const MAX_ALTERNATIVES: usize = 32;

/// The longest path that is resolved; the kernel refuses longer ones.
pub(crate) const MAX_PATH: usize = 4096;

/// The work of walking one command or judging one path, beside that of its text.
pub(crate) const COMMAND_WORK: usize = 32;

/// The work allowed for a command of `length` bytes, where parsing a byte is one
/// unit. Only loops, functions and expansions that multiply a text can use it up.
/// It is meant to run out before the default fuel does, which would block and not ask.
pub(crate) fn work_for(length: usize) -> usize {
    length.saturating_mul(8).saturating_add(600_000)
}
