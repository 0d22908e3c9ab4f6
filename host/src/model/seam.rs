//! The places in an agent's loop where hooks run.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Declares an enum whose variants have one snake_case name in files, JSON and messages.
macro_rules! named_enum {
    ($(#[$doc:meta])* $name:ident { $($(#[$about:meta])* $variant:ident = $text:literal,)+ }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum $name {
            $($(#[$about])* #[serde(rename = $text)] $variant,)+
        }

        impl $name {
            /// Every value, in order.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// The name that files, JSON and messages use.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)+
                }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.pad(self.name())
            }
        }
    };
}
pub(super) use named_enum;

named_enum! {
    /// The role in which a hook is called, in the pipeline's order.
    Family {
        /// Changes a payload.
        Middleware = "middleware",
        /// A `hooks.json` handler, which answers for all the families at once.
        Handler = "handler",
        /// Judges a value.
        Guardrail = "guardrail",
        /// Adds context.
        Injector = "injector",
        /// Decides whether a turn may end.
        StopHook = "stop_hook",
        /// Watches.
        Observer = "observer",
    }
}

named_enum! {
    /// What a guardrail judges.
    Stage {
        /// A prompt, or the text that continues a turn.
        Input = "input",
        /// The model's answer.
        Output = "output",
        /// A tool call that is about to run.
        ToolInput = "tool_input",
        /// A tool's result.
        ToolOutput = "tool_output",
        /// A tool call that a person is about to be asked about.
        PermissionRequest = "permission_request",
        /// Compaction that is about to happen.
        PreCompact = "pre_compact",
        /// Compaction that has happened.
        PostCompact = "post_compact",
    }
}

named_enum! {
    /// Where middleware changes a payload.
    Boundary {
        /// A session's first run begins.
        SessionStart = "session_start",
        /// The session closes.
        SessionShutdown = "session_shutdown",
        /// A turn is about to reach the model.
        BeforeProviderTurn = "before_provider_turn",
        /// The whole request to the model.
        ProviderRequest = "provider_request",
        /// The turn's list of messages.
        InputAssembly = "input_assembly",
        /// The prompt's parts.
        PromptBuild = "prompt_build",
        /// The turn's context blocks.
        Context = "context",
        /// A tool's input.
        ToolCall = "tool_call",
        /// A tool's result.
        ToolResult = "tool_result",
        /// The decision to retry a model request.
        Retry = "retry",
        /// What is about to be compacted.
        CompactionRequest = "compaction_request",
        /// The result of compaction.
        Compaction = "compaction",
    }
}

named_enum! {
    /// Why an injector is called.
    Trigger {
        /// A session starts or resumes.
        SessionStart = "session_start",
        /// A subagent starts.
        SubagentStart = "subagent_start",
        /// The first turn.
        FirstTurn = "first_turn",
        /// A turn whose prompt matches the injector's pattern.
        OnInput = "on_input",
        /// Any turn.
        EveryTurn = "every_turn",
    }
}

/// What kind of event this is, which decides the families that run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Seam {
    /// A session starts or resumes.
    SessionStart,
    /// A subagent starts.
    SubagentStart,
    /// A prompt is about to be accepted.
    Input,
    /// An embedder is about to assemble a request to the model.
    Turn,
    /// The model has answered.
    Output,
    /// A tool is about to run.
    ToolCall,
    /// A person is about to be asked about a tool call.
    PermissionRequest,
    /// A tool has run.
    ToolResult,
    /// Compaction is about to happen.
    PreCompact,
    /// Compaction has happened.
    PostCompact,
    /// The agent's or a subagent's turn is about to end.
    Stop,
    /// The session closes.
    SessionEnd,
    /// A boundary that has middleware alone.
    Boundary(Boundary),
    /// Any other event. Only command handlers and observers see it.
    Other,
}

impl Seam {
    /// The stage at which guardrails run here.
    pub fn stage(self) -> Option<Stage> {
        match self {
            Self::Input => Some(Stage::Input),
            Self::Output => Some(Stage::Output),
            Self::ToolCall => Some(Stage::ToolInput),
            Self::PermissionRequest => Some(Stage::PermissionRequest),
            Self::ToolResult => Some(Stage::ToolOutput),
            Self::PreCompact => Some(Stage::PreCompact),
            Self::PostCompact => Some(Stage::PostCompact),
            _ => None,
        }
    }

    /// The boundary at which middleware runs here.
    pub fn boundary(self) -> Option<Boundary> {
        match self {
            Self::SessionStart => Some(Boundary::SessionStart),
            Self::ToolCall => Some(Boundary::ToolCall),
            Self::ToolResult => Some(Boundary::ToolResult),
            Self::PreCompact => Some(Boundary::CompactionRequest),
            Self::PostCompact => Some(Boundary::Compaction),
            Self::SessionEnd => Some(Boundary::SessionShutdown),
            Self::Boundary(boundary) => Some(boundary),
            _ => None,
        }
    }

    /// Whether a guard that cannot answer blocks here.
    pub fn is_gate(self) -> bool {
        self.is_tool_gate() || matches!(self, Self::Input | Self::Output | Self::ToolResult)
    }

    /// Whether the value here is the input of a tool that has yet to run.
    pub fn is_tool_gate(self) -> bool {
        self == Self::PermissionRequest || self.boundary() == Some(Boundary::ToolCall)
    }
}
