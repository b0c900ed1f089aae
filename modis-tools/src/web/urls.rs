//! URLs as models and pages write them.

use url::Url;

use super::{WebError, WebErrorKind};
use crate::io::net::is_web;
use crate::io::text::first_chars;

const MAX_URL_BYTES: usize = 4096;

/// A URL that may be fetched. One without a scheme, such as `example.com/a`, is https.
pub(crate) fn parse_url(text: &str) -> Result<Url, WebError> {
    let text = text.trim();
    if text.len() > MAX_URL_BYTES {
        return Err(invalid(format!("The URL is longer than {MAX_URL_BYTES} bytes.")));
    }
    let parsed = match starts_with_host(text) {
        true => Url::parse(&format!("https://{text}")),
        false => Url::parse(text),
    };
    let not_a_url = |why| invalid(format!("`{}` is not a URL: {why}.", first_chars(text, 200)));
    let url = parsed.map_err(not_a_url)?;
    if !is_web(&url) {
        return Err(invalid(format!("Only http and https can be read, not `{}:`.", url.scheme())));
    }
    if !url.username().is_empty() || url.password().is_some() {
        return Err(invalid("A URL may not hold a user name or password.".into()));
    }
    Ok(url)
}

fn invalid(message: String) -> WebError {
    WebErrorKind::InvalidUrl.because(message)
}

fn starts_with_host(text: &str) -> bool {
    let authority = text.split(['/', '?', '#']).next().unwrap_or(text);
    let (host, port) = authority.split_once(':').unwrap_or((authority, "443"));
    (host.contains('.') || host == "localhost")
        && !host.starts_with('.')
        && port.parse::<u16>().is_ok()
}

/// Where a reference on the page at `base` leads, if to an http or https URL.
pub(super) fn absolute(base: &Url, reference: &str) -> Option<Url> {
    if reference.len() > MAX_URL_BYTES {
        return None;
    }
    base.join(reference).ok().filter(|url| is_web(url) && url.as_str().len() <= MAX_URL_BYTES)
}

/// The spelling that all URLs of one page share: no fragment and no tracking parameters.
pub(crate) fn canonical(text: &str) -> String {
    let Ok(mut url) = parse_url(text) else { return text.to_owned() };
    url.set_fragment(None);
    let tracks =
        |pair: &&str| ["utm_", "gclid=", "fbclid="].iter().any(|key| pair.starts_with(key));
    let kept: Vec<_> = url.query().unwrap_or("").split('&').filter(|pair| !tracks(pair)).collect();
    let query = kept.join("&");
    url.set_query(Some(query.as_str()).filter(|query| !query.is_empty()));
    url.into()
}

/// Whether `host` is `domain` or lies under it.
pub(super) fn is_within(host: &str, domain: &str) -> bool {
    let rest = host.trim_end_matches('.').strip_suffix(domain);
    rest.is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}
