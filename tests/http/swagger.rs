//! Swagger 2.0 documents.

use modis_tools::http::OpenApi;
use modis_tools_tests::call;
use serde_json::{Value, json};

use crate::support::{
    arguments_of, assert_refused, echo, json_of, registry_of, reversed, schema_of,
};

async fn swagger(paths: Value) -> OpenApi {
    let document = json!({
        "swagger": "2.0",
        "host": echo().await.trim_start_matches("http://"),
        "basePath": "/v2",
        "schemes": ["http"],
        "produces": ["application/xml", "application/json"],
        "securityDefinitions": {"login": {"type": "basic"}},
        "security": [{"login": []}],
        "parameters": {"Pet": {"in": "body", "name": "pet", "required": true, "schema": {"$ref": "#/definitions/Pet"}}},
        "definitions": {"Pet": {"required": ["name"], "properties": {"name": {"type": "string", "x-nullable": true}}}},
        "paths": paths,
    });
    OpenApi::from_value(&document).unwrap()
}

#[tokio::test]
async fn the_server_the_credential_and_the_body_are_found() {
    let id = json!({"in": "path", "name": "id", "type": "integer"});
    let put = json!({"operationId": "put", "parameters": [{"$ref": "#/parameters/Pet"}]});
    let api = swagger(json!({"/pets/{id}": {"parameters": [id], "put": put}})).await;
    let registry = registry_of(api.with_credential("login", "ann:sesame"));
    assert_eq!(arguments_of(&registry, "put"), ["id", "name"]);
    let seen = json_of(call(&registry, "put", json!({"id": 7, "name": null})).await);
    assert_eq!([&seen["target"], &seen["body"]], ["/v2/pets/7", r#"{"name":null}"#]);
    assert_eq!(seen["reversed"]["authorization"], reversed("Basic YW5uOnNlc2FtZQ=="));
    assert_eq!(seen["headers"]["content-type"], "application/json");
    assert!(seen["headers"]["accept"].as_str().unwrap().starts_with("application/json"));
    assert_refused(&call(&registry, "put", json!({"id": "seven", "name": "Rex"})).await, "id");
}

#[tokio::test]
async fn lists_follow_their_collection_format() {
    for (format, expected) in [
        (json!(null), "a=x,y"),
        (json!("multi"), "a=x&a=y"),
        (json!("ssv"), "a=x%20y"),
        (json!("tsv"), "a=x%09y"),
        (json!("pipes"), "a=x%7Cy"),
    ] {
        for (place, key) in [("query", "target"), ("formData", "body")] {
            let mut list =
                json!({"in": place, "name": "a", "type": "array", "items": {"type": "string"}});
            format.as_str().into_iter().for_each(|format| list["collectionFormat"] = format.into());
            let registry =
                registry_of(swagger(json!({"/": {"post": {"parameters": [list]}}})).await);
            let seen = json_of(call(&registry, "post", json!({"a": ["x", "y"]})).await);
            assert!(seen[key].as_str().unwrap().ends_with(expected), "{seen}");
        }
    }
}

#[tokio::test]
async fn a_form_with_a_file_is_multipart() {
    let fields = json!([
        {"in": "formData", "name": "photo", "type": "file", "required": true},
        {"in": "formData", "name": "title", "type": "string"},
    ]);
    let registry = registry_of(swagger(json!({"/": {"post": {"parameters": fields}}})).await);
    let arguments = json!({"photo": {"filename": "a.txt", "text": "Rex"}, "title": "Dog"});
    let seen = json_of(call(&registry, "post", arguments).await);
    assert!(seen["body"].as_str().unwrap().contains(r#"name="photo"; filename="a.txt""#), "{seen}");
    assert_refused(&call(&registry, "post", json!({"title": "Dog"})).await, "photo");
}

#[tokio::test]
async fn a_model_need_not_give_the_token_that_the_host_sends() {
    let token = |description| json!({"parameters": [{"in": "query", "name": "token", "required": true, "type": "string", "description": description}]});
    let api = swagger(
        json!({"/": {"get": token("Authentication token."), "put": token("From the e-mail.")}}),
    )
    .await;
    assert_eq!(schema_of(&registry_of(api.clone()), "get")["required"], json!(["token"]));
    let registry = registry_of(api.with_credential("login", "ann:sesame"));
    assert!(schema_of(&registry, "get")["required"].is_null());
    assert_eq!(schema_of(&registry, "put")["required"], json!(["token"]));
}

#[tokio::test]
async fn one_odd_operation_costs_no_other() {
    let odd = json!({"get": {"parameters": [{"$ref": "#/nothing"}]}, "put": {"parameters": 1}, "post": 2, "delete": {}});
    let imported = swagger(json!({"/a": odd, "/b": {"$ref": "#/nothing"}})).await.import().unwrap();
    assert_eq!((imported.tools().len(), imported.skipped().len()), (1, 4));
}
