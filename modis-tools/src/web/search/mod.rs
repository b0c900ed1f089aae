//! Searching. A provider answers a `query` with `results`; `options` makes up for what the
//! provider lacks, with `filter`; and `cache` spares asking twice.

mod cache;
mod filter;
mod options;
mod providers;
mod query;
mod results;

use std::pin::Pin;

pub(super) use self::cache::SearchCache;
pub(crate) use self::filter::SourceFilter;
pub use self::options::SearchOption;
pub(super) use self::options::{Plan, remove_duplicates};
pub use self::providers::{DuckDuckGo, Searxng, Serper, Tavily, Valyu};
pub(super) use self::query::DEFAULT_RESULTS;
pub use self::query::{ResponseLength, SearchQuery, SearchType, TimeRange};
pub use self::results::{SearchResult, SearchResults};
use super::{Page, WebError};

/// A search service.
///
/// ```
/// use modis_tools::web::{SearchProvider, SearchQuery, SearchResult, SearchResults, WebError};
///
/// struct Handbook;
///
/// impl SearchProvider for Handbook {
///     async fn search(&self, query: &SearchQuery) -> Result<SearchResults, WebError> {
///         let mut result = SearchResult::new("Leave", "https://example.com/leave");
///         result.content = Some(format!("All about {}.", query.query));
///         Ok(vec![result].into())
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
    /// [`Web`](super::Web) applies each itself or tells the model that it had no effect.
    fn supports(&self, _option: SearchOption) -> bool {
        false
    }

    /// The provider's own extraction of a page. With `None`, the default, the
    /// [`Fetcher`](super::Fetcher) reads it.
    fn fetch(&self, _url: &str) -> impl Future<Output = Result<Option<Page>, WebError>> + Send {
        async { Ok(None) }
    }
}

type Reply<'a, T> = Pin<Box<dyn Future<Output = Result<T, WebError>> + Send + 'a>>;

/// A [`SearchProvider`] of any type.
pub(super) trait AnyProvider: Send + Sync {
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
