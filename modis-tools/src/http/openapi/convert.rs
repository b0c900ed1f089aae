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
const READ_ONLY: &str = "Set by the server. Give it only to refer to an existing one.";
const ONLY_IN_EXAMPLES: &str = "Known only from an example.";
const MAX_EXAMPLE_FIELDS: usize = 1000;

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
        for (keyword, mut value) in entries(schema) {
            if ["allOf", "anyOf", "enum", "oneOf", "properties", "required"].contains(&&**keyword) {
                value = self.components.document.follow(value)?;
            }
            let converted = match self.nested(keyword, value, whole)? {
                Some(nested) => Some(nested),
                None => plain(keyword, value, schema),
            };
            kept.extend(converted.map(|value| (keyword.clone(), value)));
        }
        self.add_read_only(&mut kept, schema, whole);
        self.depth -= 1;
        Ok(respell(kept, schema))
    }

    /// Offers the read-only properties that `schema` requires. That may be meant for responses only,
    /// or be the id by which a request refers to something.
    fn add_read_only(&self, kept: &mut Map<String, Value>, schema: &'a Value, whole: &'a Value) {
        let document = self.components.document;
        let names = list(document.resolved(&schema["required"]));
        if names.is_empty() {
            return;
        }
        let parts = [parts(document, schema), parts(document, whole)].concat();
        for name in names.iter().map(parameter::text) {
            let mut declared =
                parts.iter().map(|part| &document.resolved(&part["properties"])[&name]);
            let Some(property) = declared.find(|property| is_read_only(document, property)) else {
                continue;
            };
            if let Some(Value::Array(required)) = kept.get_mut("required") {
                required.retain(|own| *own != name);
            }
            // Its own parts could lead back here, so they are left for the server to check.
            let kind = types(&document.resolved(property)["type"]);
            let mut offered = json!({"readOnly": true, "description": READ_ONLY});
            kind.into_iter().for_each(|kind| offered["type"] = kind);
            kept.entry("properties").or_insert_with(|| json!({}))[name] = offered;
        }
    }

    /// The keywords that hold or name other schemas.
    fn nested(
        &mut self,
        keyword: &str,
        value: &'a Value,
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
            ("required", Value::Array(names)) => names.iter().map(parameter::text).collect(),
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
        "pattern" => value.as_str().and_then(pattern).map(Value::from),
        "const" => Some(typed(value)),
        "default" if !value.is_null() => Some(typed(value)),
        "enum" if !list(value).is_empty() => Some(list(value).iter().map(typed).collect()),
        "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" => number(value),
        "multipleOf" => number(value).filter(|step| step.as_f64() > Some(0.0)),
        "minLength" | "maxLength" | "minItems" | "maxItems" | "minProperties" | "maxProperties" => {
            number(value).filter(Value::is_u64)
        }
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

/// No text matches a JavaScript literal such as `/^a$/`. One with flags is left to the server.
fn pattern(written: &str) -> Option<&str> {
    if written.starts_with("/^") { written[1..].strip_suffix('/') } else { Some(written) }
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
    // No list could equal one of these values, so they are meant for its items.
    if original["type"] == "array"
        && !list(&original["enum"]).iter().any(Value::is_array)
        && let Some(values) = kept.remove("enum")
        && let Value::Object(items) = kept.entry("items").or_insert_with(|| json!({}))
    {
        let values = list(&values).iter().map(|own| as_declared(own, &original["items"]["type"]));
        items.entry("enum").or_insert_with(|| values.collect());
    }
    // The branches of a `oneOf` often overlap, with a discriminator to tell them apart.
    if !kept.contains_key("anyOf") {
        let branches = kept.remove("oneOf");
        kept.extend(branches.map(|branches| ("anyOf".to_owned(), branches)));
    }
    // The fields of a base type's subtypes, and those named by a pattern, are not listed here.
    let is_base = !original["discriminator"].is_null() && !kept.contains_key("anyOf");
    if is_base || original["patternProperties"].is_object() {
        kept.insert("additionalProperties".into(), true.into());
    }
    let example = list(&original["examples"]).first().unwrap_or(&original["example"]);
    if !text(example).is_empty() && !kept.contains_key("enum") {
        kept.insert("examples".into(), json!([as_declared(example, &original["type"])]));
    }
    if is_set(&original["nullable"]) || is_set(&original["x-nullable"]) {
        or_null(kept)
    } else {
        kept.into()
    }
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

/// The fields that the examples of a body's `content` send, though its schema offers them nowhere.
pub(super) fn fields_only_in_examples(document: &Document, content: &Value) -> Map<String, Value> {
    let parts = parts(document, &content["schema"]);
    let listed: Vec<_> = parts.iter().map(|part| document.resolved(&part["properties"])).collect();
    let says_more = |part: &&Value| {
        ["additionalProperties", "anyOf", "oneOf"].iter().any(|keyword| !part[keyword].is_null())
    };
    if parts.iter().any(says_more) || listed.iter().all(|own| entries(own).next().is_none()) {
        return Map::new();
    }
    let named = entries(&content["examples"]).map(|(_, own)| &document.resolved(own)["value"]);
    let fields = named.chain([&content["example"]]).flat_map(entries).take(MAX_EXAMPLE_FIELDS);
    let is_offered = |field: &Value| !field.is_null() && !is_read_only(document, field);
    let unlisted = fields.filter(|(name, _)| !listed.iter().any(|own| is_offered(&own[name])));
    unlisted.map(|(name, _)| (name.clone(), json!({"description": ONLY_IN_EXAMPLES}))).collect()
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
