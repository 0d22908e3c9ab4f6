//! Trying a plugin that nobody has approved, for `test`, `inspect`, `replay` and `push`.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result, bail};
use serde::Serialize;

use super::{build, terminal};
use crate::engine::{Host, HostBuilder, Session};
use crate::model::{
    Digest, Ending, EntryKind, Event, Grant, Grants, Json, Record, Status, Workspace,
};
use crate::trust::builtin;
use crate::wasm::{self, Inspection, MAX_PLUGIN_BYTES, Plugin, PreparedPlugin};

/// A plugin's bytes, and what they say about it.
pub(super) struct Candidate {
    pub wasm: Vec<u8>,
    pub digest: Digest,
    pub inspection: Inspection,
}

impl Candidate {
    /// Reads a file, the `plugin.wasm` in a folder, or `builtin:NAME`.
    pub fn read(source: &Path) -> Result<Self> {
        let wasm = match source
            .to_str()
            .and_then(|source| source.strip_prefix("builtin:"))
        {
            Some(name) => bundled(name)?,
            None => read_file(source)?,
        };
        let inspection = wasm::inspect(&wasm).with_context(|| source.display().to_string())?;
        Ok(Self {
            digest: Digest::of(&wasm),
            wasm,
            inspection,
        })
    }

    /// Compiles it, under the budgets that approving it would give.
    pub fn prepare(
        &self,
        config: Json,
        grants: Grants,
        workspace: Workspace,
    ) -> Result<PreparedPlugin> {
        let plugin = Plugin::new(self.wasm.clone(), self.digest).limits(self.inspection.limits());
        let plugin = plugin.config(config).grant(grants).workspace(workspace);
        terminal::step("Compiling the plugin", || Ok(plugin.prepare()?))
    }
}

fn bundled(name: &str) -> Result<Vec<u8>> {
    let names = || Vec::from_iter(builtin::ALL.iter().map(|builtin| builtin.name)).join(", ");
    let found = builtin::find(name)
        .with_context(|| format!("no plugin {name:?} is bundled; there are {}", names()))?;
    Ok(found.bytes.into())
}

fn read_file(source: &Path) -> Result<Vec<u8>> {
    if source.to_string_lossy().contains("://") {
        bail!(
            "{} is an address, not a file; `hookbox add` downloads a plugin, and shows it before asking",
            source.display()
        );
    }
    let path = if source.is_dir() {
        source.join("plugin.wasm")
    } else {
        source.into()
    };
    if source.is_dir() && !path.exists() {
        bail!(
            "there is no {}; make it with `hookbox build`",
            path.display()
        );
    }
    let mut wasm = Vec::new();
    File::open(&path)
        .and_then(|file| {
            file.take(MAX_PLUGIN_BYTES as u64 + 1)
                .read_to_end(&mut wasm)
        })
        .with_context(|| format!("cannot read {}", path.display()))?;
    if let Some(changed) = build::newer_source(&path) {
        terminal::note(&format!(
            "{} is newer than plugin.wasm; run `hookbox build`",
            changed.display()
        ));
    }
    Ok(wasm)
}

/// The grants among `asked` that are `harmless`, and those of the command line.
/// A trial has no approval, so a file cannot give itself the others.
pub(super) fn allowed_grants(
    asked: Grants,
    given: &[Grant],
    harmless: impl Fn(&Grant) -> bool,
) -> Grants {
    let (mut grants, withheld): (Grants, Grants) = asked
        .into_iter()
        .partition(|grant| harmless(grant) || given.contains(grant));
    for grant in withheld {
        terminal::note(&format!(
            "`{grant}` reaches this machine, so it is withheld; give it with --grant"
        ));
    }
    grants.extend(given.iter().cloned());
    grants
}

/// Whether a grant only changes what a hook's answer may say or be based on.
pub(super) fn stays_in_the_host(grant: &Grant) -> bool {
    matches!(grant, Grant::Rewrite | Grant::Approve | Grant::History)
}

/// A host that waits for observers and keeps every record.
pub(super) struct Bench {
    pub host: Host,
    records: Arc<Mutex<Vec<Record>>>,
}

/// All that came of one event.
#[derive(Debug, Default, Serialize)]
pub(super) struct Observation {
    /// A verdict's name, how a turn ended, or `error` if a hook failed.
    pub result: &'static str,
    pub reason: Option<String>,
    pub rewritten: Option<Json>,
    pub context: Option<String>,
    pub logs: Vec<String>,
    /// `None` if no plugin was called.
    pub fuel: Option<u64>,
    pub duration_us: u64,
}

impl Observation {
    /// That of a plugin which could not be called.
    pub fn error(cause: &str) -> Self {
        Self {
            result: "error",
            reason: Some(cause.into()),
            ..Self::default()
        }
    }
}

impl Bench {
    pub fn new(builder: HostBuilder) -> Self {
        let records = Arc::<Mutex<Vec<Record>>>::default();
        let kept = records.clone();
        let keep = move |record: &Record| {
            if record.status != Status::Running {
                kept.lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .push(record.clone());
            }
        };
        Self {
            host: builder.on_record(keep).build(),
            records,
        }
    }

    pub async fn observe(&self, session: &Session, event: Event) -> Observation {
        let outcome = session.dispatch(event).await;
        self.host.flush().await;
        let records =
            std::mem::take(&mut *self.records.lock().unwrap_or_else(PoisonError::into_inner));
        let entries = |kind| {
            let entries = records.iter().flat_map(|record| &record.entries);
            entries
                .filter(move |entry| entry.kind == kind)
                .map(|entry| entry.text.clone())
        };

        // A failure closes a gate too, but is never the block that someone meant.
        let (result, reason) = match &outcome.ending {
            _ if records.iter().any(|record| record.status == Status::Failed) => {
                ("error", lines(entries(EntryKind::Error)))
            }
            Some(Ending::Continue(messages)) => (
                "continue",
                lines(messages.iter().map(|steer| steer.text.clone())),
            ),
            Some(Ending::Halt(steer)) => ("halt", Some(steer.text.clone())),
            Some(Ending::HookLimit) => ("hook_limit", None),
            Some(Ending::Stop) => ("stop", None),
            None => (
                outcome.verdict.name(),
                outcome.verdict.reason().map(Into::into),
            ),
        };
        let context = outcome
            .context
            .into_iter()
            .flat_map(|context| context.title.into_iter().chain([context.text]));
        Observation {
            result,
            reason,
            rewritten: outcome.rewritten,
            context: lines(context),
            logs: entries(EntryKind::Log).collect(),
            fuel: records
                .iter()
                .filter_map(|record| record.fuel)
                .reduce(u64::saturating_add),
            duration_us: records.iter().map(|record| record.duration_us).sum(),
        }
    }
}

fn lines(texts: impl Iterator<Item = String>) -> Option<String> {
    texts.reduce(|all, text| all + "\n" + &text)
}
