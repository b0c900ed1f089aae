//! Searching. A `provider`, such as one of ours in `providers`, answers a `query` (with its
//! `choices` and `checks`) with `results`, each a `result`. `options` makes up for what the provider
//! lacks, with `filter`; and `cache` spares asking twice.

mod cache;
mod checks;
mod choices;
mod filter;
mod options;
mod provider;
mod providers;
mod query;
mod result;
mod results;

pub(super) use self::cache::SearchCache;
pub use self::choices::{SearchType, TimeRange};
#[cfg(feature = "research")]
pub(crate) use self::filter::SourceFilter;
pub use self::options::SearchOption;
pub(super) use self::options::{Plan, remove_duplicates};
pub(super) use self::provider::AnyProvider;
pub use self::provider::SearchProvider;
pub use self::providers::{DuckDuckGo, Searxng, Serper, Tavily, Valyu};
pub(super) use self::query::DEFAULT_RESULTS;
pub use self::query::SearchQuery;
pub use self::result::SearchResult;
pub use self::results::SearchResults;
