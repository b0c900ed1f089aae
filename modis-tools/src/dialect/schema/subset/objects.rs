//! Objects: the strict modes close them, and Gemini limits how they may recurse.

use serde_json::Value;

use super::Restricter;
use crate::dialect::schema::general::is_anthropic_property_name;
use crate::dialect::schema::keywords::{
    children, into_node, is_impossible, is_opened, or_null, properties, strings, take_list,
    take_map,
};
use crate::dialect::schema::place::{Place, Unfit};
use crate::dialect::schema::references::references_in;
use crate::dialect::schema::{Node, Subset, notes};

impl Restricter {
    pub(super) fn object(&mut self, node: &mut Node, place: &Place) -> Result<(), Unfit> {
        if self.subset.is_strict() {
            close(node, place)?;
        } else {
            self.other_keys(node, place)?;
        }
        let mut required = take_list(node, "required");
        let mut listed = Node::new();
        for (name, schema) in take_map(node, "properties") {
            if !is_impossible(&schema) {
                let schema = self.property(&name, into_node(schema), &mut required, place)?;
                listed.insert(name, schema.into());
            }
        }
        if self.subset == Subset::OpenAiStrict {
            required = listed.keys().map(|name| name.as_str().into()).collect();
        }
        if self.subset.is_strict() || !required.is_empty() {
            node.insert("required".into(), required.into());
        }
        if self.subset.is_strict() || !listed.is_empty() || place.is_root() {
            node.insert("properties".into(), listed.into());
        }
        Ok(())
    }

    fn property(
        &mut self,
        name: &str,
        mut schema: Node,
        required: &mut Vec<Value>,
        parent: &Place,
    ) -> Result<Node, Unfit> {
        let place = parent.child("properties", name)?;
        let is_required = required.iter().any(|other| other == name);
        match self.subset {
            // Every property must be sent, and the registry reads null as "left out".
            Subset::OpenAiStrict if !is_required => return self.node(schema, &place).map(or_null),
            Subset::AnthropicStrict if !is_anthropic_property_name(name) => {
                let rule = "a property's name must be 1 to 64 of a-z, A-Z, 0-9, `_`, `.` and `-`";
                return Err(place.unfit(rule));
            }
            // Gemini unrolls a cycle, and can only stop at a property that is optional.
            Subset::Gemini
                if is_required && self.is_in_cycle && !references_in(&schema).is_empty() =>
            {
                required.retain(|other| other != name);
                notes::add(&mut schema, "Required.");
            }
            _ => {}
        }
        self.node(schema, &place)
    }

    /// Gemini takes a schema for unlisted keys, but no patterns for them.
    fn other_keys(&mut self, node: &mut Node, place: &Place) -> Result<(), Unfit> {
        if node.contains_key("patternProperties") {
            notes::keep_only(node, |keyword, _| {
                keyword != "patternProperties" && keyword != "additionalProperties"
            });
            node.insert("additionalProperties".into(), true.into());
        } else if let Some(Value::Object(schema)) = node.get_mut("additionalProperties") {
            let place = place.child("additionalProperties", "")?;
            *schema = self.node(std::mem::take(schema), &place)?;
        }
        Ok(())
    }
}

/// Forbids unlisted keys, unless that would shut out keys that the schema means to take.
fn close(node: &mut Node, place: &Place) -> Result<(), Unfit> {
    let is_closed = ["additionalProperties", "unevaluatedProperties"]
        .iter()
        .any(|keyword| node.get(*keyword).is_some_and(is_impossible));
    let lists_none = properties(node).next().is_none();
    if is_opened(node) || lists_none && !is_closed && !place.is_root() {
        return Err(
            place.unfit("strict mode cannot express a map, or an object with unlisted keys")
        );
    }
    let conditional = children(node)
        .into_iter()
        .filter(|(keyword, ..)| ["then", "else", "dependentSchemas"].contains(keyword))
        .flat_map(|(_, _, branch)| properties(branch).map(|(name, _)| name.as_str()));
    let is_listed = |name: &str| node.get("properties").and_then(|all| all.get(name)).is_some();
    let mentioned: Vec<_> = strings(node, "required").into_iter().chain(conditional).collect();
    if let Some(name) = mentioned.into_iter().find(|name| !is_listed(name)) {
        let place = place.child("properties", name)?;
        return Err(place.unfit("strict mode cannot express a key that `properties` does not list"));
    }
    node.remove("unevaluatedProperties");
    node.insert("additionalProperties".into(), false.into());
    Ok(())
}
