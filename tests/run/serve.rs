//! JSON-RPC on stdio.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use serde_json::{Value, json};

use crate::support::{World, feed};

fn request(id: impl Into<Value>, method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id.into(), "method": method, "params": params})
}

fn serve(world: &World, input: &str) -> Vec<Value> {
    let output = feed(&mut world.command(&["serve"]), input.as_bytes()).succeeded();
    output
        .stdout
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn dispatch(id: usize, event: Value) -> String {
    format!(
        "{}\n",
        request(id, "dispatch", json!({"agent": "codex", "event": event}))
    )
}

#[test]
fn all_that_is_read_is_answered_as_run_would_answer_it() {
    let world = World::new();
    let command = |id: usize| {
        if id.is_multiple_of(2) {
            "git reset --hard"
        } else {
            "git status"
        }
    };
    let input: String = (0..2000)
        .map(|id| dispatch(id, world.shell(command(id))))
        .collect();
    let (records, responses): (Vec<_>, Vec<_>) = serve(&world, &input)
        .into_iter()
        .partition(|line| line["method"] == "record");

    let results: HashMap<_, _> = responses
        .iter()
        .map(|line| (line["id"].as_u64().unwrap(), &line["result"]))
        .collect();
    assert_eq!((responses.len(), results.len()), (2000, 2000));
    let without_id = |reply: &Value| {
        reply
            .to_string()
            .split("hookbox allow")
            .next()
            .unwrap()
            .to_owned()
    };
    let printed =
        [0, 1].map(|id| without_id(&world.run("codex", &world.shell(command(id))).json()));
    for (id, result) in &results {
        assert_eq!(without_id(&result["reply"]), printed[*id as usize % 2]);
    }
    let calls: usize = results
        .values()
        .map(|result| result["outcome"]["records"].as_array().unwrap().len())
        .sum();
    let started = records
        .iter()
        .filter(|line| line["params"]["status"] == "running")
        .count();
    assert_eq!((started, records.len()), (calls, 2 * calls));
}

#[test]
fn a_bad_line_gets_an_error_and_the_server_goes_on() {
    let world = World::bare();
    let lines = [
        "not json".into(),
        "[]".into(),
        " \r".into(),
        "x".repeat(66 << 20),
        json!({"id": 1, "method": "hooks"}).to_string(),
        request(2, "nonsense", json!({})).to_string(),
        request(3, "dispatch", json!({"agent": "nobody", "event": {}})).to_string(),
        request(4, "run.turn", json!({"session": "s", "run": "r"})).to_string(),
        json!({"jsonrpc": "2.0", "method": "hooks"}).to_string(),
        dispatch(5, json!({"hook_event_name": "PreToolUse"})),
        request("last", "hooks", json!({})).to_string(),
    ];
    let responses = serve(&world, &lines.join("\n"));
    let mut codes = Vec::from_iter(
        responses
            .iter()
            .map(|line| format!("{} {}", line["id"], line["error"]["code"])),
    );
    codes.sort();
    let expected = [
        "\"last\" null",
        "1 -32600",
        "2 -32601",
        "3 -32602",
        "4 -32602",
        "5 null",
        "null -32600",
        "null -32600",
        "null -32700",
    ];
    assert_eq!(codes, expected);
    let unreadable = &responses.iter().find(|line| line["id"] == 5).unwrap()["result"];
    assert_eq!(
        unreadable["reply"]["hookSpecificOutput"]["permissionDecision"],
        "deny"
    );
}

#[test]
fn every_seam_is_a_method() {
    let world = World::bare();
    let names = [
        "SessionStart",
        "SubagentStart",
        "UserPromptSubmit",
        "PreToolUse",
        "PermissionRequest",
        "PostToolUse",
        "PostToolUseFailure",
        "PreCompact",
        "PostCompact",
        "Stop",
        "SessionEnd",
    ];
    let handler = json!([{"hooks": [{"type": "command", "command": "echo '{\"systemMessage\": \"seen\"}'"}]}]);
    world.write(
        "hooks.json",
        json!({"hooks": HashMap::from(names.map(|name| (name, &handler)))}).to_string(),
    );
    world.hookbox(&["add", "hooks.json", "--yes"]).succeeded();

    let tool = json!({"name": "Bash", "input": {"command": "ls"}});
    let steps = [
        ("session.open", json!({})),
        (
            "session.remember",
            json!({"messages": [{"role": "user", "text": "hi"}]}),
        ),
        (
            "run.start",
            json!({"run": "child", "subagent_type": "explorer"}),
        ),
        ("run.start", json!({"max_stop_continuations": 1})),
        ("run.input", json!({"prompt": "hi"})),
        ("run.turn", json!({})),
        ("run.transform", json!({"boundary": "retry", "payload": {}})),
        ("run.output", json!({"text": "bye"})),
        ("run.tool_call", json!({"tool": tool})),
        ("run.permission_request", json!({"tool": tool})),
        ("run.tool_result", json!({"tool": tool, "result": "out"})),
        ("run.tool_error", json!({"tool": tool, "error": "oops"})),
        ("run.pre_compact", json!({"trigger": "auto", "payload": {}})),
        (
            "run.post_compact",
            json!({"trigger": "auto", "payload": {}}),
        ),
        ("run.stop", json!({"text": "bye"})),
        ("run.end", json!({})),
        ("session.close", json!({})),
        ("session.close", json!({})),
    ];
    let batch = steps.map(|(method, mut params)| {
        params["session"] = "s".into();
        if method.starts_with("run.") && params.get("run").is_none() {
            params["run"] = "r".into();
        }
        request(method, method, params)
    });
    let lines = serve(&world, &json!(batch).to_string());
    let responses = lines.last().unwrap().as_array().unwrap();
    assert!(
        responses
            .iter()
            .all(|response| response.get("result").is_some()),
        "{responses:#?}"
    );
    let fired = responses
        .iter()
        .filter_map(|response| response["result"]["records"][0]["event"].as_str());
    assert_eq!(Vec::from_iter(fired), names);

    let preview = request(
        1,
        "preview",
        json!({"agent": "claude", "event": world.shell("ls")}),
    );
    assert_eq!(
        serve(&world, &preview.to_string())[0]["result"][0]["family"],
        "handler"
    );
}

#[test]
fn a_client_that_does_not_read_is_made_to_wait() {
    const REQUESTS: usize = 10_000;
    let world = World::bare();
    let mut server = world
        .command(&["serve"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut stdin, stdout) = (server.stdin.take().unwrap(), server.stdout.take().unwrap());
    let all_sent = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| {
            (0..REQUESTS).for_each(|id| {
                stdin
                    .write_all(dispatch(id, world.shell("ls")).as_bytes())
                    .unwrap()
            });
            all_sent.store(true, Ordering::SeqCst);
            drop(stdin);
        });
        thread::sleep(std::time::Duration::from_secs(2));
        let waited = !all_sent.load(Ordering::SeqCst);
        assert_eq!(
            (BufReader::new(stdout).lines().count(), waited),
            (REQUESTS, true)
        );
    });
    assert!(server.wait().unwrap().success());
}

#[test]
fn a_running_server_follows_the_approvals() {
    let world = World::bare();
    let mut server = world
        .command(&["serve", "--no-records"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut stdin = server.stdin.take().unwrap();
    let mut lines = BufReader::new(server.stdout.take().unwrap()).lines();
    let mut call = |method: &str, params: Value| {
        writeln!(stdin, "{}", request(1, method, params)).unwrap();
        serde_json::from_str::<Value>(&lines.next().unwrap().unwrap()).unwrap()
    };
    let event = json!({"agent": "claude", "event": world.shell("ls")});
    let tool = json!({"name": "Bash", "input": {"command": "ls"}});
    let tool_call = json!({"session": "s", "run": "r", "tool": tool});
    call("session.open", json!({"session": "s"}));
    call("run.start", json!({"session": "s", "run": "r"}));
    let mut verdicts = || {
        let dispatched = call("dispatch", event.clone())["result"]["outcome"].take();
        let in_session = call("run.tool_call", tool_call.clone())["result"].take();
        [dispatched, in_session].map(|outcome| outcome["verdict"]["action"].clone())
    };
    assert_eq!(verdicts(), ["allow", "allow"]);

    let deny = json!([{"hooks": [{"type": "command", "command": "echo no >&2; exit 2"}]}]);
    world.write("deny.json", json!({"PreToolUse": deny}).to_string());
    world.hookbox(&["add", "deny.json", "--yes"]).succeeded();
    assert_eq!(verdicts(), ["block", "block"]);

    let blocks = world.hookbox(&["log", "--blocked", "--json"]).json();
    assert_eq!(blocks.as_array().unwrap().len(), 2);
    let id = blocks[1]["id"].as_str().unwrap();
    world.hookbox(&["allow", id, "--yes"]).succeeded();
    let passed = verdicts().into_iter().filter(|verdict| verdict == "allow");
    assert_eq!(passed.count(), 1);

    world.hookbox(&["remove", "deny.json", "--yes"]).succeeded();
    assert_eq!(verdicts(), ["allow", "allow"]);

    world.write(world.managed.join("hookbox.toml"), "not toml");
    assert_eq!(verdicts(), ["block".into(), Value::Null]);
    drop(stdin);
    assert!(server.wait().unwrap().success());
}

#[test]
fn no_parameter_is_silently_ignored_and_any_text_is_read() {
    let tool = json!({"name": "Bash", "input": {"command": "ls"}});
    let stray = json!({"name": "Bash", "input": {}, "arguments": {"command": "ls"}});
    let steps = [
        ("session.open", json!({"home": "/a"}), ""),
        ("session.open", json!({"home": "/a"}), ""),
        ("session.open", json!({"home": "/b"}), "already open"),
        (
            "session.remember",
            json!({"messages": [{"role": "user", "text": "HALF"}]}),
            "",
        ),
        ("run.start", json!({"run": "r", "cwd": null}), ""),
        (
            "run.start",
            json!({"run": "r", "context_limit": -1}),
            "`context_limit`",
        ),
        ("run.input", json!({"run": "r", "prompt": "HALF"}), ""),
        (
            "run.tool_call",
            json!({"run": "r", "tool": tool, "cwd": "/"}),
            "unknown field \"cwd\"",
        ),
        (
            "run.tool_call",
            json!({"run": "r", "tool": stray}),
            "unknown field \"arguments\"",
        ),
    ];
    let batch = steps.clone().map(|(method, mut params, _)| {
        params["session"] = "s".into();
        request(0, method, params)
    });
    let lines = serve(
        &World::bare(),
        &json!(batch).to_string().replace("HALF", r"\ud83d"),
    );
    for (index, (_, _, expected)) in steps.into_iter().enumerate() {
        let response = &lines[0][index];
        match response["error"]["message"].as_str() {
            Some(error) => assert!(!expected.is_empty() && error.contains(expected), "{error}"),
            None => assert!(
                expected.is_empty() && response.get("result").is_some(),
                "{response}"
            ),
        }
    }
}
