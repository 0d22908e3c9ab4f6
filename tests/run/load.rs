//! Verdicts depend on neither timing nor load.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use serde_json::{Value, json};

use crate::support::{World, feed};

const EVENTS: usize = 10_000;

/// A prompt, a command, a write or a result, put together from the digits of `n`.
fn varied(world: &World, n: usize) -> Value {
    let token = format!("{}_{}", "ghp", "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8cF0hL2nR4");
    let commands = [
        "git status",
        "git reset --hard",
        "rm -rf build",
        "rm -rf /srv",
        "ls $HOME",
        "git push -f",
        &token,
    ];
    let wrappers = [
        "{}",
        "sudo {}",
        "echo '{}'",
        "bash -c '{}'",
        "cd .. && {}",
        "if true; then {}; fi",
        "x=$({})",
        "cat <<E\n{}\nE",
    ];
    let text = wrappers[n / 7 % 8].replace("{}", commands[n % 7]) + &"\n# é".repeat(n % 97);
    match n / 56 % 5 {
        0 => world.event("UserPromptSubmit", json!({"prompt": text})),
        1 => world.event(
            "PreToolUse",
            json!({"tool_name": "Write", "tool_input": {"file_path": "a.sh", "content": text}}),
        ),
        2 => world.event(
            "PostToolUse",
            json!({"tool_name": "Bash", "tool_input": {}, "tool_response": text}),
        ),
        _ => world.shell(&text),
    }
}

#[test]
fn an_idle_and_a_saturated_machine_give_the_same_verdicts() {
    let world = World::new();
    let request = |n| {
        let params = json!({"agent": "claude", "event": varied(&world, n)});
        format!(
            "{}\n",
            json!({"jsonrpc": "2.0", "id": n, "method": "dispatch", "params": params})
        )
    };
    let requests: String = (0..EVENTS).map(request).collect();
    let verdicts = || -> BTreeMap<u64, Value> {
        let output = feed(
            &mut world.command(&["serve", "--no-records"]),
            requests.as_bytes(),
        )
        .succeeded();
        let verdict = |line| {
            let response: Value = serde_json::from_str(line).unwrap();
            let outcome = &response["result"]["outcome"];
            assert_eq!(outcome["failures"], json!([]));
            (
                response["id"].as_u64().unwrap(),
                json!([outcome["verdict"], outcome["rewritten"]]),
            )
        };
        output.stdout.lines().map(verdict).collect()
    };

    let idle = verdicts();
    let objections = idle
        .values()
        .filter(|verdict| verdict[0]["action"] != "allow")
        .count();
    assert!(
        idle.len() == EVENTS && (1000..9000).contains(&objections),
        "{objections} objections"
    );

    let done = AtomicBool::new(false);
    let saturated = thread::scope(|scope| {
        for _ in 0..2 * thread::available_parallelism().unwrap().get() {
            scope.spawn(|| {
                while !done.load(Ordering::Relaxed) {
                    std::hint::spin_loop()
                }
            });
        }
        let verdicts = scope.spawn(verdicts).join();
        done.store(true, Ordering::Relaxed);
        verdicts.unwrap()
    });
    assert!(idle == saturated);
}
