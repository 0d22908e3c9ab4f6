//! Bounded requests that stay encrypted.

use std::net::IpAddr;
use std::time::Duration;

use reqwest::redirect::Policy;
use reqwest::{Client, RequestBuilder, Response, Url};

use super::RemoteError;

/// How long a server may stay silent.
pub(super) const PATIENCE: Duration = Duration::from_secs(30);
pub(super) const USER_AGENT: &str = concat!("hookbox/", env!("CARGO_PKG_VERSION"));
const MAX_REDIRECTS: usize = 10;

/// A client for one address that the user named, and wherever that leads.
pub(super) struct Web {
    client: Client,
    origin: Url,
}

impl Web {
    pub(super) fn new(origin: &Url) -> Result<Self, RemoteError> {
        let start = origin.clone();
        let redirects = Policy::custom(move |attempt| {
            if may_visit(&start, attempt.url()) {
                Policy::limited(MAX_REDIRECTS).redirect(attempt)
            } else {
                attempt.error(RemoteError::PlainHttp)
            }
        });
        let mut client = Client::builder()
            .user_agent(USER_AGENT)
            .connect_timeout(PATIENCE)
            .read_timeout(PATIENCE)
            .redirect(redirects);
        if is_loopback(origin) {
            client = client.no_proxy();
        }
        let client = client.build().map_err(RemoteError::network)?;
        Ok(Self {
            client,
            origin: origin.clone(),
        })
    }

    pub(super) fn get(&self, url: Url) -> Result<RequestBuilder, RemoteError> {
        if may_visit(&self.origin, &url) {
            Ok(self.client.get(url))
        } else {
            Err(RemoteError::PlainHttp)
        }
    }
}

pub(super) async fn send(request: RequestBuilder) -> Result<Response, RemoteError> {
    request
        .send()
        .await
        .map_err(|error| RemoteError::network(error.without_url()))
}

/// Reads a successful response of at most `limit` bytes.
pub(super) async fn body(mut response: Response, limit: usize) -> Result<Vec<u8>, RemoteError> {
    if !response.status().is_success() {
        return Err(RemoteError::Status(response.status()));
    }
    if response
        .content_length()
        .is_some_and(|length| length > limit as u64)
    {
        return Err(RemoteError::TooLarge(limit));
    }
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(RemoteError::network)? {
        if bytes.len() + chunk.len() > limit {
            return Err(RemoteError::TooLarge(limit));
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes)
}

pub(super) fn is_loopback(url: &Url) -> bool {
    url.host_str().is_some_and(|host| {
        let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
        host == "localhost" || address.is_ok_and(|address| address.is_loopback())
    })
}

/// Plain http is for this machine only, and an https address never leads to it.
fn may_visit(origin: &Url, url: &Url) -> bool {
    let plain_and_local = |url: &Url| url.scheme() == "http" && is_loopback(url);
    url.scheme() == "https" || (plain_and_local(origin) && plain_and_local(url))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_http_stays_on_this_machine() {
        for (origin, url, allowed) in [
            ("https://a.test", "https://b.test", true),
            ("http://127.0.0.1:1", "http://localhost:2", true),
            ("http://[::1]", "http://[::1]", true),
            ("http://a.test", "http://a.test", false),
            ("http://localhost", "http://a.test", false),
            ("http://localhost.a.test", "http://localhost.a.test", false),
            ("http://localhost@a.test", "http://localhost@a.test", false),
            ("https://a.test", "http://127.0.0.1", false),
            ("http://localhost", "ftp://localhost", false),
        ] {
            let visits = may_visit(&origin.parse().unwrap(), &url.parse().unwrap());
            assert_eq!(visits, allowed, "{origin} -> {url}");
        }
    }
}
