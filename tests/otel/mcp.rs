//! A trace goes on through an MCP server.

use modis_tools::mcp::{McpConfig, McpServer, ServerConfig};
use modis_tools::server::Access;
use modis_tools::{ToolRegistry, tool};
use modis_tools_tests::call;
use opentelemetry::propagation::TextMapPropagator;
use opentelemetry::trace::SpanKind;
use opentelemetry_sdk::propagation::TraceContextPropagator;
use tracing_opentelemetry::OpenTelemetrySpanExt;

use crate::{assert_attributes, spans_of};

/// Dig.
#[tool]
async fn dig() {}

#[tokio::test]
async fn a_served_call_is_a_child_of_the_clients() {
    let mut served = ToolRegistry::new();
    served.register(DigTool).unwrap();
    let server = McpServer::new(served).with_trace_context(|span, carrier| {
        _ = span.set_parent(TraceContextPropagator::new().extract(carrier));
    });
    let server = server.serve_http("127.0.0.1:0", &Access::new()).await.unwrap();
    let config = McpConfig::new().with_trace_context(|carrier| {
        TraceContextPropagator::new().inject_context(&tracing::Span::current().context(), carrier);
    });
    let mut registry = ToolRegistry::new();
    registry
        .include(config.with_server("s", ServerConfig::http(server.url() + "/mcp")).connect().await)
        .unwrap();

    let spans = spans_of("through MCP", call(&registry, "s_dig", "{}")).await;
    let names: Vec<_> = spans.iter().map(|span| &*span.name).collect();
    assert_eq!(names, ["execute_tool dig", "tools/call dig", "execute_tool s_dig"]);
    for pair in spans.windows(2) {
        assert_eq!(pair[0].parent_span_id, pair[1].span_context.span_id());
    }
    assert_eq!(spans[1].span_kind, SpanKind::Server);
    assert_attributes(&spans[1], &[("mcp.method.name", "tools/call")]);
}
