//! Every shape loads, and whatever does not is reported in its place.

use std::time::Duration;

use hookbox::catalog;
use hookbox::command::{
    Action, FileError, Finding, Format, HandlerSpec, HooksFile, OnFailure, Position,
};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::fixtures::{command, file, parse, with};

fn specs(file: &HooksFile) -> Vec<HandlerSpec> {
    file.handlers
        .iter()
        .map(|entry| entry.spec.clone())
        .collect()
}

fn read(text: &str) -> HooksFile {
    HooksFile::parse(text, Format::Json).unwrap()
}

#[track_caller]
fn assert_one(findings: &[Finding], words: &str) {
    assert!(
        matches!(findings, [finding] if finding.to_string().contains(words)),
        "expected {words:?} in {findings:#?}"
    );
}

#[test]
fn every_shape_gives_the_same_handler() {
    let handler = command("./guard.sh");
    let group = json!({"matcher": "Bash", "hooks": [handler]});
    let shapes = [
        json!({"$schema": "x", "permissions": {"allow": []}, "statusLine": command("line"), "hooks": {"PreToolUse": [group]}}),
        json!({"description": "a plugin", "hooks": {"PreToolUse": group}}),
        json!({"PreToolUse": [group], "mcpServers": {"db": {"command": "serve"}}}),
        json!({"hooks": {"PreToolUse": [with(handler.clone(), json!({"matcher": "Bash", "timeout": null}))]}}),
        json!({"PreToolUse": {"matcher": " Bash ", "hooks": handler}}),
    ];
    let toml = "model = 'x'\n[hooks.state.'a:b']\ntrusted_hash = 'sha256:0'\n[mcp_servers.db]\ncommand = 'serve'\n\
        [[hooks.PreToolUse]]\nmatcher = 'Bash'\n[[hooks.PreToolUse.hooks]]\ntype = 'command'\ncommand = './guard.sh'\n";
    let expected = HandlerSpec {
        matcher: Some("Bash".into()),
        ..HandlerSpec::new("PreToolUse", Action::Shell("./guard.sh".into()))
    };
    let texts = shapes
        .iter()
        .map(|shape| (format!("{shape:#}"), Format::Json))
        .chain([(toml.to_owned(), Format::Toml)]);
    for (text, format) in texts {
        for saved in [
            text.clone(),
            format!("\u{feff}{}\r\n\r\n", text.replace('\n', "\r\n")),
        ] {
            let file = HooksFile::parse(&saved, format).unwrap();
            assert_eq!(
                (specs(&file), file.skipped, file.warnings),
                (vec![expected.clone()], vec![], vec![]),
                "{saved}"
            );
        }
    }
}

#[test]
fn every_event_of_both_agents_loads_without_a_warning() {
    for kind in catalog::ALL {
        let file = parse(&file(kind.name, [command("true")]));
        assert_eq!(
            (file.handlers.len(), file.warnings),
            (1, vec![]),
            "{}",
            kind.name
        );
    }
}

#[test]
fn every_field_is_read() {
    let fields = json!({"args": ["a b"], "timeout": 1.5, "if": "Bash(git *)", "statusMessage": "Checking", "onFailure": "block", "additionalContextLimit": 0});
    let handlers = [
        with(command("node"), fields),
        with(command("x"), json!({"asyncRewake": true, "shell": "bash"})),
    ];
    let file = parse(&with(
        file("PreToolUse", handlers),
        json!({"additionalContextLimit": 7}),
    ));
    let first = HandlerSpec {
        condition: Some("Bash(git *)".into()),
        timeout: Duration::from_millis(1500),
        on_failure: OnFailure::Block,
        status_message: Some("Checking".into()),
        context_limit: Some(0),
        ..HandlerSpec::new(
            "PreToolUse",
            Action::Exec {
                program: "node".into(),
                args: vec!["a b".into()],
            },
        )
    };
    let second = HandlerSpec {
        is_async: true,
        context_limit: Some(7),
        ..HandlerSpec::new("PreToolUse", Action::Shell("x".into()))
    };
    assert_eq!(specs(&file), [first, second]);
    assert_eq!(file.handlers[1].spec.timeout, Duration::from_secs(600));
    assert_one(&file.warnings, "read as `async`");
}

#[test]
fn a_bad_entry_is_skipped_and_its_neighbours_load() {
    let bad = |fields| with(command("x"), fields);
    let cases = [
        (json!({"type": "prompt", "prompt": "ok?"}), "need a model"),
        (json!({"type": "agent", "prompt": "ok?"}), "need a model"),
        (
            json!({"type": "http", "url": "http://localhost"}),
            "`network` grant",
        ),
        (bad(json!({"type": "Comand"})), "did you mean `command`?"),
        (
            json!({"type": "mcp_tool", "server": "s"}),
            "`tool` is missing",
        ),
        (json!({"comand": "x"}), "`comand` should be `command`"),
        (json!("echo hi"), "must be an object"),
        (bad(json!({"timeout": "30"})), "without quotes"),
        (bad(json!({"timeout": -1})), "positive number"),
        (bad(json!({"async": "true"})), "true or false"),
        (bad(json!({"args": ["a", 1]})), "list of strings"),
        (
            bad(json!({"onFailure": "deny"})),
            r#""block" or "continue""#,
        ),
        (bad(json!({"shell": "powershell"})), "not supported"),
        (bad(json!({"command": "a\0b"})), "NUL"),
        (bad(json!({"if": "Bash(git *"})), "one rule"),
    ];
    for (entry, words) in cases {
        let file = parse(&file("PreToolUse", [command("a"), entry, command("b")]));
        assert_eq!(file.handlers.len(), 2, "{words}");
        assert_one(&file.skipped, words);
        assert_eq!(file.skipped[0].pointer, "/hooks/PreToolUse/0/hooks/1");
    }
}

#[test]
fn each_handler_in_a_bad_place_is_reported() {
    let two = json!([command("a"), command("b")]);
    let cases = [
        (
            json!({"hooks": {"PreToolUse": [{"matcher": "(?i)bash", "hooks": two}]}}),
            "matcher is invalid",
        ),
        (
            json!({"hooks": {"PreToolUse": [{"matcher": ["Edit"], "hooks": two}]}}),
            "must be a string",
        ),
        (
            json!({"hooks": {"Stop": [{"hook": two}]}}),
            "`hook` should be `hooks`",
        ),
        (
            json!({"Hooks": {"Stop": [{"hooks": two}]}}),
            "rename the key",
        ),
        (json!({"hooks": [{"hooks": two}]}), "under no event"),
        (two.clone(), "under no event"),
    ];
    for (shape, words) in cases {
        let file = parse(&shape);
        assert_eq!((file.handlers.len(), file.skipped.len()), (0, 2), "{shape}");
        assert_one(&file.skipped[1..], words);
    }
    assert_one(
        &parse(&json!({"hooks": "./hooks/more.json"})).skipped,
        "another file",
    );
    assert_one(&parse(&json!({"permissions": {}})).warnings, "no handlers");
}

#[test]
fn a_repeated_key_loses_nothing_silently() {
    let [a, b] = [command("a"), command("b")];
    for text in [
        format!(r#"{{"hooks": {{"Stop": [{a}], "Stop": [{b}]}}}}"#),
        format!(r#"{{"hooks": {{"Stop": [{a}]}}, "hooks": {{"Stop": [{b}]}}}}"#),
        format!(r#"{{"Stop": [{{"hooks": [{a}], "hook\u0073": [{b}]}}]}}"#),
    ] {
        let file = read(&text);
        assert_eq!(
            specs(&file),
            [HandlerSpec::new("Stop", Action::Shell("b".into()))]
        );
        assert_one(&file.skipped, "given again");
    }
    assert_one(
        &read(r#"{"Stop": [{"type": "command", "command": "a", "command": "b"}]}"#).warnings,
        "given again",
    );
    let emptied = read(&format!(
        r#"{{"Stop": [{{"hooks": [{a}], "hooks": null}}]}}"#
    ));
    assert_eq!((emptied.handlers.len(), emptied.skipped.len()), (0, 1));
}

#[test]
fn common_mistakes_warn_and_still_load() {
    let group = |event: &str, matcher: &str| json!({event: [{"matcher": matcher, "hooks": [command("x")]}]});
    let running = |line| file("PreToolUse", [command(line)]);
    let having = |fields| file("Stop", [with(command("x"), fields)]);
    let cases = [
        (
            having(json!({"timeout": 5000})),
            "if you meant milliseconds, write 5",
        ),
        (having(json!({"timout": 5})), "did you mean `timeout`?"),
        (having(json!({"if": "Bash"})), "never runs"),
        (having(json!({"onFailure": "block"})), "no effect"),
        (json!({"hooks": {"Stop": [{"command": "x"}]}}), "no `type`"),
        (
            json!({"hooks": {}, "Stop": [command("x")]}),
            "outside `hooks`",
        ),
        (group("Stop", "Bash"), "nothing to match"),
        (group("PreTooluse", "Bash"), "did you mean `PreToolUse`?"),
        (group("session_start", "*"), "did you mean `SessionStart`?"),
        (group("PreToolUse", "bash"), "write `Bash`"),
        (group("PreToolUse", "Edit|Wrtie"), "write `Write`"),
        (group("PreToolUse", "Bash."), "stray character"),
        (group("PreToolUse", "Ｂash"), "stray character"),
        (running("echo\u{a0}hi"), "non-breaking space"),
        (group("PreToolUse", "mcp__github"), "mcp__github__.*"),
        (group("PreToolUse", "Bash(git push)"), "permission rule"),
        (
            group("PreToolUse", r#"tool == "Edit" || tool == "Write""#),
            "matches everything",
        ),
        (group("SessionStart", "dev"), "startup"),
        (running("bash $CLAUDE_PROJECT_DIR/x.sh"), "unquoted"),
        (
            running(r#"prettier "$CLAUDE_FILE_PATH""#),
            "no agent sets `$CLAUDE_FILE_PATH`",
        ),
        (
            running("echo $(echo $TOOL_INPUT | jq .)"),
            "no agent sets `$TOOL_INPUT`",
        ),
        (
            running("node -e 'process.env.CLAUDE_TOOL_NAME'"),
            "no agent sets",
        ),
        (running("echo 'open"), "unclosed"),
        (running("echo BLOCKED; exit 1"), "exit 2 to block"),
    ];
    for (shape, words) in cases {
        let file = parse(&shape);
        assert_eq!((file.handlers.len(), file.skipped.len()), (1, 0), "{shape}");
        assert_one(&file.warnings, words);
    }
    assert_eq!(
        parse(&having(json!({"timeout": 1e300}))).handlers[0]
            .spec
            .timeout,
        HandlerSpec::MAX_TIMEOUT
    );
    assert_eq!(parse(&group("Stop", "Bash")).handlers[0].spec.matcher, None);
}

#[test]
fn sound_commands_get_no_warning() {
    for line in [
        r#""$CLAUDE_PROJECT_DIR"/x.sh"#,
        r#"D=$CLAUDE_PROJECT_DIR; [[ -d $CLAUDE_PROJECT_DIR ]] && "$D/x.sh""#,
        r#"FILE_PATH=$(jq -r .tool_input.file_path); fmt "$FILE_PATH""#,
        r#"jq -r .tool_input.file_path | { read -r file; fmt "$file"; }"#,
        r#"echo 'export A=1' >> "$CLAUDE_ENV_FILE""#,
    ] {
        assert_eq!(
            parse(&file("SessionStart", [command(line)])).warnings,
            [],
            "{line}"
        );
    }
}

#[test]
fn handlers_that_differ_only_in_their_rule_are_both_kept() {
    let ruled = |rule| with(command("python3 hooks/review.py"), json!({"if": rule}));
    let file = parse(&file(
        "PostToolUse",
        [
            ruled("Bash(git push *)"),
            ruled("Bash(git commit *)"),
            ruled("Bash(git push *)"),
        ],
    ));
    assert_eq!(
        file.handlers
            .iter()
            .map(|entry| &entry.name)
            .collect::<Vec<_>>(),
        ["review", "review.2", "review.3"]
    );
    assert_one(&file.warnings, "repeats the handler");
}

#[test]
fn positions_count_lines_and_characters() {
    let padding = "é".repeat(300);
    let json = read(&format!(
        "\u{feff}{{\r\n\"{padding}\": 1, \"Stop\": [7,\n  {}]}}",
        command("x")
    ));
    assert_eq!(
        json.skipped[0].position,
        Position {
            line: 2,
            column: 17 + 300
        }
    );
    assert_eq!(json.handlers[0].position, Position { line: 3, column: 3 });

    let toml = "[[hooks.Stop]]\n\n[[hooks.Stop.hooks]]\ntype = 'command'\ncommand = 'x'\ntimeout = 5_000\n";
    let toml = HooksFile::parse(toml, Format::Toml).unwrap();
    assert_eq!(
        (toml.handlers[0].position.line, toml.warnings[0].position),
        (
            3,
            Position {
                line: 6,
                column: 11
            }
        )
    );
}

#[test]
fn an_unreadable_file_names_its_cause() {
    let deep = "[".repeat(100_000) + &"]".repeat(100_000);
    let many = file("Stop", vec![json!(1); 10_001]).to_string();
    let cases: [(&[u8], _, _); 11] = [
        (
            b"{\n  // off\n}",
            Format::Json,
            "line 2, column 3: JSON has no comments",
        ),
        (
            b"{\"Stop\": [1,\n]}",
            Format::Json,
            "line 2, column 1: JSON allows no trailing comma",
        ),
        (b"{\"a\": 1,}", Format::Json, "trailing comma"),
        (b" \n", Format::Json, "empty"),
        (b"{} {}", Format::Json, "trailing characters"),
        (b"\xff\xfe{\0}\0", Format::Json, "UTF-8"),
        (deep.as_bytes(), Format::Json, "deeper than the limit"),
        (many.as_bytes(), Format::Json, "more entries than the limit"),
        (&vec![b' '; 5 << 20], Format::Json, "larger than the limit"),
        (b"[hooks]\na = 1\na = 2", Format::Toml, "line 3"),
        (&[b"a = ", deep.as_bytes()].concat(), Format::Toml, "line 1"),
    ];
    for (text, format, words) in cases {
        let error = HooksFile::parse(text, format).unwrap_err().to_string();
        assert!(error.contains(words), "expected {words:?} in {error:?}");
    }
    assert!(matches!(
        HooksFile::read("/dev/zero".as_ref()),
        Err(FileError::TooLarge)
    ));
}

/// Documents made of the right keys in any arrangement, with handlers at some leaves.
fn documents() -> impl Strategy<Value = Value> {
    let leaf = prop::sample::select(vec![
        command("marked"),
        command("marked"),
        json!(null),
        json!("Bash"),
        json!(1),
    ]);
    let key = || {
        prop::sample::select(vec![
            "hooks",
            "hooks",
            "Stop",
            "PreToolUse",
            "matcher",
            "state",
            "odd",
        ])
    };
    leaf.prop_recursive(5, 40, 3, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec((key(), inner), 0..3).prop_map(Value::from_iter),
        ]
    })
}

fn pointers_of_handlers(value: &Value, pointer: String, found: &mut Vec<String>) {
    match value {
        _ if value["command"] == "marked" => found.push(pointer),
        Value::Array(items) => items.iter().enumerate().for_each(|(index, item)| {
            pointers_of_handlers(item, format!("{pointer}/{index}"), found)
        }),
        Value::Object(fields) => fields.iter().for_each(|(key, field)| {
            pointers_of_handlers(field, format!("{pointer}/{key}"), found)
        }),
        _ => {}
    }
}

proptest! {
    #![proptest_config(Config { cases: 1000, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() })]

    #[test]
    fn each_handler_under_hooks_is_loaded_or_skipped_once(hooks in documents()) {
        let document = json!({"hooks": hooks});
        let (file, mut expected) = (parse(&document), Vec::new());
        pointers_of_handlers(&document, String::new(), &mut expected);
        let seen: Vec<_> = file.handlers.iter().map(|entry| &entry.pointer).chain(file.skipped.iter().map(|finding| &finding.pointer)).collect();
        for pointer in expected {
            prop_assert_eq!(seen.iter().filter(|seen| ***seen == pointer).count(), 1, "{} in {}", pointer, document);
        }
    }

    #[test]
    fn no_command_text_stops_the_reader(line in r#"x[ab $(){}<>|&;'"`\\\n#~=é\[\]-]{0,40}"#) {
        prop_assert_eq!(parse(&file("Stop", [command(&line)])).handlers.len(), 1);
    }
}
