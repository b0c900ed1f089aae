//! `web_search` and `web_image_search`.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{ResearchGroup, fitting};
use crate::io::text::first_chars;
use crate::web::{SearchQuery, SearchResults, SearchType, SourceFilter, TimeRange, truncate_chars};
use crate::{ErrorKind, ToolContext, ToolError, tool, tool_group};

const DEFAULT_MAX_RESULTS: usize = 8;
const MAX_TITLE_CHARS: usize = 300;
const MAX_SNIPPET_CHARS: usize = 1000;

#[derive(Deserialize, JsonSchema)]
struct Search {
    /// What to search for.
    #[schemars(length(min = 1, max = 2000))]
    query: String,
    /// The most results to return.
    #[serde(default = "default_limit")]
    #[schemars(range(min = 1, max = 20))]
    limit: usize,
    /// Which page of results to get.
    #[serde(default = "first_page")]
    #[schemars(range(min = 1, max = 10))]
    page: u32,
    /// Keep only pages on these domains and their subdomains.
    #[serde(default)]
    #[schemars(length(max = 20))]
    allowed_domains: Vec<String>,
    /// Leave out pages on these domains and their subdomains, even allowed ones.
    #[serde(default)]
    #[schemars(length(max = 20))]
    blocked_domains: Vec<String>,
    /// The results' language, such as `de` or `pt-BR`.
    language: Option<String>,
    /// How recent the results must be.
    time_range: Option<TimeRange>,
    /// The earliest day of publication, as YYYY-MM-DD. Undated results are left out.
    start_date: Option<String>,
    /// The latest day of publication, as YYYY-MM-DD. Undated results are left out.
    end_date: Option<String>,
}

fn default_limit() -> usize {
    5
}

fn first_page() -> u32 {
    1
}

pub(super) struct Searching(pub(super) ResearchGroup);

#[tool_group]
impl Searching {
    /// Search the web. A snippet is only a hint: open a result by its id before citing it.
    #[tool(read_only)]
    async fn web_search(
        &self,
        context: &ToolContext,
        #[arg(flatten)] search: Search,
    ) -> Result<Value, ToolError> {
        let mut found = self.ask(&search, SearchType::All, context).await?;
        let library = self.0.library(context);
        let results = std::mem::take(&mut found.results).into_iter().map(|hit| {
            json!({
                "id": library.source(&hit.url),
                "url": hit.url,
                "title": hit.title,
                "snippet": hit.description.unwrap_or_default(),
                "engines": hit.engines,
                "published_at": hit.publication_date,
            })
        });
        Ok(self.report(&search, results.collect(), found))
    }

    /// Search for pictures. This only lists them: `web_open_image` shows one.
    #[tool(read_only)]
    async fn web_image_search(
        &self,
        context: &ToolContext,
        #[arg(flatten)] search: Search,
        /// Keep only pictures whose files are on these domains and their subdomains.
        #[arg(default, max_len = 20)]
        allowed_image_domains: Vec<String>,
        /// Leave out pictures whose files are on these domains and their subdomains.
        #[arg(default, max_len = 20)]
        blocked_image_domains: Vec<String>,
    ) -> Result<Value, ToolError> {
        let mut domains = allowed_image_domains.iter().chain(&blocked_image_domains);
        if let Some(text) = domains.find(|domain| !SourceFilter::is_site(domain)) {
            let message = format!("`{}` is not a domain.", first_chars(text, 200));
            return Err(ToolError::new(ErrorKind::InvalidArguments, message));
        }
        let filter = SourceFilter::new(&allowed_image_domains, &blocked_image_domains);
        let mut found = self.ask(&search, SearchType::Images, context).await?;
        let (library, mut results) = (self.0.library(context), Vec::new());
        for mut hit in std::mem::take(&mut found.results) {
            hit.thumbnail_url.take_if(|url| !filter.admits(url));
            match hit.image_url.as_ref().is_some_and(|url| filter.admits(url)) {
                true => results.push(json!(library.found_image(hit))),
                false => found.filtered_count += 1,
            }
        }
        Ok(self.report(&search, results, found))
    }

    /// At least the results that were asked for, with their texts cut to a snippet's length.
    async fn ask(
        &self,
        search: &Search,
        search_type: SearchType,
        context: &ToolContext,
    ) -> Result<SearchResults, ToolError> {
        // Unset options are blank, which a query takes for unset too.
        let text = |option: &Option<String>| option.clone().unwrap_or_default();
        let query = SearchQuery::new(&search.query)
            .with_search_type(search_type)
            .with_page(search.page)
            .with_included_sources(&search.allowed_domains)
            .with_excluded_sources(&search.blocked_domains)
            .with_language(text(&search.language))
            .with_start_date(text(&search.start_date))
            .with_end_date(text(&search.end_date));
        // The default number leaves some to spare for the filter on pictures' domains.
        let wanted = query.num_results().max(search.limit.min(self.max_results()));
        let mut query = query.with_num_results(wanted);
        if let Some(range) = search.time_range {
            query = query.with_time_range(range);
        }
        let web = self.0.web.clone().with_fetch_content(false);
        let mut found = web.search(&query, context.session()).await?;
        for hit in &mut found.results {
            truncate_chars(&mut hit.title, MAX_TITLE_CHARS);
            let text = hit.description.take().or(hit.content.take());
            hit.description = text.map(|text| first_chars(&text, MAX_SNIPPET_CHARS).to_owned());
        }
        Ok(found)
    }

    fn max_results(&self) -> usize {
        self.0.web.max_results.unwrap_or(DEFAULT_MAX_RESULTS)
    }

    fn report(&self, search: &Search, mut results: Vec<Value>, mut found: SearchResults) -> Value {
        results.truncate(search.limit);
        let (count, max_results) = (results.len(), self.max_results());
        let shown = fitting(results.into_iter().take(max_results), self.0.web.max_excerpt_chars);
        if shown.len() < count || (shown.len() == max_results && search.limit > max_results) {
            found
                .notices
                .push(format!("The host's limits leave room for {} results.", shown.len()));
        }
        json!({
            "query": search.query,
            "results": shown,
            "engine_errors": found.engine_errors,
            "notices": found.notices,
            "filtered_count": found.filtered_count,
            "undated_count": found.undated_count,
            "skipped_count": found.skipped_count,
        })
    }
}
