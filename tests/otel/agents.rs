//! A run's spans: the agent's, around its requests and calls.

use axum::Json;
use axum::routing::post;
use modis_tools::agent::{Agent, Provider, ScriptedModel};
use modis_tools::{Dialect, ToolRegistry};
use opentelemetry::trace::SpanKind;
use opentelemetry_sdk::trace::SpanData;
use serde_json::{Value, json};

use crate::tools::registry;
use crate::{assert_attributes, attribute, spans_of};

/// Calls the tool, and then answers.
async fn complete(Json(request): Json<Value>) -> Json<Value> {
    let function = json!({ "name": "orders_lookup", "arguments": r#"{"id":"secret-1"}"# });
    let call = json!({ "id": "call_7", "type": "function", "function": function });
    let (message, reason) =
        match request["messages"].as_array().unwrap().last().unwrap()["role"] == "tool" {
            false => (json!({ "role": "assistant", "tool_calls": [call] }), "tool_calls"),
            true => (json!({ "role": "assistant", "content": "The secret is paid." }), "stop"),
        };
    Json(json!({
        "id": "reply_1",
        "model": "small-1",
        "choices": [{ "message": message, "finish_reason": reason }],
        "usage": { "prompt_tokens": 10, "completion_tokens": 3 },
    }))
}

async fn spans_of_run(name: &str, registry: &ToolRegistry) -> Vec<SpanData> {
    let url = modis_tools_tests::serve(axum::Router::new().fallback(post(complete))).await;
    let model = Provider::new(Dialect::OpenAiChat, "small").with_base_url(url);
    let agent = Agent::new("clerk", "Helps.").with_tools_named(["orders.*"]);
    let agent = agent.with_model(model.with_api_key("secret-key"));
    spans_of(name, async { agent.run("Is my secret paid?", registry).await.unwrap() }).await
}

#[tokio::test]
async fn a_run_holds_its_requests_and_calls_and_no_content() {
    let spans = spans_of_run("run", &registry()).await;
    let [request, _, call, last_request, run] = &spans[..] else { panic!("{spans:#?}") };
    for (span, name, kind) in [
        (request, "chat small", SpanKind::Client),
        (call, "execute_tool orders.lookup", SpanKind::Internal),
        (last_request, "chat small", SpanKind::Client),
    ] {
        assert_eq!((&*span.name, &span.span_kind), (name, &kind));
        assert_eq!(span.parent_span_id, run.span_context.span_id());
    }
    assert_eq!(run.name, "invoke_agent clerk");
    let of_request = [
        ("gen_ai.operation.name", "chat"),
        ("gen_ai.request.model", "small"),
        ("gen_ai.response.model", "small-1"),
        ("gen_ai.response.id", "reply_1"),
        ("gen_ai.usage.input_tokens", "10"),
        ("server.address", "127.0.0.1"),
    ];
    assert_attributes(request, &of_request);
    assert!(attribute(request, "gen_ai.provider.name").is_some());
    assert_attributes(call, &[("gen_ai.tool.call.id", "call_7")]);
    assert_attributes(run, &[("gen_ai.agent.name", "clerk"), ("gen_ai.usage.output_tokens", "6")]);
    assert!(!format!("{spans:?}").contains("secret"));
}

#[tokio::test]
async fn messages_are_recorded_on_request_and_the_key_never() {
    let mut registry = registry();
    registry.set_trace_content(true);
    let spans = spans_of_run("run with content", &registry).await;
    for span in &spans[spans.len() - 2..] {
        assert!(attribute(span, "gen_ai.input.messages").unwrap().contains("Is my secret paid?"));
        assert!(attribute(span, "gen_ai.output.messages").unwrap().contains("The secret is paid."));
    }
    assert!(!format!("{spans:?}").contains("secret-key"));
}

#[tokio::test]
async fn a_sub_agents_span_is_inside_the_call_that_started_it() {
    let helper = Agent::new("helper", "Helps.").with_model(ScriptedModel::new().says("Done."));
    let model = ScriptedModel::new().calls("task", json!({ "agent": "helper", "prompt": "Go." }));
    let lead = Agent::new("lead", "Leads.").with_model(model.says("Done.")).with_team([helper]);
    let spans = spans_of("team", async { lead.run("Go.", &registry()).await.unwrap() }).await;
    let named = |name| spans.iter().find(|span| span.name == name).unwrap();
    let call = named("execute_tool task").span_context.span_id();
    assert_eq!(named("invoke_agent helper").parent_span_id, call);
}
