//! A provider and a fetcher, with the host's options. `searching` and `reading` are what they do.

mod reading;
mod searching;

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

#[cfg(feature = "browser")]
use super::Browser;
use super::search::AnyProvider;
use super::store::Capacity;
use super::{Fetcher, SearchProvider};

/// What the web tools search and read with. Clones are cheap.
///
/// It holds no conversation's state, so one serves any number of users.
#[derive(Clone)]
#[must_use]
pub struct Web {
    provider: Arc<dyn AnyProvider>,
    provider_id: u64,
    fetcher: Fetcher,
    #[cfg(feature = "browser")]
    browser: Option<Browser>,
    /// Each group of tools has its own default.
    pub(crate) max_results: Option<usize>,
    fetch_content: bool,
    pub(crate) max_content_chars: usize,
    pub(crate) max_excerpt_chars: usize,
    cache_ttl: Duration,
    deduplicate: bool,
    capacity: Capacity,
}

impl<P: SearchProvider> From<P> for Web {
    fn from(provider: P) -> Self {
        Self::new(provider)
    }
}

impl Web {
    /// Searches with `provider`, and reads the public internet.
    pub fn new(provider: impl SearchProvider) -> Self {
        static PROVIDERS: AtomicU64 = AtomicU64::new(0);
        Self {
            provider: Arc::new(provider),
            provider_id: PROVIDERS.fetch_add(1, Ordering::Relaxed),
            fetcher: Fetcher::new(),
            #[cfg(feature = "browser")]
            browser: None,
            max_results: None,
            fetch_content: false,
            max_content_chars: 4000,
            max_excerpt_chars: 20_000,
            cache_ttl: Duration::from_secs(300),
            deduplicate: true,
            capacity: Capacity::default(),
        }
    }

    /// Sets what reads pages, with its limits and allowed hosts. The default is [`Fetcher::new`].
    pub fn with_fetcher(mut self, fetcher: Fetcher) -> Self {
        self.fetcher = fetcher;
        #[cfg(feature = "browser")]
        if let Some(browser) = self.browser.take() {
            return self.with_browser(browser);
        }
        self
    }

    /// Has each HTML page that the fetcher finds loaded again in Chromium, and read as its scripts
    /// leave it. By default no script is run. A provider's own extraction still comes first.
    ///
    /// The browser gets this value's fetcher in place of its own. A conversation's pages load one
    /// at a time, in another process than that of the browser tools.
    #[cfg(feature = "browser")]
    pub fn with_browser(mut self, browser: Browser) -> Self {
        self.browser = Some(browser.with_fetcher(self.fetcher.clone()).distinct());
        self
    }

    /// Sets the most results of one search, at least 1. The default is 20, and 8 for the research
    /// tools. A model that asks for more gets this many, and is told so.
    pub fn with_max_results(mut self, results: usize) -> Self {
        self.max_results = Some(results.max(1));
        self
    }

    /// Sets whether a search also reads each result's page, where the provider gave no content.
    /// The default is no. Five are read at a time, for a minute in all; a page that cannot be read
    /// is reported, and its result stays.
    pub fn with_fetch_content(mut self, fetch_content: bool) -> Self {
        self.fetch_content = fetch_content;
        self
    }

    /// Sets how many characters of each result's content `web.search` shows. The default is
    /// 4,000; the rest is there for `web.open`.
    pub fn with_max_content_chars(mut self, chars: usize) -> Self {
        self.max_content_chars = chars;
        self
    }

    /// Sets how many characters one `web.open` shows of a page, and one research tool of a page
    /// or a list. The default is 20,000; the model is told where to go on.
    pub fn with_max_excerpt_chars(mut self, chars: usize) -> Self {
        self.max_excerpt_chars = chars;
        self
    }

    /// Sets how long a conversation reuses a search's results or a URL's page. The default is
    /// five minutes; zero turns the cache off. A page's source id keeps naming the same text.
    pub fn with_cache_ttl(mut self, ttl: Duration) -> Self {
        self.cache_ttl = ttl;
        self
    }

    /// Sets whether results that lead to the same page are given once. The default is yes.
    pub fn with_deduplication(mut self, deduplicate: bool) -> Self {
        self.deduplicate = deduplicate;
        self
    }

    /// Sets how many pages a conversation keeps. The default is 256. The least recently used is
    /// forgotten first, and fetched again if it is needed.
    pub fn with_max_stored_pages(mut self, pages: usize) -> Self {
        self.capacity.pages = pages;
        self
    }

    /// Sets how many bytes of pages a conversation keeps. The default is 64,000,000; beyond it,
    /// pages are forgotten as for [`with_max_stored_pages`](Self::with_max_stored_pages).
    pub fn with_max_stored_bytes(mut self, bytes: usize) -> Self {
        self.capacity.bytes = bytes;
        self
    }

    #[cfg(feature = "research")]
    pub(crate) fn fetcher(&self) -> &Fetcher {
        &self.fetcher
    }
}

impl fmt::Debug for Web {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Web").field("fetcher", &self.fetcher).finish_non_exhaustive()
    }
}
