//! The HTTP side of serving an agent.
//!
//! [`A2aServer`] collects the settings. `card` describes the agent, `rpc` takes JSON-RPC requests
//! apart, `methods` answers them and `stream` turns a task's changes into
//! events. `service` is the running whole.

mod card;
mod methods;
mod rpc;
mod service;
mod stream;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;

use self::card::Card;
pub use self::service::A2aService;
use super::TaskEvent;
use super::work::{Replica, Settings, Worker};
use crate::agent::Client;
use crate::server::{Access, ListenError, Server};
use crate::store::TaskStore;
use crate::{ToolRegistry, ToolResult};

const RPC_PATH: &str = "/a2a";

/// An agent to serve: JSON-RPC at `/a2a`, and its card at `/.well-known/agent-card.json`.
///
/// A caller sees only its own tasks. Tools find who it is with
/// `context.value::<`[`Caller`](crate::server::Caller)`>()`.
#[must_use = "nothing is served until `serve` or `start`"]
pub struct A2aServer {
    client: Client,
    registry: ToolRegistry,
    card: Card,
    settings: Settings,
    routes: Router,
    #[cfg(feature = "mcp")]
    has_mcp: bool,
}

impl A2aServer {
    /// An agent that answers with this client and these tools.
    pub fn new(client: Client, registry: ToolRegistry) -> Self {
        Self {
            client,
            registry,
            card: Card::default(),
            settings: Settings::default(),
            routes: Router::new(),
            #[cfg(feature = "mcp")]
            has_mcp: false,
        }
    }

    /// Sets the name on its card. The default is `modis`.
    ///
    /// A [store](Self::with_store) knows the agent by this name, so under another it has other tasks.
    pub fn with_name(mut self, name: impl Into<String>) -> Self {
        self.card.name = name.into();
        self
    }

    /// Sets what its card says that it does.
    pub fn with_description(mut self, description: impl Into<String>) -> Self {
        self.card.description = description.into();
        self
    }

    /// Sets the version on its card. The default is this crate's.
    pub fn with_version(mut self, version: impl Into<String>) -> Self {
        self.card.version = version.into();
        self
    }

    /// Adds a skill to its card, before the one that each tool gets.
    pub fn with_skill(mut self, name: impl Into<String>, description: impl Into<String>) -> Self {
        self.card.add_skill(&name.into(), &description.into(), "skill");
        self
    }

    /// Adds each of these Agent Skills to its card.
    #[cfg(feature = "skills")]
    pub fn with_skills(self, skills: &crate::skills::SkillRegistry) -> Self {
        skills
            .for_model()
            .fold(self, |server, skill| server.with_skill(skill.name(), skill.description()))
    }

    /// Sets the URL of `/a2a` on its card, as callers reach it. By default it is made of the `Host`
    /// and `X-Forwarded-Proto` of each request for the card.
    pub fn with_public_url(mut self, url: impl Into<String>) -> Self {
        self.card.url = Some(url.into());
        self
    }

    /// Sets whether anyone may read its card. By default the card has the same rules as the agent.
    pub fn with_public_card(mut self, is_public: bool) -> Self {
        self.card.is_public = is_public;
        self
    }

    /// Sets where tasks are kept. The default is [memory](TaskStore::memory).
    ///
    /// Servers that share a store and a [name](Self::with_name) are replicas of one agent: any of them
    /// may run any of its tasks.
    pub fn with_store(mut self, store: TaskStore) -> Self {
        self.settings.store = store;
        self
    }

    /// Sets how many tasks this replica runs at once, from 1 to 65,536. The default is 64. Others wait.
    pub fn with_max_running_tasks(mut self, tasks: usize) -> Self {
        self.settings.max_running = tasks.clamp(1, 1 << 16);
        self
    }

    /// Sets how many tasks may wait in the store, at least 1. The default is 1,000. Beyond that, a new
    /// task that cannot start at once is refused with HTTP 503.
    pub fn with_max_waiting_tasks(mut self, tasks: usize) -> Self {
        self.settings.max_waiting = tasks.max(1) as u64;
        self
    }

    /// Sets how long after a replica's last sign of life its tasks may be taken over, at least 100 ms.
    /// The default is 15 seconds.
    pub fn with_lease(mut self, lease: Duration) -> Self {
        self.settings.lease = lease.max(Duration::from_millis(100));
        self
    }

    /// Sets how long running tasks have at a shutdown. The default is 20 seconds. Beyond it they are
    /// interrupted, and left for another replica. See [`A2aService::drain`].
    pub fn with_drain_timeout(mut self, timeout: Duration) -> Self {
        self.settings.drain = timeout;
        self
    }

    /// Deletes tasks this long after they have ended, checking at least every ten minutes.
    /// By default they are kept, and so is always one that waits for an answer.
    /// [`TaskStore::prune`] deletes on demand.
    pub fn with_retention(mut self, time: Duration) -> Self {
        self.settings.retention = Some(time);
        self
    }

    /// Sets the function that hears of each status that this replica stores. It should return quickly.
    pub fn on_task(mut self, listener: impl Fn(&TaskEvent) + Send + Sync + 'static) -> Self {
        self.settings.on_task = Some(Box::new(listener));
        self
    }

    /// Adds a function that hears of each tool call's result, over MCP too. It is an
    /// [after-hook](ToolRegistry::after_call), and should return quickly.
    pub fn on_call(mut self, listener: impl Fn(&ToolResult) + Send + Sync + 'static) -> Self {
        self.registry.after_call(move |result| {
            listener(&result);
            std::future::ready(result)
        });
        self
    }

    /// Sets whether the same tools are served over MCP too, at `/mcp`, under the same rules. By default
    /// they are not.
    #[cfg(feature = "mcp")]
    pub fn with_mcp(self, has_mcp: bool) -> Self {
        Self { has_mcp, ..self }
    }

    /// Serves these routes on the same port, as they are: [guard](Access::guard) those that need it.
    pub fn with_routes(mut self, routes: Router) -> Self {
        self.routes = self.routes.merge(routes);
        self
    }

    /// Listens at an address such as `127.0.0.1:8080`, and takes up the store's unfinished tasks.
    ///
    /// # Errors
    /// As [`Access::serve`].
    ///
    /// # Panics
    /// If [added routes](Self::with_routes) clash with its own.
    pub async fn serve(self, address: &str, access: &Access) -> Result<Server, ListenError> {
        let listener = access.bind(address).await?;
        let A2aService { router, worker } = self.start(access);
        let mut server = Server::start_reporting(listener, router, Arc::new(worker.health()))?;
        server.drain = Some(Box::pin(worker.drain()));
        Ok(server)
    }

    /// Takes up the store's unfinished tasks, for a host that serves the routes itself.
    ///
    /// # Panics
    /// Outside a Tokio runtime, or if [added routes](Self::with_routes) clash with its own.
    pub fn start(self, access: &Access) -> A2aService {
        let routes = self.routes;
        #[cfg(feature = "mcp")]
        let routes = match self.has_mcp {
            true => {
                let mcp = crate::mcp::McpServer::new(self.registry.clone());
                routes.merge(
                    mcp.with_name(&self.card.name).with_version(&self.card.version).router(access),
                )
            }
            false => routes,
        };
        let name = self.card.name.clone();
        let card = self.card.router(&self.registry, access);
        let settings = Settings { has_several_callers: access.admits_several(), ..self.settings };
        let replica = Replica::new(&name, self.client, self.registry, settings);
        let rpc = access.guard(rpc::router(replica.clone()));
        A2aService { router: routes.merge(card).merge(rpc), worker: Worker::start(replica) }
    }
}

impl fmt::Debug for A2aServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("A2aServer").field("name", &self.card.name).finish_non_exhaustive()
    }
}
