use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::Router;
use axum::routing::get;
use modis_tools::builtins::research_group;
use modis_tools::web::Searxng;
use modis_tools::{Session, ToolCall};
use serde_json::json;

use crate::support::{file, site, site_with};
use crate::{column, content, failure, group, ok, registry, web};

#[tokio::test]
async fn a_page_comes_with_its_provenance() {
    let site = site_with(Router::new().route("/abc", file("text/plain", "abc"))).await;
    let tools = registry(group(&site));
    let page = ok(&tools, "web_open", json!({ "target": format!("{site}/abc") })).await;
    // The SHA-256 of "abc", from FIPS 180.
    let hash = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    assert_eq!(
        [&page["source_hash"], &page["content_hash"], &page["method"]],
        [hash, hash, "text"]
    );
    let excerpt = json!({
        "text": "1: abc", "start_line": 1, "end_line": 1, "total_lines": 1, "next_line": null, "next_offset": null,
    });
    assert_eq!(page["excerpt"], excerpt);
    assert_eq!(page["source_id"].as_str().unwrap().strip_prefix("src_").unwrap().len(), 24);

    let tracked =
        ok(&tools, "web_open", json!({ "target": format!("{site}/abc?utm_source=x#top") })).await;
    assert_eq!(tracked["source_id"], page["source_id"]);
}

#[tokio::test]
async fn a_snapshot_outlives_a_change_of_its_page() {
    let visits = Arc::new(AtomicUsize::new(1));
    let changing = get(async move || format!("Edition {}", visits.fetch_add(1, Ordering::SeqCst)));
    let site = site_with(Router::new().route("/news", changing)).await;
    let tools = registry(group(&site));
    let first = ok(&tools, "web_open", json!({ "target": format!("{site}/news") })).await;
    let second =
        ok(&tools, "web_open", json!({ "target": first["source_id"], "refresh": true })).await;
    assert_eq!(second["excerpt"]["text"], "1: Edition 2");
    assert_eq!(ok(&tools, "web_open", json!({ "target": first["snapshot_id"] })).await, first);

    let sources = ok(&tools, "web_sources", json!({})).await;
    assert_eq!(
        column(&sources["sources"], "snapshot_id"),
        json!([first["snapshot_id"], second["snapshot_id"]])
    );
    assert_ne!(first["content_hash"], second["content_hash"]);
    assert_eq!(ok(&tools, "web_open", json!({ "target": first["source_id"] })).await, second);
}

#[tokio::test]
async fn going_on_from_each_excerpt_gives_the_whole_text() {
    let text = format!("first\n{}\nlast", "жé🙂".repeat(1500));
    let site = site_with(Router::new().route("/wide", file("text/plain", text.clone()))).await;
    let tools = registry(research_group(web(&site).with_max_excerpt_chars(2000)));
    let (mut read, mut start, mut offset) = (vec![String::new(); 3], json!(1), json!(0));
    while !start.is_null() {
        let page = ok(
            &tools,
            "web_open",
            json!({ "target": format!("{site}/wide"), "start": start, "offset": offset }),
        )
        .await;
        let shown = page["excerpt"]["text"].as_str().unwrap();
        assert!(shown.chars().count() < 2010);
        for (number, line) in shown.lines().map(|line| line.split_once(": ").unwrap()) {
            read[number.parse::<usize>().unwrap() - 1] += line;
        }
        (start, offset) =
            (page["excerpt"]["next_line"].clone(), page["excerpt"]["next_offset"].clone());
    }
    assert_eq!(read.join("\n"), text);
}

#[tokio::test]
async fn find_is_literal_and_its_lines_can_be_reopened() {
    let site = site().await;
    let tools = registry(group(&site));
    let calls = [
        ToolCall::new("1", "web_open", json!({ "target": format!("{site}/long") }).to_string()),
        ToolCall::new("2", "web_find", r#"{"text": "NEEDLE  is", "context": 0}"#),
    ];
    let found = content(&tools.execute_tool_calls(&calls).await[1]);
    let hit = &found["matches"][0];
    let page = ok(
        &tools,
        "web_open",
        json!({ "target": found["snapshot_id"], "start": hit["line"], "lines": 1 }),
    )
    .await;
    assert_eq!(page["excerpt"]["text"], format!("{}: The needle is here.", hit["line"]));
    assert_eq!(page["excerpt"]["text"], hit["text"]);

    let many = ok(&tools, "web_find", json!({ "text": "long page.", "limit": 3 })).await;
    assert_eq!(
        (many["matches"].as_array().unwrap().len(), &many["total_matches"]),
        (3, &json!(2000))
    );
    assert_eq!(ok(&tools, "web_find", json!({ "text": "n.edle" })).await["total_matches"], 0);
    ok(&tools, "web_find", json!({ "text": "к".repeat(1000) })).await;
    let marked =
        json!({ "target": format!("{site}/article"), "text": "raises two bulges of water" });
    assert_eq!(ok(&tools, "web_find", marked).await["total_matches"], 1);
}

#[tokio::test]
async fn links_are_listed_in_parts_and_followed() {
    let site = site().await;
    let tools = registry(group(&site));
    let article = format!("{site}/article");
    let links = ok(&tools, "web_links", json!({ "target": article, "start": 2, "limit": 2 })).await;
    let expected = json!([
        { "id": 2, "url": format!("{site}/long"), "text": "Archive" },
        { "id": 3, "url": format!("{site}/paper.pdf"), "text": "Paper" },
    ]);
    assert_eq!((&links["links"], &links["next_start"]), (&expected, &json!(4)));

    let paper =
        ok(&tools, "web_click", json!({ "link_id": 3, "target": links["snapshot_id"] })).await;
    assert!(paper["excerpt"]["text"].as_str().unwrap().contains("High water at noon"));
    assert_eq!(failure(&tools, "web_click", json!({ "link_id": 1 })).await, "unknown_link");
    let info = ok(&tools, "web_pdf_info", json!({ "target": paper["source_id"] })).await;
    assert_eq!((&info["title"], &info["page_count"]), (&json!("Tide tables"), &json!(2)));
}

#[tokio::test]
async fn each_failure_has_its_type() {
    let site = site().await;
    let tools = registry(group(&site));
    let at = |path: &str| json!({ "target": format!("{site}{path}") });
    let cases = [
        ("web_find", json!({ "text": "tide" }), "no_page"),
        ("web_find", json!({ "text": " " }), "invalid_arguments"),
        ("web_open", json!({ "target": "src_0" }), "unknown_reference"),
        ("web_open", json!({ "target": "doc_0" }), "unknown_snapshot"),
        ("web_open", json!({ "target": "ftp://127.0.0.1/" }), "invalid_url"),
        (
            "web_open",
            json!({ "target": format!("{site}/notes.txt"), "start": 99 }),
            "invalid_arguments",
        ),
        ("web_open", json!({ "target": site, "start": 0 }), "invalid_arguments"),
        ("web_open", json!({ "target": site, "lines": 201 }), "invalid_arguments"),
        ("web_open", json!({ "target": site, "extra": 1 }), "invalid_arguments"),
        ("web_open", at("/status/404"), "page_http"),
        ("web_open", at("/loop"), "too_many_redirects"),
        ("web_open", at("/endless"), "too_large"),
        ("web_pdf_info", at("/article"), "not_pdf"),
        ("web_screenshot", at("/article"), "not_pdf"),
        ("web_screenshot", at("/broken.pdf"), "unreadable"),
        (
            "web_screenshot",
            json!({ "target": format!("{site}/paper.pdf"), "page": 3 }),
            "invalid_arguments",
        ),
    ];
    for (name, arguments, kind) in cases {
        assert_eq!(failure(&tools, name, arguments.clone()).await, kind, "{name} {arguments}");
    }
    let guarded = registry(research_group(Searxng::new(&site)));
    for name in ["web_open", "web_open_image", "web_screenshot"] {
        assert_eq!(failure(&guarded, name, at("/paper.pdf")).await, "unsafe_url");
    }
}

#[tokio::test]
async fn conversations_share_nothing() {
    let site = site().await;
    let tools = registry(group(&site));
    let page = ok(&tools, "web_open", json!({ "target": format!("{site}/article") })).await;
    let image = &ok(&tools, "web_images", json!({})).await["images"][0];
    let other = Session::new();
    for id in [&page["source_id"], &page["snapshot_id"], &image["id"]] {
        let call = ToolCall::new("1", "web_open", json!({ "target": id }).to_string());
        let result = tools.execute_tool_call_with(&call, &other).await;
        assert!(result.error().unwrap().kind().as_str().starts_with("unknown_"));
    }
    let sources =
        tools.execute_tool_call_with(&ToolCall::new("1", "web_sources", "{}"), &other).await;
    assert_eq!(content(&sources)["total"], 0);
}

#[tokio::test]
async fn a_match_in_a_pdf_has_its_page() {
    let site = site().await;
    let arguments = json!({ "target": format!("{site}/paper.pdf"), "text": "water" });
    let found = ok(&registry(group(&site)), "web_find", arguments).await;
    assert_eq!(column(&found["matches"], "page"), json!([1, 2]));
}
