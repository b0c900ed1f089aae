//! OAuth for one server over HTTP.
//!
//! [`Auth`] holds its `grant`, and keeps that in a `store`. Its `renewal` is by the `provider` that
//! the server names, whose requests `fetch` makes. A `flow` is a person's sign-in.

mod fetch;
mod flow;
mod grant;
mod provider;
mod renewal;
mod store;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use reqwest::header::WWW_AUTHENTICATE;
use reqwest::{Response, StatusCode};
use rmcp::transport::auth::WWWAuthenticateParams;
use url::Url;

use self::flow::{Flow, query_in};
use self::grant::{Grant, Shelf};
use self::provider::{Provider, parameter};
pub(super) use self::store::Store;
pub use self::store::{TokenFolder, TokenStore};
use super::config::ServerAddress;
use super::{OAuth, ServerConfig};
use crate::Answer;
use crate::io::lock;
use crate::io::net::Secrets;

/// How long a call that was told to go on waits for the browser, before it asks again.
const BROWSER_WAIT: Duration = Duration::from_secs(30);

pub(super) struct Auth {
    name: String,
    /// The server's address without its query, which may hold a key.
    url: Url,
    settings: OAuth,
    shelf: Shelf,
    own_secrets: Secrets,
    state: Mutex<State>,
    /// Held while the grant is read or renewed.
    turn: tokio::sync::Mutex<()>,
    flow: tokio::sync::Mutex<Option<Arc<Flow>>>,
}

#[derive(Default)]
struct State {
    grant: Option<Grant>,
    /// Its tokens may still be echoed.
    last_grant: Option<Grant>,
    is_loaded: bool,
    is_withheld: bool,
    challenge: Option<Challenge>,
}

/// A server's refusal of a token, or of none.
#[derive(Clone, Default)]
pub(super) struct Challenge {
    header: Option<String>,
    /// The scopes that it wants, if it takes the token otherwise.
    lacking: Option<Vec<String>>,
}

/// Why there is no token that the server takes.
#[derive(Debug, thiserror::Error)]
pub(super) enum Hindrance {
    #[error("it needs a person to sign in, as with `modis login`")]
    SignedOut,
    #[error("{0}")]
    Failed(String),
}

impl From<String> for Hindrance {
    fn from(reason: String) -> Self {
        Self::Failed(reason)
    }
}

impl Challenge {
    pub(super) fn of(response: &Response) -> Option<Self> {
        let headers = response.headers().get_all(WWW_AUTHENTICATE).iter();
        let header = Vec::from_iter(headers.filter_map(|it| it.to_str().ok())).join(", ");
        let lacking = match response.status() {
            StatusCode::UNAUTHORIZED => None,
            StatusCode::FORBIDDEN => {
                let params = WWWAuthenticateParams::parse(&header, response.url());
                let scope = params.is_insufficient_scope().then_some(params.scope)?;
                Some(scope.unwrap_or_default().split_whitespace().map(str::to_owned).collect())
            }
            _ => return None,
        };
        Some(Self { header: Some(header).filter(|header| !header.is_empty()), lacking })
    }
}

impl Auth {
    /// None for a program, and where the host does the authorizing.
    pub(super) fn new(
        name: &str,
        config: &ServerConfig,
        store: Arc<dyn Store>,
    ) -> Option<Arc<Self>> {
        let (ServerAddress::Http(url) | ServerAddress::Sse(url)) = &config.endpoint else {
            return None;
        };
        let (mut url, settings) = (Url::parse(url).ok()?, config.oauth.clone()?);
        let has_own = config.headers.keys().any(|name| name.eq_ignore_ascii_case("authorization"));
        if has_own || url.password().is_some() || !url.username().is_empty() {
            return None;
        }
        url.set_fragment(None);
        let shelf = Shelf::new(store, &url, settings.client_id.as_deref());
        url.set_query(None);
        Some(Arc::new(Self {
            name: name.to_owned(),
            url,
            settings,
            shelf,
            own_secrets: config.secrets.clone(),
            state: Mutex::default(),
            turn: tokio::sync::Mutex::default(),
            flow: tokio::sync::Mutex::default(),
        }))
    }

    pub(super) fn secrets(&self) -> Secrets {
        let (mut secrets, state) = (self.own_secrets.clone(), lock(&self.state));
        let grants = state.grant.iter().chain(&state.last_grant);
        grants.flat_map(Grant::secrets).for_each(|it| secrets.add(it));
        secrets
    }

    pub(super) fn is_for_a_person(&self) -> bool {
        !self.settings.is_unattended
    }

    pub(super) fn was_challenged(&self) -> bool {
        lock(&self.state).challenge.is_some()
    }

    /// Goes on as if nobody had signed in.
    pub(super) fn withhold_tokens(&self) {
        let mut state = lock(&self.state);
        (state.is_loaded, state.is_withheld) = (true, true);
    }

    fn grant(&self) -> Option<Grant> {
        lock(&self.state).grant.clone()
    }

    fn adopt(&self, grant: Option<Grant>) {
        let mut state = lock(&self.state);
        state.is_loaded = true;
        if state.grant != grant {
            state.last_grant = std::mem::replace(&mut state.grant, grant);
        }
    }

    /// Whether the store has a sign-in that this has not tried.
    pub(super) async fn has_other_tokens(&self) -> bool {
        self.shelf.load().await.is_ok_and(|stored| stored.is_some() && stored != self.grant())
    }

    /// The sign-in that is going on, or else a new one for what the server last asked for.
    pub(super) async fn begin_sign_in(self: &Arc<Self>) -> Result<Arc<Flow>, String> {
        let mut current = self.flow.lock().await;
        if let Some(flow) = current.clone().filter(|flow| flow.is_open()) {
            return Ok(flow);
        }
        let challenge = lock(&self.state).challenge.clone().unwrap_or_default();
        let (provider, known) = (Provider::find(self, &challenge).await?, self.shelf.load().await?);
        Ok(current.insert(Arc::new(Flow::start(self, provider, known).await?)).clone())
    }

    /// Waits a while for the sign-in that a call was suspended for. It may have been begun, or made,
    /// by another process.
    pub(super) async fn await_sign_in(&self, answer: &Answer) -> Result<(), String> {
        let flow = self.flow.lock().await.clone();
        if let Some(query) = query_in(answer)
            && let Some(state) = parameter(query, "state")
            && !flow.as_ref().is_some_and(|flow| flow.has_state(&state))
            && let Some(begun) = self.shelf.begun(&state).await
        {
            let challenge = Challenge { header: begun.challenge.clone(), lacking: None };
            let provider = Provider::find(self, &challenge).await?;
            return self.keep(Box::pin(provider.take_over(query, begun)).await?).await;
        }
        let Some(flow) = flow else { return Ok(()) };
        if flow.is_open() && self.has_other_tokens().await {
            return Ok(());
        }
        tokio::time::timeout(BROWSER_WAIT, flow.finish(answer)).await.unwrap_or(Ok(()))
    }

    async fn keep(&self, grant: Grant) -> Result<(), String> {
        let _turn = self.turn.lock().await;
        let _lock = self.shelf.lock().await?;
        self.shelf.save(&grant).await?;
        self.shelf.set_begun(None).await;
        self.adopt(Some(grant));
        Ok(())
    }

    pub(super) async fn sign_out(&self) -> Result<bool, String> {
        self.shelf.set_begun(None).await;
        if self.shelf.load().await == Ok(None) {
            return Ok(false);
        }
        let lock = self.shelf.lock().await?;
        let grant = self.shelf.load().await;
        self.shelf.remove().await?;
        drop(lock);
        if let Ok(Some(grant)) = grant
            && let Ok(provider) = Provider::find(self, &grant.challenge()).await
        {
            provider.revoke(&grant).await;
        }
        Ok(true)
    }
}
