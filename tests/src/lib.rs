//! What the test suites share.

#[cfg(feature = "full")]
mod docs;

use std::path::PathBuf;

use modis_tools::{ToolCall, ToolRegistry, ToolResult};
use proptest::test_runner::{Config, RngSeed};

/// Executes one call. `arguments` is JSON text or a `serde_json::Value`.
pub async fn call(registry: &ToolRegistry, name: &str, arguments: impl ToString) -> ToolResult {
    let call = ToolCall::new("call_1", name, arguments.to_string());
    registry.execute_tool_call(&call).await
}

/// Settings for a property test that tries the same `cases` inputs on every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(17), failure_persistence: None, ..Config::default() }
}

/// A file that `scripts/test` installed, such as `sdks/bin/python`.
///
/// # Panics
/// If it is missing: a test that needs a peer fails without it, and is never skipped.
pub fn peer(path: &str) -> PathBuf {
    let path = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../.peers").join(path);
    assert!(path.exists(), "{} is missing: run scripts/test, which installs it", path.display());
    path
}

/// Serves `router` on a free loopback port until the test's runtime ends. Gives `http://127.0.0.1:PORT`.
#[cfg(feature = "loopback")]
pub async fn serve(router: axum::Router) -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async move { axum::serve(listener, router).await });
    url
}

/// A plain HTTP client, for talking to the servers that a test starts.
#[cfg(feature = "loopback")]
pub fn http_client() -> reqwest::Client {
    reqwest::Client::builder().no_proxy().build().unwrap()
}
