//! Reading and editing one level of a schema, and finding the levels below it.

use serde_json::{Value, json};

use super::Node;

/// Keywords whose value is a subschema or a list of them.
const UNNAMED: &[&str] = &[
    "additionalItems",
    "additionalProperties",
    "allOf",
    "anyOf",
    "contains",
    "contentSchema",
    "else",
    "if",
    "items",
    "not",
    "oneOf",
    "prefixItems",
    "propertyNames",
    "then",
    "unevaluatedItems",
    "unevaluatedProperties",
];

/// Keywords whose value maps names to subschemas.
const NAMED: &[&str] = &["dependencies", "dependentSchemas", "patternProperties", "properties"];

/// The subschemas directly below `node`, each with its keyword and its name (or `""`).
pub(super) fn children(node: &Node) -> Vec<(&str, &str, &Node)> {
    let mut found = Vec::new();
    for (keyword, value) in node {
        let keyword = keyword.as_str();
        let values: Vec<(&str, &Value)> = match value {
            Value::Object(named) if NAMED.contains(&keyword) => {
                named.iter().map(|(name, child)| (name.as_str(), child)).collect()
            }
            _ if !UNNAMED.contains(&keyword) => continue,
            Value::Array(list) => list.iter().map(|child| ("", child)).collect(),
            child => vec![("", child)],
        };
        found.extend(
            values
                .into_iter()
                .filter_map(|(name, child)| Some((keyword, name, child.as_object()?))),
        );
    }
    found
}

/// Like [`children`], for editing, and with the boolean subschemas too.
pub(super) fn children_mut(node: &mut Node) -> Vec<(&str, &str, &mut Value)> {
    let mut found = Vec::new();
    for (keyword, value) in node {
        let keyword = keyword.as_str();
        if NAMED.contains(&keyword) {
            let named = value.as_object_mut().into_iter().flatten();
            found.extend(named.map(|(name, child)| (keyword, name.as_str(), child)));
        } else if UNNAMED.contains(&keyword) {
            match value {
                Value::Array(list) => {
                    found.extend(list.iter_mut().map(|child| (keyword, "", child)))
                }
                child => found.push((keyword, "", child)),
            }
        }
    }
    found
}

/// A subschema as keywords: `true` has none, and `false` is "not anything".
pub(super) fn into_node(schema: Value) -> Node {
    match schema {
        Value::Object(node) => node,
        Value::Bool(false) => single("not", json!({})),
        _ => Node::new(),
    }
}

/// Whether no value at all fits `schema`.
pub(super) fn is_impossible(schema: &Value) -> bool {
    schema == false || schema["not"].as_object().is_some_and(Node::is_empty)
}

/// A node with one keyword.
pub(super) fn single(keyword: &str, value: Value) -> Node {
    Node::from_iter([(keyword.to_owned(), value)])
}

pub(super) fn has_any(node: &Node, keywords: &[&str]) -> bool {
    keywords.iter().any(|keyword| node.contains_key(*keyword))
}

/// Removes a keyword that holds a list, and returns its items.
pub(super) fn take_list(node: &mut Node, keyword: &str) -> Vec<Value> {
    match node.remove(keyword) {
        Some(Value::Array(items)) => items,
        _ => Vec::new(),
    }
}

/// Removes a keyword that holds an object, and returns its members.
pub(super) fn take_map(node: &mut Node, keyword: &str) -> Node {
    match node.remove(keyword) {
        Some(Value::Object(members)) => members,
        _ => Node::new(),
    }
}

/// Removes `oneOf`, or else `anyOf`, and returns which it was with its branches.
pub(super) fn take_union(node: &mut Node) -> Option<(&'static str, Vec<Node>)> {
    let keyword = ["oneOf", "anyOf"].into_iter().find(|keyword| node.contains_key(*keyword))?;
    let branches = take_list(node, keyword).into_iter().filter(|branch| !is_impossible(branch));
    Some((keyword, branches.map(into_node).collect()))
}

/// Adds `item` to the list under `keyword`, unless it is there.
pub(super) fn push_new(node: &mut Node, keyword: &str, item: Value) {
    if let Value::Array(list) = node.entry(keyword).or_insert_with(|| json!([]))
        && !list.contains(&item)
    {
        list.push(item);
    }
}

/// The strings under a keyword that holds one or a list of them, such as `type` or `required`.
pub(super) fn strings<'a>(node: &'a Node, keyword: &str) -> Vec<&'a str> {
    match node.get(keyword) {
        Some(Value::Array(list)) => list.iter().filter_map(Value::as_str).collect(),
        other => other.and_then(Value::as_str).into_iter().collect(),
    }
}

pub(super) fn has_type(node: &Node, name: &str) -> bool {
    strings(node, "type").contains(&name)
}

/// The value of `type` for these type names.
pub(super) fn type_value(names: &[&str]) -> Value {
    if let [name] = names { json!(name) } else { json!(names) }
}

pub(super) fn properties(node: &Node) -> impl Iterator<Item = (&String, &Value)> {
    node.get("properties").and_then(Value::as_object).into_iter().flatten()
}

/// The values that `const` or `enum` allows, if the node has either.
pub(super) fn allowed_values(node: &Node) -> Option<&[Value]> {
    let listed = || node.get("enum")?.as_array().map(Vec::as_slice);
    node.get("const").map(std::slice::from_ref).or_else(listed)
}

/// Whether the node lets in keys that it does not list.
pub(super) fn is_opened(node: &Node) -> bool {
    let others = node.get("additionalProperties").or(node.get("unevaluatedProperties"));
    node.contains_key("patternProperties") || others.is_some_and(|schema| !is_impossible(schema))
}

/// `node`, with null allowed as well.
pub(super) fn or_null(mut node: Node) -> Node {
    let only_null = json!({"type": "null"});
    if !has_any(&node, &["$ref", "allOf", "const", "not", "oneOf"]) {
        match (node.contains_key("anyOf"), has_any(&node, &["type", "enum"])) {
            (false, _) => {
                allow_null_type(&mut node);
                return node;
            }
            (true, false) => {
                push_new(&mut node, "anyOf", only_null);
                return node;
            }
            (true, true) => {}
        }
    }
    let mut outer = take_description(&mut node);
    outer.insert("anyOf".into(), json!([node, only_null]));
    outer
}

fn allow_null_type(node: &mut Node) {
    let mut types = strings(node, "type");
    if !types.is_empty() && !types.contains(&"null") {
        types.push("null");
        let types = type_value(&types);
        node.insert("type".into(), types);
    }
    if node.contains_key("enum") {
        push_new(node, "enum", Value::Null);
    }
}

/// Moves what describes `node` as a whole into a new node, which is to wrap it.
pub(super) fn take_description(node: &mut Node) -> Node {
    let keywords = ["title", "description", "default", "examples", "deprecated"];
    keywords.into_iter().filter_map(|keyword| node.remove_entry(keyword)).collect()
}
