//! What a model is shown of a document's schemas, and what its calls are held to.

use modis_tools::ToolRegistry;
use modis_tools::http::OpenApi;
use modis_tools_tests::call;
use serde_json::{Map, Value, json};

use crate::support::{arguments_of, assert_refused, component, document, echo, json_body, json_of};
use crate::support::{registry_of, schema_of};

/// The tool `post`, whose body is the component `Root`.
async fn api(schemas: Value) -> OpenApi {
    let paths = json!({"/": {"post": {"requestBody": json_body(component("Root"))}}});
    document(json!({"paths": paths, "components": {"schemas": schemas}}))
        .with_base_url(echo().await)
}

async fn sent(registry: &ToolRegistry, arguments: &Value) -> Value {
    let seen = json_of(call(registry, "post", arguments).await);
    serde_json::from_str(seen["body"].as_str().unwrap()).unwrap()
}

#[tokio::test]
async fn cycles_are_checked_to_any_depth() {
    let schemas = json!({
        "Root": {"properties": {"size": {"type": "integer"}, "owner": component("Owner")}},
        "Owner": {"required": ["roots"], "properties": {"roots": {"type": "array", "items": component("Root")}}},
        "Unused": {"type": "string"},
    });
    let registry = registry_of(api(schemas).await);
    assert!(schema_of(&registry, "post")["$defs"].get("Unused").is_none());
    let nested =
        |size: Value| json!({"owner": {"roots": [{"owner": {"roots": [{"size": size}]}}]}});
    assert_eq!(sent(&registry, &nested(json!(1))).await, nested(json!(1)));
    assert_refused(&call(&registry, "post", nested(json!("big"))).await, "size");
}

#[tokio::test]
async fn read_only_properties_are_neither_shown_nor_required() {
    let schemas = json!({
        "Id": {"type": "integer", "readOnly": true},
        "Base": {"properties": {"id": component("Id"), "created": {"readOnly": true}, "name": {}}},
        "Root": {"allOf": [
            component("Base"),
            {"required": ["id", "created", "name"], "properties": {"readOnly": {"writeOnly": true}}},
        ]},
    });
    let registry = registry_of(api(schemas).await);
    assert_eq!(arguments_of(&registry, "post"), ["name", "readOnly"]);
    assert_eq!(schema_of(&registry, "post")["required"], json!(["name"]));
}

#[tokio::test]
async fn openapis_own_spellings_become_json_schema() {
    let cases = [
        (json!({"type": "string", "nullable": true}), json!({"type": ["string", "null"]})),
        (json!({"enum": ["a"], "nullable": true}), json!({"enum": ["a", null]})),
        (json!({"minimum": 0, "exclusiveMinimum": true}), json!({"exclusiveMinimum": 0})),
        (json!({"maximum": "9", "exclusiveMaximum": false}), json!({"maximum": 9})),
        (
            json!({"type": "string", "enum": [1, true]}),
            json!({"type": "string", "enum": ["1", "true"]}),
        ),
        (
            json!({"type": "array", "enum": ["a"], "items": {"type": "string"}}),
            json!({"type": "array", "items": {"type": "string", "enum": ["a"]}}),
        ),
        (json!({"pattern": "/^a+$/"}), json!({"pattern": "^a+$"})),
        (json!({"pattern": "/^a+$/i"}), json!({})),
        (json!({"type": "file", "required": true, "xml": {}, "x-a": 1, "title": "A"}), json!({})),
        (
            json!({"example": "a", "default": {"$ref": 1}}),
            json!({"examples": ["a"], "default": {"$ref": 1}}),
        ),
    ];
    for (written, expected) in cases {
        let registry = registry_of(api(json!({"Root": {"properties": {"p": written}}})).await);
        assert_eq!(schema_of(&registry, "post")["properties"]["p"], expected);
    }
}

#[tokio::test]
async fn what_the_server_takes_is_not_refused() {
    let schemas = json!({
        "Cat": {"type": "object", "properties": {"kind": {}, "lives": {}}},
        "Dog": {"type": "object", "properties": {"kind": {}, "tricks": {}}},
        "Base": {"properties": {"kind": {}}, "discriminator": {"propertyName": "kind"}},
        "Root": {"properties": {
            "either": {"oneOf": [component("Cat"), component("Dog")]},
            "maybe": {"allOf": [component("Cat")], "nullable": true},
            "subtype": component("Base"),
            "word": {"type": "string", "pattern": "^[\\p{javaLowerCase}]+$"},
        }},
    });
    let arguments = json!({
        "either": {"kind": "cat"}, "maybe": null, "subtype": {"kind": "cat", "lives": 9}, "word": "a",
    });
    assert_eq!(sent(&registry_of(api(schemas).await), &arguments).await, arguments);
}

#[tokio::test]
async fn null_for_a_key_that_is_not_listed_is_left_out_unless_it_is_a_slip() {
    let picture = json!({"required": ["source"], "properties": {"source": {"type": "string"}}});
    let closed = json!({"properties": {"source": {}}, "additionalProperties": false});
    let part = json!({"oneOf": [{"type": "string"}, picture]});
    let schemas = json!({"Root": {"properties": {"part": part, "closed": closed}}});
    let registry = registry_of(api(schemas).await);
    let arguments = json!({"part": {"source": "a", "file_id": null}});
    assert_eq!(sent(&registry, &arguments).await, json!({"part": {"source": "a"}}));
    for (arguments, key) in [
        (json!({"part": {"source": "a", "file_id": "b"}}), "file_id"),
        (json!({"closed": {"file_id": null}}), "file_id"),
        (json!({"prat": null}), "prat"),
    ] {
        assert_refused(&call(&registry, "post", arguments).await, key);
    }
}

#[tokio::test]
async fn a_huge_graph_is_outlined_beyond_the_budget_and_still_callable() {
    let node = |n: usize| {
        let [left, right] =
            [2 * n + 1, 2 * n + 2].map(|next| component(&format!("N{}", next % 3_000)));
        json!({"type": "object", "properties": {"left": left, "right": right, "size": {"type": "integer"}}})
    };
    let mut schemas: Map<_, _> = (0..3_000).map(|n| (format!("N{n}"), node(n))).collect();
    schemas.insert("Root".into(), node(0));
    let api = api(schemas.into()).await.with_max_schema_bytes(4_000);
    assert_eq!(api.import().unwrap().abridged(), ["post"]);

    let registry = registry_of(api);
    let shown = schema_of(&registry, "post").to_string();
    assert!(shown.len() < 5_000 && shown.contains("Fields: left, right, size"), "{shown}");
    let deep = (0..20).fold(json!({"size": 1}), |inner, _| json!({"left": inner}));
    assert_eq!(sent(&registry, &deep).await, deep);
    assert_refused(&call(&registry, "post", json!({"right": {"size": "big"}})).await, "size");
}

#[tokio::test]
async fn an_unquoted_value_of_a_string_keeps_its_spelling() {
    let yaml = "
openapi: 3.0.3
paths:
  /:
    post:
      requestBody:
        content:
          application/json:
            schema:
              properties:
                version: {enum: [2.9, 2.10, +1, 1e3, latest], default: 2.10, type: string}
                others: {type: array, items: {type: string, enum: [3.20]}}
                ratio: {type: number, enum: [2.10]}
";
    let registry = registry_of(OpenApi::from_text(yaml).unwrap().with_base_url(echo().await));
    let version = &schema_of(&registry, "post")["properties"]["version"];
    assert_eq!(version["enum"], json!(["2.9", "2.10", "+1", "1e3", "latest"]));
    assert_eq!(version["default"], "2.10");
    let arguments = json!({"version": "2.10", "others": ["3.20"], "ratio": 2.1});
    assert_eq!(sent(&registry, &arguments).await, arguments);
}
