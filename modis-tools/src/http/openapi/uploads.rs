//! Finds the fields of a multipart form that take files.

use serde_json::{Value, json};

use super::components::Bundle;
use super::document::list;
use super::parameters::{Fields, describe};
use crate::http::body::file_schema;

/// How many references, unions and lists a file is looked for in.
const MAX_DEPTH: usize = 5;

/// Gives the fields that take files the schema of a file, and names them.
pub(super) fn replace_files(
    fields: &mut Fields,
    bundle: &mut Bundle<'_, '_>,
) -> Result<Vec<String>, String> {
    let mut files = Vec::new();
    for (name, schema) in &mut fields.properties {
        if let Some(mut replacement) = with_files(schema, MAX_DEPTH, bundle)? {
            describe(&mut replacement, [schema, &Value::Null]);
            *schema = replacement;
            files.push(name.clone());
        }
    }
    Ok(files)
}

/// `schema` with the schema of a file wherever it takes one. `None` if it takes none.
fn with_files(
    schema: &Value,
    depth: usize,
    bundle: &mut Bundle<'_, '_>,
) -> Result<Option<Value>, String> {
    let Some(depth) = depth.checked_sub(1).filter(|_| schema.is_object()) else { return Ok(None) };
    if is_file(schema) {
        return Ok(Some(file_schema()));
    }
    if let Some(reference) = schema["$ref"].as_str() {
        return bundle.attempt(|bundle| match bundle.copy(reference)? {
            Some(target) => with_files(&target, depth, bundle),
            None => Ok(None),
        });
    }
    if let [only] = list(&schema["allOf"]) {
        return with_files(only, depth, bundle);
    }
    if let Some(items) = with_files(&schema["items"], depth, bundle)? {
        return Ok(Some(json!({"type": "array", "items": items})));
    }
    let (mut variants, mut has_file) = (Vec::new(), false);
    // An optional file is a union with null, which a form cannot say.
    for variant in list(&schema["anyOf"]).iter().filter(|variant| variant["type"] != "null") {
        let replacement = with_files(variant, depth, bundle)?;
        has_file |= replacement.is_some();
        variants.push(replacement.unwrap_or_else(|| variant.clone()));
    }
    Ok(has_file.then(|| match variants.len() {
        1 => variants.remove(0),
        _ => json!({"anyOf": variants}),
    }))
}

/// OpenAPI 3.0 marks a file by its format, and 3.1 by its media type.
pub(super) fn is_file(schema: &Value) -> bool {
    schema["format"] == "binary"
        || (schema["contentMediaType"].is_string() && schema["contentEncoding"].is_null())
}
