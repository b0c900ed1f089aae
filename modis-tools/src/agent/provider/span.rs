//! A request's span, in the words of OpenTelemetry's conventions for generative AI.

use serde_json::{Value, json};
use tracing::Span;
use tracing::field::Empty;

use super::exchange::Exchange;
use crate::agent::{ModelError, telemetry};
use crate::dialect::api::vendor::GOOGLE;

pub(super) fn open(exchange: &Exchange<'_>) -> Span {
    let Exchange { settings, endpoint, route, turn, .. } = *exchange;
    let is_gemini = endpoint.api.layout().vendor.host == GOOGLE.host;
    let operation = if is_gemini { "generate_content" } else { "chat" };
    let content = turn.traces_content.then_some(turn);
    tracing::info_span!(
        "chat",
        otel.name = format!("{operation} {}", settings.model),
        otel.kind = "client",
        otel.status_code = Empty,
        gen_ai.operation.name = operation,
        gen_ai.provider.name = endpoint.provider_name,
        gen_ai.request.model = settings.model,
        gen_ai.request.max_tokens = settings.max_output_tokens.map(i64::from),
        gen_ai.request.stream = route.is_streamed,
        server.address = route.url.host_str(),
        server.port = route.url.port_or_known_default().map(i64::from),
        gen_ai.system_instructions = content
            .and_then(|turn| turn.system_prompt())
            .map(|text| json!([{"type": "text", "content": text}]).to_string()),
        gen_ai.input.messages =
            content.map(|turn| telemetry::messages(endpoint.api, turn.messages())),
        gen_ai.tool.definitions = content.map(|turn| turn.offer.json.as_str()),
        gen_ai.output.messages = Empty,
        gen_ai.response.id = Empty,
        gen_ai.response.model = Empty,
        gen_ai.response.finish_reasons = Empty,
        gen_ai.usage.input_tokens = Empty,
        gen_ai.usage.output_tokens = Empty,
        gen_ai.usage.cache_read.input_tokens = Empty,
        gen_ai.usage.cache_write.input_tokens = Empty,
        "error.type" = Empty,
    )
}

pub(super) fn close(span: &Span, exchange: &Exchange<'_>, outcome: &Result<Value, ModelError>) {
    let response = match outcome {
        _ if span.is_disabled() => return,
        Ok(response) => response,
        Err(error) => return telemetry::fail(span, &telemetry::error_type(error)),
    };
    let (api, turn) = (exchange.endpoint.api, exchange.turn);
    let layout = api.layout();
    let ([id, model], tokens) =
        (layout.identity.map(|key| response[key].as_str()), layout.tokens(response));
    let reason = layout.stop_reason(response);
    span.record("gen_ai.response.id", id)
        .record("gen_ai.response.model", model)
        .record("gen_ai.response.finish_reasons", reason.map(|it| json!([it]).to_string()))
        .record("gen_ai.usage.input_tokens", telemetry::count(tokens.input))
        .record("gen_ai.usage.output_tokens", telemetry::count(tokens.output))
        .record("gen_ai.usage.cache_read.input_tokens", telemetry::count(tokens.cached))
        .record("gen_ai.usage.cache_write.input_tokens", telemetry::count(tokens.written));
    if turn.traces_content
        && let Ok(reply) = turn.dialect().read_reply(response)
    {
        span.record("gen_ai.output.messages", telemetry::reply(&reply));
    }
}
