//! The commands that a person waits for.

use std::fs;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};

use crate::process::{requests, time_per_request};
use crate::report::{Report, short};
use crate::tools::Tools;
use crate::world::World;

pub fn commands(tools: &Tools, report: &mut Report) -> Result<()> {
    let mut time = |work: &str, mut command: Command| {
        let started = Instant::now();
        let output = command.output()?;
        ensure!(output.status.success(), "{command:?}: {output:?}");
        report.figure(work, short(started.elapsed()));
        Ok(())
    };
    let world = World::new(&tools.hookbox)?;
    time(
        "First use, which compiles the default guards",
        world.hookbox(&["try", "git status"]),
    )?;

    // Enough events to fill the log.
    const EVENTS: usize = 100_000;
    time_per_request(
        &mut world.hookbox(&["serve"]),
        &world.write("requests.jsonl", requests(&world, EVENTS))?,
        EVENTS,
    )?;
    time(
        "`log --stats` on a full log",
        world.hookbox(&["log", "--stats"]),
    )?;

    for (language, name) in [
        ("rust", "Rust"),
        ("c", "C"),
        ("js", "JavaScript"),
        ("python", "Python"),
    ] {
        let project = tools.template(language)?;
        time(&format!("`build` again, {name}"), tools.build(&project))?;
        world.write("plugin.wasm", fs::read(project.join("plugin.wasm"))?)?;
        world.write("hookbox.toml", "[[plugin]]\nsource = \"plugin.wasm\"\n")?;
        time(
            &format!("`trust` of a new {name} plugin"),
            world.hookbox(&["trust", "--yes"]),
        )?;
    }
    time(
        "`trust` with nothing new",
        world.hookbox(&["trust", "--yes"]),
    )
}
