//! What every feature that speaks HTTP shares.
//!
//! `client` builds clients, `body` reads a reply under a cap, and `headers` writes and reads header
//! values. `variables` expands `${NAME}` in the host's configuration. `credentials` tells which of
//! the host's settings are secret, and `secrets` keeps those out of errors and results.

#[cfg(any(feature = "agent", feature = "http", feature = "media", feature = "web"))]
mod body;
mod client;
#[cfg(any(feature = "http", feature = "mcp", feature = "media"))]
mod credentials;
#[cfg(any(feature = "agent", feature = "http", feature = "mcp", feature = "media"))]
mod headers;
mod secrets;
#[cfg(any(feature = "a2a", feature = "http", feature = "mcp", feature = "media"))]
mod variables;

#[cfg(any(feature = "agent", feature = "http", feature = "media", feature = "web"))]
pub(crate) use self::body::{BodyError, read_body};
#[cfg(feature = "media")]
pub(crate) use self::client::MAX_REDIRECTS;
#[cfg(any(feature = "agent", feature = "mcp"))]
pub(crate) use self::client::is_loopback;
#[cfg(any(feature = "mcp", feature = "media"))]
pub(crate) use self::client::is_web;
#[cfg(any(feature = "agent", feature = "http", feature = "mcp"))]
pub(crate) use self::client::same_origin_redirects;
pub(crate) use self::client::{builder, describe};
#[cfg(feature = "media")]
pub(crate) use self::credentials::{is_credential, mentions_credential};
#[cfg(feature = "http")]
pub(crate) use self::headers::cookies;
#[cfg(any(feature = "agent", feature = "http", feature = "mcp"))]
pub(crate) use self::headers::secret_header;
#[cfg(any(feature = "http", feature = "media"))]
pub(crate) use self::headers::{essence, quotable};
pub(crate) use self::secrets::Secrets;
#[cfg(any(feature = "http", feature = "media"))]
pub(crate) use self::variables::Variables;
#[cfg(any(feature = "a2a", feature = "mcp", feature = "media"))]
pub(crate) use self::variables::expand;

/// Looks up `NAME` or `env:NAME` in the environment.
#[cfg(any(feature = "a2a", feature = "http", feature = "mcp", feature = "media", feature = "web"))]
pub(crate) fn from_environment(name: &str) -> Option<String> {
    std::env::var(name.strip_prefix("env:").unwrap_or(name)).ok()
}
