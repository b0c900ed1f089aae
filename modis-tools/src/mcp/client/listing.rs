//! A server's tools, read page by page, as definitions.

use std::collections::HashSet;

use rmcp::ServiceError;
use rmcp::model::{ClientRequest, ErrorCode, ListToolsRequest, PaginatedRequestParams};
use serde_json::{Value, json};

use super::link::Link;
use crate::ToolDefinition;
use crate::io::names::suggestion;
use crate::mcp::ServerConfig;

const MAX_PAGES: usize = 10_000;
const MAX_TOOLS: usize = 10_000;

#[derive(Default)]
pub(super) struct Listing {
    /// Under the server's own names.
    pub(super) definitions: Vec<ToolDefinition>,
    pub(super) warnings: Vec<String>,
    /// The entries that the definitions were made of.
    taken: Vec<Value>,
}

impl Listing {
    pub(super) async fn fetch(link: &Link, config: &ServerConfig) -> Result<Self, String> {
        let mut entries = all_pages(link).await?;
        entries.iter_mut().for_each(|entry| config.secrets.hide_in(&mut entry["description"]));
        let names: Vec<_> = entries.iter().map(name_of).collect();
        let idle = config.idle_patterns(&names).into_iter().map(|pattern| {
            format!("no tool matches `{pattern}`.{}", suggestion(pattern, names.iter().copied()))
        });
        let mut listing = Self { warnings: idle.collect(), ..Self::default() };

        let mut seen = HashSet::new();
        for entry in entries.iter().filter(|entry| config.takes_tool(name_of(entry))) {
            match definition(entry, config) {
                Ok(definition) if seen.insert(name_of(entry)) => {
                    listing.definitions.push(definition);
                    listing.taken.push(entry.clone());
                }
                Ok(twin) => listing.warnings.push(format!("left out a second `{}`", twin.name())),
                Err(fault) => listing.warnings.push(format!("left out {fault}")),
            }
        }
        Ok(listing)
    }

    pub(super) fn differs_from(&self, other: &Self) -> bool {
        self.taken != other.taken
    }
}

/// Entries stay plain JSON, so that one malformed tool does not cost the others.
async fn all_pages(link: &Link) -> Result<Vec<Value>, String> {
    let (mut entries, mut cursors) = (Vec::new(), HashSet::new());
    let mut params = PaginatedRequestParams::default();
    while cursors.len() < MAX_PAGES && entries.len() <= MAX_TOOLS {
        let request = ClientRequest::ListToolsRequest(ListToolsRequest::with_param(params.clone()));
        let mut page = match link.peer().send_request(request).await {
            Ok(page) => serde_json::to_value(page).unwrap_or_default(),
            // A server may offer only prompts or resources.
            Err(ServiceError::McpError(error)) if error.code == ErrorCode::METHOD_NOT_FOUND => {
                return Ok(entries);
            }
            Err(error) => return Err(link.explain(&error).await),
        };
        let Some(Value::Array(tools)) = page.get_mut("tools").map(Value::take) else {
            return Err("its answer to `tools/list` has no list of `tools`".to_owned());
        };
        entries.extend(tools.into_iter().filter(Value::is_object));
        match page["nextCursor"].as_str() {
            None if entries.len() > MAX_TOOLS => break,
            None => return Ok(entries),
            Some(cursor) if cursors.insert(cursor.to_owned()) => {
                params.cursor = Some(cursor.into())
            }
            Some(_) => return Err("its list of tools goes round in circles".to_owned()),
        }
    }
    Err(format!("its list is beyond the limit of {MAX_TOOLS} tools or {MAX_PAGES} pages"))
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
        .with_destructive(claims("destructiveHint"))
        .with_read_only(config.is_trusted && claims("readOnlyHint"))
        .with_idempotent(config.is_trusted && claims("idempotentHint"));
    if entry["outputSchema"].is_object() {
        definition = definition.with_output_schema(entry["outputSchema"].clone());
    }
    Ok(config.timeout.into_iter().fold(definition, ToolDefinition::with_timeout))
}
