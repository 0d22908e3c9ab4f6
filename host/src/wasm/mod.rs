//! Components as hooks: inspection, snapshots, budgets and imports.
//!
//! A plugin is inspected without running it, *prepared* once (compiled, its
//! `init` run and its memory frozen) into an artifact, and then called on a
//! fresh instance of that artifact each time.

mod artifact;
mod contract;
mod deadline;
mod error;
mod guest;
mod hook;
mod imports;
mod inspect;
mod limits;
mod linker;
mod manifest;
mod meter;
mod plugin;
mod pool;
mod prepare;
mod program;
mod runtime;
mod setup;
mod snapshot;
mod wasi;

pub(crate) use artifact::Artifact;
#[cfg(feature = "cli")]
pub(crate) use artifact::StoredArtifact;
#[cfg(feature = "cli")]
pub(crate) use contract::VERSION as WIT_VERSION;
pub use error::PluginError;
pub use inspect::{Inspection, inspect};
pub use limits::{Limits, MAX_PLUGIN_BYTES};
#[cfg(feature = "cli")]
pub(crate) use manifest::refuse_command_grants;
pub use manifest::{MANIFEST_SECTION, Manifest};
pub use plugin::{Plugin, PreparedPlugin};
pub(crate) use prepare::prepare;
pub use runtime::Runtime;
pub(crate) use setup::Setup;
