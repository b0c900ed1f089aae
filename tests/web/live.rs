//! Against the real services. Run with `--ignored`; a test fails if its variable is not set.

use modis_tools::web::{DuckDuckGo, Searxng, Serper, Tavily, Valyu, Web};
use modis_tools_tests::call;
use serde_json::json;

use crate::{hits, ok, registry, search};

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

/// The two tests of one provider.
macro_rules! live {
    ($name:ident, $needs:literal, $provider:expr) => {
        mod $name {
            use super::*;

            #[tokio::test]
            #[ignore = $needs]
            async fn searches_opens_and_finds() {
                assert_works($provider.into()).await;
            }

            #[tokio::test]
            #[ignore = $needs]
            async fn eval() {
                assert_passes_eval($provider.into()).await;
            }
        }
    };
}

live!(valyu, "needs VALYU_API_KEY", Valyu::from_env().unwrap());
live!(tavily, "needs TAVILY_API_KEY", Tavily::from_env().unwrap());
live!(serper, "needs SERPER_API_KEY", Serper::from_env().unwrap());
live!(
    searxng,
    "needs SEARXNG_URL",
    Searxng::new(std::env::var("SEARXNG_URL").expect("SEARXNG_URL"))
);
live!(duckduckgo, "needs the internet", DuckDuckGo::new());

async fn assert_works(web: Web) {
    let registry = registry(web);
    let arguments = json!({"query": "Rust programming language", "num_results": 3, "included_sources": ["rust-lang.org"]});
    assert!((1..=3).contains(&search(&registry, arguments).await.len()));
    ok(&registry, "web.open", json!({"id": "https://www.rfc-editor.org/rfc/rfc2119"})).await;
    let found = ok(&registry, "web.find", json!({"pattern": "shall not"})).await;
    assert!(found.content().starts_with("--- Match in"), "{}", found.content());
}

async fn assert_passes_eval(web: Web) {
    let mut score = 0;
    for case in EVAL {
        let outcome = attempt(web.clone(), case).await;
        println!("{}: {outcome:?}", case.0);
        score += usize::from(outcome.is_ok());
    }
    assert!(score >= EVAL_PASS_MARK, "{score} of {} queries", EVAL.len());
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
