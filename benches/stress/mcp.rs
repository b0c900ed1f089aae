//! Clients of MCP over HTTP: stateless ones, and ones with the older handshake and its sessions.

use std::time::Duration;

use reqwest::RequestBuilder;
use reqwest::header::HeaderValue;
use serde_json::{Value, json};

use crate::clients::{Call, Client, Protocol, http, load, only_result, send};
use crate::server::Server;

const STATELESS: &str = "2026-07-28";
const WITH_SESSIONS: &str = "2025-11-25";

/// How many sessions, handles and suspended calls the server keeps for a caller.
const KEPT: u64 = 1024;
/// How long a session keeps each result, for a client that resumes a broken stream.
const RESUMABLE: Duration = Duration::from_secs(5);
/// A session's table of those results keeps its largest size. Clients pause after this many calls,
/// so that this size does not depend on the machine's speed.
const BURST: u64 = 50;
const REST: Duration = Duration::from_secs(1);

pub(crate) async fn stateless(calls: u64) {
    let mut server = Server::start("mcp").await;
    // Over a tenth of the calls leave a handle, and as many a suspended call.
    load::<Stateless>("mcp-stateless", &mut server, 12 * KEPT, calls, REST).await;
}

pub(crate) async fn sessions(calls: u64) {
    let mut server = Server::start("mcp").await;
    // A session grows over its first hundred calls. Equal halves have equal peaks.
    let half = 20_000.max(calls / 2);
    load::<WithSession>("mcp-sessions", &mut server, half, half, RESUMABLE + REST).await;
    abandon_sessions().await;
}

/// Opens twice as many sessions as are kept, and closes none.
async fn abandon_sessions() {
    let mut server = Server::start("mcp").await;
    let client = Client::new(0, &server, &http());
    let empty = server.memory().await;
    for _ in 0..KEPT {
        open(&client).await;
    }
    let full = server.memory().await;
    for _ in 0..KEPT {
        open(&client).await;
    }
    println!("mcp-sessions: {KEPT} abandoned ones hold {:.1} MB", full.heap_mb - empty.heap_mb);
    crate::memory::assert_flat("mcp-sessions, beyond the limit", full, server.memory().await);
}

fn params(call: &Call) -> Value {
    json!({ "name": call.name, "arguments": call.arguments })
}

/// Sends the call, checks its result and gives it.
async fn answered(request: RequestBuilder, call: &Call) -> Value {
    let result = only_result(request, call.n).await;
    let text = result["content"][0]["text"].as_str().unwrap_or_default();
    let is_right = text.contains(&call.says) && (result["isError"] == true) == call.is_error;
    assert!(is_right, "`{}` should say {}, but gave {result}", call.name, call.says);
    result
}

/// A call of `record`, in a conversation whose ledger holds `sum`.
fn record(client: &mut Client, sum: &mut u64) -> Call {
    let call = client.call("record");
    *sum += call.n;
    Call { says: format!("<{}> makes {sum}", call.n), ..call }
}

#[derive(Default)]
struct Stateless;

impl Stateless {
    fn request(client: &Client, call: &Call, mut params: Value) -> RequestBuilder {
        params["_meta"] = json!({
            "io.modelcontextprotocol/protocolVersion": STATELESS,
            "io.modelcontextprotocol/clientCapabilities": { "elicitation": {} },
        });
        let request = client.post(Some(call.n), "tools/call", params);
        let request = request.header("mcp-protocol-version", STATELESS);
        request.header("mcp-method", "tools/call").header("mcp-name", call.name)
    }

    async fn keep_state(client: &mut Client) {
        let mut sum = 0;
        let first = record(client, &mut sum);
        let result = answered(Self::request(client, &first, params(&first)), &first).await;
        let mut second = record(client, &mut sum);
        second.arguments["_session"] = result["_meta"]["modis-tools/session"].clone();
        answered(Self::request(client, &second, params(&second)), &second).await;
    }

    /// Leaves most suspended calls unanswered.
    async fn be_asked(client: &mut Client) {
        let call = client.call("confirm");
        let asked = only_result(Self::request(client, &call, params(&call)), call.n).await;
        assert!(asked["inputRequests"].to_string().contains(&call.says), "{}: {asked}", call.says);
        if client.dice.below(3) == 0 {
            let mut params = params(&call);
            params["requestState"] = asked["requestState"].clone();
            params["inputResponses"] = json!({ "approval": { "action": "accept" } });
            answered(Self::request(client, &call, params), &call).await;
        }
    }
}

impl Protocol for Stateless {
    async fn act(&mut self, client: &mut Client) {
        match client.dice.below(100) {
            0 => {
                let call = client.call("linger");
                client.vanish_during(&call, Self::request(client, &call, params(&call))).await;
            }
            1..12 => Self::keep_state(client).await,
            12..32 => Self::be_asked(client).await,
            _ => {
                let call = client.any_call();
                answered(Self::request(client, &call, params(&call)), &call).await;
            }
        }
    }
}

#[derive(Default)]
struct WithSession {
    id: Option<HeaderValue>,
    sum: u64,
}

fn initialize(client: &Client) -> RequestBuilder {
    let info = json!({ "name": "stress", "version": "1" });
    let params =
        json!({ "protocolVersion": WITH_SESSIONS, "capabilities": {}, "clientInfo": info });
    client.post(Some(0), "initialize", params)
}

async fn open(client: &Client) -> HeaderValue {
    let response = send(initialize(client)).await;
    let id = response.headers()["mcp-session-id"].clone();
    response.text().await.unwrap();
    send(within(&id, client.post(None, "notifications/initialized", json!({})))).await;
    id
}

fn within(session: &HeaderValue, request: RequestBuilder) -> RequestBuilder {
    request.header("mcp-session-id", session).header("mcp-protocol-version", WITH_SESSIONS)
}

impl Protocol for WithSession {
    async fn leave(&mut self, client: &Client) {
        if let Some(id) = self.id.take() {
            send(within(&id, client.delete())).await;
        }
    }

    async fn act(&mut self, client: &mut Client) {
        // Half of the clients keep one session throughout. The others keep changing theirs.
        if client.number % 2 == 1 && client.dice.below(20) == 0 {
            self.leave(client).await;
        }
        if self.id.is_none() {
            *self = Self { id: Some(open(client).await), sum: 0 };
        }
        let call = match client.dice.below(100) {
            0 => client.call("linger"),
            1..20 => record(client, &mut self.sum),
            _ => client.any_call(),
        };
        let request = client.post(Some(call.n), "tools/call", params(&call));
        let request = within(self.id.as_ref().unwrap(), request);
        match call.name {
            "linger" => client.vanish_during(&call, request).await,
            _ => _ = answered(request, &call).await,
        }
        if client.calls.is_multiple_of(BURST) {
            tokio::time::sleep(RESUMABLE).await;
        }
    }
}
