//! What signing in gives, and its place in a store.

use std::io;
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use rmcp::transport::auth::StoredAuthorizationState;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use super::{Challenge, Store};
use crate::io::digest::sha256_hex;
use crate::io::text::first_chars;
use crate::mcp::ANSWER_WAIT;

pub(super) const VERSION: u32 = 1;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Grant {
    pub(super) version: u32,
    /// Nothing of this grant is sent to any other.
    pub(super) issuer: String,
    #[serde(flatten)]
    pub(super) client: Application,
    pub(super) access_token: String,
    pub(super) refresh_token: Option<String>,
    /// In seconds since 1970, a little before the access token expires.
    pub(super) renew_at: Option<u64>,
    /// The server's `WWW-Authenticate`, which leads to the issuer.
    pub(super) challenge: Option<String>,
}

/// What was asked for, by whom.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Application {
    pub(super) client_id: String,
    /// Only one that came with a registration. The host's own stays in its config.
    pub(super) client_secret: Option<String>,
    pub(super) scopes: Vec<String>,
}

/// A sign-in that waits for its browser, with all that another process needs to finish it.
#[derive(Serialize, Deserialize)]
pub(super) struct Begun {
    pub(super) issuer: String,
    pub(super) application: Application,
    pub(super) redirect: String,
    pub(super) challenge: Option<String>,
    pub(super) proof: StoredAuthorizationState,
}

pub(super) fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs()
}

impl Grant {
    pub(super) fn is_due(&self) -> bool {
        self.renew_at.is_some_and(|time| time <= now())
    }

    pub(super) fn challenge(&self) -> Challenge {
        Challenge { header: self.challenge.clone(), lacking: None }
    }

    pub(super) fn secrets(&self) -> impl Iterator<Item = &String> {
        self.refresh_token.iter().chain([&self.access_token]).chain(&self.client.client_secret)
    }
}

/// One server's entry in a store. Its key comes from the whole address and not from the name, so
/// a config that gives the name to another server gets no token.
pub(super) struct Shelf {
    store: Arc<dyn Store>,
    key: String,
}

impl Shelf {
    pub(super) fn new(store: Arc<dyn Store>, url: &Url, client_id: Option<&str>) -> Self {
        let digest = sha256_hex(format!("{url} {}", client_id.unwrap_or_default()).as_bytes());
        let host =
            url.host_str().unwrap_or_default().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        Self { store, key: format!("{}-{}", first_chars(&host, 64), &digest[..32]) }
    }

    /// An entry that is damaged is as good as none, and signing in replaces it.
    pub(super) async fn load(&self) -> Result<Option<Grant>, String> {
        let text = self.store.load(&self.key).await.map_err(failed)?.unwrap_or_default();
        let entry: Value =
            serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default();
        match entry["version"].as_u64().filter(|version| *version > VERSION.into()) {
            Some(version) => Err(format!(
                "its tokens are stored in format {version}, and this release reads format {VERSION}"
            )),
            None => Ok(serde_json::from_value(entry).ok()),
        }
    }

    pub(super) async fn save(&self, grant: &Grant) -> Result<(), String> {
        self.store.save(&self.key, &serde_json::json!(grant).to_string()).await.map_err(failed)
    }

    pub(super) async fn remove(&self) -> Result<(), String> {
        self.store.remove(&self.key).await.map_err(failed)
    }

    /// Sets or clears the newest sign-in that has begun. Only another process would miss it.
    pub(super) async fn set_begun(&self, begun: Option<&Begun>) {
        let key = self.begun_key();
        _ = match begun.map(|begun| serde_json::json!(begun).to_string()) {
            Some(entry) => self.store.save(&key, &entry).await,
            None => self.store.remove(&key).await,
        };
    }

    /// That sign-in, if it has this state and has not expired.
    pub(super) async fn begun(&self, state: &str) -> Option<Begun> {
        let text = self.store.load(&self.begun_key()).await.ok()??;
        serde_json::from_str(&text).ok().filter(|Begun { proof, .. }| {
            proof.csrf_token == state
                && now().saturating_sub(proof.created_at) < ANSWER_WAIT.as_secs()
        })
    }

    fn begun_key(&self) -> String {
        format!("{}-begun", self.key)
    }

    pub(super) async fn lock(&self) -> Result<Box<dyn Send>, String> {
        self.store.lock(&self.key).await.map_err(failed)
    }
}

fn failed(error: io::Error) -> String {
    format!("the token store failed: {error}")
}
