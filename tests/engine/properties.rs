//! What holds for any mix of hooks.

use std::time::Duration;

use hookbox::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::fixtures::*;

/// A hook that objects to commands that end in one letter, and may append another.
#[derive(Debug, Clone)]
struct Script {
    family: Family,
    hates: Option<(char, Verdict)>,
    appends: Option<char>,
    approves: bool,
}

fn scripts() -> impl Strategy<Value = Vec<Script>> {
    let letter = || proptest::char::range('a', 'e');
    let family = proptest::sample::select(
        &[
            Family::Middleware,
            Family::Handler,
            Family::Handler,
            Family::Guardrail,
        ][..],
    );
    let objection = proptest::sample::select(vec![
        block("b"),
        Verdict::Interrupt("i".into()),
        Verdict::Tripwire("t".into()),
    ]);
    let parts = (
        family,
        proptest::option::weighted(0.3, (letter(), objection)),
        proptest::option::of(letter()),
        any::<bool>(),
    );
    let script = parts.prop_map(|(family, hates, appends, approves)| Script {
        family,
        hates,
        appends,
        approves,
    });
    proptest::collection::vec(script, 1..7)
}

impl Script {
    fn answer(&self, place: usize, call: &Call) -> Answer {
        let command = call.event().command().unwrap();
        let otherwise = if self.approves {
            Verdict::Approve
        } else {
            Verdict::Allow
        };
        let objection = self
            .hates
            .clone()
            .filter(|(letter, _)| command.ends_with(*letter));
        Answer {
            verdict: objection.map_or(otherwise, |(_, verdict)| verdict),
            change: self
                .appends
                .and_then(|letter| appends(call, &letter.to_string())),
            message: Some(format!("{place} says")),
            ..adds(&format!("{place} saw {command}"))
        }
    }

    fn hook(&self, place: usize, delay: u64, seen: &Seen) -> Hook {
        let (script, seen, name) = (self.clone(), seen.clone(), place.to_string());
        let answer = move |call: &Call| {
            seen.push(format!("{place} {}", call.event().command().unwrap()));
            script.answer(place, call)
        };
        let hook = match self.family {
            Family::Middleware => Hook::new(name)
                .middleware(Boundary::ToolCall, move |call: &Call| answer(call).change),
            Family::Guardrail => {
                Hook::new(name).guardrail(Stage::ToolInput, move |call: &Call| answer(call).verdict)
            }
            _ => slow_handler(
                &name,
                on("PreToolUse"),
                Duration::from_millis(delay),
                answer,
            ),
        };
        hook.grant([Grant::Rewrite, Grant::Approve])
    }
}

fn outcome(scripts: &[Script], delays: &[u64], seen: &Seen) -> Outcome {
    let hooks = scripts
        .iter()
        .enumerate()
        .map(|(place, script)| script.hook(place, delays[place], seen));
    let event = event(
        "PreToolUse",
        serde_json::json!({"tool_name": "Bash", "tool_input": {"command": "a"}}),
    );
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build()
        .unwrap();
    runtime.block_on(session(hooks).dispatch(event))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_order_of_finishing_changes_nothing(scripts in scripts(), delays in Just(vec![0, 1, 2, 3, 4, 5]).prop_shuffle()) {
        let summary = |delays: &[u64]| {
            let outcome = outcome(&scripts, delays, &Seen::default());
            let calls = Vec::from_iter(outcome.records.iter().map(|record| (record.hook.name.clone(), record.result)));
            (outcome.verdict, outcome.decided_by.map(|by| by.hook), outcome.rewritten, outcome.context, outcome.notices, calls)
        };
        prop_assert_eq!(summary(&delays), summary(&[0; 6]));
    }

    #[test]
    fn no_guard_is_bypassed_by_a_rewrite(scripts in scripts()) {
        let seen = Seen::default();
        let outcome = outcome(&scripts, &[0; 6], &seen);
        if !outcome.verdict.refuses() {
            let used = command(&outcome).unwrap_or("a".into());
            let guards = scripts.iter().enumerate().filter(|(_, script)| script.family != Family::Middleware);
            let unaware = Vec::from_iter(guards.filter(|(place, _)| !seen.all().contains(&format!("{place} {used}"))));
            // Only the handler that wrote the value is not shown it.
            let wrote_it = |(place, script): &(usize, &Script)| {
                script.family == Family::Handler
                    && script.appends.is_some_and(|letter| used.ends_with(letter))
                    && seen.all().contains(&format!("{place} {}", &used[..used.len() - 1]))
            };
            prop_assert!(unaware.len() <= 1 && unaware.iter().all(wrote_it), "{:?} never saw {}", unaware, used);
        }
    }
}
