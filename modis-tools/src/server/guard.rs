//! The middleware that applies [`Access`] to each request: Host, then Origin, then the token.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};

use super::{Access, Caller};

impl Access {
    /// Puts these rules before the routes that `router` has now.
    ///
    /// A wrong Host or Origin gets 403, and a missing or wrong token 401. The address is the
    /// host's own choice: set a token if it is beyond loopback. The router's fallback is not guarded,
    /// so that the router can be merged with others.
    ///
    /// # Panics
    /// The router has no routes.
    pub fn guard<S: Clone + Send + Sync + 'static>(&self, router: Router<S>) -> Router<S> {
        router.route_layer(from_fn_with_state(Arc::new(self.clone()), check))
    }

    /// Puts these rules before a whole server, its fallback too.
    pub(super) fn guard_all(&self, router: Router) -> Router {
        router.layer(from_fn_with_state(Arc::new(self.clone()), check))
    }
}

async fn check(State(access): State<Arc<Access>>, request: Request, next: Next) -> Response {
    let Some(host) = host_of(&request).filter(|host| access.allows_host(host)) else {
        return forbidden("This server does not answer to that Host. Its owner can allow it.");
    };
    match request.headers().get(header::ORIGIN).cloned() {
        None => authenticated(&access, request, next).await,
        Some(origin) if is_own(&origin, &host) => authenticated(&access, request, next).await,
        Some(origin) if origin.to_str().is_ok_and(|origin| access.lists_origin(origin)) => {
            let response = match request.method() == Method::OPTIONS {
                true => preflight(&request),
                false => authenticated(&access, request, next).await,
            };
            shared_with(origin, response)
        }
        Some(_) => forbidden("This server does not answer that Origin. Its owner can allow it."),
    }
}

/// HTTP/2 has the host in the URI, and no header.
fn host_of(request: &Request) -> Option<Authority> {
    let host = match request.headers().get(header::HOST) {
        Some(host) => Authority::try_from(host.as_bytes()).ok(),
        None => request.uri().authority().cloned(),
    };
    host.filter(|host| !host.as_str().contains('@'))
}

fn is_own(origin: &HeaderValue, host: &Authority) -> bool {
    let origin = origin.to_str().unwrap_or_default();
    let authority = origin.strip_prefix("http://").or(origin.strip_prefix("https://"));
    authority.is_some_and(|authority| authority.eq_ignore_ascii_case(host.as_str()))
}

async fn authenticated(access: &Access, mut request: Request, next: Next) -> Response {
    let caller = match access.needs_token() {
        true => bearer_token(request.headers()).and_then(|token| access.caller_with(token)),
        false => Some(request.extensions().get::<Caller>().cloned().unwrap_or_default()),
    };
    let Some(caller) = caller else {
        let challenge = [(header::WWW_AUTHENTICATE, "Bearer")];
        let advice = "Send `Authorization: Bearer <token>` with a token that this server knows.";
        return (StatusCode::UNAUTHORIZED, challenge, advice).into_response();
    };
    request.extensions_mut().insert(caller);
    next.run(request).await
}

pub(crate) fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    Some(token.trim()).filter(|token| scheme.eq_ignore_ascii_case("bearer") && !token.is_empty())
}

/// A browser asks first, without credentials, whether it may send a request.
fn preflight(request: &Request) -> Response {
    let methods = [(header::ACCESS_CONTROL_ALLOW_METHODS, "GET, POST, DELETE")];
    let mut response = (StatusCode::NO_CONTENT, methods).into_response();
    if let Some(names) = request.headers().get(header::ACCESS_CONTROL_REQUEST_HEADERS) {
        response.headers_mut().insert(header::ACCESS_CONTROL_ALLOW_HEADERS, names.clone());
    }
    response
}

fn shared_with(origin: HeaderValue, mut response: Response) -> Response {
    let headers = response.headers_mut();
    headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
    headers.insert(header::ACCESS_CONTROL_EXPOSE_HEADERS, HeaderValue::from_static("*"));
    headers.append(header::VARY, HeaderValue::from_static("Origin"));
    response
}

fn forbidden(reason: &'static str) -> Response {
    (StatusCode::FORBIDDEN, reason).into_response()
}
