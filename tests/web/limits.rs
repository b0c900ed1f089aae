//! Each limit at its edge and just past it. Those of downloads are in `fetching`.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use axum::Router;
use modis_tools::builtins::webfetch_tool;
use modis_tools::web::{
    DuckDuckGo, Page, SearchProvider, SearchQuery, SearchResults, Searxng, Tavily, Valyu, Web,
    WebError, WebErrorKind,
};
use modis_tools::{Session, ToolRegistry};
use modis_tools_tests::{call, serve};
use serde_json::json;

use crate::mock::{Canned, Service, with_content};
use crate::support::{Endless, fetcher, file, site_with};
use crate::{assert_fails, hits, ok, registry, search};

const URL: &str = "https://example.com/";

fn markdown(html: &str) -> String {
    Page::from_html(html, URL).unwrap().markdown().to_owned()
}

/// The URL of a server that answers with `body`.
async fn serving(content_type: &'static str, body: impl Into<Vec<u8>>) -> String {
    serve(Router::new().fallback(file(content_type, body))).await
}

/// A registry whose open page is `content`.
async fn opened(content: &str) -> ToolRegistry {
    let registry = registry(Canned::new([with_content(URL, content)]));
    search(&registry, json!({"query": "a"})).await;
    ok(&registry, "web.open", json!({})).await;
    registry
}

/// Like [`Endless`], but each page takes `delay`, and is counted.
#[derive(Default)]
struct Slow {
    delay: Duration,
    begun: Arc<AtomicUsize>,
}

impl SearchProvider for Slow {
    async fn search(&self, query: &SearchQuery) -> Result<SearchResults, WebError> {
        Endless.search(query).await
    }

    async fn fetch(&self, url: &str) -> Result<Option<Page>, WebError> {
        self.begun.fetch_add(1, SeqCst);
        if !self.delay.is_zero() {
            tokio::time::sleep(self.delay).await;
        }
        Endless.fetch(url).await
    }
}

#[tokio::test]
async fn a_querys_parts() {
    let query = || SearchQuery::new("a");
    let sources = |count| query().with_excluded_sources((0..count).map(|n| format!("s{n}.com")));
    let instructed = |count| query().with_instructions("é".repeat(count));
    let threshold = |least| query().with_relevance_threshold(Some(least));
    let (web, session) = (Web::new(Canned::default()), Session::new());
    for (edge, past, words) in [
        (SearchQuery::new("é".repeat(2000)), SearchQuery::new("é".repeat(2001)), "2000 characters"),
        (sources(100), sources(101), "100 sources"),
        (instructed(500), instructed(501), "500 characters"),
        (query().with_source_bias("a.com", -5), query().with_source_bias("a.com", -6), "-5 to 5"),
        (threshold(1.0), threshold(1.01), "0 to 1"),
        (threshold(0.0), threshold(f64::NAN), "0 to 1"),
        (query().with_max_price(0.0), query().with_max_price(-0.01), "from 0"),
        (query().with_page(1), query().with_page(0), "start at 1"),
        (query().with_max_content_chars(1), query().with_max_content_chars(0), "starts at 1"),
    ] {
        web.search(&edge, &session).await.unwrap();
        let error = web.search(&past, &session).await.unwrap_err();
        assert_eq!(error.kind(), WebErrorKind::InvalidQuery);
        assert!(error.to_string().contains(words), "{error}");
    }
}

#[tokio::test]
async fn a_search_gives_twenty_results() {
    for (asked, is_told) in [(20, false), (21, true)] {
        let arguments = json!({"query": "a", "num_results": asked});
        let found = ok(&registry(Endless), "web.search", arguments).await;
        let notice = "Note: A search gives at most 20 results here.";
        assert_eq!((hits(&found).len(), found.content().ends_with(notice)), (20, is_told));
    }
}

#[tokio::test]
async fn duckduckgo_takes_499_characters_and_tavily_gives_twenty_results() {
    let service = Service::answering(200, "<div class=no-results>").await;
    let duck = registry(DuckDuckGo::new().with_base_url(&service.url));
    ok(&duck, "web.search", json!({"query": "a".repeat(499)})).await;
    let past = call(&duck, "web.search", json!({"query": "a".repeat(500)})).await;
    assert_fails(&past, "invalid_arguments", "499 characters");

    let service = Service::answering(200, json!({"results": []})).await;
    let web = Web::new(Tavily::new("test-key").with_base_url(&service.url)).with_max_results(50);
    for (asked, notices) in [(20, &[][..]), (21, &["Tavily gives at most 20 results."])] {
        let query = SearchQuery::new("a").with_num_results(asked);
        assert_eq!(web.search(&query, &Session::new()).await.unwrap().notices(), notices);
        assert_eq!(service.requests().pop().unwrap()["body"]["max_results"], 20);
    }
}

#[tokio::test]
async fn a_providers_reply_is_bounded_in_size_and_time() {
    let query = SearchQuery::new("a");
    let reply = async |bytes: usize| {
        let start = r#"{"results": []}"#;
        let url = serving("application/json", start.to_owned() + &" ".repeat(bytes - start.len()));
        Searxng::new(url.await).search(&query).await.map_err(|error| error.kind())
    };
    assert_eq!(reply(16_000_000).await, Ok(SearchResults::default()));
    assert_eq!(reply(16_000_001).await, Err(WebErrorKind::TooLarge));

    let silent = serve(Router::new().fallback(std::future::pending::<()>)).await;
    let hasty = Searxng::new(silent).with_timeout(Duration::from_millis(50));
    assert_eq!(hasty.search(&query).await.unwrap_err().kind(), WebErrorKind::Timeout);

    let limited = Service::answering(429, json!({"retry_after": 10.01})).await;
    let error = Valyu::new("test-key").with_base_url(&limited.url).search(&query).await;
    assert_eq!((error.unwrap_err().status(), limited.requests().len()), (Some(429), 1));
}

#[tokio::test(start_paused = true)]
async fn results_pages_are_read_five_at_a_time_for_a_minute() {
    for (seconds, begun, read) in [(29, 10, 10), (31, 10, 5), (61, 5, 0)] {
        let provider = Slow { delay: Duration::from_secs(seconds), ..Slow::default() };
        let count = provider.begun.clone();
        let web = Web::new(provider).with_fetch_content(true);
        let found = web.search(&SearchQuery::new("a"), &Session::new()).await.unwrap();
        let contents = found.results().iter().filter_map(|hit| hit.content()).count();
        assert_eq!((count.load(SeqCst), contents, found.results().len()), (begun, read, 10));
        let is_told = found.notices() == ["Some results' pages were not read in 60s."];
        assert_eq!(is_told, read < 10);
    }
}

#[tokio::test]
async fn a_conversation_caches_32_searches_of_up_to_a_megabyte() {
    for (others, bytes, is_cached) in
        [(31, 1, true), (32, 1, false), (0, 1_000_000, true), (0, 1_000_001, false)]
    {
        let provider = Canned::new([with_content(URL, &"a".repeat(bytes))]);
        let (web, session) = (Web::new(provider.clone()), Session::new());
        for number in (0..=others).chain([0]) {
            web.search(&SearchQuery::new(number.to_string()), &session).await.unwrap();
        }
        let asked = provider.queries.lock().unwrap().len();
        assert_eq!(asked, others + 1 + usize::from(!is_cached), "{others} {bytes}");
    }
}

#[tokio::test]
async fn a_conversation_keeps_256_pages() {
    for (pages, fetches) in [(256, 256), (257, 258)] {
        let provider = Slow::default();
        let (count, registry) = (provider.begun.clone(), registry(provider));
        for number in (0..pages).chain([0]) {
            ok(&registry, "web.open", json!({"id": format!("{URL}{number}")})).await;
        }
        assert_eq!(count.load(SeqCst), fetches);
    }
}

#[tokio::test]
async fn a_conversation_knows_2000_source_ids() {
    let registry = registry(Endless);
    for number in 0..100 {
        search(&registry, json!({"query": number.to_string(), "num_results": 20})).await;
    }
    ok(&registry, "web.open", json!({"id": "web:0"})).await;
    search(&registry, json!({"query": "last", "num_results": 1})).await;
    let forgotten = call(&registry, "web.open", json!({"id": "web:0"})).await;
    assert_fails(&forgotten, "unknown_reference", "web:0");
    ok(&registry, "web.open", json!({"id": "web:1"})).await;
}

#[tokio::test]
async fn a_url_has_4096_bytes() {
    let server = serving("text/plain", "Text").await;
    let url = |bytes: usize| format!("{server}/{}", "a".repeat(bytes - server.len() - 1));
    assert_eq!(fetcher().read(&url(4096)).await.unwrap().markdown(), "Text");
    let error = fetcher().read(&url(4097)).await.unwrap_err();
    assert_eq!(error.to_string(), "The URL is longer than 4096 bytes.");
}

#[tokio::test]
async fn a_result_shows_4000_characters_a_page_20000_and_webfetch_50000() {
    for extra in [0, 1] {
        let text = |chars: usize| "é".repeat(chars + extra);
        let shown = |content: &str| content.matches('é').count();
        let listing = registry(Canned::new([with_content(URL, &text(4000))]));
        let hit = search(&listing, json!({"query": "a"})).await.remove(0);
        let is_cut = hit["metadata"]["truncated"] == true;
        assert_eq!((shown(hit["content"].as_str().unwrap()), is_cut), (4000, extra == 1));

        let page = ok(&opened(&text(20_000)).await, "web.open", json!({})).await;
        let is_cut = page.content().ends_with("Go on with cursor=20000.]");
        assert_eq!((shown(page.content()), is_cut), (20_000, extra == 1));

        let mut tools = ToolRegistry::new();
        tools.register(webfetch_tool(fetcher())).unwrap();
        let url = serving("text/plain", text(50_000)).await;
        let page = ok(&tools, "webfetch", json!({"url": url})).await;
        let is_cut = page.content().ends_with("Go on with offset=50000.]");
        assert_eq!((shown(page.content()), is_cut), (50_000, extra == 1));
    }
}

#[tokio::test]
async fn find_is_bounded_in_what_it_takes_and_shows() {
    let lines = ["x\n", &"cat\n".repeat(31), &"z".repeat(1500), "\ndog\n", &"y".repeat(1501)];
    let registry = opened(&lines.concat()).await;
    let find = async |arguments| call(&registry, "web.find", arguments).await;
    assert!(find(json!({"pattern": "a".repeat(1000), "context_lines": 50})).await.is_ok());
    for (arguments, words) in [
        (json!({"pattern": "a".repeat(1001)}), "1000"),
        (json!({"pattern": "a", "context_lines": 51}), "50"),
        (json!({"pattern": "(a{1000}){1000}"}), "size limit"),
    ] {
        assert_fails(&find(arguments).await, "invalid_arguments", words);
    }
    assert!(find(json!({"pattern": "cat"})).await.content().contains(" 31, 32. For the next"));
    assert!(find(json!({"pattern": "x|cat"})).await.content().contains(" 31, …. For the next"));
    let around = find(json!({"pattern": "dog", "context_lines": 1})).await;
    let cut = format!("L33: {}\nL34: **dog**\nL35: {}…", "z".repeat(1500), "y".repeat(1500));
    assert!(around.content().ends_with(&cut));
}

#[tokio::test]
async fn only_a_small_page_that_refreshes_within_five_seconds_is_a_redirect() {
    for (delay, bytes, is_followed) in [(5, 4096, true), (6, 4096, false), (5, 4097, false)] {
        let html = format!("<meta http-equiv=refresh content='{delay};url=/notes.txt'>Here");
        let site = site_with(Router::new().route("/", file("text/html", format!("{html:bytes$}"))));
        let page = fetcher().read(&site.await).await.unwrap();
        assert_eq!(page.url().ends_with("/notes.txt"), is_followed, "{delay} {bytes}");
    }
}

#[test]
fn a_page_of_a_megabyte_comes_through() {
    let paragraph = format!("<p>{}<a href=/a>link</a></p>", "Some words. ".repeat(40));
    assert_eq!(markdown(&paragraph.repeat(2000)).matches("[link](").count(), 2000);
}

#[test]
fn titles_depth_and_tables_are_cut_to_size() {
    for chars in [300, 301] {
        assert_eq!(Page::new("é".repeat(chars), URL, "").title(), "é".repeat(300));
    }
    // `<html>`, `<body>` and `<b>` are three levels.
    let nested = |depth: usize| markdown(&format!("{}<b><i>a</i></b>", "<div>".repeat(depth - 3)));
    assert_eq!([nested(199), nested(200)], ["***a***", "**a**"]);

    let table = |cells: &str| markdown(&format!("<table><tr>{cells}<tr><td>b</table>"));
    assert_eq!(table(&"<td>a".repeat(1000)).matches("---").count(), 1000);
    assert_eq!(table(&"<td>a".repeat(1001)), format!("{}a\nb", "a ".repeat(1000)));
    for span in [64, 65] {
        assert_eq!(table(&format!("<td colspan={span}>a")).matches("---").count(), 64);
    }
}
