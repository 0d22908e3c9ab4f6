//! A handler's options as those of a hook.

use async_trait::async_trait;

use super::{Action, Condition, HandlerSpec, OnFailure};
use crate::engine::{Call, Handler, Hook};
use crate::model::{self, Answer, Event, HandlerFilter, HookError, HookKind, Matcher};

impl HandlerSpec {
    /// A hook that calls `handler` when this spec's event, matcher and `if` rule
    /// say so, with its failure policy, context limit and status message.
    pub(crate) fn hook(&self, name: impl Into<String>, handler: impl Handler) -> Hook {
        let matcher = self.matcher.as_deref().map(Matcher::new).transpose();
        let condition = self.condition.as_deref().map(Condition::new).transpose();
        let problem = matcher.as_ref().err().map(ToString::to_string);
        let problem = problem.or(condition.as_ref().err().map(ToString::to_string));

        let filter = HandlerFilter {
            event: self.event.clone(),
            matcher: matcher.ok().flatten().unwrap_or_default(),
            background: self.is_async,
        };
        let condition = condition.ok().flatten();
        let mut hook = Hook::new(name)
            .handler(filter, Conditional { condition, handler })
            .on_failure(match self.on_failure {
                OnFailure::Continue => model::OnFailure::Warn,
                OnFailure::Block => model::OnFailure::Block,
            })
            .described(|info| {
                info.status_message.clone_from(&self.status_message);
                info.kind = match self.action {
                    Action::McpTool { .. } => HookKind::McpTool,
                    _ => HookKind::Command,
                };
            });
        if let Some(tokens) = self.context_limit {
            hook = hook.context_limit(tokens);
        }
        // Files are checked as they load, so only a spec that was put together in code gets here.
        match problem {
            Some(problem) => {
                let subscriptions = hook.subscriptions().clone();
                hook.broken(subscriptions, HookError::Unavailable(problem))
            }
            None => hook,
        }
    }
}

struct Conditional<H> {
    condition: Option<Condition>,
    handler: H,
}

#[async_trait]
impl<H: Handler> Handler for Conditional<H> {
    fn applies(&self, event: &Event) -> bool {
        let admitted = self.condition.as_ref().is_none_or(|it| it.admits(event));
        admitted && self.handler.applies(event)
    }

    async fn handle(&self, call: &Call) -> Answer {
        self.handler.handle(call).await
    }
}
