//! Each limit at its edge, and just past it.

use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use modis_tools::mcp::{McpConfig, McpServer, ServerConfig, ServerStatus};
use modis_tools::server::Access;
use modis_tools::{
    Answer, Progress, Request, ToolContext, ToolError, ToolRegistry, ToolResult, tool,
};
use modis_tools_tests::call;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout, Command};

use crate::support::*;
use crate::tools;

fn sized(tools: usize, pages: usize, name_length: usize) -> ServerConfig {
    let sizes = [tools, pages, name_length].map(|size| size.to_string());
    let server = ServerConfig::stdio(python()).with_args([script("sized.py")]).with_args(sizes);
    server.with_older_handshake(true).with_timeout(PATIENCE)
}

async fn status_of(server: ServerConfig) -> ServerStatus {
    McpConfig::new().with_server("s", server).connect().await.statuses().remove(0)
}

/// Moves the runtime's clock on, between two requests.
async fn let_pass(minutes: u64) {
    tokio::time::pause();
    tokio::time::advance(Duration::from_secs(minutes * 60)).await;
    tokio::time::resume();
}

fn hello() -> Value {
    json!({"protocolVersion": OLDER, "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}})
}

/// Ask again and again.
#[tool]
async fn nag(context: &ToolContext, times: usize) -> Result<usize, ToolError> {
    for number in 0..times {
        context.ask(Request::new("approval", format!("Number {number}?")))?;
    }
    Ok(times)
}

/// Report without a pause.
#[tool]
async fn babble(context: &ToolContext, times: u32) {
    (0..times).for_each(|done| context.progress(Progress::new(done)));
}

/// State whose end a test can see, by the count of the host's token.
#[derive(Default)]
struct Held(std::sync::OnceLock<Arc<Token>>);
struct Token;

/// Hold on to the host's token.
#[tool]
async fn hold(context: &ToolContext) {
    context.state::<Held>().0.get_or_init(|| context.value::<Token>().unwrap());
}

fn registry() -> ToolRegistry {
    let mut registry = tools::registry();
    registry.register(NagTool).unwrap();
    registry.register(BabbleTool).unwrap();
    registry.register(HoldTool).unwrap();
    registry
}

/// Answers yes until there is a result. Gives that, and how often it was asked.
async fn agreeing(registry: &ToolRegistry, name: &str, arguments: Value) -> (ToolResult, usize) {
    let (mut result, mut asked) = (call(registry, name, arguments).await, 0);
    while let Some(pending) = result.pending() {
        (result, asked) = (registry.resume(pending, Answer::accept()).await, asked + 1);
    }
    (result, asked)
}

#[test]
fn a_config_takes_16_mib() {
    let (file, text) = (tempfile::NamedTempFile::new().unwrap(), r#"{"a": {"command": "x"}}"#);
    let load = |bytes: usize| {
        std::fs::write(&file, text.to_owned() + &" ".repeat(bytes - text.len())).unwrap();
        McpConfig::from_file(&file)
    };
    assert_eq!(load(16 << 20).unwrap().names(), ["a"]);
    assert_has(load((16 << 20) + 1).unwrap_err(), "limit of 16777216 bytes");
}

#[tokio::test]
async fn a_list_has_10_000_tools() {
    for (listed, warnings) in [(10_000, 0), (10_001, 1)] {
        let status = status_of(sized(listed, 1, 1)).await;
        assert_eq!((status.tool_count(), status.warnings().len()), (10_000, warnings), "{status}");
    }
}

#[tokio::test]
async fn empty_pages_without_end_are_not_followed() {
    assert_eq!(
        status_of(sized(1, usize::MAX, 1)).await.to_string(),
        "MCP server `s`: connected, 1 tool"
    );
}

#[tokio::test]
async fn a_name_is_cut_at_240_characters() {
    let lengths = async |name_length| {
        let (_tools, registry) = connect(sized(2, 1, name_length)).await;
        registry.names().iter().map(|name| name.len()).collect::<Vec<_>>()
    };
    assert_eq!(lengths(238).await, [240, 240]);
    assert_eq!(lengths(239).await, [240, 242], "the two are now alike, so one gets `_2`");
}

#[tokio::test]
async fn a_message_to_our_client_takes_64_mib() {
    let (_tools, registry) = connect(sized(1, 1, 1)).await;
    assert!(call(&registry, "s_0", json!({"bytes": 10 << 20})).await.is_ok());
    let beyond = call(&registry, "s_0", json!({"bytes": 64 << 20})).await;
    assert_has(beyond.content(), "larger than the limit of 67108864 bytes");
}

#[tokio::test]
async fn a_servers_words_are_cut_after_its_secrets_are_hidden() {
    let key = "sk-long-and-very-secret";
    let (_tools, registry) = connect(sized(1, 1, 1).with_env("API_KEY", key)).await;
    let lead = "it answered with error 1: ";
    let start = "é".repeat(2_000 - lead.len() - "[redacted]".len());
    for (more, ending) in [("", ""), ("!", "…")] {
        let result = call(&registry, "s_0", json!({"error": format!("{start}{key}{more}")})).await;
        assert_has(result.content(), &format!("{lead}{start}[redacted]{ending}."));
    }
    // With its line break, the tail is 1,000 bytes.
    let tail = format!("b{}", "c".repeat(998));
    let result = call(&registry, "s_0", json!({"stderr": format!("a{tail}")})).await;
    assert_has(result.content(), &format!("(its stderr ends: {tail})"));
}

#[tokio::test]
async fn our_client_answers_32_rounds() {
    let (_tools, registry) = connect(sized(1, 1, 1)).await;
    let (result, asked) = agreeing(&registry, "s_0", json!({"rounds": 32})).await;
    assert_eq!((result.content(), asked), ("x", 32));
    let (result, asked) = agreeing(&registry, "s_0", json!({"rounds": 33})).await;
    assert_has(result.content(), "asked for input over 32 times");
    assert_eq!(asked, 32);
}

#[tokio::test]
async fn our_server_asks_32_questions_on_either_revision() {
    let (_server, url) = serve(registry(), &Access::new()).await;
    for is_older in [false, true] {
        let (_tools, registry) =
            connect(ServerConfig::http(&url).with_older_handshake(is_older)).await;
        let (result, asked) = agreeing(&registry, "s_nag", json!({"times": 32})).await;
        assert_eq!((result.content(), asked), ("32", 32));
        let (result, asked) = agreeing(&registry, "s_nag", json!({"times": 33})).await;
        assert_has(result.content(), "It asked over 32 questions");
        assert_eq!(asked, 32);
    }
}

#[tokio::test]
async fn progress_beyond_a_backlog_of_256_is_dropped() {
    let (_server, url) = serve(registry(), &Access::new()).await;
    let (_tools, registry) = connect(ServerConfig::http(url)).await;
    let heard = Arc::new(AtomicUsize::new(0));
    let counter = heard.clone();
    registry.session().on_progress(move |_, _| _ = counter.fetch_add(1, Ordering::SeqCst));
    for times in [256, 257] {
        assert!(call(&registry, "s_babble", json!({"times": times})).await.is_ok());
        assert_eq!(heard.swap(0, Ordering::SeqCst), 256);
    }
}

#[tokio::test]
async fn a_request_over_http_takes_16_mib_and_an_unknown_name_is_cut() {
    let (_server, url) = serve(registry(), &two_callers()).await;
    let text = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello()});
    let text = text.to_string();
    for (bytes, status) in [(16 << 20, 200), ((16 << 20) + 1, 413)] {
        let body = text.clone() + &" ".repeat(bytes - text.len());
        let request = post(&url, "ann", "initialize", hello()).body(body);
        assert_eq!(request.send().await.unwrap().status(), status);
    }
    for (length, ending) in [(256, "`"), (257, "…`")] {
        let reply = call_tool(&url, "ann", json!({"name": "n".repeat(length)})).await;
        assert_has(&reply["error"]["message"], &format!("`{}{ending}", "n".repeat(256)));
    }
}

/// Our server on stdio, past its handshake.
struct Peer {
    process: Child,
    replies: Lines<BufReader<ChildStdout>>,
}

impl Peer {
    async fn start() -> Self {
        let mut command = Command::new(OUR_PEER);
        command.arg("serve").stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true);
        let mut process = command.spawn().unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap()).lines();
        let mut peer = Self { process, replies };
        peer.send(json!({"id": 0, "method": "initialize", "params": hello()}), 0).await;
        peer.reply().await;
        peer
    }

    /// Sends a line, padded to at least `bytes` with its line break.
    async fn send(&mut self, mut message: Value, bytes: usize) {
        message["jsonrpc"] = "2.0".into();
        let text = message.to_string();
        let line = format!("{text}{}\n", " ".repeat(bytes.saturating_sub(text.len() + 1)));
        self.process.stdin.as_mut().unwrap().write_all(line.as_bytes()).await.unwrap();
    }

    async fn call(&mut self, id: usize, name: &str) {
        self.send(json!({"id": id, "method": "tools/call", "params": {"name": name}}), 0).await;
    }

    async fn cancel(&mut self, id: usize) {
        self.send(json!({"method": "notifications/cancelled", "params": {"requestId": id}}), 0)
            .await;
    }

    async fn reply(&mut self) -> Value {
        let line = tokio::time::timeout(PATIENCE, self.replies.next_line()).await.unwrap();
        serde_json::from_str(&line.unwrap().unwrap()).unwrap()
    }
}

#[tokio::test]
async fn a_line_on_stdio_takes_16_mib() {
    let mut peer = Peer::start().await;
    peer.send(json!({"id": 1, "method": "ping"}), 16 << 20).await;
    assert_eq!(peer.reply().await["result"], json!({}));
    peer.send(json!({"id": 2, "method": "ping"}), (16 << 20) + 1).await;
    peer.send(json!({"id": 3, "method": "ping"}), 0).await;
    let replies = [peer.reply().await, peer.reply().await];
    assert_eq!([&replies[0]["id"], &replies[0]["error"]["code"]], [2, -32600]);
    assert_eq!(replies[1]["id"], 3);
}

#[tokio::test]
async fn a_caller_has_64_calls_running_and_4096_open() {
    let mut peer = Peer::start().await;
    for id in 1..=63 {
        peer.call(id, "wait").await;
    }
    peer.call(10_000, "waits").await;
    assert_eq!(text(&peer.reply().await), "[63,0]");
    peer.call(64, "wait").await;
    peer.call(10_001, "waits").await;
    peer.cancel(1).await;
    assert_eq!(text(&peer.reply().await), "[64,1]", "the 65th ran only once another had ended");

    for id in 65..=4097 {
        peer.call(id, "wait").await;
    }
    peer.call(10_002, "waits").await;
    let refusal = peer.reply().await;
    assert_eq!(refusal["id"], 10_002);
    assert_has(text(&refusal), "This caller has 4096 calls open");
}

#[tokio::test]
async fn the_session_that_was_idle_longest_makes_room_for_the_1025th() {
    let (_server, url) = serve(registry(), &two_callers()).await;
    let open = async |caller| {
        let request = post(&url, caller, "initialize", hello()).header("mcp-method", "ping");
        request.send().await.unwrap().headers()["mcp-session-id"].clone()
    };
    let within = |caller, id, method, params| {
        post(&url, caller, method, params).header("mcp-session-id", id).send()
    };
    let (bobs, busy) = (open("bob").await, open("ann").await);
    let _running = within("ann", &busy, "tools/call", json!({"name": "wait"})).await.unwrap();
    let (used, idlest, next) = (open("ann").await, open("ann").await, open("ann").await);
    for _ in 0..1020 {
        open("ann").await;
    }
    within("ann", &used, "ping", json!({})).await.unwrap().bytes().await.unwrap();
    open("ann").await;
    for (caller, id, status) in
        [("bob", &bobs, 200), ("ann", &used, 200), ("ann", &idlest, 404), ("ann", &next, 200)]
    {
        assert_eq!(within(caller, id, "ping", json!({})).await.unwrap().status(), status);
    }
    assert_eq!(text(&call_tool(&url, "ann", json!({"name": "waits"})).await), "[1,0]");
}

async fn note(url: &str, caller: &str, handle: &Value) -> Value {
    call_tool(url, caller, json!({"name": "note", "arguments": {"text": "a", "_session": handle}}))
        .await
}

async fn new_handle(url: &str) -> Value {
    note(url, "ann", &Value::Null).await["result"]["_meta"]["modis-tools/session"].take()
}

async fn pay(url: &str, state: Option<&Value>) -> Value {
    let mut params = json!({"name": "pay", "arguments": {"amount": 1}});
    if let Some(state) = state {
        params["requestState"] = state.clone();
        params["inputResponses"] = json!({"approval": {"action": "accept"}});
    }
    call_tool(url, "ann", params).await
}

#[tokio::test]
async fn the_1025th_handle_or_suspended_call_drops_the_oldest() {
    let (_server, url) = serve(registry(), &two_callers()).await;
    let (mut handles, mut states) = (Vec::new(), Vec::new());
    for _ in 0..1025 {
        handles.push(new_handle(&url).await);
        states.push(pay(&url, None).await["result"]["requestState"].take());
    }
    assert_has(text(&note(&url, "ann", &handles[0]).await), "unknown or has expired");
    assert_eq!(text(&note(&url, "ann", &handles[1]).await), "a,a");
    assert_eq!(pay(&url, Some(&states[0])).await["error"]["code"], -32602);
    assert_eq!(text(&pay(&url, Some(&states[1])).await), "1");
}

#[tokio::test]
async fn a_question_waits_30_minutes_and_a_handle_an_hour() {
    let (_server, url) = serve(registry(), &two_callers()).await;
    let suspend = async || pay(&url, None).await["result"]["requestState"].take();
    let (states, handles) =
        ([suspend().await, suspend().await], [new_handle(&url).await, new_handle(&url).await]);
    let_pass(29).await;
    assert_eq!(text(&pay(&url, Some(&states[0])).await), "1");
    let_pass(1).await;
    assert_eq!(pay(&url, Some(&states[1])).await["error"]["code"], -32602);
    let_pass(28).await;
    assert_eq!(text(&note(&url, "ann", &handles[0]).await), "a,a");
    let_pass(2).await;
    assert_has(text(&note(&url, "ann", &handles[1]).await), "unknown or has expired");
}

#[tokio::test]
async fn an_idle_session_lasts_an_hour() {
    let (_server, url) = serve(registry(), &two_callers()).await;
    let opened = post(&url, "ann", "initialize", hello()).send().await.unwrap();
    let ping = async || {
        let request = post(&url, "ann", "ping", json!({}));
        let reply = request.header("mcp-session-id", &opened.headers()["mcp-session-id"]).send();
        let reply = reply.await.unwrap();
        let status = reply.status().as_u16();
        drop(reply.bytes().await);
        status
    };
    let_pass(59).await;
    assert_eq!(ping().await, 200);
    let_pass(61).await;
    assert_eq!(ping().await, 404);
}

#[tokio::test]
async fn expired_state_is_freed_without_another_request() {
    let registry = registry();
    registry.session().insert(Token);
    let token = registry.session().value::<Token>().unwrap();
    let (_server, url) = serve(registry, &two_callers()).await;
    let before = Arc::strong_count(&token);
    call_tool(&url, "ann", json!({"name": "hold"})).await;
    assert!(Arc::strong_count(&token) > before);
    let_pass(61).await;
    eventually("the state is dropped", async || Arc::strong_count(&token) == before).await;
}

#[tokio::test]
async fn a_caller_beyond_the_limit_takes_the_place_of_one_that_has_nothing_left() {
    let server = McpServer::new(registry()).with_max_callers(1);
    let server = server.serve_http("127.0.0.1:0", &two_callers()).await.unwrap();
    let url = server.url() + "/mcp";
    let status =
        async |caller| post(&url, caller, "ping", json!({})).send().await.unwrap().status();
    let is_refused = async |caller| status(caller).await == 503;

    assert_eq!(text(&call_tool(&url, "bob", json!({"name": "whoami"})).await), "bob");
    eventually("bob gives way", async || !is_refused("ann").await).await;
    let handle = new_handle(&url).await;
    assert!(is_refused("bob").await);
    assert_eq!(text(&note(&url, "ann", &handle).await), "a,a");
    let_pass(61).await;
    eventually("ann gives way", async || !is_refused("bob").await).await;
}
