//! The pages that one conversation has read.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::time::Instant;

use super::{Method, Page, canonical};
use crate::Session;
use crate::io::lock;

/// How much a store keeps.
#[derive(Clone, Copy, Debug)]
pub(super) struct Capacity {
    pub(super) pages: usize,
    pub(super) bytes: usize,
}

impl Default for Capacity {
    fn default() -> Self {
        Self { pages: 256, bytes: 64_000_000 }
    }
}

/// Forgets the least recently used page first, but never the current or the newest one.
#[derive(Default)]
pub(crate) struct PageStore(Mutex<StoredPages>);

#[derive(Default)]
struct StoredPages {
    /// The most recently used is last.
    entries: VecDeque<Entry>,
    current: Option<Arc<Page>>,
    capacity: Capacity,
}

struct Entry {
    page: Arc<Page>,
    /// The canonical URLs that it is reused for: its own, and the one that was asked for.
    urls: Vec<String>,
    size: usize,
    stored: Instant,
}

impl StoredPages {
    fn touch(&mut self, at: usize) -> Option<Arc<Page>> {
        let entry = self.entries.remove(at)?;
        let page = entry.page.clone();
        self.entries.push_back(entry);
        Some(page)
    }

    fn trim(&mut self) {
        let capacity = self.capacity;
        let current = self.current.as_ref().map(|page| page.snapshot_id());
        let mut bytes: usize = self.entries.iter().map(|entry| entry.size).sum();
        let (mut pages, mut unseen) = (self.entries.len(), self.entries.len());
        self.entries.retain(|entry| {
            unseen -= 1;
            let fits = pages <= capacity.pages && bytes <= capacity.bytes;
            let stays = fits || unseen == 0 || current == Some(entry.page.snapshot_id());
            if !stays {
                (pages, bytes) = (pages - 1, bytes - entry.size);
            }
            stays
        });
    }
}

impl PageStore {
    pub(crate) fn of(session: &Session) -> Arc<Self> {
        session.state()
    }

    /// Sets how much is kept from now on, also of the browser tools' pages.
    pub(super) fn set_capacity(&self, capacity: Capacity) {
        lock(&self.0).capacity = capacity;
    }

    /// Keeps `page`. Only one that is all of what the URL `asked` gave is found by its URL later.
    pub(super) fn insert(&self, page: Page, asked: Option<&str>) -> Arc<Page> {
        let urls = asked.into_iter().flat_map(|asked| [page.url(), asked]);
        let mut urls: Vec<_> = urls.map(canonical).collect();
        let (size, mut page) = (page.size(), Arc::new(page));
        let mut pages = lock(&self.0);
        // A snapshot keeps its first record, unless that was only a search result.
        let is_same = |entry: &Entry| entry.page.snapshot_id() == page.snapshot_id();
        if let Some(at) = pages.entries.iter().position(is_same)
            && let Some(earlier) = pages.entries.remove(at)
            && (earlier.page.method() == page.method() || page.method() == Method::SearchResult)
        {
            page = earlier.page;
            if urls.is_empty() {
                urls = earlier.urls;
            }
        }
        pages.entries.push_back(Entry { page: page.clone(), urls, size, stored: Instant::now() });
        pages.trim();
        page
    }

    /// The newest page from `url` that is younger than `max_age` and was read by one of `methods`.
    pub(super) fn by_url(
        &self,
        url: &str,
        max_age: Duration,
        methods: &[Method],
    ) -> Option<Arc<Page>> {
        let (url, mut pages) = (canonical(url), lock(&self.0));
        let fits = |(_, entry): &(usize, &Entry)| {
            entry.urls.contains(&url)
                && entry.stored.elapsed() < max_age
                && methods.contains(&entry.page.method())
        };
        let entries = pages.entries.iter().enumerate();
        let (at, _) = entries.filter(fits).max_by_key(|(_, entry)| entry.stored)?;
        pages.touch(at)
    }

    pub(crate) fn by_snapshot(&self, id: &str) -> Option<Arc<Page>> {
        let mut pages = lock(&self.0);
        let at = pages.entries.iter().position(|entry| entry.page.snapshot_id() == id)?;
        pages.touch(at)
    }

    /// The page that was opened last, by any tool.
    pub(crate) fn current(&self) -> Option<Arc<Page>> {
        lock(&self.0).current.clone()
    }

    pub(crate) fn set_current(&self, page: &Arc<Page>) {
        lock(&self.0).current = Some(page.clone());
    }

    /// Every page, in the order they were stored.
    #[cfg(feature = "research")]
    pub(crate) fn pages(&self) -> Vec<Arc<Page>> {
        let pages = lock(&self.0);
        let mut entries: Vec<_> = pages.entries.iter().collect();
        entries.sort_by_key(|entry| entry.stored);
        entries.into_iter().map(|entry| entry.page.clone()).collect()
    }
}
