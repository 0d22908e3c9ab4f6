//! The user's registry logins, as `docker login` stored them.

use docker_credential::{CredentialRetrievalError as Failure, DockerCredential};
use oci_client::Reference;

use super::RemoteError;

/// The user name and password for a reference's registry, if there are any.
pub(super) fn login(reference: &Reference) -> Result<Option<(String, String)>, RemoteError> {
    let registry = reference.registry();
    let unusable = |cause| RemoteError::Credentials {
        registry: registry.to_owned(),
        cause,
    };
    // Docker files its own registry under this historic name.
    let key = if registry == "docker.io" {
        "https://index.docker.io/v1/"
    } else {
        registry
    };
    match docker_credential::get_credential(key) {
        Ok(DockerCredential::UsernamePassword(user, password)) => Ok(Some((user, password))),
        Ok(DockerCredential::IdentityToken(_)) => Err(unusable(
            "identity tokens are not supported; log in with a password or an access token".into(),
        )),
        // A missing file is reported as a read error, and a helper that has no entry as a failure.
        Err(
            Failure::ConfigNotFound
            | Failure::ConfigReadError
            | Failure::NoCredentialConfigured
            | Failure::HelperCommunicationError
            | Failure::HelperFailure { .. },
        ) => Ok(None),
        Err(error) => Err(unusable(error.to_string())),
    }
}
