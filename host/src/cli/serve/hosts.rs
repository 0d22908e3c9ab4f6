//! Keeps a long-lived server on the hooks that are approved now.

use anyhow::Result;
use futures_util::future::join_all;

use super::rpc;
use super::transport::Outbox;
use crate::cli::hosting;
use crate::engine::Host;
use crate::trust::{Freshness, Places};
use crate::wasm::Runtime;

pub struct Hosts<'a> {
    places: &'a Places,
    runtime: Runtime,
    records: Option<Outbox>,
    /// Sessions may still be open on the earlier ones.
    all: Vec<Host>,
    freshness: Option<Freshness>,
}

impl<'a> Hosts<'a> {
    /// Its hosts announce their records to `records`.
    pub fn new(places: &'a Places, records: Option<Outbox>) -> Self {
        Self {
            places,
            runtime: Runtime::pooled(),
            records,
            all: Vec::new(),
            freshness: None,
        }
    }

    /// Whether the latest host is what [`Self::renew`] would make.
    pub fn is_current(&self) -> bool {
        self.freshness.as_ref().is_some_and(Freshness::holds)
    }

    /// A host for the plan in force. The earlier ones get its hooks.
    pub fn renew(&mut self) -> Result<Host> {
        self.freshness = None;
        let plan = hosting::plan(self.places, None)?;
        self.freshness = Some(plan.freshness());
        let mut builder = hosting::live(self.places, &plan);
        if let Some(outbox) = self.records.clone() {
            builder =
                builder.on_record(move |record| outbox.notify(rpc::notification("record", record)));
        }
        let hooks = plan.into_hooks(&self.runtime);
        self.all.push(builder.build());
        for host in &self.all {
            host.replace_hooks(hooks.clone());
        }
        Ok(self.all[self.all.len() - 1].clone())
    }

    /// Waits for all observers and async handlers.
    pub async fn flush(&self) {
        join_all(self.all.iter().map(Host::flush)).await;
    }
}
