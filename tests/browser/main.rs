//! The browser tools, on real Chromium and a local site.

mod crawling;
mod files;
mod guard;
#[cfg(target_os = "linux")]
mod lifetime;
mod limits;
mod pages;
mod searching;
#[cfg(feature = "a2a")]
mod served;
mod shop;
#[path = "../web/support/mod.rs"]
mod support;

use std::time::Duration;

use modis_tools::builtins::browser_group;
use modis_tools::web::Browser;
use modis_tools::{Session, ToolCall, ToolRegistry, ToolResult};
use serde_json::{Value, json};

/// Time enough for a heavily loaded machine.
const PATIENCE: Duration = Duration::from_secs(200);

/// A browser that may reach the servers which tests start.
fn browser() -> Browser {
    Browser::new().with_fetcher(support::fetcher()).with_timeout(PATIENCE)
}

/// One conversation with the browser tools.
struct User {
    tools: ToolRegistry,
    session: Session,
}

impl User {
    fn new(browser: Browser) -> Self {
        let mut tools = ToolRegistry::new();
        tools.set_timeout(2 * PATIENCE).include(browser_group(browser)).unwrap();
        Self { tools, session: Session::new() }
    }

    /// Another conversation with the same tools.
    fn another(&self) -> Self {
        Self { tools: self.tools.clone(), session: Session::new() }
    }

    async fn call(&self, tool: &str, arguments: Value) -> ToolResult {
        let call = ToolCall::new("call_1", format!("browser.{tool}"), arguments.to_string());
        self.tools.execute_tool_call_with(&call, &self.session).await
    }

    async fn text(&self, tool: &str, arguments: Value) -> String {
        let result = self.call(tool, arguments.clone()).await;
        assert!(result.is_ok(), "{arguments}: {}", result.content());
        result.content().to_owned()
    }

    async fn json(&self, tool: &str, arguments: Value) -> Value {
        serde_json::from_str(&self.text(tool, arguments).await).unwrap()
    }

    /// The error's type and message, as `type: message`.
    async fn failure(&self, tool: &str, arguments: Value) -> String {
        let result = self.call(tool, arguments).await;
        let error = result.error().unwrap_or_else(|| panic!("it succeeded: {}", result.content()));
        format!("{}: {error}", error.kind())
    }

    async fn fetch(&self, url: String) -> String {
        self.text("fetch", json!({ "url": url })).await
    }

    async fn js(&self, code: &str) -> String {
        self.text("execute_js", json!({ "js_code": code })).await
    }
}

#[track_caller]
fn assert_has(text: impl AsRef<str>, part: &str) {
    assert!(text.as_ref().contains(part), "`{part}` is not in:\n{}", text.as_ref());
}
