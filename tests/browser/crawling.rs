use std::sync::{Arc, Mutex};

use axum::Router;
use axum::http::{StatusCode, Uri};
use axum::response::{Html, IntoResponse, Redirect};
use axum::routing::get;
use modis_tools_tests::serve;
use serde_json::{Value, json};

use crate::support::site;
use crate::{User, assert_has, browser};

/// A site whose links are all made by scripts, and the paths that it was asked for.
async fn linked_site(elsewhere: String) -> (String, Arc<Mutex<Vec<String>>>) {
    let requests = Arc::new(Mutex::new(Vec::new()));
    let seen = requests.clone();
    let answer = async move |uri: Uri| {
        seen.lock().unwrap().push(uri.path().to_owned());
        let links = match uri.path() {
            "/robots.txt" => return "User-agent: *\nDisallow: /private".into_response(),
            "/away" => return Redirect::to(&elsewhere).into_response(),
            "/" => vec!["/docs/a", "/docs/a#part", "/private", "/gone", "/away", "/b", &elsewhere],
            "/docs/a" => vec!["/", "/docs/deep"],
            "/docs/deep" => vec!["/docs/deeper"],
            "/b" | "/private" | "/docs/deeper" => vec![],
            _ => return StatusCode::NOT_FOUND.into_response(),
        };
        let script = "href => document.body.append(Object.assign(document.createElement('a'), { href, text: 'link' }))";
        Html(format!(
            "<title>{uri}</title><p>Text of {uri}</p><script>{links:?}.forEach({script})</script>"
        ))
        .into_response()
    };
    (serve(Router::new().fallback(answer)).await, requests)
}

fn titles(crawl: &Value) -> Vec<&str> {
    crawl["pages"].as_array().unwrap().iter().map(|page| page["title"].as_str().unwrap()).collect()
}

#[tokio::test]
async fn a_crawl_keeps_to_its_depth_site_and_robots_txt() {
    let (site, requests) = linked_site(format!("{}/article", site().await)).await;
    let user = User::new(browser());
    let crawl = user.json("crawl", json!({ "url": site })).await;
    assert_eq!(titles(&crawl), ["/", "/docs/a", "/b", "/docs/deep"]);
    assert_eq!(crawl["pages"][3]["depth"], 2);
    assert_has(crawl["pages"][2]["content"].as_str().unwrap(), "Text of /b");
    for (at, reason) in
        ["robots.txt forbids", "HTTP 404", "redirects out of the crawl"].into_iter().enumerate()
    {
        assert_has(crawl["skipped"][at]["reason"].as_str().unwrap(), reason);
    }
    let count = |path: &str| requests.lock().unwrap().iter().filter(|asked| *asked == path).count();
    assert_eq!(["/robots.txt", "/docs/a", "/private", "/docs/deeper"].map(count), [1, 1, 0, 0]);

    let capped = user.json("crawl", json!({ "url": site, "max_pages": 1 })).await;
    assert_eq!((titles(&capped), &capped["unvisited"]), (vec!["/"], &json!(5)));
    let filtered = user
        .json(
            "crawl",
            json!({ "url": site, "max_depth": 1, "url_filter": format!("{site}/docs/") }),
        )
        .await;
    assert_eq!(titles(&filtered), ["/", "/docs/a"]);
    assert_has(
        user.failure("crawl", json!({ "url": format!("{site}/private") })).await,
        "robots_txt",
    );
}

#[tokio::test]
async fn robots_txt_may_be_missing_but_not_failing() {
    let user = User::new(browser());
    let crawl = user.json("crawl", json!({ "url": format!("{}/legacy", site().await) })).await;
    assert_eq!(titles(&crawl), ["Приливы"]);
    let failing =
        serve(Router::new().route("/robots.txt", get(StatusCode::SERVICE_UNAVAILABLE))).await;
    assert_has(
        user.failure("crawl", json!({ "url": failing })).await,
        "not crawled without its robots.txt",
    );
}
