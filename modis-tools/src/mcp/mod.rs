//! The Model Context Protocol, in both directions.
//!
//! [`load_mcp`] turns the servers of a config file into tools. For more control, build an
//! [`McpConfig`] of [`ServerConfig`]s; connecting it gives [`McpTools`].
//!
//! [`McpServer`] serves a registry to any MCP host, over stdio or HTTP.
//!
//! ```no_run
//! use modis_tools::{ToolRegistry, mcp};
//!
//! # async fn run() -> Result<(), Box<dyn std::error::Error>> {
//! let mut registry = ToolRegistry::new();
//! registry.include(mcp::load_mcp(".mcp.json").await?)?;
//! mcp::McpServer::new(registry).serve_stdio().await?;
//! # Ok(()) }
//! ```
//!
//! Both sides speak revision 2026-07-28, and the handshake of the revisions before it.
//!
//! Inside, `config` says which servers the `client` connects to, and `serve` is the other side.
//! Both keep what waits for an answer under `handles`.

mod client;
mod config;
mod handles;
mod serve;

use std::time::Duration;

#[cfg(feature = "toolkit")]
pub(crate) use self::client::tool_name;
pub use self::client::{McpTools, ServerState, ServerStatus, load_mcp};
pub use self::config::{McpConfig, McpConfigError, ServerConfig};
pub use self::serve::{McpServeError, McpServer};

/// How long a call that is held in memory waits for a person's answer.
const ANSWER_WAIT: Duration = Duration::from_secs(30 * 60);
/// The most times that one call may stop for input.
const MAX_ROUNDS: usize = 32;
/// How many progress reports may wait to be passed on. More are dropped.
const PROGRESS_BACKLOG: usize = 256;
