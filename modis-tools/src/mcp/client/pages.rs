//! Reads a list page by page. Entries stay plain JSON, so that a malformed one costs only itself.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use rmcp::model::ErrorCode;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout};

use super::link::{Link, spelled};
use super::request::OpenRequest;
use super::trouble::{Kind, Trouble};

const MAX_ENTRIES: usize = 10_000;
/// A server that filters its pages may give a few empty ones in a row.
const MAX_EMPTY_PAGES: usize = 3;

pub(super) struct List {
    pub(super) method: &'static str,
    pub(super) key: &'static str,
    /// What tells one entry from another.
    identity: &'static str,
}

pub(super) const TOOLS: List = List { method: "tools/list", key: "tools", identity: "name" };
pub(super) const PROMPTS: List = List { method: "prompts/list", key: "prompts", identity: "name" };
pub(super) const RESOURCES: List =
    List { method: "resources/list", key: "resources", identity: "uri" };
pub(super) const TEMPLATES: List =
    List { method: "resources/templates/list", key: "resourceTemplates", identity: "uriTemplate" };

#[derive(Default)]
pub(super) struct Pages {
    pub(super) entries: Vec<Value>,
    /// Why there may be more.
    pub(super) warning: Option<String>,
    pub(super) is_cut_short: bool,
}

/// Follows any cursor until a page brings nothing new. Only a first page's failure is an error.
pub(super) async fn all(link: &Arc<Link>, list: &List, limit: Duration) -> Result<Pages, Trouble> {
    let (mut pages, mut seen, started) = (Pages::default(), HashSet::new(), Instant::now());
    let (mut params, mut empty_pages, key) = (json!({}), 0, list.key);
    loop {
        let late = format!("it did not list its {key} within {}", spelled(limit));
        let reading = timeout(limit.saturating_sub(started.elapsed()), page(link, list, &params));
        let (mut entries, cursor) = match reading.await.unwrap_or(Err(late.into())) {
            Ok(page) => page,
            // A server need not offer every kind of list.
            Err(trouble) if trouble.kind == Kind::Refused(ErrorCode::METHOD_NOT_FOUND.0) => break,
            Err(trouble) if pages.entries.is_empty() => return Err(trouble),
            // Some servers mean by an empty cursor that there is no more.
            Err(_) if params["cursor"] == "" => break,
            Err(trouble) => {
                pages.warning =
                    Some(format!("some of its {key} may be missing: {}", trouble.reason));
                pages.is_cut_short = true;
                break;
            }
        };
        empty_pages = if entries.is_empty() { empty_pages + 1 } else { 0 };
        entries
            .retain(|entry| entry.is_object() && !seen.contains(&entry[list.identity].to_string()));
        seen.extend(entries.iter().map(|entry| entry[list.identity].to_string()));
        let is_promising = !entries.is_empty() || (1..=MAX_EMPTY_PAGES).contains(&empty_pages);
        pages.entries.extend(entries);
        if pages.entries.len() > MAX_ENTRIES {
            pages.entries.truncate(MAX_ENTRIES);
            pages.warning = Some(format!("left out its {key} beyond the limit of {MAX_ENTRIES}"));
            break;
        }
        if cursor.is_null() || !is_promising {
            break;
        }
        params["cursor"] = cursor;
    }
    Ok(pages)
}

async fn page(
    link: &Arc<Link>,
    list: &List,
    params: &Value,
) -> Result<(Vec<Value>, Value), Trouble> {
    let List { method, key, .. } = *list;
    let mut page = OpenRequest::ask(link, method, params.clone()).await?;
    match page.get_mut(key).map(Value::take) {
        Some(Value::Array(entries)) => Ok((entries, page["nextCursor"].take())),
        // Go writes an empty list so.
        Some(Value::Null) => Ok((Vec::new(), Value::Null)),
        _ => Err(format!("its answer to `{method}` has no list of `{key}`").into()),
    }
}
