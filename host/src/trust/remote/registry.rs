//! Pulling from and pushing to an OCI registry.
//!
//! Pulls are made here, since oci-client reads manifests, tokens and error
//! pages without a limit, and a project's config can name any server.

use oci_client::Reference;
use oci_client::client::{Client, ClientConfig, ClientProtocol};
use oci_client::errors::OciDistributionError as OciError;
use oci_client::manifest::OCI_IMAGE_MEDIA_TYPE;
use oci_client::secrets::RegistryAuth;
use reqwest::header::{ACCEPT, WWW_AUTHENTICATE};
use reqwest::{RequestBuilder, Response, StatusCode, Url};
use serde::Deserialize;

use super::http::{self, Web};
use super::{RemoteError, credentials, layout};
use crate::model::Digest;
use crate::wasm::{Inspection, MAX_PLUGIN_BYTES};

/// The limit on a manifest or a token, which is what registries accept.
const MAX_DOCUMENT_BYTES: usize = 4 << 20;

pub(super) async fn pull(reference: &Reference) -> Result<Vec<u8>, RemoteError> {
    let url = repository_url(reference)?;
    let mut repository = Repository {
        reference,
        web: Web::new(&url)?,
        url,
        auth: RegistryAuth::Anonymous,
    };
    let version = reference.digest().or(reference.tag()).unwrap_or("latest");
    let manifest = repository
        .get("manifests", version, MAX_DOCUMENT_BYTES)
        .await?;
    if let Some(digest) = reference.digest() {
        verify(&manifest, digest)?;
    }
    let layer = layout::component_layer(&manifest)?;
    let wasm = repository
        .get("blobs", &layer.digest, MAX_PLUGIN_BYTES)
        .await?;
    verify(&wasm, &layer.digest)?;
    Ok(wasm)
}

pub(super) async fn push(
    reference: &Reference,
    wasm: &[u8],
    plugin: &Inspection,
) -> Result<(), RemoteError> {
    if reference.digest().is_some() {
        return Err(RemoteError::Reference(
            "a digest cannot be pushed to".into(),
        ));
    }
    let local = http::is_loopback(&repository_url(reference)?);
    let client = Client::try_from(ClientConfig {
        protocol: if local {
            ClientProtocol::Http
        } else {
            ClientProtocol::Https
        },
        use_monolithic_push: true,
        connect_timeout: Some(http::PATIENCE),
        user_agent: http::USER_AGENT,
        ..ClientConfig::default()
    })
    .map_err(RemoteError::network)?;
    let auth = password(reference)?;
    let (manifest, config, layers) = layout::pack(wasm, plugin);
    match client
        .push(reference, &layers, config, &auth, Some(manifest))
        .await
    {
        Ok(_) => Ok(()),
        Err(
            OciError::AuthenticationFailure(_)
            | OciError::UnauthorizedError { .. }
            | OciError::ServerError {
                code: 401 | 403, ..
            },
        ) => Err(denied(reference)),
        Err(error) => Err(RemoteError::network(error)),
    }
}

/// One repository, and what its registry has asked for so far.
struct Repository<'a> {
    reference: &'a Reference,
    web: Web,
    url: Url,
    auth: RegistryAuth,
}

impl Repository<'_> {
    async fn get(&mut self, kind: &str, name: &str, limit: usize) -> Result<Vec<u8>, RemoteError> {
        let mut url = self.url.clone();
        url.path_segments_mut()
            .expect("an http URL has a path")
            .extend([kind, name]);
        let mut response = self.request(url.clone()).await?;
        // A challenge from wherever a redirect led must not get the registry's password.
        if response.status() == StatusCode::UNAUTHORIZED && response.url().origin() == url.origin()
        {
            self.auth = self.answer(&response).await?;
            response = self.request(url).await?;
        }
        self.body(response, limit).await
    }

    async fn request(&self, url: Url) -> Result<Response, RemoteError> {
        let request = self.web.get(url)?.header(ACCEPT, OCI_IMAGE_MEDIA_TYPE);
        http::send(authorize(request, &self.auth)).await
    }

    async fn body(&self, response: Response, limit: usize) -> Result<Vec<u8>, RemoteError> {
        match response.status() {
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => Err(denied(self.reference)),
            _ => http::body(response, limit).await,
        }
    }

    /// Meets a registry's challenge with a password, or with a token from the service that it names.
    async fn answer(&self, refusal: &Response) -> Result<RegistryAuth, RemoteError> {
        #[derive(Deserialize)]
        struct Issued {
            token: Option<String>,
            access_token: Option<String>,
        }

        let password = password(self.reference)?;
        let Some(mut service) = token_service(refusal) else {
            return Ok(password);
        };
        let scope = format!("repository:{}:pull", self.reference.repository());
        service.query_pairs_mut().append_pair("scope", &scope);
        let response = http::send(authorize(self.web.get(service)?, &password)).await?;
        let issued = serde_json::from_slice(&self.body(response, MAX_DOCUMENT_BYTES).await?).ok();
        let token = issued.and_then(|issued: Issued| issued.token.or(issued.access_token));
        token
            .map(RegistryAuth::Bearer)
            .ok_or_else(|| denied(self.reference))
    }
}

fn token_service(refusal: &Response) -> Option<Url> {
    let header = refusal.headers().get(WWW_AUTHENTICATE)?.to_str().ok()?;
    let challenges = http_auth::parse_challenges(header).ok()?;
    let bearer = challenges
        .iter()
        .find(|challenge| challenge.scheme.eq_ignore_ascii_case("bearer"))?;
    let parameter = |wanted: &str| {
        let (_, value) = bearer
            .params
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(wanted))?;
        Some(value.to_unescaped())
    };
    let service = parameter("service").map(|service| ("service", service));
    Url::parse_with_params(&parameter("realm")?, service).ok()
}

fn authorize(request: RequestBuilder, auth: &RegistryAuth) -> RequestBuilder {
    match auth {
        RegistryAuth::Anonymous => request,
        RegistryAuth::Basic(user, password) => request.basic_auth(user, Some(password)),
        RegistryAuth::Bearer(token) => request.bearer_auth(token),
    }
}

fn password(reference: &Reference) -> Result<RegistryAuth, RemoteError> {
    let login = credentials::login(reference)?;
    Ok(login.map_or(RegistryAuth::Anonymous, |(user, password)| {
        RegistryAuth::Basic(user, password)
    }))
}

fn denied(reference: &Reference) -> RemoteError {
    RemoteError::Denied(reference.registry().to_owned())
}

/// A registry on this machine is spoken to in plain http, any other in https.
fn repository_url(reference: &Reference) -> Result<Url, RemoteError> {
    let url = |scheme: &str| {
        let (host, name) = (reference.resolve_registry(), reference.repository());
        Url::parse(&format!("{scheme}://{host}/v2/{name}"))
            .map_err(|error| RemoteError::Reference(error.to_string()))
    };
    url(if http::is_loopback(&url("https")?) {
        "http"
    } else {
        "https"
    })
}

fn verify(bytes: &[u8], expected: &str) -> Result<(), RemoteError> {
    let actual = format!("sha256:{}", Digest::of(bytes));
    if actual == expected {
        Ok(())
    } else {
        Err(RemoteError::Corrupt {
            expected: expected.to_owned(),
            actual,
        })
    }
}
