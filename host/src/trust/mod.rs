//! Configuration, approval, the sealed plan and the private store.

mod places;

pub(crate) use places::Places;
