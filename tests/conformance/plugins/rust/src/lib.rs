use std::fs;

use hookbox_sdk::{
    Boundary, Change, Continuation, Decision, Event, Injection, Result, Stage, Trigger, Value,
    Verdict, json, log,
};

struct Greeting(String);

/// `Stage::ToolInput` as `tool_input`.
fn snake_case(case: impl std::fmt::Debug) -> String {
    let name = format!("{case:?}");
    let mut snake = String::new();
    for letter in name.rsplit(':').next().unwrap().chars() {
        if letter.is_uppercase() && !snake.is_empty() {
            snake.push('_');
        }
        snake.push(letter.to_ascii_lowercase());
    }
    snake
}

fn order(event: &Event, family: &str) -> String {
    let first = event.texts().into_iter().next().unwrap_or_default();
    assert!(first != format!("throw in {family}"), "bööm");
    first
}

fn count(event: &Event) -> String {
    let state = event.state();
    state.set("zähler", &(state.get("zähler").unwrap_or_default() + "✓"));
    state.set("a", "");
    state.set("gone", "soon");
    state.delete("gone");
    format!(
        "{} {}",
        state.keys().join(","),
        state.get("zähler").unwrap()
    )
}

impl Greeting {
    fn new(config: Value) -> Result<Self> {
        Ok(Self(
            config["greeting"]
                .as_str()
                .ok_or("there is no greeting")?
                .into(),
        ))
    }

    fn check(&self, event: &Event, stage: Stage) -> Result<Verdict> {
        let reason = format!("{} {}", self.0, snake_case(stage));
        Ok(match order(event, "guardrail").as_str() {
            "block" => Verdict::block(reason),
            "tripwire" => Verdict::tripwire(reason),
            "interrupt" => Verdict::interrupt(reason),
            "approve" => Verdict::Approve,
            "count" => Verdict::block(count(event)),
            "count and throw" => return Err(count(event).into()),
            "config" => Verdict::block(event.config::<Value>()?.to_string()),
            "history" => {
                let messages = event.history(2).into_iter();
                Verdict::Block(
                    messages
                        .map(|m| format!("{}: {};", m.role, m.text))
                        .collect(),
                )
            }
            "log" => {
                log::debug("één");
                log::info("two");
                log::warn("three");
                log::error("four");
                Verdict::Allow
            }
            "files" => {
                let folder = event.project().unwrap_or_default();
                let text = fs::read_to_string(format!("{folder}/in.txt"));
                fs::write(
                    format!("{folder}/out.txt"),
                    text.unwrap_or("missing".into()),
                )?;
                Verdict::block(std::env::var("PATH").unwrap_or("-".into()))
            }
            _ => Verdict::Allow,
        })
    }

    fn transform(&self, event: &Event, boundary: Boundary) -> Result<Change> {
        let redact = |text: &str| {
            text.contains("sécret")
                .then(|| text.replacen("sécret", "🔒", 1))
        };
        match order(event, "middleware").as_str() {
            "command" => Ok(Change::command(format!("echo {}", self.0))),
            "value" => {
                Change::value(&json!({"boundary": snake_case(boundary), "greeting": self.0}))
            }
            _ => Ok(event.edit_texts(redact)),
        }
    }

    fn inject(&self, event: &Event, trigger: Trigger) -> Injection {
        order(event, "injector");
        let injection = Injection::new()
            .instruction(&self.0)
            .instruction(snake_case(trigger));
        injection.block("nötes", "日本語")
    }

    fn decide(&self, event: &Event, active: bool) -> Decision {
        match order(event, "stop hook").as_str() {
            "continue" if active => Decision::continue_with("again"),
            "continue" => {
                let steer = Some(self.0.clone());
                Decision::Continue(Continuation {
                    reason: "first".into(),
                    steer,
                })
            }
            "halt" => Decision::halt(&self.0),
            _ => Decision::Stop,
        }
    }

    fn observe(&self, event: &Event) -> Result<()> {
        order(event, "observer");
        let Some(field) = event.field::<Value>("/describe/0")? else {
            return Ok(());
        };
        let written = event.paths_written().into_iter().enumerate();
        let written: Vec<_> = written
            .map(|(at, path)| format!("{path}:{}", event.written_text(at).unwrap_or("-".into())))
            .collect();
        for (name, part) in [
            ("name", Some(event.name())),
            ("agent", Some(event.agent())),
            ("session", Some(event.session())),
            ("cwd", event.cwd()),
            ("project", event.project()),
            ("home", event.home()),
            ("json", Some(event.json())),
            ("field", Some(field.to_string())),
            ("value", Some(event.value::<Value>()?.to_string())),
            ("texts", Some(event.texts().join("|"))),
            ("message", event.message()),
            ("tool", event.tool()),
            ("command", event.command()),
            ("read", Some(event.paths_read().join("|"))),
            ("written", Some(written.join("|"))),
            ("url", event.url()),
            (
                "mcp",
                event
                    .mcp()
                    .map(|mcp| format!("{}/{}", mcp.server, mcp.tool)),
            ),
            ("failed", Some(event.tool_failed().to_string())),
        ] {
            log::info(format!("{name}={}", part.as_deref().unwrap_or("-")));
        }
        Ok(())
    }
}

hookbox_sdk::plugin!(
    init: Greeting::new,
    guardrail: Greeting::check,
    middleware: Greeting::transform,
    injector: Greeting::inject,
    stop_hook: Greeting::decide,
    observer: Greeting::observe,
);
