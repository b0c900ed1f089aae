//! The official Python client against our server.

use modis_tools::server::Access;
use serde_json::{Value, json};
use tokio::process::Command;

use crate::support::{NEWEST, OLDER, OUR_PEER, assert_has, python, script, serve};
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

async fn drive(mode: &str, target: &[&str]) -> Value {
    let mut client = Command::new(python());
    client.env_clear().arg(script("official_client.py")).arg(mode).args(target);
    let output = client.output().await.unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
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
    assert_has(text("bad"), "`b`");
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
