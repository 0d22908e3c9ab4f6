//! Many sessions and hostile neighbours in one runtime.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use hookbox::{HookError, Host, Limits, Runtime, Status, Verdict};
use tokio::task::JoinSet;

use crate::guests::{PROBE, Subject, Wat, probe};

/// Budgets that no test outlasts.
const ENDLESS: Limits = Limits {
    fuel: u64::MAX,
    deadline_ms: 3_600_000,
    ..Limits::MAX
};

#[tokio::test(flavor = "multi_thread")]
async fn no_state_crosses_between_a_thousand_sessions() {
    let host = Host::builder().hook(PROBE.hook(&Runtime::pooled())).build();
    let sessions = (0..1000).map(|number| {
        let subject = Subject(host.session(&format!("s{number}")));
        async move {
            let mut counts = join_all([0, 1, 2].map(|_| subject.ask("count"))).await;
            counts.sort();
            assert_eq!(counts, [1, 2, 3].map(|count| format!("s{number} {count}")));
        }
    });
    assert_eq!(JoinSet::from_iter(sessions).join_all().await.len(), 1000);
}

/// One thread, so the healthy calls finish only if the others give way.
#[tokio::test]
async fn healthy_calls_finish_beside_spinners_sleepers_and_hogs() {
    let runtime = Runtime::with_slots(32);
    let tireless = probe().limits(ENDLESS).prepare().unwrap();
    let mut endless = JoinSet::new();
    for orders in ["spin", "forever clock", "sleep 3600000"].repeat(3) {
        let tenant = Arc::new(Subject::new(tireless.hook(&runtime)));
        for tenant in std::iter::repeat_n(tenant, 40) {
            endless.spawn(async move { tenant.call(orders).await });
        }
    }
    let hog = Subject::new(PROBE.hook(&runtime));
    let hogs = join_all((0..3).map(|_| hog.failure("allocate 20; allocate 200")));
    let healthy = Subject::new(PROBE.hook(&runtime));
    let (failures, answers) =
        tokio::join!(hogs, join_all((0..20).map(|_| healthy.ask("echo fine"))));
    assert!(
        failures
            .iter()
            .all(|error| matches!(error, HookError::Memory(_))),
        "{failures:?}"
    );
    assert_eq!(answers, ["fine"; 20]);
    assert!(endless.try_join_next().is_none());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_full_pool_queues_and_the_wait_is_not_charged() {
    // Four calls fit, so the last waits for twice its deadline.
    let patient = probe()
        .limits(Limits {
            deadline_ms: 2_000,
            ..Limits::default()
        })
        .prepare()
        .unwrap();
    let runtime = Runtime::with_slots(8);
    let tenants: Vec<_> = (0..16)
        .map(|_| Subject::new(patient.hook(&runtime)))
        .collect();
    let calls = tenants
        .iter()
        .cycle()
        .take(160)
        .map(|tenant| tenant.ask("sleep 100"));
    assert_eq!(join_all(calls).await, ["done"; 160]);
}

#[tokio::test(flavor = "multi_thread")]
async fn plugins_with_several_memories_and_tables_queue_too() {
    let inner = "(memory 1)".repeat(3) + &"(table 1 funcref)".repeat(16);
    let check = "(loop (local.tee 0 (i32.add (local.get 0) (i32.const 1))) (br_if 0 (i32.lt_u (i32.const 500000))))";
    let large = Wat {
        inner: &inner,
        check,
        ..Wat::default()
    }
    .plugin()
    .prepare()
    .unwrap();
    let runtime = Runtime::with_slots(8);
    let calls = (0..30)
        .map(|_| Subject::new(large.hook(&runtime)))
        .map(async |tenant| tenant.call("ls").await.verdict);
    assert_eq!(
        JoinSet::from_iter(calls).join_all().await,
        vec![Verdict::Allow; 30]
    );
}

#[tokio::test]
async fn dropping_a_call_cancels_it() {
    // The plugin has one slot, so a call that lived on would hold up the next.
    let hook = probe()
        .limits(ENDLESS)
        .load(&Runtime::with_slots(8))
        .await
        .unwrap();
    let host = Host::builder().hook(hook).build();
    let subject = Subject(host.session("s1"));
    subject.ask("set kept 1").await;
    for orders in [
        "set kept 2; spin",
        "set kept 2; sleep 3600000",
        "set kept 2; forever clock",
    ] {
        let mut records = host.records();
        assert!(
            tokio::time::timeout(Duration::from_millis(100), subject.call(orders))
                .await
                .is_err()
        );
        let statuses =
            [records.recv().await, records.recv().await].map(|record| record.unwrap().status);
        assert_eq!(statuses, [Status::Running, Status::Cancelled]);
        assert_eq!(subject.ask("get kept").await, "1");
    }
}
