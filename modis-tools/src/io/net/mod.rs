//! What every feature that speaks HTTP shares.
//!
//! `client` builds clients for the environment's `proxies`, `body` reads a reply under a cap, and
//! `headers` writes and reads header values. `variables` expands `${NAME}` in the host's
//! configuration. `credentials` tells which of the host's settings are secret, and `secrets` keeps
//! those out of errors and results.
#![cfg_attr(not(feature = "toolkit"), allow(unused_imports, reason = "each feature uses a part"))]

#[cfg(feature = "_net")]
mod body;
#[cfg(feature = "_net")]
mod client;
mod credentials;
#[cfg(feature = "_net")]
mod headers;
#[cfg(any(feature = "_net", target_os = "linux"))]
mod proxies;
mod secrets;
mod variables;

#[cfg(feature = "_net")]
pub(crate) use self::body::{BodyError, read_body};
#[cfg(feature = "agent")]
pub(crate) use self::client::client_of;
#[cfg(feature = "_net")]
pub(crate) use self::client::{MAX_REDIRECTS, builder, client, describe, is_web};
pub(crate) use self::credentials::cookies;
#[cfg(feature = "_net")]
pub(crate) use self::headers::{essence, quotable, retry_after, seconds, secret_header};
#[cfg(any(feature = "_net", target_os = "linux"))]
pub(crate) use self::proxies::{proxy_for, unproxied_hosts};
pub(crate) use self::secrets::Secrets;
pub(crate) use self::variables::{Variables, expand};

/// Looks up `NAME` or `env:NAME` in the environment.
pub(crate) fn from_environment(name: &str) -> Option<String> {
    std::env::var(name.strip_prefix("env:").unwrap_or(name)).ok()
}
