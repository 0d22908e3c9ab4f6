//! Calls through the library, each on a fresh instance.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use hookbox::{Digest, Hook, Host, Plugin, PreparedPlugin, Run, Runtime, ToolCall};
use serde_json::{Value, json};
use tokio::task::JoinSet;

use crate::measure::{medians, percentile};
use crate::report::{Report, Target, short};
use crate::tools::{Tools, repository};
use crate::world::COMMANDS;

const BATCH: usize = 400;

fn prepare(wasm: Vec<u8>, config: Value) -> Result<PreparedPlugin> {
    let digest = Digest::of(&wasm);
    Ok(Plugin::new(wasm, digest).config(config).prepare()?)
}

fn small_guard(tools: &Tools) -> Result<PreparedPlugin> {
    prepare(
        fs::read(tools.template("rust")?.join("plugin.wasm"))?,
        json!({}),
    )
}

fn run_with(hook: Hook) -> Run {
    Host::builder().hook(hook).build().session("bench").run()
}

async fn time_call(run: &Run, number: usize) -> Result<Duration> {
    let started = Instant::now();
    let outcome = run
        .tool_call(&ToolCall::shell(COMMANDS[number % COMMANDS.len()]))
        .await;
    ensure!(
        outcome.verdict.passes() && outcome.records.len() == 1,
        "{outcome:?}"
    );
    drop(outcome);
    Ok(started.elapsed())
}

async fn time_calls(run: &Run, count: usize) -> Result<Vec<Duration>> {
    let mut times = Vec::with_capacity(count);
    for number in 0..count {
        times.push(time_call(run, number).await?);
    }
    Ok(times)
}

pub fn fresh_instance(tools: &Tools, report: &mut Report) -> Result<()> {
    let rule = |n: usize| {
        let pattern = match n % 4 {
            0 => format!(r"\btool{n}\s+(delete|destroy)\b"),
            1 => format!(r"(?i)drop\s+table\s+ledger_{n}\w*"),
            2 => format!(r"https?://[a-z0-9.-]+\.zone{n}\.example/"),
            _ => format!(r"--token[= ]k{n}_[A-Za-z0-9]{{8,}}"),
        };
        json!({"id": format!("rule-{n}"), "pattern": pattern})
    };
    let rules = json!({"rules": Vec::from_iter((0..100).map(rule))});
    let rules = prepare(
        fs::read(repository().join("host/builtin/rules.wasm"))?,
        rules,
    )?;
    let (tokio, runtime) = (tokio::runtime::Runtime::new()?, Runtime::pooled());
    let runs = [small_guard(tools)?, rules].map(|plugin| run_with(plugin.hook(&runtime)));
    for (run, command) in runs.iter().zip(["npm publish", "tool96 destroy"]) {
        ensure!(
            tokio
                .block_on(run.tool_call(&ToolCall::shell(command)))
                .verdict
                .refuses(),
            "{command} passed"
        );
    }

    let mut extism = tools
        .extism()?
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    let (mut input, output) = extism
        .stdin
        .take()
        .zip(extism.stdout.take())
        .context("both are piped")?;
    let mut output = BufReader::new(output).lines();
    let [small, regexes, peer] = medians(25, |subject, _| {
        let mut times = if let Some(run) = runs.get(subject) {
            tokio.block_on(time_calls(run, BATCH))?
        } else {
            input.write_all(
                (COMMANDS.join("\n") + "\n")
                    .repeat(BATCH / COMMANDS.len())
                    .as_bytes(),
            )?;
            output
                .by_ref()
                .take(BATCH)
                .map(|line| Ok(Duration::from_nanos(line?.parse()?)))
                .collect::<Result<_>>()?
        };
        Ok(percentile(&mut times, 50))
    })?;
    drop(input);
    extism.wait()?;
    report.compare(
        "Library call, fresh instance, small guard",
        small,
        "Extism 1.30",
        peer,
        Target::Faster(15.0),
    );
    report.compare(
        "The same with 100 regexes",
        regexes,
        "the small guard",
        small,
        Target::AtMost(2.0),
    );
    Ok(())
}

/// A guardrail whose `check` runs `body`.
fn hostile(body: &str) -> Result<PreparedPlugin> {
    let wat = include_str!("hostile.wat").replace("(; body ;)", body);
    prepare(wat::parse_str(wat)?, json!({}))
}

pub fn tenants(tools: &Tools, report: &mut Report) -> Result<()> {
    let (tokio, runtime, guard) = (
        tokio::runtime::Runtime::new()?,
        Runtime::pooled(),
        small_guard(tools)?,
    );
    let spinner = hostile("(loop (br 0))")?;
    let hog = hostile(
        "(loop (memory.fill (i32.shl (memory.grow (i32.const 16)) (i32.const 16)) (i32.const 1) (i32.const 0x100000)) (br 0))",
    )?;
    let host = Host::builder().hook(guard.hook(&runtime)).build();

    for (work, bad_tenants) in [("alone", 0), ("while 4 tenants spin and 4 hog memory", 4)] {
        let mut times = tokio.block_on(async {
            let mut bad = JoinSet::new();
            for plugin in (0..bad_tenants).flat_map(|_| [&spinner, &hog]) {
                let run = run_with(plugin.hook(&runtime));
                bad.spawn(async move {
                    while run
                        .tool_call(&ToolCall::shell("ls"))
                        .await
                        .verdict
                        .refuses()
                    {}
                });
            }
            // Each call is due at a set time, so waiting for a worker counts too.
            let start = tokio::time::Instant::now();
            let session = |n: u64| {
                let run = host.session(&n.to_string()).run();
                async move {
                    let mut times = Vec::new();
                    for call in 0..20 {
                        let due = start + Duration::from_micros(250 * (1000 * call + n));
                        tokio::time::sleep_until(due).await;
                        time_call(&run, call as usize).await?;
                        times.push(due.elapsed());
                    }
                    Ok(times)
                }
            };
            let times: Result<Vec<_>> = JoinSet::from_iter((0..1000).map(session))
                .join_all()
                .await
                .into_iter()
                .collect();
            bad.shutdown().await;
            times.map(|times| times.concat())
        })?;
        let [p50, p99] = [50, 99].map(|percent| short(percentile(&mut times, percent)));
        report.figure(
            &format!("1,000 sessions making 4,000 calls a second, {work}"),
            format!("p50 {p50}, p99 {p99}"),
        );
    }

    let mut resident = Vec::new();
    for hundred in 1..=10_000 {
        tokio.block_on(time_calls(&host.session(&hundred.to_string()).run(), 100))?;
        if hundred % 2500 == 0 || hundred == 100 {
            let status = fs::read_to_string("/proc/self/status")?;
            let line = status
                .lines()
                .find_map(|line| line.strip_prefix("VmRSS:"))
                .context("no VmRSS")?;
            resident.push(format!(
                "{:.1}",
                line.trim_end_matches("kB").trim().parse::<f64>()? * 1024.0 / 1e6
            ));
        }
    }
    let work = "Resident memory after 10,000 calls, then after each quarter of a million";
    report.figure(work, format!("{} MB", resident.join(", ")));
    Ok(())
}
