//! Lists a document's operations, gives each a name of its own, and applies the host's filter.

use std::collections::{HashMap, HashSet};

use reqwest::Method;
use serde_json::Value;

use super::SkippedOperation;
use super::document::{Document, entries, is_set, list, text};
use crate::call::data::portable;
use crate::http::HttpConfigError;
use crate::io::names::{matches, suggestion};

/// Leaves room in a tool's name for a prefix and a number.
const MAX_NAME_BYTES: usize = 200;

const METHODS: &[(&str, Method)] = &[
    ("get", Method::GET),
    ("post", Method::POST),
    ("put", Method::PUT),
    ("patch", Method::PATCH),
    ("delete", Method::DELETE),
    ("head", Method::HEAD),
    ("options", Method::OPTIONS),
    ("trace", Method::TRACE),
];

pub(super) struct Operation<'a> {
    pub(super) name: String,
    pub(super) method: Method,
    pub(super) path: &'a str,
    /// What the operations of one path share.
    pub(super) path_item: &'a Value,
    pub(super) spec: &'a Value,
}

impl Operation<'_> {
    /// Such as `GET /pets/{id}`.
    pub(super) fn route(&self) -> String {
        format!("{} {}", self.method, self.path)
    }

    pub(super) fn description(&self) -> String {
        let own = [&self.spec["summary"], &self.spec["description"]].map(text);
        let shared = || [&self.path_item["summary"], &self.path_item["description"]].map(text);
        let [summary, details] = if own.iter().all(String::is_empty) { shared() } else { own };
        let description = match (summary.is_empty(), details.is_empty()) {
            (true, true) => self.route(),
            (_, true) => summary,
            _ if details.starts_with(&summary) => details,
            _ => format!("{summary}\n\n{details}"),
        };
        let warning = if is_set(&self.spec["deprecated"]) { "Deprecated. " } else { "" };
        format!("{warning}{description}")
    }

    fn fits(&self, pattern: &str) -> bool {
        if let Some(tag) = pattern.strip_prefix("tag:") {
            return list(&self.spec["tags"]).iter().any(|own| matches(tag.trim(), &text(own)));
        }
        let fits_route = |(method, path): (&str, &str)| {
            matches(&method.to_ascii_uppercase(), self.method.as_str()) && matches(path, self.path)
        };
        matches(pattern, &self.name)
            || matches(pattern, &portable(&self.name))
            || pattern.split_once(' ').is_some_and(fits_route)
    }
}

/// Every operation, named, and the paths that cannot be read.
///
/// They are sorted by path, so that neither order nor names depend on serde_json's features.
pub(super) fn operations(document: &Document) -> (Vec<Operation<'_>>, Vec<SkippedOperation>) {
    let paths = entries(document.resolved(&document.root()["paths"]))
        .filter(|(path, _)| !path.starts_with("x-"));
    let mut paths: Vec<_> = paths.collect();
    paths.sort_by_key(|(path, _)| *path);
    let (mut operations, mut skipped) = (Vec::new(), Vec::new());
    for (path, path_item) in paths {
        let mut skip = |reason| skipped.push(SkippedOperation { route: path.clone(), reason });
        match document.follow(path_item) {
            Ok(path_item @ Value::Object(_)) => {
                for (key, method) in METHODS {
                    let found = entries(path_item).filter(|(own, _)| own.eq_ignore_ascii_case(key));
                    operations.extend(found.map(|(_, spec)| Operation {
                        name: String::new(),
                        method: method.clone(),
                        path,
                        path_item,
                        // The importer follows it again, to report a broken reference.
                        spec: document.resolved(spec),
                    }));
                }
            }
            Ok(_) => skip("the path holds no operations".into()),
            Err(reason) => skip(reason),
        }
    }
    assign_names(&mut operations);
    (operations, skipped)
}

/// Each `operationId` is claimed before any name is made up, so a made-up one never displaces it.
fn assign_names(operations: &mut [Operation<'_>]) {
    let mut taken = HashSet::new();
    let mut unnamed = Vec::new();
    for operation in operations {
        match tidy_name(&text(&operation.spec["operationId"])) {
            id if id.is_empty() => unnamed.push((name_from_route(operation), operation)),
            id if taken.insert(portable(&id)) => operation.name = id,
            id => unnamed.push((id, operation)),
        }
    }
    let mut uses: HashMap<String, usize> = HashMap::new();
    for (stem, operation) in unnamed {
        let count = uses.entry(stem.clone()).or_insert(1);
        operation.name = stem.clone();
        while !taken.insert(portable(&operation.name)) {
            *count += 1;
            operation.name = format!("{stem}_{count}");
        }
    }
}

fn tidy_name(id: &str) -> String {
    let id = &id[..id.floor_char_boundary(MAX_NAME_BYTES)];
    words(id, |c| !c.is_whitespace() && !c.is_control())
}

/// Such as `get_pets_id`.
fn name_from_route(operation: &Operation<'_>) -> String {
    let route = format!("{} {}", operation.method.as_str().to_ascii_lowercase(), operation.path);
    tidy_name(&words(&route, char::is_alphanumeric))
}

/// The runs of characters that `keeps` accepts, joined by underscores.
pub(super) fn words(text: &str, keeps: impl Fn(char) -> bool) -> String {
    text.split(|c| !keeps(c)).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_")
}

/// Keeps what the host asked for. A pattern that fits nothing is an error: as an exclusion, it
/// would hand the model the very operation that it was meant to hold back.
pub(super) fn filter(
    operations: &mut Vec<Operation<'_>>,
    included: &[String],
    excluded: &[String],
) -> Result<(), HttpConfigError> {
    let mut patterns = included.iter().chain(excluded);
    if let Some(unused) = patterns.find(|pattern| !operations.iter().any(|o| o.fits(pattern))) {
        let tags = operations.iter().flat_map(|operation| list(&operation.spec["tags"]));
        let mut known: Vec<_> = match unused.starts_with("tag:") {
            true => tags.map(|tag| format!("tag:{}", text(tag))).collect(),
            false => operations.iter().map(|operation| operation.name.clone()).collect(),
        };
        known.sort();
        known.dedup();
        let advice = suggestion(unused, known.iter().map(String::as_str));
        return Err(HttpConfigError::new(format!("no operation fits `{unused}`.{advice}")));
    }
    operations.retain(|operation| {
        let fits_any = |patterns: &[String]| patterns.iter().any(|pattern| operation.fits(pattern));
        (included.is_empty() || fits_any(included)) && !fits_any(excluded)
    });
    Ok(())
}
