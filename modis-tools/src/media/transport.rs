//! One HTTP request and its reply: the part that a host can replace.

use std::error::Error;
use std::fmt;
use std::pin::Pin;
use std::sync::{Arc, LazyLock};

use url::Url;

use super::MediaError;
use super::error::network;
use crate::io::net::{self, BodyError};
use crate::io::text::message_with_causes;

type Sending = Pin<Box<dyn Future<Output = Result<TransportResponse, MediaError>> + Send>>;

pub(super) type Transport = Arc<dyn Fn(TransportRequest) -> Sending + Send + Sync>;

/// A request for a [replacement transport](super::Media::with_transport) to send.
#[derive(Clone)]
pub struct TransportRequest {
    pub(super) method: String,
    pub(super) url: Url,
    pub(super) headers: Vec<(String, String)>,
    pub(super) body: Vec<u8>,
    pub(super) max_response_bytes: usize,
}

impl TransportRequest {
    /// The method, in upper case.
    pub fn method(&self) -> &str {
        &self.method
    }

    /// The whole URL.
    pub fn url(&self) -> &str {
        self.url.as_str()
    }

    /// The headers, with names in lower case. They may hold credentials.
    pub fn headers(&self) -> impl Iterator<Item = (&str, &str)> {
        self.headers.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// The body, which may be empty.
    pub fn body(&self) -> &[u8] {
        &self.body
    }

    /// A longer reply is refused, so there is no use in reading past this many bytes.
    pub fn max_response_bytes(&self) -> usize {
        self.max_response_bytes
    }
}

/// Leaves out the headers, the query and the body, where credentials travel.
impl fmt::Debug for TransportRequest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "TransportRequest({} {})", self.method, self.url.path())
    }
}

/// What a [replacement transport](super::Media::with_transport) got back, whatever its status.
#[derive(Clone)]
#[must_use]
pub struct TransportResponse {
    pub(super) status: u16,
    headers: Vec<(String, String)>,
    pub(super) body: Vec<u8>,
}

impl TransportResponse {
    /// A reply without headers.
    pub fn new(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self { status, headers: Vec::new(), body: body.into() }
    }

    /// Adds a header. `Content-Type`, `Location` and `Retry-After` are the ones that are read.
    pub fn with_header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    pub(super) fn header(&self, name: &str) -> Option<&str> {
        let header = self.headers.iter().find(|(own, _)| own.eq_ignore_ascii_case(name));
        header.map(|(_, value)| value.as_str())
    }
}

impl fmt::Debug for TransportResponse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "TransportResponse({}, {} bytes)", self.status, self.body.len())
    }
}

pub(super) fn custom<F>(send: impl Fn(TransportRequest) -> F + Send + Sync + 'static) -> Transport
where
    F: Future<Output = Result<TransportResponse, Box<dyn Error + Send + Sync>>> + Send + 'static,
{
    Arc::new(move |request| -> Sending {
        let sending = send(request);
        Box::pin(
            async move { sending.await.map_err(|error| network(message_with_causes(&*error))) },
        )
    })
}

pub(super) fn standard() -> Transport {
    // Built on first use: a host with its own transport never reads the system's certificates.
    let client = LazyLock::new(|| net::builder().build().map_err(net::describe));
    Arc::new(move |request| -> Sending {
        let client = Result::clone(&client);
        Box::pin(async move { send(client.map_err(network)?, request).await })
    })
}

async fn send(
    client: reqwest::Client,
    request: TransportRequest,
) -> Result<TransportResponse, MediaError> {
    let method = reqwest::Method::from_bytes(request.method.as_bytes());
    let method = method.map_err(|error| network(error.to_string()))?;
    // Some servers answer 411 to a PUT or POST that states no length.
    let needs_length = request.body.is_empty() && !method.is_safe();
    let mut builder = client.request(method, request.url);
    for (name, value) in request.headers {
        builder = builder.header(name, value);
    }
    if needs_length {
        builder = builder.header("content-length", "0");
    }
    let sent = builder.body(request.body).send().await;
    let response = sent.map_err(|error| network(net::describe(error)))?;
    let status = response.status().as_u16();
    let headers = response
        .headers()
        .iter()
        .map(|(name, value)| (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into()))
        .collect();
    match net::read_body(response, request.max_response_bytes).await {
        Ok(body) => Ok(TransportResponse { status, headers, body }),
        Err(BodyError::TooLarge(limit)) => Err(MediaError::too_large(limit)),
        Err(error) => Err(network(error.to_string())),
    }
}
