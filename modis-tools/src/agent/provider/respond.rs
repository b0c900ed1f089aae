//! One turn of a provider: its retries, the continuations of a long reply, and its span.

use serde_json::Value;
use tracing::Instrument;

use super::exchange::Exchange;
use super::{Provider, ollama, retry, span};
use crate::agent::{Event, ModelError, Turn};
use crate::io::runtime::{on_heap, sleep};

/// After this many, a reply counts as cut off.
const MAX_CONTINUATIONS: usize = 16;

pub(super) async fn respond(provider: &Provider, turn: &Turn<'_>) -> Result<Value, ModelError> {
    let (settings, endpoint) = (&provider.settings, provider.endpoint(turn.dialect())?);
    let streamed =
        endpoint.streamed.as_ref().filter(|_| settings.streaming.unwrap_or(turn.is_streamed()));
    let route = streamed.unwrap_or(&endpoint.whole);
    let exchange = &Exchange { settings, endpoint, route, turn, continuation: None };
    let span = span::open(exchange);
    let mut outcome = whole_reply(exchange).instrument(span.clone()).await;
    if let Ok(response) = &outcome
        && ollama::has_sent(endpoint, response)
    {
        outcome = on_heap(|| ollama::check(provider, endpoint, response)).await.and(outcome);
    }
    span::close(&span, exchange, &outcome);
    outcome
}

async fn whole_reply(exchange: &Exchange<'_>) -> Result<Value, ModelError> {
    let (api, mut response) = (exchange.endpoint.api, with_retries(exchange).await?);
    for _ in 0..MAX_CONTINUATIONS {
        let Some(field) = api.continuation(&response) else { break };
        let next = Exchange { continuation: Some(&field), ..*exchange };
        let mut rest = on_heap(|| with_retries(&next)).await?;
        api.join(response, &mut rest);
        response = rest;
    }
    Ok(response)
}

async fn with_retries(exchange: &Exchange<'_>) -> Result<Value, ModelError> {
    let Exchange { settings, endpoint, turn, .. } = exchange;
    let (mut retries, mut secrets) = (0, None);
    loop {
        let fault = match exchange.attempt(&mut secrets).await {
            Ok(response) => return Ok(response),
            Err(fault) => fault,
        };
        let delay = retry::delay(&fault, retries, settings, endpoint.api.layout().vendor);
        // Another reply would not go on from the text that somebody has seen.
        let is_first_part = exchange.continuation.is_none();
        let delay = delay.filter(|_| !turn.has_spoken() || is_first_part && turn.take_text_back());
        let error = fault.into_error(secrets.as_ref().unwrap_or(&endpoint.secrets), retries);
        let Some(delay) = delay else { return Err(error) };
        match turn.listener {
            Some(listener) => listener(Event::Retrying { delay, cause: error.to_string() }),
            None => tracing::warn!(%error, ?delay, "retrying a request to the model"),
        }
        on_heap(|| sleep(delay)).await;
        retries += 1;
    }
}
