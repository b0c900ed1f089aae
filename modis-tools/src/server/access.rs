//! Who may call a server.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::hint::black_box;
use std::net::IpAddr;
use std::sync::Arc;

use axum::http::uri::Authority;
use url::Url;

/// The rules that a request must pass.
///
/// By default no token is asked for, so [`serve`](Self::serve) listens on loopback only. A request
/// must name the server as `localhost` or by an IP address, and must not come from another
/// origin's web page.
#[derive(Clone, Default)]
#[must_use]
pub struct Access {
    tokens: Vec<(String, Caller)>,
    hosts: Vec<String>,
    origins: Vec<String>,
    is_anonymous_allowed: bool,
}

/// Who sent a request. The guard puts one in each request's extensions.
#[derive(Clone, Debug, Default)]
pub struct Caller {
    name: Option<Arc<str>>,
    /// Whether other callers may have the same tools, and so the same sign-ins.
    #[cfg_attr(not(feature = "mcp"), allow(dead_code, reason = "only MCP has sign-ins"))]
    pub(crate) has_company: bool,
}

impl PartialEq for Caller {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Caller {}

impl Hash for Caller {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

impl Caller {
    /// A caller that the host's own authentication has identified. Where no token is set, the guard
    /// keeps one that it finds in the request's extensions.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: Some(name.into().into()), has_company: true }
    }

    /// The name that goes with the caller's token. `None` where no token is asked for.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    pub(crate) fn with_company(self, has_company: bool) -> Self {
        Self { has_company, ..self }
    }
}

impl Access {
    /// The default rules.
    pub fn new() -> Self {
        Self::default()
    }

    /// Asks for `Authorization: Bearer <token>`. Each token is a caller of its own, named by its
    /// position: `token-1`, `token-2`. An empty token admits nobody.
    pub fn with_token(self, token: impl Into<String>) -> Self {
        let name = format!("token-{}", self.tokens.len() + 1);
        self.with_caller(name, token)
    }

    /// As [`with_token`](Self::with_token), for a caller with a name. A name may have several tokens.
    pub fn with_caller(mut self, name: impl Into<String>, token: impl Into<String>) -> Self {
        self.tokens.push((token.into().trim().to_owned(), Caller::new(name)));
        self
    }

    /// Accepts a name in the `Host` header: `example.com` on any port, `example.com:8443`, or `*`.
    pub fn allow_host(mut self, host: impl Into<String>) -> Self {
        self.hosts.push(host.into());
        self
    }

    /// Lets the web pages of an origin, such as `https://app.example.com`, call the server and
    /// read its answers.
    pub fn allow_origin(mut self, origin: impl Into<String>) -> Self {
        let origin = origin.into();
        let parsed = Url::parse(&origin).ok().map(|url| url.origin()).filter(url::Origin::is_tuple);
        self.origins.push(parsed.map_or(origin, |origin| origin.ascii_serialization()));
        self
    }

    /// Lets the server listen beyond loopback without a token, as behind a proxy that checks callers.
    pub fn allow_anonymous(self) -> Self {
        Self { is_anonymous_allowed: true, ..self }
    }

    pub(crate) fn needs_token(&self) -> bool {
        !self.tokens.is_empty()
    }

    pub(super) fn may_leave_loopback(&self) -> bool {
        self.needs_token() || self.is_anonymous_allowed
    }

    /// Without tokens, the host's own authentication may name any number.
    pub(crate) fn admits_several(&self) -> bool {
        let Some((_, first)) = self.tokens.first() else { return true };
        self.tokens.iter().any(|(_, other)| other != first)
    }

    /// A caller whose token no request could carry, or which would be taken for another's.
    pub(super) fn unusable_token(&self) -> Option<&Caller> {
        let is_usable = |(token, caller): &&(String, Caller)| {
            token.bytes().all(|byte| byte.is_ascii_graphic() || byte == b' ')
                && self.caller_with(token).as_ref() == Some(caller)
        };
        self.tokens.iter().find(|it| !is_usable(it)).map(|(_, caller)| caller)
    }

    pub(super) fn caller_with(&self, token: &str) -> Option<Caller> {
        let found = self.tokens.iter().find(|(known, _)| is_same_secret(known, token));
        found
            .filter(|_| !token.is_empty())
            .map(|(_, it)| it.clone().with_company(self.admits_several()))
    }

    /// DNS rebinding needs a name that the attacker owns, so any IP address is safe.
    pub(super) fn allows_host(&self, authority: &Authority) -> bool {
        let host = authority.host();
        let is_allowed = |allowed: &String| {
            allowed == "*"
                || [host, authority.as_str()].iter().any(|name| allowed.eq_ignore_ascii_case(name))
        };
        host.eq_ignore_ascii_case("localhost")
            || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
            || self.hosts.iter().any(is_allowed)
    }

    pub(super) fn lists_origin(&self, origin: &str) -> bool {
        self.origins.iter().any(|allowed| allowed.eq_ignore_ascii_case(origin))
    }
}

/// Takes a time that depends on the length of `given` alone.
fn is_same_secret(known: &str, given: &str) -> bool {
    let pairs = given.bytes().zip(known.bytes().cycle());
    let difference = pairs.fold(0, |difference, (a, b)| black_box(difference | (a ^ b)));
    (difference == 0) & (known.len() == given.len())
}

/// Leaves out the tokens.
impl fmt::Debug for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Access")
            .field("tokens", &self.tokens.len())
            .field("hosts", &self.hosts)
            .field("origins", &self.origins)
            .finish_non_exhaustive()
    }
}
