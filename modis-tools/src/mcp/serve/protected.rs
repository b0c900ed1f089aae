//! Tells a client that was refused where to sign in (RFC 9728).

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use serde_json::json;
use url::{Position, Url};

use super::Denial;

const WELL_KNOWN: &str = "/.well-known/oauth-protected-resource";

/// What a server publishes so that clients can sign in to it with OAuth.
#[derive(Clone, Debug)]
#[must_use]
pub struct ProtectedResource {
    url: String,
    issuer: String,
    scopes: Vec<String>,
}

impl ProtectedResource {
    /// A server that clients reach at `url`, such as `https://tools.example.com/mcp`, and whose
    /// tokens come from the authorization server `issuer`. A token's audience must be that `url`.
    pub fn new(url: impl Into<String>, issuer: impl Into<String>) -> Self {
        Self { url: url.into(), issuer: issuer.into(), scopes: Vec::new() }
    }

    /// Adds scopes for clients to ask for when they first sign in.
    pub fn with_scopes(mut self, scopes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.scopes.extend(scopes.into_iter().map(Into::into));
        self
    }

    /// Anyone may read these, from any web page.
    pub(super) fn routes<S: Clone + Send + Sync + 'static>(&self) -> Router<S> {
        let mut metadata = json!({
            "resource": self.url,
            "authorization_servers": [self.issuer],
            "bearer_methods_supported": ["header"],
        });
        if !self.scopes.is_empty() {
            metadata["scopes_supported"] = json!(self.scopes);
        }
        let open = [
            (header::ACCESS_CONTROL_ALLOW_ORIGIN, "*"),
            (header::ACCESS_CONTROL_ALLOW_HEADERS, "*"),
        ];
        let reply = (open, Json(metadata));
        let publish = move || std::future::ready(reply.clone());
        let publish = get(publish.clone()).options(publish);
        Router::new()
            .route(WELL_KNOWN, publish.clone())
            .route(&format!("{WELL_KNOWN}/mcp"), publish)
    }

    /// Beside the endpoint, so that it is found where the router is nested too.
    fn metadata_url(&self) -> Option<String> {
        let url = Url::parse(&self.url).ok()?;
        let root = url[..Position::AfterPath].trim_end_matches('/').strip_suffix("/mcp");
        let root = root.filter(|_| url.path().contains("/mcp"));
        Some(format!("{}{WELL_KNOWN}/mcp", root.unwrap_or(&url[..Position::BeforePath])))
    }
}

pub(super) fn refuse(denial: &Denial, resource: Option<&ProtectedResource>) -> Response {
    let (status, advice, error, scopes) = match denial {
        Denial::Unauthorized => {
            let scopes = resource.map(|resource| resource.scopes.join(" "));
            (StatusCode::UNAUTHORIZED, "Send a valid bearer token.", None, scopes)
        }
        Denial::NeedsScopes(scopes) => {
            let error = Some("insufficient_scope".to_owned());
            (StatusCode::FORBIDDEN, "The token lacks a scope.", error, Some(scopes.clone()))
        }
        Denial::Forbidden => {
            return (StatusCode::FORBIDDEN, "This caller may not use this server.").into_response();
        }
        Denial::Unavailable => {
            let advice = "This server cannot check its callers now. Try again later.";
            return (StatusCode::SERVICE_UNAVAILABLE, advice).into_response();
        }
    };
    let metadata = resource.and_then(ProtectedResource::metadata_url);
    let fields = [("error", error), ("scope", scopes), ("resource_metadata", metadata)];
    let fields = fields.into_iter().filter_map(|(name, value)| {
        Some(format!(" {name}={}", json!(value.filter(|value| !value.is_empty())?)))
    });
    let challenge = HeaderValue::try_from(format!("Bearer{}", Vec::from_iter(fields).join(",")));
    let challenge = challenge.unwrap_or(HeaderValue::from_static("Bearer"));
    (status, [(header::WWW_AUTHENTICATE, challenge)], advice).into_response()
}
