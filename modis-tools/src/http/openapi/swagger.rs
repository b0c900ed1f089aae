//! Rewrites what Swagger 2.0 says of servers, bodies and security in the words of OpenAPI 3.
//!
//! The rest is read as it is: references into `definitions` resolve like any other, and
//! `parameters` knows a type and a `collectionFormat` on the parameter itself.

use std::collections::HashSet;

use serde_json::{Map, Value, json};

use super::document::{Document, entries, is_set, list, text};
use crate::http::body::{FORM, JSON, MULTIPART};
use crate::io::net::essence;

/// How many parameters may be repeated for operations that share them, over all of a document.
const MAX_PARAMETERS: usize = 1_000_000;
/// The most media types of one body that are considered.
const MAX_MEDIA_TYPES: usize = 16;

/// The top-level fields to set. What cannot be read is left for the importer to report.
pub(super) fn upgrade(document: &Document) -> Result<Map<String, Value>, String> {
    let root = document.root();
    let (mut paths, mut room) = (Map::new(), MAX_PARAMETERS);
    for (path, item) in entries(document.resolved(&root["paths"])) {
        let shared = document.resolved(item);
        let mut upgraded = Map::new();
        for (key, spec) in entries(shared).filter(|(key, _)| *key != "parameters") {
            let spec = document.resolved(spec);
            let parameters = [spec, shared].map(|level| document.resolved(&level["parameters"]));
            let count = 1 + parameters.iter().map(|own| list(own).len()).sum::<usize>();
            room = room.checked_sub(count).ok_or("its operations have too many parameters")?;
            let is_readable =
                spec.is_object() && parameters.iter().all(|own| own.is_array() || own.is_null());
            let spec =
                if is_readable { operation(document, spec, parameters) } else { spec.clone() };
            upgraded.insert(key.clone(), spec);
        }
        paths
            .insert(path.clone(), if upgraded.is_empty() { item.clone() } else { upgraded.into() });
    }
    let schemes = entries(&root["securityDefinitions"]).map(|(name, scheme)| {
        let basic = json!({"type": "http", "scheme": "basic"});
        (name.clone(), if scheme["type"] == "basic" { basic } else { scheme.clone() })
    });
    let mut components = root["components"].as_object().cloned().unwrap_or_default();
    components.insert("securitySchemes".into(), schemes.collect::<Map<_, _>>().into());
    Ok(Map::from_iter([
        ("paths".into(), paths.into()),
        ("components".into(), components.into()),
        ("servers".into(), servers(root, &root["schemes"])),
    ]))
}

/// Without a host, the server is the one that the document came from.
fn servers(root: &Value, schemes: &Value) -> Value {
    let offers = |scheme: &str| list(schemes).iter().any(|own| own == scheme);
    let scheme = if offers("http") && !offers("https") { "http" } else { "https" };
    let path = format!("/{}", text(&root["basePath"]).trim_start_matches('/'));
    let url = match text(&root["host"]).trim_end_matches('/') {
        "" => path,
        host if host.contains("://") => format!("{host}{path}"),
        host => format!("{scheme}://{host}{path}"),
    };
    json!([{"url": url}])
}

fn operation(document: &Document, spec: &Value, parameters: [&Value; 2]) -> Value {
    let root = document.root();
    let (mut others, mut fields, mut body) = (Vec::new(), Vec::new(), None);
    let mut seen = HashSet::new();
    for mention in parameters.into_iter().flat_map(list) {
        let parameter = document.resolved(mention);
        match text(&parameter["in"]).as_str() {
            "body" => body = body.or(Some((mention, parameter))),
            "formData" => {
                fields
                    .extend(seen.insert(text(&parameter["name"])).then_some((mention, parameter)));
            }
            _ => others.push(mention.clone()),
        }
    }
    let inherited = |key: &str| spec.get(key).unwrap_or(&root[key]);
    let consumes: Vec<_> = list(inherited("consumes")).iter().map(text).collect();
    let mut upgraded = spec.clone();
    upgraded["parameters"] = others.into();
    if let Some((mention, parameter)) = body {
        upgraded["requestBody"] = whole_body(mention, parameter, consumes);
    } else if !fields.is_empty() {
        upgraded["requestBody"] = form(&fields, &consumes);
    }
    if spec["schemes"].is_array() {
        upgraded["servers"] = servers(root, &spec["schemes"]);
    }
    upgraded
}

fn whole_body(mention: &Value, parameter: &Value, mut consumes: Vec<String>) -> Value {
    // A schema that many operations share is not copied for each.
    let schema = match mention["$ref"].as_str() {
        Some(reference)
            if parameter["schema"]["properties"].is_object() && reference.contains('#') =>
        {
            json!({"$ref": format!("{reference}/schema")})
        }
        _ => parameter["schema"].clone(),
    };
    consumes.extend(consumes.is_empty().then(|| JSON.to_owned()));
    consumes.truncate(MAX_MEDIA_TYPES);
    let content = consumes.into_iter().map(|media_type| (media_type, json!({"schema": schema})));
    json!({
        "description": parameter["description"],
        "required": parameter["required"],
        "content": content.collect::<Map<_, _>>(),
    })
}

/// `fields` has each parameter as it is mentioned, and as it is declared.
fn form(fields: &[(&Value, &Value)], consumes: &[String]) -> Value {
    let (mut properties, mut encoding, mut required) = (Map::new(), Map::new(), Vec::new());
    let is_file =
        |parameter: &Value| parameter["type"] == "file" || parameter["items"]["type"] == "file";
    for &(mention, parameter) in fields {
        let name = text(&parameter["name"]);
        let mut schema = mention.clone();
        if is_file(parameter) {
            let file = json!({"type": "string", "format": "binary"});
            let is_list = parameter["type"] == "array";
            schema = if is_list { json!({"type": "array", "items": file}) } else { file };
            schema["description"] = parameter["description"].clone();
        } else if parameter["type"] == "array" {
            let format = parameter.get("collectionFormat").cloned().unwrap_or("csv".into());
            encoding.insert(name.clone(), json!({"collectionFormat": format}));
        }
        required.extend(is_set(&parameter["required"]).then(|| name.clone()));
        properties.insert(name, schema);
    }
    let offers = |media_type| consumes.iter().any(|own| essence(own) == media_type);
    let is_multipart = fields.iter().any(|(_, parameter)| is_file(parameter))
        || (offers(MULTIPART) && !offers(FORM));
    let media_type = if is_multipart { MULTIPART } else { FORM };
    json!({
        "required": !required.is_empty(),
        "content": {media_type: {
            "schema": {"type": "object", "properties": properties, "required": required},
            "encoding": encoding,
        }},
    })
}
