//! What can be learnt about a plugin without compiling or running it.

use wasmparser::{ComponentInstance, ComponentTypeRef, Instance, Parser, Payload};

use super::contract::{self, FAMILIES, HISTORY, LIFECYCLE, PACKAGE, split_version};
use super::limits::{MAX_FUNCTION_BYTES, MAX_INSTANCES, MAX_PLUGIN_BYTES};
use super::manifest::{self, MANIFEST_SECTION};
use super::{Limits, Manifest, PluginError, linker};
use crate::model::{Family, Grant, Grants, Subscriptions};

/// A plugin's manifest and interfaces.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Inspection {
    /// The manifest, if it has one.
    pub manifest: Option<Manifest>,
    /// The interfaces that it imports, with their versions.
    pub imports: Vec<String>,
    /// The interfaces that it exports, with their versions.
    pub exports: Vec<String>,
    /// The families that it exports.
    pub families: Vec<Family>,
    /// The events that it is called for.
    pub subscriptions: Subscriptions,
}

/// Reads a plugin's manifest and interfaces, and refuses a file that is no plugin.
pub fn inspect(wasm: &[u8]) -> Result<Inspection, PluginError> {
    at_most(wasm.len().div_ceil(1 << 20), MAX_PLUGIN_BYTES >> 20, "MiB")?;
    let outline = Outline::read(wasm)?;
    for name in outline.exports.iter().chain(&outline.imports) {
        if name.starts_with(PACKAGE) && !is_compatible(split_version(name).1) {
            return Err(PluginError::Version((*name).into()));
        }
    }
    let exported = FAMILIES
        .iter()
        .filter(|(interface, _)| has(&outline.exports, interface));
    let families: Vec<_> = exported.map(|(_, family)| *family).collect();
    if families.is_empty() {
        return Err(PluginError::NoHooks);
    }
    if let Some(name) = outline.imports.iter().find(|name| !linker::offers(name)) {
        return Err(PluginError::UnknownImport((*name).into()));
    }
    let manifest = outline.manifest()?.map(Manifest::parse).transpose()?;
    let owned = |names: &[&str]| names.iter().map(|name| (*name).to_owned()).collect();
    Ok(Inspection {
        subscriptions: manifest
            .clone()
            .unwrap_or_default()
            .subscriptions(&families)?,
        manifest,
        imports: owned(&outline.imports),
        exports: owned(&outline.exports),
        families,
    })
}

impl Inspection {
    /// The grants that the manifest asks for.
    pub fn grants(&self) -> Grants {
        self.manifest
            .as_ref()
            .map(|manifest| manifest.grants.clone())
            .unwrap_or_default()
    }

    /// The limits that the manifest asks for.
    pub fn limits(&self) -> Limits {
        self.manifest
            .as_ref()
            .map(|manifest| manifest.limits)
            .unwrap_or_default()
    }

    /// Whether it has an `init`.
    pub fn has_init(&self) -> bool {
        has(&self.exports, LIFECYCLE)
    }

    /// Checks that the plugin can be loaded with `grants`.
    pub fn check_grants(&self, grants: &Grants) -> Result<(), PluginError> {
        if has(&self.imports, HISTORY) && !grants.contains(&Grant::History) {
            return Err(PluginError::Ungranted(Grant::History));
        }
        manifest::refuse_command_grants(grants)
    }
}

fn has(names: &[impl AsRef<str>], interface: &str) -> bool {
    names
        .iter()
        .any(|name| split_version(name.as_ref()).0 == interface)
}

/// Versions that differ only in their last number are compatible.
fn is_compatible(version: &str) -> bool {
    let series = |version: &'_ str| {
        let (series, patch) = version.rsplit_once('.')?;
        patch.parse::<u32>().is_ok().then(|| series.to_owned())
    };
    series(version) == series(contract::VERSION)
}

pub(super) fn at_most(count: usize, limit: usize, what: &'static str) -> Result<(), PluginError> {
    if count <= limit {
        Ok(())
    } else {
        Err(PluginError::TooLarge { what, limit })
    }
}

/// The parts of a component that matter before it is compiled. All are slices of it.
#[derive(Default)]
pub(super) struct Outline<'a> {
    imports: Vec<&'a str>,
    pub exports: Vec<&'a str>,
    outer_manifests: Vec<&'a [u8]>,
    inner_manifests: Vec<&'a [u8]>,
}

impl<'a> Outline<'a> {
    pub(super) fn read(wasm: &'a [u8]) -> Result<Self, PluginError> {
        if Parser::is_core_wasm(wasm) {
            return Err(PluginError::CoreModule);
        } else if !Parser::is_component(wasm) {
            return Err(PluginError::NotWasm);
        }
        let mut outline = Self::default();
        let mut instances = InstanceCount::default();
        for payload in Parser::new(0).parse_all(wasm) {
            let payload = payload?;
            instances.visit(&payload)?;
            let outermost = instances.open.len() == 1;
            match payload {
                Payload::ComponentImportSection(imports) if outermost => {
                    for import in imports {
                        let import = import?;
                        // An imported type needs nothing from the host.
                        if !matches!(import.ty, ComponentTypeRef::Type(_)) {
                            outline.imports.push(import.name.name);
                        }
                    }
                }
                Payload::ComponentExportSection(exports) if outermost => {
                    for export in exports {
                        outline.exports.push(export?.name.name);
                    }
                }
                Payload::CustomSection(section) if section.name() == MANIFEST_SECTION => {
                    let found = if outermost {
                        &mut outline.outer_manifests
                    } else {
                        &mut outline.inner_manifests
                    };
                    found.push(section.data());
                }
                Payload::CodeSectionEntry(function) => {
                    at_most(
                        function.as_bytes().len(),
                        MAX_FUNCTION_BYTES,
                        "bytes in one function",
                    )?;
                }
                _ => {}
            }
        }
        Ok(outline)
    }

    fn manifest(&self) -> Result<Option<&'a [u8]>, PluginError> {
        let found = if self.outer_manifests.is_empty() {
            &self.inner_manifests
        } else {
            &self.outer_manifests
        };
        if found.iter().any(|manifest| *manifest != found[0]) {
            return Err(PluginError::Manifest(
                "the file holds several different manifests".into(),
            ));
        }
        Ok(found.first().copied())
    }
}

/// An upper bound on the instances that a component creates. A few kilobytes of
/// components that each instantiate the previous one twice make billions, and
/// the compiler would visit them all.
#[derive(Default)]
struct InstanceCount {
    /// The count of each component or module that is being read, outermost first.
    open: Vec<usize>,
    /// The highest count of any that has ended.
    largest: usize,
}

impl InstanceCount {
    fn visit(&mut self, payload: &Payload) -> Result<(), PluginError> {
        let mut added = 0;
        match payload {
            Payload::Version { .. } => self.open.push(0),
            Payload::End(_) => self.largest = self.largest.max(self.open.pop().unwrap_or(0)),
            Payload::InstanceSection(instances) => {
                for instance in instances.clone() {
                    added += usize::from(matches!(instance?, Instance::Instantiate { .. }));
                }
            }
            Payload::ComponentInstanceSection(instances) => {
                for instance in instances.clone() {
                    if let ComponentInstance::Instantiate { .. } = instance? {
                        added += 1 + self.largest;
                    }
                }
            }
            _ => {}
        }
        let Some(count) = self.open.last_mut() else {
            return Ok(());
        };
        *count += added;
        at_most(*count, MAX_INSTANCES, "instances")
    }
}

impl From<wasmparser::BinaryReaderError> for PluginError {
    fn from(error: wasmparser::BinaryReaderError) -> Self {
        Self::Invalid(error.to_string())
    }
}
