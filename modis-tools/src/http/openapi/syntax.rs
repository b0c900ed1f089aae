//! Parses a document's JSON or YAML, so that one odd value does not cost all of it.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};
use serde_saphyr::options::NonFiniteFloatPolicy;

/// The most YAML values. The parser's own default is too low for the largest real APIs.
const MAX_NODES: usize = 8_000_000;

pub(super) fn parse(text: &str) -> Result<Value, String> {
    let text = text.trim_start_matches('\u{feff}');
    match text.trim_start().chars().next() {
        None => Err("it is empty".into()),
        Some('<') => Err("it is HTML or XML, not JSON or YAML".into()),
        // A comment above JSON is better reported as JSON's fault than as YAML's.
        Some('{' | '/') => serde_json::from_str(text).or_else(|error| {
            // .NET rounds the largest float up when it writes a bound. JSON is YAML too.
            match error.to_string().starts_with("number out of range") {
                true => parse_yaml(text),
                false => Err(format!("invalid JSON: {error}")),
            }
        }),
        _ => parse_yaml(text),
    }
}

/// Reads YAML 1.2, as OpenAPI asks: `NO`, `007` and `1_000` in an enum stay text.
fn parse_yaml(text: &str) -> Result<Value, String> {
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            max_nodes: MAX_NODES,
            max_events: 2 * MAX_NODES,
            enforce_alias_anchor_ratio: false,
        },
        // As in JSON. One slip in an example would otherwise cost the whole document.
        duplicate_keys: serde_saphyr::DuplicateKeyPolicy::LastWins,
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        allow_numeric_underscores: false,
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
        emit_comments: false,
        with_snippet: false,
    };
    let parsed = serde_saphyr::from_str_with_options(text, options);
    parsed.map(|Rounded(value)| value).map_err(|error| format!("invalid YAML: {error}"))
}

/// A value in which a whole number beyond 64 bits is a float, as it is when read from JSON.
struct Rounded(Value);

impl<'de> Deserialize<'de> for Rounded {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Rounding).map(Self)
    }
}

struct Rounding;

macro_rules! scalars {
    ($($visit:ident: $kind:ty),*) => {
        $(fn $visit<E>(self, value: $kind) -> Result<Value, E> {
            Ok(value.into())
        })*
    };
}

impl<'de> Visitor<'de> for Rounding {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value that JSON can hold")
    }

    scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_i128<E>(self, value: i128) -> Result<Value, E> {
        Ok((value as f64).into())
    }

    fn visit_u128<E>(self, value: u128) -> Result<Value, E> {
        Ok((value as f64).into())
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        let mut list = Vec::new();
        while let Some(Rounded(item)) = items.next_element()? {
            list.push(item);
        }
        Ok(list.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let mut object = Map::new();
        while let Some((key, Rounded(value))) = entries.next_entry::<Option<String>, _>()? {
            object.insert(key.unwrap_or_else(|| "null".into()), value);
        }
        Ok(object.into())
    }
}
