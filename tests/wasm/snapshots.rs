//! `init` runs once, and nothing else carries over from one call to the next.

use hookbox::{Grant, HookError, Limits, Plugin, PluginError, Verdict};
use serde_json::json;

use crate::guests::{Subject, Wat, fuel, log, probe};
use crate::support::World;

fn with_init(orders: &str) -> Plugin {
    probe().config(json!({"init": orders}))
}

fn init_failure(plugin: Plugin) -> HookError {
    match plugin.prepare().err() {
        Some(PluginError::Init(error)) => error,
        other => panic!("{other:?}"),
    }
}

#[tokio::test]
async fn only_state_carries_over() {
    let subject = Subject::probe();
    for count in 1..=20 {
        assert_eq!(subject.ask("calls; calls").await, "1");
        assert_eq!(subject.ask("count").await, format!("s1 {count}"));
    }
    assert_eq!(subject.ask("delete count; get count").await, "none");
}

#[tokio::test]
async fn a_reused_slot_starts_clean() {
    // Each line traps if an earlier call's mark is still there, and leaves its own.
    let check = "
        (if (global.get $mark) (then unreachable)) (global.set $mark (i32.const 1))
        (if (i32.load (i32.const 2000)) (then unreachable)) (i32.store (i32.const 2000) (i32.const 1))
        (if (i32.ne (memory.grow (i32.const 99)) (i32.const 1)) (then unreachable))
        (if (i32.load (i32.const 6000000)) (then unreachable))
        (memory.fill (i32.const 4096) (i32.const 1) (i32.const 6000000))
        (if (i32.eqz (ref.is_null (table.get (i32.const 0)))) (then unreachable))
        (table.set (i32.const 0) (ref.func $check))";
    let inner = "(global $mark (mut i32) (i32.const 0)) (table 1 funcref)";
    let subject = Subject::load(
        Wat {
            inner,
            check,
            ..Wat::default()
        }
        .plugin(),
    )
    .await;
    for _ in 0..20 {
        assert_eq!(subject.call("ls").await.verdict, Verdict::Allow);
    }
}

#[tokio::test]
async fn calls_start_from_the_snapshot() {
    let subject = Subject::load(with_init("log starting; clock; allocate 5; work 1000000")).await;
    let outcome = subject.call("prepared").await;
    assert_eq!(outcome.verdict, Verdict::Block("1000000".into()));
    assert!(fuel(&outcome) < 100_000, "{}", fuel(&outcome));
    assert_eq!(log(&outcome), [""; 0]);
    assert!(
        subject
            .ask("config")
            .await
            .starts_with(r#"{"init":"log starting"#)
    );
    assert_eq!(
        log(&subject.call("print working").await),
        ["stdout: working"]
    );
}

#[tokio::test]
async fn what_cannot_be_snapshotted_runs_init_on_each_call() {
    let guard = |outer| Wat {
        outer,
        inner: "(global $inits (mut i32) (i32.const 0))",
        init: Some(
            "(memory.fill (i32.const 4096) (i32.const 1) (i32.const 50000))
             (global.set $inits (i32.add (global.get $inits) (i32.const 1)))",
        ),
        check: "(if (i32.ne (global.get $inits) (i32.const 1)) (then unreachable))",
    };
    for (outer, runs_init) in [("", false), ("(component (core module))", true)] {
        let subject = Subject::load(guard(outer).plugin()).await;
        for _ in 0..2 {
            let outcome = subject.call("ls").await;
            assert_eq!(outcome.verdict, Verdict::Allow);
            assert_eq!(fuel(&outcome) > 50_000, runs_init);
        }
    }
}

#[tokio::test]
async fn a_stream_that_init_opened_still_works() {
    let subject = Subject::load(with_init("print starting")).await;
    let outcome = subject.call("print working").await;
    assert_eq!(outcome.failures, []);
    assert_eq!(log(&outcome).last(), Some(&"stdout: working"));
}

#[tokio::test]
async fn a_file_that_init_reads_is_not_frozen() {
    let world = World::new();
    let rules = world.write("rules", "old");
    let grant: Grant = format!("read={}", world.project.display()).parse().unwrap();
    let subject =
        Subject::load(with_init(&format!("read {}", rules.display())).grant([grant])).await;
    assert_eq!(subject.ask("prepared").await, "old");
    world.write("rules", "new");
    assert_eq!(subject.ask("prepared").await, "new");
}

#[tokio::test]
async fn a_variable_that_init_reads_is_not_frozen() {
    let subject =
        Subject::load(with_init("log starting; env").grant([Grant::Env("CARGO_PKG_NAME".into())]))
            .await;
    let outcome = subject.call("prepared").await;
    assert_eq!(
        outcome.verdict,
        Verdict::Block("[CARGO_PKG_NAME=hookbox]".into())
    );
    assert_eq!(log(&outcome), ["warn: starting"]);
}

#[test]
fn trying_a_plugin_out_changes_no_file() {
    let world = World::new();
    let file = world.write("notes/today", "original");
    let grant: Grant = format!("write={}", world.project.join("notes").display())
        .parse()
        .unwrap();
    with_init(&format!("write {}", file.display()))
        .grant([grant])
        .prepare()
        .unwrap();
    assert_eq!(std::fs::read_to_string(file).unwrap(), "original");
}

#[test]
fn a_failing_init_is_refused() {
    assert_eq!(
        init_failure(with_init("fail misconfigured")),
        HookError::Reported("misconfigured".into())
    );
    assert!(
        init_failure(with_init("panic"))
            .to_string()
            .contains("the probe gave up")
    );
    assert!(
        init_failure(with_init("count"))
            .to_string()
            .contains("during `init`")
    );
}

#[test]
fn an_endless_init_is_refused() {
    let endless = Wat {
        init: Some("(loop (br 0))"),
        ..Wat::default()
    };
    assert_eq!(
        init_failure(endless.plugin()),
        HookError::Fuel(10 * Limits::default().fuel)
    );
    let start = Wat {
        inner: "(func $start (loop (br 0))) (start $start)",
        ..Wat::default()
    };
    assert_eq!(
        init_failure(start.plugin().limits(Limits {
            fuel: 100,
            ..Limits::default()
        })),
        HookError::Fuel(1000)
    );
    let asleep = with_init("sleep 3600000").limits(Limits {
        deadline_ms: 50,
        ..Limits::default()
    });
    assert!(matches!(init_failure(asleep), HookError::Deadline(_)));
}
