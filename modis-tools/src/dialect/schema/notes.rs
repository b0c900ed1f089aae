//! Says in a description what a provider does not let a schema say.

use serde_json::Value;

use super::Node;
use super::keywords::single;

/// Rules with a wording of their own, and the annotations that are worth telling a model.
const PHRASES: &[(&str, &str)] = &[
    ("const", "Must be"),
    ("enum", "One of"),
    ("minimum", "Minimum"),
    ("maximum", "Maximum"),
    ("exclusiveMinimum", "Greater than"),
    ("exclusiveMaximum", "Less than"),
    ("multipleOf", "A multiple of"),
    ("minLength", "Minimum length"),
    ("maxLength", "Maximum length"),
    ("pattern", "Must match the pattern"),
    ("format", "Format"),
    ("contentEncoding", "Encoding"),
    ("contentMediaType", "Media type"),
    ("minItems", "Minimum number of items"),
    ("maxItems", "Maximum number of items"),
    ("uniqueItems", "Items must be unique"),
    ("prefixItems", "The items, in order"),
    ("minProperties", "Minimum number of properties"),
    ("maxProperties", "Maximum number of properties"),
    ("default", "Default"),
    ("examples", "Examples"),
    ("deprecated", "Deprecated"),
];

const ANNOTATIONS: &[&str] = &["default", "deprecated", "examples"];

/// Rules that are quoted as JSON Schema.
const QUOTED: &[&str] = &[
    "$ref",
    "type",
    "properties",
    "required",
    "additionalProperties",
    "patternProperties",
    "propertyNames",
    "unevaluatedProperties",
    "dependentRequired",
    "dependentSchemas",
    "items",
    "unevaluatedItems",
    "contains",
    "minContains",
    "maxContains",
    "allOf",
    "anyOf",
    "oneOf",
    "not",
    "if",
    "then",
    "else",
];

/// Whether `keyword` limits the values that fit, as opposed to describing them.
pub(super) fn is_rule(keyword: &str) -> bool {
    let has_phrase = PHRASES.iter().any(|(known, _)| *known == keyword);
    QUOTED.contains(&keyword) || has_phrase && !ANNOTATIONS.contains(&keyword)
}

/// Removes the keywords that `is_kept` turns down, and describes them instead.
pub(super) fn keep_only(node: &mut Node, is_kept: impl Fn(&str, &Value) -> bool) {
    let mut dropped = Node::new();
    node.retain(|keyword, value| {
        let stays = keyword == "description" || is_kept(keyword, value);
        if !stays {
            dropped.insert(keyword.clone(), value.take());
        }
        stays
    });
    for (keyword, phrase) in PHRASES {
        match (*keyword, dropped.remove(*keyword)) {
            (_, None) | ("uniqueItems" | "deprecated", Some(Value::Bool(false))) => {}
            ("uniqueItems" | "deprecated", _) => add(node, &format!("{phrase}.")),
            // As JSON, a pattern would have its backslashes doubled.
            ("pattern", Some(Value::String(text))) => add(node, &format!("{phrase} /{text}/.")),
            (_, Some(value)) => add(node, &format!("{phrase}: {value}.")),
        }
    }
    dropped.retain(|keyword, _| is_rule(keyword));
    if !dropped.is_empty() {
        add(node, &format!("Must also match the schema {}.", Value::from(dropped)));
    }
}

/// Adds a sentence to the node's description.
pub(super) fn add(node: &mut Node, sentence: &str) {
    match node.get_mut("description") {
        Some(Value::String(text)) if !text.is_empty() => {
            text.push(if text.ends_with('.') { ' ' } else { '\n' });
            text.push_str(sentence);
        }
        _ => node.extend(single("description", sentence.into())),
    }
}
