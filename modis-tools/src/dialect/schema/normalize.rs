//! Turns draft 4 to 2020-12 and OpenAPI schemas into plain 2020-12.
//!
//! References are written out in place, because some models never see `$defs`. Recursive ones cannot
//! be, and a schema that would grow too much keeps them all.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::Node;
use super::keywords::{children_mut, into_node, or_null, push_new, take_map};
use super::merge::{fold_all_of, merge};
use super::place::{Place, Unfit};
use super::references::{Definitions, recursive_references};
use crate::call::schema::resolve;

/// Keywords about the document, which mean nothing once it is rearranged.
const BOOKKEEPING: &[&str] =
    &["$anchor", "$comment", "$defs", "$id", "$schema", "definitions", "discriminator", "id"];

/// The top of the normalized `document`, and the definitions that it refers to.
pub(super) fn normalize(document: &Value) -> Result<(Node, Definitions), Unfit> {
    let recursive = recursive_references(document);
    let attempt = |keeps_all| {
        let definitions = Definitions { is_recursive: !recursive.is_empty(), ..Default::default() };
        let (names, waiting) = Default::default();
        Normalizer { document, recursive: &recursive, keeps_all, names, waiting, definitions }.run()
    };
    attempt(false).or_else(|_| attempt(true))
}

struct Normalizer<'a> {
    document: &'a Value,
    recursive: &'a BTreeSet<&'a str>,
    keeps_all: bool,
    /// The definition that each kept reference now points to.
    names: BTreeMap<String, String>,
    /// Definitions that have a name and are not yet normalized.
    waiting: Vec<(String, &'a Value)>,
    definitions: Definitions,
}

impl Normalizer<'_> {
    fn run(mut self) -> Result<(Node, Definitions), Unfit> {
        let top = self.node(without_bookkeeping(self.document), &Place::default())?;
        while let Some((name, target)) = self.waiting.pop() {
            let definition = self.node(without_bookkeeping(target), &Place::definition(&name))?;
            self.definitions.by_name.insert(name, definition.into());
        }
        self.definitions.budget = Default::default();
        Ok((top, self.definitions))
    }

    fn node(&mut self, mut node: Node, place: &Place) -> Result<Node, Unfit> {
        upgrade(&mut node);
        let is_nullable = node.remove("nullable") == Some(Value::Bool(true));
        for (keyword, name, child) in children_mut(&mut node) {
            if !(child.is_boolean() && keyword.ends_with("Properties")) {
                *child = self.node(into_node(child.take()), &place.child(keyword, name)?)?.into();
            }
        }
        if let Some(reference) = node.remove("$ref") {
            let target = self.follow(reference.as_str().unwrap_or_default(), place)?;
            merge(&mut node, target);
        }
        fold_all_of(&mut node);
        Ok(if is_nullable { or_null(node) } else { node })
    }

    /// What stands in for `reference`: its target, or a reference into the new `$defs`.
    fn follow(&mut self, reference: &str, place: &Place) -> Result<Node, Unfit> {
        let target = resolve(reference, self.document).map_err(|reason| place.unfit(reason))?;
        if !self.keeps_all && !self.recursive.contains(reference) {
            let copy = self.definitions.budget.copy(&without_bookkeeping(target), place)?;
            return self.node(copy, &place.child("$ref", "")?);
        }
        if !self.names.contains_key(reference) {
            let name = self.unused_name(reference);
            self.definitions.by_name.insert(name.clone(), Value::Null);
            self.waiting.push((name.clone(), target));
            self.names.insert(reference.to_owned(), name);
        }
        Ok(into_node(json!({"$ref": Definitions::reference_to(&self.names[reference])})))
    }

    fn unused_name(&self, reference: &str) -> String {
        let last = reference.rsplit_once('/').map_or("Arguments", |(_, last)| last);
        let mut name = last.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        while name.is_empty() || self.definitions.by_name.contains_key(&name) {
            name = format!("{name}_{}", self.names.len());
        }
        name
    }
}

fn without_bookkeeping(schema: &Value) -> Node {
    let Value::Object(node) = schema else { return into_node(schema.clone()) };
    let kept = node.iter().filter(|(keyword, _)| !BOOKKEEPING.contains(&keyword.as_str()));
    kept.map(|(keyword, value)| (keyword.clone(), value.clone())).collect()
}

/// Respells the keywords of older drafts and of OpenAPI 3.0.
fn upgrade(node: &mut Node) {
    node.retain(|keyword, value| {
        let is_unset = value.is_null() && keyword != "const" && keyword != "default";
        !is_unset && !BOOKKEEPING.contains(&keyword.as_str())
    });
    for (flag, bound) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
        if node.get(flag).is_some_and(Value::is_boolean)
            && node.remove(flag) == Some(Value::Bool(true))
            && let Some(limit) = node.remove(bound)
        {
            node.insert(flag.into(), limit);
        }
    }
    if let Some(example) = node.remove("example") {
        push_new(node, "examples", example);
    }
    // Only a list is valid here, and a provider that checks the schema refuses anything else.
    for keyword in ["examples", "required"] {
        if node.get(keyword).is_some_and(|value| !value.is_array()) {
            node.remove(keyword);
        }
    }
    for (name, dependency) in take_map(node, "dependencies") {
        let keyword = if dependency.is_array() { "dependentRequired" } else { "dependentSchemas" };
        if let Value::Object(named) = node.entry(keyword).or_insert_with(|| json!({})) {
            named.insert(name, dependency);
        }
    }
    upgrade_tuple(node);
}

fn upgrade_tuple(node: &mut Node) {
    let rest = node.remove("additionalItems");
    if node.get("items").is_some_and(Value::is_array) {
        let positions = node.remove("items").unwrap_or_default();
        node.insert("prefixItems".into(), positions);
        node.extend(rest.map(|rest| ("items".to_owned(), rest)));
    }
    // Every provider wants a schema under `items`, so "no more items" is said as a length.
    if node.get("items") == Some(&Value::Bool(false)) {
        node.remove("items");
        let length = node.get("prefixItems").and_then(Value::as_array).map_or(0, Vec::len);
        merge(node, into_node(json!({"maxItems": length})));
    }
}
