//! What is searched for. The fields' comments are what a model reads of `web.search`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::checks::MAX_INSTRUCTION_CHARS;
use super::choices::{ResponseLength, SearchType, TimeRange};

pub(in crate::web) const DEFAULT_RESULTS: usize = 10;
pub(super) const DEFAULT_THRESHOLD: Option<f64> = Some(0.5);

/// A search and its options, which are named as the parameters of `web.search` are.
///
/// [`Web::search`](crate::web::Web::search) checks them before a provider reads them.
///
/// ```
/// use modis_tools::web::{SearchQuery, TimeRange};
///
/// let query = SearchQuery::new("tidal range")
///     .with_included_sources(["wikipedia.org"])
///     .with_time_range(TimeRange::Year);
/// assert_eq!((query.text(), query.num_results()), ("tidal range", 10));
/// ```
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[schemars(description = "")]
#[must_use]
pub struct SearchQuery {
    /// What to search for.
    pub(super) query: String,
    /// The most results to return.
    #[serde(default = "default_results")]
    #[schemars(range(min = 1))]
    pub(in crate::web) num_results: usize,
    /// Where to search. `proprietary` means licensed datasets.
    #[serde(default)]
    pub(super) search_type: SearchType,
    /// The lowest relevance to accept, or null to leave it to the provider.
    #[serde(default = "default_threshold")]
    #[schemars(range(min = 0, max = 1))]
    pub(super) relevance_threshold: Option<f64>,
    /// Search only these domains, URLs or datasets (`provider/dataset`).
    #[serde(default)]
    pub(super) included_sources: Vec<String>,
    /// Leave out these domains, URLs or datasets.
    #[serde(default)]
    pub(super) excluded_sources: Vec<String>,
    /// Favour results from this country, as two letters such as `US`.
    pub(super) country_code: Option<String>,
    /// How much of each result's content to get: a size, or a number of characters.
    pub(super) response_length: Option<ResponseLength>,
    /// A category that the provider knows.
    pub(super) category: Option<String>,
    /// The earliest day of publication, as YYYY-MM-DD.
    pub(super) start_date: Option<String>,
    /// The latest day of publication, as YYYY-MM-DD.
    pub(super) end_date: Option<String>,
    /// The most to spend, in dollars per thousand queries.
    #[schemars(range(min = 0))]
    pub(super) max_price: Option<f64>,
    /// Trade depth for speed.
    #[serde(default)]
    pub(super) fast_mode: bool,
    /// Return results without their content.
    #[serde(default)]
    pub(super) url_only: bool,
    /// Sources to rank higher or lower, each from -5 to 5.
    #[serde(default)]
    pub(super) source_biases: BTreeMap<String, i8>,
    /// How to rank the results, in plain words.
    #[schemars(length(max = MAX_INSTRUCTION_CHARS))]
    pub(super) instructions: Option<String>,
    /// Which page of results to get, from 1.
    #[serde(skip, default = "first_page")]
    pub(super) page: u32,
    /// The results' language, such as `de` or `pt-BR`.
    #[serde(skip)]
    pub(super) language: Option<String>,
    /// How recent the results must be.
    #[serde(skip)]
    pub(super) time_range: Option<TimeRange>,
}

fn default_results() -> usize {
    DEFAULT_RESULTS
}

fn default_threshold() -> Option<f64> {
    DEFAULT_THRESHOLD
}

fn first_page() -> u32 {
    1
}

impl SearchQuery {
    /// A search for ten results, with no filters. The text has at most 2,000 characters.
    pub fn new(text: impl Into<String>) -> Self {
        Self::deserialize(serde_json::json!({ "query": text.into() }))
            .expect("every field but the text has a default")
    }

    /// Sets the most results, from 1. The default is 10.
    pub fn with_num_results(self, num_results: usize) -> Self {
        Self { num_results, ..self }
    }

    /// Sets which page of results to get, from 1.
    pub fn with_page(self, page: u32) -> Self {
        Self { page, ..self }
    }

    /// Sets where to search. The default is [`SearchType::All`].
    pub fn with_search_type(self, search_type: SearchType) -> Self {
        Self { search_type, ..self }
    }

    /// Searches only these domains, URLs or datasets (`provider/dataset`). A query names at most
    /// 100 sources in all.
    pub fn with_included_sources(
        self,
        sources: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        Self { included_sources: sources.into_iter().map(Into::into).collect(), ..self }
    }

    /// Leaves out these domains, URLs or datasets, even included ones.
    pub fn with_excluded_sources(
        self,
        sources: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        Self { excluded_sources: sources.into_iter().map(Into::into).collect(), ..self }
    }

    /// Ranks a source higher or lower, by -5 to 5.
    pub fn with_source_bias(mut self, source: impl Into<String>, bias: i8) -> Self {
        self.source_biases.insert(source.into(), bias);
        self
    }

    /// Sets the earliest day of publication, as `YYYY-MM-DD`.
    pub fn with_start_date(self, day: impl Into<String>) -> Self {
        Self { start_date: Some(day.into()), ..self }
    }

    /// Sets the latest day of publication, as `YYYY-MM-DD`.
    pub fn with_end_date(self, day: impl Into<String>) -> Self {
        Self { end_date: Some(day.into()), ..self }
    }

    /// Sets how recent the results must be.
    pub fn with_time_range(self, range: TimeRange) -> Self {
        Self { time_range: Some(range), ..self }
    }

    /// Sets the results' language, such as `de` or `pt-BR`.
    pub fn with_language(self, language: impl Into<String>) -> Self {
        Self { language: Some(language.into()), ..self }
    }

    /// Favours results from a country, given as two letters such as `US`.
    pub fn with_country_code(self, code: impl Into<String>) -> Self {
        Self { country_code: Some(code.into()), ..self }
    }

    /// Sets a category that the provider knows.
    pub fn with_category(self, category: impl Into<String>) -> Self {
        Self { category: Some(category.into()), ..self }
    }

    /// Sets the lowest relevance to accept, from 0 to 1. The default is 0.5; `None` leaves it to
    /// the provider.
    pub fn with_relevance_threshold(self, threshold: Option<f64>) -> Self {
        Self { relevance_threshold: threshold, ..self }
    }

    /// Sets how many characters of each result's content to get, from 1; the rest is cut. By
    /// default the provider decides. This is `response_length`.
    pub fn with_max_content_chars(self, chars: usize) -> Self {
        Self { response_length: Some(ResponseLength::Characters(chars)), ..self }
    }

    /// Sets whether results come without their content. The default is no.
    pub fn with_url_only(self, url_only: bool) -> Self {
        Self { url_only, ..self }
    }

    /// Sets whether to trade depth for speed. The default is no.
    pub fn with_fast_mode(self, fast_mode: bool) -> Self {
        Self { fast_mode, ..self }
    }

    /// Sets the most to spend, in dollars per thousand queries.
    pub fn with_max_price(self, dollars: f64) -> Self {
        Self { max_price: Some(dollars), ..self }
    }

    /// Says how to rank the results, in at most 500 characters of plain words.
    pub fn with_instructions(self, instructions: impl Into<String>) -> Self {
        Self { instructions: Some(instructions.into()), ..self }
    }
}

/// What a provider reads.
impl SearchQuery {
    /// What to search for.
    pub fn text(&self) -> &str {
        &self.query
    }

    /// The most results that are wanted. A provider may give more, which are dropped.
    pub fn num_results(&self) -> usize {
        self.num_results
    }

    /// Which page of results to get, from 1.
    pub fn page(&self) -> u32 {
        self.page
    }

    /// Where to search.
    pub fn search_type(&self) -> SearchType {
        self.search_type
    }

    /// The only domains, URLs or datasets to search. With none, all are.
    pub fn included_sources(&self) -> &[String] {
        &self.included_sources
    }

    /// The domains, URLs or datasets to leave out.
    pub fn excluded_sources(&self) -> &[String] {
        &self.excluded_sources
    }

    /// The sources to rank higher or lower, each by -5 to 5.
    pub fn source_biases(&self) -> &BTreeMap<String, i8> {
        &self.source_biases
    }

    /// The earliest day of publication, as `YYYY-MM-DD`.
    pub fn start_date(&self) -> Option<&str> {
        self.start_date.as_deref()
    }

    /// The latest day of publication, as `YYYY-MM-DD`.
    pub fn end_date(&self) -> Option<&str> {
        self.end_date.as_deref()
    }

    /// How recent the results must be.
    pub fn time_range(&self) -> Option<TimeRange> {
        self.time_range
    }

    /// The results' language, such as `de` or `pt-BR`.
    pub fn language(&self) -> Option<&str> {
        self.language.as_deref()
    }

    /// The country to favour: two letters or `ALL`, in either case.
    pub fn country_code(&self) -> Option<&str> {
        self.country_code.as_deref()
    }

    /// A category that the provider may know.
    pub fn category(&self) -> Option<&str> {
        self.category.as_deref()
    }

    /// The lowest relevance to accept, from 0 to 1.
    pub fn relevance_threshold(&self) -> Option<f64> {
        self.relevance_threshold
    }

    /// How many characters of each result's content are wanted; `usize::MAX` for all.
    pub fn max_content_chars(&self) -> Option<usize> {
        self.response_length.map(ResponseLength::characters)
    }

    /// Whether results are wanted without their content.
    pub fn is_url_only(&self) -> bool {
        self.url_only
    }

    /// Whether to trade depth for speed.
    pub fn is_fast_mode(&self) -> bool {
        self.fast_mode
    }

    /// The most to spend, in dollars per thousand queries.
    pub fn max_price(&self) -> Option<f64> {
        self.max_price
    }

    /// How to rank the results, in plain words.
    pub fn instructions(&self) -> Option<&str> {
        self.instructions.as_deref()
    }
}
