//! Other servers' tools as our own.
//!
//! [`McpTools`] holds a `remote` for each server, and gives their tools `names`. A remote has a
//! `status` and a `listing`, read in `pages`, and its `upkeep` keeps those current. It also gives
//! `resources`, `prompts` and `instructions`, and a host can `sign_in` to it.
//!
//! An `attempt` makes a `link`: through `pipes` to a `child` process, over `http`, or over the older
//! `sse`, both of which read `events`. All that arrives goes through `repair` and `mend`.
//!
//! A `call` is an `exchange` of one `request` or more, a `round` for each, which hear of progress and
//! of a `question` through `routing`. It may become a `task`, and ends in an `output` or in `trouble`.

mod attempt;
mod call;
mod child;
mod events;
mod exchange;
mod http;
mod instructions;
mod link;
mod listing;
mod mend;
mod names;
mod output;
mod pages;
mod pipes;
mod prompts;
mod question;
mod remote;
mod repair;
mod request;
mod resources;
mod round;
mod routing;
mod sign_in;
mod sse;
mod status;
mod task;
mod trouble;
mod upkeep;

use std::fmt;
use std::path::Path;
use std::sync::{Arc, Mutex};

use futures_util::future::join_all;
use tokio::sync::watch;

use self::call::{RemoteTool, sign_in_tool};
use self::names::Names;
pub(crate) use self::names::tool_name;
pub use self::prompts::{Prompt, PromptArgument, PromptMessage};
use self::remote::Remote;
pub use self::status::{ServerState, ServerStatus};
use super::{McpConfig, McpConfigError, TokenFolder};
use crate::io::lock;
use crate::{AnyTool, LiveTools, ToolGroup};

/// What the host asked of a server cannot be done. The message names the server and the cause.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct McpError(String);

impl McpError {
    fn new(server: &str, reason: &str) -> Self {
        Self(format!("MCP server `{server}`: {reason}"))
    }
}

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
        // Whichever store this host uses, the user's own sign-ins are closed to the model.
        drop(TokenFolder::default());
        let changes = watch::Sender::default();
        let server = |name: &str| match self.server(name) {
            Ok(config) if config.is_enabled => {
                Server::Remote(Remote::new(name, config, self, changes.clone()))
            }
            Ok(_) => Server::Idle(ServerStatus::new(name, ServerState::Disabled)),
            Err(error) => Server::Idle(ServerStatus::failed(name, error.reason)),
        };
        let servers = self.names().into_iter().map(server).collect();
        let names = Arc::new(Mutex::new(Names::new()));
        let mut tools = McpTools { servers, names, seen: changes.subscribe(), changes };
        tools.refresh().await;
        tools.seen.mark_unchanged();
        tools.remotes().filter(|remote| !remote.has_listed()).for_each(upkeep::keep_trying);
        tools
    }
}

/// The tools of some MCP servers, each named `server_tool`. [Include](crate::ToolRegistry::include)
/// it, or a reference to it, in a registry; or have the registry follow it, [`live`](Self::live).
///
/// Clones share the connections. A server's process ends with [`shutdown`](Self::shutdown), or once
/// this and all its tools are dropped.
#[doc = include_str!("rules.md")]
#[derive(Clone)]
pub struct McpTools {
    servers: Arc<[Server]>,
    names: Arc<Mutex<Names>>,
    changes: watch::Sender<u64>,
    seen: watch::Receiver<u64>,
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

    fn remote(&self, server: &str) -> Result<&Arc<Remote>, McpError> {
        let found = self.remotes().find(|remote| remote.name() == server);
        found.ok_or_else(|| McpError::new(server, "there is no such server, or it is not enabled"))
    }

    /// The tools that the servers offer now. A server that waits for a person to sign in has the one
    /// tool `SERVER_sign_in`. If any has resources, `mcp.list_resources` and `mcp.read_resource` come last.
    pub fn tools(&self) -> Vec<AnyTool> {
        let mut names = lock(&self.names);
        let mut tools = Vec::new();
        for remote in self.remotes() {
            let tool = |listed| RemoteTool { remote: remote.clone(), listed };
            tools.extend(remote.tools().into_iter().map(|it| names.give(remote.name(), tool(it))));
            if remote.offers_sign_in() {
                tools.push(names.give(remote.name(), sign_in_tool(remote)));
            }
        }
        tools.extend(resources::tools(
            self.remotes().filter(|it| it.has_resources()).cloned().collect(),
        ));
        tools
    }

    /// The same tools for a registry to [follow](crate::ToolRegistry::follow), as servers come up and
    /// change their lists.
    pub fn live(&self) -> LiveTools {
        let servers = self.clone();
        LiveTools::counted_by(self.changes.clone(), move || servers.tools())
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
    pub async fn changed(&mut self) {
        _ = self.seen.changed().await;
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
