//! Works out a plan from the approvals. This is `run`'s slow path.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{Command, Contents, Head, Planned, Plugin, Work, notices};
use crate::model::{Grants, Layer, Subscriptions, TrustState};
use crate::trust::Places;
use crate::trust::config::StopCap;
use crate::trust::error::TrustError;
use crate::trust::layers::{LayerState, Layers};
use crate::trust::record::{Body, Item};
use crate::trust::roster::{Member, Roster};
use crate::trust::survey::Depth;
use crate::trust::watch::Watch;

/// So many sources are looked at on every event. The others only when one of their hooks matches.
const ALWAYS_WATCHED: usize = 8;

pub(super) fn derive(places: &Places, start: &Path) -> Result<Contents, TrustError> {
    let mut layers = Layers::load_intact(places, start)?;
    layers.survey(Depth::Glance);
    if let Some(problem) = layers.all[0].problems().next() {
        return Err(TrustError::Managed(problem));
    }
    let running: Vec<_> = layers
        .all
        .iter()
        .map(|layer| (layer, layers.running(layer)))
        .collect();
    let items = || {
        running
            .iter()
            .flat_map(|(layer, items)| items.iter().map(move |item| (*layer, item)))
    };

    let mut roster = Roster::default();
    let members: Vec<_> = items()
        .flat_map(|(layer, item)| roster.enrol(layer, item))
        .collect();
    let always_watched = always_watched(&layers);
    let mut hooks: Vec<_> = members
        .iter()
        .map(|member| plan(member, &always_watched))
        .collect();
    for layer in &layers.all {
        for candidate in layer
            .candidates
            .iter()
            .filter(|candidate| candidate.found.is_none())
        {
            hooks.push(idle(
                &roster.enrol_one(layer, &candidate.id, None, None),
                TrustState::Untrusted,
            ));
        }
    }

    let settings = || {
        layers
            .all
            .iter()
            .map(|layer| (layer.scope.layer, &layer.approved.settings))
    };
    let head = Head {
        project: layers.project().into(),
        home: places.home.clone(),
        max_stop_continuations: StopCap::in_force(
            settings().map(|(layer, set)| (layer, set.max_stop_continuations)),
        ),
        record_events: settings().any(|(_, set)| set.record_events),
        notices: (notices::pending(&layers))
            .chain(items().filter_map(|(_, item)| notices::skipped(item)))
            .chain(notices::withheld(&members))
            .collect(),
        reminders: notices::disabled(&members).into_iter().collect(),
        watches: layers
            .watches
            .iter()
            .chain(always_watched)
            .cloned()
            .collect(),
    };
    let files = layers.all.iter().map(|layer| layer.scope.file());
    let sealed: BTreeSet<_> = files
        .chain(items().flat_map(|(layer, item)| own_files(layer, item)))
        .collect();
    Ok(Contents {
        head,
        hooks,
        sealed: sealed.into_iter().collect(),
    })
}

/// A changed managed source takes effect by itself, so those are all here.
fn always_watched(layers: &Layers) -> Vec<&Watch> {
    let of = |managed: bool| {
        let layers = layers
            .all
            .iter()
            .filter(move |layer| (layer.scope.layer == Layer::Managed) == managed);
        layers
            .flat_map(|layer| &layer.candidates)
            .filter_map(|candidate| candidate.watch.as_ref())
    };
    of(true).chain(of(false).take(ALWAYS_WATCHED)).collect()
}

fn plan(member: &Member, always_watched: &[&Watch]) -> Planned {
    let Member { layer, id, .. } = member;
    let mut planned = idle(member, member.state());
    if member.is_disabled() {
        return planned;
    }
    (planned.subscriptions, planned.grants) = (member.subscriptions(), member.grants());
    let watch = layer
        .candidate(&id.entry)
        .and_then(|candidate| candidate.watch.as_ref());
    planned.watch = watch
        .filter(|watch| always_watched.iter().all(|other| other.path != watch.path))
        .cloned();
    match (member.body, member.handler, id.entry.file()) {
        (Some(Body::Plugin(plugin)), ..) => {
            let (setup, recipe) = layer.recipe(&id.entry, plugin);
            let (config, on_failure) = (plugin.terms.config.clone(), plugin.terms.on_failure);
            planned.work = Work::Plugin(Plugin {
                recipe,
                config,
                limits: setup.limits,
                on_failure,
            });
        }
        (Some(Body::Hooks(hooks)), Some(handler), Some(file)) => {
            planned.work = Work::Command(Command {
                spec: handler.spec.clone(),
                site: layer.scope.site(file, &hooks.terms),
                file: layer.scope.locate(file),
                agent: id.entry.agent(),
                pins: layer.owner.is_some().then(|| handler.pins.clone()),
            });
        }
        _ => {}
    }
    planned
}

fn idle(member: &Member, state: TrustState) -> Planned {
    Planned {
        info: member.info(state),
        subscriptions: Subscriptions::default(),
        grants: Grants::new(),
        watch: None,
        work: Work::None,
    }
}

/// The item's source and its pinned scripts.
fn own_files(layer: &LayerState, item: &Item) -> Vec<PathBuf> {
    let Some(file) = item.id.file() else {
        return Vec::new();
    };
    let mut files = vec![layer.scope.locate(file)];
    if let Body::Hooks(hooks) = &item.body {
        let site = layer.scope.site(file, &hooks.terms);
        let locate = |name: &String| match name
            .strip_prefix("${PLUGIN_ROOT}/")
            .zip(site.plugin_root.as_ref())
        {
            Some((rest, root)) => root.join(rest),
            None => site.project.join(name).components().collect(),
        };
        files.extend(hooks.current.files.keys().map(locate));
    }
    files
}
