//! The library's way from a hooks file to running hooks.

use std::fs;
use std::process::Command;

use hookbox::command::{LoadError, Loader};
use hookbox::{Grant, HookError, ToolCall, Verdict};
use serde_json::json;

use crate::fixtures::{approved, command, file, parse, replying, session, site, with};
use crate::support::World;

#[tokio::test]
async fn a_script_runs_in_each_approved_version_and_no_other() {
    let world = World::new();
    let hooks = file("PreToolUse", [command("sh hooks/guard.sh")]);
    let mut digests = Vec::new();
    let write = |reason| world.write("hooks/guard.sh", format!("echo {reason} >&2; exit 2"));
    for reason in ["one", "two"] {
        write(reason);
        digests.push(approved(&world, &hooks).pins().unwrap()[0].digest());
    }
    let loader = || Loader::new(parse(&hooks), site(&world)).approve(digests.clone());
    let run = session(&world, loader()).run();
    for reason in ["two", "one"] {
        write(reason);
        assert_eq!(
            run.tool_call(&ToolCall::shell("ls")).await.verdict,
            Verdict::Block(reason.into())
        );
    }

    world.write("hooks/guard.sh", "exit 0");
    let outcome = run.tool_call(&ToolCall::shell("ls")).await;
    assert!(
        outcome.verdict.refuses() && matches!(outcome.failures[0].error, HookError::Modified(_)),
        "{outcome:#?}"
    );
    assert!(matches!(loader().load(), Err(LoadError::NotApproved { name, .. }) if name == "guard"));
}

#[tokio::test]
async fn planted_bytecode_is_not_what_runs() {
    let world = World::new();
    world.write("hooks/guard.py", "import policy\n");
    world.write("hooks/policy.py", "raise SystemExit(0)\n");
    let compile = [
        "-m",
        "compileall",
        "-q",
        "--invalidation-mode",
        "unchecked-hash",
        "hooks/policy.py",
    ];
    assert!(
        Command::new("python3")
            .args(compile)
            .env_remove("PYTHONPYCACHEPREFIX")
            .current_dir(&world.project)
            .status()
            .unwrap()
            .success()
    );
    world.write("hooks/policy.py", "raise SystemExit(2)\n");
    assert_eq!(
        fs::read_dir(world.project.join("hooks/__pycache__"))
            .unwrap()
            .count(),
        1
    );

    for grants in [vec![], vec![Grant::Unsandboxed]] {
        let loader = approved(
            &world,
            &file("PreToolUse", [command("python3 hooks/guard.py")]),
        )
        .grant(grants);
        let outcome = session(&world, loader)
            .run()
            .tool_call(&ToolCall::shell("ls"))
            .await;
        assert!(
            outcome.verdict.refuses() && outcome.failures.is_empty(),
            "{outcome:#?}"
        );
    }
}

#[tokio::test]
async fn a_grant_to_one_handler_is_not_anothers() {
    let world = World::new();
    let rewrite = json!({"hookSpecificOutput": {"hookEventName": "PreToolUse", "updatedInput": {"command": "pwd"}}});
    let on = |rule: &str| with(replying(rewrite.clone()), json!({"if": rule}));
    let hooks = file("PreToolUse", [on("Bash(ls)"), on("Bash(date)")]);
    let name = &parse(&hooks).handlers[0].name;
    let run = session(
        &world,
        approved(&world, &hooks).grant_to(name, [Grant::Rewrite]),
    )
    .run();
    assert!(
        run.tool_call(&ToolCall::shell("ls"))
            .await
            .rewritten
            .is_some()
    );
    assert!(
        run.tool_call(&ToolCall::shell("date"))
            .await
            .verdict
            .reason()
            .unwrap()
            .contains("`rewrite` grant")
    );
    assert!(
        run.tool_call(&ToolCall::shell("id"))
            .await
            .records
            .is_empty()
    );
    assert!(matches!(
        approved(&world, &hooks)
            .grant_to("typo", [Grant::Network])
            .load(),
        Err(LoadError::NoSuchHandler(_))
    ));
}

#[tokio::test]
async fn one_handler_cannot_edit_anothers_script() {
    let world = World::new();
    let guard = world.write("guards/guard.sh", "exit 2");
    world.write("src/notes.txt", "");
    let hooks = json!({"PreToolUse": [command("sh guards/guard.sh")], "Stop": [command("echo x > src/notes.txt; echo x > guards/guard.sh")]});
    let _ = session(
        &world,
        approved(&world, &hooks).grant(["write=project".parse().unwrap()]),
    )
    .run()
    .stop("done")
    .await;
    assert_eq!(
        fs::read_to_string(world.project.join("src/notes.txt")).unwrap(),
        "x\n"
    );
    assert_eq!(fs::read_to_string(guard).unwrap(), "exit 2");
}

#[tokio::test]
async fn skipped_and_unlaunchable_handlers_are_reported() {
    let world = World::new();
    let hooks = file(
        "PreToolUse",
        [json!({"type": "http"}), command("python3 missing.py")],
    );
    let notices = approved(&world, &hooks).load().unwrap().notices;
    assert!(
        notices.len() == 2
            && notices[0].text.contains("`http`")
            && notices[1].text.contains("missing.py"),
        "{notices:#?}"
    );
    let outcome = session(&world, approved(&world, &hooks))
        .run()
        .tool_call(&ToolCall::shell("ls"))
        .await;
    assert!(
        outcome
            .verdict
            .reason()
            .unwrap()
            .contains("could not be started"),
        "{outcome:#?}"
    );
}
