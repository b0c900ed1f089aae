//! The web engine and its tools, against a local site, Poppler, searx and the vendors' SDKs.

mod content;
mod extraction;
mod fetching;
mod guard;
mod limits;
mod live;
mod mock;
mod options;
mod own;
mod pdfs;
mod providers;
mod reading;
mod sdks;
mod searx;
mod support;
mod webfetch;

use modis_tools::builtins::web_group;
use modis_tools::web::Web;
use modis_tools::{ToolRegistry, ToolResult};
use modis_tools_tests::call;
use serde_json::Value;

fn registry(web: impl Into<Web>) -> ToolRegistry {
    let mut registry = ToolRegistry::new();
    registry.include(web_group(web)).unwrap();
    registry
}

/// The result of a call that must succeed.
async fn ok(registry: &ToolRegistry, name: &str, arguments: Value) -> ToolResult {
    let result = call(registry, name, arguments).await;
    assert!(result.is_ok(), "{}", result.content());
    result
}

/// The hits of a search that must succeed.
async fn search(registry: &ToolRegistry, arguments: Value) -> Vec<Value> {
    hits(&ok(registry, "web.search", arguments).await)
}

fn hits(result: &ToolResult) -> Vec<Value> {
    serde_json::to_value(result).unwrap()["structuredContent"].as_array().unwrap().clone()
}

fn metadata(result: &ToolResult) -> Value {
    serde_json::to_value(result).unwrap()["metadata"].take()
}

#[track_caller]
fn assert_fails(result: &ToolResult, kind: &str, words: &str) {
    let error = result.error().unwrap_or_else(|| panic!("succeeded: {}", result.content()));
    assert_eq!(error.kind().as_str(), kind, "{error}");
    assert!(error.message().contains(words), "no `{words}` in: {error}");
}
