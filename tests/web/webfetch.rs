//! The `webfetch` tool.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use modis_tools::ToolRegistry;
use modis_tools::builtins::webfetch_tool;
use modis_tools::web::{Fetcher, Web};
use modis_tools_tests::call;
use serde_json::json;

use crate::mock::Canned;
use crate::support::{fetcher, site};
use crate::{assert_fails, metadata, ok};

fn registry(fetcher: Fetcher) -> ToolRegistry {
    let mut registry = ToolRegistry::new();
    registry.register(webfetch_tool(fetcher)).unwrap();
    registry
}

#[tokio::test]
async fn a_page_comes_in_three_formats() {
    let (registry, url) = (registry(fetcher()), format!("{}/article", site().await));
    let markdown = ok(&registry, "webfetch", json!({"url": url})).await;
    assert!(
        markdown.content().starts_with("# Tides explained")
            && markdown.content().contains("**two bulges**")
    );
    assert_eq!(metadata(&markdown), json!({"status": 200, "format": "markdown", "url": url}));

    let text = ok(&registry, "webfetch", json!({"url": url, "format": "text"})).await;
    assert!(
        text.content().starts_with("Tides explained\n\n")
            && text.content().contains("See the field notes.")
    );
    let html = ok(&registry, "webfetch", json!({"url": url, "format": "html"})).await;
    assert_eq!(html.content(), include_str!("support/article.html"));
}

#[tokio::test]
async fn other_content_is_the_same_in_every_format() {
    let (registry, site) = (registry(fetcher()), site().await);
    for format in ["text", "markdown", "html"] {
        for (path, start) in
            [("paper.pdf", "[Page 1]\nHigh water"), ("data.json", r#"{"tide": "<b>high</b>""#)]
        {
            let result = ok(
                &registry,
                "webfetch",
                json!({"url": format!("{site}/{path}"), "format": format}),
            )
            .await;
            assert!(result.content().starts_with(start), "{}", result.content());
        }
    }
}

#[tokio::test]
async fn a_long_page_goes_on_at_an_offset() {
    let (registry, url) = (registry(fetcher()), format!("{}/long", site().await));
    let first = ok(&registry, "webfetch", json!({"url": url})).await;
    let rest = ok(&registry, "webfetch", json!({"url": url, "offset": 50_000})).await;
    let (start, note) = first.content().rsplit_once('\n').unwrap();
    assert!(note.ends_with("Go on with offset=50000.]"));
    assert_eq!([start, rest.content()].concat(), fetcher().read(&url).await.unwrap().markdown());
}

#[tokio::test]
async fn the_parts_of_a_page_that_changes_come_from_one_reading() {
    let downloads = Arc::new(AtomicUsize::new(0));
    let log = axum::routing::get(async move || {
        downloads.fetch_add(1, Ordering::SeqCst).to_string().repeat(60_000)
    });
    let url = modis_tools_tests::serve(axum::Router::new().route("/", log)).await;
    let (one, other) = (registry(fetcher()), registry(fetcher()));
    let part = async |registry, offset| {
        ok(registry, "webfetch", json!({"url": url, "offset": offset})).await.content().to_owned()
    };
    for digit in ["0", "1"] {
        assert!(part(&one, 0).await.starts_with(digit));
        assert_eq!(part(&one, 50_000).await, digit.repeat(10_000));
    }
    let without_a_start = part(&other, 50_000).await;
    assert!(without_a_start.starts_with("[Newly downloaded.") && without_a_start.ends_with('2'));
}

#[tokio::test]
async fn the_whole_page_can_be_asked_for_and_searched() {
    let url = format!("{}/article", site().await);
    let whole = ok(&registry(fetcher()), "webfetch", json!({"url": url, "whole": true})).await;
    assert!(whole.content().starts_with("[Harbour Notes]"), "{}", whole.content());
    assert!(whole.content().contains("two bulges") && whole.content().ends_with("reserved."));

    let web = crate::registry(Web::new(Canned::default()).with_fetcher(fetcher()));
    let opened = ok(&web, "web.open", json!({"id": url})).await;
    assert!(!opened.content().contains("reserved"), "{}", opened.content());
    let found = ok(&web, "web.find", json!({"pattern": "rights reserved"})).await;
    assert!(found.content().contains("All **rights reserved**."), "{}", found.content());
    let (_, line) = opened.content().trim_end_matches(".]").rsplit_once("loc=").unwrap();
    let rest = ok(&web, "web.open", json!({"loc": line.parse::<u32>().unwrap()})).await;
    assert!(rest.content().contains(&format!("L{line}: [Harbour Notes]")), "{}", rest.content());
    assert!(rest.content().ends_with("reserved."));
}

#[tokio::test]
async fn the_model_is_told_of_paragraphs_that_were_left_out() {
    let text = |word: &str| format!("<p>{}</p>", word.repeat(400));
    let html = format!("{}<div class=comments>{}</div>", text("tide "), text("reply "));
    let url = serving("text/html", html.leak().as_bytes()).await;
    let result = ok(&registry(fetcher()), "webfetch", json!({"url": url})).await;
    assert!(result.content().ends_with("tide\n[For the text around this, use whole=true.]"));
}

async fn serving(content_type: &'static str, body: &'static [u8]) -> String {
    let page = axum::routing::get(move || async move { ([("content-type", content_type)], body) });
    modis_tools_tests::serve(axum::Router::new().route("/", page)).await
}

#[tokio::test]
async fn what_a_document_says_of_itself_is_heeded() {
    let feed = b"<?xml version='1.0' encoding='ISO-8859-1'?><a>Caf\xe9</a>";
    for (url, words) in [
        (serving("application/rss+xml", feed).await, "<a>Café</a>"),
        (serving("application/pdf", b"<html><p>Sign in first.").await, "Sign in first."),
    ] {
        let fetched = ok(&registry(fetcher()), "webfetch", json!({"url": url})).await;
        assert!(fetched.content().ends_with(words), "{}", fetched.content());
    }
}

#[tokio::test]
async fn a_page_without_text_says_so() {
    let url = serving("text/html", b"<div id=root></div><script src=app.js></script>").await;
    let fetched = ok(&registry(fetcher()), "webfetch", json!({"url": url})).await;
    let web = Web::new(Canned::urls(&[])).with_fetcher(fetcher());
    let opened = ok(&crate::registry(web), "web.open", json!({"id": url})).await;
    for result in [fetched, opened] {
        assert!(result.content().contains("may need a browser"), "{}", result.content());
    }
}

#[tokio::test]
async fn failures_are_failed_results() {
    let site = site().await;
    let missing =
        call(&registry(fetcher()), "webfetch", json!({"url": format!("{site}/status/404")})).await;
    assert_fails(&missing, "page_http", "HTTP 404");
    assert_eq!(metadata(&missing)["status"], 404);
    assert_fails(
        &call(&registry(Fetcher::new()), "webfetch", json!({"url": site})).await,
        "unsafe_url",
        "not allowed",
    );
}

#[tokio::test]
async fn the_model_can_shorten_the_time_limit_but_not_lengthen_it() {
    let url = format!("{}/slow", site().await);
    assert_fails(
        &call(&registry(fetcher()), "webfetch", json!({"url": url, "timeout": 1})).await,
        "timeout",
        "1s",
    );
    let hasty = registry(fetcher().with_timeout(Duration::from_millis(100)));
    assert_fails(
        &call(&hasty, "webfetch", json!({"url": url, "timeout": u64::MAX})).await,
        "timeout",
        "100ms",
    );
}
