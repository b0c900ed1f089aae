//! Parses a document's JSON or YAML, so that one odd value does not cost all of it.

use std::fmt;

use serde::de::{Deserialize, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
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
    let first = read_yaml(text, &Value::Null)?;
    // As a number, `2.10` or `+1` has lost its spelling, and a `type` may follow its `enum`.
    if has_unquoted_text(&first) { read_yaml(text, &first) } else { Ok(first) }
}

fn read_yaml(text: &str, earlier: &Value) -> Result<Value, String> {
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
    let reading = Reading { earlier, is_text: false };
    serde_saphyr::with_deserializer_from_str_with_options(text, options, |it| {
        reading.deserialize(it)
    })
    .map_err(|error| format!("invalid YAML: {error}"))
}

/// Whether `key` holds values of `schema`, and those are strings or lists of strings.
fn holds_text(schema: &Value, key: &str) -> bool {
    let is_string = |kind: &Value| match kind {
        Value::Array(kinds) => {
            kinds.iter().all(|it| it == "string" || it == "null" || it.is_null())
        }
        kind => kind == "string",
    };
    matches!(key, "enum" | "const" | "default" | "example")
        && [schema, &schema["items"]].iter().any(|it| is_string(&it["type"]))
}

fn is_unquoted(value: &Value) -> bool {
    value.is_number() || value.is_boolean()
}

fn has_unquoted_text(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_unquoted_text),
        Value::Object(fields) => fields.iter().any(|(key, field)| {
            let values = field.as_array().map_or(std::slice::from_ref(field), Vec::as_slice);
            holds_text(value, key) && values.iter().any(is_unquoted) || has_unquoted_text(field)
        }),
        _ => false,
    }
}

/// Reads a value. A whole number beyond 64 bits becomes a float, as it does when read from JSON.
#[derive(Clone, Copy)]
struct Reading<'a> {
    /// What an earlier reading found in this place, or null.
    earlier: &'a Value,
    /// Whether a scalar is to stay as it is written.
    is_text: bool,
}

impl<'de> DeserializeSeed<'de> for Reading<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        match self.is_text && is_unquoted(self.earlier) {
            true => String::deserialize(deserializer).map(Value::from),
            false => deserializer.deserialize_any(self),
        }
    }
}

macro_rules! scalars {
    ($($visit:ident: $kind:ty),*) => {
        $(fn $visit<E>(self, value: $kind) -> Result<Value, E> {
            Ok(value.into())
        })*
    };
}

impl<'de> Visitor<'de> for Reading<'_> {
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
        while let Some(item) =
            items.next_element_seed(Self { earlier: &self.earlier[list.len()], ..self })?
        {
            list.push(item);
        }
        Ok(list.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let mut object = Map::new();
        while let Some(key) = entries.next_key::<Option<String>>()? {
            let key = key.unwrap_or_else(|| "null".into());
            let field =
                Self { earlier: &self.earlier[&key], is_text: holds_text(self.earlier, &key) };
            object.insert(key, entries.next_value_seed(field)?);
        }
        Ok(object.into())
    }
}
