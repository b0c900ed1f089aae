//! One server for as long as the host uses it, through any number of connections.

use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use rmcp::model::SubscriptionFilter;
use rmcp::{Peer, RoleClient};
use tokio::sync::{Notify, watch};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::link::{Link, spelled};
use super::listing::Listing;
use super::request::Parked;
use super::{ServerState, ServerStatus};
use crate::ToolDefinition;
use crate::io::lock;
use crate::mcp::handles::HandleStore;
use crate::mcp::{ANSWER_WAIT, ServerConfig};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
/// An error page is seldom worth more of a model's context than this.
const MAX_REASON_CHARS: usize = 2_000;
/// The least time between two listings that a server asks for.
const RELIST_PAUSE: Duration = Duration::from_millis(100);
/// The time before a subscription that has ended is made again.
const RESUBSCRIBE_PAUSE: Duration = Duration::from_secs(5);

pub(super) struct Remote {
    pub(super) name: String,
    pub(super) config: ServerConfig,
    /// Calls of the older revisions that wait, still open, for a person's answer.
    pub(super) parked: HandleStore<Parked>,
    state: Mutex<State>,
    /// Held while connecting or listing, so that callers share one attempt and lists keep their order.
    turn: tokio::sync::Mutex<()>,
    closed: CancellationToken,
    changes: watch::Sender<()>,
}

#[derive(Default)]
struct State {
    link: Option<Arc<Link>>,
    listing: Listing,
    error: Option<String>,
}

impl Remote {
    pub(super) fn new(name: &str, config: ServerConfig, changes: watch::Sender<()>) -> Arc<Self> {
        Arc::new(Self {
            name: name.to_owned(),
            config,
            parked: HandleStore::new(ANSWER_WAIT),
            state: Mutex::default(),
            turn: tokio::sync::Mutex::default(),
            closed: CancellationToken::new(),
            changes,
        })
    }

    pub(super) fn definitions(&self) -> Vec<ToolDefinition> {
        lock(&self.state).listing.definitions.clone()
    }

    pub(super) fn status(&self) -> ServerStatus {
        let link = self.open_link();
        let state = lock(&self.state);
        let mut status = ServerStatus::new(&self.name, ServerState::Stopped);
        if let Some(info) = link.and_then(|link| link.peer().peer_info()) {
            status.state = ServerState::Connected;
            status.protocol_version = Some(info.protocol_version.to_string());
            status.instructions = info.instructions.as_deref().map(|text| self.hide(text));
        } else if state.error.is_some() {
            (status.state, status.error) = (ServerState::Failed, state.error.clone());
        }
        status.tool_count = state.listing.definitions.len();
        status.warnings = state.listing.warnings.iter().map(|text| self.hide(text)).collect();
        status
    }

    pub(super) fn hide(&self, text: &str) -> String {
        self.config.secrets.hide(text)
    }

    /// Why something failed, which may be in the server's own words.
    pub(super) fn quote(&self, reason: &str) -> String {
        self.config.secrets.quote(reason, MAX_REASON_CHARS)
    }

    fn open_link(&self) -> Option<Arc<Link>> {
        lock(&self.state).link.clone().filter(|link| link.is_open())
    }

    /// The connection, which is made anew if the last one has ended.
    pub(super) async fn link(self: &Arc<Self>) -> Result<Arc<Link>, String> {
        if let Some(link) = self.open_link() {
            return Ok(link);
        }
        let _turn = self.turn.lock().await;
        if let Some(link) = self.open_link() {
            return Ok(link);
        }
        let connecting = self.closed.run_until_cancelled(Box::pin(self.connect())).await;
        let link = connecting.ok_or("it has been shut down")?.map_err(|reason| self.quote(&reason));
        if let Err(error) = &link {
            tracing::warn!(server = self.name, error, "an MCP server did not connect");
        }
        let mut state = lock(&self.state);
        (state.link, state.error) = (link.clone().ok(), link.clone().err());
        link
    }

    async fn connect(self: &Arc<Self>) -> Result<Arc<Link>, String> {
        let deadline = tokio::time::Instant::now().checked_add(self.time_limit());
        let link = Arc::new(Link::open(&self.name, &self.config, self.time_limit()).await?);
        let left = deadline.map_or(Duration::MAX, |at| at - tokio::time::Instant::now());
        self.list(&link, left).await?;
        let follower = follow_changes(Arc::downgrade(self), link.peer().clone(), link.changed());
        link.run_while_open(follower);
        Ok(link)
    }

    fn time_limit(&self) -> Duration {
        self.config.timeout.unwrap_or(DEFAULT_TIMEOUT)
    }

    async fn list(&self, link: &Link, limit: Duration) -> Result<(), String> {
        let late = |_| format!("it did not list its tools within {}", spelled(self.time_limit()));
        let listing = timeout(limit, Listing::fetch(link, &self.config)).await.map_err(late)??;
        let mut state = lock(&self.state);
        if listing.differs_from(&state.listing) {
            self.changes.send_replace(());
        }
        state.listing = listing;
        Ok(())
    }

    /// Lists the tools again. If that fails, the last list stays.
    async fn relist(&self) {
        const STALE: &str = "its tools may be out of date";
        let _turn = self.turn.lock().await;
        if let Some(link) = self.open_link()
            && let Err(error) = self.list(&link, self.time_limit()).await
        {
            let warnings = &mut lock(&self.state).listing.warnings;
            warnings.retain(|known| !known.starts_with(STALE));
            warnings.push(format!("{STALE}: {}", self.quote(&error)));
        }
    }

    pub(super) async fn refresh(self: &Arc<Self>) {
        match self.open_link() {
            Some(_) => self.relist().await,
            None => _ = self.link().await,
        }
    }

    /// Has the next call connect anew. Calls that are using the link keep it until they end.
    pub(super) fn abandon(&self, link: &Arc<Link>) {
        lock(&self.state).link.take_if(|current| Arc::ptr_eq(current, link));
    }

    pub(super) async fn shutdown(&self) {
        self.closed.cancel();
        // A first look spares waiting for a listing; the second finds a link that was being made.
        self.close_link().await;
        let _turn = self.turn.lock().await;
        self.close_link().await;
    }

    async fn close_link(&self) {
        let link = lock(&self.state).link.take();
        if let Some(link) = link {
            link.close().await;
        }
    }
}

/// Lists the tools again whenever the server says that they have changed.
async fn follow_changes(remote: Weak<Remote>, peer: Peer<RoleClient>, changed: Arc<Notify>) {
    let relisting = async {
        loop {
            changed.notified().await;
            let Some(remote) = remote.upgrade() else { return };
            remote.relist().await;
            drop(remote);
            sleep(RELIST_PAUSE).await;
        }
    };
    tokio::join!(relisting, subscribe(&peer, &changed));
}

/// Since 2026-07-28 a server tells of changes only to those who listen.
async fn subscribe(peer: &Peer<RoleClient>, changed: &Notify) {
    let is_offered = peer.peer_info().is_some_and(|info| {
        let tools = info.capabilities.tools.as_ref();
        !info.protocol_version.has_initialize()
            && tools.is_some_and(|tools| tools.list_changed == Some(true))
    });
    let mut filter = SubscriptionFilter::default();
    filter.tools_list_changed = Some(true);
    while is_offered && !peer.is_transport_closed() {
        if let Ok(mut subscription) = peer.listen(filter.clone()).await {
            // The tools may have changed while nobody listened.
            changed.notify_one();
            while let Ok(Some(_)) = subscription.next().await {
                changed.notify_one();
            }
        }
        sleep(RESUBSCRIBE_PAUSE).await;
    }
}
