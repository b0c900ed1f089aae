//! Models behind an HTTP API.
//!
//! A [`Provider`]'s settings become an `endpoint` on first use. Each turn is written by `request` and
//! sent by `exchange`, as often as `retry` allows. A streamed response is cut into events by `sse`,
//! and the dialect puts them together into the body that an unstreamed one would have had.

mod endpoint;
mod exchange;
mod request;
mod retry;
mod sse;

use std::fmt;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use serde_json::{Map, Value};

use self::endpoint::ModelApi;
use super::{Event, Model, ModelError, Turn};
use crate::Dialect;
use crate::io::runtime::sleep;

/// A model at OpenAI, Anthropic, Google, or any server that speaks one of their dialects.
///
/// Clones share their connections.
#[derive(Clone)]
#[must_use]
pub struct Provider {
    settings: Settings,
    endpoint: Arc<OnceLock<Result<ModelApi, ModelError>>>,
}

#[derive(Clone)]
struct Settings {
    dialect: Dialect,
    model: String,
    base_url: Option<String>,
    api_key: Option<String>,
    headers: Vec<(String, String)>,
    fields: Map<String, Value>,
    max_output_tokens: Option<u32>,
    streaming: Option<bool>,
    max_retries: Option<u32>,
    retry_delay: Option<Duration>,
    timeout: Option<Duration>,
    idle_timeout: Duration,
    max_response_bytes: usize,
    http_client: Option<reqwest::Client>,
}

impl Provider {
    /// The model of this name, at the dialect's own provider, with the key from its usual variable.
    ///
    /// [`Dialect::Text`] goes to a Chat Completions server, with the tools in the system prompt.
    pub fn new(dialect: Dialect, model: impl Into<String>) -> Self {
        let settings = Settings {
            dialect,
            model: model.into(),
            base_url: None,
            api_key: None,
            headers: Vec::new(),
            fields: Map::new(),
            max_output_tokens: None,
            streaming: None,
            max_retries: None,
            retry_delay: None,
            timeout: None,
            idle_timeout: Duration::from_secs(300),
            max_response_bytes: 64 << 20,
            http_client: None,
        };
        Self { settings, endpoint: Arc::default() }
    }

    fn with(mut self, change: impl FnOnce(&mut Settings)) -> Self {
        change(&mut self.settings);
        Self { endpoint: Arc::default(), ..self }
    }

    /// Sets the server, with or without its `/v1`. Only the providers' own servers need a key.
    ///
    /// The default is `OPENAI_BASE_URL`, `ANTHROPIC_BASE_URL` or `GOOGLE_GEMINI_BASE_URL`, or else the
    /// provider's own.
    pub fn with_base_url(self, url: impl Into<String>) -> Self {
        self.with(|settings| settings.base_url = Some(url.into()))
    }

    /// Sets the key; an empty one means none. The default is `OPENAI_API_KEY`, `ANTHROPIC_API_KEY` (or
    /// `ANTHROPIC_AUTH_TOKEN`), or `GOOGLE_API_KEY` (or `GEMINI_API_KEY`), whichever the server is.
    pub fn with_api_key(self, key: impl Into<String>) -> Self {
        self.with(|settings| settings.api_key = Some(key.into()))
    }

    /// Sets a header of every request, in the place of any of ours. Errors never show its value.
    pub fn with_header(self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.with(|settings| settings.headers.push((name.into(), value.into())))
    }

    /// Sets a top-level field of every request, such as `temperature`, in the place of any of ours.
    ///
    /// Null leaves the field out. A list under `tools` is added to the registry's tools. The history
    /// and `stream` cannot be set.
    pub fn with_field(self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.with(|settings| drop(settings.fields.insert(name.into(), value.into())))
    }

    /// Sets the most tokens of one reply, past which it is cut off. The default is the server's own,
    /// or 8,192 for Anthropic, which has none.
    pub fn with_max_output_tokens(self, tokens: u32) -> Self {
        self.with(|settings| settings.max_output_tokens = Some(tokens))
    }

    /// Sets whether replies are streamed. By default they are when the run has a listener.
    pub fn with_streaming(self, streaming: bool) -> Self {
        self.with(|settings| settings.streaming = Some(streaming))
    }

    /// Sets how often a request is sent again after a passing failure. The default is 2, or 4 for Gemini.
    pub fn with_max_retries(self, retries: u32) -> Self {
        self.with(|settings| settings.max_retries = Some(retries))
    }

    /// Sets the wait before the first retry, when the server names none. It doubles each time. The
    /// default is half a second, or a second for Gemini.
    pub fn with_retry_delay(self, delay: Duration) -> Self {
        self.with(|settings| settings.retry_delay = Some(delay))
    }

    /// Sets how long one attempt may take in all before it is given up. The default is ten minutes,
    /// or an hour if the reply is streamed.
    pub fn with_timeout(self, timeout: Duration) -> Self {
        self.with(|settings| settings.timeout = Some(timeout))
    }

    /// Sets how long a stream may be silent before it is given up. The default is five minutes.
    pub fn with_idle_timeout(self, timeout: Duration) -> Self {
        self.with(|settings| settings.idle_timeout = timeout)
    }

    /// Sets the most bytes of one response, streamed or not; a larger one is an error. The default
    /// is 64 MiB.
    pub fn with_max_response_bytes(self, bytes: usize) -> Self {
        self.with(|settings| settings.max_response_bytes = bytes)
    }

    /// Sends requests through the host's own client, with its proxies, certificates and redirect rules.
    pub fn with_http_client(self, client: reqwest::Client) -> Self {
        self.with(|settings| settings.http_client = Some(client))
    }

    /// Checks the settings without sending anything, for a host that would rather fail at its start.
    ///
    /// # Errors
    /// The key is missing, or the dialect, the URL, a header or a field is invalid.
    pub fn check(&self) -> Result<(), ModelError> {
        self.endpoint().map(drop)
    }

    fn endpoint(&self) -> Result<&ModelApi, ModelError> {
        self.endpoint.get_or_init(|| ModelApi::new(&self.settings)).as_ref().map_err(Clone::clone)
    }
}

impl Model for Provider {
    fn dialect(&self) -> Dialect {
        self.settings.dialect
    }

    async fn respond(&self, turn: Turn<'_>) -> Result<Value, ModelError> {
        let (settings, endpoint) = (&self.settings, self.endpoint()?);
        let mut retries = 0;
        loop {
            let fault = match exchange::attempt(settings, endpoint, turn).await {
                Ok(response) => return Ok(response),
                Err(fault) => fault,
            };
            // Another reply would not go on from the text that the host has been given.
            let delay = retry::delay(&fault, retries, settings, endpoint.api.layout().vendor)
                .filter(|_| !turn.has_spoken());
            let error = fault.into_error(&endpoint.secrets, retries);
            let Some(delay) = delay else { return Err(error) };
            match turn.listener {
                Some(listener) => listener(Event::Retrying { delay, cause: error.to_string() }),
                None => tracing::warn!(%error, ?delay, "retrying a request to the model"),
            }
            sleep(delay).await;
            retries += 1;
        }
    }
}

/// Leaves out the key, the headers and the URL, any of which may be secret.
impl fmt::Debug for Provider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Settings { dialect, model, .. } = &self.settings;
        f.debug_struct("Provider")
            .field("dialect", dialect)
            .field("model", model)
            .finish_non_exhaustive()
    }
}
