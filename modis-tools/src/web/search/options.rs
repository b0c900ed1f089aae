//! Makes up for the options that a provider lacks: each is applied here, or reported.

use std::cmp::Reverse;
use std::collections::HashSet;

use url::Url;

use super::filter::{Source, SourceFilter};
use super::query::DEFAULT_THRESHOLD;
use super::{AnyProvider, SearchQuery, SearchResult, SearchResults, SearchType};
use crate::web::dates;
use crate::web::{WebError, WebErrorKind, canonical, truncate_chars};

/// A part of a [`SearchQuery`] that a provider may or may not honour.
///
/// The number of results, domain filters and `url_only` are not among them: they are always
/// applied to what the provider returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SearchOption {
    /// [`SearchType::News`].
    News,
    /// [`SearchType::Images`]. Without it such a search fails.
    Images,
    /// [`SearchType::Proprietary`], and sources written as `provider/dataset`.
    Datasets,
    /// [`SearchQuery::relevance_threshold`].
    RelevanceThreshold,
    /// [`SearchQuery::country_code`].
    CountryCode,
    /// [`SearchQuery::max_content_chars`]. Without it, content is cut afterwards.
    ResponseLength,
    /// [`SearchQuery::category`].
    Category,
    /// [`SearchQuery::start_date`] and [`SearchQuery::end_date`].
    /// Without it, results are filtered by their own dates.
    Dates,
    /// [`SearchQuery::time_range`]. Without it, the range becomes a `start_date`.
    TimeRange,
    /// [`SearchQuery::max_price`].
    MaxPrice,
    /// [`SearchQuery::is_fast_mode`].
    FastMode,
    /// [`SearchQuery::source_biases`]. Without it, results are reordered afterwards.
    SourceBiases,
    /// [`SearchQuery::instructions`].
    Instructions,
    /// [`SearchQuery::language`].
    Language,
    /// [`SearchQuery::page`].
    Page,
}

/// One search: what the provider is asked, and what is left to do with its answer.
pub(in crate::web) struct Plan<'a> {
    pub(in crate::web) query: SearchQuery,
    pub(in crate::web) notices: Vec<String>,
    provider: &'a dyn AnyProvider,
}

impl<'a> Plan<'a> {
    pub(in crate::web) fn new(
        query: &SearchQuery,
        provider: &'a dyn AnyProvider,
    ) -> Result<Self, WebError> {
        let mut plan = Self { query: query.clone(), notices: Vec::new(), provider };
        plan.query.unset_blanks();
        plan.query.check()?;
        if query.search_type == SearchType::Images && plan.lacks(SearchOption::Images) {
            return Err(WebErrorKind::InvalidQuery
                .because("This search provider cannot search for images."));
        }
        if plan.lacks(SearchOption::TimeRange) {
            let start = plan.query.time_range.take().map(|range| range.start().to_string());
            plan.query.start_date = plan.query.start_date.take().max(start);
        }
        plan.report_the_unsupported();
        Ok(plan)
    }

    fn lacks(&self, option: SearchOption) -> bool {
        !self.provider.honours(option)
    }

    fn report_the_unsupported(&mut self) {
        use SearchOption::*;
        let query = &self.query;
        let threshold = query.relevance_threshold;
        let asked = [
            (News, "search_type: news", query.search_type == SearchType::News),
            (Datasets, "search_type: proprietary", query.search_type == SearchType::Proprietary),
            (
                RelevanceThreshold,
                "relevance_threshold",
                threshold > Some(0.0) && threshold != DEFAULT_THRESHOLD,
            ),
            (CountryCode, "country_code", query.country_code.is_some()),
            (Category, "category", query.category.is_some()),
            (MaxPrice, "max_price", query.max_price.is_some()),
            (FastMode, "fast_mode", query.fast_mode),
            (Instructions, "instructions", query.instructions.is_some()),
            (Language, "language", query.language.is_some()),
            (Page, "page", query.page > 1),
        ];
        let unmet = asked.into_iter().filter(|&(option, _, is_set)| is_set && self.lacks(option));
        let mut names: Vec<_> = unmet.map(|(_, name, _)| name.to_owned()).collect();
        if self.lacks(Datasets) {
            let SearchQuery { included_sources, excluded_sources, source_biases, .. } =
                &mut self.query;
            for sources in [included_sources, excluded_sources] {
                names.extend(sources.extract_if(.., |source| Source::is_dataset(source)));
            }
            names.extend(source_biases.keys().filter(|source| Source::is_dataset(source)).cloned());
        }
        let notice =
            |name| format!("`{name}` had no effect: this search provider does not support it.");
        self.notices.extend(names.into_iter().map(notice));
    }

    /// Filters and orders what the provider found.
    pub(in crate::web) fn select(&self, found: &mut SearchResults) {
        let query = &self.query;
        let is_whole = |hit: &SearchResult| match query.search_type {
            SearchType::Images => hit.image_url.is_some(),
            _ => !hit.url.is_empty() || hit.content.is_some(),
        };
        found.skipped_count += found.retain(is_whole);
        let filter = SourceFilter::new(&query.included_sources, &query.excluded_sources);
        found.filtered_count += found.retain(|hit| filter.admits(&hit.url));
        if self.lacks(SearchOption::Dates) {
            self.filter_by_date(found);
        }
        if self.lacks(SearchOption::SourceBiases) {
            found.results.sort_by_cached_key(|hit| Reverse(self.bias(hit)));
        }
    }

    fn filter_by_date(&self, found: &mut SearchResults) {
        let [start, end] = [&self.query.start_date, &self.query.end_date]
            .map(|date| date.as_deref().and_then(dates::parse));
        if start.or(end).is_some() {
            let date =
                |hit: &SearchResult| hit.publication_date.as_deref().and_then(dates::recognise);
            found.undated_count += found.retain(|hit| date(hit).is_some());
            found.filtered_count +=
                found.retain(|hit| date(hit) >= start && (end.is_none() || date(hit) <= end));
        }
    }

    fn bias(&self, hit: &SearchResult) -> i32 {
        let Ok(url) = Url::parse(&hit.url) else { return 0 };
        let applies = |(source, _): &(&String, &i8)| {
            Source::parse(source).is_some_and(|source| source.covers(&url))
        };
        self.query.source_biases.iter().filter(applies).map(|(_, &bias)| i32::from(bias)).sum()
    }

    /// Leaves each result as much content as was asked for.
    pub(in crate::web) fn trim_content(&self, found: &mut SearchResults) {
        let length =
            self.query.response_length.filter(|_| self.lacks(SearchOption::ResponseLength));
        for hit in &mut found.results {
            hit.content.take_if(|_| self.query.url_only);
            if let (Some(content), Some(length)) = (&mut hit.content, length) {
                truncate_chars(content, length.characters());
            }
        }
    }
}

/// Keeps the first of the hits that lead to one page or picture. Different passages of one
/// document are not duplicates.
pub(in crate::web) fn remove_duplicates(found: &mut SearchResults, search_type: SearchType) {
    let mut seen = HashSet::new();
    found.retain(|hit| {
        let picture = hit.image_url.as_ref().filter(|_| search_type == SearchType::Images);
        let url = canonical(picture.unwrap_or(&hit.url));
        let place = url.split_once("://").map_or(url.as_str(), |(_, rest)| rest);
        let place = place.strip_prefix("www.").unwrap_or(place).trim_end_matches('/');
        seen.insert((place.to_owned(), hit.content.clone()))
    });
}
