//! The Host, Origin and token rules, and a server's life.

use std::sync::Arc;

use axum::routing::{any, get};
use axum::{Extension, Router};
use modis_tools::server::{Access, Caller, ListenError, Server};
use modis_tools_tests::http_client;
use tokio::sync::Notify;

use crate::support::assert_has;

fn router() -> Router {
    let name = |Extension(caller): Extension<Caller>| async move { format!("{:?}", caller.name()) };
    Router::new().route("/", any(name))
}

async fn request(server: &Server, headers: &[(&str, &str)]) -> reqwest::Response {
    let request = http_client().get(server.url());
    let request =
        headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
    request.send().await.unwrap()
}

#[tokio::test]
async fn hosts_and_origins_are_checked() {
    let access = Access::new().allow_host("tools.invalid").allow_origin("https://App.invalid:443/");
    let server = access.serve("127.0.0.1:0", router()).await.unwrap();
    for (header, value, status) in [
        ("host", "LocalHost:1", 200),
        ("host", "[::1]:1", 200),
        ("host", "tools.invalid:8443", 200),
        ("host", "other.invalid", 403),
        ("host", "localhost.other.invalid", 403),
        ("host", "other.invalid@localhost", 403),
        ("origin", &server.url(), 200),
        ("origin", "https://app.invalid", 200),
        ("origin", "http://app.invalid", 403),
        ("origin", "http://127.0.0.1:1", 403),
        ("origin", "null", 403),
    ] {
        assert_eq!(
            request(&server, &[(header, value)]).await.status(),
            status,
            "{header}: {value}"
        );
    }
}

#[tokio::test]
async fn tokens_name_their_callers() {
    let access = Access::new().with_token("first\n").with_caller("ann", "second");
    assert!(!format!("{access:?}").contains("second"));
    let server = access.serve("127.0.0.1:0", router()).await.unwrap();
    for (value, name) in [("Bearer first", "token-1"), ("bearer second", "ann")] {
        assert_has(request(&server, &[("authorization", value)]).await.text().await.unwrap(), name);
    }
    for value in ["", "Bearer ", "Bearer firs", "Bearer firstfirst", "Basic first", "first"] {
        let response = request(&server, &[("authorization", value)]).await;
        assert_eq!(response.status(), 401, "{value}");
        assert_eq!(response.headers()["www-authenticate"], "Bearer");
    }
}

#[tokio::test]
async fn an_allowed_origin_gets_through_a_browsers_checks() {
    let access = Access::new().with_token("secret").allow_origin("https://app.invalid");
    let server = access.serve("127.0.0.1:0", router()).await.unwrap();
    let preflight = http_client()
        .request(reqwest::Method::OPTIONS, server.url())
        .header("origin", "https://app.invalid")
        .header("access-control-request-headers", "authorization");
    let response = preflight.send().await.unwrap();
    assert_eq!(response.status(), 204);
    assert_eq!(response.headers()["access-control-allow-origin"], "https://app.invalid");
    assert_eq!(response.headers()["access-control-allow-headers"], "authorization");
    assert_eq!(request(&server, &[("origin", "https://app.invalid")]).await.status(), 401);
}

#[tokio::test]
async fn listening_beyond_loopback_takes_a_token_or_a_waiver() {
    for address in ["0.0.0.0:0", "[::]:0"] {
        let refused = Access::new().serve(address, router()).await;
        assert!(matches!(refused, Err(ListenError::Unprotected { .. })), "{refused:?}");
    }
    let blank = Access::new().with_token(" ").serve("0.0.0.0:0", router()).await;
    assert!(matches!(blank, Err(ListenError::UnusableToken { .. })), "{blank:?}");
    let shared = Access::new().with_caller("ann", "same").with_caller("bob", "same");
    assert_has(shared.serve("127.0.0.1:0", router()).await.unwrap_err(), "the token of `bob`");
    assert_has(Access::new().serve("8080", router()).await.unwrap_err(), "cannot listen on `8080`");

    for access in [Access::new().with_token("secret"), Access::new().allow_anonymous()] {
        let nothing = Router::new().route("/", axum::routing::get(""));
        access.serve("0.0.0.0:0", nothing).await.unwrap().shutdown().await;
    }
}

#[tokio::test]
async fn a_shutdown_finishes_requests_and_ends_streams() {
    let (arrived, released) = (Arc::new(Notify::new()), Arc::new(Notify::new()));
    let signals = (arrived.clone(), released.clone());
    let slow = move || async move {
        signals.0.notify_one();
        signals.1.notified().await;
        "done"
    };
    let stream = || async {
        let never = futures_util::stream::pending::<std::io::Result<String>>();
        ([("content-type", "text/event-stream")], axum::body::Body::from_stream(never))
    };
    let routes = Router::new().route("/slow", get(slow)).route("/", get(stream));
    let server = Access::new().serve("127.0.0.1:0", routes).await.unwrap();
    let (url, events) = (server.url(), request(&server, &[]).await);
    let answer = tokio::spawn(http_client().get(format!("{url}/slow")).send());
    arrived.notified().await;

    let shutdown = tokio::spawn(server.shutdown());
    assert_eq!(events.text().await.unwrap(), "");
    released.notify_one();
    assert_eq!(answer.await.unwrap().unwrap().text().await.unwrap(), "done");
    shutdown.await.unwrap();
}
