//! All the schemas that apply to one value, with `$ref` and `allOf` followed.

use serde_json::{Map, Value};

use super::count::Count;
use super::number::{Number, Range};
use super::references::{is_of_old_draft, resolve};
use super::types::Types;

pub(super) type Schema = Map<String, Value>;

/// Each new one is compared with those before it, so a long chain of references would be quadratic.
const MAX_SCHEMAS: usize = 2_000;

#[derive(Clone, Default)]
pub(super) struct Conjunction<'a> {
    pub(super) schemas: Vec<&'a Schema>,
    /// Those of which only the `$ref` counts, as it did up to draft 7.
    overridden: Vec<&'a Schema>,
    /// The unions of which a branch is already among `schemas`.
    pub(super) decided: Vec<&'a Value>,
    /// Whether one of the schemas is `false`.
    pub(super) impossible: bool,
}

impl<'a> Conjunction<'a> {
    pub(super) fn add(&mut self, schema: &'a Value, root: &'a Value) -> Result<(), String> {
        self.add_all(vec![schema], root)
    }

    pub(super) fn add_object(&mut self, schema: &'a Schema, root: &'a Value) -> Result<(), String> {
        let mut waiting = Vec::new();
        self.take(schema, root, &mut waiting)?;
        self.add_all(waiting, root)
    }

    fn add_all(&mut self, mut waiting: Vec<&'a Value>, root: &'a Value) -> Result<(), String> {
        while let Some(next) = waiting.pop() {
            match next {
                Value::Bool(allowed) => self.impossible |= !allowed,
                Value::Object(schema) if self.has(schema) => {}
                Value::Object(schema) => self.take(schema, root, &mut waiting)?,
                other => return Err(format!("expected a schema, found {other}")),
            }
        }
        Ok(())
    }

    fn take(
        &mut self,
        schema: &'a Schema,
        root: &'a Value,
        waiting: &mut Vec<&'a Value>,
    ) -> Result<(), String> {
        if self.schemas.len() + self.overridden.len() == MAX_SCHEMAS {
            return Err(format!("over {MAX_SCHEMAS} schemas apply to one value"));
        }
        let reference = schema.get("$ref").and_then(Value::as_str);
        // Properties beside it stay, or their keys would be refused as unknown.
        let is_meant = || ["properties", "nullable"].iter().any(|key| schema.contains_key(*key));
        if reference.is_some() && is_of_old_draft(root) && !is_meant() {
            self.overridden.push(schema);
        } else {
            self.schemas.push(schema);
            self.impossible |= schema.get("not").is_some_and(allows_anything);
            waiting.extend(list(schema, "allOf").iter().rev());
        }
        waiting.extend(reference.map(|reference| resolve(reference, root)).transpose()?);
        Ok(())
    }

    pub(super) fn has(&self, schema: &Schema) -> bool {
        self.schemas.iter().chain(&self.overridden).any(|own| std::ptr::eq(*own, schema))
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

    pub(super) fn excluded(&self) -> Vec<Value> {
        self.each("not").filter_map(exclusions).flatten().cloned().collect()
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

pub(super) fn allows_anything(schema: &Value) -> bool {
    schema == true || schema.as_object().is_some_and(Map::is_empty)
}

/// The scalars that the schema of a `not` lists, if it does no more. schemars writes one for `NonZero`.
pub(super) fn exclusions(negated: &Value) -> Option<&[Value]> {
    let only = negated.as_object().filter(|schema| schema.len() == 1).and_then(|s| s.iter().next());
    let values = match only {
        Some((keyword, value)) if keyword == "const" => std::slice::from_ref(value),
        Some((keyword, Value::Array(values))) if keyword == "enum" => values,
        _ => return allows_anything(negated).then_some(&[]),
    };
    values.iter().all(|value| !value.is_array() && !value.is_object()).then_some(values)
}

fn number(schema: &Schema, keyword: &str) -> Result<Option<Number>, String> {
    let read =
        |value| Number::of(value).ok_or(format!("`{keyword}` must be a number, not {value}"));
    schema.get(keyword).filter(|value| !value.is_null()).map(read).transpose()
}
