//! HTTP clients, and where they may go.

use std::sync::{Arc, LazyLock};

use reqwest::ClientBuilder;
use reqwest::redirect::Policy;
use rustls::{ClientConfig, RootCertStore};
use rustls_platform_verifier::BuilderVerifierExt;

#[cfg(any(feature = "agent", feature = "http", feature = "mcp", feature = "media"))]
pub(crate) const MAX_REDIRECTS: usize = 5;

/// Built once, since reading the system's certificates is slow. It leaves the process-wide
/// provider for the host to choose.
static TLS: LazyLock<ClientConfig> = LazyLock::new(|| {
    let start = || {
        ClientConfig::builder_with_provider(Arc::new(rustls::crypto::aws_lc_rs::default_provider()))
            .with_safe_default_protocol_versions()
            .expect("aws-lc supports the default versions")
    };
    // A machine without certificates trusts no server, and can still speak plain HTTP.
    let trusting_none = |_| start().with_root_certificates(RootCertStore::empty());
    start().with_platform_verifier().unwrap_or_else(trusting_none).with_no_client_auth()
});

/// The start of every client. It follows no redirects.
pub(crate) fn builder() -> ClientBuilder {
    reqwest::Client::builder()
        .tls_backend_preconfigured(TLS.clone())
        .user_agent(concat!("modis-tools/", env!("CARGO_PKG_VERSION")))
        .redirect(Policy::none())
}

/// Follows redirects within the first request's origin, so credentials never leave it.
/// Any other redirect is returned as the response.
#[cfg(any(feature = "agent", feature = "http", feature = "mcp"))]
pub(crate) fn same_origin_redirects() -> Policy {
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
    crate::io::text::message_with_causes(&error.without_url())
}

#[cfg(any(feature = "mcp", feature = "media"))]
pub(crate) fn is_web(url: &url::Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}

/// Whether a URL names this machine, so that no proxy could reach it.
#[cfg(any(feature = "agent", feature = "mcp"))]
pub(crate) fn is_loopback(url: &url::Url) -> bool {
    match url.host() {
        Some(url::Host::Ipv4(address)) => address.is_loopback(),
        Some(url::Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(url::Host::Domain("localhost")),
    }
}
