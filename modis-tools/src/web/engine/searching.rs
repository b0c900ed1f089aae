//! A search: the provider or the cache, the host's options, and the results' pages.

use std::time::Duration;

use tokio::task::JoinSet;

use super::Web;
use crate::Session;
use crate::web::search::{DEFAULT_RESULTS, Plan, SearchCache, remove_duplicates};
use crate::web::{SearchQuery, SearchResults, SearchType, WebError};

const DEFAULT_MAX_RESULTS: usize = 20;
/// How many results' pages are fetched at a time.
const PARALLEL_FETCHES: usize = 5;
/// The time for all of them, so that slow sites do not cost the search its results.
const CONTENT_TIMEOUT: Duration = Duration::from_secs(60);

impl Web {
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
        let max_results = self.max_results.unwrap_or(DEFAULT_MAX_RESULTS);
        plan.query.num_results = query.num_results.min(max_results);
        if query.num_results > max_results && query.num_results != DEFAULT_RESULTS {
            plan.notices.push(format!("A search gives at most {max_results} results here."));
        }
        let mut found = self.ask_provider(&plan.query, session).await?;
        found.notices.append(&mut plan.notices);
        plan.select(&mut found);
        if self.deduplicate {
            remove_duplicates(&mut found, query.search_type());
        }
        found.results.truncate(plan.query.num_results);
        if self.fetch_content && !query.is_url_only() && query.search_type() != SearchType::Images {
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
}
