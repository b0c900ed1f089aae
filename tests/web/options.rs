//! `web.search`: its results, the host's options, and the options that a provider lacks.

use std::time::Duration;

use modis_tools::Session;
use modis_tools::web::{SearchQuery, SearchResult, SearchType, TimeRange, Web};
use modis_tools_tests::call;
use serde_json::{Value, json};

use crate::mock::{Canned, with_content};
use crate::support::{fetcher, site};
use crate::{assert_fails, hits, metadata, ok, registry, search};

fn urls(hits: &[Value]) -> Vec<&str> {
    hits.iter().map(|hit| hit["url"].as_str().unwrap()).collect()
}

fn dated(dates: &[&str]) -> Canned {
    Canned::new(dates.iter().enumerate().map(|(n, &date)| {
        SearchResult::new(date, format!("https://example.com/{n}")).with_publication_date(date)
    }))
}

#[test]
fn search_has_the_sixteen_parameters_of_modis() {
    let definitions = serde_json::to_value(registry(Canned::default()).definitions()).unwrap();
    let mut functions =
        definitions.as_array().unwrap().iter().map(|definition| &definition["function"]);
    let parameters =
        &functions.find(|function| function["name"] == "web.search").unwrap()["parameters"];
    let properties = &parameters["properties"];
    assert_eq!(
        (properties.as_object().unwrap().len(), &parameters["required"]),
        (16, &json!(["query"]))
    );
    assert_eq!(
        properties["search_type"]["enum"],
        json!(["all", "web", "proprietary", "news"]),
        "{parameters}"
    );
    assert!(!parameters.to_string().contains("SearchQuery"), "rustdoc is not for the model");
    let defaults = ["num_results", "search_type", "relevance_threshold", "fast_mode"]
        .map(|name| &properties[name]["default"]);
    assert_eq!(json!(defaults), json!([10, "all", 0.5, false]));
}

#[tokio::test]
async fn long_content_is_cut_in_the_list_and_whole_when_opened() {
    let registry = registry(
        Web::new(Canned::new([with_content("https://example.com/", "ééééé end")]))
            .with_max_content_chars(5),
    );
    let listed = ok(&registry, "web.search", json!({"query": "a"})).await;
    let expected = json!([{
        "id": "web:0", "title": "Title", "url": "https://example.com/", "content": "ééééé", "length": 9,
        "metadata": {"rank": 0, "sourceId": "web:0", "truncated": true},
    }]);
    assert_eq!(serde_json::from_str::<Value>(listed.content()).unwrap(), expected);
    assert!(ok(&registry, "web.open", json!({})).await.content().ends_with("L1: ééééé end"));
}

#[tokio::test]
async fn options_without_effect_are_reported() {
    let arguments = json!({
        "query": "a", "search_type": "news", "relevance_threshold": 0.9, "country_code": "de", "category": "law",
        "max_price": 5, "fast_mode": true, "instructions": "Be brief.", "included_sources": ["valyu/valyu-arxiv"],
    });
    let result =
        ok(&registry(Canned::urls(&["https://example.com"])), "web.search", arguments).await;
    for name in "news relevance_threshold country_code category max_price fast_mode instructions valyu-arxiv".split(' ') {
        assert!(result.content().contains(&format!("{name}` had no effect")), "{name}: {}", result.content());
    }
    assert_eq!(
        (hits(&result).len(), metadata(&result)["notices"].as_array().unwrap().len()),
        (1, 8)
    );
}

#[tokio::test]
async fn sources_are_filtered_and_biased_here() {
    let all =
        ["https://a.com/x/1", "https://docs.a.com/xy", "https://nota.com/", "https://a.com.b.gov/"];
    let registry = registry(Canned::urls(&all));
    for (mut arguments, expected) in [
        (json!({"included_sources": ["WWW.A.com"]}), &[0, 1][..]),
        (json!({"included_sources": ["https://a.com/x/", "*.gov"]}), &[0, 3]),
        (json!({"included_sources": ["a.com"], "excluded_sources": ["docs.a.com"]}), &[0]),
        (json!({"source_biases": {"a.com": -1, "b.gov": 5}, "num_results": 3}), &[3, 2, 0]),
        (json!({"included_sources": [], "start_date": "", "country_code": ""}), &[0, 1, 2, 3]),
    ] {
        arguments["query"] = "a".into();
        let expected: Vec<_> = expected.iter().map(|&at| all[at]).collect();
        assert_eq!(urls(&search(&registry, arguments).await), expected);
    }
}

#[tokio::test]
async fn dates_are_filtered_here() {
    let inside = ["2024-02-29T23:00:00Z", "Mar 5, 2024", "Sun, 31 Mar 2024 10:00:00 GMT"];
    let provider =
        dated(&[&inside[..], &["2024-02-28", "1 April 2024", "3 days ago", "lately"]].concat());
    let arguments = json!({"query": "a", "start_date": "2024-02-29", "end_date": "2024-03-31"});
    let result = ok(&registry(provider), "web.search", arguments).await;
    assert_eq!(hits(&result).iter().map(|hit| &hit["title"]).collect::<Vec<_>>(), inside);
    assert!(
        result
            .content()
            .ends_with("or dates: 3.\nNote: Results left out with no date to check: 1.")
    );

    let query = SearchQuery::new("a").with_time_range(TimeRange::Week);
    let found = Web::new(dated(&["2 weeks ago", "5 hours ago", "2001-01-01"]))
        .search(&query, &Session::new())
        .await
        .unwrap();
    assert_eq!((found.results().len(), found.results()[0].title()), (1, "5 hours ago"));
}

#[tokio::test]
async fn content_is_cut_or_dropped_here() {
    let registry = registry(Canned::new([with_content("https://example.com", "abcdef")]));
    for length in [json!(3), json!("3")] {
        assert_eq!(
            search(&registry, json!({"query": "a", "response_length": length})).await[0]["content"],
            "abc"
        );
    }
    assert_eq!(
        search(&registry, json!({"query": "a", "url_only": true})).await[0].get("content"),
        None
    );
}

#[tokio::test]
async fn bad_options_never_reach_the_provider() {
    let provider = Canned::default();
    for (arguments, words) in [
        (json!({"query": " "}), "empty"),
        (json!({"query": "a".repeat(2001)}), "2000"),
        (json!({"query": "a", "num_results": 0}), "num_results"),
        (json!({"query": "a", "start_date": "2023-02-29"}), "YYYY-MM-DD"),
        (json!({"query": "a", "start_date": "2024-02-02", "end_date": "2024-02-01"}), "after"),
        (json!({"query": "a", "excluded_sources": ["arxiv"]}), "`arxiv` is not a domain"),
        (json!({"query": "a", "included_sources": ["a.com/ OR b"]}), "not a domain"),
        (json!({"query": "a", "source_biases": {"a.com": 6}}), "-5 to 5"),
        (json!({"query": "a", "country_code": "USA"}), "two letters"),
        (json!({"query": "a", "response_length": "huge"}), "response_length"),
        (json!({"query": "a", "is_tool_call": false}), "is_tool_call"),
    ] {
        assert_fails(
            &call(&registry(provider.clone()), "web.search", arguments).await,
            "invalid_arguments",
            words,
        );
    }
    let query = SearchQuery::new("a").with_search_type(SearchType::Images);
    let error = Web::new(provider.clone()).search(&query, &Session::new()).await.unwrap_err();
    assert!(error.to_string().contains("cannot search for images"));
    assert!(provider.queries.lock().unwrap().is_empty());
}

#[tokio::test]
async fn the_host_caps_the_results_and_removes_duplicates() {
    let all = [
        "https://a.com/x",
        "http://www.a.com/x/?utm_source=b#c",
        "https://a.com/x?page=2",
        "https://b.com",
    ];
    let web = Web::new(Canned::urls(&all)).with_max_results(2);
    let result =
        ok(&registry(web.clone()), "web.search", json!({"query": "a", "num_results": 3})).await;
    assert_eq!(urls(&hits(&result)), [all[0], all[2]]);
    assert!(result.content().ends_with("Note: A search gives at most 2 results here."));
    assert_eq!(
        urls(&search(&registry(web.with_deduplication(false)), json!({"query": "a"})).await),
        all[..2]
    );
}

#[tokio::test(start_paused = true)]
async fn searches_are_cached_for_a_while() {
    let (provider, session) = (Canned::urls(&["https://example.com"]), Session::new());
    let (web, other) = (Web::new(provider.clone()), Web::new(provider.clone()));
    for (web, query, wait, asked) in [
        (&web, "a", 0, 1),
        (&web, "a", 299, 1),
        (&web, "b", 0, 2),
        (&other, "b", 0, 3),
        (&web, "a", 2, 4),
    ] {
        tokio::time::advance(Duration::from_secs(wait)).await;
        web.search(&SearchQuery::new(query), &session).await.unwrap();
        assert_eq!(provider.queries.lock().unwrap().len(), asked);
    }
}

#[tokio::test]
async fn the_host_can_have_each_result_fetched() {
    let site = site().await;
    let provider = Canned::urls(&[&format!("{site}/status/500"), &format!("{site}/long")]);
    let registry = registry(Web::new(provider).with_fetcher(fetcher()).with_fetch_content(true));
    let hits = search(&registry, json!({"query": "a", "response_length": 11})).await;
    assert!(hits[0]["metadata"]["fetchError"].as_str().unwrap().starts_with("HTTP 500"));
    assert_eq!(hits[1]["content"], "Paragraph 1");
    assert_eq!(metadata(&ok(&registry, "web.open", json!({"id": 1})).await)["totalLines"], 4001);
}
