//! The interfaces that a plugin may import.

use std::sync::{Mutex, PoisonError};

use wasmtime::component::{self, Component, HasData, HasSelf, InstancePre, ResourceTable};
use wasmtime::{Engine, Result};
use wasmtime_wasi::cli::{WasiCli, WasiCliCtxView, WasiCliView};
use wasmtime_wasi::clocks::{WasiClocks, WasiClocksView};
use wasmtime_wasi::p2::bindings::{cli, clocks, filesystem, io, random, sockets};
use wasmtime_wasi::random::{WasiRandom, WasiRandomView};
use wasmtime_wasi::sockets::{WasiSockets, WasiSocketsView};

use super::contract::{PACKAGE, imports, split_version};
use super::guest::Guest;
use super::wasi::{self, HasFiles};
use crate::model::Grant;

type Define = fn(&mut component::Linker<Guest>) -> Result<()>;

macro_rules! define {
    ($($module:ident)::+, $data:ty, $get:expr) => {
        |linker| $($module)::+::add_to_linker::<Guest, $data>(linker, $get)
    };
}

#[rustfmt::skip]
const INTERFACES: &[(&str, Define)] = &[
    ("hookbox:plugin/config", define!(imports::config, HasSelf<Guest>, itself)),
    ("hookbox:plugin/event", define!(imports::event, HasSelf<Guest>, itself)),
    ("hookbox:plugin/history", define!(imports::history, HasSelf<Guest>, itself)),
    ("hookbox:plugin/log", define!(imports::log, HasSelf<Guest>, itself)),
    ("hookbox:plugin/state", define!(imports::state, HasSelf<Guest>, itself)),
    ("wasi:cli/environment", define!(cli::environment, WasiCli, environment)),
    ("wasi:cli/exit", define!(cli::exit, WasiCli, Guest::cli)),
    ("wasi:cli/stderr", define!(cli::stderr, WasiCli, Guest::cli)),
    ("wasi:cli/stdin", define!(cli::stdin, WasiCli, Guest::cli)),
    ("wasi:cli/stdout", define!(cli::stdout, WasiCli, Guest::cli)),
    ("wasi:cli/terminal-input", define!(cli::terminal_input, WasiCli, Guest::cli)),
    ("wasi:cli/terminal-output", define!(cli::terminal_output, WasiCli, Guest::cli)),
    ("wasi:cli/terminal-stderr", define!(cli::terminal_stderr, WasiCli, Guest::cli)),
    ("wasi:cli/terminal-stdin", define!(cli::terminal_stdin, WasiCli, Guest::cli)),
    ("wasi:cli/terminal-stdout", define!(cli::terminal_stdout, WasiCli, Guest::cli)),
    ("wasi:clocks/monotonic-clock", define!(clocks::monotonic_clock, WasiClocks, Guest::clocks)),
    ("wasi:clocks/wall-clock", define!(clocks::wall_clock, WasiClocks, Guest::clocks)),
    ("wasi:filesystem/preopens", preopens),
    ("wasi:filesystem/types", define!(filesystem::types, HasFiles, |guest| guest.wasi().files())),
    ("wasi:io/error", define!(io::error, HasTable, table)),
    ("wasi:io/poll", define!(io::poll, HasTable, table)),
    ("wasi:io/streams", define!(io::streams, HasTable, table)),
    ("wasi:random/insecure", define!(random::insecure, WasiRandom, Guest::random)),
    ("wasi:random/insecure-seed", define!(random::insecure_seed, WasiRandom, Guest::random)),
    ("wasi:random/random", define!(random::random, WasiRandom, Guest::random)),
    // Language runtimes import these whether or not a plugin uses them. Every use is denied.
    ("wasi:sockets/instance-network", define!(sockets::instance_network, WasiSockets, Guest::sockets)),
    ("wasi:sockets/ip-name-lookup", define!(sockets::ip_name_lookup, WasiSockets, Guest::sockets)),
    ("wasi:sockets/network", network),
    ("wasi:sockets/tcp", define!(sockets::tcp, WasiSockets, Guest::sockets)),
    ("wasi:sockets/tcp-create-socket", define!(sockets::tcp_create_socket, WasiSockets, Guest::sockets)),
    ("wasi:sockets/udp", define!(sockets::udp, WasiSockets, Guest::sockets)),
    ("wasi:sockets/udp-create-socket", define!(sockets::udp_create_socket, WasiSockets, Guest::sockets)),
];

/// Whether a plugin may have this import, such as `wasi:io/poll@0.2.6`.
pub(super) fn offers(import: &str) -> bool {
    let (name, version) = split_version(import);
    position(name).is_some() && (name.starts_with(PACKAGE) || version.starts_with("0.2."))
}

fn position(interface: &str) -> Option<usize> {
    INTERFACES.iter().position(|(name, _)| *name == interface)
}

/// A linker that defines each interface when a component first imports it,
/// since defining them all would take longer than a whole call.
pub(super) struct Linker {
    engine: Engine,
    defined: Mutex<(component::Linker<Guest>, [bool; INTERFACES.len()])>,
}

impl Linker {
    pub(super) fn new(engine: Engine) -> Self {
        let defined = Mutex::new((component::Linker::new(&engine), [false; _]));
        Self { engine, defined }
    }

    pub(super) fn engine(&self) -> &Engine {
        &self.engine
    }

    pub(super) fn link(&self, component: &Component) -> Result<InstancePre<Guest>> {
        let (linker, defined) = &mut *self.defined.lock().unwrap_or_else(PoisonError::into_inner);
        for (import, _) in component.component_type().imports(&self.engine) {
            if let Some(index) = position(split_version(import).0)
                && !std::mem::replace(&mut defined[index], true)
            {
                INTERFACES[index].1(linker)?;
            }
        }
        linker.instantiate_pre(component)
    }
}

struct HasTable;

impl HasData for HasTable {
    type Data<'a> = &'a mut ResourceTable;
}

fn itself(guest: &mut Guest) -> &mut Guest {
    guest
}

fn table(guest: &mut Guest) -> &mut ResourceTable {
    guest.wasi().view().table
}

fn environment(guest: &mut Guest) -> WasiCliCtxView<'_> {
    guest.saw_surroundings |= guest
        .setup
        .grants
        .iter()
        .any(|grant| matches!(grant, Grant::Env(_)));
    guest.cli()
}

fn preopens(linker: &mut component::Linker<Guest>) -> Result<()> {
    // Any 0.2 version resolves to this one.
    linker
        .instance("wasi:filesystem/preopens@0.2.0")?
        .func_wrap_async("get-directories", |store, ()| {
            Box::new(async move { Ok((wasi::preopens(store).await?,)) })
        })
}

fn network(linker: &mut component::Linker<Guest>) -> Result<()> {
    sockets::network::add_to_linker::<Guest, WasiSockets>(
        linker,
        &Default::default(),
        Guest::sockets,
    )
}
