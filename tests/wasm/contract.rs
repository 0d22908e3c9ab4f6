//! The WIT and the manifest mean what they say.

use hookbox::{
    Ending, Event, Family, Grant, HookError, Message, Runtime, ToolCall, Verdict, inspect,
};
use serde_json::json;

use crate::guests::{PROBE_WASM, Subject, Wat, pinned, with_manifest};

/// Plain wit-bindgen, one interface, no manifest. See `tests/fixtures/plain`.
pub const WIT_0_1_0: &[u8] = include_bytes!("../fixtures/wit-0.1.0.wasm");

#[tokio::test]
async fn a_plugin_of_version_0_1_0_still_runs() {
    let inspection = inspect(WIT_0_1_0).unwrap();
    assert_eq!(
        (inspection.manifest, inspection.families),
        (None, vec![Family::Guardrail])
    );
    let subject = Subject::load(pinned(WIT_0_1_0.into())).await;
    assert_eq!(
        subject.ask("npm publish").await,
        "publishing is for the release job"
    );
    assert_eq!(subject.call("npm test").await.verdict, Verdict::Allow);
}

#[test]
fn the_outer_manifest_wins() {
    let nested = Wat {
        inner: r#"(@custom "hookbox-manifest" "name = 'inner'")"#,
        ..Wat::default()
    }
    .wasm();
    let name = |wasm: &[u8]| inspect(wasm).unwrap().manifest.unwrap().name;
    assert_eq!(name(&nested), "inner");
    assert_eq!(name(&with_manifest(&nested, "name = 'outer'")), "outer");
}

#[tokio::test]
async fn a_manifest_narrows_what_a_plugin_is_called_for() {
    let trap = Wat {
        check: "unreachable",
        ..Wat::default()
    }
    .wasm();
    let manifest = "name = 'narrow'\n[guardrail]\nstages = ['tool_input']\ntools = 'Write'";
    let run = Subject::load(pinned(with_manifest(&trap, manifest)))
        .await
        .0
        .run();
    assert_eq!(run.input("hello").await.records, []);
    assert_eq!(run.tool_call(&ToolCall::shell("ls")).await.records, []);
    let outcome = run
        .tool_call(&ToolCall::new("Write", json!({"file_path": "/a"})))
        .await;
    assert_eq!(outcome.failures[0].hook, "narrow");
}

#[tokio::test]
async fn the_getters_describe_the_event() {
    let subject = Subject::probe();
    let event = json!({
        "hook_event_name": "PreToolUse", "session_id": "s1", "cwd": "/p",
        "tool_name": "Bash", "tool_input": {"command": "describe"}, "extra": {"a/b": ["é"]},
    });
    let outcome = subject
        .0
        .dispatch(Event::parse("codex", event.to_string(), None).unwrap())
        .await;
    let expected = r#"("PreToolUse", "codex", Some("Bash"), Some("/p")) ("{\"command\":\"describe\"}", [], None, None) false"#;
    assert_eq!(outcome.verdict.reason(), Some(expected));
    let field = event.to_string().replace("describe", "field /extra/a~1b/0");
    let outcome = subject
        .0
        .dispatch(Event::parse("codex", field, None).unwrap())
        .await;
    assert_eq!(outcome.verdict.reason(), Some("\"é\""));
}

#[tokio::test]
async fn every_family_answers() {
    let plugin = pinned(PROBE_WASM.clone()).grant([Grant::History, Grant::Rewrite, Grant::Approve]);
    let Subject(session) = Subject::new(plugin.load(&Runtime::pooled()).await.unwrap());
    let subject = Subject(session.with_history(vec![
        Message::new("user", "first"),
        Message::new("user", "last"),
    ]));
    let run = subject.0.run();

    let context = run.turn().await.context;
    let texts: Vec<_> = context
        .iter()
        .map(|context| context.text.as_str())
        .collect();
    assert_eq!(
        texts,
        ["Trigger::SessionStart", "s1", "Trigger::FirstTurn", "s1"]
    );
    assert_eq!(run.turn().await.context[0].text, "Trigger::EveryTurn");

    assert_eq!(
        run.input("hello").await.verdict,
        Verdict::Block("Stage::Input".into())
    );
    assert_eq!(
        run.output("hello").await.verdict,
        Verdict::Block("Stage::Output".into())
    );
    assert_eq!(
        subject.call("interrupt").await.verdict,
        Verdict::Interrupt("asking".into())
    );
    assert_eq!(
        subject.call("tripwire").await.verdict,
        Verdict::Tripwire("tripped".into())
    );
    assert_eq!(
        run.permission_request(&ToolCall::shell("approve"))
            .await
            .verdict,
        Verdict::Approve
    );

    for order in ["change command", "change value", "change texts"] {
        let outcome = subject.call(order).await;
        assert_eq!(
            (outcome.verdict, outcome.rewritten),
            (Verdict::Allow, Some(json!({"command": "allow"}).into()))
        );
    }
    assert!(matches!(
        subject.call("change badly").await.failures[0].error,
        HookError::Invalid(_)
    ));

    assert!(
        matches!(run.stop("halt").await.ending, Some(Ending::Halt(steer)) if steer.text == "halted")
    );
}

#[tokio::test]
async fn a_stop_hook_reads_history_and_an_observer_keeps_state() {
    let manifest = "name = 'probe'\n[stop_hook]\n[observer]\n[guardrail]\nstages = ['tool_input']";
    let hook = pinned(with_manifest(&PROBE_WASM, manifest))
        .grant([Grant::History])
        .load(&Runtime::pooled())
        .await;
    let host = hookbox::Host::builder().hook(hook.unwrap()).build();
    let subject = Subject(host.session("s1").with_history(vec![
        Message::new("user", "first"),
        Message::new("user", "last"),
    ]));

    let run = subject.0.run();
    let Some(Ending::Continue(steer)) = run.stop("done").await.ending else {
        panic!("it should continue")
    };
    assert_eq!(
        steer
            .iter()
            .map(|steer| steer.text.as_str())
            .collect::<Vec<_>>(),
        ["go on", "last"]
    );
    assert_eq!(run.stop("done").await.ending, Some(Ending::Stop));

    let _ = subject
        .0
        .dispatch(Event::parse("claude", r#"{"hook_event_name":"Unheard"}"#, None).unwrap())
        .await;
    host.flush().await;
    assert_eq!(subject.ask("get observed").await, "Unheard");
}
