//! What is searched for. The fields' comments are also what a model reads of `web.search`.

use std::borrow::Cow;
use std::collections::BTreeMap;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::filter::Source;
use crate::web::dates::Date;
use crate::web::{WebError, WebErrorKind, first_chars};

pub(in crate::web) const DEFAULT_RESULTS: usize = 10;
pub(super) const DEFAULT_THRESHOLD: Option<f64> = Some(0.5);
const MAX_QUERY_CHARS: usize = 2000;
const MAX_SOURCES: usize = 100;

/// A search and its options. Start from [`new`](Self::new), and set the fields that you need.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SearchQuery {
    /// What to search for.
    pub query: String,
    /// The most results to return.
    #[serde(default = "default_results")]
    #[schemars(range(min = 1))]
    pub num_results: usize,
    /// Where to search. `proprietary` means licensed datasets.
    #[serde(default)]
    pub search_type: SearchType,
    /// The lowest relevance to accept, or null for any.
    #[serde(default = "default_threshold")]
    #[schemars(range(min = 0, max = 1))]
    pub relevance_threshold: Option<f64>,
    /// Search only these domains, URLs or datasets (`provider/dataset`).
    #[serde(default)]
    pub included_sources: Vec<String>,
    /// Leave out these domains, URLs or datasets.
    #[serde(default)]
    pub excluded_sources: Vec<String>,
    /// Favour results from this country, as two letters such as `US`.
    pub country_code: Option<String>,
    /// How much of each result's content to get: a size, or a number of characters.
    pub response_length: Option<ResponseLength>,
    /// A category that the provider knows.
    pub category: Option<String>,
    /// The earliest day of publication, as YYYY-MM-DD.
    pub start_date: Option<String>,
    /// The latest day of publication, as YYYY-MM-DD.
    pub end_date: Option<String>,
    /// The most to spend, in dollars per thousand queries.
    #[schemars(range(min = 0))]
    pub max_price: Option<f64>,
    /// Trade depth for speed.
    #[serde(default)]
    pub fast_mode: bool,
    /// Return results without their content.
    #[serde(default)]
    pub url_only: bool,
    /// Sources to rank higher or lower, each from -5 to 5.
    #[serde(default)]
    pub source_biases: BTreeMap<String, i8>,
    /// How to rank the results, in plain words.
    #[schemars(length(max = 500))]
    pub instructions: Option<String>,
    /// Which page of results to get, from 1.
    #[serde(skip, default = "first_page")]
    pub page: u32,
    /// The results' language, such as `de` or `pt-BR`.
    #[serde(skip)]
    pub language: Option<String>,
    /// How recent the results must be.
    #[serde(skip)]
    pub time_range: Option<TimeRange>,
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
    /// A search for ten results, with no filters.
    pub fn new(query: impl Into<String>) -> Self {
        Self {
            query: query.into(),
            num_results: DEFAULT_RESULTS,
            search_type: SearchType::All,
            relevance_threshold: DEFAULT_THRESHOLD,
            included_sources: Vec::new(),
            excluded_sources: Vec::new(),
            country_code: None,
            response_length: None,
            category: None,
            start_date: None,
            end_date: None,
            max_price: None,
            fast_mode: false,
            url_only: false,
            source_biases: BTreeMap::new(),
            instructions: None,
            page: 1,
            language: None,
            time_range: None,
        }
    }

    /// Models fill options that they do not need with empty strings.
    pub(super) fn unset_blanks(&mut self) {
        let Self { country_code, category, start_date, end_date, instructions, language, .. } =
            self;
        for option in [country_code, category, start_date, end_date, instructions, language] {
            option.take_if(|text| text.trim().is_empty());
        }
    }

    pub(super) fn check(&self) -> Result<(), WebError> {
        self.fault().map_or(Ok(()), |fault| Err(WebErrorKind::InvalidQuery.because(fault)))
    }

    fn fault(&self) -> Option<String> {
        let mut dates = [&self.start_date, &self.end_date].into_iter().flatten();
        let lists = self.included_sources.iter().chain(&self.excluded_sources);
        let mut sources = lists.chain(self.source_biases.keys());
        let is_country = |code: &&String| {
            code.eq_ignore_ascii_case("all")
                || (code.len() == 2 && code.bytes().all(|byte| byte.is_ascii_alphabetic()))
        };
        Some(if self.query.trim().is_empty() {
            "The query is empty.".into()
        } else if self.query.chars().count() > MAX_QUERY_CHARS {
            format!("The query is longer than {MAX_QUERY_CHARS} characters.")
        } else if self.num_results == 0 || self.page == 0 {
            "The number of results and the page start at 1.".into()
        } else if let Some(date) = dates.find(|date| Date::parse(date).is_none()) {
            format!("`{}` is not a day written as YYYY-MM-DD.", first_chars(date, 40))
        } else if self.end_date.is_some() && self.start_date > self.end_date {
            "`start_date` is after `end_date`.".into()
        } else if sources.clone().count() > MAX_SOURCES {
            format!("A search names at most {MAX_SOURCES} sources.")
        } else if let Some(source) = sources.find(|source| Source::parse(source).is_none()) {
            format!(
                "`{}` is not a domain, a URL or a `provider/dataset`.",
                first_chars(source, 200)
            )
        } else if self.source_biases.values().any(|bias| !(-5..=5).contains(bias)) {
            "Each of `source_biases` is from -5 to 5.".into()
        } else {
            let code = self.country_code.as_ref().filter(|code| !is_country(code))?;
            format!("`{}` is not a country code of two letters.", first_chars(code, 40))
        })
    }
}

/// What kind of sources to search.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[allow(missing_docs, reason = "a comment on a variant would be sent to the model")]
pub enum SearchType {
    #[default]
    All,
    Web,
    Proprietary,
    News,
    /// Pictures. `web.search` does not offer this.
    #[serde(skip_deserializing)]
    #[schemars(skip)]
    Images,
}

/// A span of time that ends now.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[allow(missing_docs, reason = "a comment on a variant would be sent to the model")]
pub enum TimeRange {
    Day,
    Week,
    Month,
    Year,
}

impl TimeRange {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Day => "day",
            Self::Week => "week",
            Self::Month => "month",
            Self::Year => "year",
        }
    }

    pub(super) fn start(self) -> Date {
        Date::days_ago(match self {
            Self::Day => 1,
            Self::Week => 7,
            Self::Month => 31,
            Self::Year => 365,
        })
    }
}

/// How much of each result's content to get.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Value", rename_all = "lowercase")]
#[non_exhaustive]
pub enum ResponseLength {
    /// 25,000 characters.
    Short,
    /// 50,000 characters.
    Medium,
    /// 100,000 characters.
    Large,
    /// All of it.
    Max,
    /// This many characters.
    #[serde(untagged)]
    Characters(usize),
}

impl ResponseLength {
    pub(super) fn characters(self) -> usize {
        match self {
            Self::Short => 25_000,
            Self::Medium => 50_000,
            Self::Large => 100_000,
            Self::Max => usize::MAX,
            Self::Characters(count) => count,
        }
    }
}

impl TryFrom<Value> for ResponseLength {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        Ok(match value.as_str().map_or_else(|| value.to_string(), str::to_owned).as_str() {
            "short" => Self::Short,
            "medium" => Self::Medium,
            "large" => Self::Large,
            "max" => Self::Max,
            other => match other.parse() {
                Ok(count @ 1..) => Self::Characters(count),
                _ => return Err("expected short, medium, large, max or a positive integer"),
            },
        })
    }
}

impl JsonSchema for ResponseLength {
    fn schema_name() -> Cow<'static, str> {
        "ResponseLength".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "anyOf": [
            { "type": "string", "enum": ["short", "medium", "large", "max"] },
            { "type": "integer", "minimum": 1 },
        ] })
    }
}
