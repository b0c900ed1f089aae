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

/// Starts `scripts/serve-model` with a window of so many tokens, and gives its URL once it answers.
/// Dropping the child stops it.
#[cfg(feature = "loopback")]
pub async fn serve_model(window: u32) -> (String, tokio::process::Child) {
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let log = tempfile::NamedTempFile::new().unwrap();
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../scripts/serve-model");
    let mut server = tokio::process::Command::new(script)
        .args(["--port", &port.to_string(), "--ctx-size", &window.to_string()])
        .stdout(std::process::Stdio::null())
        .stderr(log.reopen().unwrap())
        .kill_on_drop(true)
        .spawn()
        .unwrap();
    let (url, http) = (format!("http://127.0.0.1:{port}"), http_client());
    for _ in 0..3000 {
        let health = http.get(format!("{url}/health")).send().await;
        if health.is_ok_and(|response| response.status().is_success()) {
            return (url, server);
        }
        if server.try_wait().unwrap().is_some() {
            break;
        }
        tokio::time::sleep(std::time::Duration::from_millis(100)).await;
    }
    panic!("llama-server did not start:\n{}", std::fs::read_to_string(log).unwrap());
}
