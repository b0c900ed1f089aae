//! What a model is given of a reply.

use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::http::StatusCode;
use modis_tools::http::{HttpOptions, ResultMode, http_tool};
use modis_tools::{ErrorKind, ToolResult};
use modis_tools_tests::serve;
use serde_json::json;

use crate::support::run;

const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR";

async fn fetch(router: Router, options: HttpOptions) -> ToolResult {
    run(http_tool("t", "", "GET", serve(router).await).with_options(options), json!({})).await
}

async fn reply(status: u16, media_type: &'static str, body: &[u8], mode: ResultMode) -> ToolResult {
    let headers =
        [("content-type", media_type), ("content-disposition", "inline; filename=\"a/b.x\"")];
    let response = (StatusCode::from_u16(status).unwrap(), headers, body.to_vec());
    let router = Router::new().fallback(move || async move { response });
    fetch(router, HttpOptions::new().with_result_mode(mode)).await
}

#[tokio::test]
async fn the_three_modes() {
    let body = "{ \"z\": \"a \\\" \\\\\",\n \"a\": 1.10 }";
    let in_mode = |mode| reply(201, "application/json", body.as_bytes(), mode);
    assert_eq!(in_mode(ResultMode::Text).await.content(), body);
    assert_eq!(in_mode(ResultMode::StatusAndText).await.content(), format!("201\n{body}"));
    let result = in_mode(ResultMode::Json).await;
    assert_eq!(result.content(), r#"{"z":"a \" \\","a":1.10}"#);
    assert_eq!(result.structured_content(), Some(json!({"z": "a \" \\", "a": 1.1})));
    assert_eq!(result.metadata()["status"], 201);
    assert_eq!(reply(200, "text/plain", b"not JSON", ResultMode::Json).await.content(), "not JSON");
    assert_eq!(reply(204, "text/plain", b"", ResultMode::Json).await.content(), "HTTP 204");
}

#[tokio::test]
async fn a_json_reply_is_structured_content_by_default() {
    let result = reply(200, "application/hal+json", b"{\"id\": 7}", ResultMode::default()).await;
    assert_eq!(result.structured_content(), Some(json!({"id": 7})));
    let result = reply(200, "text/plain", b"007", ResultMode::default()).await;
    assert_eq!(result.structured_content(), Some(json!("007")));
}

#[tokio::test]
async fn a_failure_has_its_status_and_the_start_of_its_text() {
    let message = |result: ToolResult| result.error().unwrap().message().to_owned();
    let result = reply(404, "text/plain", b"no such order", ResultMode::Text).await;
    assert_eq!(result.metadata()["status"], 404);
    assert_eq!(message(result), "HTTP 404: no such order");
    let empty = reply(503, "text/plain", b"", ResultMode::Text).await;
    assert_eq!(message(empty), "HTTP 503: Service Unavailable");
    let long = reply(500, "text/html", &[b'x'; 9_192], ResultMode::Text).await;
    assert_eq!(message(long), format!("HTTP 500: {}…", "x".repeat(8_000)));
}

#[tokio::test]
async fn text_is_decoded() {
    for (media_type, bytes) in [
        ("text/plain; charset=\"ISO-8859-1\"", &b"caf\xe9"[..]),
        ("application/json", b"\xef\xbb\xbfcaf\xc3\xa9"),
        ("text/csv", b"\xff\xfec\0a\0f\0\xe9\0"),
        ("application/octet-stream", b"caf\xc3\xa9"),
    ] {
        assert_eq!(reply(200, media_type, bytes, ResultMode::Text).await.content(), "café");
    }
}

#[tokio::test]
async fn bytes_become_a_part_of_their_true_type() {
    for (declared, bytes, expected) in [
        ("application/octet-stream", PNG, "image/png"),
        ("application/zip", b"PK\x03\x04\0", "application/zip"),
        ("image/png", b"\x01\xff", "application/octet-stream"),
    ] {
        let result = reply(200, declared, bytes, ResultMode::Json).await;
        let [part] = result.parts() else { panic!("{result:?}") };
        assert_eq!((part.mime_type(), part.name()), (expected, Some("b.x")));
        assert_eq!(part.bytes().unwrap(), bytes);
        assert_eq!(result.content(), format!("{expected}, {} bytes", bytes.len()));
    }
}

#[tokio::test]
async fn an_endless_reply_stops_at_the_cap() {
    let endless = || futures_util::stream::repeat(Ok::<_, String>("0123456789"));
    let router = Router::new().fallback(move || async move { Body::from_stream(endless()) });
    let result = fetch(router, HttpOptions::new().with_max_response_bytes(1_000)).await;
    assert_eq!(result.error().unwrap().kind().as_str(), "response_too_large");
    assert!(result.content().contains("limit of 1000 bytes"), "{}", result.content());
}

#[tokio::test]
async fn a_reply_that_never_ends_times_out() {
    let silent = || futures_util::stream::pending::<Result<String, String>>();
    let router = Router::new().fallback(move || async move { Body::from_stream(silent()) });
    let result = fetch(router, HttpOptions::new().with_timeout(Duration::from_millis(100))).await;
    assert_eq!(result.error().unwrap().kind(), &ErrorKind::Timeout);
}

#[tokio::test]
async fn a_refused_connection_does_not_quote_the_url() {
    // Bound and not listening, so that nothing else can have the port.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}/hooks/hunter22", socket.local_addr().unwrap());
    let result = run(http_tool("t", "", "POST", url), json!({})).await;
    assert!(result.content().contains("The request was not sent"), "{}", result.content());
    assert!(!result.content().contains("hunter22"));
}
