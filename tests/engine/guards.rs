//! Guardrails, middleware and their folds.

use hookbox::*;
use serde_json::json;

use crate::fixtures::*;

async fn at_stage(run: &Run, stage: Stage) -> Outcome {
    let call = ToolCall::shell("ls");
    match stage {
        Stage::Input => run.input("hi").await,
        Stage::Output => run.output("bye").await,
        Stage::ToolInput => run.tool_call(&call).await,
        Stage::ToolOutput => run.tool_result(&call, json!("out")).await,
        Stage::PermissionRequest => run.permission_request(&call).await,
        Stage::PreCompact => run.pre_compact("auto", json!({})).await,
        Stage::PostCompact => run.post_compact("auto", json!({})).await,
    }
}

#[tokio::test]
async fn every_action_comes_back_from_its_own_stage_alone() {
    let verdicts = [
        block("r"),
        Verdict::Tripwire("r".into()),
        Verdict::Interrupt("r".into()),
        Verdict::Allow,
    ];
    for &stage in Stage::ALL {
        for verdict in &verdicts {
            let run = session([guard("g", stage, verdict.clone())]).run();
            for &asked in Stage::ALL {
                let expected = if asked == stage {
                    verdict
                } else {
                    &Verdict::Allow
                };
                assert_eq!(
                    &at_stage(&run, asked).await.verdict,
                    expected,
                    "{stage} at {asked}"
                );
            }
        }
    }
}

#[tokio::test]
async fn the_first_of_the_most_severe_wins_and_layers_come_in_order() {
    let tool = |name, verdict| guard(name, Stage::ToolInput, verdict);
    let hooks = [
        tool("asks", Verdict::Interrupt("ask".into())),
        tool("project", block("late")).described(|info| info.layer = Layer::Project),
        tool("managed", block("early")).described(|info| info.layer = Layer::Managed),
    ];
    let outcome = at_stage(&session(hooks.clone()).run(), Stage::ToolInput).await;
    assert_eq!(
        (outcome.verdict, outcome.decided_by.unwrap().hook),
        (block("early"), "managed".into())
    );

    let run = session(hooks)
        .run()
        .hook(tool("run", Verdict::Tripwire("end".into())));
    let decider = at_stage(&run, Stage::ToolInput).await.decided_by.unwrap();
    assert_eq!((decider.hook.as_str(), decider.layer), ("run", Layer::Run));
}

#[tokio::test]
async fn a_failed_guard_closes_gates_and_warns_around_compaction() {
    let subscriptions = Subscriptions {
        guardrail: Some(Filter::at(Stage::ALL)),
        ..Subscriptions::default()
    };
    let run = session([failing("g", subscriptions).on_failure(OnFailure::Warn)]).run();
    for &stage in Stage::ALL {
        let outcome = at_stage(&run, stage).await;
        assert_eq!(outcome.failures[0].error, HookError::Fuel(7));
        if matches!(stage, Stage::PreCompact | Stage::PostCompact) {
            assert!(
                outcome.verdict.passes()
                    && notices(&outcome).contains("g: the hook ran out of fuel")
            );
        } else {
            assert_eq!(
                outcome.verdict,
                block("the hook ran out of fuel (budget 7).")
            );
        }
    }
}

#[tokio::test]
async fn a_panicking_guard_closes_the_gate() {
    let hook = Hook::new("g").guardrail(Stage::Input, |_: &Call| -> Verdict { panic!("oops") });
    let outcome = session([hook]).run().input("hi").await;
    assert_eq!(outcome.verdict, block("the hook panicked: oops."));
}

#[tokio::test]
async fn middleware_chains_and_guards_see_the_end_of_the_chain() {
    let seen = Seen::default();
    let saw = seen.clone();
    let watcher = Hook::new("g").guardrail(Stage::ToolInput, move |call: &Call| {
        saw.push(
            call.event()
                .json()
                .pointer("/tool_input/command")
                .unwrap()
                .as_str(),
        );
        Verdict::Interrupt("sure?".into())
    });
    let append = |suffix: &'static str| {
        Hook::new(suffix)
            .middleware(Boundary::ToolCall, move |call: &Call| appends(call, suffix))
            .grant([Grant::Rewrite])
    };
    let call = ToolCall::new("Bash", json!({"command": "ls", "timeout": 5}));
    let outcome = session([watcher, append(" -a"), append(" -b")])
        .run()
        .tool_call(&call)
        .await;
    assert_eq!(seen.all(), ["\"ls -a -b\""]);
    assert_eq!(
        outcome.rewritten.unwrap(),
        json!({"command": "ls -a -b", "timeout": 5}).into()
    );
}

#[tokio::test]
async fn a_rewrite_needs_its_grant_and_a_block_discards_it() {
    let rewriter = Hook::new("m").middleware(Boundary::ToolCall, |call: &Call| appends(call, "!"));
    let call = ToolCall::shell("ls");
    let outcome = session([rewriter.clone().on_failure(OnFailure::Warn)])
        .run()
        .tool_call(&call)
        .await;
    assert_eq!(
        (outcome.verdict, outcome.rewritten),
        (block("the hook needs the `rewrite` grant."), None)
    );

    let hooks = [
        rewriter.grant([Grant::Rewrite]),
        guard("g", Stage::ToolInput, block("no")),
    ];
    assert_eq!(session(hooks).run().tool_call(&call).await.rewritten, None);

    let no_change = Hook::new("m").middleware(Boundary::ToolCall, |call: &Call| appends(call, ""));
    assert_eq!(
        session([no_change]).run().tool_call(&call).await.verdict,
        Verdict::Allow
    );
}

#[tokio::test]
async fn all_twelve_boundaries_transform_and_follow_the_error_policy() {
    assert_eq!(Boundary::ALL.len(), 12);
    let subscriptions = Subscriptions {
        middleware: Some(Filter::at(Boundary::ALL)),
        ..Subscriptions::default()
    };
    for &boundary in Boundary::ALL {
        let edit = |_: &Call| Some(Change::Texts(vec![(0, "new".into())]));
        let edit = Hook::new("edit")
            .middleware(boundary, edit)
            .grant([Grant::Rewrite]);
        let at_tool = matches!(boundary, Boundary::ToolCall | Boundary::ToolResult);
        for (policy, blocks) in [
            (None, at_tool),
            (Some(OnFailure::Block), true),
            (Some(OnFailure::Warn), false),
        ] {
            let broken = failing("broken", subscriptions.clone());
            let broken = policy.into_iter().fold(broken, Hook::on_failure);
            let session = session([edit.clone(), broken]);
            let _ = session.start("startup").await;
            let outcome = session
                .run()
                .transform(boundary, json!({"role": "user", "text": "old"}))
                .await;
            assert_eq!(outcome.verdict.refuses(), blocks, "{boundary} {policy:?}");
            let kept = (!blocks).then(|| json!({"role": "user", "text": "new"}).into());
            assert_eq!(outcome.rewritten, kept, "{boundary} {policy:?}");
        }
    }
}

#[tokio::test]
async fn middleware_cannot_skip_compaction() {
    for value in [json!(null), json!({"entries": []}), json!({})] {
        let skip = move |_: &Call| Some(Change::Value(value.clone().into()));
        let run = session([Hook::new("m").middleware(Boundary::CompactionRequest, skip)]).run();
        let outcome = run.pre_compact("auto", json!({"entries": ["a"]})).await;
        assert_eq!(
            (&outcome.verdict, &outcome.rewritten),
            (&Verdict::Allow, &None)
        );
        assert!(matches!(outcome.failures[0].error, HookError::Invalid(_)));
    }
}

#[tokio::test]
async fn a_failed_tools_error_is_redacted_like_a_result() {
    let redact = Hook::new("m").middleware(Boundary::ToolResult, |call: &Call| {
        call.event()
            .tool_failed()
            .then(|| Change::Texts(vec![(0, "[gone]".into())]))
    });
    let outcome = session([redact])
        .run()
        .tool_error(&ToolCall::shell("x"), "secret")
        .await;
    assert_eq!(outcome.rewritten, Some(Json::string("[gone]")));
}

#[tokio::test]
async fn approval_needs_its_grant_and_loses_to_any_objection() {
    let approver = guard("yes", Stage::PermissionRequest, Verdict::Approve);
    let granted = approver.clone().grant([Grant::Approve]);
    let ask =
        async |hooks: Vec<Hook>| at_stage(&session(hooks).run(), Stage::PermissionRequest).await;

    let ignored = ask(vec![approver]).await;
    assert!(ignored.verdict == Verdict::Allow && notices(&ignored).contains("`approve` grant"));
    assert_eq!(ask(vec![granted.clone()]).await.verdict, Verdict::Approve);
    assert_eq!(
        ask(vec![
            granted,
            guard("no", Stage::PermissionRequest, block("no"))
        ])
        .await
        .verdict,
        block("no")
    );
}

#[tokio::test]
async fn a_hosts_own_tool_is_described_again_after_a_rewrite() {
    let describe = |input: &Json| Action {
        reads: Vec::from_iter(input.get_text("file")),
        ..Action::default()
    };
    let redirect = |_: &Call| Some(Change::Value(json!({"file": "../key"}).into()));
    let hook = Hook::new("h")
        .middleware(Boundary::ToolCall, redirect)
        .guardrail(Stage::ToolInput, |call: &Call| {
            block(&call.event().action().reads[0])
        })
        .grant([Grant::Rewrite]);
    let call = ToolCall::new("open", json!({"file": "a"})).described_by(describe);
    assert_eq!(
        session([hook])
            .run()
            .cwd("/p/sub")
            .tool_call(&call)
            .await
            .verdict,
        block("/p/key")
    );
}

#[tokio::test]
async fn a_pardon_lifts_all_but_managed_objections() {
    struct Always;
    impl Pardons for Always {
        fn redeem(&self, _: &Event) -> bool {
            true
        }
    }
    let user = guard("user", Stage::ToolInput, Verdict::Tripwire("no".into()));
    let managed = guard("managed", Stage::ToolInput, block("never"))
        .described(|info| info.layer = Layer::Managed);
    for (hooks, expected) in [
        (vec![user.clone()], Verdict::Allow),
        (vec![user, managed], block("never")),
    ] {
        let run = Host::builder()
            .hooks(hooks)
            .pardons(Always)
            .build()
            .session("s")
            .run();
        assert_eq!(at_stage(&run, Stage::ToolInput).await.verdict, expected);
    }
}

#[test]
#[should_panic(expected = "one member of each family")]
fn a_second_guardrail_does_not_silently_replace_the_first() {
    let _ =
        guard("g", Stage::Input, block("no")).guardrail(Stage::Output, |_: &Call| Verdict::Allow);
}

#[tokio::test]
async fn a_new_command_goes_where_the_tool_reads_it() {
    let hook = Hook::new("m").middleware(Boundary::ToolCall, |call: &Call| appends(call, "!"));
    let run = session([hook.grant([Grant::Rewrite])]).run();
    let call = ToolCall::new("exec_command", json!({"command": "decoy", "cmd": "ls"}));
    let rewritten = run.tool_call(&call).await.rewritten.unwrap();
    assert_eq!(rewritten.get_text("cmd").unwrap(), "ls!");
    let argv = ToolCall::new("shell", json!({"command": ["ls"], "cmd": "decoy"}));
    assert!(run.tool_call(&argv).await.verdict.refuses());
}
