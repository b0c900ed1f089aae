//! What the loop adds to a round trip, whether it holds up with many runs at once, and what a long
//! run costs. The argument `long` runs only the last, which does not depend on the machine.
//!
//! The provider is an instant mock on a thread of its own. The bare contender posts the very bytes
//! that the loop sent, and reads the responses without parsing them.

use std::hint::black_box;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use axum::body::Bytes;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use modis_tools::agent::{
    Budget, Client, Model, ModelError, ModelErrorKind, Provider, Status, Turn,
};
use modis_tools::{Dialect, ToolRegistry, tool};
use modis_tools_benches::{medians, peak_memory_mb, report};
use serde_json::{Value, json};
use tokio::runtime::{Builder, Runtime};

const RUNS_A_ROUND: u32 = 50;
const AT_ONCE: usize = 1000;
const LONG_RUN: u64 = 500;
const WINDOW: u64 = 128_000;
const PROMPT: &str = "What is the weather in Oslo?";

/// Get the weather in a city.
#[tool(read_only)]
async fn weather(
    /// The city's name.
    city: &str,
) -> String {
    format!("Rain in {city}")
}

fn completion(message: Value, finish_reason: &str) -> Bytes {
    let body = json!({
        "id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": "mock",
        "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120},
    });
    body.to_string().into()
}

/// Calls the tool, and answers once it has the result.
struct Mock {
    call: Bytes,
    answer: Bytes,
    first_requests: Mutex<Vec<Bytes>>,
    /// If set, no first turn is answered until this many have arrived.
    crowd: Option<tokio::sync::Barrier>,
    requests: AtomicUsize,
}

async fn respond(State(mock): State<Arc<Mock>>, body: Bytes) -> impl axum::response::IntoResponse {
    let has_result = body.windows(7).rev().take(100).any(|window| window == b"Rain in");
    if mock.requests.fetch_add(1, SeqCst) < 2 {
        mock.first_requests.lock().unwrap().push(body);
    }
    if let (Some(crowd), false) = (&mock.crowd, has_result) {
        crowd.wait().await;
    }
    (
        [(CONTENT_TYPE, "application/json")],
        if has_result { &mock.answer } else { &mock.call }.clone(),
    )
}

fn runtime() -> Runtime {
    Builder::new_current_thread().enable_all().build().unwrap()
}

fn start_mock(crowd: Option<usize>) -> (String, Arc<Mock>) {
    let function = json!({"name": "weather", "arguments": r#"{"city":"Oslo"}"#});
    let calls = json!([{"id": "call_1", "type": "function", "function": function}]);
    let mock = Arc::new(Mock {
        call: completion(
            json!({"role": "assistant", "content": null, "tool_calls": calls}),
            "tool_calls",
        ),
        answer: completion(json!({"role": "assistant", "content": "It is raining."}), "stop"),
        first_requests: Mutex::default(),
        crowd: crowd.map(tokio::sync::Barrier::new),
        requests: AtomicUsize::new(0),
    });
    let router = axum::Router::new().fallback(respond).with_state(mock.clone());
    let runtime = runtime();
    let listener = runtime.block_on(async {
        let socket = tokio::net::TcpSocket::new_v4().unwrap();
        socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
        socket.listen(4096).unwrap()
    });
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || runtime.block_on(async { axum::serve(listener, router).await }));
    (url, mock)
}

fn client(url: &str) -> Client {
    Client::new(Provider::new(Dialect::OpenAiChat, "mock").with_base_url(url).with_api_key("key"))
}

fn compare_turns(registry: &ToolRegistry) {
    let ((url, mock), runtime) = (start_mock(None), runtime());
    let client = client(&url);
    let ask = async || assert_eq!(client.ask(PROMPT, registry).await.unwrap().turns(), 2);
    runtime.block_on(ask());

    let requests = mock.first_requests.lock().unwrap().clone();
    let agent = concat!("modis-tools/", env!("CARGO_PKG_VERSION"));
    let http = reqwest::Client::builder().user_agent(agent).no_proxy().build().unwrap();
    let url = format!("{url}/v1/chat/completions");
    let post = async || {
        for body in &requests {
            let request =
                http.post(&url).bearer_auth("key").header(CONTENT_TYPE, "application/json");
            black_box(request.body(body.clone()).send().await.unwrap().bytes().await.unwrap());
        }
    };
    let round = |run: &dyn Fn()| (0..RUNS_A_ROUND).for_each(|_| run());
    let [ours, bare] = medians(
        401,
        [&mut || round(&|| runtime.block_on(ask())), &mut || round(&|| runtime.block_on(post()))],
    );
    println!(
        "a turn: {:.1?}; a bare round trip: {:.1?}",
        ours / RUNS_A_ROUND / 2,
        bare / RUNS_A_ROUND / 2
    );
    report("a turn, in bare round trips", ours.div_duration_f64(bare), 1.2);
}

fn run_many_at_once(registry: &ToolRegistry) {
    let (url, mock) = start_mock(Some(AT_ONCE));
    let (client, start) = (client(&url), Instant::now());
    let runs = runtime().block_on(async {
        let asks = (0..AT_ONCE).map(|_| client.ask(PROMPT, registry).into_future());
        asks.collect::<tokio::task::JoinSet<_>>().join_all().await
    });
    let done = runs.iter().flatten().filter(|run| run.status() == Status::Done).count();
    let (elapsed, requests) = (start.elapsed(), mock.requests.load(SeqCst));
    println!(
        "{done} of {AT_ONCE} runs at once were done in {elapsed:.0?}, with {requests} requests"
    );
    report("runs that did not complete", (AT_ONCE - done) as f64, 0.0);
    if let Some(megabytes) = peak_memory_mb() {
        println!("peak memory, with the mock's: {megabytes:.0} MB");
    }
}

/// Read the next page.
#[tool(read_only)]
async fn page() -> String {
    "twenty bytes a line\n".repeat(1_000)
}

/// A provider that counts four bytes as a token, and bills the start that it has cached at a tenth.
#[derive(Default)]
struct Meter {
    is_window_stated: bool,
    bill: Mutex<Bill>,
}

#[derive(Default)]
struct Bill {
    tools: Value,
    /// The last request's messages, each with its tokens.
    cached: Vec<(Value, u64)>,
    answered: u64,
    extending: u64,
    refused: u64,
    cost: f64,
}

fn tokens(value: &Value) -> u64 {
    value.to_string().len().div_ceil(4) as u64
}

impl Bill {
    /// Gives the request's tokens, unless they are too many.
    fn charge(&mut self, tools: &Value, messages: &[Value]) -> Option<u64> {
        let same = self.cached.iter().zip(messages).take_while(|((old, _), new)| old == *new);
        let same = if self.tools == *tools { same.count() } else { 0 };
        let fresh: Vec<_> = messages[same..].iter().map(|it| (it.clone(), tokens(it))).collect();
        let sum =
            |messages: &[(Value, u64)]| messages.iter().map(|(_, tokens)| tokens).sum::<u64>();
        let total = tokens(tools) + sum(&self.cached[..same]) + sum(&fresh);
        if total > WINDOW {
            self.refused += 1;
            return None;
        }
        let full_price = if self.tools == *tools { sum(&fresh) } else { total };
        self.cost += full_price as f64 + (total - full_price) as f64 / 10.0;
        self.extending += u64::from(same == self.cached.len());
        self.answered += 1;
        self.cached.splice(same.., fresh);
        self.tools = tools.clone();
        Some(total)
    }
}

fn page_call(number: u64) -> Value {
    let call = json!({"id": format!("call_{number:024}"), "type": "function", "function": {"name": "page", "arguments": "{}"}});
    json!({"role": "assistant", "content": null, "tool_calls": [call]})
}

impl Model for Meter {
    fn dialect(&self) -> Dialect {
        Dialect::OpenAiChat
    }

    fn context_window(&self) -> Option<u64> {
        self.is_window_stated.then_some(WINDOW)
    }

    async fn respond(&self, turn: Turn<'_>) -> Result<Value, ModelError> {
        let mut bill = self.bill.lock().unwrap();
        let too_long = || ModelError::new(ModelErrorKind::Provider, "the prompt is too long");
        let input = bill.charge(turn.tools(), turn.messages()).ok_or_else(too_long)?;
        let message = if bill.answered < LONG_RUN {
            page_call(bill.answered)
        } else {
            json!({"content": "Done."})
        };
        Ok(json!({"choices": [{"message": message}], "usage": {"prompt_tokens": input}}))
    }
}

/// What the same messages cost if the oldest turns are dropped whenever a request would not fit.
fn cost_of_dropping(tools: &Value, record: &[Value]) -> f64 {
    let (fixed, turn) =
        (tokens(tools) + tokens(&record[0]), tokens(&record[1]) + tokens(&record[2]));
    let fitting = (WINDOW - fixed) / turn;
    let cost = |earlier: u64| {
        let (cached, fresh) = match earlier {
            0 => (0, fixed),
            _ if earlier <= fitting => (fixed + (earlier - 1) * turn, turn),
            _ => (fixed, fitting * turn),
        };
        fresh as f64 + cached as f64 / 10.0
    };
    (0..LONG_RUN).map(cost).sum()
}

fn run_long(is_window_stated: bool) {
    let (meter, mut registry) =
        (Arc::new(Meter { is_window_stated, ..Meter::default() }), ToolRegistry::new());
    registry.register(PageTool).unwrap();
    let client = Client::new(meter.clone()).with_budget(Budget::new().with_max_turns(LONG_RUN));
    let run = runtime().block_on(client.ask(PROMPT, &registry).into_future()).unwrap();
    let bill = meter.bill.lock().unwrap();
    assert_eq!((run.status(), run.turns(), bill.answered), (Status::Done, LONG_RUN, LONG_RUN));

    let dropping =
        cost_of_dropping(&registry.definitions_for(Dialect::OpenAiChat).unwrap(), run.messages());
    println!(
        "{LONG_RUN} turns, with the window {}",
        if is_window_stated { "stated" } else { "learnt" }
    );
    report(
        "requests that did not fit",
        bill.refused as f64,
        if is_window_stated { 0.0 } else { 1.0 },
    );
    report(
        "share that did not extend the last",
        1.0 - bill.extending as f64 / LONG_RUN as f64,
        0.1,
    );
    report("cost of input, against dropping the oldest turns", bill.cost / dropping, 0.25);
}

fn main() {
    if std::env::args().any(|argument| argument == "long") {
        return [true, false].into_iter().for_each(run_long);
    }
    let mut registry = ToolRegistry::new();
    registry.register(WeatherTool).unwrap();
    compare_turns(&registry);
    run_many_at_once(&registry);
    [true, false].into_iter().for_each(run_long);
}
