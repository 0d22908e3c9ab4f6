//! WASI 0.2 with an empty context plus grants.
//!
//! There are clocks and random numbers, but no arguments, no input, no sockets
//! and no name lookup. Variables and files exist only where they were granted.

mod access;
mod files;
mod output;

use wasmtime::component::{Resource, ResourceTable};
use wasmtime::{Result, StoreContextMut};
use wasmtime_wasi::filesystem::{Descriptor, WasiFilesystemCtxView};
use wasmtime_wasi::{WasiCtx, WasiCtxView};

use self::access::Access;
pub(super) use self::files::{Files, HasFiles};
use self::output::Output;
use super::guest::Guest;
use super::limits::HANDLES;
use crate::model::{Grant, Grants};

/// The most random bytes that one request gets. More would not be metered.
const MAX_RANDOM_BYTES: u64 = 64 << 10;

/// One instance's WASI state. Most calls never need it.
pub(super) struct Wasi {
    ctx: WasiCtx,
    table: ResourceTable,
    access: Access,
    stdout: Output,
    stderr: Output,
}

impl Wasi {
    pub(super) fn new(grants: &Grants, log_budget: usize) -> Self {
        let (stdout, stderr) = (Output::new(log_budget), Output::new(log_budget));
        let mut ctx = WasiCtx::builder();
        ctx.stdout(stdout.clone())
            .stderr(stderr.clone())
            .max_random_size(MAX_RANDOM_BYTES)
            .allow_tcp(false)
            .allow_udp(false)
            .allow_ip_name_lookup(false);
        for grant in grants {
            if let Grant::Env(name) = grant
                && let Some(value) = std::env::var_os(name)
            {
                ctx.env(name, value.to_string_lossy());
            }
        }
        let mut table = ResourceTable::new();
        table.set_max_capacity(HANDLES);
        Self {
            ctx: ctx.build(),
            table,
            access: Access::default(),
            stdout,
            stderr,
        }
    }

    pub(super) fn view(&mut self) -> WasiCtxView<'_> {
        WasiCtxView {
            ctx: &mut self.ctx,
            table: &mut self.table,
        }
    }

    pub(super) fn files(&mut self) -> Files<'_> {
        let wasi = WasiFilesystemCtxView {
            ctx: self.ctx.filesystem(),
            table: &mut self.table,
        };
        Files {
            wasi,
            access: &mut self.access,
        }
    }

    /// Whether the guest holds a file, a stream or a timer.
    pub(super) fn has_handles(&self) -> bool {
        !self.table.is_empty()
    }

    /// What the guest wrote to standard output and to standard error.
    pub(super) fn take_output(&self) -> [Vec<u8>; 2] {
        [self.stdout.take(), self.stderr.take()]
    }
}

/// `get-directories`, which is the first moment that the disk is looked at.
pub(super) async fn preopens(
    mut store: StoreContextMut<'_, Guest>,
) -> Result<Vec<(Resource<Descriptor>, String)>> {
    let guest = store.data_mut();
    if !guest
        .setup
        .grants
        .iter()
        .any(|grant| matches!(grant, Grant::Read(_) | Grant::Write(_)))
    {
        return Ok(Vec::new());
    }
    guest.saw_surroundings = true;
    let (setup, workspace, may_write) = (
        guest.setup.clone(),
        guest.workspace.clone(),
        guest.has_call(),
    );
    let mounts = tokio::task::spawn_blocking(move || access::survey(&setup, &workspace, may_write))
        .await??;
    let Wasi { access, table, .. } = guest.wasi();
    access.open(mounts, table)
}
