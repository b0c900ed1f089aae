//! Rewrites one OpenAPI schema as the JSON Schema of what a request may hold.
//!
//! Only keywords that help a model write a value are kept. Where a document is loose, the outcome
//! allows more, never less: the server checks every request anyway.

use serde_json::{Map, Value, json};

use super::components::Components;
use super::document::{Document, entries, flag, is_set, list, text};
use crate::http::parameter;

const TYPES: &[&str] = &["array", "boolean", "integer", "null", "number", "object", "string"];
const MAX_DEPTH: usize = 64;

/// The most schemas that are searched, by way of `$ref` and `allOf`, for a `readOnly`.
const MAX_PARTS: usize = 64;

pub(super) struct Converter<'a, 'c> {
    components: &'c mut Components<'a>,
    /// The components that were referred to.
    references: Vec<usize>,
    depth: usize,
}

impl<'a, 'c> Converter<'a, 'c> {
    /// The rewritten schema, and the components that it refers to.
    pub(super) fn run(
        components: &'c mut Components<'a>,
        schema: &'a Value,
    ) -> Result<(Value, Vec<usize>), String> {
        let mut converter = Self { components, references: Vec::new(), depth: 0 };
        Ok((converter.schema(schema, schema)?, converter.references))
    }

    /// `whole` is the schema that `schema` is an `allOf` part or a branch of, or else itself.
    fn schema(&mut self, schema: &'a Value, whole: &'a Value) -> Result<Value, String> {
        if self.depth == MAX_DEPTH {
            return Err(format!("a schema is nested over {MAX_DEPTH} levels deep"));
        }
        match schema {
            Value::Null | Value::Bool(true) => return Ok(json!({})),
            Value::Bool(false) => return Ok(false.into()),
            Value::Object(_) => {}
            other => return Err(format!("expected a schema, found {other}")),
        }
        self.depth += 1;
        let mut kept = Map::new();
        for (keyword, value) in entries(schema) {
            let converted = match self.nested(keyword, value, schema, whole)? {
                Some(nested) => Some(nested),
                None => plain(keyword, value, schema),
            };
            kept.extend(converted.map(|value| (keyword.clone(), value)));
        }
        self.depth -= 1;
        Ok(respell(kept, schema))
    }

    /// The keywords that hold or name other schemas.
    fn nested(
        &mut self,
        keyword: &str,
        value: &'a Value,
        schema: &'a Value,
        whole: &'a Value,
    ) -> Result<Option<Value>, String> {
        let document = self.components.document;
        Ok(Some(match (keyword, value) {
            ("$ref", Value::String(reference)) => {
                let id = self.components.id(document.target(reference)?, reference);
                self.references.push(id);
                self.components.reference(id).into()
            }
            ("properties", Value::Object(properties)) => {
                let writable = properties.iter().filter(|(_, own)| !is_read_only(document, own));
                let converted =
                    writable.map(|(name, own)| Ok((name.clone(), self.schema(own, own)?)));
                converted.collect::<Result<Map<_, _>, String>>()?.into()
            }
            ("required", Value::Array(names)) => {
                let parts = [parts(document, schema), parts(document, whole)].concat();
                let mut names: Vec<_> = names.iter().map(parameter::text).collect();
                names.retain(|name| {
                    !parts.iter().any(|part| is_read_only(document, &part["properties"][name]))
                });
                names.into()
            }
            ("allOf" | "anyOf" | "oneOf", Value::Array(parts)) if !parts.is_empty() => {
                parts.iter().map(|part| self.schema(part, whole)).collect::<Result<_, _>>()?
            }
            ("prefixItems" | "items", Value::Array(items)) => {
                items.iter().map(|item| self.schema(item, item)).collect::<Result<_, _>>()?
            }
            ("items" | "additionalProperties", Value::Object(_)) => self.schema(value, value)?,
            _ => return Ok(None),
        }))
    }
}

/// The keywords that hold a plain value. `None` for one that is dropped.
fn plain(keyword: &str, value: &Value, schema: &Value) -> Option<Value> {
    let typed = |value: &Value| as_declared(value, &schema["type"]);
    match keyword {
        "type" => types(value),
        "description" | "format" | "contentEncoding" | "contentMediaType" => {
            Some(text(value)).filter(|text| !text.is_empty()).map(Value::from)
        }
        "pattern" => value.as_str().map(Value::from),
        "const" => Some(typed(value)),
        "default" if !value.is_null() => Some(typed(value)),
        "enum" if !list(value).is_empty() => Some(list(value).iter().map(typed).collect()),
        "minimum" | "maximum" | "multipleOf" | "minLength" | "maxLength" | "minItems"
        | "maxItems" | "minProperties" | "maxProperties" | "exclusiveMinimum"
        | "exclusiveMaximum" => number(value),
        "additionalProperties" | "uniqueItems" | "deprecated" => flag(value).map(Value::from),
        _ => None,
    }
}

/// `None`, which allows anything, if a name is not one of JSON Schema's.
fn types(value: &Value) -> Option<Value> {
    let known = |name: &Value| {
        // In YAML, an unquoted `null` is not the word.
        let name = if name.is_null() { "null".into() } else { text(name).to_ascii_lowercase() };
        TYPES.contains(&name.as_str()).then_some(Value::from(name))
    };
    match value {
        Value::Array(names) if !names.is_empty() => names.iter().map(known).collect(),
        Value::String(_) => known(value),
        _ => None,
    }
}

fn number(value: &Value) -> Option<Value> {
    value.as_number().cloned().or_else(|| value.as_str()?.trim().parse().ok()).map(Value::from)
}

/// A value of an enum, with or without the quotes that its type calls for. No call could fit
/// `type: string` and `enum: [1, 2]` both.
fn as_declared(value: &Value, declared: &Value) -> Value {
    let mended = match (declared.as_str(), value) {
        (Some("string"), Value::Number(_) | Value::Bool(_)) => Some(value.to_string().into()),
        (Some("integer" | "number"), _) => number(value),
        (Some("boolean"), _) => flag(value).map(Value::from),
        _ => None,
    };
    mended.unwrap_or_else(|| value.clone())
}

/// Says in JSON Schema 2020-12 what `original` says in OpenAPI's own words.
fn respell(mut kept: Map<String, Value>, original: &Value) -> Value {
    for (switch, bound) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
        if is_set(&original[switch]) {
            let limit = kept.remove(bound);
            kept.extend(limit.map(|limit| (switch.to_owned(), limit)));
        }
    }
    // The branches of a `oneOf` often overlap, with a discriminator to tell them apart.
    if !kept.contains_key("anyOf") {
        let branches = kept.remove("oneOf");
        kept.extend(branches.map(|branches| ("anyOf".to_owned(), branches)));
    }
    // The fields of a base type's subtypes, and those named by a pattern, are not listed here.
    let is_base = original["discriminator"].is_object() && !kept.contains_key("anyOf");
    if is_base || original["patternProperties"].is_object() {
        kept.insert("additionalProperties".into(), true.into());
    }
    let example = list(&original["examples"]).first().unwrap_or(&original["example"]);
    if !text(example).is_empty() && !kept.contains_key("enum") {
        kept.insert("examples".into(), json!([as_declared(example, &original["type"])]));
    }
    if is_set(&original["nullable"]) { or_null(kept) } else { kept.into() }
}

fn or_null(mut schema: Map<String, Value>) -> Value {
    if ["$ref", "allOf", "anyOf", "const"].iter().any(|keyword| schema.contains_key(*keyword)) {
        let description = schema.remove("description");
        let mut union = json!({"anyOf": [schema, {"type": "null"}]});
        description.into_iter().for_each(|description| union["description"] = description);
        return union;
    }
    if let Some(name @ Value::String(_)) = schema.get_mut("type").filter(|name| *name != "null") {
        *name = json!([name, "null"]);
    }
    if let Some(Value::Array(values)) = schema.get_mut("enum")
        && !values.contains(&Value::Null)
    {
        values.push(Value::Null);
    }
    schema.into()
}

/// A schema and those that it takes in by `$ref` and `allOf`.
fn parts<'a>(document: &'a Document, schema: &'a Value) -> Vec<&'a Value> {
    let mut parts = vec![schema];
    for next in 0..MAX_PARTS {
        let Some(&part) = parts.get(next) else { break };
        parts.extend(part["$ref"].as_str().and_then(|reference| document.target(reference).ok()));
        parts.extend(list(&part["allOf"]));
    }
    parts
}

fn is_read_only(document: &Document, property: &Value) -> bool {
    parts(document, property).iter().find_map(|part| flag(&part["readOnly"])) == Some(true)
}
