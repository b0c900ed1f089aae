//! The official Python SDK: its client against our server, and our client against its server.

use modis_tools::Answer;
use modis_tools::mcp::ServerConfig;
use modis_tools::server::Access;
use modis_tools_tests::call;
use serde_json::{Value, json};
use tokio::process::Command;

use crate::support::*;
use crate::tools;

const MODES: [(&str, &str); 2] = [("auto", NEWEST), ("legacy", OLDER)];

#[tokio::test]
async fn over_stdio() {
    for (mode, version) in MODES {
        check(&drive(mode, &[OUR_PEER, "serve"]).await, version);
    }
}

#[tokio::test]
async fn over_http() {
    for (mode, version) in MODES {
        let (_server, url) = serve(tools::registry(), &Access::new()).await;
        check(&drive(mode, &[&url]).await, version);
    }
}

#[tokio::test]
async fn our_client_answers_its_server_and_follows_its_list() {
    let server = ServerConfig::stdio(python()).with_args([script("official_server.py")]);
    let (mut tools, mut registry) = connect(server).await;
    assert_eq!(tools.statuses()[0].protocol_version(), Some(NEWEST));
    registry.wait_for(|request| async move {
        match request.prompt() {
            "Where?" => Answer::accept().with_data(json!({"city": "Oslo"})),
            _ => Answer::accept(),
        }
    });
    let booked = call(&registry, "s_book", "{}").await;
    assert_eq!(booked.content(), "2 nights in Oslo");
    assert_eq!(booked.structured_content(), Some(json!({"result": "2 nights in Oslo"})));

    assert_eq!(call(&registry, "s_grow", "{}").await.content(), "done");
    tokio::time::timeout(PATIENCE, tools.changed()).await.unwrap();
    assert_eq!(tools.statuses()[0].tool_count(), 3);
}

#[tokio::test]
async fn fastmcp_asks_in_mid_call_and_in_rounds_and_runs_tasks() {
    let server = ServerConfig::stdio(installed("fastmcp/bin/python"))
        .with_args([script("fastmcp_server.py")]);
    let (_tools, mut registry) = connect(server.with_env("FASTMCP_CHECK_FOR_UPDATES", "off")).await;
    assert_eq!(registry.names(), ["s_greet", "s_confirm", "s_double"]);
    registry.wait_for(|_| async { Answer::accept().with_data("Ada") });
    assert_eq!(call(&registry, "s_greet", "{}").await.content(), "Ada, on run 1");
    assert_eq!(call(&registry, "s_confirm", "{}").await.content(), "accept");
    assert_eq!(call(&registry, "s_double", json!({"number": 21})).await.content(), "42");
    assert_eq!(call(&registry, "s_greet", "{}").await.content(), "Ada, on run 2");
}

async fn drive(mode: &str, target: &[&str]) -> Value {
    let mut client = Command::new(python());
    client.env_clear().arg(script("official_client.py")).arg(mode).args(target);
    let output = client.output().await.unwrap();
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && !log.contains("Session termination failed"), "{log}");
    serde_json::from_slice(&output.stdout).unwrap()
}

fn check(seen: &Value, version: &str) {
    let text = |label: &str| seen[label]["content"][0]["text"].as_str().unwrap();
    assert_eq!(seen["version"], version);

    let add = &seen["tools"]["math_add"];
    assert_eq!(add["description"], "Add two numbers.");
    assert_eq!(add["annotations"], json!({"readOnlyHint": true, "idempotentHint": true}));
    assert_eq!(add["outputSchema"]["properties"]["sum"]["type"], "integer");
    assert_eq!(seen["tools"]["pay"]["annotations"], json!({"destructiveHint": true}));

    assert_eq!(seen["sum"]["structuredContent"], json!({"sum": 5}));
    assert_eq!(seen["bad"]["isError"], true);
    assert_has(text("bad"), "b: missing");
    assert_eq!(seen["unknown"]["code"], -32602);
    assert_has(&seen["unknown"]["message"], "Did you mean `chart`");
    assert_has(text("crash"), "on purpose");

    let chart = &seen["chart"]["content"];
    assert_eq!(chart[1], json!({"type": "image", "data": "cG5n", "mimeType": "image/png"}));
    assert_eq!(chart[2]["resource"]["blob"], "cGRm");
    let progress = json!([[1.0, 3.0, "at 1"], [2.0, 3.0, "at 2"], [3.0, 3.0, "at 3"]]);
    assert_eq!(seen["progress"], progress);

    assert_eq!(seen["declined"]["isError"], true);
    assert_eq!(text("paid"), "5", "the declined payment must not have been made");
    assert_has(seen["asked"][1].as_str().unwrap(), r#""amount": 5"#);
    assert_eq!(text("interview"), r#""Ada" is 36"#);
    assert_eq!(text("signed"), "signed in");
}
