//! A hook: who it is, what it may do, when it is called and what is called.

use std::fmt;
use std::sync::Arc;

use super::{DEFAULT_CONTEXT_LIMIT, Guardrail, Handler, Injector, Middleware, Observer, StopHook};
use crate::model::{
    Boundary, Event, Family, Filter, Grant, Grants, HandlerFilter, HookError, HookInfo, HookKind,
    InjectorFilter, Layer, Matcher, Mode, OnFailure, Stage, Subscriptions, TrustState,
};

/// A named set of up to one member of each family.
///
/// # Panics
///
/// Adding a second member of one family panics, rather than lose the first. Make it a hook of its own.
///
/// # Examples
///
/// ```
/// use hookbox::{Call, Hook, Stage, Verdict};
///
/// let hook = Hook::new("no-publish").guardrail(Stage::ToolInput, |call: &Call| {
///     match call.event().command() {
///         Some(command) if command.contains("npm publish") => Verdict::Block("CI publishes".into()),
///         _ => Verdict::Allow,
///     }
/// });
/// assert_eq!(hook.info().name, "no-publish");
/// ```
#[derive(Clone)]
#[must_use]
pub struct Hook {
    pub(super) info: Arc<HookInfo>,
    pub(super) subscriptions: Subscriptions,
    pub(super) grants: Grants,
    pub(super) on_failure: Option<OnFailure>,
    pub(super) context_limit: usize,
    /// Why every call fails, for a hook that could not be loaded.
    pub(super) broken: Option<HookError>,
    pub(super) guardrail: Option<Arc<dyn Guardrail>>,
    pub(super) middleware: Option<Arc<dyn Middleware>>,
    pub(super) injector: Option<Arc<dyn Injector>>,
    pub(super) stop_hook: Option<Arc<dyn StopHook>>,
    pub(super) observer: Option<Arc<dyn Observer>>,
    pub(super) handler: Option<Arc<dyn Handler>>,
}

impl Hook {
    /// A trusted, native hook of the user layer, with no grants, that does nothing yet.
    pub fn new(name: impl Into<String>) -> Self {
        let info = HookInfo {
            name: name.into(),
            kind: HookKind::Native,
            layer: Layer::User,
            source: String::new(),
            state: TrustState::Trusted,
            status_message: None,
        };
        Self {
            info: Arc::new(info),
            subscriptions: Subscriptions::default(),
            grants: Grants::new(),
            on_failure: None,
            context_limit: DEFAULT_CONTEXT_LIMIT,
            broken: None,
            guardrail: None,
            middleware: None,
            injector: None,
            stop_hook: None,
            observer: None,
            handler: None,
        }
    }

    /// Judges at one stage, several, or those of a [`Filter`].
    #[track_caller]
    pub fn guardrail(mut self, at: impl Into<Filter<Stage>>, guardrail: impl Guardrail) -> Self {
        self.subscriptions.guardrail = Some(at.into());
        fill(&mut self.guardrail, Arc::new(guardrail));
        self
    }

    /// Transforms at one boundary, several, or those of a [`Filter`].
    #[track_caller]
    pub fn middleware(
        mut self,
        at: impl Into<Filter<Boundary>>,
        middleware: impl Middleware,
    ) -> Self {
        self.subscriptions.middleware = Some(at.into());
        fill(&mut self.middleware, Arc::new(middleware));
        self
    }

    /// Injects on one trigger, or those of an [`InjectorFilter`].
    #[track_caller]
    pub fn injector(mut self, on: impl Into<InjectorFilter>, injector: impl Injector) -> Self {
        self.subscriptions.injector = Some(on.into());
        fill(&mut self.injector, Arc::new(injector));
        self
    }

    /// Is asked whenever a turn is about to end.
    #[track_caller]
    pub fn stop_hook(mut self, stop_hook: impl StopHook) -> Self {
        self.subscriptions.stop_hook = true;
        fill(&mut self.stop_hook, Arc::new(stop_hook));
        self
    }

    /// Watches the events whose names `events` selects.
    #[track_caller]
    pub fn observer(mut self, events: Matcher, observer: impl Observer) -> Self {
        self.subscriptions.observer = Some(events);
        fill(&mut self.observer, Arc::new(observer));
        self
    }

    /// Answers one event as a `hooks.json` handler does.
    #[track_caller]
    pub fn handler(mut self, on: HandlerFilter, handler: impl Handler) -> Self {
        self.subscriptions.handler = Some(on);
        fill(&mut self.handler, Arc::new(handler));
        self
    }

    /// Stands in for a hook that could not be loaded: each call that it would
    /// have had fails with `error`, so the gates that it guards stay closed.
    pub fn broken(mut self, subscriptions: Subscriptions, error: HookError) -> Self {
        self.subscriptions = subscriptions;
        self.broken = Some(error);
        self
    }

    /// Adds grants. The engine enforces `rewrite`, `approve` and `history`.
    pub fn grant(mut self, grants: impl IntoIterator<Item = Grant>) -> Self {
        self.grants.extend(grants);
        self
    }

    /// Sets what a failure of its middleware or handler does. A failed
    /// guardrail blocks at a gate whatever this says.
    pub fn on_failure(mut self, policy: OnFailure) -> Self {
        self.on_failure = Some(policy);
        self
    }

    /// Sets how many tokens of context it may add before that spills to a file. 0 is unlimited.
    pub fn context_limit(mut self, tokens: usize) -> Self {
        self.context_limit = tokens;
        self
    }

    /// Changes its name, kind, layer, source, trust state or status message.
    pub fn described(mut self, describe: impl FnOnce(&mut HookInfo)) -> Self {
        describe(Arc::make_mut(&mut self.info));
        self
    }

    /// Its identity.
    pub fn info(&self) -> &HookInfo {
        &self.info
    }

    /// The events that it wants.
    pub fn subscriptions(&self) -> &Subscriptions {
        &self.subscriptions
    }

    /// Whether it is called for `event` in this role.
    pub(super) fn runs(&self, family: Family, event: &Event) -> bool {
        self.info.is_runnable()
            && self.subscriptions.selects(family, event)
            && (family != Family::Handler
                || self
                    .handler
                    .as_ref()
                    .is_none_or(|handler| handler.applies(event)))
    }

    /// Whether an event waits for it in this role.
    pub(super) fn mode(&self, family: Family) -> Mode {
        let is_async = self
            .subscriptions
            .handler
            .as_ref()
            .is_some_and(|filter| filter.background);
        match family {
            Family::Observer => Mode::Async,
            Family::Handler if is_async => Mode::Async,
            _ => Mode::Sync,
        }
    }
}

#[track_caller]
fn fill<T: ?Sized>(place: &mut Option<Arc<T>>, member: Arc<T>) {
    assert!(
        place.replace(member).is_none(),
        "a hook has one member of each family; make the second a hook of its own"
    );
}

impl fmt::Debug for Hook {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        (formatter.debug_struct("Hook"))
            .field("info", &self.info)
            .field("subscriptions", &self.subscriptions)
            .field("grants", &self.grants)
            .finish_non_exhaustive()
    }
}
