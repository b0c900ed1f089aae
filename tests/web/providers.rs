//! What each provider sends, and what it makes of replies and refusals.

use modis_tools::Session;
use modis_tools::web::{DuckDuckGo, SearchQuery, SearchType, Searxng, Serper, Tavily, Valyu, Web};
use modis_tools_tests::call;
use serde_json::json;

use crate::mock::Service;
use crate::support::{fetcher, site};
use crate::{assert_fails, metadata, ok, registry, search};

const KEY: &str = "secret-key-123";

fn web(provider: &str, service: &Service) -> Web {
    let url = &service.url;
    match provider {
        "valyu" => Valyu::new(KEY).with_base_url(url).into(),
        "tavily" => Tavily::new(KEY).with_base_url(url).into(),
        "serper" => Serper::new(KEY).with_base_url(url).into(),
        "searxng" => Searxng::new(url).into(),
        _ => DuckDuckGo::new().with_base_url(url).into(),
    }
}

#[tokio::test]
async fn a_refusal_is_an_error_with_its_cause() {
    let echoes_key = format!(r#"{{"error": "Invalid key {KEY}"}}"#);
    for (provider, status, body, kind, words) in [
        ("valyu", 401, echoes_key.as_str(), "unauthorized", "Invalid key [redacted]"),
        ("valyu", 402, r#"{"error": "Top up"}"#, "no_credit", "Top up"),
        (
            "valyu",
            200,
            r#"{"success": false, "error": "Index down", "results": []}"#,
            "provider",
            "Index down",
        ),
        (
            "valyu",
            429,
            r#"{"error": "Slow down", "retry_after": 3600}"#,
            "rate_limited",
            "Slow down",
        ),
        ("valyu", 307, "", "provider", "redirect"),
        ("tavily", 432, r#"{"detail": {"error": "Plan limit"}}"#, "no_credit", "Plan limit"),
        ("tavily", 200, "<h1>Gateway</h1>", "provider", "Gateway"),
        ("serper", 400, r#"{"message": "Not enough credits"}"#, "no_credit", "Not enough credits"),
        ("serper", 403, r#"{"message": "Unauthorized."}"#, "unauthorized", "HTTP 403"),
        ("serper", 200, "{}", "provider", "organic"),
        ("searxng", 403, "<h1>Forbidden</h1>", "blocked", "search.formats"),
        ("searxng", 429, "Too Many Requests", "rate_limited", "HTTP 429"),
        ("duckduckgo", 202, "", "blocked", "robot"),
        ("duckduckgo", 200, "<form id=challenge-form></form>", "blocked", "robot"),
        ("duckduckgo", 200, "<p>Welcome</p>", "provider", "layout"),
    ] {
        let service = Service::answering(status, body).await;
        let result =
            call(&registry(web(provider, &service)), "web.search", json!({"query": "a"})).await;
        assert_fails(&result, kind, words);
        assert_eq!(service.requests().len(), 1);
        assert!(!serde_json::to_string(&result).unwrap().contains(KEY));
    }
    assert!(!format!("{:?}", (Valyu::new(KEY), Tavily::new(KEY), Serper::new(KEY))).contains(KEY));
}

#[tokio::test]
async fn a_short_rate_limit_is_waited_out_twice() {
    let limited = (429, r#"{"error": "Slow down", "retry_after": 0.01}"#.to_owned());
    for (refusals, succeeds) in [(2, true), (3, false)] {
        let service = Service::in_turn(
            [vec![limited.clone(); refusals], vec![(200, r#"{"results": []}"#.into())]].concat(),
        )
        .await;
        let result =
            call(&registry(web("valyu", &service)), "web.search", json!({"query": "a"})).await;
        assert_eq!((result.is_ok(), service.requests().len()), (succeeds, 3));
    }
}

#[tokio::test]
async fn valyu_keeps_extra_fields_and_any_content() {
    let reply = json!({"success": true, "error": "One source was slow", "results": [
        {"title": "Paper", "url": "https://example.com/p", "content": "Text", "id": "arxiv:1", "source_type": "paper",
         "publication_date": "2024-01-02", "image_url": {"main": "https://example.com/p.png"}, "relevance_score": 0.9, "doi": null},
        {"title": "Prices", "url": "", "content": [{"close": 3}]},
    ]});
    let registry = registry(web("valyu", &Service::answering(200, reply).await));
    let result = ok(&registry, "web.search", json!({"query": "a"})).await;
    let expected = json!({
        "id": "web:0", "title": "Paper", "url": "https://example.com/p", "content": "Text", "length": 4, "sourceType": "paper",
        "publicationDate": "2024-01-02", "imageUrl": "https://example.com/p.png",
        "metadata": {"rank": 0, "sourceId": "web:0", "providerId": "arxiv:1", "relevance_score": 0.9},
    });
    assert_eq!(crate::hits(&result)[0], expected);
    assert!(result.content().ends_with("Note: Valyu says: One source was slow"));
    assert!(
        ok(&registry, "web.open", json!({"id": "arxiv:1"})).await.content().ends_with("L1: Text")
    );
    assert!(ok(&registry, "web.open", json!({"id": 1})).await.content().contains("\"close\": 3"));
}

#[tokio::test]
async fn valyu_is_sent_no_threshold_when_it_is_null() {
    let service = Service::answering(200, json!({"results": []})).await;
    let arguments = json!({"query": "a", "relevance_threshold": null});
    ok(&registry(web("valyu", &service)), "web.search", arguments).await;
    assert_eq!(service.requests()[0]["body"].get("relevance_threshold"), None);
}

#[tokio::test]
async fn providers_extract_public_pages_and_never_see_internal_ones() {
    let page = json!({"results": [{"url": "https://example.com/", "title": "T", "content": "Text", "raw_content": "Text", "price": 1}]});
    let failure = json!([{"url": "https://example.com/b", "status": "failed", "error": "Paywall"}]);
    for (provider, failure) in [
        ("valyu", json!({"results": failure})),
        ("tavily", json!({"results": [], "failed_results": failure})),
    ] {
        let service =
            Service::in_turn(vec![(200, page.to_string()), (200, failure.to_string())]).await;
        let (web, local) =
            (web(provider, &service), json!({"id": format!("{}/notes.txt", site().await)}));
        assert_fails(
            &call(&registry(web.clone()), "web.open", &local).await,
            "unsafe_url",
            "127.0.0.1",
        );

        let registry = registry(web.with_fetcher(fetcher()));
        assert_eq!(metadata(&ok(&registry, "web.open", local).await)["method"], "text");
        assert!(
            ok(&registry, "web.open", json!({"id": "example.com"}))
                .await
                .content()
                .ends_with("L1: Text")
        );
        assert_fails(
            &call(&registry, "web.open", json!({"id": "example.com/b"})).await,
            "unreadable",
            "Paywall",
        );
        assert_eq!(service.requests().len(), 2);
    }
}

#[tokio::test]
async fn tavily_gives_snippets_and_pictures() {
    let reply = json!({
        "results": [{"title": "T", "url": "https://example.com", "content": "Snippet", "score": 0.7, "raw_content": null}],
        "images": ["https://example.com/a.png", {"url": "https://example.com/b.png", "description": "B"}],
    });
    let web = web("tavily", &Service::answering(200, reply).await);
    let result =
        ok(&registry(web.clone()), "web.search", json!({"query": "a", "category": "law"})).await;
    let hit = &crate::hits(&result)[0];
    assert_eq!(
        json!([hit["description"], hit["content"], hit["metadata"]["score"]]),
        json!(["Snippet", null, 0.7])
    );
    assert!(result.content().contains("`category` had no effect"));

    let query = SearchQuery::new("a").with_search_type(SearchType::Images);
    let pictures = web.search(&query, &Session::new()).await.unwrap().into_results();
    let urls: Vec<_> = pictures.iter().flat_map(|picture| picture.image_url()).collect();
    assert_eq!(urls, ["https://example.com/a.png", "https://example.com/b.png"]);
}

#[tokio::test]
async fn serper_is_asked_in_googles_terms() {
    let news = json!([{"title": "T", "link": "https://a.com/1", "snippet": "S", "date": "Mar 5, 2024", "position": 1}]);
    let service = Service::answering(200, json!({"news": news})).await;
    let arguments = json!({
        "query": "tides", "search_type": "news", "country_code": "DE", "start_date": "2024-03-01",
        "included_sources": ["a.com", "https://b.com/x"], "excluded_sources": ["c.a.com"],
    });
    let hit = search(&registry(web("serper", &service)), arguments).await.remove(0);
    assert_eq!(
        json!([hit["url"], hit["description"], hit["metadata"]["position"]]),
        json!(["https://a.com/1", "S", 1])
    );
    let request = service.requests().remove(0);
    assert_eq!(json!([request["uri"], request["x-api-key"]]), json!(["/news", KEY]));
    let q = "tides (site:a.com OR site:b.com/x) -site:c.a.com";
    assert_eq!(
        request["body"],
        json!({"q": q, "num": 10, "gl": "de", "tbs": "cdr:1,cd_min:03/01/2024"})
    );
}

#[tokio::test]
async fn duckduckgo_is_read_without_its_ads_and_redirects() {
    let entry = |class: &str, href: &str| {
        format!(
            "<div class='result web-result {class}'><h2><a class=result__a href='{href}'>Tides &amp; <b>moon</b></a></h2>\
             <a class=result__snippet>High\n <b>water</b></a></div>"
        )
    };
    let page = [
        entry("result--ad", "https://shop.example.com"),
        entry("", "https://duckduckgo.com/y.js?ad=1"),
        entry("", "//duckduckgo.com/l/?uddg=https%3A%2F%2Fexample.com%2Fa%3Fb%3D1&amp;rut=2"),
        entry("", "https://example.org/"),
    ];
    let service = Service::in_turn(vec![
        (200, page.concat()),
        (200, "<div class=no-results>No results.</div>".into()),
    ])
    .await;
    let registry = registry(web("duckduckgo", &service));
    let hits = search(&registry, json!({"query": "!g a&b", "country_code": "GB"})).await;
    let read: Vec<_> =
        hits.iter().map(|hit| json!([hit["url"], hit["title"], hit["description"]])).collect();
    assert_eq!(
        read,
        ["https://example.com/a?b=1", "https://example.org/"].map(|url| json!([
            url,
            "Tides & moon",
            "High water"
        ]))
    );
    assert_eq!(service.requests()[0]["body"], "q=%22%21g%22+a%26b&b=&kl=uk-en&df=");
    assert_eq!(
        ok(&registry, "web.search", json!({"query": "b"})).await.content(),
        "Empty results."
    );
}

#[tokio::test]
async fn searxng_reports_the_engines_that_failed_beside_results() {
    let reply = json!({"results": [{"title": "T", "url": "https://example.com"}], "unresponsive_engines": [["google", "CAPTCHA"]]});
    let service = Service::answering(200, reply).await;
    let provider =
        Searxng::new(format!("{}/search", service.url)).with_engines(["google", "brave"]);
    let result = ok(&registry(provider), "web.search", json!({"query": "a"})).await;
    assert!(result.content().ends_with("Note: An engine failed (google: CAPTCHA)."));
    assert_eq!(
        service.requests()[0]["uri"],
        "/search?q=a&format=json&pageno=1&engines=google%2Cbrave"
    );
}
