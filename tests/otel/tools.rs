//! A call's span.

use modis_tools::{AnyTool, ToolRegistry, tool};
use modis_tools_tests::call;
use opentelemetry::trace::{SpanKind, Status};

use crate::{assert_attributes, attribute, spans_of};

/// Look up an order.
#[tool(name = "orders.lookup")]
fn lookup(id: &str) -> Result<String, String> {
    tracing::info_span!("query").in_scope(|| match id {
        "secret-0" => Err(format!("{id} is unknown")),
        _ => Ok(format!("{id} is paid")),
    })
}

pub(crate) fn registry() -> ToolRegistry {
    let mut registry = ToolRegistry::new();
    registry.register(LookupTool).unwrap();
    registry
}

#[tokio::test]
async fn a_call_is_an_execute_tool_span_around_its_tools_own() {
    let spans = spans_of("plain", call(&registry(), "orders_lookup", r#"{"id":"secret-1"}"#)).await;
    let [query, span] = &spans[..] else { panic!("{spans:#?}") };
    assert_eq!(span.name, "execute_tool orders.lookup");
    assert_eq!((&span.span_kind, &span.status), (&SpanKind::Internal, &Status::Unset));
    assert_eq!(query.parent_span_id, span.span_context.span_id());
    let expected = [
        ("gen_ai.operation.name", "execute_tool"),
        ("gen_ai.tool.name", "orders.lookup"),
        ("gen_ai.tool.type", "function"),
        ("gen_ai.tool.description", "Look up an order."),
        ("gen_ai.tool.call.id", "call_1"),
    ];
    assert_attributes(span, &expected);
    assert!(!format!("{spans:?}").contains("secret"));
}

#[tokio::test]
async fn a_failure_has_its_kind_and_no_words_and_a_wait_is_no_failure() {
    let mut registry = registry();
    registry.register(AnyTool::new(LookupTool).renamed("asks").with_approval(true)).unwrap();
    for (name, arguments, error) in [
        ("orders.lookup", r#"{"id":"secret-0"}"#, Some("internal")),
        ("orders.lookup", r#"{"secret":1}"#, Some("invalid_arguments")),
        ("secret", "{}", Some("unknown_tool")),
        ("asks", r#"{"id":"secret-1"}"#, None),
    ] {
        let spans = spans_of(error.unwrap_or("waits"), call(&registry, name, arguments)).await;
        let span = spans.last().unwrap();
        assert_eq!(attribute(span, "error.type").as_deref(), error);
        assert_eq!(matches!(span.status, Status::Error { .. }), error.is_some());
        assert!(!format!("{spans:?}").contains("secret"));
    }
}

#[tokio::test]
async fn content_is_recorded_on_request_as_the_hooks_left_it() {
    let mut registry = registry();
    registry.set_trace_content(true).after_call(|result| async { result.with_content("hidden") });
    let spans = spans_of("content", call(&registry, "orders.lookup", r#"{"id":"A"}"#)).await;
    let expected =
        [("gen_ai.tool.call.arguments", r#"{"id":"A"}"#), ("gen_ai.tool.call.result", "hidden")];
    assert_attributes(spans.last().unwrap(), &expected);
}
