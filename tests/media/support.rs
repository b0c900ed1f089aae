//! A service that records its requests, and styles to call it with.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::Router;
use axum::body::{Body, Bytes};
use axum::http::{HeaderMap, Method, Uri};
use axum::response::Response;
use modis_tools::media::{Media, MediaStyle};
use modis_tools_tests::serve;
use serde_json::{Value, json};

pub(crate) const KEY: &str = "test-key-12345";
pub(crate) const PNG: &[u8] = b"\x89PNG\r\n\x1a\nimage";
pub(crate) const PNG_BASE64: &str = "iVBORw0KGgppbWFnZQ==";
pub(crate) const WAV: &[u8] = b"RIFF\0\0\0\0WAVEsound";
pub(crate) const MP3: &[u8] = b"ID3\x04\0sound";

#[derive(Clone, Debug)]
pub(crate) struct Seen {
    /// Such as `GET /jobs/7?logs=false`.
    pub(crate) line: String,
    pub(crate) headers: HeaderMap,
    pub(crate) body: Bytes,
    /// How many requests with the same line came before.
    pub(crate) repeat: usize,
}

impl Seen {
    pub(crate) fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    pub(crate) fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap()
    }
}

pub(crate) struct Mock {
    pub(crate) url: String,
    seen: Arc<Mutex<Vec<Seen>>>,
}

impl Mock {
    pub(crate) async fn new(answer: impl Fn(&Seen) -> Response + Send + Sync + 'static) -> Self {
        let seen = Arc::new(Mutex::new(Vec::<Seen>::new()));
        let (log, answer) = (seen.clone(), Arc::new(answer));
        let handler = move |method: Method, uri: Uri, headers: HeaderMap, body: Bytes| {
            let mut log = log.lock().unwrap();
            let line = format!("{method} {uri}");
            let repeat = log.iter().filter(|earlier| earlier.line == line).count();
            log.push(Seen { line, headers, body, repeat });
            std::future::ready(answer(log.last().unwrap()))
        };
        Self { url: serve(Router::new().fallback(handler)).await, seen }
    }

    /// The requests so far, which it then forgets.
    pub(crate) fn take(&self) -> Vec<Seen> {
        std::mem::take(&mut *self.seen.lock().unwrap())
    }

    pub(crate) fn lines(&self) -> Vec<String> {
        self.seen.lock().unwrap().iter().map(|seen| seen.line.clone()).collect()
    }

    pub(crate) async fn wait_for(&self, start_of_line: &str) {
        let waiting = async {
            while !self.lines().iter().any(|line| line.starts_with(start_of_line)) {
                tokio::time::sleep(Duration::from_millis(5)).await;
            }
        };
        tokio::time::timeout(Duration::from_secs(60), waiting).await.expect(start_of_line);
    }
}

pub(crate) fn reply(status: u16, header: (&str, &str), body: impl Into<Body>) -> Response {
    Response::builder().status(status).header(header.0, header.1).body(body.into()).unwrap()
}

pub(crate) fn status(status: u16, body: Value) -> Response {
    reply(status, ("content-type", "application/json"), body.to_string())
}

pub(crate) fn ok(body: Value) -> Response {
    status(200, body)
}

pub(crate) fn style(url: &str, verbs: Value) -> MediaStyle {
    let style = json!({"baseUrl": url, "headers": {"X-Key": "${MEDIA_KEY}"}, "verbs": verbs});
    MediaStyle::from_value(&style).unwrap().with_variable("MEDIA_KEY", KEY)
}

pub(crate) fn media(url: &str, verbs: Value) -> Media {
    Media::new([style(url, verbs)]).unwrap()
}

/// An image verb that answers at once.
pub(crate) fn direct() -> Value {
    json!({"image": {
        "start": {"path": "/draw"}, "args": {"prompt": "prompt"},
        "resultPath": "url", "base64Path": "data",
    }})
}

/// A video verb that is queued.
pub(crate) fn queued() -> Value {
    json!({"video": {
        "mode": "async", "start": {"path": "/jobs"}, "idPath": "id", "resultPath": "url",
        "args": {"prompt": "prompt", "image": "image"},
        "poll": {
            "path": "/jobs/{id}", "statusPath": "state", "done": ["ok"], "failed": ["bad"],
            "errorPath": "why", "intervalMs": 5,
        },
        "cancel": {"method": "DELETE", "path": "/jobs/{id}"},
    }})
}

/// A service for [`queued`] whose polls get these answers, by their number.
pub(crate) async fn queue(poll: impl Fn(usize) -> Response + Send + Sync + 'static) -> Mock {
    Mock::new(move |seen| match seen.line.as_str() {
        "GET /jobs/7" => poll(seen.repeat),
        _ => ok(json!({"id": 7})),
    })
    .await
}

pub(crate) fn running() -> Response {
    ok(json!({"state": "running"}))
}

pub(crate) fn done() -> Response {
    ok(json!({"state": "ok", "url": "https://cdn.example/a.webm"}))
}
