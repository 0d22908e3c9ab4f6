//! Who may use the instance pool, and when.
//!
//! A call waits here until there is room for its instance, so wasmtime never
//! finds the pool full. Half of the slots are kept for plugins that have no
//! other call in flight, and one plugin never holds more than an eighth of all
//! slots. Plugins that spin or sleep therefore queue behind themselves.

use std::sync::Arc;

use tokio::sync::{Semaphore, SemaphorePermit};
use wasmtime::{Enabled, PoolingAllocationConfig};

use super::limits::{MAX_MEMORIES, MAX_TABLES, TABLE_ELEMENTS};

const TABLES_PER_SLOT: u32 = MAX_TABLES / MAX_MEMORIES;

/// Dirty pages up to this much are cleared in place instead of being returned
/// to the kernel, which saves the next call its page faults.
const KEEP_RESIDENT: usize = 2 << 20;

/// The slots of one runtime.
#[derive(Debug)]
pub(super) struct Pool {
    slots: u32,
    for_first_calls: Semaphore,
    for_further_calls: Semaphore,
}

impl Pool {
    pub(super) fn new(slots: u32) -> Self {
        // Either half must fit the largest plugin.
        let half = slots.div_ceil(2).max(MAX_MEMORIES);
        Self {
            slots: half.saturating_mul(2),
            for_first_calls: Semaphore::new(half as usize),
            for_further_calls: Semaphore::new(half as usize),
        }
    }

    pub(super) fn allocator(&self) -> PoolingAllocationConfig {
        let mut config = PoolingAllocationConfig::new();
        config
            .total_memories(self.slots)
            .total_stacks(self.slots)
            .total_tables(self.slots.saturating_mul(TABLES_PER_SLOT))
            .max_memories_per_module(MAX_MEMORIES)
            .max_tables_per_module(MAX_TABLES)
            .table_elements(TABLE_ELEMENTS)
            // These reserve nothing. They are lifted so that a plugin that
            // loads in a one-shot runtime also loads here.
            .total_component_instances(u32::MAX)
            .total_core_instances(u32::MAX)
            .max_core_instance_size(1 << 30)
            .max_component_instance_size(1 << 30)
            .linear_memory_keep_resident(KEEP_RESIDENT)
            .table_keep_resident(KEEP_RESIDENT)
            .pagemap_scan(Enabled::Auto);
        config
    }
}

/// One plugin's access to a pool.
#[derive(Debug)]
pub(super) struct Queue {
    pool: Arc<Pool>,
    slots_per_call: u32,
    first_call: Semaphore,
    further_calls: Semaphore,
}

/// Room for one instance, until it is dropped.
pub(super) type Seat<'a> = [SemaphorePermit<'a>; 2];

impl Queue {
    pub(super) fn new(pool: Arc<Pool>, memories: u32, tables: u32) -> Self {
        let slots_per_call = memories.max(tables.div_ceil(TABLES_PER_SLOT)).max(1);
        let calls = (pool.slots / 8 / slots_per_call).max(1);
        Self {
            pool,
            slots_per_call,
            first_call: Semaphore::new(1),
            further_calls: Semaphore::new(calls as usize - 1),
        }
    }

    /// Waits for room, first come, first served.
    pub(super) async fn admit(&self) -> Seat<'_> {
        tokio::select! {
            biased;
            seat = self.take(&self.first_call, &self.pool.for_first_calls) => seat,
            seat = self.take(&self.further_calls, &self.pool.for_further_calls) => seat,
        }
    }

    async fn take<'a>(&self, turns: &'a Semaphore, slots: &'a Semaphore) -> Seat<'a> {
        let turn = turns.acquire().await;
        let room = slots.acquire_many(self.slots_per_call).await;
        [turn, room].map(|permit| permit.expect("the semaphores are never closed"))
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    fn take_all(queue: &Queue) -> Vec<Seat<'_>> {
        std::iter::from_fn(|| queue.admit().now_or_never()).collect()
    }

    #[test]
    fn one_plugin_holds_an_eighth_at_most() {
        let queue = Queue::new(Arc::new(Pool::new(64)), 1, 2);
        assert_eq!(take_all(&queue).len(), 8);
    }

    #[test]
    fn greedy_plugins_leave_room_for_a_newcomer() {
        let pool = Arc::new(Pool::new(64));
        let greedy: Vec<_> = (0..31).map(|_| Queue::new(pool.clone(), 1, 1)).collect();
        let held: Vec<_> = greedy.iter().flat_map(take_all).collect();
        assert_eq!(held.len(), 63);
        assert_eq!(take_all(&Queue::new(pool, 1, 1)).len(), 1);
    }

    #[test]
    fn the_smallest_pool_fits_the_largest_plugin() {
        let queue = Queue::new(Arc::new(Pool::new(0)), MAX_MEMORIES, MAX_TABLES);
        assert_eq!(take_all(&queue).len(), 1);
    }
}
