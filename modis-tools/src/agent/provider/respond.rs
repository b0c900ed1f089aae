//! One turn of a provider: its retries, the continuations of a long reply, and its span.

use std::pin::pin;

use serde_json::Value;
use tracing::Instrument;

use super::exchange::Exchange;
use super::retry::Fault;
use super::{Provider, ollama, retry, span};
use crate::agent::{Event, ModelError, Turn};
use crate::io::net::Secrets;
use crate::io::runtime::{on_heap, sleep};

/// After this many, a reply counts as cut off.
const MAX_CONTINUATIONS: usize = 16;

pub(super) async fn respond(provider: &Provider, turn: &Turn<'_>) -> Result<Value, ModelError> {
    let (settings, endpoint) = (&provider.settings, provider.endpoint(turn.dialect())?);
    let streamed =
        endpoint.streamed.as_ref().filter(|_| settings.streaming.unwrap_or(turn.is_streamed()));
    let route = streamed.unwrap_or(&endpoint.whole);
    let exchange = &Exchange { settings, endpoint, route, turn, continuation: None };
    let mut replying = pin!(whole_reply(provider, exchange).instrument(span::open(exchange)));
    let outcome = replying.as_mut().await;
    span::close(replying.span(), exchange, &outcome);
    outcome
}

async fn whole_reply(provider: &Provider, exchange: &Exchange<'_>) -> Result<Value, ModelError> {
    let response = with_retries(exchange).await?;
    let endpoint = exchange.endpoint;
    if ollama::has_sent(endpoint, &response) {
        on_heap(|| ollama::check(provider, endpoint, &response)).await?;
    }
    match endpoint.api.continuation(&response) {
        None => Ok(response),
        Some(_) => on_heap(|| continued(exchange, response)).await,
    }
}

async fn continued(exchange: &Exchange<'_>, mut response: Value) -> Result<Value, ModelError> {
    let api = exchange.endpoint.api;
    for _ in 0..MAX_CONTINUATIONS {
        let Some(field) = api.continuation(&response) else { break };
        let mut rest = with_retries(&Exchange { continuation: Some(&field), ..*exchange }).await?;
        api.join(response, &mut rest);
        response = rest;
    }
    Ok(response)
}

async fn with_retries(exchange: &Exchange<'_>) -> Result<Value, ModelError> {
    let (mut retries, mut secrets) = (0, None);
    loop {
        let fault = match exchange.attempt(&mut secrets).await {
            Ok(response) => return Ok(response),
            Err(fault) => fault,
        };
        on_heap(|| wait_to_retry(exchange, fault, retries, secrets.as_ref())).await?;
        retries += 1;
    }
}

/// Gives the fault as an error, unless it is worth another try.
async fn wait_to_retry(
    exchange: &Exchange<'_>,
    fault: Fault,
    retries: u32,
    secrets: Option<&Secrets>,
) -> Result<(), ModelError> {
    let Exchange { settings, endpoint, turn, .. } = exchange;
    let delay = retry::delay(&fault, retries, settings, endpoint.api.layout().vendor);
    // Another reply would not go on from the text that somebody has seen.
    let is_first_part = exchange.continuation.is_none();
    let delay = delay.filter(|_| !turn.has_spoken() || is_first_part && turn.take_text_back());
    let error = fault.into_error(secrets.unwrap_or(&endpoint.secrets), retries);
    let Some(delay) = delay else { return Err(error) };
    match turn.listener {
        Some(listener) => listener(Event::Retrying { delay, cause: error.to_string() }),
        None => tracing::warn!(%error, ?delay, "retrying a request to the model"),
    }
    sleep(delay).await;
    Ok(())
}
