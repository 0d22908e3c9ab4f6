//! Configuration, approval, the sealed plan and the private store.

pub(crate) mod log;
pub(crate) mod pardon;
mod places;
pub(crate) mod remote;

pub(crate) use places::Places;
