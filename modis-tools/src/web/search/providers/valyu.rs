//! Valyu: `POST /search` and `POST /contents`.

use serde_json::{Value, json};

use super::endpoint::SearchApi;
use super::record::{Record, set_fields};
use crate::web::{
    Page, SearchOption, SearchProvider, SearchQuery, SearchResult, SearchResults, WebError,
    WebErrorKind,
};

/// Searches the web and licensed datasets with [Valyu](https://valyu.ai), which also extracts pages.
#[derive(Clone, Debug)]
#[must_use]
pub struct Valyu {
    endpoint: SearchApi,
}

impl Valyu {
    /// A provider with this API key.
    pub fn new(key: impl Into<String>) -> Self {
        let endpoint = SearchApi::new("Valyu", "https://api.valyu.ai/v1");
        Self { endpoint: endpoint.with_key("x-api-key", "", &key.into()) }
    }

    keyed!("VALYU_API_KEY");
}

impl SearchProvider for Valyu {
    async fn search(&self, query: &SearchQuery) -> Result<SearchResults, WebError> {
        let mut reply = self.endpoint.post("/search", &request(query)).await?;
        let mut found = SearchResults::new(reply.list("results")?.into_iter().map(result));
        // In a successful reply, this is a warning.
        found.notices.extend(reply.text("error").map(|warning| format!("Valyu says: {warning}")));
        if query.fast_mode && query.instructions.is_some() {
            found
                .notices
                .push("`instructions` had no effect: Valyu ignores them in fast mode.".into());
        }
        Ok(found)
    }

    fn supports(&self, option: SearchOption) -> bool {
        use SearchOption::*;
        matches!(
            option,
            News | Datasets
                | RelevanceThreshold
                | CountryCode
                | ResponseLength
                | Category
                | Dates
                | MaxPrice
                | FastMode
                | SourceBiases
                | Instructions
        )
    }

    async fn fetch(&self, url: &str) -> Result<Option<Page>, WebError> {
        let request = json!({ "urls": [url], "response_length": "max" });
        let mut reply = self.endpoint.post("/contents", &request).await?;
        let mut entry = reply.list("results")?.into_iter().next();
        let content = entry.as_mut().and_then(|entry| entry.text("content"));
        match (entry, content) {
            (Some(mut entry), Some(content)) => {
                let SearchResult { title, url: reached, .. } = entry.start_result("url");
                let page =
                    Page::new(title, if reached.is_empty() { url } else { &reached }, content);
                let with_entry = |page: Page, (key, value)| page.with_metadata(key, value);
                Ok(Some(entry.rest().into_iter().fold(page, with_entry)))
            }
            (entry, _) => {
                let reason =
                    entry.and_then(|mut entry| entry.text("error")).or(reply.text("error"));
                let reason = reason.as_deref().unwrap_or("it found no content");
                Err(WebErrorKind::Unreadable
                    .because(format!("Valyu could not read {url}: {reason}")))
            }
        }
    }
}

fn request(query: &SearchQuery) -> Value {
    // A whole price is sent as an integer, which is the type that Valyu's SDK gives it.
    let price = |price: f64| if price.fract() == 0.0 { json!(price as u64) } else { json!(price) };
    set_fields(json!({
        "query": query.query,
        "search_type": query.search_type,
        "max_num_results": query.num_results,
        "relevance_threshold": query.relevance_threshold,
        "is_tool_call": true,
        "fast_mode": query.fast_mode,
        "url_only": query.url_only,
        "include_abstracts": false,
        "included_sources": query.included_sources,
        "excluded_sources": query.excluded_sources,
        "country_code": query.country_code.as_deref().map(str::to_uppercase),
        "response_length": query.response_length,
        "category": query.category,
        "start_date": query.start_date,
        "end_date": query.end_date,
        "max_price": query.max_price.map(price),
        "source_biases": query.source_biases,
        "instructions": query.instructions,
    }))
}

fn result(mut hit: Record) -> SearchResult {
    let mut result = hit.start_result("url");
    result.description = hit.text("description");
    result.content = hit.text("content");
    result.publication_date = hit.text("publication_date");
    result.source_type = hit.text("source_type");
    result.id = hit.text("id");
    // One URL, or a map of several.
    let pictures = hit.take("image_url");
    let urls: Vec<_> = pictures.as_object().map_or(vec![&pictures], |map| map.values().collect());
    result.image_url = urls.iter().find_map(|url| url.as_str()).map(str::to_owned);
    result.metadata = hit.rest();
    if urls.len() > 1 {
        result.metadata.insert("image_url".into(), pictures);
    }
    result
}
