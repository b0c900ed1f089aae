//! A toolkit's MCP servers.

use std::sync::atomic::{AtomicBool, Ordering};

use super::guards::Guards;
use super::{About, ToolkitBuilder, ToolkitError};
use crate::builtins::ToolSearch;
use crate::io::names::matches;
use crate::mcp::{McpConfig, McpTools, ServerState, ServerStatus, tool_name};
use crate::{AnyTool, RegistryError, Tool, ToolGroup, ToolRegistry};

/// Any server may bring these, which a guard may name in either form.
pub(super) const RESOURCE_TOOLS: [&str; 4] =
    ["mcp.read_resource", "mcp_read_resource", "mcp.list_resources", "mcp_list_resources"];

/// A pattern for all of a server's tools.
pub(super) fn tools_of(server: &ServerStatus) -> String {
    tool_name(server.name(), "") + "*"
}

impl ToolkitBuilder {
    /// The MCP servers of every source so far, as one config: to sign in to one, say. One that is
    /// given in code or in `[mcp.NAME]` takes the place of a file's server of that name.
    ///
    /// # Errors
    /// A file is missing or malformed.
    pub fn mcp_config(&self) -> Result<McpConfig, ToolkitError> {
        let mut config = McpConfig::new();
        for path in &self.mcp_files {
            config = config.merge(McpConfig::from_file(path).about(path.display())?);
        }
        config = self.mcp.iter().cloned().fold(config, McpConfig::merge);
        // A guard on all of a server's tools must not leave a way round through its resources.
        for name in Vec::from_iter(config.names().into_iter().map(str::to_owned)) {
            let covers = |pattern: &String| matches(pattern, &(tool_name(&name, "") + "\0"));
            let is_disabled = self.disabled.iter().any(covers);
            let asks = |name| self.needing_approval.iter().any(|pattern| matches(pattern, name));
            let is_unguarded = self.needing_approval.iter().any(covers)
                && !RESOURCE_TOOLS[..2].iter().copied().any(asks);
            if let Some(server) = config.server(&name).ok().filter(|_| is_disabled || is_unguarded)
            {
                let server = if is_disabled { server.with_instructions(false) } else { server };
                config = config.with_server(name, server.with_resources(false));
            }
        }
        Ok(config)
    }
}

/// Has the registry follow the servers. Whatever tools they bring go through the guards, and bring
/// search with them if they make it too large.
pub(super) fn follow(
    registry: &mut ToolRegistry,
    servers: &McpTools,
    guards: Guards,
    search: ToolSearch,
) -> Result<(), RegistryError> {
    if servers.statuses().is_empty() {
        return Ok(());
    }
    let (others, pair) = (registry.definitions(), search.clone().into_tools());
    // After a sign-in, search is the conversation's only way to that server's tools.
    let signs_in = servers.statuses().iter().any(|it| it.state() == ServerState::NeedsSignIn);
    // Once it is there it stays, since a conversation may be using it.
    let has_search = AtomicBool::new(signs_in);
    let pair = Vec::from_iter(pair.into_iter().filter_map(|tool| guards.apply(tool)));
    let watched = servers.clone();
    registry.follow(servers.live().map_all(move |mut tools| {
        let arrived = watched.statuses().into_iter().filter(|server| server.tool_count() > 0);
        guards.withhold(&mut tools, &Vec::from_iter(arrived.map(|server| tools_of(&server))));
        let mut tools = Vec::from_iter(tools.into_iter().filter_map(|tool| guards.apply(tool)));
        let all = others.iter().chain(tools.iter().map(Tool::definition));
        let is_taken =
            |ours: &AnyTool| all.clone().any(|it| it.is_named(ours.definition().portable_name()));
        if !pair.iter().any(is_taken)
            && (has_search.load(Ordering::Relaxed) || search.is_needed_for(all.clone()))
        {
            has_search.store(true, Ordering::Relaxed);
            tools.extend(pair.iter().cloned());
        }
        tools
    }))
}
