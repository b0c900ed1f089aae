//! One request and its response, within the limits on time and size.

use std::pin::pin;
use std::time::Duration;

use reqwest::header::CONTENT_TYPE;
use reqwest::{Method, Request, Response};
use serde_json::Value;

use super::Settings;
use super::endpoint::ModelApi;
use super::retry::Fault;
use super::sse::EventParser;
use crate::agent::{ModelErrorKind, Turn};
use crate::dialect::api::stream::{Assembler, fields};
use crate::io::net::{self, BodyError};
use crate::io::runtime::{sleep, until};

const TIMEOUT: Duration = Duration::from_secs(600);
const STREAM_TIMEOUT: Duration = Duration::from_secs(3600);
const MAX_ERROR_BYTES: usize = 1 << 20;
/// How long to wait, after a stream's last event, for the end that lets its connection be used again.
const LINGER: Duration = Duration::from_millis(100);

pub(super) async fn attempt(
    settings: &Settings,
    endpoint: &ModelApi,
    turn: Turn<'_>,
) -> Result<Value, Fault> {
    let is_streamed = settings.streaming.unwrap_or(turn.is_streamed());
    let limit = settings.timeout.unwrap_or(if is_streamed { STREAM_TIMEOUT } else { TIMEOUT });
    let exchanging = pin!(exchange(settings, endpoint, turn, is_streamed));
    until(exchanging, sleep(limit)).await.map_err(|()| {
        Fault::passing(
            ModelErrorKind::Timeout,
            format!("the model did not finish within {limit:?}"),
        )
    })?
}

async fn exchange(
    settings: &Settings,
    endpoint: &ModelApi,
    turn: Turn<'_>,
    is_streamed: bool,
) -> Result<Value, Fault> {
    let url = if is_streamed { &endpoint.stream_url } else { &endpoint.url };
    let mut request = Request::new(Method::POST, url.clone());
    *request.headers_mut() = endpoint.headers.clone();
    *request.body_mut() = Some(endpoint.template.body(turn, is_streamed).into());
    let sending = endpoint.http.execute(request);
    let sent = if is_streamed { unless_stalled(settings, sending).await? } else { sending.await };
    let response = sent.map_err(|error| {
        let (server, cause) = (url.origin().ascii_serialization(), net::describe(error));
        Fault::passing(ModelErrorKind::Connection, format!("no response from {server}: {cause}"))
    })?;

    if !response.status().is_success() {
        let (status, headers) = (response.status(), response.headers().clone());
        let body = net::read_body(response, MAX_ERROR_BYTES).await.unwrap_or_default();
        return Err(Fault::of_status(endpoint.api.layout().vendor, status, &headers, &body));
    }
    // Some servers answer a request for a stream with one whole reply, or with an error.
    let reply = match is_streamed && !has_type(&response, "application/json") {
        true => Box::pin(read_stream(response, endpoint.api.assembler(), settings, turn)).await?,
        false => parse(&net::read_body(response, settings.max_response_bytes).await?)?,
    };
    Fault::of_stop_reason(&reply).map_or(Ok(reply), Err)
}

fn has_type(response: &Response, media_type: &str) -> bool {
    let kind = response.headers().get(CONTENT_TYPE);
    kind.is_some_and(|kind| kind.as_bytes().starts_with(media_type.as_bytes()))
}

/// A response's body or one of its events, unless it reports an error.
fn parse(json: &[u8]) -> Result<Value, Fault> {
    let value = serde_json::from_slice(json).map_err(|error| {
        let message = format!("the reply is not JSON ({error}): {}", String::from_utf8_lossy(json));
        Fault::lasting(ModelErrorKind::InvalidReply, message)
    })?;
    Fault::reported_in(&value).map_or(Ok(value), Err)
}

async fn unless_stalled<F: Future>(settings: &Settings, next: F) -> Result<F::Output, Fault> {
    let limit = settings.idle_timeout;
    until(next, sleep(limit)).await.map_err(|()| {
        Fault::passing(ModelErrorKind::Timeout, format!("the stream stalled for {limit:?}"))
    })
}

async fn read_stream(
    mut response: Response,
    mut assembly: Box<dyn Assembler>,
    settings: &Settings,
    turn: Turn<'_>,
) -> Result<Value, Fault> {
    let (mut parser, mut was_closed) = (EventParser::default(), false);
    let take = |data: &[u8], assembly: &mut dyn Assembler, was_closed: &mut bool| {
        if data.trim_ascii() == b"[DONE]" {
            *was_closed = true;
        } else if let Some(text) = assembly.add(fields(parse(data)?)) {
            turn.send_text(&text);
        }
        Ok::<_, Fault>(())
    };
    let mut received = 0;
    let broke_off = loop {
        if was_closed || assembly.has_ended() {
            let _ = until(response.chunk(), sleep(LINGER)).await;
            break None;
        }
        let chunk = match unless_stalled(settings, response.chunk()).await {
            Ok(Ok(Some(chunk))) => chunk,
            Ok(Ok(None)) => break None,
            Ok(Err(error)) => break Some(BodyError::Broken(net::describe(error)).into()),
            Err(stalled) => break Some(stalled),
        };
        received += chunk.len();
        if received > settings.max_response_bytes {
            return Err(BodyError::TooLarge(settings.max_response_bytes).into());
        }
        parser
            .feed(&chunk)
            .iter()
            .try_for_each(|data| take(data, &mut *assembly, &mut was_closed))?;
    };
    if broke_off.is_none()
        && !has_type(&response, "text/event-stream")
        && let Some(body) = parser.other_text()
    {
        // It never was a stream: a whole reply under the wrong type, or a gateway's page.
        return parse(&body);
    }
    // What is left may be a last event without its blank line, or an error sent as plain JSON.
    let rest = parser.finish();
    if rest.trim_ascii() == b"[DONE]" || serde_json::from_slice::<Value>(&rest).is_ok() {
        take(&rest, &mut *assembly, &mut was_closed)?;
    }
    let ended_early =
        || Fault::passing(ModelErrorKind::Connection, "the stream ended before the reply did");
    assembly.finish(was_closed).ok_or_else(|| broke_off.unwrap_or_else(ended_early))
}

impl From<BodyError> for Fault {
    fn from(error: BodyError) -> Self {
        match error {
            BodyError::TooLarge(_) => {
                Self::lasting(ModelErrorKind::InvalidReply, error.to_string())
            }
            BodyError::TimedOut => Self::passing(ModelErrorKind::Timeout, error.to_string()),
            BodyError::Broken(_) => Self::passing(ModelErrorKind::Connection, error.to_string()),
        }
    }
}
