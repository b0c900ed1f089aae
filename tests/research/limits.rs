//! Each limit at its edge and just past it. Those of pixels and of a PNG's bytes are in `pictures`.

use std::time::Duration;

use axum::Router;
use modis_tools::ToolRegistry;
use modis_tools::builtins::{ResearchGroup, research_group};
use modis_tools::web::{
    SearchOption, SearchProvider, SearchQuery, SearchResult, SearchResults, WebError,
};
use modis_tools_tests::{call, serve};
use serde_json::{Value, json};

use crate::pictures::{png, quadrants};
use crate::support::{Endless, file};
use crate::{failure, group, ok, registry};

/// Tools, and the URL of a server that answers with `body`.
async fn serving(
    content_type: &'static str,
    body: impl Into<Vec<u8>>,
    settings: impl FnOnce(ResearchGroup) -> ResearchGroup,
) -> (ToolRegistry, String) {
    let url = serve(Router::new().fallback(file(content_type, body))).await;
    (registry(settings(group(&url))), url)
}

fn length(list: &Value) -> usize {
    list.as_array().unwrap().len()
}

async fn pass(seconds: u64) {
    tokio::time::pause();
    tokio::time::advance(Duration::from_secs(seconds)).await;
    tokio::time::resume();
}

#[tokio::test]
async fn each_parameter_has_its_maximum() {
    let (tools, page) = serving("text/html", "<p>a", |group| group).await;
    let (_, picture) = serving("image/png", png(quadrants(4, 4)), |group| group).await;
    let searching = registry(research_group(Endless));
    let domains = |count: usize| json!(vec!["example.org"; count]);
    let text = |chars: usize| json!("a".repeat(chars));
    let numbers = |edge: i32, step: i32| [json!(edge), json!(edge + step)];
    let (query, find) = (json!({"query": "a"}), json!({"target": page, "text": "a"}));
    let (page, picture) = (json!({"target": page}), json!({"target": picture}));
    for (tools, name, start, key, [edge, past]) in [
        (&searching, "web_search", &query, "query", [text(2000), text(2001)]),
        (&searching, "web_search", &query, "limit", numbers(20, 1)),
        (&searching, "web_search", &query, "page", numbers(10, 1)),
        (&searching, "web_search", &query, "allowed_domains", [domains(20), domains(21)]),
        (
            &searching,
            "web_image_search",
            &query,
            "blocked_image_domains",
            [domains(20), domains(21)],
        ),
        (&tools, "web_open", &page, "lines", numbers(200, 1)),
        (&tools, "web_find", &find, "text", [text(1000), text(1001)]),
        (&tools, "web_find", &find, "context", numbers(5, 1)),
        (&tools, "web_find", &find, "limit", numbers(20, 1)),
        (&tools, "web_links", &page, "limit", numbers(100, 1)),
        (&tools, "web_images", &page, "limit", numbers(50, 1)),
        (&tools, "web_open_image", &picture, "max_edge", numbers(2400, 1)),
        (&tools, "web_open_image", &picture, "max_edge", numbers(256, -1)),
    ] {
        let mut arguments = start.clone();
        arguments[key] = edge;
        ok(tools, name, arguments.clone()).await;
        arguments[key] = past;
        assert_eq!(failure(tools, name, arguments).await, "invalid_arguments", "{name} {key}");
    }
}

#[tokio::test]
async fn a_search_gives_eight_results() {
    let told = json!(["The host's limits leave room for 8 results."]);
    for (limit, notices) in [(8, json!([])), (9, told)] {
        let arguments = json!({"query": "a", "limit": limit});
        let found = ok(&registry(research_group(Endless)), "web_search", arguments).await;
        assert_eq!((length(&found["results"]), &found["notices"]), (8, &notices));
    }
}

#[tokio::test]
async fn a_title_has_300_characters_and_a_snippet_1000() {
    struct Wordy;
    impl SearchProvider for Wordy {
        async fn search(&self, _: &SearchQuery) -> Result<SearchResults, WebError> {
            let hit = SearchResult::new("é".repeat(301), "https://example.com/");
            Ok(SearchResults::new([hit.with_content("é".repeat(1001))]))
        }
    }
    let found = ok(&registry(research_group(Wordy)), "web_search", json!({"query": "a"})).await;
    let hit = &found["results"][0];
    assert_eq!([&hit["title"], &hit["snippet"]], [&"é".repeat(300), &"é".repeat(1000)]);
}

#[tokio::test]
async fn an_excerpt_has_20000_characters_and_matches_have_16000() {
    for (chars, next) in [(20_000, json!(null)), (20_001, json!(20_000))] {
        let (tools, url) = serving("text/plain", "é".repeat(chars), |group| group).await;
        let page = ok(&tools, "web_open", json!({"target": url})).await;
        assert_eq!(page["excerpt"]["text"], format!("1: {}", "é".repeat(20_000)));
        assert_eq!(page["excerpt"]["next_offset"], next);
    }
    let text = format!("cat\n{}\n", "é".repeat(601)).repeat(20);
    let (tools, url) = serving("text/plain", text, |group| group).await;
    let arguments = json!({"target": url, "text": "cat", "context": 1, "limit": 20});
    let found = ok(&tools, "web_find", arguments).await;
    assert_eq!(found["matches"][0]["text"], format!("1: cat\n2: {}…", "é".repeat(600)));
    assert_eq!((length(&found["matches"]), &found["total_matches"]), (13, &json!(20)));
}

#[tokio::test]
async fn a_page_lists_5000_links_1000_pictures_and_20_variants() {
    for extra in [0, 1] {
        let each = |count: usize, part: fn(usize) -> String| -> String {
            (0..count + extra).map(part).collect()
        };
        let html = [
            each(5000, |n| format!("<a href=/{n}></a>")),
            format!("<img src=/first srcset='{}'>", each(20, |n| format!("/v{n} {n}w,"))),
            each(999, |n| format!("<img src=/{n}>")),
        ];
        let (tools, url) = serving("text/html", html.concat(), |group| group).await;
        assert_eq!(ok(&tools, "web_links", json!({"target": url})).await["total"], 5000);
        let listed = ok(&tools, "web_images", json!({"target": url})).await;
        assert_eq!(
            (&listed["total"], length(&listed["images"][0]["variants"])),
            (&json!(1000), 20)
        );
    }
}

#[tokio::test]
async fn a_conversation_knows_2000_sources_and_2000_pictures() {
    /// Its results are on loopback, which the guard refuses: that shows an id to be known.
    struct Local(String);
    impl SearchProvider for Local {
        async fn search(&self, query: &SearchQuery) -> Result<SearchResults, WebError> {
            Ok(SearchResults::new((0..8).map(|n| {
                let url = format!("{}/{}/{n}", self.0, query.text());
                SearchResult::new("Title", &url).with_image_url(url)
            })))
        }

        fn supports(&self, _: SearchOption) -> bool {
            true
        }
    }
    let tools = registry(research_group(Local(serve(Router::new()).await)));
    for (name, unknown) in
        [("web_search", "unknown_reference"), ("web_image_search", "unknown_image")]
    {
        let search =
            async |n: usize| ok(&tools, name, json!({"query": n.to_string(), "limit": 8})).await;
        let first = json!({"target": search(0).await["results"][0]["id"]});
        for number in 1..250 {
            search(number).await;
        }
        assert_eq!(failure(&tools, "web_open", first.clone()).await, "unsafe_url");
        search(250).await;
        assert_eq!(failure(&tools, "web_open", first).await, unknown);
    }
}

#[tokio::test]
async fn eight_pictures_are_shown_in_ten_minutes() {
    let (tools, url) = serving("image/png", png(quadrants(4, 4)), |group| group).await;
    let open = async || call(&tools, "web_open_image", json!({"target": url})).await;
    assert!(open().await.is_ok());
    pass(300).await;
    for _ in 1..8 {
        assert!(open().await.is_ok());
    }
    pass(250).await;
    let refused = open().await;
    assert!(refused.content().ends_with("its 8 pictures. There is more room within 1 min."));
    pass(50).await;
    assert_eq!([open().await.is_ok(), open().await.is_ok()], [true, false]);
}

#[tokio::test]
async fn the_host_can_make_the_budget_last_for_good() {
    let settings = |group: ResearchGroup| group.with_max_images(1).with_image_period(Duration::MAX);
    let (tools, url) = serving("image/png", png(quadrants(4, 4)), settings).await;
    ok(&tools, "web_open_image", json!({"target": url})).await;
    pass(365 * 24 * 3600).await;
    let refused = call(&tools, "web_open_image", json!({"target": url})).await;
    assert!(refused.content().ends_with("has been shown its 1 pictures."));
}

#[tokio::test]
async fn sixteen_views_and_32_megabytes_of_originals_are_kept() {
    let small = png(quadrants(4, 4));
    let padded = [small.clone(), vec![0; 10_700_000]].concat();
    for (file, views, is_kept) in [(&small, 16, true), (&small, 17, false), (&padded, 3, false)] {
        let (tools, url) = serving("image/png", &file[..], |group| group.with_max_images(20)).await;
        let mut ids = Vec::new();
        for number in 0..views {
            let target = json!({"target": format!("{url}/{number}")});
            ids.push(ok(&tools, "web_open_image", target).await["id"].take());
        }
        let crop = |id: &Value| json!({"target": id, "region": [0, 0, 1, 1]});
        if !is_kept {
            assert_eq!(failure(&tools, "web_crop_image", crop(&ids[0])).await, "unknown_image");
        }
        ok(&tools, "web_crop_image", crop(&ids[usize::from(!is_kept)])).await;
    }
}
