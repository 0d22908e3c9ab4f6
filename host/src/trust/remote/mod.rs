//! Plugins on web servers and in OCI registries.
//!
//! Only `add`, `trust` and `push` come here; `run` never touches the network.
//! Nothing that a server says is trusted: the caller checks the hash of what
//! it gets, and every answer is bounded in size and time.

mod credentials;
mod http;
mod layout;
mod registry;

use std::time::Duration;

use oci_client::Reference;
use reqwest::{StatusCode, Url};

use self::http::Web;
use crate::wasm::{Inspection, MAX_PLUGIN_BYTES};

/// How long a whole download or upload may take.
const DEADLINE: Duration = Duration::from_secs(600);

/// Why a plugin could not be downloaded or pushed.
#[derive(Debug, thiserror::Error)]
pub(crate) enum RemoteError {
    #[error("not a valid URL: {0}")]
    Url(String),
    #[error("not a valid reference ({0}); write oci://REGISTRY/NAME:TAG, with NAME in lower case")]
    Reference(String),
    #[error("plain http is only for this machine; use https://")]
    PlainHttp,
    #[error("{0}")]
    Network(String),
    #[error("the server answered {0}; check the address")]
    Status(StatusCode),
    #[error("the server sent more than the limit of {} MiB", .0 >> 20)]
    TooLarge(usize),
    #[error("the transfer took more than {} minutes; try again", DEADLINE.as_secs() / 60)]
    TooSlow,
    #[error("the registry refused access; check the name, or run `docker login {0}`")]
    Denied(String),
    #[error("cannot use Docker's credentials for {registry}: {cause}")]
    Credentials { registry: String, cause: String },
    #[error("it is not a Wasm artifact ({0}); publish plugins with `hookbox push`")]
    NotWasm(String),
    #[error("the registry promised {expected} but sent {actual}")]
    Corrupt { expected: String, actual: String },
}

impl RemoteError {
    /// HTTP clients keep the telling part, such as a refused connection, in the causes.
    fn network(error: impl std::error::Error) -> Self {
        let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |e| e.source());
        Self::Network(
            causes
                .map(ToString::to_string)
                .collect::<Vec<_>>()
                .join(": "),
        )
    }
}

/// Downloads the plugin at an `https://` or `oci://` address.
pub(crate) fn fetch(source: &str) -> Result<Vec<u8>, RemoteError> {
    transfer(async {
        if source.starts_with("oci://") {
            return registry::pull(&reference(source)?).await;
        }
        let url = Url::parse(source).map_err(|error| RemoteError::Url(error.to_string()))?;
        let web = Web::new(&url)?;
        http::body(http::send(web.get(url)?).await?, MAX_PLUGIN_BYTES).await
    })
}

/// Uploads a plugin to a registry.
pub(crate) fn push(
    target: &Reference,
    wasm: &[u8],
    plugin: &Inspection,
) -> Result<(), RemoteError> {
    transfer(registry::push(target, wasm, plugin))
}

/// Parses an `oci://` address.
pub(crate) fn reference(address: &str) -> Result<Reference, RemoteError> {
    let invalid = |cause: &str| RemoteError::Reference(cause.to_owned());
    let name = address
        .strip_prefix("oci://")
        .ok_or_else(|| invalid("it lacks oci://"))?;
    // Docker would send a name without a registry to Docker Hub. Nobody should publish by accident.
    match name.split_once('/') {
        Some((host, _)) if host.contains(['.', ':']) || host == "localhost" => {
            Reference::try_from(name).map_err(|error| invalid(&error.to_string()))
        }
        _ => Err(invalid("it lacks a registry or a name")),
    }
}

fn transfer<T>(work: impl Future<Output = Result<T, RemoteError>>) -> Result<T, RemoteError> {
    // This only fails if a provider is already installed.
    #[expect(
        deprecated,
        reason = "ring has no post-quantum key exchange, but is far smaller to build"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(RemoteError::network)?;
    let result = runtime.block_on(async { tokio::time::timeout(DEADLINE, work).await });
    runtime.shutdown_background();
    result.map_err(|_| RemoteError::TooSlow)?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reference_names_its_registry() {
        for address in [
            "oci://guard",
            "oci://team/guard:1",
            "oci://example.test",
            "example.test/guard",
        ] {
            assert!(
                matches!(reference(address), Err(RemoteError::Reference(_))),
                "{address}"
            );
        }
        let parsed = reference("oci://example.test/team/guard").unwrap();
        assert_eq!(parsed.whole(), "example.test/team/guard:latest");
    }
}
