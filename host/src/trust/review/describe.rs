//! Says in plain words what approving would allow.

use std::fmt::Display;

use super::screen::{Line, Screen, Tone};
use super::{Review, handlers};
use crate::model::{
    Boundary, Filter, Grant, Grants, Layer, Location, Matcher, OnFailure, Stage, Subscriptions,
    Trigger,
};
use crate::trust::builtin;
use crate::trust::config::{EntryId, Settings};
use crate::trust::layers::{Change, LayerState};
use crate::trust::record::{Allowance, Body, Item, Plugin};
use crate::trust::roster::own_name;
use crate::trust::survey::Found;
use crate::wasm::Limits;

impl Review {
    /// The approval screen.
    pub fn describe(&self) -> Vec<Line> {
        let mut screen = Screen::default();
        if self.layers.damage.is_some() {
            screen.warn(0, "The store is damaged, and approvals are lost. Each project that lost its own has to be approved again.");
        }
        for layer in self.layers.all.iter().filter(|layer| self.affects(layer)) {
            self.introduce(&mut screen, layer);
            for change in self.changes(layer) {
                match change {
                    Change::Settings => layer
                        .config
                        .iter()
                        .for_each(|config| settings(&mut screen, layer, &config.settings())),
                    Change::Order => screen.heading(
                        1,
                        format!(
                            "new order: {}",
                            join(layer.declared().iter().map(EntryId::source))
                        ),
                    ),
                    Change::Removed(item) => removal(&mut screen, item),
                    Change::Entry(candidate) => candidate
                        .ok()
                        .into_iter()
                        .for_each(|found| self.entry(&mut screen, layer, found)),
                }
            }
        }
        screen.lines
    }

    fn introduce(&self, screen: &mut Screen, layer: &LayerState) {
        let file = layer.scope.file();
        if layer.scope.layer == Layer::User {
            return screen.heading(0, format!("For all your projects ({})", file.display()));
        }
        screen.heading(0, format!("For this project ({})", file.display()));
        if let Some(outer) = &self.displaced {
            screen.warn(
                1,
                format!(
                    "In this folder, the hooks of the project {} will no longer run.",
                    outer.display()
                ),
            );
        }
        if layer.is_new && layer.scope.home.starts_with(&layer.scope.folder) {
            screen.warn(1, "This makes your whole home folder one project. For hooks in every project, use --user.");
        }
    }

    fn entry(&self, screen: &mut Screen, layer: &LayerState, found: &Found) {
        let Item { id, body } = &found.item;
        let approved = layer.approved.item(id);
        let news = match approved {
            None => "new",
            Some(approved) if approved.covers(&found.item) => "unchanged",
            Some(_) => "changed",
        };
        match (body, approved.map(|item| &item.body)) {
            (Body::Plugin(new), old) => {
                let name = own_name(id, Some(body), None);
                let version = new
                    .code
                    .version
                    .iter()
                    .map(|version| format!(" {version}"))
                    .collect::<String>();
                screen.heading(
                    1,
                    format!("{news} plugin {name}{version} ({})", id.source()),
                );
                plugin(screen, id, old.and_then(Body::plugin), new);
                let expected = self
                    .insertion
                    .as_ref()
                    .and_then(|insertion| insertion.old_sha256);
                if let Some(expected) = expected.filter(|expected| *expected != new.code.digest) {
                    screen.warn(
                        2,
                        format!("This replaces the hash in hookbox.toml, which was {expected}."),
                    );
                }
            }
            (Body::Hooks(new), old) => {
                screen.heading(1, format!("{news} hooks file {}", id.source()));
                id.agent().iter().for_each(|agent| {
                    screen.say(2, format!("It runs under {} only.", agent.as_str()))
                });
                handlers::describe(
                    screen,
                    &self.layers.store,
                    old.and_then(Body::hooks),
                    new,
                    &found.evidence,
                );
            }
            (Body::Off, _) => screen.heading(1, format!("switched off: {}", id.source())),
        }
        let is_default = id
            .builtin()
            .and_then(builtin::find)
            .is_some_and(|builtin| builtin.is_default);
        if self.layers.all[0].declared().contains(id) && id.builtin().is_some() {
            screen.warn(2, "The managed layer has its own entry for this plugin, which this one does not change.");
        } else if is_default && layer.scope.layer == Layer::Project {
            screen.warn(2, "A project cannot configure or switch off a default guard. This entry is a second copy.");
        }
    }
}

fn settings(screen: &mut Screen, layer: &LayerState, new: &Settings) {
    let text = |settings: &Settings| {
        let most = if layer.scope.layer == Layer::Project {
            ", if no earlier layer allows fewer"
        } else {
            ""
        };
        let lines = [
            settings
                .max_stop_continuations
                .map(|cap| format!("Stop hooks can continue a turn {cap} times{most}.\n")),
            settings
                .record_events
                .then(|| "Events are recorded, with any secrets in them.\n".into()),
            settings
                .grant_ceiling
                .as_ref()
                .map(|most| format!("Later layers get no grants beyond [{}].\n", join(most))),
        ];
        lines.into_iter().flatten().collect::<String>()
    };
    screen.heading(1, "changed settings");
    screen.diff(2, &text(&layer.approved.settings), &text(new));
}

fn removal(screen: &mut Screen, item: &Item) {
    screen.heading(1, format!("removed: {}", item.id.source()));
    if !matches!(item.body, Body::Off) {
        screen.line(
            2,
            Tone::Removed,
            "It will no longer run as it was approved.",
        );
    }
}

fn plugin(
    screen: &mut Screen,
    id: &EntryId,
    old: Option<&Plugin>,
    Plugin { code, terms, .. }: &Plugin,
) {
    code.description
        .iter()
        .for_each(|text| screen.say(2, format!("Its author says: {text}")));
    if id.builtin().is_none() {
        let before = old
            .map(|old| old.code.digest)
            .filter(|digest| *digest != code.digest);
        before
            .iter()
            .for_each(|digest| screen.line(2, Tone::Removed, format!("- sha256 {digest}")));
        let (tone, mark) = if before.is_some() {
            (Tone::Added, "+ ")
        } else {
            (Tone::Plain, "")
        };
        screen.line(2, tone, format!("{mark}sha256 {}", code.digest));
    }
    screen.say(2, "It can:");
    let had = old.map(|old| powers(&old.code.subscriptions));
    for power in powers(&code.subscriptions) {
        ability(
            screen,
            3,
            &power,
            had.as_ref().is_some_and(|had| !had.contains(&power)),
        );
    }
    grants(screen, 3, old.map(|old| &old.terms.grants), &terms.grants);
    write_caveat(screen, [&terms.grants]);
    if !terms
        .grants
        .granted
        .iter()
        .any(|grant| matches!(grant, Grant::Read(_) | Grant::Write(_) | Grant::Env(_)))
    {
        screen.say(2, "It has no files, network or environment.");
    }
    let before = old.map_or_else(Limits::default, |old| old.terms.limits);
    for (key, now, was) in terms.limits.above(&before).chain(
        before
            .above(&terms.limits)
            .map(|(key, was, now)| (key, now, was)),
    ) {
        screen.say(2, format!("Its limit {key} is {now}, in place of {was}."));
    }
    if terms.on_failure != old.and_then(|old| old.terms.on_failure) {
        screen.say(
            2,
            match terms.on_failure {
                Some(OnFailure::Block) => "If it fails, the event is blocked.",
                Some(OnFailure::Warn) => {
                    "If its middleware fails, the unchanged value goes through with a warning."
                }
                None => "If it fails, the usual rules apply.",
            },
        );
    }
    let before = old.map_or("{}", |old| &old.terms.config);
    if before != terms.config {
        screen.say(2, "Its config:");
        screen.diff(3, &pretty(before), &pretty(&terms.config));
    }
}

fn pretty(config: &str) -> String {
    match serde_json::from_str::<serde_json::Value>(config) {
        Ok(value) if config != "{}" => format!("{value:#}\n"),
        _ => String::new(),
    }
}

fn ability(screen: &mut Screen, indent: usize, words: &str, is_new: bool) {
    let (tone, mark) = if is_new {
        (Tone::Added, " (new)")
    } else {
        (Tone::Plain, "")
    };
    screen.line(indent, tone, format!("* {words}{mark}"));
}

/// Lines that continue "It can:".
pub(super) fn grants(screen: &mut Screen, indent: usize, old: Option<&Allowance>, new: &Allowance) {
    for grant in &new.granted {
        let is_new = old.is_some_and(|old| !old.granted.contains(grant));
        ability(
            screen,
            indent,
            &format!("{} [{grant}]", grant.describe()),
            is_new,
        );
    }
    for grant in old.map_or_else(Grants::new, |old| &old.granted - &new.granted) {
        screen.line(
            indent,
            Tone::Removed,
            format!("* no longer {} [{grant}]", grant.describe()),
        );
    }
    for grant in &new.withheld {
        screen.warn(
            indent,
            format!("It asks for `{grant}`, which is above a grant ceiling and is not given."),
        );
    }
}

/// What `write=project` does not mean, if one of `hooks` has it.
pub(super) fn write_caveat<'a>(
    screen: &mut Screen,
    hooks: impl IntoIterator<Item = &'a Allowance>,
) {
    let whole_project = Grant::Write(Location::Project("".into()));
    if hooks
        .into_iter()
        .any(|hook| hook.granted.contains(&whole_project))
    {
        screen.warn(2, "write=project never covers agent settings, hookbox's files, pinned scripts, or git's hooks and config.");
        screen.say(3, "So top-level files can only be changed in place, and a new top-level folder needs its own write=PATH.");
    }
}

/// What a plugin's subscriptions let it do, in words that continue "it can".
pub(crate) fn powers(subscriptions: &Subscriptions) -> Vec<String> {
    let Subscriptions {
        guardrail,
        middleware,
        injector,
        stop_hook,
        observer,
        ..
    } = subscriptions;
    let tools = |tools: &Matcher| {
        if tools.is_any() {
            String::new()
        } else {
            format!(" (tools: {tools})")
        }
    };
    let mut powers = Vec::new();
    if let Some(Filter { at, tools: matcher }) = guardrail {
        let judged = join(at.iter().map(|stage| judged(*stage)));
        powers.push(format!(
            "see and block {judged}{}, or end the run",
            tools(matcher)
        ));
        powers.push("put its reasons in front of the model".into());
    }
    if let Some(Filter { at, tools: matcher }) = middleware {
        if at.contains(&Boundary::ToolCall) {
            powers.push(format!("see tool calls{}", tools(matcher)));
        }
        let changed: Vec<_> = at
            .iter()
            .filter(|at| **at != Boundary::ToolCall)
            .map(|at| at.name().replace('_', " "))
            .collect();
        if !changed.is_empty() {
            powers.push(format!(
                "see and change the text in front of the model at: {}{}",
                join(changed),
                tools(matcher)
            ));
        }
    }
    if let Some(filter) = injector {
        let when = |trigger: &Trigger| match (trigger, &filter.input) {
            (Trigger::SessionStart, _) => "when a session starts".into(),
            (Trigger::SubagentStart, _) => "when a subagent starts".into(),
            (Trigger::FirstTurn, _) => "on the first turn".into(),
            (Trigger::OnInput, Some(pattern)) => {
                format!("on prompts that match /{}/", pattern.as_str())
            }
            (Trigger::OnInput, None) => "on any prompt".into(),
            (Trigger::EveryTurn, _) => "on every turn".into(),
        };
        powers.push(format!(
            "put text in front of the model {}",
            join::<String>(filter.triggers.iter().map(when))
        ));
    }
    if *stop_hook {
        powers.push("send the model back to work with its own text, or end the turn".into());
    }
    powers.extend(observer.iter().map(|events| match events.is_any() {
        true => "see every event".into(),
        false => format!("see the events {events}"),
    }));
    powers
}

fn judged(stage: Stage) -> &'static str {
    match stage {
        Stage::Input => "prompts",
        Stage::Output => "the model's answers",
        Stage::ToolInput => "tool calls",
        Stage::ToolOutput => "tool results",
        Stage::PermissionRequest => "permission requests",
        Stage::PreCompact => "compaction",
        Stage::PostCompact => "compacted history",
    }
}

pub(super) fn join<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    Vec::from_iter(items.into_iter().map(|item| item.to_string())).join(", ")
}
