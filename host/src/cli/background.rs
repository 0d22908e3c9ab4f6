//! The process in which observers and async handlers go on after `run` has replied.

use std::io::{self, Seek, Write};
use std::process::{Command, ExitCode, Stdio};
use std::{env, iter};

use anyhow::Result;

use super::{block_on, hosting, log};
use crate::agent::Agent;
use crate::model::Event;
use crate::trust::Places;

/// Run one event's observers and async handlers
#[derive(clap::Args)]
pub(super) struct Args {
    agent: Agent,
    event: String,
}

impl Args {
    pub fn execute(self, places: &Places) -> Result<ExitCode> {
        let event = self
            .agent
            .parse(io::read_to_string(io::stdin())?, Some(&self.event))?;
        let host = hosting::host(hosting::plan(places, Some(&event))?)
            .sessions_folder(places.sessions())
            .build();
        let session = Agent::with_transcript(&host.session(event.session()), &event);
        let outcome = block_on(session.run_background(event.clone()))?;
        log::note(places, &session, &event, &outcome);
        Ok(ExitCode::SUCCESS)
    }
}

/// Starts that process. It holds none of the agent's pipes, and outlives the agent's process group.
pub(super) fn start(places: &Places, agent: Agent, event: &Event) -> io::Result<()> {
    // Unlike a pipe, a nameless file takes the whole event without waiting for its reader.
    let mut input = tempfile::tempfile_in(&places.store).or_else(|_| tempfile::tempfile())?;
    input.write_all(event.json().as_str().as_bytes())?;
    input.rewind()?;
    let mut command = Command::new(env::current_exe()?);
    command
        .args(places.as_arguments())
        .args(iter::once("background").chain(["--", agent.name(), event.name()]));
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    command
        .stdin(input)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .map(drop)
}
