//! Streamable HTTP. Each caller has an endpoint of its own, so no session id works for another.

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::body::Body;
use axum::extract::{Extension, Request, State};
use axum::http::request::Parts;
use axum::http::{Method, StatusCode};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use futures_util::StreamExt;
use rmcp::model::ProtocolVersion;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};

use super::accept::{self, JsonOnly};
use super::sessions::{MAX_SESSIONS, Sessions};
use super::state::{Account, Handler, Offer};
use super::{Denial, IncomingRequest, MAX_REQUEST_BYTES, protected};
use crate::io::lock;
use crate::server::Caller;

struct CallerServices {
    offer: Arc<Offer>,
    by_caller: Mutex<HashMap<Caller, Arc<CallerService>>>,
}

struct CallerService {
    service: StreamableHttpService<Handler, LocalSessionManager>,
    sessions: Sessions,
    /// Every connection holds a clone.
    account: Arc<Account>,
}

pub(super) fn router<S: Clone + Send + Sync + 'static>(offer: Offer) -> Router<S> {
    let offer = Arc::new(offer);
    let endpoints = CallerServices { offer: offer.clone(), by_caller: Mutex::default() };
    let routes = Router::new().route("/mcp", any(respond)).route("/mcp/", any(respond));
    let routes =
        crate::server::body::bounded(routes.with_state(Arc::new(endpoints)), MAX_REQUEST_BYTES);
    // A request that is refused must not have its body read.
    routes.route_layer(from_fn_with_state(offer, admit))
}

async fn respond(
    State(endpoints): State<Arc<CallerServices>>,
    Extension(caller): Extension<Caller>,
    request: Request,
) -> Response {
    let (head, body) = request.into_parts();
    match endpoints.of(caller) {
        Some(endpoint) => endpoint.respond(head, body).await,
        None => {
            let message = "This server has as many callers as it takes. Try again later.";
            (StatusCode::SERVICE_UNAVAILABLE, message).into_response()
        }
    }
}

/// Asks the host whom the request is from, and leaves the tenant and its caller in it.
async fn admit(State(offer): State<Arc<Offer>>, request: Request, next: Next) -> Response {
    let ((mut head, body), resource) = (request.into_parts(), offer.server.protected.as_ref());
    if let Some(admit) = &offer.server.admit {
        let tenant = match admit(IncomingRequest(head.clone())).await {
            Ok(tenant) => tenant,
            Err(denial) => return protected::refuse(&denial, resource),
        };
        head.extensions.insert(tenant.caller.clone());
        head.extensions.insert(tenant);
    }
    if resource.is_some() && head.extensions.get().and_then(Caller::name).is_none() {
        return protected::refuse(&Denial::Unauthorized, resource);
    }
    next.run(Request::from_parts(head, body)).await
}

/// Requests of 2026-07-28 have no sessions, and name their method in a header. In no older request
/// is that header checked against the body.
fn may_open_session(request: &Parts) -> bool {
    let header = |name: &str| request.headers.get(name).and_then(|value| value.to_str().ok());
    let is_checked = header("mcp-protocol-version")
        .is_some_and(|version| version >= ProtocolVersion::STANDARD_HEADERS.as_str());
    request.method == Method::POST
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
        if by_caller.len() >= self.offer.server.max_callers {
            by_caller.retain(|_, endpoint| !endpoint.is_vacant());
        }
        if by_caller.len() >= self.offer.server.max_callers {
            return None;
        }
        let endpoint = Arc::new(CallerService::new(self.offer.clone(), caller.clone()));
        by_caller.insert(caller, endpoint.clone());
        Some(endpoint)
    }
}

impl CallerService {
    fn new(offer: Arc<Offer>, caller: Caller) -> Self {
        // Host and Origin have been checked by the guard.
        let mut config = StreamableHttpServerConfig::default().disable_allowed_hosts();
        config.max_request_body_bytes = MAX_REQUEST_BYTES;
        config.json_response = true;

        let (account, sessions) = (Arc::new(Account::new(offer, Some(caller))), Sessions::new());
        let shared = Arc::downgrade(&account);
        let connect =
            move || Ok(Handler::new(shared.upgrade().ok_or(io::ErrorKind::NotConnected)?));
        let service = StreamableHttpService::new(connect, sessions.manager.clone(), config);
        Self { service, sessions, account }
    }

    async fn respond(&self, mut head: Parts, body: Body) -> Response {
        let place =
            if may_open_session(&head) { Some(self.sessions.reserve().await) } else { None };
        if let Some(None) = place {
            let message =
                format!("This caller has {MAX_SESSIONS} sessions in use. Close one first.");
            return (StatusCode::TOO_MANY_REQUESTS, message).into_response();
        }
        let in_use = match head.headers.get("mcp-session-id").and_then(|id| id.to_str().ok()) {
            Some(id) => self.sessions.enter(id).await,
            None => None,
        };
        self.account.note_tenant(head.extensions.get());
        accept::widen(&mut head);
        let wants_json = head.extensions.get::<JsonOnly>().is_some();
        let closes_session = head.method == Method::DELETE;

        let request = Request::from_parts(head, body);
        let mut response = self.service.handle(request).await.into_response();
        // The official Python client reports rmcp's 202 as a failure to close.
        if closes_session && response.status() == StatusCode::ACCEPTED {
            *response.status_mut() = StatusCode::OK;
        }
        match (accept::is_stream(&response), in_use) {
            (true, _in_use) if wants_json => accept::result_alone(response).await,
            (true, Some(in_use)) => response.map(|body| {
                Body::from_stream(body.into_data_stream().inspect(move |_| {
                    let _held = &in_use;
                }))
            }),
            _ => response,
        }
    }

    /// Whether the caller would lose nothing if this were dropped.
    fn is_vacant(self: &Arc<Self>) -> bool {
        Arc::strong_count(self) == 1
            && Arc::strong_count(&self.account) == 1
            && self.sessions.is_empty()
            && self.account.sessions.is_empty()
            && self.account.suspended.is_empty()
    }
}

impl Drop for CallerService {
    fn drop(&mut self) {
        self.service.config.cancellation_token.cancel();
    }
}
