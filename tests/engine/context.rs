//! Injectors, the context queue, spilling and redaction.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use hookbox::*;
use serde_json::json;

use crate::fixtures::*;

fn injector(name: &'static str, on: impl Into<InjectorFilter>) -> Hook {
    Hook::new(name).injector(on, move |_: &Call| Injection::instruction(name))
}

fn injectors() -> [Hook; 5] {
    let on_deploy = InjectorFilter {
        triggers: vec![Trigger::OnInput],
        input: Some(Pattern::new(r"\bdeploy").unwrap()),
    };
    [
        injector("session", Trigger::SessionStart),
        injector("subagent", Trigger::SubagentStart),
        injector("first", Trigger::FirstTurn),
        injector("matching", on_deploy),
        injector("every", Trigger::EveryTurn),
    ]
}

#[tokio::test]
async fn triggers_fire_for_an_embedder() {
    let session = session(injectors());
    let run = session.run();
    assert!(run.input("please deploy").await.context.is_empty());
    assert_eq!(
        texts(&run.turn().await),
        ["session", "first", "matching", "every"]
    );
    assert_eq!(texts(&run.turn().await), ["matching", "every"]);

    let mut child = session.run();
    let _ = child.start_subagent("a1", "explorer").await;
    assert_eq!(texts(&run.turn().await), ["matching", "every"]);
    assert_eq!(texts(&child.turn().await), ["subagent", "first", "every"]);
}

#[tokio::test]
async fn triggers_fire_for_an_agent_and_a_blocked_prompt_is_no_first_turn() {
    let gate = Hook::new("g").guardrail(Stage::Input, |call: &Call| {
        match call.event().message().unwrap() == "bad" {
            true => block("no"),
            false => Verdict::Allow,
        }
    });
    let session = session(injectors().into_iter().chain([gate]));
    let prompt = async |text| {
        session
            .dispatch(event("UserPromptSubmit", json!({"prompt": text})))
            .await
    };
    assert_eq!(
        texts(&session.dispatch(event("SessionStart", json!({}))).await),
        ["session"]
    );
    assert!(prompt("bad").await.context.is_empty());
    assert_eq!(texts(&prompt("hello").await), ["first", "every"]);
    assert_eq!(texts(&prompt("deploy").await), ["matching", "every"]);
}

#[tokio::test]
async fn context_waits_for_its_own_session_and_a_block_discards_it() {
    let hook = handler("h", on("PreToolUse"), |call| match call.event().command() {
        Some("bad") => Answer {
            verdict: block("no"),
            ..adds("bad")
        },
        command => adds(command.unwrap()),
    });
    let host = Host::builder().hook(hook).build();
    let (own, other) = (host.session("a").run(), host.session("b").run());
    for command in ["one", "bad", "two"] {
        let _ = own.tool_call(&ToolCall::shell(command)).await;
    }
    assert!(other.turn().await.context.is_empty());
    assert_eq!(texts(&own.turn().await), ["one", "two"]);
    assert!(own.turn().await.context.is_empty());
}

#[tokio::test]
async fn context_over_the_limit_spills_to_a_private_file() {
    let long = |tokens| {
        Hook::new("h")
            .injector(Trigger::EveryTurn, |_: &Call| {
                Injection::instruction("é".repeat(40))
            })
            .context_limit(tokens)
    };
    for (tokens, run_tokens) in [(10, 0), (0, 0), (10, 99)] {
        let outcome = session([long(tokens)])
            .run()
            .context_limit(run_tokens)
            .turn()
            .await;
        assert_eq!(texts(&outcome), ["é".repeat(40)]);
    }
    for (tokens, run_tokens) in [(9, 0), (0, 9), (9, 99)] {
        let session = session([long(tokens)]);
        let outcome = session.run().context_limit(run_tokens).turn().await;
        let path = std::path::PathBuf::from(texts(&outcome)[0].rsplit(' ').next().unwrap());
        assert_eq!(fs::read_to_string(&path).unwrap(), "é".repeat(40));
        assert_eq!(
            fs::metadata(path.parent().unwrap())
                .unwrap()
                .permissions()
                .mode()
                & 0o077,
            0
        );
        assert!(notices(&outcome).contains("over the limit"));
        let _ = session.close().await;
        assert!(!path.exists());
    }
}

#[tokio::test]
async fn the_redactor_covers_all_that_hooks_say() {
    const SECRET: &str = "hunter2";
    let chatty = |event| {
        handler("h", on(event), |call| {
            call.log(SECRET);
            call.warn(SECRET);
            Answer {
                verdict: Verdict::Interrupt(SECRET.into()),
                change: Some(Change::Value(json!({"out": SECRET}).into())),
                context: Injection {
                    instructions: vec![SECRET.into()],
                    blocks: vec![ContextBlock {
                        title: SECRET.into(),
                        text: SECRET.into(),
                    }],
                },
                message: Some(SECRET.into()),
                stop: StopDecision::Continue {
                    reason: SECRET.into(),
                    steer: Some(SECRET.into()),
                },
                failure: Some(HookError::Exit(SECRET.into())),
            }
        })
    };
    let host = Host::builder()
        .hooks([chatty("PostToolUse"), chatty("Stop")])
        .redactor(|text| text.replace(SECRET, "***"))
        .build();
    let run = host.session("s").run();
    let outcomes = [
        run.tool_result(&ToolCall::shell("ls"), json!("x")).await,
        run.stop("").await,
        run.turn().await,
    ];
    for outcome in outcomes {
        let all = serde_json::to_string(&outcome).unwrap();
        assert!(all.contains("***") && !all.contains(SECRET), "{all}");
    }
}
