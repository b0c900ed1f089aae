//! What a search service implements.

use std::pin::Pin;

use super::{SearchOption, SearchQuery, SearchResults};
use crate::web::{Page, WebError};

/// A search service. Give one to [`Web::new`](crate::web::Web::new), or straight to a group of tools.
///
/// ```
/// use modis_tools::web::{SearchProvider, SearchQuery, SearchResult, SearchResults, WebError};
///
/// struct Handbook;
///
/// impl SearchProvider for Handbook {
///     async fn search(&self, query: &SearchQuery) -> Result<SearchResults, WebError> {
///         let hit = SearchResult::new("Leave", "https://example.com/leave")
///             .with_content(format!("All about {}.", query.text()));
///         Ok(SearchResults::new([hit]))
///     }
/// }
/// ```
pub trait SearchProvider: Send + Sync + 'static {
    /// Searches. A refusal or a failure is an error, never an empty list.
    fn search(
        &self,
        query: &SearchQuery,
    ) -> impl Future<Output = Result<SearchResults, WebError>> + Send;

    /// Whether [`search`](Self::search) honours `option`. By default it honours none, and
    /// [`Web`](crate::web::Web) applies each itself or tells the model that it had no effect.
    fn supports(&self, option: SearchOption) -> bool {
        let _ = option;
        false
    }

    /// The provider's own extraction of a page. With `None`, the default, the
    /// [`Fetcher`](crate::web::Fetcher) reads it. It is asked only for public URLs: local names,
    /// private addresses and allowed hosts go straight to the fetcher.
    fn fetch(&self, url: &str) -> impl Future<Output = Result<Option<Page>, WebError>> + Send {
        let _ = url;
        async { Ok(None) }
    }
}

type Reply<'a, T> = Pin<Box<dyn Future<Output = Result<T, WebError>> + Send + 'a>>;

/// A [`SearchProvider`] of any type.
pub(in crate::web) trait AnyProvider: Send + Sync {
    fn start_search<'a>(&'a self, query: &'a SearchQuery) -> Reply<'a, SearchResults>;
    fn start_fetch<'a>(&'a self, url: &'a str) -> Reply<'a, Option<Page>>;
    fn honours(&self, option: SearchOption) -> bool;
}

impl<P: SearchProvider> AnyProvider for P {
    fn start_search<'a>(&'a self, query: &'a SearchQuery) -> Reply<'a, SearchResults> {
        Box::pin(self.search(query))
    }

    fn start_fetch<'a>(&'a self, url: &'a str) -> Reply<'a, Option<Page>> {
        Box::pin(self.fetch(url))
    }

    fn honours(&self, option: SearchOption) -> bool {
        self.supports(option)
    }
}
