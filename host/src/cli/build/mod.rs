//! `hookbox build`: from a plugin's source to `plugin.wasm`.

mod c;
mod js;
mod language;
mod python;
mod rust;
pub(super) mod sdk;
mod stale;
mod tools;
mod world;

use std::fs::{self, Permissions};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;
use wasm_encoder::{ComponentSection, CustomSection};

pub(super) use self::language::Language;
pub(super) use self::stale::newer_source;
use super::terminal::{DIM, GOOD};
use crate::model::{Digest, Family, Grant, text};
use crate::wasm::{self, Inspection, MANIFEST_SECTION, Manifest};

const UNASKED_HISTORY: &str =
    "the code reads the conversation's history; add \"history\" to `grants` in plugin.toml";

/// Compile a plugin's source into plugin.wasm
///
/// The language follows from the files in the folder: Cargo.toml, plugin.ts,
/// plugin.js, plugin.py or plugin.c. Build tools are fetched on first use into
/// ~/.cache/hookbox. Like any build, this can run code from the project.
#[derive(clap::Args)]
pub(super) struct Args {
    /// The folder that holds plugin.toml
    #[arg(default_value = ".")]
    dir: PathBuf,
}

/// A plugin's folder, during one build.
struct Project {
    /// Absolute, since tools run in several places.
    folder: PathBuf,
    /// The file that gave the language away, relative to `folder`.
    source: &'static str,
    manifest: Manifest,
    stage: TempDir,
}

impl Args {
    pub(super) fn execute(self) -> Result<ExitCode> {
        let manifest_path = self.dir.join("plugin.toml");
        let manifest = fs::read(&manifest_path).with_context(|| {
            let path = manifest_path.display();
            format!("cannot read {path}; name a plugin's folder, or make one with `hookbox new`")
        })?;
        let folder = self.dir.canonicalize()?;
        let (language, source) = Language::detect(&folder)?;
        let project = Project {
            manifest: Manifest::parse(&manifest).context("cannot build the plugin")?,
            stage: TempDir::with_prefix("hookbox-build-")?,
            folder,
            source,
        };

        language.write_sdk(&project.folder)?;
        let mut component = language.build(&project)?;
        let section = CustomSection {
            name: MANIFEST_SECTION.into(),
            data: manifest.into(),
        };
        section.append_to_component(&mut component);
        let inspection = wasm::inspect(&component).context("the plugin was not written")?;
        check_agreement(&inspection)?;

        let output = self.dir.join("plugin.wasm");
        replace(&output, &component)
            .with_context(|| format!("cannot write {}", output.display()))?;
        let families: Vec<_> = inspection
            .families
            .iter()
            .map(|family| family.name())
            .collect();
        anstream::println!(
            "{GOOD}Built{GOOD:#} {} ({}; {} kB)\n{DIM}sha256 {}{DIM:#}",
            text::printable(
                &output
                    .strip_prefix(".")
                    .unwrap_or(&output)
                    .to_string_lossy()
            ),
            families.join(", "),
            component.len().div_ceil(1000),
            Digest::of(&component),
        );
        Ok(ExitCode::SUCCESS)
    }
}

impl Project {
    /// A scratch folder that lasts as long as the build.
    fn stage(&self) -> &Path {
        self.stage.path()
    }

    fn asks_for(&self, grant: &Grant) -> bool {
        self.manifest.grants.contains(grant)
    }

    /// The text of a file that a project need not have, less any byte order mark.
    fn read_optional(&self, name: &str) -> Result<Option<String>> {
        match fs::read_to_string(self.folder.join(name)) {
            Ok(text) => Ok(Some(text.trim_start_matches('\u{feff}').to_owned())),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error).with_context(|| format!("cannot read {name}")),
        }
    }
}

/// Refuses what the host would load but its author cannot have meant.
fn check_agreement(inspection: &Inspection) -> Result<()> {
    ensure!(
        inspection.check_grants(&inspection.grants()).is_ok(),
        UNASKED_HISTORY
    );
    let subscriptions = &inspection.subscriptions;
    let called = [
        (Family::Guardrail, subscriptions.guardrail.is_some()),
        (Family::Middleware, subscriptions.middleware.is_some()),
        (Family::Injector, subscriptions.injector.is_some()),
        (Family::StopHook, subscriptions.stop_hook),
        (Family::Observer, subscriptions.observer.is_some()),
    ];
    match inspection
        .families
        .iter()
        .find(|family| called.contains(&(**family, false)))
    {
        Some(family) => bail!(
            "the code's {family} would never be called; add the table [{family}] to plugin.toml"
        ),
        None => Ok(()),
    }
}

/// Leaves the old file or the new one, whenever the process ends.
fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    let folder = path.parent().context("it has no folder")?;
    let mut draft = tempfile::Builder::new()
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(folder)?;
    draft.write_all(bytes)?;
    draft.persist(path)?;
    Ok(())
}
