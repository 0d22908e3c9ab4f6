//! Timing things in turn, so that drift in the machine's speed hits them all alike.

use std::env;
use std::fs::{self, File};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::Value;
use tempfile::NamedTempFile;

const WARM_UP_ROUNDS: usize = 3;

/// A process that answers events with no objection.
pub struct Subject {
    pub command: Command,
    pub events: Vec<NamedTempFile>,
}

impl Subject {
    pub fn new(command: Command, events: &[Value]) -> Result<Self> {
        let save = |event: &Value| {
            let file = NamedTempFile::new()?;
            fs::write(&file, event.to_string())?;
            Ok(file)
        };
        Ok(Self {
            command,
            events: events.iter().map(save).collect::<Result<_>>()?,
        })
    }

    /// From spawn to exit. Any output means that the wrong path was timed.
    pub fn time(&self, round: usize) -> Result<Duration> {
        // A command that has its own folder is started with `fork`, which takes
        // longer the more memory this process has. So this process changes folder.
        let mut command = Command::new(self.command.get_program());
        let variables = self.command.get_envs();
        command
            .args(self.command.get_args())
            .env_clear()
            .envs(variables.filter_map(|(name, value)| Some((name, value?))))
            .stdin(File::open(&self.events[round % self.events.len()])?);
        let here = env::current_dir()?;
        env::set_current_dir(self.command.get_current_dir().unwrap_or(&here))?;

        let started = Instant::now();
        let output = command.output()?;
        let elapsed = started.elapsed();
        env::set_current_dir(here)?;
        ensure!(
            output.status.success() && output.stdout.is_empty(),
            "{:?}: {output:?}",
            self.command
        );
        Ok(elapsed)
    }

    /// Checks that its guard is live.
    pub fn must_deny(mut self, event: &Value) -> Result<Self> {
        let file = NamedTempFile::new()?;
        fs::write(&file, event.to_string())?;
        let output = self.command.stdin(file.reopen()?).output()?;
        ensure!(
            String::from_utf8(output.stdout)?.contains("\"deny\""),
            "{:?} does not deny {event}",
            self.command
        );
        Ok(self)
    }
}

/// The median time of each process.
pub fn processes<const N: usize>(rounds: usize, subjects: [Subject; N]) -> Result<[Duration; N]> {
    medians(rounds, |subject, round| subjects[subject].time(round))
}

/// The median of `time(subject, round)` for each subject. Each round starts with another one.
pub fn medians<const N: usize>(
    rounds: usize,
    mut time: impl FnMut(usize, usize) -> Result<Duration>,
) -> Result<[Duration; N]> {
    let mut samples = [const { Vec::new() }; N];
    for round in 0..WARM_UP_ROUNDS + rounds {
        for subject in (0..N).map(|turn| (turn + round) % N) {
            let elapsed = time(subject, round)?;
            samples[subject].extend((round >= WARM_UP_ROUNDS).then_some(elapsed));
        }
    }
    Ok(samples.map(|mut samples| percentile(&mut samples, 50)))
}

pub fn percentile(samples: &mut [Duration], percent: usize) -> Duration {
    samples.sort();
    samples[(samples.len() - 1) * percent / 100]
}
