//! Where `http_tool` puts its arguments.

use modis_tools::Tool;
use modis_tools::http::{BodyFormat, HttpOptions, http_tool};
use serde_json::json;

use crate::support::{assert_refused, echo, json_of, run};

#[tokio::test]
async fn a_get_puts_placeholders_in_the_url_and_the_rest_in_the_query() {
    let url = format!("{}/users/{{user}}/files?v=2&q={{text}}", echo().await);
    let tool = http_tool("t", "", "get", url).with_schema(json!({"type": "object"}));
    let arguments = json!({"skip": null, "tag": ["x", 7], "text": "a&b=c", "user": "zoë k/1?#"});
    let seen = json_of(run(tool, arguments).await);
    assert_eq!(seen["target"], "/users/zo%C3%AB%20k%2F1%3F%23/files?v=2&q=a%26b%3Dc&tag=x&tag=7");
    assert_eq!([&seen["method"], &seen["body"]], ["GET", ""]);
}

#[tokio::test]
async fn a_post_sends_what_is_left_as_json() {
    let tool = http_tool("t", "", "POST", echo().await + "/lists/{id}").with_query(["dry"]);
    let arguments = json!({"done": null, "dry": "yes", "id": "7", "title": "Tea"});
    let seen = json_of(run(tool, arguments).await);
    assert_eq!(seen["target"], "/lists/7?dry=yes");
    assert_eq!(seen["body"], r#"{"done":null,"title":"Tea"}"#);
    assert_eq!(seen["headers"]["content-type"], "application/json");
}

#[tokio::test]
async fn a_form_is_encoded() {
    let tool = http_tool("t", "", "PUT", echo().await).with_body_format(BodyFormat::Form);
    let seen = json_of(run(tool, json!({"a": "1+1&b=2", "b": [true, 2], "c": {"d": 1}})).await);
    assert_eq!(seen["body"], "a=1%2B1%26b%3D2&b=true&b=2&c=%7B%22d%22%3A1%7D");
    assert_eq!(seen["headers"]["content-type"], "application/x-www-form-urlencoded");
}

#[tokio::test]
async fn a_raw_body_is_sent_as_it_is_with_the_hosts_type() {
    let tool = http_tool("t", "", "POST", echo().await)
        .with_body_format(BodyFormat::Raw)
        .with_options(HttpOptions::new().with_header("Content-Type", "text/csv"));
    let seen = json_of(run(tool, json!({"body": "a,${HOME}\n"})).await);
    assert_eq!([&seen["body"], &seen["headers"]["content-type"]], ["a,${HOME}\n", "text/csv"]);
}

#[tokio::test]
async fn a_delete_has_no_body_and_the_default_schema_is_enforced() {
    let tool = http_tool("t", "", "DELETE", echo().await + "/lists/{id}");
    let seen = json_of(run(tool.clone(), json!({"id": 7})).await);
    assert_eq!([&seen["target"], &seen["body"]], ["/lists/7", ""]);
    assert_refused(&run(tool.clone(), json!({})).await, "id");
    assert_refused(&run(tool, json!({"id": "7", "force": true})).await, "force");
}

#[tokio::test]
async fn variables_come_from_the_options_the_environment_or_their_default() {
    let options = HttpOptions::new()
        .with_variable("BASE", echo().await + "\n")
        .with_header("X-Folder", "${CARGO_MANIFEST_DIR}")
        .with_header("X-Region", "${MODIS_TEST_UNSET:-eu}");
    let tool = http_tool("t", "", "GET", "${BASE}/ping").with_options(options);
    let seen = json_of(run(tool, json!({})).await);
    assert_eq!(seen["reversed"]["x-folder"], crate::support::reversed(env!("CARGO_MANIFEST_DIR")));
    assert_eq!(seen["headers"]["x-region"], "eu");
}

#[test]
fn hints_follow_the_method() {
    let hints = |method| {
        let tool = http_tool("t", "", method, "https://api.example").build().unwrap();
        let definition = tool.definition();
        [definition.is_read_only(), definition.is_idempotent(), definition.is_destructive()]
    };
    assert_eq!(hints("GET"), [true, true, false]);
    assert_eq!(hints("POST"), [false, false, false]);
    assert_eq!(hints("DELETE"), [false, true, true]);
}

#[test]
fn a_wrong_setting_is_named_and_no_secret_is_quoted() {
    let get = |url| http_tool("t", "", "GET", url);
    let with_header = |name, value| {
        get("https://api.example").with_options(HttpOptions::new().with_header(name, value))
    };
    let schema = json!({"properties": {"order_id": {"type": "string"}}});
    for (tool, words) in [
        (get("api.example/?key=hunter22"), "must start with http"),
        (get("https://{tenant}.api.example/"), "placeholder in its host"),
        (get("https://api.example{path}"), "placeholder in its host"),
        (get("https://api.example/{id"), "opens no placeholder"),
        (get("https://api.example/{orderid}").with_schema(schema), "Did you mean `order_id`?"),
        (http_tool("t", "", "GE T", "https://api.example"), "not an HTTP method"),
        (with_header("X-Key", "${MODIS_TEST_UNSET}"), "`MODIS_TEST_UNSET` is not set"),
        (with_header("X-Key", "hunter22\nX: y"), "`X-Key` has an invalid value"),
        (with_header("X-Key: hunter22", ""), "`X-Key` has an invalid name"),
    ] {
        let shown = format!("{tool:?} {}", tool.clone().build().unwrap_err());
        assert!(shown.contains(words) && !shown.contains("hunter22"), "{shown}");
    }
}
