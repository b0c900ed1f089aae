//! The schemas that operations share. Each is converted once, and a tool gets those that it reaches
//! under its own `$defs`.
//!
//! In a large API almost every component leads to every other. Copying them all into each tool would
//! take quadratic time and more tokens than a model has, so a [`Bundle`] takes the nearest ones that
//! fit a budget, and an outline of the rest.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::rc::Rc;

use serde_json::{Map, Value, json};

use super::catalog::words;
use super::convert::Converter;
use super::document::{Document, entries, list, text};
use crate::io::text::shortened;

const PREFIX: &str = "#/$defs/";
const MAX_OUTLINE_CHARS: usize = 240;

pub(super) struct Components<'a> {
    pub(super) document: &'a Document,
    slots: Vec<Slot<'a>>,
    /// By address, since one schema can be referred to in several spellings.
    by_address: HashMap<*const Value, usize>,
    by_name: HashMap<String, usize>,
}

struct Slot<'a> {
    original: &'a Value,
    name: String,
    converted: Option<Result<Rc<Component>, String>>,
}

struct Component {
    schema: Value,
    bytes: usize,
    references: Vec<usize>,
    outline: Value,
    outline_bytes: usize,
}

impl<'a> Components<'a> {
    pub(super) fn new(document: &'a Document) -> Self {
        Self { document, slots: Vec::new(), by_address: HashMap::new(), by_name: HashMap::new() }
    }

    /// The number of the component that `reference` points at.
    pub(super) fn id(&mut self, original: &'a Value, reference: &str) -> usize {
        *self.by_address.entry(original).or_insert_with(|| {
            let id = self.slots.len();
            let last = reference.rsplit('/').next().unwrap_or_default();
            let mut name = words(last, |c| c.is_ascii_alphanumeric());
            while name.is_empty() || self.by_name.contains_key(&name) {
                name = format!("{name}_{id}");
            }
            self.by_name.insert(name.clone(), id);
            self.slots.push(Slot { original, name, converted: None });
            id
        })
    }

    /// How a tool's schema refers to a component.
    pub(super) fn reference(&self, id: usize) -> String {
        format!("{PREFIX}{}", self.slots[id].name)
    }

    fn named(&self, reference: &str) -> Option<usize> {
        self.by_name.get(reference.strip_prefix(PREFIX)?).copied()
    }

    fn get(&mut self, id: usize) -> Result<Rc<Component>, String> {
        if let Some(converted) = &self.slots[id].converted {
            return converted.clone();
        }
        let converted = Converter::run(self, self.slots[id].original);
        let converted = converted.map(|(schema, references)| Component::new(schema, references));
        self.slots[id].converted.insert(converted.map(Rc::new)).clone()
    }

    /// Adds the components that a converted schema refers to.
    fn find_references(&self, schema: &Value, found: &mut Vec<usize>) {
        found.extend(schema["$ref"].as_str().and_then(|reference| self.named(reference)));
        let children = entries(schema).map(|(_, child)| child).chain(list(schema));
        children.for_each(|child| self.find_references(child, found));
    }
}

impl Component {
    fn new(schema: Value, mut references: Vec<usize>) -> Self {
        references.sort_unstable();
        references.dedup();
        let outline = outline(&schema);
        let [bytes, outline_bytes] = [&schema, &outline].map(|value| value.to_string().len());
        Self { schema, bytes, references, outline, outline_bytes }
    }
}

/// A short schema without references, which allows all that `schema` does.
fn outline(schema: &Value) -> Value {
    let fields: Vec<_> = entries(&schema["properties"]).map(|(name, _)| name.clone()).collect();
    let values: Vec<_> = list(&schema["enum"]).iter().map(text).collect();
    let description = match (fields.is_empty(), values.is_empty()) {
        (false, _) => format!("Fields: {}", fields.join(", ")),
        (_, false) => format!("One of: {}", values.join(", ")),
        _ => text(&schema["description"]),
    };
    let mut outline = json!({"description": shortened(&description, MAX_OUTLINE_CHARS)});
    schema.get("type").into_iter().for_each(|types| outline["type"] = types.clone());
    // Under an `allOf`, the other parts would otherwise refuse this one's fields.
    if schema["type"] == "object" || !schema["type"].is_string() {
        outline["additionalProperties"] = true.into();
    }
    outline
}

/// What one tool takes of the components.
pub(super) struct Bundle<'a, 'c> {
    components: &'c mut Components<'a>,
    /// The bytes of the budget that are left.
    room: usize,
    pub(super) is_abridged: bool,
}

impl<'a, 'c> Bundle<'a, 'c> {
    pub(super) fn new(components: &'c mut Components<'a>, room: usize) -> Self {
        Self { components, room, is_abridged: false }
    }

    /// The schema of a parameter or a body. It counts as a component if that `is_shared`.
    pub(super) fn convert(&mut self, schema: &'a Value, is_shared: bool) -> Result<Value, String> {
        if !is_shared {
            return Ok(Converter::run(self.components, schema)?.0);
        }
        let id = self.components.id(schema, "Shared");
        let component = self.components.get(id)?;
        let fits = self.spend(component.bytes);
        Ok(if fits { &component.schema } else { &component.outline }.clone())
    }

    /// A copy of what a converted schema refers to, if there is room for it.
    pub(super) fn copy(&mut self, reference: &str) -> Result<Option<Value>, String> {
        let Some(id) = self.components.named(reference) else { return Ok(None) };
        let component = self.components.get(id)?;
        Ok(self.spend(component.bytes).then(|| component.schema.clone()))
    }

    /// Runs `attempt`, and takes back what it spent if it gives nothing.
    pub(super) fn attempt<T>(
        &mut self,
        attempt: impl FnOnce(&mut Self) -> Result<Option<T>, String>,
    ) -> Result<Option<T>, String> {
        let before = (self.room, self.is_abridged);
        let outcome = attempt(self)?;
        if outcome.is_none() {
            (self.room, self.is_abridged) = before;
        }
        Ok(outcome)
    }

    fn spend(&mut self, bytes: usize) -> bool {
        let left = self.room.checked_sub(bytes);
        self.room = left.unwrap_or(self.room);
        self.is_abridged |= left.is_none();
        left.is_some()
    }

    /// The `$defs` that `schema` needs.
    pub(super) fn definitions(&mut self, schema: &Value) -> Result<Map<String, Value>, String> {
        let mut nearest = Vec::new();
        self.components.find_references(schema, &mut nearest);
        nearest.sort_by_key(|id| &self.components.slots[*id].name);
        nearest.dedup();
        let mut seen: HashSet<_> = nearest.iter().copied().collect();
        let mut waiting = VecDeque::from(nearest);
        let mut definitions = BTreeMap::new();
        while let Some(id) = waiting.pop_front() {
            let component = self.components.get(id)?;
            let cost = self.cost(&component, &seen)?;
            let schema = if self.spend(cost) {
                let mut new: Vec<_> = component.references.clone();
                new.retain(|id| seen.insert(*id));
                new.sort_by_key(|id| &self.components.slots[*id].name);
                waiting.extend(new);
                &component.schema
            } else {
                &component.outline
            };
            definitions.insert(self.components.slots[id].name.clone(), schema.clone());
        }
        Ok(definitions.into_iter().collect())
    }

    /// What it takes to write a component out in place of its outline: itself, and at least an
    /// outline of each new one that it refers to. Counting stops once that is too much.
    fn cost(&mut self, component: &Component, seen: &HashSet<usize>) -> Result<usize, String> {
        let mut cost = component.bytes.saturating_sub(component.outline_bytes);
        for id in &component.references {
            if cost > self.room {
                break;
            }
            if !seen.contains(id) {
                cost += self.components.get(*id)?.outline_bytes;
            }
        }
        Ok(cost)
    }
}
