//! Dotted paths into JSON, such as `data.0.url`.

use serde_json::{Map, Value};

/// Writing to an index makes an array that long.
const MAX_INDEX: usize = 1000;
const MAX_STEPS: usize = 32;

/// The first value at `path` that is not null.
pub(super) fn get<'a>(value: &'a Value, path: &str) -> Option<&'a Value> {
    all(value, path).into_iter().find(|found| !found.is_null())
}

/// The text of the string, number or boolean at `path`.
pub(super) fn scalar(value: &Value, path: &str) -> Option<String> {
    get(value, path).filter(|found| !found.is_array() && !found.is_object()).map(text)
}

/// The strings at `path`, however deep in arrays, without the empty ones.
pub(super) fn strings<'a>(value: &'a Value, path: &str) -> Vec<&'a str> {
    fn flatten(value: &Value) -> Vec<&str> {
        match value {
            Value::String(text) if !text.is_empty() => vec![text.as_str()],
            Value::Array(items) => items.iter().flat_map(flatten).collect(),
            _ => Vec::new(),
        }
    }
    all(value, path).into_iter().flat_map(flatten).collect()
}

/// Every value at `path`, in which `*` stands for each item of an array.
fn all<'a>(value: &'a Value, path: &str) -> Vec<&'a Value> {
    path.split('.').fold(vec![value], |found, step| {
        found.into_iter().flat_map(|value| children(value, step)).collect()
    })
}

fn children<'a>(value: &'a Value, step: &str) -> Vec<&'a Value> {
    match value {
        Value::Array(items) if step == "*" => items.iter().collect(),
        Value::Array(items) => index(step).and_then(|at| items.get(at)).into_iter().collect(),
        _ => value.get(step).into_iter().collect(),
    }
}

/// Whether [`set`] may be given this path.
pub(super) fn is_writable(path: &str) -> bool {
    let fits = |step: &str| !step.is_empty() && index(step).is_none_or(|at| at <= MAX_INDEX);
    path.split('.').count() <= MAX_STEPS && path.split('.').all(fits)
}

/// Writes `value` at `path`, making the objects and arrays on the way.
pub(super) fn set(root: &mut Map<String, Value>, path: &str, value: Value) {
    let mut steps = path.split('.');
    let first = root.entry(steps.next().unwrap_or_default()).or_insert(Value::Null);
    *steps.fold(first, slot) = value;
}

fn slot<'a>(parent: &'a mut Value, step: &str) -> &'a mut Value {
    match index(step).filter(|_| !parent.is_object()) {
        Some(at) => {
            let mut items = match parent.take() {
                Value::Array(items) => items,
                _ => Vec::new(),
            };
            items.resize(items.len().max(at + 1), Value::Null);
            *parent = Value::Array(items);
            &mut parent[at]
        }
        None => {
            if !parent.is_object() {
                *parent = Value::Object(Map::new());
            }
            &mut parent[step]
        }
    }
}

fn index(step: &str) -> Option<usize> {
    step.parse().ok()
}

/// A string as it is, a whole number without a fraction, and anything else as JSON.
pub(super) fn text(value: &Value) -> String {
    match (value, value.as_f64()) {
        (Value::String(text), _) => text.clone(),
        (_, Some(number)) if value.is_f64() => number.to_string(),
        _ => value.to_string(),
    }
}

/// An array's items, or any other value alone.
pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}
