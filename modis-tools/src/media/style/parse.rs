//! Reads a style's JSON. Unknown keys are ignored, as toolnexus ignores them.

use std::collections::BTreeMap;
use std::time::Duration;

use reqwest::Method;
use reqwest::header::{HeaderName, HeaderValue};
use url::Url;

use super::node::{Node, Parsed};
use super::service::{Address, Argument, Envelope, JobRequest, Operation, Place, Queue};
use super::service::{Retired, Service, Start};
use crate::io::net::is_web;
use crate::media::verbs::{self, Kind};
use crate::media::{dotted, template};

const DEFAULT_INTERVAL: Duration = Duration::from_secs(5);
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);

const KINDS: &[(&str, Kind)] =
    &[("image", Kind::Image), ("video", Kind::Video), ("audio", Kind::Audio), ("text", Kind::Text)];
const PLACES: &[(&str, Place)] =
    &[("body", Place::Body), ("path", Place::Path), ("query", Place::Query)];

type Arguments = BTreeMap<String, Argument>;

pub(super) fn service(root: &Node<'_>) -> Parsed<Service> {
    if !root.value.is_object() {
        return Err(root.error("it is not a JSON object"));
    }
    Ok(Service {
        base_url: base_url(&root.get("baseUrl"))?,
        headers: headers(&root.get("headers"))?,
        envelope: root.get("errorEnvelope").optional(envelope)?,
        operations: operations(&root.get("verbs"))?,
        // Last, since reading the rest collects them.
        secrets: root.secrets(),
    })
}

fn base_url(node: &Node<'_>) -> Parsed<Url> {
    let text =
        if node.is_undecided() { "https://undecided.invalid".into() } else { node.expanded()? };
    let url = Url::parse(&text).ok().filter(is_web);
    url.ok_or_else(|| node.error("must be an http or https URL"))
}

fn headers(node: &Node<'_>) -> Parsed<Vec<(String, String)>> {
    let mut headers = Vec::new();
    for (name, node) in node.members()? {
        let name = HeaderName::try_from(name).map_err(|_| node.error("is no header name"))?;
        let value = node.expanded()?.trim().to_owned();
        HeaderValue::from_str(&value).map_err(|_| node.error("must be printable ASCII"))?;
        headers.push((name.to_string(), value));
    }
    Ok(headers)
}

fn envelope(node: &Node<'_>) -> Parsed<Envelope> {
    node.expect_object()?;
    Ok(Envelope {
        code_path: node.get("codePath").text()?,
        ok_values: node.get("okValues").list()?,
        message_path: node.get("messagePath").optional_text()?,
    })
}

fn operations(node: &Node<'_>) -> Parsed<BTreeMap<String, Operation>> {
    node.expect_object()?;
    let mut operations = BTreeMap::new();
    for (verb, node) in node.members()? {
        // Some of toolnexus's styles spell it this way.
        let verb = if verb == "talk" { "talking".to_owned() } else { verb };
        let operation = operation(&verb, &node)?;
        operations.insert(verb, operation);
    }
    if operations.is_empty() { Err(node.error("declares no verb")) } else { Ok(operations) }
}

fn operation(verb: &str, node: &Node<'_>) -> Parsed<Operation> {
    node.expect_object()?;
    let arguments = arguments(&node.get("args"))?;
    let defaults = node.get("defaults");
    defaults.optional(Node::expect_object)?;
    let is_queued = is_second(&node.get("mode"), "sync", "async")?;
    if node.get("mode").value.is_null() && !node.get("poll").value.is_null() {
        return Err(node.get("mode").error("is missing, and `poll` needs it to be async"));
    }
    let operation = Operation {
        kind: match verbs::find(verb) {
            Some(known) if node.get("kind").value.is_null() => known.kind,
            _ => node.get("kind").choice(KINDS)?,
        },
        start: start(&node.get("start"), &arguments)?,
        defaults: defaults.expanded_json()?.as_object().cloned().unwrap_or_default(),
        arguments,
        queue: is_queued.then(|| queue(node)).transpose()?,
        is_binary: is_second(&node.get("reply"), "json", "binary")?,
        result_path: node.get("resultPath").optional_text()?,
        base64_path: node.get("base64Path").optional_text()?,
        retired: node.get("retired").optional(retired)?,
    };
    let has_base64 = operation.base64_path.is_some() && operation.kind != Kind::Text;
    if !operation.is_binary && !has_base64 && operation.result_path.is_none() {
        return Err(node.get("resultPath").error("is missing"));
    }
    if operation.is_binary && operation.queue.as_ref().is_some_and(|queue| queue.result.is_none()) {
        return Err(node.get("result").error("is missing, and a poll's reply cannot be binary"));
    }
    Ok(operation)
}

fn retired(node: &Node<'_>) -> Parsed<Retired> {
    node.expect_object()?;
    Ok(Retired { host: node.get("host").text()?, advice: node.get("advice").text()? })
}

/// Reads a choice of two words, of which the first is the default.
fn is_second(node: &Node<'_>, first: &str, second: &str) -> Parsed<bool> {
    Ok(node.optional(|node| node.choice(&[(first, false), (second, true)]))?.unwrap_or(false))
}

fn arguments(node: &Node<'_>) -> Parsed<Arguments> {
    let mut arguments = Arguments::new();
    for (name, member) in node.members()? {
        let argument = argument(&name, &member)?;
        let format = argument.format.as_deref().unwrap_or_default();
        let is_unknown = |used: &&str| node.value.get(*used).is_none();
        if let Some(unknown) = template::placeholders(format).find(is_unknown) {
            return Err(member.get("format").error(format!("`{unknown}` is not in `args`")));
        }
        arguments.insert(name, argument);
    }
    Ok(arguments)
}

/// A string is short for an object with that `name`.
fn argument(name: &str, node: &Node<'_>) -> Parsed<Argument> {
    let target = match node.value.as_str() {
        Some(path) => path.to_owned(),
        None if node.value.is_object() => node.get("name").optional_text()?.unwrap_or(name.into()),
        None => return Err(node.error("must be a dotted path or an object")),
    };
    let url_name = node.get("urlName").optional_text()?;
    if !dotted::is_writable(&target) || !url_name.as_deref().is_none_or(dotted::is_writable) {
        return Err(node.error("has an empty step, an index over 1000, or over 32 steps"));
    }
    Ok(Argument {
        place: node.get("in").optional(|node| node.choice(PLACES))?.unwrap_or(Place::Body),
        name: target,
        url_name,
        format: node.get("format").optional_text()?,
        default: node.get("default").optional(Node::expanded_json)?,
        values: node.get("values").list()?,
    })
}

fn start(node: &Node<'_>, arguments: &Arguments) -> Parsed<Start> {
    node.expect_object()?;
    let in_path = arguments.iter().filter(|(_, argument)| argument.place == Place::Path);
    let in_path: Vec<_> = in_path.map(|(name, _)| name.as_str()).collect();
    let mut path_with = BTreeMap::new();
    for (name, node) in node.get("pathWith").members()? {
        if !arguments.contains_key(&name) {
            return Err(node.error("is not in `args`"));
        }
        path_with.insert(name, path(&node, &in_path)?);
    }
    let start = Start {
        method: method(node, "POST")?,
        path: node.get("path").optional(|node| path(node, &in_path))?.unwrap_or_default(),
        path_with,
        query: query(node)?,
        is_multipart: is_second(&node.get("body"), "json", "multipart")?,
    };
    let is_used = |name: &str| {
        let mut paths = start.path_with.values().chain([&start.path]);
        paths.any(|path| path.contains(&format!("{{{name}}}")))
    };
    if let Some(unused) = in_path.iter().find(|name| !is_used(name)) {
        return Err(node.get("path").error(format!("has no `{{{unused}}}`")));
    }
    Ok(start)
}

fn queue(verb: &Node<'_>) -> Parsed<Queue> {
    let poll = verb.get("poll");
    let statuses = |key: &str| -> Parsed<Vec<String>> {
        Ok(poll.get(key).list()?.iter().map(dotted::text).collect())
    };
    let queue = Queue {
        id_path: verb.get("idPath").text()?,
        poll: endpoint(&poll, "GET")?,
        result: verb.get("result").optional(|node| endpoint(node, "GET"))?,
        cancel: verb.get("cancel").optional(|node| endpoint(node, "POST"))?,
        status_path: poll.get("statusPath").text()?,
        done: statuses("done")?,
        failed: statuses("failed")?,
        error_path: poll.get("errorPath").optional_text()?,
        fails_on_error: poll.get("failOnError").optional(Node::flag)?.unwrap_or(false),
        interval: poll.get("intervalMs").optional(Node::milliseconds)?.unwrap_or(DEFAULT_INTERVAL),
        timeout: poll.get("timeoutMs").optional(Node::milliseconds)?.unwrap_or(DEFAULT_TIMEOUT),
    };
    if queue.done.is_empty() { Err(poll.get("done").error("names no status")) } else { Ok(queue) }
}

fn endpoint(node: &Node<'_>, usual_method: &str) -> Parsed<JobRequest> {
    node.expect_object()?;
    let address = match node.get("urlPath").optional_text()? {
        Some(url_path) => Address::Supplied(url_path),
        None => Address::Path(path(&node.get("path"), &["id"])?),
    };
    Ok(JobRequest { method: method(node, usual_method)?, address, query: query(node)? })
}

fn path(node: &Node<'_>, placeholders: &[&str]) -> Parsed<String> {
    let path = node.expanded()?;
    if Url::parse(&path).is_ok_and(|url| is_web(&url)) {
        return Err(node.error("must be a path under `baseUrl`, not a whole URL"));
    }
    if let Some(unknown) = template::placeholders(&path).find(|used| !placeholders.contains(used)) {
        return Err(node.error(format!("nothing fills `{{{unknown}}}`")));
    }
    Ok(path)
}

fn method(request: &Node<'_>, usual: &str) -> Parsed<String> {
    let node = request.get("method");
    let method = node.optional_text()?.filter(|method| !method.is_empty());
    let method = method.as_deref().unwrap_or(usual).to_ascii_uppercase();
    Method::from_bytes(method.as_bytes()).map_err(|_| node.error("is no HTTP method"))?;
    Ok(method)
}

fn query(request: &Node<'_>) -> Parsed<BTreeMap<String, String>> {
    let members = request.get("query").members()?.into_iter();
    members.map(|(name, node)| Ok((name, node.expanded()?))).collect()
}
