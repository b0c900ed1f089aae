//! Whom an HTTP request is from, and what it may use.

use std::any::TypeId;
use std::fmt;
use std::sync::Arc;

use axum::http::request::Parts;
use futures_util::future::BoxFuture;

use crate::server::{Caller, guard};
use crate::{Session, ToolRegistry};

pub(super) type Admit =
    Arc<dyn Fn(IncomingRequest) -> BoxFuture<'static, Result<Tenant, Denial>> + Send + Sync>;
type Insert = Arc<dyn Fn(&Session) + Send + Sync>;

/// The head of a request, for the function given to [`with_tenants`](super::McpServer::with_tenants).
pub struct IncomingRequest(pub(super) Parts);

impl IncomingRequest {
    /// The token in `Authorization: Bearer`.
    pub fn bearer_token(&self) -> Option<&str> {
        guard::bearer_token(&self.0.headers)
    }

    /// A header's value, whatever the case of its name.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.0.headers.get(name)?.to_str().ok()
    }

    /// The text after `?` in its address.
    pub fn query(&self) -> Option<&str> {
        self.0.uri.query()
    }

    /// What a layer before this one has added to the request. [`Access`](crate::server::Access)
    /// adds the [`Caller`] whose token it knows.
    pub fn extension<T: Send + Sync + 'static>(&self) -> Option<&T> {
        self.0.extensions.get()
    }
}

/// Leaves out all that may hold a token.
impl fmt::Debug for IncomingRequest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("IncomingRequest").finish_non_exhaustive()
    }
}

/// Whom a request is from, with the values and tools that it gets.
#[derive(Clone)]
#[must_use]
pub struct Tenant {
    pub(super) caller: Caller,
    pub(super) registry: Option<ToolRegistry>,
    values: Vec<(TypeId, Insert)>,
}

/// The types of the values that a session has had from its tenant.
struct Furnished(Vec<TypeId>);

impl Tenant {
    /// The [`Caller`] of this name. Its sessions, handles and limits are its own.
    pub fn new(caller: impl Into<String>) -> Self {
        Self { caller: Caller::new(caller), registry: None, values: Vec::new() }
    }

    /// Sets the tools that the request sees, with their hooks. The default is the server's.
    pub fn with_registry(self, registry: ToolRegistry) -> Self {
        Self { registry: Some(registry), caller: self.caller.with_company(false), ..self }
    }

    /// Gives the request's session a [value](Session::insert). If a later request of that session
    /// has no value of this type, the session starts afresh, so a right that was withdrawn is gone.
    pub fn with_value<T: Clone + Send + Sync + 'static>(mut self, value: T) -> Self {
        let insert = move |session: &Session| session.insert(value.clone());
        self.values.push((TypeId::of::<T>(), Arc::new(insert)));
        self
    }

    /// Gives a session these values, unless it holds one that this tenant lacks.
    pub(super) fn furnish(&self, session: &Session) -> bool {
        let types: Vec<_> = self.values.iter().map(|(kind, _)| *kind).collect();
        let held = session.value::<Furnished>();
        if held.is_some_and(|held| held.0.iter().any(|kind| !types.contains(kind))) {
            return false;
        }
        self.values.iter().for_each(|(_, insert)| insert(session));
        session.insert(Furnished(types));
        true
    }
}

impl fmt::Debug for Tenant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tenant").field("caller", &self.caller).finish_non_exhaustive()
    }
}

/// Why a request has no [`Tenant`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Denial {
    /// It has no token, or one that is not valid for this server: HTTP 401.
    Unauthorized,
    /// Its token lacks these scopes, given with spaces between them: HTTP 403, after which a client
    /// signs in again.
    NeedsScopes(String),
    /// Its caller may not use this server: HTTP 403.
    Forbidden,
    /// The check could not be made: HTTP 503.
    Unavailable,
}
