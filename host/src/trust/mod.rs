//! Configuration, approval, the sealed plan and the private store.

mod places;
pub(crate) mod remote;

pub(crate) use places::Places;
