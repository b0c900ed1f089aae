//! Writing and reading the values of headers.

use std::time::{Duration, SystemTime};

use reqwest::header::{HeaderName, HeaderValue};

/// A header of the host's, marked so that no log shows it. The error quotes no value.
pub(crate) fn secret_header(name: &str, value: &str) -> Result<(HeaderName, HeaderValue), String> {
    // A wrong name is often a whole `Name: value` line.
    let shown = name.trim().split([':', ' ', '=']).next().unwrap_or_default().escape_debug();
    let wrong = |what| format!("the header `{shown}` has an invalid {what}");
    let name = HeaderName::try_from(name.trim()).map_err(|_| wrong("name"))?;
    let mut value = HeaderValue::try_from(value.trim()).map_err(|_| wrong("value"))?;
    value.set_sensitive(true);
    Ok((name, value))
}

/// A media type in lower case, without its parameters.
pub(crate) fn essence(media_type: &str) -> String {
    media_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase()
}

/// A name that cannot end its quotes or its line in the headers of a form's part.
pub(crate) fn quotable(name: &str) -> String {
    name.replace(|c: char| c.is_control() || c == '"' || c == '\\', "_")
}

/// How long a server asks us to wait. `header` gives the value of a header by its name.
pub(crate) fn retry_after<'a>(header: impl Fn(&str) -> Option<&'a str>) -> Option<Duration> {
    header("retry-after-ms").and_then(seconds).map(|wait| wait / 1000).or_else(|| {
        let after = header("retry-after")?;
        let date = || httpdate::parse_http_date(after.trim()).ok();
        seconds(after).or_else(|| date()?.duration_since(SystemTime::now()).ok())
    })
}

/// A wait written in seconds, perhaps with a fraction.
pub(crate) fn seconds(number: &str) -> Option<Duration> {
    let seconds = number.trim().parse::<f64>().ok().filter(|seconds| *seconds >= 0.0)?;
    Some(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
}
