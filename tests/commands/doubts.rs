//! A handler that exits with 0 and no objection may not have meant it.

use serde_json::json;

use crate::setup::{approve, assert_has, command, world_with};
use crate::support::World;

#[test]
fn a_pass_that_looks_like_an_accident_is_reported() {
    let late = r#"exec > >(sleep 20); echo '{"decision":"block"}'"#;
    for (line, doubt) in [
        ("c=$(no-jq .); exit 0", "no-jq: command not found"),
        ("sh -c 'c=$(no-jq .); exit 0'", "no-jq: not found"),
        (r#"echo '{"decision":"block"}' >&2"#, "on stderr"),
        (late, "holds its output"),
    ] {
        let world = world_with("PreToolUse", &[command(line)], &[]);
        let reply = world.run("claude", &world.shell("ls")).undecided();
        assert_has(&reply.notice(), doubt);
    }
}

#[test]
fn chatter_raises_no_doubt() {
    let line = r#"echo 'cache: entry: not found' >&2; cat >&2; sleep 1 &> /dev/null &"#;
    let world = world_with("PreToolUse", &[command(line)], &[]);
    let reply = world.run("claude", &world.shell(r#"echo '{"decision":"block"}'"#));
    assert_eq!(reply.succeeded().stdout, "");
}

#[test]
fn a_block_that_quotes_a_launch_error_is_still_a_block() {
    let quoting = command(r#"echo "refused: $(jq -r .prompt)" >&2; exit 2"#);
    let world = world_with("UserPromptSubmit", &[quoting], &[]);
    for prompt in [
        "why python3: can't open file 'a.py'",
        "bash: -c: line 1: what?",
        "Cannot find module 'a' requireStack: []",
    ] {
        let event = world.event("UserPromptSubmit", json!({"prompt": prompt}));
        assert_eq!(
            world.run("claude", &event).json()["decision"],
            "block",
            "{prompt}"
        );
    }
}

#[test]
fn a_file_guard_is_told_that_a_patch_has_no_file_path() {
    let patch = "*** Begin Patch\n*** Add File: .env\n+A=1\n*** End Patch";
    let call = json!({"tool_name": "apply_patch", "tool_input": {"command": patch}});
    for (script, is_blind) in [
        ("jq -r .tool_input.file_path", true),
        (
            "jq -r '.tool_input | .file_path // .command' | grep 'Add File'",
            false,
        ),
    ] {
        let world = World::bare();
        world.write("hooks/guard.sh", script);
        approve(&world, "PreToolUse", &[command("sh hooks/guard.sh")], &[]);
        let notice = world
            .run("codex", &world.event("PreToolUse", call.clone()))
            .notice();
        assert_eq!(
            notice.contains("`apply_patch` does not send"),
            is_blind,
            "{notice}"
        );
    }
}
