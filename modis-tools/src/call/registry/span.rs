//! A call's span, in the words of OpenTelemetry's conventions for generative AI.

use tracing::Span;
use tracing::field::Empty;
use tracing::level_filters::LevelFilter;

use super::target::Target;
use crate::{CallStatus, Tool, ToolCall, ToolResult};

/// Whether any subscriber could want the span.
#[inline]
pub(super) fn is_wanted() -> bool {
    LevelFilter::current() >= LevelFilter::INFO
}

/// The name of a tool that does not exist is left out, since it is the model's text.
pub(super) fn open(call: &ToolCall, target: Option<&Target>, with_content: bool) -> Span {
    let name = target.map(Target::name);
    tracing::info_span!(
        "execute_tool",
        otel.name = name.map(|name| format!("execute_tool {name}")),
        otel.status_code = Empty,
        gen_ai.operation.name = "execute_tool",
        gen_ai.tool.name = name,
        "gen_ai.tool.type" = "function",
        gen_ai.tool.description = target.map(|target| target.tool.definition().description()),
        gen_ai.tool.call.id = Some(call.id()).filter(|id| !id.is_empty()),
        gen_ai.tool.call.arguments =
            with_content.then(|| target.map_or(call.arguments(), |target| &target.arguments)),
        gen_ai.tool.call.result = Empty,
        "error.type" = Empty,
        modis.call.status = Empty,
    )
}

pub(super) fn close(span: &Span, result: &ToolResult, with_content: bool) {
    span.record("modis.call.status", tracing::field::display(result.status()));
    // Waiting for a person is no failure.
    if let Some(error) = result.error().filter(|_| result.status() != CallStatus::Suspended) {
        span.record("error.type", error.kind().as_str()).record("otel.status_code", "ERROR");
    }
    if with_content {
        span.record("gen_ai.tool.call.result", result.content());
    }
}
