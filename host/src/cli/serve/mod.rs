//! `hookbox serve`: the library over JSON-RPC 2.0, one message a line.

mod hosts;
mod methods;
mod rpc;
mod runs;
mod transport;

use std::io;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result};

use crate::trust::Places;
use hosts::Hosts;
use methods::Server;

/// Answer JSON-RPC 2.0 requests on stdin, one message a line
#[derive(clap::Args)]
pub(super) struct Args {
    /// Send no `record` notifications; each outcome still has its records
    #[arg(long)]
    no_records: bool,
}

impl Args {
    pub fn execute(self, places: &Places) -> Result<ExitCode> {
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .enable_all()
            .build()?;
        let (outbox, writer) = transport::start_writer();
        let mut hosts = Hosts::new(places, (!self.no_records).then(|| outbox.clone()));
        let mut server = Arc::new(Server::new(hosts.renew()?));

        let window = transport::Window::default();
        let read = transport::read_lines(io::stdin().lock(), |line, is_new_input| {
            // Lines that arrived together were all sent before this check.
            if is_new_input && !hosts.is_current() {
                server = Arc::new(server.with_host(hosts.renew()));
            }
            let room = window.reserve(runtime.handle(), line.as_ref().map_or(0, Vec::len));
            let (server, outbox) = (server.clone(), outbox.clone());
            runtime.spawn(async move { outbox.respond(rpc::answer(&server, line).await, room) });
        });
        runtime.block_on(async {
            window.emptied().await;
            hosts.flush().await;
        });
        writer
            .finish(&outbox)
            .context("stdout could not be written")?;
        runtime.shutdown_background();
        read.context("stdin could not be read")?;
        Ok(ExitCode::SUCCESS)
    }
}
