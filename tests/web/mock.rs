//! Stand-ins for search services: one on the wire, and one behind the trait.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use modis_tools::web::{SearchProvider, SearchQuery, SearchResult, SearchResults, WebError};
use modis_tools_tests::serve;
use serde_json::{Value, json};

/// A server that gives its replies in turn, the last for ever, and records the requests.
pub(crate) struct Service {
    pub(crate) url: String,
    requests: Arc<Mutex<Vec<Value>>>,
}

impl Service {
    pub(crate) async fn answering(status: u16, body: impl ToString) -> Self {
        Self::in_turn(vec![(status, body.to_string())]).await
    }

    pub(crate) async fn in_turn(replies: Vec<(u16, String)>) -> Self {
        let requests = Arc::new(Mutex::new(Vec::new()));
        let log = requests.clone();
        let answer = async move |method: Method, uri: Uri, headers: HeaderMap, body: String| {
            let header = |name| headers.get(name).map(|value| value.to_str().unwrap());
            let mut log = log.lock().unwrap();
            let (status, reply) = replies[log.len().min(replies.len() - 1)].clone();
            log.push(json!({
                "method": method.as_str(),
                "uri": uri.to_string(),
                "content-type": header("content-type"),
                "authorization": header("authorization"),
                "x-api-key": header("x-api-key"),
                "body": serde_json::from_str(&body).unwrap_or(Value::String(body)),
            }));
            (StatusCode::from_u16(status).unwrap(), [("location", "/elsewhere")], reply)
        };
        Self { url: serve(Router::new().fallback(answer)).await, requests }
    }

    pub(crate) fn requests(&self) -> Vec<Value> {
        self.requests.lock().unwrap().clone()
    }
}

/// A provider that supports no option, always finds the same, and records the queries.
#[derive(Clone, Default)]
pub(crate) struct Canned {
    results: Vec<SearchResult>,
    pub(crate) queries: Arc<Mutex<Vec<SearchQuery>>>,
}

impl Canned {
    pub(crate) fn new(results: impl IntoIterator<Item = SearchResult>) -> Self {
        Self { results: results.into_iter().collect(), ..Self::default() }
    }

    pub(crate) fn urls(urls: &[&str]) -> Self {
        Self::new(urls.iter().map(|&url| SearchResult::new("Title", url)))
    }
}

impl SearchProvider for Canned {
    async fn search(&self, query: &SearchQuery) -> Result<SearchResults, WebError> {
        self.queries.lock().unwrap().push(query.clone());
        Ok(SearchResults::new(self.results.clone()))
    }
}

pub(crate) fn with_content(url: &str, content: &str) -> SearchResult {
    SearchResult::new("Title", url).with_content(content)
}
