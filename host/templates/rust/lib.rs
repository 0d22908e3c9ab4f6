use hookbox_sdk::{Event, Stage, Verdict};

fn check(event: &Event, _: Stage) -> Verdict {
    match event.command() {
        Some(command) if command.contains("npm publish") => Verdict::block("Publish from CI."),
        _ => Verdict::Allow,
    }
}

hookbox_sdk::plugin!(guardrail: check);
