//! Talks to a service: adds its credentials, follows redirects, and turns refusals into errors.
//!
//! This is the one place where a style's headers are attached, whatever the transport.

use std::time::Duration;

use serde_json::Value;
use url::Url;

use super::engine::Settings;
use super::error::{bad_reply, network};
use super::outline::outline;
use super::style::Service;
use super::{MediaError, MediaErrorKind, TransportRequest, TransportResponse, dotted};
use crate::io::net::{MAX_REDIRECTS, is_web};
use crate::io::runtime::{sleep, until};

/// An error page is seldom worth more of a model's context than this.
const MAX_QUOTE_CHARS: usize = 2_000;
/// How often a request that costs nothing is tried before a passing failure counts.
const MAX_ATTEMPTS: u32 = 5;
/// Room in a reply for what surrounds a file.
const ENVELOPE_BYTES: usize = 1 << 20;

#[derive(Clone)]
pub(super) struct Request {
    pub(super) method: String,
    pub(super) url: Url,
    /// The content type and the content.
    pub(super) body: Option<(String, Vec<u8>)>,
    /// Whether it fetches an input, whose URL a model chose. Then it gets no credentials, and
    /// cannot redirect elsewhere.
    pub(super) is_untrusted: bool,
}

impl Request {
    pub(super) fn new(method: &str, url: Url) -> Self {
        Self { method: method.into(), url, body: None, is_untrusted: false }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Exchange<'a> {
    pub(super) settings: &'a Settings,
    pub(super) service: &'a Service,
}

impl Exchange<'_> {
    /// Sends a request once, and gives the reply whatever its status.
    pub(super) async fn send(self, request: Request) -> Result<TransportResponse, MediaError> {
        self.send_within(request, Duration::MAX).await
    }

    /// The same, with a time limit that may be shorter than the host's.
    pub(super) async fn send_within(
        self,
        request: Request,
        limit: Duration,
    ) -> Result<TransportResponse, MediaError> {
        let limit = limit.min(self.settings.request_timeout);
        let late = |()| Err(network(format!("no reply within {limit:.0?}")));
        until(self.follow_redirects(request), sleep(limit)).await.unwrap_or_else(late)
    }

    /// Sends a request that is safe to repeat until it succeeds, or fails for good.
    pub(super) async fn send_with_retries(
        self,
        request: Request,
        pause: Duration,
    ) -> Result<TransportResponse, MediaError> {
        let mut attempt = 1;
        loop {
            match self.send(request.clone()).await.and_then(|reply| self.accept(reply)) {
                Err(error) if error.is_passing() && attempt < MAX_ATTEMPTS => {}
                outcome => return outcome,
            }
            sleep(pause * attempt).await;
            attempt += 1;
        }
    }

    async fn follow_redirects(self, mut request: Request) -> Result<TransportResponse, MediaError> {
        let mut has_credentials = !request.is_untrusted;
        let mut sent = Vec::new();
        for _ in 0..=MAX_REDIRECTS {
            let line = (request.method.clone(), request.url.clone());
            // A service may bill each arrival of a body, whatever it answers.
            if request.body.is_some() && sent.contains(&line) {
                return Err(network("the redirects form a loop"));
            }
            sent.push(line);
            // Once lost they stay lost, or another origin could aim them at any path it likes.
            has_credentials &= self.service.owns(&request.url);
            let reply = self.send_one(&request, has_credentials).await?;
            let target = reply.header("location").and_then(|to| request.url.join(to).ok());
            let Some(target) = target.filter(is_web) else { return Ok(reply) };
            let stays = target.origin() == request.url.origin();
            match reply.status {
                _ if request.is_untrusted && !stays => return Ok(reply),
                301..=303 => (request.method, request.body) = ("GET".into(), None),
                307 | 308 if stays || request.body.is_none() => {}
                _ => return Ok(reply),
            }
            request.url = target;
        }
        Err(network(format!("over {MAX_REDIRECTS} redirects")))
    }

    async fn send_one(
        self,
        request: &Request,
        has_credentials: bool,
    ) -> Result<TransportResponse, MediaError> {
        let mut headers = if has_credentials { self.service.headers.clone() } else { Vec::new() };
        let mut body = Vec::new();
        if let Some((content_type, content)) = &request.body {
            headers.retain(|(name, _)| name != "content-type");
            headers.push(("content-type".into(), content_type.clone()));
            body.clone_from(content);
        }
        let max_bytes = match request.is_untrusted {
            true => self.settings.max_input_bytes,
            false => self.settings.max_result_bytes,
        };
        // Base64 makes a file a third larger.
        let max_response_bytes = max_bytes.saturating_add(max_bytes / 3 + ENVELOPE_BYTES);
        let (method, url) = (request.method.clone(), request.url.clone());
        let request = TransportRequest { method, url, headers, body, max_response_bytes };
        match (self.settings.transport)(request).await {
            Ok(reply) if reply.body.len() <= max_response_bytes => Ok(reply),
            Err(error) if error.kind() != MediaErrorKind::TooLarge => {
                Err(MediaError::new(error.kind(), self.quote(&error.to_string())))
            }
            _ => Err(MediaError::too_large(max_bytes)),
        }
    }

    /// The reply, if its status is one of success.
    pub(super) fn accept(self, reply: TransportResponse) -> Result<TransportResponse, MediaError> {
        let reason: String = match reply.status {
            200..300 => return Ok(reply),
            300..400 => "the redirect was not followed".into(),
            _ => self.quote(&String::from_utf8_lossy(&reply.body)),
        };
        Err(MediaError::http(reply.status, &reason))
    }

    /// The reply's JSON, unless the style's envelope finds an error in it.
    pub(super) fn json(self, reply: &TransportResponse) -> Result<Value, MediaError> {
        let json: Value = serde_json::from_slice(&reply.body)
            .map_err(|_| self.unexpected("response is not JSON", reply))?;
        if let Some(envelope) = &self.service.envelope
            && let Some(code) = dotted::get(&json, &envelope.code_path)
            && !envelope.ok_values.iter().any(|ok| is_same(ok, code))
        {
            let message = envelope.message_path.as_ref().and_then(|at| dotted::get(&json, at));
            let message = message.map(dotted::text).unwrap_or_default();
            let message = self.quote(&format!("API error {}: {message}", dotted::text(code)));
            return Err(MediaError::new(MediaErrorKind::Api, message));
        }
        Ok(json)
    }

    /// Shows the reply, which may hold the reason, or the only trace of a job that was paid for.
    pub(super) fn unexpected(self, fault: &str, reply: &TransportResponse) -> MediaError {
        bad_reply(format!("{fault}: {}", self.quote(&outline(&reply.body))))
    }

    pub(super) fn quote(self, text: &str) -> String {
        self.service.secrets.quote(text, MAX_QUOTE_CHARS)
    }
}

/// Equality for which 0 and 0.0 are one number.
fn is_same(a: &Value, b: &Value) -> bool {
    a == b || (a.is_number() && a.as_f64() == b.as_f64())
}
