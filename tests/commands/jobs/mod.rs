//! One hook for each common job, with the grants that the manual gives for it.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::os::unix::net::UnixListener;

use serde_json::{Value, json};

use crate::lab::Lab;
use crate::setup::{FILE, approve_file, assert_has, command, session_start};
use crate::support::{Output, World, feed, repository};

/// The grants in the manual's table row for `job`.
fn documented_grants(job: &str) -> Vec<String> {
    let manual = fs::read_to_string(repository().join("docs/sandbox.md")).unwrap();
    let row = manual
        .lines()
        .find(|line| line.starts_with(&format!("| {job} |")));
    let cell = row.unwrap().split('|').nth(2).unwrap();
    cell.split('`').skip(1).step_by(2).map(Into::into).collect()
}

/// A git project in which `script` is approved for `events`.
fn job(name: &str, script: &str, events: &[&str]) -> Lab {
    let lab = Lab {
        world: World::bare(),
        ..Lab::new()
    };
    let source = fs::read(repository().join("tests/commands/jobs/hooks").join(script));
    lab.world
        .write(format!(".hookbox/hooks/{script}"), source.unwrap());
    lab.outside("git init -q -b work; mkdir src build");
    let handler = command(&format!("\"$CLAUDE_PROJECT_DIR\"/.hookbox/hooks/{script}"));
    let groups = events
        .iter()
        .map(|event| (*event, json!([{"hooks": [handler]}])));
    let grants = documented_grants(name);
    let grants: Vec<_> = grants.iter().map(String::as_str).collect();
    approve_file(
        &lab.world,
        FILE,
        &json!({"hooks": Value::from_iter(groups)}),
        &grants,
    );
    lab
}

/// Sends `event`, with `variables` in the agent's environment. There must be nothing to complain of.
#[track_caller]
fn send(lab: &Lab, event: &Value, variables: &[(&str, &str)]) -> Output {
    let mut run = lab.world.command(&["run", "--agent", "claude"]);
    let output = feed(
        run.envs(variables.iter().copied()),
        event.to_string().as_bytes(),
    );
    assert_eq!((&*output.notice(), &*output.stderr), ("", ""));
    output.succeeded()
}

fn edit(lab: &Lab, event: &str, file: &str) -> Value {
    let input = json!({"file_path": lab.world.project.join(file), "content": ""});
    lab.world.event(
        event,
        json!({"tool_name": "Write", "tool_input": input, "tool_response": {}}),
    )
}

fn notification(lab: &Lab) -> Value {
    lab.world.event(
        "Notification",
        json!({"message": "waiting", "notification_type": "idle_prompt"}),
    )
}

#[test]
fn log() {
    let lab = job(
        "Log, or keep state for a later hook",
        "log.sh",
        &["PreToolUse"],
    );
    send(&lab, &lab.world.shell("ls"), &[]).undecided();
    assert_eq!(
        lab.read(".claude/logs/tools.jsonl"),
        "{\"tool\":\"Bash\",\"command\":\"ls\"}\n"
    );
}

#[test]
fn block_a_command() {
    let lab = job(
        "Block or warn on shell commands",
        "block.sh",
        &["PreToolUse"],
    );
    send(&lab, &lab.world.shell("npm test"), &[]).undecided();
    lab.world
        .run("claude", &lab.world.shell("npm publish"))
        .denied("CI publishes");
}

#[test]
fn add_context() {
    let lab = job("Add context or reminders", "context.sh", &["SessionStart"]);
    lab.world.write("RULES.md", "Test first.");
    let context = send(&lab, &session_start(&lab.world), &[]).specific("additionalContext");
    assert_has(&context, "Branch work. Test first.");
}

#[test]
fn run_tests() {
    let lab = job(
        "Run tests, a linter or a review",
        "test.sh",
        &["PostToolUse"],
    );
    let test =
        "import unittest\nclass Sums(unittest.TestCase):\n def test_two(self): assert 1 + 1 == ";
    lab.world.write("tests/test_sums.py", format!("{test}2"));
    let event = edit(&lab, "PostToolUse", "src/sums.py");
    send(&lab, &event, &[]).undecided();
    lab.world.write("tests/test_sums.py", format!("{test}11"));
    assert_has(&lab.world.run("claude", &event).stdout, "FAIL: test_two");
}

#[test]
fn notify_on_the_desktop() {
    let lab = job(
        "Notify a person on the desktop",
        "desktop.js",
        &["Notification"],
    );
    let socket = lab.world.root.path().join("bus");
    let bus = UnixListener::bind(&socket).unwrap();
    let address = format!("unix:path={}", socket.display());
    send(
        &lab,
        &notification(&lab),
        &[("DBUS_SESSION_BUS_ADDRESS", &address)],
    );
    bus.set_nonblocking(true).unwrap();
    assert_eq!(
        std::io::read_to_string(bus.accept().unwrap().0).unwrap(),
        "waiting"
    );
}

#[test]
fn notify_through_a_webhook() {
    let lab = job(
        "Notify a person through a webhook",
        "webhook.py",
        &["Notification"],
    );
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://localhost:{}/", server.local_addr().unwrap().port());
    let (sender, posted) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        let (mut client, _) = server.accept().unwrap();
        let mut lines = BufReader::new(&client).lines().map(Result::unwrap);
        lines.find(String::is_empty);
        sender.send(lines.next().unwrap()).unwrap();
        client
            .write_all(b"HTTP/1.0 204 No Content\r\n\r\n")
            .unwrap();
    });
    send(&lab, &notification(&lab), &[("WEBHOOK_URL", &url)]);
    assert_eq!(posted.try_recv().unwrap(), "waiting");
}

#[test]
fn format_the_edited_file() {
    let lab = job("Format the edited file", "format.py", &["PostToolUse"]);
    lab.world.write("src/a.json", "{\"a\":1}");
    send(&lab, &edit(&lab, "PostToolUse", "src/a.json"), &[]).undecided();
    assert_eq!(lab.read("src/a.json"), "{\n  \"a\": 1\n}");
}

#[test]
fn set_up_the_environment() {
    let lab = job(
        "Set up the agent's environment",
        "setup.sh",
        &["SessionStart"],
    );
    let file = lab.world.home.join(".claude/session-env/s1/hook-0.sh");
    send(
        &lab,
        &session_start(&lab.world),
        &[("CLAUDE_ENV_FILE", file.to_str().unwrap())],
    );
    assert_eq!(lab.read(file), "export NODE_ENV=test\n");
}

#[test]
fn remember_across_sessions() {
    let lab = job(
        "Save and recall memory across sessions",
        "memory.js",
        &["Stop", "SessionStart"],
    );
    let transcript = lab.world.write(
        "../.claude/projects/p/s1.jsonl",
        r#"{"text":"fixed the parser"}"#,
    );
    send(
        &lab,
        &lab.world
            .event("Stop", json!({"transcript_path": transcript})),
        &[],
    );
    send(
        &lab,
        &lab.world.event("SessionEnd", json!({"reason": "other"})),
        &[],
    );
    let next = lab.world.event("SessionStart", json!({"session_id": "s2"}));
    assert_has(
        &send(&lab, &next, &[]).specific("additionalContext"),
        "Last time: fixed the parser",
    );
}

#[test]
fn protect_files() {
    let lab = job("Protect files and secrets", "protect.py", &["PreToolUse"]);
    send(&lab, &edit(&lab, "PreToolUse", "src/a"), &[]).undecided();
    lab.world
        .run("claude", &edit(&lab, "PreToolUse", ".env"))
        .denied("it holds secrets");
}

#[test]
fn refuse_to_stop() {
    let lab = job(
        "Refuse to stop until a condition holds",
        "stop.sh",
        &["Stop"],
    );
    let stop = lab.world.event("Stop", json!({}));
    lab.world.write("src/a", "TODO");
    assert_has(
        lab.world.run("claude", &stop).json()["reason"]
            .as_str()
            .unwrap(),
        "Finish src/a",
    );
    lab.world.write("src/a", "done");
    send(&lab, &stop, &[]).undecided();
}

#[test]
fn rewrite_a_tool_call() {
    let lab = job("Rewrite a tool call", "rewrite.sh", &["PreToolUse"]);
    let reply = lab.world.run("claude", &lab.world.shell("npm test")).json();
    assert_eq!(
        reply["hookSpecificOutput"]["updatedInput"],
        json!({"command": "pnpm test"})
    );
}
