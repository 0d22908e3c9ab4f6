//! Where plugins run.

use std::sync::{Arc, OnceLock};

use wasmtime::{Config, Engine, WasmBacktraceDetails};

use super::PluginError;
use super::limits::STACK_BYTES;
use super::linker::Linker;
use super::pool::Pool;
use super::snapshot::MAX_SNAPSHOT_BYTES;

/// The instances that [`Runtime::pooled`] can hold at once.
const DEFAULT_SLOTS: u32 = 256;

/// Runs plugins, each call on a fresh instance. Clones share everything, and
/// nothing is set up until the first call.
#[derive(Clone)]
pub struct Runtime {
    pub(super) pool: Option<Arc<Pool>>,
    linker: Arc<OnceLock<Result<Linker, PluginError>>>,
}

impl Runtime {
    /// For a process that handles one event and exits. It starts fast, and loads
    /// plugins on the calling thread.
    pub fn one_shot() -> Self {
        Self {
            pool: None,
            linker: Arc::default(),
        }
    }

    /// For a long-lived process: instances come from a pool of 256 slots.
    pub fn pooled() -> Self {
        Self::with_slots(DEFAULT_SLOTS)
    }

    /// Like [`Self::pooled`], with this many slots (at least 8). Each reserves
    /// 4 GiB of address space. When they are taken, calls queue. No plugin holds
    /// more than an eighth of them.
    pub fn with_slots(slots: u32) -> Self {
        Self {
            pool: Some(Arc::new(Pool::new(slots))),
            linker: Arc::default(),
        }
    }

    pub(super) fn linker(&self) -> Result<&Linker, PluginError> {
        let linker = self.linker.get_or_init(|| {
            let mut config = config();
            config.enable_compiler(false);
            if let Some(pool) = &self.pool {
                match Engine::new(config.clone().allocation_strategy(pool.allocator())) {
                    Ok(engine) => return Ok(Linker::new(engine)),
                    Err(error) => {
                        tracing::warn!("plugins will be slower without an instance pool: {error:#}")
                    }
                }
            }
            Engine::new(&config)
                .map(Linker::new)
                .map_err(PluginError::runtime)
        });
        linker.as_ref().map_err(Clone::clone)
    }

    /// Does blocking work where it holds up no other call.
    pub(super) async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T, PluginError> + Send + 'static,
    ) -> Result<T, PluginError> {
        match self.pool {
            Some(_) => tokio::task::spawn_blocking(work)
                .await
                .map_err(PluginError::runtime)?,
            None => work(),
        }
    }
}

impl std::fmt::Debug for Runtime {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter
            .debug_struct("Runtime")
            .field("pool", &self.pool)
            .finish_non_exhaustive()
    }
}

/// What compiling and running must agree on. After a change, raise `ARTIFACT_FORMAT`.
pub(super) fn config() -> Config {
    let mut config = Config::new();
    config
        .consume_fuel(true)
        .max_wasm_stack(STACK_BYTES)
        .async_stack_size(2 * STACK_BYTES)
        .wasm_memory64(false)
        .relaxed_simd_deterministic(true)
        // A snapshot is mapped copy-on-write however sparse it is.
        .memory_guaranteed_dense_image_size(MAX_SNAPSHOT_BYTES as u64)
        // Traps are explained by function name, and the rest only slows loading.
        .wasm_backtrace_details(WasmBacktraceDetails::Disable)
        .generate_address_map(false)
        .native_unwind_info(false)
        .debug_symbols(false);
    config
}
