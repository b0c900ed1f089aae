//! `web.open` and `web.find`, and what a conversation keeps.

use std::time::Duration;

use modis_tools::web::Web;
use modis_tools::{Session, ToolCall, ToolRegistry};
use modis_tools_tests::{call, seeded};
use proptest::prelude::*;
use serde_json::json;

use crate::mock::{Canned, Service, with_content};
use crate::support::{fetcher, site};
use crate::{assert_fails, metadata, ok, registry, search};

fn web() -> Web {
    Web::new(Canned::default()).with_fetcher(fetcher())
}

/// A registry whose one search result has `content`.
async fn searched(content: &str, max_chars: usize) -> ToolRegistry {
    let provider = Canned::new([with_content("https://example.com/a", content)]);
    let registry = registry(Web::new(provider).with_max_excerpt_chars(max_chars));
    search(&registry, json!({"query": "a"})).await;
    registry
}

#[tokio::test]
async fn a_result_opens_by_index_id_or_url() {
    let registry = searched("one\ntwo\nthree", 1000).await;
    let expected = "--- Open \"Title\" ---\nSource: web:0\nURL: https://example.com/a\nLines 1-3\nL1: one\nL2: two\nL3: three";
    for id in
        [json!(null), json!(0), json!("0"), json!("web:0"), json!("https://example.com/a#top")]
    {
        assert_eq!(ok(&registry, "web.open", json!({"id": id})).await.content(), expected);
    }
    assert_fails(
        &call(&registry, "web.open", json!({"id": 1})).await,
        "unknown_reference",
        "has 1",
    );
    assert_fails(
        &call(&registry, "web.open", json!({"id": "web:7"})).await,
        "unknown_reference",
        "web:7",
    );
}

#[tokio::test]
async fn a_window_starts_at_a_line_or_a_character() {
    let registry = searched("één\r\ntwo\nthree\n", 1000).await;
    for (arguments, end) in [
        (
            json!({"loc": 2, "num_lines": 1}),
            "Lines 2-2\nL2: two\n[The page has 3 lines. Go on with loc=3.]",
        ),
        (json!({"cursor": 6}), "Lines 2-3\nL2: wo\nL3: three"),
        (json!({"cursor": 1, "loc": 3}), "Lines 3-3\nL3: three"),
    ] {
        let result = ok(&registry, "web.open", arguments).await;
        assert!(result.content().ends_with(end), "{}", result.content());
    }
    assert_fails(
        &call(&registry, "web.open", json!({"loc": 4})).await,
        "invalid_arguments",
        "last is 3",
    );
    assert_fails(
        &call(&registry, "web.open", json!({"cursor": 99})).await,
        "invalid_arguments",
        "15 characters",
    );
}

/// Every line that following the footers shows, with cut lines joined again.
async fn read_through(content: &str, max_chars: usize) -> Vec<String> {
    let (registry, mut lines) = (searched(content, max_chars).await, Vec::<String>::new());
    let mut arguments = json!({});
    loop {
        let result = ok(&registry, "web.open", arguments).await;
        for line in result.content().lines().skip(4).filter_map(|line| line.strip_prefix('L')) {
            let (number, text) = line.split_once(": ").unwrap();
            lines.resize(number.parse().unwrap(), String::new());
            lines.last_mut().unwrap().push_str(text);
        }
        let Some((_, next)) = result.content().rsplit_once("Go on with ") else { return lines };
        let (name, number) = next.trim_end_matches(".]").split_once('=').unwrap();
        arguments = json!({name: number.parse::<u64>().unwrap()});
    }
}

proptest! {
    #![proptest_config(seeded(100))]
    #[test]
    fn following_the_footers_reads_every_character_once(content in "([aé日 ]{0,40}\r?\n){0,6}z", max_chars in 1..50_usize) {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        prop_assert_eq!(runtime.block_on(read_through(&content, max_chars)), content.lines().collect::<Vec<_>>());
    }
}

#[tokio::test]
async fn find_searches_the_whole_page() {
    let (registry, url) = (registry(web()), format!("{}/long", site().await));
    assert_fails(
        &call(&registry, "web.find", json!({"pattern": "a"})).await,
        "no_page",
        "No page is open",
    );
    let opened = ok(&registry, "web.open", json!({"id": url})).await;
    assert!(opened.content().len() < 21_000 && !opened.content().contains("needle"));

    let found = ok(&registry, "web.find", json!({"pattern": "NEE.LE", "context_lines": 2})).await;
    let lines = "L3999: Paragraph 2000 of the long page.\nL4000: \nL4001: The **needle** is here.";
    assert_eq!(
        found.content(),
        format!(
            "--- Match in \"Long\" ---\nSource: web:url:0\nURL: {url}\nLines 3999-4001\n{lines}"
        )
    );
    let again = ok(&registry, "web.open", json!({"id": "web:url:0", "loc": 4001})).await;
    assert!(again.content().ends_with("L4001: The needle is here."));
    assert_eq!(metadata(&again)["totalLines"], 4001);
}

#[tokio::test]
async fn find_leads_from_match_to_match() {
    let long_line = format!("{0}cat{0}", "é".repeat(50_000));
    let registry = searched(&format!("é cat\ndog\nCat cat\n{long_line}"), 1000).await;
    ok(&registry, "web.open", json!({})).await;
    let find = async |pattern: &str, cursor: i64| {
        call(
            &registry,
            "web.find",
            json!({"pattern": pattern, "cursor": cursor, "context_lines": 0}),
        )
        .await
    };
    assert!(
        find("cat", -1)
            .await
            .content()
            .ends_with("L1: é **cat**\n[More matches on lines 3, 4. For the next, use cursor=10.]")
    );
    assert!(find("cat", 10).await.content().contains("L3: **Cat** cat\n"));
    let in_long_line = find("cat", 18).await;
    assert!(in_long_line.content().contains("é**cat**é") && in_long_line.content().len() < 3000);
    assert!(find("^dog$", -1).await.content().ends_with("L2: **dog**"));
    assert_eq!(find("x*", -1).await.content(), "No match for `x*` in \"Title\" (web:0).");
    assert_fails(&find("(", -1).await, "invalid_arguments", "unclosed group");
}

#[tokio::test]
async fn find_reads_through_markup_and_typography() {
    let text = "2*3\nThe [Bay](https://example.com/a_(b)), it’s **very** `big`\nin 1990–95.";
    let registry = searched(text, 1000).await;
    ok(&registry, "web.open", json!({})).await;
    let find = async |pattern: &str| {
        ok(&registry, "web.find", json!({"pattern": pattern, "context_lines": 0})).await
    };
    for pattern in ["the bay, it's very big", "big in 1990-95."] {
        assert_eq!(metadata(&find(pattern).await)["startLine"], 2, "{pattern}");
    }
    for pattern in ["23", "the very", &"к -".repeat(333)] {
        assert!(find(pattern).await.content().starts_with(&format!("No match for `{pattern}`")));
    }
}

#[tokio::test]
async fn a_find_sees_the_open_before_it_in_a_batch() {
    let open =
        ToolCall::new("1", "web.open", json!({"id": format!("{}/long", site().await)}).to_string());
    let find = ToolCall::new("2", "web.find", r#"{"pattern": "needle"}"#);
    let results = registry(web()).execute_tool_calls(&[open, find]).await;
    assert!(results[1].content().contains("**needle**"), "{}", results[1].content());
}

#[tokio::test]
async fn ids_outlive_later_searches() {
    let registry = searched("first", 1000).await;
    assert_eq!(search(&registry, json!({"query": "b"})).await[0]["id"], "web:1");
    assert_eq!(metadata(&ok(&registry, "web.open", json!({"id": 0})).await)["sourceId"], "web:1");
    assert!(
        ok(&registry, "web.open", json!({"id": "web:0"})).await.content().ends_with("L1: first")
    );
}

#[tokio::test]
async fn an_id_keeps_its_text_when_the_page_changes() {
    let server = Service::in_turn(vec![(200, "old".into()), (200, "new".into())]).await;
    let registry = registry(web().with_cache_ttl(Duration::ZERO));
    for (id, source, text) in [
        (&*server.url, "web:url:0", "old"),
        (&server.url, "web:url:1", "new"),
        ("web:url:0", "web:url:0", "old"),
    ] {
        let result = ok(&registry, "web.open", json!({"id": id})).await;
        assert!(
            result.content().contains(source) && result.content().ends_with(text),
            "{}",
            result.content()
        );
    }
}

#[tokio::test]
async fn the_store_forgets_the_least_recently_used_page() {
    for web in [web().with_max_stored_pages(2), web().with_max_stored_bytes(8)] {
        let (server, registry) = (Service::answering(200, "text").await, registry(web));
        for path in ["a", "b", "a", "c", "a", "b"] {
            ok(&registry, "web.open", json!({"id": format!("{}/{path}", server.url)})).await;
        }
        let fetched: Vec<_> =
            server.requests().iter().map(|request| request["uri"].clone()).collect();
        assert_eq!(fetched, ["/a", "/b", "/c", "/b"]);
    }
}

#[tokio::test]
async fn conversations_share_nothing() {
    let (server, provider) =
        (Service::answering(200, "text").await, Canned::urls(&["https://example.com"]));
    let registry = registry(Web::new(provider.clone()).with_fetcher(fetcher()));
    let calls = [
        ToolCall::new("1", "web.find", r#"{"pattern": "text"}"#),
        ToolCall::new("2", "web.open", r#"{"id": "web:url:0"}"#),
        ToolCall::new("3", "web.open", json!({"id": server.url}).to_string()),
        ToolCall::new("4", "web.search", r#"{"query": "a"}"#),
    ];
    for _ in 0..2 {
        let results = registry.execute_tool_calls_with(&calls, &Session::new()).await;
        assert_eq!(
            results.iter().map(|result| result.is_ok()).collect::<Vec<_>>(),
            [false, false, true, true]
        );
    }
    assert_eq!((server.requests().len(), provider.queries.lock().unwrap().len()), (2, 2));
}
