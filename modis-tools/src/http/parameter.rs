//! Writes an argument as text in a path, query, header or cookie, in any of OpenAPI's styles.

use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

/// Everything but RFC 3986's unreserved characters.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
/// What RFC 6265 keeps out of a cookie's value.
const NOT_IN_COOKIE: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b',').add(b';').add(b'\\');

/// Where in a request an argument goes, and how it is written there.
#[derive(Clone, Debug)]
pub(super) struct Parameter {
    /// What the model calls it.
    pub(super) argument: String,
    /// What the server calls it.
    pub(super) name: String,
    pub(super) place: Place,
    pub(super) style: Style,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Place {
    Path,
    Query,
    Header,
    Cookie,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Style {
    /// Where no style is stated: a list repeats the name, and an object is JSON.
    #[default]
    Plain,
    /// `a,b`, or `id=a,b` in a query. `delimiter` is already percent-encoded.
    Joined { delimiter: &'static str },
    /// `a,b` and `x=1,y=2`, or `id=a&id=b` and `x=1&y=2` in a query.
    Exploded,
    /// `.a,b`, or exploded `.a.b`.
    Label { explode: bool },
    /// `;id=a,b`, or exploded `;id=a;id=b`.
    Matrix { explode: bool },
    /// `id[x]=1&id[y]=2`.
    DeepObject,
    /// `id[x]=1` and `id[]=a&id[]=b`.
    Brackets,
    /// The value as JSON text.
    Json,
}

/// Names and values, both percent-encoded.
pub(super) type Pairs = Vec<(String, String)>;

impl Style {
    pub(super) const COMMAS: Self = Self::Joined { delimiter: "," };

    /// The value as part of a path.
    pub(super) fn in_path(self, name: &str, value: &Value) -> String {
        match self {
            Self::Label { explode: true } => format!(".{}", pieces(value, "=", encode).join(".")),
            Self::Label { explode: false } => format!(".{}", Self::COMMAS.in_path(name, value)),
            Self::Matrix { explode } => {
                let pairs = if explode { Self::Exploded } else { Self::COMMAS }.pairs(name, value);
                pairs.iter().map(|(name, value)| format!(";{name}={value}")).collect()
            }
            _ => self.unnamed(value, encode),
        }
    }

    /// The value as a header's.
    pub(super) fn in_header(self, value: &Value) -> String {
        self.unnamed(value, str::to_owned)
    }

    /// The value as a cookie's. Many servers do not decode cookies, so no more is encoded than
    /// must be, and a base64 value arrives as it is.
    pub(super) fn in_cookie(self, value: &Value) -> String {
        self.unnamed(value, |text| utf8_percent_encode(text, NOT_IN_COOKIE).to_string())
    }

    fn unnamed(self, value: &Value, escape: fn(&str) -> String) -> String {
        match self {
            Self::Json => escape(&value.to_string()),
            Self::Plain if value.is_object() => escape(&value.to_string()),
            Self::Exploded => pieces(value, "=", escape).join(","),
            _ => pieces(value, ",", escape).join(","),
        }
    }

    /// The value as entries of a query or a form. Null and an empty list give none.
    pub(super) fn pairs(self, name: &str, value: &Value) -> Pairs {
        let pair = |name: &str, value: &Value| (encode(name), encode(&text(value)));
        match (self, value) {
            (_, Value::Null) => Vec::new(),
            (Self::Json, _) => vec![(encode(name), encode(&value.to_string()))],
            (_, Value::Array(items)) if items.is_empty() => Vec::new(),
            (Self::Joined { delimiter }, _) => {
                vec![(encode(name), pieces(value, delimiter, encode).join(delimiter))]
            }
            (Self::DeepObject | Self::Brackets, Value::Object(fields)) => fields
                .iter()
                .flat_map(|(key, field)| self.pairs(&format!("{name}[{key}]"), field))
                .collect(),
            (Self::Brackets, Value::Array(items)) => {
                let name = format!("{}[]", name.trim_end_matches("[]"));
                items.iter().flat_map(|item| self.pairs(&name, item)).collect()
            }
            (Self::DeepObject, Value::Array(items)) => (0..)
                .zip(items)
                .flat_map(|(index, item)| self.pairs(&format!("{name}[{index}]"), item))
                .collect(),
            (Self::Exploded, Value::Object(fields)) => {
                fields.iter().flat_map(|(key, field)| Self::Plain.pairs(key, field)).collect()
            }
            (_, Value::Array(items)) => items.iter().map(|item| pair(name, item)).collect(),
            _ => vec![pair(name, value)],
        }
    }
}

/// A list's items, an object's entries with `between` inside each, or else the one value.
fn pieces(value: &Value, between: &str, escape: fn(&str) -> String) -> Vec<String> {
    let entry = |(key, field): (&String, _)| [escape(key), escape(&text(field))].join(between);
    match value {
        Value::Array(items) => items.iter().map(|item| escape(&text(item))).collect(),
        Value::Object(fields) => fields.iter().map(entry).collect(),
        scalar => vec![escape(&text(scalar))],
    }
}

/// A string as it is, and anything else as JSON.
pub(super) fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

pub(super) fn encode(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

pub(super) fn join(pairs: &[(String, String)], separator: &str) -> String {
    let entries: Vec<_> = pairs.iter().map(|(name, value)| format!("{name}={value}")).collect();
    entries.join(separator)
}
