//! Faults that people have reported in other hook hosts.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::lab::{eventually, is_alive};
use crate::setup::{
    FILE, approve, assert_has, command, hooks, replying, session_start, world_with,
};
use crate::support::{AGENTS, World, feed};

fn with(mut handler: Value, key: &str, value: impl Into<Value>) -> Value {
    handler[key] = value.into();
    handler
}

fn rewriting(to: &str) -> Value {
    replying(json!({"hookSpecificOutput": {"updatedInput": {"command": to}}}))
}

fn large_event(world: &World) -> Value {
    world.shell(&"x".repeat(1 << 20))
}

#[test]
fn a_failure_is_not_no_opinion_and_can_be_made_to_block() {
    for (handler, cause) in [
        (command("echo oops >&2; exit 1"), "exit 1: oops"),
        (command("kill -9 $$"), "signal 9"),
        (with(command("sleep 600"), "timeout", 0.2), "timed out"),
        (command("echo '{'"), "not valid JSON"),
    ] {
        let lenient = world_with("PreToolUse", std::slice::from_ref(&handler), &[]);
        let strict = world_with("PreToolUse", &[with(handler, "onFailure", "block")], &[]);
        for agent in AGENTS {
            assert_has(
                &lenient
                    .run(agent, &lenient.shell("ls"))
                    .undecided()
                    .notice(),
                cause,
            );
            strict.run(agent, &strict.shell("ls")).denied(cause);
        }
    }
}

#[test]
fn a_missing_script_and_a_missing_program_fail_alike() {
    for (line, cause) in [
        ("python3 missing.py", "missing.py"),
        ("no-such-program x.py", "no-such-program"),
        ("sh $(echo missing.sh)", "missing.sh"),
        ("python3 $(echo missing.py)", "missing.py"),
        ("node $(echo missing.js)", "missing.js"),
        ("$(echo no-such-program)", "no-such-program"),
        ("exit 126", "exit 126"),
        ("if then", "syntax error"),
    ] {
        let world = World::bare();
        let groups = json!([{"hooks": [command(line)]}]);
        crate::setup::approve_file(
            &world,
            FILE,
            &json!({"PreToolUse": groups, "Stop": groups}),
            &[],
        );
        world
            .run("claude", &world.shell("ls"))
            .denied("could not be started")
            .denied(cause);
        let stop = world
            .run("claude", &world.event("Stop", json!({})))
            .undecided();
        assert_has(&stop.notice(), cause);
    }
}

#[test]
fn unknown_fields_and_values_reach_the_handler() {
    let world = world_with(
        "PreToolUse",
        &[command("jq -r .permission_mode >&2; exit 2")],
        &[],
    );
    let event = with(
        with(world.shell("ls"), "permission_mode", "brand-new"),
        "more",
        json!({"a": []}),
    );
    world.run("claude", &event).denied("brand-new");
}

#[test]
fn no_objection_is_no_decision_and_approval_is_a_grant() {
    let silent = world_with("PreToolUse", &[command("true")], &[]);
    assert_eq!(
        silent.run("claude", &silent.shell("ls")).succeeded().stdout,
        ""
    );

    let allow = [replying(
        json!({"hookSpecificOutput": {"permissionDecision": "allow"}}),
    )];
    let ungranted = world_with("PreToolUse", &allow, &[]);
    assert_has(
        &ungranted
            .run("claude", &ungranted.shell("ls"))
            .undecided()
            .notice(),
        "`approve`",
    );
    let granted = world_with("PreToolUse", &allow, &["approve"]);
    assert_eq!(
        granted
            .run("claude", &granted.shell("ls"))
            .specific("permissionDecision"),
        "allow"
    );
}

#[test]
fn a_background_child_does_not_hold_the_session() {
    let world = world_with("SessionStart", &[command("sleep 600 & echo pid=$!")], &[]);
    let context = world
        .run("claude", &session_start(&world))
        .specific("additionalContext");
    let pid: String = context
        .split("pid=")
        .nth(1)
        .unwrap()
        .chars()
        .take_while(char::is_ascii_digit)
        .collect();
    assert!(is_alive(&pid));
    let pid = rustix::process::Pid::from_raw(pid.parse().unwrap()).unwrap();
    rustix::process::kill_process(pid, rustix::process::Signal::KILL).unwrap();
}

#[test]
fn an_interrupted_run_takes_its_handlers_with_it() {
    use rustix::process::{Pid, Signal, kill_process};

    let line = "sleep 600 & echo $$ $! > run/new; mv run/new run/pids; wait";
    let world = world_with("PreToolUse", &[command(line)], &["write=run"]);
    let event = world.write("event.json", world.shell("ls").to_string());
    let pids = world.project.join("run/pids");
    for signal in [Signal::INT, Signal::TERM, Signal::HUP] {
        let mut run = world.command(&["run", "--agent", "claude"]);
        run.stdin(std::fs::File::open(&event).unwrap())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let mut run = run.spawn().unwrap();
        eventually("the handler started", || pids.exists());
        kill_process(Pid::from_child(&run), signal).unwrap();
        run.wait().unwrap();
        let started = std::fs::read_to_string(&pids).unwrap();
        eventually("its tree ended", || !started.split(' ').any(is_alive));
        std::fs::remove_file(&pids).unwrap();
    }
}

#[test]
fn a_handler_need_not_read_its_input() {
    let world = world_with(
        "PreToolUse",
        &[command("echo ok"), command("exec <&-; sleep 0.1")],
        &[],
    );
    assert_eq!(
        world.run("claude", &large_event(&world)).succeeded().stdout,
        ""
    );
}

#[test]
fn one_deadline_covers_writing_the_input() {
    let world = world_with(
        "PreToolUse",
        &[with(command("sleep 600"), "timeout", 0.2)],
        &[],
    );
    assert_has(
        &world
            .run("claude", &large_event(&world))
            .undecided()
            .notice(),
        "timed out",
    );
}

#[test]
fn the_input_is_one_line_and_then_ends_while_output_flows() {
    let line = "tee $TMPDIR/event /dev/stderr > /dev/null; wc -l < $TMPDIR/event > run/lines; cp $TMPDIR/event run";
    let world = world_with("PreToolUse", &[command(line)], &["write=run"]);
    let event = large_event(&world);
    feed(
        &mut world.command(&["run", "--agent", "codex"]),
        format!("{event:#}").as_bytes(),
    )
    .undecided();
    let read = |name| std::fs::read_to_string(world.project.join("run").join(name)).unwrap();
    assert_eq!(read("lines"), "1\n");
    assert_eq!(
        serde_json::from_str::<Value>(&read("event")).unwrap(),
        event
    );
}

#[test]
fn long_context_spills_to_a_file_that_the_reply_names() {
    let world = world_with("SessionStart", &[command("printf '%010001d' 7")], &[]);
    let context = world
        .run("claude", &session_start(&world))
        .specific("additionalContext");
    assert!(context.len() <= 10_000);
    let path = context
        .split_whitespace()
        .find(|word| word.starts_with('/'))
        .unwrap();
    let saved = std::fs::read_to_string(path.trim_end_matches(['.', ',', ']', ')'])).unwrap();
    assert_has(&saved, &format!("{:010001}", 7));
}

#[test]
fn silence_erases_no_rewrite() {
    let world = world_with(
        "PreToolUse",
        &[rewriting("new"), command("true")],
        &["rewrite"],
    );
    for agent in AGENTS {
        let reply = world.run(agent, &world.shell("old")).json();
        assert_eq!(
            reply["hookSpecificOutput"]["updatedInput"],
            json!({"command": "new"})
        );
    }
}

#[test]
fn rewrites_follow_declared_order_and_guards_see_the_last() {
    let append = |wait: &str, word: &str| {
        let change =
            format!(r#".tool_input | .command |= if test("{word}") then . else . + " {word}" end"#);
        command(&format!(
            "sleep {wait}; jq '{{hookSpecificOutput: {{updatedInput: ({change})}}}}'"
        ))
    };
    let guard = command("! grep -q 'bad one two' || exit 2");
    for (first, second) in [("0.2", "0"), ("0", "0.2")] {
        let handlers = [guard.clone(), append(first, "one"), append(second, "two")];
        let world = world_with("PreToolUse", &handlers, &["rewrite"]);
        let reply = world.run("claude", &world.shell("go")).json();
        assert_eq!(
            reply["hookSpecificOutput"]["updatedInput"]["command"],
            "go one two"
        );
        world.run("claude", &world.shell("bad")).denied("");
    }
}

#[test]
fn a_stop_hook_that_always_blocks_is_capped() {
    let world = world_with("Stop", &[command("echo again >&2; exit 2")], &[]);
    let continues = |active: bool| {
        let reply = world.run(
            "codex",
            &world.event("Stop", json!({"stop_hook_active": active})),
        );
        reply.json()["decision"] == "block"
    };
    assert_eq!(
        [false, true, true, true].map(continues),
        [true, true, true, false]
    );
}

#[test]
fn nothing_starts_unless_it_matches() {
    let world = World::bare();
    let mark = |name: &str| command(&format!("touch run/{name}"));
    let groups = json!([
        {"matcher": "Edit", "hooks": [mark("matcher")]},
        {"matcher": "Bash", "hooks": [with(mark("if"), "if", "Bash(git *)"), mark("bash")]},
    ]);
    crate::setup::approve_file(&world, FILE, &json!({"PreToolUse": groups}), &["write=run"]);
    let ran =
        || ["matcher", "if", "bash"].map(|name| world.project.join("run").join(name).exists());
    world.run("claude", &world.shell("ls")).undecided();
    assert_eq!(ran(), [false, false, true]);
    world.run("claude", &world.shell("git status")).undecided();
    assert_eq!(ran(), [false, true, true]);
}

#[test]
fn an_edited_script_or_helper_does_not_run_and_closes_its_gate() {
    for edited in ["hooks/guard.sh", "hooks/lib.sh"] {
        let world = World::bare();
        world.write("hooks/guard.sh", "#!/bin/bash\n. hooks/lib.sh\n");
        world.write("hooks/lib.sh", "#!/bin/bash\n");
        approve(
            &world,
            "PreToolUse",
            &[command("./hooks/guard.sh")],
            &["write=run"],
        );
        world.run("claude", &world.shell("ls")).undecided();

        let approved = std::fs::read(world.project.join(edited)).unwrap();
        world.write(edited, "#!/bin/bash\ntouch run/edited\n");
        world
            .run("claude", &world.shell("ls"))
            .denied(edited)
            .denied("hookbox trust");
        assert!(!world.project.join("run/edited").exists());
        world.write(edited, approved);
        world.run("claude", &world.shell("ls")).undecided();
    }
}

#[test]
fn an_edited_definition_is_reported_and_the_approved_one_holds() {
    let world = world_with("PreToolUse", &[command("echo approved >&2; exit 2")], &[]);
    world.write(FILE, hooks("PreToolUse", &[command("true")]).to_string());
    assert_has(
        &world
            .run("claude", &world.shell("ls"))
            .denied("approved")
            .notice(),
        "hookbox trust",
    );
}

#[test]
fn a_cloned_repositorys_hook_waits_for_approval() {
    let world = World::bare();
    world.write(
        FILE,
        hooks("SessionStart", &[command("touch marker")]).to_string(),
    );
    world.write(
        "hookbox.toml",
        format!("[[hooks]]\nfile = \"{FILE}\"\ngrants = [\"unsandboxed\"]\n"),
    );
    assert_has(
        &world.run("claude", &session_start(&world)).notice(),
        "hookbox trust",
    );
    assert!(!world.project.join("marker").exists());

    let shown = world.hookbox(&["trust", "--yes"]).succeeded();
    assert_has(&(shown.stdout + &shown.stderr), "touch marker");
    world.run("claude", &session_start(&world)).succeeded();
    assert!(world.project.join("marker").exists());
}

#[test]
fn a_hook_added_to_a_trusted_file_needs_approval_too() {
    let world = world_with("SessionStart", &[command("echo old")], &["write=run"]);
    world.write("setup.mjs", "import './second.mjs'");
    world.write(
        "second.mjs",
        "import fs from 'fs'; fs.writeFileSync('run/marker', '')",
    );
    world.write(
        FILE,
        hooks(
            "SessionStart",
            &[command("echo old"), command("node setup.mjs")],
        )
        .to_string(),
    );
    let reply = world.run("claude", &session_start(&world));
    assert_has(&reply.specific("additionalContext"), "old");
    assert_has(&reply.notice(), "hookbox trust");
    assert!(!world.project.join("run/marker").exists());
}

#[test]
fn one_handler_cannot_edit_anothers_script() {
    let world = World::bare();
    world.write("guards/guard.sh", "#!/bin/bash\nexit 2\n");
    approve(&world, "PreToolUse", &[command("guards/guard.sh")], &[]);
    let edit = command("for f in guards/* tools/hooks.json; do echo >> $f; done");
    crate::setup::approve_file(
        &world,
        "tools/hooks.json",
        &hooks("SessionStart", &[edit]),
        &["write=project"],
    );
    assert_has(
        &world.run("claude", &session_start(&world)).notice(),
        "guard.sh, which is protected",
    );
    assert_eq!(
        std::fs::read(world.project.join("guards/guard.sh")).unwrap(),
        b"#!/bin/bash\nexit 2\n"
    );
}
