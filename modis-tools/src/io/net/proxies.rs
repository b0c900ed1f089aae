//! The proxies that the environment names.

use std::env;

/// The proxy for URLs of `scheme`, which is `http` or `https`.
pub(crate) fn proxy_for(scheme: &str) -> Option<String> {
    // Under CGI, a request's `Proxy` header sets `HTTP_PROXY`.
    let is_trusted = scheme != "http" || setting("request_method").is_none();
    setting(&format!("{scheme}_proxy")).filter(|_| is_trusted).or_else(|| setting("all_proxy"))
}

/// The hosts that are reached without one, with commas between them.
pub(crate) fn unproxied_hosts() -> String {
    setting("no_proxy").unwrap_or_default()
}

fn setting(name: &str) -> Option<String> {
    let spellings = [name.to_ascii_uppercase(), name.to_owned()].into_iter();
    spellings.filter_map(|name| env::var(name).ok()).find(|value| !value.is_empty())
}
