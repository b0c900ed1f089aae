//! How to sign in to a server.

use std::fmt;

/// The OAuth settings of a server over HTTP. Most servers need none: by default this client
/// registers itself, and asks for the scopes that the server names.
#[derive(Clone, Default, PartialEq, Eq)]
#[must_use]
pub struct OAuth {
    pub(in crate::mcp) client_id: Option<String>,
    pub(in crate::mcp) client_secret: Option<String>,
    pub(in crate::mcp) client_metadata_url: Option<String>,
    pub(in crate::mcp) scopes: Vec<String>,
    pub(in crate::mcp) redirect_uri: Option<String>,
    pub(in crate::mcp) metadata_url: Option<String>,
    pub(in crate::mcp) is_unattended: bool,
}

impl OAuth {
    /// A person signs in.
    pub fn new() -> Self {
        Self::default()
    }

    /// The host signs in as itself, and nobody is asked. Its tokens stay in memory.
    pub fn client_credentials(id: impl Into<String>, secret: impl Into<String>) -> Self {
        Self { is_unattended: true, ..Self::new().with_client_id(id).with_client_secret(secret) }
    }

    /// Sets a client that has been registered with the server's authorization server.
    pub fn with_client_id(self, id: impl Into<String>) -> Self {
        Self { client_id: Some(id.into()), ..self }
    }

    /// Sets that client's secret.
    pub fn with_client_secret(self, secret: impl Into<String>) -> Self {
        Self { client_secret: Some(secret.into()), ..self }
    }

    /// Sets the HTTPS address of the host's client ID metadata document, which takes the place of
    /// registering where an authorization server reads those.
    pub fn with_client_metadata_url(self, url: impl Into<String>) -> Self {
        Self { client_metadata_url: Some(url.into()), ..self }
    }

    /// Adds scopes to ask for, in the place of those that the server names at first.
    pub fn with_scopes(mut self, scopes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.scopes.extend(scopes.into_iter().map(Into::into));
        self
    }

    /// Sets where the browser is sent afterwards. The default is a free port on loopback.
    ///
    /// This client listens at an `http` address on loopback. Any other is the host's own page, and
    /// the host gives the address that the browser came to as the data of its [`Answer`](crate::Answer).
    pub fn with_redirect_uri(self, uri: impl Into<String>) -> Self {
        Self { redirect_uri: Some(uri.into()), ..self }
    }

    /// Sets the address of the authorization server's metadata, for a server that does not name it.
    pub fn with_metadata_url(self, url: impl Into<String>) -> Self {
        Self { metadata_url: Some(url.into()), ..self }
    }

    pub(super) fn fault(&self) -> Option<&'static str> {
        match (&self.client_id, &self.client_secret) {
            (None, Some(_)) => Some("`oauth` has a `clientSecret`, but no `clientId`"),
            (_, None) if self.is_unattended => {
                Some("client credentials need a `clientId` and a `clientSecret` in `oauth`")
            }
            _ => None,
        }
    }
}

/// Leaves out the secret.
impl fmt::Debug for OAuth {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown = f.debug_struct("OAuth");
        shown
            .field("client_id", &self.client_id)
            .field("scopes", &self.scopes)
            .finish_non_exhaustive()
    }
}
