//! A user's own provider and tools, on the public types.

use std::error::Error;

use modis_tools::web::{
    Fetcher, Page, SearchOption, SearchProvider, SearchQuery, SearchResult, SearchResults,
    SearchType, Web, WebError, WebErrorKind,
};
use modis_tools::{Session, ToolError, ToolRegistry, tool};
use modis_tools_tests::call;
use serde_json::json;

use crate::mock::Canned;
use crate::{assert_fails, hits, metadata, ok, registry};

struct Handbook;

impl SearchProvider for Handbook {
    async fn search(&self, query: &SearchQuery) -> Result<SearchResults, WebError> {
        if query.text() == "secret" {
            return Err(WebError::new(WebErrorKind::Unauthorized, "Not yours.").with_status(403));
        }
        let hit = SearchResult::new("Leave", "https://example.com/leave")
            .with_description(query.category().unwrap_or_default())
            .with_id("hr-7")
            .with_source_type("policy")
            .with_image_url("https://example.com/a.png")
            .with_thumbnail_url(" ")
            .with_image_size(4, 3)
            .with_metadata("score", 0.5);
        Ok(SearchResults::new([hit]).with_notice("The index is a day old."))
    }

    fn supports(&self, option: SearchOption) -> bool {
        option == SearchOption::Category
    }

    async fn fetch(&self, url: &str) -> Result<Option<Page>, WebError> {
        Ok(Some(Page::new("Annual\nleave", url, "Thirty days.").with_metadata("revision", 2)))
    }
}

#[tokio::test]
async fn a_provider_gives_results_pages_and_refusals() {
    let registry = registry(Handbook);
    let found = ok(&registry, "web.search", json!({"query": "a", "category": "HR"})).await;
    let expected = json!({
        "id": "web:0", "title": "Leave", "url": "https://example.com/leave", "description": "HR", "sourceType": "policy",
        "imageUrl": "https://example.com/a.png", "width": 4, "height": 3,
        "metadata": {"score": 0.5, "providerId": "hr-7", "rank": 0, "sourceId": "web:0"},
    });
    assert_eq!(hits(&found), [expected]);
    assert_eq!(metadata(&found)["notices"], json!(["The index is a day old."]));

    let opened = ok(&registry, "web.open", json!({"id": "hr-7"})).await;
    let expected = "--- Open \"Annual leave\" ---\nSource: web:0\nURL: https://example.com/leave\nLines 1-1\nL1: Thirty days.";
    assert_eq!((opened.content(), &metadata(&opened)["page"]), (expected, &json!({"revision": 2})));

    let refused = call(&registry, "web.search", json!({"query": "secret"})).await;
    assert_fails(&refused, "unauthorized", "Not yours.");
    assert_eq!(metadata(&refused)["status"], 403);
}

#[tokio::test]
async fn a_host_builds_the_query_that_a_model_would_send() {
    let provider = Canned::default();
    let arguments = json!({
        "query": "a", "num_results": 3, "search_type": "news", "relevance_threshold": 0.9, "included_sources": ["a.com"],
        "excluded_sources": ["b.com"], "country_code": "de", "response_length": 70, "category": "law", "start_date": "2024-01-01",
        "end_date": "2024-02-01", "max_price": 5, "fast_mode": true, "url_only": true, "source_biases": {"c.com": -2}, "instructions": "Be brief.",
    });
    ok(&registry(provider.clone()), "web.search", arguments).await;
    let built = SearchQuery::new("a")
        .with_num_results(3)
        .with_search_type(SearchType::News)
        .with_relevance_threshold(Some(0.9))
        .with_included_sources(["a.com"])
        .with_excluded_sources(["b.com"])
        .with_country_code("de")
        .with_max_content_chars(70)
        .with_category("law")
        .with_start_date("2024-01-01")
        .with_end_date("2024-02-01")
        .with_max_price(5.0)
        .with_fast_mode(true)
        .with_url_only(true)
        .with_source_bias("c.com", -2)
        .with_instructions("Be brief.");
    assert_eq!(provider.queries.lock().unwrap()[0], built);

    let found = Web::new(provider).search(&built, &Session::new()).await.unwrap();
    assert!(found.notices().iter().any(|notice| notice.starts_with("`max_price` had no effect")));
}

/// Read a page.
#[tool]
async fn read(
    /// Its URL.
    url: &str,
    /// Whether the error goes through `anyhow`.
    wraps: bool,
) -> Result<String, ToolError> {
    let page = Fetcher::new().read(url).await;
    let page = if wraps { anyhow::Context::context(page, "No page")? } else { page? };
    Ok(page.markdown().to_owned())
}

#[tokio::test]
async fn a_tool_passes_on_an_errors_message_and_source_and_kind() {
    let mut registry = ToolRegistry::new();
    registry.register(ReadTool).unwrap();
    let read =
        async |wraps| call(&registry, "read", json!({"url": "two words", "wraps": wraps})).await;
    let (direct, wrapped) = (read(false).await, read(true).await);
    let source = direct.error().unwrap().source().unwrap().downcast_ref::<WebError>().unwrap();
    assert_eq!(source.kind(), WebErrorKind::InvalidUrl);
    assert_fails(&direct, "invalid_url", "is not a URL");
    assert_fails(&wrapped, "invalid_url", "is not a URL");
    assert_eq!(wrapped.error().unwrap().message(), format!("No page: {source}"));
}
