//! The sizes that the strict modes allow.

use serde_json::Value;

use super::Node;
use super::keywords::{allowed_values, children, has_type, properties, strings};
use super::place::{Place, Unfit};

/// Checks one tool against the limits of OpenAI's strict mode.
pub(super) fn check_openai(top: &Node) -> Result<(), Unfit> {
    let (mut listed, mut values, mut characters) = (0, 0, 0);
    let mut visit = |node: &Node, place: &Place, levels: usize| {
        let allowed = allowed_values(node).unwrap_or_default();
        let in_values: usize = allowed.iter().filter_map(Value::as_str).map(length).sum();
        let defined = definitions(node).map(|(name, _)| name);
        let names = properties(node).map(|(name, _)| name).chain(defined);
        listed += properties(node).count();
        values += if node.contains_key("enum") { allowed.len() } else { 0 };
        characters += in_values + names.map(|name| length(name)).sum::<usize>();
        at_most(levels, 10, "levels of objects", place)?;
        at_most(listed, 5_000, "properties in a tool", place)?;
        at_most(values, 1_000, "enum values in a tool", place)?;
        at_most(characters, 120_000, "characters of names and enum values in a tool", place)?;
        if allowed.len() > 250 {
            at_most(in_values, 15_000, "characters in an enum of over 250 values", place)?;
        }
        Ok(())
    };
    walk(top, &Place::default(), 0, &mut visit)?;
    definitions(top)
        .try_for_each(|(name, node)| walk(node, &Place::definition(name), 0, &mut visit))
}

/// What Anthropic's strict mode rations across all the tools of a request.
#[derive(Default)]
pub(crate) struct AnthropicBudget {
    tools: usize,
    optional: usize,
    unions: usize,
}

impl AnthropicBudget {
    /// Counts one more strict tool, by its rewritten schema.
    pub(crate) fn spend(&mut self, schema: &Value) -> Result<(), Unfit> {
        let Value::Object(top) = schema else { return Ok(()) };
        self.tools += 1;
        at_most(self.tools, 20, "strict tools in a request", &Place::default())?;
        walk(top, &Place::default(), 0, &mut |node, place, _| {
            let required = strings(node, "required");
            for (name, schema) in properties(node) {
                let place = place.child("properties", name)?;
                self.optional += usize::from(!required.contains(&name.as_str()));
                self.unions += usize::from(schema["anyOf"].is_array() || schema["type"].is_array());
                at_most(self.optional, 24, "optional parameters in a request", &place)?;
                at_most(self.unions, 16, "parameters with a union type in a request", &place)?;
            }
            Ok(())
        })
    }
}

/// Visits `node` and everything below it, telling how many objects deep each is.
fn walk(
    node: &Node,
    place: &Place,
    levels: usize,
    visit: &mut impl FnMut(&Node, &Place, usize) -> Result<(), Unfit>,
) -> Result<(), Unfit> {
    let levels = levels + usize::from(has_type(node, "object"));
    visit(node, place, levels)?;
    children(node).into_iter().try_for_each(|(keyword, name, child)| {
        walk(child, &place.child(keyword, name)?, levels, visit)
    })
}

fn definitions(top: &Node) -> impl Iterator<Item = (&String, &Node)> {
    let named = top.get("$defs").and_then(Value::as_object).into_iter().flatten();
    named.filter_map(|(name, definition)| Some((name, definition.as_object()?)))
}

fn length(text: &str) -> usize {
    text.chars().count()
}

fn at_most(count: usize, limit: usize, what: &str, place: &Place) -> Result<(), Unfit> {
    if count > limit {
        return Err(place.unfit(format!("strict mode allows at most {limit} {what}")));
    }
    Ok(())
}
