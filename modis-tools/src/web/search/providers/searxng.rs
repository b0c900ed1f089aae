//! SearXNG: `GET /search?format=json`.

use reqwest::Method;
use serde_json::Value;

use super::endpoint::SearchApi;
use super::operators::defuse;
use super::record::Record;
use crate::web::{
    SearchOption, SearchProvider, SearchQuery, SearchResult, SearchResults, SearchType, WebError,
    WebErrorKind,
};

/// What starts a word that picks an engine, a language or a time limit.
const OPERATORS: [char; 4] = ['!', '?', ':', '<'];
/// Fields that serve only SearXNG's own result page.
const PRESENTATION: [&str; 8] = [
    "engine",
    "template",
    "parsed_url",
    "pretty_url",
    "positions",
    "pubdate",
    "open_group",
    "close_group",
];

/// Searches with a [SearXNG](https://docs.searxng.org) server, which must have `json` among the
/// `search.formats` of its settings.
#[derive(Clone, Debug)]
#[must_use]
pub struct Searxng {
    endpoint: SearchApi,
    engines: Vec<String>,
}

impl Searxng {
    /// A provider for the server at `url`, such as `http://localhost:8888`.
    pub fn new(url: impl Into<String>) -> Self {
        Self { endpoint: SearchApi::new("SearXNG", url), engines: Vec::new() }
    }

    /// Asks only these engines in a general search. By default, and for news, images and other
    /// categories, the server chooses.
    pub fn with_engines(mut self, engines: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.engines = engines.into_iter().map(Into::into).collect();
        self
    }

    endpoint_setter!(with_timeout);

    fn parameters(&self, query: &SearchQuery) -> Vec<(&'static str, String)> {
        let scope = match category(query) {
            None if !self.engines.is_empty() => ("engines", self.engines.join(",")),
            category => ("categories", category.unwrap_or("general").to_owned()),
        };
        let text = defuse(&query.query, &OPERATORS);
        let mut parameters =
            vec![("q", text), ("format", "json".into()), ("pageno", query.page.to_string()), scope];
        parameters.extend(query.language.clone().map(|language| ("language", language)));
        parameters.extend(query.time_range.map(|range| ("time_range", range.name().to_owned())));
        parameters
    }
}

impl SearchProvider for Searxng {
    async fn search(&self, query: &SearchQuery) -> Result<SearchResults, WebError> {
        let is_whole_url = self.endpoint.base_url.trim_end_matches('/').ends_with("/search");
        let (path, parameters) =
            (if is_whole_url { "" } else { "/search" }, self.parameters(query));
        let reply =
            self.endpoint.send(Method::GET, path, |request| request.query(&parameters)).await?;
        if reply.status == 403 {
            let advice =
                "SearXNG refused (HTTP 403). Add `json` to `search.formats` in its settings.yml.";
            return Err(WebErrorKind::Blocked.because(advice).with_status(403));
        }
        let mut reply = reply.into_record()?;
        let mut found = SearchResults::new(reply.list("results")?.into_iter().map(result));
        let failures = reply.take("unresponsive_engines");
        found
            .engine_errors
            .extend(failures.as_array().into_iter().flatten().map(|pair| strings(pair).join(": ")));
        if found.results.is_empty() && !found.engine_errors.is_empty() {
            let message = format!("SearXNG's engines failed: {}.", found.engine_errors.join("; "));
            return Err(WebErrorKind::EnginesFailed.because(message));
        }
        if query.category.is_some() && query.category.as_deref() != category(query) {
            found.notices.push("`category` had no effect: the type of search decides it.".into());
        }
        Ok(found)
    }

    fn supports(&self, option: SearchOption) -> bool {
        use SearchOption::{Category, Images, Language, News, Page, TimeRange};
        matches!(option, Category | Images | Language | News | Page | TimeRange)
    }
}

fn category(query: &SearchQuery) -> Option<&str> {
    match query.search_type {
        SearchType::News => Some("news"),
        SearchType::Images => Some("images"),
        _ => query.category.as_deref(),
    }
}

fn strings(list: &Value) -> Vec<String> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str).map(str::to_owned).collect()
}

fn result(mut hit: Record) -> SearchResult {
    // Some engines give pictures' URLs without a scheme.
    let whole = |url: String| if url.starts_with("//") { format!("https:{url}") } else { url };
    let mut result = hit.start_result("url");
    result.description = hit.text("content");
    result.publication_date = hit.text("publishedDate");
    result.image_url = hit.text("img_src").map(whole);
    result.thumbnail_url = hit.text("thumbnail_src").or(hit.text("thumbnail")).map(whole);
    result.engines = strings(&hit.take("engines"));
    if let Some((width, height)) =
        hit.text("resolution").as_deref().and_then(|size| size.split_once(['x', '×']))
    {
        (result.width, result.height) = (width.trim().parse().ok(), height.trim().parse().ok());
    }
    result.metadata = hit.rest();
    result.metadata.retain(|key, _| !PRESENTATION.contains(&key.as_str()));
    result
}
