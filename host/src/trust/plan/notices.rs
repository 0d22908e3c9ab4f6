//! What a session is told about hooks that do not run as their files say.

use crate::model::text::printable;
use crate::trust::config::FILE_NAME;
use crate::trust::layers::{Change, LayerState, Layers};
use crate::trust::record::{Body, Item};
use crate::trust::roster::Member;
use crate::trust::store::StoreError;

const MAX_NAMED: usize = 3;

/// What awaits approval.
pub(super) fn pending(layers: &Layers) -> impl Iterator<Item = String> {
    let unapproved = layers.unapproved.iter().map(|root| {
        format!(
            "{:?} is not approved, so its hooks do not run. To review and approve them, run `hookbox trust` there.",
            root.join(FILE_NAME)
        )
    });
    layers.all.iter().filter_map(pending_in).chain(unapproved)
}

fn pending_in(layer: &LayerState) -> Option<String> {
    if let Err(error) = &layer.config {
        return Some(format!(
            "What was approved keeps running, and a change awaits approval, but {error}. Mend that and run `hookbox trust`."
        ));
    }
    let describe = |change: &Change| match change {
        Change::Settings => "its settings changed".into(),
        Change::Order => "its order changed".into(),
        Change::Entry(new) if new.found.is_none() => {
            format!("{} is not approved and does not run", new.id.source())
        }
        Change::Entry(changed) => format!("{} changed", changed.id.source()),
        Change::Removed(item) => format!("{} was removed", item.id.source()),
    };
    let changes = list(layer.changes().iter().map(describe).collect())?;
    Some(format!(
        "A change in {:?} awaits approval: {changes}. What was approved keeps running. To review it, run `hookbox trust`.",
        layer.scope.file()
    ))
}

pub(super) fn skipped(item: &Item) -> Option<String> {
    let Body::Hooks(hooks) = &item.body else {
        return None;
    };
    let count = Some(hooks.current.skipped.len()).filter(|count| *count > 0)?;
    let file = item.id.source();
    Some(format!(
        "{} has handlers that are skipped ({count}). `hookbox list` says why.",
        printable(&file)
    ))
}

pub(super) fn withheld(members: &[Member]) -> Option<String> {
    let lacks = |member: &Member| {
        let allowance = member.allowance().filter(|_| !member.is_disabled())?;
        let above_now = &allowance.granted - &member.grants();
        let grant = allowance.withheld.first().or(above_now.first())?;
        Some(format!("{} lacks `{grant}`", member.name))
    };
    let hooks = list(members.iter().filter_map(lacks).collect())?;
    Some(format!(
        "A `grant_ceiling` withholds grants: {hooks}. To give them, raise the ceiling and run `hookbox trust`."
    ))
}

pub(super) fn disabled(members: &[Member]) -> Option<String> {
    let by_command = members
        .iter()
        .filter(|member| member.layer.approved.disabled.contains(&member.id));
    let names = list(by_command.map(|member| member.name.clone()).collect())?;
    Some(format!(
        "Switched off: {names}. To switch a hook on again, run `hookbox enable NAME`."
    ))
}

pub(super) fn unsaved(error: &StoreError) -> String {
    match error {
        // The file's own name and the cause can differ from call to call, and then this would be shown again.
        StoreError::Write { cause, .. } => format!(
            "The hooks run, but may be slow: hookbox's store cannot be written ({}). `hookbox doctor` shows where it is.",
            cause.kind()
        ),
        other => format!("The default hooks run, but slowly: {other}."),
    }
}

fn list(mut entries: Vec<String>) -> Option<String> {
    if entries.len() > MAX_NAMED {
        let more = entries.split_off(MAX_NAMED).len();
        entries.push(format!("and {more} more"));
    }
    (!entries.is_empty()).then(|| printable(&entries.join(", ")).into())
}
