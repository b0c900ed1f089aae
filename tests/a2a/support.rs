//! An agent to test with, a plain JSON-RPC caller, and the three stores.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use modis_tools::a2a::A2aServer;
use modis_tools::agent::{Client, ScriptedModel, ScriptedReply, Turn};
use modis_tools::server::{Access, Caller, Server};
use modis_tools::store::TaskStore;
use modis_tools::store::backend::Backend;
use modis_tools::tool;
use modis_tools::{ContentPart, Request, ToolContext, ToolError, ToolRegistry, tool_group};
use modis_tools_tests::http_client;
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use crate::postgres::CLUSTER;

/// Runs each `async fn(Storage)` as a test on each store.
macro_rules! on_every_store {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            use crate::support::Storage;
            #[tokio::test]
            async fn memory() {
                super::$test(Storage::memory()).await;
            }
            #[tokio::test]
            async fn sqlite() {
                let folder = tempfile::tempdir().unwrap();
                super::$test(Storage::sqlite(folder.path()).await).await;
            }
            #[tokio::test]
            async fn postgres() {
                super::$test(Storage::postgres().await).await;
            }
        }
    )*};
}
pub(crate) use on_every_store;

pub(crate) const AGENT: &str = "Front Desk";

/// A store, and the tasks of [`AGENT`] in it.
pub(crate) struct Storage(pub(crate) TaskStore, Arc<dyn Backend>);

impl Storage {
    pub(crate) fn of(store: TaskStore) -> Self {
        Self(store.clone(), store.backend(AGENT))
    }

    pub(crate) fn memory() -> Self {
        Self::of(TaskStore::memory())
    }

    pub(crate) async fn sqlite(folder: &std::path::Path) -> Self {
        Self::of(TaskStore::sqlite(folder.join("tasks.db")).await.unwrap())
    }

    pub(crate) async fn postgres() -> Self {
        Self::of(TaskStore::open(&CLUSTER.new_database()).await.unwrap())
    }

    pub(crate) fn store(&self) -> &dyn Backend {
        &*self.1
    }

    /// A replica of the agent on this store.
    pub(crate) fn server(&self, desk: &Arc<Desk>) -> A2aServer {
        server(desk).with_store(self.0.clone())
    }
}

/// The agent's tools, and a log of what they did.
pub(crate) struct Desk {
    log: Mutex<Vec<&'static str>>,
    gate: Semaphore,
}

#[tool_group]
impl Desk {
    /// Take a note.
    #[tool]
    async fn note(&self) -> &'static str {
        self.did("note")
    }

    /// Wait at the gate.
    #[tool]
    async fn wait(&self, context: &ToolContext) -> &'static str {
        self.did("wait");
        tokio::select! {
            _ = self.gate.acquire() => "passed",
            () = context.cancelled() => self.did("stopped"),
        }
    }

    /// Wait at the gate, as often as need be.
    #[tool(idempotent)]
    async fn watch(&self) -> &'static str {
        self.did("watch");
        _ = self.gate.acquire().await;
        "watched"
    }

    /// Ask for a colour.
    #[tool]
    async fn colour(&self, context: &ToolContext) -> Result<Value, ToolError> {
        let request = Request::new("question", "Which colour?").with_state(json!("private"));
        Ok(context.ask(request)?.data().cloned().unwrap_or_default())
    }

    /// Delete something.
    #[tool(requires_approval)]
    async fn delete(&self) -> &'static str {
        self.did("delete")
    }

    /// Sign in.
    #[tool]
    async fn login(&self, context: &ToolContext) -> Result<&'static str, ToolError> {
        context.ask(Request::authorization("https://example.com/login", "Sign in."))?;
        Ok("signed in")
    }

    /// Say who calls, and how often they have in this conversation.
    #[tool]
    async fn visit(&self, context: &ToolContext) -> String {
        let visits = context.state::<AtomicUsize>().fetch_add(1, SeqCst) + 1;
        format!("{} {visits}", context.value::<Caller>().unwrap().name().unwrap_or("anonymous"))
    }

    /// Count the calls in this conversation, on any replica.
    #[tool]
    async fn tally(&self, context: &ToolContext) -> anyhow::Result<usize> {
        Ok(context.stored_state::<AtomicUsize>("tally")?.fetch_add(1, SeqCst) + 1)
    }

    /// Draw a picture.
    #[tool]
    async fn draw(&self) -> ContentPart {
        ContentPart::from_bytes("image/png", b"PNG").with_name("a.png")
    }
}

impl Desk {
    pub(crate) fn new() -> Arc<Self> {
        Arc::new(Self { log: Mutex::default(), gate: Semaphore::new(0) })
    }

    fn did(&self, what: &'static str) -> &'static str {
        self.log.lock().unwrap().push(what);
        what
    }

    pub(crate) fn log(&self) -> Vec<&'static str> {
        self.log.lock().unwrap().clone()
    }

    pub(crate) async fn has_done(&self, what: &str) {
        eventually(what, async || self.log().contains(&what).then_some(())).await;
    }

    pub(crate) fn open_gate(&self) {
        self.gate.add_permits(1000);
    }
}

/// Calls the tool of each `/word` in the prompt, and then answers `prompt | prompt => result, result`.
pub(crate) fn obey(turn: &Turn<'_>) -> ScriptedReply {
    let contents = |messages: &[Value], role: &str| -> Vec<String> {
        let of_role = messages.iter().filter(|message| message["role"] == role);
        of_role.filter_map(|message| message["content"].as_str().map(String::from)).collect()
    };
    let is_prompt = |message: &Value| message["role"] == "user" && message["content"].is_string();
    let start = turn.messages().iter().rposition(is_prompt).unwrap();
    let (prompts, results) =
        (contents(turn.messages(), "user"), contents(&turn.messages()[start..], "tool"));
    match prompts
        .last()
        .unwrap()
        .split(' ')
        .filter_map(|word| word.strip_prefix('/'))
        .nth(results.len())
    {
        Some("fail") => ScriptedReply::failure("the model is down"),
        Some("panic") => std::panic::resume_unwind(Box::new("without a message on stderr")),
        Some(tool) => ScriptedReply::call(tool, json!({})),
        None => ScriptedReply::text(format!("{} => {}", prompts.join(" | "), results.join(", "))),
    }
}

pub(crate) fn server(desk: &Arc<Desk>) -> A2aServer {
    let mut registry = ToolRegistry::new();
    registry.set_timeout(Duration::from_secs(86_400)).include(desk.clone()).unwrap();
    A2aServer::new(Client::new(ScriptedModel::from_fn(obey)), registry).with_name(AGENT)
}

pub(crate) async fn start(server: A2aServer) -> (Server, Api) {
    let handle = server.serve("127.0.0.1:0", &Access::new()).await.unwrap();
    let api = Api::new(&handle.url(), "");
    (handle, api)
}

pub(crate) async fn eventually<T>(what: &str, mut look: impl AsyncFnMut() -> Option<T>) -> T {
    let start = std::time::Instant::now();
    loop {
        if let Some(found) = look().await {
            return found;
        }
        assert!(start.elapsed() < Duration::from_secs(120), "it never came to this: {what}");
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

pub(crate) fn message(text: &str) -> Value {
    static SENT: AtomicUsize = AtomicUsize::new(0);
    let id = format!("message-{}", SENT.fetch_add(1, SeqCst));
    json!({"messageId": id, "role": "ROLE_USER", "parts": [{"text": text}]})
}

pub(crate) fn with(mut object: Value, key: &str, value: impl serde::Serialize) -> Value {
    object[key] = json!(value);
    object
}

pub(crate) fn reply_to(task: &Value, text: &str) -> Value {
    with(message(text), "taskId", &task["id"])
}

pub(crate) fn after(task: &Value, text: &str) -> Value {
    with(message(text), "contextId", &task["contextId"])
}

pub(crate) fn state(task: &Value) -> &str {
    task["status"]["state"].as_str().unwrap().strip_prefix("TASK_STATE_").unwrap()
}

pub(crate) fn answer(task: &Value) -> &str {
    task["artifacts"][0]["parts"][0]["text"].as_str().unwrap_or_else(|| panic!("no answer: {task}"))
}

pub(crate) fn said(task: &Value) -> &str {
    task["status"]["message"]["parts"][0]["text"].as_str().unwrap()
}

/// One caller of one replica.
#[derive(Clone)]
pub(crate) struct Api {
    client: reqwest::Client,
    url: String,
    token: String,
}

impl Api {
    pub(crate) fn new(root: &str, token: &str) -> Self {
        Self { client: http_client(), url: format!("{root}/a2a"), token: token.to_owned() }
    }

    pub(crate) fn post(&self) -> reqwest::RequestBuilder {
        self.client.post(&self.url).bearer_auth(&self.token).timeout(Duration::from_secs(120))
    }

    pub(crate) fn request(&self, method: &str, params: Value) -> reqwest::RequestBuilder {
        let body = json!({"jsonrpc": "2.0", "id": 7, "method": method, "params": params});
        self.post().header("A2A-Version", "1.0").json(&body)
    }

    pub(crate) async fn response(&self, method: &str, params: Value) -> Value {
        let response: Value =
            self.request(method, params).send().await.unwrap().json().await.unwrap();
        assert_eq!(response["id"], 7);
        response
    }

    pub(crate) async fn call(&self, method: &str, params: Value) -> Value {
        let response = self.response(method, params).await;
        response.get("result").unwrap_or_else(|| panic!("{method}: {response}")).clone()
    }

    pub(crate) async fn error_code(&self, method: &str, params: Value) -> i64 {
        let response = self.response(method, params).await;
        response["error"]["code"].as_i64().unwrap_or_else(|| panic!("{method}: {response}"))
    }

    /// Sends a message that is invalid, and gives the reason.
    pub(crate) async fn refusal(&self, message: Value) -> String {
        let response = self.response("SendMessage", json!({"message": message})).await;
        assert_eq!(response["error"]["code"], -32602, "{response}");
        response["error"]["message"].as_str().unwrap().to_owned()
    }

    /// Sends a message, and waits for its task to settle.
    pub(crate) async fn send(&self, message: Value) -> Value {
        self.call("SendMessage", json!({"message": message})).await["task"].take()
    }

    pub(crate) async fn submit(&self, message: Value) -> Value {
        let params = json!({"message": message, "configuration": {"returnImmediately": true}});
        self.call("SendMessage", params).await["task"].take()
    }

    pub(crate) async fn get(&self, task: &Value) -> Value {
        self.call("GetTask", json!({"id": task["id"]})).await
    }

    pub(crate) async fn cancel(&self, task: &Value) -> Value {
        self.call("CancelTask", json!({"id": task["id"]})).await
    }

    pub(crate) async fn settled(&self, task: &Value) -> Value {
        let is_settled = |task: &Value| !matches!(state(task), "SUBMITTED" | "WORKING");
        eventually("the task settles", async || Some(self.get(task).await).filter(is_settled)).await
    }
}

/// The results in a stream, once it has ended.
pub(crate) async fn events(response: reqwest::Response) -> Vec<Value> {
    assert_eq!(response.headers()["content-type"], "text/event-stream");
    let text = response.text().await.unwrap();
    let data = text.lines().filter_map(|line| line.strip_prefix("data:"));
    data.map(|data| serde_json::from_str::<Value>(data).unwrap()["result"].take()).collect()
}
