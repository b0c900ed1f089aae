//! A site on loopback, with good pages and bad ones.

use std::convert::Infallible;

use axum::Router;
use axum::body::Body;
use axum::extract::{Path, RawQuery};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{Html, Redirect};
use axum::routing::{MethodRouter, get};
use futures_util::stream;
use modis_tools_tests::serve;

use super::pdf;

/// "Приливы" and "Луна поднимает воду." in windows-1251.
const LEGACY: &[u8] = b"<meta charset=windows-1251><title>\xcf\xf0\xe8\xeb\xe8\xe2\xfb</title>\
    <p>\xcb\xf3\xed\xe0 \xef\xee\xe4\xed\xe8\xec\xe0\xe5\xf2 \xe2\xee\xe4\xf3.";

/// Starts the site, and gives its URL.
pub(crate) async fn site() -> String {
    site_with(Router::new()).await
}

/// The site with more `routes`.
pub(crate) async fn site_with(routes: Router) -> String {
    let paragraphs: String =
        (1..=2000).map(|n| format!("<p>Paragraph {n} of the long page.</p>")).collect();
    let long = format!("<title>Long</title>{paragraphs}<p>The needle is here.</p>");
    let paper = pdf("Tide tables", &["High water at noon", "Low water at six"]);
    let endless = || Body::from_stream(stream::repeat(Ok::<_, Infallible>(&[b'a'; 65536][..])));
    let slow = || Body::from_stream(stream::pending::<Result<String, Infallible>>());
    let redirect =
        async |RawQuery(query): RawQuery| Redirect::temporary(&query.unwrap()["to=".len()..]);
    let site = routes
        .route("/article", get(Html(include_str!("article.html"))))
        .route("/long", get(Html(long)))
        .route("/legacy", file("text/html", LEGACY))
        .route(
            "/data.json",
            file("application/json", r#"{"tide": "<b>high</b>",  "metres": 4.50}"#),
        )
        .route("/notes.txt", file("text/plain", "First  note\n\t<second> note\n"))
        .route("/broken.pdf", file("application/pdf", &paper[..40]))
        .route("/paper.pdf", file("application/pdf", paper))
        .route("/loop", get(Redirect::temporary("/loop")))
        .route("/endless", get(async move || endless()))
        .route("/slow", get(async move || slow()))
        .route("/status/{code}", get(async |Path(code)| StatusCode::from_u16(code).unwrap()))
        .route("/redirect", get(redirect));
    serve(site).await
}

/// A route that answers with these bytes.
pub(crate) fn file(content_type: &'static str, body: impl Into<Vec<u8>>) -> MethodRouter {
    get(([(CONTENT_TYPE, content_type)], body.into()))
}
