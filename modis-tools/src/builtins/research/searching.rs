//! `web_search` and `web_image_search`.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{ResearchGroup, fitting};
use crate::web::{
    SearchQuery, SearchResults, SearchType, SourceFilter, TimeRange, WebError, first_chars,
    parse_url,
};
use crate::{ErrorKind, ToolContext, ToolError, tool, tool_group};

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
        allowed_image_domains
            .iter()
            .chain(&blocked_image_domains)
            .try_for_each(|domain| check_domain(domain))?;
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
        let mut query = SearchQuery::new(&search.query);
        // The default number leaves some to spare for the filter on pictures' domains.
        query.num_results = query.num_results.max(search.limit.min(self.0.max_results));
        query.search_type = search_type;
        query.page = search.page;
        query.included_sources.clone_from(&search.allowed_domains);
        query.excluded_sources.clone_from(&search.blocked_domains);
        query.language.clone_from(&search.language);
        query.time_range = search.time_range;
        query.start_date.clone_from(&search.start_date);
        query.end_date.clone_from(&search.end_date);
        let web = self.0.web.clone().with_fetch_content(false);
        let mut found =
            web.search(&query, context.session()).await.map_err(WebError::into_tool_error)?;
        for hit in &mut found.results {
            hit.title.truncate(first_chars(&hit.title, MAX_TITLE_CHARS).len());
            let text = hit.description.take().or(hit.content.take());
            hit.description = text.map(|text| first_chars(&text, MAX_SNIPPET_CHARS).to_owned());
        }
        Ok(found)
    }

    fn report(&self, search: &Search, mut results: Vec<Value>, mut found: SearchResults) -> Value {
        results.truncate(search.limit);
        let shown =
            fitting(results.iter().take(self.0.max_results).cloned(), self.0.max_content_chars);
        if shown.len() < results.len() {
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

/// A filter would pass over what is no domain, and so block nothing.
fn check_domain(domain: &str) -> Result<(), ToolError> {
    let host = domain.trim().trim_start_matches(['*', '.']);
    if parse_url(host).is_ok()
        || (host != domain.trim() && parse_url(&format!("https://{host}")).is_ok())
    {
        return Ok(());
    }
    let message = format!("`{}` is not a domain.", first_chars(domain, 200));
    Err(ToolError::new(ErrorKind::InvalidArguments, message))
}
