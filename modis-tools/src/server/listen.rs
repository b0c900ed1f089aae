//! Binding an address, serving on it and shutting down.

use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use axum::Router;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::{Method, StatusCode, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use futures_util::StreamExt;
use tokio::net::{TcpListener, lookup_host};
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use super::{Access, connections, interrupted};
use crate::io::runtime::until;

/// How long requests in progress have to finish once a shutdown has begun.
const GRACE: Duration = Duration::from_secs(5);

/// A server that is listening. Dropping it stops the server at once, and interrupts an agent's tasks.
///
/// It takes up to 8,192 connections, and at most three quarters of the files that the process may
/// open. When it is full it closes idle ones; if that makes no room within 15 seconds, newcomers get
/// HTTP 503. A connection has 10 seconds to send its first request, and may then idle for 620.
///
/// Unless its routes answer `GET /health` themselves, it does: with 200, or with 503 while an agent
/// drains or cannot use its store. Only under [`Access::serve`], which guards every path, does that
/// need a token.
#[must_use = "dropping a server stops it"]
pub struct Server {
    address: SocketAddr,
    phases: Phases,
    task: JoinHandle<()>,
    /// Owns the work that goes on behind the routes, and winds it down when it is awaited.
    pub(crate) drain: Option<Pin<Box<dyn Future<Output = ()> + Send + Sync>>>,
}

/// Says whether a server can take work.
type Health = Arc<dyn Fn() -> bool + Send + Sync>;

#[derive(Clone, Debug)]
struct Phases {
    /// No new connections are taken.
    closing: CancellationToken,
    /// Requests in progress are cut off.
    closed: CancellationToken,
}

/// A server could not start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ListenError {
    /// The address is beyond loopback, and anyone who reaches it could call the server.
    #[error(
        "refusing to listen on {address}, which other machines can reach, without a token: set one, or allow anonymous callers"
    )]
    #[non_exhaustive]
    Unprotected {
        /// The address.
        address: SocketAddr,
    },
    /// A token is empty, or does not fit in a header.
    #[error("the token of `{caller}` must be printable ASCII, not empty, and no other caller's")]
    #[non_exhaustive]
    UnusableToken {
        /// Whose token it is.
        caller: String,
    },
    /// The address is malformed, taken or forbidden.
    #[error("cannot listen on `{address}`: {cause}")]
    #[non_exhaustive]
    Bind {
        /// The address as it was given.
        address: String,
        /// What the system said.
        cause: io::Error,
    },
}

impl Access {
    /// Serves `router` behind these rules, its fallback too, at an address such as `127.0.0.1:8080`.
    /// Port 0 picks a free one.
    ///
    /// # Errors
    /// The address is beyond loopback and no token is set, a token is unusable, or the system refuses.
    pub async fn serve(&self, address: &str, router: Router) -> Result<Server, ListenError> {
        Server::start(self.bind(address).await?, self.guard_all(router))
    }

    /// Binds an address that these rules protect.
    pub(crate) async fn bind(&self, address: &str) -> Result<TcpListener, ListenError> {
        if let Some(caller) = self.unusable_token() {
            let caller = caller.name().unwrap_or_default().to_owned();
            return Err(ListenError::UnusableToken { caller });
        }
        let failed = |cause| ListenError::Bind { address: address.to_owned(), cause };
        let candidates: Vec<_> = lookup_host(address).await.map_err(failed)?.collect();
        match candidates.iter().find(|address| !address.ip().to_canonical().is_loopback()) {
            Some(&address) if !self.may_leave_loopback() => {
                Err(ListenError::Unprotected { address })
            }
            _ => TcpListener::bind(&*candidates).await.map_err(failed),
        }
    }
}

impl Server {
    /// Serves `router` as it is: guard it first.
    pub(crate) fn start(listener: TcpListener, router: Router) -> Result<Self, ListenError> {
        Self::start_reporting(listener, router, Arc::new(|| true))
    }

    pub(crate) fn start_reporting(
        listener: TcpListener,
        router: Router,
        health: Health,
    ) -> Result<Self, ListenError> {
        let failed = |cause| ListenError::Bind { address: "the listener".to_owned(), cause };
        let address = listener.local_addr().map_err(failed)?;
        let closed = CancellationToken::new();
        let phases = Phases { closing: closed.child_token(), closed };
        let router = router.layer(from_fn_with_state((phases.clone(), health), until_shutdown));
        let task = tokio::spawn(connections::serve(listener, router, phases.closing.clone()));
        Ok(Self { address, phases, task, drain: None })
    }

    /// The address that it listens on.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Its root, such as `http://127.0.0.1:8080`, with no slash at the end.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Takes no more requests, gives those in progress five seconds, and then cuts them off.
    ///
    /// An A2A agent first drains its tasks, which can be read and cancelled meanwhile.
    pub async fn shutdown(mut self) {
        if let Some(drain) = self.drain.take() {
            drain.await;
        }
        self.phases.closing.cancel();
        _ = tokio::time::timeout(GRACE, &mut self.task).await;
    }

    /// Serves until the process is interrupted (Ctrl-C, or SIGTERM on Unix), then shuts down.
    /// A second interruption cuts that short.
    pub async fn run_until_interrupted(self) {
        next_interruption().await;
        _ = until(next_interruption(), self.shutdown()).await;
    }
}

/// Never comes if no handler can be set: the signal then ends the process.
async fn next_interruption() {
    match interrupted() {
        Ok(interruption) => interruption.await,
        Err(error) => {
            tracing::warn!(%error, "cannot handle signals, so there will be no orderly shutdown");
            std::future::pending().await
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.phases.closed.cancel();
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").field("address", &self.address).finish_non_exhaustive()
    }
}

/// No route of its own, which would clash with a host's. It tells nothing else, so it needs no token.
async fn or_health(is_healthy: Health, request: Request, next: Next) -> Response {
    let is_probe = request.uri().path() == "/health" && request.method().is_safe();
    match next.run(request).await {
        response if !is_probe || response.status() != StatusCode::NOT_FOUND => response,
        _ if is_healthy() => "ok\n".into_response(),
        _ => (StatusCode::SERVICE_UNAVAILABLE, "unavailable\n").into_response(),
    }
}

/// Ends a request with the server. A stream that a `GET` opened never ends of itself, so it gets no grace.
async fn until_shutdown(
    State((phases, health)): State<(Phases, Health)>,
    request: Request,
    next: Next,
) -> Response {
    let end = if request.method() == Method::GET { phases.closing } else { phases.closed.clone() };
    let Some(response) = phases.closed.run_until_cancelled(or_health(health, request, next)).await
    else {
        return (StatusCode::SERVICE_UNAVAILABLE, "The server is shutting down.").into_response();
    };
    let content_type = response.headers().get(header::CONTENT_TYPE);
    if !content_type.is_some_and(|value| value.as_bytes().starts_with(b"text/event-stream")) {
        return response;
    }
    response
        .map(|body| Body::from_stream(body.into_data_stream().take_until(end.cancelled_owned())))
}
