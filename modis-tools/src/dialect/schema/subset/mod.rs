//! Cuts a normalized schema down to the keywords that one provider takes.
//!
//! Each node becomes a reference, a union or a typed value, never a mix. [`accepted`] lists each
//! provider's keywords, [`types`] settles a node's type, and [`objects`] handles properties.

mod accepted;
mod objects;
mod types;

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::keywords::{
    allowed_values, has_any, has_type, into_node, properties, push_new, single, strings,
    take_description, take_list, take_union,
};
use super::merge::{fold_all_of, merge};
use super::place::{Place, Unfit};
use super::references::{Definitions, references_in};
use super::{Node, Subset, notes};

pub(super) fn restrict(top: Node, definitions: Definitions, subset: Subset) -> Result<Node, Unfit> {
    let mut restricter = Restricter { subset, definitions, is_in_cycle: false };
    let mut top = restricter.node(top, &Place::default())?;
    restricter.is_in_cycle = restricter.definitions.is_recursive;
    // Only the definitions that are still referred to have to be expressible.
    let mut used = Definitions::default();
    let mut waiting: Vec<String> = references_in(&top).into_iter().map(String::from).collect();
    while let Some(reference) = waiting.pop() {
        let name = Definitions::name_in(&reference);
        if !used.by_name.contains_key(name) {
            let definition = restricter.definitions.named(name);
            let definition = restricter.node(definition, &Place::definition(name))?;
            waiting.extend(references_in(&definition).into_iter().map(String::from));
            used.by_name.insert(name.to_owned(), definition.into());
        }
    }
    used.attach_to(&mut top);
    Ok(top)
}

struct Restricter {
    subset: Subset,
    definitions: Definitions,
    /// Whether a reference in the current node may lead back to it.
    is_in_cycle: bool,
}

impl Restricter {
    fn node(&mut self, mut node: Node, place: &Place) -> Result<Node, Unfit> {
        fold_all_of(&mut node);
        if let Some(reference) = node.remove("$ref") {
            return self.reference(reference, node, place);
        }
        if let Some((keyword, branches)) = take_union(&mut node) {
            return self.union(keyword, branches, node, place);
        }
        types::infer(&mut node);
        if self.subset == Subset::Gemini && strings(&node, "type").len() > 1 {
            let mut outer = take_description(&mut node);
            outer.insert("anyOf".into(), types::one_for_each(&node).into());
            return self.node(outer, place);
        }
        self.typed(node, place)
    }

    /// No provider takes other keywords beside `$ref`.
    fn reference(
        &mut self,
        reference: Value,
        mut rest: Node,
        place: &Place,
    ) -> Result<Node, Unfit> {
        let is_recursive = self.definitions.is_recursive;
        if self.subset == Subset::AnthropicStrict && is_recursive {
            return Err(place.unfit("strict mode cannot express a recursive type"));
        }
        // Closed on its own, the definition would shut out the properties that are added here.
        let is_extended = has_any(&rest, &["properties", "allOf", "anyOf", "oneOf"]);
        if is_extended && (self.subset.is_strict() || !is_recursive) {
            merge(&mut rest, self.definitions.expand(&reference, place)?);
            return self.node(rest, &place.child("$ref", "")?);
        }
        notes::keep_only(&mut rest, |_, _| false);
        if rest.is_empty() {
            return Ok(single("$ref", reference));
        }
        rest.insert("anyOf".into(), json!([{"$ref": reference}]));
        Ok(rest)
    }

    /// The rules that stand beside a union go into each of its branches.
    fn union(
        &mut self,
        keyword: &str,
        branches: Vec<Node>,
        mut shared: Node,
        place: &Place,
    ) -> Result<Node, Unfit> {
        if branches.is_empty() {
            return Err(place.unfit("a union with no branch allows no value"));
        }
        let mut outer = take_description(&mut shared);
        self.drop_unaccepted(&mut outer);
        if keyword == "oneOf" && may_overlap(&branches) {
            notes::add(&mut outer, "Must fit exactly one of the alternatives.");
        }
        let inner = place.child(keyword, "")?;
        let mut alternatives = Vec::new();
        for mut branch in branches {
            if !shared.is_empty() {
                merge(&mut branch, self.definitions.budget.copy(&shared, place)?);
            }
            alternatives.push(Value::from(self.node(branch, &inner)?));
        }
        outer.insert("anyOf".into(), alternatives.into());
        Ok(outer)
    }

    fn typed(&mut self, mut node: Node, place: &Place) -> Result<Node, Unfit> {
        if self.subset.is_strict() && !node.contains_key("type") {
            return Err(place.unfit("strict mode cannot express a value of any type"));
        }
        types::drop_foreign_keywords(&mut node);
        if self.subset == Subset::Gemini
            && let Some(value) = node.remove("const")
        {
            node.insert("enum".into(), json!([value]));
        }
        if has_type(&node, "object") {
            self.object(&mut node, place)?;
        }
        if has_type(&node, "array") {
            self.array(&mut node, place)?;
        }
        self.drop_unaccepted(&mut node);
        Ok(node)
    }

    fn array(&mut self, node: &mut Node, place: &Place) -> Result<(), Unfit> {
        let inner = place.child("items", "")?;
        let mut items = node.remove("items");
        if self.subset.is_strict() {
            items = tuple_items(node, items);
        } else if let Some(Value::Array(positions)) = node.get_mut("prefixItems") {
            for position in positions {
                *position = self.node(into_node(position.take()), &inner)?.into();
            }
        }
        let items = self.node(into_node(items.unwrap_or_default()), &inner)?;
        node.insert("items".into(), items.into());
        Ok(())
    }

    fn drop_unaccepted(&self, node: &mut Node) {
        notes::keep_only(node, |keyword, value| self.subset.accepts(keyword, value));
    }
}

/// One schema for all the items of a tuple, whose order only the description can give.
fn tuple_items(node: &Node, rest: Option<Value>) -> Option<Value> {
    let Some(Value::Array(positions)) = node.get("prefixItems") else { return rest };
    let longest = node.get("maxItems").and_then(Value::as_u64);
    let is_full = longest.is_some_and(|longest| longest <= positions.len() as u64);
    let mut union = Node::new();
    for schema in positions.iter().cloned().chain(rest.filter(|_| !is_full)) {
        push_new(&mut union, "anyOf", schema);
    }
    let mut kinds = take_list(&mut union, "anyOf");
    if kinds.len() > 1 { Some(json!({"anyOf": kinds})) } else { kinds.pop() }
}

/// Whether two branches look alike in type, required keys and tags. Those of a Rust enum never do.
fn may_overlap(branches: &[Node]) -> bool {
    let outline = |branch: &Node| {
        let tags: Vec<_> = properties(branch)
            .filter_map(|(name, schema)| Some((name, allowed_values(schema.as_object()?)?)))
            .collect();
        let kind =
            if has_type(branch, "integer") { vec!["number"] } else { strings(branch, "type") };
        json!([kind, branch.get("required"), allowed_values(branch), tags]).to_string()
    };
    branches.iter().map(outline).collect::<BTreeSet<_>>().len() < branches.len()
}
