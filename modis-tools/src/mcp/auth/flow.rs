//! One sign-in, from the page that a person opens to the tokens in the store.

use std::net::{IpAddr, Ipv4Addr};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use axum::Router;
use axum::http::{StatusCode, Uri};
use serde_json::json;
use tokio::net::TcpListener;
use tokio::sync::{mpsc, watch};
use tokio::time::timeout;
use tokio_util::sync::{CancellationToken, DropGuard};
use url::{Host, Url};

use super::Auth;
use super::grant::Grant;
use super::provider::{Provider, parameter};
use crate::io::runtime::until;
use crate::mcp::ANSWER_WAIT;
use crate::{Answer, Request};

/// How long the browser has to take its last page.
const PAGE_WAIT: Duration = Duration::from_secs(1);

pub(in crate::mcp) struct Flow {
    server: String,
    page: Url,
    expiry: SystemTime,
    door: Door,
    _end_on_drop: DropGuard,
}

/// Where the browser's query is handed in.
#[derive(Clone)]
struct Door {
    state: Option<String>,
    queries: mpsc::Sender<String>,
    outcome: watch::Receiver<Option<Result<(), String>>>,
}

impl Door {
    /// Anything on this machine can knock, but only the browser knows the state.
    fn admit(&self, query: &str) -> Result<(), String> {
        if parameter(query, "state") != self.state {
            return Err("that address is not from this sign-in".to_owned());
        }
        _ = self.queries.try_send(query.to_owned());
        Ok(())
    }

    async fn outcome(&self) -> Result<(), String> {
        let mut outcome = self.outcome.clone();
        let known = outcome.wait_for(Option::is_some).await.ok().and_then(|known| known.clone());
        known.unwrap_or(Err("the sign-in was given up".to_owned()))
    }

    async fn page(self, uri: Uri) -> (StatusCode, &'static str) {
        if self.admit(uri.query().unwrap_or_default()).is_err() {
            return (StatusCode::NOT_FOUND, "This is not the sign-in that is being waited for.");
        }
        match self.outcome().await {
            Ok(()) => (StatusCode::OK, "You are signed in, and can close this page."),
            Err(_) => {
                (StatusCode::BAD_REQUEST, "Signing in failed. The program that asked says why.")
            }
        }
    }
}

impl Flow {
    pub(super) async fn start(
        auth: &Arc<Auth>,
        mut provider: Provider,
        known: Option<Grant>,
    ) -> Result<Self, String> {
        let (listener, redirect) = listen(auth.settings.redirect_uri.as_deref()).await?;
        let (page, begun) = provider.apply(&redirect, known.as_ref()).await?;
        auth.shelf.set_begun(Some(&begun)).await;
        let ((queries, mut arrivals), (publisher, outcome)) =
            (mpsc::channel(1), watch::channel(None));
        let door =
            Door { state: parameter(page.query().unwrap_or_default(), "state"), queries, outcome };

        let (for_pages, for_end) = (door.clone(), door.clone());
        let serving = listener.map(|listener| {
            let pages = Router::new().fallback(move |uri: Uri| for_pages.clone().page(uri));
            let end = async move { _ = for_end.outcome().await };
            tokio::spawn(axum::serve(listener, pages).with_graceful_shutdown(end).into_future())
        });
        let (ended, keeper) = (CancellationToken::new(), Arc::downgrade(auth));
        tokio::spawn(ended.clone().run_until_cancelled_owned(async move {
            let signing_in = async {
                let query = timeout(ANSWER_WAIT, arrivals.recv()).await.ok().flatten();
                let query = query.ok_or("nobody signed in within 30 minutes")?;
                let grant = provider.redeem(&query, begun.application).await?;
                keeper.upgrade().ok_or("the sign-in was given up")?.keep(grant).await
            };
            publisher.send_replace(Some(signing_in.await));
            if let Some(serving) = serving {
                _ = timeout(PAGE_WAIT, serving).await;
            }
        }));
        let (server, expiry) = (auth.name.clone(), SystemTime::now() + ANSWER_WAIT);
        Ok(Self { server, page, expiry, door, _end_on_drop: ended.drop_guard() })
    }

    /// When a person is asked again, their browser has most likely found nobody listening.
    pub(in crate::mcp) fn request(&self, is_repeated: bool) -> Request {
        let mut prompt = format!("Sign in to the MCP server `{}`.", self.server);
        if is_repeated {
            prompt +=
                " If your browser ends at a page that does not load, answer with its address.";
        }
        Request::authorization(self.page.clone(), prompt)
            .with_data(json!({"server": self.server}))
            .with_expiry(self.expiry)
    }

    pub(super) fn has_state(&self, state: &str) -> bool {
        self.door.state.as_deref() == Some(state)
    }

    pub(super) fn is_open(&self) -> bool {
        self.door.outcome.borrow().is_none()
    }

    /// Waits for the outcome.
    pub(super) async fn finish(&self, answer: &Answer) -> Result<(), String> {
        if let Some(query) = query_in(answer).filter(|_| self.is_open()) {
            self.door.admit(query)?;
        }
        self.door.outcome().await
    }

    /// Asks, and completes as soon as there is an outcome, with or without an answer.
    pub(in crate::mcp) async fn see_through<F: Future<Output = Answer>>(
        &self,
        ask: impl FnOnce(Request) -> F,
    ) -> Result<(), String> {
        let outcome = match until(ask(self.request(false)), self.door.outcome()).await {
            Ok(answer) if answer.refusal().is_some() => {
                return Err("the person did not sign in".to_owned());
            }
            Ok(answer) => self.finish(&answer).await,
            Err(outcome) => outcome,
        };
        // The program may end now, and the browser should have its page first.
        let mut publisher = self.door.outcome.clone();
        while !self.is_open() && publisher.changed().await.is_ok() {}
        outcome
    }
}

/// An answer's data may be the address at which the browser ended.
pub(super) fn query_in(answer: &Answer) -> Option<&str> {
    // Chat programs put brackets or quotes around an address.
    answer.data()?.as_str()?.trim().split_once('?')?.1.split(['#', '>', '"']).next()
}

/// The address to send the browser back to, and a listener if that is on this machine.
async fn listen(redirect: Option<&str>) -> Result<(Option<TcpListener>, String), String> {
    let local = IpAddr::from(Ipv4Addr::LOCALHOST);
    let address = match redirect.map(Url::parse) {
        None => Some((local, 0)),
        Some(Err(error)) => return Err(format!("its `redirectUri` is invalid: {error}")),
        Some(Ok(url)) => match url.host() {
            Some(Host::Domain("localhost")) => Some(local),
            Some(Host::Ipv4(ip)) => Some(ip.into()),
            Some(Host::Ipv6(ip)) => Some(ip.into()),
            _ => None,
        }
        .filter(|ip| ip.is_loopback() && url.scheme() == "http")
        .zip(url.port_or_known_default()),
    };
    let Some(address) = address else { return Ok((None, redirect.unwrap_or_default().to_owned())) };
    let failed = |error| format!("cannot listen on port {} for the browser: {error}", address.1);
    let listener = TcpListener::bind(address).await.map_err(failed)?;
    let own = format!("http://{}/callback", listener.local_addr().map_err(failed)?);
    Ok((Some(listener), redirect.map_or(own, str::to_owned)))
}
