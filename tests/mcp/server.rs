//! Our server: state, resumption and cancellation, on both revisions.

use axum::Router;
use axum::routing::get;
use modis_tools::mcp::{McpServer, ServerConfig};
use modis_tools::server::Access;
use modis_tools::{Answer, Session};
use modis_tools_tests::{call, http_client};
use serde_json::{Value, json};

use crate::support::*;
use crate::tools;

#[tokio::test]
async fn resume_state_works_once_for_its_own_call_and_caller() {
    let (_server, url) = serve(tools::registry(), &two_callers()).await;
    let pay = |amount: u32| json!({"name": "pay", "arguments": {"amount": amount}});
    let suspend = async || call_tool(&url, "ann", pay(5)).await["result"]["requestState"].take();
    let approve = async |caller, amount, state: &Value| {
        let mut params = pay(amount);
        params["inputResponses"] = json!({"approval": {"action": "accept"}});
        if !state.is_null() {
            params["requestState"] = state.clone();
        }
        call_tool(&url, caller, params).await
    };

    assert_eq!(approve("ann", 5, &Value::Null).await["result"]["resultType"], "input_required");
    assert_eq!(approve("ann", 5, &json!("made up")).await["error"]["code"], -32602);
    assert_eq!(approve("ann", 500, &suspend().await).await["error"]["code"], -32602);
    let state = suspend().await;
    assert_eq!(approve("bob", 5, &state).await["error"]["code"], -32602);
    assert_eq!(text(&approve("ann", 5, &state).await), "5", "nothing else was paid");
    assert_eq!(approve("ann", 5, &state).await["error"]["code"], -32602);
}

#[tokio::test]
async fn questions_become_a_form_that_is_asked_again_until_it_is_filled() {
    let (_server, url) = serve(tools::registry(), &two_callers()).await;
    let mut reply = call_tool(&url, "ann", json!({"name": "survey"})).await;
    for choice in ["c", "b"] {
        let form = &reply["result"]["inputRequests"]["question"]["params"]["requestedSchema"];
        assert_eq!(
            form["properties"]["question_02"]["items"]["enum"],
            json!(["a", "b"]),
            "{reply}"
        );
        let content = json!({"question_01": "because", "question_02": [choice]});
        let params = json!({
            "name": "survey",
            "requestState": reply["result"]["requestState"],
            "inputResponses": {"question": {"action": "accept", "content": content}},
        });
        reply = call_tool(&url, "ann", params).await;
    }
    assert_eq!(text(&reply), r#"{"answers":["because",["b"]]}"#);
}

#[tokio::test]
async fn a_client_is_not_asked_what_it_cannot_show() {
    let (_server, url) = serve(tools::registry(), &two_callers()).await;
    let error = &call_tool(&url, "ann", json!({"name": "sign_in"})).await["error"];
    assert_eq!(error["code"], -32021);
    assert_eq!(error["data"]["requiredCapabilities"], json!({"elicitation": {"url": {}}}));
}

#[tokio::test]
async fn stateless_calls_share_state_only_through_a_handle() {
    let (_server, url) = serve(tools::registry(), &two_callers()).await;
    let note = async |caller, text: &str, handle: &Value| {
        let arguments = json!({"text": text, "_session": handle});
        call_tool(&url, caller, json!({"name": "note", "arguments": arguments})).await
    };
    let first = note("ann", "a", &Value::Null).await;
    let handle = &first["result"]["_meta"]["modis-tools/session"];
    assert_has(&first["result"]["content"][1]["text"], handle.as_str().unwrap());

    assert_eq!(text(&note("ann", "b", handle).await), "a,b");
    assert_eq!(text(&note("ann", "c", &Value::Null).await), "c");
    assert_has(text(&note("bob", "d", handle).await), "`_session` is unknown");
    let plain = call_tool(&url, "bob", json!({"name": "whoami"})).await;
    assert_eq!(plain["result"]["content"], json!([{"type": "text", "text": "bob"}]));
}

#[tokio::test]
async fn each_connection_has_its_own_state() {
    let (_server, url) = serve(tools::registry(), &Access::new()).await;
    let older = ServerConfig::http(url).with_older_handshake(true);
    for server in [older, ServerConfig::stdio(OUR_PEER).with_args(["serve"])] {
        let (first, second) = (connect(server.clone()).await.1, connect(server).await.1);
        call(&first, "s_note", json!({"text": "a"})).await;
        assert_eq!(call(&second, "s_note", json!({"text": "b"})).await.content(), "b");
        assert_eq!(call(&first, "s_note", json!({"text": "c"})).await.content(), "a,c");
    }
}

#[tokio::test]
async fn a_session_id_works_only_for_its_caller() {
    let (_server, url) = serve(tools::registry(), &two_callers()).await;
    let hello = json!({"protocolVersion": OLDER, "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
    let opened = post(&url, "ann", "initialize", hello).send().await.unwrap();
    let pay = |caller| {
        let request =
            post(&url, caller, "tools/call", json!({"name": "pay", "arguments": {"amount": 1}}));
        request.header("mcp-session-id", &opened.headers()["mcp-session-id"]).send()
    };
    assert_eq!(pay("bob").await.unwrap().status(), 404);
    assert_has(pay("ann").await.unwrap().text().await.unwrap(), "this client cannot ask for one");
}

#[tokio::test]
async fn cancellation_and_questions_cross_every_transport() {
    let (_first, newest) = serve(tools::registry(), &Access::new()).await;
    let (_second, older) = serve(tools::registry(), &Access::new()).await;
    let stdio = ServerConfig::stdio(OUR_PEER).with_args(["serve"]);
    for (server, version) in [
        (ServerConfig::http(newest), NEWEST),
        (ServerConfig::http(older).with_older_handshake(true), OLDER),
        (stdio.clone(), NEWEST),
        (stdio.with_older_handshake(true), OLDER),
    ] {
        let (tools, mut registry) = connect(server).await;
        assert_eq!(tools.statuses()[0].protocol_version(), Some(version));
        registry.wait_for(|request| async move {
            assert_eq!(request.url(), Some("https://login.invalid/start"));
            Answer::accept()
        });
        assert_eq!(call(&registry, "s_sign_in", "{}").await.content(), "signed in");
        assert_eq!(call(&registry, "s_chart", "{}").await.parts()[1].name(), Some("chart.pdf"));

        let waits_are = async |counts| call(&registry, "s_waits", "{}").await.content() == counts;
        let session = Session::new();
        let waiting = call_in(&registry, &session, "s_wait", json!({}));
        eventually("the tool waits", async || waits_are("[1,0]").await).await;
        session.cancel();
        assert!(!waiting.await.unwrap().is_ok());
        eventually("the tool is cancelled", async || waits_are("[1,1]").await).await;
    }
}

#[tokio::test]
async fn it_mounts_in_an_app_and_guards_only_itself() {
    let mcp =
        McpServer::new(tools::registry()).with_instructions("Add.").with_session_handles(false);
    let app =
        Router::new().route("/", get(|| async { "home" })).nest("/api", mcp.router(&two_callers()));
    let root = modis_tools_tests::serve(app).await;
    assert_eq!(http_client().get(&root).send().await.unwrap().status(), 200);

    let server =
        ServerConfig::http(root + "/api/mcp").with_header("Authorization", "Bearer ann's token");
    let (tools, registry) = connect(server).await;
    assert_eq!(tools.statuses()[0].instructions(), Some("Add."));
    assert_eq!(call(&registry, "s_whoami", "{}").await.content(), "ann");
    assert_eq!(call(&registry, "s_note", json!({"text": "a"})).await.content(), "a");
}
