//! The end of a turn.

use hookbox::*;
use serde_json::json;

use crate::fixtures::*;

fn messages(outcome: &Outcome) -> Vec<&str> {
    let Some(Ending::Continue(messages)) = &outcome.ending else {
        panic!("{outcome:#?}")
    };
    messages
        .iter()
        .map(|message| message.text.as_str())
        .collect()
}

async fn continuations(run: &Run) -> usize {
    for count in 0..10 {
        match run.stop("done").await.ending.unwrap() {
            Ending::Continue(_) => {}
            ending => {
                assert_eq!(ending, Ending::HookLimit);
                return count;
            }
        }
    }
    usize::MAX
}

#[tokio::test]
async fn the_cap_can_be_lifted_by_the_host_and_only_lowered_by_a_run() {
    let capped = |cap| {
        Host::builder()
            .hook(insistent("h", "more"))
            .max_stop_continuations(cap)
            .build()
            .session("s")
    };
    let default = session([insistent("h", "more")]);
    assert_eq!(continuations(&default.run()).await, 3);
    assert_eq!(
        continuations(&default.run().max_stop_continuations(9)).await,
        3
    );
    assert_eq!(
        continuations(&default.run().max_stop_continuations(1)).await,
        1
    );
    assert_eq!(continuations(&capped(None).run()).await, usize::MAX);

    let observed = capped(Some(0)).run().stop("done").await;
    assert_eq!(
        (observed.ending, observed.records.len()),
        (Some(Ending::HookLimit), 1)
    );
}

#[tokio::test]
async fn hooks_see_history_and_whether_the_turn_was_continued() {
    let once = Hook::new("h").stop_hook(|call: &Call| match call.event().stop_hook_active() {
        true => StopDecision::Stop,
        false => StopDecision::Continue {
            reason: call.history(1).unwrap().remove(0).text,
            steer: Some("then this".into()),
        },
    });
    let run = session([once])
        .with_history(vec![
            Message::new("user", "old"),
            Message::new("assistant", "new"),
        ])
        .run();
    assert_eq!(messages(&run.stop("done").await), ["new", "then this"]);
    assert_eq!(run.stop("done").await.ending, Some(Ending::Stop));
}

#[tokio::test]
async fn every_hook_is_asked_in_declared_order_and_halt_wins() {
    let hooks = [
        insistent("a", "first"),
        handler("b", on("Stop"), |_| says(block("second"))),
    ];
    assert_eq!(
        messages(&session(hooks.clone()).run().stop("").await),
        ["first", "second"]
    );

    let halt = handler("c", on("Stop"), |_| {
        says(Verdict::Tripwire("enough".into()))
    });
    let outcome = session(hooks).run().hook(halt).stop("").await;
    assert!(matches!(outcome.ending, Some(Ending::Halt(steer)) if steer.text == "enough"));
}

#[tokio::test]
async fn a_failure_never_continues() {
    let broken = failing(
        "broken",
        Subscriptions {
            stop_hook: true,
            ..Subscriptions::default()
        },
    );
    let exits = handler("exits", on("Stop"), |_| {
        HookError::Exit("status 1".into()).into()
    });
    let hooks =
        [broken, exits, insistent("mute", " ")].map(|hook| hook.on_failure(OnFailure::Block));
    let outcome = session(hooks).run().stop("").await;
    assert_eq!(
        (outcome.verdict, outcome.ending, outcome.failures.len()),
        (Verdict::Allow, Some(Ending::Stop), 3)
    );
}

#[tokio::test]
async fn steer_is_capped_in_number_and_size() {
    let outcome = session((0..10).map(|n| insistent(&format!("h{n}"), "x")))
        .run()
        .stop("")
        .await;
    assert_eq!(
        (messages(&outcome).len(), outcome.steer_rejected.len()),
        (8, 2)
    );

    let huge = |_: &Call| StopDecision::Continue {
        reason: "r".into(),
        steer: Some("x".repeat(64 << 10)),
    };
    let outcome = session([Hook::new("h").stop_hook(huge)])
        .run()
        .stop("")
        .await;
    assert_eq!(messages(&outcome), ["r"]);
    assert!(outcome.steer_rejected[0].text.contains("64 KiB"));
}

#[tokio::test]
async fn continuation_text_faces_input_guards_but_not_prompt_handlers() {
    let no_secrets = Hook::new("g").guardrail(Stage::Input, |call: &Call| {
        match call.event().message().unwrap() == "secret" {
            true => block("leak"),
            false => Verdict::Allow,
        }
    });
    let prompts = handler("prompts", on("UserPromptSubmit"), |_| says(block("typed")));
    let outcome = session([
        no_secrets,
        prompts,
        insistent("a", "secret"),
        insistent("b", "fine"),
    ])
    .run()
    .stop("")
    .await;
    assert_eq!(messages(&outcome), ["fine"]);
    assert_eq!(
        (
            outcome.steer_rejected[0].hook.as_str(),
            outcome.steer_rejected[0].text.as_str()
        ),
        ("a", "g: leak")
    );
    assert_eq!(outcome.verdict, Verdict::Allow);
}

#[tokio::test]
async fn an_agents_count_lasts_for_the_users_turn_across_processes() {
    let folder = tempfile::tempdir().unwrap();
    let send = async |name, fields| {
        let host = Host::builder()
            .hook(insistent("h", "more"))
            .sessions_folder(folder.path())
            .build();
        host.session("s").dispatch(event(name, fields)).await
    };
    let stop = async |turn: &str, active| {
        let outcome = send(
            "Stop",
            json!({"prompt_id": turn, "stop_hook_active": active}),
        )
        .await;
        matches!(outcome.ending, Some(Ending::Continue(_)))
    };
    for active in [false, true, true] {
        assert!(stop("1", active).await);
        let _ = send("PreToolUse", json!({"tool_name": "Read", "tool_input": {}})).await;
    }
    assert!(!stop("1", true).await && !stop("1", false).await && !stop("other", true).await);

    let subagent = send(
        "SubagentStop",
        json!({"agent_id": "a", "agent_type": "x", "stop_hook_active": true}),
    )
    .await;
    assert_eq!(messages(&subagent), ["more"]);
    assert_eq!(
        send(
            "SubagentStop",
            json!({"agent_id": "compaction", "agent_type": ""})
        )
        .await
        .ending,
        None
    );

    let _ = send("UserPromptSubmit", json!({"prompt": "next"})).await;
    assert!(
        stop("1", true).await
            && stop("1", true).await
            && stop("1", true).await
            && !stop("1", true).await
    );
    assert!(stop("2", false).await);
}

#[tokio::test]
async fn a_halt_stands_when_its_hooks_state_cannot_be_saved() {
    struct Halts;

    #[async_trait]
    impl StopHook for Halts {
        async fn decide(&self, call: &Call) -> Result<StopDecision, HookError> {
            call.state().await?.set("halted", "yes");
            let folder = call.session_folder().unwrap();
            std::fs::remove_dir_all(folder.parent().unwrap()).unwrap();
            Ok(StopDecision::Halt("enough".into()))
        }
    }

    let folder = tempfile::tempdir().unwrap();
    let hooks = [Hook::new("h").stop_hook(Halts), insistent("i", "more")];
    let host = Host::builder()
        .hooks(hooks)
        .sessions_folder(folder.path())
        .build();
    let outcome = host.session("s").run().stop("").await;
    assert!(matches!(outcome.failures[0].error, HookError::Storage(_)));
    assert!(matches!(outcome.ending, Some(Ending::Halt(_))));
}
