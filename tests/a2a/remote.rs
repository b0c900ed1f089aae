//! Remote agents as tools: against our own server, and against stand-ins for faults.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::http::{HeaderMap, StatusCode};
use axum::response::Redirect;
use axum::routing::{any, get, post};
use axum::{Json, Router};
use modis_tools::a2a::{RemoteAgent, RemoteError};
use modis_tools::server::Access;
use modis_tools::{Answer, ErrorKind, Pending, Session, Tool, ToolCall, ToolRegistry, ToolResult};
use modis_tools_tests::serve;
use serde_json::{Value, json};

use crate::support::*;

pub(crate) const CARD: &str = "/.well-known/agent-card.json";

pub(crate) async fn registry_of(agent: RemoteAgent) -> ToolRegistry {
    let mut registry = ToolRegistry::new();
    registry.register(agent.with_name("agent").connect().await.unwrap()).unwrap();
    registry
}

pub(crate) async fn tell(registry: &ToolRegistry, text: &str) -> ToolResult {
    modis_tools_tests::call(registry, "agent", json!({"message": text})).await
}

/// Goes on from a stored suspension, as another process would.
pub(crate) async fn resume(
    registry: &ToolRegistry,
    result: &ToolResult,
    answer: Answer,
) -> ToolResult {
    let stored = json!(result.pending().unwrap_or_else(|| panic!("{}", result.content())));
    let (pending, session) = (serde_json::from_value::<Pending>(stored).unwrap(), Session::new());
    session.answer(&pending, answer);
    registry.execute_tool_calls_with(&[pending.call().clone()], &session).await.remove(0)
}

pub(crate) fn card_for(endpoint: &str) -> Router {
    let interface =
        json!({"url": endpoint, "protocolBinding": "JSONRPC", "protocolVersion": "1.0"});
    Router::new()
        .route(CARD, get(Json(json!({"name": "Stand-in", "supportedInterfaces": [interface]}))))
}

#[tokio::test]
async fn an_agent_is_a_tool_with_a_conversation() {
    let access = Access::new().with_caller("sales", "token-s");
    let served = server(&Desk::new()).serve("127.0.0.1:0", &access).await.unwrap();
    let error = RemoteAgent::new(served.url()).connect().await.unwrap_err();
    assert!(error.to_string().contains("401"), "{error}");

    let agent = RemoteAgent::new(served.url() + CARD)
        .with_header("Authorization", "Bearer ${UNSET_IN_TESTS:-token-s}");
    let tool = agent.clone().connect().await.unwrap();
    assert_eq!(tool.definition().name(), "front_desk");
    assert!(tool.definition().description().contains("- note: Take a note."));

    let registry = registry_of(agent).await;
    assert_eq!(tell(&registry, "/visit").await.content(), "/visit => sales 1");
    assert_eq!(tell(&registry, "/visit").await.content(), "/visit | /visit => sales 2");
    let afresh = json!({"message": "/draw", "new_conversation": true});
    let drawn = modis_tools_tests::call(&registry, "agent", afresh).await;
    assert!(drawn.content().starts_with("/draw =>"));
    assert_eq!(drawn.parts()[0].bytes().unwrap(), b"PNG");
    let failed = tell(&registry, "/fail").await;
    assert!(
        !failed.is_ok() && failed.content().contains("the model is down"),
        "{}",
        failed.content()
    );
}

#[tokio::test]
async fn the_conversation_with_an_agent_outlasts_our_restart() {
    let (served, _) = start(server(&Desk::new())).await;
    let (other, _) = start(server(&Desk::new())).await;
    let before = registry_of(RemoteAgent::new(served.url())).await;
    tell(&before, "one").await;
    for (url, heard) in
        [(served.url(), "one | /visit => anonymous 1"), (other.url(), "/visit => anonymous 1")]
    {
        let since = registry_of(RemoteAgent::new(url)).await;
        since.session().restore_state(before.session().save_state().unwrap());
        assert_eq!(tell(&since, "/visit").await.content(), heard);
    }
}

#[tokio::test]
async fn an_agent_is_found_by_its_endpoint() {
    let access = Access::new().with_token("token-1");
    let served = server(&Desk::new()).serve("127.0.0.1:0", &access).await.unwrap();
    let at = |path: &str| RemoteAgent::new(served.url() + path);
    let error = at("/a2a").connect().await.unwrap_err().to_string();
    assert!(error.contains("401") && error.contains("no headers"), "{error}");

    let signed = |path| at(path).with_header("Authorization", "Bearer token-1");
    assert_eq!(tell(&registry_of(signed("/a2a")).await, "hello").await.content(), "hello => ");
    let error = signed("/another").connect().await.unwrap_err().to_string();
    assert!(error.contains("/another") && error.contains("404"), "{error}");
}

#[tokio::test]
async fn its_questions_are_our_suspensions() {
    let desk = Desk::new();
    let (served, _) = start(server(&desk)).await;
    let registry = registry_of(RemoteAgent::new(served.url())).await;
    let mut result = tell(&registry, "/note /colour /colour /delete /login").await;
    for (kind, answer) in [
        ("question", Answer::accept().with_data("red")),
        ("question", Answer::accept().with_data(json!({"ok": false}))),
        ("approval", Answer::decline()),
        ("authorization", Answer::accept()),
    ] {
        assert_eq!(result.pending().unwrap().request().kind(), kind);
        result = resume(&registry, &result, answer).await;
    }
    let content = result.content();
    assert!(
        content.contains(r#"note, red, {"ok":false}, "#) && content.ends_with("signed in"),
        "{content}"
    );
    assert_eq!(desk.log(), ["note"]);
}

#[tokio::test]
async fn our_cancellation_cancels_its_task() {
    for ending in ["cancel", "drop", "timeout"] {
        let desk = Desk::new();
        let (served, api) = start(server(&desk)).await;
        let timeout = Duration::from_millis(if ending == "timeout" { 300 } else { 600_000 });
        let registry = registry_of(RemoteAgent::new(served.url()).with_timeout(timeout)).await;
        let session = registry.session().clone();
        let call = ToolCall::new("call_1", "agent", r#"{"message": "/wait"}"#);
        let running = tokio::spawn(async move { registry.execute_tool_call(&call).await });
        if ending != "timeout" {
            desk.has_done("wait").await;
        }
        match ending {
            "cancel" => session.cancel(),
            "drop" => running.abort(),
            _ => assert_eq!(*running.await.unwrap().error().unwrap().kind(), ErrorKind::Timeout),
        }
        let filter = json!({"status": "TASK_STATE_CANCELED"});
        eventually(ending, async || {
            (api.call("ListTasks", filter.clone()).await["totalSize"] == 1).then_some(())
        })
        .await;
    }
}

#[tokio::test]
async fn other_versions_and_other_documents_are_named() {
    let old = json!({"name": "Old", "url": "/", "protocolVersion": "0.3.0", "preferredTransport": "JSONRPC"});
    let grpc = json!({"supportedInterfaces": [{"url": "x", "protocolBinding": "GRPC", "protocolVersion": "1.0"}]});
    for (card, cause) in
        [(old, "only A2A 0.3.0"), (grpc, "only A2A 1.0 over GRPC"), (json!([]), "no agent card")]
    {
        let root = serve(Router::new().route("/card", get(Json(card)))).await;
        let error =
            RemoteAgent::new(root + "/card?key=swordfish").connect().await.unwrap_err().to_string();
        assert!(error.contains(cause) && !error.contains("swordfish"), "{error}");
    }
    assert!(matches!(
        RemoteAgent::new("billing").connect().await,
        Err(RemoteError::Settings { .. })
    ));
}

#[tokio::test]
async fn credentials_stay_with_the_origin_that_was_named() {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = seen.clone();
    let echo = move |headers: HeaderMap| {
        let key = headers.get("x-key").map(|key| key.to_str().unwrap().to_owned());
        log.lock().unwrap().push(key.clone());
        let parts = json!([{"text": format!("I got {key:?}")}]);
        let message = json!({"messageId": "m", "role": "ROLE_AGENT", "parts": parts});
        async move { Json(json!({"jsonrpc": "2.0", "id": 1, "result": {"message": message}})) }
    };
    let elsewhere = serve(Router::new().fallback(echo)).await;
    let keyed = |root: &str| RemoteAgent::new(root).with_header("X-Key", "swordfish");

    let redirect = Redirect::temporary(&elsewhere);
    let redirecting = serve(card_for("/rpc").route("/rpc", any(redirect))).await;
    assert!(
        tell(&registry_of(keyed(&redirecting)).await, "hello").await.content().contains("redirect")
    );
    let pointing = serve(card_for(&elsewhere)).await;
    assert_eq!(tell(&registry_of(keyed(&pointing)).await, "hello").await.content(), "I got None");
    assert_eq!(*seen.lock().unwrap(), [None]);

    let allowed = registry_of(keyed(&pointing).allow_origin(&elsewhere)).await;
    assert_eq!(tell(&allowed, "hello").await.content(), r#"I got Some("[redacted]")"#);
}

#[tokio::test]
async fn a_call_outlasts_the_agents_restart() {
    let task = |state: &str| json!({"id": "t", "contextId": "c", "status": {"state": state}});
    let artifacts = json!([{"artifactId": "a", "parts": [{"text": "Hel"}, {"text": "lo"}]}]);
    let script = Arc::new(Mutex::new(vec![
        ("SendMessage", StatusCode::SERVICE_UNAVAILABLE, json!(null)),
        ("SendMessage", StatusCode::OK, json!({"task": task("TASK_STATE_WORKING")})),
        ("GetTask", StatusCode::BAD_GATEWAY, json!(null)),
        ("GetTask", StatusCode::OK, with(task("TASK_STATE_COMPLETED"), "artifacts", artifacts)),
    ]));
    let next = move |Json(request): Json<Value>| {
        let (method, status, result) = script.lock().unwrap().remove(0);
        assert_eq!(request["method"], method);
        async move { (status, Json(json!({"jsonrpc": "2.0", "id": 1, "result": result}))) }
    };
    let root = serve(card_for("/rpc").route("/rpc", post(next))).await;
    assert_eq!(tell(&registry_of(RemoteAgent::new(root)).await, "hello").await.content(), "Hello");
}

/// An agent that answers each message with this task, and the messages that it got.
async fn answering_with(task: Value) -> (ToolRegistry, Arc<Mutex<Vec<Value>>>) {
    let heard = Arc::<Mutex<Vec<Value>>>::default();
    let record = heard.clone();
    let respond = move |Json(request): Json<Value>| async move {
        record.lock().unwrap().push(request["params"]["message"].clone());
        Json(json!({"jsonrpc": "2.0", "id": 1, "result": {"task": task}}))
    };
    let root = serve(card_for("/rpc").route("/rpc", post(respond))).await;
    (registry_of(RemoteAgent::new(root)).await, heard)
}

#[tokio::test]
async fn last_words_are_kept_beside_artifacts_in_a_task_without_a_context() {
    let trees = r#"{"trees":12}"#;
    for (said, content) in
        [("One field is left.", format!("{trees}\n\nOne field is left.")), (trees, trees.into())]
    {
        let message = json!({"messageId": "m", "role": "ROLE_AGENT", "parts": [{"text": said}]});
        let (registry, heard) = answering_with(json!({
            "id": "t", "status": {"state": "TASK_STATE_COMPLETED", "message": message},
            "artifacts": [{"artifactId": "a", "parts": [{"data": {"trees": 12}}]}],
        }))
        .await;
        tell(&registry, "Count.").await;
        let result = tell(&registry, "Count again.").await;
        assert_eq!(
            (result.content(), result.structured_content()),
            (&*content, Some(json!({"trees": 12})))
        );
        assert_eq!(heard.lock().unwrap()[1].get("contextId"), None);
    }
}

#[tokio::test]
async fn an_error_names_the_address_that_the_card_gave() {
    let elsewhere = serve(Router::new()).await;
    let root = serve(card_for(&format!("{elsewhere}/rpc?key=swordfish"))).await;
    let result = tell(&registry_of(RemoteAgent::new(root)).await, "Hi").await;
    let expected = format!("at {elsewhere}/rpc, which the agent's card gives");
    assert!(result.content().contains(&expected), "{}", result.content());
}
