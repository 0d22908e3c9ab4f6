//! Whole processes, as an agent starts them.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::measure::{Subject, medians, processes};
use crate::report::{Report, Target};
use crate::tools::{Tools, peer};
use crate::world::World;

pub const PYTHON: &str = "one regex in Python";

pub fn python(tools: &Tools, world: &World) -> Result<Subject> {
    world.script(&tools.python, &peer("one_regex.py"), &world.shell_events())
}

fn guarded(world: &World) -> Result<Subject> {
    world
        .run()?
        .must_deny(&world.shell_event("git reset --hard"))
}

pub fn default_guards(tools: &Tools, report: &mut Report) -> Result<()> {
    const WORK: &str = "Whole `run`, default guards";
    let world = World::new(&tools.hookbox)?;
    let [time, script] = processes(400, [guarded(&world)?, python(tools, &world)?])?;
    report.compare(WORK, time, PYTHON, script, Target::Faster(10.0));

    let mut rival = world.script(
        &tools.node,
        &tools.cc_safety_net()?,
        &world.shell_events()[..6],
    )?;
    rival.command.args(["hook", "--claude-code"]);
    let rival = rival.must_deny(&world.shell_event("git reset --hard"))?;
    let [time, rival] = processes(120, [guarded(&world)?, rival])?;
    report.compare(
        WORK,
        time,
        "cc-safety-net 2.4.5",
        rival,
        Target::Faster(35.0),
    );

    let unguarded = [world.event(
        "PermissionDenied",
        "Read",
        json!({"file_path": "README.md"}),
    )];
    let idle = Subject::new(world.run_command("PermissionDenied"), &unguarded)?;
    let [time, floor] = processes(
        1000,
        [idle, Subject::new(world.command("/bin/true"), &unguarded)?],
    )?;
    report.compare(
        "Whole `run`, nothing matches",
        time,
        "`/bin/true`",
        floor,
        Target::AtMost(2.0),
    );
    Ok(())
}

pub fn dynamic_build(tools: &Tools, report: &mut Report) -> Result<()> {
    let world = World::new(&tools.dynamic_hookbox()?)?;
    let [time, script] = processes(400, [guarded(&world)?, python(tools, &world)?])?;
    report.compare(
        "Whole `run`, default guards, linked dynamically",
        time,
        PYTHON,
        script,
        Target::Faster(6.0),
    );
    Ok(())
}

pub fn languages(tools: &Tools, report: &mut Report) -> Result<()> {
    for (language, work, interpreter, script, peer_name, factor) in [
        (
            "js",
            "Whole `run`, a JavaScript guard",
            &tools.node,
            "one_regex.cjs",
            "one regex under Node",
            8.0,
        ),
        (
            "python",
            "Whole `run`, a Python guard",
            &tools.python,
            "one_regex.py",
            PYTHON,
            2.0,
        ),
    ] {
        let world = World::with_plugin(tools, &tools.template(language)?)?;
        let guard = world.run()?.must_deny(&world.shell_event("npm publish"))?;
        let [time, native] = processes(
            200,
            [
                guard,
                world.script(interpreter, &peer(script), &world.shell_events())?,
            ],
        )?;
        report.compare(work, time, peer_name, native, Target::Faster(factor));
    }
    Ok(())
}

pub fn sandbox(tools: &Tools, report: &mut Report) -> Result<()> {
    let hooks = json!({"PreToolUse": [{"hooks": [{"type": "command", "command": "/bin/true"}]}]});
    let with_grants = |grants| {
        let config = format!("[[hooks]]\nfile = \"hooks.json\"\ngrants = [{grants}]\n");
        World::with_only(
            tools,
            &config,
            [("hooks.json".into(), hooks.to_string().into())],
        )
    };
    let (confined, free) = (with_grants("")?, with_grants("\"unsandboxed\"")?);
    let mut bubblewrap = free.command("/usr/bin/bwrap");
    bubblewrap.args([
        "--ro-bind",
        "/",
        "/",
        "--dev",
        "/dev",
        "--proc",
        "/proc",
        "--unshare-all",
        "/bin/true",
    ]);
    let events = free.shell_events();
    let (wrapped, bare) = (
        Subject::new(bubblewrap, &events)?,
        Subject::new(free.command("/bin/true"), &events)?,
    );
    let [confined, free, wrapped, bare] =
        processes(500, [confined.run()?, free.run()?, wrapped, bare])?;
    let (added, peer_added) = (confined.saturating_sub(free), wrapped.saturating_sub(bare));
    report.compare(
        "What the sandbox adds to a spawn",
        added,
        "bubblewrap",
        peer_added,
        Target::Faster(4.0),
    );
    report.compare(
        "Whole `run`, one sandboxed `/bin/true`",
        confined,
        "`/bin/true` in bubblewrap",
        wrapped,
        Target::None,
    );
    Ok(())
}

pub fn serve(tools: &Tools, report: &mut Report) -> Result<()> {
    const EVENTS: usize = 50_000;
    let world = World::with_plugin(tools, &tools.template("rust")?)?;
    let requests = world.write("requests.jsonl", requests(&world, EVENTS))?;
    let mut one_core = world.command("taskset");
    one_core
        .args(["--cpu-list", "0"])
        .arg(&tools.hookbox)
        .arg("serve");
    let (mut servers, run) = ([world.hookbox(&["serve"]), one_core], world.run()?);
    let [all_cores, one_core, repeated] =
        medians(5, |subject, _| match servers.get_mut(subject) {
            Some(server) => time_per_request(server, &requests, EVENTS),
            None => Ok((0..200)
                .map(|round| run.time(round))
                .sum::<Result<Duration>>()?
                / 200),
        })?;
    report.compare(
        "`serve`, pipelined, per event",
        all_cores,
        "repeated `run`",
        repeated,
        Target::Faster(30.0),
    );
    let work = format!(
        "The same on {} cores",
        std::thread::available_parallelism()?
    );
    report.compare(&work, all_cores, "one core", one_core, Target::None);
    Ok(())
}

pub fn requests(world: &World, count: usize) -> String {
    let events = world.shell_events();
    let request = |id: usize| {
        let params = json!({"agent": "claude", "event": events[id % events.len()]});
        format!(
            "{}\n",
            json!({"jsonrpc": "2.0", "id": id, "method": "dispatch", "params": params})
        )
    };
    (0..count).map(request).collect()
}

/// Includes the server's start, and reading all that it writes.
pub fn time_per_request(server: &mut Command, requests: &Path, count: usize) -> Result<Duration> {
    let started = Instant::now();
    let mut server = server
        .stdin(File::open(requests)?)
        .stdout(Stdio::piped())
        .spawn()?;
    let mut output =
        BufReader::with_capacity(1 << 16, server.stdout.take().context("stdout is piped")?);
    let (mut line, mut allowed) = (String::new(), 0);
    while output.read_line(&mut line)? > 0 {
        allowed += usize::from(line.contains("\"reply\":null"));
        line.clear();
    }
    ensure!(
        server.wait()?.success() && allowed == count,
        "{allowed} of {count} requests passed"
    );
    Ok(started.elapsed() / count as u32)
}
