//! The headers of a reply that reach the model.

use axum::Router;
use axum::http::StatusCode;
use axum::response::AppendHeaders;
use modis_tools::http::{HttpOptions, ResultMode, http_tool};
use modis_tools_tests::{call, serve};
use serde_json::json;

use crate::support::{document, registry_of, run};

async fn server(status: u16) -> String {
    let headers = AppendHeaders([
        ("link", "</a?key=sesame-1234>; rel=next"),
        ("link", "</z>; rel=last"),
        ("location", "/trees/7"),
        ("x-total", "9"),
        ("x-other", "1"),
        ("set-cookie", "session=1"),
        ("access-control-allow-origin", "*"),
    ]);
    let status = StatusCode::from_u16(status).unwrap();
    serve(Router::new().fallback(async move || (status, headers, "[1]"))).await
}

#[tokio::test]
async fn link_and_location_follow_the_body_without_secrets() {
    let options =
        HttpOptions::new().with_header("X-Key", "sesame-1234").with_result_mode(ResultMode::Json);
    let tool = http_tool("trees", "Lists trees.", "GET", server(201).await).with_options(options);
    let result = run(tool, json!({})).await;
    let expected = "[1]\n\nLocation: /trees/7\nLink: </a?key=[redacted]>; rel=next, </z>; rel=last";
    assert_eq!(result.content(), expected);
    let result = serde_json::to_value(result).unwrap();
    assert_eq!(result["structuredContent"], json!([1]));
    assert_eq!(result["metadata"]["headers"]["location"], "/trees/7");
}

#[tokio::test]
async fn declared_headers_are_shown_unless_they_are_for_a_browser() {
    let headers = json!({"X-Total": {}, "X-Absent": {}, "link": {}, "Set-Cookie": {}, "Access-Control-Allow-Origin": {}, "no name": {}});
    let api =
        document(json!({"paths": {"/": {"get": {"responses": {"200": {"headers": headers}}}}}}));
    for status in [200, 429] {
        let registry = registry_of(api.clone().with_base_url(server(status).await));
        let result = call(&registry, "get", json!({})).await;
        assert!(result.content().ends_with("rel=last\nX-Total: 9"), "{}", result.content());
    }
}
