//! Signing in and out ahead of any call.

use std::sync::Arc;

use tokio::sync::watch;

use super::McpError;
use super::remote::Remote;
use crate::mcp::McpConfig;
use crate::mcp::auth::Auth;
use crate::{Answer, Request};

impl McpConfig {
    /// Has a person sign in to a server, and stores the tokens. No other server is started.
    ///
    /// `ask` gets a request of the kind `authorization`, whose URL the person must open. This
    /// completes as soon as their browser comes back, or after 30 minutes without. Where it cannot
    /// reach this machine, give the address that it ended at as the answer's data.
    ///
    /// # Errors
    /// The server is unknown, cannot be reached or has no OAuth; or the sign-in is refused.
    pub async fn sign_in<F: Future<Output = Answer>>(
        &self,
        server: &str,
        ask: impl FnOnce(Request) -> F,
    ) -> Result<(), McpError> {
        let (remote, auth) = self.protected(server)?;
        // Only a request without a token is told where to sign in.
        auth.withhold_tokens();
        let greeted = remote.link().await;
        remote.shutdown().await;
        let signing_in = async {
            match greeted {
                Err(trouble) if !auth.was_challenged() => Err(trouble.reason),
                greeted if !auth.is_for_a_person() => greeted.map(drop).map_err(|it| it.reason),
                _ => auth.begin_sign_in().await?.see_through(ask).await,
            }
        };
        signing_in.await.map_err(|reason| McpError::new(server, &remote.quote(&reason)))
    }

    /// Removes a server's tokens from the store, and asks their issuer to revoke them. Says whether
    /// there were any.
    ///
    /// # Errors
    /// The server is unknown or has no OAuth, or the store fails.
    pub async fn sign_out(&self, server: &str) -> Result<bool, McpError> {
        let (_, auth) = self.protected(server)?;
        auth.sign_out().await.map_err(|reason| McpError::new(server, &reason))
    }

    fn protected(&self, server: &str) -> Result<(Arc<Remote>, Arc<Auth>), McpError> {
        let config = self.server(server).map_err(|error| McpError(error.to_string()))?;
        let no_oauth = "OAuth is for a server with a `url`, no `Authorization` of its own and no `oauth: false`";
        let reason = if config.is_enabled { no_oauth } else { "it is disabled" };
        let remote = Remote::new(server, config, self, watch::Sender::default());
        let auth = remote.route.auth.clone().ok_or_else(|| McpError::new(server, reason))?;
        Ok((remote, auth))
    }
}
