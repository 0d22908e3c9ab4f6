use hookbox_sdk::{Value, json, testing};

use super::*;

fn compile(config: Value) -> Result<Rules> {
    Rules::new(serde_json::from_value(config)?)
}

/// The id of the rule that fires.
fn fired(rules: &Rules, event: Event) -> Option<String> {
    let verdict = rules.check(&event, Stage::ToolInput).unwrap();
    Some(verdict.reason()?.split(':').next()?.into())
}

#[test]
fn the_most_severe_rule_wins_and_then_the_first() {
    let rules = compile(json!({
        "rules": [{"id": "ask", "pattern": "npm", "action": "ask"}, {"id": "first", "args": "command", "pattern": "publish"}],
        "packs": [{"id": "pack", "rules": [
            {"id": "second", "pattern": "publish"},
            {"id": "wire", "pattern": "--force", "action": "tripwire", "reason": "No."},
        ]}],
    }))
    .unwrap();
    let check = |command| {
        rules
            .check(&testing::command(command), Stage::ToolInput)
            .unwrap()
    };
    assert_eq!(check("ls"), Verdict::Allow);
    assert!(matches!(check("npm test"), Verdict::Interrupt(_)));
    assert!(
        matches!(check("npm publish"), Verdict::Block(reason) if reason.starts_with("first: "))
    );
    assert_eq!(
        check("npm publish --force"),
        Verdict::tripwire("pack/wire: No.")
    );
}

#[test]
fn tools_and_arguments_narrow_a_rule() {
    let rules = compile(json!({"rules": [
        {"id": "sql", "tools": "mcp__db__.*", "args": ["queries.*.sql", "unsafe"], "pattern": "(?i)drop|^true$"},
        {"id": "web", "tools": ["WebFetch", "WebSearch | Agent"]},
        {"id": "push", "tools": "Bash", "args": "command", "pattern": "git push", "unless": "--dry-run"},
    ]}))
    .unwrap();
    let call = |tool, input| fired(&rules, testing::tool_call(tool, input));
    assert_eq!(
        call(
            "mcp__db__run",
            json!({"queries": [{"sql": "a"}, {"sql": ["Drop b"]}]})
        )
        .unwrap(),
        "sql"
    );
    assert_eq!(
        call("mcp__db__run", json!({"unsafe": true})).unwrap(),
        "sql"
    );
    assert_eq!(
        call(
            "mcp__db__run",
            json!({"queries": [{"note": "drop"}, "drop"]})
        ),
        None
    );
    assert_eq!(call("mcp__other__run", json!({"unsafe": true})), None);
    assert_eq!(call("spawn_agent", json!({})).unwrap(), "web");
    assert_eq!(call("WebFetcher", json!({})), None);
    assert_eq!(fired(&rules, testing::command("git push")).unwrap(), "push");
    assert_eq!(fired(&rules, testing::command("git push --dry-run")), None);
}

#[test]
fn the_prefilter_never_hides_a_match() {
    let patterns = [
        r"(?i)\bsTASK\b",
        r"\d{3}",
        "^$|^é",
        "ab|abc|b",
        r"a.{30}z",
        "(x|y)*z",
        "Ab",
        r"(?m)^rm\s",
    ];
    let texts = [
        "ſtas\u{212a}",
        "Stask",
        "a123",
        "é",
        "B",
        "xb",
        "z",
        "aB",
        "Ab",
        "ls\nrm x",
        &format!("a{:30}z", ""),
    ];
    for pattern in patterns {
        let rules = compile(
            json!({"rules": [{"id": "other", "pattern": "abq"}, {"id": "r", "pattern": pattern}]}),
        )
        .unwrap();
        for text in texts {
            let expected = Regex::new(pattern).unwrap().is_match(text);
            assert_eq!(
                fired(&rules, testing::command(text)).is_some(),
                expected,
                "{pattern} on {text}"
            );
        }
    }
}

#[test]
fn a_faulty_rule_is_refused_by_name() {
    for (rules, cause) in [
        (
            json!([{"id": "a", "pattern": "x"}, {"id": "a", "pattern": "y"}]),
            "rule `a`: another rule has the same id",
        ),
        (
            json!([{"id": "a", "pattern": "("}]),
            "rule `a`: the pattern `(` is faulty: unclosed group",
        ),
        (
            json!([{"id": "a", "tools": "(", "pattern": "x"}]),
            "rule `a`: the pattern `(` is faulty: unclosed group",
        ),
        (
            json!([{"id": "", "pattern": "x"}]),
            "rule ``: it needs an `id`",
        ),
        (json!([{"id": "a"}]), "rule `a`: it needs a `pattern`"),
        (
            json!([{"id": "a", "pattern": ""}]),
            "rule `a`: an empty pattern",
        ),
        (
            json!([{"id": "a", "pattern": "x", "args": "edits[0]"}]),
            "rule `a`: write the argument",
        ),
        (
            json!([{"id": "a", "pattern": "x", "action": "allow"}]),
            "unknown variant `allow`",
        ),
        (json!([{"id": "a", "regex": "x"}]), "unknown field `regex`"),
    ] {
        let error = compile(json!({"rules": rules})).err().unwrap().to_string();
        assert!(error.starts_with(cause), "{error}");
    }
}
