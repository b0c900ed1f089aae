//! The research tools, on a local site, a real searx and Poppler.

mod limits;
mod pictures;
mod reading;
mod searching;
#[path = "../web/support/mod.rs"]
mod support;

use modis_tools::builtins::{ResearchGroup, research_group, web_group};
use modis_tools::web::{Searxng, Web};
use modis_tools::{Dialect, ToolRegistry, ToolResult};
use modis_tools_tests::call;
use serde_json::Value;

/// Searches at `searx`, and reads loopback.
fn web(searx: &str) -> Web {
    Web::new(Searxng::new(searx)).with_fetcher(support::fetcher())
}

fn group(searx: &str) -> ResearchGroup {
    research_group(web(searx))
}

fn registry(group: ResearchGroup) -> ToolRegistry {
    let mut registry = ToolRegistry::new();
    registry.include(group).unwrap();
    registry
}

#[track_caller]
fn content(result: &ToolResult) -> Value {
    assert!(result.is_ok(), "{}", result.content());
    serde_json::from_str(result.content()).unwrap()
}

/// The JSON of a call that succeeds.
async fn ok(tools: &ToolRegistry, name: &str, arguments: Value) -> Value {
    content(&call(tools, name, arguments).await)
}

/// The error type of a call that fails.
async fn failure(tools: &ToolRegistry, name: &str, arguments: Value) -> String {
    let result = call(tools, name, arguments).await;
    result
        .error()
        .unwrap_or_else(|| panic!("it succeeded: {}", result.content()))
        .kind()
        .to_string()
}

/// The value of `key` in each item of a list.
fn column(list: &Value, key: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[key].clone()).collect()
}

#[tokio::test]
async fn twelve_tools_answer_to_the_names_they_advertise() {
    let tools = registry(group(&support::site().await));
    let names = "search image_search open find links click sources pdf_info screenshot images open_image crop_image";
    let names: Vec<_> = names.split(' ').map(|name| format!("web_{name}")).collect();
    assert_eq!(tools.names(), names);
    let advertised = tools.definitions_for(Dialect::Anthropic).unwrap();
    assert_eq!(column(&advertised, "name"), Value::from(names));
    for dialect in [Dialect::OpenAiChat, Dialect::OpenAiResponses, Dialect::Gemini, Dialect::Mcp] {
        tools.definitions_for(dialect).unwrap();
    }
}

#[tokio::test]
async fn three_names_get_a_prefix_beside_the_web_group() {
    let site = support::site().await;
    let mut tools = ToolRegistry::new();
    tools.include(web_group(Searxng::new(&site))).unwrap();
    assert!(tools.clone().include(group(&site)).is_err());

    tools.include(group(&site).beside_web_group()).unwrap();
    let prefixed: Vec<_> =
        tools.names().into_iter().filter(|name| name.starts_with("research_")).collect();
    assert_eq!(prefixed, ["research_web_search", "research_web_open", "research_web_find"]);
    ok(&tools, "research_web_open", serde_json::json!({ "target": format!("{site}/article") }))
        .await;
    let found = call(&tools, "web_find", r#"{"pattern": "Fundy"}"#).await;
    assert!(found.content().contains("**Fundy**"), "the groups share the open page");
}
