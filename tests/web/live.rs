//! Against the real services. Each test runs when its variable is set, and otherwise says so.

use std::io::Write;

use modis_tools::web::{DuckDuckGo, Searxng, Serper, Tavily, Valyu, Web};
use modis_tools_tests::call;
use serde_json::json;

use crate::{hits, ok, registry, search};

const VARIABLES: [&str; 5] = [
    "VALYU_API_KEY",
    "TAVILY_API_KEY",
    "SERPER_API_KEY",
    "SEARXNG_URL",
    "MODIS_TOOLS_LIVE_DUCKDUCKGO",
];

/// A query, a site that a good search lists in its first five, and a pattern on the page there.
/// The expectations are model-labelled.
const EVAL: [(&str, &str, &str); 8] = [
    ("Rust standard library HashMap entry API", "rust-lang.org", "or_insert"),
    ("Python asyncio TaskGroup documentation", "python.org", "create_task"),
    ("RFC 9110 HTTP Semantics", "rfc-editor.org", "idempotent"),
    ("Attention Is All You Need paper", "arxiv.org", "transformer"),
    ("MDN Content-Security-Policy header", "mozilla.org", "script-src"),
    ("PostgreSQL transaction isolation levels manual", "postgresql.org", "serializable"),
    ("Bay of Fundy tidal range Wikipedia", "wikipedia.org", "nova scotia"),
    ("SQLite write-ahead logging", "sqlite.org", "checkpoint"),
];
const EVAL_PASS_MARK: usize = 6;

fn setting(variable: &str) -> Option<String> {
    std::env::var(variable).ok().filter(|value| !value.is_empty())
}

/// Writes past the test harness, which hides what a passing test prints.
#[allow(clippy::explicit_write, reason = "`eprintln!` is captured")]
fn announce(line: &str) {
    writeln!(std::io::stderr(), "{line}").unwrap();
}

fn provider(variable: &str) -> Option<Web> {
    let value = setting(variable)?;
    Some(match variable {
        "VALYU_API_KEY" => Valyu::from_env().unwrap().into(),
        "TAVILY_API_KEY" => Tavily::from_env().unwrap().into(),
        "SERPER_API_KEY" => Serper::from_env().unwrap().into(),
        "SEARXNG_URL" => Searxng::new(value).into(),
        _ => DuckDuckGo::new().into(),
    })
}

#[tokio::test]
async fn each_configured_provider_searches_opens_and_finds() {
    for variable in VARIABLES {
        let Some(registry) = provider(variable).map(registry) else {
            announce(&format!("SKIPPED: a live search, since {variable} is not set"));
            continue;
        };
        let arguments = json!({"query": "Rust programming language", "num_results": 3, "included_sources": ["rust-lang.org"]});
        assert!((1..=3).contains(&search(&registry, arguments).await.len()), "{variable}");
        ok(&registry, "web.open", json!({"id": "https://www.rfc-editor.org/rfc/rfc2119"})).await;
        let found = ok(&registry, "web.find", json!({"pattern": "shall not"})).await;
        assert!(found.content().starts_with("--- Match in"), "{variable}: {}", found.content());
    }
}

#[tokio::test]
async fn eval() {
    if setting("MODIS_TOOLS_RUN_WEB_EVAL").is_none() {
        return announce(
            "SKIPPED: the search quality eval, since MODIS_TOOLS_RUN_WEB_EVAL is not set",
        );
    }
    let mut scores = Vec::new();
    for (variable, web) in
        VARIABLES.into_iter().filter_map(|variable| Some((variable, provider(variable)?)))
    {
        let mut score = 0;
        for case in EVAL {
            let outcome = attempt(web.clone(), case).await;
            announce(&format!("{variable}: {}: {outcome:?}", case.0));
            score += usize::from(outcome.is_ok());
        }
        scores.push((variable, score));
    }
    announce(&format!("Of {} queries: {scores:?}", EVAL.len()));
    assert!(!scores.is_empty(), "set one of {VARIABLES:?}");
    assert!(scores.iter().all(|(_, score)| *score >= EVAL_PASS_MARK));
}

/// The rank of the expected site, if its page has the pattern.
async fn attempt(web: Web, (query, site, pattern): (&str, &str, &str)) -> Result<usize, String> {
    let registry = registry(web);
    let step = async |name, arguments| {
        let result = call(&registry, name, arguments).await;
        if result.is_ok() { Ok(result) } else { Err(result.content().to_owned()) }
    };
    let hits = hits(&step("web.search", json!({"query": query, "num_results": 5})).await?);
    let rank = hits.iter().position(|hit| hit["url"].as_str().unwrap().contains(site));
    let rank = rank.ok_or(format!("{site} is not among the results"))?;
    step("web.open", json!({"id": rank})).await?;
    let found = step("web.find", json!({"pattern": pattern})).await?;
    found
        .content()
        .starts_with("--- Match in")
        .then_some(rank + 1)
        .ok_or(found.content().to_owned())
}
