//! Writes the request that starts a job, from the style's defaults, the arguments and the options.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::exchange::{Exchange, Request};
use super::input::{Inputs, Upload, is_link};
use super::style::{Argument, Operation, Place};
use super::{MediaCall, MediaError, MediaErrorKind, dotted, multipart, template, verbs};

pub(super) async fn start_request(
    exchange: Exchange<'_>,
    operation: &Operation,
    call: &MediaCall,
) -> Result<Request, MediaError> {
    let given = checked_arguments(operation, call)?;
    let mut draft = Draft::new(operation);
    let mut inputs = Inputs::new(exchange);
    for (name, argument) in &operation.arguments {
        let Some(value) = given.get(name) else { continue };
        if verbs::parameter(&call.verb, name).is_some_and(|known| known.takes.is_file()) {
            draft.put_files(name, argument, value, &mut inputs).await?;
        } else {
            draft.put(name, argument, formatted(name, argument, &given)?);
        }
    }
    for (key, value) in &call.options {
        draft.put_option(key, value);
    }
    let start = &operation.start;
    let other_path = start.path_with.iter().find(|(name, _)| given.contains_key(name.as_str()));
    draft.finish(exchange, other_path.map_or(&start.path, |(_, path)| path))
}

/// The arguments that are not null, and the defaults of the others.
fn checked_arguments(
    operation: &Operation,
    call: &MediaCall,
) -> Result<Map<String, Value>, MediaError> {
    if !call.arguments.is_object() && !call.arguments.is_null() {
        return Err(MediaError::new(
            MediaErrorKind::InvalidArgument,
            "arguments must be an object",
        ));
    }
    let mut given = call.arguments.as_object().cloned().unwrap_or_default();
    given.retain(|_, value| !value.is_null());
    if let Some(name) = given.keys().find(|name| !operation.arguments.contains_key(name.as_str())) {
        return Err(MediaError::argument(name, "not supported by this style"));
    }
    for (name, argument) in &operation.arguments {
        let known = verbs::parameter(&call.verb, name);
        if let Some(value) = given.get(name) {
            if let Some(known) = known {
                known.takes.check(value).map_err(|reason| MediaError::argument(name, reason))?;
            }
            if !argument.values.is_empty() && !argument.values.contains(value) {
                let values = Value::from(argument.values.clone());
                return Err(MediaError::argument(name, format!("must be one of {values}")));
            }
        } else if let Some(default) = &argument.default {
            given.insert(name.clone(), default.clone());
        } else if known.is_some_and(|known| known.is_required) {
            return Err(MediaError::argument(name, "is required"));
        }
    }
    Ok(given)
}

fn formatted(
    name: &str,
    argument: &Argument,
    given: &Map<String, Value>,
) -> Result<Value, MediaError> {
    let Some(format) = &argument.format else { return Ok(given[name].clone()) };
    let filled = template::fill(format, |other| {
        let missing = || MediaError::argument(name, format!("needs \"{other}\" too"));
        given.get(other).map(dotted::text).ok_or_else(missing)
    });
    filled.map(Value::from)
}

struct Draft<'a> {
    operation: &'a Operation,
    path: BTreeMap<String, String>,
    query: BTreeMap<String, Value>,
    body: Map<String, Value>,
    files: Vec<(String, Upload)>,
}

impl<'a> Draft<'a> {
    fn new(operation: &'a Operation) -> Self {
        let query = operation.start.query.iter();
        Self {
            operation,
            path: BTreeMap::new(),
            query: query.map(|(name, value)| (name.clone(), value.as_str().into())).collect(),
            body: operation.defaults.clone(),
            files: Vec::new(),
        }
    }

    fn put(&mut self, name: &str, argument: &Argument, value: Value) {
        match argument.place {
            Place::Body => dotted::set(&mut self.body, &argument.name, value),
            Place::Path => {
                self.path.insert(name.into(), dotted::text(&value));
            }
            Place::Query => {
                self.query.insert(argument.name.clone(), value);
            }
        }
    }

    /// Puts a file, or a list of them, as links or as uploads.
    async fn put_files(
        &mut self,
        name: &str,
        argument: &Argument,
        value: &Value,
        inputs: &mut Inputs<'_>,
    ) -> Result<(), MediaError> {
        let sources: Vec<&str> = dotted::items(value).iter().filter_map(Value::as_str).collect();
        let are_links = sources.iter().copied().all(is_link);
        if let Some(url_name) = &argument.url_name
            && are_links
        {
            dotted::set(&mut self.body, url_name, value.clone());
        } else if self.operation.start.is_multipart && argument.place == Place::Body {
            for source in sources {
                let upload = inputs.upload(name, source).await?;
                self.files.push((argument.name.clone(), upload));
            }
        } else {
            let mut urls = Vec::new();
            for source in sources {
                urls.push(inputs.url(name, source).await?);
            }
            let urls = if value.is_array() { urls.into() } else { Value::from(urls.pop()) };
            self.put(name, argument, urls);
        }
        Ok(())
    }

    fn put_option(&mut self, key: &str, value: &Value) {
        if self.operation.start.query.contains_key(key) {
            self.query.insert(key.into(), value.clone());
        } else {
            self.body.insert(key.into(), value.clone());
        }
    }

    fn finish(self, exchange: Exchange<'_>, path: &str) -> Result<Request, MediaError> {
        let path = template::fill(path, |name| {
            let value =
                self.path.get(name).ok_or_else(|| MediaError::argument(name, "is required"));
            let reason = "goes in a URL's path, so it cannot be `.` or `..`, or hold / \\ % or ;";
            template::path_step(value?).ok_or_else(|| MediaError::argument(name, reason))
        })?;
        let start = &self.operation.start;
        let mut request = Request::new(&start.method, exchange.service.url(&path));
        for (name, value) in &self.query {
            for item in dotted::items(value).iter().filter(|item| !item.is_null()) {
                request.url.query_pairs_mut().append_pair(name, &dotted::text(item));
            }
        }
        if start.is_multipart {
            request.body = Some(multipart::encode(&self.body, &self.files));
        } else if start.method != "GET" || !self.body.is_empty() {
            let json = Value::Object(self.body).to_string();
            request.body = Some(("application/json".into(), json.into_bytes()));
        }
        Ok(request)
    }
}
