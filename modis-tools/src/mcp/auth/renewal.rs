//! Which token a request carries, and getting a better one without a person.

use std::sync::Arc;

use super::grant::Grant;
use super::provider::Provider;
use super::{Auth, Challenge, Hindrance};
use crate::io::lock;
use crate::mcp::OAuth;

const NO_OAUTH: &str = "it refused the credentials (HTTP 401) and names nowhere to sign in; `headers` must hold a valid key";

impl Auth {
    /// The token to send. A server may need none, so what goes wrong here waits for its refusal.
    pub(in crate::mcp) async fn token(self: &Arc<Self>) -> Option<String> {
        if self.is_for_a_person() && !lock(&self.state).is_loaded {
            let _turn = self.turn.lock().await;
            if !lock(&self.state).is_loaded {
                self.adopt(self.shelf.load().await.unwrap_or_default());
            }
        }
        let grant = self.grant()?;
        if grant.is_due() {
            _ = self.renew(Some(grant.access_token), None).await;
        }
        self.grant().map(|grant| grant.access_token)
    }

    /// A token to try in the place of one that was refused.
    pub(in crate::mcp) async fn answer(
        self: &Arc<Self>,
        challenge: Challenge,
        refused: Option<String>,
        may_renew: bool,
    ) -> Result<String, Hindrance> {
        lock(&self.state).challenge = Some(challenge.clone());
        if may_renew && let Some(token) = self.renew(refused, Some(challenge.clone())).await? {
            return Ok(token);
        }
        let asked = self.grant().map(|grant| grant.client.scopes);
        if let (Some(lacking), Some(asked)) = (&challenge.lacking, asked)
            && lacking.iter().all(|scope| asked.contains(scope))
        {
            let scopes = lacking.join(" ");
            Err(format!(
                "it wants the scopes `{scopes}` (HTTP 403), which signing in did not give"
            ))?;
        }
        if !self.is_for_a_person() {
            return Err("it refused the token that the client credentials gave".to_owned().into());
        }
        // A server that only wants a key in a header has nowhere to sign in.
        match Provider::find(self, &challenge).await?.is_published || self.settings != OAuth::new()
        {
            true => Err(Hindrance::SignedOut),
            false => Err(NO_OAUTH.to_owned().into()),
        }
    }

    /// Runs to its end even if the call does not, since a refresh token may work only once.
    async fn renew(
        self: &Arc<Self>,
        stale: Option<String>,
        challenge: Option<Challenge>,
    ) -> Result<Option<String>, String> {
        let auth = self.clone();
        let renewing = tokio::spawn(async move {
            let _turn = auth.turn.lock().await;
            let token = || {
                auth.grant().map(|grant| grant.access_token).filter(|it| Some(it) != stale.as_ref())
            };
            if token().is_none() {
                match auth.is_for_a_person() {
                    true => auth.refresh(stale.as_deref(), challenge).await?,
                    false => auth.use_client_credentials(challenge).await?,
                }
            }
            Ok(token())
        });
        renewing.await.map_err(|error| error.to_string())?
    }

    /// Another process may have been first, so the store is read again under its lock.
    async fn refresh(
        &self,
        stale: Option<&str>,
        challenge: Option<Challenge>,
    ) -> Result<(), String> {
        if lock(&self.state).is_withheld || self.shelf.load().await?.is_none() {
            self.adopt(None);
            return Ok(());
        }
        let _lock = self.shelf.lock().await?;
        self.adopt(self.shelf.load().await?);
        let Some(grant) = self.grant().filter(|grant| grant.refresh_token.is_some()) else {
            return Ok(());
        };
        let is_refused = challenge.as_ref().is_some_and(|challenge| challenge.lacking.is_none());
        if !(grant.is_due() || is_refused && stale == Some(&grant.access_token)) {
            return Ok(());
        }
        let challenge = challenge.unwrap_or_else(|| grant.challenge());
        let renewed = Provider::find(self, &challenge).await?.refresh(&grant).await?;
        let Some(renewed) = renewed else {
            // The rest is kept, for its scopes and its issuer.
            let spent = Grant { refresh_token: None, renew_at: None, ..grant };
            _ = self.shelf.save(&spent).await;
            self.adopt(Some(spent));
            return Ok(());
        };
        self.adopt(Some(renewed.clone()));
        self.shelf.save(&renewed).await
    }

    /// These tokens are cheap to get again, so they stay in memory.
    async fn use_client_credentials(&self, challenge: Option<Challenge>) -> Result<(), String> {
        let known = self.grant();
        let challenge = challenge.or(known.as_ref().map(Grant::challenge)).unwrap_or_default();
        let provider = Provider::find(self, &challenge).await?;
        self.adopt(Some(provider.grant_to_client(known.as_ref()).await?));
        Ok(())
    }
}
