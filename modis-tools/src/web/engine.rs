//! A provider and a fetcher, with the host's options.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use tokio::task::JoinSet;

use super::search::{AnyProvider, DEFAULT_RESULTS, Plan, SearchCache, remove_duplicates};
use super::{
    Capacity, Fetcher, Method, Page, PageStore, SearchProvider, SearchQuery, SearchResults,
    SearchType, WebError, parse_url,
};
use crate::Session;

/// How many results' pages are fetched at a time.
const PARALLEL_FETCHES: usize = 5;
/// The time for all of them, so that slow sites do not cost the search its results.
const CONTENT_TIMEOUT: Duration = Duration::from_secs(60);

/// What the web tools search and read with. Clones are cheap.
///
/// It holds no conversation's state, so one serves any number of users.
#[derive(Clone)]
pub struct Web {
    provider: Arc<dyn AnyProvider>,
    provider_id: u64,
    fetcher: Fetcher,
    max_results: usize,
    fetch_content: bool,
    max_content_chars: usize,
    max_excerpt_chars: usize,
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
            max_results: 20,
            fetch_content: false,
            max_content_chars: 4000,
            max_excerpt_chars: 20_000,
            cache_ttl: Duration::from_secs(300),
            deduplicate: true,
            capacity: Capacity::default(),
        }
    }

    /// Sets what reads pages, with its limits and allowed hosts. The default is [`Fetcher::new`].
    #[must_use]
    pub fn with_fetcher(mut self, fetcher: Fetcher) -> Self {
        self.fetcher = fetcher;
        self
    }

    /// Sets the most results of one search, at least 1. The default is 20. A model that asks for
    /// more gets this many, and is told so.
    #[must_use]
    pub fn with_max_results(mut self, results: usize) -> Self {
        self.max_results = results.max(1);
        self
    }

    /// Sets whether a search also reads each result's page, where the provider gave no content.
    /// The default is no. A page that cannot be read is reported, and its result stays.
    #[must_use]
    pub fn with_fetch_content(mut self, fetch_content: bool) -> Self {
        self.fetch_content = fetch_content;
        self
    }

    /// Sets how many characters of each result's content `web.search` shows. The default is
    /// 4,000; the rest is there for `web.open`.
    #[must_use]
    pub fn with_max_content_chars(mut self, chars: usize) -> Self {
        self.max_content_chars = chars;
        self
    }

    /// Sets how many characters of a page one `web.open` shows. The default is 20,000; the model
    /// is told where to go on.
    #[must_use]
    pub fn with_max_excerpt_chars(mut self, chars: usize) -> Self {
        self.max_excerpt_chars = chars;
        self
    }

    /// Sets how long a conversation reuses a search's results or a URL's page. The default is
    /// five minutes; zero turns the cache off. A page's source id keeps naming the same text.
    #[must_use]
    pub fn with_cache_ttl(mut self, ttl: Duration) -> Self {
        self.cache_ttl = ttl;
        self
    }

    /// Sets whether results that lead to the same page are given once. The default is yes.
    #[must_use]
    pub fn with_deduplication(mut self, deduplicate: bool) -> Self {
        self.deduplicate = deduplicate;
        self
    }

    /// Sets how many pages a conversation keeps. The default is 256. The least recently used is
    /// forgotten first, and fetched again if it is needed.
    #[must_use]
    pub fn with_max_stored_pages(mut self, pages: usize) -> Self {
        self.capacity.pages = pages;
        self
    }

    /// Sets how many bytes of pages a conversation keeps. The default is 64,000,000; beyond it,
    /// pages are forgotten as for [`with_max_stored_pages`](Self::with_max_stored_pages).
    #[must_use]
    pub fn with_max_stored_bytes(mut self, bytes: usize) -> Self {
        self.capacity.bytes = bytes;
        self
    }

    /// Searches on behalf of `session`. Options that the provider lacks are applied to its
    /// results, or named in the notices.
    ///
    /// # Errors
    /// An option is not valid, or the provider failed or refused.
    pub async fn search(
        &self,
        query: &SearchQuery,
        session: &Session,
    ) -> Result<SearchResults, WebError> {
        let mut plan = Plan::new(query, &*self.provider)?;
        plan.query.num_results = query.num_results.min(self.max_results);
        if query.num_results > self.max_results && query.num_results != DEFAULT_RESULTS {
            plan.notices.push(format!("A search gives at most {} results here.", self.max_results));
        }
        let mut found = self.ask_provider(&plan.query, session).await?;
        found.notices.append(&mut plan.notices);
        plan.select(&mut found);
        if self.deduplicate {
            remove_duplicates(&mut found, query.search_type);
        }
        found.results.truncate(plan.query.num_results);
        if self.fetch_content && !query.url_only && query.search_type != SearchType::Images {
            let fetches =
                tokio::time::timeout(CONTENT_TIMEOUT, self.add_content(&mut found, session));
            if fetches.await.is_err() {
                found
                    .notices
                    .push(format!("Some results' pages were not read in {CONTENT_TIMEOUT:?}."));
            }
        }
        plan.trim_content(&mut found);
        Ok(found)
    }

    async fn ask_provider(
        &self,
        query: &SearchQuery,
        session: &Session,
    ) -> Result<SearchResults, WebError> {
        let cache = session.state::<SearchCache>();
        if let Some(found) = cache.get(self.provider_id, query, self.cache_ttl) {
            return Ok(found);
        }
        let found = self.provider.start_search(query).await?;
        if !self.cache_ttl.is_zero() {
            cache.put(self.provider_id, query, &found);
        }
        Ok(found)
    }

    async fn add_content(&self, found: &mut SearchResults, session: &Session) {
        let bare = found.results.iter().enumerate().filter(|(_, hit)| hit.content.is_none());
        let mut waiting: Vec<_> = bare.map(|(at, hit)| (at, hit.url.clone())).rev().collect();
        let mut fetches = JoinSet::new();
        loop {
            while fetches.len() < PARALLEL_FETCHES
                && let Some((at, url)) = waiting.pop()
            {
                let (web, session) = (self.clone(), session.clone());
                fetches.spawn(async move { (at, web.open(&url, &session).await) });
            }
            match fetches.join_next().await {
                Some(Ok((at, Ok(page)))) => {
                    found.results[at].content = Some(page.markdown().to_owned())
                }
                Some(Ok((at, Err(error)))) => {
                    found.results[at]
                        .metadata
                        .insert("fetchError".into(), error.to_string().into());
                }
                Some(Err(error)) => {
                    found.notices.push(format!("A result's page was not read: {error}"))
                }
                None => return,
            }
        }
    }

    /// The page at `url`: from the store, the provider's extraction or the fetcher.
    pub(super) async fn open(&self, url: &str, session: &Session) -> Result<Arc<Page>, WebError> {
        let parsed = parse_url(url)?;
        if let Some(page) = self.recent(url, session) {
            return Ok(page);
        }
        if !self.fetcher.guard().is_internal(&parsed)
            && let Some(page) = self.provider.start_fetch(parsed.as_str()).await?
        {
            return Ok(PageStore::of(session).insert(page, Some(url), self.capacity));
        }
        self.read(url, true, session).await
    }

    /// The whole page at `url`, if it was read a short while ago.
    pub(super) fn recent(&self, url: &str, session: &Session) -> Option<Arc<Page>> {
        let methods = [Method::Html, Method::Text, Method::Pdf, Method::Provider];
        PageStore::of(session).by_url(url, self.cache_ttl, &methods)
    }

    /// The page at `url` as the fetcher reads it, or lately did unless `refresh`.
    pub(crate) async fn read(
        &self,
        url: &str,
        refresh: bool,
        session: &Session,
    ) -> Result<Arc<Page>, WebError> {
        let (store, methods) = (PageStore::of(session), [Method::Html, Method::Text, Method::Pdf]);
        if !refresh && let Some(page) = store.by_url(url, self.cache_ttl, &methods) {
            return Ok(page);
        }
        Ok(store.insert(self.fetcher.read(url).await?, Some(url), self.capacity))
    }

    pub(crate) fn keep(&self, page: Page, session: &Session) -> Arc<Page> {
        PageStore::of(session).insert(page, None, self.capacity)
    }

    #[allow(dead_code, reason = "the research tools download pictures")]
    pub(crate) fn fetcher(&self) -> &Fetcher {
        &self.fetcher
    }

    pub(crate) fn max_content_chars(&self) -> usize {
        self.max_content_chars
    }

    pub(crate) fn max_excerpt_chars(&self) -> usize {
        self.max_excerpt_chars
    }
}

impl fmt::Debug for Web {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Web").field("fetcher", &self.fetcher).finish_non_exhaustive()
    }
}
