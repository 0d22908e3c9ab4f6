//! From a plugin's bytes to its artifact: validate, compile, try out, snapshot.

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};

use wasmtime::Engine;
use wasmtime::component::Component;

use super::guest::Guest;
use super::limits::PREPARE_DEADLINE;
use super::linker::Linker;
use super::program::Program;
use super::snapshot::Instrumented;
use super::{Artifact, PluginError, Setup, deadline, inspect, runtime};
use crate::model::Workspace;

/// At approval nobody waits for a verdict, so `init` gets this many deadlines.
const INIT_DEADLINES: u32 = 6;

/// Compiles a plugin and runs its `init`, which may read what `setup` grants in
/// `workspace` but can change nothing. This blocks, for seconds if the plugin is large.
pub(crate) fn prepare(
    wasm: &[u8],
    setup: &Setup,
    workspace: &Workspace,
) -> Result<Artifact, PluginError> {
    let inspection = inspect(wasm)?;
    inspection.check_grants(&setup.grants)?;
    let job = Job {
        wasm: wasm.to_vec(),
        has_init: inspection.has_init(),
        setup: Arc::new(setup.clone()),
        workspace: Arc::new(workspace.clone()),
    };
    // The compiler cannot be interrupted, so it gets a thread that can be left behind.
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new()
        .name("hookbox-prepare".into())
        .spawn(move || sender.send(job.run()))
        .map_err(PluginError::runtime)?;
    match receiver.recv_timeout(PREPARE_DEADLINE) {
        Ok(result) => result,
        Err(RecvTimeoutError::Timeout) => Err(PluginError::TooSlow),
        Err(RecvTimeoutError::Disconnected) => Err(PluginError::runtime("the compiler panicked")),
    }
}

struct Job {
    wasm: Vec<u8>,
    has_init: bool,
    setup: Arc<Setup>,
    workspace: Arc<Workspace>,
}

impl Job {
    fn run(&self) -> Result<Artifact, PluginError> {
        let executor = tokio::runtime::Builder::new_current_thread()
            .enable_time()
            .build();
        let executor = executor.map_err(PluginError::runtime)?;
        let artifact = executor.block_on(self.build());
        executor.shutdown_background();
        artifact
    }

    async fn build(&self) -> Result<Artifact, PluginError> {
        let engine = Engine::new(&runtime::config()).map_err(PluginError::runtime)?;
        let compile = |wasm: &[u8]| Component::from_binary(&engine, wasm);
        let instrumented = self.has_init.then(|| {
            let instrumented = Instrumented::new(&self.wasm)?;
            Ok((compile(&instrumented.wasm)?, instrumented))
        });
        let (component, instrumented) = match instrumented.and_then(unless_failed) {
            Some((component, instrumented)) => (component, Some(instrumented)),
            None => (
                compile(&self.wasm).map_err(|error| PluginError::Invalid(format!("{error:#}")))?,
                None,
            ),
        };

        let program = Program::link(&Linker::new(engine.clone()), &component)?;
        let mut budget = self.setup.limits.for_event(0);
        budget.deadline = budget.deadline.saturating_mul(INIT_DEADLINES);
        let mut store = Guest::store(&engine, &self.setup, &self.workspace, budget, None);
        let started = deadline::within(budget.deadline, program.start(&mut store)).await;
        let instance = store
            .data_mut()
            .conclude(started)
            .map_err(PluginError::Init)?;
        let types = program.exports.check_types(&mut store, &instance);
        types.map_err(|error| PluginError::Mismatch(format!("{error:#}")))?;

        let snapshot = match instrumented {
            Some(instrumented) => unless_failed(
                instrumented
                    .snapshot(&mut store, instance)
                    .await
                    .and_then(|wasm| compile(&wasm)),
            ),
            None => None,
        };
        // Instrumentation only adds exports, so what was tried out serves as the plugin itself.
        Artifact::of(&snapshot.unwrap_or(component))
    }
}

fn unless_failed<T>(step: wasmtime::Result<T>) -> Option<T> {
    step.inspect_err(|error| {
        tracing::info!("no snapshot, so `init` will run on every call: {error:#}")
    })
    .ok()
}
