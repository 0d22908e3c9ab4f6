//! Freezing an instance after `init`, so that calls start where it ended.

use wasmtime::component::{Instance, Lift, WasmList};
use wasmtime::{Result, Store, error::Context as _};
use wasmtime_wizer::{ComponentContext, ComponentInstanceState, Wizer};

use super::contract::{LIFECYCLE, split_version};
use super::guest::Guest;
use super::inspect::Outline;
use super::meter;

/// The most memory that is frozen. Finding what to keep takes several times as much.
pub(super) const MAX_SNAPSHOT_BYTES: usize = 64 << 20;

/// What a snapshot's `lifecycle` export is renamed to, so that an artifact
/// exports `lifecycle` exactly if `init` has yet to run.
const INITIATED: &str = "hookbox:plugin/initiated";
const _: () = assert!(
    INITIATED.len() == LIFECYCLE.len(),
    "the name is replaced in place"
);

/// A component whose memory and globals can be read from outside.
pub(super) struct Instrumented<'a> {
    original: ComponentContext<'a>,
    pub wasm: Vec<u8>,
}

fn wizer() -> Wizer {
    let mut wizer = Wizer::new();
    wizer.keep_init_func(true);
    wizer
}

impl<'a> Instrumented<'a> {
    /// Fails for a component with state that a snapshot would miss, such as nested modules.
    pub(super) fn new(wasm: &'a [u8]) -> Result<Self> {
        let (original, wasm) = wizer().instrument_component(wasm)?;
        Ok(Self { original, wasm })
    }

    /// The original component, starting in the state that `instance` is in.
    pub(super) async fn snapshot(
        &self,
        store: &mut Store<Guest>,
        instance: Instance,
    ) -> Result<Vec<u8>> {
        let guest = store.data_mut();
        wasmtime::ensure!(
            !guest.saw_surroundings,
            "`init` looked at files or variables, which can change"
        );
        wasmtime::ensure!(
            !guest.wasi().has_handles(),
            "`init` left a file, stream or timer open"
        );
        wasmtime::ensure!(
            guest.meter.memory <= MAX_SNAPSHOT_BYTES,
            "`init` left too much memory"
        );
        // Only wizer's accessors run from here on. They need a page or two of their own.
        guest.meter.budget.memory = usize::MAX;
        meter::refuel(store, u64::MAX)?;
        let mut reader = Reader {
            store,
            instance,
            failure: None,
        };
        let snapshot = wizer()
            .snapshot_component(&self.original, &mut reader)
            .await?;
        reader.failure.map_or_else(|| mark_initiated(snapshot), Err)
    }
}

fn mark_initiated(mut wasm: Vec<u8>) -> Result<Vec<u8>> {
    let exports = Outline::read(&wasm)?.exports;
    let lifecycles = exports
        .into_iter()
        .filter(|name| split_version(name).0 == LIFECYCLE);
    let offsets: Vec<_> = lifecycles
        .map(|name| name.as_ptr().addr() - wasm.as_ptr().addr())
        .collect();
    for offset in offsets {
        wasm[offset..][..INITIATED.len()].copy_from_slice(INITIATED.as_bytes());
    }
    Ok(wasm)
}

/// Calls wizer's accessors. Its trait has no errors, so one is kept for afterwards.
struct Reader<'a> {
    store: &'a mut Store<Guest>,
    instance: Instance,
    failure: Option<wasmtime::Error>,
}

impl Reader<'_> {
    async fn call<T: Lift + 'static>(&mut self, interface: &str, name: &str) -> Option<T> {
        let (store, instance) = (&mut *self.store, self.instance);
        let call = async {
            let interface = instance.get_export_index(&mut *store, None, interface);
            let index = instance
                .get_export_index(&mut *store, interface.as_ref(), name)
                .context("no accessor")?;
            let accessor = instance.get_typed_func::<(), (T,)>(&mut *store, index)?;
            accessor.call_async(store, ()).await
        };
        call.await
            .map(|(value,)| value)
            .map_err(|error| self.failure = Some(error))
            .ok()
    }
}

impl ComponentInstanceState for Reader<'_> {
    async fn call_func_ret_list_u8(
        &mut self,
        interface: &str,
        name: &str,
        contents: impl FnOnce(&[u8]) + Send,
    ) {
        self.store.set_hostcall_fuel(usize::MAX);
        let memory = self.call::<WasmList<u8>>(interface, name).await;
        contents(
            memory
                .as_ref()
                .map_or(&[], |memory| memory.as_le_slice(&*self.store)),
        );
    }

    async fn call_func_ret_s32(&mut self, interface: &str, name: &str) -> i32 {
        self.call(interface, name).await.unwrap_or_default()
    }

    async fn call_func_ret_s64(&mut self, interface: &str, name: &str) -> i64 {
        self.call(interface, name).await.unwrap_or_default()
    }

    async fn call_func_ret_f32(&mut self, interface: &str, name: &str) -> u32 {
        self.call(interface, name).await.map_or(0, f32::to_bits)
    }

    async fn call_func_ret_f64(&mut self, interface: &str, name: &str) -> u64 {
        self.call(interface, name).await.map_or(0, f64::to_bits)
    }
}
