//! Where imported tools send their requests, and with which credentials.

use axum::routing::get;
use axum::{Json, Router};
use modis_tools::http::{HttpOptions, OpenApi};
use modis_tools_tests::{call, serve};
use serde_json::{Value, json};

use crate::support::{arguments_of, describe, document, echo, json_of, registry_of, reversed};

async fn target(api: OpenApi, name: &str) -> Value {
    json_of(call(&registry_of(api), name, json!({})).await)["target"].take()
}

#[tokio::test]
async fn the_nearest_server_applies_unless_the_host_names_one() {
    let base = echo().await;
    let api = document(json!({
        "servers": [
            {"url": "/relative"},
            {"url": format!("{base}/{{version}}/"), "variables": {"version": {"default": "v1"}}},
        ],
        "paths": {"/a": {"get": {}}, "/b": {"servers": [{"url": format!("{base}/own")}], "get": {}}},
    }));
    assert_eq!(target(api.clone(), "get_a").await, "/v1/a");
    assert_eq!(target(api.clone(), "get_b").await, "/own/b");
    assert_eq!(target(api.clone().with_server_variable("version", "v2"), "get_a").await, "/v2/a");
    assert_eq!(target(api.with_base_url(base + "/proxy/?v=1"), "get_b").await, "/proxy/b?v=1");
}

#[tokio::test]
async fn a_relative_server_starts_at_the_documents_url() {
    let spec =
        json!({"openapi": "3.1.0", "servers": [{"url": "../v3"}], "paths": {"/a": {"get": {}}}});
    let router = Router::new().route("/api/docs/spec", get(move || async move { Json(spec) }));
    let url = serve(router.fallback(describe)).await + "/api/docs/spec";
    let api = OpenApi::fetch(&url, &HttpOptions::new()).await.unwrap();
    assert_eq!(target(api, "get_a").await, "/api/v3/a");
}

#[tokio::test]
async fn a_path_cannot_reach_into_the_host() {
    let api = document(json!({"paths": {"@other.invalid/a": {"get": {"operationId": "a"}}}}));
    assert_eq!(target(api.with_base_url(echo().await), "a").await, "/@other.invalid/a");
}

#[test]
fn a_missing_server_or_scheme_is_one_clear_error() {
    let with_servers = |servers| document(json!({"servers": servers, "paths": {"/": {"get": {}}}}));
    let regional = || with_servers(json!([{"url": "https://{region}.api.example/${HOME}"}]));
    for (api, words) in [
        (with_servers(json!([])), "the document names no server; set a base URL"),
        (with_servers(json!([{"url": "/v1"}])), "the server `/v1` is relative; set a base URL"),
        (regional(), "the server variable `region` has no value"),
        (regional().with_server_variable("region", "eu"), "variable `HOME` has no value"),
        (regional().with_server_variable("regoin", "eu"), "Did you mean `region`?"),
        (regional().with_base_url("api.example"), "the base URL must start with http"),
        (regional().with_credential("key", "x"), "no security scheme is `key`"),
    ] {
        let error = api.import().unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[tokio::test]
async fn each_operation_gets_the_credentials_that_it_asks_for() {
    let asking = |security| json!({"get": {"security": security}});
    let key = |place, name| json!({"type": "apiKey", "in": place, "name": name});
    let api = document(json!({
        "security": [{"oauth": []}],
        "paths": {
            "/default": {"get": {}},
            "/public": asking(json!([])),
            "/basic": asking(json!([{}, {"oauth": [], "unheld": []}, {"basic": []}])),
            "/keys": {
                "parameters": [{"name": "k", "in": "query", "required": true}],
                "get": {"security": [{"query": [], "cookie": []}]},
            },
        },
        "components": {"securitySchemes": {
            "oauth": {"type": "oauth2"}, "basic": {"type": "http", "scheme": "Basic"},
            "query": key("query", "k"), "cookie": key("cookie", "sid"), "unheld": key("header", "U"),
        }},
    }))
    .with_base_url(echo().await)
    .with_options(HttpOptions::new().with_variable("TOKEN", "token-1"))
    .with_credential("oauth", "${TOKEN}")
    .with_credential("basic", "ann:secret")
    .with_credential("query", "key+key")
    .with_credential("cookie", "cookie==");
    let registry = registry_of(api);
    let seen = async |name| json_of(call(&registry, name, json!({})).await);

    assert_eq!(seen("get_default").await["reversed"]["authorization"], reversed("Bearer token-1"));
    assert_eq!(seen("get_public").await["headers"].get("authorization"), None);
    let basic = seen("get_basic").await;
    assert_eq!(basic["reversed"]["authorization"], reversed("Basic YW5uOnNlY3JldA=="));
    assert_eq!(basic["headers"]["authorization"], "Basic [redacted]");
    let keys = seen("get_keys").await;
    assert_eq!(keys["target"], "/keys?k=[redacted]");
    assert_eq!(keys["reversed"]["cookie"], reversed("sid=cookie=="));
    assert!(arguments_of(&registry, "get_keys").is_empty());
}
