//! Serper: `POST /search`, `/news` and `/images`.

use serde_json::json;

use super::endpoint::SearchApi;
use super::operators::{country, with_sites};
use super::record::{Record, set_fields};
use crate::web::{
    SearchOption, SearchProvider, SearchQuery, SearchResult, SearchResults, SearchType, WebError,
};

/// Gets Google's results through [Serper](https://serper.dev).
#[derive(Clone, Debug)]
#[must_use]
pub struct Serper {
    endpoint: SearchApi,
}

impl Serper {
    /// A provider with this API key.
    pub fn new(key: impl Into<String>) -> Self {
        let endpoint = SearchApi::new("Serper", "https://google.serper.dev");
        Self { endpoint: endpoint.with_key("x-api-key", "", &key.into()) }
    }

    keyed!("SERPER_API_KEY");
}

impl SearchProvider for Serper {
    async fn search(&self, query: &SearchQuery) -> Result<SearchResults, WebError> {
        let (path, list) = match query.search_type {
            SearchType::News => ("/news", "news"),
            SearchType::Images => ("/images", "images"),
            _ => ("/search", "organic"),
        };
        let request = set_fields(json!({
            "q": with_sites(&query.query, query),
            "num": query.num_results,
            "page": (query.page > 1).then_some(query.page),
            "gl": country(query),
            "hl": query.language.as_deref().map(str::to_lowercase),
            "tbs": period(query),
        }));
        let hits = self.endpoint.post(path, &request).await?.list(list)?;
        Ok(SearchResults::new(hits.into_iter().map(result)))
    }

    fn supports(&self, option: SearchOption) -> bool {
        use SearchOption::{CountryCode, Images, Language, News, Page, TimeRange};
        matches!(option, CountryCode | Images | Language | News | Page | TimeRange)
    }
}

/// Google's filter by time. Its ranges of dates are not documented, so they only steer the search,
/// and the results' own dates decide.
fn period(query: &SearchQuery) -> Option<String> {
    let bound = |name: &str, date: &Option<String>| {
        let (year, month_and_day) = date.as_ref()?.split_once('-')?;
        Some(format!(",{name}:{}/{year}", month_and_day.replace('-', "/")))
    };
    let bounds: String = [bound("cd_min", &query.start_date), bound("cd_max", &query.end_date)]
        .into_iter()
        .flatten()
        .collect();
    match query.time_range {
        Some(range) => Some(format!("qdr:{}", &range.name()[..1])),
        None => (!bounds.is_empty()).then(|| format!("cdr:1{bounds}")),
    }
}

fn result(mut hit: Record) -> SearchResult {
    let mut result = hit.start_result("link");
    result.description = hit.text("snippet");
    result.publication_date = hit.text("date");
    result.image_url = hit.text("imageUrl");
    result.thumbnail_url = hit.text("thumbnailUrl");
    (result.width, result.height) = (hit.pixels("imageWidth"), hit.pixels("imageHeight"));
    result.metadata = hit.rest();
    result
}
