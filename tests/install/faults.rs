//! Commands that are killed, that cannot write, or that run at the same time.

use std::process::Command;
use std::{fs, thread};

use crate::settings::{codex_hash, hooks, read};
use crate::support::{AGENTS, Output, World, feed};

const MOVES: &str = "echo ran >> \"$CLAUDE_PROJECT_DIR/runs.log\"";
const STAYS: &str = "./missing.sh";

fn lived_in() -> World {
    let world = World::bare();
    world.write("runs.log", "");
    for agent in AGENTS {
        world.give_hooks(agent, &[MOVES, STAYS]);
    }
    world
}

/// Runs the command with `fault` injected into the `nth` system call whose name starts with `call`.
fn with_fault(world: &World, args: &[&str], call: &str, fault: &str, nth: usize) -> Output {
    let plain = world.command(args);
    let mut strace = Command::new("strace");
    strace.args([
        "-o",
        "/dev/null",
        "-e",
        &format!("inject=/^{call}:{fault}:when={nth}"),
    ]);
    strace
        .arg(plain.get_program())
        .args(plain.get_args())
        .current_dir(&world.project);
    strace
        .env_clear()
        .envs(plain.get_envs().map(|(name, value)| (name, value.unwrap())));
    feed(&mut strace, b"")
}

/// Stops `args` at each change to the disk in turn, and hands the wreck to `check`.
fn at_every_step(args: &[&str], fault: &str, prepare: impl Fn(&World), check: impl Fn(&World)) {
    let mut stops = 0;
    for call in ["rename", "unlink"]
        .into_iter()
        .take(if fault == "signal=KILL" { 2 } else { 1 })
    {
        for nth in 1.. {
            let world = lived_in();
            let before = world.snapshot();
            prepare(&world);
            if with_fault(&world, args, call, fault, nth).code == Some(0) {
                break;
            }
            stops += 1;
            check(&world);
            world.write("runs.log", "");
            world.uninstall();
            let mut after = world.snapshot();
            after.retain(|path, _| !path.ends_with(".hookbox-draft"));
            assert_eq!(after, before, "{call} {nth}");
        }
    }
    assert!(stops >= 4, "only {stops} faults were injected");
}

fn runs_in_hookbox(world: &World, agent: &str) -> usize {
    let log = world.write("runs.log", "");
    world.run(agent, &world.shell("ls")).undecided();
    read(log).lines().count()
}

fn assert_nothing_is_lost(world: &World) {
    for agent in AGENTS {
        let commands = world.commands(agent, "PreToolUse");
        let has = |line: &str| commands.iter().any(|it| it == line);
        assert!(
            has(STAYS) && (has(MOVES) || has("hookbox") && runs_in_hookbox(world, agent) == 1),
            "{commands:?}"
        );
    }
}

fn finish_adopting(world: &World) {
    assert_nothing_is_lost(world);
    world.adopt();
    for agent in AGENTS {
        assert_eq!(world.commands(agent, "PreToolUse"), [STAYS, "hookbox"]);
        assert_eq!(runs_in_hookbox(world, agent), 1);
    }
    assert_eq!(world.codex_record(0)["trusted_hash"], codex_hash(STAYS));
    world.hookbox(&["doctor"]).succeeded();
}

#[test]
fn a_killed_install_is_finished_by_the_next() {
    at_every_step(
        &["install", "codex", "--yes"],
        "signal=KILL",
        |_| {},
        |world| {
            assert_nothing_is_lost(world);
            world.install("codex");
            assert_eq!(
                world.commands("codex", "PreToolUse"),
                [MOVES, STAYS, "hookbox"]
            );
            world.hookbox(&["doctor", "codex"]).succeeded();
        },
    );
}

#[test]
fn a_killed_adopt_is_finished_by_the_next() {
    at_every_step(&["adopt", "--yes"], "signal=KILL", |_| {}, finish_adopting);
}

#[test]
fn a_killed_adopt_can_be_undone_instead() {
    at_every_step(&["adopt", "--yes"], "signal=KILL", |_| {}, |_| {});
}

#[test]
fn a_killed_uninstall_is_finished_by_the_next() {
    at_every_step(
        &["uninstall", "--yes"],
        "signal=KILL",
        |world| drop(world.adopt()),
        |world| {
            assert_nothing_is_lost(world);
            world.uninstall();
            assert_eq!(AGENTS.map(|agent| runs_in_hookbox(world, agent)), [0, 0]);
        },
    );
}

#[test]
fn a_full_disk_loses_nothing() {
    at_every_step(&["adopt", "--yes"], "error=ENOSPC", |_| {}, finish_adopting);
}

#[test]
fn a_write_that_fails_undoes_those_before_it() {
    let world = lived_in();
    let before = world.snapshot();
    // Two backups, the journal and hooks.json come before config.toml.
    with_fault(
        &world,
        &["install", "codex", "--yes"],
        "rename",
        "error=EROFS",
        5,
    )
    .failed_with("config.toml: Read-only");
    assert_eq!(world.snapshot(), before);
}

#[test]
fn an_edit_between_the_kill_and_the_repeat_is_kept() {
    let world = lived_in();
    assert_eq!(
        with_fault(
            &world,
            &["install", "codex", "--yes"],
            "rename",
            "signal=KILL",
            5
        )
        .code,
        None
    );
    world.append(&world.codex_config(), "[notice]\nseen = true\n");
    world.install("codex").printed("nothing to change");
    assert!(read(world.codex_config()).contains("seen = true"));
    world.hookbox(&["doctor", "codex"]).succeeded();
}

#[test]
fn a_truncated_journal_is_named_and_can_be_done_without() {
    let world = World::bare();
    world.give_hooks("claude", &["echo a"]);
    world.adopt();
    let journal = world.store().join("agents/journal.json");
    world.write(&journal, &read(&journal)[..40]);
    world
        .hookbox(&["uninstall", "--yes"])
        .failed_with("journal.json");
    fs::remove_file(journal).unwrap();
    world.uninstall();
    assert_eq!(world.settings("claude"), hooks("PreToolUse", &["echo a"]));
}

#[test]
fn commands_at_the_same_time_take_turns() {
    let world = lived_in();
    let before = world.snapshot();
    thread::scope(|scope| {
        for agent in AGENTS.repeat(2) {
            scope.spawn(|| world.install(agent));
            scope.spawn(|| world.adopt());
        }
    });
    finish_adopting(&world);
    world.write("runs.log", "");
    world.uninstall();
    assert_eq!(world.snapshot(), before);
}

#[test]
fn a_killed_add_leaves_no_draft_once_it_is_repeated() {
    let add = ["add", "hooks.json", "--yes"];
    for nth in 1.. {
        let world = World::bare();
        world.write("hooks.json", hooks("PreToolUse", &["echo a"]).to_string());
        if with_fault(&world, &add, "rename", "signal=KILL", nth).code == Some(0) {
            return assert!(nth > 2, "only {nth} runs were needed");
        }
        world.hookbox(&add).succeeded();
        assert_eq!(
            fs::read_dir(&world.project).unwrap().count(),
            2,
            "rename {nth}"
        );
    }
}
