//! The requests of OAuth. A server names their addresses, so it must not be able to aim them at a
//! network that is more private than its own.

use std::net::SocketAddr;
use std::time::Duration;

use axum::http::{Request, Response};
use rmcp::transport::auth::{
    OAuthAddressPolicy, OAuthHttpClient, OAuthHttpClientError, OAuthHttpClientFuture,
    OAuthHttpRequest,
};
use url::Url;

use crate::io::net;

const TIMEOUT: Duration = Duration::from_secs(30);
const MAX_BODY_BYTES: usize = 1 << 20;

pub(super) struct Fetcher {
    server: Url,
    policy: OAuthAddressPolicy,
}

/// None where only a proxy can find them.
async fn addresses(url: &Url) -> Vec<SocketAddr> {
    let Some(name) = url.domain() else { return Vec::new() };
    tokio::net::lookup_host((name, 0)).await.into_iter().flatten().collect()
}

impl Fetcher {
    pub(super) async fn new(server: &Url) -> Self {
        let mut located = server.clone();
        if let Some(address) = addresses(server).await.first() {
            _ = located.set_ip_host(address.ip());
        }
        Self { server: server.clone(), policy: OAuthAddressPolicy::new(&located) }
    }

    /// Only a server that has no TLS itself may name an address without.
    pub(super) fn is_secure_enough(&self, url: &Url) -> bool {
        net::is_web(url) && (url.scheme() == "https" || self.server.scheme() == "http")
    }

    /// No redirect is followed, since a body may hold a secret.
    pub(super) async fn fetch(
        &self,
        request: Request<Vec<u8>>,
    ) -> Result<Response<Vec<u8>>, OAuthHttpClientError> {
        let request = reqwest::Request::try_from(request).map_err(net::describe)?;
        let (url, mut client) = (request.url(), net::builder().timeout(TIMEOUT));
        let origin = url.origin().ascii_serialization();
        if !self.is_secure_enough(url) {
            return Err(format!("{origin} is not HTTPS").into());
        }
        if url.host() != self.server.host() {
            let found = addresses(url).await;
            if !self.policy.allows_url(url)
                || found.iter().any(|it| !self.policy.allows_resolved_ip(it.ip()))
            {
                return Err(format!("{origin} is on a more private network than the server").into());
            }
            // A second look-up could give another answer.
            client =
                url.domain().into_iter().fold(client, |it, name| it.resolve_to_addrs(name, &found));
        }
        let response =
            client.build().map_err(net::describe)?.execute(request).await.map_err(net::describe)?;
        let mut reply = Response::new(Vec::new());
        (*reply.status_mut(), *reply.headers_mut()) =
            (response.status(), response.headers().clone());
        *reply.body_mut() = net::read_body(response, MAX_BODY_BYTES).await?;
        Ok(reply)
    }
}

impl OAuthHttpClient for Fetcher {
    fn execute(&self, request: OAuthHttpRequest) -> OAuthHttpClientFuture<'_> {
        Box::pin(self.fetch(request.request))
    }
}
