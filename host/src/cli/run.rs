//! `hookbox run`: one event in, one reply out.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;

use anyhow::{Context, Result};

use super::{PlaceArgs, background, block_on, hosting};
use crate::agent::{self, Agent, Reply};
use crate::model::{Event, MAX_EVENT_BYTES, Seam, catalog, text};
use crate::trust::Recording;
use crate::wasm::Runtime;

/// Answer one agent event from stdin, in that agent's format
#[derive(clap::Args)]
pub(super) struct Args {
    /// The agent that sent the event
    #[arg(long)]
    agent: Agent,
    /// The event's name, so that even an unreadable event fails the right way
    #[arg(long, value_name = "NAME")]
    event: Option<String>,
}

/// What is known about the event so far, for the reply to a failure.
struct Progress {
    name: Option<String>,
    event: Option<Event>,
}

impl Args {
    /// Reads the command line that `install` registers, without the cost of
    /// building the parser for every command. Anything else goes to that parser.
    pub fn recognise(arguments: &[OsString]) -> Option<(Self, PlaceArgs)> {
        let (pairs, []) = arguments
            .get(2..)
            .filter(|_| arguments[1] == "run")?
            .as_chunks()
        else {
            return None;
        };
        let (mut agent, mut event, mut places) = (None, None, PlaceArgs::default());
        for [flag, value] in pairs {
            match flag
                .to_str()
                .filter(|_| !value.as_encoded_bytes().starts_with(b"-"))?
            {
                "--agent" => {
                    agent = Agent::ALL
                        .iter()
                        .copied()
                        .find(|agent| value == agent.name())
                }
                "--event" => event = Some(value.to_str()?.into()),
                "--home" => places.home = Some(value.into()),
                "--config-dir" => places.config_dir = Some(value.into()),
                "--store" => places.store = Some(value.into()),
                "--managed-dir" => places.managed_dir = Some(value.into()),
                _ => return None,
            }
        }
        Some((
            Self {
                agent: agent?,
                event,
            },
            places,
        ))
    }

    /// Whatever goes wrong, the agent gets a reply that it obeys.
    pub fn execute(self, places: PlaceArgs) -> ExitCode {
        let mut progress = Progress {
            name: self.event.clone(),
            event: None,
        };
        let answered = panic::catch_unwind(AssertUnwindSafe(|| self.answer(places, &mut progress)));
        let (name, event) = (progress.name.as_deref(), progress.event.as_ref());
        let fail = |cause: String| self.agent.failure(name, event, &cause).0;
        let reply = match answered {
            Ok(Ok(reply)) => reply,
            Ok(Err(error)) => fail(format!("{error:#}")),
            Err(panic) => fail(format!(
                "an internal error stopped the hooks: {}",
                text::panic_message(&*panic)
            )),
        };
        if !reply.stderr.is_empty() {
            let _ = writeln!(io::stderr(), "{}", reply.stderr);
        }
        match reply.json.map_or(Ok(()), |json| {
            io::stdout().write_all(format!("{json}\n").as_bytes())
        }) {
            Ok(()) => ExitCode::from(reply.exit_code),
            Err(_) => ExitCode::from(failure_exit_code(progress.name.as_deref())),
        }
    }

    fn answer(&self, places: PlaceArgs, progress: &mut Progress) -> Result<Reply> {
        let mut bytes = Vec::with_capacity(8 << 10);
        let read = read_event(io::stdin().lock(), &mut bytes);
        if progress.name.is_none() {
            progress.name = agent::recover_event_name(&bytes);
        }
        read.context("the event could not be read")?;
        let event = progress
            .event
            .insert(self.agent.parse(bytes, self.event.as_deref())?);
        progress.name = Some(event.name().into());

        let (agent, places) = (self.agent, places.resolve()?);
        let plan = hosting::plan(&places, Some(event))?;
        let unrecorded = Recording::keep(&places, &plan, event).err();
        let host = hosting::live(&places, &plan)
            .hooks(plan.into_hooks(&Runtime::one_shot()))
            .notices(unrecorded)
            .detach(move |event| background::start(&places, agent, event))
            .build();
        let session = host.session(event.session());
        let (reply, _) = block_on(agent.dispatch(&session, event))?;
        // The process is about to end, which unmaps the plugins faster than dropping them does.
        std::mem::forget(session);
        Ok(reply)
    }
}

/// Reads an event, or enough of it to tell that it is too large.
pub(super) fn read_event(input: impl Read, bytes: &mut Vec<u8>) -> io::Result<usize> {
    input.take(MAX_EVENT_BYTES as u64 + 1).read_to_end(bytes)
}

/// The exit code for a command line that cannot be parsed.
pub(super) fn misuse_exit_code(arguments: &[OsString]) -> u8 {
    if arguments.get(1).is_none_or(|command| command != "run") {
        return 1;
    }
    let words = arguments.iter().filter_map(|argument| argument.to_str());
    failure_exit_code(
        words
            .map(|word| word.trim_start_matches("--event="))
            .find(|word| catalog::find(word).is_some()),
    )
}

/// With no reply, 2 is the only way to close a gate. It would also continue a turn.
fn failure_exit_code(event: Option<&str>) -> u8 {
    let seam = event.map(|name| catalog::find(name).map_or(Seam::Other, |kind| kind.seam));
    if seam.is_none_or(Seam::is_gate) { 2 } else { 1 }
}
