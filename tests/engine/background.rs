//! Observers and async handlers.

use std::sync::Arc;

use hookbox::*;
use serde_json::json;
use tokio::sync::Semaphore;

use crate::fixtures::*;

/// Waits until the test lets it go.
struct Held(Arc<Semaphore>, Seen);

#[async_trait]
impl Observer for Held {
    async fn observe(&self, call: &Call) -> Result<(), HookError> {
        drop(self.0.acquire().await);
        self.1.push(call.event().value().as_str());
        Ok(())
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_stuck_observer_delays_nothing_and_its_drops_are_reported() {
    let (gate, seen) = (Arc::new(Semaphore::new(0)), Seen::default());
    let hook = Hook::new("o").observer(
        Matcher::new("ModelOutput").unwrap(),
        Held(gate.clone(), seen.clone()),
    );
    let host = Host::builder().hook(hook).build();
    let run = host.session("s").run();
    let mut reports = 0;
    for n in 0..2100 {
        reports +=
            usize::from(notices(&run.output(&n.to_string()).await).contains("queue is full"));
    }
    assert_eq!((host.dropped_events(), reports), (52, 1));
    gate.add_permits(1);
    host.flush().await;
    assert_eq!(
        seen.all(),
        Vec::from_iter((0..2048).map(|n| format!("\"{n}\"")))
    );
}

#[tokio::test]
async fn an_observer_sees_unknown_events_and_its_failure_only_warns() {
    let hook = Hook::new("o").observer(Matcher::default(), |call: &Call| {
        assert_ne!(call.event().name(), "Novel")
    });
    let host = Host::builder().hook(hook).build();
    let session = host.session("s");
    assert!(
        session
            .dispatch(event("Novel", json!({})))
            .await
            .failures
            .is_empty()
    );
    host.flush().await;
    let next = session.run().input("hi").await;
    assert!(
        next.verdict.passes() && notices(&next).contains("o: the hook panicked"),
        "{next:#?}"
    );
}

#[tokio::test]
async fn an_async_handler_runs_once_on_the_final_value_and_decides_nothing() {
    let late = |call: &Call| Answer {
        verdict: block("too late"),
        ..adds(call.event().command().unwrap())
    };
    let late = handler(
        "late",
        HandlerFilter {
            background: true,
            ..on("PreToolUse")
        },
        late,
    );
    let rewrite = |call: &Call| Answer {
        change: appends(call, " -l"),
        ..Answer::default()
    };
    let host = Host::builder()
        .hooks([
            late,
            handler("r", on("PreToolUse"), rewrite).grant([Grant::Rewrite]),
        ])
        .build();
    let run = host.session("s").run();
    assert_eq!(
        run.tool_call(&ToolCall::shell("ls")).await.verdict,
        Verdict::Allow
    );
    host.flush().await;
    let turn = run.turn().await;
    assert_eq!(
        (texts(&turn), notices(&turn)),
        (vec!["ls -l"], "late: too late".into())
    );
}
