//! Queries for engines that read operators in the text.

use crate::web::SearchQuery;
use crate::web::search::filter::Source;

/// Quotes each word that starts with one of `marks`, which would pick another engine or redirect.
pub(super) fn defuse(query: &str, marks: &[char]) -> String {
    let defused = query.split_whitespace().map(|word| match word.starts_with(marks) {
        true => format!("\"{}\"", word.replace('"', "")),
        false => word.to_owned(),
    });
    defused.collect::<Vec<_>>().join(" ")
}

/// `text` with the query's domains as `site:` operators, so that filtering leaves some results.
pub(super) fn with_sites(text: &str, query: &SearchQuery) -> String {
    let sites = |sources: &[String]| -> Vec<_> {
        let site = |source: &String| match Source::parse(source)? {
            Source::Site { domain, path } => Some(format!("site:{domain}{path}")),
            Source::Dataset => None,
        };
        sources.iter().filter_map(site).collect()
    };
    let included = match sites(&query.included_sources).as_slice() {
        [] => String::new(),
        [site] => format!(" {site}"),
        several => format!(" ({})", several.join(" OR ")),
    };
    let excluded: String =
        sites(&query.excluded_sources).iter().map(|site| format!(" -{site}")).collect();
    [text, &included, &excluded].concat()
}

/// The query's country in lower case, unless it is Valyu's `ALL`.
pub(super) fn country(query: &SearchQuery) -> Option<String> {
    query.country_code.as_deref().map(str::to_lowercase).filter(|code| code != "all")
}
