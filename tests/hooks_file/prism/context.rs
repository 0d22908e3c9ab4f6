//! Context and its limits.

use hookbox::{ToolCall, Verdict};
use serde_json::{Value, json};

use super::{context, limited, next_request, specific, start};
use crate::fixtures::{approved, command, file, host, replying, session, with};
use crate::support::World;

fn adding(text: &str) -> Value {
    replying(specific(
        "UserPromptSubmit",
        json!({"additionalContext": text}),
    ))
}

#[tokio::test]
async fn p18_long_context_is_saved_whole_and_short_context_stays() {
    let long = "long text ".repeat(5).trim().to_owned();
    let (texts, files) = context(2, [adding(""), adding(&long), adding("short")]).await;
    assert!(
        texts.len() == 2 && texts[1] == "short" && files.len() == 1 && files[0].1.trim() == long,
        "{texts:?} {files:?}"
    );
}

#[tokio::test]
async fn p19_a_handlers_limit_outranks_the_files_both_ways() {
    assert_eq!(
        context(1, [limited(0, adding("twelve chars"))]).await.0,
        ["twelve chars"]
    );
    assert_eq!(
        context(100, [limited(1, adding("twelve chars"))])
            .await
            .1
            .len(),
        1
    );
}

#[tokio::test]
async fn p20_text_under_the_limit_or_with_none_is_inline() {
    let long = "a".repeat(20_000);
    assert_eq!(context(100, [adding("short")]).await.0, ["short"]);
    assert_eq!(context(0, [adding(&long)]).await.0, [long]);
}

#[tokio::test]
async fn p21_twelve_characters_are_three_tokens() {
    assert_eq!(context(3, [adding("twelve chars")]).await.1.len(), 0);
    assert_eq!(context(3, [adding("thirteen char")]).await.1.len(), 1);
}

#[tokio::test]
async fn p28_a_prompts_context_is_in_one_request_alone() {
    let world = World::new();
    let session = session(
        &world,
        approved(&world, &file("UserPromptSubmit", [adding("note")])),
    );
    let first = session.run();
    let _ = first.input("hello").await;
    assert_eq!(
        (
            next_request(&first).await,
            next_request(&session.run()).await
        ),
        (vec!["note".into()], vec![])
    );
}

#[tokio::test]
async fn p29_a_handler_limit_of_0_lifts_the_files() {
    let text = "a".repeat(40);
    assert_eq!(
        context(1, [limited(0, adding(&text))]).await,
        (vec![text], vec![])
    );
}

#[tokio::test]
async fn p30_context_beside_an_allow_is_in_the_next_request() {
    let world = World::new();
    let reply = specific(
        "PreToolUse",
        json!({"permissionDecision": "allow", "additionalContext": "note"}),
    );
    let run = start(&world, "PreToolUse", [replying(reply)]);
    assert_eq!(
        run.tool_call(&ToolCall::shell("ls")).await.verdict,
        Verdict::Allow
    );
    assert_eq!(next_request(&run).await, ["note"]);
}

#[tokio::test]
async fn p31_context_over_the_limit_leaves_a_pointer_and_one_file() {
    let text = "a".repeat(400);
    let (texts, files) = context(10, [adding(&text)]).await;
    assert!(
        files.len() == 1 && files[0].1.trim() == text && !texts[0].contains(&text),
        "{texts:?}"
    );
}

#[tokio::test]
async fn p32_an_async_handlers_context_comes_later() {
    let world = World::new();
    let waits = with(
        command("until [ -e go ]; do sleep 0.02; done; echo late"),
        json!({"async": true}),
    );
    let host = host(&world, approved(&world, &file("UserPromptSubmit", [waits])));
    let session = host.session("s");
    let first = session.run();
    let _ = first.input("hello").await;
    assert_eq!(next_request(&first).await, [""; 0]);
    world.write("go", "");
    host.flush().await;
    assert_eq!(next_request(&session.run()).await, ["late"]);
}
