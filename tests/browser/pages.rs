use std::sync::Arc;
use std::time::Duration;

use modis_tools::ToolCall;
use serde_json::json;
use tokio::sync::Notify;

use crate::{User, assert_has, browser, shop};

#[tokio::test]
async fn a_page_is_read_as_its_scripts_left_it() {
    let (site, user) = (shop::start().await, User::new(browser().with_max_content_chars(1000)));
    assert_has(user.failure("get_content", json!({})).await, "no_page");
    let page = user.fetch(site.clone()).await;
    for part in [
        "Title: Tide shop",
        "12 tide tables in stock",
        "From the shadow.",
        r#"`#send` button "Order""#,
    ] {
        assert_has(&page, part);
    }
    assert_has(&page, r#"`main > form:nth-child(6) > button:nth-child(4)` button "Nameless""#);
    assert!(!page.contains("hidden draft") && !page.contains("Loading"), "{page}");
    let element = user.text("get_content", json!({ "selector": "#stock" })).await;
    assert!(element.ends_with("\n\n12 tide tables in stock"), "{element}");

    let links = user
        .json("extract_links", json!({ "selector": "#links", "url_filter": format!("{site}/a") }))
        .await;
    assert_eq!(
        links,
        json!({ "links": [{ "url": format!("{site}/article"), "text": "Made by a script" }], "total": 1 })
    );
    let links = user
        .json("extract_links", json!({ "url": format!("{site}/article"), "max_links": 1 }))
        .await;
    assert_eq!(links["links"], json!([{ "url": format!("{site}/"), "text": "Harbour Notes" }]));

    assert_has(user.fetch(format!("{site}/legacy")).await, "Луна поднимает воду.");
    assert_has(user.fetch(format!("{site}/long")).await, "cursor=1000");
    let rest = user.text("get_content", json!({ "cursor": 1000 })).await;
    assert!(rest.contains("Paragraph 40 ") && !rest.contains("Paragraph 2 "), "{rest}");
}

#[tokio::test]
async fn editors_and_frames_are_listed() {
    let (site, user) = (shop::start().await, User::new(browser()));
    let page = user.fetch(format!("{site}/editor")).await;
    let controls = format!("Controls:\n- `#draft` div \"Dear\"\n- `#aid` iframe at {site}/help");
    assert!(page.ends_with(&controls), "{page}");
}

#[tokio::test]
async fn a_form_is_filled_and_sent() {
    let (site, user) = (shop::start().await, User::new(browser()));
    user.fetch(site.clone()).await;
    let fill = |name: &str, value: &str| json!({ "selector": format!("[name={name}]"), "value": value, "wait_timeout": 0 });
    let mut page = String::new();
    for (name, value) in [
        ("name", "Zoë \"');"),
        ("secret", "hunter2"),
        ("size", "Large"),
        ("gift", "true"),
        ("day", "2025-03-01"),
        ("note", "a\nb"),
    ] {
        page = user.text("fill", fill(name, value)).await;
    }
    assert_has(&page, r#"checkbox "Gift" checked"#);
    assert!(!page.contains("hunter2"));
    assert_has(user.failure("fill", fill("size", "Huge")).await, r#"only ["Small","Large"]"#);
    assert_has(user.failure("fill", fill("gift", "yes")).await, "invalid_arguments");
    let order = user.text("click", json!({ "selector": "#send" })).await;
    assert_has(
        order,
        "Ordered name=Zo%C3%AB+%22%27%29%3B&secret=hunter2&size=l&gift=on&day=2025-03-01&note=a%0D%0Ab",
    );

    for (name, value, expected) in [("name", "", "Ordered name=&secret"), ("note", "x", "&note=x")]
    {
        user.fetch(site.clone()).await;
        let sent = json!({ "selector": format!("[name={name}]"), "value": value, "submit": true });
        assert_has(user.text("fill", sent).await, expected);
    }
}

#[tokio::test]
async fn controls_show_choices_styled_boxes_and_why_a_form_was_not_sent() {
    let (site, user) = (shop::start().await, User::new(browser()));
    let page = user.fetch(format!("{site}/survey")).await;
    assert_has(&page, r#"`input[name="tide"][value="low"]` radio"#);
    assert!(!page.contains("invalid"), "{page}");
    let clicked = user.text("click", json!({ "selector": "[name=agree]" })).await;
    assert_has(clicked, r#"checkbox "Agree" checked"#);
    let filled = user.text("fill", json!({ "selector": "[name=agree]", "value": "false" })).await;
    assert_has(filled, r#"checkbox "Agree" unchecked"#);
    let unsent = user.text("click", json!({ "selector": "button" })).await;
    assert_has(unsent, r#"`input[name="who"]` text invalid: ""#);
}

#[tokio::test]
async fn clicks_deal_with_dialogs_new_tabs_and_late_content() {
    let (site, user) = (shop::start().await, User::new(browser()));
    user.fetch(site).await;
    let declined = user.text("click", json!({ "selector": "#clear" })).await;
    assert_has(&declined, r#"answered with Cancel: "Sure?""#);
    assert_has(&declined, "in stock");
    assert_has(
        user.text("click", json!({ "selector": "#clear", "confirm": true })).await,
        "Sold out",
    );
    let late = json!({ "selector": "#later", "wait_for_selector": "#late", "wait_timeout": 60 });
    assert_has(user.text("click", late).await, "Restocked");

    assert_has(user.text("click", json!({ "selector": "#help" })).await, "Ask us.");
    assert_has(user.text("click", json!({ "selector": "button" })).await, "Restocked");

    let problems = [
        ("#nothing", "no_element: `#nothing` matches nothing"),
        ("#off", "is disabled"),
        ("#under", "is covered by `#lid`"),
        ("p[style]", "matches only hidden elements"),
        ("a[[", "not a valid selector"),
    ];
    for (selector, problem) in problems {
        assert_has(
            user.failure("click", json!({ "selector": selector, "wait_timeout": 0 })).await,
            problem,
        );
    }
}

#[tokio::test]
async fn code_gives_its_value_or_its_exception() {
    let (site, user) = (shop::start().await, User::new(browser().with_max_content_chars(50)));
    user.fetch(site).await;
    let cases = [
        ("document.title", "Tide shop"),
        ("let n = 2; n * 3", "6"),
        (
            "const reply = await fetch('/stock'); return { status: reply.status };",
            r#"{"status":200}"#,
        ),
        ("() => document.querySelectorAll('h1')", r#"["<h1>Tide shop</h1>"]"#),
        ("window.runs = (window.runs ?? 0) + 1; runs", "1"),
        (r"'a\ud800\\ud800🙂'", "a\u{fffd}\\ud800🙂"),
        ("undefined", "undefined"),
    ];
    for (code, value) in cases {
        assert_eq!(user.js(code).await, value);
    }
    assert_has(user.js("'x'.repeat(1e6)").await, "[Cut at 50 of 1000000 characters.]");
    assert_eq!(
        user.failure("execute_js", json!({ "js_code": "nope()" })).await,
        "javascript: ReferenceError: nope is not defined"
    );
    assert_has(user.failure("execute_js", json!({ "js_code": "1 +" })).await, "SyntaxError");
}

#[tokio::test]
async fn a_failed_load_names_its_cause() {
    let (site, user) = (shop::start().await, User::new(browser().with_max_transfer_bytes(200_000)));
    let cases = [
        ("/status/404", "page_http: HTTP 404"),
        ("/loop", "too_many_redirects"),
        ("/endless", "too_large"),
        ("/paper.pdf", "unsupported_content"),
        ("/members", "page_http: HTTP 403"),
    ];
    for (path, cause) in cases {
        assert_has(user.failure("fetch", json!({ "url": format!("{site}{path}") })).await, cause);
    }
    assert_has(user.text("get_content", json!({})).await, "Status: HTTP 403\n\nMembers only.");
    user.failure("fetch", json!({ "url": format!("{site}/loop") })).await;
    assert_has(user.failure("get_content", json!({})).await, "too_many_redirects");
    assert_has(user.failure("fetch", json!({ "url": "about:blank" })).await, "invalid_url");
    assert_has(user.fetch(site).await, "in stock");
}

#[tokio::test]
async fn an_endless_script_or_load_is_stopped() {
    let stalled = Arc::new(Notify::new());
    let site = shop::start_with(stalled.clone()).await;
    let user = User::new(browser().with_timeout(Duration::from_secs(20)));
    user.fetch(format!("{site}/login")).await;
    assert_has(user.failure("execute_js", json!({ "js_code": "for (;;);" })).await, "timeout");
    assert_eq!(user.js("document.cookie").await, "user=ada");

    let run = user.session.child();
    let slow =
        ToolCall::new("1", "browser.fetch", json!({ "url": format!("{site}/stall") }).to_string());
    let (result, ()) = tokio::join!(user.tools.execute_tool_call_with(&slow, &run), async {
        stalled.notified().await;
        run.cancel();
    });
    assert_eq!(result.error().unwrap().kind().as_str(), "cancelled");
    assert_has(user.fetch(format!("{site}/whoami")).await, "user=ada");
}
