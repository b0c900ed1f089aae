//! A server that describes the request it got, and short ways to make tools that call it.

use axum::extract::Request;
use axum::{Json, Router};
use modis_tools::http::{HttpToolBuilder, ImportedApi, OpenApi};
use modis_tools::{Dialect, ErrorKind, Tool, ToolRegistry, ToolResult};
use modis_tools_tests::{call, serve};
use serde_json::{Map, Value, json};

/// Starts a server that answers with `{method, target, headers, body}`. A header's value is given
/// backwards too, under `reversed`, so that a test can see a secret which the tool hides.
pub(crate) async fn echo() -> String {
    serve(Router::new().fallback(describe)).await
}

pub(crate) async fn describe(request: Request) -> Json<Value> {
    let (head, body) = request.into_parts();
    let body = axum::body::to_bytes(body, usize::MAX).await.unwrap();
    let headers = |show: fn(&str) -> String| -> Map<String, Value> {
        let shown = |value: &[u8]| show(&String::from_utf8_lossy(value)).into();
        head.headers
            .iter()
            .map(|(name, value)| (name.to_string(), shown(value.as_bytes())))
            .collect()
    };
    Json(json!({
        "method": head.method.as_str(),
        "target": head.uri.to_string(),
        "headers": headers(str::to_owned),
        "reversed": headers(reversed),
        "body": String::from_utf8_lossy(&body),
    }))
}

pub(crate) fn reversed(text: &str) -> String {
    text.chars().rev().collect()
}

/// Builds a tool and calls it once.
pub(crate) async fn run(tool: HttpToolBuilder, arguments: Value) -> ToolResult {
    let mut registry = ToolRegistry::new();
    registry.register(tool.build().unwrap()).unwrap();
    call(&registry, registry.names()[0], arguments).await
}

/// The JSON of a result that must have succeeded.
#[track_caller]
pub(crate) fn json_of(result: ToolResult) -> Value {
    assert!(result.is_ok(), "{}", result.content());
    serde_json::from_str(result.content()).unwrap()
}

#[track_caller]
pub(crate) fn assert_refused(result: &ToolResult, words: &str) {
    let kind = result.error().map(|error| error.kind());
    assert_eq!(kind, Some(&ErrorKind::InvalidArguments), "{}", result.content());
    assert!(result.content().contains(words), "{}", result.content());
}

/// A document with these top-level fields, and a server that is never called.
pub(crate) fn document(mut fields: Value) -> OpenApi {
    fields["openapi"] = "3.0.3".into();
    if fields.get("servers").is_none() {
        fields["servers"] = json!([{"url": "https://api.example"}]);
    }
    OpenApi::from_value(&fields).unwrap()
}

/// A registry of all of a document's operations, each of which every dialect must take.
#[track_caller]
pub(crate) fn registry_of(api: OpenApi) -> ToolRegistry {
    let imported = api.import().unwrap();
    assert_eq!(imported.skipped(), []);
    let mut registry = ToolRegistry::new();
    registry.include(imported).unwrap();
    use Dialect::{Anthropic, Gemini, Mcp, OpenAiChat, OpenAiResponses, Text};
    for dialect in [OpenAiChat, OpenAiResponses, Anthropic, Gemini, Mcp, Text] {
        registry.definitions_for(dialect).unwrap();
    }
    registry
}

pub(crate) fn names(api: &ImportedApi) -> Vec<&str> {
    api.tools().iter().map(|tool| tool.definition().name()).collect()
}

pub(crate) fn schema_of<'a>(registry: &'a ToolRegistry, name: &str) -> &'a Value {
    registry.get(name).unwrap().definition().parameters()
}

/// The names of a tool's arguments, sorted.
pub(crate) fn arguments_of<'a>(registry: &'a ToolRegistry, name: &str) -> Vec<&'a str> {
    let properties = schema_of(registry, name)["properties"].as_object().unwrap();
    let mut names: Vec<_> = properties.keys().map(String::as_str).collect();
    names.sort_unstable();
    names
}

/// A required JSON request body.
pub(crate) fn json_body(schema: Value) -> Value {
    json!({"required": true, "content": {"application/json": {"schema": schema}}})
}

pub(crate) fn component(name: &str) -> Value {
    json!({"$ref": format!("#/components/schemas/{name}")})
}
