//! Reads a `[[plugin]]` entry's source.

use super::{Depth, Evidence, Survey};
use crate::model::{Digest, Layer};
use crate::trust::config::PluginEntry;
use crate::trust::error::Problem;
use crate::trust::file::read_bounded;
use crate::trust::record::{Body, Code, Plugin, Terms};
use crate::trust::source::Source;
use crate::trust::watch::Watch;
use crate::trust::{builtin, remote};
use crate::wasm::{MAX_PLUGIN_BYTES, inspect, refuse_command_grants};

impl Survey<'_> {
    pub(super) fn plugin(
        &self,
        entry: &PluginEntry,
        watch: Option<&Watch>,
    ) -> Result<(Body, Evidence), Problem> {
        // Otherwise the approval screen would offer what starting the plugin then refuses.
        refuse_command_grants(&entry.grants)?;
        let approved = self
            .approved
            .item(&entry.id())
            .and_then(|item| item.body.plugin());
        let (code, wasm) = match &entry.source {
            Source::Builtin(_) if entry.sha256.is_some() => return Err(Problem::PinnedBuiltin),
            Source::Builtin(name) => (builtin_code(name)?, None),
            source => match approved.filter(|approved| self.is_unchanged(approved, entry, watch)) {
                Some(approved) => (approved.code.clone(), None),
                None => {
                    let known = approved
                        .filter(|_| self.depth < Depth::Renew)
                        .map(|it| it.code.digest);
                    let wasm = self.bytes(source, entry.sha256.or(known))?;
                    (code(&wasm, entry.sha256)?, Some(wasm))
                }
            },
        };
        let terms = Terms {
            config: entry.config.0.clone(),
            grants: self.allowance(&(&code.asked_grants | &entry.grants)),
            limits: entry.limits.over(code.asked_limits),
            on_failure: entry.on_failure,
        };
        let evidence = Evidence {
            wasm: wasm.filter(|_| self.depth >= Depth::Fetch),
            ..Evidence::default()
        };
        let stamp = watch.and_then(|watch| watch.stamp);
        Ok((
            Body::Plugin(Box::new(Plugin { code, terms, stamp })),
            evidence,
        ))
    }

    /// Whether the source is known to hold the approved code, without reading it.
    fn is_unchanged(&self, approved: &Plugin, entry: &PluginEntry, watch: Option<&Watch>) -> bool {
        let holds = |watch: &Watch| {
            approved
                .stamp
                .is_some_and(|stamp| stamp.holds_for(&watch.path))
        };
        self.depth < Depth::Fetch
            && entry
                .sha256
                .is_none_or(|expected| expected == approved.code.digest)
            && watch.is_none_or(holds)
    }

    /// The bytes of a file or an address. What was once downloaded as `known` is not downloaded again.
    fn bytes(&self, source: &Source, known: Option<Digest>) -> Result<Vec<u8>, Problem> {
        if let Source::File(path) = source {
            let path = self.scope.locate(path);
            return read_bounded(&path, MAX_PLUGIN_BYTES as u64)
                .map_err(|cause| Problem::Unreadable { path, cause });
        }
        match known.and_then(|digest| self.store.blob(digest)) {
            Some(wasm) => Ok(wasm),
            None if known.is_none() && self.scope.layer == Layer::Managed => Err(Problem::Unpinned),
            None if self.depth < Depth::Fetch => Err(Problem::NotFetched),
            None => Ok(remote::fetch(&source.to_string())?),
        }
    }
}

/// The code of a bundled plugin, as this binary has it.
pub(in crate::trust) fn builtin_code(name: &str) -> Result<Code, Problem> {
    let names = || {
        builtin::ALL
            .iter()
            .map(|builtin| builtin.name)
            .collect::<Vec<_>>()
            .join(", ")
    };
    let builtin = builtin::find(name).ok_or_else(|| Problem::NoSuchBuiltin(names()))?;
    code(builtin.bytes, None)
}

fn code(wasm: &[u8], expected: Option<Digest>) -> Result<Code, Problem> {
    let digest = Digest::of(wasm);
    if let Some(expected) = expected.filter(|expected| *expected != digest) {
        return Err(Problem::Mismatch {
            expected,
            actual: digest,
        });
    }
    let inspection = inspect(wasm)?;
    let manifest = inspection.manifest.as_ref();
    Ok(Code {
        digest,
        name: manifest.map(|manifest| manifest.name.clone()),
        version: manifest.and_then(|manifest| manifest.version.clone()),
        description: manifest.and_then(|manifest| manifest.description.clone()),
        asked_grants: inspection.grants(),
        asked_limits: inspection.limits(),
        has_init: inspection.has_init(),
        subscriptions: inspection.subscriptions,
    })
}
