//! Each budget stops a hostile plugin with its own error, closes the gate and leaves the host working.

use std::time::Duration;

use hookbox::{HookError, Limits, MAX_EVENT_BYTES, Runtime, ToolCall, Verdict};
use serde_json::json;

use crate::guests::{PROBE, Subject, Wat, fuel, log, probe};

/// Runs `orders` in both kinds of runtime, and then a healthy call on the same slot.
async fn failure_of(orders: &str) -> HookError {
    let mut failures = Vec::new();
    for runtime in [Runtime::one_shot(), Runtime::with_slots(8)] {
        let subject = Subject::new(PROBE.hook(&runtime));
        failures.push(subject.failure(orders).await);
        assert_eq!(subject.call("allow").await.verdict, Verdict::Allow);
    }
    assert_eq!(failures[0], failures[1]);
    failures.remove(0)
}

async fn failure_in(inner: &str, check: &str) -> HookError {
    Subject::load(
        Wat {
            inner,
            check,
            ..Wat::default()
        }
        .plugin(),
    )
    .await
    .failure("ls")
    .await
}

#[tokio::test]
async fn an_endless_loop_runs_out_of_fuel() {
    assert!(
        matches!(failure_of("spin").await, HookError::Fuel(budget) if budget >= Limits::default().fuel)
    );
    assert!(matches!(
        failure_in("", "(loop (br 0))").await,
        HookError::Fuel(_)
    ));
}

#[tokio::test]
async fn bulk_memory_is_paid_for_by_the_byte() {
    for operation in ["fill", "copy"] {
        let check = format!("(memory.{operation} (i32.const 100) (i32.const 0) (i32.const 60000))");
        let subject = Subject::load(
            Wat {
                check: &check,
                ..Wat::default()
            }
            .plugin(),
        )
        .await;
        assert!(fuel(&subject.call("ls").await) >= 60_000);
    }
}

#[tokio::test]
async fn work_that_the_host_does_is_paid_for() {
    let subject = Subject::load(probe().limits(Limits {
        fuel: 2_000_000,
        fuel_per_byte: 0,
        ..Limits::default()
    }))
    .await;
    for orders in ["forever clock", "forever get key", "forever field /nothing"] {
        assert_eq!(subject.failure(orders).await, HookError::Fuel(2_000_000));
    }
    let padded = |bytes| {
        ToolCall::new(
            "Bash",
            json!({"command": "json", "padding": "x".repeat(bytes)}),
        )
    };
    let small = fuel(&subject.0.run().tool_call(&padded(0)).await);
    let large = fuel(&subject.0.run().tool_call(&padded(500_000)).await);
    assert!(large >= small + 499_000, "{small} and {large}");
}

#[tokio::test]
async fn the_same_call_uses_the_same_fuel() {
    let orders = "work 300000; allocate 3; count; print hello";
    let mut used = Vec::new();
    for runtime in [
        Runtime::one_shot(),
        Runtime::with_slots(8),
        Runtime::one_shot(),
    ] {
        used.push(fuel(&Subject::new(PROBE.hook(&runtime)).call(orders).await));
    }
    assert_eq!(used, [used[0]; 3]);
}

#[tokio::test]
async fn the_deadline_covers_sleeping_and_running() {
    let limits = Limits {
        deadline_ms: 300,
        fuel: u64::MAX,
        ..Limits::default()
    };
    let subject = Subject::load(probe().limits(limits)).await;
    for orders in ["sleep 3600000", "forever sleep 1", "spin", "forever clock"] {
        assert_eq!(
            subject.failure(orders).await,
            HookError::Deadline(Duration::from_millis(300))
        );
    }
}

#[tokio::test]
async fn a_memory_hog_is_stopped() {
    assert!(matches!(
        failure_of("forever allocate 16").await,
        HookError::Memory(_)
    ));
    // It cannot shrug the refusal off and answer "no objection".
    assert!(matches!(
        failure_in("", "(drop (memory.grow (i32.const 60000)))").await,
        HookError::Memory(_)
    ));
    let twice = "(drop (memory.grow 0 (i32.const 1500))) (drop (memory.grow 1 (i32.const 1500)))";
    assert!(matches!(
        failure_in("(memory 1)", twice).await,
        HookError::Memory(_)
    ));
}

#[tokio::test]
async fn a_table_hog_is_stopped() {
    let grow = "(loop (drop (table.grow (ref.null func) (i32.const 1000))) (br 0))";
    assert_eq!(
        failure_in("(table 1 funcref)", grow).await,
        HookError::Table(100_000)
    );
}

#[tokio::test]
async fn deep_recursion_overflows_the_stack() {
    assert_eq!(failure_of("recurse").await, HookError::Stack);
    assert_eq!(
        failure_in("(func $again (call $again))", "(call $again)").await,
        HookError::Stack
    );
}

#[tokio::test]
async fn a_trap_says_what_happened_and_where() {
    let panic = failure_of("panic").await.to_string();
    assert!(
        panic.contains("the probe gave up") && panic.contains("src/orders.rs:"),
        "{panic}"
    );
    assert!(!panic.contains("RUST_BACKTRACE"), "{panic}");
    let trap = failure_in(
        "(func $parse (drop (i32.div_u (i32.const 1) (i32.const 0))))",
        "(call $parse)",
    )
    .await;
    assert_eq!(
        trap,
        HookError::Trap("integer divide by zero in parse, from check".into())
    );
}

#[tokio::test]
async fn only_an_answer_is_an_answer() {
    assert_eq!(
        failure_of("fail sorry").await,
        HookError::Reported("sorry".into())
    );
    assert!(
        failure_of("exit")
            .await
            .to_string()
            .contains("exited with status 0")
    );
    let no_such_verdict = "(i32.store (i32.const 4) (i32.const 9))";
    assert!(matches!(
        failure_in("", no_such_verdict).await,
        HookError::Trap(_)
    ));
}

#[tokio::test]
async fn a_huge_reply_is_refused() {
    for bytes in [(1 << 20) + 1, 40 << 20] {
        assert_eq!(
            failure_of(&format!("reply {bytes}")).await,
            HookError::Reply(1 << 20)
        );
    }
    assert!(
        Subject::probe()
            .ask("reply 1048576")
            .await
            .starts_with("xxx")
    );
}

#[tokio::test]
async fn a_log_flood_is_stopped() {
    for order in [
        "log flood",
        "log-nothing",
        "print flooding-the-output",
        "complain flooding-the-output",
    ] {
        assert_eq!(
            failure_of(&format!("forever {order}")).await,
            HookError::Log(64 << 10),
            "{order}"
        );
    }
}

#[tokio::test]
async fn output_goes_to_the_record_even_when_the_call_fails() {
    let outcome = Subject::probe()
        .call("log één; print two; complain three; fail now")
        .await;
    assert_eq!(log(&outcome), ["warn: één", "stdout: two", "stderr: three"]);
}

#[tokio::test]
async fn state_has_a_quota_and_a_failed_call_saves_nothing() {
    let subject = Subject::probe();
    subject.ask("set kept 1").await;
    assert_eq!(
        subject.failure("forever hoard").await,
        HookError::State(256 << 10)
    );
    subject.failure("set kept 2; panic").await;
    assert_eq!(subject.ask("keys").await, "kept");
    assert_eq!(subject.ask("get kept").await, "1");
}

#[tokio::test]
async fn budgets_grow_with_the_event() {
    let letters = MAX_EVENT_BYTES - 1000;
    let call = ToolCall::new(
        "Bash",
        json!({"command": "scan", "padding": "x".repeat(letters)}),
    );
    let outcome = Subject::probe().0.run().tool_call(&call).await;
    assert_eq!(
        outcome.verdict,
        Verdict::Block((letters + "scan".len()).to_string())
    );
    assert!(fuel(&outcome) > Limits::default().fuel);
}
