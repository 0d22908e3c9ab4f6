//! Shapes, matchers and command lines.

use hookbox::command::{Action, FileError, Format, HooksFile};
use hookbox::{DEFAULT_CONTEXT_LIMIT, Matcher};
use serde_json::json;

use super::{before_tool, context, limited};
use crate::fixtures::{command, file, parse, with};
use crate::mcp;

fn matches(matcher: &str, name: &str) -> bool {
    Matcher::new(matcher).unwrap().matches(name)
}

#[test]
fn p01_top_level_events_with_groups_async_and_a_limit() {
    let group = json!({"matcher": "Bash", "hooks": [with(command("x"), json!({"async": true}))]});
    let [entry] = &parse(&limited(0, json!({"PreToolUse": [group]}))).handlers[..] else {
        panic!()
    };
    assert_eq!(
        (
            entry.spec.matcher.as_deref(),
            entry.spec.is_async,
            entry.spec.context_limit
        ),
        (Some("Bash"), true, Some(0))
    );
}

#[test]
fn p02_bare_handlers_under_hooks_and_the_default_limit() {
    let file = parse(&json!({"hooks": {"Stop": [command("x"), mcp::handler("t", json!({}))]}}));
    assert!(matches!(
        (&file.handlers[0].spec.action, &file.handlers[1].spec.action),
        (Action::Shell(_), Action::McpTool { .. })
    ));
    assert_eq!(
        file.handlers[0]
            .spec
            .context_limit
            .unwrap_or(DEFAULT_CONTEXT_LIMIT),
        2500
    );
}

#[test]
fn p03_differs_a_misspelt_event_is_a_warning_that_names_it() {
    let file = parse(&file("PreToolUze", [command("x")]));
    assert!(
        file.warnings[0].message.contains("PreToolUze")
            && file.warnings[0].suggestion.contains("PreToolUse")
    );
}

#[test]
fn p04_truncated_json_is_an_error() {
    assert!(matches!(
        HooksFile::parse(r#"{"hooks": {"#, Format::Json),
        Err(FileError::Syntax { .. })
    ));
}

#[test]
fn p05_differs_each_bad_field_has_its_own_error_and_costs_one_handler() {
    let fields = [
        ("shell", json!(true)),
        ("timeout", json!(0)),
        ("type", json!("shell")),
        ("command", json!("")),
        ("additionalContextLimit", json!(-1)),
    ];
    for (key, value) in fields {
        let file = parse(&file(
            "Stop",
            [with(command("x"), json!({key: value})), command("y")],
        ));
        assert!(
            file.handlers.len() == 1 && file.skipped[0].message.contains(key),
            "{file:#?}"
        );
    }
}

#[test]
fn p06_names_joined_by_a_bar() {
    assert!(
        matches("Edit|Write", "Edit")
            && matches("Edit|Write", "Write")
            && !matches("Edit|Write", "Read")
    );
}

#[test]
fn p07_a_padded_name_is_trimmed() {
    assert!(matches("  Bash ", "Bash"));
}

#[test]
fn p08_no_matcher_or_a_star_matches_anything() {
    let file =
        parse(&json!({"PreToolUse": [command("a"), {"matcher": "*", "hooks": [command("b")]}]}));
    assert!(
        matches("*", "Anything")
            && file
                .handlers
                .iter()
                .map(|entry| entry.spec.matcher.is_none())
                .eq([true, true])
    );
}

#[test]
fn p09_an_anchored_regex_matches_the_whole_name() {
    assert!(
        matches("^mcp__.+__read$", "mcp__fs__read")
            && !matches("^mcp__.+__read$", "a_mcp__fs__read_all")
    );
}

#[test]
fn p10_an_unanchored_regex_matches_mid_name() {
    assert!(matches("fs.+ea", "mcp__fs__read"));
}

#[test]
fn p11_an_unbalanced_regex_is_refused_at_load() {
    let file = parse(&json!({"PreToolUse": [{"matcher": "(Bash", "hooks": [command("x")]}]}));
    assert!(file.handlers.is_empty() && file.skipped[0].message.contains("matcher"));
}

#[tokio::test]
async fn p12_quotes_and_backslashes_make_one_argument() {
    let (texts, _) = context(
        0,
        [
            command(r#"printf '<%s>' "a b""#),
            command(r"printf '<%s>' c\ d"),
        ],
    )
    .await;
    assert_eq!(texts, ["<a b>", "<c d>"]);
}

#[tokio::test]
async fn p13_differs_a_variable_is_expanded_unless_there_are_args() {
    let (texts, _) = context(
        0,
        [
            command("echo $HOME"),
            with(command("echo"), json!({"args": ["$HOME"]})),
        ],
    )
    .await;
    assert!(
        texts[0].ends_with("/home") && texts[1] == "$HOME",
        "{texts:?}"
    );
}

#[tokio::test]
async fn p14_differs_an_unclosed_quote_warns_at_load_and_fails_when_run() {
    assert!(
        parse(&file("PreToolUse", [command("echo 'open")])).warnings[0]
            .message
            .contains("unclosed")
    );
    assert!(
        before_tool(command("echo 'open")).await.failures[0]
            .error
            .never_ran()
    );
}
