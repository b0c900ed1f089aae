//! Writing and reading the values of headers.

#[cfg(any(feature = "agent", feature = "http", feature = "mcp"))]
use reqwest::header::{HeaderName, HeaderValue};

/// A header of the host's, marked so that no log shows it. The error quotes no value.
#[cfg(any(feature = "agent", feature = "http", feature = "mcp"))]
pub(crate) fn secret_header(name: &str, value: &str) -> Result<(HeaderName, HeaderValue), String> {
    // A wrong name is often a whole `Name: value` line.
    let shown = name.trim().split([':', ' ', '=']).next().unwrap_or_default().escape_debug();
    let wrong = |what| format!("the header `{shown}` has an invalid {what}");
    let name = HeaderName::try_from(name.trim()).map_err(|_| wrong("name"))?;
    let mut value = HeaderValue::try_from(value.trim()).map_err(|_| wrong("value"))?;
    value.set_sensitive(true);
    Ok((name, value))
}

/// The names and values in a `Cookie` header.
#[cfg(any(feature = "http", feature = "mcp", feature = "media"))]
pub(crate) fn cookies(header: &str) -> impl Iterator<Item = (&str, &str)> {
    header.split(';').filter_map(|cookie| cookie.trim().split_once('='))
}

/// A media type in lower case, without its parameters.
#[cfg(any(feature = "http", feature = "media"))]
pub(crate) fn essence(media_type: &str) -> String {
    media_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase()
}

/// A name that cannot end its quotes or its line in the headers of a form's part.
#[cfg(any(feature = "http", feature = "media"))]
pub(crate) fn quotable(name: &str) -> String {
    name.replace(|c: char| c.is_control() || c == '"' || c == '\\', "_")
}
