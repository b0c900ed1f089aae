//! A real FastAPI app, called through the document that it produced.

use std::process::Stdio;

use modis_tools::ToolRegistry;
use modis_tools::http::{HttpOptions, OpenApi};
use modis_tools_tests::{call, peer};
use serde_json::json;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

use crate::support::{assert_refused, json_of, registry_of};

/// The app, which ends when it is dropped, and its URL.
async fn start() -> (Child, String) {
    let mut app = Command::new(peer("fastapi/bin/python"))
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/http/fastapi_app.py"))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .unwrap();
    let port = BufReader::new(app.stdout.take().unwrap()).lines().next_line().await.unwrap();
    (app, format!("http://127.0.0.1:{}", port.expect("the app failed to start")))
}

async fn import(url: String) -> ToolRegistry {
    let api = OpenApi::fetch(&url, &HttpOptions::new()).await.unwrap();
    registry_of(
        api.with_credential("HTTPBearer", "the-token").with_credential("APIKeyQuery", "the key+"),
    )
}

#[tokio::test]
async fn items_are_created_read_and_deleted() {
    let (_app, url) = start().await;
    let shop = import(url + "/openapi.json").await;
    let item = json!({
        "name": "Dune",
        "price": 9.5,
        "note": null,
        "category": {"name": "Books", "children": [{"name": "Fiction", "children": []}]},
        "details": {"kind": "book", "pages": 412},
    });
    assert_eq!(json_of(call(&shop, "create_item", &item).await), json!({"id": 1}));
    assert_eq!(json_of(call(&shop, "get_item", json!({"item_id": "1"})).await), item);
    let moved = call(&shop, "move_item", json!({"item_id": 1, "body": {"item_id": 2}})).await;
    assert_eq!(json_of(moved), json!([1, 2]));
    assert_eq!(call(&shop, "delete_item", json!({"item_id": 1})).await.content(), "HTTP 204");
    let gone = call(&shop, "get_item", json!({"item_id": 1})).await;
    assert_eq!(gone.error().unwrap().message(), r#"HTTP 404: {"detail":"no such item"}"#);

    let mut free = item;
    free["price"] = 0.into();
    assert_refused(&call(&shop, "create_item", free).await, "price");
}

#[tokio::test]
async fn the_app_reads_parameters_forms_files_and_credentials() {
    let (_app, url) = start().await;
    let shop = import(format!("{url}/openapi.yaml")).await;
    let as_json = import(format!("{url}/openapi.json")).await;
    assert_eq!(json!(shop.definitions()), json!(as_json.definitions()));

    let search = json!({
        "shelf": "sci fi?", "tags": ["a&b", "é"], "in_stock": true, "x-trace": "t 1", "theme": "a/+%==",
    });
    let form = json!({"email": "a+b@example.com", "topics": ["x y", "z"]});
    let files = json!({
        "title": "Menu", "pages": [{"filename": "é \"1\".txt", "text": "hi"}], "cover": {"base64": "AP8="},
    });
    let typed = json!({"files": [
        {"filename": "a.CSV", "text": "a,b"},
        {"filename": "a.json", "base64": "e30="},
        {"filename": "misnamed.csv", "base64": "iVBORw0KGgoA"},
        {"filename": "csv", "text": "a,b"},
    ]});
    for (name, arguments, expected) in [
        ("file_types", typed, json!(["text/csv", "application/json", "image/png", "text/plain"])),
        ("search", search, json!(["sci fi?", ["a&b", "é"], true, 10, "t 1", "a/+%=="])),
        ("subscribe", form, json!(["a+b@example.com", ["x y", "z"]])),
        ("upload", files, json!(["Menu", ["é _1_.txt", "6869"], ["cover", "00ff"]])),
        ("account", json!({}), json!(true)),
    ] {
        assert_eq!(json_of(call(&shop, name, arguments).await), expected);
    }
    assert_eq!(call(&shop, "logo", json!({})).await.parts()[0].mime_type(), "image/png");
}
