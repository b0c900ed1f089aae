//! Turns an operation's path, query, header and cookie parameters into arguments.

use std::collections::HashSet;

use reqwest::header::HeaderName;
use serde_json::{Map, Value, json};

use super::catalog::{Operation, words};
use super::components::Bundle;
use super::document::{Document, entries, flag, is_set, list, text};
use crate::http::endpoint::Endpoint;
use crate::http::parameter::{Parameter, Place, Style};
use crate::io::net::essence;

/// Anthropic takes 64, and a clash adds a few.
const MAX_NAME_BYTES: usize = 52;

/// OpenAPI says to ignore the first three. The rest decide where a request goes and what it does.
const RESERVED_HEADERS: &[&str] = &[
    "accept",
    "authorization",
    "content-type",
    "accept-encoding",
    "connection",
    "content-length",
    "cookie",
    "host",
    "proxy-authorization",
    "transfer-encoding",
    "upgrade",
    "x-forwarded-host",
    "x-http-method-override",
];

/// The properties of an object, such as a tool's arguments.
#[derive(Default)]
pub(super) struct Fields {
    pub(super) properties: Map<String, Value>,
    pub(super) required: Vec<String>,
}

impl Fields {
    /// Adds a property under a name that every provider takes and no other has, and gives that name.
    pub(super) fn add(
        &mut self,
        name: &str,
        suffix: &str,
        schema: Value,
        required: bool,
    ) -> String {
        let name = portable_name(name);
        let stem = if name.is_empty() { suffix.to_owned() } else { format!("{name}_{suffix}") };
        let numbered = (2..).map(|number| format!("{stem}_{number}"));
        let name = [name, stem.clone()]
            .into_iter()
            .chain(numbered)
            .find(|name| !name.is_empty() && !self.properties.contains_key(name))
            .unwrap_or_default();
        self.properties.insert(name.clone(), schema);
        self.required.extend(required.then(|| name.clone()));
        name
    }

    pub(super) fn into_schema(mut self) -> Value {
        let mut seen = HashSet::new();
        self.required.retain(|name| seen.insert(name.clone()));
        let mut schema = json!({"type": "object"});
        if self.properties.is_empty() {
            schema["additionalProperties"] = false.into();
        }
        schema["properties"] = self.properties.into();
        if !self.required.is_empty() {
            schema["required"] = self.required.into();
        }
        schema
    }
}

/// `name` in the characters that every provider takes. A comparison is spelled out, since it may
/// be all that tells two parameters apart.
pub(super) fn portable_name(name: &str) -> String {
    let signs = [("<=", " lte "), (">=", " gte "), ("<", " lt "), (">", " gt "), ("!", " not ")];
    let spelled = signs.iter().fold(name.to_owned(), |name, (sign, word)| name.replace(sign, word));
    let mut name = words(&spelled, |c| c.is_ascii_alphanumeric() || "_.-".contains(c));
    name.truncate(MAX_NAME_BYTES);
    name
}

/// A parameter as the document has it.
struct Declared<'a> {
    name: String,
    place: Place,
    spec: &'a Value,
    /// What is said beside a reference to it, which outranks what it says itself.
    mention: &'a Value,
    is_shared: bool,
}

/// The parameters that are left to the model, and the arguments that stand for them.
pub(super) fn read<'a>(
    document: &'a Document,
    operation: &Operation<'a>,
    endpoint: &Endpoint,
    bundle: &mut Bundle<'a, '_>,
) -> Result<(Vec<Parameter>, Fields), String> {
    let mut declared = declared(document, operation)?;
    let placeholders = endpoint.url.placeholders();
    for name in placeholders.iter().map(|name| name.to_string()) {
        if !declared.iter().any(|known| known.place == Place::Path && known.name == name) {
            let (spec, mention) = (&Value::Null, &Value::Null);
            declared.push(Declared { name, place: Place::Path, spec, mention, is_shared: false });
        }
    }
    // A name that needs no change is never displaced by one that does.
    declared.sort_by_cached_key(|own| (portable_name(&own.name) != own.name, own.place));

    let (mut parameters, mut fields) = (Vec::new(), Fields::default());
    for parameter in declared {
        if parameter.is_for_model(endpoint, &placeholders)? {
            let (mut schema, style) = parameter.schema_and_style(bundle)?;
            let Declared { name, place, spec, .. } = parameter;
            if schema.is_object() && portable_name(&name) != name.trim_end_matches("[]") {
                let described = format!("Sent as `{name}`. {}", text(&schema["description"]));
                schema["description"] = described.trim_end().into();
            }
            let required = place == Place::Path || is_set(&spec["required"]);
            let suffix = format!("{place:?}").to_ascii_lowercase();
            let argument = fields.add(&name, &suffix, schema, required);
            parameters.push(Parameter { argument, name, place, style });
        }
    }
    Ok((parameters, fields))
}

/// The operation's path, with `{id}` for each step that names a parameter as a router does: `:id`.
pub(super) fn path(document: &Document, operation: &Operation<'_>) -> Result<String, String> {
    let declared = declared(document, operation)?;
    let is_parameter =
        |name: &&str| declared.iter().any(|own| own.place == Place::Path && own.name == *name);
    let steps = operation.path.split('#').next().unwrap_or_default().split('/');
    let steps = steps.map(|step| match step.strip_prefix(':').filter(is_parameter) {
        Some(name) => format!("{{{name}}}"),
        None => step.to_owned(),
    });
    Ok(steps.collect::<Vec<_>>().join("/"))
}

/// The parameters of the path, and those of the operation in place of any that they repeat.
fn declared<'a>(
    document: &'a Document,
    operation: &Operation<'a>,
) -> Result<Vec<Declared<'a>>, String> {
    let lists =
        [operation.spec, operation.path_item].map(|level| document.resolved(&level["parameters"]));
    if lists.iter().any(|list| !list.is_null() && !list.is_array()) {
        return Err("`parameters` is not a list".into());
    }
    let (mut declared, mut seen) = (Vec::new(), HashSet::new());
    for mention in lists.into_iter().flat_map(list) {
        let spec = document.follow(mention)?;
        let name = text(&spec["name"]);
        let place = match text(&spec["in"]).to_ascii_lowercase().as_str() {
            _ if name.is_empty() => return Err("a parameter has no name".into()),
            "path" => Place::Path,
            "query" => Place::Query,
            "header" => Place::Header,
            "cookie" => Place::Cookie,
            other => {
                return Err(format!("the parameter `{name}` is in {other:?}, an unknown place"));
            }
        };
        let key = if place == Place::Header { name.to_ascii_lowercase() } else { name.clone() };
        if seen.insert((place, key)) {
            let is_shared = !std::ptr::eq(spec, mention);
            declared.push(Declared { name, place, spec, mention, is_shared });
        }
    }
    Ok(declared)
}

impl<'a> Declared<'a> {
    /// False for a parameter that the host or the URL supplies, or that has nowhere to go.
    fn is_for_model(&self, endpoint: &Endpoint, placeholders: &[&str]) -> Result<bool, String> {
        let Endpoint { fixed, transport, .. } = endpoint;
        let name = self.name.as_str();
        Ok(match self.place {
            Place::Path => placeholders.contains(&name),
            Place::Query => !endpoint.fixes_query(name),
            Place::Cookie => {
                !transport.has_cookie(name) && fixed.cookies.iter().all(|(own, _)| own != name)
            }
            Place::Header => {
                let name = HeaderName::try_from(name)
                    .map_err(|_| format!("{name:?} is not a valid name for a header"))?;
                !RESERVED_HEADERS.contains(&name.as_str())
                    && !fixed.headers.contains_key(&name)
                    && !transport.headers.contains_key(&name)
            }
        })
    }

    fn schema_and_style(&self, bundle: &mut Bundle<'a, '_>) -> Result<(Value, Style), String> {
        let (schema, style) = match entries(&self.spec["content"]).next() {
            Some((media_type, content)) => {
                let is_json = essence(media_type).ends_with("json");
                (&content["schema"], if is_json { Style::Json } else { Style::Plain })
            }
            None => (&self.spec["schema"], style(self.spec, self.place)?),
        };
        let mut schema = match schema {
            // Swagger 2.0 has the type on the parameter itself.
            Value::Null if self.spec["type"].is_string() => bundle.convert(self.spec, false)?,
            Value::Null => json!({"type": "string"}),
            schema => bundle.convert(schema, self.is_shared)?,
        };
        describe(&mut schema, [self.mention, self.spec]);
        Ok((schema, style))
    }
}

/// Gives a schema the description of the first of `owners` that has one.
pub(super) fn describe(schema: &mut Value, owners: [&Value; 2]) {
    let mut descriptions = owners.into_iter().map(|owner| text(&owner["description"]));
    if let (Some(text), true) = (descriptions.find(|text| !text.is_empty()), schema.is_object()) {
        schema["description"] = text.into();
    }
}

/// The style that a parameter, or the `encoding` of a form's field, states.
pub(super) fn style(spec: &Value, place: Place) -> Result<Style, String> {
    // Swagger 2.0 has its own names, and joins a list with commas unless it says otherwise.
    let is_swagger_list =
        spec["type"] == "array" && spec["style"].is_null() && spec["explode"].is_null();
    match spec["collectionFormat"].as_str().or(is_swagger_list.then_some("csv")) {
        Some("multi") if place == Place::Query => return Ok(Style::Exploded),
        Some("ssv") => return Ok(Style::Joined { delimiter: "%20" }),
        Some("tsv") => return Ok(Style::Joined { delimiter: "%09" }),
        Some("pipes") => return Ok(Style::Joined { delimiter: "%7C" }),
        Some(_) => return Ok(Style::COMMAS),
        None => {}
    }
    let name = match text(&spec["style"]) {
        name if !name.is_empty() => name,
        _ if matches!(place, Place::Query | Place::Cookie) => "form".into(),
        _ => "simple".into(),
    };
    // An exploded object would let an argument name cookies of its own.
    let explode = flag(&spec["explode"]).unwrap_or(name == "form") && place != Place::Cookie;
    Ok(match name.as_str() {
        "label" => Style::Label { explode },
        "matrix" => Style::Matrix { explode },
        "deepObject" => Style::DeepObject,
        "form" | "simple" | "spaceDelimited" | "pipeDelimited" if explode => Style::Exploded,
        "form" | "simple" => Style::COMMAS,
        "spaceDelimited" => Style::Joined { delimiter: "%20" },
        "pipeDelimited" => Style::Joined { delimiter: "%7C" },
        _ => return Err(format!("`{name}` is not a parameter style")),
    })
}
