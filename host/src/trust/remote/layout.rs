//! The CNCF Wasm OCI artifact layout, which `wkg` and other Wasm tools share.

use std::collections::BTreeMap;

use oci_client::annotations;
use oci_client::client::{Config, ImageLayer};
use oci_client::manifest::{OCI_IMAGE_MEDIA_TYPE, OciDescriptor, OciImageManifest};
use serde_json::json;

use super::RemoteError;
use crate::wasm::Inspection;

const CONFIG_TYPE: &str = "application/vnd.wasm.config.v0+json";
const LAYER_TYPE: &str = "application/wasm";

/// The three documents that make up a plugin in a registry.
pub(super) fn pack(
    wasm: &[u8],
    plugin: &Inspection,
) -> (OciImageManifest, Config, [ImageLayer; 1]) {
    let layers = [ImageLayer::new(wasm.to_vec(), LAYER_TYPE.to_owned(), None)];
    let config = json!({
        "created": jiff::Timestamp::now().to_string(),
        "architecture": "wasm",
        "os": "wasip2",
        "layerDigests": [layers[0].sha256_digest()],
        "component": { "exports": plugin.exports, "imports": plugin.imports },
    });
    let config = Config::new(config.to_string(), CONFIG_TYPE.to_owned(), None);
    let mut manifest = OciImageManifest::build(&layers, &config, describe(plugin));
    manifest.media_type = Some(OCI_IMAGE_MEDIA_TYPE.to_owned());
    (manifest, config, layers)
}

fn describe(plugin: &Inspection) -> Option<BTreeMap<String, String>> {
    let manifest = plugin.manifest.as_ref()?;
    let known = [
        (
            annotations::ORG_OPENCONTAINERS_IMAGE_TITLE,
            Some(&manifest.name),
        ),
        (
            annotations::ORG_OPENCONTAINERS_IMAGE_VERSION,
            manifest.version.as_ref(),
        ),
        (
            annotations::ORG_OPENCONTAINERS_IMAGE_DESCRIPTION,
            manifest.description.as_ref(),
        ),
    ];
    let present = known
        .into_iter()
        .filter_map(|(key, value)| Some((key.to_owned(), value?.clone())));
    Some(present.collect())
}

/// Finds the component in an OCI manifest.
pub(super) fn component_layer(manifest: &[u8]) -> Result<OciDescriptor, RemoteError> {
    let manifest: OciImageManifest = serde_json::from_slice(manifest)
        .map_err(|_| RemoteError::NotWasm("it has no image manifest".into()))?;
    let layers: Vec<_> = manifest
        .layers
        .into_iter()
        .filter(|layer| layer.media_type == LAYER_TYPE)
        .collect();
    let [layer] = layers.try_into().map_err(|layers: Vec<_>| {
        RemoteError::NotWasm(format!(
            "it has {} layers of type {LAYER_TYPE}",
            layers.len()
        ))
    })?;
    Ok(layer)
}
