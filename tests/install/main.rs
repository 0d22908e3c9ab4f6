//! `install`, `adopt`, `uninstall` and `doctor`, on scratch copies of the agents' files.

mod adopt;
mod doctor;
mod faults;
mod register;
mod restore;
mod settings;
#[path = "../support/mod.rs"]
mod support;
