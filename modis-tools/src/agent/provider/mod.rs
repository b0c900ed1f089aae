//! Models behind an HTTP API.
//!
//! A [`Provider`]'s settings become an `endpoint` on first use, at the URL that `address` works out.
//! `respond` takes each turn, under a `span`. It is written by `request`, signed by `credentials` and
//! sent by `exchange`, as often as `retry` allows. A streamed response is cut into events by `sse` and
//! mended by `halves`, and the dialect puts them together into the body of an unstreamed one.
//! `ollama` asks that server for its window.

mod address;
mod credentials;
mod deferred;
mod endpoint;
mod exchange;
mod halves;
mod ollama;
mod request;
mod respond;
mod retry;
mod span;
mod sse;

use std::fmt;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use serde_json::{Map, Value};

pub use self::credentials::UnsignedRequest;
use self::endpoint::ModelApi;
use super::{BoxError, BoxFuture, Model, ModelError, Turn};
use crate::Dialect;

/// A model at OpenAI, Anthropic, Google, or any server that speaks one of their dialects.
///
/// Clones share their connections.
#[derive(Clone)]
#[must_use]
pub struct Provider {
    settings: Settings,
    endpoints: Arc<Endpoints>,
}

#[derive(Default)]
struct Endpoints {
    usual: OnceLock<Dialect>,
    refuses_deferred: AtomicBool,
    /// Zero until the server has told it.
    told_window: AtomicU64,
    each: [OnceLock<Result<Box<ModelApi>, ModelError>>; Dialect::ALL.len()],
}

#[derive(Clone, Default)]
struct Settings {
    dialect: Option<Dialect>,
    model: String,
    base_url: Option<String>,
    api_key: Option<String>,
    credentials: Option<credentials::Hook>,
    headers: Vec<(String, String)>,
    context_window: Option<u64>,
    fields: Map<String, Value>,
    max_output_tokens: Option<u32>,
    streaming: Option<bool>,
    deferred_loading: Option<bool>,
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
        Self::for_model(model).with(|settings| settings.dialect = Some(dialect))
    }

    /// The model of this name, in the dialect that suits: Responses at OpenAI's own host, and Chat
    /// Completions at any other. A stored conversation goes on in the dialect that it has.
    pub fn for_model(model: impl Into<String>) -> Self {
        let settings = Settings {
            model: model.into(),
            idle_timeout: Duration::from_secs(300),
            max_response_bytes: 64 << 20,
            ..Settings::default()
        };
        Self { settings, endpoints: Arc::default() }
    }

    fn with(mut self, change: impl FnOnce(&mut Settings)) -> Self {
        change(&mut self.settings);
        Self { endpoints: Arc::default(), ..self }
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

    /// Sets the function that gives each request its credentials, as headers: a fresh token, or a
    /// signature. It is called for every attempt, and no key is then read from the environment. If it
    /// fails, the request is not sent.
    pub fn with_credentials<F, E>(
        self,
        sign: impl Fn(UnsignedRequest) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<Vec<(String, String)>, E>> + Send + 'static,
        E: Into<BoxError>,
    {
        let hook: credentials::Hook = Arc::new(move |request| {
            let signed = sign(request);
            Box::pin(async move { signed.await.map_err(Into::into) })
        });
        self.with(|settings| settings.credentials = Some(hook))
    }

    /// States how many tokens the model can read, so that a long history is trimmed before the server
    /// refuses it. By default that is learnt from the first refusal.
    pub fn with_context_window(self, tokens: u64) -> Self {
        self.with(|settings| settings.context_window = Some(tokens))
    }

    /// Sets a header of every request, in the place of any of ours. Errors hide a secret value.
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
    /// and for Anthropic, which has none, 32,000 if the reply is streamed and otherwise 21,333.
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
    /// Ours follows the proxy variables except on loopback, and has ten seconds to connect.
    pub fn with_http_client(self, client: reqwest::Client) -> Self {
        self.with(|settings| settings.http_client = Some(client))
    }

    /// Checks the settings without sending anything, for a host that would rather fail at its start.
    ///
    /// # Errors
    /// The key is missing, or the dialect, the URL, a header or a field is invalid.
    pub fn check(&self) -> Result<(), ModelError> {
        self.endpoint(self.dialect()).map(drop)
    }

    fn endpoint(&self, dialect: Dialect) -> Result<&ModelApi, ModelError> {
        let at = Dialect::ALL.iter().position(|it| *it == dialect).unwrap_or_default();
        let endpoint = self.endpoints.each[at]
            .get_or_init(|| ModelApi::new(&self.settings, dialect).map(Box::new));
        endpoint.as_deref().map_err(Clone::clone)
    }
}

impl Model for Provider {
    fn dialect(&self) -> Dialect {
        let usual =
            || *self.endpoints.usual.get_or_init(|| endpoint::usual_dialect(&self.settings));
        self.settings.dialect.unwrap_or_else(usual)
    }

    fn speaks(&self, dialect: Dialect) -> bool {
        let Settings { dialect: chosen, base_url, api_key, headers, credentials, .. } =
            &self.settings;
        // Without a base URL, another vendor's dialect would take the host's credentials to that vendor.
        let may_move =
            base_url.is_some() || api_key.is_none() && headers.is_empty() && credentials.is_none();
        let host = |dialect: Dialect| dialect.api().map(|api| api.layout().vendor.host);
        chosen.map_or_else(
            || may_move || host(dialect) == host(self.dialect()),
            |chosen| chosen == dialect,
        )
    }

    fn name(&self) -> &str {
        &self.settings.model
    }

    fn context_window(&self) -> Option<u64> {
        let told = Some(self.endpoints.told_window.load(Relaxed)).filter(|tokens| *tokens > 0);
        told.into_iter().chain(self.settings.context_window).min()
    }

    fn ask_for_window(&self, dialect: Dialect) -> Option<BoxFuture<'_, ()>> {
        let endpoint = self.endpoint(dialect).ok().filter(|it| ollama::has_its_port(it))?;
        let is_unknown = self.endpoints.told_window.load(Relaxed) == 0;
        is_unknown.then(|| Box::pin(ollama::prepare(self, endpoint)) as _)
    }

    #[expect(clippy::manual_async_fn, reason = "an `async fn` would hold two copies of the turn")]
    fn respond(&self, turn: Turn<'_>) -> impl Future<Output = Result<Value, ModelError>> + Send {
        async move { deferred::respond(self, &turn).await }
    }
}

/// Leaves out the key, the headers and the URL, any of which may be secret.
impl fmt::Debug for Provider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Provider")
            .field("dialect", &self.dialect())
            .field("model", &self.settings.model)
            .finish_non_exhaustive()
    }
}
