//! Serves clients that do not ask for event streams, such as `curl`, with plain JSON.

use axum::body::Body;
use axum::http::request::Parts;
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures_util::StreamExt;
use serde::Deserialize;
use serde::de::IgnoredAny;
use sse_stream::SseStream;

use crate::io::net::essence;

const JSON: &str = "application/json";
const EVENTS: &str = "text/event-stream";

/// Marks a request that gets its result alone: no progress, and no question in mid-call.
#[derive(Clone, Copy)]
pub(super) struct JsonOnly;

/// Has the request accept both types, as rmcp demands, if it accepts either.
pub(super) fn widen(head: &mut Parts) {
    let lists = head.headers.get_all(header::ACCEPT).iter().filter_map(|list| list.to_str().ok());
    let types: Vec<_> = lists.flat_map(|list| list.split(',')).map(essence).collect();
    let has = |wanted: &str| types.iter().any(|listed| listed == wanted);
    let is_post = head.method == Method::POST;
    if !has(EVENTS) {
        if !(types.is_empty() || has("*/*") || is_post && (has(JSON) || has("application/*"))) {
            return;
        }
        if is_post {
            head.extensions.insert(JsonOnly);
        }
    }
    let both = HeaderValue::from_static("application/json, text/event-stream");
    head.headers.insert(header::ACCEPT, both);
}

pub(super) fn is_stream(response: &Response) -> bool {
    let kind = response.headers().get(header::CONTENT_TYPE);
    kind.is_some_and(|kind| kind.as_bytes().starts_with(EVENTS.as_bytes()))
}

/// The result that ends a stream, as the whole response.
pub(super) async fn result_alone(stream: Response) -> Response {
    #[derive(Deserialize)]
    struct Message {
        method: Option<IgnoredAny>,
    }
    let (mut head, body) = stream.into_parts();
    let mut events = SseStream::new(body);
    while let Some(Ok(event)) = events.next().await {
        let data = event.data.unwrap_or_default();
        if let Ok(Message { method: None }) = serde_json::from_str(&data) {
            head.headers.insert(header::CONTENT_TYPE, HeaderValue::from_static(JSON));
            return Response::from_parts(head, Body::from(data));
        }
    }
    (StatusCode::SERVICE_UNAVAILABLE, "The request ended without a result.").into_response()
}
