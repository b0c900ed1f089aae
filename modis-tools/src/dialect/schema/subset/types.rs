//! Settles which type a node has, and which of its keywords speak of that type.

use serde_json::Value;

use crate::dialect::schema::Node;
use crate::dialect::schema::keywords::{allowed_values, has_any, strings, type_value};

const OF_STRINGS: &[&str] = &["format", "maxLength", "minLength", "pattern"];
const OF_NUMBERS: &[&str] =
    &["exclusiveMaximum", "exclusiveMinimum", "maximum", "minimum", "multipleOf"];
const OF_ARRAYS: &[&str] =
    &["contains", "items", "maxItems", "minItems", "prefixItems", "uniqueItems"];
const OF_OBJECTS: &[&str] = &[
    "additionalProperties",
    "maxProperties",
    "minProperties",
    "patternProperties",
    "properties",
    "propertyNames",
    "required",
];

fn keywords_of(type_name: &str) -> &'static [&'static str] {
    match type_name {
        "string" => OF_STRINGS,
        "number" | "integer" => OF_NUMBERS,
        "array" => OF_ARRAYS,
        "object" => OF_OBJECTS,
        _ => &[],
    }
}

/// Gives a node that states no type the one that its values or its structure imply.
pub(super) fn infer(node: &mut Node) {
    if node.contains_key("type") {
        return;
    }
    let mut names: Vec<&str> = match allowed_values(node) {
        Some(values) => values.iter().map(type_of).collect(),
        None => ["object", "array"]
            .into_iter()
            .filter(|name| has_any(node, keywords_of(name)))
            .collect(),
    };
    names.sort_unstable();
    names.dedup();
    if !names.is_empty() {
        node.insert("type".into(), type_value(&names));
    }
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

/// Removes the keywords of types that the node does not have, such as an integer's `format`.
/// They rule nothing out, so nothing is noted.
pub(super) fn drop_foreign_keywords(node: &mut Node) {
    let own: Vec<_> = strings(node, "type").into_iter().map(keywords_of).collect();
    if own.is_empty() {
        return;
    }
    for foreign in [OF_STRINGS, OF_NUMBERS, OF_ARRAYS, OF_OBJECTS] {
        if !own.contains(&foreign) {
            node.retain(|keyword, _| !foreign.contains(&keyword.as_str()));
        }
    }
}

/// A node with a list of types, as one node for each type that some allowed value has.
pub(super) fn one_for_each(node: &Node) -> Vec<Value> {
    let only = |name: &str| {
        let mut branch = node.clone();
        branch.insert("type".into(), name.into());
        if let Some(values) = allowed_values(node) {
            let fits =
                |value: &&Value| type_of(value) == name || name == "number" && value.is_number();
            let values: Vec<Value> = values.iter().filter(fits).cloned().collect();
            if values.is_empty() {
                return None;
            }
            branch.retain(|keyword, _| keyword != "const" && keyword != "enum");
            branch.extend((name != "null").then(|| ("enum".to_owned(), values.into())));
        }
        Some(branch.into())
    };
    strings(node, "type").into_iter().filter_map(only).collect()
}
