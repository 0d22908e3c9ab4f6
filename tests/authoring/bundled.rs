//! The committed components, through the real host.

use std::fs;

use serde_json::{Value, json};

use crate::checked_in;
use crate::support::{World, repository};

fn component(name: &str) -> String {
    format!("builtin:{name}")
}

/// The fuel of each step of `cases`, which must pass.
fn fuel(name: &str, cases: &Value) -> Vec<u64> {
    let world = World::new();
    world.write("cases.toml", toml::to_string(cases).unwrap());
    let report = world
        .hookbox(&[
            "test",
            "--plugin",
            &component(name),
            "--agent",
            "claude",
            "--json",
        ])
        .succeeded()
        .json();
    let steps = report["cases"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|case| case["steps"].as_array().unwrap());
    steps.map(|step| step["fuel"].as_u64().unwrap()).collect()
}

#[test]
fn each_passes_its_cases() {
    for name in [
        "project-context",
        "protect-paths",
        "rules",
        "secret-guard",
        "shell-guard",
        "verify-before-stop",
    ] {
        let folder = checked_in(&format!("example-plugins/{name}"));
        World::new()
            .hookbox(&["test", &folder, "--plugin", &component(name)])
            .succeeded();
    }
}

#[test]
fn each_accepts_the_configuration_in_the_manual() {
    let manual = fs::read_to_string(repository().join("docs/bundled-plugins.md")).unwrap();
    let examples: Vec<_> = manual
        .split("```toml")
        .skip(1)
        .map(|rest| rest.split("```").next().unwrap())
        .collect();
    assert_eq!(examples.len(), 5);
    for example in examples {
        let plugin = &toml::from_str::<Value>(example).unwrap()["plugin"][0];
        let name = plugin["source"]
            .as_str()
            .unwrap()
            .trim_start_matches("builtin:");
        let world = World::new();
        let cases = json!({"config": plugin["config"], "case": [{"command": "ls"}]});
        world.write("cases.toml", toml::to_string(&cases).unwrap());
        world
            .hookbox(&["test", "--plugin", &component(name)])
            .succeeded();
    }
}

#[test]
fn secret_guard_is_linear_on_hostile_text() {
    let pieces = [
        "a",
        "sk-",
        "AKIA",
        "eyJ.",
        "://",
        "a://b:c@",
        "key",
        "apikey=",
        "token: a1dummy",
        "password=",
        "Bearer ",
        "-----BEGIN PRIVATE KEY-----",
        "BEGIN ",
        "cat a ",
        "\"$(",
        "<<a ",
        "cd a;",
        "sh -c ",
        "\n",
    ];
    for piece in pieces.chunks(10) {
        let texts = piece
            .iter()
            .flat_map(|piece| [20_000, 200_000].map(|size| piece.repeat(size / piece.len())));
        let cases: Vec<_> = texts.map(|text| json!({"command": text})).collect();
        for (piece, fuel) in piece
            .iter()
            .zip(fuel("secret-guard", &json!({"case": cases})).chunks(2))
        {
            assert!(fuel[1] < fuel[0] * 11, "{piece:?} took {fuel:?}");
            // The budget for each byte, which the largest event must live on.
            assert!(
                fuel[1] / 200_000 < hookbox::Limits::default().fuel_per_byte,
                "{piece:?} took {fuel:?}"
            );
        }
    }
}

#[test]
fn a_hundred_rules_cost_little_more_than_one() {
    let rule = |number| json!({"id": format!("r{number}"), "args": "command", "pattern": format!(r"(?i)\btool{number}\s+\w+.*--force\b")});
    let case = |count: u32| {
        let steps = json!([{"command": "git status --short"}, {"command": "TOOL0 push -q --force", "expect": "block"}]);
        json!({"config": {"rules": Vec::from_iter((0..count).map(rule))}, "step": steps})
    };
    let fuel = fuel("rules", &json!({"case": [case(1), case(100)]}));
    assert!(fuel[2] < fuel[0] * 2 && fuel[3] < fuel[1] * 2, "{fuel:?}");
}
