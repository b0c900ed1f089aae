//! DuckDuckGo, read from its page for browsers without JavaScript.

use reqwest::Method;
use url::Url;

use super::endpoint::SearchApi;
use super::operators::{country, defuse, with_sites};
use crate::web::dates;
use crate::web::extract::html::{Node, Scripts, parse};
use crate::web::extract::in_background;
use crate::web::urls::{absolute, is_within};
use crate::web::{
    SearchOption, SearchProvider, SearchQuery, SearchResult, SearchResults, WebError, WebErrorKind,
};

const SITE: &str = "https://html.duckduckgo.com";
const MAX_QUERY_CHARS: usize = 499;
/// DuckDuckGo's regions, each a country and its main language.
const REGIONS: &str = "ar-es at-de au-en be-nl br-pt ca-en ch-de cl-es cn-zh cz-cs de-de dk-da es-es fi-fi \
    fr-fr gr-el hk-tzh hu-hu id-en ie-en in-en it-it jp-jp kr-kr mx-es my-en nl-nl no-no nz-en ph-en pl-pl \
    pt-pt ro-ro ru-ru se-sv sg-en tr-tr tw-tzh ua-uk uk-en us-en za-en";

/// Searches [DuckDuckGo](https://duckduckgo.com), with no key. It has no API, and may block a
/// program that searches often.
#[derive(Clone, Debug)]
#[must_use]
pub struct DuckDuckGo {
    endpoint: SearchApi,
}

impl Default for DuckDuckGo {
    fn default() -> Self {
        Self::new()
    }
}

impl DuckDuckGo {
    /// A provider for the public site.
    pub fn new() -> Self {
        Self { endpoint: SearchApi::new("DuckDuckGo", SITE) }
    }

    endpoint_setter!(with_base_url);
    endpoint_setter!(with_timeout);
}

impl SearchProvider for DuckDuckGo {
    async fn search(&self, query: &SearchQuery) -> Result<SearchResults, WebError> {
        // A leading `!` redirects to another site, and a backslash to the first result.
        let text = with_sites(&defuse(&query.query, &['!', '\\']), query);
        if text.chars().count() > MAX_QUERY_CHARS {
            let message =
                format!("DuckDuckGo takes {MAX_QUERY_CHARS} characters at most, with the domains.");
            return Err(WebErrorKind::InvalidQuery.because(message));
        }
        let (region, dates) = (region(query), dates(query));
        let period = dates.as_deref().or(query.time_range.map(|range| &range.name()[..1]));
        let form = [
            ("q", text.as_str()),
            ("b", ""),
            ("kl", region.unwrap_or("wt-wt")),
            ("df", period.unwrap_or("")),
        ];
        let reply =
            self.endpoint.send(Method::POST, "/html/", |request| request.form(&form)).await?;
        match reply.status {
            200 => {}
            status @ (202 | 403 | 418) => return Err(blocked().with_status(status)),
            _ => return Err(reply.failure()),
        }
        let mut found = SearchResults::new(in_background(move || results(&reply.text)).await?);
        if region.is_none() && country(query).is_some() {
            found
                .notices
                .push("`country_code` had no effect: DuckDuckGo has no such region.".into());
        }
        if dates.is_some() {
            found.notices.push(
                "DuckDuckGo was given the dates, but its results carry none to check.".into(),
            );
        }
        Ok(found)
    }

    fn supports(&self, option: SearchOption) -> bool {
        matches!(option, SearchOption::CountryCode | SearchOption::Dates | SearchOption::TimeRange)
    }
}

fn region(query: &SearchQuery) -> Option<&'static str> {
    let country = country(query)?.replace("gb", "uk");
    REGIONS.split_whitespace().find(|region| region.starts_with(&country))
}

fn dates(query: &SearchQuery) -> Option<String> {
    query.start_date.as_ref().or(query.end_date.as_ref())?;
    let start =
        query.start_date.clone().max(query.time_range.map(|range| range.start().to_string()));
    let end = query.end_date.clone().unwrap_or_else(|| dates::days_ago(0).to_string());
    Some(format!("{}..{end}", start.as_deref().unwrap_or("1990-01-01")))
}

fn blocked() -> WebError {
    WebErrorKind::Blocked
        .because("DuckDuckGo took the search for a robot's and blocked it. Try again later.")
}

fn has_class(node: Node, class: &str) -> bool {
    node.classes().any(|name| name == class)
}

fn results(html: &str) -> Result<Vec<SearchResult>, WebError> {
    let tree = parse(html, Scripts::Off)?;
    let nodes = || tree.document().descendants();
    let is_challenge = |node: Node| {
        node.attribute("id") == Some("challenge-form")
            || node.classes().any(|class| class.starts_with("anomaly-modal"))
    };
    if nodes().any(is_challenge) {
        return Err(blocked());
    }
    let entries =
        nodes().filter(|&node| has_class(node, "web-result") && !has_class(node, "result--ad"));
    let results: Vec<_> = entries.filter_map(result).collect();
    if results.is_empty()
        && !nodes().any(|node| node.classes().any(|class| class.contains("no-result")))
    {
        let message = "DuckDuckGo's page has neither results nor a word that there are none. Its layout may have changed.";
        return Err(WebErrorKind::Provider.because(message));
    }
    Ok(results)
}

fn result(entry: Node) -> Option<SearchResult> {
    let part = |class| entry.descendants().find(|&node| has_class(node, class));
    let link = part("result__a")?;
    let mut result = SearchResult::new(link.line(), destination(link.attribute("href")?)?);
    result.description = part("result__snippet").map(Node::line);
    Some(result)
}

/// Where a result's link leads, which may be through DuckDuckGo. `None` for an advertisement.
fn destination(href: &str) -> Option<String> {
    let is_own = |url: &Url, path| {
        url.path() == path && is_within(url.host_str().unwrap_or(""), "duckduckgo.com")
    };
    let mut url = absolute(&Url::parse(SITE).ok()?, href)?;
    if is_own(&url, "/l/") {
        url = absolute(&url, &url.query_pairs().find(|(key, _)| key == "uddg")?.1)?;
    }
    (!is_own(&url, "/y.js")).then(|| url.into())
}
