//! What makes a query valid. No other reaches a provider.

use super::SearchQuery;
use super::filter::Source;
use crate::io::text::first_chars;
use crate::web::dates;
use crate::web::{WebError, WebErrorKind};

const MAX_QUERY_CHARS: usize = 2000;
const MAX_SOURCES: usize = 100;
pub(super) const MAX_INSTRUCTION_CHARS: usize = 500;

impl SearchQuery {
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
        } else if let Some(date) = dates.find(|date| dates::parse(date).is_none()) {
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
        } else if self.relevance_threshold.is_some_and(|least| !(0.0..=1.0).contains(&least)) {
            "`relevance_threshold` is from 0 to 1.".into()
        } else if self.max_price.is_some_and(|price| !(0.0..f64::INFINITY).contains(&price)) {
            "`max_price` is a number from 0.".into()
        } else if self.instructions().unwrap_or("").chars().count() > MAX_INSTRUCTION_CHARS {
            format!("`instructions` are longer than {MAX_INSTRUCTION_CHARS} characters.")
        } else if self.max_content_chars() == Some(0) {
            "`response_length` starts at 1.".into()
        } else {
            let code = self.country_code.as_ref().filter(|code| !is_country(code))?;
            format!("`{}` is not a country code of two letters.", first_chars(code, 40))
        })
    }
}
