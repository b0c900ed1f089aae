//! The SearXNG provider against a real searx.

use modis_tools::Session;
use modis_tools::web::{SearchQuery, SearchType, Searxng, TimeRange, Web};
use modis_tools_tests::call;
use serde_json::{Value, json};

use crate::support::{Searx, fetcher, site};
use crate::{assert_fails, ok, registry, search};

#[tokio::test]
async fn search_open_and_find() {
    let site = site().await;
    let searx = Searx::start(json!({"tides": [
        {"url": format!("{site}/article"), "title": "Tides", "content": "Why the sea rises", "publishedDate": "2024-03-05T10:00:00"},
        {"url": format!("{site}/paper.pdf"), "title": "Tables", "content": "Times"},
    ]}))
    .await;
    // The search service is the host's choice, and needs no allowance. Its results do.
    let guarded = registry(Searxng::new(searx.url()));
    let hits = search(&guarded, json!({"query": "tides"})).await;
    assert_eq!(
        json!([hits.len(), hits[0]["description"], hits[0]["engines"]]),
        json!([2, "Why the sea rises", ["fixture"]])
    );
    assert_fails(&call(&guarded, "web.open", json!({})).await, "unsafe_url", "not allowed");

    let registry = registry(Web::new(Searxng::new(searx.url())).with_fetcher(fetcher()));
    assert_eq!(
        search(&registry, json!({"query": "tides", "start_date": "2024-03-05"})).await.len(),
        1
    );
    assert!(ok(&registry, "web.open", json!({})).await.content().contains("L1: # Tides explained"));
    assert!(
        ok(&registry, "web.find", json!({"pattern": "fundy"}))
            .await
            .content()
            .contains("| Bay of **Fundy** | 16 |")
    );
    assert_eq!(
        ok(&registry, "web.search", json!({"query": "nothing"})).await.content(),
        "Empty results."
    );
    assert_fails(
        &call(&registry, "web.search", json!({"query": "fail"})).await,
        "engines_failed",
        "fixture: unexpected crash",
    );
}

#[tokio::test]
async fn options_arrive_and_operators_stay_text() {
    let searx = Searx::start(json!({})).await;
    let (web, session) = (Web::new(Searxng::new(searx.url())), Session::new());
    let query = SearchQuery::new("echo !!g :fr a&b=c end")
        .with_search_type(SearchType::Images)
        .with_page(3)
        .with_time_range(TimeRange::Week)
        .with_language("de");
    let hit = web.search(&query, &session).await.unwrap().into_results().remove(0);
    assert_eq!(hit.title(), r#"echo "!!g" ":fr" a&b=c end"#);
    assert_eq!(hit.image_url(), Some("https://example.com/echo.png"));
    let seen: Value = serde_json::from_str(hit.description().unwrap()).unwrap();
    assert_eq!(
        json!([seen["category"], seen["pageno"], seen["time_range"], seen["language"]]),
        json!(["images", 3, "week", "de"])
    );

    let query = query.with_language("not a language");
    let error = web.search(&query, &session).await.unwrap_err();
    assert!(error.status() == Some(400) && error.to_string().contains("language"), "{error}");
}
