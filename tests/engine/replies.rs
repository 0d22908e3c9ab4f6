//! The exact replies, since each agent discards one that has a stray key.

use hookbox::*;
use serde_json::{Value, json};

use crate::fixtures::*;

async fn reply_to(payload: &str, hooks: impl IntoIterator<Item = Hook>) -> Value {
    let agent = if payload.starts_with("claude/") {
        Agent::Claude
    } else {
        Agent::Codex
    };
    let bytes = std::fs::read(format!(
        "{}/../tests/payloads/{payload}.json",
        env!("CARGO_MANIFEST_DIR")
    ))
    .unwrap();
    let (reply, _) = agent
        .dispatch(&session(hooks), &agent.parse(bytes, None).unwrap())
        .await;
    assert_eq!(reply.exit_code, 0);
    reply
        .json
        .map_or(Value::Null, |json| json.deserialize().unwrap())
}

fn pre_tool(mut fields: Value) -> Value {
    fields["hookEventName"] = "PreToolUse".into();
    json!({"hookSpecificOutput": fields})
}

#[tokio::test]
async fn a_tool_call_is_denied_asked_about_or_rewritten_in_each_agents_words() {
    let (claude, codex) = ("claude/PreToolUse.Bash", "codex/pre-tool-use.bash");
    let verdict = |verdict| [guard("g", Stage::ToolInput, verdict)];
    let deny = pre_tool(
        json!({"permissionDecision": "deny", "permissionDecisionReason": "hookbox: g: no"}),
    );
    for payload in [claude, codex] {
        assert_eq!(
            reply_to(payload, verdict(Verdict::Allow)).await,
            Value::Null
        );
        assert_eq!(reply_to(payload, verdict(block("no"))).await, deny);
    }

    let tripwire = || verdict(Verdict::Tripwire("no".into()));
    assert_eq!(reply_to(codex, tripwire()).await, deny);
    let ended = reply_to(claude, tripwire()).await;
    assert_eq!(
        (&ended["continue"], &ended["hookSpecificOutput"]),
        (&json!(false), &deny["hookSpecificOutput"])
    );

    let ask = || verdict(Verdict::Interrupt("sure?".into()));
    let asked = pre_tool(
        json!({"permissionDecision": "ask", "permissionDecisionReason": "hookbox: g: sure?"}),
    );
    assert_eq!(reply_to(claude, ask()).await, asked);
    for payload in [codex, "claude/PreSkillShellCommand"] {
        let refused = &reply_to(payload, ask()).await["hookSpecificOutput"];
        assert_eq!(refused["permissionDecision"], "deny");
        assert!(
            refused["permissionDecisionReason"]
                .as_str()
                .unwrap()
                .contains("needs a person's approval")
        );
    }

    let rewrite = || {
        [Hook::new("m")
            .middleware(Boundary::ToolCall, |call: &Call| appends(call, "!"))
            .grant([Grant::Rewrite])]
    };
    let input = json!({"command": "echo hello!", "description": "Print a greeting"});
    assert_eq!(
        reply_to(claude, rewrite()).await,
        pre_tool(json!({"updatedInput": input}))
    );
    let spelt_as_allow = pre_tool(
        json!({"permissionDecision": "allow", "updatedInput": {"command": "echo hello!"}}),
    );
    assert_eq!(reply_to(codex, rewrite()).await, spelt_as_allow);
    let unappliable = reply_to("claude/PreSkillShellCommand", rewrite()).await;
    assert_eq!(
        unappliable["hookSpecificOutput"]["permissionDecision"],
        "deny"
    );
}

#[tokio::test]
async fn permission_requests_get_a_decision_only_when_there_is_one() {
    for payload in ["claude/PermissionRequest", "codex/permission-request.bash"] {
        let decision = async |verdict| {
            let hook = guard("g", Stage::PermissionRequest, verdict).grant([Grant::Approve]);
            reply_to(payload, [hook]).await["hookSpecificOutput"]["decision"].clone()
        };
        assert_eq!(decision(Verdict::Allow).await, Value::Null);
        assert_eq!(decision(Verdict::Interrupt("?".into())).await, Value::Null);
        assert_eq!(
            decision(Verdict::Approve).await,
            json!({"behavior": "allow"})
        );
        assert_eq!(
            decision(block("no")).await,
            json!({"behavior": "deny", "message": "hookbox: g: no"})
        );
    }
}

#[tokio::test]
async fn a_blocked_result_is_withheld_in_the_tools_own_shape() {
    let withheld =
        async |payload| reply_to(payload, [guard("g", Stage::ToolOutput, block("no"))]).await;
    let output =
        async |payload| withheld(payload).await["hookSpecificOutput"]["updatedToolOutput"].clone();
    let reason = "hookbox: g: no";
    assert_eq!(
        output("claude/PostToolUse.Bash").await,
        json!({"stdout": reason, "stderr": "", "interrupted": false})
    );
    assert_eq!(
        output("claude/PostToolUse.Read").await["file"]["content"],
        reason
    );
    assert_eq!(
        output("claude/PostToolUse.mcp__demo__echo").await,
        json!([{"type": "text", "text": reason}])
    );
    let grep = output("claude/PostToolUse.Grep").await;
    assert_eq!(
        (&grep["mode"], &grep["content"]),
        (&json!("content"), &json!(reason))
    );
    assert_eq!(
        withheld("codex/post-tool-use.bash").await,
        json!({"decision": "block", "reason": reason})
    );
    assert!(
        withheld("claude/PostToolUseFailure").await["systemMessage"]
            .as_str()
            .unwrap()
            .contains("no way to withhold")
    );
}

#[tokio::test]
async fn a_replaced_result_takes_effect_whatever_its_shape() {
    let replaced =
        async |payload, change: Change| {
            reply_to(
                payload,
                [Hook::new("m")
                    .middleware(Boundary::ToolResult, move |_: &Call| Some(change.clone()))],
            )
            .await
        };
    let edit = || Change::Texts(vec![(0, "new".into())]);
    for change in [
        edit(),
        Change::Value(Json::string("new")),
        Change::Value(json!({"stdout": "new"}).into()),
    ] {
        let output = &replaced("claude/PostToolUse.Bash", change).await["hookSpecificOutput"]["updatedToolOutput"];
        assert_eq!(
            [&output["stdout"], &output["stderr"], &output["interrupted"]],
            [&json!("new"), &json!(""), &json!(false)]
        );
    }
    for payload in ["codex/post-tool-use.bash", "codex/post-tool-use.mcp"] {
        assert_eq!(
            replaced(payload, edit()).await,
            json!({"decision": "block", "reason": "new"})
        );
    }
    assert_eq!(
        replaced("codex/post-tool-use.bash", Change::Value(Json::string(""))).await["reason"],
        "(no output)"
    );
}

#[tokio::test]
async fn turns_prompts_and_compaction_use_the_keys_that_each_agent_reads() {
    for payload in ["claude/Stop", "codex/stop"] {
        assert_eq!(
            reply_to(payload, [insistent("h", "more")]).await,
            json!({"decision": "block", "reason": "hookbox: h: more"})
        );
        let halt = Hook::new("h").stop_hook(|_: &Call| StopDecision::Halt("enough".into()));
        assert_eq!(
            reply_to(payload, [halt]).await,
            json!({"continue": false, "stopReason": "hookbox: h: enough"})
        );
    }
    let blocked = json!({"decision": "block", "reason": "hookbox: g: no"});
    for payload in [
        "claude/UserPromptSubmit",
        "claude/UserPromptExpansion",
        "codex/user-prompt-submit",
    ] {
        assert_eq!(
            reply_to(payload, [guard("g", Stage::Input, block("no"))]).await,
            blocked
        );
    }
    let no_compaction = || [guard("g", Stage::PreCompact, block("no"))];
    assert_eq!(
        reply_to("claude/PreCompact", no_compaction()).await,
        blocked
    );
    let stopped = json!({"continue": false, "stopReason": "hookbox: g: no"});
    assert_eq!(
        reply_to("codex/pre-compact.auto", no_compaction()).await,
        stopped
    );
}

#[tokio::test]
async fn merged_context_fits_the_agents_limit() {
    for (count, length) in [(3, 4000), (200, 100)] {
        let injector = move |n| {
            Hook::new(format!("h{n}")).injector(Trigger::SessionStart, move |_: &Call| {
                Injection::instruction("x".repeat(length))
            })
        };
        for payload in ["claude/SessionStart.startup", "codex/session-start.startup"] {
            let reply = reply_to(payload, (0..count).map(injector)).await;
            let context = reply["hookSpecificOutput"]["additionalContext"]
                .as_str()
                .unwrap();
            assert!(
                context.len() <= 10_000 && context.contains("Read it from"),
                "{context}"
            );
            assert!(
                reply["systemMessage"]
                    .as_str()
                    .unwrap()
                    .contains("over the limit")
            );
        }
    }
}

#[tokio::test]
async fn a_hostile_name_and_reason_stay_text() {
    let reply = reply_to(
        "claude/UserPromptSubmit",
        [guard("a\nb", Stage::Input, block("\x1b[2J\"}"))],
    )
    .await;
    assert_eq!(reply["reason"], r#"hookbox: a\nb: \u{1b}[2J"}"#);
}

#[tokio::test]
async fn a_gate_is_guarded_even_if_its_event_has_an_unknown_name() {
    let call = json!({"hook_event_name": "preToolUse", "tool_name": "Bash", "tool_input": {"command": "ls"}});
    let event = Agent::Claude
        .parse(call.to_string(), Some("PreToolUse"))
        .unwrap();
    let session = session([guard("g", Stage::ToolInput, block("no"))]);
    let (reply, _) = Agent::Claude.dispatch(&session, &event).await;
    assert_eq!(
        reply.json.unwrap().deserialize::<Value>().unwrap(),
        pre_tool(
            json!({"permissionDecision": "deny", "permissionDecisionReason": "hookbox: g: no"})
        )
    );
}
