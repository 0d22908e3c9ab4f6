//! `hookbox add`: one more plugin or hooks file, reviewed and approved.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::terminal::{Consent, current_dir};
use super::trust::approve;
use crate::model::{Digest, Grant};
use crate::sandbox::resolve;
use crate::trust::{Addition, AgentName, Name, Places, Review};

/// Add a plugin or a hooks file, or update one, and approve it
#[derive(clap::Args)]
pub(super) struct Args {
    /// A .wasm file, a hooks file, builtin:NAME, https://... or oci://...
    source: String,
    /// Give it a grant, such as read=project, env=TOKEN or network
    #[arg(long = "grant", value_name = "GRANT")]
    grants: Vec<Grant>,
    /// Add it for all your projects, and not for the project in this folder
    #[arg(long)]
    user: bool,
    /// Call it this
    #[arg(long)]
    name: Option<Name>,
    /// Refuse a plugin that has any other hash
    #[arg(long, value_name = "HASH")]
    sha256: Option<Digest>,
    /// Run a hooks file under this agent only
    #[arg(long)]
    agent: Option<AgentName>,
    /// The folder that CLAUDE_PLUGIN_ROOT stands for in a hooks file
    #[arg(long, value_name = "DIR")]
    plugin_root: Option<PathBuf>,
    #[command(flatten)]
    consent: Consent,
}

impl Args {
    pub fn execute(self, places: &Places) -> Result<ExitCode> {
        let addition = Addition {
            source: self.source,
            for_user: self.user,
            name: self.name,
            grants: self.grants.into_iter().collect(),
            sha256: self.sha256,
            agent: self.agent,
            plugin_root: self.plugin_root.as_deref().map(resolve),
            handlers: Vec::new(),
        };
        let review = Review::of_addition(places, &current_dir()?, addition)?;
        approve(review, places, self.consent)
    }
}
