//! The authorization server that a server names, through rmcp's manager.

use std::sync::Arc;

use axum::http::Request;
use rmcp::transport::auth::{
    AuthError, AuthorizationManager, AuthorizationMetadata, ClientCredentialsConfig,
    CredentialStore, InMemoryCredentialStore, InMemoryStateStore, OAuthClientConfig,
    OAuthTokenResponse, StateStore, StoredCredentials,
};
use serde_json::json;
use url::Url;
use url::form_urlencoded::Serializer;

use super::fetch::Fetcher;
use super::grant::{Application, Begun, Grant, VERSION, now};
use super::{Auth, Challenge};
use crate::io::text::message_with_causes;
use crate::mcp::OAuth;

/// How many seconds before its end a token is renewed.
const MARGIN: u64 = 30;

pub(super) struct Provider {
    manager: AuthorizationManager,
    metadata: AuthorizationMetadata,
    /// False where its endpoints are only the defaults of 2025-03-26.
    pub(super) is_published: bool,
    fetcher: Arc<Fetcher>,
    server: Url,
    settings: OAuth,
    challenge: Challenge,
}

fn failed(error: AuthError) -> String {
    format!("signing in failed: {}", message_with_causes(&error))
}

impl Provider {
    pub(super) async fn find(auth: &Auth, challenge: &Challenge) -> Result<Self, String> {
        let (server, settings) = (auth.url.clone(), auth.settings.clone());
        let fetcher = Arc::new(Fetcher::new(&server).await);
        let manager =
            AuthorizationManager::new_with_oauth_http_client(server.clone(), fetcher.clone());
        let mut manager = manager.await.map_err(failed)?;
        let found =
            Box::pin(manager.resolve_metadata_from_challenge(challenge.header.as_deref())).await;
        let (metadata, is_published) = match &settings.metadata_url {
            Some(url) => (metadata_at(url).await?, true),
            None => found.map(|it| (it.metadata, it.source.is_discovered())).map_err(failed)?,
        };
        manager.set_metadata(metadata.clone());
        let challenge = challenge.clone();
        Ok(Self { manager, metadata, is_published, fetcher, server, settings, challenge })
    }

    fn issuer(&self) -> &String {
        self.metadata.issuer.as_ref().unwrap_or(&self.metadata.token_endpoint)
    }

    /// The host's client was registered with one issuer, and no other may learn its secret.
    fn check_issuer(&self, known: Option<&Grant>) -> Result<(), String> {
        match known
            .filter(|known| self.settings.client_id.is_some() && known.issuer != *self.issuer())
        {
            None => Ok(()),
            Some(known) => Err(format!(
                "it now names the authorization server {}, but its `clientId` was used with {}; if that is right, sign out first",
                self.issuer(),
                known.issuer
            )),
        }
    }

    /// The host's choice or else the server's, and all that it has wanted since.
    async fn scopes(&self, known: Option<&Grant>) -> Vec<String> {
        let mut scopes = self.settings.scopes.clone();
        if scopes.is_empty() {
            scopes = self.manager.select_initial_scopes(&[]).await;
        }
        let earlier = known
            .filter(|it| it.issuer == *self.issuer())
            .into_iter()
            .flat_map(|it| &it.client.scopes);
        for scope in earlier.chain(self.challenge.lacking.iter().flatten()) {
            if !scopes.contains(scope) {
                scopes.push(scope.clone());
            }
        }
        scopes
    }

    fn configure(&mut self, known: &Application, redirect: &str) -> Result<(), String> {
        let kind = if redirect.starts_with("https:") { "web" } else { "native" };
        let mut client =
            OAuthClientConfig::new(&known.client_id, redirect).with_application_type(kind);
        client.client_secret = known.client_secret.clone().or(self.settings.client_secret.clone());
        self.manager.configure_client(client).map_err(failed)
    }

    /// The page where a person signs in, which then sends their browser to `redirect`.
    pub(super) async fn apply(
        &mut self,
        redirect: &str,
        known: Option<&Grant>,
    ) -> Result<(Url, Begun), String> {
        self.check_issuer(known)?;
        if self.is_published && self.metadata.code_challenge_methods_supported.is_none() {
            return Err("its authorization server does not say that it supports PKCE".to_owned());
        }
        let scopes = self.scopes(known).await;
        let wanted: Vec<_> = scopes.iter().map(String::as_str).collect();
        let takes_documents =
            self.metadata.additional_fields.get("client_id_metadata_document_supported");
        let document = self.settings.client_metadata_url.clone();
        let document = document.filter(|_| takes_documents == Some(&json!(true)));
        let client_id = self.settings.client_id.clone().or(document).unwrap_or_default();
        let mut application =
            Application { client_id, client_secret: None, scopes: scopes.clone() };
        self.configure(&application, redirect)?;
        if application.client_id.is_empty() {
            let client =
                self.manager.register_client(env!("CARGO_PKG_NAME"), redirect, &wanted).await;
            let client = client.map_err(|error| match self.is_published {
                true => failed(error) + ". A client of your own goes in `oauth.clientId`",
                false => "it names nowhere to sign in with OAuth".to_owned(),
            })?;
            application.client_id = client.client_id;
            application.client_secret = client.client_secret;
        }
        let proofs = InMemoryStateStore::default();
        self.manager.set_state_store(proofs.clone());
        let page = self.manager.get_authorization_url(&wanted).await.map_err(failed)?;
        // The host will open it, and another scheme could start a program.
        let page = Url::parse(&page).ok().filter(|page| self.fetcher.is_secure_enough(page));
        let page = page.ok_or("its page for signing in is not HTTPS")?;
        let state = parameter(page.query().unwrap_or_default(), "state").unwrap_or_default();
        let proof = proofs.load(&state).await.map_err(failed)?.ok_or("its page has no state")?;
        let (issuer, challenge) = (self.issuer().clone(), self.challenge.header.clone());
        Ok((page, Begun { issuer, application, redirect: redirect.to_owned(), challenge, proof }))
    }

    /// Finishes a sign-in that another process began.
    pub(super) async fn take_over(mut self, query: &str, begun: Begun) -> Result<Grant, String> {
        let Begun { issuer, application, redirect, proof, .. } = begun;
        if issuer != *self.issuer() {
            return Err("it has changed its authorization server since the sign-in began".into());
        }
        self.configure(&application, &redirect)?;
        let proofs = InMemoryStateStore::default();
        proofs.save(&proof.csrf_token.clone(), proof).await.map_err(failed)?;
        self.manager.set_state_store(proofs);
        self.redeem(query, application).await
    }

    /// Trades the query with which the browser came back for tokens.
    pub(super) async fn redeem(
        &self,
        query: &str,
        application: Application,
    ) -> Result<Grant, String> {
        let field = |name| parameter(query, name);
        let (state, issuer) = (field("state").unwrap_or_default(), field("iss"));
        let Some(code) = field("code") else {
            let is_its_own = issuer.is_none_or(|issuer| issuer == *self.issuer());
            let said = ["error", "error_description"].into_iter().filter_map(field);
            let said = said.filter(|_| is_its_own).map(|more| format!(": {more}"));
            return Err(format!("signing in was refused{}", String::from_iter(said)));
        };
        let tokens =
            self.manager.exchange_code_for_token_with_issuer(&code, &state, issuer.as_deref());
        Ok(self.grant(&tokens.await.map_err(failed)?, application))
    }

    /// None if the issuer will not renew it, or the server has moved to another.
    pub(super) async fn refresh(mut self, old: &Grant) -> Result<Option<Grant>, String> {
        if old.issuer != *self.issuer() {
            return match self.is_published {
                true => Ok(None),
                false => Err("its authorization server cannot be found now".to_owned()),
            };
        }
        let server = self.server.to_string();
        self.configure(&old.client, &server)?;
        let tokens = json!({"token_type": "bearer", "access_token": old.access_token, "refresh_token": old.refresh_token});
        let tokens = serde_json::from_value(tokens).ok();
        let held = StoredCredentials::new(old.client.client_id.clone(), tokens, Vec::new(), None);
        let memory = InMemoryCredentialStore::new();
        memory.save(held.with_issuer(Some(old.issuer.clone()))).await.map_err(failed)?;
        self.manager.set_credential_store(memory);
        // An issuer may forget the clients that registered themselves.
        let is_forgotten = |reason: &str| {
            self.settings.client_id.is_none()
                && ["invalid_client", "unauthorized_client"].iter().any(|it| reason.contains(it))
        };
        match self.manager.refresh_token().await {
            Ok(tokens) => Ok(Some(self.grant(&tokens, old.client.clone()))),
            Err(AuthError::TokenRefreshRejected(_) | AuthError::AuthorizationRequired) => Ok(None),
            Err(AuthError::TokenRefreshFailed(reason)) if is_forgotten(&reason) => Ok(None),
            Err(error) => Err(failed(error)),
        }
    }

    pub(super) async fn grant_to_client(mut self, known: Option<&Grant>) -> Result<Grant, String> {
        self.check_issuer(known)?;
        let mut scopes = self.scopes(known).await;
        scopes.retain(|scope| scope != "offline_access");
        let client_id = self.settings.client_id.clone().unwrap_or_default();
        let client = ClientCredentialsConfig::ClientSecret {
            client_id: client_id.clone(),
            client_secret: self.settings.client_secret.clone().unwrap_or_default(),
            scopes: scopes.clone(),
            resource: Some(self.server.to_string()),
        };
        self.manager.configure_client_credentials(&client).map_err(failed)?;
        let tokens = self.manager.exchange_client_credentials(&client).await.map_err(failed)?;
        Ok(self.grant(&tokens, Application { client_id, client_secret: None, scopes }))
    }

    /// Not every issuer can, and the tokens have been removed either way.
    pub(super) async fn revoke(&self, grant: &Grant) {
        let endpoint = self.metadata.additional_fields.get("revocation_endpoint");
        let Some(endpoint) =
            endpoint.and_then(|it| it.as_str()).filter(|_| grant.issuer == *self.issuer())
        else {
            return;
        };
        let Application { client_id, client_secret, .. } = &grant.client;
        let secret = client_secret.as_ref().or(self.settings.client_secret.as_ref());
        for token in grant.refresh_token.iter().chain([&grant.access_token]) {
            // The Python SDK wants the secret's field even where there is none.
            let secret = secret.map_or("", String::as_str);
            let fields = [("token", &**token), ("client_id", client_id), ("client_secret", secret)];
            let form = Serializer::new(String::new()).extend_pairs(fields).finish();
            let request =
                Request::post(endpoint).header("content-type", "application/x-www-form-urlencoded");
            if let Ok(request) = request.body(form.into_bytes()) {
                _ = self.fetcher.fetch(request).await;
            }
        }
    }

    fn grant(&self, tokens: &OAuthTokenResponse, client: Application) -> Grant {
        let tokens = json!(tokens);
        let text = |key: &str| tokens[key].as_str().map(str::to_owned);
        let renew_at = |lifetime: u64| now().saturating_add(lifetime - MARGIN.min(lifetime / 2));
        Grant {
            version: VERSION,
            issuer: self.issuer().clone(),
            client,
            access_token: text("access_token").unwrap_or_default(),
            refresh_token: text("refresh_token"),
            renew_at: tokens["expires_in"].as_u64().filter(|lifetime| *lifetime > 0).map(renew_at),
            challenge: self.challenge.header.clone(),
        }
    }
}

pub(super) fn parameter(query: &str, name: &str) -> Option<String> {
    url::form_urlencoded::parse(query.as_bytes())
        .find(|(key, _)| key == name)
        .map(|(_, it)| it.into())
}

/// The host has named this address itself, so it may be on any network.
async fn metadata_at(url: &str) -> Result<AuthorizationMetadata, String> {
    let reading = async {
        let fetcher = Fetcher::new(&Url::parse(url)?).await;
        let reply = fetcher.fetch(Request::get(url).body(Vec::new())?).await?;
        Ok::<_, Box<dyn std::error::Error + Send + Sync>>(serde_json::from_slice(reply.body())?)
    };
    reading.await.map_err(|error| format!("its `authServerMetadataUrl` cannot be read: {error}"))
}
