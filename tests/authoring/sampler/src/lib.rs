//! A plugin that uses all of the Rust SDK. A shell command tells it what to do.

use hookbox_sdk::{
    Boundary, Change, Decision, Event, Injection, Result, Stage, Trigger, Value, Verdict, json, log,
};

hookbox_sdk::plugin! {
    guardrail: check,
    middleware: transform,
    injector: inject,
    stop_hook: decide,
    observer: observe,
}

fn check(event: &Event, stage: Stage) -> Result<Verdict> {
    Ok(
        match (stage, event.command().as_deref().unwrap_or_default()) {
            (Stage::PermissionRequest, _) => Verdict::Approve,
            (_, "ask") => Verdict::interrupt("sure?"),
            (_, "config") => Verdict::block(event.config::<Value>()?.to_string()),
            (_, "env") => Verdict::block(std::env::var("SAMPLER_SECRET").unwrap_or("unset".into())),
            (_, "escape") => Verdict::tripwire("a\x1b[2Jb"),
            (_, "fail") => return Err("it went wrong".into()),
            (_, "field") => Verdict::block(
                event
                    .field::<String>("/tool_input/note")?
                    .unwrap_or_default(),
            ),
            (_, "panic") => panic!("the sampler gave up"),
            (_, "spin") => loop {
                std::hint::black_box(());
            },
            _ => Verdict::Allow,
        },
    )
}

fn transform(event: &Event, boundary: Boundary) -> Result<Change> {
    match (boundary, event.command().as_deref()) {
        (Boundary::ToolCall, Some("npm i")) => Ok(Change::command("npm ci")),
        (Boundary::ToolCall, Some("slow")) => {
            Change::value(&json!({"command": "slow", "timeout": 5}))
        }
        (Boundary::ToolResult, _) => {
            Ok(event.edit_texts(|text| (text == "été").then(|| text.to_uppercase())))
        }
        _ => Ok(Change::Keep),
    }
}

fn inject(event: &Event, trigger: Trigger) -> Injection {
    Injection::new()
        .instruction(format!("{trigger:?}"))
        .block("project", event.project().unwrap_or_default())
}

fn decide(event: &Event, active: bool) -> Decision {
    match event.history(1).pop() {
        Some(last) if active => Decision::halt(last.text),
        Some(last) => Decision::continue_with(format!("answer the {}", last.role)),
        None => Decision::Stop,
    }
}

fn observe(event: &Event) -> Result<()> {
    let state = event.state();
    let count = state.load::<u32>("count")?.unwrap_or_default() + 1;
    log::info(format!("event {count} is {}", event.name()));
    state.save("count", &count)
}
