//! Sources as a query names them, and whether a URL belongs to one.

use url::Url;

use crate::web::parse_url;
use crate::web::urls::is_within;

#[derive(Debug)]
pub(super) enum Source {
    /// A domain with all under it, and perhaps only one of its folders.
    Site { domain: String, path: String },
    /// `provider/dataset`, which only its provider can tell.
    Dataset,
}

impl Source {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let is_name = |name: &str| {
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
        };
        if text.split_once('/').is_some_and(|(provider, name)| is_name(provider) && is_name(name)) {
            return Some(Self::Dataset);
        }
        // `.gov` and `*.gov` name a whole top-level domain.
        let url = match text.trim_start_matches('*').strip_prefix('.') {
            Some(domain) => parse_url(&format!("https://{domain}")),
            None => parse_url(text),
        };
        let url = url.ok().filter(|_| !text.contains(char::is_whitespace))?;
        let host = url.host_str()?.trim_end_matches('.');
        let domain = host.strip_prefix("www.").unwrap_or(host).to_owned();
        Some(Self::Site { domain, path: url.path().trim_end_matches('/').to_owned() })
    }

    pub(super) fn is_dataset(text: &str) -> bool {
        matches!(Self::parse(text), Some(Self::Dataset))
    }

    pub(super) fn covers(&self, url: &Url) -> bool {
        let Self::Site { domain, path } = self else { return false };
        let rest = url.path().strip_prefix(path.as_str());
        is_within(url.host_str().unwrap_or(""), domain)
            && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }
}

/// Lists of allowed and blocked sources. Blocking wins.
pub(crate) struct SourceFilter {
    /// `None` allows all.
    allowed: Option<Vec<Source>>,
    blocked: Vec<Source>,
}

impl SourceFilter {
    pub(crate) fn new(allowed: &[String], blocked: &[String]) -> Self {
        let parse =
            |sources: &[String]| sources.iter().filter_map(|text| Source::parse(text)).collect();
        // A dataset's results can have any URL.
        let is_open = allowed.is_empty() || allowed.iter().any(|text| Source::is_dataset(text));
        Self { allowed: (!is_open).then(|| parse(allowed)), blocked: parse(blocked) }
    }

    /// Whether `text` is a domain or a URL. A filter passes over anything else.
    #[cfg(feature = "research")]
    pub(crate) fn is_site(text: &str) -> bool {
        matches!(Source::parse(text), Some(Source::Site { .. }))
    }

    pub(crate) fn admits(&self, url: &str) -> bool {
        let url = Url::parse(url).ok();
        let is_in = |sources: &Vec<Source>| {
            url.as_ref().is_some_and(|url| sources.iter().any(|source| source.covers(url)))
        };
        self.allowed.as_ref().is_none_or(is_in) && !is_in(&self.blocked)
    }
}
