use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::model::Change;

const DENY: &str = r#"{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":"no"}}"#;
const ALLOW: &str = r#"{"hookSpecificOutput":{"permissionDecision":"allow"}}"#;
const REWRITE: &str =
    r#"{"hookSpecificOutput":{"permissionDecision":"allow","updatedInput":{"command":"ls"}}}"#;

fn read_as(agent: &str, event: &str, output: &str) -> Reply {
    let payload = r#"{"tool_name":"Bash","tool_input":{"command":"x"},"prompt":"p"}"#;
    Reply::read(
        &Event::parse(agent, payload, Some(event)).unwrap(),
        output,
        true,
    )
}

fn read(event: &str, output: &str) -> Reply {
    read_as("claude", event, output)
}

fn block(reason: &str) -> Verdict {
    Verdict::Block(reason.into())
}

#[test]
fn a_deny_survives_sloppy_output() {
    let outputs = [
        DENY.to_owned(),
        format!("\u{feff}{DENY}\r\n"),
        format!("Welcome to {{nvm}}, it's \"on\n{DENY}\ndone"),
        format!("[info] {DENY} ok"),
        format!("\x1b[0m{DENY}"),
        format!("[{DENY}]"),
        format!("{{}}\n{ALLOW}\n{DENY}\n{ALLOW}"),
        format!("{{\"level\":\"info\"}}{DENY}"),
        format!("{{\"truncated\": \n{DENY}"),
        r#"{"decision":"block","reason":"no","systemMessage":null,"extra":1}"#.into(),
        r#"{"decision":"DENY ","reason":"no"}"#.into(),
        r#"{"permissionDecision":"deny","permissionDecisionReason":"no"}"#.into(),
        r#"{"decision":"block","reason":"no","decision":"approve"}"#.into(),
        r#"{"decision":"block","reason":"no","hookSpecificOutput":7}"#.into(),
        r#"{"hookSpecificOutput":{"hookEventName":"Stop","decision":"block"},"reason":"no"}"#
            .into(),
        r#"{"hookSpecificOutput":{"decision":{"behavior":"deny","message":"no"}}}"#.into(),
        r#"{"decision":"block","reason":"no"#.into(),
        r#"{"decision":"block","reason":"no",}"#.into(),
        "{'decision': 'block', 'reason': 'no'}".into(),
        "{decision: block, reason: no}".into(),
        r#"{"Decision":"block","Reason":"no"}"#.into(),
        r#"hi {"hook_specific_output":{"permission_decision":"deny","reason":"no"}}"#.into(),
        r#"{\"decision\":\"block\",\"reason\":\"no\"}"#.into(),
        r#""{\"decision\":\"block\",\"reason\":\"no\"}""#.into(),
        "{\"a\":1\n\"decision\":\"block\"\n\"reason\":\"no\"}".into(),
        r#"{"hookSpecificOutput":{"decision":{"behavior":"deny","message":"no"},}}"#.into(),
    ];
    for output in outputs {
        assert_eq!(
            read("PreToolUse", &output).answer.verdict,
            block("no"),
            "{output}"
        );
    }
}

#[test]
fn a_quote_in_the_reason_is_reported_and_still_blocks() {
    let answer = read(
        "PreToolUse",
        r#"{"decision":"block","reason":"rm "a" is bad"}"#,
    )
    .answer;
    assert_eq!(answer.verdict, block(r#"rm "a" is bad"#));
    assert!(matches!(answer.failure, Some(HookError::Invalid(_))));
}

#[test]
fn what_is_quoted_inside_a_reply_decides_nothing() {
    let quoting = Json::object([("systemMessage", Json::string(DENY))]);
    assert_eq!(
        read("PreToolUse", quoting.as_str()).answer.verdict,
        Verdict::Allow
    );
    let echo =
        r#"{"session_id":"s","hook_event_name":"PreToolUse","tool_input":{"decision":"block"}}"#;
    let reply = read("PreToolUse", echo);
    assert_eq!((reply.answer, reply.warnings.len()), (Answer::default(), 0));
}

#[test]
fn an_approval_has_to_be_all_the_output() {
    assert_eq!(read("PreToolUse", ALLOW).answer.verdict, Verdict::Approve);
    let quoted = read("PreToolUse", &format!("checking\n{ALLOW}"));
    assert_eq!(
        (quoted.answer.verdict, quoted.warnings.len()),
        (Verdict::Allow, 1)
    );
    let misplaced = read("PreToolUse", r#"{"permissionDecision":"allow"}"#);
    assert_eq!(misplaced.answer.verdict, Verdict::Allow);
    let misspelt = read("PreToolUse", &ALLOW.to_lowercase());
    assert_eq!(
        (misspelt.answer.verdict, misspelt.warnings.len()),
        (Verdict::Allow, 1)
    );
}

#[test]
fn a_rewrite_needs_lines_of_its_own() {
    let rewrite = Some(Change::Value(Json::parse(r#"{"command":"ls"}"#).unwrap()));
    assert_eq!(
        read("PreToolUse", &format!("hello\n{REWRITE}"))
            .answer
            .change,
        rewrite
    );
    let inline = read("PreToolUse", &format!("running {REWRITE}")).answer;
    assert!(inline.change.is_none() && inline.verdict.refuses());
    let codex = read_as("codex", "PreToolUse", REWRITE).answer;
    assert_eq!((codex.change, codex.verdict), (rewrite, Verdict::Allow));
}

#[test]
fn a_broken_rewrite_does_not_let_the_old_value_through() {
    for (event, output) in [
        (
            "PreToolUse",
            r#"hi {"hookSpecificOutput":{"updatedInput":{"command":"a "b""}}}"#,
        ),
        (
            "PostToolUse",
            r#"{"hookSpecificOutput":{"updatedToolOutput":"a "b""}}"#,
        ),
    ] {
        assert!(read(event, output).answer.verdict.refuses(), "{output}");
    }
}

#[test]
fn other_decisions() {
    for (output, verdict) in [
        (
            r#"{"hookSpecificOutput":{"permissionDecision":"ask"}}"#,
            Verdict::Interrupt("".into()),
        ),
        (
            r#"{"continue":false,"stopReason":"over"}"#,
            Verdict::Tripwire("over".into()),
        ),
        (
            r#"{"hookSpecificOutput":{"decision":{"behavior":"deny","message":"m","interrupt":true}}}"#,
            Verdict::Tripwire("m".into()),
        ),
        (
            r#"{"continue":true,"suppressOutput":true,"decision":null}"#,
            Verdict::Allow,
        ),
    ] {
        let reply = read("PermissionRequest", output);
        assert_eq!(reply.answer.verdict, verdict);
        assert!(reply.warnings.is_empty() && reply.answer.failure.is_none());
    }
}

#[test]
fn garbage_and_unknown_decisions_are_failures() {
    for output in [
        "{",
        r#"{"a":}"#,
        r#"hi {"hookSpecificOutput":{"additionalContext":"a "b""}}"#,
        r#"{"decision":"reject"}"#,
        r#"{"continue":"no"}"#,
    ] {
        assert!(
            read("PreToolUse", output).answer.failure.is_some(),
            "{output}"
        );
    }
    let chatter = read("PreToolUse", "[info] all good");
    assert_eq!(
        (chatter.answer, chatter.aside),
        (Answer::default(), Some("[info] all good".into()))
    );
}

#[test]
fn fields_with_no_effect_are_named() {
    let output =
        r#"{"block":true,"hookSpecificOutput":{"sessionTitle":"t","additionalContext":"c"}}"#;
    let reply = read("SessionStart", output);
    assert_eq!(
        reply.warnings,
        [r#"hookbox does not act on "block", "sessionTitle" in its reply"#]
    );
    assert_eq!(reply.answer.context.instructions, ["c"]);
}

#[test]
fn a_document_stays_whole_whatever_examples_it_shows() {
    let document = "# Hooks\n{\"continue\": false}\nor {'decision': 'block'} and {\"a\":1}";
    let answer = read("SessionStart", document).answer;
    assert_eq!((answer.verdict, answer.failure), (Verdict::Allow, None));
    assert_eq!(answer.context.instructions, [document]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_noise_hides_a_deny(before in r#"[{}\[\]":,a\\ \né]{0,30}"#, after in r#"[{}\[\]":,a\\ \né]{0,30}"#) {
        let verdict = read("PreToolUse", &format!("{before}\n{DENY}\n{after}")).answer.verdict;
        prop_assert!(verdict.refuses());
    }
}
