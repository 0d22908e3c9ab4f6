//! How much a plugin may use.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// The size of the largest plugin.
pub const MAX_PLUGIN_BYTES: usize = 64 << 20;
/// Compile time grows faster than a function's size.
pub(super) const MAX_FUNCTION_BYTES: usize = 2 << 20;
pub(super) const MAX_INSTANCES: usize = 1_000;
pub(super) const MAX_MEMORIES: u32 = 4;
pub(super) const MAX_TABLES: u32 = 16;
/// How long compiling, `init` and taking the snapshot may last together.
pub(super) const PREPARE_DEADLINE: Duration = Duration::from_secs(300);

/// The elements in all of an instance's tables.
pub(super) const TABLE_ELEMENTS: usize = 100_000;
/// The files, streams and timers that a call may have open.
pub(super) const HANDLES: usize = 256;
pub(super) const STACK_BYTES: usize = 1 << 20;

/// A plugin's budgets for one call. These are the keys of a manifest's `[limits]`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// Fuel, of which an instruction uses about one unit.
    pub fuel: u64,
    /// Further fuel for each byte of the event.
    pub fuel_per_byte: u64,
    /// Time spent running or asleep. Each MiB of the event adds half a second.
    pub deadline_ms: u64,
    /// Linear memory. Eight times the event's size is added.
    pub memory_mib: u64,
    /// The reply. For middleware, twice the event's size is added.
    pub reply_kib: u64,
    /// Log messages, standard output and standard error together.
    pub log_kib: u64,
    /// The keys and values that the plugin keeps for one session.
    pub state_kib: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            fuel: 400_000_000,
            fuel_per_byte: 2_000,
            deadline_ms: 10_000,
            memory_mib: 128,
            reply_kib: 1_024,
            log_kib: 64,
            state_kib: 256,
        }
    }
}

impl Limits {
    /// The most that a manifest may ask for.
    pub const MAX: Self = Self {
        fuel: 20_000_000_000,
        fuel_per_byte: 100_000,
        deadline_ms: 60_000,
        memory_mib: 1_024,
        reply_kib: 16_384,
        log_kib: 1_024,
        state_kib: 4_096,
    };

    /// The key and value of each limit that is higher than in `other`, and the value there.
    pub fn above(&self, other: &Self) -> impl Iterator<Item = (&'static str, u64, u64)> + use<> {
        let pairs = [
            ("fuel", self.fuel, other.fuel),
            ("fuel_per_byte", self.fuel_per_byte, other.fuel_per_byte),
            ("deadline_ms", self.deadline_ms, other.deadline_ms),
            ("memory_mib", self.memory_mib, other.memory_mib),
            ("reply_kib", self.reply_kib, other.reply_kib),
            ("log_kib", self.log_kib, other.log_kib),
            ("state_kib", self.state_kib, other.state_kib),
        ];
        pairs.into_iter().filter(|(_, ours, theirs)| ours > theirs)
    }

    /// The budget of a call whose event has this size.
    pub(super) fn for_event(&self, bytes: usize) -> Budget {
        let bytes = bytes as u64;
        let size = |bytes: u64| usize::try_from(bytes).unwrap_or(usize::MAX);
        Budget {
            fuel: self
                .fuel
                .saturating_add(self.fuel_per_byte.saturating_mul(bytes)),
            init_fuel: self.fuel.saturating_mul(10),
            deadline: Duration::from_millis(self.deadline_ms.saturating_add(500 * (bytes >> 20))),
            memory: size(
                self.memory_mib
                    .saturating_mul(1 << 20)
                    .saturating_add(8 * bytes),
            ),
            reply: size(self.reply_kib.saturating_mul(1 << 10)),
            log: size(self.log_kib.saturating_mul(1 << 10)),
            state: size(self.state_kib.saturating_mul(1 << 10)),
        }
    }
}

/// What one call may use. Sizes are in bytes.
#[derive(Debug, Clone, Copy)]
pub(super) struct Budget {
    pub fuel: u64,
    pub init_fuel: u64,
    pub deadline: Duration,
    pub memory: usize,
    pub reply: usize,
    pub log: usize,
    pub state: usize,
}
