//! Tavily: `POST /search` and `POST /extract`.

use serde_json::{Value, json};

use super::endpoint::SearchApi;
use super::record::{Record, set_fields};
use crate::web::{
    Page, SearchOption, SearchProvider, SearchQuery, SearchResult, SearchResults, SearchType,
    WebError, WebErrorKind,
};

const MAX_RESULTS: usize = 20;
const TOPICS: [&str; 3] = ["general", "news", "finance"];

/// Searches with [Tavily](https://tavily.com), which also extracts pages.
#[derive(Clone, Debug)]
#[must_use]
pub struct Tavily {
    endpoint: SearchApi,
}

impl Tavily {
    /// A provider with this API key.
    pub fn new(key: impl Into<String>) -> Self {
        let endpoint = SearchApi::new("Tavily", "https://api.tavily.com");
        Self { endpoint: endpoint.with_key("authorization", "Bearer ", &key.into()) }
    }

    keyed!("TAVILY_API_KEY");
}

impl SearchProvider for Tavily {
    async fn search(&self, query: &SearchQuery) -> Result<SearchResults, WebError> {
        let mut reply = self.endpoint.post("/search", &request(query)).await?;
        let results: Vec<_> = match query.search_type {
            SearchType::Images => reply.list("images")?.into_iter().map(picture).collect(),
            _ => reply.list("results")?.into_iter().map(result).collect(),
        };
        let mut found = SearchResults::new(results);
        if query.category.is_some() && query.category.as_deref() != topic(query) {
            let topics = TOPICS.join(", ");
            found.notices.push(format!(
                "`category` had no effect: a search with Tavily has one of {topics}."
            ));
        }
        if query.num_results > MAX_RESULTS {
            found.notices.push(format!("Tavily gives at most {MAX_RESULTS} results."));
        }
        Ok(found)
    }

    fn supports(&self, option: SearchOption) -> bool {
        use SearchOption::{Category, Dates, FastMode, Images, Language, News, TimeRange};
        matches!(option, Category | Dates | FastMode | Images | Language | News | TimeRange)
    }

    async fn fetch(&self, url: &str) -> Result<Option<Page>, WebError> {
        let request = json!({ "urls": [url], "format": "markdown", "timeout": 30 });
        let mut reply = self.endpoint.post("/extract", &request).await?;
        if let Some(mut entry) = reply.list("results")?.into_iter().next()
            && let Some(content) = entry.text("raw_content")
        {
            return Ok(Some(Page::new(entry.text("title").unwrap_or_default(), url, content)));
        }
        let failures = reply.list("failed_results").unwrap_or_default();
        let reason = failures.into_iter().find_map(|mut failure| failure.text("error"));
        let reason = reason.as_deref().unwrap_or("it found no content");
        Err(WebErrorKind::Unreadable.because(format!("Tavily could not read {url}: {reason}")))
    }
}

fn topic(query: &SearchQuery) -> Option<&str> {
    match query.search_type {
        SearchType::News => Some("news"),
        _ => query.category.as_deref().filter(|category| TOPICS.contains(category)),
    }
}

fn request(query: &SearchQuery) -> Value {
    let wants_content = query.response_length.is_some() && !query.url_only;
    set_fields(json!({
        "query": query.query,
        "max_results": query.num_results.min(MAX_RESULTS),
        "search_depth": query.fast_mode.then_some("fast"),
        "topic": topic(query),
        "time_range": query.time_range,
        "start_date": query.start_date,
        "end_date": query.end_date,
        "include_domains": query.included_sources,
        "exclude_domains": query.excluded_sources,
        "include_raw_content": wants_content.then_some("markdown"),
        "include_images": (query.search_type == SearchType::Images).then_some(true),
        "language": query.language,
    }))
}

fn result(mut hit: Record) -> SearchResult {
    let mut result = hit.start_result("url");
    result.description = hit.text("content");
    result.content = hit.text("raw_content");
    result.publication_date = hit.text("published_date");
    result.metadata = hit.rest();
    result
}

/// Tavily does not say which page shows a picture.
fn picture(mut hit: Record) -> SearchResult {
    let mut result = hit.start_result("url");
    result.image_url = Some(result.url.clone()).filter(|url| !url.is_empty());
    result.description = hit.text("description");
    result.metadata = hit.rest();
    result
}
