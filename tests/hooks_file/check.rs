//! `hookbox check`, as a user runs it.

use serde_json::json;

use crate::fixtures::{command, file, with};
use crate::support::World;

#[test]
fn a_sound_file_passes_and_nothing_is_run() {
    let world = World::new();
    world.write(".claude/hooks/guard.sh", "#!/bin/sh\ntouch ran\n");
    let handler = with(
        command(r#""$CLAUDE_PROJECT_DIR"/.claude/hooks/guard.sh $(touch ran)"#),
        json!({"timeout": 5}),
    );
    let path = world.write(
        ".claude/settings.json",
        file("PreToolUse", [handler]).to_string(),
    );

    // The project is the file's own, wherever the command is run.
    let mut check = world.command(&["check", path.to_str().unwrap(), "--json"]);
    let report = crate::support::feed(check.current_dir(&world.home), b"")
        .succeeded()
        .json();
    assert_eq!(
        (&report["skipped"], &report["warnings"]),
        (&json!([]), &json!([]))
    );
    let handler = &report["handlers"][0];
    assert_eq!(
        json!([
            handler["name"],
            handler["event"],
            handler["timeout"],
            handler["line"]
        ]),
        json!(["guard", "PreToolUse", 5.0, 1])
    );
    assert!(
        !world.project.join("ran").exists()
            && !world.home.join("ran").exists()
            && !world.store().exists()
    );
}

#[test]
fn only_a_skipped_handler_fails_the_check() {
    let world = World::new();
    world.write(
        "hooks.json",
        file("Stop", [command("python3 missing.py")]).to_string(),
    );
    let output = world.hookbox(&["check", "hooks.json"]).succeeded();
    assert!(
        output.stdout.contains("missing.py does not exist")
            && output.stdout.ends_with("1 loaded, 0 skipped, 1 warning\n"),
        "{output:#?}"
    );

    world.write(
        "hooks.json",
        format!(
            "{:#}",
            file("Stop", [command("true"), json!({"type": "prompt"})])
        ),
    );
    let output = world.hookbox(&["check", "hooks.json"]);
    assert!(
        output.code == Some(1)
            && output
                .stdout
                .contains("hooks.json:10:11: skipped: `prompt`"),
        "{output:#?}"
    );
}

#[test]
fn a_plugin_finds_its_scripts_through_its_root() {
    let world = World::new();
    world.write("plugin/scripts/start.py", "");
    let text = file(
        "SessionStart",
        [command(
            r#"python3 "${CLAUDE_PLUGIN_ROOT}/scripts/start.py""#,
        )],
    )
    .to_string();
    world.write("plugin/hooks/hooks.json", &text);
    world.write("loose.json", &text);
    assert_eq!(
        world
            .hookbox(&["check", "plugin/hooks/hooks.json", "--json"])
            .json()["warnings"],
        json!([])
    );
    assert!(
        world
            .hookbox(&["check", "loose.json"])
            .stdout
            .contains("set only for a plugin")
    );
}

#[test]
fn an_mcp_handler_is_said_to_need_a_client() {
    let world = World::new();
    world.write(
        "hooks.json",
        file(
            "Stop",
            [json!({"type": "mcp_tool", "server": "s", "tool": "t"})],
        )
        .to_string(),
    );
    assert!(
        world
            .hookbox(&["check", "hooks.json"])
            .succeeded()
            .stdout
            .contains("no MCP client")
    );
}

#[test]
fn a_broken_file_exits_1_and_still_prints_json() {
    let world = World::new();
    world.write("hooks.json", "{\n\"hooks\": ");
    let report = world
        .hookbox(&["check", "hooks.json", "--json"])
        .failed_with("syntax error at line 2")
        .json();
    assert_eq!(
        (&report["handlers"], &report["skipped"][0]["line"]),
        (&json!([]), &json!(2))
    );
    world
        .hookbox(&["check", "absent.json"])
        .failed_with("absent.json cannot be read");
}

#[test]
fn a_file_cannot_write_to_the_terminal() {
    let world = World::new();
    world.write(
        "hooks.json",
        file("Sto\x1b[2Jp", [command("echo \x1b]0;x\x07\nok forged")]).to_string(),
    );
    let mut check = world.command(&["check", "hooks.json"]);
    let stdout = crate::support::feed(check.env("CLICOLOR_FORCE", "1"), b"").stdout;
    assert!(
        !stdout.contains("\x1b[2J") && !stdout.contains('\x07') && !stdout.contains("\nok forged"),
        "{stdout:?}"
    );
}
