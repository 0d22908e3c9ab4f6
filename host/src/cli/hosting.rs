//! The approved hooks as a host, for the commands that answer events.

use std::env;
use std::path::{self, PathBuf};

use anyhow::{Context, Result};

use super::{advice, log, terminal};
use crate::engine::{Host, HostBuilder};
use crate::model::Event;
use crate::trust::pardon::PardonBox;
use crate::trust::{Places, Plan};
use crate::wasm::Runtime;

/// The plan that is in force here.
pub(super) fn plan(places: &Places, event: Option<&Event>) -> Result<Plan> {
    Ok(Plan::open(places, &start_dir()?, event)?)
}

/// Compiles what `plan` lacks, while a person watches.
pub(super) fn warm_up(plan: &Plan) {
    plan.compile_missing(|name| terminal::spinner(&format!("Compiling {name}")));
}

/// A host with the hooks of `plan`, for the one event that it was opened for.
pub(super) fn host(plan: Plan) -> HostBuilder {
    settings(&plan).hooks(plan.into_hooks(&Runtime::one_shot()))
}

/// A host, still without hooks, for an agent's real events: they are remembered and logged.
pub(super) fn live(places: &Places, plan: &Plan) -> HostBuilder {
    let logged_in = places.clone();
    settings(plan)
        .sessions_folder(places.sessions())
        .pardons(PardonBox::new(places))
        .on_outcome(move |session, event, outcome| log::note(&logged_in, session, event, outcome))
}

fn settings(plan: &Plan) -> HostBuilder {
    Host::builder()
        .workspace(plan.workspace())
        .max_stop_continuations(plan.max_stop_continuations())
        .notices(plan.notices())
        .advice(advice::way_out, advice::remedy)
}

/// Where the search for the project starts. It is never the event's `cwd`, which follows the model's `cd`.
pub(super) fn start_dir() -> Result<PathBuf> {
    let from_agent = env::var_os("CLAUDE_PROJECT_DIR").filter(|folder| !folder.is_empty());
    from_agent
        .map_or_else(env::current_dir, path::absolute)
        .context("the working directory cannot be read")
}
