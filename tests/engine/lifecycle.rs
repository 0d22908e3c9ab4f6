//! Sessions, state, records and changing hooks.

use std::fs;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use hookbox::*;
use serde_json::json;
use tokio::sync::Notify;

use crate::fixtures::*;

/// Counts its calls, yielding between the read and the write. It fails on the prompt `fail`.
struct Counter;

#[async_trait]
impl Guardrail for Counter {
    async fn check(&self, call: &Call, _: Stage) -> Result<Verdict, HookError> {
        let count = call
            .state()
            .await?
            .get("n")
            .map_or(0, |n| n.parse().unwrap())
            + 1;
        tokio::task::yield_now().await;
        call.state().await?.set("n", count.to_string());
        match call.event().message().unwrap() == "fail" {
            true => Err(HookError::Reported("no".into())),
            false => Ok(Verdict::Interrupt(count.to_string())),
        }
    }
}

fn counting() -> HostBuilder {
    Host::builder().hook(Hook::new("counter").guardrail(Stage::Input, Counter))
}

async fn count(session: &Session) -> String {
    session
        .run()
        .input("")
        .await
        .verdict
        .reason()
        .unwrap()
        .into()
}

#[tokio::test]
async fn every_slot_fires_and_a_session_starts_and_ends_once() {
    let names = [
        "SessionStart",
        "UserPromptSubmit",
        "PreToolUse",
        "PermissionRequest",
        "PostToolUse",
        "PreCompact",
        "PostCompact",
        "SubagentStart",
        "SubagentStop",
        "Stop",
        "SessionEnd",
    ];
    let seen = Seen::default();
    let session = session(names.map(|name| {
        let seen = seen.clone();
        handler(name, on(name), move |call| {
            seen.push(call.event().json().get_text("hook_event_name").unwrap());
            Answer::default()
        })
    }));
    let (run, mut child, call) = (session.run(), session.run(), ToolCall::shell("ls"));
    let _ = (
        (run.input("hi").await, session.start("resume").await),
        (
            run.tool_call(&call).await,
            run.permission_request(&call).await,
            run.tool_result(&call, json!("")).await,
        ),
        (
            run.pre_compact("auto", json!({})).await,
            run.post_compact("auto", json!({})).await,
        ),
        (
            child.start_subagent("a", "explorer").await,
            child.stop("").await,
            run.stop("").await,
        ),
        (session.close().await, session.close().await),
    );
    assert_eq!(seen.all(), names);
}

#[tokio::test(flavor = "multi_thread")]
async fn state_loses_no_update_and_stays_in_its_session() {
    let folder = tempfile::tempdir().unwrap();
    for host in [
        counting().build(),
        counting().sessions_folder(folder.path()).build(),
    ] {
        let session = host.session("../a");
        let calls = (0..64)
            .map(|_| session.clone())
            .map(|session| async move { count(&session).await });
        tokio::task::JoinSet::from_iter(calls).join_all().await;
        assert!(session.run().input("fail").await.verdict.refuses());
        assert_eq!(
            (count(&session).await, count(&host.session("b")).await),
            ("65".into(), "1".into())
        );
    }
}

#[tokio::test]
async fn damaged_state_closes_the_gate_and_names_the_file() {
    let folder = tempfile::tempdir().unwrap();
    let session = counting()
        .sessions_folder(folder.path())
        .build()
        .session("s");
    count(&session).await;
    let mut files = walkdir::WalkDir::new(&folder)
        .into_iter()
        .map(|entry| entry.unwrap().into_path());
    let file = files
        .find(|path| {
            path.extension()
                .is_some_and(|extension| extension == "json")
        })
        .unwrap();
    let whole = fs::read(&file).unwrap();
    for length in [0, whole.len() / 2] {
        fs::write(&file, &whole[..length]).unwrap();
        let verdict = session.run().input("").await.verdict;
        assert!(
            verdict.refuses() && verdict.reason().unwrap().contains(file.to_str().unwrap()),
            "{verdict:?}"
        );
    }
}

#[tokio::test]
async fn ended_and_abandoned_sessions_are_cleaned_up() {
    let folder = tempfile::tempdir().unwrap();
    let sessions = || {
        fs::read_dir(&folder)
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .collect::<Vec<_>>()
    };
    let host = || counting().sessions_folder(folder.path()).build();
    let earlier = host();
    count(&earlier.session("abandoned")).await;
    let long_ago = SystemTime::now() - Duration::from_secs(8 * 24 * 3600);
    fs::File::open(&sessions()[0])
        .unwrap()
        .set_modified(long_ago)
        .unwrap();

    let _ = earlier.session("next").start("startup").await;
    assert_eq!(
        sessions().len(),
        1,
        "a host does not sweep for every session"
    );

    let session = host().session("current");
    count(&session).await;
    assert_eq!(sessions().len(), 1);
    let _ = session.close().await;
    assert!(sessions().is_empty());
}

struct Waits(Arc<Notify>);

#[async_trait]
impl Guardrail for Waits {
    async fn check(&self, _: &Call, _: Stage) -> Result<Verdict, HookError> {
        self.0.notified().await;
        Ok(block("old"))
    }
}

#[tokio::test]
async fn a_call_in_flight_keeps_its_hooks_and_is_recorded_twice() {
    let go = Arc::new(Notify::new());
    let host = Host::builder()
        .hook(Hook::new("old").guardrail(Stage::Input, Waits(go.clone())))
        .build();
    let (mut records, session) = (host.records(), host.session("s"));
    let in_flight = tokio::spawn({
        let run = session.run();
        async move { run.input("").await }
    });
    let started = records.recv().await.unwrap();
    host.replace_hooks([guard("new", Stage::Input, block("new"))]);
    go.notify_one();
    let outcome = in_flight.await.unwrap();
    let completed = records.recv().await.unwrap();

    assert_eq!(
        (started.id, started.status, completed.status),
        (completed.id, Status::Running, Status::Blocked)
    );
    assert_eq!(
        (outcome.verdict, outcome.records),
        (block("old"), vec![completed])
    );
    assert_eq!(session.run().input("").await.verdict, block("new"));
}

#[tokio::test]
async fn a_dropped_call_is_recorded_as_cancelled() {
    let host = Host::builder()
        .hook(Hook::new("g").guardrail(Stage::Input, Waits(Arc::default())))
        .build();
    let (mut records, run) = (host.records(), host.session("s").run());
    tokio::select! {
        outcome = run.input("") => panic!("{outcome:?}"),
        started = records.recv() => assert_eq!(started.unwrap().status, Status::Running),
    }
    assert_eq!(records.recv().await.unwrap().status, Status::Cancelled);
}

#[tokio::test]
async fn more_hooks_are_listed_than_would_run() {
    let only_edits = Filter {
        at: vec![Stage::ToolInput],
        tools: Matcher::new("Edit").unwrap(),
    };
    let hooks = [
        Hook::new("watch").observer(Matcher::default(), |_: &Call| {}),
        guard("unapproved", Stage::ToolInput, block("no"))
            .described(|info| info.state = TrustState::Untrusted),
        Hook::new("edits").guardrail(only_edits, |_: &Call| Verdict::Allow),
        handler("script", on("PreToolUse"), |_| Answer::default()),
    ];
    let host = Host::builder().hooks(hooks).build();
    let tool = |name| event("PreToolUse", json!({"tool_name": name, "tool_input": {}}));
    let planned = |name| {
        Vec::from_iter(
            host.preview(&tool(name))
                .into_iter()
                .map(|call| call.hook.name),
        )
    };
    assert_eq!(host.hooks()[1].state, TrustState::Untrusted);
    assert_eq!(planned("apply_patch"), ["script", "edits", "watch"]);
    assert_eq!(planned("Bash"), ["script", "watch"]);
    assert_eq!(
        host.session("s").dispatch(tool("Bash")).await.verdict,
        Verdict::Allow
    );
}

#[test]
fn an_id_need_not_be_a_string() {
    let event = event(
        "Stop",
        json!({"session_id": 1, "agent_id": null, "turn_id": 2}),
    );
    assert_eq!(
        (event.session(), event.subagent(), event.turn()),
        ("1", None, Some("2"))
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn an_observed_session_is_cleaned_up_too() {
    let folder = tempfile::tempdir().unwrap();
    let observer = Hook::new("o").observer(Matcher::default(), |_: &Call| {});
    let host = counting()
        .hook(observer)
        .sessions_folder(folder.path())
        .build();
    for id in 0..200 {
        let session = host.session(&id.to_string());
        count(&session).await;
        let _ = session.close().await;
    }
    host.flush().await;
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}
