//! Documents as people save them.

use std::fs;

use modis_tools::http::OpenApi;
use serde_json::json;

use crate::support::{arguments_of, names, registry_of, schema_of};

const SHOP: &str = include_str!("shop.yaml");

#[test]
fn yaml_keeps_its_text_or_says_that_it_is_not_utf8() {
    let utf16 = format!("\u{feff}{SHOP}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1: Vec<u8> = SHOP.chars().map(|c| u8::try_from(c).unwrap()).collect();
    let windows = format!("\u{feff}---\n{SHOP}").replace('\n', "\r\n").into_bytes();
    let directory = tempfile::tempdir().unwrap();
    for bytes in [SHOP.as_bytes().to_vec(), utf16, windows] {
        let path = directory.path().join("openapi");
        fs::write(&path, bytes).unwrap();
        let registry = registry_of(OpenApi::from_file(&path).unwrap());
        let country = json!({"type": "string", "enum": ["NO", "SE", "007", "2024-01-31"]});
        let properties = json!({"country": country, "origin": country});
        let expected = json!({"type": "object", "properties": properties, "required": ["country"]});
        assert_eq!(schema_of(&registry, "listOrders"), &expected);
        assert_eq!(registry.definitions()[0].description(), "List the café's orders.");
    }
    let path = directory.path().join("latin1");
    fs::write(&path, latin1).unwrap();
    assert!(OpenApi::from_file(&path).unwrap_err().to_string().contains("not valid UTF-8"));
}

#[test]
fn what_is_not_openapi_3_is_named() {
    for (text, words) in [
        (" \n", "it is empty"),
        ("<!doctype html>", "HTML"),
        ("{\"openapi\": \"3.1.0\",\n", "line 2"),
        ("openapi: 3.1.0\npaths: [", "invalid YAML"),
        ("// shop\n{}", "invalid JSON"),
        ("swagger: '1.2'", "Swagger 2"),
        ("openapi: 4.0", "OpenAPI 4.0"),
        ("name: shop", "no `openapi` field"),
        ("openapi: 3.1.0\nwebhooks: {}", "no `paths`"),
        (&"[".repeat(100_000), "invalid YAML"),
    ] {
        let error = OpenApi::from_text(text).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
    assert!(
        OpenApi::from_file("absent.yaml").unwrap_err().to_string().starts_with("absent.yaml: ")
    );
}

#[test]
fn references_reach_the_files_beside_a_document_and_no_others() {
    let directory = tempfile::tempdir().unwrap();
    fs::create_dir_all(directory.path().join("api/parts")).unwrap();
    let posting = |reference| {
        let content = json!({"application/json": {"schema": {"$ref": reference}}});
        json!({"post": {"requestBody": {"content": content}}})
    };
    let main = json!({
        "openapi": "3.1.0",
        "paths": {"/pets": {"$ref": "parts/pets.json"}, "/outside": posting("../private.yaml")},
        "components": {"schemas": {"Name": {"type": "string"}}},
    });
    let pet = "Pet: {properties: {mother: {$ref: '#/Pet'}, name: {$ref: '../main.json#/components/schemas/Name'}}}";
    for (path, text) in [
        ("api/main.json", main.to_string()),
        ("api/parts/pets.json", posting("./pet%20types.yaml#/Pet").to_string()),
        ("api/parts/pet types.yaml", pet.into()),
        ("private.yaml", "description: private".into()),
    ] {
        fs::write(directory.path().join(path), text).unwrap();
    }
    let api = OpenApi::from_file(directory.path().join("api/main.json")).unwrap();
    let api = api.with_base_url("https://api.example");
    let imported = api.import().unwrap();
    assert_eq!(names(&imported), ["post_pets"]);
    assert!(imported.skipped()[0].reason().contains("not a file in or below"));
    let registry = registry_of(api.allow_operation("post_pets"));
    assert_eq!(arguments_of(&registry, "post_pets"), ["mother", "name"]);
    assert_eq!(schema_of(&registry, "post_pets")["$defs"]["Name"], json!({"type": "string"}));
}
