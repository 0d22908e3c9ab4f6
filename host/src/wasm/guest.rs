//! What the host keeps for one instance.

use std::sync::Arc;

use wasmtime::component::ResourceTableError;
use wasmtime::{Engine, Result, Store, Trap, WasmBacktrace, bail};
use wasmtime_wasi::{I32Exit, WasiCtxView, WasiView};

use super::Setup;
use super::limits::{Budget, HANDLES};
use super::meter::{self, Meter};
use super::wasi::Wasi;
use crate::engine::Call;
use crate::model::{HookError, Workspace, text};

/// What a log line counts beside its text, so that empty lines are not free.
const LINE_BYTES: usize = 16;
/// How much of standard error explains a trap.
const LAST_WORDS_BYTES: usize = 2_000;
const BACKTRACE_FRAMES: usize = 4;

/// The data of an instance's store.
pub(super) struct Guest {
    pub setup: Arc<Setup>,
    pub workspace: Arc<Workspace>,
    pub meter: Meter,
    /// Whether instantiation or `init` is still running.
    pub starting: bool,
    /// Whether it has asked for granted files or variables.
    pub saw_surroundings: bool,
    /// There is none when a plugin is tried out at approval.
    call: Option<Call>,
    wasi: Option<Box<Wasi>>,
    logged: usize,
}

impl Guest {
    /// A store for one instance, under `budget`.
    pub(super) fn store(
        engine: &Engine,
        setup: &Arc<Setup>,
        workspace: &Arc<Workspace>,
        budget: Budget,
        call: Option<Call>,
    ) -> Store<Self> {
        let guest = Self {
            setup: setup.clone(),
            workspace: workspace.clone(),
            meter: Meter::new(budget),
            starting: true,
            saw_surroundings: false,
            call,
            wasi: None,
            logged: 0,
        };
        let mut store = Store::new(engine, guest);
        meter::install(&mut store);
        store
    }

    pub(super) fn has_call(&self) -> bool {
        self.call.is_some()
    }

    /// The call, for an import that `init` must not use.
    pub(super) fn call(&self) -> Result<&Call> {
        match &self.call {
            Some(call) if !self.starting => Ok(call),
            _ => bail!(HookError::Trap(
                "there is no event, state or history during `init`".into()
            )),
        }
    }

    pub(super) fn wasi(&mut self) -> &mut Wasi {
        self.wasi
            .get_or_insert_with(|| Box::new(Wasi::new(&self.setup.grants, self.meter.budget.log)))
    }

    /// Adds a line to the call's record, within the log budget.
    pub(super) fn log(&mut self, label: &str, message: &str) -> Result<(), HookError> {
        self.logged += LINE_BYTES + message.len();
        if self.logged > self.meter.budget.log {
            return Err(HookError::Log(self.meter.budget.log));
        }
        match &self.call {
            Some(call) => call.log(format!("{label}: {message}")),
            None => tracing::debug!(label, message, "a plugin logged during init"),
        }
        Ok(())
    }

    /// Logs what the guest printed, and names what stopped it, if anything did.
    pub(super) fn conclude<T>(&mut self, result: Option<Result<T>>) -> Result<T, HookError> {
        let output = self.wasi.as_ref().map(|wasi| wasi.take_output());
        let [stdout, stderr] = output.unwrap_or_default().map(text::decode);
        let mut lines = stdout
            .lines()
            .map(|line| ("stdout", line))
            .chain(stderr.lines().map(|line| ("stderr", line)));
        let logged = lines.try_for_each(|(stream, line)| self.log(stream, line));
        match result {
            None => Err(HookError::Deadline(self.meter.budget.deadline)),
            Some(Err(error)) => Err(self.explain(&error, &stderr)),
            Some(Ok(value)) => logged.map(|()| value),
        }
    }

    fn explain(&self, error: &wasmtime::Error, stderr: &str) -> HookError {
        if let Some(error) = error.downcast_ref::<HookError>() {
            return error.clone();
        } else if let Some(ResourceTableError::Full) = error.downcast_ref() {
            return HookError::Table(HANDLES);
        }
        let cause = match (
            error.downcast_ref::<Trap>(),
            error.downcast_ref::<I32Exit>(),
        ) {
            (Some(Trap::OutOfFuel), _) => return HookError::Fuel(self.meter.tank),
            (Some(Trap::StackOverflow), _) => return HookError::Stack,
            (Some(trap), _) => trap.to_string().replace("wasm trap: ", ""),
            (_, Some(I32Exit(status))) => {
                format!("it exited with status {status} instead of answering")
            }
            _ => error.root_cause().to_string(),
        };
        // wasmtime has no public type for this one.
        if cause.contains("fuel allocated for hostcalls") {
            return HookError::Reply(self.meter.budget.reply);
        }
        HookError::Trap(match last_words(stderr) {
            Some(words) => format!("{words} ({cause})"),
            None => cause + &place(error),
        })
    }
}

impl WasiView for Guest {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        self.wasi().view()
    }
}

/// The end of standard error, where a panic or an exception says what happened and where.
fn last_words(stderr: &str) -> Option<String> {
    let end = &stderr[stderr.ceil_char_boundary(stderr.len().saturating_sub(LAST_WORDS_BYTES))..];
    // Rust's hint cannot be followed: a plugin has no such variable.
    let lines: Vec<_> = end
        .trim()
        .lines()
        .filter(|line| !line.contains("`RUST_BACKTRACE=1`"))
        .collect();
    (!lines.is_empty()).then(|| lines.join("\n"))
}

/// The innermost functions that have names, such as ` in parse, from check`.
fn place(error: &wasmtime::Error) -> String {
    let frames = error
        .downcast_ref::<WasmBacktrace>()
        .map_or(&[][..], WasmBacktrace::frames);
    let names = frames
        .iter()
        .filter_map(|frame| frame.func_name())
        .take(BACKTRACE_FRAMES);
    let names: Vec<_> = names.map(|name| text::clip(name.into(), 200)).collect();
    if names.is_empty() {
        String::new()
    } else {
        format!(" in {}", names.join(", from "))
    }
}
