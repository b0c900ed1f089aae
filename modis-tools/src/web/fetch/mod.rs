//! The one fetcher. `guard` judges each hop by the host's allowances and the public `addresses`, and
//! `download` is what comes back.

mod addresses;
mod download;
mod guard;

use std::time::Duration;

use reqwest::Response;
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderName, LOCATION};
use url::Url;

pub(crate) use self::download::Download;
pub(super) use self::guard::AddressGuard;
use super::error::within;
use super::{Page, WebError, WebErrorKind, extract, parse_url};
use crate::io::net;

const USER_AGENT: &str =
    concat!("Mozilla/5.0 (compatible; modis-tools/", env!("CARGO_PKG_VERSION"), ")");
const ACCEPTED: &str = "text/html,application/xhtml+xml,text/*;q=0.9,*/*;q=0.8";

/// Reads the URLs that a model names, within limits.
///
/// It speaks only http and https, sends no cookies or credentials, and refuses loopback, private,
/// link-local and reserved addresses. Each hop of a redirect is resolved, checked, and connected
/// to at the address that was checked.
#[derive(Clone, Debug)]
#[must_use]
pub struct Fetcher {
    guard: AddressGuard,
    timeout: Duration,
    max_bytes: usize,
    max_redirects: usize,
    user_agent: String,
    proxy: Option<Proxy>,
}

/// Its URL may hold a password, so it is not shown.
#[derive(Clone)]
struct Proxy(reqwest::Proxy);

impl std::fmt::Debug for Proxy {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Proxy")
    }
}

impl Default for Fetcher {
    fn default() -> Self {
        Self::new()
    }
}

impl Fetcher {
    /// A fetcher for the public internet.
    pub fn new() -> Self {
        Self {
            guard: AddressGuard::default(),
            timeout: Duration::from_secs(30),
            max_bytes: 12_000_000,
            max_redirects: 5,
            user_agent: USER_AGENT.to_owned(),
            proxy: None,
        }
    }

    /// Lets the model reach a host that is not public: `wiki.corp`, `*.corp`, `127.0.0.1`, any of
    /// those with `:port`, or a range such as `10.0.0.0/8`.
    ///
    /// # Errors
    /// `host` is none of these.
    pub fn allow_host(mut self, host: impl Into<String>) -> Result<Self, WebError> {
        self.guard.allow(&host.into())?;
        Ok(self)
    }

    /// Sets the time for one download, with its redirects. The default is 30 seconds; a slower
    /// one fails with [`WebErrorKind::Timeout`].
    pub fn with_timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// Sets the most bytes in a body, after decompression. The default is 12,000,000; a larger
    /// one fails with [`WebErrorKind::TooLarge`].
    pub fn with_max_response_bytes(mut self, bytes: usize) -> Self {
        self.max_bytes = bytes;
        self
    }

    /// Sets how many redirects are followed, counting pages that only refresh to another. The
    /// default is 5; one more fails with [`WebErrorKind::TooManyRedirects`].
    pub fn with_max_redirects(mut self, redirects: usize) -> Self {
        self.max_redirects = redirects;
        self
    }

    /// Sets the `User-Agent` header. The default names this crate.
    pub fn with_user_agent(mut self, user_agent: impl Into<String>) -> Self {
        self.user_agent = user_agent.into();
        self
    }

    /// Sends requests through an HTTP proxy. By default there is none, whatever `HTTPS_PROXY` says.
    ///
    /// Names are still resolved and checked here, but the proxy resolves them again, so it should
    /// refuse private addresses itself.
    ///
    /// # Errors
    /// `url` is not a proxy's URL.
    pub fn with_proxy(mut self, url: impl Into<String>) -> Result<Self, WebError> {
        let invalid = |error| {
            WebErrorKind::InvalidUrl.because(format!("Not a proxy's URL: {}", net::describe(error)))
        };
        self.proxy = Some(Proxy(reqwest::Proxy::all(url.into()).map_err(invalid)?));
        Ok(self)
    }

    /// Downloads `url`, and makes a page of its HTML, text, JSON or PDF.
    ///
    /// # Errors
    /// The URL is refused, a limit is passed, the server fails, or the content cannot be read.
    pub async fn read(&self, url: &str) -> Result<Page, WebError> {
        extract(self.fetch(url).await?).await
    }

    /// Downloads `url`. Any status but a success is an error.
    pub(crate) async fn fetch(&self, url: &str) -> Result<Download, WebError> {
        let url = parse_url(url)?;
        within(self.timeout, url.as_str(), self.follow(&url)).await
    }

    async fn follow(&self, first: &Url) -> Result<Download, WebError> {
        let mut url = first.clone();
        for _ in 0..=self.max_redirects {
            let response = self.request(&url).await?;
            let location = match header(&response, LOCATION) {
                Some(location) if response.status().is_redirection() => location,
                _ => {
                    let download = self.receive(url.clone(), response).await?;
                    match extract::forwards_to(&download) {
                        Some(location) => location,
                        None => return Ok(download),
                    }
                }
            };
            url = parse_url(url.join(&location).as_ref().map_or(&location, Url::as_str))?;
        }
        let message = format!("{first} redirects more than {} times.", self.max_redirects);
        Err(WebErrorKind::TooManyRedirects.because(message))
    }

    /// Each request has its own client, which knows only the addresses that were checked.
    async fn request(&self, url: &Url) -> Result<Response, WebError> {
        let addresses = self.guard.resolve_url(url).await?;
        let host = url.host_str().unwrap_or("");
        let mut client = net::builder().no_proxy().user_agent(&self.user_agent);
        if let Some(Proxy(proxy)) = &self.proxy {
            client = client.proxy(proxy.clone());
        }
        let failed = |error| WebError::from_request(host, error);
        let client = client.resolve_to_addrs(host, &addresses).build().map_err(failed)?;
        client.get(url.clone()).header(ACCEPT, ACCEPTED).send().await.map_err(failed)
    }

    async fn receive(&self, url: Url, response: Response) -> Result<Download, WebError> {
        let status = response.status();
        if !status.is_success() {
            return Err(WebError::from_status(status.as_u16(), url.as_str()));
        }
        let content_type = header(&response, CONTENT_TYPE);
        let body = net::read_body(response, self.max_bytes).await;
        let body = body.map_err(|error| WebError::from_body(url.as_str(), error))?;
        Ok(Download { url, status: status.as_u16(), content_type, body })
    }

    pub(super) fn guard(&self) -> &AddressGuard {
        &self.guard
    }

    pub(crate) fn timeout(&self) -> Duration {
        self.timeout
    }

    #[cfg(feature = "browser")]
    pub(super) fn max_bytes(&self) -> usize {
        self.max_bytes
    }
}

fn header(response: &Response, name: HeaderName) -> Option<String> {
    Some(String::from_utf8_lossy(response.headers().get(name)?.as_bytes()).into_owned())
}
