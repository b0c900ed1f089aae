//! A server over HTTP: the client that reaches it, streamable HTTP, and what a failure means.

use std::collections::HashMap;
use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use reqwest::Client;
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderName, HeaderValue};
use rmcp::transport::common::client_side_sse::ExponentialBackoff;
use rmcp::transport::streamable_http_client::{
    StreamableHttpClientTransportConfig, StreamableHttpError,
};
use rmcp::transport::{DynamicTransportError, StreamableHttpClientTransport};
use url::Url;

use super::MAX_MESSAGE_BYTES;
use crate::io::net;
use crate::io::text::message_with_causes;
use crate::mcp::ServerConfig;

/// How many requests to one server are sent at once. The others wait.
const MAX_REQUESTS: usize = 64;

pub(super) type Failure = StreamableHttpError<reqwest::Error>;

/// Where a server is, and what every request to it carries.
#[derive(Clone)]
pub(super) struct Target {
    pub(super) url: Url,
    pub(super) client: Client,
    pub(super) headers: HashMap<HeaderName, HeaderValue>,
}

impl Target {
    pub(super) fn new(url: &str, config: &ServerConfig) -> Result<Self, String> {
        let url = Url::parse(url).map_err(|error| format!("`url` is invalid: {error}"))?;
        let headers = config.headers.iter().map(|(name, value)| net::secret_header(name, value));
        let mut headers: HashMap<_, _> = headers.collect::<Result<_, _>>()?;
        // Configs often spell out these two, which the transports set themselves.
        headers.retain(|name, _| ![ACCEPT, CONTENT_TYPE].contains(name));
        Ok(Self { url, client: net::client()?, headers })
    }

    pub(super) fn streamable(self) -> StreamableHttpClientTransport<Client> {
        // Without an end to the retries, a call to a server that has gone would wait out its time.
        let mut retries = ExponentialBackoff::default();
        (retries.max_times, retries.base_duration) = (Some(3), Duration::from_millis(250));

        let mut settings = StreamableHttpClientTransportConfig::with_uri(self.url.as_str())
            .custom_headers(self.headers)
            .max_concurrent_requests(MAX_REQUESTS)
            .max_sse_event_size(MAX_MESSAGE_BYTES)
            .max_json_response_size(MAX_MESSAGE_BYTES);
        settings.retry_config = Arc::new(retries);
        StreamableHttpClientTransport::with_client(self.client, settings)
    }
}

/// Whether the server answered as one does that has no streamable HTTP at this address.
pub(super) fn is_not_streamable(error: &DynamicTransportError) -> bool {
    matches!(
        error.error.downcast_ref::<Failure>(),
        Some(Failure::UnexpectedServerResponse(text))
            if ["HTTP 400", "HTTP 404", "HTTP 405"].iter().any(|status| text.starts_with(status))
    )
}

/// Why a request failed, as a clause about the server.
pub(super) fn explain(error: &(dyn Error + 'static)) -> String {
    match error.downcast_ref::<Failure>() {
        Some(Failure::AuthRequired(_)) => "it refused the credentials (HTTP 401); `headers` must \
            hold a valid token, as OAuth is not supported"
            .to_owned(),
        Some(Failure::ServerDoesNotSupportSse) => "it has no event stream there (HTTP 405)".into(),
        // The error's own text is its URL, which may hold a key.
        Some(Failure::Client(error)) => match (error.status(), error.source()) {
            (Some(status), _) => format!("it answered HTTP {status}"),
            (_, Some(cause)) => format!("the request failed: {}", message_with_causes(cause)),
            _ => "the request failed: no cause is known".to_owned(),
        },
        _ => message_with_causes(error),
    }
}
