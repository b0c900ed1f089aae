//! A URL's page: from the conversation's store, the provider, the fetcher or a browser.

use std::sync::Arc;

use super::Web;
use crate::Session;
use crate::web::{Method, Page, PageStore, WebError, extract, parse_url};

impl Web {
    /// The page at `url`: from the store, the provider's extraction or the fetcher.
    pub(in crate::web) async fn open(
        &self,
        url: &str,
        session: &Session,
    ) -> Result<Arc<Page>, WebError> {
        let parsed = parse_url(url)?;
        if let Some(page) = self.recent(url, session) {
            return Ok(page);
        }
        if !self.fetcher.guard().is_internal(&parsed)
            && let Some(page) = self.provider.start_fetch(parsed.as_str()).await?
        {
            return Ok(self.store(session).insert(page, Some(url)));
        }
        self.read(url, true, session).await
    }

    /// The whole page at `url`, if it was read a short while ago.
    pub(in crate::web) fn recent(&self, url: &str, session: &Session) -> Option<Arc<Page>> {
        let methods = [self.html_method(), Method::Text, Method::Pdf, Method::Provider];
        self.store(session).by_url(url, self.cache_ttl, &methods)
    }

    /// The page at `url` as the fetcher reads it, or lately did unless `refresh`.
    pub(in crate::web) async fn read(
        &self,
        url: &str,
        refresh: bool,
        session: &Session,
    ) -> Result<Arc<Page>, WebError> {
        let (store, methods) =
            (self.store(session), [self.html_method(), Method::Text, Method::Pdf]);
        if !refresh && let Some(page) = store.by_url(url, self.cache_ttl, &methods) {
            return Ok(page);
        }
        let download = self.fetcher.fetch(url).await?;
        #[cfg(feature = "browser")]
        if let Some(browser) = self.browser.as_ref().filter(|_| download.is_html()) {
            let page = Box::pin(browser.read(&download.url, session)).await?;
            return Ok(store.insert(page, Some(url)));
        }
        Ok(store.insert(extract(download).await?, Some(url)))
    }

    /// The conversation's pages, of which it keeps as many as the host has set.
    pub(in crate::web) fn store(&self, session: &Session) -> Arc<PageStore> {
        let store = PageStore::of(session);
        store.set_capacity(self.capacity);
        store
    }

    fn html_method(&self) -> Method {
        #[cfg(feature = "browser")]
        if self.browser.is_some() {
            return Method::Browser;
        }
        Method::Html
    }
}
