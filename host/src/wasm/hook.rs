//! A plugin as a member of the five families.

use std::sync::Arc;

use async_trait::async_trait;
use tokio::sync::OnceCell;
use wasmtime::component::Instance;
use wasmtime::{Result, Store, error::Context as _};

use super::artifact::Code;
use super::contract::Reply;
use super::guest::Guest;
use super::limits::Budget;
use super::pool::Queue;
use super::program::{Exports, Program};
use super::{Runtime, Setup, deadline, meter};
use crate::engine::{Call, Guardrail, Hook, Injector, Middleware, Observer, StopHook};
use crate::model::{
    Boundary, Change, HookError, HookKind, Injection, Stage, StopDecision, Subscriptions, Trigger,
    Verdict,
};

impl Runtime {
    /// A hook whose artifact is mapped, or else rebuilt, when it is first called.
    #[cfg(feature = "cli")]
    pub(crate) fn stored_hook(
        &self,
        name: &str,
        subscriptions: Subscriptions,
        setup: Setup,
        artifact: impl super::StoredArtifact,
    ) -> Hook {
        self.hook(
            name,
            subscriptions,
            Arc::new(setup),
            Code::Stored(Arc::new(artifact)),
        )
    }

    pub(super) fn hook(
        &self,
        name: &str,
        subscriptions: Subscriptions,
        setup: Arc<Setup>,
        code: Code,
    ) -> Hook {
        let mut hook = Hook::new(name)
            .grant(setup.grants.clone())
            .described(|info| info.kind = HookKind::Plugin);
        let plugin = Caller(Arc::new(Shared {
            runtime: self.clone(),
            setup,
            code,
            loaded: OnceCell::new(),
        }));
        if let Some(filter) = subscriptions.guardrail {
            hook = hook.guardrail(filter, plugin.clone());
        }
        if let Some(filter) = subscriptions.middleware {
            hook = hook.middleware(filter, plugin.clone());
        }
        if let Some(filter) = subscriptions.injector {
            hook = hook.injector(filter, plugin.clone());
        }
        if subscriptions.stop_hook {
            hook = hook.stop_hook(plugin.clone());
        }
        if let Some(events) = subscriptions.observer {
            hook = hook.observer(events, plugin);
        }
        hook
    }
}

/// Calls one plugin.
#[derive(Clone)]
struct Caller(Arc<Shared>);

struct Shared {
    runtime: Runtime,
    setup: Arc<Setup>,
    code: Code,
    loaded: OnceCell<(Program, Option<Queue>)>,
}

impl Shared {
    async fn load(&self) -> Result<(Program, Option<Queue>), HookError> {
        let (runtime, code) = (self.runtime.clone(), self.code.clone());
        let link = move || {
            let linker = runtime.linker()?;
            Program::link(linker, &code.load(linker.engine())?)
        };
        let program = self
            .runtime
            .blocking(link)
            .await
            .map_err(|error| HookError::Unavailable(error.to_string()))?;
        let queue = self
            .runtime
            .pool
            .clone()
            .map(|pool| Queue::new(pool, program.memories, program.tables));
        Ok((program, queue))
    }
}

impl Caller {
    fn budget(&self, call: &Call) -> Budget {
        self.0
            .setup
            .limits
            .for_event(call.event().json().as_str().len())
    }

    /// Calls one export of a fresh instance.
    async fn call<R: Reply>(
        &self,
        call: &Call,
        budget: Budget,
        export: impl AsyncFnOnce(&Exports, &mut Store<Guest>, &Instance) -> Result<Result<R, String>>,
    ) -> Result<R::Answer, HookError> {
        let (program, queue) = self.0.loaded.get_or_try_init(|| self.0.load()).await?;
        // Declared before the store, so that it is given up after the instance has left the pool.
        let _seat = match queue {
            Some(queue) => Some(queue.admit().await),
            None => None,
        };
        let workspace = call.event().workspace();
        let mut store = Guest::store(
            program.pre.engine(),
            &self.0.setup,
            workspace,
            budget,
            Some(call.clone()),
        );
        let work = async {
            let instance = program.start(&mut store).await?;
            store.data_mut().starting = false;
            meter::refuel(&mut store, budget.fuel)?;
            export(&program.exports, &mut store, &instance).await
        };
        let result = deadline::within(budget.deadline, work).await;
        call.add_fuel(meter::fuel_used(&store));
        let reply = store.data_mut().conclude(result)?;
        if reply.as_ref().map_or_else(String::len, R::size) > budget.reply {
            return Err(HookError::Reply(budget.reply));
        }
        reply.map_err(HookError::Reported)?.into_answer()
    }
}

const NOT_EXPORTED: &str = "the artifact lacks a family that the plugin subscribes to";

#[async_trait]
impl Guardrail for Caller {
    async fn check(&self, call: &Call, stage: Stage) -> Result<Verdict, HookError> {
        self.call(call, self.budget(call), async |exports, store, instance| {
            let guardrail = exports
                .guardrail
                .as_ref()
                .context(NOT_EXPORTED)?
                .load(&mut *store, instance)?;
            guardrail.call_check(store, stage.into()).await
        })
        .await
    }
}

#[async_trait]
impl Middleware for Caller {
    async fn transform(
        &self,
        call: &Call,
        boundary: Boundary,
    ) -> Result<Option<Change>, HookError> {
        let mut budget = self.budget(call);
        budget.reply = budget
            .reply
            .saturating_add(2 * call.event().json().as_str().len());
        self.call(call, budget, async |exports, store, instance| {
            let middleware = exports
                .middleware
                .as_ref()
                .context(NOT_EXPORTED)?
                .load(&mut *store, instance)?;
            middleware.call_transform(store, boundary.into()).await
        })
        .await
    }
}

#[async_trait]
impl Injector for Caller {
    async fn inject(&self, call: &Call, trigger: Trigger) -> Result<Injection, HookError> {
        self.call(call, self.budget(call), async |exports, store, instance| {
            let injector = exports
                .injector
                .as_ref()
                .context(NOT_EXPORTED)?
                .load(&mut *store, instance)?;
            injector.call_inject(store, trigger.into()).await
        })
        .await
    }
}

#[async_trait]
impl StopHook for Caller {
    async fn decide(&self, call: &Call) -> Result<StopDecision, HookError> {
        let active = call.event().stop_hook_active();
        self.call(call, self.budget(call), async |exports, store, instance| {
            let stop_hook = exports
                .stop_hook
                .as_ref()
                .context(NOT_EXPORTED)?
                .load(&mut *store, instance)?;
            stop_hook.call_decide(store, active).await
        })
        .await
    }
}

#[async_trait]
impl Observer for Caller {
    async fn observe(&self, call: &Call) -> Result<(), HookError> {
        self.call(call, self.budget(call), async |exports, store, instance| {
            let observer = exports
                .observer
                .as_ref()
                .context(NOT_EXPORTED)?
                .load(&mut *store, instance)?;
            observer.call_observe(store).await
        })
        .await
    }
}
