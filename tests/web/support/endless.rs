//! A provider that never runs out.

use modis_tools::web::{
    Page, SearchOption, SearchProvider, SearchQuery, SearchResult, SearchResults, WebError,
};

/// Finds as many results as are asked for, named after the query. It supplies every public page
/// itself, so nothing is fetched.
pub(crate) struct Endless;

impl SearchProvider for Endless {
    async fn search(&self, query: &SearchQuery) -> Result<SearchResults, WebError> {
        Ok(SearchResults::new((0..query.num_results()).map(|n| {
            let url = format!("https://example.com/{}/{n}", query.text());
            SearchResult::new("Title", &url).with_image_url(url + ".png")
        })))
    }

    fn supports(&self, _: SearchOption) -> bool {
        true
    }

    async fn fetch(&self, url: &str) -> Result<Option<Page>, WebError> {
        Ok(Some(Page::new("Title", url, "Text")))
    }
}
