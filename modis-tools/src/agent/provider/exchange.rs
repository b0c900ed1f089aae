//! One request and its response, within the limits on time and size.

use std::pin::pin;
use std::time::Duration;

use reqwest::header::{CONTENT_TYPE, HeaderValue};
use reqwest::{Method, Request, Response};
use serde_json::Value;

use super::endpoint::{ModelApi, Route};
use super::halves::Halves;
use super::retry::Fault;
use super::sse::EventParser;
use super::{Settings, credentials};
use crate::agent::{ModelErrorKind, Turn};
use crate::dialect::api::Clearing;
use crate::dialect::api::stream::{Assembler, fields};
use crate::io::net::{self, BodyError, Secrets};
use crate::io::runtime::{on_heap, sleep, until};

pub(super) const TIMEOUT: Duration = Duration::from_secs(600);
const STREAM_TIMEOUT: Duration = Duration::from_secs(3600);
const MAX_ERROR_BYTES: usize = 1 << 20;
/// How long to wait, after a stream's last event, for the end that lets its connection be used again.
const LINGER: Duration = Duration::from_millis(100);

/// One request, which may be sent several times.
#[derive(Clone, Copy)]
pub(super) struct Exchange<'a> {
    pub(super) settings: &'a Settings,
    pub(super) endpoint: &'a ModelApi,
    pub(super) route: &'a Route,
    /// Borrowed, as the exchange itself is: each future would hold two copies of it.
    pub(super) turn: &'a Turn<'a>,
    /// The field that asks for the rest of an unfinished reply.
    pub(super) continuation: Option<&'a (&'static str, Value)>,
}

impl Exchange<'_> {
    /// Sends the request once. `secrets` takes the credentials that the host's hook gives for it.
    pub(super) async fn attempt(&self, secrets: &mut Option<Secrets>) -> Result<Value, Fault> {
        let exchanging = pin!(exchange(self, secrets));
        until(exchanging, pin!(sleep(self.limit()))).await.map_err(|()| {
            let message = format!("the model did not finish within {:?}", self.limit());
            Fault::passing(ModelErrorKind::Timeout, message)
        })?
    }

    fn limit(&self) -> Duration {
        let usual = if self.route.is_streamed { STREAM_TIMEOUT } else { TIMEOUT };
        self.settings.timeout.unwrap_or(usual)
    }

    fn request(&self) -> Request {
        let Self { endpoint, route, turn, .. } = self;
        let mut request = Request::new(Method::POST, route.url.clone());
        *request.headers_mut() = endpoint.headers.clone();
        let mut extra = Vec::from_iter(self.continuation.cloned());
        let clearing = turn.server_clearing.and_then(|tokens| endpoint.api.clearing(tokens));
        if let Some(Clearing { field, header: (name, feature) }) = clearing {
            let own = endpoint.headers.get(name).map(|own| [own.as_bytes(), b","].concat());
            let features = [&own.unwrap_or_default()[..], feature.as_bytes()].concat();
            if let Ok(features) = HeaderValue::from_bytes(&features) {
                request.headers_mut().insert(name, features);
            }
            extra.push(field);
        }
        *request.body_mut() = Some(route.template.body(**turn, &extra).into());
        request
    }
}

async fn exchange(exchange: &Exchange<'_>, secrets: &mut Option<Secrets>) -> Result<Value, Fault> {
    let Exchange { settings, endpoint, route, turn, .. } = *exchange;
    let response = send(exchange, secrets).await?;
    if !response.status().is_success() {
        return Err(on_heap(|| read_refusal(response, endpoint)).await);
    }
    // Some servers answer a request for a stream with one whole reply, or with an error.
    let reply = match route.is_streamed && !has_type(&response, "application/json") {
        true => {
            on_heap(|| read_stream(response, endpoint.api.assembler(), settings, *turn)).await?
        }
        false => parse(
            &net::read_body(response, settings.max_response_bytes).await?,
            &mut Halves::default(),
        )?,
    };
    Fault::of_stop_reason(endpoint.api.layout().stop_reason(&reply)).map_or(Ok(reply), Err)
}

async fn send(exchange: &Exchange<'_>, secrets: &mut Option<Secrets>) -> Result<Response, Fault> {
    let Exchange { settings, endpoint, route, .. } = *exchange;
    let sending = match &settings.credentials {
        Some(hook) => {
            let secrets = secrets.insert(endpoint.secrets.clone());
            let signed = on_heap(|| credentials::sign(hook, exchange.request(), secrets)).await?;
            endpoint.http.execute(signed)
        }
        None => endpoint.http.execute(exchange.request()),
    };
    let sent = match route.is_streamed {
        true => on_heap(|| unless_stalled(settings, sending)).await?,
        false => sending.await,
    };
    sent.map_err(|error| {
        let (server, cause) = (route.url.origin().ascii_serialization(), net::describe(error));
        Fault::passing(ModelErrorKind::Connection, format!("no response from {server}: {cause}"))
    })
}

async fn read_refusal(response: Response, endpoint: &ModelApi) -> Fault {
    let (status, headers) = (response.status(), response.headers().clone());
    let body = net::read_body(response, MAX_ERROR_BYTES).await.unwrap_or_default();
    Fault::of_status(endpoint.api.layout().vendor, status, &headers, &body)
}

fn has_type(response: &Response, media_type: &str) -> bool {
    let kind = response.headers().get(CONTENT_TYPE);
    kind.is_some_and(|kind| kind.as_bytes().starts_with(media_type.as_bytes()))
}

/// A response's body or one of its events, unless it reports an error.
fn parse(json: &[u8], halves: &mut Halves) -> Result<Value, Fault> {
    // Checking all of the text at once is faster than checking each string.
    let value = str::from_utf8(json).ok().and_then(|text| serde_json::from_str(text).ok());
    let value = value.map_or_else(|| serde_json::from_slice(&halves.mend(json)), Ok);
    let value = value.map_err(|error| {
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
    let mut halves = Halves::default();
    let mut take = |data: &[u8], assembly: &mut dyn Assembler, was_closed: &mut bool| {
        if data.trim_ascii() == b"[DONE]" {
            *was_closed = true;
        } else if let Some(text) = assembly.add(fields(parse(data, &mut halves)?)) {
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
        return parse(&body, &mut Halves::default());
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
