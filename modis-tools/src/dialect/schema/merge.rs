//! Joins two schemas that both apply into one.

use serde_json::Value;

use super::Node;
use super::keywords::{into_node, push_new, single, strings, take_list, type_value};
use super::notes::is_rule;

/// Adds the rules of `other` to `node`. Two that no one keyword can state are left in `allOf`.
pub(super) fn merge(node: &mut Node, mut other: Node) {
    if let Some(types) = common_types(node, &other) {
        other.remove("type");
        node.insert("type".into(), types);
    }
    for (keyword, theirs) in other {
        let Some(ours) = node.get_mut(&keyword) else {
            node.insert(keyword, theirs);
            continue;
        };
        if let Some(conflict) = combine(&keyword, ours, theirs) {
            push_new(node, "allOf", single(&keyword, conflict).into());
        }
    }
}

/// Merges the parts of `allOf` into the node that holds them.
pub(super) fn fold_all_of(node: &mut Node) {
    for part in take_list(node, "allOf") {
        merge(node, into_node(part));
    }
}

/// Makes `ours` say what both values of `keyword` say, or hands `theirs` back.
fn combine(keyword: &str, ours: &mut Value, theirs: Value) -> Option<Value> {
    match (keyword, ours, theirs) {
        (_, ours, theirs) if *ours == theirs || !is_rule(keyword) => {}
        ("properties", Value::Object(ours), Value::Object(theirs)) => {
            for (name, schema) in theirs {
                merge_subschema(ours.entry(name).or_insert(Value::Bool(true)), schema);
            }
        }
        ("items" | "additionalProperties", ours, theirs) => merge_subschema(ours, theirs),
        ("required" | "allOf", Value::Array(ours), Value::Array(mut theirs)) => {
            theirs.retain(|item| !ours.contains(item));
            ours.append(&mut theirs);
        }
        ("enum", Value::Array(ours), Value::Array(theirs))
            if ours.iter().any(|value| theirs.contains(value)) =>
        {
            ours.retain(|value| theirs.contains(value));
        }
        (bound, ours, theirs) if is_lower_bound(bound) || is_upper_bound(bound) => {
            if (theirs.as_f64() > ours.as_f64()) == is_lower_bound(bound) {
                *ours = theirs;
            }
        }
        (_, _, theirs) => return Some(theirs),
    }
    None
}

fn merge_subschema(ours: &mut Value, theirs: Value) {
    match (ours, theirs) {
        (Value::Object(ours), Value::Object(theirs)) => merge(ours, theirs),
        (Value::Bool(false), _) | (_, Value::Bool(true)) => {}
        (ours, theirs) => *ours = theirs,
    }
}

fn is_lower_bound(keyword: &str) -> bool {
    keyword.starts_with("min") || keyword == "exclusiveMinimum"
}

fn is_upper_bound(keyword: &str) -> bool {
    keyword.starts_with("max") || keyword == "exclusiveMaximum"
}

/// The `type` that both nodes allow, if both state one and they overlap.
fn common_types(one: &Node, other: &Node) -> Option<Value> {
    let theirs = strings(other, "type");
    let mut common = Vec::new();
    for name in strings(one, "type") {
        let shared = match name {
            _ if theirs.contains(&name) => name,
            "number" if theirs.contains(&"integer") => "integer",
            "integer" if theirs.contains(&"number") => "integer",
            _ => continue,
        };
        if !common.contains(&shared) {
            common.push(shared);
        }
    }
    (!common.is_empty()).then(|| type_value(&common))
}
