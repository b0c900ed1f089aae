//! One server for as long as the host uses it, through any number of connections.

use std::sync::{Arc, Mutex};

use tokio::sync::watch;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::attempt::{Revision, Route};
use super::exchange::Parked;
use super::link::Link;
use super::listing::{Listed, Listing};
use super::pages::{self, List};
use super::trouble::{Kind, Trouble};
use super::{ServerState, ServerStatus, upkeep};
use crate::io::lock;
use crate::io::net::Secrets;
use crate::mcp::auth::Auth;
use crate::mcp::handles::HandleStore;
use crate::mcp::trace::Inject;
use crate::mcp::{ANSWER_WAIT, McpConfig, ServerConfig};
use crate::{ErrorKind, ToolError};

/// An error page is seldom worth more of a model's context than this.
const MAX_REASON_CHARS: usize = 2_000;

pub(super) struct Remote {
    pub(super) route: Route,
    pub(super) trace: Option<Inject>,
    /// Calls of the older revisions that wait, still open, for a person's answer.
    pub(super) parked: HandleStore<Parked>,
    state: Mutex<State>,
    /// Held while connecting or listing, so that callers share one attempt and lists keep their order.
    turn: tokio::sync::Mutex<()>,
    pub(super) closed: CancellationToken,
    _close_on_drop: DropGuard,
    changes: watch::Sender<u64>,
}

#[derive(Default)]
struct State {
    link: Option<Arc<Link>>,
    /// For FastMCP, whose tools can ask in mid-call only on an older revision, and in rounds only on
    /// the newest. Its `link` is of the first kind, and this one is opened for the second.
    newest_link: Option<Arc<Link>>,
    is_fastmcp: bool,
    listing: Option<Listing>,
    trouble: Option<Trouble>,
}

impl State {
    fn offers_sign_in(&self) -> bool {
        self.listing.is_none()
            && self.trouble.as_ref().is_some_and(|it| it.kind == Kind::NeedsSignIn)
    }
}

impl Remote {
    pub(super) fn new(
        name: &str,
        config: ServerConfig,
        host: &McpConfig,
        changes: watch::Sender<u64>,
    ) -> Arc<Self> {
        let (auth, closed) =
            (Auth::new(name, &config, host.token_store()), CancellationToken::new());
        Arc::new(Self {
            route: Route { name: name.to_owned(), config, auth },
            trace: host.inject_trace.clone(),
            parked: HandleStore::new(ANSWER_WAIT),
            state: Mutex::default(),
            turn: tokio::sync::Mutex::default(),
            _close_on_drop: closed.clone().drop_guard(),
            closed,
            changes,
        })
    }

    pub(super) fn name(&self) -> &str {
        &self.route.name
    }

    pub(super) fn tools(&self) -> Vec<Listed> {
        lock(&self.state).listing.as_ref().map(|listing| listing.tools.clone()).unwrap_or_default()
    }

    pub(super) fn has_listed(&self) -> bool {
        lock(&self.state).listing.is_some()
    }

    pub(super) fn has_resources(&self) -> bool {
        lock(&self.state).listing.as_ref().is_some_and(|listing| listing.has_resources)
    }

    /// Whether its tools are unknown until somebody signs in.
    pub(super) fn offers_sign_in(&self) -> bool {
        lock(&self.state).offers_sign_in()
    }

    pub(super) fn is_fastmcp(&self) -> bool {
        lock(&self.state).is_fastmcp
    }

    pub(super) fn status(&self) -> ServerStatus {
        let (link, secrets) = (self.open_link(), self.secrets());
        let state = lock(&self.state);
        let mut status = ServerStatus::new(self.name(), ServerState::Stopped);
        if let Some(info) = link.and_then(|link| link.peer.peer_info()) {
            status.state = ServerState::Connected;
            status.protocol_version = Some(info.protocol_version.to_string());
            status.instructions = info.instructions.as_deref().map(|text| secrets.hide(text));
        } else if let Some(Trouble { kind, reason }) = &state.trouble {
            status.state = match kind {
                Kind::NeedsSignIn => ServerState::NeedsSignIn,
                _ => ServerState::Failed,
            };
            status.error = Some(reason.clone());
        }
        if let Some(listing) = &state.listing {
            status.tool_count = listing.tools.len();
            status.warnings = listing.warnings.iter().map(|text| self.quote(text)).collect();
        }
        status
    }

    /// Those of its settings, and its tokens.
    pub(super) fn secrets(&self) -> Secrets {
        let Route { auth, config, .. } = &self.route;
        auth.as_ref().map_or_else(|| config.secrets.clone(), |auth| auth.secrets())
    }

    /// Why something failed, which may be in the server's own words.
    pub(super) fn quote(&self, reason: &str) -> String {
        self.secrets().quote(reason, MAX_REASON_CHARS)
    }

    pub(super) fn failure(&self, what: &str) -> ToolError {
        let message = format!("The MCP server `{}` {what}.", self.name());
        ToolError::new(ErrorKind::custom("mcp_server"), self.secrets().hide(&message))
    }

    /// The connection, unless it has ended. One that has is let go, so that its process ends.
    pub(super) fn open_link(&self) -> Option<Arc<Link>> {
        let link = &mut lock(&self.state).link;
        link.take_if(|link| !link.is_open());
        link.clone()
    }

    /// The connection, which is made anew if the last one has ended.
    pub(super) async fn link(self: &Arc<Self>) -> Result<Arc<Link>, Trouble> {
        if let Some(link) = self.open_link() {
            link.settled().await;
            if link.is_open() {
                return Ok(link);
            }
        }
        let _turn = self.turn.lock().await;
        if let Some(link) = self.open_link() {
            return Ok(link);
        }
        let link = self.unless_closed(Box::pin(self.connect())).await;
        let (mut state, trouble) = (lock(&self.state), link.clone().err());
        let is_news = trouble != state.trouble && !self.closed.is_cancelled();
        if let Some(Trouble { reason, .. }) = trouble.as_ref().filter(|_| is_news) {
            tracing::warn!(server = self.name(), error = reason, "an MCP server did not connect");
        }
        let offered_sign_in = state.offers_sign_in();
        (state.link, state.trouble) =
            (link.clone().ok(), trouble.filter(|_| !self.closed.is_cancelled()));
        if state.offers_sign_in() != offered_sign_in {
            self.changes.send_modify(|version| *version += 1);
        }
        link
    }

    pub(super) async fn newest_link(&self) -> Result<Arc<Link>, Trouble> {
        let _turn = self.turn.lock().await;
        if let Some(link) = lock(&self.state).newest_link.clone().filter(|link| link.is_open()) {
            return Ok(link);
        }
        let link = self.unless_closed(Link::open(&self.route, Revision::Newest)).await?;
        Ok(lock(&self.state).newest_link.insert(link).clone())
    }

    async fn unless_closed(
        &self,
        connecting: impl Future<Output = Result<Arc<Link>, Trouble>>,
    ) -> Result<Arc<Link>, Trouble> {
        let link = self.closed.run_until_cancelled(connecting).await;
        link.ok_or("it has been shut down".to_owned())?.map_err(|trouble| {
            let kind =
                if trouble.kind == Kind::NeedsSignIn { trouble.kind } else { Kind::Unavailable };
            kind.because(self.quote(&trouble.reason))
        })
    }

    async fn connect(self: &Arc<Self>) -> Result<Arc<Link>, Trouble> {
        let is_older = self.route.config.uses_handshake || self.is_fastmcp();
        let revision = if is_older { Revision::Older } else { Revision::Any };
        let (mut link, mut listing) = self.open(revision).await?;
        if listing.is_fastmcp {
            // Its tools would fail halfway, where they ask, and could not be sent again.
            if !link.is_older() {
                link.close().await;
                (link, listing) = match self.open(Revision::Older).await {
                    Ok(older) => older,
                    Err(_) => self.open(Revision::Newest).await?,
                };
            }
            lock(&self.state).is_fastmcp = link.is_older();
        }
        self.keep(listing);
        upkeep::follow(self, &link);
        Ok(link)
    }

    async fn open(&self, revision: Revision) -> Result<(Arc<Link>, Listing), Trouble> {
        let link = Link::open(&self.route, revision).await?;
        let listing = Listing::fetch(&link, &self.route, &self.secrets()).await?;
        Ok((link, listing))
    }

    /// A whole list that is known beats a part of a newer one.
    fn keep(&self, listing: Listing) {
        let mut state = lock(&self.state);
        match &mut state.listing {
            Some(known) if listing.is_cut_short && !known.is_cut_short => {
                known.note_stale(listing.warnings.first().map_or("", String::as_str));
            }
            known => {
                if known.as_ref().is_none_or(|known| listing.differs_from(known)) {
                    self.changes.send_modify(|version| *version += 1);
                }
                *known = Some(listing);
            }
        }
    }

    /// Lists the tools again. If that fails, the last list stays.
    pub(super) async fn relist(&self) {
        let _turn = self.turn.lock().await;
        let Some(link) = self.open_link() else { return };
        match Listing::fetch(&link, &self.route, &self.secrets()).await {
            Ok(listing) => self.keep(listing),
            Err(trouble) => {
                lock(&self.state).listing.iter_mut().for_each(|it| it.note_stale(&trouble.reason));
            }
        }
    }

    pub(super) async fn refresh(self: &Arc<Self>) {
        self.relist().await;
        _ = self.link().await;
    }

    /// Reads one of its other lists, on a new connection if the last one turns out to have ended.
    pub(super) async fn list(self: &Arc<Self>, list: &List) -> Result<pages::Pages, String> {
        let limit = self.route.config.time_limit();
        let read = || async move { pages::all(&self.link().await?, list, limit).await };
        let mut pages = match read().await {
            Err(Trouble { kind: Kind::Unsent | Kind::Lost, .. }) => read().await,
            pages => pages,
        }
        .map_err(|trouble| self.quote(&trouble.reason))?;
        let secrets = self.secrets();
        pages.entries.iter_mut().for_each(|entry| secrets.hide_in(entry));
        pages.warning = pages.warning.map(|warning| self.quote(&warning));
        Ok(pages)
    }

    pub(super) async fn shutdown(&self) {
        self.closed.cancel();
        // A first look spares waiting for a listing; the second finds a link that was being made.
        self.close_links().await;
        let _turn = self.turn.lock().await;
        self.close_links().await;
    }

    async fn close_links(&self) {
        let links = {
            let mut state = lock(&self.state);
            [state.link.take(), state.newest_link.take()]
        };
        for link in links.into_iter().flatten() {
            link.close().await;
        }
    }
}
