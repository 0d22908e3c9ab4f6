//! Which events a hook is called for.

use serde::{Deserialize, Serialize};

use super::catalog::EventKind;
use super::{Boundary, Event, Family, Matcher, Pattern, Seam, Stage, Trigger};

/// The events that a hook wants, family by family. The default is none.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Subscriptions {
    /// Where it judges.
    pub guardrail: Option<Filter<Stage>>,
    /// Where it transforms.
    pub middleware: Option<Filter<Boundary>>,
    /// When it injects.
    pub injector: Option<InjectorFilter>,
    /// Whether it is asked when a turn ends.
    pub stop_hook: bool,
    /// The names of the events that it watches.
    pub observer: Option<Matcher>,
    /// The event that it handles as a `hooks.json` handler.
    pub handler: Option<HandlerFilter>,
}

/// Some stages or boundaries, and some tools.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Filter<T> {
    /// The stages or boundaries.
    pub at: Vec<T>,
    /// The tools, for events that have one.
    pub tools: Matcher,
}

/// When an injector is called.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct InjectorFilter {
    /// Its triggers.
    pub triggers: Vec<Trigger>,
    /// What a prompt must match for [`Trigger::OnInput`]. Without it, any prompt does.
    pub input: Option<Pattern>,
}

/// When a `hooks.json` handler is called.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct HandlerFilter {
    /// The event's name.
    pub event: String,
    /// Tested against the event's subject, if it has one.
    pub matcher: Matcher,
    /// Whether it runs in the background and decides nothing.
    pub background: bool,
}

impl<T: PartialEq> Filter<T> {
    /// These stages or boundaries, for every tool.
    pub fn at(at: impl Into<Vec<T>>) -> Self {
        Self {
            at: at.into(),
            tools: Matcher::default(),
        }
    }

    fn has(&self, place: Option<T>) -> bool {
        place.is_some_and(|place| self.at.contains(&place))
    }

    pub(crate) fn selects(&self, place: Option<T>, event: &Event) -> bool {
        self.has(place) && (event.tool().is_none() || event.is_selected_by(&self.tools))
    }
}

impl<T: PartialEq, const N: usize> From<[T; N]> for Filter<T> {
    fn from(at: [T; N]) -> Self {
        Self::at(at)
    }
}

impl<T: PartialEq> From<T> for Filter<T> {
    fn from(at: T) -> Self {
        Self::at([at])
    }
}

impl From<Trigger> for InjectorFilter {
    fn from(trigger: Trigger) -> Self {
        Self {
            triggers: vec![trigger],
            input: None,
        }
    }
}

impl InjectorFilter {
    /// The first of its triggers that `event` fires.
    pub(crate) fn trigger(&self, event: &Event, first_turn: bool) -> Option<Trigger> {
        let prompt_matches =
            |pattern: &Pattern| event.message().is_some_and(|text| pattern.is_match(&text));
        self.possible_triggers(event.kind())
            .find(|trigger| match trigger {
                Trigger::FirstTurn => first_turn,
                Trigger::OnInput => self.input.as_ref().is_none_or(prompt_matches),
                _ => true,
            })
    }

    fn possible_triggers(&self, kind: &EventKind) -> impl Iterator<Item = Trigger> {
        let possible: &[Trigger] = match kind.seam {
            Seam::SessionStart => &[Trigger::SessionStart],
            Seam::SubagentStart => &[Trigger::SubagentStart],
            _ if kind.starts_turn => &[Trigger::FirstTurn, Trigger::OnInput, Trigger::EveryTurn],
            _ => &[],
        };
        possible
            .iter()
            .copied()
            .filter(|trigger| self.triggers.contains(trigger))
    }
}

impl HandlerFilter {
    /// Whether it is asked about the tool input that an approval at `seam` rewrites.
    fn follows_up(&self, seam: Seam) -> bool {
        seam == Seam::PermissionRequest && self.event == "PreToolUse" && !self.background
    }
}

impl Subscriptions {
    /// Whether events of this kind can involve the hook, whatever their tool.
    pub fn concerns(&self, kind: &EventKind) -> bool {
        let judges = |stage| {
            self.guardrail
                .as_ref()
                .is_some_and(|filter| filter.has(stage))
        };
        judges(kind.seam.stage())
            || judges(follow_up_stage(kind.seam))
            || self
                .middleware
                .as_ref()
                .is_some_and(|filter| filter.has(kind.seam.boundary()))
            || self.injects(kind)
            || (self.stop_hook && kind.seam == Seam::Stop)
            || self
                .observer
                .as_ref()
                .is_some_and(|names| names.matches(kind.name))
            || self
                .handler
                .as_ref()
                .is_some_and(|filter| filter.event == kind.name || filter.follows_up(kind.seam))
    }

    /// Whether `event` can involve the hook, itself or through what other hooks reply.
    pub fn may_match(&self, event: &Event) -> bool {
        let follow_up = follow_up_stage(event.seam());
        Family::ALL
            .iter()
            .any(|family| self.selects(*family, event))
            || self
                .guardrail
                .as_ref()
                .is_some_and(|filter| filter.selects(follow_up, event))
            || self.handler.as_ref().is_some_and(|filter| {
                filter.follows_up(event.seam()) && event.is_selected_by(&filter.matcher)
            })
    }

    /// Whether the hook is subscribed to `event` in this role.
    pub(crate) fn selects(&self, family: Family, event: &Event) -> bool {
        let seam = event.seam();
        match family {
            Family::Middleware => self
                .middleware
                .as_ref()
                .is_some_and(|at| at.selects(seam.boundary(), event)),
            Family::Guardrail => self
                .guardrail
                .as_ref()
                .is_some_and(|at| at.selects(seam.stage(), event)),
            Family::Injector => self.injects(event.kind()),
            Family::StopHook => self.stop_hook && seam == Seam::Stop,
            Family::Observer => self
                .observer
                .as_ref()
                .is_some_and(|names| names.matches(event.name())),
            Family::Handler => (self.handler.as_ref()).is_some_and(|filter| {
                filter.event == event.name() && event.is_selected_by(&filter.matcher)
            }),
        }
    }

    fn injects(&self, kind: &EventKind) -> bool {
        self.injector
            .as_ref()
            .is_some_and(|filter| filter.possible_triggers(kind).next().is_some())
    }
}

/// The stage that judges what hooks reply at `seam`: the text that continues a
/// turn, and the tool input that an approval rewrites.
fn follow_up_stage(seam: Seam) -> Option<Stage> {
    match seam {
        Seam::Stop => Some(Stage::Input),
        Seam::PermissionRequest => Some(Stage::ToolInput),
        _ => None,
    }
}
