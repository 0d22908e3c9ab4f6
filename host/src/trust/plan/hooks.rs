//! A plan's hooks as the engine's. Nothing is loaded until a hook is called.

use std::cell::LazyCell;
use std::sync::Arc;

use async_trait::async_trait;

use super::{Command, Plan, Planned, Plugin, Work, pins};
use crate::command::{CommandHandler, Pin, Runner};
use crate::engine::{Call, Handler, Hook};
use crate::model::{Answer, Event, Grants, HookError, Json, Workspace};
use crate::sandbox::Protected;
use crate::trust::store::{Build, Store};
use crate::wasm::{Runtime, Setup, StoredArtifact};

impl Plan {
    /// Compiles the plugins that the store lacks, so that no call has to. A failure is left
    /// for that call to report. What `compiling` returns for a name is dropped when it is done.
    pub fn compile_missing<T>(&self, compiling: impl Fn(&str) -> T) {
        let (store, workspace) = (&self.store, self.workspace());
        for hook in &self.contents.hooks {
            let Work::Plugin(plugin) = &hook.work else {
                continue;
            };
            let build = plugin.build(store, &workspace, hook.grants.clone(), store.protected());
            if build.path().is_none() {
                let _progress = compiling(&hook.info.name);
                let _ = build.rebuild();
            }
        }
    }

    /// The hooks, in declared order.
    pub fn into_hooks(self, runtime: &Runtime) -> Vec<Hook> {
        let workspace = self.workspace();
        let Self {
            store, contents, ..
        } = self;
        let hidden = store.protected();
        let sealed = LazyCell::new(|| hidden.clone().seal(contents.sealed));
        let runner = |protected: &Protected| {
            Arc::new(Runner {
                protected: protected.clone(),
                data: Some(store.path("data")),
                ..Runner::default()
            })
        };
        let runners = (
            LazyCell::new(|| runner(&hidden)),
            LazyCell::new(|| runner(&sealed)),
        );

        let build = |planned: Planned| {
            let writes = planned.writes();
            let Planned {
                info,
                subscriptions,
                grants,
                work,
                ..
            } = planned;
            let hook = match work {
                Work::Plugin(plugin) => {
                    let protected = if writes { &*sealed } else { &hidden };
                    let build = plugin.build(&store, &workspace, grants, protected.clone());
                    let setup = build.setup.clone();
                    let hook = runtime.stored_hook(&info.name, subscriptions, setup, build);
                    plugin.on_failure.into_iter().fold(hook, Hook::on_failure)
                }
                Work::Command(command) => {
                    let runner = Arc::clone(if writes { &*runners.1 } else { &*runners.0 });
                    let spec = command.spec.clone();
                    let handler = Approved {
                        store: store.clone(),
                        runner,
                        command,
                        grants: grants.clone(),
                    };
                    spec.hook(&info.name, handler).grant(grants)
                }
                Work::None => Hook::new(&info.name),
            };
            hook.described(|own| *own = info)
        };
        contents.hooks.into_iter().map(build).collect()
    }
}

impl Plugin {
    fn build(
        &self,
        store: &Store,
        workspace: &Workspace,
        grants: Grants,
        protected: Protected,
    ) -> Build {
        let config = Json::parse(&self.config).expect("a plan holds the JSON that it was given");
        Build {
            store: store.clone(),
            recipe: self.recipe.clone(),
            setup: Setup {
                config,
                grants,
                limits: self.limits,
                protected,
            },
            workspace: workspace.clone(),
        }
    }
}

/// A command that runs while its code is an approved version.
struct Approved {
    store: Store,
    runner: Arc<Runner>,
    command: Command,
    grants: Grants,
}

#[async_trait]
impl Handler for Approved {
    fn applies(&self, event: &Event) -> bool {
        self.command
            .agent
            .is_none_or(|agent| agent.as_str() == event.agent())
    }

    async fn handle(&self, call: &Call) -> Answer {
        let Command {
            spec,
            site,
            file,
            pins: approved,
            ..
        } = &self.command;
        let kept = pins::load(&self.store, spec, site);
        let was_kept = kept.is_some();
        let pin = match kept.map_or_else(|| Pin::take(spec, site), Ok) {
            Ok(pin) => pin,
            Err(error) => return HookError::Modified(error.to_string()).into(),
        };
        let handler = CommandHandler::new(self.runner.clone(), pin, site.clone(), file)
            .grant(self.grants.clone());
        let handler = match approved {
            Some(digests) => handler.approve(digests.clone()),
            None => handler.approve_any(),
        };
        let before = handler.pin();
        let answer = handler.handle(call).await;

        // Only an approved pin is kept, so that a failure can name the files that differ from it.
        let now = handler.pin();
        let is_approved = approved
            .as_ref()
            .is_none_or(|digests| digests.contains(&now.digest()));
        if is_approved && !(was_kept && Arc::ptr_eq(&before, &now)) {
            pins::keep(&self.store, &now);
        }
        answer
    }
}
