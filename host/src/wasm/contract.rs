//! The WIT package as Rust types, and their counterparts in the model.

use crate::model::{self, Family, HookError, Json};

wasmtime::component::bindgen!({
    path: "wit",
    world: "plugin",
    imports: {
        "hookbox:plugin/state": async | trappable,
        "hookbox:plugin/history": async | trappable,
        default: trappable,
    },
    exports: { default: async },
});

pub(super) use self::exports::hookbox::plugin::{
    guardrail, injector, lifecycle, middleware, observer, stop_hook,
};
pub(super) use self::hookbox::plugin as imports;

/// The version of the WIT package.
pub(crate) const VERSION: &str = "0.1.0";
pub(super) const PACKAGE: &str = "hookbox:plugin/";
pub(super) const HISTORY: &str = "hookbox:plugin/history";
pub(super) const LIFECYCLE: &str = "hookbox:plugin/lifecycle";
pub(super) const FAMILIES: [(&str, Family); 5] = [
    ("hookbox:plugin/guardrail", Family::Guardrail),
    ("hookbox:plugin/middleware", Family::Middleware),
    ("hookbox:plugin/injector", Family::Injector),
    ("hookbox:plugin/stop-hook", Family::StopHook),
    ("hookbox:plugin/observer", Family::Observer),
];

/// Splits `wasi:io/poll@0.2.6` into its name and its version.
pub(super) fn split_version(interface: &str) -> (&str, &str) {
    interface.split_once('@').unwrap_or((interface, ""))
}

macro_rules! same_cases {
    ($from:ty => $to:ty: $($case:ident)+) => {
        impl From<$from> for $to {
            fn from(value: $from) -> Self {
                match value {
                    $(<$from>::$case => Self::$case,)+
                }
            }
        }
    };
}

same_cases!(model::Stage => guardrail::Stage:
    Input Output ToolInput ToolOutput PermissionRequest PreCompact PostCompact);
same_cases!(model::Boundary => middleware::Boundary:
    SessionStart SessionShutdown BeforeProviderTurn ProviderRequest InputAssembly PromptBuild
    Context ToolCall ToolResult Retry CompactionRequest Compaction);
same_cases!(model::Trigger => injector::Trigger:
    SessionStart SubagentStart FirstTurn OnInput EveryTurn);

/// What one of a plugin's functions returns.
pub(super) trait Reply {
    /// The same answer in the model's types.
    type Answer;

    /// What it counts against the reply budget.
    fn size(&self) -> usize;

    fn into_answer(self) -> Result<Self::Answer, HookError>;
}

/// What an item of a list counts beside its text, so that empty items are not free.
const ITEM_BYTES: usize = 8;

impl Reply for guardrail::Verdict {
    type Answer = model::Verdict;

    fn size(&self) -> usize {
        match self {
            Self::Allow | Self::Approve => 0,
            Self::Block(reason) | Self::Tripwire(reason) | Self::Interrupt(reason) => reason.len(),
        }
    }

    fn into_answer(self) -> Result<model::Verdict, HookError> {
        Ok(match self {
            Self::Allow => model::Verdict::Allow,
            Self::Approve => model::Verdict::Approve,
            Self::Block(reason) => model::Verdict::Block(reason),
            Self::Tripwire(reason) => model::Verdict::Tripwire(reason),
            Self::Interrupt(reason) => model::Verdict::Interrupt(reason),
        })
    }
}

impl Reply for middleware::Change {
    type Answer = Option<model::Change>;

    fn size(&self) -> usize {
        match self {
            Self::Keep => 0,
            Self::Value(text) | Self::Command(text) => text.len(),
            Self::Texts(edits) => edits.iter().map(|edit| ITEM_BYTES + edit.text.len()).sum(),
        }
    }

    fn into_answer(self) -> Result<Option<model::Change>, HookError> {
        let not_json = |error| HookError::Invalid(format!("the new value is not JSON: {error}"));
        Ok(match self {
            Self::Keep => None,
            Self::Value(json) => Some(model::Change::Value(Json::parse(json).map_err(not_json)?)),
            Self::Command(command) => Some(model::Change::Command(command)),
            Self::Texts(edits) => Some(model::Change::Texts(
                edits
                    .into_iter()
                    .map(|edit| (edit.index as usize, edit.text))
                    .collect(),
            )),
        })
    }
}

impl Reply for injector::Injection {
    type Answer = model::Injection;

    fn size(&self) -> usize {
        let blocks = self
            .blocks
            .iter()
            .flat_map(|block| [&block.title, &block.text]);
        self.instructions
            .iter()
            .chain(blocks)
            .map(|text| ITEM_BYTES + text.len())
            .sum()
    }

    fn into_answer(self) -> Result<model::Injection, HookError> {
        let block = |injector::ContextBlock { title, text }| model::ContextBlock { title, text };
        Ok(model::Injection {
            instructions: self.instructions,
            blocks: self.blocks.into_iter().map(block).collect(),
        })
    }
}

impl Reply for stop_hook::Decision {
    type Answer = model::StopDecision;

    fn size(&self) -> usize {
        match self {
            Self::Stop => 0,
            Self::Continue(next) => next.reason.len() + next.steer.as_ref().map_or(0, String::len),
            Self::Halt(reason) => reason.len(),
        }
    }

    fn into_answer(self) -> Result<model::StopDecision, HookError> {
        Ok(match self {
            Self::Stop => model::StopDecision::Stop,
            Self::Continue(stop_hook::Continuation { reason, steer }) => {
                model::StopDecision::Continue { reason, steer }
            }
            Self::Halt(reason) => model::StopDecision::Halt(reason),
        })
    }
}

impl Reply for () {
    type Answer = ();

    fn size(&self) -> usize {
        0
    }

    fn into_answer(self) -> Result<(), HookError> {
        Ok(())
    }
}
