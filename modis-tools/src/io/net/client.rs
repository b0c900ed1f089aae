//! HTTP clients, and where they may go.

use std::sync::{Arc, LazyLock, OnceLock};
use std::time::Duration;

use reqwest::redirect::Policy;
use reqwest::{Client, ClientBuilder, NoProxy, Proxy};
use rustls::{ClientConfig, RootCertStore};
use rustls_platform_verifier::BuilderVerifierExt;

use super::{proxy_for, unproxied_hosts};

pub(crate) const MAX_REDIRECTS: usize = 5;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const OUR_NAME: &str = concat!("modis-tools/", env!("CARGO_PKG_VERSION"));

/// A proxy would take these for its own machine.
const LOOPBACK: &str = "localhost,127.0.0.0/8,::1,0.0.0.0";

/// Set if the system gave no certificate that could be read.
static LACKS_ROOTS: OnceLock<()> = OnceLock::new();

/// Built once, since reading the system's certificates is slow. It leaves the process-wide
/// provider for the host to choose.
static TLS: LazyLock<ClientConfig> = LazyLock::new(|| {
    let start = || {
        ClientConfig::builder_with_provider(Arc::new(rustls::crypto::aws_lc_rs::default_provider()))
            .with_safe_default_protocol_versions()
            .expect("aws-lc supports the default versions")
    };
    // A machine without certificates trusts no server, and can still speak plain HTTP.
    let trusting_none = |_| {
        _ = LACKS_ROOTS.set(());
        start().with_root_certificates(RootCertStore::empty())
    };
    start().with_platform_verifier().unwrap_or_else(trusting_none).with_no_client_auth()
});

/// A client that follows redirects within the first request's origin, so credentials never leave it.
/// Any other redirect is returned as the response.
pub(crate) fn client() -> Result<Client, String> {
    builder().redirect(same_origin_redirects()).build().map_err(describe)
}

/// A [`client`] for many requests to one server. It adds to their `headers` what it would otherwise
/// work out for each of them.
#[cfg(feature = "agent")]
pub(crate) fn client_of(
    server: &url::Url,
    headers: &mut reqwest::header::HeaderMap,
) -> Result<Client, String> {
    use reqwest::header::{ACCEPT, HOST, HeaderValue, USER_AGENT};
    use url::Position;

    headers.entry(USER_AGENT).or_insert(HeaderValue::from_static(OUR_NAME));
    headers.entry(ACCEPT).or_insert(HeaderValue::from_static("*/*"));
    if server.scheme() == "https" {
        return client();
    }
    // Without TLS there is no HTTP/2, which has no `Host`, and for whose refusals a copy is kept.
    if let Ok(host) = server[Position::BeforeHost..Position::AfterPort].parse() {
        headers.entry(HOST).or_insert(host);
    }
    let builder = builder().redirect(same_origin_redirects());
    builder.retry(reqwest::retry::never()).build().map_err(describe)
}

/// The start of every client. It follows no redirects.
pub(crate) fn builder() -> ClientBuilder {
    let builder = Client::builder()
        .tls_backend_preconfigured(TLS.clone())
        .user_agent(OUR_NAME)
        .connect_timeout(CONNECT_TIMEOUT)
        .redirect(Policy::none());
    proxies().fold(builder.no_proxy(), ClientBuilder::proxy)
}

/// The environment's proxies, for every host but this machine and those in `NO_PROXY`.
fn proxies() -> impl Iterator<Item = Proxy> {
    let direct = format!("{LOOPBACK},{}", unproxied_hosts());
    let proxies = [proxy_for("http").map(Proxy::http), proxy_for("https").map(Proxy::https)];
    proxies
        .into_iter()
        .flatten()
        .flatten()
        .map(move |it| it.no_proxy(NoProxy::from_string(&direct)))
}

fn same_origin_redirects() -> Policy {
    Policy::custom(|attempt| match attempt.previous() {
        earlier if earlier.len() > MAX_REDIRECTS => {
            attempt.error(format!("over {MAX_REDIRECTS} redirects"))
        }
        [first, ..] if first.origin() == attempt.url().origin() => attempt.follow(),
        _ => attempt.stop(),
    })
}

/// An error with its causes, and without its URL, which may hold a key.
pub(crate) fn describe(error: reqwest::Error) -> String {
    let mut message = crate::io::text::message_with_causes(&error.without_url());
    if LACKS_ROOTS.get().is_some() && message.contains("UnknownIssuer") {
        message += ". No root certificate could be read from the system, or from SSL_CERT_FILE, \
                    which must be PEM without a byte order mark";
    }
    // The libraries' two outer layers say no more than this.
    message.replace("error sending request: client error (Connect)", "cannot connect")
}

pub(crate) fn is_web(url: &url::Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}
