//! References within a schema. Those that go by `$id` or an anchor become plain pointers first.

use std::collections::HashMap;

use serde_json::Value;

use super::conjunction::Schema;

/// Keywords whose value is data, whatever keys it has.
const DATA: &[&str] = &["const", "default", "enum", "example", "examples"];
/// Keywords whose value maps names to schemas.
const NAMED: &[&str] = &[
    "$defs",
    "definitions",
    "dependencies",
    "dependentSchemas",
    "patternProperties",
    "properties",
];
const REFERENCES: [&str; 2] = ["$ref", "$dynamicRef"];

/// What a reference of the form `#/a/b` points at.
pub(crate) fn resolve<'a>(reference: &str, root: &'a Value) -> Result<&'a Value, String> {
    let Some(fragment) = reference.strip_prefix('#') else {
        return Err(format!("`$ref` {reference:?} leaves the schema, and nothing is ever fetched"));
    };
    root.pointer(&percent_decoded(fragment))
        .ok_or_else(|| format!("`$ref` {reference:?} points at nothing"))
}

/// Whether the schema says that it follows draft 7 or one before.
pub(super) fn is_of_old_draft(root: &Value) -> bool {
    root["$schema"].as_str().is_some_and(|draft| draft.contains("/draft-0"))
}

/// The same schema with every reference a pointer from its top, if that changes any.
///
/// A `$dynamicRef` points at its default afterwards, so only the original can judge by it.
pub(super) fn with_plain_references(root: &Value) -> Option<Value> {
    if !has_names(root) {
        return None;
    }
    let is_draft_4 = root["$schema"].as_str().is_some_and(|draft| draft.contains("/draft-04"));
    let id = if is_draft_4 { "id" } else { "$id" };
    let mut survey = Survey { id, is_old: is_of_old_draft(root), ..Survey::default() };
    survey.places.insert(String::new(), String::new());
    survey.value(root, "", "");

    let (mut plain, mut is_changed) = (root.clone(), false);
    for (at, uri) in &survey.references {
        let (resource, fragment) = uri.split_once('#').unwrap_or((uri, ""));
        let target = match percent_decoded(fragment) {
            pointer if pointer.is_empty() || pointer.starts_with('/') => {
                survey.places.get(resource).map(|start| format!("{start}{pointer}"))
            }
            _ => survey.places.get(uri).cloned(),
        };
        // One that misses is left alone: writers often mean the top despite an `$id` between.
        if let Some(target) = target.filter(|target| root.pointer(target).is_some()) {
            let (reference, target) = (plain.pointer_mut(at)?, fragment_for(&target));
            is_changed |= *reference != target;
            *reference = target.into();
        }
    }
    for at in survey.named.iter().filter(|at| !at.is_empty()) {
        plain.pointer_mut(at)?.as_object_mut()?.retain(|keyword, _| keyword != id);
    }
    is_changed.then_some(plain)
}

/// A quick look that spares nearly every schema the survey.
fn has_names(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_names),
        Value::Object(fields) => fields.iter().any(|(key, value)| match value {
            Value::String(_) => matches!(&**key, "$id" | "id" | "$anchor" | "$dynamicAnchor"),
            inner => has_names(inner),
        }),
        _ => false,
    }
}

#[derive(Default)]
struct Survey {
    /// The keyword that names a schema in this draft.
    id: &'static str,
    is_old: bool,
    /// The pointer to each schema that has a URI.
    places: HashMap<String, String>,
    /// The pointers to the schemas that have an id.
    named: Vec<String>,
    /// The pointer to each reference, and its URI in full.
    references: Vec<(String, String)>,
}

impl Survey {
    fn value(&mut self, value: &Value, at: &str, base: &str) {
        match value {
            Value::Object(schema) => self.schema(schema, at, base),
            Value::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    self.value(item, &format!("{at}/{index}"), base);
                }
            }
            _ => {}
        }
    }

    fn schema(&mut self, schema: &Schema, at: &str, base: &str) {
        let text = |keyword| schema.get(keyword).and_then(Value::as_str);
        let is_overridden = self.is_old && !at.is_empty() && text("$ref").is_some();
        let uri = text(self.id).filter(|_| !is_overridden).map(|id| joined(base, id));
        let base = uri.as_deref().and_then(|uri| uri.split('#').next()).unwrap_or(base);
        self.named.extend(text(self.id).map(|_| at.to_owned()));
        let anchors = ["$anchor", "$dynamicAnchor"].into_iter().filter_map(text);
        let names = uri.iter().flat_map(|uri| [uri.clone(), base.to_owned()]);
        for name in names.chain(anchors.map(|anchor| format!("{base}#{anchor}"))) {
            self.places.entry(name).or_insert_with(|| at.to_owned());
        }
        for keyword in REFERENCES {
            let uri = text(keyword).map(|reference| joined(base, reference));
            self.references.extend(uri.map(|uri| (below(at, keyword), uri)));
        }
        for (keyword, value) in schema.iter().filter(|(key, _)| !DATA.contains(&key.as_str())) {
            let at = below(at, keyword);
            match value.as_object().filter(|_| NAMED.contains(&keyword.as_str())) {
                Some(all) => {
                    all.iter().for_each(|(key, it)| self.value(it, &below(&at, key), base))
                }
                None => self.value(value, &at, base),
            }
        }
    }
}

fn below(pointer: &str, key: &str) -> String {
    format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1"))
}

/// A URI reference in full, by RFC 3986. `base` has no fragment.
fn joined(base: &str, reference: &str) -> String {
    if reference.is_empty() || reference.starts_with('#') {
        return format!("{base}{reference}");
    }
    if reference.split(['/', '#', '?']).next().is_some_and(|start| start.contains(':')) {
        return reference.to_owned();
    }
    let path_start = base.find("://").map_or(0, |scheme| {
        base[scheme + 3..].find('/').map_or(base.len(), |host| scheme + 3 + host)
    });
    let (origin, path) = base.split_at(path_start);
    let (own, fragment) = reference.split_at(reference.find('#').unwrap_or(reference.len()));
    let folder = path.rsplit_once('/').filter(|_| !own.starts_with('/')).unwrap_or_default().0;
    let mut segments = Vec::new();
    for segment in folder.split('/').chain(own.split('/')) {
        match segment {
            "" | "." => {}
            ".." => drop(segments.pop()),
            name => segments.push(name),
        }
    }
    let end = if own.ends_with('/') { "/" } else { "" };
    format!("{origin}/{}{end}{fragment}", segments.join("/"))
}

fn fragment_for(pointer: &str) -> String {
    let encoded = pointer.bytes().map(|byte| match byte {
        _ if byte.is_ascii_alphanumeric() || b"/$~-_.".contains(&byte) => char::from(byte).into(),
        _ => format!("%{byte:02X}"),
    });
    std::iter::once("#".to_owned()).chain(encoded).collect()
}

fn percent_decoded(text: &str) -> String {
    let mut pieces = text.split('%');
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces {
        match piece.get(..2).and_then(|hex| u8::from_str_radix(hex, 16).ok()) {
            Some(byte) => bytes.extend([byte].iter().chain(&piece.as_bytes()[2..])),
            None => bytes.extend(b"%".iter().chain(piece.as_bytes())),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
