//! A site that needs JavaScript, with a form, a login and downloads.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::http::header::{CONTENT_DISPOSITION, COOKIE, SET_COOKIE};
use axum::http::{HeaderMap, StatusCode};
use axum::response::Html;
use axum::routing::{get, post};
use tokio::sync::Notify;

use crate::support::site_with;

const SURVEY: &str = "<form method=post action=/order><input name=who required>\
    <input type=radio name=tide value=high><input type=radio name=tide value=low>\
    <label><input type=checkbox name=agree hidden>Agree</label><button>Send</button></form>";

const EDITOR: &str = "<div id=draft contenteditable>Dear</div><p contenteditable=false>Fixed</p>\
    <iframe id=aid src=/help></iframe>";

pub(crate) async fn start() -> String {
    start_with(Arc::default()).await
}

/// A request for `/stall` notifies `stalled`, and gets no answer.
pub(crate) async fn start_with(stalled: Arc<Notify>) -> String {
    let stall = async move || {
        stalled.notify_one();
        std::future::pending::<()>().await;
    };
    let stock = async || {
        // Longer than the quiet that puts a page at rest, so only waiting for the request gets it.
        tokio::time::sleep(Duration::from_millis(700)).await;
        "12 tide tables in stock"
    };
    let cookie = |headers: &HeaderMap| {
        headers.get(COOKIE).map_or("none", |value| value.to_str().unwrap()).to_owned()
    };
    let attachment = [(CONTENT_DISPOSITION, r#"attachment; filename="../prices.csv""#)];
    let routes = Router::new()
        .route("/", get(Html(include_str!("app.html"))))
        .route("/stock", get(stock))
        .route("/order", post(async |form: String| format!("Ordered {form}")))
        .route(
            "/help",
            get(Html(
                "<title>Help</title><p>Ask us.</p><button onclick=window.close()>Close</button>",
            )),
        )
        .route("/stall", get(stall))
        .route("/editor", get(Html(EDITOR)))
        .route("/survey", get(Html(SURVEY)))
        .route("/members", get((StatusCode::FORBIDDEN, Html("<p>Members only.</p>"))))
        .route("/login", get(([(SET_COOKIE, "user=ada")], "Welcome")))
        .route(
            "/whoami",
            get(async move |headers: HeaderMap| format!("Cookie: {}", cookie(&headers))),
        )
        .route(
            "/prices",
            get(async move |headers: HeaderMap| {
                (attachment, format!("prices for {}", cookie(&headers)))
            }),
        );
    site_with(routes).await
}
