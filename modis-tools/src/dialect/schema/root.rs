//! Makes the top of a schema a plain object with `properties`, which every provider demands.
//!
//! A union becomes one object with the properties of all its branches, and a description of which
//! go together.

use serde_json::{Value, json};

use super::keywords::{
    allowed_values, has_type, into_node, is_opened, properties, push_new, single, strings,
    take_list, take_map, take_union,
};
use super::merge::merge;
use super::place::{Place, Unfit};
use super::references::Definitions;
use super::{Node, notes};

pub(super) fn flatten(top: Node, definitions: &mut Definitions) -> Result<Node, Unfit> {
    let mut top = flatten_node(top, definitions, &Place::default())?;
    if !can_be_object(&top) {
        return Err(Place::default().unfit("a tool's arguments must be an object"));
    }
    notes::keep_only(&mut top, |keyword, _| !["allOf", "const", "enum", "not"].contains(&keyword));
    top.insert("type".into(), "object".into());
    top.entry("properties").or_insert_with(|| json!({}));
    Ok(top)
}

fn can_be_object(node: &Node) -> bool {
    !node.contains_key("type") || has_type(node, "object")
}

/// `node` with no reference or union of its own.
fn flatten_node(
    mut node: Node,
    definitions: &mut Definitions,
    place: &Place,
) -> Result<Node, Unfit> {
    let inner = place.child("allOf", "")?;
    let mut parts: Vec<Node> = take_list(&mut node, "allOf").into_iter().map(into_node).collect();
    if let Some(reference) = node.remove("$ref") {
        parts.push(definitions.expand(&reference, place)?);
    }
    for part in parts {
        let mut part = flatten_node(part, definitions, &inner)?;
        if let Some(Value::String(description)) = part.remove("description") {
            notes::add(&mut node, &description);
        }
        merge(&mut node, part);
    }
    while let Some((keyword, branches)) = take_union(&mut node) {
        let flat = branches.into_iter().map(|branch| flatten_node(branch, definitions, &inner));
        let mut branches = flat.collect::<Result<Vec<_>, _>>()?;
        branches.retain(can_be_object);
        if branches.is_empty() {
            return Err(place.unfit("a tool's arguments must be an object"));
        }
        absorb(&mut node, keyword, branches);
    }
    Ok(node)
}

/// Widens `node` to take what any of `branches` takes.
fn absorb(node: &mut Node, keyword: &str, branches: Vec<Node>) {
    let mut variants = Node::new();
    for (name, schema) in branches.iter().flat_map(properties) {
        push_new(&mut variants, name, schema.clone());
    }
    let mut listed = take_map(node, "properties");
    for (name, schemas) in variants {
        listed.entry(name).or_insert_with(|| either(schemas));
    }
    for name in strings(&branches[0], "required") {
        if branches.iter().all(|branch| strings(branch, "required").contains(&name)) {
            push_new(node, "required", name.into());
        }
    }
    if branches.iter().any(is_opened) {
        node.entry("additionalProperties").or_insert(true.into());
    }
    let forms: Vec<String> = branches.into_iter().map(|branch| describe(branch, &listed)).collect();
    let count = if keyword == "oneOf" { "exactly" } else { "at least" };
    let heading = format!("The arguments must fit {count} one of these forms (? marks optional):");
    notes::add(node, &format!("{heading}\n- {}", forms.join("\n- ")));
    node.insert("properties".into(), listed.into());
}

/// A schema for what any in the list `schemas` takes. The tags of a tagged union become one enum.
fn either(mut schemas: Value) -> Value {
    let list = schemas.as_array().map(Vec::as_slice).unwrap_or_default();
    if list.len() == 1 {
        return schemas[0].take();
    }
    let mut tags = single("type", "string".into());
    for schema in list {
        match schema.as_object().and_then(allowed_values) {
            Some(values) if values.iter().all(Value::is_string) => {
                values.iter().for_each(|value| push_new(&mut tags, "enum", value.clone()));
            }
            _ => return json!({"anyOf": schemas}),
        }
    }
    tags.into()
}

/// One branch in a line, such as `{action = "rename", id, title?} Renames a task.`
fn describe(mut branch: Node, listed: &Node) -> String {
    let own = take_map(&mut branch, "properties");
    let required = strings(&branch, "required");
    let described = own.iter().map(|(name, schema)| {
        let mark = if required.contains(&name.as_str()) { "" } else { "?" };
        match schema.as_object().and_then(allowed_values) {
            Some([value]) => format!("{name}{mark} = {value}"),
            _ if listed.get(name) == Some(schema) => format!("{name}{mark}"),
            _ => format!("{name}{mark}: {schema}"),
        }
    });
    let inherited = required.iter().filter(|name| !own.contains_key(**name));
    let fields: Vec<String> = described.chain(inherited.map(|name| name.to_string())).collect();
    notes::keep_only(&mut branch, |keyword, value| {
        ["type", "required"].contains(&keyword)
            || keyword == "additionalProperties" && value == false
    });
    let description = branch.get("description").and_then(Value::as_str).unwrap_or_default();
    format!("{{{}}} {description}", fields.join(", ")).trim_end().to_owned()
}
