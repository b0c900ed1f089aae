//! The searches that one conversation has made lately.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::time::Duration;

use tokio::time::Instant;

use super::{SearchQuery, SearchResults};
use crate::io::lock;

const MAX_SEARCHES: usize = 32;
/// An answer with more bytes of content is not kept.
const MAX_BYTES: usize = 1_000_000;

#[derive(Default)]
pub(in crate::web) struct SearchCache(Mutex<VecDeque<Entry>>);

struct Entry {
    /// Tells apart the providers that one conversation uses.
    provider: u64,
    query: SearchQuery,
    found: SearchResults,
    stored: Instant,
}

impl SearchCache {
    pub(in crate::web) fn get(
        &self,
        provider: u64,
        query: &SearchQuery,
        max_age: Duration,
    ) -> Option<SearchResults> {
        let fits = |entry: &&Entry| {
            entry.provider == provider && entry.query == *query && entry.stored.elapsed() < max_age
        };
        lock(&self.0).iter().rev().find(fits).map(|entry| entry.found.clone())
    }

    /// Keeps a whole answer. An empty or partial one may be better when asked for again.
    pub(in crate::web) fn put(&self, provider: u64, query: &SearchQuery, found: &SearchResults) {
        let bytes: usize = found.results.iter().flat_map(|hit| &hit.content).map(String::len).sum();
        if found.results.is_empty() || !found.engine_errors.is_empty() || bytes > MAX_BYTES {
            return;
        }
        let mut entries = lock(&self.0);
        if entries.len() == MAX_SEARCHES {
            entries.pop_front();
        }
        let (query, found) = (query.clone(), found.clone());
        entries.push_back(Entry { provider, query, found, stored: Instant::now() });
    }
}
