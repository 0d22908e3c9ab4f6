//! Rewrites, blocks, stops and MCP tools.

use hookbox::{Ending, HookError, ToolCall, Verdict};
use serde_json::{Value, json};

use super::{before_tool, specific, start};
use crate::fixtures::{command, replying};
use crate::mcp;
use crate::support::World;

#[tokio::test]
async fn p22_a_rewrite_replaces_the_whole_input() {
    let outcome = before_tool(replying(specific(
        "PreToolUse",
        json!({"updatedInput": {"command": "pwd"}}),
    )))
    .await;
    assert_eq!(
        outcome.rewritten.unwrap().deserialize::<Value>().unwrap(),
        json!({"command": "pwd"})
    );
}

#[tokio::test]
async fn p23_exit_2_blocks_the_tool_with_stderr_as_the_reason() {
    assert_eq!(
        before_tool(command("echo not that >&2; exit 2"))
            .await
            .verdict,
        Verdict::Block("not that".into())
    );
}

#[tokio::test]
async fn p24_a_block_after_the_tool_withholds_its_result() {
    let (world, call) = (World::new(), ToolCall::shell("ls"));
    let run = start(
        &world,
        "PostToolUse",
        [replying(json!({"decision": "block", "reason": "leaks"}))],
    );
    assert_eq!(run.tool_call(&call).await.verdict, Verdict::Allow);
    assert_eq!(
        run.tool_result(&call, json!("listing")).await.verdict,
        Verdict::Block("leaks".into())
    );
}

#[tokio::test]
async fn p25_an_insistent_stop_handler_gets_four_turns() {
    let world = World::new();
    let run = start(&world, "Stop", [command("echo again >&2; exit 2")]);
    for _ in 0..3 {
        assert!(matches!(
            run.stop("done").await.ending,
            Some(Ending::Continue(_))
        ));
    }
    assert_eq!(run.stop("done").await.ending, Some(Ending::HookLimit));
}

#[tokio::test]
async fn p26_continue_false_outranks_another_handlers_block() {
    let world = World::new();
    let run = start(
        &world,
        "Stop",
        [
            command("echo again >&2; exit 2"),
            replying(json!({"continue": false})),
        ],
    );
    assert!(matches!(
        run.stop("done").await.ending,
        Some(Ending::Halt(_))
    ));
}

#[tokio::test]
async fn p27_a_silent_stop_handler_lets_the_turn_end() {
    let outcome = start(&World::new(), "Stop", [command("true")])
        .stop("done")
        .await;
    assert_eq!(
        (outcome.ending, outcome.records.len(), outcome.failures),
        (Some(Ending::Stop), 1, vec![])
    );
}

#[tokio::test]
async fn p33_an_mcp_tool_gets_its_templates_filled_and_can_rewrite() {
    let reply = specific(
        "PreToolUse",
        json!({"updatedInput": {"command": "nice ${tool_input.command}"}}),
    );
    let (outcome, calls) = mcp::ask(
        mcp::handler(
            "say",
            json!({"event": "${hook_event_name}", "reply": reply}),
        ),
        "make",
    )
    .await;
    assert_eq!((calls.len(), &calls[0]["event"]), (1, &json!("PreToolUse")));
    assert_eq!(
        outcome.rewritten.unwrap().get_text("command").unwrap(),
        "nice make"
    );
}

#[tokio::test]
async fn p34_an_mcp_error_warns() {
    let (outcome, _) = mcp::ask(mcp::handler("fail", json!({})), "ls").await;
    assert!(
        outcome.verdict == Verdict::Allow
            && matches!(outcome.failures[0].error, HookError::Reported(_))
    );
}
