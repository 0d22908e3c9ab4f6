//! When a handler and its descendants end.

use std::time::Duration;

use hookbox::{HookError, Verdict};

use crate::lab::{Lab, block_on, eventually, is_alive, on_every_kernel};

/// Leaves the group, the session and the parent, and says so in `run/pids`.
const SCATTER: &str = "sleep 600 & echo $! >> run/list
                       (setsid sleep 600 & echo $! >> run/list)
                       set -m; (trap '' TERM; sleep 600 & echo $! >> run/list; wait) &
                       echo $$ >> run/list; until [[ $(wc -l < run/list) = 4 ]]; do sleep 0.01; done
                       mv run/list run/pids; wait";

fn assert_tree_ends(lab: &Lab) {
    let pids = lab.read("run/pids");
    eventually("the whole tree ended", || !pids.lines().any(is_alive));
    lab.outside("rm run/pids");
}

#[test]
fn a_cancelled_call_ends_the_whole_tree() {
    on_every_kernel(|lab| {
        for grants in [&["write=run"][..], &["unsandboxed"]] {
            let started = async {
                while !lab.world.project.join("run/pids").exists() {
                    tokio::time::sleep(Duration::from_millis(10)).await;
                }
                assert!(lab.read("run/pids").lines().all(is_alive));
            };
            let event = lab.world.shell("ls");
            block_on(async {
                tokio::select! {
                    outcome = lab.dispatch(&event, grants, SCATTER) => panic!("{outcome:#?}"),
                    () = started => {}
                }
            });
            assert_tree_ends(lab);
        }
    });
}

#[test]
fn a_timeout_ends_the_whole_tree() {
    let mut lab = Lab::new();
    lab.timeout = Duration::from_millis(250);
    // On a loaded machine the first deadlines can pass before the tree has grown.
    while !lab.world.project.join("run/pids").exists() {
        lab.outside("rm -f run/list");
        lab.timeout *= 2;
        let outcome = lab.run(&["write=run"], SCATTER);
        assert_eq!(outcome.failures[0].error, HookError::Timeout(lab.timeout));
    }
    assert_tree_ends(&lab);
}

#[test]
fn a_child_outlives_a_handler_that_succeeds_and_stays_confined() {
    let lab = Lab::new();
    let child =
        "until [[ -e run/go ]]; do sleep 0.01; done; echo x > escaped; echo $? > run/result";
    assert_eq!(
        lab.can(
            &["write=run"],
            &format!("({child}) 2> /dev/null & echo left")
        ),
        "left"
    );
    lab.world.write("run/go", "");
    let result = lab.world.project.join("run/result");
    eventually("the child was refused", || {
        std::fs::read(&result).is_ok_and(|it| it == b"1\n")
    });
}

#[test]
fn output_is_bounded_and_a_deny_after_a_flood_still_counts() {
    let lab = Lab::new();
    let run = |line: &str| block_on(lab.dispatch(&lab.world.shell("ls"), &[], line));
    let flood = "head -c 6000000 /dev/zero | tr '\\0' x";
    let late = run(&format!(
        r#"{flood}; echo '{{"decision":"block","reason":"late"}}'"#
    ));
    assert_eq!(late.verdict, Verdict::Block("late".into()));
    assert!(run(&format!("{flood} >&2; exit 2")).verdict.refuses());
    for line in [flood, "cat /dev/zero"] {
        let outcome = run(line);
        assert!(
            matches!(outcome.failures[0].error, HookError::Reply(_)),
            "{line}"
        );
        assert!(outcome.verdict.refuses(), "{line}");
    }
}

#[test]
fn many_handlers_start_from_many_threads_without_sharing_pipes() {
    let lab = Lab::new();
    std::thread::scope(|scope| {
        for thread in 0..8 {
            let lab = &lab;
            scope.spawn(move || {
                for _ in 0..10 {
                    let line = format!("cat > /dev/null; cd /proc/$$/fd; ls; echo {thread}");
                    assert_eq!(lab.can(&[], &line), format!("0\n1\n2\n{thread}"));
                }
            });
        }
    });
}
