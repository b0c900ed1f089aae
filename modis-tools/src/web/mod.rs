//! Searching the web, and reading its pages.
//!
//! A [`Fetcher`] downloads a URL, refusing private addresses, and makes a [`Page`] of Markdown
//! from it. A [`SearchProvider`] answers a [`SearchQuery`]. [`Web`] joins the two with the host's
//! options, and is what the web tools are built on. What a conversation has searched and read is
//! kept in its [`Session`](crate::Session), and nowhere else.
//!
//! ```
//! use modis_tools::builtins::web_group;
//! use modis_tools::web::{Fetcher, Searxng, Web};
//!
//! let web = Web::new(Searxng::new("http://localhost:8888"))
//!     .with_fetcher(Fetcher::new().allow_host("wiki.internal")?)
//!     .with_max_results(5);
//! modis_tools::ToolRegistry::new().include(web_group(web))?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// `fetch` gets bytes, `extract` makes a `page` of them, and `store` keeps pages. `search` has the
// providers. `engine` joins all that, and `sources` gives results and pages ids to cite.
#[cfg(feature = "browser")]
pub(crate) mod browser;
mod dates;
mod engine;
mod error;
mod extract;
mod fetch;
mod page;
#[cfg(feature = "research")]
pub(crate) mod research;
mod search;
mod sources;
mod store;
mod urls;

#[cfg(feature = "browser")]
pub use self::browser::Browser;
pub use self::engine::Web;
pub use self::error::{WebError, WebErrorKind};
pub use self::fetch::Fetcher;
pub use self::page::Page;
pub use self::search::{
    DuckDuckGo, ResponseLength, SearchOption, SearchProvider, SearchQuery, SearchResult,
    SearchResults, SearchType, Searxng, Serper, Tavily, TimeRange, Valyu,
};
#[allow(unused_imports, reason = "each group of tools uses its own part of the engine")]
pub(crate) use self::{
    extract::{Pdf, extract, plain_text},
    fetch::{AddressGuard, Download},
    page::{
        Excerpt, Image, Link, Match, Method, NO_TEXT, Window, first_chars, phrase_pattern,
        sha256_hex,
    },
    search::SourceFilter,
    sources::{Opened, Sources, Target},
    store::{Capacity, PageStore},
    urls::{canonical, parse_url},
};
