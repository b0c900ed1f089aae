//! Requests as real documents describe them.

use modis_tools::ToolRegistry;
use modis_tools::http::OpenApi;
use modis_tools_tests::call;
use serde_json::{Value, json};

use crate::support::{arguments_of, assert_refused, component, document, echo, json_body, json_of};
use crate::support::{registry_of, schema_of};

/// The tool `post`.
async fn tool(operation: Value, schemas: Value) -> ToolRegistry {
    let fields = json!({"paths": {"/": {"post": operation}}, "components": {"schemas": schemas}});
    registry_of(document(fields).with_base_url(echo().await))
}

async fn seen(registry: &ToolRegistry, arguments: Value) -> Value {
    json_of(call(registry, "post", arguments).await)
}

/// Each part of the multipart body that was sent, on one line.
async fn parts(registry: &ToolRegistry, arguments: Value) -> Vec<String> {
    let seen = seen(registry, arguments).await;
    let body = seen["body"].as_str().unwrap();
    let parts =
        body.split(body.lines().next().unwrap()).filter_map(|part| part.split_once(" name="));
    parts.map(|(_, part)| part.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

fn multipart(properties: Value, encoding: Value) -> Value {
    let content = json!({"schema": {"properties": properties}, "encoding": encoding});
    json!({"requestBody": {"content": {"multipart/form-data": content}}})
}

fn binary() -> Value {
    json!({"type": "string", "format": "binary"})
}

#[tokio::test]
async fn a_read_only_id_that_is_required_can_be_sent_or_left_out() {
    let schemas = json!({
        "Base": {"properties": {"id": {"type": "string", "readOnly": true}, "kind": {}}},
        "Own": {"properties": {"id": {"readOnly": true}}, "required": ["id"]},
    });
    let service = json!({"allOf": [component("Base"), {"required": ["id"]}]});
    let body = json_body(json!({"properties": {"service": service, "team": component("Own")}}));
    let registry = tool(json!({"requestBody": body}), schemas).await;
    for arguments in
        [json!({"service": {"id": "P1", "kind": 1}, "team": {"id": 2}}), json!({"service": {}})]
    {
        let sent = seen(&registry, arguments.clone()).await;
        assert_eq!(sent["body"].as_str().unwrap().parse::<Value>().unwrap(), arguments);
    }
}

#[tokio::test]
async fn properties_and_other_lists_may_be_references() {
    let schemas = json!({
        "Fields": {"size": {"enum": component("Sizes")}}, "Sizes": ["S", "L"], "Needed": ["size"],
        "Shared": [{"in": "query", "name": "page"}],
    });
    let body =
        json_body(json!({"properties": component("Fields"), "required": component("Needed")}));
    let registry =
        tool(json!({"requestBody": body, "parameters": component("Shared")}), schemas).await;
    assert_eq!(arguments_of(&registry, "post"), ["page", "size"]);
    assert_eq!(schema_of(&registry, "post")["required"], json!(["size"]));
    assert_refused(&call(&registry, "post", json!({"size": "M"})).await, "size");
}

#[tokio::test]
async fn a_field_that_only_an_example_has_is_accepted() {
    for required in [json!([]), json!(["to"])] {
        let content = json!({"schema": component("Call"), "examples": {"a": {"value": {"to": 1, "beep": true, "id": 2}}}});
        let schemas = json!({"Call": {"properties": {"to": {}, "id": {"readOnly": true}}, "required": required}});
        let registry =
            tool(json!({"requestBody": {"content": {"application/json": content}}}), schemas).await;
        let wrapped = |fields| if required == json!([]) { fields } else { json!({"body": fields}) };
        let sent = seen(&registry, wrapped(json!({"beep": true, "id": 2, "to": 1}))).await;
        assert_eq!(sent["body"], r#"{"beep":true,"id":2,"to":1}"#);
        assert_refused(&call(&registry, "post", wrapped(json!({"to": 1, "bep": 1}))).await, "bep");
    }
}

#[tokio::test]
async fn a_patch_of_fields_is_sent_as_a_merge() {
    let mut content = json!({});
    for kind in ["json-patch+json", "merge-patch+json", "strategic-merge-patch+json"] {
        let media_type = format!("application/{kind}");
        content[&media_type] = json!({"schema": {"type": "object"}});
        let registry = tool(json!({"requestBody": {"content": content}}), json!({})).await;
        let sent = seen(&registry, json!({"body": {"replicas": 2}})).await;
        assert_eq!(sent["headers"]["content-type"], media_type);
        assert!(schema_of(&registry, "post").to_string().contains(&media_type));
    }
}

#[tokio::test]
async fn objects_in_a_multipart_body_follow_their_encoding_and_files_come_last() {
    let object = json!({"type": "object"});
    let fields = json!({"a": binary(), "b": object, "c": object, "d": {"type": "array"}, "e": {}});
    let encoding = json!({
        "c": {"style": "deepObject"}, "d": {"contentType": "application/json"}, "e": {"contentType": "application/sdp"},
    });
    let registry = tool(multipart(fields, encoding), json!({})).await;
    let arguments =
        json!({"a": {"text": "file"}, "b": {"x": 1}, "c": {"x": "1 &"}, "d": [1, 2], "e": "v=0"});
    assert_eq!(
        parts(&registry, arguments).await,
        [
            r#""b" Content-Type: application/json {"x":1}"#,
            r#""c[x]" 1 &"#,
            r#""d" Content-Type: application/json [1,2]"#,
            r#""e" Content-Type: application/sdp v=0"#,
            r#""a"; filename="a" Content-Type: text/plain file"#,
        ]
    );
}

#[tokio::test]
async fn brackets_are_written_where_the_documents_samples_have_them() {
    let files = json!({"oneOf": [binary(), {"type": "array", "items": binary()}]});
    let mut operation =
        multipart(json!({"a": {"type": "object"}, "b": {"type": "array"}, "c": files}), json!({}));
    operation["x-codeSamples"] = json!([{"source": "curl -F a[unit]=days"}]);
    let arguments = json!({"a": {"unit": "days"}, "b": ["x"], "c": [{"text": "file"}]});
    assert_eq!(
        parts(&tool(operation, json!({})).await, arguments).await,
        [r#""a[unit]" days"#, r#""b[]" x"#, r#""c[]"; filename="c" Content-Type: text/plain file"#]
    );
}

#[tokio::test]
async fn a_field_may_take_a_file_or_something_else() {
    let either = json!({"oneOf": [binary(), {"type": "object", "properties": {"id": {}}}]});
    let mut operation = multipart(json!({"a": either}), json!({}));
    let content = &mut operation["requestBody"]["content"];
    content["application/json"] = content["multipart/form-data"].clone();
    let registry = tool(operation, json!({})).await;
    assert!(parts(&registry, json!({"a": {"id": 1}})).await[0].ends_with(r#"json {"id":1}"#));
    assert!(parts(&registry, json!({"a": {"text": "file"}})).await[0].ends_with("plain file"));
}

#[tokio::test]
async fn a_body_with_a_second_form_for_files_can_be_sent_in_either() {
    let mut operation = multipart(json!({"file": binary()}), json!({}));
    let by_link = json!({"schema": {"properties": {"url": {}}, "required": ["url"]}});
    operation["requestBody"]["content"]["application/json"] = by_link;
    operation["requestBody"]["required"] = true.into();
    let registry = tool(operation, json!({})).await;
    let upload = json!({"file": {"text": "words"}});
    assert_eq!(seen(&registry, json!({"url": "a"})).await["body"], r#"{"url":"a"}"#);
    assert!(parts(&registry, json!({"upload": upload})).await[0].ends_with("plain words"));
    assert_refused(
        &call(&registry, "post", json!({"url": "a", "upload": upload})).await,
        "whole body",
    );
}

#[tokio::test]
async fn a_body_that_is_left_out_or_empty_has_a_length() {
    for media_type in
        ["application/json", "application/x-www-form-urlencoded", "multipart/form-data"]
    {
        for required in [false, media_type.ends_with("urlencoded")] {
            let content = json!({media_type: {"schema": {"properties": {"note": {}}}}});
            let registry =
                tool(json!({"requestBody": {"required": required, "content": content}}), json!({}))
                    .await;
            assert_eq!(seen(&registry, json!({})).await["headers"]["content-length"], "0");
        }
    }
}

#[tokio::test]
async fn a_renamed_parameter_keeps_its_meaning() {
    let parameters =
        ["Sent<", "Sent>=", "Sent", "$top", "top"].map(|name| json!({"in": "query", "name": name}));
    let registry = tool(json!({"parameters": parameters}), json!({})).await;
    assert_eq!(
        arguments_of(&registry, "post"),
        ["Sent", "Sent_gte", "Sent_lt", "top", "top_query"]
    );
    assert_eq!(
        schema_of(&registry, "post")["properties"]["top_query"]["description"],
        "Sent as `$top`."
    );
    assert_eq!(seen(&registry, json!({"Sent_lt": "May"})).await["target"], "/?Sent%3C=May");
}

#[test]
fn odd_bounds_and_repeated_keys_cost_nothing() {
    let text = "
openapi: 3.0.0
servers: [{url: 'https://api.example'}]
paths:
  /:
    get:
      summary: One
      summary: Two
      responses: {200: {example: {1.50: a, true: b, null: c}}}
      parameters:
        - {in: query, name: a, schema: {type: integer, minimum: -9223372036854776000, maximum: 99999999999999999999}}
        - {in: query, name: b, schema: {minLength: -1, maxItems: 1e30, multipleOf: 0}}
";
    assert_eq!(arguments_of(&registry_of(OpenApi::from_text(text).unwrap()), "get"), ["a", "b"]);
    let text = r#"{"openapi": "3.0.0", "servers": [{"url": "https://api.example"}], "paths": {"/": {"get":
        {"parameters": [{"in": "query", "name": "a", "schema": {"maximum": 1.79769313486232E+308}}]}}}}"#;
    assert_eq!(arguments_of(&registry_of(OpenApi::from_text(text).unwrap()), "get"), ["a"]);
}
