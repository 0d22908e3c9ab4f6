//! A compiled plugin, linked and ready to be instantiated.

use wasmtime::component::{Component, Instance, InstancePre};
use wasmtime::{Result, Store, bail};

use super::contract::{
    FAMILIES, LIFECYCLE, guardrail, injector, lifecycle, middleware, observer, split_version,
    stop_hook,
};
use super::guest::Guest;
use super::inspect::at_most;
use super::limits::{MAX_MEMORIES, MAX_TABLES};
use super::linker::Linker;
use super::{PluginError, meter};
use crate::model::{Family, HookError, text};

/// The longest error that `init` can report.
const MAX_INIT_ERROR_BYTES: usize = 4 << 10;

/// A component with its imports resolved and its exports looked up.
pub(super) struct Program {
    pub pre: InstancePre<Guest>,
    pub exports: Exports,
    pub memories: u32,
    pub tables: u32,
}

#[derive(Default)]
pub(super) struct Exports {
    lifecycle: Option<lifecycle::GuestIndices>,
    pub guardrail: Option<guardrail::GuestIndices>,
    pub middleware: Option<middleware::GuestIndices>,
    pub injector: Option<injector::GuestIndices>,
    pub stop_hook: Option<stop_hook::GuestIndices>,
    pub observer: Option<observer::GuestIndices>,
}

impl Program {
    pub(super) fn link(linker: &Linker, component: &Component) -> Result<Self, PluginError> {
        let mismatch = |error| PluginError::Mismatch(format!("{error:#}"));
        let pre = linker.link(component).map_err(mismatch)?;
        let exports = Exports::find(&pre).map_err(mismatch)?;
        let needs = component
            .resources_required()
            .ok_or(PluginError::Invalid("it imports a module".into()))?;
        at_most(
            needs.num_memories as usize,
            MAX_MEMORIES as usize,
            "memories",
        )?;
        at_most(needs.num_tables as usize, MAX_TABLES as usize, "tables")?;
        Ok(Self {
            pre,
            exports,
            memories: needs.num_memories,
            tables: needs.num_tables,
        })
    }

    /// Makes an instance and runs its `init`, unless a snapshot has done that.
    pub(super) async fn start(&self, store: &mut Store<Guest>) -> Result<Instance> {
        meter::refuel(store, store.data().meter.budget.init_fuel)?;
        let instance = self.pre.instantiate_async(&mut *store).await?;
        if let Some(lifecycle) = &self.exports.lifecycle {
            let config = store.data().setup.config.clone();
            let lifecycle = lifecycle.load(&mut *store, &instance)?;
            if let Err(reason) = lifecycle.call_init(&mut *store, config.as_str()).await? {
                bail!(HookError::Reported(text::clip(
                    reason,
                    MAX_INIT_ERROR_BYTES
                )));
            }
        }
        Ok(instance)
    }
}

impl Exports {
    fn find(pre: &InstancePre<Guest>) -> Result<Self> {
        let mut found = Self::default();
        for (export, _) in pre.component().component_type().exports(pre.engine()) {
            let name = split_version(export).0;
            match FAMILIES
                .iter()
                .find_map(|(interface, family)| (*interface == name).then_some(family))
            {
                Some(Family::Guardrail) => {
                    found.guardrail = Some(guardrail::GuestIndices::new(pre)?)
                }
                Some(Family::Middleware) => {
                    found.middleware = Some(middleware::GuestIndices::new(pre)?)
                }
                Some(Family::Injector) => found.injector = Some(injector::GuestIndices::new(pre)?),
                Some(Family::StopHook) => {
                    found.stop_hook = Some(stop_hook::GuestIndices::new(pre)?)
                }
                Some(Family::Observer) => found.observer = Some(observer::GuestIndices::new(pre)?),
                _ if name == LIFECYCLE => {
                    found.lifecycle = Some(lifecycle::GuestIndices::new(pre)?)
                }
                _ => {}
            }
        }
        Ok(found)
    }

    /// Checks the types of the families' functions, which takes an instance.
    pub(super) fn check_types(&self, store: &mut Store<Guest>, instance: &Instance) -> Result<()> {
        self.guardrail
            .as_ref()
            .map(|it| it.load(&mut *store, instance))
            .transpose()?;
        self.middleware
            .as_ref()
            .map(|it| it.load(&mut *store, instance))
            .transpose()?;
        self.injector
            .as_ref()
            .map(|it| it.load(&mut *store, instance))
            .transpose()?;
        self.stop_hook
            .as_ref()
            .map(|it| it.load(&mut *store, instance))
            .transpose()?;
        self.observer
            .as_ref()
            .map(|it| it.load(&mut *store, instance))
            .transpose()?;
        Ok(())
    }
}
