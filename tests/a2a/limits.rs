//! Each limit at its edge and just past it. Overload is in `tasks`, and the drain in `durability`.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use axum::http::StatusCode;
use axum::routing::{get, post};
use axum::{Json, Router};
use futures_util::{StreamExt, stream};
use modis_tools::a2a::{A2aServer, RemoteAgent};
use modis_tools::agent::{Client, ScriptedModel};
use modis_tools::server::{Access, Server};
use modis_tools::store::{TaskState, TaskStore};
use modis_tools::{Decision, ErrorKind, Request, Tool, ToolRegistry};
use modis_tools_tests::{http_client, serve};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Notify;
use tokio::time;

use crate::durability::{record, tamper};
use crate::remote::{CARD, card_for, registry_of, tell};
use crate::support::*;

/// Moves the clock on, and lets it run again, so that no other wait ends meanwhile.
pub(crate) async fn skip(seconds: u64) {
    time::pause();
    time::advance(Duration::from_secs(seconds)).await;
    time::resume();
}

#[tokio::test]
async fn a_request_may_have_four_mebibytes() {
    let (_server, api) = start(server(&Desk::new())).await;
    let send = async |bytes: usize| {
        let mut body = br#"{"jsonrpc": "2.0", "id": 1, "method": "ListTasks"}"#.to_vec();
        body.resize(bytes, b' ');
        let request = api.post().header("A2A-Version", "1.0").body(body);
        request.send().await.unwrap().json::<Value>().await.unwrap()
    };
    assert_eq!(send(4 << 20).await["result"]["totalSize"], 0);
    assert!(send((4 << 20) + 1).await.to_string().contains("at most 4194304 bytes"));
}

#[tokio::test]
async fn a_request_may_be_sixty_four_levels_deep() {
    let (_server, api) = start(server(&Desk::new())).await;
    let nested = |levels: usize| {
        // The request, its params, the message, its parts and the part are five levels.
        let deep = (5..levels).fold(json!(1), |inner, _| json!([inner]));
        with(message(""), "parts", json!([{"data": deep}]))
    };
    let task = api.send(nested(64)).await;
    assert_eq!(state(&api.get(&task).await), "COMPLETED");
    let refusal = api.response("SendMessage", json!({"message": nested(65)})).await;
    assert!(refusal.to_string().contains("over 64 levels deep"), "{refusal}");
}

/// A connection whose request is being read, and whose body never comes.
async fn unfinished_request(server: &Server) -> TcpStream {
    let mut connection = TcpStream::connect(server.address()).await.unwrap();
    let head = "POST /a2a HTTP/1.1\r\nhost: localhost\r\ncontent-length: 9\r\nexpect: 100-continue\r\n\r\n";
    connection.write_all(head.as_bytes()).await.unwrap();
    let mut reply = [0; 25];
    connection.read_exact(&mut reply).await.unwrap();
    assert_eq!(&reply, b"HTTP/1.1 100 Continue\r\n\r\n");
    connection
}

#[tokio::test]
async fn a_request_has_thirty_seconds_to_arrive() {
    let (server, _) = start(server(&Desk::new())).await;
    let mut connection = unfinished_request(&server).await;
    skip(30).await;
    let mut response = String::new();
    connection.read_to_string(&mut response).await.unwrap();
    assert!(response.contains("arrive whole within 30s"), "{response}");
}

#[tokio::test]
async fn a_replica_has_at_most_4096_open_requests() {
    // Both ends of each connection are in this process, and the usual soft limit is 1,024.
    let files = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, Rlimit { current: files.maximum, ..files }).unwrap();

    let (server, api) = start(server(&Desk::new())).await;
    let status = async || api.request("ListTasks", json!({})).send().await.unwrap().status();
    let opening = stream::iter(0..4095).map(|_| unfinished_request(&server)).buffered(64);
    let mut open: Vec<_> = opening.collect().await;
    assert_eq!(status().await, 200);
    open.push(unfinished_request(&server).await);
    assert_eq!(status().await, 503);
}

#[tokio::test]
async fn an_id_may_have_256_bytes() {
    let (_server, api) = start(server(&Desk::new()).with_store(Storage::postgres().await.0)).await;
    for field in ["messageId", "contextId"] {
        let id = "é".repeat(128);
        assert_eq!(state(&api.send(with(message("hello"), field, &id)).await), "COMPLETED");
        let refusal = api.refusal(with(message("hello"), field, id + "x")).await;
        assert!(refusal.contains(&format!("{field} must be at most 256 bytes")), "{refusal}");
    }
}

#[tokio::test]
async fn a_page_has_fifty_tasks_and_at_most_a_hundred() {
    let (_server, api) = start(server(&Desk::new())).await;
    stream::iter(0..101)
        .for_each_concurrent(8, async |_| drop(api.send(message("hi")).await))
        .await;
    for (params, size) in [(json!({}), 50), (json!({"pageSize": 100}), 100)] {
        assert_eq!(api.call("ListTasks", params).await["tasks"].as_array().unwrap().len(), size);
    }
    let refusal = api.response("ListTasks", json!({"pageSize": 101})).await;
    assert_eq!(refusal["error"]["message"], "pageSize must be from 1 to 100");
}

#[tokio::test]
async fn by_default_64_tasks_run_and_a_thousand_wait() {
    let (storage, desk) = (Storage::memory(), Desk::new());
    let (_server, api) = start(storage.server(&desk)).await;
    for _ in 0..64 {
        api.submit(message("/wait")).await;
    }
    eventually("all are running", async || (desk.log().len() == 64).then_some(())).await;
    for name in 0..999 {
        let waiting = record(name, TaskState::Submitted, 0);
        storage.store().insert(&waiting, Duration::ZERO).await.unwrap();
    }
    assert_eq!(state(&api.submit(message("/wait")).await), "SUBMITTED");
    let refusal = api.response("SendMessage", json!({"message": message("/wait")})).await;
    assert!(refusal.to_string().contains("too many tasks waiting"), "{refusal}");
    assert_eq!(desk.log().len(), 64);
}

#[tokio::test]
async fn a_task_outlasts_twenty_takeovers() {
    let (storage, desk) = (Storage::memory(), Desk::new());
    let (_server, api) = start(storage.server(&desk).with_lease(Duration::from_millis(400))).await;
    let task = api.submit(message("/watch")).await;
    desk.has_done("watch").await;
    tamper(&storage, &task, Duration::ZERO, |it| (it.holder, it.takeovers) = ("dead".into(), 19))
        .await;
    desk.open_gate();
    assert_eq!(answer(&api.settled(&task).await), "/watch => watched");
}

#[tokio::test]
async fn tools_keep_their_state_for_the_last_1024_contexts() {
    let (_server, api) = start(server(&Desk::new())).await;
    let others = async |count: usize| {
        let send = async |_| drop(api.send(message("hi")).await);
        stream::iter(0..count).for_each_concurrent(16, send).await;
    };
    let forgotten = api.send(message("/visit")).await;
    others(1023).await;
    let kept = api.send(message("/visit")).await;
    others(1023).await;
    assert!(answer(&api.send(after(&kept, "/visit")).await).ends_with("anonymous 2"));
    assert_eq!(
        answer(&api.send(after(&forgotten, "/visit")).await),
        "/visit | /visit => anonymous 1"
    );
}

#[tokio::test]
async fn an_approvals_text_shows_two_thousand_characters() {
    for (chars, ending) in [(2000, "é\""), (2001, "é… (cut short: the data part has all of it)")]
    {
        let data = json!("é".repeat(chars - 2));
        let request = Request::approval("Go?").with_data(data.clone());
        let mut registry = ToolRegistry::new();
        registry.include(Desk::new()).unwrap();
        registry.before_call(move |_| std::future::ready(Decision::Ask(request.clone())));
        let client = Client::new(ScriptedModel::new().calls("note", json!({})));
        let (_server, api) = start(A2aServer::new(client, registry)).await;
        let task = api.send(message("Go.")).await;
        assert!(said(&task).lines().nth(1).unwrap().ends_with(ending), "{task}");
        assert_eq!(task["status"]["message"]["parts"][1]["data"]["requests"][0]["data"], data);
    }
}

#[tokio::test]
async fn a_shutdown_cuts_a_request_off_after_five_seconds() {
    let arrived = Arc::new(Notify::new());
    let signal = arrived.clone();
    let endless = move || async move {
        signal.notify_one();
        std::future::pending::<()>().await;
    };
    let router = Router::new().route("/", post(endless));
    let server = Access::new().serve("127.0.0.1:0", router).await.unwrap();
    let response = tokio::spawn(http_client().post(server.url()).send());
    arrived.notified().await;
    tokio::join!(server.shutdown(), skip(5));
    assert_eq!(response.await.unwrap().unwrap().status(), 503);
}

#[tokio::test]
async fn a_cards_name_and_description_are_cut() {
    let interface = json!({"url": "/", "protocolBinding": "JSONRPC", "protocolVersion": "1.0"});
    let card = json!({"name": "n".repeat(65), "description": "é".repeat(2000), "supportedInterfaces": [interface]});
    let root = serve(Router::new().route(CARD, get(Json(card)))).await;
    let tool = RemoteAgent::new(root).connect().await.unwrap();
    assert_eq!(tool.definition().name(), "n".repeat(64));
    assert_eq!(tool.definition().description().chars().count(), 2000);
}

fn reply() -> String {
    let message = json!({"messageId": "m", "role": "ROLE_AGENT", "parts": [{"text": "Hello"}]});
    json!({"jsonrpc": "2.0", "id": 1, "result": {"message": message}}).to_string()
}

#[tokio::test]
async fn a_remote_response_may_have_32_mebibytes() {
    for (bytes, content) in [(32 << 20, "Hello"), ((32 << 20) + 1, "limit of 33554432 bytes")] {
        let body = reply() + &" ".repeat(bytes - reply().len());
        let root = serve(card_for("/rpc").route("/rpc", post(body))).await;
        let result = tell(&registry_of(RemoteAgent::new(root)).await, "Hi").await;
        assert!(result.content().contains(content), "{}", result.content());
    }
}

#[tokio::test]
async fn a_message_is_offered_four_times() {
    let check = async |refusals: usize, content: &str| {
        let offers = Arc::new(AtomicUsize::new(0));
        let count = offers.clone();
        let respond = move || async move {
            match count.fetch_add(1, SeqCst) < refusals {
                true => Err(StatusCode::SERVICE_UNAVAILABLE),
                false => Ok(reply()),
            }
        };
        let root = serve(card_for("/rpc").route("/rpc", post(respond))).await;
        let result = tell(&registry_of(RemoteAgent::new(root)).await, "Hi").await;
        assert!(result.content().contains(content), "{}", result.content());
        assert_eq!(offers.load(SeqCst), 4);
    };
    tokio::join!(check(3, "Hello"), check(4, "HTTP 503"));
}

/// Runs `work` against an address that takes a connection and says nothing, for this many seconds.
async fn with_silent_server<T>(seconds: u64, work: impl AsyncFnOnce(SocketAddr) -> T) -> T {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let silence = async {
        let (mut connection, _) = listener.accept().await.unwrap();
        connection.read_u8().await.unwrap();
        skip(seconds).await;
        connection
    };
    tokio::join!(work(listener.local_addr().unwrap()), silence).0
}

#[tokio::test]
async fn a_card_has_thirty_seconds() {
    let connect = async |address| RemoteAgent::new(format!("http://{address}")).connect().await;
    let error = with_silent_server(30, connect).await.unwrap_err().to_string();
    assert!(error.contains("agent card") && error.contains("time"), "{error}");
}

#[tokio::test]
async fn postgres_has_ten_seconds_to_connect() {
    let open = async |address| TaskStore::open(&format!("postgres://user@{address}/tasks")).await;
    let error = with_silent_server(10, open).await.unwrap_err().to_string();
    assert!(error.contains("cannot open the task store") && error.contains("Timeout"), "{error}");
}

#[tokio::test]
async fn a_remote_call_has_five_minutes() {
    let desk = Desk::new();
    let (served, _) = start(server(&desk)).await;
    let registry = registry_of(RemoteAgent::new(served.url())).await;
    let waiting = async {
        desk.has_done("wait").await;
        skip(300).await;
    };
    let (result, ()) = tokio::join!(tell(&registry, "/wait"), waiting);
    assert_eq!(*result.error().unwrap().kind(), ErrorKind::Timeout);
}
