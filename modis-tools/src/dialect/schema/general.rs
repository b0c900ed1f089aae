//! Mends the two things that providers of general JSON Schema still refuse: an array without
//! `items`, and at Anthropic an odd property name.

use serde_json::{Value, json};

use super::keywords::{children_mut, has_type, properties, strings};
use super::{Node, notes};

pub(super) fn mend(node: &mut Node, is_anthropic: bool) {
    if has_type(node, "array") {
        node.entry("items").or_insert_with(|| json!({}));
    }
    if is_anthropic {
        describe_odd_properties(node);
    }
    for child in children_mut(node).into_iter().filter_map(|(_, _, child)| child.as_object_mut()) {
        mend(child, is_anthropic);
    }
    let definitions = node.get_mut("$defs").and_then(Value::as_object_mut).into_iter().flatten();
    for definition in definitions.filter_map(|(_, definition)| definition.as_object_mut()) {
        mend(definition, is_anthropic);
    }
}

pub(super) fn is_anthropic_property_name(name: &str) -> bool {
    (1..=64).contains(&name.len())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte))
}

/// A name such as `ids[]` may not be listed, but a model may still send it.
fn describe_odd_properties(node: &mut Node) {
    let required = strings(node, "required");
    let sentences: Vec<String> = properties(node)
        .filter(|(name, _)| !is_anthropic_property_name(name))
        .map(|(name, schema)| {
            let need = if required.contains(&name.as_str()) { "required" } else { "optional" };
            format!("Also takes the {need} property {}: {schema}.", json!(name))
        })
        .collect();
    if sentences.is_empty() {
        return;
    }
    if let Some(Value::Object(listed)) = node.get_mut("properties") {
        listed.retain(|name, _| is_anthropic_property_name(name));
    }
    if let Some(Value::Array(required)) = node.get_mut("required") {
        required.retain(|name| name.as_str().is_some_and(is_anthropic_property_name));
    }
    sentences.iter().for_each(|sentence| notes::add(node, sentence));
    notes::keep_only(node, |keyword, value| {
        keyword != "additionalProperties" || value.is_boolean()
    });
    node.insert("additionalProperties".into(), true.into());
}
