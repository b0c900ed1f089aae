//! Each limit at its edge and just past it. Those of time, transfers and instances are tested
//! beside what they bound.

use axum::Router;
use modis_tools::web::Browser;
use modis_tools_tests::serve;
use serde_json::{Value, json};

use crate::support::{fetcher, file};
use crate::{User, assert_has, browser};

/// A site whose every page is `html`.
async fn site(html: impl Into<String>, robots: impl Into<String>) -> String {
    let routes = Router::new().route("/robots.txt", file("text/plain", robots.into()));
    serve(routes.fallback(file("text/html", html.into()))).await
}

fn length(list: &Value) -> usize {
    list.as_array().unwrap().len()
}

#[tokio::test]
async fn each_parameter_has_its_maximum() {
    let (site, folder) = (site("", "").await, tempfile::tempdir().unwrap());
    // Refused loopback and a browser without a page show that the arguments were taken.
    let user = User::new(Browser::new().with_download_dir(folder.path()));
    let text = |chars: usize| [chars, chars + 1].map(|chars| json!("a".repeat(chars)));
    let numbers = |edge: u32| [json!(edge), json!(edge + 1)];
    let url = json!({ "url": site });
    for (tool, start, key, [edge, past], kind) in [
        ("fetch", &url, "wait_timeout", numbers(60), "unsafe_url"),
        ("crawl", &url, "max_depth", numbers(5), "unsafe_url"),
        ("crawl", &url, "max_pages", numbers(50), "unsafe_url"),
        ("extract_links", &url, "max_links", numbers(500), "unsafe_url"),
        ("click", &json!({}), "selector", text(2000), "no_page"),
        ("screenshot", &json!({}), "path", text(240), "no_page"),
    ] {
        let mut arguments = start.clone();
        for (value, kind) in [(edge, kind), (past, "invalid_arguments")] {
            arguments[key] = value;
            let error = user.failure(tool, arguments.clone()).await;
            assert!(error.starts_with(kind), "{tool} {key}: {error}");
        }
    }
}

#[tokio::test]
async fn a_page_shows_40_controls_10_notes_and_no_more_markup_than_a_download() {
    let html = format!("<title>T</title><main>{}</main><input>", "<button>b</button>".repeat(40));
    let user = User::new(browser().with_fetcher(fetcher().with_max_response_bytes(1000)));
    let page = user.fetch(site(html, "").await).await;
    assert_eq!(page.matches("\n- `").count(), 40);
    assert_has(page, "[There are 41 in all.");
    let part = user.text("get_content", json!({ "selector": "main" })).await;
    assert_eq!((part.matches("\n- `").count(), part.contains("in all")), (40, false));

    let notes = user.js("for (let n = 0; n < 11; n++) alert(n)").await;
    assert_eq!(notes.matches("\nNote: A dialog").count(), 10);

    let pad = "document.body.append('a'.repeat(1000 - document.documentElement.outerHTML.length))";
    user.js(pad).await;
    user.text("get_content", json!({})).await;
    user.js("document.body.append('a')").await;
    let error = user.failure("get_content", json!({})).await;
    assert_has(error, "too_large: The page has over 1000 characters");
}

#[tokio::test]
async fn eight_tabs_stay_open() {
    let user = User::new(browser());
    user.fetch(site("<p>Text", "").await).await;
    for tabs in 2..=9 {
        let notes = user.js("void window.open('/')").await;
        assert_eq!(notes.contains("A new tab was closed, since 8 are open."), tabs == 9, "{notes}");
    }
}

#[tokio::test]
async fn a_screenshot_is_bounded_in_pixels_and_bytes() {
    let html = "<body style='margin: 0'><canvas style='display: block' width=1200 height=1200></canvas>\
        <div id=edge style='width: 4000px; height: 4000px'></div><div id=past style='width: 4000px; height: 4001px'></div>\
        <script>const pen = document.querySelector('canvas').getContext('2d'), noise = pen.createImageData(1200, 1200);\
        noise.data.forEach((_, at) => (noise.data[at] = at % 4 == 3 ? 255 : Math.random() * 256)); pen.putImageData(noise, 0, 0)</script>";
    let user = User::new(browser().with_viewport(99, 4001));
    user.fetch(site(html, "").await).await;
    assert_eq!(user.js("[innerWidth, innerHeight]").await, "[100,4000]");
    for (selector, is_cut) in [("#edge", false), ("#past", true)] {
        let shot = user.json("screenshot", json!({ "selector": selector })).await;
        let facts = json!([shot["width"], shot["height"], shot["truncated"]]);
        assert_eq!(facts, json!([4000, 4000, is_cut]));
    }
    let noise = user.call("screenshot", json!({ "selector": "canvas" })).await;
    let width = noise.structured_content().unwrap()["width"].as_u64().unwrap();
    assert!((600..1200).contains(&width) && noise.parts()[0].bytes().unwrap().len() <= 3_750_000);
}

#[tokio::test]
async fn a_crawl_counts_1000_links_skips_50_and_waits_75_seconds_at_most() {
    let links: String = (0..1001).map(|n| format!("<a href=/private/{n}>a</a> ")).collect();
    let user = User::new(browser());
    let forbidding = site(links, "User-agent: *\nDisallow: /private").await;
    let crawl = user.json("crawl", json!({ "url": forbidding })).await;
    assert_eq!((length(&crawl["skipped"]), &crawl["unvisited"]), (50, &json!(950)));

    let slow = site("<a href=/a>a</a>", "User-agent: *\nCrawl-delay: 76").await;
    let crawl = user.json("crawl", json!({ "url": slow })).await;
    assert_has(crawl["skipped"][0]["reason"].as_str().unwrap(), "76s between pages");

    // Of robots.txt, 500 KiB count. Without its last letter, this rule names the page.
    let rule = "\nUser-agent: *\nDisallow: /ab";
    let robots = |extra: usize| "#".repeat((500 << 10) - rule.len() + extra) + rule;
    let whole = user.json("crawl", json!({ "url": site("Text", robots(0)).await + "/a" })).await;
    assert_eq!(length(&whole["pages"]), 1);
    let cut = user.failure("crawl", json!({ "url": site("Text", robots(1)).await + "/a" })).await;
    assert_has(cut, "robots_txt");
}
