//! Shrinks a schema that schemars wrote to what is worth a model's tokens.

use serde_json::Value;

use super::conjunction::{Schema, list};

/// Tidies a tool's parameters. A property that may be left out does not also offer null.
pub(crate) fn tidy_input(schema: &mut Value) {
    visit(schema, &|schema| {
        tidy(schema);
        collapse_optional_properties(schema);
    });
    // A tool without parameters refuses keys too, and need not say so.
    if let Value::Object(root) = schema {
        root.retain(|keyword, value| keyword != "unevaluatedProperties" || *value != false);
    }
}

/// Tidies the schema of what a tool returns, which must go on allowing the nulls in it.
pub(crate) fn tidy_output(schema: &mut Value) {
    visit(schema, &tidy);
}

/// Makes each decimal type a string, since as a number it would reach its type through a float.
pub(crate) fn keep_decimal_digits(schema: &mut Value) {
    visit(schema, &|schema| {
        let pattern = schema.get("pattern").and_then(Value::as_str).unwrap_or_default();
        let is_text = list(schema, "type").contains(&"string".into());
        if is_text && pattern.starts_with(r"^-?\d+(\.\d+)?") {
            remove_type(schema, "number");
            schema.insert("format".into(), "decimal".into());
        }
    });
}

/// Stops a schema requiring a top-level property, or naming a default that no longer applies.
pub(crate) fn make_optional(schema: &mut Value, key: &str) {
    let Value::Object(schema) = schema else { return };
    if let Some(Value::Object(property)) =
        schema.get_mut("properties").and_then(|all| all.get_mut(key))
    {
        property.retain(|keyword, _| keyword != "default");
    }
    schema.retain(|keyword, value| match (keyword.as_str(), value) {
        ("required", Value::Array(names)) => {
            names.retain(|name| name != key);
            !names.is_empty()
        }
        ("allOf" | "anyOf" | "oneOf", Value::Array(parts)) => {
            parts.iter_mut().for_each(|part| make_optional(part, key));
            true
        }
        _ => true,
    });
}

/// Applies `change` to every schema inside `schema`, then to itself.
fn visit(schema: &mut Value, change: &dyn Fn(&mut Schema)) {
    let Value::Object(schema) = schema else { return };
    for (keyword, value) in schema.iter_mut() {
        match (keyword.as_str(), value) {
            ("properties" | "patternProperties" | "$defs", Value::Object(named)) => {
                named.values_mut().for_each(|inner| visit(inner, change));
            }
            ("anyOf" | "oneOf" | "allOf" | "prefixItems", Value::Array(several)) => {
                several.iter_mut().for_each(|inner| visit(inner, change));
            }
            ("items" | "additionalProperties" | "unevaluatedProperties", one) => visit(one, change),
            _ => {}
        }
    }
    change(schema);
}

fn tidy(schema: &mut Schema) {
    let properties = schema.get("properties").and_then(Value::as_object);
    let lists_properties = properties.is_some_and(|properties| !properties.is_empty());
    schema.retain(|keyword, value| match keyword.as_str() {
        "title" | "$schema" => false,
        "format" => !value.as_str().is_some_and(is_rust_format),
        "additionalProperties" | "unevaluatedProperties" => !lists_properties || *value != false,
        _ => true,
    });
    fold_choices(schema);
}

fn is_rust_format(format: &str) -> bool {
    let name = format.trim_end_matches(|c: char| c.is_ascii_digit());
    matches!(name, "int" | "uint" | "float" | "double" | "decimal")
}

/// Turns a `oneOf` of documented strings into an `enum`, with their docs in the description.
fn fold_choices(schema: &mut Schema) {
    let (mut values, mut lines) = (Vec::new(), Vec::new());
    for variant in list(schema, "oneOf") {
        match (&variant["const"], &variant["enum"], &variant["description"]) {
            (Value::String(name), _, description) => {
                values.push(Value::from(name.as_str()));
                lines.extend(description.as_str().map(|text| format!("- {name}: {text}")));
            }
            (_, Value::Array(names), Value::Null) if names.iter().all(Value::is_string) => {
                values.extend(names.iter().cloned());
            }
            _ => return,
        }
    }
    if values.is_empty() {
        return;
    }
    schema.retain(|keyword, _| keyword != "oneOf");
    schema.insert("type".into(), "string".into());
    schema.insert("enum".into(), values.into());
    if !lines.is_empty() {
        add_description(schema, &lines.join("\n"));
    }
}

fn add_description(schema: &mut Schema, more: &str) {
    let text = match schema.get("description").and_then(Value::as_str) {
        Some(first) => format!("{first}\n{more}"),
        None => more.to_owned(),
    };
    schema.insert("description".into(), text.into());
}

fn collapse_optional_properties(schema: &mut Schema) {
    let required = list(schema, "required").to_vec();
    let Some(Value::Object(properties)) = schema.get_mut("properties") else { return };
    for (name, property) in properties {
        // With another default, null says something that leaving it out does not.
        let may_collapse = property["default"].is_null() && !required.iter().any(|key| key == name);
        if let (true, Value::Object(property)) = (may_collapse, property) {
            remove_null(property);
        }
    }
}

fn remove_type(schema: &mut Schema, unwanted: &str) {
    let Some(Value::Array(types)) = schema.get_mut("type") else { return };
    types.retain(|name| name != unwanted);
    if let [only] = &types[..] {
        schema["type"] = only.clone();
    }
}

fn remove_null(schema: &mut Schema) {
    schema.retain(|keyword, _| keyword != "default");
    let is_null = |item: &Value| item.is_null() || item["type"] == "null";
    if let Some(Value::Array(values)) = schema.get_mut("enum") {
        values.retain(|value| !value.is_null());
    }
    remove_type(schema, "null");
    let Some(Value::Array(variants)) = schema.get_mut("anyOf") else { return };
    variants.retain(|variant| !is_null(variant));
    let [Value::Object(only)] = &mut variants[..] else { return };
    let only = std::mem::take(only);
    schema.retain(|keyword, _| keyword != "anyOf");
    for (keyword, value) in only {
        match value.as_str() {
            Some(text) if keyword == "description" => add_description(schema, text),
            _ => drop(schema.entry(keyword).or_insert(value)),
        }
    }
}
