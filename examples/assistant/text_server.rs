//! A small MCP server. It stands in for any other, so that the example needs nothing installed.

use modis_tools::mcp::McpServer;
use modis_tools::{ToolRegistry, tool};

/// Count the words in a text.
#[tool(read_only)]
fn count_words(text: &str) -> usize {
    text.split_whitespace().count()
}

/// Serves until stdin closes.
pub(crate) async fn serve() -> anyhow::Result<()> {
    let mut registry = ToolRegistry::new();
    registry.register(CountWordsTool)?;
    Ok(McpServer::new(registry).serve_stdio().await?)
}
