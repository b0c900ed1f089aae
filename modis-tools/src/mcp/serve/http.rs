//! Streamable HTTP. Each caller has an endpoint of its own, so no session id works for another.

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::Router;
use axum::extract::{Extension, Request, State};
use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use rmcp::model::ProtocolVersion;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};

use super::state::{Handler, Offer, SESSION_LIFETIME, Tenant};
use crate::io::lock;
use crate::server::Caller;

/// As on stdio. The registry's own limit on arguments is lower, and the model is told of that one.
const MAX_REQUEST_BYTES: usize = 16 << 20;
/// The most sessions of the older revisions that one caller may have open.
const MAX_SESSIONS: usize = 1024;
/// How long such a session keeps a reply for a client that reconnects, which is told to after 3 s.
const REPLY_LIFETIME: Duration = Duration::from_secs(5);

struct CallerServices {
    offer: Arc<Offer>,
    by_caller: Mutex<HashMap<Caller, Arc<CallerService>>>,
}

struct CallerService {
    service: StreamableHttpService<Handler, LocalSessionManager>,
    sessions: Arc<LocalSessionManager>,
    /// Every connection holds a clone.
    tenant: Arc<Tenant>,
    /// Every request that may be about to open a session holds a clone.
    opening: Arc<()>,
}

pub(super) fn router<S: Clone + Send + Sync + 'static>(offer: Offer) -> Router<S> {
    let endpoints = CallerServices { offer: Arc::new(offer), by_caller: Mutex::default() };
    let router = Router::new().route("/mcp", any(respond)).with_state(Arc::new(endpoints));
    crate::server::body::bounded(router, MAX_REQUEST_BYTES)
}

async fn respond(
    State(endpoints): State<Arc<CallerServices>>,
    Extension(caller): Extension<Caller>,
    request: Request,
) -> Response {
    let Some(endpoint) = endpoints.of(caller) else {
        let message = "This server has as many callers as it takes. Try again later.";
        return (StatusCode::SERVICE_UNAVAILABLE, message).into_response();
    };
    let opening = may_open_session(&request).then(|| endpoint.opening.clone());
    if opening.is_some() && endpoint.is_overfull().await {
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

/// Requests of 2026-07-28 have no sessions, and name their method in a header. In no older request
/// is that header checked against the body.
fn may_open_session(request: &Request) -> bool {
    let header = |name: &str| request.headers().get(name).and_then(|value| value.to_str().ok());
    let is_checked = header("mcp-protocol-version")
        .is_some_and(|version| version >= ProtocolVersion::STANDARD_HEADERS.as_str());
    request.method() == Method::POST
        && header("mcp-session-id").is_none()
        && !(is_checked && header("mcp-method").is_some_and(|method| method != "initialize"))
}

impl CallerServices {
    /// The caller's endpoint, unless it needs a new one and there is no room.
    fn of(&self, caller: Caller) -> Option<Arc<CallerService>> {
        let mut by_caller = lock(&self.by_caller);
        if let Some(endpoint) = by_caller.get(&caller) {
            return Some(endpoint.clone());
        }
        if by_caller.len() >= self.offer.max_callers {
            by_caller.retain(|_, endpoint| !endpoint.is_vacant());
        }
        if by_caller.len() >= self.offer.max_callers {
            return None;
        }
        let endpoint = Arc::new(CallerService::new(self.offer.clone(), caller.clone()));
        by_caller.insert(caller, endpoint.clone());
        Some(endpoint)
    }
}

impl CallerService {
    fn new(offer: Arc<Offer>, caller: Caller) -> Self {
        let mut sessions = LocalSessionManager::default();
        sessions.session_config.keep_alive = Some(SESSION_LIFETIME);
        sessions.session_config.completed_cache_ttl = REPLY_LIFETIME;
        let sessions = Arc::new(sessions);

        // Host and Origin have been checked by the guard.
        let mut config = StreamableHttpServerConfig::default().disable_allowed_hosts();
        config.max_request_body_bytes = MAX_REQUEST_BYTES;
        config.json_response = true;

        let tenant = Arc::new(Tenant::new(offer, Some(caller)));
        let shared = Arc::downgrade(&tenant);
        let connect =
            move || Ok(Handler::new(shared.upgrade().ok_or(io::ErrorKind::NotConnected)?));
        let service = StreamableHttpService::new(connect, sessions.clone(), config);
        Self { service, sessions, tenant, opening: Arc::default() }
    }

    /// Whether the caller would lose nothing if this were dropped.
    fn is_vacant(self: &Arc<Self>) -> bool {
        Arc::strong_count(self) == 1
            && Arc::strong_count(&self.tenant) == 1
            && self.sessions.sessions.try_read().is_ok_and(|sessions| sessions.is_empty())
            && self.tenant.sessions.is_empty()
            && self.tenant.suspended.is_empty()
    }

    /// Counts the sessions that are being opened too, so that a burst cannot pass the limit.
    async fn is_overfull(&self) -> bool {
        let open = self.sessions.sessions.read().await;
        open.len() + Arc::strong_count(&self.opening) - 1 > MAX_SESSIONS
    }
}

impl Drop for CallerService {
    fn drop(&mut self) {
        self.service.config.cancellation_token.cancel();
    }
}
