//! A shop whose tools note each time that they run.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use modis_tools::builtins::{ScriptGroup, script_group};
use modis_tools::{Answer, ErrorKind, Pending, Request, ToolContext, ToolError, ToolRegistry};
use modis_tools::{ToolResult, tool, tool_group};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

pub(crate) const HOST: &str = env!("CARGO_BIN_EXE_script-host");

#[derive(Default)]
pub(crate) struct Shop {
    ran: Mutex<Vec<String>>,
    running: AtomicUsize,
    pub(crate) most_at_once: AtomicUsize,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Order {
    id: u32,
    /// In cents.
    total: u32,
    notes: String,
}

#[tool_group]
impl Shop {
    /// Look up an order.
    #[tool(read_only, name = "orders.lookup")]
    async fn lookup(&self, id: u32) -> Result<Order, ToolError> {
        self.work(format!("lookup {id}")).await;
        let notes = "Leave it with a neighbour if nobody is at home. ".repeat(8);
        let order = (id < 100).then(|| Order { id, total: id * 10, notes });
        order.ok_or_else(|| ToolError::new(ErrorKind::custom("not_found"), "No such order."))
    }

    /// Write something down.
    #[tool]
    async fn note(&self, text: String) -> String {
        self.work(format!("note {text}")).await;
        format!("noted {text}")
    }

    /// Pay.
    #[tool(requires_approval)]
    async fn pay(&self, cents: u32) -> u32 {
        self.work(format!("pay {cents}")).await;
        cents
    }

    /// Ask for two names.
    #[tool]
    async fn interview(&self, context: &ToolContext) -> Result<Value, ToolError> {
        let first = context.ask(Request::new("question", "First name?"))?;
        let last = context.ask(Request::new("question", "Last name?"))?;
        Ok(json!([first.data(), last.data()]))
    }

    /// Give a value back.
    #[tool(read_only)]
    async fn echo(&self, value: Value) -> Value {
        value
    }

    async fn work(&self, what: String) {
        self.ran.lock().unwrap().push(what);
        self.most_at_once.fetch_max(self.running.fetch_add(1, SeqCst) + 1, SeqCst);
        for _ in 0..8 {
            tokio::task::yield_now().await;
        }
        self.running.fetch_sub(1, SeqCst);
    }

    pub(crate) fn ran(&self) -> Vec<String> {
        self.ran.lock().unwrap().clone()
    }
}

pub(crate) fn scripts() -> ScriptGroup {
    script_group().with_worker(HOST)
}

pub(crate) fn shop() -> (ToolRegistry, Arc<Shop>) {
    shop_with(scripts())
}

pub(crate) fn shop_with(scripts: ScriptGroup) -> (ToolRegistry, Arc<Shop>) {
    let (mut registry, shop) = (ToolRegistry::new(), Arc::new(Shop::default()));
    registry.include(scripts).unwrap();
    registry.include(shop.clone()).unwrap();
    (registry, shop)
}

pub(crate) async fn run(registry: &ToolRegistry, code: &str) -> ToolResult {
    modis_tools_tests::call(registry, "script.run", json!({ "code": code })).await
}

/// What a suspended script waits for, after a trip through storage.
#[track_caller]
pub(crate) fn stored(result: &ToolResult) -> Pending {
    let pending = result.pending().unwrap_or_else(|| panic!("{}", result.content()));
    serde_json::from_str(&serde_json::to_string(pending).unwrap()).unwrap()
}

pub(crate) async fn accept(registry: &ToolRegistry, result: &ToolResult) -> ToolResult {
    registry.resume(&stored(result), Answer::accept()).await
}

#[track_caller]
pub(crate) fn assert_fails(result: &ToolResult, kind: &str, words: &[&str]) {
    let content = result.content();
    assert_eq!(result.error().map(|error| error.kind().as_str()), Some(kind), "{content}");
    for word in words {
        assert!(content.contains(word), "no {word:?} in {content}");
    }
}
