//! Ollama's window. It cuts a longer request without a word, so there is no refusal to learn from.
//!
//! A server is taken for Ollama by its port, or once its first reply has the fingerprint. It tells the window
//! of each model that it has loaded.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use serde_json::{Value, json};
use url::Url;

use super::Provider;
use super::endpoint::ModelApi;
use super::exchange::TIMEOUT;
use crate::agent::{ModelError, ModelErrorKind};
use crate::io::net;

const PORT: u16 = 11434;
/// Its cloud refuses what is too long, and lists no loaded models.
const CLOUD: &str = "ollama.com";
const LISTING_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_LISTING_BYTES: usize = 1 << 20;

pub(super) fn has_its_port(endpoint: &ModelApi) -> bool {
    endpoint.whole.url.port() == Some(PORT)
}

/// The first reply settles it.
pub(super) fn has_sent(endpoint: &ModelApi, response: &Value) -> bool {
    *endpoint.is_ollama.get_or_init(|| {
        let is_signed = response["system_fingerprint"] == "fp_ollama";
        has_its_port(endpoint) || is_signed && endpoint.whole.url.domain() != Some(CLOUD)
    })
}

/// Loads the model, as the first request would, and notes its window. That request reports any fault.
pub(super) async fn prepare(provider: &Provider, endpoint: &ModelApi) {
    let limit = provider.settings.timeout.unwrap_or(TIMEOUT);
    let loading = endpoint.http.post(native(endpoint, "generate")).timeout(limit);
    let body = json!({"model": provider.settings.model}).to_string();
    _ = loading.headers(endpoint.headers.clone()).body(body).send().await;
    note_window(provider, endpoint).await;
}

/// Refuses a reply to a request that filled the window, and so has lost its start.
pub(super) async fn check(
    provider: &Provider,
    endpoint: &ModelApi,
    response: &Value,
) -> Result<(), ModelError> {
    // Asked each time, since the server may have been restarted with another.
    let window = note_window(provider, endpoint).await;
    let read = endpoint.api.layout().tokens(response).context;
    let Some(window) = window.filter(|window| read >= *window) else { return Ok(()) };
    let message = format!(
        "Ollama cut the request to its context window of {window} tokens, so disregard any reply, and raise its OLLAMA_CONTEXT_LENGTH"
    );
    Err(ModelError::new(ModelErrorKind::Provider, message).with_code("context_length_exceeded"))
}

async fn note_window(provider: &Provider, endpoint: &ModelApi) -> Option<u64> {
    let listing = endpoint.http.get(native(endpoint, "ps")).timeout(LISTING_TIMEOUT);
    let listing = listing.headers(endpoint.headers.clone()).send().await.ok()?;
    let listing = net::read_body(listing, MAX_LISTING_BYTES).await.ok()?;
    let listing: Value = serde_json::from_slice(&listing).ok()?;
    let untagged = |name: &str| name.trim_end_matches(":latest").to_lowercase();
    let is_ours = |model: &&Value| {
        model["name"].as_str().is_some_and(|it| untagged(it) == untagged(&provider.settings.model))
    };
    let ours = listing["models"].as_array()?.iter().find(is_ours)?;
    let window = ours["context_length"].as_u64().filter(|tokens| *tokens > 0)?;
    provider.endpoints.told_window.store(window, Relaxed);
    Some(window)
}

/// Its own API stands beside the compatible ones.
fn native(endpoint: &ModelApi, operation: &str) -> Url {
    let (mut url, path) = (endpoint.whole.url.clone(), endpoint.whole.url.path());
    url.set_path(&format!("{}/api/{operation}", &path[..path.rfind("/v1/").unwrap_or(0)]));
    url
}
