//! Many plugins, large events, many hooks.

use std::fs::{self, File};

use anyhow::Result;
use serde_json::{Value, json};

use crate::measure::{Subject, processes};
use crate::process::{PYTHON, python};
use crate::report::{Report, Target};
use crate::tools::{Tools, peer};
use crate::world::World;

pub fn thirty_plugins(tools: &Tools, report: &mut Report) -> Result<()> {
    let wasm = fs::read(tools.template("rust")?.join("plugin.wasm"))?;
    // Plugins that differ in a constant have their own code, artifact and memory image.
    let variant = |n: usize| {
        let mut wasm = wasm.clone();
        let places =
            Vec::from_iter((0..wasm.len()).filter(|at| wasm[*at..].starts_with(b"publish")));
        for at in places.into_iter().filter(|_| n > 0) {
            wasm[at + 5..at + 7].copy_from_slice(format!("{n:02}").as_bytes());
        }
        (format!("{n}.wasm"), wasm)
    };
    let config: String = (0..30)
        .map(|n| format!("[[plugin]]\nsource = \"{n}.wasm\"\nname = \"guard-{n}\"\n"))
        .collect();
    let world = World::with_only(tools, &config, (0..30).map(variant))?;
    let guards = world.run()?.must_deny(&world.shell_event("npm publish"))?;
    let [time, script] = processes(200, [guards, python(tools, &world)?])?;
    report.compare(
        "Whole `run`, 30 Rust plugins",
        time,
        PYTHON,
        script,
        Target::Faster(2.0),
    );
    Ok(())
}

pub fn event_sizes(tools: &Tools, report: &mut Report) -> Result<()> {
    let world = World::new(&tools.hookbox)?;
    let write = |text: String| {
        world.event(
            "PreToolUse",
            "Write",
            json!({"file_path": "src/big.rs", "content": text}),
        )
    };
    let heredoc =
        |text: String| world.shell_event(&format!("cat > src/big.rs <<'END'\n{text}\nEND"));
    let result = |text: String| {
        let mut event = world.event("PostToolUse", "Bash", json!({"command": "cat src/big.rs"}));
        event["tool_response"] = json!({"stdout": text, "stderr": "", "interrupted": false});
        event
    };
    let kinds: [(&str, &dyn Fn(String) -> Value); 3] = [
        ("`Write`", &write),
        ("heredoc", &heredoc),
        ("result", &result),
    ];
    for (kind, event) in kinds {
        let mut peaks = Vec::new();
        for (size, bytes, rounds) in [
            ("1 kB", 1_000, 100),
            ("100 kB", 100_000, 100),
            ("1 MB", 1_000_000, 50),
            ("10 MB", 10_000_000, 10),
        ] {
            let events = [event(source_code(bytes))];
            let name = events[0]["hook_event_name"].as_str().unwrap_or_default();
            let run = Subject::new(world.run_command(name), &events)?;
            run.time(0)?;
            peaks.push(format!("{:.1}", peak_megabytes(&world, &run)?));
            let [time, script] = processes(
                rounds,
                [
                    run,
                    world.script(&tools.python, &peer("one_regex.py"), &events)?,
                ],
            )?;
            let target = if size == "1 MB" {
                Target::AtMost(1.0)
            } else {
                Target::None
            };
            report.compare(
                &format!("Default guards, a {size} {kind}"),
                time,
                PYTHON,
                script,
                target,
            );
        }
        report.figure(
            &format!("Peak memory for a {kind} of 1 kB, 100 kB, 1 MB, 10 MB"),
            format!("{} MB", peaks.join(", ")),
        );
    }
    Ok(())
}

fn source_code(bytes: usize) -> String {
    let function = |n: usize| {
        format!(
            "/// Looks up entry {n} by its key — the token is checked first.\nfn entry_{n}(key: &str) -> Option<u64> {{\n    \
             let path = format!(\"https://example.com/v1/{{key}}\");\n    table().get(&path).map(|id| id ^ {:#x})\n}}\n\n",
            n.wrapping_mul(0x9e37_79b9_7f4a_7c15)
        )
    };
    let mut text = String::new();
    while text.len() < bytes {
        text += &function(text.len());
    }
    text
}

fn peak_megabytes(world: &World, run: &Subject) -> Result<f64> {
    let mut time = world.command("/usr/bin/time");
    time.args(["--format", "%M"])
        .arg(run.command.get_program())
        .args(run.command.get_args());
    let kibibytes: f64 =
        String::from_utf8(time.stdin(File::open(&run.events[0])?).output()?.stderr)?
            .trim()
            .parse()?;
    Ok(kibibytes * 1024.0 / 1e6)
}

pub fn many_hooks(tools: &Tools, report: &mut Report) -> Result<()> {
    let group = |matcher: String, command: String| json!({"matcher": matcher, "hooks": [{"type": "command", "command": command}]});
    let world = |others: usize, siblings: usize| {
        let other = |n: usize| {
            let matcher = if n.is_multiple_of(10) {
                format!("mcp__server{n}__.*")
            } else {
                format!("Tool{n}|Other{n}")
            };
            group(matcher, format!("echo {n}"))
        };
        let groups = Vec::from_iter(
            (0..others)
                .map(other)
                .chain([group("Bash".into(), "sh hooks/guard.sh".into())]),
        );
        let files = [
            (
                "hooks.json".into(),
                json!({"PreToolUse": groups}).to_string(),
            ),
            ("hooks/guard.sh".into(), "exit 0\n".into()),
        ];
        let siblings = (0..siblings).map(|n| {
            (
                format!("hooks/lib{}/part{n}.sh", n / 50),
                format!("part={n}\n"),
            )
        });
        let files = files
            .into_iter()
            .chain(siblings)
            .map(|(path, text)| (path, text.into_bytes()));
        World::with_only(tools, "[[hooks]]\nfile = \"hooks.json\"\n", files)
    };
    let worlds = [world(0, 0)?, world(999, 0)?, world(0, 999)?];
    let [one, hooks, files] =
        processes(500, [worlds[0].run()?, worlds[1].run()?, worlds[2].run()?])?;
    report.compare(
        "1,000 hooks, of which one matches",
        hooks,
        "that hook alone",
        one,
        Target::AtMost(2.0),
    );
    report.compare(
        "A pinned folder of 1,000 files",
        files,
        "that hook alone",
        one,
        Target::AtMost(5.0),
    );
    Ok(())
}
