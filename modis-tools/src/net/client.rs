//! HTTP clients, and bodies of bounded size.

use std::sync::{Arc, LazyLock};

use reqwest::redirect::Policy;
use reqwest::{ClientBuilder, Response};
use rustls::{ClientConfig, RootCertStore};
use rustls_platform_verifier::BuilderVerifierExt;

const MAX_REDIRECTS: usize = 5;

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
    crate::tool::message_with_causes(&error.without_url())
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum BodyError {
    #[error("the response is larger than the limit of {0} bytes")]
    TooLarge(usize),
    #[error("the response timed out")]
    TimedOut,
    #[error("the response broke off: {0}")]
    Broken(String),
}

/// Reads a body, giving up as soon as it is known to exceed `max_bytes` once decompressed.
pub(crate) async fn read_body(
    mut response: Response,
    max_bytes: usize,
) -> Result<Vec<u8>, BodyError> {
    let broken = |error: reqwest::Error| match error.is_timeout() {
        true => BodyError::TimedOut,
        false => BodyError::Broken(describe(error)),
    };
    if response.content_length().is_some_and(|length| length > max_bytes as u64) {
        return Err(BodyError::TooLarge(max_bytes));
    }
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(broken)? {
        if chunk.len() > max_bytes - body.len() {
            return Err(BodyError::TooLarge(max_bytes));
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}
