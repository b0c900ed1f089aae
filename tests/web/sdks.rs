//! Our requests equal those that the vendors' Python SDKs send to the same server.

use modis_tools::web::{Tavily, Valyu, Web};
use modis_tools_tests::peer;
use serde_json::{Value, json};

use crate::mock::Service;
use crate::{ok, registry};

/// Each case is our tool and its arguments, then the SDK's method and its arguments.
async fn assert_same_requests(vendor: &str, web: Web, service: Service, cases: Value) {
    let (registry, cases) = (registry(web), cases.as_array().unwrap());
    for case in cases {
        ok(&registry, case[0].as_str().unwrap(), case[1].clone()).await;
    }
    let calls: Value = cases.iter().map(|case| json!([case[2], case[3]])).collect();
    let mut sdk = tokio::process::Command::new(peer("search-sdks/bin/python"));
    sdk.args(["-c", include_str!("sdk_calls.py"), vendor, &service.url, &calls.to_string()]);
    let output = sdk.output().await.unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    let requests = service.requests();
    assert_eq!(requests.len(), cases.len() * 2);
    for (ours, theirs) in requests.iter().zip(&requests[cases.len()..]) {
        assert_eq!(ours, theirs);
    }
}

#[tokio::test]
async fn valyu() {
    // The SDK checks this reply against its own types.
    let reply = json!({
        "success": true, "tx_id": "1", "query": "a", "results_by_source": {"web": 1, "proprietary": 0},
        "total_deduction_dollars": 0.0, "total_cost_dollars": 0.0, "total_characters": 4,
        "urls_requested": 1, "urls_processed": 1, "urls_failed": 0,
        "results": [{"title": "T", "url": "https://example.com/a", "content": "Text", "source": "web", "price": 0.0, "length": 4}],
    });
    let service = Service::answering(200, reply).await;
    let mut ours = json!({
        "query": "marées \"hautes\"", "search_type": "proprietary", "relevance_threshold": 0.45, "country_code": "us",
        "included_sources": ["valyu/valyu-arxiv", "https://example.com/a"], "excluded_sources": ["example.org"],
        "response_length": "medium", "category": "science", "start_date": "2026-04-29", "end_date": "2026-05-06",
        "max_price": 30, "fast_mode": true, "url_only": true, "source_biases": {"example.com": -2}, "instructions": "Prefer surveys.",
    });
    let mut theirs = ours.clone();
    (ours["num_results"], theirs["max_num_results"]) = (5.into(), 5.into());
    let unfiltered =
        json!({"query": "a", "relevance_threshold": 0.0, "response_length": 500, "max_price": 2.5});
    let cases = json!([
        ["web.search", {"query": "a"}, "search", {"query": "a"}],
        ["web.search", ours, "search", theirs],
        ["web.search", unfiltered, "search", unfiltered],
        ["web.open", {"id": "https://example.com/b"}, "contents", {"urls": ["https://example.com/b"], "response_length": "max"}],
    ]);
    assert_same_requests(
        "valyu",
        Valyu::new("test-key").with_base_url(&service.url).into(),
        service,
        cases,
    )
    .await;
}

#[tokio::test]
async fn tavily() {
    let reply = json!({"results": [{"title": "T", "url": "https://example.com/a", "content": "S", "raw_content": "Text"}]});
    let service = Service::answering(200, reply).await;
    let cases = json!([
        ["web.search", {"query": "a"}, "search", {"query": "a", "max_results": 10}],
        ["web.search", {"query": "a", "category": "finance"}, "search", {"query": "a", "max_results": 10, "topic": "finance"}],
        [
            "web.search",
            {"query": "marées", "num_results": 3, "search_type": "news", "fast_mode": true, "response_length": "short",
             "included_sources": ["example.com"], "excluded_sources": ["example.org"], "start_date": "2026-04-29", "end_date": "2026-05-06"},
            "search",
            {"query": "marées", "max_results": 3, "topic": "news", "search_depth": "fast", "include_raw_content": "markdown",
             "include_domains": ["example.com"], "exclude_domains": ["example.org"], "start_date": "2026-04-29", "end_date": "2026-05-06"},
        ],
        ["web.open", {"id": "https://example.com/b"}, "extract", {"urls": ["https://example.com/b"], "format": "markdown"}],
    ]);
    assert_same_requests(
        "tavily",
        Tavily::new("test-key").with_base_url(&service.url).into(),
        service,
        cases,
    )
    .await;
}
