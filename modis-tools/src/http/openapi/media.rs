//! Chooses among the media types of a request's body, and says how it is written in that one.

use std::collections::HashMap;

use reqwest::header::HeaderValue;
use serde_json::Value;

use super::document::{Document, entries, list};
use super::parameters::style;
use super::uploads::is_file;
use crate::http::body::{BYTES, Encoding, FORM, Format, JSON, MULTIPART, is_json, is_textual};
use crate::http::parameter::{Place, Style};
use crate::io::net::essence;

/// The media type that a model writes most easily, with what the document says of it.
pub(super) fn choose<'a>(
    document: &'a Document,
    offered: &'a Value,
) -> Option<(&'a str, &'a Value)> {
    let uploads = &offered[MULTIPART]["schema"];
    let rank = |media_type: &str, content: &Value| match essence(media_type).as_str() {
        MULTIPART => 7,
        // The same fields in any other type have no way to hold a file.
        _ if content["schema"] == *uploads && has_file(document, uploads) => 8,
        JSON => 0,
        // These take the fields to change, where a JSON Patch takes a list of steps. The first
        // also merges a list by its items' names, so that the others are not lost.
        "application/strategic-merge-patch+json" => 1,
        "application/merge-patch+json" => 2,
        "application/json-patch+json" => 4,
        essence if is_json(essence) && essence.contains('*') => 5,
        essence if is_json(essence) => 3,
        FORM => 6,
        essence if is_textual(essence) => 9,
        _ => 10,
    };
    let offered =
        entries(offered).map(|(name, content)| (name.as_str(), document.resolved(content)));
    offered.min_by_key(|&(name, content)| (rank(name, content), name))
}

/// A multipart form that takes files, where the `chosen` media type has other fields.
pub(super) fn upload_besides<'a>(
    document: &'a Document,
    offered: &'a Value,
    chosen: &str,
) -> Option<(&'a str, &'a Value)> {
    let content = document.resolved(&offered[MULTIPART]);
    (essence(chosen) != MULTIPART && has_file(document, &content["schema"]))
        .then_some((MULTIPART, content))
}

fn has_file(document: &Document, schema: &Value) -> bool {
    let fields = entries(document.resolved(&document.resolved(schema)["properties"]));
    let mut fields = fields.map(|(_, field)| document.resolved(field));
    fields.any(|field| {
        let variants = list(&field["anyOf"]).iter().chain(list(&field["oneOf"])).chain([field]);
        variants.flat_map(|variant| [variant, &variant["items"]]).any(is_file)
    })
}

/// How the body is written, and the `Content-Type` that it is sent with.
pub(super) fn format(
    document: &Document,
    operation: &Value,
    (media_type, content): (&str, &Value),
) -> Result<(Format, String), String> {
    HeaderValue::try_from(media_type).map_err(|_| format!("{media_type:?} is not a media type"))?;
    let essence = essence(media_type);
    let is_bytes = is_file(&content["schema"]) || content["schema"].is_null();
    let (format, concrete) = match essence.as_str() {
        // Spring writes `*/*` for a JSON body.
        _ if is_json(&essence) || (essence == "*/*" && !is_bytes) => (Format::Json, JSON),
        FORM => (Format::Form(encoding(document, operation, content)?), FORM),
        MULTIPART => (Format::Multipart(encoding(document, operation, content)?), MULTIPART),
        _ if essence.starts_with("multipart/") => {
            return Err(format!("a body of type {essence} is not supported"));
        }
        _ if is_textual(&essence) => (Format::Text, "text/plain"),
        _ => (Format::File, BYTES),
    };
    Ok((format, if essence.contains('*') { concrete } else { media_type }.to_owned()))
}

fn encoding(document: &Document, operation: &Value, content: &Value) -> Result<Encoding, String> {
    let (mut styles, mut media_types) = (HashMap::new(), HashMap::new());
    for (name, own) in entries(&content["encoding"]) {
        if ["style", "explode", "collectionFormat"].iter().any(|key| !own[key].is_null()) {
            styles.insert(name.clone(), style(own, Place::Query)?);
        } else if let Some(stated) = own["contentType"].as_str() {
            // Of a list or a range, only a file's own bytes can tell which it is.
            let is_one = stated.contains('/') && !stated.contains([',', '*']);
            media_types.extend(is_one.then(|| (name.clone(), stated.to_owned())));
        }
    }
    let fields = document.resolved(&document.resolved(&content["schema"])["properties"]);
    let samples =
        entries(operation).filter(|(key, _)| key.starts_with("x-") || *key == "description");
    let has_brackets = samples.map(|(_, sample)| sample).any(|own| shows_brackets(own, fields));
    let usual = if has_brackets { Style::Brackets } else { Style::Plain };
    Ok(Encoding { usual, styles, media_types, files: Vec::new() })
}

/// Whether a sample of code writes one of `fields` as `name[]=` or `name[key]=`. OpenAPI has no
/// word for the first, so documents show it and do not declare it.
fn shows_brackets(sample: &Value, fields: &Value) -> bool {
    let Some(sample) = sample.as_str() else {
        let mut parts = entries(sample).map(|(_, part)| part).chain(list(sample));
        return parts.any(|part| shows_brackets(part, fields));
    };
    sample.split([' ', '"', '\'', '&']).any(|word| {
        let name = word.split_once("]=").and_then(|(start, _)| start.split_once('['));
        name.is_some_and(|(name, _)| fields.get(name).is_some())
    })
}
