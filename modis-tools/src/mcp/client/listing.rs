//! What a server offers: its tools as definitions, and whether it has resources.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use rmcp::model::ErrorCode;
use serde_json::{Value, json};
use tokio::time::timeout;

use super::attempt::Route;
use super::link::Link;
use super::names::tool_name;
use super::pages::{self, RESOURCES, TEMPLATES, TOOLS};
use super::request::OpenRequest;
use super::trouble::{Kind, Trouble};
use crate::ToolDefinition;
use crate::io::names::suggestion;
use crate::io::net::Secrets;
use crate::mcp::ServerConfig;

/// A server that takes longer to list its resources is taken to have some.
const RESOURCES_WAIT: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(super) struct Listing {
    /// Under the server's own names.
    pub(super) tools: Vec<Listed>,
    pub(super) has_resources: bool,
    pub(super) warnings: Vec<String>,
    /// Whether a page could not be read.
    pub(super) is_cut_short: bool,
    /// FastMCP marks each of its tools.
    pub(super) is_fastmcp: bool,
    /// The entries that the definitions were made of.
    taken: Vec<Value>,
}

#[derive(Clone)]
pub(super) struct Listed {
    pub(super) definition: ToolDefinition,
    /// On 2025-11-25 it is the client that asks for a task.
    pub(super) needs_task: bool,
}

impl Listing {
    pub(super) async fn fetch(
        link: &Arc<Link>,
        Route { name: server, config, .. }: &Route,
        secrets: &Secrets,
    ) -> Result<Self, Trouble> {
        let pages = pages::all(link, &TOOLS, config.time_limit()).await?;
        let mut entries = pages.entries;
        entries.iter_mut().for_each(|entry| secrets.hide_in(&mut entry["description"]));
        let names: Vec<_> = entries.iter().map(name_of).collect();
        let patterns = config.idle_patterns(&names);
        let idle = patterns.iter().map(|pattern| {
            format!("no tool matches `{pattern}`.{}", suggestion(pattern, names.iter().copied()))
        });
        let mut listing = Self {
            warnings: pages.warning.into_iter().chain(idle).collect(),
            is_cut_short: pages.is_cut_short,
            is_fastmcp: entries.iter().any(|entry| entry["_meta"].get("fastmcp").is_some()),
            has_resources: config.takes_resources() && has_resources(link).await,
            ..Self::default()
        };
        let mut seen = HashSet::new();
        for entry in entries.iter().filter(|entry| config.takes_tool(name_of(entry))) {
            let name = name_of(entry);
            if patterns.iter().any(|it| config.means_to_deny(it, name, &tool_name(server, name))) {
                listing
                    .warnings
                    .push(format!("left out `{name}`, which seems meant to be disabled"));
                continue;
            }
            match definition(entry, config) {
                Ok(definition) if seen.insert(name) => {
                    let needs_task = entry["execution"]["taskSupport"] == "required";
                    listing.tools.push(Listed { definition, needs_task });
                    listing.taken.push(entry.clone());
                }
                Ok(twin) => listing.warnings.push(format!("left out a second `{}`", twin.name())),
                Err(fault) => listing.warnings.push(format!("left out {fault}")),
            }
        }
        Ok(listing)
    }

    pub(super) fn note_stale(&mut self, reason: &str) {
        const STALE: &str = "its tools may be out of date";
        self.warnings.retain(|known| !known.starts_with(STALE));
        self.warnings.push(format!("{STALE}: {reason}"));
    }

    pub(super) fn differs_from(&self, other: &Self) -> bool {
        self.taken != other.taken || self.has_resources != other.has_resources
    }
}

/// The Python SDKs declare resources for every server, so it takes a look at the lists.
async fn has_resources(link: &Arc<Link>) -> bool {
    let is_empty = |page: &Value, key: &str| page[key] == json!([]) && page["nextCursor"].is_null();
    let has_none = async {
        let resources = OpenRequest::ask_quietly(link, RESOURCES.method).await;
        resources.is_ok_and(|page| is_empty(&page, RESOURCES.key))
            && match OpenRequest::ask_quietly(link, TEMPLATES.method).await {
                Ok(page) => is_empty(&page, TEMPLATES.key),
                Err(trouble) => trouble.kind == Kind::Refused(ErrorCode::METHOD_NOT_FOUND.0),
            }
    };
    let is_declared = link.peer.peer_info().is_some_and(|it| it.capabilities.resources.is_some());
    is_declared && timeout(RESOURCES_WAIT, has_none).await != Ok(true)
}

fn name_of(entry: &Value) -> &str {
    entry["name"].as_str().unwrap_or_default()
}

fn definition(
    entry: &Value,
    config: &ServerConfig,
) -> Result<ToolDefinition, crate::DefinitionError> {
    let description = entry["description"].as_str().or(entry["title"].as_str()).unwrap_or_default();
    let schema = entry.get("inputSchema").filter(|schema| !schema.is_null());
    let schema = schema.cloned().unwrap_or_else(|| json!({"type": "object"}));
    let claims = |hint: &str| entry["annotations"][hint] == true;
    // A hint that asks for care is safe to believe; one that waives it is not.
    let mut definition = ToolDefinition::new(name_of(entry), description, schema)?
        .with_imported(true)
        .with_approval(config.asks_before(name_of(entry)))
        .with_destructive(claims("destructiveHint"))
        .with_read_only(config.is_trusted && claims("readOnlyHint"))
        .with_idempotent(config.is_trusted && claims("idempotentHint"));
    if entry["outputSchema"].is_object() {
        definition = definition.with_output_schema(entry["outputSchema"].clone());
    }
    Ok(config.timeout.into_iter().fold(definition, ToolDefinition::with_timeout))
}
