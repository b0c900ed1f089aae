use axum::Router;
use modis_tools::builtins::research_group;
use modis_tools_tests::call;
use serde_json::{Value, json};

use crate::pictures::{png, quadrants, shown};
use crate::support::{Searx, file, site_with};
use crate::{column, failure, group, ok, registry, web};

#[tokio::test]
async fn results_are_filtered_counted_and_opened_by_id() {
    let site = site_with(Router::new()).await;
    let searx = Searx::start(json!({ "tides": [
        { "url": format!("{site}/article"), "title": "Local", "content": "Two bulges" },
        { "url": "https://example.org/old", "title": "Old", "content": "", "publishedDate": "2019-05-01" },
        { "url": "https://docs.example.org/new", "title": "New", "content": "", "publishedDate": "2024-05-01" },
        { "url": "https://ads.example.org/", "title": "Ad", "content": "" },
    ] }))
    .await;
    let tools = registry(group(searx.url()));
    let search = async |mut options: Value| {
        options["query"] = "tides".into();
        ok(&tools, "web_search", options).await
    };

    let all = search(json!({})).await;
    assert_eq!(column(&all["results"], "title"), json!(["Local", "Old", "New", "Ad"]));
    assert_eq!(
        (&all["results"][0]["snippet"], &all["results"][0]["engines"]),
        (&json!("Two bulges"), &json!(["fixture"]))
    );
    let page = ok(&tools, "web_open", json!({ "target": all["results"][0]["id"] })).await;
    assert_eq!((&page["source_id"], &page["method"]), (&all["results"][0]["id"], &json!("html")));

    let by_domain = search(
        json!({ "allowed_domains": ["example.org"], "blocked_domains": ["ads.example.org"] }),
    )
    .await;
    assert_eq!(
        (column(&by_domain["results"], "title"), &by_domain["filtered_count"]),
        (json!(["Old", "New"]), &json!(2))
    );
    let by_date = search(json!({ "start_date": "2020-01-01" })).await;
    assert_eq!(
        (column(&by_date["results"], "title"), &by_date["undated_count"]),
        (json!(["New"]), &json!(2))
    );

    let few = ok(
        &registry(research_group(web(searx.url()).with_max_results(2))),
        "web_search",
        json!({ "query": "tides" }),
    )
    .await;
    assert_eq!(column(&few["results"], "title"), json!(["Local", "Old"]));
    assert_eq!(few["notices"], json!(["The host's limits leave room for 2 results."]));

    let echo = ok(
        &tools,
        "web_search",
        json!({ "query": "echo", "page": 3, "language": "de", "time_range": "month" }),
    )
    .await;
    let received: Value =
        serde_json::from_str(echo["results"][0]["snippet"].as_str().unwrap()).unwrap();
    assert_eq!(
        [&received["pageno"], &received["language"], &received["time_range"]],
        [&json!(3), &json!("de"), &json!("month")]
    );

    assert_eq!(
        failure(&tools, "web_search", json!({ "query": "tides", "end_date": "May" })).await,
        "invalid_arguments"
    );
    assert_eq!(failure(&tools, "web_search", json!({ "query": "fail" })).await, "engines_failed");
}

#[tokio::test]
async fn found_pictures_are_filtered_by_their_files_and_opened_by_id() {
    let routes = Router::new()
        .route("/full.png", file("image/png", png(quadrants(300, 200))))
        .route("/small.png", file("image/png", png(quadrants(30, 20))));
    let site = site_with(routes).await;
    let searx = Searx::start(json!({ "charts": [
        { "url": "https://example.org/a", "title": "Elsewhere", "content": "", "img_src": "https://cdn.example.net/a.png" },
        { "url": format!("{site}/article"), "title": "Chart", "content": "",
          "img_src": format!("{site}/full.png"), "thumbnail_src": format!("{site}/small.png") },
    ] }))
    .await;
    let tools = registry(group(searx.url()));
    let found = ok(
        &tools,
        "web_image_search",
        json!({ "query": "charts", "blocked_image_domains": ["example.net"] }),
    )
    .await;
    assert_eq!(
        (column(&found["results"], "title"), &found["filtered_count"]),
        (json!(["Chart"]), &json!(1))
    );

    let id = &found["results"][0]["id"];
    assert_eq!(shown(&call(&tools, "web_open_image", json!({ "target": id })).await).width(), 300);
    assert_eq!(
        shown(&call(&tools, "web_open_image", json!({ "target": id, "preview": true })).await)
            .width(),
        30
    );
    assert_eq!(
        ok(&tools, "web_open", json!({ "target": id })).await["url"],
        format!("{site}/article")
    );

    for text in ["stock photos", "example.net/ and others", "stock/photos"] {
        let no_domain = json!({ "query": "charts", "blocked_image_domains": [text] });
        assert_eq!(failure(&tools, "web_image_search", no_domain).await, "invalid_arguments");
    }
}
