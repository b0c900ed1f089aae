//! The headers of a reply that a model needs: to page, and to find what it has created.

use reqwest::header::HeaderMap;
use serde_json::{Map, Value};

use crate::io::net::Secrets;

/// The most characters of one header's values.
const MAX_CHARS: usize = 4096;

/// Documents declare these too, but they hold credentials or speak to a browser or a proxy.
const UNSHOWN: &[&str] = &[
    "authorization",
    "cache-control",
    "connection",
    "content-encoding",
    "content-length",
    "content-security-policy",
    "content-type",
    "date",
    "server",
    "set-cookie",
    "strict-transport-security",
    "transfer-encoding",
    "vary",
    "x-content-type-options",
    "x-frame-options",
];

/// Each under the name that the document gives it.
pub(super) struct Shown(Vec<(String, String)>);

impl Shown {
    pub(super) fn of(headers: &HeaderMap, declared: &[String], secrets: &Secrets) -> Self {
        let mut shown = Self(Vec::new());
        for name in ["Location", "Link"].into_iter().chain(declared.iter().map(String::as_str)) {
            let lower = name.to_ascii_lowercase();
            let values = headers.get_all(&lower).iter();
            let values: Vec<_> =
                values.map(|value| String::from_utf8_lossy(value.as_bytes())).collect();
            let is_wanted = !UNSHOWN.contains(&lower.as_str())
                && !lower.starts_with("access-control-")
                && !shown.0.iter().any(|(own, _)| own.eq_ignore_ascii_case(name));
            if is_wanted && !values.is_empty() {
                shown.0.push((name.to_owned(), secrets.quote(&values.join(", "), MAX_CHARS)));
            }
        }
        shown
    }

    /// Adds a line for each, after a blank one. One that `text` quotes already is left out.
    pub(super) fn append_to(&self, text: &mut String) {
        let lines = self.0.iter().map(|(name, value)| format!("{name}: {value}"));
        let lines: Vec<_> = lines.filter(|line| !text.contains(line)).collect();
        if !lines.is_empty() {
            text.extend(["\n\n", &lines.join("\n")]);
        }
    }

    /// An object with the names in lower case, unless there are none.
    pub(super) fn to_value(&self) -> Option<Value> {
        let entries =
            self.0.iter().map(|(name, value)| (name.to_ascii_lowercase(), value.as_str().into()));
        (!self.0.is_empty()).then(|| entries.collect::<Map<_, _>>().into())
    }
}
