//! A small agent on a scripted model, with a hook of every family.
//!
//! Its tools are pretend: no command is executed.

use std::error::Error;

use hookbox::{
    Boundary, Call, Change, Digest, Ending, Hook, Host, Injection, Matcher, Plugin, Run, Runtime,
    Stage, StopDecision, ToolCall, Trigger, Verdict,
};
use serde_json::json;

const SHELL_GUARD: &[u8] = include_bytes!("../builtin/shell-guard.wasm");

enum Step {
    Shell(&'static str),
    Say(&'static str),
}

const SCRIPT: [Step; 5] = [
    Step::Shell("git reset --hard"),
    Step::Shell("cat settings"),
    Step::Say("Done."),
    Step::Shell("npm publish"),
    Step::Say("Done, and checked."),
];

fn house_rules() -> Hook {
    Hook::new("house-rules")
        .injector(Trigger::FirstTurn, |_: &Call| {
            Injection::instruction("Write British English.")
        })
        .guardrail(Stage::ToolInput, |call: &Call| {
            match call.event().command() {
                Some("npm publish") => Verdict::Interrupt("Publish for real?".into()),
                _ => Verdict::Allow,
            }
        })
        .middleware(Boundary::ToolResult, |call: &Call| {
            let redacted = call
                .event()
                .texts()
                .map(|text| text.replace("hunter2", "[redacted]"));
            Some(Change::Texts(redacted.enumerate().collect()))
        })
        .stop_hook(|call: &Call| match call.event().stop_hook_active() {
            false => StopDecision::Continue {
                reason: "Check your work.".into(),
                steer: None,
            },
            true => StopDecision::Stop,
        })
        .observer(Matcher::default(), |call: &Call| {
            eprintln!("  (saw {})", call.event().name())
        })
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    // A real host takes the hash from its own list of approved plugins.
    let shell_guard = Plugin::new(SHELL_GUARD, Digest::of(SHELL_GUARD))
        .load(&Runtime::pooled())
        .await?;
    let host = Host::builder()
        .hook(shell_guard)
        .hook(house_rules())
        .build();
    let session = host.session("example");
    let run = session.run();

    if let Some(reason) = run.input("Tidy up the project.").await.verdict.reason() {
        return Err(reason.into());
    }
    for step in SCRIPT {
        for context in run.turn().await.context {
            println!("context: {}", context.text);
        }
        match step {
            Step::Shell(command) => println!(
                "{command}: {}",
                use_tool(&run, ToolCall::shell(command)).await?
            ),
            Step::Say(answer) => {
                if let Some(reason) = run.output(answer).await.verdict.reason() {
                    return Err(reason.into());
                }
                println!("model: {answer}");
                let Some(Ending::Continue(messages)) = run.stop(answer).await.ending else {
                    break;
                };
                messages
                    .iter()
                    .for_each(|message| println!("continue: {}", message.text));
            }
        }
    }
    drop(session.close().await);
    host.flush().await;
    Ok(())
}

/// What the model is told about a call. A tripwire ends the run instead.
async fn use_tool(run: &Run, mut call: ToolCall) -> Result<String, String> {
    let before = run.tool_call(&call).await;
    match before.verdict {
        Verdict::Tripwire(reason) => return Err(reason),
        Verdict::Block(reason) => return Ok(format!("refused: {reason}")),
        Verdict::Interrupt(question) => println!("asking: {question} (yes)"),
        Verdict::Allow | Verdict::Approve => {}
    }
    if let Some(input) = before.rewritten {
        call = call.with_input(input);
    }
    let result = json!("password = hunter2");
    let after = run.tool_result(&call, result.clone()).await;
    match after.verdict {
        Verdict::Tripwire(reason) => Err(reason),
        Verdict::Block(reason) | Verdict::Interrupt(reason) => Ok(format!("withheld: {reason}")),
        Verdict::Allow | Verdict::Approve => {
            Ok(after.rewritten.unwrap_or(result.into()).to_string())
        }
    }
}
