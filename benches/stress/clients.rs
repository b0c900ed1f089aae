//! 200 clients at once, whatever their protocol: their calls, their requests and their pace.

use std::time::{Duration, Instant};

use futures_util::future::join_all;
use reqwest::{RequestBuilder, Response};
use serde_json::{Value, json};

use crate::memory::{self, Memory};
use crate::mixed::Dice;
use crate::server::{Lingering, Server};

const CLIENTS: u64 = 200;

/// One client's way of speaking to the server.
pub(crate) trait Protocol: Default {
    /// Makes a call or a few, and panics unless each gets its own answer.
    async fn act(&mut self, client: &mut Client);

    /// Closes what it has opened.
    async fn leave(&mut self, _client: &Client) {}
}

pub(crate) struct Client {
    pub(crate) number: u64,
    pub(crate) dice: Dice,
    http: reqwest::Client,
    url: String,
    lingering: Lingering,
    pub(crate) calls: u64,
    vanished: u64,
}

/// A call, and what its result must be.
pub(crate) struct Call {
    pub(crate) n: u64,
    pub(crate) name: &'static str,
    pub(crate) arguments: Value,
    pub(crate) is_error: bool,
    /// A part of the result's text.
    pub(crate) says: String,
}

impl Client {
    pub(crate) fn new(number: u64, server: &Server, http: &reqwest::Client) -> Self {
        let (url, lingering, http) = (server.url.clone(), server.lingering.clone(), http.clone());
        Self { number, dice: Dice(number), http, url, lingering, calls: 0, vanished: 0 }
    }

    /// A call that succeeds, with a number that no other call has.
    pub(crate) fn call(&mut self, name: &'static str) -> Call {
        self.calls += 1;
        let n = self.calls * CLIENTS + self.number;
        Call { n, name, arguments: json!({ "n": n }), is_error: false, says: format!("<{n}>") }
    }

    /// A call that needs no state and no answer.
    pub(crate) fn any_call(&mut self) -> Call {
        let name = self.dice.pick(&["echo", "echo_later", "echo_plain"]);
        let call = self.call(name);
        let n = call.n;
        match self.dice.below(12) {
            0 => Call { arguments: json!({ "n": n.to_string() }), ..call },
            1 => {
                let arguments = json!({ "n": format!("<{n}>") });
                Call { arguments, is_error: true, ..call }
            }
            2 => Call { name: self.dice.pick(&["fail", "fail_plain"]), is_error: true, ..call },
            3 => {
                Call { name: self.dice.pick(&["explode", "explode_plain"]), is_error: true, ..call }
            }
            4 => Call { name: "overrun", is_error: true, says: "timed out".into(), ..call },
            _ => call,
        }
    }

    /// A JSON-RPC message, which is a notification if `id` is `None`.
    pub(crate) fn post(&self, id: Option<u64>, method: &str, params: Value) -> RequestBuilder {
        let mut body = json!({ "jsonrpc": "2.0", "method": method, "params": params });
        if let Some(id) = id {
            body["id"] = id.into();
        }
        self.http
            .post(&self.url)
            .header("accept", "application/json, text/event-stream")
            .json(&body)
    }

    pub(crate) fn delete(&self) -> RequestBuilder {
        self.http.delete(&self.url)
    }

    /// Sends a call of `linger`, and closes the connection once the tool runs.
    pub(crate) async fn vanish_during(&mut self, call: &Call, request: RequestBuilder) {
        let begun = self.lingering.begun(call.n);
        tokio::select! {
            biased;
            _ = begun => self.vanished += 1,
            // On a busy machine the answer can come first.
            _ = replies(request, call.n) => {}
        }
    }
}

pub(crate) fn http() -> reqwest::Client {
    reqwest::Client::builder().no_proxy().timeout(Duration::from_secs(60)).build().unwrap()
}

pub(crate) async fn send(request: RequestBuilder) -> Response {
    let response = request.send().await.expect("a request got no response");
    response.error_for_status().expect("a request was refused")
}

/// Every message in the response, be it JSON or an event stream. Each must bear the request's id.
pub(crate) async fn replies(request: RequestBuilder, id: u64) -> Vec<Value> {
    let body = send(request).await.text().await.expect("a response broke off");
    let texts = body.lines().map(|line| line.trim_start_matches("data:").trim());
    let parse = |text| serde_json::from_str(text).unwrap();
    let replies: Vec<Value> = texts.filter(|text| text.starts_with('{')).map(parse).collect();
    assert!(replies.iter().all(|reply| reply["id"] == id), "request {id} got {body}");
    replies
}

pub(crate) async fn only_result(request: RequestBuilder, id: u64) -> Value {
    match &mut replies(request, id).await[..] {
        [only] if only["result"].is_object() => only["result"].take(),
        replies => panic!("request {id} should have one result, but got {replies:?}"),
    }
}

/// Makes `warm_up` calls, which fill what the server keeps, and then `calls` more, which must not
/// add to it. Memory is read when the clients have been gone for `rest`.
pub(crate) async fn load<P: Protocol>(
    part: &str,
    server: &mut Server,
    warm_up: u64,
    calls: u64,
    rest: Duration,
) {
    let unused = http();
    let new = |number| (Client::new(number, server, &unused), P::default());
    let mut clients: Vec<_> = (0..CLIENTS).map(new).collect();
    let mut busy = Duration::ZERO;
    let mut phase = async |calls: u64| {
        let (pool, start) = (http(), Instant::now());
        join_all(clients.iter_mut().map(async |(client, protocol)| {
            client.http = pool.clone();
            let end = client.calls + calls.div_ceil(CLIENTS);
            while client.calls < end {
                protocol.act(client).await;
            }
            client.http = unused.clone();
        }))
        .await;
        busy += start.elapsed();
        let Memory { heap_mb, .. } = server.memory().await;
        println!("{part}: live heap {heap_mb:.1} MB as the last of {calls} calls ends");
        // This closes the connections, whose buffers would blur the figures.
        drop(pool);
        tokio::time::sleep(rest).await;
        server.memory().await
    };
    let (early, late) = (phase(warm_up).await, phase(calls).await);
    let calls: u64 = clients.iter().map(|(client, _)| client.calls).sum();
    let vanished: u64 = clients.iter().map(|(client, _)| client.vanished).sum();
    println!(
        "{part}: {calls} calls from {CLIENTS} clients in {busy:.1?}, {vanished} left mid-call"
    );
    assert!(vanished > 0, "{part}: no client vanished in time");
    for (client, protocol) in &mut clients {
        protocol.leave(client).await;
    }
    tokio::time::sleep(Duration::from_secs(1)).await;
    println!("{part}: live heap {:.2} MB once all have left", server.memory().await.heap_mb);
    memory::assert_flat(part, early, late);
}
