//! The seams that an embedding agent calls while it works on one prompt.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Mutex, PoisonError};

use serde_json::Value;

use super::{Hook, Planned, Session, host, pipeline};
use crate::model::catalog::EventKind;
use crate::model::{Boundary, Event, Json, Layer, Outcome, RecordId, Seam, ToolCall};

/// The work on one prompt, from its input to its end.
///
/// Each seam returns an [`Outcome`]. Go on only if its verdict
/// [passes](crate::Verdict::passes), and with its `rewritten` value if it has one.
/// On [`Interrupt`](crate::Verdict::Interrupt) every guard has already run and
/// none refuses, so ask a person for as long as it takes, and on a yes go on
/// in the same way. Dropping a seam's future cancels its plugins and processes.
pub struct Run {
    session: Session,
    id: Json,
    subagent: Option<(Json, Json)>,
    cwd: Option<Json>,
    prompt: Mutex<Json>,
    pub(super) hooks: Vec<Hook>,
    pub(super) max_stop_continuations: Option<u32>,
    pub(super) context_limit: Option<usize>,
    pub(super) continuations: AtomicU32,
    pub(super) had_turn: AtomicBool,
}

impl Run {
    pub(super) fn new(session: Session) -> Self {
        Self {
            max_stop_continuations: session.policy().max_stop_continuations,
            session,
            id: Json::string(&RecordId::next().to_string()),
            subagent: None,
            cwd: None,
            prompt: Mutex::new(Json::string("")),
            hooks: Vec::new(),
            context_limit: None,
            continuations: AtomicU32::new(0),
            had_turn: AtomicBool::new(false),
        }
    }

    /// Adds a hook for this run alone. It runs after the host's, which it cannot replace.
    pub fn hook(mut self, hook: Hook) -> Self {
        self.hooks
            .push(hook.described(|info| info.layer = Layer::Run));
        self
    }

    /// Lowers the cap on continuations. A higher one has no effect.
    pub fn max_stop_continuations(mut self, cap: u32) -> Self {
        self.max_stop_continuations =
            Some(self.max_stop_continuations.map_or(cap, |old| old.min(cap)));
        self
    }

    /// Lowers every hook's context limit to `tokens`. A higher one has no effect.
    pub fn context_limit(mut self, tokens: usize) -> Self {
        let limits = self.context_limit.into_iter().chain([tokens]);
        self.context_limit = limits.filter(|tokens| *tokens != 0).min();
        self
    }

    /// Sets the directory that tools work in. The default is the project.
    pub fn cwd(mut self, directory: &str) -> Self {
        self.cwd = Some(Json::string(directory));
        self
    }

    /// Makes this a subagent's run and fires `SubagentStart`. It then has its
    /// own context queue, and [`Self::stop`] fires `SubagentStop`.
    pub async fn start_subagent(&mut self, id: &str, agent_type: &str) -> Outcome {
        self.subagent = Some((Json::string(id), Json::string(agent_type)));
        self.send(self.event("SubagentStart", None, Vec::new()))
            .await
    }

    /// A prompt, before it enters the conversation: `UserPromptSubmit` and the `input` guardrails.
    pub async fn input(&self, prompt: &str) -> Outcome {
        let prompt = Json::string(prompt);
        let outcome = self
            .send(self.event("UserPromptSubmit", None, vec![("prompt", prompt.clone())]))
            .await;
        if !outcome.verdict.refuses() {
            *self.prompt.lock().unwrap_or_else(PoisonError::into_inner) = prompt;
        }
        outcome
    }

    /// Before each request to the model: the injectors. The outcome's context
    /// is theirs, after all that other seams have queued since the last turn.
    pub async fn turn(&self) -> Outcome {
        const KIND: EventKind = EventKind::new("TurnStart", Seam::Turn)
            .value("prompt")
            .context()
            .turn();
        let prompt = self
            .prompt
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone();
        self.send(
            self.session
                .compose_kind(KIND, self.with_common(vec![("prompt", prompt)])),
        )
        .await
    }

    /// The middleware of one boundary alone. Sessions, tools and compaction have
    /// methods of their own, which also run their handlers and guardrails.
    pub async fn transform(&self, boundary: Boundary, payload: impl Into<Json>) -> Outcome {
        let kind = EventKind::new(boundary.name(), Seam::Boundary(boundary))
            .value("payload")
            .blockable();
        self.send(
            self.session
                .compose_kind(kind, self.with_common(vec![("payload", payload.into())])),
        )
        .await
    }

    /// The model's answer, before anyone sees it: the `output` guardrails.
    pub async fn output(&self, text: &str) -> Outcome {
        const KIND: EventKind = EventKind::new("ModelOutput", Seam::Output)
            .value("output")
            .blockable();
        self.send(
            self.session
                .compose_kind(KIND, self.with_common(vec![("output", Json::string(text))])),
        )
        .await
    }

    /// A tool call, before it runs: `tool_call` middleware, `PreToolUse` and the `tool_input` guardrails.
    pub async fn tool_call(&self, call: &ToolCall) -> Outcome {
        self.send(self.tool_event("PreToolUse", call, None)).await
    }

    /// A tool call that a person is about to be asked about. Ask unless the
    /// verdict refuses or is [`Approve`](crate::Verdict::Approve).
    pub async fn permission_request(&self, call: &ToolCall) -> Outcome {
        self.send(self.tool_event("PermissionRequest", call, None))
            .await
    }

    /// A tool's result, before the model sees it: `tool_result` middleware,
    /// `PostToolUse` and the `tool_output` guardrails.
    pub async fn tool_result(&self, call: &ToolCall, result: impl Into<Json>) -> Outcome {
        self.send(self.tool_event("PostToolUse", call, Some(("tool_response", result.into()))))
            .await
    }

    /// Like [`Self::tool_result`], for a tool that failed: `PostToolUseFailure`.
    pub async fn tool_error(&self, call: &ToolCall, error: &str) -> Outcome {
        self.send(self.tool_event(
            "PostToolUseFailure",
            call,
            Some(("error", Json::string(error))),
        ))
        .await
    }

    /// Before compaction: `compaction_request` middleware, `PreCompact` and its
    /// guardrails. `trigger` is `manual` or `auto`. Middleware can change the
    /// request, but not empty its `entries`.
    pub async fn pre_compact(&self, trigger: &str, request: impl Into<Json>) -> Outcome {
        self.compaction("PreCompact", trigger, request.into()).await
    }

    /// After compaction: `compaction` middleware, `PostCompact` and its guardrails.
    pub async fn post_compact(&self, trigger: &str, result: impl Into<Json>) -> Outcome {
        self.compaction("PostCompact", trigger, result.into()).await
    }

    /// The model has finished of its own accord: `Stop` and the stop hooks.
    /// The outcome's `ending` says whether it goes back to work.
    pub async fn stop(&self, last_message: &str) -> Outcome {
        let name = if self.subagent.is_some() {
            "SubagentStop"
        } else {
            "Stop"
        };
        let active = self.continuations.load(Ordering::Acquire) > 0;
        let fields = vec![
            ("stop_hook_active", Value::Bool(active).into()),
            ("last_assistant_message", Json::string(last_message)),
        ];
        self.send(self.event(name, None, fields)).await
    }

    /// Like [`Host::preview`](super::Host::preview), with this run's own hooks too.
    pub fn preview(&self, event: &Event) -> Vec<Planned> {
        host::preview(
            self.session
                .host()
                .current_hooks()
                .iter()
                .chain(&self.hooks),
            event,
        )
    }

    async fn compaction(&self, name: &str, trigger: &str, payload: Json) -> Outcome {
        let fields = vec![("trigger", Json::string(trigger)), ("payload", payload)];
        self.send(self.event(name, Some("payload"), fields)).await
    }

    fn tool_event(
        &self,
        name: &str,
        call: &ToolCall,
        result: Option<(&'static str, Json)>,
    ) -> Event {
        let mut fields = vec![
            ("tool_name", Json::string(call.name())),
            ("tool_input", call.input().clone()),
        ];
        fields.extend(call.id().map(|id| ("tool_use_id", Json::string(id))));
        fields.extend(result);
        self.event(name, None, fields).with_tool(call.clone())
    }

    fn event(
        &self,
        name: &str,
        value: Option<&'static str>,
        fields: Vec<(&'static str, Json)>,
    ) -> Event {
        self.session.compose(name, value, self.with_common(fields))
    }

    fn with_common(&self, mut fields: Vec<(&'static str, Json)>) -> Vec<(&'static str, Json)> {
        fields.push(("turn_id", self.id.clone()));
        fields.extend(self.cwd.clone().map(|cwd| ("cwd", cwd)));
        if let Some((id, agent_type)) = self.subagent.clone() {
            fields.extend([("agent_id", id), ("agent_type", agent_type)]);
        }
        fields
    }

    async fn send(&self, event: Event) -> Outcome {
        if self.session.is_started() {
            return pipeline::run(&self.session, Some(self), event).await;
        }
        let start = Box::pin(self.session.start("startup")).await;
        if !start.verdict.passes() {
            return start;
        }
        let mut outcome = pipeline::run(&self.session, Some(self), event).await;
        outcome.notices.splice(..0, start.notices);
        outcome.failures.splice(..0, start.failures);
        outcome.records.splice(..0, start.records);
        outcome
    }
}
