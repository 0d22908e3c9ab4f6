//! With no configuration at all.

use std::fs;

use serde_json::json;

use crate::support::{AGENTS, World, repository};

#[test]
fn the_default_guards_work_for_both_agents() {
    let world = World::new();
    for agent in AGENTS {
        world
            .run(agent, &world.shell("git reset --hard"))
            .denied("shell-guard")
            .denied("hookbox allow ");
        assert_eq!(
            world
                .run(agent, &world.shell("git status"))
                .succeeded()
                .stdout,
            ""
        );

        for file in fs::read_dir(repository().join("tests/payloads").join(agent)).unwrap() {
            let name = format!("{agent}/{}", file.unwrap().file_name().display());
            let output = world.run(agent, &world.payload(&name)).succeeded();
            assert_eq!(
                (output.stdout.as_str(), output.stderr.as_str()),
                ("", ""),
                "{name}"
            );
        }
    }

    let input =
        json!({"file_path": "big.txt", "content": "let total = count + 1; // é\n".repeat(360_000)});
    let write = world.event(
        "PreToolUse",
        json!({"tool_name": "Write", "tool_input": input}),
    );
    assert_eq!(world.run("claude", &write).succeeded().stdout, "");

    let mut novel = world.shell("git reset --hard");
    novel["permission_mode"] = "unheard-of".into();
    novel["novel"] = json!({"field": [null]});
    world.run("claude", &novel).denied("shell-guard");
    assert_eq!(
        world
            .run("codex", &world.event("Novel", json!({})))
            .succeeded()
            .stdout,
        ""
    );

    let surrogate = world
        .shell("git reset --hard # LONE")
        .to_string()
        .replace("LONE", r"\ud83d");
    let command = &mut world.command(&["run", "--agent", "claude"]);
    crate::support::feed(command, surrogate.as_bytes()).denied("shell-guard");

    let tried = world
        .hookbox(&["try", "git reset --hard"])
        .succeeded()
        .stdout;
    assert!(
        tried.starts_with("blocked by shell-guard: ") && tried.contains("FUEL"),
        "{tried}"
    );
    world.write(
        "event.json",
        format!("\u{feff}{:#}\r\n", world.shell("touch marker")),
    );
    let tried = world
        .hookbox(&["try", "--event", "event.json", "--json"])
        .succeeded()
        .json();
    assert_eq!(tried["outcome"]["verdict"]["action"], "allow");
    assert!(tried["outcome"]["records"][0]["fuel"].as_u64().unwrap() > 0);
    assert!(!world.project.join("marker").exists());
}

#[test]
fn only_run_exits_with_2_and_never_at_the_end_of_a_turn() {
    let world = World::new();
    let code = |args: &[&str]| world.hookbox(args).code.unwrap();
    assert_eq!(
        (
            code(&["list", "--nonsense"]),
            code(&["try"]),
            code(&["nonsense"])
        ),
        (1, 1, 1)
    );
    assert_eq!(
        code(&["run", "--agent", "nobody", "--event", "PreToolUse"]),
        2
    );
    assert_eq!(code(&["run", "--agent", "nobody", "--event", "Stop"]), 1);
    assert_eq!(code(&["run", "--help"]), 0);
    assert!(
        world
            .hookbox(&["completions", "bash"])
            .succeeded()
            .stdout
            .contains("--agent")
    );
}
