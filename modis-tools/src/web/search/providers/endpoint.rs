//! A service that the host configured: requests to it, and what its refusals mean.

use std::fmt;
use std::sync::OnceLock;
use std::time::Duration;

use reqwest::header::HeaderValue;
use reqwest::{Client, Method, RequestBuilder};
use serde_json::Value;

use super::record::Record;
use crate::io::net::{self, Secrets};
use crate::io::text::first_chars;
use crate::web::chars::one_line;
use crate::web::error::within;
use crate::web::{WebError, WebErrorKind};

const MAX_REPLY_BYTES: usize = 16_000_000;
const MAX_REASON_CHARS: usize = 300;
/// How often a request is repeated when a 429 names a short wait.
const MAX_RETRIES: usize = 2;
const MAX_RETRY_WAIT: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub(super) struct SearchApi {
    name: &'static str,
    pub(super) base_url: String,
    pub(super) timeout: Duration,
    /// A header's name and value.
    credential: Option<(&'static str, String)>,
    secrets: Secrets,
    client: OnceLock<Client>,
}

impl fmt::Debug for SearchApi {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SearchApi").field("timeout", &self.timeout).finish_non_exhaustive()
    }
}

impl SearchApi {
    pub(super) fn new(name: &'static str, base_url: impl Into<String>) -> Self {
        Self {
            name,
            base_url: base_url.into(),
            timeout: Duration::from_secs(45),
            credential: None,
            secrets: Secrets::default(),
            client: OnceLock::new(),
        }
    }

    /// Sends `key`, after `prefix`, in `header`.
    pub(super) fn with_key(mut self, header: &'static str, prefix: &str, key: &str) -> Self {
        self.secrets.add(key);
        self.credential = Some((header, [prefix, key.trim()].concat()));
        self
    }

    /// Posts JSON, and expects a successful reply in JSON.
    pub(super) async fn post(&self, path: &str, body: &Value) -> Result<Record, WebError> {
        self.send(Method::POST, path, |request| request.json(body)).await?.into_record()
    }

    /// Sends the request that `finish` completes. Redirects are not followed.
    pub(super) async fn send(
        &self,
        method: Method,
        path: &str,
        finish: impl Fn(RequestBuilder) -> RequestBuilder,
    ) -> Result<Reply, WebError> {
        let mut retries = 0..MAX_RETRIES;
        loop {
            let request = finish(self.request(method.clone(), path)?);
            let reply = within(self.timeout, self.name, self.exchange(request)).await?;
            match reply
                .retry_after
                .filter(|&wait| wait <= MAX_RETRY_WAIT && retries.next().is_some())
            {
                Some(wait) => tokio::time::sleep(wait).await,
                None => return Ok(reply),
            }
        }
    }

    fn request(&self, method: Method, path: &str) -> Result<RequestBuilder, WebError> {
        let client = match self.client.get() {
            Some(client) => client,
            None => {
                let client = net::builder()
                    .build()
                    .map_err(|error| WebError::from_request(self.name, error))?;
                self.client.get_or_init(|| client)
            }
        };
        let request = client.request(method, [self.base_url.trim_end_matches('/'), path].concat());
        let Some((header, key)) = &self.credential else { return Ok(request) };
        let mut key = HeaderValue::from_str(key).map_err(|_| {
            WebErrorKind::Unauthorized
                .because(format!("The key for {} has characters that no key has.", self.name))
        })?;
        key.set_sensitive(true);
        Ok(request.header(*header, key))
    }

    async fn exchange(&self, request: RequestBuilder) -> Result<Reply, WebError> {
        let response =
            request.send().await.map_err(|error| WebError::from_request(self.name, error))?;
        let status = response.status().as_u16();
        let in_header = net::retry_after(|name| response.headers().get(name)?.to_str().ok());
        let body = net::read_body(response, MAX_REPLY_BYTES).await;
        let body = body.map_err(|error| WebError::from_body(self.name, error))?;
        let text = self.secrets.hide(&String::from_utf8_lossy(&body));
        let in_body = || serde_json::from_str::<Value>(&text).ok()?["retry_after"].as_f64();
        let in_body = || Duration::try_from_secs_f64(in_body()?).ok();
        let retry_after = (status == 429).then(|| in_body().or(in_header)).flatten();
        Ok(Reply { service: self.name, status, retry_after, text })
    }
}

/// A response of any status, with the key hidden.
pub(super) struct Reply {
    service: &'static str,
    retry_after: Option<Duration>,
    pub(super) status: u16,
    pub(super) text: String,
}

impl Reply {
    pub(super) fn into_record(self) -> Result<Record, WebError> {
        match serde_json::from_str(&self.text) {
            Ok(Value::Object(fields))
                if self.is_success() && fields.get("success") != Some(&false.into()) =>
            {
                Ok(Record::new(self.service, fields))
            }
            _ => Err(self.failure()),
        }
    }

    pub(super) fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub(super) fn failure(&self) -> WebError {
        let (reason, status) = (self.reason(), self.status);
        let mentions_credit = reason.to_lowercase().contains("credit");
        let (kind, what) = match status {
            // Tavily has statuses of its own for a spent plan, and Serper answers 400.
            _ if matches!(status, 402 | 432 | 433) || (status < 500 && mentions_credit) => {
                (WebErrorKind::NoCredit, "has no credit left for this account")
            }
            401 | 403 => (WebErrorKind::Unauthorized, "refused access"),
            429 => (WebErrorKind::RateLimited, "is limiting requests"),
            300..=399 => {
                (WebErrorKind::Provider, "answered with a redirect, which is not followed")
            }
            _ => (WebErrorKind::Provider, "failed"),
        };
        kind.because(format!("{} {what} (HTTP {status}): {reason}", self.service))
            .with_status(status)
    }

    fn reason(&self) -> String {
        let json: Value = serde_json::from_str(&self.text).unwrap_or_default();
        let places = ["/error", "/error/message", "/message", "/detail/error", "/detail"];
        let stated = places.iter().find_map(|place| json.pointer(place)?.as_str());
        let words = one_line(first_chars(stated.unwrap_or(&self.text), MAX_REASON_CHARS));
        if words.is_empty() { "no reason given".into() } else { words }
    }
}

pub(super) fn key_from(variable: &str) -> Result<String, WebError> {
    let key = net::from_environment(variable).filter(|key| !key.trim().is_empty());
    key.ok_or_else(|| {
        WebErrorKind::Unauthorized.because(format!("The variable `{variable}` is not set."))
    })
}
