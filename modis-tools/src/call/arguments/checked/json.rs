//! JSON as it was sent: numbers keep their digits, and objects their order and repeated keys.

use std::fmt;
use std::rc::Rc;

use serde_json::Value;

use crate::call::schema::{Number, Types};

/// Cheap to clone, so trying a union's variants copies nothing.
#[derive(Clone, Debug)]
pub(super) enum Json {
    Null,
    Bool(bool),
    Number(Rc<str>),
    String(Rc<str>),
    Array(Rc<[Json]>),
    Object(Rc<[(Rc<str>, Json)]>),
}

impl Json {
    pub(super) fn kind(&self) -> Types {
        match self {
            Self::Null => Types::NULL,
            Self::Bool(_) => Types::BOOLEAN,
            Self::Number(digits) if digits.contains(['.', 'e', 'E']) => Types::DECIMAL,
            Self::Number(_) => Types::INTEGER,
            Self::String(_) => Types::STRING,
            Self::Array(_) => Types::ARRAY,
            Self::Object(_) => Types::OBJECT,
        }
    }

    /// Tells this string or container from every other one that is alive.
    pub(super) fn address(&self) -> Option<usize> {
        match self {
            Self::String(text) => Some(Rc::as_ptr(text).addr()),
            Self::Array(items) => Some(Rc::as_ptr(items).addr()),
            Self::Object(fields) => Some(Rc::as_ptr(fields).addr()),
            _ => None,
        }
    }

    /// The same text for values that mean the same, whatever their key order or number spelling.
    pub(super) fn fingerprint(&self) -> String {
        self.normalized().to_string()
    }

    fn normalized(&self) -> Self {
        match self {
            Self::Number(digits) => Self::Number(match whole_digits(digits) {
                Some(whole) => whole.into(),
                None if digits.contains(['e', 'E']) => digits.clone(),
                None => digits.trim_end_matches('0').into(),
            }),
            Self::Array(items) => Self::Array(items.iter().map(Self::normalized).collect()),
            Self::Object(fields) => {
                let mut fields: Vec<_> =
                    fields.iter().map(|(k, v)| (k.clone(), v.normalized())).collect();
                fields.sort_by(|(a, _), (b, _)| a.cmp(b));
                Self::Object(fields.into())
            }
            other => other.clone(),
        }
    }

    /// Whether this is a value that a schema lists.
    pub(super) fn equals(&self, listed: &Value) -> bool {
        match (self, listed) {
            (Self::Null, Value::Null) => true,
            (Self::Bool(sent), Value::Bool(listed)) => sent == listed,
            (Self::Number(sent), Value::Number(_)) => Number::parse(sent) == Number::of(listed),
            (Self::String(sent), Value::String(listed)) => **sent == **listed,
            (Self::Array(_), Value::Array(_)) | (Self::Object(_), Value::Object(_)) => {
                self.fingerprint() == Self::from(listed).fingerprint()
            }
            _ => false,
        }
    }
}

/// A JSON number written as an integer, if it is exactly one: `5.0` and `5e0` give `5`.
pub(super) fn whole_digits(number: &str) -> Option<String> {
    /// The most zeros that an exponent may add: no Rust integer is longer.
    const MAX_ZEROS: usize = 39;

    let (sign, unsigned) = number.split_at(usize::from(number.starts_with('-')));
    let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let all = format!("{whole}{fraction}");
    let significant = all.trim_end_matches('0');
    if significant.is_empty() {
        return Some("0".to_owned());
    }
    let point = whole.len().checked_add_signed(exponent.parse().ok()?)?;
    let zeros =
        point.checked_sub(significant.len()).filter(|zeros| *zeros <= MAX_ZEROS.max(all.len()))?;
    Some(format!("{sign}{}{}", significant.trim_start_matches('0'), "0".repeat(zeros)))
}

impl From<&Value> for Json {
    fn from(value: &Value) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Bool(truth) => Self::Bool(*truth),
            Value::Number(number) => Self::Number(number.to_string().into()),
            Value::String(text) => Self::String(text.as_str().into()),
            Value::Array(items) => Self::Array(items.iter().map(Self::from).collect()),
            Value::Object(fields) => Self::Object(
                fields.iter().map(|(key, v)| (key.as_str().into(), v.into())).collect(),
            ),
        }
    }
}

/// Compact, exact JSON.
impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let quoted = |text: &str| serde_json::to_string(text).map_err(|_| fmt::Error);
        let comma = |index| if index == 0 { "" } else { "," };
        match self {
            Self::Null => f.write_str("null"),
            Self::Bool(truth) => write!(f, "{truth}"),
            Self::Number(digits) => f.write_str(digits),
            Self::String(text) => f.write_str(&quoted(text)?),
            Self::Array(items) => {
                f.write_str("[")?;
                for (index, item) in items.iter().enumerate() {
                    write!(f, "{}{item}", comma(index))?;
                }
                f.write_str("]")
            }
            Self::Object(fields) => {
                f.write_str("{")?;
                for (index, (key, value)) in fields.iter().enumerate() {
                    write!(f, "{}{}:{value}", comma(index), quoted(key)?)?;
                }
                f.write_str("}")
            }
        }
    }
}
