//! The card, the envelope, streams and the rules of access.

use axum::routing::get;
use modis_tools::a2a::A2aServer;
use modis_tools::agent::{Client, Model, ModelError, Turn};
use modis_tools::server::Access;
use modis_tools::{Dialect, ToolRegistry};
use modis_tools_tests::http_client;
use serde_json::{Value, json};

use crate::support::*;

#[tokio::test]
async fn the_card_and_the_agent_are_guarded() {
    let access = Access::new().with_token("token-1").allow_host("agent.example.com");
    let health = axum::Router::new().route("/health", get(|| async { "well" }));
    let agent = server(&Desk::new()).with_skill("filing", "File papers.").with_routes(health);
    let agent = agent.serve("127.0.0.1:0", &access).await.unwrap();
    let fetch = |root: String| http_client().get(root + "/.well-known/agent-card.json");

    assert_eq!(fetch(agent.url()).send().await.unwrap().status(), 401);
    let proxied = fetch(agent.url()).bearer_auth("token-1").header("host", "agent.example.com");
    let card: Value =
        proxied.header("x-forwarded-proto", "https").send().await.unwrap().json().await.unwrap();
    assert_eq!(card["supportedInterfaces"][0]["url"], "https://agent.example.com/a2a");
    assert_eq!(
        (&card["skills"][0]["id"], &card["skills"][1]["description"]),
        (&json!("filing"), &json!("Take a note."))
    );
    assert_eq!(card["securitySchemes"]["bearer"]["httpAuthSecurityScheme"]["scheme"], "Bearer");

    let list = |token| Api::new(&agent.url(), token).request("ListTasks", json!({}));
    assert_eq!(list("wrong").send().await.unwrap().status(), 401);
    assert_eq!(
        list("token-1").header("origin", "https://other.example").send().await.unwrap().status(),
        403
    );
    assert_eq!(http_client().get(agent.url() + "/health").send().await.unwrap().status(), 200);

    let public =
        server(&Desk::new()).with_public_card(true).with_public_url("https://example.com/x");
    let public = public.serve("127.0.0.1:0", &access).await.unwrap();
    let card: Value = fetch(public.url()).send().await.unwrap().json().await.unwrap();
    assert_eq!(card["supportedInterfaces"][0]["url"], "https://example.com/x");
}

#[tokio::test]
async fn bad_requests_get_their_codes() {
    let (_server, api) = start(server(&Desk::new())).await;
    let sending = |key: &str, value: Value| {
        ("SendMessage", json!({"message": with(message("hello"), key, value)}))
    };
    let deep = (0..70).fold(json!(1), |inner, _| json!([inner]));
    for ((method, params), code) in [
        (("Unknown", json!({})), -32601),
        (("GetTask", json!({})), -32602),
        (("GetTask", json!({"id": "\0"})), -32001),
        (("GetTask", json!({"id": "x", "historyLength": -1})), -32602),
        (("ListTasks", json!({"pageSize": 101})), -32602),
        (("ListTasks", json!({"pageToken": "nonsense"})), -32602),
        (("CreateTaskPushNotificationConfig", json!({})), -32003),
        (sending("role", json!("ROLE_AGENT")), -32602),
        (sending("messageId", json!("")), -32602),
        (sending("contextId", json!("x".repeat(257))), -32602),
        (sending("taskId", json!("unknown")), -32001),
        (sending("parts", json!([{"text": " "}])), -32602),
        (sending("parts", json!([{"raw": "UE5H", "mediaType": "image/png"}])), -32005),
        (sending("parts", json!([{"raw": "AAAA"}])), -32005),
        (sending("parts", json!([{"data": deep}])), -32600),
    ] {
        assert_eq!(api.error_code(method, params.clone()).await, code, "{method} {params}");
    }
    let old = r#"{"jsonrpc": "2.0", "id": 1, "method": "message/send", "params": {}}"#;
    let large = format!(r#""{}""#, "x".repeat(4 << 20));
    for (body, code) in [("{", -32700), ("[]", -32600), (old, -32009), (&large, -32600)] {
        let response: Value =
            api.post().body(body.to_owned()).send().await.unwrap().json().await.unwrap();
        assert_eq!(response["error"]["code"], code);
    }
    assert_eq!(api.call("ListTasks", json!({})).await["totalSize"], 0);
}

#[tokio::test]
async fn data_and_text_files_reach_the_model() {
    let (_server, api) = start(server(&Desk::new())).await;
    let parts =
        json!([{"text": "Read"}, {"data": {"a": 1}}, {"raw": "UE5H", "mediaType": "text/plain"}]);
    let task = api.send(with(message(""), "parts", parts)).await;
    assert_eq!(answer(&task), "Read\n\n{\"a\":1}\n\nPNG => ");
    let untyped = json!([{"raw": "aGk=", "filename": "a.txt"}]);
    assert_eq!(answer(&api.send(with(message(""), "parts", untyped)).await), "hi => ");
    for (raw, kind) in [
        ("77u/w6k=", "text/csv"),
        ("//7pAA==", ""),
        ("6Q==", "text/csv; charset=latin1"),
        ("w6k=", "application/vnd.ms-excel"),
    ] {
        let parts = json!([{"raw": raw, "mediaType": kind}]);
        assert_eq!(answer(&api.send(with(message(""), "parts", parts)).await), "é => ");
    }
}

#[tokio::test]
async fn a_request_may_begin_with_a_byte_order_mark() {
    let (_server, api) = start(server(&Desk::new())).await;
    let body = format!("\u{feff}{}", json!({"jsonrpc": "2.0", "id": 1, "method": "ListTasks"}));
    let response = api.post().header("A2A-Version", "1.0").body(body).send().await.unwrap();
    assert_eq!(response.json::<Value>().await.unwrap()["result"]["totalSize"], 0);
}

/// Writes `ab` this many times, piece by piece.
struct Typist(usize);

impl Model for Typist {
    fn dialect(&self) -> Dialect {
        Dialect::OpenAiChat
    }

    async fn respond(&self, turn: Turn<'_>) -> Result<Value, ModelError> {
        (0..self.0).for_each(|_| turn.send_text("ab"));
        Ok(
            json!({"choices": [{"finish_reason": "stop", "message": {"content": "ab".repeat(self.0)}}]}),
        )
    }
}

async fn chunks(pieces: usize) -> Vec<Value> {
    let (_server, api) =
        start(A2aServer::new(Client::new(Typist(pieces)), ToolRegistry::new())).await;
    let stream = api.request("SendStreamingMessage", json!({"message": message("write")})).send();
    let seen = events(stream.await.unwrap()).await;
    let [first, chunks @ .., last] = &seen[..] else { panic!("{seen:?}") };
    assert_eq!((state(&first["task"]), state(&last["statusUpdate"])), ("WORKING", "COMPLETED"));
    let brief =
        |it: &Value| json!([it["artifact"]["parts"][0]["text"], it["append"], it["lastChunk"]]);
    chunks.iter().map(|event| brief(&event["artifactUpdate"])).collect()
}

#[tokio::test]
async fn text_is_streamed_and_then_sent_whole() {
    let expected = json!([["ab", false, false], ["ab", true, false], ["abab", false, true]]);
    assert_eq!(json!(chunks(2).await), expected);
}

#[tokio::test]
async fn a_stream_that_falls_behind_has_no_holes() {
    assert_eq!(json!(chunks(1000).await), json!([["ab".repeat(1000), false, true]]));
}

#[cfg(feature = "mcp")]
#[tokio::test]
async fn mcp_shares_the_port_and_the_listener() {
    use modis_tools::mcp::{McpConfig, ServerConfig};

    let (heard, mut calls) = tokio::sync::mpsc::unbounded_channel();
    let agent = server(&Desk::new())
        .with_mcp(true)
        .on_call(move |result| heard.send(result.name().to_owned()).unwrap());
    let (agent, api) = start(agent).await;
    let tools = McpConfig::new()
        .with_server("desk", ServerConfig::http(agent.url() + "/mcp"))
        .connect()
        .await;
    let mut registry = ToolRegistry::new();
    registry.include(&tools).unwrap();
    let name = registry.names().into_iter().find(|name| name.ends_with("note")).unwrap();

    assert_eq!(modis_tools_tests::call(&registry, name, "{}").await.content(), "note");
    assert_eq!(calls.try_recv().unwrap(), "note");
    assert_eq!(answer(&api.send(message("/note")).await), "/note => note");
}

#[tokio::test]
async fn malformed_params_name_their_field() {
    let (_server, api) = start(server(&Desk::new())).await;
    let sending = |key: &str, value: Value| {
        ("SendMessage", json!({"message": with(message("hello"), key, value)}))
    };
    for ((method, params), words) in [
        (sending("messageId", json!(5)), "message.messageId: invalid type"),
        (sending("role", json!("user")), "message.role: unknown variant `user`"),
        (sending("parts", json!([{"text": "a"}, {"kind": "text"}])), "message.parts[1]: "),
        (("ListTasks", json!({"pageSize": "ten"})), "pageSize: invalid type"),
        (("GetTask", json!({})), "missing field `id`"),
    ] {
        let error = api.response(method, params).await["error"].take();
        let text = error["message"].as_str().unwrap();
        assert!(
            error["code"] == -32602 && text.contains(words) && !text.contains("column"),
            "{error}"
        );
    }
}

#[tokio::test]
async fn a_host_serves_the_routes_itself() {
    let service = server(&Desk::new()).start(&Access::new());
    let api = Api::new(&modis_tools_tests::serve(service.router()).await, "");
    let task = api.send(message("/note")).await;
    assert_eq!(answer(&task), "/note => note");
    assert!(service.is_healthy());
    service.drain().await;
    let late = api.request("SendMessage", json!({"message": message("late")})).send().await;
    assert_eq!(late.unwrap().status(), 503);
    assert_eq!(api.get(&task).await, task);
}

#[tokio::test]
async fn a_served_routers_fallback_is_guarded_too() {
    let router = axum::Router::new().fallback(|| async { "private" });
    let server = Access::new().with_token("token-1").serve("127.0.0.1:0", router).await.unwrap();
    let get = || http_client().get(server.url() + "/anything");
    assert_eq!(get().send().await.unwrap().status(), 401);
    assert_eq!(get().bearer_auth("token-1").send().await.unwrap().text().await.unwrap(), "private");
}
