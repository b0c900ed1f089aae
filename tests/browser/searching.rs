//! The web tools, reading their pages through Chromium.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use axum::routing::get;
use modis_tools::ToolRegistry;
use modis_tools::builtins::{browser_group, web_group};
use modis_tools::web::{Browser, Fetcher, Searxng, Web};
use modis_tools_tests::{call, serve};
use serde_json::{Value, json};

use crate::support::{fetcher, file, site_with};
use crate::{PATIENCE, assert_has, browser, shop};

fn registry(web: Web) -> ToolRegistry {
    let mut tools = ToolRegistry::new();
    tools.set_timeout(2 * PATIENCE).include(web_group(web)).unwrap();
    tools.include(browser_group(browser())).unwrap();
    tools
}

#[tokio::test]
async fn results_are_read_as_their_scripts_leave_them() {
    let site = shop::start().await;
    let results =
        ["", "/paper.pdf"].map(|path| json!({ "title": "T", "url": format!("{site}{path}") }));
    let reply = file("application/json", json!({ "results": results }).to_string());
    let web = Web::new(Searxng::new(serve(axum::Router::new().fallback(reply)).await));
    // The fetcher comes second, and is the browser's all the same.
    let web = web.with_browser(Browser::new().with_timeout(PATIENCE)).with_fetcher(fetcher());
    let tools = registry(web.with_fetch_content(true));

    // Neither the browser tools' own page nor their reading of a part of it is touched or reused.
    call(&tools, "browser.fetch", json!({ "url": site })).await;
    call(&tools, "browser.click", json!({ "selector": "#clear", "confirm": true })).await;
    call(&tools, "browser.get_content", json!({ "selector": "h1" })).await;
    let found = call(&tools, "web.search", json!({ "query": "tides" })).await;
    let hits: Value = serde_json::from_str(found.content()).unwrap();
    assert_has(hits[0]["content"].as_str().unwrap_or(found.content()), "12 tide tables in stock");
    assert_has(hits[1]["content"].as_str().unwrap(), "High water at noon");
    assert_has(call(&tools, "web.open", json!({})).await.content(), "12 tide tables in stock");
    assert_has(call(&tools, "browser.get_content", json!({})).await.content(), "Sold out");
}

#[tokio::test]
async fn the_webs_guard_decides_and_the_browsers_failure_keeps_its_kind() {
    let (site, empty) = (shop::start().await, tempfile::tempdir().unwrap());
    let absent = browser().with_program(empty.path().join("chromium"));
    for (fetcher, kind) in [(Fetcher::new(), "unsafe_url"), (fetcher(), "missing_program")] {
        let web = Web::new(Searxng::new(&site)).with_fetcher(fetcher).with_browser(absent.clone());
        let result = call(&registry(web), "web.open", json!({ "id": site })).await;
        assert_eq!(result.error().unwrap().kind().as_str(), kind);
    }
}

#[tokio::test]
async fn the_browser_tools_keep_no_more_pages_than_the_web_may() {
    let visits = std::sync::Arc::new(AtomicUsize::new(1));
    let counter = get(async move || format!("Visit {}", visits.fetch_add(1, SeqCst)));
    let site = site_with(axum::Router::new().route("/counter", counter)).await;
    let web = Web::new(Searxng::new(&site)).with_fetcher(fetcher()).with_max_stored_pages(2);
    let (tools, counter) = (registry(web), json!({ "id": format!("{site}/counter") }));
    assert_has(call(&tools, "web.open", &counter).await.content(), "Visit 1");
    for path in ["article", "legacy"] {
        let page = call(&tools, "browser.fetch", json!({ "url": format!("{site}/{path}") })).await;
        assert!(page.is_ok(), "{}", page.content());
    }
    assert_has(call(&tools, "web.open", &counter).await.content(), "Visit 2");
}
