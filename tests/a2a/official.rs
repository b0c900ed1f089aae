//! The official Python SDK, as our client and as our server.

use std::process::Stdio;

use modis_tools::a2a::RemoteAgent;
use modis_tools::server::Access;
use modis_tools::{Answer, ErrorKind};
use modis_tools_tests::peer;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Command;

use crate::remote::{registry_of, resume, tell};
use crate::support::*;

fn python(script: &str) -> Command {
    let mut command = Command::new(peer("a2a-sdk/bin/python"));
    command.arg(format!("{}/a2a/python/{script}", env!("CARGO_MANIFEST_DIR"))).kill_on_drop(true);
    command
}

#[tokio::test]
async fn its_client_works_against_our_server() {
    let served = server(&Desk::new())
        .serve("127.0.0.1:0", &Access::new().with_token("token-1"))
        .await
        .unwrap();
    let output = python("client.py").args([&served.url(), "token-1"]).output().await.unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    let dialogue = json!({
        "question": ["TASK_STATE_INPUT_REQUIRED", "Which colour?"],
        "answer": ["TASK_STATE_COMPLETED", "/colour => red"],
        "follow_up": ["TASK_STATE_COMPLETED", "/colour | thanks => "],
    });
    let expected = json!({
        "name": "Front Desk",
        "blocking": dialogue,
        "streaming": dialogue,
        "cancelled": ["TASK_STATE_CANCELED", ""],
        "subscribed": ["task", "status_update"],
        "listed": [2, 5, true],
        "missing": "TaskNotFoundError",
    });
    assert_eq!(serde_json::from_slice::<Value>(&output.stdout).unwrap(), expected);
}

#[tokio::test]
async fn our_client_works_against_its_server() {
    let mut child = python("server.py").stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    let url = lines.next_line().await.unwrap().expect("the server prints its URL");
    let (registry, api) = (registry_of(RemoteAgent::new(&url)).await, Api::new(&url, "none"));

    assert_eq!(tell(&registry, "hello").await.content(), "Hello to you.");
    let asked = tell(&registry, "paint").await;
    let request = asked.pending().unwrap().request();
    assert_eq!((request.kind(), request.prompt()), ("input", "Which colour?"));
    assert_eq!(
        resume(&registry, &asked, Answer::accept().with_data("red")).await.content(),
        "Painted red."
    );

    let asked = tell(&registry, "login").await;
    assert_eq!(asked.pending().unwrap().request().url(), Some("https://example.com/login"));
    let declined = resume(&registry, &asked, Answer::decline()).await;
    assert_eq!(*declined.error().unwrap().kind(), ErrorKind::Declined);

    let session = registry.session().clone();
    registry.session().on_progress(move |_, progress| {
        assert_eq!(progress.message(), Some("Dozing."));
        session.cancel();
    });
    assert_eq!(*tell(&registry, "sleep").await.error().unwrap().kind(), ErrorKind::Cancelled);
    let filter = json!({"status": "TASK_STATE_CANCELED"});
    let are_cancelled =
        async || (api.call("ListTasks", filter.clone()).await["totalSize"] == 2).then_some(());
    eventually("both tasks are cancelled", are_cancelled).await;
}
