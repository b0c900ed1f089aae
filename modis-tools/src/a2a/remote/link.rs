//! HTTP to a remote agent, with its credentials kept where they belong.

use std::time::Duration;

use a2a::JsonRpcError;
use reqwest::header::HeaderMap;
use reqwest::{Client, StatusCode};
use serde::Deserialize;
use serde_json::Value;
use url::{Origin, Url};

use crate::a2a::parse_json;
use crate::io::net::{self, BodyError, Secrets, Variables};

const MAX_RESPONSE_BYTES: usize = 32 << 20;

/// The limit for a request that does not wait for a task.
pub(super) const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);

pub(super) struct Link {
    client: Client,
    headers: HeaderMap,
    /// Where the headers may go.
    origins: Vec<Origin>,
    pub(super) secrets: Secrets,
}

/// Why a request failed.
pub(super) struct Fault {
    pub(super) kind: FaultKind,
    pub(super) message: String,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum FaultKind {
    /// The agent did not take the request, and may later.
    Unavailable,
    /// It is unknown whether the agent took the request.
    Broken,
    NotFound,
    Refused,
}

impl Fault {
    pub(super) fn refused(message: impl Into<String>) -> Self {
        Self { kind: FaultKind::Refused, message: message.into() }
    }
}

impl Link {
    pub(super) fn new(given: &[(String, String)], origins: Vec<Origin>) -> Result<Self, String> {
        let (mut headers, mut secrets) = (HeaderMap::new(), Secrets::default());
        for (name, template) in given {
            let text = Variables::default()
                .expand(template, |_, value| secrets.add(value))
                .map_err(|error| error.to_string())?;
            secrets.add_sent(name, &text);
            let (name, value) = net::secret_header(name, &text)?;
            headers.append(name, value);
        }
        Ok(Self { client: net::client()?, headers, origins, secrets })
    }

    /// Posts `body`, or without one gets `url`. A JSON-RPC error is a fault.
    pub(super) async fn json(
        &self,
        url: &Url,
        body: Option<&Value>,
        timeout: Duration,
    ) -> Result<Value, Fault> {
        let mut request = match body {
            Some(body) => self.client.post(url.clone()).json(body),
            None => self.client.get(url.clone()),
        };
        let is_trusted = self.origins.contains(&url.origin());
        if is_trusted {
            request = request.headers(self.headers.clone());
        }
        let request = request.header(a2a::SVC_PARAM_VERSION, a2a::VERSION).timeout(timeout);
        let response = request.send().await.map_err(|error| Fault {
            kind: if error.is_connect() { FaultKind::Unavailable } else { FaultKind::Broken },
            message: net::describe(error),
        })?;
        let status = response.status();
        let bytes = net::read_body(response, MAX_RESPONSE_BYTES).await;
        let bytes = bytes.map_err(|error| match error {
            BodyError::TooLarge(_) => Fault::refused(error.to_string()),
            _ => Fault { kind: FaultKind::Broken, message: error.to_string() },
        })?;
        read(status, &bytes).map_err(|mut fault| {
            if !is_trusted && !self.headers.is_empty() && matches!(status.as_u16(), 401 | 403) {
                let origin = url.origin().ascii_serialization();
                fault.message +=
                    &format!(" (no headers go to {origin}, unless the host allows that origin)");
            }
            if self.headers.is_empty() && status == StatusCode::UNAUTHORIZED {
                fault.message += " (this agent was given no headers, such as `Authorization`)";
            }
            Fault { message: self.secrets.hide(&fault.message), ..fault }
        })
    }
}

fn read(status: StatusCode, bytes: &[u8]) -> Result<Value, Fault> {
    let body = parse_json(bytes);
    let error = body.as_ref().ok().and_then(|body| JsonRpcError::deserialize(&body["error"]).ok());
    let message = match error {
        Some(JsonRpcError { code, message, .. }) => format!("{message} (code {code})"),
        None if status.is_redirection() => {
            format!("HTTP {status}: a redirect to another origin is not followed")
        }
        None if !status.is_success() => format!("HTTP {status}"),
        None => {
            return body
                .map_err(|error| Fault::refused(format!("the response is not JSON: {error}")));
        }
    };
    let kind = match status.as_u16() {
        429 | 503 => FaultKind::Unavailable,
        500.. => FaultKind::Broken,
        404 | 405 => FaultKind::NotFound,
        _ => FaultKind::Refused,
    };
    Err(Fault { kind, message })
}
