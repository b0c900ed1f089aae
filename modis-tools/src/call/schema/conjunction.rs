//! All the schemas that apply to one value, with `$ref` and `allOf` followed.

use serde_json::{Map, Value};

use super::count::Count;
use super::number::{Number, Range};
use super::types::Types;

pub(super) type Schema = Map<String, Value>;

/// Each new one is compared with those before it, so a long chain of references would be quadratic.
const MAX_SCHEMAS: usize = 2_000;

#[derive(Clone, Default)]
pub(super) struct Conjunction<'a> {
    pub(super) schemas: Vec<&'a Schema>,
    /// The unions of which a branch is already among `schemas`.
    pub(super) decided: Vec<&'a Value>,
    /// Whether one of the schemas is `false`.
    pub(super) impossible: bool,
}

impl<'a> Conjunction<'a> {
    pub(super) fn add(&mut self, schema: &'a Value, root: &'a Value) -> Result<(), String> {
        let mut waiting = vec![schema];
        while let Some(next) = waiting.pop() {
            match next {
                Value::Bool(allowed) => self.impossible |= !allowed,
                Value::Object(schema) if self.schemas.iter().any(|s| std::ptr::eq(*s, schema)) => {}
                Value::Object(_) if self.schemas.len() == MAX_SCHEMAS => {
                    return Err(format!("over {MAX_SCHEMAS} schemas apply to one value"));
                }
                Value::Object(schema) => {
                    self.schemas.push(schema);
                    waiting.extend(list(schema, "allOf").iter().rev());
                    if let Some(Value::String(reference)) = schema.get("$ref") {
                        waiting.push(resolve(reference, root)?);
                    }
                }
                other => return Err(format!("expected a schema, found {other}")),
            }
        }
        Ok(())
    }

    /// The same for equal conjunctions, which is how a recursive schema finds its own rule.
    pub(super) fn identity(&self) -> Vec<usize> {
        let schemas = self.schemas.iter().map(|schema| std::ptr::from_ref(*schema).addr());
        let unions = self.decided.iter().map(|union| std::ptr::from_ref(*union).addr());
        let mut addresses: Vec<_> = schemas.chain(unions).collect();
        addresses.sort_unstable();
        addresses
    }

    /// A union that no branch has been taken from, and whether it is a `oneOf`.
    pub(super) fn open_union(&self) -> Option<(&'a Value, bool)> {
        let any_of = self.each("anyOf").map(|union| (union, false));
        let mut unions = self.each("oneOf").map(|union| (union, true)).chain(any_of);
        unions.find(|(union, _)| !self.decided.iter().any(|done| std::ptr::eq(*done, *union)))
    }

    pub(super) fn each(&self, keyword: &'static str) -> impl Iterator<Item = &'a Value> {
        self.schemas.iter().filter_map(move |schema| schema.get(keyword))
    }

    /// OpenAPI 3.0's way to allow null.
    fn is_nullable(&self) -> bool {
        self.each("nullable").any(|nullable| nullable == true)
    }

    pub(super) fn types(&self) -> Result<Types, String> {
        self.each("type").try_fold(Types::ALL, |types, named| {
            let names = named.as_array().map_or(std::slice::from_ref(named), Vec::as_slice);
            let mut allowed = if self.is_nullable() { Types::NULL } else { Types::NONE };
            for name in names {
                let known = name.as_str().and_then(Types::named);
                allowed =
                    allowed | known.ok_or_else(|| format!("{name} is not a JSON Schema type"))?;
            }
            Ok(types & allowed)
        })
    }

    pub(super) fn values(&self) -> Option<Vec<Value>> {
        let lists = self.each("enum").filter_map(|list| list.as_array().cloned());
        let constants = self.each("const").map(|constant| vec![constant.clone()]);
        let mut values = lists
            .chain(constants)
            .reduce(|a, b| a.into_iter().filter(|v| b.contains(v)).collect())?;
        if self.is_nullable() && !values.contains(&Value::Null) {
            values.push(Value::Null);
        }
        Some(values)
    }

    pub(super) fn range(&self) -> Result<Range, String> {
        let mut range = Range::default();
        for schema in &self.schemas {
            let narrowings = [
                ("minimum", "exclusiveMinimum", Range::raise_min as fn(&mut Range, Number, bool)),
                ("maximum", "exclusiveMaximum", Range::lower_max),
            ];
            for (inclusive, exclusive, narrow) in narrowings {
                // In draft 4 the exclusive keyword is a switch on the inclusive one.
                let switch = schema.get(exclusive).and_then(Value::as_bool);
                if let Some(limit) = number(schema, inclusive)? {
                    narrow(&mut range, limit, switch == Some(true));
                }
                if switch.is_none()
                    && let Some(limit) = number(schema, exclusive)?
                {
                    narrow(&mut range, limit, true);
                }
            }
            range.steps.extend(number(schema, "multipleOf")?);
        }
        self.each("format").filter_map(Value::as_str).for_each(|format| range.fit_format(format));
        Ok(range)
    }

    pub(super) fn count(&self, min: &str, max: &str) -> Result<Count, String> {
        let size = |number| match number {
            Number::Integer(integer) => usize::try_from(integer.max(0)).unwrap_or(usize::MAX),
            Number::Float(float) => float as usize,
        };
        self.schemas.iter().try_fold(Count::default(), |count, schema| {
            Ok(Count {
                min: number(schema, min)?.map_or(count.min, |min| count.min.max(size(min))),
                max: number(schema, max)?.map_or(count.max, |max| count.max.min(size(max))),
            })
        })
    }
}

pub(super) fn list<'a>(schema: &'a Schema, keyword: &str) -> &'a [Value] {
    schema.get(keyword).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

fn number(schema: &Schema, keyword: &str) -> Result<Option<Number>, String> {
    let read =
        |value| Number::of(value).ok_or(format!("`{keyword}` must be a number, not {value}"));
    schema.get(keyword).filter(|value| !value.is_null()).map(read).transpose()
}

pub(crate) fn resolve<'a>(reference: &str, root: &'a Value) -> Result<&'a Value, String> {
    let own_id = root.get("$id").and_then(Value::as_str).unwrap_or_default();
    let Some(fragment) = reference.strip_prefix(own_id).unwrap_or(reference).strip_prefix('#')
    else {
        return Err(format!("`$ref` {reference:?} leaves the schema, and nothing is ever fetched"));
    };
    let definitions =
        ["$defs", "definitions"].into_iter().filter_map(|key| root.get(key)?.as_object());
    root.pointer(&percent_decoded(fragment))
        .or_else(|| definitions.flat_map(Map::values).find(|schema| schema["$anchor"] == fragment))
        .ok_or_else(|| format!("`$ref` {reference:?} points at nothing"))
}

fn percent_decoded(text: &str) -> String {
    let mut pieces = text.split('%');
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces {
        match piece.get(..2).and_then(|hex| u8::from_str_radix(hex, 16).ok()) {
            Some(byte) => bytes.extend([byte].iter().chain(&piece.as_bytes()[2..])),
            None => bytes.extend(b"%".iter().chain(piece.as_bytes())),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
