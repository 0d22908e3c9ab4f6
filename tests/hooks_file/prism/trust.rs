//! Digests and approval.

use hookbox::command::{LoadError, Loader};
use hookbox::{Digest, ToolCall, Verdict};

use super::before_tool;
use crate::fixtures::{approved, command, file, parse, session, site};
use crate::support::World;

fn digest(line: &str) -> Digest {
    approved(&World::new(), &file("Stop", [command(line)]))
        .pins()
        .unwrap()[0]
        .digest()
}

#[test]
fn p15_the_same_command_has_the_same_digest() {
    let text = digest("echo a").to_string();
    assert_eq!(
        (digest("echo a").to_string(), text.len()),
        (text.clone(), 64)
    );
    assert_eq!(
        format!("sha256:{text}").parse::<Digest>().unwrap(),
        digest("echo a")
    );
}

#[test]
fn p16_one_more_argument_is_another_digest() {
    assert_ne!(digest("echo a"), digest("echo a b"));
}

#[test]
fn p17_differs_sha256_is_the_only_algorithm() {
    for text in [
        format!("sha512:{}", "a".repeat(128)),
        format!("md5:{}", "a".repeat(64)),
    ] {
        assert!(
            text.parse::<Digest>()
                .unwrap_err()
                .to_string()
                .contains("SHA-256")
        );
    }
}

#[test]
fn p35_differs_a_wrong_digest_is_a_load_error() {
    let world = World::new();
    let loaded = Loader::new(parse(&file("Stop", [command("echo a")])), site(&world))
        .approve([digest("echo b")])
        .load();
    assert!(
        matches!(loaded, Err(LoadError::NotApproved { digest: actual, .. }) if actual == digest("echo a"))
    );
}

#[tokio::test]
async fn p36_the_right_digest_applies_without_a_warning() {
    let outcome = before_tool(command("echo no >&2; exit 2")).await;
    assert_eq!(
        (outcome.verdict, outcome.notices),
        (Verdict::Block("no".into()), vec![])
    );
}

#[tokio::test]
async fn p37_trusting_everything_warns_once_at_load() {
    let world = World::new();
    world.write("hooks/a.sh", "exit 0");
    let loader = || {
        Loader::new(
            parse(&file(
                "PreToolUse",
                [command("sh hooks/a.sh"), command("true")],
            )),
            site(&world),
        )
        .trust_everything()
    };
    let notices = loader().load().unwrap().notices;
    assert!(notices.len() == 1 && notices[0].text.contains("is trusted"));

    let run = session(&world, loader()).run();
    world.write("hooks/a.sh", "echo edited >&2; exit 2");
    assert_eq!(
        run.tool_call(&ToolCall::shell("ls")).await.verdict,
        Verdict::Block("edited".into())
    );
}
