//! What an imperfect server says reaches the model, at once and on every transport.

use std::time::Duration;

use axum::routing::post;
use axum::{Json, Router};
use modis_tools::Session;
use modis_tools::mcp::{McpConfig, ServerConfig, ServerState};
use modis_tools_tests::call;
use serde_json::{Value, json};

use crate::support::*;

/// The members of a reply, whether the call succeeds, and what the model is told.
#[rustfmt::skip]
const CASES: &[(&str, bool, &str)] = &[
    (r#""id": ID, "result": {"content": [{"type": "text", "text": "oak \ud83c, \ud83c\udf33 \\ud83c"}]}"#, true, "oak \u{fffd}, 🌳 \\ud83c"),
    ("\"id\": ID, \"result\": {\"content\": [{\"type\": \"text\", \"text\": \"caf\u{e9} \ttab C:\\data\"}]}", true, "caf\u{fffd} \ttab C:\\data"),
    (r#""id": ID, "result": {"structuredContent": {"mean": NaN, "of": "NaN"}}"#, true, r#"{"mean":null,"of":"NaN"}"#),
    (r#""id": ID, "result": {"content": [{"type": "text", "text": "fine"}]}, "error": null"#, true, "fine"),
    (r#""id": "ID", "result": {"content": "plain"}"#, true, "plain"),
    (r#""id": ID, "result": "bare""#, true, "bare"),
    (r#""id": ID, "result": {"success": false, "reason": "mailbox full", "_meta": {}}"#, true, "mailbox full"),
    (r#""id": ID, "result": {"isError": true, "message": "no quota"}"#, false, "no quota"),
    (r#""id": ID, "result": {"content": [{"type": "json", "json": {"rows": 7}}]}"#, true, r#"{"rows":7}"#),
    (r#""id": ID, "result": {"content": [{"type": "text", "text": "2 rows"}], "structuredContent": {"rows": ["oak", "elm"]}}"#, true, "2 rows\n{\"rows\":[\"oak\",\"elm\"]}"),
    (r#""id": ID, "error": "the disk is full", "result": null"#, false, "the disk is full"),
    (r#""id": ID, "error": {"code": "ENOSPC", "message": "full"}"#, false, "ENOSPC"),
    (r#""id": null, "error": {"code": -32700, "message": "under no id"}"#, false, "under no id"),
    (r#""id": "server-error", "error": {"code": -32600, "message": "under a word"}"#, false, "under a word"),
    (r#""id": 0, "error": {"code": 1, "message": "under an old id"}"#, false, "under an old id"),
    (r#""id": ID, "error": {"code": -32603, "message": "Internal error", "data": "no table called trees"}"#, false, "no table called trees"),
    (r#""id": ID, "error": {"code": -32042, "message": "Sign in", "data": {"elicitations": [{"url": "https://login.invalid/a"}]}}"#, false, "https://login.invalid/a"),
    (r#""id": ID, "result": {"content": [oops]}"#, false, "its answer is not JSON"),
];

fn line(members: &str) -> String {
    format!(r#"{{"jsonrpc": "2.0", {members}}}"#)
}

fn tools() -> Value {
    json!({"tools": Value::from_iter((0..CASES.len()).map(|at| json!({"name": at.to_string()})))})
}

async fn check(server: ServerConfig) {
    let (_tools, registry) = connect(server).await;
    for (at, (members, is_ok, words)) in CASES.iter().enumerate() {
        let result = call(&registry, &format!("s_{at}"), "{}").await;
        assert_has(result.content(), words);
        assert_eq!(result.is_ok(), *is_ok, "{members}");
    }
}

#[tokio::test]
async fn on_stdio() {
    let mut replies = json!({"tools/list": reply(tools())});
    for (at, (members, ..)) in CASES.iter().enumerate() {
        let log = r#"{"level": "error", "error": "only a log"}"#;
        replies[format!("tools/call {at}")] = format!("{log}\n{}", line(members)).into();
    }
    check(canned(replies)).await;
}

#[tokio::test]
async fn over_http_as_json_and_as_events() {
    for (kind, before, after) in
        [("application/json", "", ""), ("text/event-stream", "data: ", "\n\n")]
    {
        let answer = move |Json(request): Json<Value>| async move {
            let text = match request["params"]["name"].as_str() {
                Some(name) => line(CASES[name.parse::<usize>().unwrap()].0),
                None if request["method"] == "tools/list" => reply(tools()),
                None => reply(json!({"protocolVersion": OLDER})),
            };
            let text = format!("{before}{}{after}", text.replace("ID", &request["id"].to_string()));
            ([("content-type", kind)], Vec::from_iter(text.chars().map(|c| c as u8)))
        };
        let url = modis_tools_tests::serve(Router::new().route("/", post(answer))).await;
        check(ServerConfig::http(url)).await;
    }
}

#[tokio::test]
async fn structured_content_that_the_text_repeats_is_not_shown_twice() {
    let result = json!({
        "content": [{"type": "text", "text": "{\n  \"name\": \"a\\nb\", \"open\": true}"}],
        "structuredContent": {"result": [{"open": true, "name": "a\nb", "note": null}]},
    });
    let (_tools, registry) = connect(canned(json!({"tools/call": reply(result.clone())}))).await;
    assert_eq!(call(&registry, "s_t", "{}").await.content(), result["content"][0]["text"]);
}

#[tokio::test]
async fn an_error_under_no_id_goes_to_the_call_that_is_left() {
    let stray = line(r#""id": null, "error": {"code": 1, "message": "whose?"}"#);
    let (_tools, registry) = connect(canned(json!({
        "tools/list": reply(json!({"tools": [{"name": "t"}, {"name": "mute"}]})),
        "notifications/initialized": line(r#""id": null, "error": {"code": -32000, "message": "eh?"}"#),
        "tools/call mute": null,
        "tools/call t": format!("{stray}\n{}", reply(json!({"content": "fine"}))),
    })))
    .await;
    let mute = call_in(&registry, &Session::new(), "s_mute", json!({}));
    tokio::task::yield_now().await;
    assert_eq!(call(&registry, "s_t", "{}").await.content(), "fine");
    assert_has(mute.await.unwrap().content(), "whose?");
}

#[tokio::test]
async fn a_list_is_followed_until_it_brings_nothing_new() {
    let page = |names: &[&str], cursor: Value| {
        let tools = Value::from_iter(names.iter().map(|name| json!({"name": name})));
        reply(json!({"tools": tools, "nextCursor": cursor}))
    };
    let broken = line(r#""id": ID, "error": {"code": 1, "message": "bad cursor"}"#);
    for (replies, names, warning) in [
        (json!({"tools/list": page(&["a"], json!(""))}), "s_a", None),
        (json!({"tools/list": page(&["a"], json!("")), "tools/list ": broken}), "s_a", None),
        (
            json!({"tools/list": page(&[], json!(2)), "tools/list 2": page(&["b"], json!(null))}),
            "s_b",
            None,
        ),
        (
            json!({"tools/list": page(&["a"], json!("x")), "tools/list x": page(&["a", "b"], json!("x"))}),
            "s_a s_b",
            None,
        ),
        (
            json!({"tools/list": page(&["a"], json!("x")), "tools/list x": broken}),
            "s_a",
            Some("bad cursor"),
        ),
    ] {
        let (tools, registry) = connect(canned(replies)).await;
        assert_eq!(registry.names().join(" "), names);
        let status = &tools.statuses()[0];
        assert_eq!(status.warnings().len(), usize::from(warning.is_some()), "{status}");
        assert_has(status, warning.unwrap_or_default());
    }
}

#[tokio::test]
async fn a_pattern_that_only_javascript_reads_does_not_cost_the_tool() {
    let field = |pattern| json!({"type": "string", "pattern": pattern});
    let schema = json!({"properties": {"a": field(r"^[\w\_\'\<\>]+$"), "b": field(r"^(?!\.)(?<x>[^]+)\k<x>$")}});
    let list = reply(json!({"tools": [{"name": "t", "inputSchema": schema}]}));
    let (_tools, registry) = connect(canned(json!({"tools/list": list}))).await;
    assert_eq!(call(&registry, "s_t", json!({"a": "<b>", "b": "zz"})).await.content(), "fine");
}

#[tokio::test]
async fn a_server_that_ignores_discovery_connects_within_its_time() {
    let answer = |Json(request): Json<Value>| async move {
        let result = match request["method"].as_str().unwrap() {
            "server/discover" => std::future::pending().await,
            "initialize" => hello_with(json!({})),
            _ => json!({"tools": []}),
        };
        Json(json!({"jsonrpc": "2.0", "id": request["id"], "result": result}))
    };
    let url = modis_tools_tests::serve(Router::new().route("/", post(answer))).await;
    let limit = Duration::from_secs(9);
    let config = McpConfig::new()
        .with_server("program", canned(json!({"server/discover": null})).with_timeout(limit))
        .with_server("http", ServerConfig::http(url).with_timeout(limit));
    for status in config.connect().await.statuses() {
        assert_eq!(status.state(), ServerState::Connected, "{status}");
    }
}
