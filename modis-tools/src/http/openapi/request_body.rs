//! Turns an operation's request body into arguments.
//!
//! The fields of a plain object stand beside the parameters, which is what models handle best. Any
//! other body, or one with a field named like a parameter, is the single argument `body`.

use reqwest::header::HeaderValue;
use serde_json::{Value, json};

use super::components::Bundle;
use super::document::{Document, entries, is_set, list, text};
use super::parameters::{Fields, describe, style};
use crate::http::body::{BYTES, Body, FORM, Format, JSON, file_schema, is_textual};
use crate::http::parameter::Place;
use crate::io::net::essence;

const MULTIPART: &str = "multipart/form-data";

/// The most `$ref` and `allOf` parts that are merged into one object.
const MAX_PARTS: usize = 64;

/// Adds the arguments of the body that `mention` describes or refers to.
pub(super) fn read<'a>(
    document: &'a Document,
    mention: &'a Value,
    arguments: &mut Fields,
    bundle: &mut Bundle<'a, '_>,
) -> Result<Option<Body>, String> {
    let spec = document.follow(mention)?;
    let offered = entries(&spec["content"]).min_by_key(|(name, _)| (rank(&essence(name)), *name));
    let Some((media_type, content)) = offered else { return Ok(None) };
    let (format, media_type) = format(media_type, content)?;
    let mut body = Body { format, media_type, argument: None, required: is_set(&spec["required"]) };

    let mut schema = match body.format {
        Format::Text => {
            json!({"type": "string", "description": format!("As {}.", body.media_type)})
        }
        Format::File => file_schema(),
        _ => bundle.convert(&content["schema"], !std::ptr::eq(spec, mention))?,
    };
    let is_structured = !matches!(body.format, Format::Text | Format::File);
    let takes_files = matches!(body.format, Format::Multipart(_));
    // An optional body's required fields are needed only if it is sent, which a flat list cannot say.
    let can_spread = |fields: &Fields| {
        (body.required || fields.required.is_empty())
            && !fields.properties.keys().any(|name| arguments.properties.contains_key(name))
    };
    let merged = bundle.attempt(|bundle| {
        let fields =
            if is_structured { merged_fields(&schema, takes_files, bundle)? } else { None };
        let fields = fields.map(|fields| (can_spread(&fields), fields));
        Ok(fields.filter(|(spreads, _)| *spreads || takes_files))
    })?;
    if let Some((spreads, mut fields)) = merged {
        if let Format::Multipart(files) = &mut body.format {
            *files = replace_files(&mut fields, bundle)?;
        }
        if spreads {
            arguments.properties.extend(fields.properties);
            arguments.required.extend(fields.required);
            return Ok(Some(body));
        }
        schema = fields.into_schema();
    }
    describe(&mut schema, [mention, spec]);
    body.argument = Some(arguments.add("body", "content", schema, body.required));
    Ok(Some(body))
}

/// Lower for a media type that a model writes more easily.
fn rank(essence: &str) -> u8 {
    match essence {
        JSON => 0,
        _ if is_json(essence) => 1 + u8::from(essence.contains('*')),
        FORM => 3,
        MULTIPART => 4,
        _ => 5 + u8::from(!is_textual(essence)),
    }
}

fn is_json(essence: &str) -> bool {
    essence.ends_with("/json") || essence.ends_with("+json")
}

/// How the body is written, and the `Content-Type` that it is sent with.
fn format(media_type: &str, content: &Value) -> Result<(Format, String), String> {
    HeaderValue::try_from(media_type).map_err(|_| format!("{media_type:?} is not a media type"))?;
    let essence = essence(media_type);
    let is_bytes = is_file(&content["schema"]) || content["schema"].is_null();
    let (format, concrete) = match essence.as_str() {
        // Spring writes `*/*` for a JSON body.
        _ if is_json(&essence) || (essence == "*/*" && !is_bytes) => (Format::Json, JSON),
        FORM => {
            let stated = entries(&content["encoding"])
                .filter(|(_, own)| !own["style"].is_null() || !own["explode"].is_null())
                .map(|(name, own)| Ok((name.clone(), style(own, Place::Query)?)));
            (Format::Form(stated.collect::<Result<_, String>>()?), FORM)
        }
        MULTIPART => (Format::Multipart(Vec::new()), MULTIPART),
        _ if essence.starts_with("multipart/") => {
            return Err(format!("a body of type {essence} is not supported"));
        }
        _ if is_textual(&essence) => (Format::Text, "text/plain"),
        _ => (Format::File, BYTES),
    };
    Ok((format, if essence.contains('*') { concrete } else { media_type }.to_owned()))
}

/// The fields of a converted schema, if it is an object with a fixed set of them. With `loosely`,
/// the listed fields of any object.
fn merged_fields(
    schema: &Value,
    loosely: bool,
    bundle: &mut Bundle<'_, '_>,
) -> Result<Option<Fields>, String> {
    let (mut fields, mut waiting) = (Fields::default(), vec![schema.clone()]);
    for _ in 0..=MAX_PARTS {
        let Some(mut part) = waiting.pop() else {
            let lists_all = fields.required.iter().all(|name| fields.properties.contains_key(name));
            return Ok((lists_all && !fields.properties.is_empty()).then_some(fields));
        };
        let is_open = part.get("additionalProperties").is_some_and(|others| others != false);
        let is_union = part.get("anyOf").is_some() || part.get("oneOf").is_some();
        if !can_be_object(&part) || (!loosely && (is_open || is_union)) {
            return Ok(None);
        }
        if let Some(reference) = part["$ref"].as_str() {
            let Some(target) = bundle.copy(reference)? else { return Ok(None) };
            waiting.push(target);
        }
        waiting.extend(list(&part["allOf"]).iter().rev().cloned());
        fields.required.extend(list(&part["required"]).iter().map(text));
        let Some(Value::Object(own)) = part.get_mut("properties").map(Value::take) else {
            continue;
        };
        for (name, schema) in own {
            match fields.properties.get_mut(&name) {
                Some(earlier) => *earlier = json!({"allOf": [earlier, schema]}),
                None => drop(fields.properties.insert(name, schema)),
            }
        }
    }
    Ok(None)
}

fn can_be_object(schema: &Value) -> bool {
    let types = &schema["type"];
    schema.is_object()
        && (types.is_null() || types == "object" || list(types).contains(&"object".into()))
}

/// Gives the fields that take files the schema of a file, and names them.
fn replace_files(fields: &mut Fields, bundle: &mut Bundle<'_, '_>) -> Result<Vec<String>, String> {
    let mut files = Vec::new();
    for (name, schema) in &mut fields.properties {
        let replacement = bundle.attempt(|bundle| {
            let mut resolved = |schema: &Value| {
                // An optional file is a union with null.
                let schema = list(&schema["anyOf"]).first().unwrap_or(schema);
                let target = bundle.copy(schema["$ref"].as_str().unwrap_or_default())?;
                Ok::<_, String>(target.unwrap_or_else(|| schema.clone()))
            };
            let field = resolved(schema)?;
            Ok(match is_file(&field) {
                true => Some(file_schema()),
                false => is_file(&resolved(&field["items"])?)
                    .then(|| json!({"type": "array", "items": file_schema()})),
            })
        })?;
        if let Some(mut replacement) = replacement {
            describe(&mut replacement, [schema, &Value::Null]);
            *schema = replacement;
            files.push(name.clone());
        }
    }
    Ok(files)
}

/// OpenAPI 3.0 marks a file by its format, and 3.1 by its media type.
fn is_file(schema: &Value) -> bool {
    schema["format"] == "binary"
        || (schema["contentMediaType"].is_string() && schema["contentEncoding"].is_null())
}
