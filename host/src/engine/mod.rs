//! The five traits, sessions, the pipeline and its folds.
//!
//! Nothing here knows about Wasm, processes or any one agent.

mod background;
mod call;
mod context;
mod fold;
mod hook;
mod host;
mod inbox;
mod invoke;
mod pipeline;
mod run;
mod session;
mod state;
mod stop;
mod storage;
mod traits;
mod vet;

pub use call::Call;
pub use context::DEFAULT_CONTEXT_LIMIT;
pub use hook::Hook;
pub use host::{DEFAULT_MAX_STOP_CONTINUATIONS, Host, HostBuilder, Planned};
pub use run::Run;
pub use session::Session;
pub use state::State;
pub use traits::{Guardrail, Handler, History, Injector, Middleware, Observer, Pardons, StopHook};
