//! Small hooks, and shorthands for reading outcomes.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use hookbox::*;

pub fn session(hooks: impl IntoIterator<Item = Hook>) -> Session {
    Host::builder().hooks(hooks).build().session("s")
}

pub fn guard(name: &str, stage: Stage, verdict: Verdict) -> Hook {
    Hook::new(name).guardrail(stage, move |_: &Call| verdict.clone())
}

pub fn block(reason: &str) -> Verdict {
    Verdict::Block(reason.into())
}

pub fn failing(name: &str, subscriptions: Subscriptions) -> Hook {
    Hook::new(name).broken(subscriptions, HookError::Fuel(7))
}

pub fn insistent(name: &str, reason: &str) -> Hook {
    let reason = reason.to_owned();
    Hook::new(name).stop_hook(move |_: &Call| StopDecision::Continue {
        reason: reason.clone(),
        steer: None,
    })
}

struct Scripted<F>(Duration, F);

#[async_trait]
impl<F: Fn(&Call) -> Answer + Send + Sync + 'static> Handler for Scripted<F> {
    async fn handle(&self, call: &Call) -> Answer {
        tokio::time::sleep(self.0).await;
        self.1(call)
    }
}

pub fn on(event: &str) -> HandlerFilter {
    HandlerFilter {
        event: event.into(),
        matcher: Matcher::default(),
        background: false,
    }
}

pub fn handler(
    name: &str,
    on: HandlerFilter,
    answer: impl Fn(&Call) -> Answer + Send + Sync + 'static,
) -> Hook {
    slow_handler(name, on, Duration::ZERO, answer)
}

pub fn slow_handler(
    name: &str,
    on: HandlerFilter,
    delay: Duration,
    answer: impl Fn(&Call) -> Answer + Send + Sync + 'static,
) -> Hook {
    Hook::new(name).handler(on, Scripted(delay, answer))
}

pub fn says(verdict: Verdict) -> Answer {
    Answer {
        verdict,
        ..Answer::default()
    }
}

pub fn adds(text: &str) -> Answer {
    Answer {
        context: Injection::instruction(text),
        ..Answer::default()
    }
}

pub fn appends(call: &Call, suffix: &str) -> Option<Change> {
    Some(Change::Command(format!(
        "{}{suffix}",
        call.event().command()?
    )))
}

pub fn command(outcome: &Outcome) -> Option<String> {
    outcome.rewritten.as_ref()?.get_text("command")
}

pub fn texts(outcome: &Outcome) -> Vec<&str> {
    outcome
        .context
        .iter()
        .map(|context| context.text.as_str())
        .collect()
}

pub fn notices(outcome: &Outcome) -> String {
    Vec::from_iter(outcome.notices.iter().map(|notice| notice.text.as_str())).join("\n")
}

/// What hooks saw, in order.
#[derive(Clone, Default)]
pub struct Seen(Arc<Mutex<Vec<String>>>);

impl Seen {
    pub fn push(&self, text: impl Into<String>) {
        self.0.lock().unwrap().push(text.into());
    }

    pub fn all(&self) -> Vec<String> {
        self.0.lock().unwrap().clone()
    }
}

pub fn event(name: &str, mut fields: serde_json::Value) -> Event {
    fields["hook_event_name"] = name.into();
    Event::from_json("claude", fields.into(), None).unwrap()
}
