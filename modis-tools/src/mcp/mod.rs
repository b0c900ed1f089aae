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
//! Inside, `config` says which servers the `client` connects to, `auth` signs in to them, and `serve`
//! is the other side. Both sides keep what waits for an answer under `handles`, speak in `lines` on
//! stdio, pass on a `trace`, and compare `structured` content with its text.

mod auth;
mod client;
mod config;
mod handles;
mod lines;
mod serve;
mod structured;
mod trace;

use std::time::Duration;

pub use self::auth::{TokenFolder, TokenStore};
#[cfg(feature = "toolkit")]
pub(crate) use self::client::tool_name;
pub use self::client::{
    McpError, McpTools, Prompt, PromptArgument, PromptMessage, ServerState, ServerStatus, load_mcp,
};
pub use self::config::{McpConfig, McpConfigError, OAuth, ServerConfig};
pub use self::serve::{
    Denial, IncomingRequest, McpServeError, McpServer, ProtectedResource, Tenant,
};

/// The most bytes in one message from a server.
const MAX_MESSAGE_BYTES: usize = 64 << 20;
/// How long a call that is held in memory waits for a person's answer.
const ANSWER_WAIT: Duration = Duration::from_secs(30 * 60);
/// The most times that one call may stop for input.
const MAX_ROUNDS: usize = 32;
/// How many progress reports may wait to be passed on. More are dropped.
const PROGRESS_BACKLOG: usize = 256;
