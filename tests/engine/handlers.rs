//! How the answers of `hooks.json` handlers combine.

use hookbox::*;

use crate::fixtures::*;

fn rewriter(name: &'static str, event: &str, verdict: Verdict) -> Hook {
    let answer = move |call: &Call| Answer {
        change: appends(call, name),
        ..says(verdict.clone())
    };
    handler(name, on(event), answer).grant([Grant::Rewrite, Grant::Approve])
}

async fn pre_tool(hooks: impl IntoIterator<Item = Hook>) -> Outcome {
    session(hooks).run().tool_call(&ToolCall::shell("ls")).await
}

#[tokio::test]
async fn each_rewrite_is_applied_once_in_declared_order() {
    let silent = handler("silent", on("PreToolUse"), |_| Answer::default());
    let hooks = [
        rewriter(" a", "PreToolUse", Verdict::Allow),
        silent,
        rewriter(" b", "PreToolUse", Verdict::Allow),
    ];
    let outcome = pre_tool(hooks).await;
    assert_eq!(command(&outcome).unwrap(), "ls a b");
    assert!(notices(&outcome).starts_with(" a: its second rewrite was not applied"));
}

#[tokio::test]
async fn a_deny_of_any_value_counts() {
    for hated in ["ls", "ls a"] {
        let answer = move |call: &Call| {
            says(if call.event().command() == Some(hated) {
                block("no")
            } else {
                Verdict::Allow
            })
        };
        let hooks = [
            handler("deny", on("PreToolUse"), answer),
            rewriter(" a", "PreToolUse", Verdict::Allow),
        ];
        assert_eq!(pre_tool(hooks).await.verdict, block("no"), "{hated}");
    }
}

#[tokio::test]
async fn a_handler_that_applies_only_to_the_new_value_is_asked() {
    struct OnlyRewritten;
    #[async_trait]
    impl Handler for OnlyRewritten {
        fn applies(&self, event: &Event) -> bool {
            event.command() == Some("ls a")
        }
        async fn handle(&self, _: &Call) -> Answer {
            says(block("no"))
        }
    }
    let hooks = [
        Hook::new("if").handler(on("PreToolUse"), OnlyRewritten),
        rewriter(" a", "PreToolUse", Verdict::Allow),
    ];
    assert_eq!(pre_tool(hooks).await.verdict, block("no"));
}

#[tokio::test]
async fn an_approval_holds_only_for_the_value_that_runs() {
    assert_eq!(
        pre_tool([rewriter(" a", "PreToolUse", Verdict::Approve)])
            .await
            .verdict,
        Verdict::Approve
    );

    let hooks = [
        rewriter(" a", "PreToolUse", Verdict::Approve),
        rewriter(" b", "PreToolUse", Verdict::Allow),
    ];
    assert_eq!(pre_tool(hooks).await.verdict, Verdict::Allow);

    let only_ls = |call: &Call| {
        says(if call.event().command() == Some("ls") {
            Verdict::Approve
        } else {
            Verdict::Allow
        })
    };
    let only_ls = handler("yes", on("PreToolUse"), only_ls).grant([Grant::Approve]);
    assert_eq!(
        pre_tool([only_ls, rewriter(" a", "PreToolUse", Verdict::Allow)])
            .await
            .verdict,
        Verdict::Allow
    );
}

#[tokio::test]
async fn a_rewrite_on_a_permission_request_faces_the_tools_guards() {
    let hooks = [
        rewriter("; evil", "PermissionRequest", Verdict::Approve),
        guard("g", Stage::ToolInput, block("no")),
    ];
    let outcome = session(hooks)
        .run()
        .permission_request(&ToolCall::shell("ls"))
        .await;
    assert_eq!(outcome.verdict, block("no"));
}

#[tokio::test]
async fn a_rewrite_on_a_permission_request_faces_the_tools_handlers() {
    let objects = handler("h", on("PreToolUse"), |call| {
        let event = call.event();
        let name = event.json().get_text("hook_event_name").unwrap();
        says(block(&format!("{name} {}", event.command().unwrap())))
    });
    let rewrites = rewriter("; evil", "PermissionRequest", Verdict::Approve);
    let call = ToolCall::shell("ls");

    let run = session([rewrites, objects.clone()]).run();
    let outcome = run.permission_request(&call).await;
    assert_eq!(outcome.verdict, block("PreToolUse ls; evil"));

    let outcome = session([objects]).run().permission_request(&call).await;
    assert!(outcome.verdict.passes() && outcome.records.is_empty());
}

#[tokio::test]
async fn a_handlers_own_failure_warns_but_one_that_never_ran_blocks_tools() {
    let exits = handler("h", on("PreToolUse"), |_| {
        HookError::Exit("status 1".into()).into()
    });
    let warned = pre_tool([exits.clone()]).await;
    assert!(warned.verdict.passes() && notices(&warned).contains("status 1"));
    assert!(
        pre_tool([exits.on_failure(OnFailure::Block)])
            .await
            .verdict
            .refuses()
    );

    let edited = |event| {
        handler("h", on(event), |_| {
            HookError::Modified("x.sh".into()).into()
        })
    };
    assert!(pre_tool([edited("PreToolUse")]).await.verdict.refuses());
    let run = session([edited("UserPromptSubmit")]).run();
    let (first, second) = (run.input("a").await, run.input("b").await);
    assert!(first.verdict.passes() && notices(&first).contains("x.sh"));
    assert_eq!((second.notices.len(), second.failures.len()), (0, 1));
}

#[tokio::test]
async fn a_failure_loses_no_deny() {
    let answer = |_: &Call| Answer {
        failure: Some(HookError::Exit("status 1".into())),
        ..says(block("no"))
    };
    assert_eq!(
        pre_tool([handler("h", on("PreToolUse"), answer)])
            .await
            .verdict,
        block("no")
    );
}

#[tokio::test]
async fn a_block_where_none_is_possible_is_shown_to_the_user() {
    let outcome = session([handler("h", on("SessionStart"), |_| says(block("no node")))])
        .start("startup")
        .await;
    assert_eq!(
        (&outcome.verdict, notices(&outcome)),
        (&Verdict::Allow, "h: no node".into())
    );
}

#[tokio::test]
async fn a_tools_guard_cannot_approve_a_rewritten_permission_request() {
    let hooks = [
        rewriter(" a", "PermissionRequest", Verdict::Allow),
        guard("g", Stage::ToolInput, Verdict::Approve).grant([Grant::Approve]),
    ];
    let outcome = session(hooks)
        .run()
        .permission_request(&ToolCall::shell("ls"))
        .await;
    assert_eq!(outcome.verdict, Verdict::Allow);
}

#[tokio::test]
async fn a_failure_that_the_agent_would_not_show_comes_with_the_next_event() {
    let session = session([handler("h", on("Notification"), |_| {
        HookError::Exit("status 1".into()).into()
    })]);
    let send = |name| session.dispatch(event(name, serde_json::json!({})));
    let _ = send("Notification").await;
    assert!(notices(&send("Stop").await).contains("status 1"));
    assert_eq!(notices(&send("Stop").await), "");
}
