//! Turns an operation's request body into arguments.
//!
//! The fields of a plain object stand beside the parameters, which is what models handle best. Any
//! other body, or one with a field named like a parameter, is the single argument `body`. A second
//! form of the body, which takes files, is the argument `upload`.

use serde_json::{Value, json};

use super::components::Bundle;
use super::convert::fields_only_in_examples;
use super::document::{Document, is_set, list, text};
use super::media;
use super::parameters::{Fields, describe};
use super::uploads::replace_files;
use crate::http::body::{Body, Format, file_schema};

/// The most `$ref` and `allOf` parts that are merged into one object.
const MAX_PARTS: usize = 64;

/// Adds the arguments of the body of `operation`.
pub(super) fn read<'a>(
    document: &'a Document,
    operation: &'a Value,
    arguments: &mut Fields,
    bundle: &mut Bundle<'a, '_>,
) -> Result<Option<Body>, String> {
    let mention = &operation["requestBody"];
    let spec = document.follow(mention)?;
    let offered = document.follow(&spec["content"])?;
    let Some(chosen) = media::choose(document, offered) else { return Ok(None) };
    let parameters = arguments.required.len();
    let mut body = add(document, operation, chosen, arguments, bundle)?;
    if let Some(other) = media::upload_besides(document, offered, chosen.0) {
        let mut own = Fields::default();
        let mut upload = add(document, operation, other, &mut own, bundle)?;
        let mut schema = match &upload.argument {
            Some(name) => own.properties.remove(name).filter(Value::is_object).unwrap_or_default(),
            None => own.into_schema(),
        };
        let needed = arguments.required.split_off(parameters).join("`, `");
        let advice =
            if needed.is_empty() { String::new() } else { format!(" Otherwise give `{needed}`.") };
        schema["description"] = format!("The whole body, to send files with it.{advice}").into();
        upload.argument = Some(arguments.add("upload", "content", schema, false));
        body.upload = Some(Box::new(upload));
    }
    Ok(Some(body))
}

/// Adds the arguments of the body in one of its media types.
fn add<'a>(
    document: &'a Document,
    operation: &'a Value,
    offered @ (_, content): (&str, &'a Value),
    arguments: &mut Fields,
    bundle: &mut Bundle<'a, '_>,
) -> Result<Body, String> {
    let mention = &operation["requestBody"];
    let spec = document.follow(mention)?;
    let (format, media_type) = media::format(document, operation, offered)?;
    let required = is_set(&spec["required"]);
    let mut body = Body { format, media_type, argument: None, required, upload: None };

    let mut schema = match body.format {
        Format::Text => {
            json!({"type": "string", "description": format!("As {}.", body.media_type)})
        }
        Format::File => file_schema(),
        _ => bundle.convert(&content["schema"], !std::ptr::eq(spec, mention))?,
    };
    let is_structured = !matches!(body.format, Format::Text | Format::File);
    if is_structured && schema.is_object() {
        for (name, field) in fields_only_in_examples(document, content) {
            schema["properties"][name] = field;
        }
    }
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
        if let Format::Multipart(encoding) = &mut body.format {
            encoding.files = replace_files(&mut fields, bundle)?;
        }
        if spreads {
            // The body itself refers to nothing: it is what the request makes or changes.
            fields.properties.retain(|_, field| field["readOnly"] != true);
            arguments.properties.extend(fields.properties);
            arguments.required.extend(fields.required);
            return Ok(body);
        }
        schema = fields.into_schema();
    }
    describe(&mut schema, [mention, spec]);
    if body.media_type.ends_with("patch+json") && schema.is_object() {
        let described = format!("As {}. {}", body.media_type, text(&schema["description"]));
        schema["description"] = described.trim_end().into();
    }
    body.argument = Some(arguments.add("body", "content", schema, body.required));
    Ok(body)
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
