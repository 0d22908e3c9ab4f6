//! `if` rules. The commands here are data, and never run.

use hookbox::command::Condition;
use hookbox::{Event, Workspace};
use serde_json::{Value, json};

fn admits(rule: &str, tool: &str, input: Value) -> bool {
    let payload = json!({"hook_event_name": "PreToolUse", "cwd": "/h/src/p", "tool_name": tool, "tool_input": input});
    let workspace = Workspace {
        project: Some("/h/src/p".into()),
        home: Some("/h".into()),
    };
    let event = Event::from_json("claude", payload.into(), None)
        .unwrap()
        .in_workspace(workspace);
    Condition::new(rule).unwrap().admits(&event)
}

#[track_caller]
fn assert_rule(rule: &str, tool: &str, key: &str, runs: &[&str], does_not: &[&str]) {
    for (values, expected) in [(runs, true), (does_not, false)] {
        for value in values {
            assert_eq!(
                admits(rule, tool, json!({key: value})),
                expected,
                "{rule} on {value}"
            );
        }
    }
}

#[test]
fn command_rules_match_as_claude_code_does() {
    let bash = |rule, runs: &[&str], does_not: &[&str]| {
        assert_rule(rule, "Bash", "command", runs, does_not)
    };
    let git = [
        "git",
        "git status",
        "A=1 git push",
        "true && git push",
        "echo $(git log)",
        "'git'  push",
        "$CMD x",
        "timeout 5 git push",
        "env git push",
        "sudo git push",
        "xargs git add",
    ];
    let others = [
        "/usr/bin/git push",
        "sh -c 'git push'",
        "echo git push",
        "echo $(date)",
        "echo $HOME",
    ];
    for rule in ["Bash", "Bash(*)", "Bash()"] {
        bash(rule, &others, &[]);
    }
    for rule in ["Bash(git *)", "Bash(git:*)"] {
        bash(rule, &git, &[&others[..], &["gitk"]].concat());
    }
    bash("Bash(git*)", &[&git[..], &["gitk"]].concat(), &others);
    bash(
        "Bash(git push *)",
        &["git push", "$CMD x", "echo $(date)"],
        &["git -C . push", "echo $HOME"],
    );
    bash(
        "Bash(git)",
        &["git", "$CMD x", "echo $(date)"],
        &["git status"],
    );
    bash(
        "Bash(* --force)",
        &["true && git push --force"],
        &["git status"],
    );
    assert!(!admits(
        "Bash(description:x)",
        "Bash",
        json!({"command": "ls", "description": "x"})
    ));
}

#[test]
fn in_doubt_the_handler_runs() {
    let long = format!("echo {}", "a".repeat(100_000));
    let deep = "echo $(".repeat(5_000) + &")".repeat(5_000);
    let doubtful = [
        "echo 'open",
        "git $VERB",
        "git pu$REST",
        "g${X}t push",
        "echo push | xargs git",
        "$'\\x67it' push",
        "if true; then git push; fi",
        "for a in b; do (git push); done",
        "case a in a) git push;; esac",
        "f() { git push; }; f",
        "ls |\n git \\\n push",
        "cat <<E\n$(git push)\nE",
        "git >log push",
        "git {push,x}",
        &long,
        &deep,
    ];
    assert_rule(
        "Bash(git push *)",
        "Bash",
        "command",
        &doubtful,
        &["cat <<'E'\ngit push\nE", "ls # git push", "git status $X"],
    );
    assert!(admits("Bash(git *)", "Bash", json!({})));
    assert!(admits(
        "mcp__db__query(anything)",
        "mcp__db__query",
        json!({})
    ));
}

#[test]
fn path_rules_follow_gitignore() {
    let write = |rule, runs: &[&str], does_not: &[&str]| {
        assert_rule(rule, "Write", "file_path", runs, does_not)
    };
    for rule in ["Write(*.ts)", "Write(*.TS)"] {
        write(rule, &["a.ts", "src/x/c.ts", "/elsewhere/d.ts"], &["a.tsx"]);
    }
    for rule in ["Write(src/**)", "Write(/src/*)", "Write(./src/)"] {
        write(
            rule,
            &["src/a.ts", "src/x/c.ts", "lib/../src/a.ts"],
            &["lib/src/b.ts"],
        );
    }
    write("Write(src/*.ts)", &["src/a.ts"], &["src/x/c.ts"]);
    write(
        "Write(**/src/**)",
        &["src/a.ts", "lib/src/b.ts"],
        &["lib/b.ts"],
    );
    write("Write(//abs/dir/*)", &["/abs/dir/a"], &["abs/dir/a"]);
    write("Write(/abs/dir/*)", &["abs/dir/a"], &["/abs/dir/a"]);
    write("Write(~/.ssh/**)", &["/h/.ssh/config"], &[".ssh/config"]);
    assert_rule(
        "Read(.env)",
        "Read",
        "file_path",
        &["lib/.env"],
        &["lib/env"],
    );
    assert_rule("Edit(*.ts)", "Write", "file_path", &[], &["a.ts"]);
}

#[test]
fn a_rule_for_edits_sees_each_file_of_a_patch() {
    let patch = |name| {
        format!(
            "*** Begin Patch\n*** Add File: a.md\n+x\n*** Update File: {name}\n@@\n-a\n+b\n*** End Patch"
        )
    };
    assert_rule(
        "Edit(*.ts)",
        "apply_patch",
        "command",
        &[&patch("src/b.ts")],
        &[&patch("src/b.rs")],
    );
}

#[test]
fn other_tools_match_by_name_domain_or_agent() {
    assert!(
        admits("mcp__demo__echo", "mcp__demo__echo", json!({}))
            && !admits("mcp__demo", "mcp__demo__echo", json!({}))
    );
    let runs = [
        "https://Example.com:8/a",
        "https://a:b@example.com",
        "example.com",
    ];
    assert_rule(
        "WebFetch(domain:example.com)",
        "WebFetch",
        "url",
        &runs,
        &["https://example.org/example.com"],
    );
    assert_rule(
        "Task(Explore)",
        "Agent",
        "subagent_type",
        &["Explore"],
        &["Plan"],
    );
}

#[test]
fn a_rule_that_could_never_match_is_refused() {
    for rule in [
        "*",
        "mcp__*",
        "mcp__demo__*",
        "Bash|Write",
        "Bash(git *",
        "Bash(a)|Bash(b)",
        "Bash(a) && Edit(b)",
    ] {
        assert!(Condition::new(rule).is_err(), "{rule}");
    }
    let stop = Event::from_json("claude", json!({"hook_event_name": "Stop"}).into(), None).unwrap();
    assert!(!Condition::new("Bash").unwrap().admits(&stop));
}
