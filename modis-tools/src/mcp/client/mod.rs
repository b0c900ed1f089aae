//! Other servers' tools as our own.
//!
//! [`McpTools`] holds a `remote` for each server, and gives their tools `names`. A remote has a
//! `status`, and keeps its `listing` current and a `link` alive. An `attempt` makes one: to a `child`
//! process, over `http`, or over the older `sse`. Each tool's `call` sends a `request`, which hears of
//! its progress and questions through `routing`, and makes its `output` of the result.

mod attempt;
mod call;
mod child;
mod http;
mod link;
mod listing;
mod names;
mod output;
mod remote;
mod request;
mod routing;
mod sse;
mod status;

use std::fmt;
use std::path::Path;
use std::sync::{Arc, Mutex};

use futures_util::future::join_all;
use tokio::sync::watch;

use self::call::RemoteTool;
use self::names::Names;
#[cfg(feature = "toolkit")]
pub(crate) use self::names::tool_name;
use self::remote::Remote;
pub use self::status::{ServerState, ServerStatus};
use super::{McpConfig, McpConfigError};
use crate::io::lock;
use crate::{AnyTool, ToolGroup};

/// The most bytes in one message from a server.
const MAX_MESSAGE_BYTES: usize = 64 << 20;

/// Connects to the servers of a config file. Short for [`McpConfig::from_file`] and
/// [`McpConfig::connect`].
///
/// # Errors
/// The file as a whole cannot be read. A server that fails is no error: see [`McpTools::statuses`].
pub async fn load_mcp(path: impl AsRef<Path>) -> Result<McpTools, McpConfigError> {
    Ok(McpConfig::from_file(path)?.connect().await)
}

impl McpConfig {
    /// Starts all enabled servers at once, and lists their tools. Each one connects or fails by itself.
    pub async fn connect(&self) -> McpTools {
        let (changes, _) = watch::channel(());
        let server = |name: &str| match self.server(name) {
            Ok(config) if config.is_enabled => {
                Server::Remote(Remote::new(name, config, changes.clone()))
            }
            Ok(_) => Server::Idle(ServerStatus::new(name, ServerState::Disabled)),
            Err(error) => Server::Idle(ServerStatus::failed(name, error.reason)),
        };
        let servers = self.names().into_iter().map(server).collect();
        let mut tools = McpTools { servers, names: Arc::default(), changes: changes.subscribe() };
        tools.refresh().await;
        tools.changes.mark_unchanged();
        tools
    }
}

/// The tools of some MCP servers, each named `server_tool`. [Include](crate::ToolRegistry::include)
/// it, or a reference to it, in a registry.
///
/// Clones share the connections. A server's process ends with [`shutdown`](Self::shutdown), or once
/// this and all its tools are dropped.
#[derive(Clone)]
pub struct McpTools {
    servers: Arc<[Server]>,
    names: Arc<Mutex<Names>>,
    changes: watch::Receiver<()>,
}

enum Server {
    Remote(Arc<Remote>),
    /// Disabled, or its entry is faulty.
    Idle(ServerStatus),
}

impl McpTools {
    fn remotes(&self) -> impl Iterator<Item = &Arc<Remote>> {
        self.servers.iter().filter_map(|server| match server {
            Server::Remote(remote) => Some(remote),
            Server::Idle(_) => None,
        })
    }

    /// The tools that the servers offer now.
    pub fn tools(&self) -> Vec<AnyTool> {
        let mut names = lock(&self.names);
        let mut tools = Vec::new();
        for remote in self.remotes() {
            let listed = remote.definitions().into_iter();
            tools.extend(listed.map(|definition| names.give(RemoteTool::new(remote, definition))));
        }
        tools
    }

    /// How each server of the config is doing.
    pub fn statuses(&self) -> Vec<ServerStatus> {
        let status = |server: &Server| match server {
            Server::Remote(remote) => remote.status(),
            Server::Idle(status) => status.clone(),
        };
        self.servers.iter().map(status).collect()
    }

    /// Completes once a server's tools have changed since this last completed.
    ///
    /// A registry is a snapshot, so include the tools in a fresh clone of the one that lacks them.
    pub async fn changed(&mut self) {
        if self.changes.changed().await.is_err() {
            std::future::pending().await
        }
    }

    /// Lists every server's tools again, connecting to those that have failed or stopped.
    pub async fn refresh(&self) {
        join_all(self.remotes().map(|remote| remote.refresh())).await;
    }

    /// Closes every connection for good. A process gets two seconds to end once its stdin is
    /// closed, one more after SIGTERM, and is then killed.
    pub async fn shutdown(&self) {
        join_all(self.remotes().map(|remote| remote.shutdown())).await;
    }
}

impl ToolGroup for McpTools {
    fn into_tools(self) -> Vec<AnyTool> {
        self.tools()
    }
}

impl ToolGroup for &McpTools {
    fn into_tools(self) -> Vec<AnyTool> {
        self.tools()
    }
}

impl fmt::Debug for McpTools {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.statuses()).finish()
    }
}
