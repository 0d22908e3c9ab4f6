//! The part of the approval screen that is about a hooks file.

use std::collections::{BTreeSet, HashMap};

use super::describe::{grants, join, write_caveat};
use super::screen::{Screen, Tone};
use crate::command::{HandlerSpec, OnFailure};
use crate::model::{Grant, Seam, catalog};
use crate::trust::record::{Definitions, Edition, Handler, Hooks};
use crate::trust::store::Store;
use crate::trust::survey::{Caveats, Evidence};

/// Larger scripts are pinned, but neither kept nor diffed.
pub(super) const MAX_DIFFED_BYTES: usize = 1 << 20;
const MAX_NAMED_FILES: usize = 12;

pub(super) fn describe(
    screen: &mut Screen,
    store: &Store,
    old: Option<&Hooks>,
    new: &Hooks,
    evidence: &Evidence,
) {
    if let Some(root) = &new.terms.plugin_root {
        screen.say(2, format!("Its plugin root is {}.", root.display()));
    }
    let (before, now) = (
        old.map_or(&[][..], |old| &old.current.handlers),
        &new.current.handlers,
    );
    let (was, is) = (by_spec(before), by_spec(now));
    let approved = Definitions::of(old.map(|old| &old.current));
    let mut unchanged = 0;
    for (handler, caveats) in now.iter().zip(&evidence.caveats) {
        if approved
            .like(handler)
            .is_some_and(|old| old.covers(handler))
        {
            unchanged += 1;
        } else {
            self::handler(screen, was.get(&handler.spec).copied(), handler, caveats);
        }
    }
    for gone in before.iter().filter(|old| !is.contains_key(&old.spec)) {
        screen.line(
            2,
            Tone::Removed,
            format!(
                "removed handler {} ({}): {}",
                gone.name,
                when(&gone.spec),
                gone.spec.action
            ),
        );
    }
    if unchanged == now.len() && unchanged > 0 {
        screen.say(
            2,
            format!(
                "Its handlers are as approved, in this order: {}",
                join(now.iter().map(|it| &it.name))
            ),
        );
    } else if unchanged > 0 {
        screen.say(2, format!("Handlers that are as approved: {unchanged}"));
    }
    if unchanged < now.len()
        && now
            .iter()
            .any(|handler| !handler.grants.granted.contains(&Grant::Unsandboxed))
    {
        screen.say(
            2,
            "In the sandbox, a handler also reads the project, its own folder and the transcript.",
        );
        screen.say(2, "Beyond its grants, it has no network or secrets, and writes only its own temp and data folders.");
    }
    write_caveat(screen, now.iter().map(|handler| &handler.grants));
    scripts(
        screen,
        store,
        old.map(|old| &old.current),
        &new.current,
        evidence,
    );
    new.current
        .skipped
        .iter()
        .for_each(|reason| screen.warn(2, format!("Skipped: {reason}")));
    evidence
        .warnings
        .iter()
        .for_each(|warning| screen.warn(2, warning));
}

fn by_spec(handlers: &[Handler]) -> HashMap<&HandlerSpec, &Handler> {
    handlers
        .iter()
        .map(|handler| (&handler.spec, handler))
        .collect()
}

fn handler(screen: &mut Screen, old: Option<&Handler>, new: &Handler, caveats: &Caveats) {
    let Handler { name, spec, .. } = new;
    let news = if old.is_some() { "changed" } else { "new" };
    screen.line(
        2,
        Tone::Heading,
        format!("{news} handler {name} ({})", when(spec)),
    );
    for (number, line) in spec.action.to_string().split('\n').enumerate() {
        screen.say(3, format!("{} {line}", if number == 0 { '$' } else { '>' }));
    }
    screen.say(3, "It can:");
    powers(spec).for_each(|power| screen.say(4, format!("* {power}")));
    grants(screen, 4, old.map(|old| &old.grants), &new.grants);
    if !caveats.gaps.is_empty() {
        screen.warn(3, format!("The pin cannot cover {}.", join(&caveats.gaps)));
    }
    caveats
        .launch_problems
        .iter()
        .for_each(|problem| screen.warn(3, format!("It cannot start: {problem}.")));
}

fn when(spec: &HandlerSpec) -> String {
    let parts = [
        Some(format!("on {}", spec.event)),
        spec.matcher
            .as_ref()
            .map(|matcher| format!("matching {matcher}")),
        spec.condition.as_ref().map(|rule| format!("if {rule}")),
        (spec.timeout != HandlerSpec::DEFAULT_TIMEOUT)
            .then(|| format!("for up to {:?}", spec.timeout)),
        spec.is_async.then(|| "in the background".into()),
        (spec.on_failure == OnFailure::Block).then(|| "blocking if it fails".into()),
    ];
    join(parts.into_iter().flatten())
}

fn powers(spec: &HandlerSpec) -> impl Iterator<Item = &'static str> {
    let kind = catalog::find(&spec.event).filter(|_| !spec.is_async);
    let at = |seam| kind.is_some_and(|kind| kind.seam == seam);
    let blocks = kind.is_some_and(|kind| kind.blockable) && !at(Seam::Stop);
    let powers = [
        (
            true,
            if blocks {
                "see and block these events"
            } else {
                "see these events"
            },
        ),
        (at(Seam::ToolResult), "replace the tool's result"),
        (
            at(Seam::Stop),
            "send the model back to work, or end the turn",
        ),
        (true, "put text in front of the model"),
    ];
    powers
        .into_iter()
        .filter(|(has, _)| *has)
        .map(|(_, words)| words)
}

/// The files that are pinned, or how they differ from those that were.
fn scripts(
    screen: &mut Screen,
    store: &Store,
    old: Option<&Edition>,
    new: &Edition,
    evidence: &Evidence,
) {
    let Some(old) = old else {
        let more = new
            .files
            .len()
            .checked_sub(MAX_NAMED_FILES + 1)
            .map(|more| format!("and {} more", more + 1));
        let names = new.files.keys().take(MAX_NAMED_FILES).chain(&more);
        if !new.files.is_empty() {
            screen.say(2, format!("Pinned by content: {}", join(names)));
        }
        return;
    };
    let text = |bytes: Vec<u8>| {
        String::from_utf8(bytes)
            .ok()
            .filter(|text| text.len() <= MAX_DIFFED_BYTES)
    };
    for name in BTreeSet::from_iter(old.files.keys().chain(new.files.keys())) {
        let (before, now) = (old.files.get(name), new.files.get(name));
        let Some(digest) = now else {
            screen.line(2, Tone::Removed, format!("no longer pinned: {name}"));
            continue;
        };
        if before == now {
            continue;
        }
        screen.line(
            2,
            Tone::Heading,
            format!(
                "{} script {name}",
                if before.is_some() { "changed" } else { "new" }
            ),
        );
        // With the old version lost, all of the new one is shown.
        let before = before
            .and_then(|digest| store.blob(*digest))
            .and_then(text)
            .unwrap_or_default();
        match evidence.files[name].read().map(text) {
            Ok(Some(now)) => screen.diff(3, &before, &now),
            Ok(None) => screen.warn(
                3,
                format!("It is too large to show, or not text. Its SHA-256 is {digest}."),
            ),
            Err(error) => screen.warn(3, error),
        }
    }
}
