//! The `webfetch` tool.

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

async fn serving(content_type: &'static str, body: &'static [u8]) -> String {
    let page = axum::routing::get(move || async move { ([("content-type", content_type)], body) });
    modis_tools_tests::serve(axum::Router::new().route("/", page)).await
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
