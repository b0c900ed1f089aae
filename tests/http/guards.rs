//! What no argument and no reply can do.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::Router;
use axum::response::Redirect;
use axum::routing::get;
use modis_tools::http::{HttpOptions, http_tool};
use modis_tools_tests::{call, seeded, serve};
use proptest::prelude::*;
use serde_json::json;

use crate::support::{
    assert_refused, describe, document, echo, json_of, registry_of, reversed, run,
};

#[tokio::test]
async fn no_argument_climbs_the_path() {
    let base = echo().await;
    let climbing =
        ["", ".", "..", "/", "../admin", "a/../..", "..\\admin", "%2e%2E", "..;x", "..%2Fa"];
    for id in climbing {
        let tool = http_tool("t", "", "DELETE", format!("{base}/users/{{id}}"));
        assert_refused(&run(tool, json!({"id": id})).await, "`id` is part of a path");
    }
    let halves = http_tool("t", "", "GET", format!("{base}/files/{{stem}}.{{ending}}"));
    assert_refused(&run(halves.clone(), json!({"stem": ".", "ending": ""})).await, "path");
    let seen = json_of(run(halves, json!({"stem": "v1..v2", "ending": "diff"})).await);
    assert_eq!(seen["target"], "/files/v1..v2.diff");
}

#[test]
fn any_text_stays_one_segment_and_one_query_value() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let url = runtime.block_on(echo()) + "/a/{id}/b";
    proptest!(seeded(200), |(text in r"x[./\\%?#&=@:;{}$ \r\n2eé]{0,8}")| {
        let tool = http_tool("t", "", "GET", &url).with_query(["q"]);
        let result = runtime.block_on(run(tool, json!({"id": format!("{text}x"), "q": text})));
        prop_assume!(!result.content().contains("is part of a path"));
        let target = format!("http://echo.example{}", json_of(result)["target"].as_str().unwrap());
        let seen = reqwest::Url::parse(&target).unwrap();
        let segments: Vec<_> = seen.path_segments().unwrap().collect();
        prop_assert!(matches!(segments[..], ["a", _, "b"]), "{seen}");
        prop_assert_eq!(seen.query_pairs().collect::<Vec<_>>(), [("q".into(), text.into())]);
    });
}

#[tokio::test]
async fn no_argument_replaces_an_entry_of_the_hosts_query() {
    let tool = http_tool("t", "", "GET", echo().await + "/search?tenant=1");
    let result = run(tool.with_schema(json!({"type": "object"})), json!({"tenant": 2})).await;
    assert_refused(&result, "`tenant` is set by the host");
}

#[tokio::test]
async fn no_argument_adds_a_header_or_a_cookie() {
    let header = |name| json!({"name": name, "in": "header"});
    let parameters = json!([
        header("X-Trace"), header("Host"), header("Authorization"), header("x-tenant"),
        {"name": "theme", "in": "cookie"}, {"name": "a", "in": "cookie"},
    ]);
    let api = document(json!({"paths": {"/": {"get": {"parameters": parameters}}}}))
        .with_base_url(echo().await)
        .with_options(HttpOptions::new().with_header("X-Tenant", "1").with_header("Cookie", "a=1"));
    let registry = registry_of(api);
    assert_eq!(crate::support::arguments_of(&registry, "get"), ["X-Trace", "theme"]);
    let result = call(&registry, "get", json!({"X-Trace": "1\r\nX-Admin: 1"})).await;
    assert_refused(&result, "control characters");
    assert_refused(&call(&registry, "get", json!({"X-Trace": "é"})).await, "outside ASCII");
    let seen = json_of(call(&registry, "get", json!({"theme": "dark; admin=1"})).await);
    assert_eq!(seen["headers"]["cookie"], "a=1; theme=dark%3B%20admin=1");
}

#[tokio::test]
async fn a_redirect_is_followed_only_within_the_origin() {
    let visits = Arc::new(AtomicUsize::new(0));
    let counter = visits.clone();
    let count = move || async move { counter.fetch_add(1, Ordering::SeqCst).to_string() };
    let elsewhere = serve(Router::new().fallback(count)).await;
    let away = Redirect::temporary(&elsewhere);
    let router = Router::new()
        .route("/moved", get(async || Redirect::temporary("/here")))
        .route("/loop", get(async || Redirect::temporary("/loop")))
        .route("/away", get(move || async move { away }))
        .fallback(describe);
    let tool = http_tool("t", "", "GET", serve(router).await + "/{page}")
        .with_options(HttpOptions::new().with_header("X-Api-Key", "hunter22"));

    let seen = json_of(run(tool.clone(), json!({"page": "moved"})).await);
    assert_eq!([&seen["target"], &seen["reversed"]["x-api-key"]], ["/here", "22retnuh"]);
    let result = run(tool.clone(), json!({"page": "away"})).await;
    let expected = format!("HTTP 307: the redirect to {elsewhere} was not followed");
    assert_eq!(result.error().unwrap().message(), expected);
    assert_eq!(visits.load(Ordering::SeqCst), 0);
    assert!(run(tool, json!({"page": "loop"})).await.content().contains("over 5 redirects"));
}

#[tokio::test]
async fn an_echoed_secret_is_hidden() {
    let options = HttpOptions::new()
        .with_variable("SIGNATURE", "from-a-variable")
        .with_header("Cookie", "sid=a-session; v=2")
        .with_header("X-Signature", "v1 ${SIGNATURE}")
        .with_header("Authorization", "Bearer literal\"token");
    assert!(!format!("{options:?}").contains("literal"));
    let tool = http_tool("t", "", "GET", echo().await + "/?api_key=in%2Bthe%2Burl&author=tolkien");
    let seen = json_of(run(tool.with_options(options), json!({})).await);
    assert_eq!(seen["target"], "/?api_key=[redacted]&author=tolkien");
    assert_eq!(seen["headers"]["cookie"], "sid=[redacted]; v=2");
    assert_eq!(seen["headers"]["x-signature"], "v1 [redacted]");
    assert_eq!(seen["headers"]["authorization"], "Bearer [redacted]");
    assert_eq!(seen["reversed"]["authorization"], reversed("Bearer literal\"token"));
}

#[tokio::test]
async fn a_secret_is_hidden_in_every_spelling_that_a_server_may_echo() {
    let echoes = r#"a b/c*~"d | a+b%2Fc*%7E%22d | a%20b%2Fc%2A~%22d | a b\/c*~\"d | p@ss+word"#;
    let root = serve(Router::new().fallback(move || async move { echoes })).await;
    let url = root.replace("://", "://ann:p%40ss+word@") + "/?keywords=a+b%2Fc";
    let options = HttpOptions::new().with_header("X-Secret-Phrase", "a b/c*~\"d");
    let result = run(http_tool("t", "", "GET", url).with_options(options), json!({})).await;
    assert_eq!(result.content(), ["[redacted]"; 5].join(" | "));
}
