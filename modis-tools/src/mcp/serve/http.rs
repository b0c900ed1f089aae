//! Streamable HTTP. Each caller has an endpoint of its own, so no session id works for another.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::extract::{Extension, Request, State};
use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};

use super::handler::{Handler, Offer, SESSION_LIFETIME, Tenant};
use crate::server::Caller;
use crate::session::lock;

/// As on stdio. The registry's own limit on arguments is lower, and the model is told of that one.
const MAX_REQUEST_BYTES: usize = 16 << 20;
/// The most sessions of the older revisions that one caller may have open.
const MAX_SESSIONS: usize = 1024;

struct Endpoints {
    offer: Arc<Offer>,
    by_caller: Mutex<HashMap<Caller, Arc<Endpoint>>>,
}

struct Endpoint {
    service: StreamableHttpService<Handler, LocalSessionManager>,
    sessions: Arc<LocalSessionManager>,
}

pub(super) fn router<S: Clone + Send + Sync + 'static>(offer: Offer) -> Router<S> {
    let endpoints = Endpoints { offer: Arc::new(offer), by_caller: Mutex::default() };
    Router::new().route("/mcp", any(respond)).with_state(Arc::new(endpoints))
}

async fn respond(
    State(endpoints): State<Arc<Endpoints>>,
    Extension(caller): Extension<Caller>,
    request: Request,
) -> Response {
    let open = || Arc::new(Endpoint::new(endpoints.offer.clone(), caller.clone()));
    let endpoint = lock(&endpoints.by_caller).entry(caller.clone()).or_insert_with(open).clone();
    if may_open_session(&request) && endpoint.sessions.sessions.read().await.len() >= MAX_SESSIONS {
        let message = format!("This caller has {MAX_SESSIONS} open sessions. Close one first.");
        return (StatusCode::TOO_MANY_REQUESTS, message).into_response();
    }
    let closes_session = request.method() == Method::DELETE;
    let mut response = endpoint.service.handle(request).await.into_response();
    // The official Python client reports rmcp's 202 as a failure to close.
    if closes_session && response.status() == StatusCode::ACCEPTED {
        *response.status_mut() = StatusCode::OK;
    }
    response
}

/// Requests of 2026-07-28 name their method in a header, and have no sessions.
fn may_open_session(request: &Request) -> bool {
    let headers = request.headers();
    request.method() == Method::POST
        && !headers.contains_key("mcp-session-id")
        && headers.get("mcp-method").is_none_or(|method| method == "initialize")
}

impl Endpoint {
    fn new(offer: Arc<Offer>, caller: Caller) -> Self {
        let mut sessions = LocalSessionManager::default();
        sessions.session_config.keep_alive = Some(SESSION_LIFETIME);
        let sessions = Arc::new(sessions);

        // Host and Origin have been checked by the guard.
        let mut config = StreamableHttpServerConfig::default().disable_allowed_hosts();
        config.max_request_body_bytes = MAX_REQUEST_BYTES;
        config.json_response = true;

        let tenant = Arc::new(Tenant::new(offer, Some(caller)));
        let connect = move || Ok(Handler::new(tenant.clone()));
        Self { service: StreamableHttpService::new(connect, sessions.clone(), config), sessions }
    }
}

impl Drop for Endpoint {
    fn drop(&mut self) {
        self.service.config.cancellation_token.cancel();
    }
}
