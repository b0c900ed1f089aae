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
// providers. `engine` joins all that, and `sources` gives results and pages ids to cite. `research`
// and `browser` add what their groups of tools need. `error`, `urls`, `dates` and `chars` serve all.
#[cfg(feature = "browser")]
pub(crate) mod browser;
mod chars;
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
pub(crate) use self::chars::{after_chars, truncate_chars};
pub use self::engine::Web;
#[cfg(any(feature = "browser", feature = "research"))]
pub(crate) use self::error::fault;
pub use self::error::{WebError, WebErrorKind};
pub(crate) use self::extract::{Reading, Style, extract, read};
pub(crate) use self::fetch::Download;
pub use self::fetch::Fetcher;
pub use self::page::Page;
pub(crate) use self::page::{Method, NO_TEXT, Window, phrase_pattern};
pub use self::search::{
    DuckDuckGo, SearchOption, SearchProvider, SearchQuery, SearchResult, SearchResults, SearchType,
    Searxng, Serper, Tavily, TimeRange, Valyu,
};
pub(crate) use self::sources::{Opened, Sources, Target};
pub(crate) use self::store::PageStore;
use self::urls::{canonical, parse_url};
#[cfg(feature = "research")]
pub(crate) use self::{extract::Pdf, search::SourceFilter};

/// The largest picture that a model is sent: five million bytes in base64.
#[cfg(any(feature = "browser", feature = "research"))]
const MAX_PNG_BYTES: usize = 3_750_000;
