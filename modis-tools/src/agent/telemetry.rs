//! A run's span, and what a request's shares with it, by OpenTelemetry's conventions for generative AI.

use serde_json::{Value, json};
use tracing::Span;
use tracing::field::Empty;

use super::history::summary::words;
use super::{Client, ModelError, Run, RunError};
use crate::dialect::api::Api;
use crate::dialect::api::messages::Role;
use crate::{Dialect, Reply, ToolCall};

pub(super) fn open(client: &Client) -> Span {
    let name = client.name.as_deref();
    tracing::info_span!(
        "invoke_agent",
        otel.name = name.map(|name| format!("invoke_agent {name}")),
        otel.status_code = Empty,
        gen_ai.operation.name = "invoke_agent",
        gen_ai.agent.name = name,
        gen_ai.request.model = Some(client.model.name()).filter(|name| !name.is_empty()),
        gen_ai.input.messages = Empty,
        gen_ai.output.messages = Empty,
        gen_ai.usage.input_tokens = Empty,
        gen_ai.usage.output_tokens = Empty,
        modis.run.status = Empty,
        "error.type" = Empty,
    )
}

pub(super) fn close(span: &Span, outcome: &Result<Run, RunError>, with_content: bool) {
    if span.is_disabled() {
        return;
    }
    let run = outcome.as_ref().unwrap_or_else(|error| error.run());
    span.record("gen_ai.usage.input_tokens", count(run.usage().input_tokens()))
        .record("gen_ai.usage.output_tokens", count(run.usage().output_tokens()))
        .record("modis.run.status", run.status().to_string());
    if let Err(error) = outcome {
        fail(span, &error.model_error().map_or_else(|| format!("{:?}", error.kind()), error_type));
    }
    if let Some(api) = run.dialect().and_then(Dialect::api).filter(|_| with_content) {
        let prompt = run.messages().iter().rposition(|it| api.role(it) == Role::Prompt);
        span.record(
            "gen_ai.input.messages",
            prompt.map(|at| messages(api, &run.messages()[at..=at])),
        )
        .record("gen_ai.output.messages", output(run.text(), &[], run.stop_reason()));
    }
}

pub(super) fn fail(span: &Span, error_type: &str) {
    span.record("error.type", error_type).record("otel.status_code", "ERROR");
}

pub(super) fn error_type(error: &ModelError) -> String {
    let code = error.code().map(String::from).or(error.status().map(|status| status.to_string()));
    code.unwrap_or_else(|| format!("{:?}", error.kind()))
}

/// OpenTelemetry has no unsigned numbers, and would get one as text.
pub(super) fn count(tokens: u64) -> i64 {
    tokens.try_into().unwrap_or(i64::MAX)
}

/// Messages as their role and their words, which leaves out files and signatures.
pub(super) fn messages(api: &dyn Api, messages: &[Value]) -> String {
    let convert = |message: &Value| {
        let role = match api.role(message) {
            Role::Instruction => "system",
            Role::Prompt => "user",
            Role::Reply => "assistant",
            Role::Results => "tool",
        };
        json!({"role": role, "parts": [{"type": "text", "content": words(message)}]})
    };
    messages.iter().map(convert).collect::<Value>().to_string()
}

pub(super) fn reply(reply: &Reply) -> String {
    output(reply.text(), reply.calls(), reply.stop_reason())
}

fn output(text: &str, calls: &[ToolCall], stop_reason: Option<&str>) -> String {
    let text = (!text.is_empty()).then(|| json!({"type": "text", "content": text}));
    let call = |call: &ToolCall| json!({"type": "tool_call", "id": call.id(), "name": call.name(), "arguments": call.arguments()});
    let parts: Value = text.into_iter().chain(calls.iter().map(call)).collect();
    json!([{"role": "assistant", "parts": parts, "finish_reason": stop_reason.unwrap_or_default()}])
        .to_string()
}
