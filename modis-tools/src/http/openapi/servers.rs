//! Finds the URL of an operation.

use serde_json::Value;

use super::OpenApi;
use super::catalog::Operation;
use super::document::{entries, list, text};
use crate::http::HttpConfigError;
use crate::http::template::UrlTemplate;
use crate::io::names::suggestion;

/// The server and the operation's path, joined so that no path can reach into the host.
pub(super) fn url(server: &str, path: &str) -> Result<UrlTemplate, String> {
    let (server, query) = server.split_once('?').unwrap_or((server, ""));
    let mut url = format!("{}/{}", server.trim_end_matches('/'), path.trim_start_matches('/'));
    if !query.is_empty() {
        url.extend([if path.contains('?') { "&" } else { "?" }, query]);
    }
    UrlTemplate::parse(&url).map_err(|reason| format!("the URL {reason}"))
}

/// The first usable server of the operation, or else of its path, or else of the document.
///
/// The URLs are someone else's text, so `${NAME}` in them is never expanded.
pub(super) fn declared(api: &OpenApi, operation: &Operation<'_>) -> Result<String, String> {
    let servers = listed(api, operation);
    let usable = servers.iter().find_map(|server| absolute(api, server).ok());
    // Without any, OpenAPI means the server `/`.
    usable.map_or_else(|| absolute(api, servers.first().unwrap_or(&Value::Null)), Ok)
}

fn listed<'a>(api: &'a OpenApi, operation: &Operation<'a>) -> &'a [Value] {
    let levels = [operation.spec, operation.path_item, api.document.root()];
    let mut lists = levels.into_iter().map(|level| list(&level["servers"]));
    lists.find(|servers| !servers.is_empty()).unwrap_or_default()
}

fn absolute(api: &OpenApi, server: &Value) -> Result<String, String> {
    let defaults = entries(&server["variables"])
        .filter(|(_, variable)| !variable["default"].is_null())
        .map(|(name, variable)| (name.clone(), text(&variable["default"])));
    let values = api.server_variables.clone().into_iter().chain(defaults);
    let url = values.fold(text(&server["url"]), |url, (name, value)| {
        url.replace(&format!("{{{name}}}"), &value)
    });
    if let Some((_, rest)) = url.split_once('{') {
        let name = rest.split('}').next().unwrap_or_default();
        return Err(format!("the server variable `{name}` has no value"));
    }
    match &api.url {
        _ if url.contains("://") => UrlTemplate::parse(&url)
            .map(|_| url.clone())
            .map_err(|reason| format!("the server `{url}` {reason}")),
        Some(base) => base
            .join(if url.is_empty() { "/" } else { &url })
            .map(String::from)
            .map_err(|error| format!("the server `{url}` is invalid: {error}")),
        None if url.is_empty() => Err("the document names no server".into()),
        None => Err(format!("the server `{url}` is relative")),
    }
}

/// Refuses, as one mistake of the host's, what would otherwise skip or misdirect every operation.
pub(super) fn check(api: &OpenApi, operations: &[Operation<'_>]) -> Result<(), HttpConfigError> {
    let servers = operations.iter().flat_map(|operation| listed(api, operation));
    let urls = servers.filter_map(|server| server["url"].as_str());
    let variables = urls.flat_map(|url| url.split('{').skip(1)).filter_map(|v| v.split('}').next());
    let mut known: Vec<_> = variables.collect();
    known.sort_unstable();
    known.dedup();
    if let Some(name) = api.server_variables.keys().find(|name| !known.contains(&name.as_str())) {
        let advice = suggestion(name, known.iter().copied());
        return Err(HttpConfigError::new(format!("no server has a variable `{name}`.{advice}")));
    }
    let mut outcomes = operations.iter().map(|operation| declared(api, operation));
    match outcomes.next() {
        Some(Err(reason)) if outcomes.all(|outcome| outcome.is_err()) => {
            Err(HttpConfigError::new(format!("{reason}; set a base URL")))
        }
        _ => Ok(()),
    }
}
