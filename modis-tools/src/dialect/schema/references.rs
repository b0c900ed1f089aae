//! Which `$ref`s lead back to themselves, and the definitions that stay for them.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::Node;
use super::keywords::{children, into_node};
use super::place::{Place, Unfit};
use crate::call::schema::resolve;

/// The most JSON text that one step may add to a schema by copying parts of it.
const MAX_COPIED_BYTES: usize = 256 * 1024;

/// Every `$ref` in `node` and below it, without following any.
pub(super) fn references_in(node: &Node) -> Vec<&str> {
    let (mut found, mut waiting) = (Vec::new(), vec![node]);
    while let Some(node) = waiting.pop() {
        found.extend(node.get("$ref").and_then(Value::as_str));
        waiting.extend(children(node).into_iter().map(|(_, _, child)| child));
    }
    found
}

/// References that break every cycle in `document` if they are left as references.
pub(super) fn recursive_references(document: &Value) -> BTreeSet<&str> {
    let leaving = |reference| {
        let target = resolve(reference, document).ok().and_then(Value::as_object);
        target.map(references_in).unwrap_or_default()
    };
    let mut recursive = BTreeSet::new();
    // A depth-first search with its own stack, since a chain of references can be of any length.
    let mut is_open = BTreeMap::from([("#", true)]);
    let mut stack = vec![("#", leaving("#"))];
    while let Some((current, remaining)) = stack.last_mut() {
        let Some(next) = remaining.pop() else {
            is_open.insert(current, false);
            stack.pop();
            continue;
        };
        match is_open.get(next) {
            Some(true) => drop(recursive.insert(next)),
            Some(false) => {}
            None => {
                is_open.insert(next, true);
                stack.push((next, leaving(next)));
            }
        }
    }
    recursive
}

/// Counts copies, which can double a schema at every level.
#[derive(Default)]
pub(super) struct CopyBudget {
    bytes: usize,
}

impl CopyBudget {
    pub(super) fn copy(&mut self, node: &Node, place: &Place) -> Result<Node, Unfit> {
        self.bytes += serde_json::to_vec(node).map_or(0, |text| text.len());
        if self.bytes > MAX_COPIED_BYTES {
            let limit = MAX_COPIED_BYTES / 1024;
            return Err(place.unfit(format!("written out, the schema grows by over {limit} KiB")));
        }
        Ok(node.clone())
    }
}

/// The subschemas that a normalized schema still refers to, as `#/$defs/NAME`.
#[derive(Default)]
pub(super) struct Definitions {
    pub(super) by_name: Node,
    pub(super) is_recursive: bool,
    pub(super) budget: CopyBudget,
}

impl Definitions {
    pub(super) fn reference_to(name: &str) -> Value {
        format!("#/$defs/{name}").into()
    }

    pub(super) fn name_in(reference: &str) -> &str {
        reference.trim_start_matches("#/$defs/")
    }

    pub(super) fn named(&self, name: &str) -> Node {
        into_node(self.by_name.get(name).cloned().unwrap_or_default())
    }

    /// A copy of what `reference` points to, to stand in its place.
    pub(super) fn expand(&mut self, reference: &Value, place: &Place) -> Result<Node, Unfit> {
        let definition = self.named(Self::name_in(reference.as_str().unwrap_or_default()));
        self.budget.copy(&definition, place)
    }

    pub(super) fn attach_to(self, top: &mut Node) {
        if !self.by_name.is_empty() {
            top.insert("$defs".into(), self.by_name.into());
        }
    }
}
