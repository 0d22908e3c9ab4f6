//! Enforcing a call's budgets for fuel, memory and tables.

use std::time::{Duration, Instant};

use wasmtime::{CallHook, CallHookHandler, ResourceLimiter, Result, Store, StoreContextMut, Trap};

use super::deadline;
use super::guest::Guest;
use super::limits::{Budget, TABLE_ELEMENTS};
use crate::model::HookError;

/// A guest lets others run after this much fuel, which takes a fraction of a millisecond.
const SLICE_FUEL: u64 = 500_000;
/// Or after this long, if its time goes into host calls.
const SLICE_TIME: Duration = Duration::from_millis(1);
/// The price of leaving WebAssembly, beside that of the bytes that are moved.
const HOST_CALL_FUEL: u64 = 500;
/// What the host copies out of a guest at once, before any budget has judged it.
const MIN_TRANSFER_BYTES: usize = 32 << 20;

/// What an instance has used.
pub(super) struct Meter {
    pub budget: Budget,
    /// The fuel that the current phase, start-up or call, began with.
    pub tank: u64,
    /// What the host has done for the guest in this phase. It is counted apart,
    /// since setting a store's fuel would put off its next yield.
    host_fuel: u64,
    earlier_fuel: u64,
    slice_started: Instant,
    pub memory: usize,
    table_elements: usize,
}

impl Meter {
    pub(super) fn new(budget: Budget) -> Self {
        Self {
            budget,
            tank: 0,
            host_fuel: 0,
            earlier_fuel: 0,
            slice_started: Instant::now(),
            memory: 0,
            table_elements: 0,
        }
    }

    /// Charges for bytes that the host copies or scans.
    pub(super) fn charge(&mut self, bytes: usize) {
        self.host_fuel = self.host_fuel.saturating_add(bytes as u64);
    }
}

/// Puts `store` under its meter.
pub(super) fn install(store: &mut Store<Guest>) {
    store.set_hostcall_fuel(
        MIN_TRANSFER_BYTES.max(store.data().meter.budget.reply.saturating_mul(4)),
    );
    store.limiter(|guest| &mut guest.meter);
    store.call_hook_async(HostCalls);
    store
        .fuel_async_yield_interval(Some(SLICE_FUEL))
        .expect("every engine counts fuel");
}

/// Begins a phase that may use `fuel`.
pub(super) fn refuel(store: &mut Store<Guest>, fuel: u64) -> Result<()> {
    let earlier_fuel = fuel_used(store);
    let meter = &mut store.data_mut().meter;
    (meter.earlier_fuel, meter.tank, meter.host_fuel) = (earlier_fuel, fuel, 0);
    store.set_fuel(fuel)
}

/// The fuel of all phases so far.
pub(super) fn fuel_used(store: &Store<Guest>) -> u64 {
    let meter = &store.data().meter;
    let left = store
        .get_fuel()
        .unwrap_or(0)
        .saturating_sub(meter.host_fuel);
    meter
        .earlier_fuel
        .saturating_add(meter.tank.saturating_sub(left))
}

/// Runs after every host call, wasmtime's own included, so also after each slice of fuel.
struct HostCalls;

#[async_trait::async_trait]
impl CallHookHandler<Guest> for HostCalls {
    async fn handle_call_event(
        &self,
        mut store: StoreContextMut<'_, Guest>,
        event: CallHook,
    ) -> Result<()> {
        if !matches!(event, CallHook::ReturningFromHost) {
            return Ok(());
        }
        let left = store.get_fuel()?;
        let meter = &mut store.data_mut().meter;
        meter.host_fuel = meter.host_fuel.saturating_add(HOST_CALL_FUEL);
        if meter.host_fuel > left {
            return Err(Trap::OutOfFuel.into());
        }
        if meter.slice_started.elapsed() > SLICE_TIME {
            deadline::yield_now().await;
            meter.slice_started = Instant::now();
        }
        Ok(())
    }
}

/// Growing past a budget traps. A guest that merely saw the growth fail could
/// carry on with half a job done, and answer "no objection".
impl ResourceLimiter for Meter {
    fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> Result<bool> {
        grow(
            &mut self.memory,
            desired - current,
            self.budget.memory,
            HookError::Memory,
        )
    }

    fn memory_grow_failed(&mut self, error: wasmtime::Error) -> Result<()> {
        Err(error.context(HookError::Memory(self.budget.memory)))
    }

    fn table_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> Result<bool> {
        grow(
            &mut self.table_elements,
            desired - current,
            TABLE_ELEMENTS,
            HookError::Table,
        )
    }

    fn table_grow_failed(&mut self, error: wasmtime::Error) -> Result<()> {
        Err(error.context(HookError::Table(TABLE_ELEMENTS)))
    }
}

fn grow(
    used: &mut usize,
    more: usize,
    budget: usize,
    exceeded: fn(usize) -> HookError,
) -> Result<bool> {
    *used = used.saturating_add(more);
    if *used <= budget {
        Ok(true)
    } else {
        Err(exceeded(budget).into())
    }
}
