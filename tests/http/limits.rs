//! Each limit at its edge, and just past it.

use std::time::Duration;

use axum::Router;
use axum::extract::Path;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect};
use axum::routing::get;
use modis_tools::http::{HttpOptions, ImportedApi, OpenApi, http_tool};
use modis_tools::{Tool, ToolResult};
use modis_tools_tests::serve;
use serde_json::{Map, Value, json};

use crate::support::{
    arguments_of, component, document, echo, json_body, json_of, names, registry_of, run, schema_of,
};

const EMPTY_API: &str = r#"{"openapi": "3.1.0", "paths": {}}"#;

/// Calls a server's one route, `/{n}`.
async fn get_n(route: axum::routing::MethodRouter, n: usize) -> ToolResult {
    let url = serve(Router::new().route("/{n}", route)).await;
    run(http_tool("t", "", "GET", format!("{url}/{n}")), json!({})).await
}

fn posting(schema: Value, schemas: Map<String, Value>) -> OpenApi {
    let paths = json!({"/": {"post": {"requestBody": json_body(schema)}}});
    document(json!({"paths": paths, "components": {"schemas": schemas}}))
}

fn fault(api: &ImportedApi) -> &str {
    api.skipped().first().map_or("", |operation| operation.reason())
}

#[test]
fn a_call_has_30_seconds() {
    let tool = http_tool("t", "", "GET", "https://api.example").build().unwrap();
    assert_eq!(tool.definition().timeout(), Some(Duration::from_secs(30)));
}

#[tokio::test]
async fn a_reply_takes_10_mib() {
    let route = || get(async |Path(n): Path<usize>| [&b"%PDF-1.7"[..], &vec![0; n - 8]].concat());
    assert_eq!(get_n(route(), 10 << 20).await.content(), "application/pdf, 10485760 bytes");
    let result = get_n(route(), (10 << 20) + 1).await;
    assert_eq!(result.error().unwrap().kind().as_str(), "response_too_large");
}

#[tokio::test]
async fn an_error_quotes_8000_characters() {
    let route = || get(async |Path(n): Path<usize>| (StatusCode::GONE, "é".repeat(n)));
    for (n, ending) in [(8_000, ""), (8_001, "…")] {
        let expected = format!("HTTP 410: {}{ending}", "é".repeat(8_000));
        assert_eq!(get_n(route(), n).await.error().unwrap().message(), expected);
    }
}

#[tokio::test]
async fn five_redirects_are_followed() {
    let route = || {
        get(async |Path(n): Path<usize>| match n {
            0 => "here".into_response(),
            _ => Redirect::temporary(&format!("/{}", n - 1)).into_response(),
        })
    };
    assert_eq!(get_n(route(), 5).await.content(), "here");
    assert!(get_n(route(), 6).await.content().contains("over 5 redirects"));
}

#[tokio::test]
async fn a_secret_has_six_bytes_or_more() {
    for (key, shown) in [("abcde", "abcde"), ("abcdef", "[redacted]")] {
        let options = HttpOptions::new().with_header("X-Key", key);
        let tool = http_tool("t", "", "GET", echo().await).with_options(options);
        assert_eq!(json_of(run(tool, json!({})).await)["headers"]["x-key"], shown);
    }
}

#[tokio::test]
async fn a_document_takes_64_mib_however_it_comes() {
    let padded = |bytes: usize| EMPTY_API.to_owned() + &" ".repeat(bytes - EMPTY_API.len());
    assert!(OpenApi::from_text(&padded(64 << 20)).is_ok());

    let text = padded((64 << 20) + 1);
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, &text).unwrap();
    for error in [OpenApi::from_text(&text), OpenApi::from_file(&file)].map(Result::unwrap_err) {
        assert!(error.to_string().ends_with("the document is over 64 MiB"), "{error}");
    }
    let body = axum::body::Bytes::from(text);
    let url = serve(Router::new().fallback(move || async move { body })).await;
    let error = OpenApi::fetch(&url, &HttpOptions::new()).await.unwrap_err();
    assert!(error.to_string().ends_with("the limit of 67108864 bytes"), "{error}");
}

#[test]
fn yaml_has_64_levels_and_json_127() {
    let lists = |levels: usize| "[".repeat(levels - 1) + &"]".repeat(levels - 1);
    let yaml = |levels| format!("openapi: 3.1.0\npaths: {{}}\nx: {}", lists(levels));
    let json = |levels| format!(r#"{{"openapi": "3.1.0", "paths": {{}}, "x": {}}}"#, lists(levels));
    for (fits, beyond, words) in
        [(yaml(64), yaml(65), "depth"), (json(127), json(128), "recursion")]
    {
        assert_eq!(OpenApi::from_text(&fits).err(), None);
        let error = OpenApi::from_text(&beyond).unwrap_err().to_string();
        assert!(error.to_lowercase().contains(words), "{error}");
    }
}

#[test]
fn a_schema_has_64_levels() {
    let nested = |levels| (1..levels).fold(json!({}), |items, _| json!({"items": items}));
    assert_eq!(fault(&posting(nested(64), Map::new()).import().unwrap()), "");
    let beyond = posting(nested(65), Map::new()).import().unwrap();
    assert_eq!(fault(&beyond), "a schema is nested over 64 levels deep");
}

#[test]
fn a_reference_takes_32_steps() {
    let chained = |steps: usize| {
        let to = |n: usize| json!({"$ref": format!("#/components/parameters/p{n}")});
        let mut parameters: Map<_, _> = (1..steps).map(|n| (format!("p{n}"), to(n + 1))).collect();
        parameters.insert(format!("p{steps}"), json!({"name": "q", "in": "query"}));
        let paths = json!({"/": {"get": {"parameters": [to(1)]}}});
        document(json!({"paths": paths, "components": {"parameters": parameters}}))
    };
    assert_eq!(arguments_of(&registry_of(chained(32)), "get"), ["q"]);
    assert!(fault(&chained(33).import().unwrap()).ends_with("takes over 32 steps"));
}

#[test]
fn a_body_of_64_parts_is_spread_and_one_of_more_is_one_argument() {
    let arguments = |parts: usize| {
        let part = |n| json!({"properties": {format!("f{n}"): {"type": "string"}}});
        let schema = json!({"type": "object", "allOf": (1..parts).map(part).collect::<Value>()});
        arguments_of(&registry_of(posting(schema, Map::new())), "post").len()
    };
    assert_eq!([64, 65].map(arguments), [63, 1]);
}

#[test]
fn read_only_is_sought_through_64_references() {
    let arguments = |parts: usize| {
        let to = |n: usize| component(&format!("S{n}"));
        let mut schemas: Map<_, _> = (1..parts).map(|n| (format!("S{n}"), to(n + 1))).collect();
        schemas.insert(format!("S{parts}"), json!({"type": "string", "readOnly": true}));
        let schema = json!({"type": "object", "properties": {"id": to(1), "name": {}}});
        let api = posting(schema, schemas).with_max_schema_bytes(0);
        arguments_of(&registry_of(api), "post").join(" ")
    };
    assert_eq!([64, 65].map(arguments), ["name", "id name"]);
}

#[test]
fn a_component_beyond_the_budget_is_outlined_in_240_characters() {
    for (chars, ending) in [(240, ""), (241, "…")] {
        let big = json!({"description": "é".repeat(chars), "pattern": "a".repeat(33 << 10)});
        let schema = json!({"type": "object", "properties": {"big": component("Big")}});
        let api = posting(schema, Map::from_iter([("Big".to_owned(), big)]));
        assert_eq!(api.import().unwrap().abridged(), ["post"]);
        let shown = schema_of(&registry_of(api.clone()), "post").to_string();
        assert!(shown.contains(&format!("\"{}{ending}\"", "é".repeat(240))), "{shown}");
        assert!(api.with_max_schema_bytes(34 << 10).import().unwrap().abridged().is_empty());
    }
}

#[test]
fn a_tools_name_is_cut_at_200_bytes_and_an_arguments_at_52() {
    for extra in [0, 1] {
        let parameter = json!({"name": "p".repeat(52 + extra), "in": "query"});
        let operation = json!({"operationId": "t".repeat(200 + extra), "parameters": [parameter]});
        let api = document(json!({"paths": {"/": {"get": operation}}}));
        assert_eq!(names(&api.import().unwrap()), ["t".repeat(200)]);
        assert_eq!(arguments_of(&registry_of(api), &"t".repeat(200)), ["p".repeat(52)]);
    }
}
